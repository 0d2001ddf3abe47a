"""Writes CSV that a spreadsheet opens, and `load` reads, with text as text."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import count

from prodsys.datafiles.columns import folded
from prodsys.datafiles.conversion import FORMULA_START
from prodsys.language.values import Value, text_of

_MONTHS = """jan(uary)? feb(ruary)? mar(ch)? apr(il)? may june? july? aug(ust)? sep(tember|t)? oct(ober)? nov(ember)?
dec(ember)?"""
# The letters that a number, a date or a time can have.
_OF_A_NUMBER = re.compile(rf"{'|'.join(_MONTHS.split())}|(?<=\d)(\s*[ap]m?|[et](?=[-+\d])|z)", re.IGNORECASE)


def csv_bytes(header: Sequence[str], rows: Iterable[Sequence[Value]]) -> bytes:
    """`none` is an empty cell. Only a file that needs it has the byte-order mark, by which Excel knows UTF-8."""
    buffer = io.StringIO()
    writer = csv.writer(buffer)
    writer.writerow(header)
    for row in rows:
        is_like_header = list(row) == list(header)
        writer.writerow([_as_formula(value) if is_like_header else _cell(value) for value in row])
    text = buffer.getvalue()
    return text.encode("ascii" if text.isascii() else "utf-8-sig", errors="backslashreplace")


def distinct(names: Iterable[str], taken: Iterable[str] = ()) -> list[str]:
    """Names of columns that `load` can tell apart: a repeat gets a number."""
    seen, found = set(map(folded, taken)), []
    for name in names:
        numbered = (f"{name}{number if number > 1 else ''}" for number in count(1))
        found.append(next(each for each in numbered if folded(each) not in seen))
        seen.add(folded(found[-1]))
    return found


def _cell(value: Value) -> str:
    return "" if value is None else _text(value) if isinstance(value, str) else text_of(value)


@lru_cache(maxsize=4096)
def _text(text: str) -> str:
    """What a spreadsheet would run gets an apostrophe, and what it would convert or trim becomes `="007"`."""
    if FORMULA_START.match(text):
        return f"'{text}" if text == text.rstrip() else _as_formula(text)
    is_like_a_number = any(map(str.isdigit, text)) and not any(map(str.isalpha, _OF_A_NUMBER.sub("", text)))
    is_special = text.lower() in ("", "true", "false") or text.lower().startswith(("#", "sep=", "\ufeff"))
    return _as_formula(text) if is_like_a_number or is_special or text != text.strip() else text


def _as_formula(text: str) -> str:
    return '="' + text.replace('"', '""') + '"'
