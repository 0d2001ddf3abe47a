"""Compiles the kernels, and puts the grammar, its tables and the examples inside the package.

Compiled kernels are kept in build/kernels under a hash of all that they were made from, so an install compiles only
what has changed. Time stamps would not do: pip builds in a new temporary folder each time, with a new copy of Cython.
"""

import compileall
import hashlib
import logging
import os
import shutil
import subprocess
import sys
import sysconfig
import time
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path

import Cython
from Cython.Build import cythonize
from Cython.Build.Dependencies import create_dependency_tree
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext
from setuptools.command.build_py import build_py
from setuptools.errors import BaseError, CCompilerError, ExecError, PlatformError

sys.path.insert(0, str(Path(__file__).parent))

from prodsys import kernels
from prodsys.language.syntax import lalr_tables

CHECKED = bool(os.environ.get("PRODSYS_BOUNDS_CHECKS"))
DIRECTIVES = {
    "language_level": 3,
    "boundscheck": CHECKED,
    "initializedcheck": CHECKED,
    "wraparound": False,
    "cdivision": True,
    "infer_types": True,
    "annotation_typing": False,  # the annotations are for mypy; the C types are in the .pxd files
    "binding": False,
    "auto_pickle": False,
}
UNIX_OPTIONS = ["-O3", "-g0"]
# Cython's memory views and other support code, compiled once. A copy in each kernel would triple its compile time.
SHARED = "prodsys._cython_shared"
CACHE = Path("build", "kernels")
VERSIONS_KEPT = 4  # of each kernel, for going back to another branch, Python or setting


class BuildPackage(build_py):
    def run(self) -> None:
        super().run()
        if self.editable_mode:
            lalr_tables.save("grammars")
            compileall.compile_dir("prodsys", quiet=1)  # as an ordinary install does; it halves the start-up
            return
        for folder in ("grammars", "domains", "examples"):
            target = Path(self.build_lib, "prodsys", folder)
            shutil.rmtree(target, ignore_errors=True)
            shutil.copytree(folder, target, ignore=shutil.ignore_patterns("__pycache__"))
        lalr_tables.save(str(Path(self.build_lib, "prodsys", "grammars")))


