"""Lists and copies the example programs and Python scripts that ship with the package."""

from __future__ import annotations

from argparse import ArgumentParser
from pathlib import Path

from prodsys.commands.context import Context
from prodsys.errors import InputError
from prodsys.files import shipped_folder, write_atomically
from prodsys.report.report import ANSWER, Report
from prodsys.text import suggest, table


def examples_options(parser: ArgumentParser) -> None:
    parser.add_argument("names", nargs="*", metavar="NAME", help="the examples to list or copy (default: all)")
    parser.add_argument("--copy", metavar="FOLDER", help="copy them into this folder")


def examples(context: Context) -> Report:
    """An example is a file, or a folder of files that belong together. Its first line says what it is."""
    names, folder = context.options.names, context.options.copy
    programs, scripts = Path(shipped_folder("domains")).glob("[!.]*"), Path(shipped_folder("examples")).glob("*.py")
    paths = [*sorted(programs), *sorted(scripts)]
    shipped = {path.name.partition(".")[0]: path for path in paths}
    chosen = {}
    for name in (Path(name).name.partition(".")[0] for name in names or shipped):
        if name not in shipped and len(fuller := [each for each in shipped if name in each.split("_")]) == 1:
            name = fuller[0]  # as 2048 is for game_2048
        if name not in shipped:
            raise InputError(
                f"there is no example {name}", hint=suggest(name, shipped, "`prodsys examples` lists them")
            )
        chosen[name] = shipped[name]
    listing = [{"name": name, "file": path.name, "about": _about(path)} for name, path in chosen.items()]
    data = {"status": "ok", "examples": listing, "stats": {}}
    if folder is None:
        lines = table([(path.name if path.suffix == ".py" else name, _about(path)) for name, path in chosen.items()])
        return Report(
            ANSWER, data, "\n".join([*lines, "", "Copy them with: prodsys examples [NAME ...] --copy FOLDER"])
        )
    targets = {
        file: Path(folder, file.relative_to(path.parent))
        for path in chosen.values()
        for file in (sorted(path.iterdir()) if path.is_dir() else [path])
    }
    try:
        for file, target in targets.items():
            if target.exists() and target.read_bytes() != file.read_bytes():
                raise InputError(
                    f"{target} exists, and differs from the example", hint="move it, or choose another folder"
                )
        for file, target in targets.items():
            if not target.exists():
                write_atomically(target, file.read_bytes(), make_folder=True)
    except OSError as error:
        raise InputError(f"cannot copy to {folder}: {error.strerror}") from None
    return Report(ANSWER, data, "\n".join(map(str, targets.values())))


def _about(path: Path) -> str:
    if path.is_dir():
        programs = (file for file in path.iterdir() if file.suffix.startswith(".pddl"))
        path = min(file for file in programs if not file.name.startswith("test_"))
    return path.read_text("utf-8").partition("\n")[0].strip('#; "')
