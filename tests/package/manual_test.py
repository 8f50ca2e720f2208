"""Runs the commands that the README and the tutorials show. tests/python has their Python."""

import os
import re
import shlex
import subprocess
import unittest
from pathlib import Path

from cli_support import PROGRAM, Case
from manual import SOURCE, blocks, prepare, text_of


class Manual(Case):
    def setUp(self):
        super().setUp()
        prepare(self.folder)
        self.warnings = []

    def tearDown(self):
        self.assertEqual(self.warnings, [])

    def shell(self, script):
        """A view is stopped once it has printed its address."""
        if "--view" in script:
            command = script.partition("#")[0].strip()
            # The log is made first, because grep may look before the background job has opened it.
            script = f": >log; {command} >>log &\nuntil grep ^View log; do kill -0 $!; sleep 0.1; done; kill $!"
        path = f"{Path(PROGRAM).parent}:{os.environ['PATH']}"
        done = subprocess.run(
            ["bash", "-euo", "pipefail", "-c", script],
            cwd=self.folder,
            env={**os.environ, "PATH": path, "OMP_NUM_THREADS": "1"},
            capture_output=True,
            text=True,
            check=False,
        )
        self.assertEqual(done.returncode, 0, script + done.stderr)
        self.warnings += done.stderr.splitlines()
        return done.stdout

    def test_the_readme(self):
        # The real scripts/run, in a tree where the build is already done.
        (self.folder / "scripts").mkdir()
        (self.folder / "scripts/run").symlink_to(SOURCE / "scripts/run")
        (self.folder / "scripts/common.sh").write_text("root=$PWD; configure() { :; }; build() { :; }\n")
        (self.folder / "build").mkdir()
        (self.folder / "build/bin").symlink_to(Path(PROGRAM).parent)

        printed = ""
        for line in "".join(blocks("README.md", "sh")).splitlines():
            if shlex.split(line, comments=True) == ["scripts/test"]:  # which is running now, if CI starts it
                self.assertIn('start test "$root/scripts/test"\n', (SOURCE / ".ci/run").read_text())
            else:
                printed += self.shell(line)
        self.assertIn("http://127.0.0.1:", printed)

    def follow(self, tutorial):
        """Returns the number at which the page says that a column ends."""
        page = f"docs/tutorials/{tutorial}.md"
        printed = "".join(self.shell(block) for block in blocks(page, "sh"))
        for line in "".join(blocks(page, "text")).splitlines():
            self.assertIn(line, printed)
        (promised,) = re.findall(r"ends at (\d+(?:\.\d+)?)", text_of(page))
        return float(promised)

    def test_the_organ(self):
        promised = self.follow("organ")
        self.assertIn("too stiff", self.warnings.pop())
        self.assertAlmostEqual(self.rows("press_history.csv")[-1]["finger_fz"], promised, delta=0.03)

    def test_the_actuator(self):
        promised = self.follow("actuator")
        self.assertAlmostEqual(self.rows("bend_history.csv")[-1]["tip_ry"], promised, delta=1.5)

    def test_every_link_leads_to_a_file_and_a_heading(self):
        for page in [SOURCE / "README.md", *SOURCE.glob("docs/**/*.md")]:
            for path, anchor in re.findall(r"\]\(([^)#:]*)(?:#([^)]*))?\)", text_of(page)):
                target = page.parent / path if path else page
                self.assertTrue(target.exists(), f"{page.name} links to {path}")
                headings = re.findall(r"(?m)^#+ (.*)", text_of(target)) if anchor else [""]
                anchors = [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
                self.assertIn(anchor, anchors, f"{page.name} links to {path}")


if __name__ == "__main__":
    unittest.main()
