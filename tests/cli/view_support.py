"""Starts fem_solve --view, and talks to it as its page does."""

import http.client
import json
import subprocess
import time
import urllib.parse

from browser import Browser
from cli_support import PROGRAM, Case


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError("it did not come to pass")
        time.sleep(0.03)
    return result


class ViewCase(Case):
    def serve(self, *arguments):
        command = [PROGRAM, "--view", *map(str, arguments), "--threads", "1"]
        self.process = subprocess.Popen(command, cwd=self.folder, stdout=subprocess.PIPE, text=True)
        self.addCleanup(self.process.__exit__, None, None, None)
        self.addCleanup(self.process.kill)
        self.address = next(line for line in self.process.stdout if line.startswith("View")).split()[1]
        parts = urllib.parse.urlsplit(self.address)
        self.port, self.query = parts.port, parts.query

    def request(self, target, body=None, **headers):
        """Returns the status and the text."""
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)
        try:
            connection.request("GET" if body is None else "POST", target, body, headers)
            answer = connection.getresponse()
            return answer.status, answer.read().decode()
        finally:
            connection.close()

    def state(self):
        return json.loads(self.request(f"/frame?{self.query}")[1])

    def command(self, do, status=200, **details):
        self.assertEqual(self.request(f"/command?{self.query}", json.dumps({"do": do, **details}))[0], status)

    def after(self, seconds):
        """The state once so much more simulated time has passed."""
        end = self.state()["frame"]["time"] + seconds
        wait_for(lambda: (state := self.state())["fault"] or state["frame"]["time"] >= end)
        return self.state()


class PageCase(ViewCase):
    window = (1000, 620)

    @classmethod
    def setUpClass(cls):
        cls.browser = Browser(*cls.window)
        cls.addClassCleanup(cls.browser.close)

    def show(self, *arguments):
        self.serve(*arguments)
        self.browser.open(self.address)
        self.addCleanup(self.browser.open, "about:blank")
        self.until("byId('status').textContent === 'Live'")

    def until(self, expression):
        fault = "livePage.state?.fault"
        wait_for(lambda: self.browser.evaluate(f"{fault} || ({expression})"))
        self.assertFalse(self.browser.evaluate(fault))

    def pixel_of(self, *point):
        return self.browser.evaluate(f"""{{
          const {{ x, y }} = viewer.props.pointOf({list(point)}).project(viewer.camera);
          const box = byId("body").getBoundingClientRect();
          [box.left + (box.width * (1 + x)) / 2, box.top + (box.height * (1 - y)) / 2];
        }}""")

    def drag(self, first, *others, lets_go=True):
        self.browser.mouse("mouseMoved", *first)
        self.browser.mouse("mousePressed", *first, button="left", clickCount=1)
        for pixel in others:
            self.browser.mouse("mouseMoved", *pixel, button="left", buttons=1)
        if lets_go:
            self.let_go(others[-1] if others else first)

    def let_go(self, pixel):
        self.browser.mouse("mouseReleased", *pixel, button="left", clickCount=1)

    def click(self, name, share=0.5):
        box = self.browser.evaluate(f"byId({name!r}).getBoundingClientRect().toJSON()")
        self.drag((box["left"] + share * box["width"], box["top"] + box["height"] / 2))
