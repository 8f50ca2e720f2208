"""Runs fem_solve on problems set by flags and scenes. Usage: FEM_SOLVE=PROGRAM cli_scene_test.py [TEST]."""

import importlib.util
import math
import resource
import signal
import time
import unittest
from xml.etree import ElementTree

from cli_support import BEAM, DATA, FOREVER, Case

VOLUME = 0.1 * 0.02 * 0.02
ROOT = "[[support]]\nname = 'root'\nside = 'xmin'\n"
SWINGING = f"gravity = [0, 0, -1]\n{ROOT}[[probe]]\nname = 'tip'\npoint = [0.1, 0.01, 0.01]\n"


class Problems(Case):
    def test_flags_alone_set_a_problem(self):
        flags = ("--scale", 2, "--young", 1e7, "--poisson", 0.3, "--density", 500, "--fix", "xmin", "--gravity")
        summary = self.summary(*flags, BEAM)
        weight = 500 * 8 * VOLUME * 9.81
        self.assertAlmostEqual(summary["reactions"]["xmin"][2] / weight, 1, 3)
        self.assertAlmostEqual(summary["torques"]["xmin"][1] / (-0.1 * weight), 1, 2)
        beam_theory = weight * 0.2**3 / (8 * 1e7 * 0.04**4 / 12)
        self.assertAlmostEqual(summary["max_displacement"] / beam_theory, 1, delta=0.15)

    def test_gravity_takes_commas_or_spaces(self):
        for words in (
            ["--gravity", "-1,0,2"],
            ["--gravity", -1, 0, 2],
            ["--gravity", "-1,", "0,", "2"],
            ["--gravity=-1 0 2"],
        ):
            self.solve(*words, BEAM, "--duration", 0.01, "--max-added-mass", 0, "--output", "u.csv")
            for moved, gravity in zip(self.field("u.csv")[0], (-1, 0, 2), strict=True):
                self.assertAlmostEqual(moved, gravity * 0.01**2 / 2, delta=1e-6)

    def test_a_flag_overrides_the_scene_only_when_given(self):
        scene = self.scene(f"element = 't4'\n{SWINGING}[analysis]\nduration = 0.002\ntime_step = 1e-5")
        self.assertEqual([self.summary(scene)[key] for key in ("element", "steps")], ["t4", 200])
        summary = self.summary(scene, "--element", "anp", "--duration", 0.001)
        self.assertEqual([summary[key] for key in ("element", "steps", "time")], ["anp", 100, 0.001])

    def test_the_example_says_what_it_understood(self):
        done = self.solve(DATA / "organ.toml", "--samples", 2)
        self.assertRegex(done.stdout, r'(?s)young 10000.*support "bed": \d+ nodes.*converged.*probe thin_end')
        self.assertRegex(done.stderr, r"\Afem_solve: warning: [^\n]*too stiff[^\n]*\n\Z")  # by 30%, beside t10
        self.assertEqual({path.name for path in self.folder.iterdir()}, {"organ_result.vtu", "organ_history.csv"})
        self.assertLess(self.rows("organ_history.csv")[-1]["finger_fz"], 0)

    def test_a_faulty_scene_is_refused_by_line(self):
        refusal = self.solve(self.scene(ROOT + "displacment = [0, 0, 1]"), status=2).stderr
        self.assertRegex(refusal, '^fem_solve: scene.toml:5: .*did you mean "displacement"')

    def test_a_dynamic_scene_needs_an_end(self):
        scene = self.scene('[[support]]\nside = "xmin"\n[analysis]\ntype = "dynamic"')
        self.assertRegex(self.solve(scene, status=2).stderr, r"toml:\d+: a dynamic analysis needs a duration")

    def test_likely_mistakes_get_a_warning(self):
        in_millimetres = (BEAM, "--check", "--scale", 1000, "--fix", "xmin", "--gravity")
        self.assertRegex(self.solve(*in_millimetres).stderr, "warning: .*scale")
        self.assertEqual(len(self.summary(*in_millimetres)["warnings"]), 1)
        self.assertIn("stays at rest", self.solve(BEAM, "--fix", "xmin").stderr)

    def test_a_step_that_had_to_be_shortened_gets_a_warning(self):
        step = self.summary(BEAM, "--check")["stable_time_step"]
        scene = self.scene(ROOT + "[[support]]\nside = 'xmax'\ndisplacement = [0.2, 0, 0]")
        summary = self.summary(scene, "--duration", 0.5, "--time-step", step)
        self.assertLess(summary["time_step"], step)
        self.assertRegex(summary["warnings"][0], "shortened")

    def test_a_diverged_run_names_the_place_and_keeps_the_last_good_state(self):
        scene = self.scene(
            f"{ROOT}[[force]]\nnodes = [4]\ntotal = [1e30, 0, 0]\ncurve = {{ shape = 'step', start = 0.005 }}"
        )
        outputs = ("--output", "u.csv", "--history", "h.csv")
        self.assertRegex(
            self.solve(scene, "--duration", 0.01, *outputs, status=3).stderr,
            r"diverged at time 0.00\d+ s.*element \d+ at \(.*Check the units",
        )
        self.assertTrue(all(math.isfinite(value) for row in self.field("u.csv") for value in row))
        summary = self.summary(scene, "--duration", 0.01, *outputs, status=3)
        self.assertEqual(summary["status"], "diverged")
        self.assertAlmostEqual(self.rows("h.csv")[-1]["time"], summary["time"], 12)
        self.assertEqual(len(summary["failing_element"]["position"]), 3)

    def test_too_few_iterations_are_reported_with_the_remedy(self):
        stderr = self.solve(self.scene("[analysis]\nsolver = 'explicit'\nmax_iterations = 20"), status=3).stderr
        self.assertRegex(stderr, "not converged.*max_iterations")
        self.assertTrue((self.folder / "scene_result.vtu").exists())


