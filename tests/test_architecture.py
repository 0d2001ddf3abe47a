"""The shape of the package, from its sources. Imports count wherever they stand: in functions, and for types only."""

import ast
import re
from collections import Counter
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from pkgutil import resolve_name

import pytest

ROOT = Path(__file__).parents[1]
# From the bottom up. The last is prodsys/__init__.py, which offers what all the others define.
LAYERS = [
    *(
        "version",
        "tuples",
        "errors",
        "text",
        "graphs",
        "cgroups",
        "overwriting",
        "files",
        "limits",
        "kernels",
        "native",
        "containers",
    ),
    *("workers", "display", "language", "graph_attributes", "steps", "database", "search", "datafiles", "matching"),
    *("loading", "grounding", "rules", "instance", "simulator", "constraints", "planning", "games", "report"),
    *("pictures", "ecosystem", "authoring", "commands", "shell", "batch", "cli", "__main__", "__init__"),
]
MOST_MODULES = 20
# Public in spite of the underscore: of a Fact, of a named tuple, and of the standard library.
PUBLIC = {"_relation", "_fields", "_field_defaults", "_replace", "_asdict", "_make", "os._exit", "sys._getframe"}


def parsed(sources):
    """Trees by their modules' names, in which a package is `name.__init__`."""
    return {name: ast.parse(text) for name, text in sources.items()}


@pytest.fixture(scope="module")
def package():
    paths = sorted((ROOT / "prodsys").rglob("*.py"))
    return parsed({".".join(path.relative_to(ROOT).with_suffix("").parts): path.read_text("utf-8") for path in paths})


def nodes(modules):
    return ((name, node) for name, tree in modules.items() for node in ast.walk(tree))


