"""What --trace and --check cost."""

from harness import checksum, validation_ids, vkplay
from measuring import Figure, field, row

WORK = "reduce_max.spv --groups=1024 --commands=4 --ping-pong"
UNCACHED = {"MESA_SHADER_CACHE_DISABLE": "true", "__GL_SHADER_DISK_CACHE": "0"}
# The validation layer's checks in shaders, without those on the host.
GPU_AV = {"VK_INSTANCE_LAYERS": "VK_LAYER_KHRONOS_validation", "VK_LAYER_GPUAV_ENABLE": "1",
          "VK_LAYER_VALIDATE_CORE": "0"}


def probes(bench):
    def measure(flags, layers=None):
        def play(frames, cache):
            env = cache | (layers or {})
            command = vkplay(f"{WORK} --frames={frames}")
            result = bench.box.run(command, "--fail-on", "warn,loss", *flags, env=env) if flags else bench.box.call(
                command, env=env)
            checksums.add((frames, checksum(result.stdout)))
            return result.stdout

        return (Figure([field(play(1, UNCACHED), "total_ms") for _ in range(bench.repeats)], "ms"),
                Figure([field(play(21, {}), "median_frame_ms") for _ in range(bench.repeats)], "ms"))

    stray = bench.box.call(vkplay("buggy.spv --words=64"), env=GPU_AV, status=None)
    if not validation_ids(stray.stdout + stray.stderr):
        raise SystemExit("GPU-AV isn't at work, since it missed a read out of bounds")
    checksums = set()
    bare_first, bare = measure([])
    for flags in ("--check bounds", "--check races", "--check hazards", "--check all", "--trace"):
        first, later = measure(flags.split())
        row(f"First frame of a reduction under `{flags}`, with no shader cache", first, f"bare: {bare_first}")
        row("Its later frames", f"{later}, {later.median / bare.median:.2f}x", f"bare: {bare}")
        if flags == "--check all":
            for what, ours, peer in zip(("first frame", "later frames"), (first, later), measure([], GPU_AV)):
                row(f"Its {what}, against GPU-AV", ours, f"GPU-AV: {peer}", "ahead", ours.median < peer.median)
    if len(checksums) != 2:
        raise SystemExit(f"the probes changed the result: {checksums}")
