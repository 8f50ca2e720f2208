"""Scenes for the tests of --report, and reading a page's data without a browser."""

import array
import base64
import json
import re

HOSTILE = "</script><!--<script>\"'&amp;<img src=x onerror=alert(1)>"


def pressing(support="bed", tool="tip", probe="under"):
    """A ball goes 3 mm down onto the beam."""
    return (
        f"[[support]]\nname = {json.dumps(support)}\nside = 'zmin'\n"
        f"[[tool]]\nname = {json.dumps(tool)}\nshape = 'sphere'\nradius = 0.005\n"
        "position = [0.05, 0.01, 0.025]\ndisplacement = [0, 0, -0.003]\n"
        f"[[probe]]\nname = {json.dumps(probe)}\npoint = [0.05, 0.01, 0.02]\n"
    )


DIVERGING = (
    "[[support]]\nside = 'xmin'\n[[force]]\nnodes = [4]\ntotal = [1e30, 0, 0]\n"
    "curve = { shape = 'step', start = 0.005 }\n[analysis]\nduration = 0.01"
)


def data_in(path):
    return json.loads(re.search(r'<script type="application/json" id="data">([^<]*)</script>', path.read_text())[1])


def values_of(packed):
    low, high = packed["low"], packed["high"]
    if low == high:
        return [low] * packed["count"]
    return [low + (high - low) * level / 65535 for level in array.array("H", base64.b64decode(packed["levels"]))]


def triangles_of(surface):
    corners = array.array("i", base64.b64decode(surface["triangles"]))
    return [tuple(corners[i : i + 3]) for i in range(0, len(corners), 3)]
