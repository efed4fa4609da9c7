"""What `run --outputs` adds to each dispatch, for a large buffer and for a tiny one."""

from measuring import MIB, Bench, Figure, expect, field, row
from probe_support import compile_shader

THREADS = 1 << 16
FILL = f"""
layout(binding = 1) buffer Floats {{ float floats[]; }};
void main() {{
  for (uint i = gl_GlobalInvocationID.x; i < floats.length(); i += {THREADS}u) floats[i] = float(source[i]) - 0.5;
}}"""


def outputs(bench: Bench) -> None:
    """The peer column has the bare dispatch, which reads a buffer of the same size. Both include a share of a clear."""
    shader = compile_shader(bench.box, FILL, size="local_size_x = 64", name="fill")
    large = (1024 if bench.is_gpu else 64) * MIB
    for size, label, commands in ((large, f"{large // MIB} MiB", 2), (256, "256 bytes", 200)):
        words, frames = size // 4, 5
        line = (f"{shader} --words={words} --groups={min(words, THREADS) // 64} --device-local --clear=fill "
                f"--commands={commands} --frames={frames}")

        def per_dispatch(output: str) -> float:
            return field(output, "median_frame_ms") / commands

        bare = Figure((per_dispatch(bench.bare(line)) for _ in range(bench.repeats)), "ms")
        ours = Figure((per_dispatch(bench.ours(line, frames * commands, "--outputs", keep=True)[1])
                       for _ in range(bench.repeats)), "ms")
        last = bench.box.json("outputs")[-1]
        expect("the last summary", last["values"], words)
        expect("twice its mean", round(2 * last["mean"] / words, 4), round(1 - 2 / words, 4))
        row(f"A dispatch that fills {label} of floats, under `--outputs`",
            f"{ours}, {ours.median / bare.median:.1f}x", f"bare: {bare}")
