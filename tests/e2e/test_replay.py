"""The debugger's values and places, on every driver and with each kind of debug information."""

import itertools
import os
import random
import re

import pytest

from debug_support import answers, debug, lines
from harness import vkplay
from probe_support import PREAMBLE, compile_shader, optimize
from random_shaders import RandomShader
from stacks import FULL

pytestmark = [pytest.mark.driver, pytest.mark.asan]

# The first five have every kind of statement among them. tests/extended asks for more.
CASES = [(36, "-g"), (35, "-gVS"), (38, "-gVS"), (20, "-gVS -O"), (38, "-gVS -O"),
         *itertools.product(range(100, 100 + int(os.environ.get("SHADERLOG_RANDOM_SHADERS", 0))), ["-gVS", "-gVS -O"])]


def stops_in(output):
    """The line and the locals at each stop of a script that asks for `info locals` after every step."""
    stops = []
    for line in output.splitlines():
        if place := re.match(r"it\.comp:(\d+)", line):
            stops.append((int(place[1]), {}))
        elif line.startswith("the end of the trace"):
            stops.append((0, {}))
        elif variable := re.fullmatch(r"(\w+) = (.*)", line):
            stops[-1][1][variable[1]] = variable[2]
    return stops


def walk(box, thread, steps):
    """The stops on the way to the end, and those on the way back."""
    forward = stops_in(debug(box, "info locals;step;" * steps, "--thread", thread).stdout)
    count = [line for line, _ in forward].index(0)
    backward = stops_in(debug(box, "continue;" + "reverse-step;info locals;" * count, "--thread", thread,
                              "--dispatch", "0").stdout)
    return forward[:count], backward[2:]


def numbers(text):
    """The scalars of a value. A vector or an array that has no value counts as two."""
    return re.findall(r"(?<!\w)\d+|<[^>]*>", re.sub(r"\b(?:v|list) = (<[^>]*>)", r"\1 \1", text))


# Lavapipe 22 takes minutes to compile a trace of this size.
@pytest.mark.stacks("swiftshader", "modern", "gpu")
@pytest.mark.parametrize("seed, build", CASES)
def test_every_variable_at_every_step_is_the_models(box, seed, build):
    model = RandomShader(random.Random(seed), PREAMBLE.count("\n") + 2)
    shader = compile_shader(box, model.text(), build.split()[0])
    if build.endswith("-O"):
        optimize(box, shader)
    box.run(vkplay(str(shader)), "--trace", "--thread", "5,6")
    for thread in (5, 6):
        expected = [(step.line, step.variables) for step in model.run(thread)]
        forward, backward = walk(box, thread, 2 * len(expected) + 4)
        assert backward == forward[::-1]
        # Some compilers add stops at a function's braces.
        shown = [stop for stop in forward if stop[0] in model.statement_lines]
        if build.endswith("-O"):
            assert_is_part_of(shown, expected)
            assert seed >= 100 or any(text[0] != "<" for _, variables in shown for text in variables.values())
        else:
            assert shown == expected, model.text()


def assert_is_part_of(shown, expected):
    """An optimizer drops statements and values, but those that are left must be the model's, in its order."""
    def agrees(text, wanted):
        return text.startswith("<") or all(part.startswith("<") or part == value
                                           for part, value in zip(numbers(text), numbers(wanted), strict=True))

    rest = iter(expected)
    for line, variables in shown:
        assert any(line == other and all(name in wanted and agrees(text, wanted[name])
                                         for name, text in variables.items())
                   for other, wanted in rest), (line, variables)


COMPUTE = """shared uint tile[16];
struct Light { vec2 colour; float power; };
float shade(Light light, float k) {
  if (k > 1.0)
    return 9.0;
  return light.power * k;
}
void main() {
  tile[lane] = source[lane] * 2u;
  barrier();
  Light light = Light(vec2(1.0, 2.0), float(tile[15u - lane]));
  float sum = 0.5;
  for (int i = 0; i < 3; i++) {
    sum += shade(light, float(i));
  }
  target[lane] = uint(sum);
}"""


