import os

import pytest

from benchmarks.lsp_client import Client, Refused, point
from prodsys.authoring.lsp.colours import TYPES
from prodsys.authoring.lsp.hover import KEYWORDS
from prodsys.language.syntax.lexer import STATEMENTS
from prodsys.language.syntax.resource_lists import OPERATOR_OPTIONS

HEAD = """\
type ward = east, west
type place = ward, home
const limit = 38
# One row for *each* person.
relation patient(name: string, age: int = 0, ward: place = home) key name
function twice(?n) = 2 * ?n
derive old(?n) "Over the <limit>" if patient(?n, ?a, _), ?a > limit
facts likes(ann, tea)
"""
OPTIONS = {"tabSize": 2, "insertSpaces": True}


@pytest.mark.parametrize(
    ("typed", "first", "absent"),
    [
        ("rule r if pa§", ["patient", "old", "likes"], "east"),
        ("rule r\n  if   old(?who), not §", ["patient"], "east"),
        ("rule r if patient(§", ["name", "age", "ward"], "patient"),
        ("rule r if patient(age=1, §)", ["name", "ward"], "age"),
        ("rule r if patient(?n, age=1, §", ["ward"], "name"),
        ("rule r if patient(?n, age=1, §", ["ward"], "east"),
        ("rule r if patient(?n, §", ["age", "ward"], "name"),
        ("rule r if patient(ward=§", ["home", "east", "west"], "age"),
        ("rule r if patient(_, twice(1), w§) then halt", ["home", "east", "west"], "tea"),
        ("rule r if patient(ward=?w), ?w == §", ["home", "east", "west"], "tea"),
        ("rule r if likes(_, §", ["tea"], "ann"),
        ("rule r if patient(?who, ?years, _) then print(?§", ["?who", "?years"], "?n"),
        ('rule r if old(?who) then print(f"a {?w§', ["?who"], "?w"),
        ("rule r if patient(age=1) as ?p, ?p.§", ["name", "age", "ward"], "limit"),
        ("rule r if patient(age=1) as ?p then modify ?p(§)", ["name", "age", "ward"], "limit"),
        ("relation r(a: §", ["ward", "place"], "patient"),
        ("goal ?x in §", ["ward", "place"], "patient"),
        ("load §", ["patient"], "likes"),
        ("strategy §", ["depth"], "patient"),
        ("rule a group triage then halt\nrule b then focus(§", ["triage"], "patient"),
        ("operator go then gone\nmethod m for trip then §", ["trip", "go"], "east"),
        ("test t\n  given §", ["patient"], "east"),
        ("ru§", ["askable"], "patient"),
        ("goal old(_) # pa§", [], "patient"),
        ('goal old("pa§', [], "patient"),
    ],
)
def test_completion(editor, typed, first, absent):
    items = editor.ask("completion", HEAD + typed + "\ngoal old(_)\n")["items"]
    labels = [item["label"] for item in sorted(items, key=lambda item: item["sortText"])]
    assert labels[: len(first) or None] == first and absent not in labels


def test_a_completion_replaces_what_is_typed_of_it(editor):
    for typed, done in (("print(?wh§)", "print(?who)"), ("patient(na§)", "patient(name=)")):
        text = HEAD + "rule r if old(?who) then "
        item = editor.ask("completion", text + typed)["items"][0]
        assert editor.applied(editor.uri("a.pddl-lite"), [item["textEdit"]]) == text + done


def test_of_very_many_completions_those_that_fit_are_sent(editor):
    found = editor.ask("completion", "".join(f"relation r{number}\n" for number in range(400)) + "goal r39§")
    assert found["isIncomplete"] and [item["label"] for item in found["items"][:2]] == ["r39", "r390"]


@pytest.mark.parametrize(
    ("typed", "shown"),
    [
        ("goal pat§ient(", ["(name: string, age: int = 0, ward: place = home) key name", r"One row for \*each\*"]),
        ("goal old§(_)", ["derive old(?n)", r"Over the \<limit\>"]),
        ("goal §likes(_, _)", ["likes(_, _)", "a.pddl-lite:8"]),
        ("goal patient(a§ge=1)", ["patient.age: int = 0"]),
        ("goal patient(_, ?x, _), §?x > 1", ["`age: int = 0` of `patient`"]),
        ("goal patient(age=1) as ?p, ?§p.age > 1", ["A fact of `patient(name: string"]),
        ("goal patient(ward=ea§st)", ["type ward = east, west"]),
        ("goal 1 < li§mit", ["const limit = 38"]),
        ("goal ro§und(1.5) > 1", ["round(a, [b], [c])"]),
        ('rule §r "Says why" then halt', ["\n\nSays why"]),
    ],
)
def test_hover(editor, typed, shown):
    text = editor.ask("hover", HEAD + typed)["contents"]["value"]
    assert [each for each in shown if each not in text] == []


