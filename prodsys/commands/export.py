"""The `export` command."""

from __future__ import annotations

import os
from argparse import ArgumentParser, BooleanOptionalAction

from prodsys.commands.answers import asker
from prodsys.commands.arguments import rule_options
from prodsys.commands.context import Context
from prodsys.commands.file_options import add_output
from prodsys.ecosystem.pddl.exporting import HEADER, exported
from prodsys.errors import InputError
from prodsys.files import write_atomically
from prodsys.planning.instance import planning_instance
from prodsys.report.report import ANSWER, Report


def export_options(parser: ArgumentParser) -> None:
    rule_options(parser)
    about = "write domain.pddl and problem.pddl here (default: print both)"
    # Only an earlier export is replaced: a user's own files often have these two names.
    add_output(parser, "--to", about, "FOLDER", contents=("domain.pddl", "problem.pddl"), header=HEADER)
    about = "write numbers that change as numeric fluents, or as objects (default: objects if that takes few facts)"
    parser.add_argument("--numeric", action=BooleanOptionalAction, help=about)


def export(context: Context) -> Report:
    options = context.options
    with context.watched() as budget:
        program, ask = context.read_program(budget), asker(options.answers, context.line)
        start = planning_instance(program, None, budget, ask=ask, on_print=context.remark, seed=options.seed)
        result = exported(start, options.numeric)
    texts = {"domain": result.domain, "problem": result.problem}
    stats = {"actions": len(result.operators), "objects": len(result.objects)}
    data = {"status": "exported", "requirements": result.requirements, "cost_scale": result.cost_scale, "stats": stats}
    if options.to is None:
        report = Report(ANSWER, data | texts, "\n".join(texts.values()).rstrip())
    else:
        files = {os.path.join(options.to, f"{part}.pddl"): text for part, text in texts.items()}
        _write(options.to, files)
        lines = [f"Wrote {' and '.join(files)}, which require {' '.join(result.requirements)}."]
        if result.cost_scale > 1:
            lines.append(f"Their costs are {result.cost_scale} times the program's, to make them whole.")
        report = Report(ANSWER, data | {"files": list(files)}, "\n".join(lines))
    return report


def _write(folder: str, files: dict[str, str]) -> None:
    for path, text in files.items():
        try:
            write_atomically(path, text, make_folder=True)
        except InputError:
            if os.path.isfile(folder):
                raise InputError(f"cannot make the folder {folder}: it is a file", hint="choose another name") from None
            raise
