"""The shell as a process: on pipes, and on a real pseudo-terminal."""

import os
import re
import select
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

SHELL = [sys.executable, "-m", "prodsys", "shell"]
PATIENCE = 60
UP, CTRL_C, CTRL_D, CTRL_R = "\x1b[A", "\x03", "\x04", "\x12"
WAITS = "\x1b[?2004h"  # the prompt turns on bracketed paste, once the terminal is in raw mode
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs signals and pseudo-terminals")


def piped(script, *arguments):
    environment = os.environ | {"PYTHONUTF8": "1"}
    return subprocess.run([*SHELL, *arguments], input=script, capture_output=True, timeout=PATIENCE, env=environment)


@pytest.mark.parametrize("end", ["\r\n", "\r"])
def test_a_script_as_other_systems_save_it(end):
    script = "rule r\n  if fever(Zoë)\n  then print(1)\n\nrun\nfever(Zoë)"
    clean, saved = piped(script.encode(), "clinic"), piped(script.replace("\n", end).encode("utf-8-sig"), "clinic")
    assert (saved.stdout, saved.stderr, saved.returncode) == (clean.stdout, b"", 0)
    assert clean.stdout.splitlines()[-2:] == [b"Stopped after 3 firings: no rule is ready.", b"Yes."]


def test_a_script_does_not_run_on_a_faulty_program():
    done = piped(b"facts", "missing")
    assert (done.returncode, done.stdout) == (2, b"")
    assert b"cannot read missing" in done.stderr


@posix_only
def test_a_closed_output_ends_the_shell_quietly():
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([*SHELL, "loop"], **pipes) as process:
        process.stdin.write(b"facts\n")
        process.stdin.flush()
        assert process.stdout.readline() == b"on\n"
        process.stdout.close()
        process.stdin.write(b"trace\nrun\n")
        process.stdin.close()
        assert (process.wait(PATIENCE), process.stderr.read()) == (141, b"")


class Screen:
    def __init__(self, keyboard):
        self._keyboard, self._unread = keyboard, b""

    def press(self, keys):
        os.write(self._keyboard, keys.encode())

    def until(self, text):
        """What is shown up to the text, without the terminal's codes."""
        while text.encode() not in self._unread:
            assert select.select([self._keyboard], [], [], PATIENCE)[0], self._unread
            self._unread += os.read(self._keyboard, 65536)
        shown, _, self._unread = self._unread.partition(text.encode())
        return re.sub(r"\x1b\[[?\d;]*[a-zA-Z]|\r", "", shown.decode(errors="replace"))

    def enter(self, keys):
        self.press(keys + "\r")
        return self.until(WAITS)


@contextmanager
def terminal(*arguments, home="."):
    import fcntl
    import termios

    def take_terminal():
        fcntl.ioctl(0, termios.TIOCSCTTY, 0)

    keyboard, device = os.openpty()
    termios.tcsetwinsize(device, (40, 120))
    settings = {"HOME": os.path.abspath(home), "XDG_STATE_HOME": "", "TERM": "xterm", "PROMPT_TOOLKIT_NO_CPR": "1"}
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), device)
    process = subprocess.Popen(
        [*SHELL, *arguments], **streams, env=os.environ | settings, start_new_session=True, preexec_fn=take_terminal
    )
    try:
        screen = Screen(keyboard)
        screen.greeting = screen.until(WAITS)
        yield screen
        screen.press(CTRL_D)
        assert process.wait(PATIENCE) == 0
    finally:
        process.kill()
        process.wait()
        os.close(keyboard)
        os.close(device)


@posix_only
def test_completion_and_history():
    with terminal("clinic") as screen:
        assert "clinic: 2 rules, 9 facts." in screen.greeting
        screen.press("why sym\t")
        screen.until("ptom")
        assert "symptom(Omar, cough) is given" in screen.enter("")
        screen.press("open lo\t")
        screen.until("op")
        assert "loop: 2 rules" in screen.enter("")
    assert Path(".local/state/prodsys/history").exists()
    with terminal("clinic") as screen:
        screen.until("prodsys>")
        screen.press(CTRL_R + "sympt")
        screen.until("om")
        assert "is given" in screen.enter("\r")


@posix_only
@pytest.mark.parametrize("how", ["read-only", "no folder", "history is a folder"])
def test_history_lasts_the_session_where_it_cannot_be_kept(how):
    if how == "no folder":
        Path("home").touch()
    else:
        Path("home/.local/state/prodsys/history" if "history" in how else "home").mkdir(parents=True)
        Path("home").chmod(0o555)
    with terminal("loop", home="home") as screen:
        assert "cycle 1: a" in screen.enter("step")
        screen.until("prodsys>")
        screen.press(UP)
        screen.until("step")
        assert "cycle 2: b" in screen.enter("")


@posix_only
def test_ctrl_c_stops_a_command_and_not_the_shell():
    with terminal("loop") as screen:
        screen.press("half a line" + CTRL_C)
        screen.until(WAITS)
        for command, told in [
            ("run", "Interrupted; the last rules to fire were a, b."),
            ("?i in 1..10 ** 6, ?j in 1..10 ** 6, ?i * ?j < 0", ""),
        ]:
            screen.press(command + "\r")
            screen.until(" MB: ")  # the line of progress
            screen.press(CTRL_C)
            assert (told or "Interrupted.") in screen.until(WAITS)
            assert "?n = 1" in screen.enter("?n = count(on) + count(off)")
        assert "cycle " in screen.enter("step")


@posix_only
def test_a_rule_of_several_lines_a_paste_and_a_question():
    with terminal() as screen:
        assert "Added rule q." in screen.enter('rule q\rthen print(1)\rask fine "Fine?"\r')
        screen.press("run\r")
        screen.until("Fine? [yes or no] ")
        screen.press(CTRL_C)
        assert "Interrupted." in screen.until(WAITS)
        screen.press("\x1b[200~run\nfine\x1b[201~\r")
        screen.until("Fine? [yes or no] ")
        assert "no rule is ready.\nYes." in screen.enter("y")


@posix_only
def test_a_faulty_program_is_mended_and_reloaded():
    Path("p").write_text("facts a(")
    with terminal("p", "--history", "typed") as screen:
        assert "p:1:8: error" in screen.greeting
        Path("p").write_text("facts a(1)")
        assert "p: 1 fact." in screen.enter("reload")
    assert "reload" in Path("typed").read_text()
