"""Runs fem_solve on meshes, as a user does. Usage: FEM_SOLVE=PROGRAM cli_test.py [TEST]."""

import json
import os
import pty
import re
import signal
import struct
import subprocess
import time
import unittest

from cli_support import BEAM, CORNERS, FOREVER, PROGRAM, Case, legacy


class Solving(Case):
    def test_the_stretch_test_says_what_it_assumed_and_writes_a_result(self):
        text = self.solve(BEAM).stdout
        self.assertRegex(text, "stretch test.*along x")
        self.assertRegex(text, "(?s)default soft tissue.*--young.*--fix zmin")
        self.assertRegex(text, r"Device +(cpu|cuda) \(")
        self.assertEqual([path.name for path in self.folder.iterdir()], ["beam_result.vtu"])

    def test_the_summary_holds_the_answers(self):
        summary = self.summary(BEAM)
        self.assertEqual((summary["status"], summary["assembly"], summary["layout"]), ("converged", "gather", "tiled"))
        self.assertAlmostEqual(summary["mesh"]["volume"], 0.1 * 0.02 * 0.02, 12)
        self.assertAlmostEqual(summary["max_displacement"], 0.005, 8)
        pull = summary["reactions"]["pulled"][0]
        self.assertAlmostEqual(pull / (3000 * 0.02 * 0.02 * 0.005 / 0.09), 1, delta=0.1)  # E A strain
        self.assertAlmostEqual(summary["reactions"]["held"][0] / pull, -1, 3)

    def test_options_reach_the_solver(self):
        options = {"device": "cpu", "assembly": "colored", "layout": "flat", "precision": "double", "element": "t4"}
        flags = [word for key, value in options.items() for word in (f"--{key}", value)]
        summary = self.summary(*flags, "--threads", 1, "--steps", 77, BEAM)
        self.assertEqual({key: summary[key] for key in options}, options)
        self.assertEqual((summary["status"], summary["steps"]), ("completed", 77))
        self.assertAlmostEqual(summary["max_displacement"], 0.005, delta=0.0005)  # the inside overshoots the grip

    def test_very_short_dynamic_runs_stay_finite(self):
        for steps in (1, 2, 10):
            self.assertEqual(self.summary(BEAM, "--steps", steps)["steps"], steps)

    def test_check_solves_nothing(self):
        self.assertEqual(self.summary(BEAM, "--check")["status"], "checked")
        self.assertEqual([path.name for path in self.folder.iterdir()], ["summary.json"])

    def test_check_finds_the_sliver_that_limits_the_step(self):
        ids = "CELL_DATA 2\nSCALARS element_id int 1\nLOOKUP_TABLE default\n70 80\n"
        mesh = legacy(CORNERS + "0.5 0.25 -0.01\n", ("4 0 1 2 3", "4 0 2 1 4"), "10 10")
        (self.folder / "two.vtk").write_text(mesh + ids + "SCALARS material int 1\nLOOKUP_TABLE default\n4 4\n")
        summary = self.summary("two.vtk", "--check")
        sliver = {"index": 1, "position": [0.625, 0.3125, -0.0025], "element_id": 80}
        self.assertEqual((summary["limiting_element"], summary["quality"]["worst_element"]), (sliver, sliver))
        self.assertEqual(summary["quality"]["slivers"], 1)
        self.assertEqual(summary["mesh"]["regions"], [{"tag": 4, "size": 2}])
        self.assertEqual(summary["mesh"]["bounds"], [[0, 0, -0.01], [2, 1, 1]])
        self.assertRegex(self.solve("two.vtk", "--check").stdout, r"Step .*element 1 \(element_id 80\)")

    def test_an_unreachable_tolerance_is_reported(self):
        (self.folder / "two.vtk").write_text(legacy(CORNERS + "1 1 1\n", ("4 0 1 2 3", "4 1 2 3 4"), "10 10"))
        self.assertEqual(self.summary("two.vtk", "--tolerance", "1e-20", status=3)["status"], "not_converged")


