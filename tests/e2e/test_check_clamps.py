"""--check bounds, for the indices that Tint and naga clamp."""

import pytest

from harness import stated
from probe_support import compile_shader
from stacks import ONCE
from test_wgsl import FOLDER, on_wgpu

pytestmark = pytest.mark.driver

# By thread: the line's mark, the index and the length.
STRAYS = [("write", 8, 8), ("negative", -1, 8), ("row", 2, 2), ("component", 3, 3), ("buffer", 104, 8)]
# SwiftShader lacks robustBufferAccess2, so only there are indices into buffers clamped.
RUNTIMES = pytest.mark.stacks("modern", "swiftshader")


def strays(box, command):
    box.run([*command, "strays.wgsl"], "--check", "bounds")
    records = box.json("query")
    assert [(record["thread"], stated(record)["index"], stated(record)["length"]) for record in records] == [
        (thread, index, length) for thread, (_, index, length) in enumerate(STRAYS)]
    return records


@RUNTIMES
def test_naga_s_clamps_are_seen_through(box):
    records = strays(box, on_wgpu())
    lines = (FOLDER / "strays.wgsl").read_text().split("\n")
    assert [lines[record["line"] - 1].partition("// ")[2] for record in records] == [mark for mark, _, _ in STRAYS]
    assert (records[0]["level"], records[0]["message"]) == (
        "error", "out-of-bounds write of tile, which naga clamped: index=8 length=8 times=1")


@RUNTIMES
def test_tint_s_clamps_are_seen_through(box):
    first = strays(box, ["node", FOLDER / "on_dawn.mjs"])[0]
    assert (first["level"], first["message"]) == (
        "warn", "out-of-bounds write of tile, which Tint or a min() clamped: index=8 length=8 times=1")


@ONCE
def test_the_same_clamp_in_glsl_is_the_author_s(box, play_unharmed):
    shader = compile_shader(box, "void main() { target[lane] = source[min(~lane, uint(source.length()) - 1u)]; }")
    assert play_unharmed(str(shader), "--check", "bounds").records == []
