"""Compiles the kernels, and puts the grammar, its tables and the example domains inside the package."""

import compileall
import os
import shutil
import sys
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext
from setuptools.command.build_py import build_py
from setuptools.errors import CCompilerError, ExecError, PlatformError

sys.path.insert(0, str(Path(__file__).parent))

from prodsys import kernels
from prodsys.language import tables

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


class BuildPackage(build_py):
    def run(self) -> None:
        super().run()
        if self.editable_mode:
            tables.save("grammars")
            compileall.compile_dir("prodsys", quiet=1)  # as an ordinary install does; it halves the start-up
            return
        for folder in ("grammars", "domains"):
            target = Path(self.build_lib, "prodsys", folder)
            shutil.rmtree(target, ignore_errors=True)
            shutil.copytree(folder, target)
        tables.save(str(Path(self.build_lib, "prodsys", "grammars")))


class BuildKernels(build_ext):
    """The kernels call each other directly, so either all are compiled or none is."""

    def finalize_options(self) -> None:
        super().finalize_options()
        self.parallel = self.parallel or os.cpu_count()

    def build_extension(self, extension: Extension) -> None:
        if self.compiler.compiler_type == "unix":
            extension.extra_compile_args = ["-O3", "-g0"]
        super().build_extension(extension)

    def run(self) -> None:
        in_place = self.inplace
        try:
            super().run()
        except (CCompilerError, ExecError, PlatformError) as error:
            self.warn(f"the kernels stay uncompiled: {error}")
            self.inplace = in_place
            for extension in self.extensions:
                Path(self.get_ext_fullpath(extension.name)).unlink(missing_ok=True)
            self.extensions = []
        else:
            Path("." if in_place else self.build_lib, "prodsys", kernels.DIGEST_FILE).write_text(kernels.digest())


setup(
    cmdclass={"build_py": BuildPackage, "build_ext": BuildKernels},
    ext_modules=cythonize(
        [Extension(name, [name.replace(".", "/") + ".py"]) for name in kernels.modules()],
        build_dir="build/checked" if CHECKED else "build/generated",
        compiler_directives=DIRECTIVES,
    ),
)
