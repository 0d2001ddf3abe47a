"""Reads entries from a terminal, with editing, history and completion."""

from __future__ import annotations

import os
import sys
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice

from prompt_toolkit import PromptSession
from prompt_toolkit.completion import CompleteEvent, Completer, Completion, PathCompleter
from prompt_toolkit.document import Document
from prompt_toolkit.history import FileHistory
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from prompt_toolkit.output import create_output

from prodsys.commands.progress_line import columns_of
from prodsys.errors import InputError
from prodsys.files import require_replaceable
from prodsys.shell.commands import COMMANDS, command_of
from prodsys.shell.completion import completions
from prodsys.shell.reader import entries_in, is_ready
from prodsys.shell.session import Session
from prodsys.text import visible

PROMPT = "prodsys> "
_RECALLED = 1000


class Terminal:
    def __init__(self, session: Session, history: str | None) -> None:
        self._waiting: deque[str] = deque()  # a paste may hold several entries
        keys = KeyBindings()
        keys.add("enter")(_enter)
        self._prompt: PromptSession[str] = PromptSession(
            PROMPT,
            prompt_continuation="...".rjust(len(PROMPT) - 1) + " ",
            multiline=True,
            key_bindings=keys,
            history=_History(_usual_history() if history is None else history),
            completer=_Completer(session),
            complete_while_typing=False,
            # The streams as they were at the start, which let the prompt's own escapes through.
            output=create_output(sys.__stdout__ if columns_of(sys.stdout) else sys.__stderr__),
        )

    def entry(self) -> str | None:
        """None at the end of the input."""
        try:
            while not self._waiting:
                self._waiting += entries_in(self._prompt.prompt())
        except EOFError:
            return None
        return self._waiting.popleft()


def _enter(event: KeyPressEvent) -> None:
    buffer = event.current_buffer
    if buffer.complete_state and buffer.complete_state.current_completion:
        buffer.complete_state = None
    elif event.app.layout.is_searching:
        from prompt_toolkit.search import accept_search

        accept_search()
    elif is_ready(buffer.text):
        buffer.text = buffer.text.rstrip()
        buffer.validate_and_handle()
    else:
        buffer.cursor_position = len(buffer.text)
        buffer.insert_text("\n  ")


def _usual_history() -> str:
    folder = os.environ.get("XDG_STATE_HOME") or os.path.expanduser(os.path.join("~", ".local", "state"))
    return os.path.join(folder, "prodsys", "history") if os.path.isabs(folder) else os.devnull


class _History(FileHistory):
    """If the file cannot be read or written, history lasts as long as the shell."""

    def load_history_strings(self) -> Iterable[str]:
        with suppress(OSError):
            return list(islice(super().load_history_strings(), _RECALLED))
        return []

    def store_string(self, string: str) -> None:
        with suppress(OSError, UnicodeError, InputError):
            require_replaceable(os.fsdecode(self.filename))
            os.makedirs(os.path.dirname(os.path.abspath(self.filename)), mode=0o700, exist_ok=True)
            super().store_string(string)


class _Completer(Completer):
    def __init__(self, session: Session) -> None:
        self._session = session

    def get_completions(self, document: Document, complete_event: CompleteEvent) -> Iterator[Completion]:
        before = document.text_before_cursor
        name, _ = command_of(before)
        if name and COMMANDS[name].takes_paths and " " in before.lstrip():
            path = Document(before.rpartition(" ")[2])
            paths = PathCompleter(expanduser=True).get_completions(path, complete_event)
            yield from (each for each in paths if visible(each.display_text) == each.display_text)
        else:
            word, found = completions(self._session, before)
            yield from (Completion(visible(text), -len(word)) for text in found)
