"""Runs the tutorials' Python as it stands in their pages."""

import runpy
from pathlib import Path

import numpy as np
import pytest

manual = runpy.run_path(str(Path(__file__).resolve().parent.parent / "package/manual.py"))


@pytest.fixture
def tutorial(tmp_path, monkeypatch):
    manual["prepare"](tmp_path)
    monkeypatch.chdir(tmp_path)

    def run(name):
        names = manual["run_python"](name)
        assert (tmp_path / f"{name}.png").read_bytes().startswith(b"\x89PNG")
        return names

    return run


def test_the_blade_parts_the_organ_and_meets_its_resistance(tutorial):
    names = tutorial("cut")
    assert names["loop"].fault is None
    assert names["simulation"].count_pieces() == 2
    assert min(names["forces"]) > -0.2
    assert max(names["forces"]) > 0.3  # of 10 N/m on some 60 mm


def test_the_fit_finds_the_tumours_modulus(tutorial):
    found = tutorial("fit")["found"]
    assert found.converged
    assert abs(found.values["material[1].young"] - 12e3) < 2 * found.errors["material[1].young"] < 3000


def test_a_fingers_lift_goes_with_its_tension_over_its_modulus(tutorial):
    lifts = tutorial("batch")["lifts"]
    assert (np.diff(lifts, axis=1) > 0).all()
    np.testing.assert_allclose(lifts[0, [1, 2]], lifts[2, [2, 4]], rtol=0.05)
