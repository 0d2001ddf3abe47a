"""What every picture has: a verdict, sections for a page, and a main graph."""

from __future__ import annotations

import os
import time
from base64 import b64encode
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from hashlib import sha256
from importlib.resources import files
from math import inf
from typing import TYPE_CHECKING, NamedTuple

from prodsys.files import write_atomically
from prodsys.graph_attributes import make_plain
from prodsys.limits import Budget
from prodsys.pictures.formats import format_of
from prodsys.pictures.markup import Content, Html, clipped, joined, left_out, tag, with_marks, within
from prodsys.report.report import JsonObject
from prodsys.version import VERSION

if TYPE_CHECKING:
    from networkx import DiGraph

SECONDS_FOR_A_VIEW = 2.0
_TONES = {"unsolvable": "bad", "invalid": "bad", "error": "bad", "failed": "bad", "gave_up": "doubtful"}


class Section(NamedTuple):
    title: str
    content: Content


class RenderBudget(Budget):
    """The processor time that one view may take. It is spent after the answer is known, and so cannot change it."""

    def __init__(self) -> None:
        super().__init__(SECONDS_FOR_A_VIEW, inf)
        self._began = time.process_time()

    @property
    def elapsed(self) -> float:
        return time.process_time() - self._began


class Picture:
    """A result as a page, `html()`, and as a networkx `graph`. This base has only a verdict."""

    def __init__(self, status: str, verdict: str, stats: JsonObject | None = None) -> None:
        self.status = status
        self.verdict = verdict
        self.stats = stats or {}
        self.title = "prodsys"

    def sections(self) -> Iterable[Section]:
        return ()

    def still_sections(self) -> Iterable[Section]:
        """Where no script runs."""
        return self.sections()

    def draw(self, graph: DiGraph) -> None:
        """Add the nodes and edges, each with a `label` and a `kind`."""

    @cached_property
    def graph(self) -> DiGraph:
        import networkx

        graph = networkx.DiGraph(label=self.verdict.partition("\n")[0])
        self.draw(graph)
        make_plain(graph)
        return graph

    def html(self) -> str:
        """A whole page. Its policy lets only its own script run, and nothing be fetched."""
        script = _asset("page.js")
        digest = b64encode(sha256(script.encode()).digest()).decode()
        policy = f"default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-{digest}'"
        sections = list(self._all_sections())
        head = (
            tag("meta", charset="utf-8"),
            tag("meta", http_equiv="Content-Security-Policy", content=policy),
            tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
            tag("meta", name="generator", content=f"prodsys {VERSION}"),
            tag("title", clipped(self.title, 200)),
            tag("style", _asset("views.css"), _asset("page.css")),
        )
        body = (
            tag("header", tag("p.command", self.title), self._heading("h1")),
            tag("main", (tag("section", tag("h2", title), content) for title, content in sections)),
            tag("script", script),
        )
        return f"<!DOCTYPE html>\n{tag('html', tag('head', head), tag('body.prodsys', body), lang='en')}\n"

    def fragment(self) -> str:
        """For a notebook's cell, of a result alone: with no script, and no style that reaches outside it."""
        parts = ([tag("h4", title), content] for title, content in self.still_sections())
        inner = tag("style", _asset("views.css")), self._heading("h3"), parts
        return str(tag("div.prodsys.cell.tex2jax_ignore.mathjax_ignore", inner))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the page or the graph, as the name's ending says. The file is replaced whole or not at all."""
        write_atomically(path, self.rendered(format_of(os.fspath(path))))

    def rendered(self, kind: str) -> bytes:
        if kind == "html":
            return self.html().encode()
        from prodsys.pictures import graphviz

        return graphviz.dot_text(self.graph).encode() if kind == "dot" else graphviz.laid_out(self.graph, kind)

    def _repr_html_(self) -> str:
        style = "width: 100%; height: 720px; border: 1px solid #8884; border-radius: 8px"
        return str(
            tag("iframe", srcdoc=self.html(), sandbox="allow-scripts", title=clipped(self.title, 200), style=style)
        )

    def _heading(self, name: str) -> Html:
        first, _, rest = self.verdict.partition("\n")
        heading = tag(f"{name}.verdict.{_TONES.get(self.status, 'good')}", clipped(first, 600))
        return joined([heading, tag("pre", with_marks(rest)) if rest else None])

    def _all_sections(self) -> Iterator[Section]:
        yield from self.sections()
        figures = [
            tag("div", tag("dt", name.replace("_", " ")), tag("dd", figure(value)))
            for name, value in self.stats.items()
            if isinstance(value, str | int | float)
        ]
        if figures:
            yield Section("Figures", tag("dl.figures", figures))


def figure(value: str | float) -> str:
    if isinstance(value, str | bool):
        return clipped(str(value))
    return f"{value:,}" if isinstance(value, int) else f"{value + 0.0:,.10g}"


def printed(lines: Sequence[str]) -> Iterator[Section]:
    """What the rules printed."""
    shown = list(within(100_000, (joined([clipped(line, 1000), "\n"]) for line in lines[:500])))
    if shown:
        yield Section("Output", [tag("pre.scroll", shown), left_out(len(shown), len(lines), "lines")])


def _asset(name: str) -> Html:
    return Html(files(__package__).joinpath(name).read_text("utf-8"))
