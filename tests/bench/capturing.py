"""What logging costs a program, and how soon its records show."""

import json
import os
import shutil
import statistics
import subprocess
import threading
import time
from datetime import datetime
from pathlib import Path

from harness import SHADERLOG
from measuring import FLOOD, FLOOD_FRAME, MIB, Figure, expect, field, row

SPARSE = "sparse.spv --groups=1024 --commands=200"
NO_PRINTF = "reduce_max.spv --groups=16 --commands=200 --ping-pong"


def frame_times(bench, *runs):
    """A figure for each way to run. They take turns, so that a drift in the machine's speed meets them all."""
    rounds = [[field(run(), "median_frame_ms") for run in runs] for _ in range(2 * bench.repeats + 1)]
    return [Figure(samples, "ms") for samples in zip(*rounds)]


def frames(bench):
    line = f"{FLOOD} --fps=20 --frames=20"
    bare, every, one = frame_times(bench, lambda: bench.bare(line),
                                   lambda: bench.ours(line, 20 * FLOOD_FRAME, "--quiet")[1],
                                   lambda: bench.ours(line, 20, "--quiet", "--thread", "7")[1])
    row("Frame of the flood at 20 fps", every, f"bare: {bare}", "1.5 ms", every.median <= 1.5)
    row("The same with `--thread 7`", one, f"bare: {bare}", "bare + 0.1 ms", one.median <= bare.median + 0.1)

    for name, work, records, target in (("200 dispatches of one record", SPARSE, 200, 1.05),
                                        ("200 dispatches with no printf", NO_PRINTF, 0, 1.02)):
        line = f"{work} --frames=300"
        bare, ours, peer = frame_times(bench, lambda: bench.bare(line),
                                       lambda: bench.ours(line, 300 * records, "--quiet")[1],
                                       lambda: bench.peer(line, 300 * records, 1))
        ratio = ours.median / bare.median
        row(f"Frame of {name}", f"{ours}, {ratio:.3f}x", f"{peer}, {peer.median / bare.median:.2f}x; bare: {bare}",
            f"{target:.2f}x bare", ratio <= target)


def latency(bench):
    """Counts from the submit, which a record has the time of, so it includes the work's own time."""
    frame_count, commands = 300, 200 if bench.is_gpu else 20
    work = SPARSE if bench.is_gpu else f"sparse.spv --groups=4 --commands={commands}"

    def p99():
        tail = bench.box.start([SHADERLOG, "tail", "-n", "0", "-o", "json"], stdout=subprocess.PIPE,
                               stderr=subprocess.DEVNULL)
        arrivals = []

        def listen():
            while chunk := os.read(tail.stdout.fileno(), MIB):
                arrivals.append((time.time(), chunk))

        listener = threading.Thread(target=listen)
        listener.start()
        bench.ours(f"{work} --fps=60 --frames={frame_count}", frame_count * commands, "--quiet")
        tail.terminate()
        listener.join()

        delays, rest = [], b""
        for arrived, chunk in arrivals:
            *lines, rest = (rest + chunk).split(b"\n")
            delays += [arrived - datetime.fromisoformat(json.loads(line)["time"]).timestamp() for line in lines]
        expect("the tail", len(delays), frame_count * commands)
        return statistics.quantiles(delays, n=100)[-1] * 1e3

    ours = Figure((p99() for _ in range(bench.repeats)), "ms")
    row("From a submit to its line in `tail` at 60 fps, p99", ours, "", "20 ms", ours.median <= 20)


def cuda(bench):
    work = "CUDA's printf of one frame of the flood, into a pipe"
    if not shutil.which("nvcc"):
        return row(work, "", "not measured: no nvcc")
    program = bench.box.folder / "cuda_printf"
    bench.box.call(["nvcc", "-O2", "-o", program, Path(__file__).with_name("cuda_printf.cu")])

    def rate():
        result = bench.box.call([program])
        expect("CUDA's output", result.stdout.count("\n"), FLOOD_FRAME)
        return FLOOD_FRAME / field(result.stderr, "total_ms") / 1e3

    row(work, "", Figure((rate() for _ in range(bench.repeats)), "M/s"))