def test_the_signature_marks_the_present_field(editor):
    for typed, field in (("patient(ann, §", "age: int = 0"), ("patient(ward=§", "ward: place = home")):
        found = editor.ask("signatureHelp", HEAD + "goal " + typed)
        (signature,) = found["signatures"]
        assert signature["label"][slice(*signature["parameters"][found["activeParameter"]]["label"])] == field


@pytest.mark.parametrize(
    "marked",
    [
        "facts p(1)\nrelation «p»(a)\ngoal §p(1)",
        "goal §p(1)\nfacts «p»(1), p(2)",
        "derive «p»(1)\nderive «p»(2)\ngoal p§(1), q(",
        "derive p(§?x) if ?x > 1, q(«?x»)\nfacts q(1)",
        "type «t» = a\ntype u = t\nrelation r(t: §t)",
        "relation q(a)\nrelation r(«a»)\ngoal r(§a=1)",
        "relation go\noperator «go» then go\ntasks §go",
        "method a for «go»(1)\nmethod b for «go»(2) then §go(1)",
        "rule a group «g» then halt\nrule b then focus(§g)",
        "relation «half»(a: int,\nrule r if §half(",
        "var x, «y»[1..2] in 1..2\nconstraint §y[1] == x",
    ],
)
def test_definition(editor, marked):
    found = editor.ask("definition", marked.replace("«", "").replace("»", ""))
    assert editor.marked(editor.uri("a.pddl-lite"), found) == marked.replace("§", "")


@pytest.mark.parametrize(
    "marked",
    [
        "relation «§p»(p)\nfacts «p»(p), «p»(p=1)  # p\nrule p if not «p»(_) then print(count(«p»(_)), p)",
        'type t = «§a», b\nfacts a(«a»), r("«a»", "a b")\ngoal a(?x), ?x in [«a»]',
        'rule a if p(«?x») then print(f"{«§?x»:>3} ?x")\nrule b if p(?x) then p(?x)',
        "relation r(«a») key «a»\nrelation s(a)\nrule x if r(«§a»=1) as ?f, s(a=1) then modify ?f(«a»=?f.«a»)",
        "relation r(a)\nrelation s(«§a»)\ngoal sum(?f.«a» for s(_) as ?f) > sum(?f.a for r(_) as ?f)",
        "relation r(«§a»)\nrelation s(a)\ngoal not (r(_) as ?f, ?f.«a» > 1), forall (s(_) as ?f: ?f.a > 1)",
        "facts at(g)\nrule a then focus(«g»)\nrule b group «§g» then halt",
        "const «§n» = 1\nvar x in 1..«n»\nconstraint x < «n»\nrule half if p(«n», ",
        "facts «§on»\ngoal «on», (1 if «on» else on) == on\ntest t given «on» expect not «on»",
    ],
)
def test_references_and_rename(editor, marked):
    text, uri = marked.replace("«", "").replace("»", ""), editor.uri("a.pddl-lite")
    found = editor.ask("references", text, context={"includeDeclaration": True})
    assert editor.marked(uri, found) == marked.replace("§", "")
    assert editor.marked(uri, editor.ask("documentHighlight", text)) == marked.replace("§", "")
    old = editor.ask("prepareRename", text)["placeholder"]
    new = "?новое" if old[0] == "?" else "новое"
    assert editor.renamed(text, "новое") == {"a.pddl-lite": marked.replace("§", "").replace(f"«{old}»", new)}


@pytest.mark.parametrize(
    ("text", "new", "reason"),
    [
        ("facts §a, b", "b", "already the name of a relation"),
        ("facts §a, b", "B", "differ only in letter case"),
        ("facts §a\nfunction f = 1", "f", "function"),
        ("facts §a(1)\ngoal abs(1) > 0", "abs", "would stand for a relation"),
        ("const §n = 1\nfacts p(m)", "m", "already the name of a value"),
        ("type t = §a\nconst b = 1", "b", "constant"),
        ("relation r(§a, b)", "b", "already the name of a field"),
        ("goal p(§?a, ?b)", "?b", "already has a variable ?b"),
        ("rule §a then halt\nrule b then halt", "b", "already the name of a rule"),
        ("rule a group §g then halt", "main", "every rule that names none"),
        ("facts at(g)\nrule a if at(?g) then FOCUS(?g)\nrule b group §g then halt", "h", "may take the value g"),
        ("const first = §g\nrule a then focus(first)\nrule b group g then halt", "h", "may take the value g"),
        ("facts at(§h)\nrule a if at(?g) then focus(?g)\nrule b group g then halt", "g", "may take the value g"),
        ('relation r(g)\nload r from "r.csv"\nrule a group §g if r(?g) then focus(?g)', "h", "may take the value g"),
        ("const mode = §half_up\ngoal round(1.5, 0, mode) > 1", "school", "fixed meaning to round"),
        ("facts §a", "pick-up", "is not a name"),
        ("facts §a", "Not", "reserved"),
        ("facts p(\n§a)", "rule", "would be read as a keyword"),
        ("goal §abs(1) > 0", "size", "built-in function"),
        ("players a, b\nfacts §turn(a)", "next", "fixed meaning in a game"),
        ('relation r(§a)\nload r from "r.csv"', "b", "whose column a"),
        ('type t = §a\nrelation r(f: t)\nload r from "r.csv"', "b", "may also be in the data of r"),
    ],
)
def test_a_rename_that_would_change_the_program_is_refused(editor, text, new, reason):
    with pytest.raises(Refused) as refusal:
        editor.renamed(text, new)
    assert reason in str(refusal.value)


