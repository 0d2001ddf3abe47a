"""The index against its twin, the resolver; and every request at every stage of typing."""

import re
from random import Random

import prodsys
from prodsys.authoring.lsp import colours, kinds, navigation, renaming
from prodsys.authoring.lsp.checking import Job, check
from prodsys.authoring.lsp.completion import completions
from prodsys.authoring.lsp.documents import Document
from prodsys.authoring.lsp.formatting import formatting
from prodsys.authoring.lsp.hover import hover, signature_help
from prodsys.authoring.lsp.names import Names, Site
from prodsys.authoring.lsp.workspace import Workspace
from prodsys.errors import InputError, Source
from prodsys.files import identity
from prodsys.language import nodes
from prodsys.language.transform import walk
from prodsys.loading.analysis import analyse
from tests.authoring.layout.test_formatter import scrambled
from tests.language.resolve.test_errors import CASES
from tests.language.syntax.test_grammar import NOISE, SHIPPED, random_statement
from tests.twins.constraints import RandomModel
from tests.twins.games import game_text
from tests.twins.programs import rules_program
from tests.twins.seeds import seeded

PATH = "untitled:a"
RESOLVED = {nodes.Pattern: kinds.RELATION, nodes.Assert: kinds.RELATION, nodes.Constant: kinds.CONSTANT}
RESOLVED |= {nodes.TypeSet: kinds.TYPE, nodes.Decision: kinds.DECISION, nodes.Variable: kinds.VARIABLE}


def opened(text):
    workspace = Workspace()
    document = workspace.open[identity(PATH)] = Document(PATH, PATH, text, "utf-32", 1)
    return workspace, document


def sites(document):
    for number, passage in enumerate(document.passages):
        yield from (Site(document, number, each) for statement in passage.statements for each in statement.occurrences)


def offset(document, position):
    return document.starts[position["line"]] + position["character"]


def applied(document, edits):
    text = document.text
    for edit in sorted(edits, key=lambda each: -offset(document, each["range"]["start"])):
        start, end = (offset(document, edit["range"][side]) for side in ("start", "end"))
        text = text[:start] + edit["newText"] + text[end:]
    return text


def in_format(literal):
    """Whether it is text of an f-string, which has a brace or a quote beside it."""
    text, start, end = literal.span.source.text, literal.span.start, literal.span.end
    return text[start - 1] in "}\"':" and text[end : end + 1] in "{}\"'"


def resolved(text):
    """The kind of each name that the resolver has a node for, by its offset; None if the text has errors."""
    draft = analyse([Source(PATH, text)])
    if draft.failed:
        return None
    parts = (*draft.constants.values(), *(each for found in draft.types.values() for each in found), *draft.initial)
    found = {}
    for node in walk((*draft.program.statements(), *draft.tests, *parts)):
        kind = RESOLVED.get(type(node))
        if type(node) is nodes.Call and node.span and node.span.text.startswith(node.function):
            kind = kinds.BUILTIN if node.builtin else kinds.FUNCTION
        elif type(node) is nodes.Literal and node.span and node.span.text == node.value and not in_format(node):
            kind = kinds.VALUE
        if kind and node.span and node.span.source.path == PATH and node.span.text != "_":
            found[node.span.start] = kind
    return found


def check_against_the_resolver(text, rng):
    if (wanted := resolved(text)) is None:
        return 0
    workspace, document = opened(text)
    names = Names([document])
    found = {offset(document, site.range["start"]): names.kind(site.occurrence) for site in sites(document)}
    alike = {kinds.GROUP: kinds.VALUE, kinds.KEYWORD: kinds.VALUE, kinds.BUILTIN_TYPE: kinds.VALUE}
    assert {at: alike.get(found.get(at), found.get(at)) for at in wanted} == wanted, text
    for site in rng.sample(list(sites(document)), min(3, len(found))):
        place = document.place_in(site.number, site.occurrence.start)
        try:
            edits = renaming.renamed(workspace, document, place, "fresh")
        except InputError:
            continue
        if list(edits) == [document]:  # an included file is not rewritten here
            after = applied(document, edits[document])
            assert list(resolved(after).values()) == list(wanted.values()), after
    return 1


def test_the_shipped_programs():
    rng = Random(0)
    assert sum(check_against_the_resolver(text, rng) for text in SHIPPED.values() if len(text) < 3000) > 50


@seeded(0.1)
def test_generated_programs(rng):
    for text in (rules_program(rng), RandomModel(rng, floats=True).text, game_text(rng)):
        text = scrambled(text, rng)
        assert check_against_the_resolver(text, rng)
        document = opened(text)[1]
        assert applied(document, formatting(document)) == prodsys.format_text(text)


def ranges_in(answer):
    if isinstance(answer, dict) and "start" in answer:
        yield answer
    elif isinstance(answer, dict | list):
        for part in answer.values() if isinstance(answer, dict) else answer:
            yield from ranges_in(part)


def check_every_request(text, cursor):
    workspace, document = opened(text)
    place = text.count("\n", 0, cursor), cursor - text.rfind("\n", 0, cursor) - 1
    asked = (completions, hover, signature_help, navigation.definitions, navigation.highlights)
    answers = [request(workspace, document, place) for request in asked]
    answers += [navigation.outline(document), formatting(document)]
    findings = check(Job((PATH,), {identity(PATH): text}, "utf-32")).get(PATH, [])
    answers += [[each.diagnostic, [edit for _, edit in each.fixes]] for each in findings]
    for where in ranges_in(answers):
        assert offset(document, where["start"]) <= offset(document, where["end"]) <= len(text), text
        assert where["end"]["character"] <= len(document.lines[where["end"]["line"]]), text
    assert min(colours.colours(Names([document]), document), default=0) >= 0


@seeded(0.3)
def test_a_half_typed_text_gets_answers_within_it(rng):
    texts = [rng.choice(CASES)[0].replace("§", "") for _ in range(3)] + [random_statement(rng) for _ in range(3)]
    for text in [*texts, rng.choice(list(SHIPPED.values()))[:1000]]:
        cursor = rng.randint(0, len(text))
        typed = text[:cursor] + rng.choice(["", "", *NOISE[:20]])
        typed, rest = (re.sub("[\r\ufeff\udc80-\udcff]", "", each) for each in (typed, text[cursor:]))
        check_every_request(typed + rng.choice(["", rest, "\n" + rest.partition("\n")[2]]), len(typed))
