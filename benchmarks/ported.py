"""Times CLIPS programs beside their ports to prodsys (`pip install clipspy`), from a folder that you give.

The folder's workloads.json maps each workload's name to its port, its original's files, and its data or null:

    {"small": ["port", ["rules", "more_rules"], "small.fct"]}

That compares port.pddl-lite with rules.clp and more_rules.clp. The data has a template's fact on each line, as
`(line (from 1) (to b))`. A port has `_` for each `-` in the name of a relation or a field. A function that it leaves to
Python comes from `math`.

A time is the least CPU time of the repeats, each in a process of its own. It covers reading the rules, adding the data
and running, but no imports. Both sides must end with the same number of firings, the same facts and the same output.
"""

import argparse
import hashlib
import json
import math
import os
import re
import sys
import tempfile
from itertools import groupby
from pathlib import Path

from measuring import heading, measure, row, serve

SYMBOLS = {"None": "nil", "True": "true", "False": "false"}


def ported(name):
    return name.replace("-", "_")


def digest(facts):
    """The facts stay out of the first process, whose peak of memory the later ones would inherit."""
    return hashlib.sha256(repr(sorted(facts)).encode()).hexdigest()


def value_of(text):
    return json.loads(text) if re.fullmatch(r'-?\d+(\.\d+)?|".*"', text) else text


def in_prodsys(port, _originals, data):
    from prodsys import Engine, load

    text = Path(f"{port}.pddl-lite").read_text(encoding="utf-8")
    supplied = re.findall(r"^function (\w+)\([^()]*\) *(?:#|$)", text, re.MULTILINE)

    def work():
        functions = {name: getattr(math, name) for name in supplied}
        engine = Engine(load(f"{port}.pddl-lite"), functions=functions, on_print=print)
        lines = re.findall(r"^\((\S+) (.*)", Path(data).read_text(encoding="utf-8"), re.MULTILINE) if data else []
        for relation, group in groupby(lines, lambda line: line[0]):
            facts = (re.findall(r'\((\S+) ("[^"]*"|[^\s()]+)\)', slots) for _, slots in group)
            engine.add_all(ported(relation), [{ported(slot): value_of(text) for slot, text in fact} for fact in facts])
        firings = engine.run().firings
        return lambda: {
            "firings": firings,
            "facts": digest([name, *(SYMBOLS.get(v, v) for v in map(str, row))] for name, row in engine.base_facts()),
        }

    return work


def in_clips(_port, originals, data):
    import clips

    engine = clips.Environment()
    text = "\n".join(Path(f"{name}.clp").read_text(encoding="utf-8") for name in originals)
    # An older program may define a function that CLIPS has since built in, and will not let it replace.
    for name in set(re.findall(r"\(deffunction\s+(\S+)", text)).intersection(engine.eval("(get-function-list)")):
        text = re.sub(rf"(\(|deffunction\s+){re.escape(name)}(?=[\s()])", rf"\1own-{name}", text)
    folder = tempfile.TemporaryDirectory()
    Path(folder.name, "rules.clp").write_text(text, encoding="utf-8")

    def facts():
        for fact in engine.facts():
            yield [ported(fact.template.name), *map(str, fact if fact.template.implied else dict(fact).values())]

    def work():
        engine.load(str(Path(folder.name, "rules.clp")))
        engine.reset()
        if data:
            engine.call("load-facts", data)
        firings = engine.run()
        return lambda: {"firings": firings, "facts": digest(facts())}

    return work


def prepare(side, folder, workload):
    os.chdir(folder)
    return {"prodsys": in_prodsys, "CLIPS": in_clips}[side](*workload)


def main():
    serve(prepare)
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("names", nargs="*", help="workloads (default: all)")
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    if not (listing := options.folder / "workloads.json").exists():
        parser.error(f"there is no {listing}")
    workloads = json.loads(listing.read_text(encoding="utf-8"))
    if unknown := set(options.names) - set(workloads):
        parser.error(f"there is no workload {min(unknown)}; choose from: {', '.join(workloads)}")
    print(f"{heading('CLIPS')}{'firings':>12}")
    agreed = True
    for name in options.names or workloads:
        jobs = ([side, str(options.folder), workloads[name]] for side in ("prodsys", "CLIPS"))
        ours, theirs = (measure(job, options.repeats) for job in jobs)
        differing = [part for part in ours.answer if ours.answer[part] != theirs.answer[part]]
        if ours.printed != theirs.printed:
            differing.append("output")
        remark = f"  they differ in: {', '.join(differing)}" if differing else ""
        print(f"{row(name, ours, theirs)}{ours.answer['firings']:12,}{remark}", flush=True)
        agreed = agreed and not differing
    return 0 if agreed else 1


if __name__ == "__main__":
    sys.exit(main())
