"""Surfaces and label images as fem_solve's input. Usage: FEM_SOLVE=PROGRAM cli_meshing_test.py [TEST]."""

import shutil
import unittest

from cli_support import BEAM, DATA, Case

SHAPES = DATA.parent / "tests/meshes/shapes"
CUBE = DATA.parent / "tests/meshes/tools/cube.stl"


class Meshing(Case):
    def test_a_scan_carries_its_weight_and_its_saved_mesh_does_the_same(self):
        loads = ("--fix", "zmin", "--gravity", "--young", 1e6)
        scan = (DATA / "liver.nii.gz", "--scale", 0.001, "--mesh-size", 0.02)
        summary = self.summary(*scan, *loads, "--save-mesh", "mesh.vtu")
        mesh = summary["mesh"]
        self.assertTrue((self.folder / "liver_result.vtu").exists())
        self.assertAlmostEqual(summary["reactions"]["zmin"][2] / (9810 * mesh["volume"]), 1, 3)
        self.assertAlmostEqual(sum(mesh["region_volumes"].values()) / mesh["volume"], 1, 9)
        self.assertEqual(list(mesh["region_volumes"]), ["1", "2"])
        self.assertTrue(15 < mesh["least_dihedral"] < mesh["greatest_dihedral"] < 160)
        self.assertEqual(self.summary("mesh.vtu", *loads)["max_displacement"], summary["max_displacement"])

    def test_several_surfaces_are_regions_with_their_files_names(self):
        shutil.copy(SHAPES / "prism.obj", self.folder / "soft part.obj")
        corners = [(x, y, z) for x in (1, 2) for y in (1, 2) for z in (0, 1)]
        faces = "f 1 2 4 3\nf 5 7 8 6\nf 1 5 6 2\nf 3 4 8 7\nf 1 3 7 5\nf 2 6 8 4\n"
        (self.folder / "plug.obj").write_text("".join(f"v {x} {y} {z}\n" for x, y, z in corners) + faces)
        scene = "mesh = ['soft part.obj', 'plug.obj']\nmesh_size = 0.4\nelement = 't10'\n"
        (self.folder / "both.toml").write_text(scene + "leave_out = ['plug']\n")
        mesh = self.summary("both.toml", "--check")["mesh"]
        self.assertEqual(
            {name: round(it, 9) for name, it in mesh["region_volumes"].items()}, {"soft part": 3, "plug": 0}
        )
        self.assertEqual(mesh["added_nodes"], 0)

    def test_mistakes_are_named(self):
        for arguments, cause in (
            ((CUBE, "--mesh-size", 0), "--mesh-size: must be above 0"),
            ((DATA / "liver.nii.gz", "--mesh-size", 0.005), "check the scale"),
            ((DATA / "liver.nii.gz", "--scale", 0.001, "--mesh-size", 5), "It is in metres"),
            ((BEAM, "--mesh-size", 0.01), "tetrahedra already"),
            ((BEAM, "--save-mesh", "mesh.msh"), "must end in .vtu or .vtk"),
            ((BEAM, "--save-mesh", BEAM), "never overwritten"),
        ):
            self.assertIn(cause, self.solve(*arguments, status=2).stderr)


if __name__ == "__main__":
    unittest.main()
