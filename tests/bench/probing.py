"""What --trace and --check cost."""

from harness import checksum, vkplay
from measuring import UNCACHED, Figure, field, row
from probe_support import compile_shader

WORK = "reduce_max.spv --groups=1024 --commands=4 --ping-pong"
# The validation layer with all its checks of shaders, and none of the program's calls.
GPU_AV = {"VK_INSTANCE_LAYERS": "VK_LAYER_KHRONOS_validation"} | {
    f"VK_LAYER_GPUAV_{name}": "1" for name in (
        "ENABLE", "SHADER_INSTRUMENTATION", "DESCRIPTOR_CHECKS", "POST_PROCESS_DESCRIPTOR_INDEXING",
        "BUFFER_ADDRESS_OOB", "MESH_SHADING", "VALIDATE_RAY_QUERY", "VERTEX_ATTRIBUTE_FETCH_OOB", "SHADER_SANITIZER")
} | {f"VK_LAYER_{name}": "0" for name in ("VALIDATE_CORE", "OBJECT_LIFETIME", "STATELESS_PARAM", "THREAD_SAFETY")}

# Each thread takes the softmax of a row, so the checks of numbers have work too.
SOFTMAX = """void main() {
  uint first = gl_GlobalInvocationID.x * 16, count = min(source[16], 16);
  float top = -1e30, total = 0.0;
  for (uint k = 0; k < count; ++k) top = max(top, float(source[first + k]) * 0.01);
  for (uint k = 0; k < count; ++k) total += exp(float(source[first + k]) * 0.01 - top);
  for (uint k = 0; k < count; ++k) target[first + k] = uint(exp(float(source[first + k]) * 0.01 - top) / total * 99.0);
}"""


def first_and_later(bench, work, checksums, flags=(), env=None):
    """The first frame with no shader cache, and the later ones. Each play adds its checksum to the set."""
    def play(frames, more_env):
        command = vkplay(f"{work} --frames={frames}")
        if flags:
            result = bench.box.run(command, "--fail-on", "warn,loss", *flags, env=more_env)
        else:
            result = bench.box.call(command, env=more_env | (env or {}))
        checksums.add((frames, checksum(result.stdout)))
        return result.stdout

    return (Figure([field(play(1, UNCACHED), "total_ms") for _ in range(bench.repeats)], "ms"),
            Figure([field(play(21, {}), "median_frame_ms") for _ in range(bench.repeats)], "ms"))


def probes(bench):
    checksums = set()
    bare_first, bare = first_and_later(bench, WORK, checksums)
    for flags in ("--check bounds", "--check races", "--check hazards", "--check all", "--trace"):
        first, later = first_and_later(bench, WORK, checksums, flags.split())
        row(f"First frame of a reduction under `{flags}`, with no shader cache", first, f"bare: {bare_first}")
        row("Its later frames", f"{later}, {later.median / bare.median:.2f}x", f"bare: {bare}")
    if len(checksums) != 2:
        raise SystemExit(f"the probes changed the result: {checksums}")


def against_gpu_av(bench):
    stray = compile_shader(bench.box, "void main() { target[lane] = source[source.length() + lane]; }", name="stray")
    if "VUID-vkCmdDispatch-storageBuffers-06936" not in bench.box.call(vkplay(str(stray)), env=GPU_AV).stdout:
        raise SystemExit("GPU-AV didn't report a stray read, so it isn't on")
    softmax = compile_shader(bench.box, SOFTMAX, size="local_size_x = 64", name="softmax")
    for name, work in ("a reduction", WORK), ("a softmax", f"{softmax} --groups=64 --commands=4"):
        checksums = set()
        ours = first_and_later(bench, work, checksums, ["--check", "all"])
        peers = first_and_later(bench, work, checksums, env=GPU_AV)
        titles = f"First frame of {name} under `--check all`, with no shader cache", "Its later frames"
        for title, own, peer in zip(titles, ours, peers):
            row(title, f"{own}, {own.median / peer.median:.2f}x", f"GPU-AV: {peer}", "ahead", own.median < peer.median)
        if len(checksums) != 2:
            raise SystemExit(f"the checks changed the result: {checksums}")
