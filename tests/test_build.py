"""setup.py compiles just what has changed. It runs here on three tiny kernels, with a script for a C compiler."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

pytest.importorskip("Cython")
pytest.importorskip("setuptools")
pytestmark = pytest.mark.skipif(os.name != "posix", reason="the compiler is a shell script")

ROOT = Path(__file__).parent.parent
SHARED = "_cython_shared"
KERNELS = {
    "base.py": "class Base:\n    pass\n",
    "base.pxd": "cdef class Base:\n    cdef int size\n",
    "middle.py": "class Middle:\n    pass\n",
    "middle.pxd": "from prodsys.base cimport Base\ncdef class Middle:\n    cdef Base base\n",
    "top.py": "def first(middle):\n    return 'one'\n",
    "top.pxd": "from prodsys.middle cimport Middle\ncpdef first(Middle middle)\n",
}
EVERYTHING = {"base", "middle", "top", SHARED}
COMPILER = """#!/bin/sh
for word; do
    case $word in --version) echo "version 1"; exit;; *.c | *.o) [ "$last" = -o ] || input=$word;; esac
    [ "$last" = -o ] && output=$word
    last=$word
done
grep -q BROKEN_KERNEL "$input" && exit 1
cp "$input" "$output"
"""


def build(project, *options, **environment):
    """The modules that were compiled. Each build has temporary folders of its own, as under pip."""
    for folder in [*project.glob("build/lib*"), *project.glob("build/temp*")]:
        shutil.rmtree(folder)
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("PRODSYS_")}
    environment = inherited | {"CC": "./cc", "LDSHARED": "./cc", "PYTHONPATH": ""} | environment
    command = [sys.executable, "setup.py", "build_ext", "--inplace", *options]
    done = subprocess.run(command, cwd=project, env=environment, stdout=subprocess.PIPE, text=True, check=True)
    return set(re.findall(r"\[\d/\d\] compiled prodsys\.(\w+)", done.stdout))


def extensions(project):
    return {path.name.partition(".")[0]: path.read_text("utf-8") for path in project.glob("prodsys/*.so")}


def edit(path, old, new):
    """Changes the text, and leaves the time stamp."""
    before, text = path.stat(), path.read_text("utf-8")
    assert old in text
    path.write_text(text.replace(old, new), "utf-8")
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    project = tmp_path_factory.mktemp("built")
    for path in [ROOT / "setup.py", *ROOT.glob("prodsys/**/*.py")]:
        target = project / path.relative_to(ROOT)
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(path, target)
    for name, text in KERNELS.items():
        (project / "prodsys" / name).write_text(text)
    (project / "cc").write_text(COMPILER)
    (project / "cc").chmod(0o755)
    assert build(project) == EVERYTHING
    return project


@pytest.fixture
def project(built, tmp_path):
    """A copy at another path, with new time stamps."""
    return shutil.copytree(built, tmp_path / "project", copy_function=shutil.copy)


def test_paths_and_time_stamps_rebuild_nothing(project, built):
    next(project.glob("prodsys/top.*.so")).unlink()
    assert build(project) == set()
    assert extensions(project) == extensions(built)


def test_a_changed_kernel_is_rebuilt_alone_and_may_be_changed_back(project, built):
    edit(project / "prodsys/middle.py", "pass", "changed = 1")
    assert build(project) == {"middle"}
    assert "changed" in extensions(project)["middle"] != extensions(built)["middle"]
    edit(project / "prodsys/middle.py", "changed = 1", "pass")
    assert build(project) == set()
    assert extensions(project) == extensions(built)


def test_a_changed_pxd_rebuilds_all_that_reach_it(project):
    edit(project / "prodsys/base.pxd", "int", "long")
    assert build(project) == {"base", "middle", "top"}


@pytest.mark.parametrize(
    ("file", "old", "new", "environment"),
    [
        ("cc", "version 1", "version 2", {}),
        ("setup.py", "\nimport Cython\n", "\nimport Cython\nCython.__version__ += '.1'\n", {}),
        ("setup.py", "\nimport sys\n", "\nimport sys\nsys.version += ' patched'\n", {}),
        ("cc", "", "", {"CFLAGS": "-march=native"}),
        ("cc", "", "", {"PRODSYS_BOUNDS_CHECKS": "1"}),
    ],
    ids=["compiler", "Cython", "Python", "flags", "directives"],
)
def test_a_changed_tool_rebuilds_everything(project, file, old, new, environment):
    edit(project / file, old, new)
    assert build(project, **environment) == EVERYTHING


def test_a_module_that_is_no_longer_a_kernel_loses_its_extension(project):
    (project / "prodsys/top.pxd").unlink()
    assert build(project) == set()
    assert set(extensions(project)) == EVERYTHING - {"top"}


def test_if_one_kernel_fails_none_stays_compiled(project):
    edit(project / "prodsys/top.py", "one", "BROKEN_KERNEL")
    build(project)
    assert extensions(project) == {}


def test_without_a_compiler_the_sources_run(project):
    build(project, CC="/nonexistent")
    assert extensions(project) == {}
