"""The process that checks programs for the language server. Compiled code would keep a thread from answering."""

from __future__ import annotations

from prodsys.authoring.lsp.checking import Findings, Job, check
from prodsys.workers import Parent


def main() -> None:
    parent: Parent[Job, Findings | str] = Parent()
    while True:
        job = parent.receive()
        try:
            parent.send(check(job))
        except Exception as error:  # the next edit may well get past it
            parent.send(f"{type(error).__name__}: {error}")


if __name__ == "__main__":
    main()