class Files(Case):
    def test_results_keep_every_node_in_order_in_every_format(self):
        (self.folder / "odd.VTK").write_text(legacy("9 9 9\n" + CORNERS, ("3 1 2 3", "4 1 3 2 4"), "5 10"))
        mesh = self.summary("--output", "u.csv", "odd.VTK", "--output", "u.vtk", "--output", "u.vtu")["mesh"]
        self.assertEqual((mesh["nodes"], mesh["tets"], mesh["reoriented"]), (5, 1, 1))
        rows = self.field("u.csv")
        self.assertEqual([round(row[0], 6) for row in rows], [0, 0, 0.1, 0, 0])

        written = (self.folder / "u.vtk").read_bytes()
        values = written.partition(b"VECTORS displacement double\n")[2][: 15 * 8]
        self.assertEqual(list(struct.unpack(">15d", values)), [value for row in rows for value in row])
        self.assertIn('Name="displacement"', (self.folder / "u.vtu").read_text())
        for name in ("u.vtk", "u.vtu"):
            again = self.summary(name, "--check")["mesh"]
            self.assertEqual({key: again[key] for key in mesh}, mesh | {"notes": []})

    def test_bad_meshes_are_refused_by_name_and_cause(self):
        whole = legacy()
        for name, text, cause in [
            ("range.vtk", legacy(cells=("4 1 2 3 4",)), "refers to node 4"),
            ("surface.vtk", legacy(cells=("3 0 1 2",), types="5"), "no tetrahedra"),
            ("prism.vtk", legacy(cells=("4 0 1 2 3", "10 0 1 2 3 0 1 2 3 0 1"), types="10 15"), "order 1 or 2"),
            ("flat.vtk", legacy(CORNERS.replace("0 0 1", "1 1 0")), "flat"),
            ("cut.vtk", whole[: whole.index("0 1 0")], "cut short"),
            ("empty.vtk", "", "empty"),
            ("text.vtu", "not XML", "not a VTK file"),
            ("mesh.off", whole, "surface with no volume"),
        ]:
            with self.subTest(name):
                (self.folder / name).write_text(text)
                self.assertRegex(self.solve(name, status=2).stderr, f"^fem_solve: {name}: .*{cause}.*\n$")
        self.assertIn("missing.vtk: cannot be opened", self.solve("missing.vtk", status=2).stderr)

    def test_bad_outputs_are_refused_before_the_run(self):
        (self.folder / "in.vtk").write_text(legacy())
        for output in ("result.txt", "no/such/folder.vtu", "no/such/folder.pvd", "x" * 300 + ".csv", "./in.vtk"):
            self.assertIn(output, self.solve("in.vtk", *FOREVER, "--output", output, status=2).stderr)
        self.assertEqual((self.folder / "in.vtk").read_text(), legacy())

    def test_one_path_cannot_take_two_outputs(self):
        self.assertIn("two outputs", self.solve(BEAM, "--output", "a.csv", "--summary", "./a.csv", status=2).stderr)

    def test_the_summary_can_follow_the_log(self):
        with (self.folder / "log").open("w") as log:
            subprocess.run([PROGRAM, BEAM, "--check", "--summary", "/dev/stdout"], stdout=log, check=True)
        self.assertRegex((self.folder / "log").read_text(), r'(?s)^Mesh.*"checked"')

    def test_a_closed_pipe_does_not_lose_the_result(self):
        reader, writer = os.pipe()
        os.close(reader)
        subprocess.run([PROGRAM, BEAM], cwd=self.folder, stdout=writer, check=True)
        os.close(writer)
        self.assertTrue((self.folder / "beam_result.vtu").exists())

    def test_a_full_disk_is_a_system_failure(self):
        self.assertIn("No space left", self.solve(BEAM, "--check", "--summary", "/dev/full", status=4).stderr)


class Usage(Case):
    def test_bad_usage_names_the_option(self):
        for option, value in [
            ("--assembly", "fast"),
            ("--device", "cuda:x"),
            ("--steps", "0"),
            ("--steps", "1.5"),
            ("--threads", "-1"),
            ("--colour", "red"),
            ("--tolerance", "0"),
            ("--young", "3,5"),
            ("--young", ""),
            ("--poisson", "0.5"),
            ("--fix", "bottom"),
            ("--gravity", "9.81"),
            ("--gravity", "0,0,-9,81"),
            ("--duration", "-1"),
            ("--scale", "nan"),
            ("--samples", "0"),
        ]:
            self.assertIn(option, self.solve(BEAM, option, value, status=2).stderr)
        self.assertIn("--assembly", self.solve("--help").stdout)

    def test_a_missing_gpu_is_a_device_failure(self):
        self.assertIn("CUDA device", self.solve(BEAM, "--device", "cuda:999", status=4).stderr)


class Progress(Case):
    def test_lines_arrive_through_a_pipe_and_a_signal_stops_the_run(self):
        for stop in (signal.SIGINT, signal.SIGTERM):
            process = self.start(BEAM, *FOREVER, stdout=subprocess.PIPE)
            line = next(line for line in process.stdout if line.startswith("Progress"))
            self.assertRegex(line, r"step \d+  \d+ steps/s  .*left")
            process.send_signal(stop)
            self.assertEqual(process.wait(), 130)
            self.assertEqual(json.loads((self.folder / "summary.json").read_text())["status"], "interrupted")

    def start_with_blocked_result(self):
        """The result goes to a pipe that nothing reads yet, so a signal finds it unwritten. Returns after one."""
        os.mkfifo(self.folder / "u.csv")
        process = self.start(BEAM, *FOREVER, "--output", "u.csv", stdout=subprocess.PIPE)
        next(line for line in process.stdout if line.startswith("Progress"))
        process.send_signal(signal.SIGTERM)
        return process

    def test_the_two_signals_of_timeout_leave_a_result(self):
        process = self.start_with_blocked_result()
        for pause in (0.001, 0.02):  # while it stops, and while it writes
            time.sleep(pause)
            process.send_signal(signal.SIGTERM)
        result = subprocess.run(["cat", self.folder / "u.csv"], capture_output=True, timeout=30, check=True).stdout
        self.assertEqual(process.wait(), 130)
        summary = json.loads((self.folder / "summary.json").read_text())
        self.assertEqual(len(result.splitlines()), 1 + summary["mesh"]["nodes"])

    def test_a_later_signal_ends_the_program(self):
        process = self.start_with_blocked_result()
        next(line for line in process.stdout if "interrupted" in line)
        time.sleep(0.6)
        process.send_signal(signal.SIGINT)
        self.assertEqual(process.wait(30), 130)
        self.assertFalse((self.folder / "summary.json").exists())

    def test_a_terminal_gets_a_bar(self):
        screen, terminal = pty.openpty()
        self.addCleanup(os.close, screen)
        process = self.start(BEAM, *FOREVER, stdout=terminal)
        os.close(terminal)
        seen = b""
        while len(set(re.findall(rb"\r\[[#.]{20}\] +\d+%  step (\d+) ", seen))) < 2:
            seen += os.read(screen, 4096)
        process.send_signal(signal.SIGINT)
        self.assertEqual(process.wait(), 130)


if __name__ == "__main__":
    unittest.main()
