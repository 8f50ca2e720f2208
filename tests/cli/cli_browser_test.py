"""Opens the pages of --report in Chromium. Usage: FEM_SOLVE=PROGRAM cli_browser_test.py [TEST]."""

import math
import os
import unittest

import actuator_support as hollow
from browser import CHROMIUM, Browser
from cli_support import DATA, Case
from report_support import DIVERGING, HOSTILE, pressing

# The 3D view, shrunk to 64 by 48 pixels of red, green, blue and opacity.
PIXELS = """{
  const pen = new OffscreenCanvas(64, 48).getContext("2d");
  pen.drawImage(document.getElementById("body"), 0, 0, 64, 48);
  Array.from(pen.getImageData(0, 0, 64, 48).data);
}"""
MIDDLE = "((box) => (box.top + box.bottom) / 2)(document.getElementById('body').getBoundingClientRect())"
PLOTS = """Object.fromEntries([...document.querySelectorAll(".plot")].map((card) => {
  const { data, options: { scales } } = Chart.getChart(card.querySelector("canvas"));
  const curves = Object.fromEntries(data.datasets.map((curve) => [curve.label, curve.data]));
  const title = card.querySelector("h2")?.textContent ?? "chosen";
  return [title, { axes: [scales.x.title.text, scales.y.title.text], curves }];
}))"""
TABLES = """Object.fromEntries([...document.querySelectorAll("tr")].map((row) =>
  [...row.cells].map((cell) => cell.textContent)))"""
TUMOUR = f"""mesh = '{DATA / "liver.nii.gz"}'
scale = 0.001
mesh_size = 0.016
gravity = [0, 0, -1]
material = [{{ region = 1, young = 3e3, poisson = 0.4 }}, {{ region = 2, young = 3e4, poisson = 0.4 }}]
support = [{{ name = "bed", side = "zmin" }}]
analysis.samples = 1
"""


def share_changed(before, after):
    return sum(math.dist(a, b) > 24 for a, b in zip(before, after, strict=True)) / len(before)


def share_covered(picture):
    return sum(pixel[3] == 255 for pixel in picture) / len(picture)


