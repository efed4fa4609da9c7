"""Whether the newest records cost more to reach as the store's history grows."""

import subprocess
import time
from collections.abc import Callable
from contextlib import closing
from functools import partial

from harness import SHADERLOG, Sandbox, vkplay
from measuring import FLOOD, FLOOD_FRAME, Bench, Figure, expect, row

# A figure may be this many times as high at ten times the size.
MOST_GROWTH = 1.5
LAST = ["-n", "10"]
COMMANDS = (["tail", *LAST], ["query", *LAST], ["query", "--run", "all", *LAST], ["query", "--sort", "thread", *LAST])


def time_ten_lines(words: list[str], box: Sandbox) -> float:
    start = time.perf_counter()
    with box.start([SHADERLOG, *words], stdout=subprocess.PIPE) as command:
        lines = [command.stdout.readline() for _ in range(10)]
        ms = (time.perf_counter() - start) * 1e3
        command.kill()
    expect(" ".join(words), sum(map(bool, lines)), 10)
    return ms


def time_restart(box: Sandbox) -> float:
    box.cli("daemon", "stop")
    return time_ten_lines(["query", *LAST], box)


def take_turns(measure: Callable[[Sandbox], float], boxes: list[Sandbox], repeats: int) -> list[Figure]:
    """The stores alternate, so that a change in the machine's load affects both. The first round only warms up."""
    rounds = [[measure(box) for box in boxes] for _ in range(1 + repeats)]
    return [Figure(samples, "ms") for samples in zip(*rounds[1:])]


def compare(boxes: list[Sandbox], small: str, large: str) -> None:
    for words in COMMANDS:
        tenth, whole = take_turns(partial(time_ten_lines, words), boxes, 31)
        growth = whole.median / tenth.median
        row(f"`{' '.join(words)}` {large}", f"{whole}, {growth:.2f}x", f"{small}: {tenth}", f"{MOST_GROWTH}x",
            growth <= MOST_GROWTH)


def add_runs(box: Sandbox, total: int) -> None:
    """Captures one run, and imports copies of the runs that are there."""
    box.run(vkplay("flood.spv --groups=1"))
    file = box.folder / "runs.shaderlog"
    while (count := box.json("status")[0]["runs"]) < total:
        file.unlink(missing_ok=True)
        box.cli("export", "--run", f"..{min(count, total - count)}", file)
        box.cli("import", file)


def add_flood(box: Sandbox, frames: int) -> None:
    box.cli("delete", "--run", "all")
    box.run(vkplay(f"{FLOOD} --frames={frames}"))
    expect("the flood", box.count(), frames * FLOOD_FRAME)


def history(bench: Bench) -> None:
    """It has two stores of its own. The peer column has the one that is a tenth of the size."""
    folders = [bench.box.folder / name for name in ("short", "long")]
    for folder in folders:
        folder.mkdir()
    with closing(Sandbox(folders[0])) as short, closing(Sandbox(folders[1])) as long:
        boxes = [short, long]
        runs = 10 * bench.frames
        add_runs(short, runs)
        add_runs(long, 10 * runs)
        compare(boxes, f"{runs:,} runs", f"among {10 * runs:,} runs")
        tenth, whole = take_turns(time_restart, boxes, 5)
        row(f"Starting the daemon on {10 * runs:,} runs", whole, f"{runs:,} runs: {tenth}")

        frames = max(bench.frames // 10, 1)
        add_flood(short, frames)
        add_flood(long, 10 * frames)
        millions = frames * FLOOD_FRAME / 1e6
        compare(boxes, f"{millions:.0f} M", f"in a run of {10 * millions:.0f} M records")
