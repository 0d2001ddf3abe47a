"""Serves the Language Server Protocol with pygls."""

from __future__ import annotations

import asyncio
import logging
import os
import time
from collections.abc import Callable, Iterator
from typing import Any, BinaryIO

from cattrs import Converter
from lsprotocol import types
from pygls.exceptions import JsonRpcException
from pygls.lsp.server import LanguageServer
from pygls.protocol import JsonRPCResponseMessage, LanguageServerProtocol, default_converter, lsp_method
from pygls.uris import to_fs_path

from prodsys.authoring.lsp import colours, navigation, renaming
from prodsys.authoring.lsp.completion import completions
from prodsys.authoring.lsp.diagnostics import PAUSE, Diagnostics
from prodsys.authoring.lsp.documents import Document, Json, Place
from prodsys.authoring.lsp.formatting import formatting, numbers_of, passage_layout
from prodsys.authoring.lsp.hover import hover, signature_help
from prodsys.authoring.lsp.names import Names
from prodsys.authoring.lsp.workspace import Workspace
from prodsys.errors import InputError
from prodsys.limits import collector_paused
from prodsys.version import VERSION

_REQUEST_FAILED = -32803
_SLICE = 0.003  # seconds of work in the background, between looks for a request


class _Protocol(LanguageServerProtocol):
    @lsp_method(types.TEXT_DOCUMENT_DID_CHANGE)
    def lsp_text_document__did_change(self, params: types.DidChangeTextDocumentParams) -> Any:
        """Only our own documents follow the changes."""
        yield self.fm.features[types.TEXT_DOCUMENT_DID_CHANGE], (params,), None


def _converter() -> Converter:
    """Results are plain data already. To go through a large one again would take longer than to make it."""
    converter: Converter = default_converter()  # type: ignore[no-untyped-call]
    converter.register_unstructure_hook(
        JsonRPCResponseMessage, lambda reply: {"jsonrpc": reply.jsonrpc, "id": reply.id, "result": reply.result}
    )
    return converter


def _path(uri: str) -> str:
    """A buffer that is no file has its URI for a name."""
    return to_fs_path(uri) or uri.replace("/", "%2F")


def _pair(position: types.Position) -> tuple[int, int]:
    return position.line, position.character


