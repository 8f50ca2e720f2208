"""Uses tetfem as another CMake project does: installed, and as a subdirectory."""

import json
import os
import re
import shlex
import subprocess
import tempfile
import unittest
from pathlib import Path

HERE = Path(__file__).resolve().parent
SOURCE = HERE.parent.parent
BUILD = Path(os.environ["TETFEM_BUILD"])
CMAKE = os.environ["CMAKE"]
MESH = SOURCE / "tests/compatibility/block.vtk"


def run(*command):
    words = [str(word) for word in command]
    done = subprocess.run(words, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False)
    if done.returncode != 0:
        raise AssertionError(f"{shlex.join(words)} ended with {done.returncode}:\n{done.stdout}")
    return done.stdout


def flags_of(build):
    """Those of the one file that a project lists, without the compiler and the files."""
    (entry,) = json.loads((build / "compile_commands.json").read_text())
    words = shlex.split(entry["command"])
    return words[1 : words.index("-o")]


class Installed(unittest.TestCase):
    """Everything is checked after the prefix has been moved."""

    @classmethod
    def setUpClass(cls):
        cls.folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        run(CMAKE, "--install", BUILD, "--prefix", cls.folder / "first")
        cls.prefix = (cls.folder / "first").rename(cls.folder / "moved prefix")
        (cls.core,) = cls.prefix.rglob("libtetfem_core.so")

    def build(self, project, *options):
        build = self.folder / project.name
        run(CMAKE, "-S", project, "-B", build, f"-DCMAKE_PREFIX_PATH={self.prefix}", *options)
        run(CMAKE, "--build", build)
        return build

    def build_example(self, name, language):
        flags = f"-DCMAKE_{language}_FLAGS=-Wall -Wextra -Wpedantic -Werror"
        return self.build(SOURCE / "examples" / name, flags, "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON")

    def test_a_program_of_the_core_needs_only_a_compiler(self):
        build = self.build_example("embed", "CXX")
        self.assertIn("The ball feels", run(build / "embed"))

        self.assertEqual([flag for flag in flags_of(build) if "/" in flag], [str(self.prefix / "include")])
        self.assertNotRegex((build / "CMakeCache.txt").read_text(), r"(?im)^(cmake_)?(vtk|cuda|fmt|metis|openmp)")
        needed = run("readelf", "-d", build / "embed")
        self.assertRegex(needed, r"\[libtetfem_core\.so\.\d+\]")
        self.assertNotRegex(needed, "libfmt|libmetis")
        loaded = run("ldd", build / "embed")
        self.assertIn(str(self.prefix), loaded)
        self.assertNotRegex(loaded, "libvtk|libcuda|libtetfem_io")

    def test_the_c_example_needs_no_cxx_compiler(self):
        self.assertIn("The ball feels", run(self.build_example("c", "C") / "indent"))

    def test_the_haptic_example_feels_what_the_table_carries(self):
        self.assertIn("The hand feels", run(self.build_example("haptic", "CXX") / "haptic"))

    def test_a_program_reads_files_without_finding_vtk(self):
        build = self.build(HERE / "consumer")
        self.assertNotRegex((build / "CMakeCache.txt").read_text(), "(?m)^VTK")
        tets = re.search(r"CELLS (\d+)", MESH.read_text())[1]
        self.assertEqual(run(build / "reader", MESH), f"{tets} tetrahedra\n")
        self.assertRegex(run(build / "reader", self.folder / "absent.vtk"), r"refused: .*absent\.vtk")

    def test_fem_solve_runs_on_the_libraries_beside_it(self):
        program = self.prefix / "bin/fem_solve"
        self.assertEqual(run("ldd", program).count(f"=> {self.prefix}"), 2)
        run(program, MESH, "--output", self.folder / "result.csv")
        self.assertTrue((self.folder / "result.csv").read_text().startswith("node,ux,uy,uz"))

    def test_the_headers_and_the_package_name_nothing_else(self):
        for header in (self.prefix / "include/tetfem").iterdir():
            for included in re.findall(r"(?m)^#include (\S+)", header.read_text()):
                self.assertRegex(included, r'^(<\w+>|<stdint\.h>|"tetfem/\w+\.hpp")$', header.name)
        for file in (self.core.parent / "cmake/tetfem").iterdir():
            for folder in (SOURCE, BUILD):
                self.assertNotIn(f"{folder}/", file.read_text(), file.name)

    def test_the_c_functions_are_exported_and_the_cuda_runtime_is_not(self):
        def exports(library):
            return {line.split()[-1] for line in run("nm", "-D", "--defined-only", library).splitlines()}

        core, io = exports(self.core), exports(self.core.with_name("libtetfem_io.so"))
        declared = set(re.findall(r"(?m)^\S.* (tetfem_\w+)\(", (self.prefix / "include/tetfem/tetfem.h").read_text()))
        self.assertEqual({name for name in core | io if name.startswith("tetfem_")}, declared)
        self.assertEqual([name for name in core if re.match(r"_*cu(da)?[A-Z]|libcudart|_ZN6cudart", name)], [])


class Subdirectory(unittest.TestCase):
    """Only configured, since a build is the same as that at the top level."""

    def test_the_parent_is_left_as_it_was(self):
        build = Path(self.enterContext(tempfile.TemporaryDirectory()))
        for io in ("OFF", "ON"):
            with self.subTest(io=io):
                run(CMAKE, "-S", HERE / "parent", "-B", build, "-DTETFEM_CUDA=OFF", f"-DTETFEM_IO={io}")
                self.assertEqual("VTK_DIR" in (build / "CMakeCache.txt").read_text(), io == "ON")
                self.assertEqual(flags_of(build), [f"-I{SOURCE}/include", "-std=gnu++20"])
                self.assertIn("Total Tests: 0", run(Path(CMAKE).with_name("ctest"), "--test-dir", build, "-N"))
                run(CMAKE, "--install", build, "--prefix", build / "prefix")
                self.assertFalse((build / "prefix").exists())


if __name__ == "__main__":
    unittest.main()
