"""Has the open documents' programs checked after each pause in the typing, and publishes what is found."""

from __future__ import annotations

import asyncio
import os
import time
from collections.abc import Callable
from pathlib import Path

from prodsys.authoring.lsp.checking import Finding, Findings, Job
from prodsys.authoring.lsp.documents import Document, Json
from prodsys.authoring.lsp.workspace import Roots, Workspace
from prodsys.files import identity
from prodsys.workers import Worker, WorkerLost

PAUSE = 0.15  # seconds
_PATIENCE = 1.0  # a check that is out of date is stopped if it takes longer, though a new process takes time too

_Inputs = tuple[object, ...]


class Diagnostics:
    def __init__(self, workspace: Workspace, publish: Callable[[Json], None]) -> None:
        self.is_strict = False
        self._workspace = workspace
        self._publish = publish
        self._worker: Worker[Job, Findings | str] | None = None
        self._task: asyncio.Task[None] | None = None
        self._is_due = asyncio.Event()
        self._pause = 0.0
        self._checked: dict[Roots, tuple[_Inputs, Findings]] = {}
        self._shown: dict[str, tuple[str, Document | None, list[Finding]]] = {}  # by identity, with the URI

    def schedule(self, pause: float = 0) -> None:
        self._pause = pause
        self._is_due.set()
        self._task = self._task or asyncio.ensure_future(self._run())

    def start(self) -> Worker[Job, Findings | str]:
        self._worker = self._worker or Worker("prodsys.authoring.lsp.checker_main")
        return self._worker

    def close(self) -> None:
        worker, self._worker = self._worker, None
        if worker:
            worker.close()

    def findings(self, document: Document) -> list[Finding]:
        """None if it has changed since they were found."""
        _, checked, found = self._shown.get(identity(document.path), ("", None, []))
        return found if checked is document else []

    async def _run(self) -> None:
        while True:
            await self._is_due.wait()
            while self._is_due.is_set():
                self._is_due.clear()
                await asyncio.sleep(self._pause)
            await self._check_all()

    async def _check_all(self) -> None:
        """Strict checks may take seconds, so in a large program what the others find is published first."""
        started = time.monotonic()
        workspace = self._workspace
        programs = {workspace.programs(each)[0]: each.is_pddl for each in reversed(workspace.open.values())}
        self._checked = {roots: found for roots, found in self._checked.items() if roots in programs}
        for is_strict in dict.fromkeys((False, self.is_strict)):
            for roots, is_pddl in programs.items():
                inputs = self._inputs(roots, is_pddl)
                old, found = self._checked.get(roots, ((), {}))
                has_errors = any(each.diagnostic["severity"] == 1 for listed in found.values() for each in listed)
                if old in ((is_strict, *inputs), (self.is_strict, *inputs)) or (is_strict and has_errors):
                    continue
                buffers = {key: each.written for key, each in workspace.open.items()}
                found = await self._check(Job(roots, buffers, workspace.encoding, is_pddl, is_strict))
                if self._is_due.is_set():
                    return
                self._checked[roots] = (is_strict, *inputs), found
            if is_strict == self.is_strict or time.monotonic() - started > PAUSE:
                self._show()

    def _inputs(self, roots: Roots, is_pddl: bool) -> _Inputs:
        """What differs if a program needs checking again. A problem's domain may be any file, so it always does."""
        return (object(),) if is_pddl else tuple(self._workspace.files(roots))

    async def _check(self, job: Job) -> Findings:
        worker = self.start()

        def ask() -> Findings | str:
            try:
                worker.send(job)
                return worker.receive()
            except WorkerLost:
                return "its process has ended"

        reply = asyncio.ensure_future(asyncio.to_thread(ask))
        is_stopped = False
        try:
            while not (await asyncio.wait([reply], timeout=_PATIENCE))[0]:
                if is_stopped := self._is_due.is_set():
                    worker.kill()
        except asyncio.CancelledError:
            worker.kill()
            raise
        found = reply.result()
        if is_stopped or isinstance(found, str):
            self.close()
        if not isinstance(found, str):
            return found
        nowhere = {"line": 0, "character": 0}
        message = f"this program could not be checked: {found}"
        failure = {"range": {"start": nowhere, "end": nowhere}, "severity": 1, "source": "prodsys", "message": message}
        return {job.roots[0]: [Finding(failure, [])]}

    def _show(self) -> None:
        """Publishes for each file whose text or findings have changed, and clears those that no program has now."""
        documents = self._workspace.open
        uris = {key: each.uri for key, each in documents.items()}
        merged: dict[str, dict[str, Finding]] = {key: {} for key in documents}
        for _, findings in self._checked.values():
            for path, found in findings.items():
                key = identity(path)
                uris.setdefault(key, Path(os.path.abspath(path)).as_uri())
                merged.setdefault(key, {}).update((repr(each.diagnostic), each) for each in found)
        before = self._shown
        self._shown = {key: (uris[key], documents.get(key), list(found.values())) for key, found in merged.items()}
        for key, (uri, _, _) in before.items():
            if uris.get(key) != uri:
                self._publish({"uri": uri, "diagnostics": []})
        for key, (uri, document, found) in self._shown.items():
            if before.get(key) != self._shown[key]:
                version = {"version": document.version} if document else {}
                self._publish({"uri": uri, **version, "diagnostics": [each.diagnostic for each in found]})
