#!/usr/bin/env python3
"""Asks the live view for frames as its page does, and times them and the loop. Arguments go to `fem_solve --view`."""

import argparse
import json
import statistics
import subprocess
import time
import urllib.request
from pathlib import Path

PAGE_INTERVAL = 1 / 40  # s, as in report/page/live.js


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--solver", type=Path, default=Path("build/bin/fem_solve"))
    parser.add_argument("--seconds", type=float, default=10)
    arguments, others = parser.parse_known_args()
    with subprocess.Popen([arguments.solver, *others, "--view"], stdout=subprocess.PIPE, text=True) as process:
        try:
            address = next(line for line in process.stdout or [] if line.startswith("View")).split()[1]
            opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
            waits: list[float] = []
            end = time.perf_counter() + arguments.seconds
            while (start := time.perf_counter()) < end:
                with opener.open(address.replace("/?", "/frame?shape=0&row=1000000000&")) as answer:
                    body = answer.read()
                waits.append(time.perf_counter() - start)
                time.sleep(max(0, start + PAGE_INTERVAL - time.perf_counter()))
        finally:
            process.terminate()
    state = json.loads(body)
    print(f"{len(waits) / arguments.seconds:.1f} frames a second, of {len(body) / 1000:.0f} kB")
    print(f"each answered in {1000 * statistics.median(waits):.1f} ms, and the slowest in {1000 * max(waits):.1f} ms")
    print(f"the loop at {state['loop_rate']:.0f} Hz, and a real-time factor of {state['real_time_factor']:.3f}")


if __name__ == "__main__":
    main()
