"""The table of the shell's commands, and the running of one entry."""

from __future__ import annotations

import re
import sys
from collections.abc import Callable
from typing import NamedTuple

from prodsys.errors import Diagnostic, Error, InputError
from prodsys.files import composed
from prodsys.language.syntax.lexer import STATEMENTS
from prodsys.shell import control, facts, program
from prodsys.shell.reader import without_comments
from prodsys.shell.session import Session
from prodsys.text import suggest, table


class ShellCommand(NamedTuple):
    handler: Callable[[Session, str], None]
    arguments: str  # as `help` shows them; completion goes by these words too
    summary: str
    example: str = ""

    @property
    def takes_paths(self) -> bool:
        return "FILE" in self.arguments


def _help(session: Session, text: str) -> None:
    if text:
        name = _ALIASES.get(text.lower(), text.lower())
        if name not in COMMANDS:
            raise _unknown(text, ())
        _, arguments, summary, example = COMMANDS[name]
        usage = f"{name} {arguments}".strip() + f"\n  {summary}"
        session.say(f"{usage}\n  example: {name} {example}" if example else usage)
        return
    lines = table([(f"{name} {each.arguments}", each.summary) for name, each in COMMANDS.items()], indent="  ")
    session.say("\n".join([*lines, "Conditions alone are a query. `help COMMAND` gives an example."]))


def _quit(session: Session, _: str) -> None:
    session.is_over = True


COMMANDS = {
    "facts": ShellCommand(facts.facts, "[RELATION...]", "List working memory: the facts, sorted.", "order"),
    "relations": ShellCommand(facts.relations, "", "List the relations, with their fields."),
    "query": ShellCommand(facts.query, "CONDITIONS", "List the matches.", "order(id=?id, total=?t), ?t > 100"),
    "prove": ShellCommand(facts.prove, "[--all] [GOAL]", "Work back from a goal, and ask.", "large(?id)"),
    "forget": ShellCommand(facts.forget, "PROMPT", "Withdraw an answer.", "Does it beep?"),
    "add": ShellCommand(facts.add, "FACTS", "Assert facts.", "order(7, 120), trusted(7)"),
    "remove": ShellCommand(facts.remove, "PATTERNS", "Retract all the facts that match.", "order(status=held)"),
    "modify": ShellCommand(
        facts.modify, "PATTERN set FIELD=VALUE", "Change all that match.", "order(id=7) set total=90"
    ),
    "rules": ShellCommand(program.rules, "[RULE...]", "List the rules, or show some.", "hold"),
    "rule": ShellCommand(
        program.rule, "NAME if ... then ...", "Add or replace a rule.", "greet if guest(?n) then print(?n)"
    ),
    "derive": ShellCommand(program.derive, "HEAD if ...", "Add a derivation.", "small(?id) if order(id=?id, total=0)"),
    "relation": ShellCommand(
        program.relation, "NAME(FIELDS)", "Declare a relation.", "guest(name: string, age: int = 0)"
    ),
    "drop": ShellCommand(program.drop, "RULE...", "Remove rules.", "hold"),
    "check": ShellCommand(program.check, "", "Report what is suspect in the rules."),
    "agenda": ShellCommand(control.agenda, "[N]", "List the conflict set: ready matches, in order.", "50"),
    "step": ShellCommand(control.step, "[N]", "Fire once, or N times, and show the changes.", "3"),
    "run": ShellCommand(control.run, "[N]", "Fire to the end, a breakpoint, or N firings.", "1000"),
    "profile": ShellCommand(control.profile, "[N]", "As run, and show what each rule cost.", "1000"),
    "test": ShellCommand(control.test, "[TEST...]", "Run the tests on the present rules.", "large_*"),
    "break": ShellCommand(control.set_breakpoints, "[RULE...]", "Pause runs before these rules.", "hold"),
    "unbreak": ShellCommand(control.clear_breakpoints, "[RULE...]", "Clear these breakpoints, or all.", "hold"),
    "trace": ShellCommand(control.trace, "[on|off]", "Show each firing, and what it beat.", "off"),
    "focus": ShellCommand(control.focus, "GROUP...", "Give groups the focus.", "report"),
    "why": ShellCommand(facts.why, "FACT", "Explain a fact.", "large(7)"),
    "why-all": ShellCommand(facts.why_all, "FACT", "Give every reason for a fact.", "large(7)"),
    "why-not": ShellCommand(facts.why_not, "FACT_OR_RULE", "Explain a missing fact or an idle rule.", "hold"),
    "plan": ShellCommand(
        control.plan, "[--optimal] [GOAL]", "Plan from the present facts; or with --tasks, for tasks.", "on(A, B)"
    ),
    "apply": ShellCommand(control.apply, "[N]", "Take the plan's steps, or the next N.", "1"),
    "reset": ShellCommand(program.reset, "", "Go back to the initial facts."),
    "reload": ShellCommand(program.reload, "", "Read the files again, and reset."),
    "open": ShellCommand(program.open_files, "FILE...", "Start afresh on another program.", "blocks.pddl-lite"),
    "save": ShellCommand(program.save, "FILE", "Write the case as JSON or YAML.", "today.json"),
    "load": ShellCommand(program.load, "[--reference program|saved] FILE", "Go on from a saved case.", "today.json"),
    "help": ShellCommand(_help, "[COMMAND]", "List the commands, or show one.", "modify"),
    "quit": ShellCommand(_quit, "", "Leave; so does Ctrl-D."),
}
_ALIASES = {"assert": "add", "retract": "remove", "continue": "run", "exit": "quit", "?": "help"}
_ALIASES |= {"why_all": "why-all", "why_not": "why-not", "whynot": "why-not", "why not": "why-not"}


