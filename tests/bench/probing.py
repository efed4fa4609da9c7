"""What --trace and --check cost."""

from harness import checksum, vkplay
from measuring import Figure, field, row

WORK = "reduce_max.spv --groups=1024 --commands=4 --ping-pong"
UNCACHED = {"MESA_SHADER_CACHE_DISABLE": "true", "__GL_SHADER_DISK_CACHE": "0"}


def probes(bench):
    def measure(flags):
        def play(frames, env=None):
            command = vkplay(f"{WORK} --frames={frames}")
            result = bench.box.run(command, "--fail-on", "warn,loss", *flags, env=env) if flags else bench.box.call(
                command, env=env)
            checksums.add((frames, checksum(result.stdout)))
            return result.stdout

        return (Figure([field(play(1, UNCACHED), "total_ms") for _ in range(bench.repeats)], "ms"),
                Figure([field(play(21), "median_frame_ms") for _ in range(bench.repeats)], "ms"))

    checksums = set()
    bare_first, bare = measure([])
    for flags in ("--check bounds", "--check races", "--check hazards", "--check all", "--trace"):
        first, later = measure(flags.split())
        row(f"First frame of a reduction under `{flags}`, with no shader cache", first, f"bare: {bare_first}")
        row("Its later frames", f"{later}, {later.median / bare.median:.2f}x", f"bare: {bare}")
    if len(checksums) != 2:
        raise SystemExit(f"the probes changed the result: {checksums}")