class BuildKernels(build_ext):
    """The kernels call each other directly, so either all are compiled or none is."""

    def finalize_options(self) -> None:
        super().finalize_options()
        self.parallel = self.parallel or os.cpu_count()
        self.use_cache = not self.force
        self.force = True  # or setuptools would skip steps by their time stamps

    def run(self) -> None:
        in_place = self.inplace
        package = Path("." if in_place else self.build_lib, "prodsys")
        began = time.time() - 2  # some file systems round their times
        self.digest = kernels.digest()
        level = logging.root.level
        if self.verbose < 2:  # the compiler's command lines would bury the progress
            logging.root.setLevel(logging.WARNING)
        try:
            super().run()
        except (CCompilerError, ExecError, PlatformError) as error:
            self.warn(f"the kernels stay uncompiled: {error}")
            self.inplace = in_place
            self.extensions = []
        else:
            (package / kernels.DIGEST_FILE).write_text(self.digest, encoding="utf-8")
            os.utime(package / kernels.DIGEST_FILE, (began, began))
        finally:
            logging.root.setLevel(level)
        # An extension that is left over would be imported in place of its module's source.
        current = {Path(self.get_ext_fullpath(extension.name)).resolve() for extension in self.extensions}
        for path in list(package.rglob("*" + sysconfig.get_config_var("EXT_SUFFIX"))):
            if path.resolve() not in current:
                path.unlink()

    def build_extensions(self) -> None:
        toolchain = self._toolchain()
        cached = {each.name: CACHE / each.name / _fingerprint(each, toolchain) for each in self.extensions}
        stale = [each for each in self.extensions if not (self.use_cache and cached[each.name].exists())]
        self._report(f"{len(stale)} of {len(cached)} modules need compiling")
        if stale:
            self._translate(stale)
            self._compile(stale, cached)
        for name, entry in cached.items():
            _copy(entry, Path(self.get_ext_fullpath(name)))
            entry.touch()
            for old in sorted(set(entry.parent.iterdir()) - {entry}, key=os.path.getmtime)[: 1 - VERSIONS_KEPT]:
                old.unlink()

    def _toolchain(self) -> str:
        """All that shapes a compiled kernel, other than its sources."""
        if self.compiler.compiler_type == "msvc":
            self.compiler.initialize()
            compiler = [self.compiler.cc, self.compiler.compile_options]  # the path has the version
        else:
            try:
                version = subprocess.run([*self.compiler.compiler_so, "--version"], capture_output=True).stdout
            except OSError as error:
                raise ExecError(f"cannot run the C compiler: {error}") from None
            compiler = [version, self.compiler.compiler_so, self.compiler.linker_so, UNIX_OPTIONS]
        python = [sys.version, sysconfig.get_config_var("EXT_SUFFIX"), self.plat_name]
        return repr(
            [compiler, self.define, self.undef, bool(self.debug), python, Cython.__version__, DIRECTIVES, SHARED]
        )

    def _translate(self, extensions: list[Extension]) -> None:
        self._report("translating them to C")
        translated = cythonize(
            extensions,
            build_dir="build/generated",
            compiler_directives=dict(DIRECTIVES),
            shared_utility_qualified_name=SHARED,
            nthreads=self.parallel,
            force=True,
            quiet=True,
        )
        if kernels.digest() != self.digest:  # the result would be kept under the hash of other sources
            raise BaseError("a kernel was edited during the build; run it again")
        sources = {extension.name: extension.sources for extension in translated}
        for extension in extensions:
            extension.sources = sources[extension.name]

    def _compile(self, extensions: list[Extension], cached: dict[str, Path]) -> None:
        def compile_one(extension: Extension) -> str:
            if self.compiler.compiler_type == "unix":
                extension.extra_compile_args = UNIX_OPTIONS + _own_options(extension)
            self.build_extension(extension)
            _copy(Path(self.get_ext_fullpath(extension.name)), cached[extension.name])
            return extension.name

        largest_first = sorted(extensions, key=lambda extension: -os.path.getsize(extension.sources[0]))
        pool = ThreadPoolExecutor(self.parallel)
        try:
            jobs = [pool.submit(compile_one, extension) for extension in largest_first]
            for number, job in enumerate(as_completed(jobs), 1):
                self._report(f"[{number}/{len(jobs)}] compiled {job.result()}")
        finally:
            pool.shutdown(cancel_futures=True)

    def _report(self, progress: str) -> None:
        if self.verbose:
            print(f"prodsys: {progress}", flush=True)


def _own_options(extension: Extension) -> list[str]:
    """The language's kernels spend their time in Python's C API, so optimizing them hard only slows the install."""
    return ["-O1"] if extension.name.startswith("prodsys.language.") else []


def _fingerprint(extension: Extension, toolchain: str) -> str:
    """A hash of the toolchain, the kernel's source, and each .pxd that it cimports, directly or not."""
    sources = [] if extension.name == SHARED else create_dependency_tree().all_dependencies(extension.sources[0])
    hashes = sorted((Path(source).name, hashlib.sha256(Path(source).read_bytes()).hexdigest()) for source in sources)
    return hashlib.sha256(repr([toolchain, hashes, *_own_options(extension)]).encode()).hexdigest()[:32]


def _copy(source: Path, target: Path) -> None:
    """An interrupted build must not leave half a file under the target's name."""
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f"{target.name}.{os.getpid()}.tmp")
    shutil.copy(source, draft)
    draft.replace(target)


if __name__ == "__main__":  # Cython's worker processes may import this file
    setup(
        cmdclass={"build_py": BuildPackage, "build_ext": BuildKernels},
        ext_modules=[
            Extension(SHARED, [SHARED.replace(".", "/") + ".c"]),
            *(Extension(name, [name.replace(".", "/") + ".py"]) for name in kernels.modules()),
        ],
    )
