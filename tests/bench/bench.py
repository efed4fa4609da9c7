#!/usr/bin/python3
"""Measures shaderlog beside its peers, in one run on one device, and prints a table in Markdown.

It needs a current validation layer: without a GPU, run it as `deploy/modern-vulkan tests/bench/bench.py`.
Every figure is a median, with the least and the greatest in brackets, and every record count is checked first.
"""

import argparse
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))
import arrays  # noqa: E402
import capturing  # noqa: E402
import compiling  # noqa: E402
import compiling_checks  # noqa: E402
import debugging  # noqa: E402
import diffing  # noqa: E402
import flooding  # noqa: E402
import forwarding  # noqa: E402
import probing  # noqa: E402
import querying  # noqa: E402
import real_programs  # noqa: E402
import relaying  # noqa: E402
import rewriting  # noqa: E402
import scaling_history  # noqa: E402
import scaling_sites  # noqa: E402
import setting  # noqa: E402
import starting  # noqa: E402
import summarising  # noqa: E402
from harness import Sandbox  # noqa: E402
from measuring import Bench  # noqa: E402

PARTS = {part.__name__: part for part in (
    flooding.flood, capturing.frames, capturing.latency, capturing.cuda, querying.lookups, querying.tiny_dispatches,
    querying.tenfold, scaling_history.history, querying.memory, relaying.relay, forwarding.forward,
    rewriting.rewrite, probing.probes, compiling_checks.compile_checks,
    compiling.asserts, compiling.branches, compiling.untaken_logpoint, setting.on_demand, debugging.debugger,
    diffing.diff_memory, scaling_sites.sites, arrays.npy, summarising.outputs,
    probing.against_gpu_av, real_programs.glmark2, starting.first_frame)}
GPU_PARTS = ("frames", "first_frame", "cuda", "untaken_logpoint")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, help="by default, all that suit the device")
    parser.add_argument("--frames", type=int, default=100, help="of the flood, which scales the other data too (100)")
    parser.add_argument("--repeats", type=int, default=3, help="of each long measurement (3)")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="shaderlog-bench-") as folder:
        box = Sandbox(Path(folder))
        try:
            bench = Bench(box, options)
            print(f"{bench.device}\n\n| Work | shaderlog | Peer | Target | |\n|---|---|---|---|---|")
            for name in options.only or [name for name in PARTS if bench.is_gpu or name not in GPU_PARTS]:
                PARTS[name](bench)
        finally:
            box.close()


if __name__ == "__main__":
    main()
