"""What capture adds to a program's start and end."""

import time

from harness import SHADERLOG, vkplay
from measuring import PEER, UNCACHED, Figure, expect, field, row

WORK = "sparse.spv --count"  # One printf, and one record.
SPANS = ("First frame of a shader with one printf", "The same from its recording until the device is destroyed",
         "The same from launch to exit")


def first_frame(bench):
    """The first frame counts from when the device is made, so it has the compile. The whole run leaves nothing out."""
    def play(prefix, env):
        start = time.perf_counter()
        output = bench.box.call([*prefix, *vkplay(WORK)], env=env).stdout
        whole_ms = (time.perf_counter() - start) * 1e3
        if prefix:
            expect("shaderlog's run", bench.box.count(), 1)
        elif PEER.items() <= env.items():
            expect("the validation layer's run", field(output, "messages"), 1)
        return field(output, "first_frame_ms"), field(output, "total_ms"), whole_ms

    for cache, env, target in (("no shader cache", UNCACHED, 15), ("a warm shader cache", {}, None)):
        ways = ([], env), ([SHADERLOG, "run", "--quiet", "--"], env), ([], env | PEER)
        rounds = [[play(*way) for way in ways] for _ in range(2 * bench.repeats + 2)][1:]
        for index, work in enumerate(SPANS):
            bare, ours, peer = (Figure((times[index] for times in samples), "ms") for samples in zip(*rounds))
            verdict = (f"bare + {target} ms", ours.median <= bare.median + target) if target and index == 0 else ()
            row(f"{work}, with {cache}", f"{ours}, {ours.median - bare.median:+.1f}",
                f"{peer}, {peer.median - bare.median:+.1f}; bare: {bare}", *verdict)
