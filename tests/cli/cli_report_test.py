"""Checks the data in the pages of --report. Usage: FEM_SOLVE=PROGRAM cli_report_test.py [TEST]."""

import math
import resource
import shutil
import signal
import subprocess
import unittest

from cli_support import BEAM, DATA, FOREVER, Case, legacy
from mpi_support import RanksCase, arrays_in
from report_support import DIVERGING, data_in, pressing, triangles_of, values_of

REPORT = ("--report", "run.html")
FIELDS = ("ux", "uy", "uz", "speed", "von_mises", "pressure", "volume_ratio")


def times_of(items):
    return [item["time"] for item in items]


class Reports(Case):
    def page(self):
        return data_in(self.folder / "run.html")

    def test_the_rows_are_the_history_and_the_figures_the_summary(self):
        summary = self.summary(self.scene(pressing()), "--steps", 40, "--samples", 4, "--history", "h.csv", *REPORT)
        page, history = self.page(), self.rows("h.csv")
        self.assertEqual({key: page["summary"][key] for key in summary}, summary)
        self.assertGreater(history[-1]["tip_fz"], 0)
        columns = {"reactions": "bed_f", "torques": "bed_t", "probes": "under_u", "tool_forces": "tip_f"}
        for row, frame, wanted in zip(page["rows"], page["frames"], history, strict=True):
            self.assertAlmostEqual(row["time"], wanted["time"], 12)
            self.assertEqual(frame["time"], row["time"])
            self.assertEqual(frame["tools"][0]["position"], [wanted[f"tip_p{axis}"] for axis in "xyz"])
            self.assertEqual(row["energies"], {key: wanted[key] for key in row["energies"]})
            for key, column in columns.items():
                self.assertEqual(row[key], [[wanted[column + axis] for axis in "xyz"]])

    def test_a_vertex_has_its_displacement_and_its_elements_values(self):
        # The first element is flat, so the one that is simulated has another number.
        (self.folder / "one.vtk").write_text(legacy(cells=("4 0 1 2 2", "4 0 1 2 3"), types="10 10"))
        self.solve("one.vtk", "--fix", "zmin", "--gravity", "0.1,0.2,-0.3", "--steps", 3, "--output", "r.vtu", *REPORT)
        page, result = self.page(), arrays_in(self.folder / "r.vtu")
        last = page["frames"][-1]
        tip = values_of(page["surface"]["axes"][2]).index(1)
        wanted = dict(zip(FIELDS, (*result["displacement"][3], math.hypot(*result["velocity"][3])), strict=False))
        wanted |= {name: result[name][1][0] for name in FIELDS[4:]}
        for name, value in wanted.items():
            self.assertAlmostEqual(values_of(last[name])[tip] / value, 1, 5, name)

    def test_a_check_has_the_closed_surface_and_the_quality_but_no_results(self):
        summary = self.summary(BEAM, "--check", *REPORT)
        page = self.page()
        self.assertEqual((page["frames"], page["rows"], page["summary"]["quality"]), ([], [], summary["quality"]))
        x, y, z = map(values_of, page["surface"]["axes"])
        volume = sum(
            (x[a] + x[b] + x[c]) * ((y[b] - y[a]) * (z[c] - z[a]) - (z[b] - z[a]) * (y[c] - y[a])) / 6
            for a, b, c in triangles_of(page["surface"])
        )
        self.assertAlmostEqual(volume / summary["mesh"]["volume"], 1, 4)

    def test_many_samples_are_thinned_evenly(self):
        (self.folder / "one.vtk").write_text(legacy())
        step = 2**-10
        self.solve("one.vtk", "--steps", 2051, "--samples", 2051, "--time-step", step, *REPORT)
        page = self.page()
        self.assertEqual([round(time / step) for time in times_of(page["frames"])], [*range(0, 2051, 21), 2051])
        self.assertEqual([round(time / step) for time in times_of(page["rows"])], [*range(0, 2051, 2), 2051])

    def test_a_run_that_stops_short_ends_on_the_state_that_it_reached(self):
        diverged = self.summary(self.scene(DIVERGING), "--samples", 5, *REPORT, status=3)
        page = self.page()
        self.assertIn("diverged", page["shortfall"])
        times = times_of(page["frames"])
        self.assertEqual((times, times[0], times[-1]), (sorted(set(times)), 0, diverged["time"]))

        process = self.start(BEAM, *FOREVER, *REPORT, stdout=subprocess.PIPE)
        next(line for line in process.stdout if line.startswith("Progress"))
        process.send_signal(signal.SIGINT)
        self.assertEqual(process.wait(), 130)
        page = self.page()
        self.assertEqual(page["summary"]["status"], "interrupted")
        self.assertEqual(times_of(page["frames"]), [0, page["summary"]["time"]])

    def test_a_resumed_run_holds_what_came_after_its_checkpoint(self):
        fixtures = DATA.parent / "tests/compatibility"
        summary = self.summary(fixtures / "dynamic.toml", "--resume", fixtures / "dynamic.checkpoint", *REPORT)
        page = self.page()
        times = times_of(page["frames"])
        self.assertGreater(page["first_step"], 0)
        self.assertTrue(0 < times[0] < times[-1] == summary["time"], times)

    def test_the_path_is_checked_before_the_run(self):
        shutil.copy(BEAM, self.folder / "beam.vtk")
        (self.folder / "link.html").symlink_to("beam.vtk")
        for arguments, reason in (
            (("--report", "run.txt"), "must end in .html"),
            (("--report", "missing/run.html"), "missing/run.html"),
            (("--report", "link.html"), "never overwritten"),
            (("--report", "link.html", "--check"), "never overwritten"),
            ((*REPORT, "--summary", "run.html"), "two outputs"),
        ):
            done = self.solve("beam.vtk", *arguments, status=2)
            self.assertIn(reason, done.stderr)
            self.assertEqual(done.stdout, "")

    def test_a_full_disk_leaves_the_old_page(self):
        def limit_file_size():
            resource.setrlimit(resource.RLIMIT_FSIZE, (500_000, 500_000))

        (self.folder / "run.html").write_text("old")
        done = self.solve(BEAM, "--steps", 1, "--output", "u.csv", *REPORT, status=4, preexec_fn=limit_file_size)
        self.assertIn("run.html: cannot be written", done.stderr)
        self.assertEqual((self.folder / "run.html").read_text(), "old")
        self.assertEqual(sorted(path.name for path in self.folder.iterdir()), ["run.html", "u.csv"])


