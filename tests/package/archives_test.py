"""Makes the packages with CPack, unpacks them outside the checkout, and uses what they hold."""

import os
import re
import shutil
import tempfile
import unittest
from pathlib import Path

from package_test import BUILD, CMAKE, run

WITH_MPI = (BUILD / "bin/fem_solve_mpi").exists()


class Archives(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory())).resolve()
        self.addCleanup(os.chdir, Path.cwd())
        os.chdir(self.folder)

    def pack(self, generator):
        run(Path(CMAKE).with_name("cpack"), "--config", BUILD / "CPackConfig.cmake", "-G", generator, "-B", self.folder)

    def use(self, prefix):
        program, shared = prefix / "bin/fem_solve", prefix / "share/tetfem"
        self.assertEqual(run("ldd", program).count(f"=> {prefix}"), 2)
        self.assertIn("converged after", run(program, shared / "data/tube.toml", "--samples", 1, "--threads", 1))
        self.assertTrue((self.folder / "tube_result.vtu").exists())
        for page in (shared / "README.md", shared / "docs/examples.md"):
            for link in re.findall(r"\]\(([^)#:]+)[)#]", page.read_text()):
                self.assertTrue((page.parent / link).exists(), f"{page.name} links to {link}")

    def test_the_tarball_runs_an_example(self):
        self.pack("TGZ")
        (tarball,) = self.folder.glob("*.tar.gz")
        run("tar", "-xf", tarball)
        self.use(self.folder / tarball.name.removesuffix(".tar.gz"))

    @unittest.skipUnless(shutil.which("dpkg-shlibdeps"), "needs dpkg-dev")
    def test_the_deb_runs_an_example_and_needs_no_mpi(self):
        self.pack("DEB")
        (main,) = self.folder.glob("tetfem_*.deb")
        needs = run("dpkg-deb", "--field", main, "Depends")
        for library in ("libvtk", "libmetis"):
            self.assertIn(library, needs)
        self.assertNotRegex(needs, "mpi|cuda|tetfem")
        run("dpkg-deb", "--extract", main, "root")
        self.use(self.folder / "root/usr")

        across_ranks = self.folder / "root/usr/bin/fem_solve_mpi"
        self.assertFalse(across_ranks.exists())
        if WITH_MPI:
            (mpi,) = self.folder.glob("tetfem-mpi_*.deb")
            self.assertRegex(run("dpkg-deb", "--field", mpi, "Depends"), r"(?=.*tetfem \(= )(?=.*lib\w*mpi)")
            run("dpkg-deb", "--extract", mpi, "root")
            self.assertEqual(run("ldd", across_ranks).count(f"=> {self.folder}"), 2)


if __name__ == "__main__":
    unittest.main()
