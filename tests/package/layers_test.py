"""Gives scripts/check_includes.py includes that the architecture allows, and some that it does not."""

import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

SOURCE = Path(__file__).resolve().parent.parent.parent
TABLE = (SOURCE / "docs/architecture.md").read_text()
HEADERS = (
    "include/tetfem/mesh.hpp",
    "mesh/tile_format.hpp",
    "mesh/csr.hpp",
    "solver/top.hpp",
    "solver/common/names.hpp",
    "solver/model/masses.hpp",
    "solver/model/inner/part.hpp",
    "solver/engine/engine.hpp",
    "solver/stray/stray.hpp",
    "tests/oracle.hpp",
)
SPLIT = """
| `mesh/` | Meshes | |
| `solver/common/` | Names | `mesh` |
| `solver/model/` | Masses | `solver/common` |
| `solver/engine/` | Steps | `solver/model` |
| `io/` | Files | `solver` |
| `report/` | Pages | `solver/common`, `solver/engine/engine.hpp` |
"""


def check(source, header, table=TABLE):
    files = {**dict.fromkeys(HEADERS, ""), "docs/architecture.md": table, source: f"#include {header}\n"}
    with tempfile.TemporaryDirectory() as root:
        for name, text in files.items():
            Path(root, name).parent.mkdir(parents=True, exist_ok=True)
            Path(root, name).write_text(text)
        command = [sys.executable, SOURCE / "scripts/check_includes.py", source]
        return subprocess.run(command, cwd=root, capture_output=True, text=True, check=False)


class Layers(unittest.TestCase):
    def test_includes_down_the_table_pass(self):
        for source, header in (
            ("cli/a.cpp", '"mesh/csr.hpp"'),
            ("kernels/a.hpp", '"mesh/tile_format.hpp"'),
            ("capi/a.cpp", "<tetfem/mesh.hpp>"),
            ("io/a.cpp", "<vtkPoints.h>"),
        ):
            with self.subTest(source=source):
                self.assertEqual(check(source, header).returncode, 0)

    def test_others_are_named(self):
        for source, header, message in (
            ("mesh/a.cpp", '"solver/engine/engine.hpp"', "mesh/a.cpp:1: mesh/ may not use solver/engine/engine.hpp"),
            ("mesh/a.cpp", '"../solver/engine/engine.hpp"', "may not use solver/engine/engine.hpp"),
            ("kernels/a.hpp", '"mesh/csr.hpp"', "may not use"),
            ("cli/a.cpp", '"tests/oracle.hpp"', "may not use"),
            ("include/tetfem/a.hpp", '"mesh/csr.hpp"', "may not use"),
            ("include/tetfem/a.hpp", "<cuda_runtime.h>", "CUDA is only for"),
            ("include/tetfem/a.hpp", "<metis.h>", "METIS is only for"),
            ("cli/a.cpp", "<vtkPoints.h>", "VTK is only for"),
            ("solver/engine/a.cpp", "<mpi.h>", "MPI is only for"),
            ("new/a.cpp", "<vector>", "has no row"),
        ):
            with self.subTest(source=source, header=header):
                done = check(source, header)
                self.assertEqual(done.returncode, 1)
                self.assertIn(message, done.stderr)

    def test_the_table_cannot_have_a_cycle(self):
        table = "| `mesh/` | Meshes | `solver` |\n| `solver/` | Steps | `mesh` |\n"
        self.assertIn("not in a row above", check("mesh/a.cpp", "<vector>", table).stderr)


class Subfolders(unittest.TestCase):
    def assert_reports(self, message, source, header, table=SPLIT):
        done = check(source, f'"{header}"', table)
        self.assertEqual(done.returncode, 1)
        self.assertIn(message, done.stderr)

    def test_includes_down_the_table_pass(self):
        for source, header in (
            ("solver/model/a.cpp", "solver/model/masses.hpp"),
            ("solver/model/inner/a.cpp", "solver/common/names.hpp"),
            ("solver/engine/a.cpp", "solver/model/inner/part.hpp"),
            ("solver/engine/a.cpp", "mesh/csr.hpp"),
            ("io/formats/a.cpp", "solver/common/names.hpp"),
            ("io/a.cpp", "solver/engine/engine.hpp"),
            ("report/a.cpp", "solver/engine/engine.hpp"),
        ):
            with self.subTest(source=source, header=header):
                done = check(source, f'"{header}"', SPLIT)
                self.assertEqual((done.returncode, done.stderr), (0, ""))

    def test_others_are_named(self):
        self.assert_reports("solver/model/ may not use", "solver/model/a.cpp", "solver/engine/engine.hpp")
        self.assert_reports("solver/common/ may not use", "solver/common/a.cpp", "../model/masses.hpp")
        self.assert_reports("report/ may not use", "report/a.cpp", "solver/model/masses.hpp")
        self.assert_reports("io/ may not use", "io/a.cpp", "solver/stray/stray.hpp")

    def test_each_subfolder_needs_a_row(self):
        self.assert_reports("solver/ has no row", "solver/a.cpp", "mesh/csr.hpp")
        for table in (SPLIT, SPLIT.replace("| `io/`", "| `solver/` | The rest | `mesh` |\n| `io/`")):
            self.assert_reports("solver/stray/ has no row", "solver/stray/a.cpp", "mesh/csr.hpp", table)

    def test_the_longest_row_decides(self):
        table = "| `mesh/` | Meshes | |\n| `solver/` | Steps | `mesh` |\n| `solver/model/` | Masses | |\n"
        self.assertEqual(check("solver/a.cpp", '"mesh/csr.hpp"', table).returncode, 0)
        self.assert_reports("solver/model/ may not use", "solver/model/a.cpp", "mesh/csr.hpp", table)
        self.assert_reports("solver/model/ may not use", "solver/model/a.cpp", "solver/top.hpp", table)
        self.assert_reports("solver/ may not use", "solver/a.cpp", "solver/model/masses.hpp", table)

    def test_a_whole_folder_can_be_used_only_below_its_last_row(self):
        table = SPLIT + "| `solver/api/` | Handles | `io` |\n"
        self.assert_reports("io/ uses solver, which is not in a row above", "io/a.cpp", "mesh/csr.hpp", table)


if __name__ == "__main__":
    unittest.main()
