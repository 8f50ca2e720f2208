"""Stops and resumes fem_solve. Usage: FEM_SOLVE=PROGRAM cli_checkpoint_test.py [TEST]."""

import json
import os
import random
import re
import resource
import shutil
import signal
import subprocess
import time
import unittest
from pathlib import Path

from cli_support import CPU, FOREVER, Case, records_in

FIXTURES = Path(__file__).resolve().parent.parent / "compatibility"
DYNAMIC = FIXTURES / "dynamic.toml"
STATIC = FIXTURES / "static.toml"
LID_RIM = [node for node in range(64, 96) if node % 16 not in (5, 6, 9, 10)]
LOADS = FIXTURES / "loads.toml"
STEERED = FIXTURES / "tools.toml"
RECORDED = ("--output", "u.csv", "--output", "u.vtu", "--output", "u.pvd", *CPU)
SERIES = ("--output", "u.pvd", "--history", "h.csv", *CPU)
SAVING = ("--checkpoint", "state", "--checkpoint-every", "0.001")
RESUMING = ("--resume", "state")


class CheckpointCase(Case):
    def start_until_saved(self, *arguments):
        """Returns the process once it has saved a later step, or has ended."""
        before = self.saved_step()
        process = self.start(*arguments, *SAVING, *(RESUMING if before else ()))
        while self.saved_step() == before and process.poll() is None:
            time.sleep(0.001)
        return process

    def take_outputs(self):
        """Empties the folder, and returns all but the checkpoint, leftovers and timings."""
        files = {path.name: path.read_bytes() for path in self.folder.iterdir() if path.suffix not in ("", ".partial")}
        summary = json.loads(files["summary.json"])
        files["summary.json"] = {key: value for key, value in summary.items() if not key.endswith("_seconds")}
        for path in self.folder.iterdir():
            path.unlink()
        return files

    def assert_same_outputs(self, got, wanted):
        self.assertEqual(got["summary.json"], wanted["summary.json"])
        self.assertEqual([name for name in got | wanted if got.get(name) != wanted.get(name)], [])

    def assert_ends_as_expected(self, scene):
        got, wanted = (
            [value for row in self.field(name) for value in row] for name in ("u.csv", scene.with_suffix(".csv"))
        )
        error = max(abs(a - b) for a, b in zip(got, wanted, strict=True))
        # The tools of that release sank in, and its grasps were springs.
        self.assertLess(error, (0.2 if scene == STEERED else 1e-3) * max(map(abs, wanted)))


class Resuming(CheckpointCase):
    def check_broken_runs(self, *arguments, length):
        """The last argument takes `length`, which grows until the run is long enough to be stopped many times."""
        moments = random.Random(5)
        for factor in (1, 4, 16, 64, 256):
            problem = (*arguments, factor * length)
            steps = self.summary(*problem)["steps"]
            unbroken = self.take_outputs()
            stopped_at = set()
            for stop in (signal.SIGKILL, signal.SIGINT, signal.SIGKILL, signal.SIGTERM, signal.SIGKILL):
                process = self.start_until_saved(*problem)
                time.sleep(moments.uniform(0, 0.005))
                process.send_signal(stop)
                self.assertIn(process.wait(), (0, -stop, 130))
                stopped_at.add(self.saved_step())
            self.summary(*problem, *SAVING, *RESUMING)
            self.assert_same_outputs(self.take_outputs(), unbroken)
            if len(stopped_at - {steps}) == 5:
                return
        self.fail("every run ended before its last signal")

    def test_recorded_dynamics_ends_with_the_same_bits(self):
        self.check_broken_runs(DYNAMIC, *RECORDED, "--steps", length=1500)

    def test_dynamics_for_a_duration_ends_with_the_same_bits(self):
        options = ("--assembly", "colored", "--precision", "double")
        self.check_broken_runs(DYNAMIC, *RECORDED, *options, "--duration", length=0.6)

    def test_recorded_statics_ends_with_the_same_bits(self):
        self.check_broken_runs(STATIC, *RECORDED, "--samples", length=10)

    def test_an_unrecorded_run_ends_with_the_same_bits(self):
        self.check_broken_runs(FIXTURES / "block.vtk", *CPU, "--steps", length=5000)