class Records(Case):
    def frames(self):
        return [self.folder / entry.get("file") for entry in ElementTree.parse(self.folder / "s.pvd").iter("DataSet")]

    def start_recording(self):
        process = self.start(self.scene(SWINGING), "--steps", 10**7, "--samples", 10**6, "--output", "s.pvd")
        history = self.folder / "scene_history.csv"
        while not (history.exists() and len(self.rows(history.name)) > 3):
            self.assertIsNone(process.poll())
            time.sleep(0.02)
        return process

    def test_the_history_ends_on_the_summarys_figures_under_the_users_names(self):
        name = '=1+2, "é"'
        summary = self.summary(self.scene(SWINGING.replace("root", name)), "--duration", 0.05, "--damping", 5)
        rows = self.rows("scene_history.csv")
        self.assertEqual((len(rows), rows[0]["time"], rows[-1]["time"]), (101, 0, 0.05))
        self.assertEqual([rows[-1][f"tip_u{axis}"] for axis in "xyz"], summary["probes"]["tip"])
        self.assertEqual([rows[-1][f"'{name}_f{axis}"] for axis in "xyz"], summary["reactions"][name])
        energies = summary["energies"]
        self.assertEqual({key: rows[-1][key] for key in energies}, energies)
        self.assertGreater(energies["damping_loss"], 0)
        self.assertLess(abs(energies["balance_error"]), 0.01 * energies["external_work"])

    def test_a_killed_run_leaves_whole_files(self):
        process = self.start_recording()
        process.kill()
        process.wait()
        self.assertGreater(len(self.frames()), 1)
        self.assertEqual(self.summary(self.frames()[-1], "--check")["status"], "checked")
        self.assertIn("balance_error", self.rows("scene_history.csv")[-1])

    def test_an_interrupted_run_records_up_to_where_it_stopped(self):
        process = self.start_recording()
        process.send_signal(signal.SIGINT)
        self.assertEqual(process.wait(timeout=60), 130)
        self.assertEqual(len(self.frames()), len(self.rows("scene_history.csv")))

    def test_a_full_disk_leaves_no_partial_file_and_spares_the_other_results(self):
        def limit():
            resource.setrlimit(resource.RLIMIT_FSIZE, (80_000, 80_000))

        for output in ("u.vtk", "s.pvd"):
            done = self.solve(BEAM, "--steps", 9, "--output", output, "--output", "u.csv", status=4, preexec_fn=limit)
            self.assertIn("cannot be written: File too large", done.stderr)
            self.assertFalse([*self.folder.glob("*.partial"), *self.folder.glob("u.vtk")])
        self.assertEqual(len(self.field("u.csv")), self.summary(BEAM, "--check")["mesh"]["nodes"])
        self.assertEqual(self.frames(), sorted(self.folder.glob("s_*.vtu")))

    def test_the_scene_and_its_mesh_are_never_overwritten(self):
        self.solve(BEAM, "--steps", 1, "--output", "s_0001.vtu")
        (self.folder / "again.toml").write_text("mesh = 's_0001.vtu'")
        for option, name in (("--output", "s.pvd"), ("--output", "s_0001.vtu"), ("--summary", "again.toml")):
            self.assertIn("this is the input", self.solve("again.toml", *FOREVER, option, name, status=2).stderr)

    @unittest.skipUnless(importlib.util.find_spec("meshio"), "meshio is not installed")
    def test_meshio_reads_a_uniform_stress(self):
        import meshio

        rollers = "".join(f"[[support]]\nside = '{axis}min'\ndisplacement = {{ {axis} = 0 }}\n" for axis in "xyz")
        scene = self.scene(rollers + "[[pressure]]\nside = 'xmax'\nvalue = -30")
        self.solve(scene, "--precision", "double", "--tolerance", 1e-8, "--output", "r.vtu", "--output", "r.vtk")
        for name in ("r.vtu", "r.vtk"):
            result = meshio.read(self.folder / name)
            self.assertEqual(set(result.point_data), {"displacement", "velocity"})
            for array, value in (("stress", [30, 0, 0, 0, 0, 0]), ("von_mises", 30), ("pressure", -10)):
                self.assertLess(abs(result.cell_data[array][0] - value).max(), 1e-3)


if __name__ == "__main__":
    unittest.main()
