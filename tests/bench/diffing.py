"""The daemon's memory for a diff, where each record comes from a dispatch of its own."""

from contextlib import closing

from cli_support import compile_shader, daemon_pid
from harness import Sandbox, vkplay
from measuring import MIB, Bench, expect, peak_bytes, row

COMMANDS = 1000
MOST_MIB = 100


def diff_memory(bench: Bench) -> None:
    """It has a store of its own. The peer column has the same at a tenth of the size."""
    folder = bench.box.folder / "diffing"
    folder.mkdir()
    with closing(Sandbox(folder)) as box:
        shader = compile_shader(box, 'debugPrintfEXT("group %u", gl_WorkGroupID.x);')
        saved = folder / "saved.shaderlog"

        def measure(frames: int) -> float:
            """Returns by how many MiB the diff of a run with its copy raises the peak of a fresh daemon."""
            saved.unlink(missing_ok=True)
            box.run(vkplay(f"{shader} --groups=1 --commands={COMMANDS} --frames={frames}"), "--save", saved)
            expect("the run", box.count(), frames * COMMANDS)
            runs = box.last_run()["run"], box.cli("import", saved).stdout.strip()
            box.cli("daemon", "stop")
            box.cli("runs")
            pid = daemon_pid(box)
            before = peak_bytes(pid)
            box.cli("diff", *runs)
            return (peak_bytes(pid) - before) / MIB

        small, large = measure(bench.frames), measure(10 * bench.frames)
        row(f"The daemon's memory for `diff` of {10 * bench.frames * COMMANDS:,} dispatches of one record",
            f"{large:.0f} MiB", f"{bench.frames * COMMANDS:,}: {small:.0f} MiB", f"{MOST_MIB} MiB",
            large <= MOST_MIB)
