"""What each stack's own glslang emits: its debug information, and instructions newer than our SPIR-V headers."""

import re

import pytest

from harness import SOURCE, WORKLOADS
from probe_support import compile_shader
from stacks import CURRENT

pytestmark = pytest.mark.driver

SHADERS = SOURCE / "tests/workloads/shaders"
# For a test of the current glslang and spirv-val that runs no shader.
CURRENT_TOOLS = pytest.mark.stacks("modern")
EVERY_PROBE = ["--trace", "--check", "all,overflow"]
# Lavapipe has 8 x 8 matrices, and no real GPU does.
MATRICES = pytest.mark.stacks("modern")
# NVIDIA's 580 driver has no heaps.
UNTYPED = pytest.mark.stacks("modern")
TILE = """#extension GL_KHR_memory_scope_semantics : require
#extension GL_KHR_cooperative_matrix : require
#define Tile coopmat<uint, gl_ScopeSubgroup, 8, 8, gl_MatrixUseAccumulator>
"""


def compile_workload(box, source, *flags):
    module = box.folder / f"{source}.spv"
    box.call(["glslangValidator", "-V", "--target-env", "vulkan1.1", *flags, source, "-o", module], cwd=SHADERS)
    return module


def compile_current(box, source):
    """One of the shaders that Debian's tools can't compile."""
    module = box.folder / f"{source}.spv"
    tool = ["spirv-as"] if source.endswith(".spvasm") else ["glslangValidator", "-V", "-g"]
    box.call([*tool, "--target-env", "vulkan1.3", source, "-o", module], cwd=SHADERS / "current")
    return module


def rewrite(box, module, *flags):
    """Validates the rewritten module. Returns its disassembly, and the command's notices."""
    out = box.folder / "rewritten.spv"
    notices = box.cli("instrument", module, out, *flags).stderr
    box.call(["spirv-val", "--target-env", "vulkan1.3", out])
    return box.call(["spirv-dis", out]).stdout, notices


@CURRENT_TOOLS
def test_every_workload_keeps_its_lines_and_stays_valid_with_the_current_glslang(box):
    def logging_lines(module):
        return set(re.findall(r"\\l(\d+): [^\\]*(?:printf|Printf|SHADERLOG_)", box.cli("cfg", module).stdout))

    workloads = [line.split(";") for line in (WORKLOADS / "shaders.list").read_text().splitlines()]
    compared = 0
    for name, source, *flags in workloads:
        if source.endswith(".spvasm") or "-gV" in flags:
            continue
        module = box.folder / f"{name}.spv"
        box.call(["glslangValidator", "-V", "-gVS", *flags, source, "-o", module], cwd=SHADERS)
        box.cli("instrument", module, module.with_suffix(".out"), *EVERY_PROBE)
        box.call(["spirv-val", "--target-env", "vulkan1.3", module.with_suffix(".out")])
        expected = logging_lines(WORKLOADS / module.name)
        assert logging_lines(module) == expected, name
        compared += bool(expected)
    assert compared >= 50


@CURRENT_TOOLS
@pytest.mark.parametrize("source, skipped", [
    ("abort.comp", None), ("heap.comp", "a descriptor heap"), ("matrices.comp", "decodes tensors"),
    ("tensors.comp", "a tensor's coordinates"), ("untyped.spvasm", "an untyped pointer"),
    ("vectors.comp", "the extent of a cooperative vector")])
def test_newer_instructions_stay_valid_under_each_pass(box, source, skipped):
    module = compile_current(box, source)
    printf_only, notices = rewrite(box, module)
    assert "DebugPrintf" not in printf_only and not notices
    for flags in ["--trace"], ["--check", "bounds"], ["--check", "nan"], ["--check", "races"]:
        assert len(rewrite(box, module, *flags)[0]) > len(printf_only), f"{flags} added nothing"
    for push_bytes in 128, 256:
        text, notices = rewrite(box, module, *EVERY_PROBE, "--push-bytes", push_bytes)
        assert "%push" not in text[text.index("= OpFunction "):], "it still reads the old push constants"
        assert skipped in notices if skipped else not notices
        assert "malformed" not in notices


@CURRENT_TOOLS
def test_an_invocation_logs_its_findings_before_it_aborts(box):
    text, _ = rewrite(box, compile_current(box, "abort.comp"), "--check", "bounds")
    assert re.findall(r"(Op\w+).*\n\s*OpAbortKHR", text) == ["OpFunctionCall"] * 2