def imports(modules):
    """Each module, with each module of the package that it imports."""
    for name, node in nodes(modules):
        if isinstance(node, ast.Import):
            paths = [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            base = name.split(".")[: -node.level] if node.level else []
            paths = [".".join(filter(None, [*base, node.module, alias.name])) for alias in node.names]
        else:
            continue
        for path in paths:
            home = path.rpartition(".")[0]
            candidates = (path, f"{path}.__init__", home, f"{home}.__init__")
            if imported := next((each for each in candidates if each in modules), None):
                yield name, imported


def layer_violations(modules):
    level = {name: LAYERS.index(layer) for name in modules if (layer := name.split(".")[1]) in LAYERS}
    return [f"{name} is in no layer" for name in modules if name not in level] + [
        f"{name} imports {other}" for name, other in imports(modules) if level.get(name, 99) < level.get(other, 0)
    ]


def sibling_cycles(modules):
    """A cycle for each package whose subpackages have one."""
    graphs = {}
    for pair in imports(modules):
        one, other = (name.split(".")[:-1] for name in pair)
        depth = next((at for at, (a, b) in enumerate(zip(one, other, strict=False)) if a != b), None)
        if depth is not None:
            graph = graphs.setdefault(tuple(one[:depth]), {})
            graph.setdefault(".".join(one[: depth + 1]), set()).add(".".join(other[: depth + 1]))
    cycles = []
    for graph in graphs.values():
        try:
            TopologicalSorter(graph).prepare()
        except CycleError as error:
            cycles.append(" imports ".join(reversed(error.args[1])))
    return cycles


def imports_by_string(modules):
    def spelling(node):
        return node.name if isinstance(node, ast.alias) else getattr(node, "id", None) or getattr(node, "attr", None)

    banned = ("import_module", "__import__")
    return [f"{name}:{node.lineno} {spelling(node)}" for name, node in nodes(modules) if spelling(node) in banned]


def is_private(name):
    return name.startswith("_") and not name.endswith("_") and name not in PUBLIC


def is_own(node):
    return ast.unparse(node.value) in ("self", "cls", "super()")


def members(tree):
    """The attributes and methods of a module's classes."""
    for kind in (node for node in ast.walk(tree) if isinstance(node, ast.ClassDef)):
        for statement in kind.body:
            targets = getattr(statement, "targets", [getattr(statement, "target", statement)])
            yield from (getattr(target, "id", None) or getattr(target, "name", None) for target in targets)
        yield from (node.attr for node in ast.walk(kind) if isinstance(node, ast.Attribute) and is_own(node))


def private_accesses(modules):
    """A module may use the private members of its own classes, inherited ones included, on any object."""
    found, own = [], {name: set(members(tree)) for name, tree in modules.items()}
    for name, node in nodes(modules):
        if isinstance(node, ast.ImportFrom):
            found += (f"{name}:{node.lineno} imports {each.name}" for each in node.names if is_private(each.name))
        elif isinstance(node, ast.Attribute) and is_private(node.attr):
            if node.attr not in own[name] and ast.unparse(node) not in PUBLIC:
                found.append(f"{name}:{node.lineno} {ast.unparse(node)}")
        elif isinstance(node, ast.Call) and ast.unparse(node.func) in ("getattr", "setattr", "hasattr"):
            attribute = node.args[1].value if isinstance(node.args[1], ast.Constant) else ""
            if is_private(attribute) and attribute not in own[name]:
                found.append(f"{name}:{node.lineno} {ast.unparse(node)}")
    return found


def crowded_folders(modules):
    sizes = Counter(name.rpartition(".")[0] for name in modules if not name.endswith("__"))
    return [f"{folder} has {size} modules" for folder, size in sizes.items() if size > MOST_MODULES]


def test_no_module_imports_from_a_layer_above(package):
    assert layer_violations(package) == []


def test_sibling_subpackages_have_no_cycle(package):
    assert sibling_cycles(package) == []


def module_cycle(modules):
    graph = {}
    for name, other in imports(modules):
        graph.setdefault(name, set()).add(other)
    try:
        TopologicalSorter(graph).prepare()
    except CycleError as error:
        return error.args[1]
    return []


def test_modules_have_no_cycle(package):
    assert module_cycle(package) == []
    assert module_cycle(parsed({"prodsys.a": "def f():\n import prodsys.b", "prodsys.b": "import prodsys.a"}))


def test_no_import_is_named_by_a_string(package):
    assert imports_by_string(package) == []


def test_no_module_uses_what_is_private_to_another(package):
    assert private_accesses(package) == []


def test_no_folder_is_crowded(package):
    assert crowded_folders(package) == []


@pytest.mark.parametrize(
    "source",
    [
        "import prodsys.cli.main",
        "from prodsys.cli import main",
        "from prodsys import cli",
        "from prodsys import Engine",
        "from ..cli.main import run",
        "def f():\n from prodsys.cli.main import run",
        "if TYPE_CHECKING:\n from prodsys.cli.main import run",
    ],
)
def test_an_upward_import_is_found(source):
    above = {"prodsys.__init__": "", "prodsys.cli.__init__": "", "prodsys.cli.main": "import prodsys.rules.engine"}
    (found,) = layer_violations(parsed({"prodsys.rules.engine": source, **above}))
    assert found.startswith("prodsys.rules.engine imports")


def test_a_package_in_no_layer_is_found():
    assert layer_violations(parsed({"prodsys.new.thing": ""})) == ["prodsys.new.thing is in no layer"]


def test_a_cycle_of_subpackages_is_found_though_their_modules_have_none():
    sources = {"p.q.a.one": "import p.q.b.deep.one", "p.q.b.deep.one": "", "p.q.a.two": "", "p.q.b.two": ""}
    assert sibling_cycles(parsed(sources)) == []
    (found,) = sibling_cycles(parsed(sources | {"p.q.b.two": "def f():\n from p.q.a import two"}))
    assert set(found.split(" imports ")) == {"p.q.a", "p.q.b"}


@pytest.mark.parametrize(
    "source", ["from importlib import import_module as load", "importlib.import_module('a')", "__import__('a')"]
)
def test_an_import_by_a_string_is_found(source):
    assert len(imports_by_string(parsed({"p.a": source}))) == 1


@pytest.mark.parametrize(
    ("source", "count"),
    [
        ("from p.b import _hidden", 1),
        ("engine._core", 1),
        ("getattr(engine, '_core')", 1),
        ("class A:\n def f(self): return self._engine._core", 1),
        ("def _core(): return engine._core", 1),
        ("class A:\n def f(self, other): self._size = other._size", 0),
        ("fact._relation, row._replace(), result._repr_html_(), os._exit(0)", 0),
    ],
)
def test_a_private_access_is_found(source, count):
    assert len(private_accesses(parsed({"p.a": source}))) == count


def test_a_crowded_folder_is_found():
    full = dict.fromkeys(["p.a.__init__", "p.a.b.c", *(f"p.a.m{number}" for number in range(MOST_MODULES))])
    assert crowded_folders(full) == []
    assert crowded_folders(full | {"p.a.more": None}) == ["p.a has 21 modules"]


def mentioned_paths(text):
    paths = set(re.findall(r"(?<![\w./-])prodsys(?:\.[A-Za-z_]\w*)+", text))
    for module, names in re.findall(r"from (prodsys[\w.]*) import (\([^)]*\)|[\w, ]+)", text):
        paths.update(f"{module}.{name.split()[0]}" for name in re.findall(r"\w[\w ]*", names))
    return paths


def documented_paths():
    files = [ROOT / "README.md", *(ROOT / "docs").rglob("*"), *(ROOT / "examples").rglob("*")]
    texts = (file.read_text("utf-8") for file in files if file.suffix in (".md", ".py", ".ipynb"))
    return sorted(mentioned_paths("\n".join(texts)))


@pytest.mark.parametrize("path", documented_paths())
def test_every_documented_import_path_works(path):
    try:
        assert resolve_name(path) is not None
    except ModuleNotFoundError as error:
        if error.name.startswith("prodsys"):
            raise
        pytest.skip(f"needs {error.name}")


def test_a_documented_path_that_is_gone_is_found():
    text = "from prodsys.batch import (\n  run_batch as run,\n  gone,\n)\nSee `prodsys.games.Referee`."
    gone = "prodsys.batch.gone"
    assert mentioned_paths(text) == {"prodsys.batch", "prodsys.batch.run_batch", gone, "prodsys.games.Referee"}
    with pytest.raises(AttributeError):
        test_every_documented_import_path_works(gone)
    assert "prodsys.games.referee.IllegalMove" in documented_paths()
