"""Times `prodsys lsp` over its protocol, each request straight after an edit; and `prodsys fmt`.

    python benchmarks/editing.py [--rules 2000] [--repeats 10] [--strict]

The times are by the clock, from sending the edit to having read the answer, while diagnostics go on in the background.
The CPU time is the server's, without that of the process which finds the diagnostics.
"""

import argparse
import statistics
import time
from functools import partial

import psutil
from lsp_client import Client, point

import prodsys

URI = "untitled:rules"
CAPABILITIES = {"textDocument": {"documentSymbol": {"hierarchicalDocumentSymbolSupport": True}}}


def program(rules):
    head = "type region = north, south\nrelation applicant(id: int, score: int, region: region)\n"
    rule = (
        '\nrule check_{0} "Policy {0}" priority {1}\n'
        "  if   applicant(id=?id, score=?score, region=north), ?score > {0}, not flag_{0}(?id)\n"
        '  then flag_{0}(?id), print("flagged", ?id)\n'
    )
    return head + "".join(rule.format(number, number % 7) for number in range(rules))


def timed(work, process):
    """Milliseconds by the clock, and of the process's own CPU time."""
    started, used = time.perf_counter(), sum(process.cpu_times()[:2])
    work()
    return 1000 * (time.perf_counter() - started), 1000 * (sum(process.cpu_times()[:2]) - used)


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--rules", type=int, default=2000)
    parser.add_argument("--repeats", type=int, default=10)
    parser.add_argument("--strict", action="store_true")
    options = parser.parse_args()
    text, line = program(options.rules), 4 + 4 * (options.rules // 2)  # the `if` of the middle rule
    relation = line, 9  # which every rule reads
    screen = {"start": point(line, 0), "end": point(line + 50, 0)}
    requests = {
        "hover": ("hover", relation, {}),
        "definition": ("definition", relation, {}),
        "completion of a relation": ("completion", relation, {}),
        "completion of a field": ("completion", (line, 17), {}),
        "signature": ("signatureHelp", (line, 17), {}),
        "references, in every rule": ("references", relation, {"context": {"includeDeclaration": True}}),
        "highlights, in every rule": ("documentHighlight", relation, {}),
        "rename, in every rule": ("rename", relation, {"newName": "person"}),
        "quick fixes": ("codeAction", None, {"range": screen, "context": {"diagnostics": []}}),
        "outline": ("documentSymbol", None, {}),
        "formatting": ("formatting", None, {"options": {"tabSize": 2, "insertSpaces": True}}),
        "semantic tokens of a screen": ("semanticTokens/range", None, {"range": screen}),
        "all semantic tokens": ("semanticTokens/full", None, {}),
    }
    client = Client(capabilities=CAPABILITIES, options={"strict": options.strict})
    server, rows = psutil.Process(client.process.pid), {}

    def edit():
        """Gives the rule another new relation, which changes what the program declares."""
        effects = f"  then flag_{options.rules // 2}(?id), new_{client.versions[URI]}"
        client.change(URI, effects, (line + 1, 0), (line + 1, 99))

    def measure(name, first, request):
        rows.setdefault(name, []).append(timed(lambda: (first(), request()), server))

    measure("first hover, on opening", partial(client.open, URI, text), partial(client.ask, "hover", URI, relation))
    client.diagnostics(URI)
    time.sleep(3)  # as a reader would, and the server prepares the rest
    for _ in range(options.repeats):
        for name, (method, place, more) in requests.items():
            measure(name, edit, partial(client.ask, method, URI, place, **more))
        measure("workspace symbols", edit, partial(client.request, "workspace/symbol", query="check_1"))
        measure("diagnostics, with the pause", edit, partial(client.diagnostics, URI))
        edit()
        time.sleep(0.2)  # the next requests meet a check that is under way
    client.leave()
    rows["format_text, of the whole"] = [timed(lambda: prodsys.format_text(text), psutil.Process())]
    print(f"{f'{options.rules:,} rules':32}{'median':>9}{'worst':>9}{'mean CPU':>10}")
    for name, found in rows.items():
        times, used = zip(*found, strict=True)
        print(f"{name:32}{statistics.median(times):6.0f} ms{max(times):6.0f} ms{statistics.mean(used):7.0f} ms")


if __name__ == "__main__":
    main()
