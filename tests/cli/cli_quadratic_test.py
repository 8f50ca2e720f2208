"""Quadratic elements, recovered stresses and the error estimate. Usage: FEM_SOLVE=PROGRAM cli_quadratic_test.py."""

import math
import unittest
from pathlib import Path

from cli_checkpoint_test import FIXTURES
from cli_support import BEAM, CPU
from mpi_support import RanksCase, arrays_in

WRITTEN = Path(__file__).resolve().parent.parent / "meshes/written"
VTK_TETRA, VTK_QUADRATIC_TETRA = 10, 24
PULLED = """
[[material]]
young = 1e6
poisson = 0.3

[[support]]
side = "xmin"
displacement = { x = 0 }
[[support]]
side = "ymin"
displacement = { y = 0 }
[[support]]
side = "zmin"
displacement = { z = 0 }

[[traction]]
side = "xmax"
value = [100, 0, 0]

[[probe]]
name = "inside"
point = [0.05, 0.007, 0.011]
"""


class Quadratic(RanksCase):
    def test_a_ten_node_mesh_in_any_format_gets_the_element_and_the_same_answer(self):
        summaries = [self.summary(path, *CPU) for path in sorted(WRITTEN.glob("gmsh*quadratic*"))]
        self.assertGreaterEqual(len(summaries), 5)
        for summary in summaries:
            self.assertEqual((summary["element"], summary["mesh"]["added_nodes"]), ("t10", 0))
            self.assertEqual(summary["mesh"]["unused_nodes"], 0)
            self.assert_close(summary["reactions"], summaries[0]["reactions"], 1e-3)
        other_mesh = self.summary(WRITTEN / "tetgen_quadratic.node", *CPU)
        self.assertEqual(other_mesh["element"], "t10")
        self.assert_close(other_mesh["reactions"], summaries[0]["reactions"], 0.02)
        self.assertEqual(self.summary(WRITTEN / "gmsh_quadratic.inp", *CPU, "--element", "anp")["element"], "anp")

    def test_results_hold_the_cells_that_were_simulated_and_the_recovered_stress(self):
        for element, cell_type in (("anp", VTK_TETRA), ("t10", VTK_QUADRATIC_TETRA)):
            outputs = ("--output", "u.vtu", "--output", "u.csv")
            summary = self.summary(self.scene(PULLED), *CPU, "--element", element, "--samples", 1, *outputs)
            arrays = arrays_in(self.folder / "u.vtu")
            self.assertEqual(set(arrays["types"]), {(cell_type,)})
            self.assertEqual(len(arrays["Points"]), len(self.field("u.csv")) + summary["mesh"]["added_nodes"])
            self.assert_close(arrays["nodal_stress"], [(100, 0, 0, 0, 0, 0)] * len(arrays["Points"]), 3e-3)
            self.assert_close(summary["probe_stresses"]["inside"], [100, 0, 0, 0, 0, 0], 2e-3)
            self.assertAlmostEqual(summary["peak_von_mises"]["all"], 100, delta=0.3)
            self.assertLess(summary["error_estimate"], 2e-3)
            self.assertEqual(summary["warnings"], [])
        self.assertEqual(self.summary("u.vtu", *CPU, "--steps", 1)["element"], "t10")

    def test_a_result_that_is_fed_back_keeps_its_cells_and_loses_its_materials(self):
        mesh = f'mesh = "{WRITTEN / "gmsh_41_quadratic_parametric.msh"}"\nscale = 0.01\n'
        material = "[[material]]\nyoung = 1000\npoisson = 0.3\n"
        (self.folder / "two.toml").write_text(mesh + 2 * material + "region = 2\nname = 'b'")
        self.solve("two.toml", *CPU, "--output", "two.vtu")
        self.assertIn("nodal_stress.b", arrays_in(self.folder / "two.vtu"))
        self.solve("two.vtu", *CPU, "--output", "one.vtu")
        self.assertNotIn("nodal_stress.b", arrays_in(self.folder / "one.vtu"))
        (self.folder / "part.toml").write_text(mesh + "leave_out = 2")
        self.assertGreater(self.summary("part.toml", *CPU, "--output", "part.vtu")["mesh"]["left_out"], 0)
        self.assertEqual(set(arrays_in(self.folder / "part.vtu")["types"]), {(VTK_QUADRATIC_TETRA,)})

    def test_loads_that_a_coarse_mesh_distorts_are_pointed_out(self):
        loads = """
            [[force]]
            side = "xmax"
            total = [0.01, 0, 0]
            [[pressure]]
            box = [[0.1, -1, -1], [1, 1, 1]]
            value = 1"""
        done = self.solve(self.scene(loads + "\n[analysis]\nsteps = 1"), "--element", "t10", "--check")
        self.assertRegex(done.stdout, r"whole faces of 0.0004 m\^2")
        self.assertIn("A traction with the same total", done.stderr)

    def test_a_locked_answer_draws_a_warning_with_the_cure(self):
        sagging = (BEAM, *CPU, "--fix", "xmin", "--gravity", "--young", 1e6, "--poisson", 0.49, "--output", "u.vtu")
        summary = self.summary(*sagging, "--element", "t4")
        self.assertRegex(summary["warnings"][-1], "too stiff.*--element t10")
        shares = [share for (share,) in arrays_in(self.folder / "u.vtu")["error_estimate"]]
        self.assertAlmostEqual(math.hypot(*shares), summary["error_estimate"], places=5)

    def test_a_checkpoint_resumes_with_the_element_that_saved_it(self):
        scene = FIXTURES / "quadratic.toml"
        resume = (scene, *CPU, "--output", "u.csv", "--resume")
        released = scene.with_suffix(".checkpoint")
        self.assertEqual(self.summary(*resume, released, "--checkpoint", "state")["element"], "anp")
        self.assert_close(self.field("u.csv"), self.field(scene.with_suffix(".csv")), 1e-3)
        self.assertEqual(self.summary(*resume, "state")["element"], "anp")
        self.assertIn("differs in its", self.solve(*resume, released, "--element", "t10", status=2).stderr)
        self.assertEqual(self.summary(scene, *CPU, "--checkpoint", "state")["element"], "t10")
        self.assertEqual(self.summary(*resume, "state")["element"], "t10")


if __name__ == "__main__":
    unittest.main()
