"""Runs the commands that the README and the tutorial show. tests/python has their Python."""

import os
import re
import shlex
import subprocess
import unittest
from pathlib import Path

from cli_support import PROGRAM, Case
from manual import SOURCE, blocks, prepare


class Manual(Case):
    def setUp(self):
        super().setUp()
        prepare(self.folder)

    def shell(self, script):
        path = f"{Path(PROGRAM).parent}:{os.environ['PATH']}"
        done = subprocess.run(
            ["bash", "-euo", "pipefail", "-c", script],
            cwd=self.folder,
            env={**os.environ, "PATH": path, "OMP_NUM_THREADS": "1"},
            capture_output=True,
            text=True,
            check=False,
        )
        self.assertEqual((done.returncode, done.stderr), (0, ""), script)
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
        self.assertIn("converged after", printed)
        self.assertIn("ball", (self.folder / "run.html").read_text())

    def test_the_tutorial(self):
        printed = "".join(self.shell(block) for block in blocks("docs/tutorial.md", "sh"))
        quoted = "".join(blocks("docs/tutorial.md", "text")).splitlines()
        self.assertTrue(quoted)
        for line in quoted:
            self.assertIn(line, printed)

        (promised,) = re.findall(r"ends at ([\d.]+) N", (SOURCE / "docs/tutorial.md").read_text())
        self.assertAlmostEqual(self.rows("press_history.csv")[-1]["ball_fz"], float(promised), delta=0.01)
        self.assertIn("Depth, mm", (self.folder / "press.svg").read_text())


if __name__ == "__main__":
    unittest.main()