class Saving(CheckpointCase):
    def test_a_finished_run_gives_its_results_again(self):
        for problem in ((DYNAMIC,), (STATIC,), (STATIC, "--solver", "implicit")):
            self.summary(*problem, *RECORDED, "--checkpoint", "state")
            saved = {path: path.read_bytes() for path in self.folder.iterdir()}
            first = self.take_outputs()
            for path, content in saved.items():
                path.write_bytes(content)
            (self.folder / "u.csv").unlink()
            self.summary(*problem, *RECORDED, *RESUMING)
            self.assertEqual((self.folder / "state").read_bytes(), saved[self.folder / "state"])
            self.assert_same_outputs(self.take_outputs(), first)

    def test_a_finished_solve_goes_on_to_a_tighter_tolerance(self):
        loose = self.summary(STATIC, "--tolerance", 1e-2, "--checkpoint", "state")
        tight = self.summary(STATIC, "--tolerance", 1e-5, *RESUMING)
        self.assertGreater(tight["steps"], loose["steps"])
        self.assertLessEqual(tight["residual"], 1e-5)
        self.assertEqual([row["time"] for row in self.rows("static_history.csv")], [0, 0.25, 0.5, 0.75, 1])

    def recordings(self, *folders):
        paths = [path for folder in folders for path in (self.folder / folder).iterdir()]
        return {path.name: path.read_bytes() for path in paths if path.is_file() and re.match("u[._]|h.csv", path.name)}

    def test_rows_and_frames_newer_than_the_checkpoint_are_replaced(self):
        problem = (DYNAMIC, *SERIES, "--steps", 20000)
        process = self.start_until_saved(*problem)
        early = (self.folder / "state").read_bytes()
        process.kill()
        process.wait()
        self.solve(*problem, *RESUMING)
        whole = self.recordings(".")
        (self.folder / "state").write_bytes(early)
        (self.folder / "u_0008.vtu").write_text("replaced")
        self.assertNotIn("moved", self.solve(*problem, *RESUMING).stderr)
        self.assertEqual(self.recordings("."), whole)
        self.assertEqual(len(self.rows("h.csv")), 9)

    def test_the_rows_and_frames_of_another_run_are_set_aside(self):
        own = self.summary(DYNAMIC, *SERIES, "--checkpoint", "state")
        # The second has nothing before the checkpoint but the start, which is the same in both.
        for number, other in enumerate((("--damping", 50), ("--samples", 1)), 1):
            self.solve(DYNAMIC, *SERIES, *other)
            foreign = self.recordings(".")
            warnings = self.solve(DYNAMIC, *SERIES, *RESUMING).stderr
            self.assertRegex(warnings, f"(?s)moved into h.csv.old{number}.*moved into u.pvd.old{number}")
            self.assertEqual(self.recordings(f"h.csv.old{number}", f"u.pvd.old{number}"), foreign)
            self.assertEqual([row["strain_energy"] for row in self.rows("h.csv")], [own["energies"]["strain_energy"]])
            self.assertEqual(re.findall(r"u_\d+", (self.folder / "u.pvd").read_text()), ["u_0008"])

    def test_a_checkpoint_with_no_hashes_keeps_no_rows_and_loses_none(self):
        self.solve(DYNAMIC, *SERIES, "--damping", 50)
        foreign = self.recordings(".")
        self.assertIn("moved", self.solve(DYNAMIC, *SERIES, "--resume", FIXTURES / "dynamic.checkpoint").stderr)
        self.assertEqual(self.recordings("h.csv.old1", "u.pvd.old1"), foreign)
        first = int(records_in((FIXTURES / "dynamic.checkpoint").read_bytes())["run.next_sample"][0])
        self.assertEqual([row["time"] for row in self.rows("h.csv")], [k / 80 for k in range(first, 9)])
        self.assertEqual((self.folder / "u.pvd").read_text().count("<DataSet"), 9 - first)

    def test_any_number_of_signals_leaves_a_checkpoint(self):
        process = self.start(DYNAMIC, *FOREVER, "--checkpoint", "state", stdout=subprocess.PIPE)
        next(line for line in process.stdout if line.startswith("Progress"))
        while process.poll() is None:
            process.send_signal(signal.SIGTERM)
            time.sleep(1e-4)
        self.assertEqual(process.returncode, 130)
        self.solve(DYNAMIC, *FOREVER, *RESUMING, "--check")

    def test_a_failed_save_keeps_the_old_file_and_the_run_goes_on(self):
        shutil.copy(FIXTURES / "dynamic.checkpoint", self.folder / "state")

        def limit_file_size():
            resource.setrlimit(resource.RLIMIT_FSIZE, (8000, 8000))

        done = self.solve(DYNAMIC, *SAVING, *RESUMING, "--output", "u.csv", status=4, preexec_fn=limit_file_size)
        self.assertIn("warning: no checkpoint was saved: state: cannot be written", done.stderr)
        self.assertEqual((self.folder / "state").read_bytes(), (FIXTURES / "dynamic.checkpoint").read_bytes())
        self.assertEqual(list(self.folder.glob("*.partial")), [])
        self.assert_ends_as_expected(DYNAMIC)

    def test_a_diverged_run_leaves_the_checkpoint_alone(self):
        (self.folder / "state").write_text("good")
        crushed = (FIXTURES / "block.vtk", "--fix", "zmin", "--gravity", "0,0,-1e30", "--steps", 100)
        self.assertIn("add --resume state", self.solve(*crushed, "--checkpoint", "state", status=3).stderr)
        self.assertEqual((self.folder / "state").read_text(), "good")


