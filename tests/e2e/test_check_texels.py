"""--check bounds, for the coordinates of images and texel buffers."""

import pytest

from harness import stated
from probe_support import compile_shader, optimize
from stacks import CPU

pytestmark = pytest.mark.driver

IMAGES = """
layout(binding = 2, r32f) uniform image2D depth;
layout(binding = 5) uniform sampler2D mipmapped;
layout(binding = 6, r32ui) uniform uimageBuffer texels;
layout(binding = 7) uniform sampler2DArray layers[4];
"""
# Each access is at its last texel, but for that of thread N, which goes `PAST` further.
EDGES = IMAGES + """
float Read(sampler2D image, ivec2 at, int level) { return texelFetch(image, at, level).x; }  // parameter
#define AT(thread, last) (last + (lane == thread ? PAST : 0))
void main() {
  if (lane == 0) imageStore(depth, ivec2(3, AT(0, 14)), vec4(2));  // write
  float sum = imageLoad(depth, ivec2(-AT(1, 0), 0)).x;  // negative
  sum += texelFetch(mipmapped, ivec2(AT(2, 1), 0), 2).x;  // small level
  sum += texelFetch(mipmapped, ivec2(0), AT(3, 3)).x;  // level
  sum += texelFetchOffset(mipmapped, ivec2(AT(4, 5), 0), 0, ivec2(2, 0)).x;  // offset
  sum += texelFetch(layers[1], ivec3(0, 0, AT(5, 1)), 0).x;  // layer
  sum += Read(mipmapped, ivec2(0, AT(6, 7)), 0);
  if (lane == 7) sum += imageLoad(texels, AT(7, 63)).x;  // buffer
  if (lane == 8) imageAtomicAdd(texels, AT(8, 63), 0);  // atomic
  target[lane] = uint(sum + textureLod(mipmapped, vec2(5), 9).x);
}"""
STRAYS = [
    ("write", "warn", "write of depth: x=3 y=15 width=15 height=15"),
    ("negative", "error", "read of depth: x=-1 y=0 width=15 height=15"),
    ("small level", "error", "read of mipmapped: x=2 y=0 level=2 width=2 height=2 levels=4"),
    ("level", "error", "read of mipmapped: x=0 y=0 level=4 width=8 height=8 levels=4"),
    ("offset", "error", "read of mipmapped: x=8 y=0 width=8 height=8"),
    ("layer", "error", "read of layers[1]: x=0 y=0 layer=2 width=8 height=8 layers=2"),
    ("parameter", "error", "read of image: x=0 y=8 level=0 width=8 height=8 levels=4"),
    ("buffer", "error", "read of texels: x=64 width=64"),
    ("atomic", "error", "atomic write of texels: x=64 width=64")]


@CPU
def test_each_kind_of_coordinate_is_checked(box):
    shader = compile_shader(box, EDGES, "-g", "-DPAST=1")
    records = box.play(f"{shader} --more", "--check", "bounds").records
    assert [(record["thread"], record["line"], record["level"], record["message"]) for record in records] == [
        (thread, shader.line(mark), level, f"out-of-bounds {text} times=1")
        for thread, (mark, level, text) in enumerate(STRAYS)]


def test_the_last_texel_is_inside(box, play_unharmed):
    shader = compile_shader(box, EDGES, "-g", "-DPAST=0")
    optimize(box, shader)
    assert play_unharmed(f"{shader} --more", "--check", "all").records == []


HALVE = IMAGES + """
void main() {
  float nearest = 1e9;
  for (int corner = 0; corner < 4; ++corner) {
    ivec2 at = ivec2(gl_GlobalInvocationID.xy) * 2 + ivec2(corner & 1, corner >> 1);
    nearest = min(nearest, imageLoad(depth, at).x);  // read
  }
  target[lane] = uint(nearest);
}"""


@pytest.mark.parametrize("flag, level", [pytest.param("", "error", marks=CPU), ("--robust", "info")])
def test_halving_an_odd_image_reads_past_its_edge(box, play_unharmed, flag, level):
    shader = compile_shader(box, HALVE, size="local_size_x = 8, local_size_y = 8")
    records = play_unharmed(f"{shader} --more {flag}", "--check", "all").records
    assert [record["thread"] for record in records] == [i for i in range(64) if i % 8 == 7 or i // 8 == 7]
    assert {(record["line"], record["level"]) for record in records} == {(shader.line("read"), level)}
    assert all(15 in (stated(record)["x"], stated(record)["y"]) for record in records)