class ReportsAcrossRanks(RanksCase):
    def test_three_ranks_give_the_page_of_one(self):
        arguments = (self.scene(pressing()), "--steps", 40, "--samples", 2, "--precision", "double", "--device", "cpu")
        pages = []
        for ranks in (0, 3):
            self.on_ranks(ranks, *arguments, *REPORT)
            pages.append(data_in(self.folder / "run.html"))
        wanted, got = pages
        self.assertEqual((got["surface"], got["flags"]), (wanted["surface"], wanted["flags"]))
        self.assert_close(got["rows"], wanted["rows"], 1e-8)
        self.assertEqual(len(got["frames"]), 3)
        for name in FIELDS:
            values = [values_of(page["frames"][-1][name])[: got["surface"]["axes"][0]["count"]] for page in pages]
            self.assert_close(*reversed(values), 1e-4, name)
        self.assertEqual((len(got["tets"]), len(got["regions"])), (len(wanted["tets"]), len(wanted["regions"])))
        self.assert_close(got["frames"][-1]["peaks"], wanted["frames"][-1]["peaks"], 1e-4)

    def test_a_diverged_run_gets_its_page(self):
        summary = self.on_ranks(2, self.scene(DIVERGING), "--samples", 5, "--device", "cpu", *REPORT, status=3)
        self.assertEqual(data_in(self.folder / "run.html")["frames"][-1]["time"], summary["time"])


if __name__ == "__main__":
    unittest.main()
