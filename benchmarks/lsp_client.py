"""A small client of `prodsys lsp`, over its standard input and output. The tests use it too."""

import json
import subprocess
import sys
from itertools import count
from queue import SimpleQueue
from threading import Thread

PATIENCE = 60  # seconds


class Refused(Exception):
    """The server answered a request with an error."""


class Client:
    def __init__(self, root=None, capabilities=None, options=None):
        command = [sys.executable, "-m", "prodsys", "lsp"]
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.published = {}  # the latest diagnostics of each URI, with their version
        self.versions = {}
        self.complaints = []
        self._numbers = count(1)
        self._inbox = SimpleQueue()
        Thread(target=self._listen, daemon=True).start()
        settings = {"rootUri": root, "capabilities": capabilities or {}, "initializationOptions": options}
        self.capabilities = self.request("initialize", processId=None, **settings)["capabilities"]
        self.notify("initialized")

    def _listen(self):
        with self.process.stdout as stream:
            while line := stream.readline():
                while stream.readline().strip():
                    pass
                self._inbox.put(stream.read(int(line.partition(b":")[2])))
        self._inbox.put(None)

    def _send(self, **message):
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        self.process.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.process.stdin.flush()

    def receive(self):
        message = json.loads(self._inbox.get(timeout=PATIENCE) or sys.exit("the server has ended"))
        if message.get("method") == "textDocument/publishDiagnostics":
            self.published[message["params"]["uri"]] = message["params"]
        elif message.get("method") == "window/showMessage":
            self.complaints.append(message["params"]["message"])
        return message

    def notify(self, method, **params):
        self._send(method=method, params=params)

    def request(self, method, **params):
        number = next(self._numbers)
        self._send(id=number, method=method, params=params or None)
        while (message := self.receive()).get("id") != number or "method" in message:
            pass
        if "error" in message:
            raise Refused(message["error"]["message"])
        return message["result"]

    def ask(self, method, uri, position=None, **params):
        """A request about a document, and perhaps a line and a character in it."""
        place = {"position": point(*position)} if position else {}
        return self.request(f"textDocument/{method}", textDocument={"uri": uri}, **place, **params)

    def open(self, uri, text):
        version = self.versions[uri] = next(self._numbers)
        document = {"uri": uri, "languageId": "pddl-lite", "version": version, "text": text}
        self.notify("textDocument/didOpen", textDocument=document)

    def change(self, uri, text, start=None, end=None):
        version = self.versions[uri] = next(self._numbers)
        part = {"range": {"start": point(*start), "end": point(*end or start)}} if start else {}
        document = {"uri": uri, "version": version}
        self.notify("textDocument/didChange", textDocument=document, contentChanges=[{"text": text, **part}])

    def close(self, uri):
        del self.versions[uri]
        self.notify("textDocument/didClose", textDocument={"uri": uri})

    def diagnostics(self, uri, until=lambda _: True):
        """Waits for those of the present version."""
        while True:
            latest = self.published.get(uri)
            if latest and latest.get("version") == self.versions.get(uri) and until(latest["diagnostics"]):
                return latest["diagnostics"]
            self.receive()

    def leave(self, is_polite=True):
        """The server's exit code."""
        with self.process.stdin:
            if is_polite:
                self.request("shutdown")
            self._send(method="exit")
        return self.process.wait(PATIENCE)


def point(line, character):
    return {"line": line, "character": character}
