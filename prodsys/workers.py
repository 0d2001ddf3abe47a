"""Worker processes. A parent starts a module as its child, and the two exchange pickled messages over pipes.

A worker ends when its pipe closes, so none outlives its parent, however that dies.
"""

from __future__ import annotations

import os
import pickle
import signal
import subprocess
import sys
from contextlib import suppress
from queue import SimpleQueue
from threading import Thread
from typing import IO, Generic, TypeVar

Request = TypeVar("Request")
Reply = TypeVar("Reply")


class WorkerLost(Exception):
    """The worker has ended, or has been closed."""


class Worker(Generic[Request, Reply]):
    """The parent's end. `module` is run as a program, and makes a `Parent`."""

    def __init__(self, module: str) -> None:
        self._process = process = subprocess.Popen(
            [sys.executable, "-P", "-m", module],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(_import_path())},
        )
        assert process.stdin and process.stdout
        self._requests, self._replies = process.stdin, process.stdout

    def send(self, request: Request) -> None:
        try:
            _write(request, self._requests)
        except (OSError, ValueError):
            raise WorkerLost from None

    def receive(self) -> Reply:
        try:
            reply: Reply = pickle.load(self._replies)
        except (OSError, ValueError, EOFError, pickle.UnpicklingError):
            raise WorkerLost from None
        return reply

    def exit_code(self, wait: float = 0) -> int | None:
        """None if it still runs after `wait` seconds."""
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(wait)
        return self._process.returncode

    def kill(self) -> None:
        """For any thread. One that waits in `send` or `receive` gets `WorkerLost`."""
        self._process.kill()

    def close(self) -> None:
        with suppress(OSError), self._process:  # closes the pipes, and waits
            self.kill()
        self._process.wait()


class Parent(Generic[Request, Reply]):
    """The worker's end. It takes over standard input and output, so that a stray `print` cannot garble a message."""

    def __init__(self) -> None:
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent to act on
        pipe, self._replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
        nowhere = os.open(os.devnull, os.O_RDWR)
        os.dup2(nowhere, 0)
        os.dup2(nowhere, 1)
        self._requests: SimpleQueue[Request] = SimpleQueue()
        Thread(target=self._listen, args=(pipe,), daemon=True).start()

    def receive(self) -> Request:
        return self._requests.get()

    def send(self, reply: Reply) -> None:
        _write(reply, self._replies)

    def _listen(self, pipe: IO[bytes]) -> None:
        try:
            while True:
                self._requests.put(pickle.load(pipe))
        finally:
            os._exit(0)


def _write(message: object, pipe: IO[bytes]) -> None:
    pickle.dump(message, pipe)
    pipe.flush()


def _import_path() -> list[str]:
    """A worker finds this very prodsys, and never imports from the folder of the user's files."""
    home = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
    places = [place for place in sys.path if os.path.isabs(place) and (place == home or place != os.getcwd())]
    return places if home in places else [home, *places]