def test_a_script_gives_one_text_for_a_compute_shader(box):
    box.run(vkplay(str(compile_shader(box, COMPUTE))), "--trace", "--workgroup", "0,0,0")
    script = """break it.comp:12 if k == 1;continue;backtrace;up;print sum * 2;down;finish;next;delete;watch sum;
        continue;why sum;reverse-continue;reverse-next;step;step;reverse-finish;thread 5;print light.colour.yx;
        print tile;list 12"""
    assert answers(box, script, "--thread", "3") == lines("""
        breakpoint 1 at it.comp:12
        breakpoint 1
        in shade(light={colour = (1, 2), power = 24}, k=1)
        it.comp:12  if (k > 1.0)
        #0  shade(light={colour = (1, 2), power = 24}, k=1) at it.comp:12
        #1  main() at it.comp:22
        in main()
        it.comp:22  sum += shade(light, float(i));
        sum * 2 = 1
        in shade(light={colour = (1, 2), power = 24}, k=1)
        it.comp:12  if (k > 1.0)
        returned 24
        in main()
        it.comp:22  sum += shade(light, float(i));
        it.comp:21  for (int i = 0; i < 3; i++) {
        watchpoint 2 on sum
        watchpoint 2: sum goes from 24.5 to 33.5
        it.comp:21  for (int i = 0; i < 3; i++) {
        sum = 33.5
          sum = 33.5, at it.comp:22  sum += shade(light, float(i));
            shade() = 9, at it.comp:13  a constant
            sum = 24.5, at it.comp:22  sum += shade(light, float(i));
              shade() = 24, at it.comp:14  return light.power * k;
                k = 1, at it.comp:22  sum += shade(light, float(i));
                  i = 1, at it.comp:21  for (int i = 0; i < 3; i++) {
                    i = 0, at it.comp:21  a constant
                light.power = 24, at it.comp:19  Light light = Light(vec2(1.0, 2.0), float(tile[15u - lane]));
                  tile[12] = 24 in thread 12, at it.comp:17  tile[lane] = source[lane] * 2u;
                    source[12] = 12 in thread 12, at it.comp:17  read from a buffer
              sum = 0.5, at it.comp:22  sum += shade(light, float(i));
                shade() = 0, at it.comp:14  return light.power * k;
                  k = 0, at it.comp:22  sum += shade(light, float(i));
                sum = 0.5, at it.comp:20  a constant
        watchpoint 2: sum goes from 33.5 to 24.5
        it.comp:22  sum += shade(light, float(i));
        it.comp:22  sum += shade(light, float(i));
        in shade(light={colour = (1, 2), power = 24}, k=2)
        it.comp:12  if (k > 1.0)
        it.comp:13  return 9.0;
        in main()
        it.comp:22  sum += shade(light, float(i));
        dispatch 0, thread 5: compute shader main
        in main()
        it.comp:22  sum += shade(light, float(i));
        light.colour.yx = (2, 1)
        tile = {[10] = 20}
             7  #define lane gl_LocalInvocationIndex
             8  layout(local_size_x = 16) in;
             9  shared uint tile[16];
            10  struct Light { vec2 colour; float power; };
            11  float shade(Light light, float k) {
            12    if (k > 1.0)
            13      return 9.0;
            14    return light.power * k;
            15  }
            16  void main() {
    """)


FRAGMENT = """#version 450
layout(location = 0) out vec4 colour;
void main() {
  vec2 uv = gl_FragCoord.xy * 0.25;
  if (uv.x > 0.5)
    discard;
  colour = vec4(uv, 0.0, 1.0);
}
"""


def test_a_script_gives_one_text_for_a_fragment_shader(box):
    (box.folder / "it.frag").write_text(FRAGMENT)
    box.call(["glslangValidator", "-V", "-g", "it.frag", "-o", "it.spv"], cwd=box.folder)
    box.run(vkplay(f"triangle.vert.spv {box.folder}/it.spv --draw=4,3"), "--trace", "--pixel", "1..2,1")
    script = "next;next;lanes uv;why uv.y;thread 2,1;continue;reverse-step"
    assert answers(box, script, "--stage", "fragment") == lines("""
        it.frag:5  if (uv.x > 0.5)
        it.frag:7  colour = vec4(uv, 0.0, 1.0);
        pixel 1,1: uv = (0.375, 0.375)
        pixel 2,1: doesn't get here
        uv.y = 0.375
          uv.y = 0.375, at it.frag:4  vec2 uv = gl_FragCoord.xy * 0.25;
            gl_FragCoord.y = 1.5, at it.frag:4  an input
        that thread doesn't get to this place, so it is at its start
        dispatch 0, pixel 2,1: fragment shader main
        in main()
        it.frag:4  vec2 uv = gl_FragCoord.xy * 0.25;
        the end of the trace, after it.frag:6: the fragment is discarded
        it.frag:6  discard;
    """)


