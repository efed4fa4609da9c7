#!/usr/bin/python3
"""Measures shaderlog beside the validation layer's printf and the bare program, in one run on one device.

It needs a current validation layer: run it as `deploy/modern-vulkan tests/bench/bench.py`.
Every figure is a median, with the least and the greatest in brackets, and every record count is checked first.
"""

import argparse
import re
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))
from harness import SHADERLOG, WORKLOADS, Sandbox, vkplay  # noqa: E402

FLOOD = "flood.spv --groups=16384"
FLOOD_FRAME = 1 << 20
PEER_FRAMES = 3  # It takes seconds for each.


def peer_env(buffer_bytes):
    return {"VK_INSTANCE_LAYERS": "VK_LAYER_KHRONOS_validation", "VK_LAYER_PRINTF_ONLY_PRESET": "1",
            "VK_LAYER_ENABLE_MESSAGE_LIMIT": "0", "VK_LAYER_PRINTF_BUFFER_SIZE": str(buffer_bytes)}


def field(output, name):
    return float(re.search(rf"{name}=([\d.]+)", output).group(1))


def expect(what, count, wanted):
    if count != wanted:
        sys.exit(f"{what} has {count:,.0f} records, not {wanted:,}")


class Figure:
    def __init__(self, measure, repeats):
        self.samples = [measure() for _ in range(repeats)]
        self.median = statistics.median(self.samples)

    def __str__(self):
        return f"{self.median:.3g} [{min(self.samples):.3g}-{max(self.samples):.3g}]"


class Bench:
    def __init__(self, box, repeats):
        self.box = box
        self.repeats = repeats

    def ours(self, line, records, show=False):
        """Seconds from launch until all is queryable, and the program's output."""
        command = [SHADERLOG, "run", *([] if show else ["--quiet"]), "--", *vkplay(line)]
        start = time.perf_counter()
        output = subprocess.run(command, env=self.box.env, cwd=WORKLOADS, check=True, text=True,
                                stdout=subprocess.PIPE, stderr=subprocess.DEVNULL).stdout
        seconds = time.perf_counter() - start
        expect("shaderlog's run", self.box.count(), records)
        self.box.cli("delete", "--run", "last")
        return seconds, output

    def peer(self, line, records, buffer_bytes):
        output = self.box.call(vkplay(f"{line} --count"), env=peer_env(buffer_bytes)).stdout
        expect("the validation layer's run", field(output, "messages"), records)
        return output

    def flood_rates(self, frames):
        """The peer's rate leaves out its start-up, which three frames wouldn't spread thin. Ours includes it."""
        def peer_rate():
            output = self.peer(f"{FLOOD} --frames={PEER_FRAMES}", PEER_FRAMES * FLOOD_FRAME, 64 << 20)
            return PEER_FRAMES * FLOOD_FRAME / field(output, "total_ms") / 1e3

        def our_rate(show):
            records = frames * FLOOD_FRAME
            return records / self.ours(f"{FLOOD} --frames={frames}", records, show)[0] / 1e6

        peer = Figure(peer_rate, min(self.repeats, 2))
        print("| Million records a second | shaderlog | Validation layer | Ratio |\n|---|---|---|---|")
        for name, show in (("stored", False), ("stored, and printed to /dev/null", True)):
            ours = Figure(lambda: our_rate(show), 1 if show else self.repeats)
            print(f"| Flood of {frames} frames, {name} | {ours} | {peer} | {ours.median / peer.median:.0f}x |")

    def frame_times(self):
        def frame_ms(run):
            return Figure(lambda: field(run(), "median_frame_ms"), self.repeats)

        print("\n| Median frame, ms | Bare | shaderlog | Validation layer |\n|---|---|---|---|")
        for work, frames, per_frame, with_peer in (
                (f"{FLOOD} --fps=20", 20, FLOOD_FRAME, False),
                ("sparse.spv --groups=1024 --commands=200", 200, 200, True),
                ("reduce_max.spv --groups=16 --commands=200 --ping-pong", 200, 0, True)):
            line, records = f"{work} --frames={frames}", frames * per_frame
            bare = frame_ms(lambda: self.box.call(vkplay(line)).stdout)
            others = [frame_ms(lambda: self.ours(line, records)[1])]
            if with_peer:
                others.append(frame_ms(lambda: self.peer(line, records, 1024)))
            cells = [f"{figure}, {figure.median / bare.median:.2f}x" for figure in others] + [""]
            print(f"| `{work}` | {bare} | {cells[0]} | {cells[1]} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--frames", type=int, default=100, help="of our flood (100)")
    parser.add_argument("--repeats", type=int, default=3, help="of each measurement (3)")
    parser.add_argument("--frame-times", action="store_true", help="also the cost per frame, which wants a real GPU")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="shaderlog-bench-") as folder:
        box = Sandbox(Path(folder))
        try:
            box.start_daemon()
            print(re.search(r"device=(.*)", box.call(vkplay("hello.spv")).stdout).group(1), end="\n\n")
            bench = Bench(box, options.repeats)
            bench.flood_rates(options.frames)
            if options.frame_times:
                bench.frame_times()
        finally:
            box.close()


if __name__ == "__main__":
    main()
