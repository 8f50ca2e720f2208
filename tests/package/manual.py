"""Takes the code out of the manual's pages, to be run as a reader would."""

import re
import shutil
from pathlib import Path

SOURCE = Path(__file__).resolve().parent.parent.parent


def blocks(page, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```$", (SOURCE / page).read_text("utf-8"))


def prepare(folder):
    """Gives a folder the examples, and the scene that the tutorial has its reader save."""
    shutil.copytree(SOURCE / "data", folder / "data")
    (scene,) = blocks("docs/tutorial.md", "toml")
    (folder / "press.toml").write_text(scene)