def test_a_large_composite_is_there_whole(box):
    shader = compile_shader(box, """layout(binding = 0) buffer Rows { uint row[100]; } rows;
void main() {
  uint copy[100] = rows.row;
  copy[98] = 7u;
  uint again[100] = copy;
  target[lane] = again[lane];
}""")
    box.run(vkplay(f"{shader} --words=128"), "--trace")
    assert answers(box, "continue;print again;why again[99]")[1:] == [
        f"again = {[*range(98), 7, 99]}", "again[99] = 99", "  rows.row[99] = 99, at it.comp:11  read from a buffer"]
    assert "97, 98, 99" in box.cli("trace").stdout


def test_specialization_constants_have_their_values(box):
    shader = compile_shader(box, """layout(constant_id = 0) const uint width = 1u;
shared uint tile[width];
void main() {
  tile[width - 1u] = lane + width;
  target[lane] = tile[width - 1u];
}""", size="local_size_x = 1")
    box.run(vkplay(f"{shader} --local-size=8"), "--trace")
    assert answers(box, "print width;next;print tile")[::2] == ["width = 8", "tile = {[7] = 8}"]


@FULL
def test_narrow_and_wide_types_keep_their_values(box):
    shader = compile_shader(box, """void main() {
  int8_t small = int8_t(source[3]) - int8_t(9);
  f16vec2 halves = f16vec2(source[3], 0.25hf);
  uint64_t wide = uint64_t(source[3]) << 40;
  mat2 m = mat2(source[2]);
  target[lane] = uint(small) + uint(halves.x) + uint(wide >> 40) + uint(m[1][1]);
}""")
    box.run(vkplay(str(shader)), "--trace")
    assert answers(box, "continue;info locals;print wide + small")[1:] == [
        "halves = (3, 0.25)", "m = [(2, 0), (0, 2)]", "small = -6", f"wide = {3 << 40}",
        f"wide + small = {(3 << 40) - 6}"]


def test_a_finding_opens_where_it_happened_and_why_stops_at_the_nan(box):
    shader = compile_shader(box, """float ratio(float a, float b) { return a / b; }
void main() {
  float sum = 0.0;
  for (uint i = 0u; i < 4u; i++) {
    float gap = float(source[i]) - 2.0;
    sum += ratio(gap, float(source[i + 4u]) - 6.0);  // A driver may fold x / x.
  }
  vec2 result = vec2(1.0, sqrt(sum));
  target[lane] = floatBitsToUint(result.y);
}""")
    box.run(vkplay(str(shader)), "--trace", "--check", "nan")
    said = debug(box, "up;print i;continue;why result", "--site", "it.comp:9").stdout.splitlines()
    assert said[1].startswith("warn: OpFDiv made a NaN") and said[2] == "in ratio(a=0, b=0)" and "i = 2" in said
    assert said[-2:] == ["        ratio() = nan, at it.comp:9  float ratio(float a, float b) { return a / b; }",
                         "          OpFDiv made the NaN from 0 and 0"]


def test_without_debug_information_it_steps_by_instruction(box):
    shader = compile_shader(box, "void main() { target[lane] = source[lane] * 3u; }")
    box.call(["spirv-opt", "--strip-debug", shader, "-o", shader])
    box.run(vkplay(str(shader)), "--trace", "--thread", "2")
    product = re.search(r"(%\d+) = OpIMul", box.cli("trace").stdout)[1]
    said = answers(box, f"break {product};continue;print {product};next;print {product};why {product};reverse-next")
    assert said[2].startswith(f"main  {product} = OpIMul") and said[-1] == said[2]
    assert said[3] == f"{product} = <unset>" and said[5] == f"{product} = 6"
    assert "set0_binding0[2] = 2, at main  read from a buffer" in said[-3]