class Server:
    def __init__(self) -> None:
        self.exit_code = 0
        self._is_shut_down = False
        self._server = LanguageServer("prodsys", VERSION, protocol_cls=_Protocol, converter_factory=_converter)
        self._structure = _converter().structure
        self._workspace = Workspace()
        self._diagnostics = Diagnostics(self._workspace, self._publish)
        self._preparing: asyncio.Task[None] | None = None
        self._register()

    def serve(self, stdin: BinaryIO, stdout: BinaryIO) -> None:
        """Until the client leaves."""
        logging.getLogger("pygls.protocol.json_rpc").addFilter(_is_unforeseen)
        try:
            self._server.start_io(stdin, stdout)
        finally:
            self._diagnostics.close()

    def _register(self) -> None:
        on, at = self._on, self._on_place
        on(types.INITIALIZE, self._initialize)
        on(types.INITIALIZED, self._watch_files)
        on(types.SHUTDOWN, self._shut_down)
        on(types.EXIT, self._exit)
        on(types.TEXT_DOCUMENT_DID_OPEN, self._open)
        on(types.TEXT_DOCUMENT_DID_CHANGE, self._change)
        on(types.TEXT_DOCUMENT_DID_CLOSE, self._close)
        on(types.TEXT_DOCUMENT_DID_SAVE, self._look_again)
        on(types.WORKSPACE_DID_CHANGE_WATCHED_FILES, self._look_again)
        on(types.WORKSPACE_DID_CHANGE_WORKSPACE_FOLDERS, self._look_again)
        at(types.TEXT_DOCUMENT_COMPLETION, completions, types.CompletionOptions(trigger_characters=["?", ".", "("]))
        at(types.TEXT_DOCUMENT_SIGNATURE_HELP, signature_help, types.SignatureHelpOptions(["(", ","]))
        at(types.TEXT_DOCUMENT_HOVER, hover)
        at(types.TEXT_DOCUMENT_DEFINITION, navigation.definitions)
        at(types.TEXT_DOCUMENT_DOCUMENT_HIGHLIGHT, navigation.highlights)
        at(types.TEXT_DOCUMENT_PREPARE_RENAME, renaming.prepared)
        on(types.TEXT_DOCUMENT_REFERENCES, self._references)
        on(types.TEXT_DOCUMENT_RENAME, self._rename, types.RenameOptions(prepare_provider=True))
        on(types.TEXT_DOCUMENT_CODE_ACTION, self._fixes, types.CodeActionOptions([types.CodeActionKind.QuickFix]))
        on(types.TEXT_DOCUMENT_DOCUMENT_SYMBOL, self._outline)
        on(types.WORKSPACE_SYMBOL, lambda params: navigation.workspace_symbols(self._workspace, params.query))
        on(types.TEXT_DOCUMENT_FORMATTING, lambda params: formatting(self._document(params)))
        legend = types.SemanticTokensLegend(colours.TYPES, colours.MODIFIERS)
        on(types.TEXT_DOCUMENT_SEMANTIC_TOKENS_FULL, self._colours, legend)
        on(types.TEXT_DOCUMENT_SEMANTIC_TOKENS_RANGE, self._colours, legend)

    def _on(self, method: str, handle: Callable[[Any], object], options: object = None) -> None:
        def handler(params: Any) -> object:
            try:
                with collector_paused():
                    return handle(params)
            except InputError as error:
                raise JsonRpcException(error.message, _REQUEST_FAILED) from None

        self._server.feature(method, options)(handler)

    def _on_place(
        self, method: str, handle: Callable[[Workspace, Document, Place], object], options: object = None
    ) -> None:
        self._on(method, lambda params: handle(*self._at(params)), options)

    def _at(self, params: Any) -> tuple[Workspace, Document, Place]:
        document = self._document(params)
        return self._workspace, document, document.place(*_pair(params.position))

    def _document(self, params: Any) -> Document:
        uri = params.text_document.uri
        if (buffer := self._workspace.buffers.get(uri)) and buffer not in self._workspace.open.values():
            self._workspace.use(buffer)
            self._diagnostics.schedule()
        if document := buffer or self._workspace.document(_path(uri)):
            return document
        raise InputError(f"{uri} is not open, and cannot be read")

    def _can(self, *names: str) -> bool:
        """Whether the client has a capability."""
        found: object = self._server.client_capabilities
        for name in names:
            found = getattr(found, name, None)
        return bool(found)

    def _publish(self, params: Json) -> None:
        self._server.protocol.notify(
            types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS, self._structure(params, types.PublishDiagnosticsParams)
        )

    def _initialize(self, params: types.InitializeParams) -> None:
        encoding = self._server.workspace.position_encoding
        self._workspace.encoding = str(getattr(encoding, "value", encoding))
        options = params.initialization_options or {}
        programs = options.get("programs") or [] if isinstance(options, dict) else None
        if not isinstance(programs, list) or not all(map(_is_paths, programs)):
            raise InputError(
                'the options are as in {"strict": true, "programs": [["rules.pddl-lite", "case.pddl-lite"]]}'
            )
        self._diagnostics.is_strict = bool(options.get("strict"))
        top = next(iter(self._folders()), os.getcwd())
        self._workspace.configured = [tuple(os.path.join(top, path) for path in paths) for paths in programs]
        self._diagnostics.start()

    def _folders(self) -> list[str]:
        known = self._server.workspace
        uris = [folder.uri for folder in known.folders.values()] or [known.root_uri]
        return [path for uri in uris if uri and (path := to_fs_path(uri))]

    def _watch_files(self, _: object) -> None:
        self._scan()
        if self._can("workspace", "did_change_watched_files", "dynamic_registration"):
            options = {"watchers": [{"globPattern": "**/*.{pddl-lite,pddl,hddl}"}]}
            watching = types.Registration("files", types.WORKSPACE_DID_CHANGE_WATCHED_FILES, options)
            self._server.client_register_capability(types.RegistrationParams([watching]))

    def _shut_down(self, _: object) -> None:
        self._is_shut_down = True

    def _exit(self, _: object) -> None:
        self.exit_code = 0 if self._is_shut_down else 1

    def _scan(self) -> None:
        self._workspace.folders = self._folders()
        self._workspace.scan()

    def _look_again(self, _: object = None) -> None:
        self._scan()
        self._diagnostics.schedule()

    def _open(self, params: types.DidOpenTextDocumentParams) -> None:
        item, workspace = params.text_document, self._workspace
        workspace.use(Document(item.uri, _path(item.uri), item.text, workspace.encoding, item.version))
        self._look_again()
        self._prepare_after(_SLICE)

    def _change(self, params: types.DidChangeTextDocumentParams) -> None:
        document = self._workspace.buffers[params.text_document.uri]
        for change in params.content_changes:
            text = change.text
            if isinstance(change, types.TextDocumentContentChangePartial):
                text = document.edited(_pair(change.range.start), _pair(change.range.end), text)
            document = document.replaced(text, params.text_document.version)
        self._workspace.use(document)
        self._diagnostics.schedule(PAUSE)
        self._prepare_after(PAUSE)

    def _close(self, params: types.DidCloseTextDocumentParams) -> None:
        self._workspace.close(params.text_document.uri)
        self._look_again()

    def _prepare_after(self, pause: float) -> None:
        if self._preparing:
            self._preparing.cancel()
        self._preparing = asyncio.ensure_future(self._prepare(pause))

    async def _prepare(self, pause: float) -> None:
        """Does, while nothing is asked, what the first requests would have to wait for."""
        await asyncio.sleep(pause)
        started = time.perf_counter()
        for _ in self._preparations():
            if time.perf_counter() - started > _SLICE:
                await asyncio.sleep(_SLICE / 3)
                started = time.perf_counter()

    def _preparations(self) -> Iterator[object]:
        for document in reversed(list(self._workspace.open.values())):
            for each in self._workspace.files(self._workspace.programs(document)[0]):
                yield from each.indexing()
            names, numbers = Names.around(self._workspace, document), numbers_of(document)
            yield from (colours.passage_colours(names, each, document.encoding) for each in document.passages)
            yield from (passage_layout(each, numbers) for each in document.passages)

    def _references(self, params: types.ReferenceParams) -> list[Json]:
        return navigation.references(*self._at(params), params.context.include_declaration)

    def _rename(self, params: types.RenameParams) -> Json:
        self._scan()  # to miss a file would break its program
        return self._edit(renaming.renamed(*self._at(params), params.new_name))

    def _edit(self, edits: dict[Document, list[Json]]) -> Json:
        if not self._can("workspace", "workspace_edit", "document_changes"):
            return {"changes": {document.uri: found for document, found in edits.items()}}
        versions = [{"uri": document.uri, "version": document.version} for document in edits]
        pairs = zip(versions, edits.values(), strict=True)
        return {"documentChanges": [{"textDocument": version, "edits": found} for version, found in pairs]}

    def _fixes(self, params: types.CodeActionParams) -> list[Json]:
        """For the diagnostics on the lines that are asked about."""
        document = self._document(params)
        if params.context.only and types.CodeActionKind.QuickFix not in params.context.only:
            return []
        return [
            {
                "title": title,
                "kind": "quickfix",
                "diagnostics": [diagnostic],
                "isPreferred": place == 0 and "code" not in diagnostic,
                "edit": self._edit({document: [edit]}),
            }
            for diagnostic, fixes in self._diagnostics.findings(document)
            if diagnostic["range"]["start"]["line"] <= params.range.end.line
            and params.range.start.line <= diagnostic["range"]["end"]["line"]
            for place, (title, edit) in enumerate(fixes)
        ]

    def _outline(self, params: types.DocumentSymbolParams) -> list[Json]:
        is_nested = self._can("text_document", "document_symbol", "hierarchical_document_symbol_support")
        return (navigation.outline if is_nested else navigation.symbols)(self._document(params))

    def _colours(self, params: types.SemanticTokensParams | types.SemanticTokensRangeParams) -> Json:
        document = self._document(params)
        part = params.range if isinstance(params, types.SemanticTokensRangeParams) else None
        lines = (part.start.line, part.end.line) if part else ()
        return {"data": colours.colours(Names.around(self._workspace, document), document, *lines)}


def _is_paths(value: object) -> bool:
    return isinstance(value, list) and len(value) > 0 and all(isinstance(each, str) for each in value)


def _is_unforeseen(record: logging.LogRecord) -> bool:
    """A refusal is the client's to show, and needs no traceback in its log."""
    error = record.exc_info[1] if record.exc_info else None
    return not (isinstance(error, JsonRpcException) and error.code == _REQUEST_FAILED)