@unittest.skipUnless(CHROMIUM, "needs chromium")
class ReportsInABrowser(Case):
    @classmethod
    def setUpClass(cls):
        cls.browser = Browser()
        cls.addClassCleanup(cls.browser.close)

    def show(self, *arguments, status=0):
        summary = self.summary(*arguments, "--report", "run.html", status=status)
        self.browser.open(self.folder / "run.html")
        return summary

    def tearDown(self):
        self.browser.evaluate("0")  # which takes in what is still on its way
        self.assertEqual(self.browser.complaints, [])
        fetched = [address for address in self.browser.requests if not address.startswith("data:")]
        self.assertEqual([address.split("/")[-1] for address in fetched], ["run.html"])

    def picture(self):
        values = self.browser.evaluate(PIXELS)
        return [values[i : i + 4] for i in range(0, len(values), 4)]

    def choose(self, control, value, attribute="value"):
        self.browser.evaluate(f"""{{
          const control = document.getElementById({control!r});
          control.{attribute} = {value!r};
          control.dispatchEvent(new Event("input", {{ bubbles: true }}));
        }}""")
        return self.picture()

    def text(self, name):
        return self.browser.evaluate(f"document.getElementById({name!r}).textContent")

    def test_the_view_shows_the_body_and_follows_the_controls(self):
        self.show(self.scene(pressing()), "--samples", 2, "--tolerance", 1e-3)
        pressed = self.picture()
        self.assertTrue(0.1 < share_covered(pressed) < 0.6, share_covered(pressed))
        self.assertEqual(share_changed(pressed, self.choose("frame", 2)), 0)
        self.assertGreater(share_changed(pressed, self.choose("show-tools", 0, "checked")), 0.002)
        bare = self.picture()
        self.assertTrue(any(red > 2 * blue for red, _, blue, _ in bare), "the dent has the top colour")
        at_rest = self.choose("frame", 0)
        self.assertGreater(share_changed(bare, at_rest), 0.01)
        self.assertFalse(any(red > blue for red, _, blue, _ in at_rest), "all has the bottom colour")
        self.choose("frame", 2)
        by_pressure = self.choose("field", "pressure")
        self.assertGreater(share_changed(bare, by_pressure), 0.1)
        self.assertRegex(self.text("legend-title"), r"Pressure \(k?Pa\)")

        y = self.browser.evaluate(MIDDLE)
        self.browser.mouse("mouseMoved", 370, y)
        self.assertRegex(self.text("value"), r"Under the pointer: .*Pa")
        self.browser.mouse("mousePressed", 370, y, button="left", clickCount=1)
        self.browser.mouse("mouseMoved", 450, y, button="left")
        self.browser.mouse("mouseReleased", 450, y, button="left", clickCount=1)
        turned = self.picture()
        self.assertGreater(share_changed(by_pressure, turned), 0.1)
        self.browser.mouse("mouseWheel", 370, y, deltaX=0, deltaY=120)
        self.browser.evaluate("new Promise(requestAnimationFrame)")
        self.assertLess(share_covered(self.picture()), share_covered(turned))

    def test_the_view_shows_a_piece_fall_off(self):
        scene = self.folder / "cut.toml"
        scene.write_text(
            f"mesh = '{DATA / 'organ.vtk'}'\ngravity = [0, 0, -9]\n[[support]]\nside = 'xmin'\ndepth = 0.1\n"
            "[[cut]]\ncorners = [[0.01, -1, -1], [0.01, 1, -1], [0.01, 0, 1]]\ntime = 0.001\n"
        )
        self.show(scene, "--duration", 0.1, "--samples", 2)
        parted = self.picture()
        self.assertGreater(share_changed(parted, self.choose("frame", 0)), 0.03)
        self.assertEqual(share_changed(parted, self.choose("frame", 2)), 0)

    def test_the_numbers_shown_are_those_of_the_history_and_the_summary(self):
        summary = self.show(self.scene(pressing()), "--duration", 0.02, "--samples", 4, "--history", "h.csv")
        history, plots, tables = self.rows("h.csv"), self.browser.evaluate(PLOTS), self.browser.evaluate(TABLES)
        for title, axes, curve, wanted in (
            ("Force on tip", ["Time (ms)", "Force (mN)"], "z", lambda row: (row["time"], row["tip_fz"])),
            ("Reaction of bed", ["Time (ms)", "Force (mN)"], "z", lambda row: (row["time"], row["bed_fz"])),
            ("Probe under", ["Time (ms)", "Displacement (mm)"], "z", lambda row: (row["time"], row["under_uz"])),
            (
                "Energy",
                ["Time (ms)", "Energy (µJ)"],
                "Strain energy",
                lambda row: (row["time"], 1000 * row["strain_energy"]),
            ),
            (
                "chosen",
                ["Travel of tip (mm)", "Force on tip (mN)"],
                "Force on tip",
                lambda row: (0.025 - row["tip_pz"], math.hypot(row["tip_fx"], row["tip_fy"], row["tip_fz"])),
            ),
        ):
            self.assertEqual(plots[title]["axes"], axes)
            for point, row in zip(plots[title]["curves"][curve], history, strict=True):
                self.assertLess(math.dist((point["x"] / 1000, point["y"] / 1000), wanted(row)), 1e-9, title)
        millimetres = 1000 * summary["max_displacement"]
        self.assertEqual(tables["Largest displacement"].split(), [f"{millimetres:.4g}", "mm"])
        self.assertEqual(tables["Tetrahedra"], f"{summary['mesh']['tets']:,}")
        top = self.browser.evaluate("document.querySelector('#legend-ticks span').textContent")
        self.assertEqual((top, self.text("legend-title")), (f"{millimetres:.3g}", "Displacement (mm)"))

    def test_a_section_and_the_regions_show_the_stress_in_a_tumour(self):
        (self.folder / "tumour.toml").write_text(TUMOUR)
        summary = self.show("tumour.toml")
        peaks = self.browser.evaluate(
            "[...byId('regions').querySelectorAll('td:nth-child(3)')].map((it) => it.innerText)"
        )
        for text, region in zip(peaks, "12", strict=True):
            number, unit = text.split()
            self.assertAlmostEqual(
                float(number) * {"Pa": 1, "kPa": 1e3}[unit] / summary["peak_von_mises"][region], 1, 2
            )

        def share_yellow(picture):
            return sum(red > 1.5 * blue and green > 0.7 * red for red, green, blue, _ in picture) / len(picture)

        whole = self.choose("field", "")
        self.assertEqual(share_yellow(whole), 0)
        self.choose("section-share", 0.36)
        self.assertGreater(share_yellow(self.choose("section", 1)), 0.003)
        area = """{
          const points = viewer.cap.geometry.attributes.position;
          const at = (i) => new THREE.Vector3().fromBufferAttribute(points, i);
          let sum = 0;
          for (let i = 0; i < points.count; i += 3) sum += new THREE.Triangle(at(i), at(i + 1), at(i + 2)).getArea();
          sum;
        }"""
        self.choose("magnify", 0)
        alone = self.choose("show-region-0", 0, "checked")
        self.assertLess(share_covered(alone), 0.1 * share_covered(whole))
        self.assertAlmostEqual(self.browser.evaluate(area) / (math.pi * 0.02 * 0.016), 1, delta=0.1)

        self.choose("plot-y", "Strain energy")
        self.choose("plot-x", "Reaction of bed, z")
        plot = self.browser.evaluate(PLOTS)["chosen"]
        last = plot["curves"]["Strain energy"][-1]
        self.assertEqual(plot["axes"][1], "Strain energy (µJ)")
        self.assertAlmostEqual(last["y"] / (1e6 * summary["energies"]["strain_energy"]), 1, 9)
        self.assertIn(round(last["x"] / summary["reactions"]["bed"][2], 6), (1, 1000))

    def test_names_stay_text(self):
        name = os.fsdecode(b"<!--<script>\xff'.toml")
        scene = self.scene(pressing(f"s{HOSTILE}", f"t{HOSTILE}", f"p{HOSTILE}"))
        (self.folder / scene).rename(self.folder / name)
        self.show(name, "--steps", 2, "--output", "u.csv", "--history", "h.csv")
        self.assertEqual(self.text("title"), "<!--<script>\ufffd'.toml")
        labels = {f"Reaction of s{HOSTILE}", f"Force on t{HOSTILE}", f"Probe p{HOSTILE}"}
        self.assertLessEqual(labels, self.browser.evaluate(PLOTS).keys())
        self.assertLessEqual(labels, self.browser.evaluate(TABLES).keys())
        self.assertEqual(self.browser.evaluate("[document.scripts.length, document.images.length]"), [2, 0])

    def test_actuators_have_plots_and_rows_under_names_that_stay_text(self):
        pump, cable, spring, probe = (f"{letter}{HOSTILE}" for letter in "vcsp")
        items = hollow.pump(pump) + hollow.cable(cable) + hollow.spring(spring) + hollow.probe(probe)
        text = hollow.MUSCLE + hollow.ROOT + hollow.MEMBRANE + items + hollow.STATICS
        summary = self.show(hollow.hollow_scene(self.folder, text))
        plots, tables = self.browser.evaluate(PLOTS), self.browser.evaluate(TABLES)
        for title, axis, curve, wanted in (
            (f"Volume change of {pump}", "Volume change (m³)", "Volume change", 4e-7),
            (f"Pressure of {pump}", "Pressure (Pa)", "Pressure", summary["pressures"][pump]["value"]),
            (f"Length of {cable}", "Length (mm)", "Length", 47),
            (f"Tension of {spring}", "Tension (mN)", "Tension", 1000 * summary["springs"][spring]["tension"]),
            (f"Rotation of {probe}", "Rotation (degrees)", "y", summary["probe_rotations"][probe][1]),
        ):
            self.assertEqual(plots[title]["axes"][1], axis)
            self.assertAlmostEqual(plots[title]["curves"][curve][-1]["y"] / wanted, 1, 3, title)
            self.assertIn(title, tables)
        self.assertEqual(tables[f"Length of {cable}"].split(), ["47", "mm"])
        self.assertEqual(tables["Membrane skin: density"].split(), ["1000", "kg/m³"])
        self.assertIn(f"Spring {spring}: from", tables)
        self.assertRegex(tables["Material"], r"bf 8, bfs 4, bt 2, .*active stress 300\sPa")
        self.assertEqual(self.browser.evaluate("[document.scripts.length, document.images.length]"), [2, 0])

    def test_a_check_draws_every_shape_of_tool_and_keeps_the_licences(self):
        shapes = {
            "plane": "",
            "capsule": "radius = 0.004\nlength = 0.01",
            "box": "size = [0.01, 0.01, 0.01]",
            "mesh": f"surface = '{DATA.parent}/tests/meshes/tools/cube.stl'\nscale = 0.001\nresolution = 8",
        }
        tools = "".join(
            f"[[tool]]\nshape = '{shape}'\n{size}\nposition = [{0.025 * i}, 0.01, {0.035 if size else 0}]\n"
            for i, (shape, size) in enumerate(shapes.items())
        )
        self.show(self.scene(tools), "--check")
        self.assertEqual(self.text("status"), "Checked")
        shown = self.picture()
        self.assertGreater(share_covered(shown), 0.05)
        for index, shape in enumerate(shapes):
            self.browser.evaluate(f"viewer.props.tools[{index}].visible = false; viewer.draw()")
            shown, before = self.picture(), shown
            self.assertGreater(share_changed(before, shown), 0.002, shape)
        notices = self.browser.evaluate("document.querySelector('footer pre').textContent")
        for words in ("three.js authors", "Chart.js", "Permission is hereby granted"):
            self.assertIn(words, notices)

    def test_a_diverged_run_says_so_and_shows_its_last_good_state(self):
        self.show(self.scene(DIVERGING), "--samples", 5, status=3)
        self.assertEqual(self.text("status"), "Diverged")
        self.assertRegex(self.text("notices"), r"diverged at time .*element \d+")
        self.assertGreater(share_covered(self.picture()), 0.1)


if __name__ == "__main__":
    unittest.main()
