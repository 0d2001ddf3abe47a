"""An editor, as far as the tests need one. It counts positions in its own way, with no code of the server's."""

import re
from pathlib import Path

import pytest

from benchmarks.lsp_client import Client

pytest.importorskip("pygls")

CODECS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}
CAPABILITIES = {"textDocument": {"documentSymbol": {"hierarchicalDocumentSymbolSupport": True}}}


class Editor:
    def __init__(self, client, folder):
        self.client, self.folder, self.texts = client, folder, {}
        self.codec, self.size = CODECS[client.capabilities["positionEncoding"]]

    def uri(self, name):
        return (self.folder / name).as_uri()

    def save(self, name, text):
        (self.folder / name).parent.mkdir(exist_ok=True)
        (self.folder / name).write_bytes(text.encode())
        self.texts[self.uri(name)] = text.removeprefix("\ufeff")

    def open(self, marked, name="a.pddl-lite"):
        """The URI, and the position of the § if the text has one."""
        uri, text = self.uri(name), marked.replace("§", "")
        self.texts[uri] = text
        (self.client.change if uri in self.client.versions else self.client.open)(uri, text)
        return uri, self.position(text, marked.index("§")) if "§" in marked else None

    def ask(self, method, marked, name="a.pddl-lite", **params):
        return self.client.ask(method, *self.open(marked, name), **params)

    def position(self, text, offset):
        *above, line = re.split(r"\r\n|\r|\n", text[:offset])
        return len(above), len(line.encode(self.codec)) // self.size

    def offset(self, text, position):
        start = [0, *(end.end() for end in re.finditer(r"\r\n|\r|\n", text))][position["line"]]
        return start + len(text[start:].encode(self.codec)[: position["character"] * self.size].decode(self.codec))

    def applied(self, uri, edits):
        text = self.texts[uri]
        spans = [(*(self.offset(text, each["range"][end]) for end in ("start", "end")), each) for each in edits]
        for start, end, edit in sorted(spans, key=lambda span: span[:2], reverse=True):
            text = text[:start] + edit["newText"] + text[end:]
        return text

    def quoted(self, uri, where):
        text = self.texts[uri]
        return text[self.offset(text, where["start"]) : self.offset(text, where["end"])]

    def marked(self, uri, found):
        """The text, with the range of each thing that was found between « and »."""
        edits = [{"range": each["range"], "newText": f"«{self.quoted(uri, each['range'])}»"} for each in found]
        return self.applied(uri, edits)

    def renamed(self, marked, new, name="a.pddl-lite"):
        changes = self.ask("rename", marked, name, newName=new)["changes"]
        return {Path(uri).name: self.applied(uri, edits) for uri, edits in changes.items()}

    def fixes(self, text, name="a.pddl-lite"):
        uri, _ = self.open(text, name)
        first = self.client.diagnostics(uri)[0]
        actions = self.client.ask("codeAction", uri, range=first["range"], context={"diagnostics": [first]})
        return [self.applied(uri, each["edit"]["changes"][uri]) for each in actions if each["diagnostics"] == [first]]


@pytest.fixture(scope="package")
def shared_client():
    client = Client(capabilities=CAPABILITIES)
    yield client
    assert client.leave() == 0


@pytest.fixture
def editor(shared_client, tmp_path):
    yield Editor(shared_client, tmp_path)
    for uri in list(shared_client.versions):
        shared_client.close(uri)
    assert not shared_client.complaints


@pytest.fixture
def new_editor(tmp_path):
    clients = []

    def start(capabilities=None, options=None):
        clients.append(Client(tmp_path.as_uri(), capabilities, options))
        return Editor(clients[-1], tmp_path)

    yield start
    for client in clients:
        assert client.leave() == 0 and not client.complaints
