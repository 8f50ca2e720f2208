"""Runs fem_solve on scenes with tools. Usage: FEM_SOLVE=PROGRAM cli_tool_test.py [TEST]."""

import struct
import unittest

from cli_support import DATA, Case

CUBE = DATA.parent / "tests/meshes/tools/cube.stl"  # 10 mm wide, about the origin
BED = "[[support]]\nname = 'bed'\nside = 'zmin'\n"
PRESSING = "position = [0.05, 0.01, 0.0255]\ndisplacement = [0, 0, -0.003]\n"


def as_binary(text):
    numbers = [float(word) for line in text.splitlines() if "vertex" in line for word in line.split()[1:]]
    facets = [struct.pack("<12fH", 0, 0, 0, *numbers[i : i + 9], 0) for i in range(0, len(numbers), 9)]
    return b"solid, as some programs write".ljust(80) + struct.pack("<I", len(facets)) + b"".join(facets)


class Tools(Case):
    def tool_scene(self, tool, rest=""):
        return self.scene(f"{BED}[[tool]]\nname = 'tip'\n{tool}\n{rest}")

    def test_a_history_gives_force_against_depth(self):
        scene = self.tool_scene(f"shape = 'sphere'\nradius = 0.005\nfriction = 0.5\n{PRESSING}")
        summary = self.summary(scene, "--samples", 3, "--history", "h.csv")
        rows = self.rows("h.csv")
        self.assertEqual([round(row["tip_pz"], 6) for row in rows], [0.0255, 0.0245, 0.0235, 0.0225])
        self.assertTrue(0 == rows[0]["tip_fz"] < rows[1]["tip_fz"] < rows[2]["tip_fz"] < rows[3]["tip_fz"])
        self.assertAlmostEqual(summary["tools"]["tip"]["force"][2] / summary["reactions"]["bed"][2], 1, 3)

    def test_a_displacement_may_name_its_axes_as_a_supports_does(self):
        ball = f"shape = 'sphere'\nradius = 0.005\n{PRESSING}"
        listed = self.summary(self.tool_scene(ball))["tools"]
        self.assertEqual(self.summary(self.tool_scene(ball.replace("[0, 0, -0.003]", "{z = -0.003}")))["tools"], listed)

    def test_a_turn_of_over_half_a_circle_is_warned_of(self):
        for angles, count in ((180, 300), 0), ((90, 361), 1), ((720,), 1), ((-600, -330), 1):
            turns = (f"{{time = {i}, rotation = {{axis = [0, 0, 1], degrees = {a}}}}}" for i, a in enumerate(angles, 1))
            scene = self.tool_scene(f"shape = 'plane'\npath = [{', '.join(turns)}]")
            self.assertEqual(self.solve(scene, "--check").stderr.count("shorter way"), count, angles)

    def test_a_tool_that_misses_is_warned_of(self):
        for position, warnings in (("[0.05, 0.01, 0.024]", 0), ("[50, 10, 24]", 1)):
            summary = self.summary(self.tool_scene(f"shape = 'sphere'\nradius = 0.005\nposition = {position}"))
            self.assertEqual(sum('"tip" does not touch' in line for line in summary["warnings"]), warnings)

    def test_free_tools_that_meet_or_fall_are_named(self):
        ball = "[[tool]]\nname = '{}'\nshape = 'sphere'\nradius = 0.005\nmass = 0.001\nposition = [{}, 0.01, {}]\n"
        two = ball.format("a", 0.05, 0.025) + ball.format("b", 0.05, 0.036)
        summary = self.summary(self.scene(f"gravity = [0, 0, -9.81]\n{BED}{two}"), "--duration", 0.06)
        self.assertIn('"a" and "b" end inside each other', summary["warnings"][0])
        scene = self.scene(f"gravity = [0, 0, -9.81]\n{BED}{ball.format('a', 0.5, 0)}[analysis]\nmax_iterations = 500")
        self.assertIn('does not carry the free tool "a"', self.solve(scene, status=3).stderr)

    def test_a_body_that_gives_way_to_a_probe_is_warned_of(self):
        for side, warnings in (("zmin", 0), ("xmin", 1)):
            scene = self.scene(f"[[support]]\nside = '{side}'\n[[tool]]\nshape = 'sphere'\nradius = 0.005\n{PRESSING}")
            summary = self.summary(scene, "--samples", 1)
            self.assertEqual(sum("further than the tool" in line for line in summary["warnings"]), warnings)

    def test_a_surface_acts_alike_however_it_is_saved(self):
        text = CUBE.read_text()
        forces = []
        for contents in (text.encode(), as_binary(text), ("\ufeff" + text.upper().replace("\n", "\r\n")).encode()):
            (self.folder / "tip.STL").write_bytes(contents)
            scene = self.tool_scene(f"shape = 'mesh'\nsurface = 'tip.STL'\nscale = 0.001\nresolution = 24\n{PRESSING}")
            forces.append(self.summary(scene, "--tolerance", 1e-3)["tools"]["tip"]["force"][2])
        self.assertEqual(len(set(forces)), 1)
        box = self.summary(self.tool_scene(f"shape = 'box'\nsize = [0.01, 0.01, 0.01]\n{PRESSING}"))
        self.assertAlmostEqual(forces[0] / box["tools"]["tip"]["force"][2], 1, delta=0.1)

    def test_a_path_passes_its_poses(self):
        path = "path = [{time = 0.01, position = [0.05, 0.01, 0.024]}, {time = 0.04, position = [0.08, 0.01, 0.024]}]"
        scene = self.tool_scene(
            f"shape = 'capsule'\nradius = 0.002\nlength = 0.006\nposition = [0.05, 0.01, 0.03]\n{path}"
        )
        self.solve(scene, "--duration", 0.05, "--samples", 5, "--history", "h.csv")
        rows = self.rows("h.csv")
        self.assertEqual([round(row["tip_px"], 9) for row in rows], [0.05, 0.05, 0.06, 0.07, 0.08, 0.08])
        self.assertGreater(max(row["tip_fz"] for row in rows), 0)

    def test_a_checkpoint_belongs_to_its_tools(self):
        ball = f"shape = 'sphere'\nradius = 0.005\n{PRESSING}"
        options = ("--duration", 0.02)
        first = self.summary(self.tool_scene(ball, "friction = 0.5"), *options, "--checkpoint", "c")
        self.assertEqual(self.summary("scene.toml", *options, "--resume", "c")["tools"], first["tools"])
        self.assertIn("tools", self.solve(self.tool_scene(ball), *options, "--resume", "c", status=2).stderr)

    def test_faults_name_their_line(self):
        (self.folder / "open.stl").write_text(CUBE.read_text().split("endfacet")[0] + "endfacet\nendsolid\n")
        (self.folder / "cut.stl").write_bytes(as_binary(CUBE.read_text())[:-7])
        for tool, message in (
            ("shape = 'sphere'\nradius = -1", "scene.toml:8: a tool's radius"),
            ("shape = 'plane'\nradius = 1", 'scene.toml:8: unknown key "radius"'),
            ("shape = 'plane'\npath = [{time = 0}]", "scene.toml:8: a path's times"),
            ("shape = 'plane'\ncurve = 'smooth'", "scene.toml:8: a tool's curve"),
            ("shape = 'mesh'\nsurface = 'open.stl'", "scene.toml:8: a tool's surface must be closed"),
            ("shape = 'mesh'\nsurface = 'cut.stl'", "cut.stl"),
        ):
            self.assertIn(message, self.solve(self.tool_scene(tool), status=2).stderr)


if __name__ == "__main__":
    unittest.main()
