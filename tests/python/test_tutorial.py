"""Runs the tutorial's Python as it stands in the page."""

import re
import runpy
from pathlib import Path

import pytest

manual = runpy.run_path(str(Path(__file__).resolve().parent.parent / "package/manual.py"))


def test_the_tutorial_reaches_the_force_of_its_scene(tmp_path, monkeypatch):
    manual["prepare"](tmp_path)
    monkeypatch.chdir(tmp_path)
    names = {}
    for block in manual["blocks"]("docs/tutorial.md", "python"):
        exec(block, names)

    (promised,) = re.findall(r"ends at ([\d.]+) N", (manual["SOURCE"] / "docs/tutorial.md").read_text("utf-8"))
    assert names["forces"][-1] == pytest.approx(float(promised), abs=0.01)
    assert names["forces"] == sorted(names["forces"])
    assert names["depths"][-1] == pytest.approx(15, abs=0.01)
    assert (tmp_path / "press.png").read_bytes().startswith(b"\x89PNG")