class Refusing(CheckpointCase):
    def test_bad_checkpoints_and_options_are_refused_before_the_run(self):
        whole = (FIXTURES / "dynamic.checkpoint").read_bytes()
        (self.folder / "state").write_bytes(whole)
        (self.folder / "cut").write_bytes(whole[:-1])
        for arguments, cause in [
            (("--resume", "missing"), "missing: cannot be opened"),
            (("--resume", "cut", "--check"), "cut: the checkpoint is cut short"),
            ((*RESUMING, "--damping", 6), "state: .*another problem, which differs in its analysis"),
            ((*RESUMING, "--samples", 9), "state: .*give --samples 8"),
            ((*RESUMING, "--summary", "./state"), "never overwritten"),
            (("--checkpoint", "no/folder", *FOREVER), "no/folder: cannot be written"),
            (("--checkpoint", "a.csv", "--output", "a.csv"), "two outputs"),
            (("--checkpoint-every", 5), "requires --checkpoint"),
            (("--checkpoint", "state", "--checkpoint-every", "nan"), "--checkpoint-every"),
        ]:
            self.assertRegex(self.solve(DYNAMIC, *arguments, status=2).stderr, cause)
        self.assertEqual((self.folder / "state").read_bytes(), whole)

    def test_two_runs_never_write_one_file(self):
        process = self.start_until_saved(DYNAMIC, *SERIES, *FOREVER)
        (self.folder / "link.csv").symlink_to("h.csv")
        for flag, name in ("--output", "u.pvd"), ("--history", "link.csv"), ("--checkpoint", "./state"):
            self.assertIn(f"{name}: another run is writing", self.solve(STATIC, flag, name, status=2).stderr)
        self.solve(STATIC)
        process.kill()
        process.wait()
        self.summary(DYNAMIC, *SERIES, "--checkpoint", "state")
        self.assertEqual(list(self.folder.glob(".*")), [])

    def test_no_file_of_a_mesh_is_overwritten(self):
        for part in ("node", "ele"):
            shutil.copy(FIXTURES.parent / f"meshes/written/tetgen_linear.{part}", self.folder / f"a.{part}")
        shutil.copy(FIXTURES.parent / "meshes/written/gmsh_linear.inp", self.folder / "part.inp")
        (self.folder / "deck.inp").write_text("*INCLUDE, INPUT=part.inp\n")
        self.assertIn("never overwritten", self.solve("a.node", "--checkpoint", "a.ele", status=2).stderr)
        self.assertIn("never overwritten", self.solve("deck.inp", "--summary", "part.inp", status=2).stderr)