def command_of(entry: str) -> tuple[str, str]:
    """The name of the command that an entry starts with, and the rest; or no name, and the whole."""
    first, *rest = entry.split(None, 1) or [""]
    name = _ALIASES.get(first.lower(), first.lower())
    return (name, "".join(rest)) if name in COMMANDS else ("", entry)


def execute(session: Session, entry: str) -> None:
    """Whatever goes wrong is reported, and the session goes on."""
    try:
        with session.command():
            _dispatch(session, without_comments(entry).strip())
    except KeyboardInterrupt as error:
        reason = getattr(error, "__notes__", ["interrupted"])[0]
        session.say(f"{reason[0].upper()}{reason[1:]}.")
    except Error as error:
        for diagnostic in error.diagnostics:
            session.complain(diagnostic)
    except MemoryError:
        session.complain(Diagnostic("the machine ran out of memory"))
    except OSError:  # every file has its own handler, so nobody is left to read the results
        raise
    except Exception as error:
        if sys.flags.dev_mode:
            raise
        hint = "this is a fault in prodsys; PYTHONDEVMODE=1 shows where"
        session.complain(Diagnostic(f"internal error: {type(error).__name__}: {error}", hint=hint))


def _dispatch(session: Session, entry: str) -> None:
    name, text = command_of(entry)
    if not name:
        name = "query"
        _require_conditions(session, composed(entry))
    if not COMMANDS[name].takes_paths:
        text = composed(text)  # as programs are read
    handler, arguments, _, example = COMMANDS[name]
    if text and not arguments:
        raise InputError(f"`{name}` takes nothing after it")
    if not text and arguments and not arguments.startswith("["):
        raise InputError(f"`{name}` needs {arguments}", hint=f"for example: {name} {example}")
    handler(session, text)


def _require_conditions(session: Session, entry: str) -> None:
    """An entry that starts with a word by itself is more likely a command than a query."""
    relations = session.engine.program.relations
    found = re.match(r"([^\W\d][\w-]*)(?:\s+(?![\s=!<>+*/(-])|\Z|\(\)\Z)", entry)
    if not found or found[1] in relations or found[1].lower() in ("not", "exists", "forall"):
        return
    if found[1].lower() in STATEMENTS:
        raise InputError(f"a `{found[1]}` statement cannot be typed here", hint="put it in a file, and `reload`")
    if command_of(found[1])[0]:
        raise InputError(f"a command has no brackets: write {found[1]}")
    raise _unknown(found[1], tuple(relations))


def _unknown(word: str, relations: tuple[str, ...]) -> InputError:
    hint = suggest(word, (*relations, *COMMANDS), "`help` lists the commands")
    return InputError(f"there is no command {word}", hint=hint)
