"""How fast the debugger opens a long trace, and how fast it answers."""

import subprocess
import time

from harness import SHADERLOG, vkplay
from measuring import MIB, Figure, peak_bytes, row

MARK = "print 424242"
MOVES = ["next", "step", "reverse-next", "reverse-step", "stepi", "print value", "info locals", "backtrace"]


class Prompt:
    def __init__(self, box):
        self.process = box.start([SHADERLOG, "debug"], stdin=subprocess.PIPE, stdout=subprocess.PIPE)

    def ms(self, command):
        """Until its whole answer has come."""
        start = time.perf_counter()
        print(command, MARK, sep="\n", file=self.process.stdin, flush=True)
        while not (line := self.process.stdout.readline()).startswith("424242"):
            if not line:
                raise SystemExit(f"debug ended on '{command}'")
        return (time.perf_counter() - start) * 1e3

    def close(self):
        self.process.stdin.close()
        self.process.wait()


def debugger(bench):
    bench.box.run(vkplay("long_loop.spv"), "--trace")
    steps = bench.box.count("--level", "trace") - bench.box.count("--level", "debug")
    if steps < 1_000_000:
        raise SystemExit(f"the trace has only {steps:,} steps")
    times = {name: [] for name in ("open", "memory", "step", "break", "watch", "why")}
    for _ in range(bench.repeats):
        prompt = Prompt(bench.box)
        times["open"].append(prompt.ms(""))
        times["break"].append(prompt.ms("break 9 if i == 59000\ncontinue"))
        times["step"].append(max(prompt.ms(command) for command in MOVES * 20))
        times["why"].append(prompt.ms("why value"))
        times["watch"].append(prompt.ms("delete\nwatch value if i == 5\nreverse-continue"))
        times["memory"].append(peak_bytes(prompt.process.pid) / MIB)
        prompt.close()
    for name, work, unit, target in (
            ("open", f"Opening a trace of {steps:,} steps", "ms", 2000), ("memory", "Peak memory", "MiB", 512),
            ("step", "The slowest of 160 steps and prints", "ms", 50),
            ("break", "`continue` past 59,000 tests of a condition", "ms", None),
            ("watch", "`reverse-continue` past 59,000 changes of a watched value", "ms", None),
            ("why", "`why` through the loop's rounds", "ms", None)):
        figure = Figure(times[name], unit)
        row(work, figure, "", f"{target:,} {unit}" if target else "", figure.median <= target if target else None)
