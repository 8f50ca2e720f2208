"""Makes the pictures of the tutorials and of the live view, in docs/images.

Usage: FEM_SOLVE=PROGRAM PYTHONPATH=tests/cli manual_pictures.py    (needs Chromium, tetfem, SciPy and Matplotlib)
"""

import base64
import contextlib
import shutil
import time
import unittest

from manual import SOURCE, prepare, run_python
from view_support import PageCase

IMAGES = SOURCE / "docs/images"


class Pictures(PageCase):
    window = (1280, 680)

    def setUp(self):
        super().setUp()
        prepare(self.folder)

    def shoot(self, name, **controls):
        for control, value in controls.items():
            self.browser.evaluate(f"byId({control.replace('_', '-')!r}).value = {value!r}")
        self.browser.evaluate("byId('field').dispatchEvent(new Event('input', { bubbles: true }))")
        time.sleep(0.5)
        (IMAGES / f"{name}.png").write_bytes(base64.b64decode(self.browser.call("Page.captureScreenshot")["data"]))

    def test_reports(self):
        for scene, name, controls in (
            ("press.toml", "report", {"field": "von_mises", "section": 1, "section_share": 0.36}),
            ("bend.toml", "actuator", {"field": "strain"}),
        ):
            self.solve(scene, "--report", "run.html")
            self.browser.open(self.folder / "run.html")
            self.shoot(name, **controls)

    def test_plots(self):
        with contextlib.chdir(self.folder):
            for name in "cut", "fit", "batch":
                run_python(name)
                shutil.copy(f"{name}.png", IMAGES)

    def test_view(self):
        self.show("data/liver.nii.gz", "--scale", 0.001, "--fix", "zmin")
        self.click("do-cut")
        x, y = self.pixel_of(0.075, 0, 0)
        self.drag((x, y - 190), (x, y + 190))
        self.until("livePage.frame.shape > 0 && livePage.state.tool_in_use < 0")
        self.click("do-grasp")
        x, y = self.pixel_of(0.1, 0, 0.025)
        self.drag((x, y), (x + 25, y - 60), lets_go=False)
        self.after(1)
        self.shoot("view")


if __name__ == "__main__":
    unittest.main()
