"""The live view's server, and its page in Chromium. Usage: FEM_SOLVE=PROGRAM cli_view_test.py [TEST]."""

import contextlib
import math
import signal
import socket
import unittest
from pathlib import Path

import actuator_support as hollow
from browser import CHROMIUM
from cli_support import BEAM, DATA
from report_support import HOSTILE, values_of
from view_support import PageCase, ViewCase, wait_for

ORGAN = (DATA / "liver.nii.gz", "--scale", 0.001, "--mesh-size", 0.02, "--fix", "zmin")
BLOCK = (DATA.parent / "tests/meshes/shapes/prism.obj", "--scale", 0.05, "--mesh-size", 0.025, "--fix", "zmin")


def hand_force(state):
    return math.hypot(*state["rows"][-1]["tool_forces"][0])


class ViewServer(ViewCase):
    def test_only_its_own_page_with_the_token_is_answered(self):
        self.serve(*BLOCK)
        listening = [line.split()[1] for line in Path("/proc/net/tcp").read_text().splitlines() if " 0A " in line]
        self.assertEqual([it for it in listening if it.endswith(f":{self.port:04X}")], [f"0100007F:{self.port:04X}"])
        self.assertRegex(self.query, r"^token=[0-9a-f]{32}$")
        page, pause = f"/?{self.query}", '{"do": "pause"}'
        for status, target, body, headers in (
            (200, page, None, {}),
            (200, page, None, {"Host": "localhost:9000", "Origin": "http://localhost:9000"}),  # through a tunnel
            (403, "/", None, {}),
            (403, page[:-1], None, {}),
            (403, page + "0", None, {}),
            (403, "/command", pause, {}),
            (403, page, None, {"Host": "example.invalid"}),
            (403, page, None, {"Host": "localhost.example.invalid"}),
            (403, f"/command?{self.query}", pause, {"Origin": "http://example.invalid"}),
            (403, f"/command?{self.query}", pause, {"Origin": "null"}),
            (404, f"/command?{self.query}", None, {}),
            (404, f"/{BEAM.name}?{self.query}", None, {}),
            (404, f"/..{BEAM}?{self.query}", None, {}),
            (413, f"/command?{self.query}", " " * 5000, {}),
            (400, page, None, {"Padding": "a" * 20000}),
            (400, f"/command?{self.query}", "[" * 4000, {}),
        ):
            self.assertEqual(self.request(target, body, **headers)[0], status, (target, headers))
        self.assertFalse(self.state()["is_paused"])
        far = {"action": "push", "stroke": 1, "start": [0, 0, 0], "target": [1e9, 0, 0], "direction": [0, 0, 1]}
        self.command("aim", 400, **far)
        self.command("aim", 400, **far | {"target": [0, 0, 0], "direction": [0, 0, 0]})
        self.command("slide", 400, slider=0, value=1)
        self.command("explode", 400)
        self.assertIn("cannot listen", self.solve(*BLOCK, "--view", self.port, status=4).stderr)
        self.process.send_signal(signal.SIGINT)
        self.assertEqual(self.process.wait(), 130)

    def test_a_flood_is_limited_and_a_page_that_never_reads_stalls_nothing(self):
        self.serve(*BLOCK)
        with contextlib.ExitStack() as stack:
            for _ in range(4):
                stuck = stack.enter_context(socket.create_connection(("127.0.0.1", self.port)))
                stuck.sendall(f"GET /?{self.query} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode() * 20)
            self.assertEqual(self.after(0.05)["fault"], "")
        with socket.create_connection(("127.0.0.1", self.port)) as flood:
            last = f"GET /none?{self.query} HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n"
            flood.sendall((last.replace("close", "keep-alive") * 800 + last).encode())
            self.assertIn(b" 429 ", flood.makefile("rb").read())

    def test_a_push_comes_to_the_force_of_a_static_solve(self):
        self.serve(*BLOCK, "--damping", 60)
        radius = float(self.request(f"/?{self.query}")[1].split('"shape":"sphere","radius":')[1].split(",")[0])
        start, target = [0.025, 0.025, 0.05 + radius], [0.025, 0.025, 0.044 + radius]
        self.command("aim", action="push", stroke=1, start=start, target=target, direction=[0, 0, -1])
        wait_for(lambda: self.state()["tool_in_use"] == 0)
        state = self.after(0.4)
        scene = (
            f"mesh = '{BLOCK[0]}'\n[[tool]]\nname = 'ball'\nshape = 'sphere'\nradius = {radius}\n"
            f"position = {start}\ndisplacement = [0, 0, -0.006]\n"
        )
        (self.folder / "static.toml").write_text(scene)
        static = math.hypot(*self.summary("static.toml", *BLOCK[1:], "--samples", 1)["tools"]["ball"]["force"])
        self.assertAlmostEqual(hand_force(state) / static, 1, delta=0.02)
        self.assertLess(max(math.hypot(*row["tool_forces"][0]) for row in state["rows"]), 5 * static)

    def test_a_push_stops_short_of_the_clamp(self):
        self.serve(BEAM, "--fix", "xmin")
        start, target = [0.02, 0.01, 0.026], [-0.01, 0.01, 0.012]
        self.command("aim", action="push", stroke=1, start=start, target=target, direction=[0, 0, -1])
        state = self.after(0.4)
        self.assertEqual(state["fault"], "")
        self.assertAlmostEqual(state["frame"]["tools"][0]["position"][0], 0.007, delta=0.002)  # its radius is 5.2 mm
        self.command("let_go")
        wait_for(lambda: self.state()["tool_in_use"] < 0)

    def test_a_tool_that_comes_and_goes_strikes_nothing_on_its_way(self):
        self.serve(*BLOCK)
        below = [0.025, 0.025, -0.08]  # and it waits above the block
        self.command("aim", action="push", stroke=1, start=below, target=below, direction=[0, 0, -1])
        wait_for(lambda: (state := self.state())["fault"] or state["tool_in_use"] == 0)
        self.command("let_go")
        wait_for(lambda: (state := self.state())["fault"] or state["frame"]["tools"][0]["position"][2] > 0.1)
        state = self.after(0.02)
        self.assertEqual(state["fault"], "")
        self.assertEqual((state["frame"]["uz"]["low"], state["frame"]["uz"]["high"]), (0, 0))

    def test_a_given_pressure_is_read_as_it_acts(self):
        scene = f"mesh = '{BLOCK[0]}'\n[[pressure]]\nside = 'zmax'\nvalue = 100\ncurve = 'step'\n"
        (self.folder / "pressed.toml").write_text(scene)
        self.serve("pressed.toml", *BLOCK[1:])
        self.assertEqual(self.after(0.01)["frame"]["readings"][0], [100])
        self.command("slide", slider=0, value=90)
        wait_for(lambda: self.state()["frame"]["readings"][0] == [90])

    def test_what_does_not_go_with_it_is_refused(self):
        for arguments, cause in (
            (("--report", "run.html"), "excludes"),
            (("--duration", 1, "--time-step", 0.01, "--solver", "implicit"), "implicit solver"),
        ):
            self.assertIn(cause, self.solve(BEAM, *arguments, "--view", status=2).stderr)


@unittest.skipUnless(CHROMIUM, "needs chromium")
class ViewInABrowser(PageCase):
    def tearDown(self):
        self.assertEqual(self.browser.complaints, [])
        own = (f"http://127.0.0.1:{self.port}/", "data:")
        self.assertEqual([address for address in self.browser.requests if not address.startswith(own)], [])

    def test_the_mouse_pushes_cuts_and_carries_a_piece_away(self):
        self.show(*ORGAN)
        top = self.pixel_of(-0.01, 0, 0.048)
        self.drag(top, lets_go=False)
        self.until("livePage.frame.uz.low < -0.006 && livePage.plots[0].chart.data.datasets[0].data.at(-1).y > 0")
        self.browser.call("Input.dispatchKeyEvent", type="keyDown", key="p")
        self.until("livePage.state.is_paused && livePage.frame.contact_pressure?.high > 0")
        self.let_go(top)
        self.click("pause")
        self.until("livePage.state.tool_in_use < 0 && livePage.frame.uz.low > -0.002")

        self.click("do-cut")
        x, y = self.pixel_of(0.09, 0, 0)
        self.drag((x, y - 150), (x, y), (x, y + 150))
        self.until("livePage.frame.shape > 0 && livePage.state.tool_in_use < 0")
        self.click("do-grasp")
        x, y = self.pixel_of(0.12, 0, 0.005)
        self.drag((x, y), (x + 20, y - 90), lets_go=False)
        self.until("livePage.frame.uz.high > 0.02")
        self.assertLess(hand_force(self.after(0.8)), 0.1, "the piece is free")

        self.click("pause")
        self.until("byId('status').textContent === 'Paused' && livePage.frame.has_interior")
        self.assertGreater(max(values_of(self.state()["frame"]["von_mises"])), 0)
        self.click("reset")
        self.until("livePage.frame.shape === 0 && livePage.frame.uz.high === 0 && livePage.state.real_time_factor > 0")

    def test_sliders_steer_actuators_whose_names_stay_text(self):
        pump, cable = f"v{HOSTILE}", f"c{HOSTILE}"
        text = hollow.MUSCLE + hollow.ROOT + hollow.pump(pump) + hollow.cable(cable) + hollow.STATICS
        self.show(hollow.hollow_scene(self.folder, text))
        self.assertTrue(self.browser.evaluate("byId('do-cut').disabled"))
        labels = self.browser.evaluate("[...document.querySelectorAll('.slider')].map((it) => it.firstChild.data)")
        self.assertEqual(len(labels), 3)
        self.assertIn(pump, labels[0])
        self.assertEqual(self.browser.evaluate("[document.scripts.length, document.images.length]"), [2, 0])
        self.click("slider-0", 0.99)
        self.until("Math.abs(livePage.frame.readings[1][0] / 6e-7 - 1) < 0.05")


if __name__ == "__main__":
    unittest.main()