class Compatibility(CheckpointCase):
    def finish(self, scene, checkpoint, *options):
        text = self.solve(scene, "--resume", checkpoint, "--output", "u.csv", *options).stdout
        self.assertRegex(text, "Resumed .* at step [1-9]")
        self.assert_ends_as_expected(scene)

    def test_the_fixtures_finish_with_any_strategy_and_precision(self):
        for scene in (DYNAMIC, STATIC, STEERED, LOADS):
            for options in (
                (),
                ("--assembly", "colored", "--layout", "flat", "--precision", "double"),
                ("--assembly", "atomic"),
            ):
                with self.subTest(scene=scene.name, options=options):
                    self.finish(scene, scene.with_suffix(".checkpoint"), *CPU, *options)

    def test_tools_keep_their_poses_and_grasps(self):
        old = STEERED.with_suffix(".checkpoint")
        summary = self.summary(STEERED, *CPU, "--resume", old, "--checkpoint", "new")
        before, after = (records_in(path.read_bytes()) for path in (old, self.folder / "new"))
        self.assertEqual(after["controls"], before["controls"])
        self.assertEqual(after["contact.grasps"], before["contact.grasps"])
        self.assertGreater(max(after["contact.grasps"]), 0)
        self.assertGreater(summary["tools"]["wall"]["penetration"], 0)

    def test_a_solve_that_loaded_other_faces_opens_and_is_put_right(self):
        rim = FIXTURES / "rim.toml"
        wanted = self.summary(rim, *CPU)["max_displacement"]
        resumed = self.summary(rim, *CPU, "--resume", rim.with_suffix(".checkpoint"))
        self.assertAlmostEqual(resumed["max_displacement"] / wanted, 1, delta=1e-3)
        self.assertIn("loaded other faces", " ".join(resumed["warnings"]))

    def test_a_new_checkpoint_tells_faces_from_their_nodes(self):
        text = (FIXTURES / "rim.toml").read_text().replace("set = 5", f"nodes = {LID_RIM}")
        shutil.copy(FIXTURES / "lidded.vtk", self.folder)
        (self.folder / "nodes.toml").write_text(text)
        self.solve("nodes.toml", *CPU, "--checkpoint", "state")
        self.assertIn("differs in its loads", self.solve(FIXTURES / "rim.toml", "--resume", "state", status=2).stderr)


class AcrossDevices(CheckpointCase):
    def test_a_run_moves_between_the_cpu_and_a_gpu(self):
        gpu = os.environ.get("TETFEM_TEST_DEVICE", "cuda")
        if "TETFEM_TEST_DEVICE" not in os.environ:
            self.skip_without_gpu()
        for problem in ((DYNAMIC, "--duration", 20), (STATIC, "--samples", 300)):
            steps = self.summary(*problem, *CPU, "--output", "u.csv")["steps"]
            (self.folder / "u.csv").rename(self.folder / "unbroken.csv")
            for first, second in (("cpu", gpu), (gpu, "cpu")):
                with self.subTest(problem=problem, first=first):
                    (self.folder / "state").unlink(missing_ok=True)
                    process = self.start_until_saved(*problem, "--device", first)
                    process.kill()
                    process.wait()
                    self.assertTrue(0 < self.saved_step() < steps)
                    self.solve(*problem, *RESUMING, "--device", second, "--output", "u.csv")
                    self.assert_ends_as_expected(self.folder / "unbroken")


if __name__ == "__main__":
    unittest.main()
