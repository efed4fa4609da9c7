"""Whether the newest records cost more to reach as the store's history grows."""

import subprocess
import time
from contextlib import closing

from harness import SHADERLOG, Sandbox, vkplay
from measuring import FLOOD, FLOOD_FRAME, Bench, Figure, expect, row

REPEATS = 15
# A figure may be this many times as high at ten times the size.
MOST_GROWTH = 1.5
LAST = ["-n", "10"]
COMMANDS = (["tail", *LAST], ["query", *LAST], ["query", "--run", "all", *LAST], ["query", "--sort", "thread", *LAST])


def time_ten_lines(box: Sandbox, words: list[str]) -> Figure:
    def measure() -> float:
        start = time.perf_counter()
        with box.start([SHADERLOG, *words], stdout=subprocess.PIPE) as command:
            lines = [command.stdout.readline() for _ in range(10)]
            ms = (time.perf_counter() - start) * 1e3
            command.kill()
        expect(" ".join(words), sum(map(bool, lines)), 10)
        return ms

    measure()
    return Figure((measure() for _ in range(REPEATS)), "ms")


def time_restart(box: Sandbox) -> Figure:
    def measure() -> float:
        box.cli("daemon", "stop")
        start = time.perf_counter()
        box.cli("query", *LAST)
        return (time.perf_counter() - start) * 1e3

    return Figure((measure() for _ in range(5)), "ms")


def time_commands(box: Sandbox) -> list[Figure]:
    return [time_ten_lines(box, words) for words in COMMANDS]


def compare(small: str, before: list[Figure], large: str, after: list[Figure]) -> None:
    for words, was, now in zip(COMMANDS, before, after):
        row(f"`{' '.join(words)}` {large}", now, f"{small}: {was}", f"{MOST_GROWTH} times that",
            now.median <= MOST_GROWTH * was.median)


def add_runs(box: Sandbox, total: int) -> None:
    """Imports copies of the runs that are there."""
    file = box.folder / "runs.shaderlog"
    while (count := box.json("status")[0]["runs"]) < total:
        file.unlink(missing_ok=True)
        box.cli("export", "--run", f"..{min(count, total - count)}", file)
        box.cli("import", file)


def history(bench: Bench) -> None:
    """It has a store of its own. The peer column has the same at a tenth of the size."""
    folder = bench.box.folder / "history"
    folder.mkdir()
    with closing(Sandbox(folder)) as box:
        box.run(vkplay("flood.spv --groups=1"))
        runs = 10 * bench.frames
        add_runs(box, runs)
        before, restart = time_commands(box), time_restart(box)
        add_runs(box, 10 * runs)
        compare(f"{runs:,} runs", before, f"among {10 * runs:,} runs", time_commands(box))
        row(f"Starting the daemon on {10 * runs:,} runs", time_restart(box), f"{runs:,} runs: {restart}")
        box.cli("delete", "--run", "all")

        def after_flood(frames: int) -> list[Figure]:
            box.run(vkplay(f"{FLOOD} --frames={frames}"))
            expect("the flood", box.count(), frames * FLOOD_FRAME)
            return time_commands(box)

        frames = max(bench.frames // 10, 1)
        compare(f"{frames * FLOOD_FRAME / 1e6:.0f} M", after_flood(frames),
                f"in a run of {10 * frames * FLOOD_FRAME / 1e6:.0f} M records", after_flood(10 * frames))
