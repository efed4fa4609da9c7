"""How long the driver takes to compile shaders with many accesses under --check bounds."""

from harness import checksum, vkplay
from measuring import UNCACHED, Figure, field, row

HEAD = """#version 460
#extension GL_EXT_buffer_reference : require
layout(local_size_x = 8) in;
layout(binding = 0) readonly buffer Source { uint source[]; };
layout(binding = 1) buffer Result { uint result[]; };
"""
STORES = HEAD + "void main() {\n  uint at = gl_LocalInvocationIndex * 2048;\n" + (
    "  result[at] = source[at] + 1; ++at;\n" * 512) + "}\n"
ADDRESSES = HEAD + """layout(buffer_reference, buffer_reference_align = 4) buffer Words { uint words[]; };
layout(push_constant) uniform Push { uint command; uint frame; Words table; };
void main() {
  uint at = gl_LocalInvocationIndex * 2048, sum = 0;
""" + "  sum += table.words[++at];\n" * 40 + "  result[gl_LocalInvocationIndex] = sum;\n}\n"


def first_frames(bench, text, options=""):
    """Returns the figures under the check and bare."""
    source, module = bench.box.folder / "accesses.comp", bench.box.folder / "accesses.spv"
    source.write_text(text)
    bench.box.call(["glslangValidator", "-V", "-g", "--target-env", "vulkan1.2", source, "-o", module])
    command = vkplay(f"{module} {options}")
    ours, bare = [], []
    for _ in range(bench.repeats):
        bare.append(bench.box.call(command, env=UNCACHED).stdout)
        ours.append(bench.box.run(command, "--check", "bounds", "--fail-on", "findings,loss", env=UNCACHED).stdout)
    if len({checksum(output) for output in ours + bare}) != 1:
        raise SystemExit("the check changed the result")
    return [Figure((field(output, "total_ms") for output in outputs), "ms") for outputs in (ours, bare)]


def compile_checks(bench):
    ours, bare = first_frames(bench, STORES)
    row("First frame of 512 buffer reads and writes under `--check bounds`, with no shader cache",
        f"{ours}, {ours.median / bare.median:.1f}x", f"bare: {bare}", "4×", ours.median <= 4 * bare.median)
    ours, bare = first_frames(bench, ADDRESSES, "--push-address")
    row("The same for 40 reads by device address", f"{ours}, {ours.median / bare.median:.1f}x", f"bare: {bare}")
