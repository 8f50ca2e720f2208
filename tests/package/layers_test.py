"""Gives scripts/check_includes.py includes that the architecture allows, and some that it does not."""

import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

SOURCE = Path(__file__).resolve().parent.parent.parent
TABLE = (SOURCE / "docs/architecture.md").read_text()
HEADERS = ("include/tetfem/mesh.hpp", "mesh/tile_format.hpp", "mesh/csr.hpp", "solver/engine/engine.hpp", "tests/oracle.hpp")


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
            ("mesh/a.cpp", '"../solver/engine.hpp"', "may not use solver/engine/engine.hpp"),
            ("kernels/a.hpp", '"mesh/csr.hpp"', "may not use"),
            ("cli/a.cpp", '"tests/oracle.hpp"', "may not use"),
            ("include/tetfem/a.hpp", '"mesh/csr.hpp"', "may not use"),
            ("include/tetfem/a.hpp", "<cuda_runtime.h>", "CUDA is only for"),
            ("include/tetfem/a.hpp", "<metis.h>", "METIS is only for"),
            ("cli/a.cpp", "<vtkPoints.h>", "VTK is only for"),
            ("solver/a.cpp", "<mpi.h>", "MPI is only for"),
            ("new/a.cpp", "<vector>", "has no row"),
        ):
            with self.subTest(source=source, header=header):
                done = check(source, header)
                self.assertEqual(done.returncode, 1)
                self.assertIn(message, done.stderr)

    def test_the_table_cannot_have_a_cycle(self):
        table = "| `mesh/` | Meshes | `solver` |\n| `solver/` | Steps | `mesh` |\n"
        self.assertIn("not in a row above", check("mesh/a.cpp", "<vector>", table).stderr)


if __name__ == "__main__":
    unittest.main()