def test_names_are_followed_through_includes_both_ways(new_editor):
    editor = new_editor()
    editor.save("lib/lib.pddl-lite", "\ufeffrelation shared(a)\r\n")
    editor.save("one.pddl-lite", "# as it was saved")
    editor.save("two.pddl-lite", 'include "lib/lib.pddl-lite"\nfacts shared(2), own, taken')
    editor.save("apart.pddl-lite", "facts shared(3)")
    one = 'include "lib/lib.pddl-lite"\nfacts shared(1), own'
    for marked in (one.replace("shared", "§shared"), one.replace("lib/", "lib§/")):
        (found,) = editor.ask("definition", marked, "one.pddl-lite")
        assert found["uri"] == editor.uri("lib/lib.pddl-lite")
    assert editor.renamed(one.replace("shared", "§shared"), "common", "one.pddl-lite") == {
        "lib.pddl-lite": "relation common(a)\r\n",
        "one.pddl-lite": one.replace("shared", "common"),
        "two.pddl-lite": 'include "lib/lib.pddl-lite"\nfacts common(2), own, taken',
    }
    assert list(editor.renamed(one + "§", "taken", "one.pddl-lite")) == ["one.pddl-lite"]
    with pytest.raises(Refused, match=r"two\.pddl-lite:2"):
        editor.renamed(one.replace("shared", "§shared"), "taken", "one.pddl-lite")
    (found,) = editor.client.request("workspace/symbol", query="SHRD")
    assert (found["name"], found["location"]["uri"]) == ("shared", editor.uri("lib/lib.pddl-lite"))


def test_the_outline(editor):
    found = editor.ask("documentSymbol", HEAD + 'var x, y in 1..2\nrule half if (\ntest t "Tries" expect old(_)')
    assert [each["name"] for each in found] == "ward place limit patient twice old x y half t".split()
    assert [each["name"] for each in found[3]["children"]] == ["name", "age", "ward"] and found[-1]["detail"] == "Tries"
    assert editor.quoted(editor.uri("a.pddl-lite"), found[2]["range"]) == "const limit = 38"


TIMED = """capacity link, 2
operator copy(?s) duration 5 uses link, crane then copied(?s)
method small for migrate(?s) then copy(?s)
tasks migrate(mail)
"""


def test_the_outline_has_tasks_and_the_statements_without_a_name(editor):
    found = editor.ask("documentSymbol", TIMED)
    assert [each["name"] for each in found] == ["capacity link, 2", "copy", "small", "tasks migrate(mail)"]
    assert [each["name"] for each in found[2]["children"]] == ["migrate"]
    assert "migrate" in [each["name"] for each in editor.client.request("workspace/symbol", query="migr")]


@pytest.mark.parametrize("typed", ["operator move duration 1 uses §", "operator move uses a, §", "capacity §"])
def test_resources_are_offered(editor, typed):
    assert [each["label"] for each in editor.ask("completion", TIMED + typed)["items"]][:2] == ["link", "crane"]


@pytest.mark.parametrize(
    ("word", "shown"),
    [("link, crane", "capacity link, 2"), ("uses", "two units"), ("duration", "How long"), ("tasks", "in order")],
)
def test_hover_on_resources_and_keywords(editor, word, shown):
    assert shown in editor.ask("hover", TIMED.replace(word, f"§{word}"))["contents"]["value"]


def test_hover_knows_every_statement_and_option():
    assert {*STATEMENTS, *OPERATOR_OPTIONS} <= KEYWORDS.keys()


def test_formatting(editor):
    uri = editor.uri("a.pddl-lite")
    edits = editor.ask("formatting", "const n = 1\r\nrule r then p(n-1)\r\ngoal p(0)\r\n", options=OPTIONS)
    tidy = "const n = 1\r\n\r\nrule r\r\n  then p(n - 1)\r\n\r\ngoal p(0)\r\n"
    assert editor.applied(uri, edits) == tidy and edits[0]["range"]["start"]["line"] == 1
    assert editor.ask("formatting", tidy, options=OPTIONS) == []
    assert editor.ask("formatting", "facts  a\ngoal (", options=OPTIONS) is None