@pytest.mark.parametrize("flag", ["-g", "-gV", "-gVS"])
def test_each_kind_of_debug_information_gives_files_and_lines(box, play_unharmed, flag):
    played = play_unharmed(str(compile_workload(box, "hello.comp", flag)))
    assert {(record["file"], record["line"]) for record in played.records} == {("hello.comp", 11)}


@CURRENT
def test_graphics_stages_have_lines_under_every_probe(box, play_unharmed):
    vertex, fragment = (compile_workload(box, source, "-gVS") for source in ("paint.vert", "paint.frag"))
    played = play_unharmed(f"{vertex} {fragment} --draw=4,3", *EVERY_PROBE)
    printed = {(record["file"], record["line"]) for record in played.records if "op" not in record}
    assert printed == {("paint.frag", 25), ("paint.vert", 15)}
    assert "debugPrintfEXT(" not in played.result.stderr and "tag + push.command" in box.cli(
        "trace", "--stage", "fragment").stdout


@MATRICES
def test_a_matrix_costs_the_checks_only_its_own_instructions(box):
    shader = compile_shader(box, TILE + """
void main() {
  Tile tile;
  coopMatLoad(tile, source, 0, 8, gl_CooperativeMatrixLayoutRowMajor);
  tile[0] += 1;
  coopMatStore(tile, target, 0, 8, gl_CooperativeMatrixLayoutRowMajor);
  target[100 + lane] = source[100 + lane];
  if (lane == 3) target[1 << 20 | source[0]] = 1;  // stray
}""", "-g", "--target-env", "vulkan1.3", size="local_size_x = 8")
    played = box.play(f"{shader} --commands=2 --ping-pong --no-barriers", *EVERY_PROBE)
    assert "malformed" not in played.result.stderr + str(box.json("shaders"))
    found = {(record["check"], record["line"]) for record in played.records if "check" in record}
    assert ("bounds", shader.line("stray")) in found and "hazards" in {check for check, _ in found}


@MATRICES
@pytest.mark.parametrize("flags", [[], EVERY_PROBE])
def test_a_function_that_is_only_an_operand_prints_and_reads_push_constants(box, play_unharmed, flags):
    shader = compile_shader(box, TILE + """#extension GL_NV_cooperative_matrix2 : require
layout(push_constant) uniform Push { uint command; };
uint shift(const in uint row, const in uint column, const in uint value) {
  debugPrintfEXT("element %u %u %u", row, column, command);
  return value + command + row;
}
void main() {
  Tile tile = Tile(1);
  coopMatPerElementNV(tile, tile, shift);
  coopMatStore(tile, target, 0, 8, gl_CooperativeMatrixLayoutRowMajor);
  debugPrintfEXT("stored");
}""", "-g", "--target-env", "vulkan1.3", size="local_size_x = 8")
    messages = [record["message"] for record in play_unharmed(f"{shader} --commands=2", *flags).records]
    assert {message for message in messages if message.startswith("element")} == {
        f"element {row} {column} {command}" for row in range(8) for column in range(8) for command in range(2)}
    assert messages.count("stored") == 16


@UNTYPED
def test_bounds_are_checked_in_a_buffer_from_a_heap(box, play_unharmed):
    shader = compile_shader(box, """#extension GL_EXT_descriptor_heap : require
layout(descriptor_heap, descriptor_stride = 256) buffer Words { uint words[]; } heap[];
layout(push_constant) uniform Push { uint command; layout(offset = 252) uint last; };
void main() {
  heap[1].words[lane] = heap[0].words[lane] + last;
  debugPrintfEXT("%u %x", heap[0].words[lane], last);
  if (lane == 3 && command == 1) heap[1].words[1 << 20] = 1;  // stray
}""", "-g", "--target-env", "vulkan1.3")
    line = f"{shader} --descriptors=heap --push=all"
    records = play_unharmed(line, *EVERY_PROBE).records
    assert {record["message"] for record in records if "op" not in record} == {f"{i} c0ffee" for i in range(16)}
    (found,) = [record for record in box.play(f"{line} --commands=2", "--check", "bounds").records if "check" in record]
    assert (found["line"], found["thread"]) == (shader.line("stray"), 3) and "index=1048576" in found["message"]


@UNTYPED
@pytest.mark.parametrize("flags", [[], EVERY_PROBE])
def test_push_constants_are_read_through_untyped_pointers(box, play_unharmed, flags):
    played = play_unharmed(f"{compile_current(box, 'untyped_tail.spvasm')} --push=all --commands=2", *flags)
    assert [record["message"] for record in played.records if "op" not in record and "check" not in record] == [
        "command=0 last=c0ffee", "command=1 last=c0ffee"]
