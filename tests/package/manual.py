"""Takes the code out of the manual's pages, to be run as a reader would."""

import re
import shutil
from pathlib import Path

SOURCE = Path(__file__).resolve().parent.parent.parent


def text_of(page):
    return (SOURCE / page).read_text("utf-8")


def blocks(page, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```$", text_of(page))


def prepare(folder):
    """Gives a folder the examples, and the scenes that the tutorials have their reader save."""
    shutil.copytree(SOURCE / "data", folder / "data")
    for page in "docs/tutorials/organ.md", "docs/tutorials/actuator.md":
        (name,), (scene,) = re.findall(r"Save this .*?`(\w+\.toml)`", text_of(page)), blocks(page, "toml")
        (folder / name).write_text(scene)


def run_python(tutorial):
    """In the current folder. Returns its variables."""
    names = {}
    for block in blocks(f"docs/tutorials/{tutorial}.md", "python"):
        exec(block, names)
    return names