def painted(editor, uri, data):
    line = character = 0
    for down, along, length, kind, _ in zip(*[iter(data)] * 5, strict=True):
        line, character = line + down, along + (0 if down else character)
        yield editor.quoted(uri, {"start": point(line, character), "end": point(line, character + length)}), TYPES[kind]


def test_semantic_tokens_follow_what_other_statements_declare(editor):
    uri, rule = editor.uri("a.pddl-lite"), 'rule r priority 1 if p(a=n) then print(f"<{?x}>") # c'
    found = list(painted(editor, uri, editor.ask("semanticTokens/full", rule)["data"]))
    assert " ".join(f"{text}:{kind}" for text, kind in found) == (
        "rule:keyword r:method priority:keyword 1:number if:keyword p:struct a:property n:enumMember then:keyword "
        'print:function f"<:string ?x:parameter }>":string # c:comment'
    )
    part = {"start": point(1, 0), "end": point(1, 9)}
    data = editor.ask("semanticTokens/range", f"const n = 1\n{rule}", range=part)["data"]
    assert [each for each in painted(editor, uri, data) if each not in found] == [("n", "variable")]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-32"])
def test_positions_with_any_script_and_any_line_end(new_editor, encoding):
    editor = new_editor({"general": {"positionEncodings": [encoding]}})
    client, split, whole = editor.client, "gro\u0308ße\u1112\u1161\u11ab", "größe한"
    assert client.capabilities["positionEncoding"] == encoding
    marked = f'\ufeffrelation «{split}»(名) # \u2028\x0c\x85\r\ngoal "😀e\u0301" != 𝐱, «{whole}»(1)\r  «{split}»(2), '
    text = marked.replace("«", "").replace("»", "")
    uri, _ = editor.open(f"{text}{split}x(3)")
    assert editor.marked(uri, client.diagnostics(uri)) == f"{text}«{split}x»(3)"
    assert editor.fixes(f"{text}{split}x(3)") == [f"{text}{whole}(3)"]
    editor.open(text)
    for old, new in (("😀", "🙂🙂"), ("名", "年齢"), ("(2)", "(\r\n2)")):
        start = text.index(old)
        client.change(uri, new, editor.position(text, start), editor.position(text, start + len(old)))
        text, marked = editor.texts[uri], _ = text.replace(old, new), marked.replace(old, new)
    found = client.ask(
        "references", uri, editor.position(text, text.index(whole)), context={"includeDeclaration": True}
    )
    assert editor.marked(uri, found) == marked
    words = [word for word, _ in painted(editor, uri, client.ask("semanticTokens/full", uri)["data"])]
    assert words[:3] == ["relation", split, "年齢"] and words[5:8] == ['"🙂🙂e\u0301"', "𝐱", whole]


def test_a_request_beyond_the_text_or_about_no_file(editor):
    uri, _ = editor.open("facts p")
    assert editor.client.ask("hover", uri, (0, 99)) == editor.client.ask("hover", uri, (7, 0)) is not None
    with pytest.raises(Refused, match="cannot be read"):
        editor.client.ask("hover", editor.uri("absent"), (0, 0))


@pytest.mark.skipif(os.name == "nt", reason="needs symbolic links")
def test_two_buffers_of_one_file_keep_their_own_texts(editor):
    editor.save("a.pddl-lite", "facts p")
    os.symlink("a.pddl-lite", editor.folder / "link.pddl-lite")
    first, _ = editor.open("facts  unsaved(1)\n")
    second, _ = editor.open("facts  p\n", "link.pddl-lite")
    assert (
        editor.applied(first, editor.client.ask("formatting", first, options={"tabSize": 2, "insertSpaces": True}))
        == "facts unsaved(1)\n"
    )
    editor.client.close(first)
    editor.client.change(second, "qq", (0, 7), (0, 8))
    assert editor.client.ask("prepareRename", second, (0, 8))["placeholder"] == "qq"
    assert editor.client.diagnostics(second) == []


def test_to_exit_without_a_shutdown_is_a_failure():
    assert Client().leave(is_polite=False) == 1


@pytest.mark.parametrize("absent", ["pygls", "pygls.lsp.server"])
def test_without_pygls_the_command_says_what_to_install(monkeypatch, capsys, absent):
    from prodsys.cli.main import main
    from prodsys.commands.authoring import lsp

    monkeypatch.setattr(lsp, "find_spec", lambda name: name != absent)
    assert main(["lsp"]) == 2 and "prodsys[lsp]" in capsys.readouterr().err
