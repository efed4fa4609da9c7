"""Narrowing checks and traces to one pixel of a program that draws frame after frame."""

import re

import pytest

from harness import wait_until
from live_support import compile_stage
from stacks import ONCE
from test_capture_filters import Program

pytestmark = [pytest.mark.asan, pytest.mark.driver]

RUN_CAP = 64  # With --max-findings 1.

# Draws 1 and 3 cover the target, from frame 2 on. The others cover nothing.
SOMETIMES = """
void main() {
  vec2 corner = vec2(gl_VertexIndex == 1 ? 3.0 : -1.0, gl_VertexIndex == 2 ? 3.0 : -1.0);
  gl_Position = vec4(push.command % 2u == 1u && push.frame >= 2u ? corner : vec2(9.0), 0.0, 1.0);
}"""
SHADE = """
uint Twice(uint x) { return 2u * x; }
void main() {
  debugPrintfEXT("shading");
  target[0] = Twice(push.command) + Twice(0u);
}"""
ALWAYS_NAN = "void main() { float zero = float(source[0]); target[0] = floatBitsToUint(zero / zero); }"


def drawing(box, fragment):
    return f"{compile_stage(box, 'it.vert', SOMETIMES)} {compile_stage(box, 'it.frag', fragment)} --draw=16,16"


def traced(box, *filters):
    return sorted({(step["frame"], step["dispatch"]) for step in box.json("trace", *filters)})


def headings(box):
    return re.findall(r"^dispatch.*(?=: fragment shader main$)", box.cli("trace").stdout, re.M)


@ONCE
@pytest.mark.tsan
def test_set_makes_room_for_more_findings(box):
    program = Program(box, f"{drawing(box, ALWAYS_NAN)} --commands=20 --in-flight=3", "--check", "nan",
                      "--max-findings", "1")
    wait_until(lambda: box.count() == RUN_CAP, "the first draws have spent the run's cap")
    assert box.count("--pixel", "13,14") == 0
    for times in (1, 2):
        box.cli("set", "--pixel", "13,14")
        wait_until(lambda: box.count("--pixel", "13,14") >= times * RUN_CAP, "the pixel has findings")
    program.go_on()
    program.kill()
    assert (box.count(), box.count("--pixel", "13,14")) == (3 * RUN_CAP, 2 * RUN_CAP)


@ONCE
def test_set_makes_room_for_more_hazards(box):
    program = Program(box, "reduce_max.spv --ping-pong --no-barriers --commands=41", "--check", "hazards",
                      "--max-findings", "1")
    before = box.count()
    box.cli("set", "--all")
    program.go_on()
    program.kill()
    assert box.count() == 2 * before > 0


@pytest.mark.parametrize("mode", ["", "--in-flight=4 --wait-before-signal"])
def test_a_pixel_is_traced_in_every_draw_of_the_first_frame_that_covers_it(box, mode):
    played = box.play(f"{drawing(box, SHADE)} --commands=4 --frames=8 {mode}", "--trace", "--pixel", "3,4")
    assert traced(box) == [(2, 9), (2, 11)]
    assert headings(box) == ["dispatch 9, pixel 3,4", "dispatch 11, pixel 3,4"]
    assert box.count("--grep", "^shading") == 12, "printfs aren't held back"
    assert "first frame that covers the pixel" in played.result.stderr


@ONCE
@pytest.mark.tsan
def test_each_set_traces_the_pixel_in_one_whole_frame(box, display):
    """A frame is two submits."""
    program = Program(box, f"{drawing(box, SHADE)} --commands=4 --present", "--trace", "--off")
    pixels = ["1,1", "2,2", "3,3"]
    for pixel in pixels:
        box.cli("set", "--pixel", pixel)
        program.go_on()
    program.kill()
    for pixel in pixels:
        draws = traced(box, "--pixel", pixel)
        frame = draws[0][0]
        assert draws == [(frame, 8 * frame + place) for place in (1, 3, 5, 7)]


def test_each_fragment_of_a_draw_has_its_own_heading(box):
    box.play(f"{drawing(box, SHADE)} --commands=2 --frames=3 --draw-instances=2", "--trace", "--pixel", "3..4,4")
    found = [re.sub(r" \(.*", "", heading) for heading in headings(box)]
    if not any("mixed" in heading for heading in found):  # A GPU may run the two at once.
        assert found == [f"dispatch 5, pixel {x},4, fragment {n} of 2" for x in (3, 4) for n in (1, 2)]
        assert [table.count("OpStore target") for table in box.cli("trace").stdout.split("\n\n")] == [1] * 4

    box.play("paint.vert.spv paint.sample.frag.spv --draw=4,4 --samples=4", "--trace", "--pixel", "1,1")
    assert [re.search(r"fragment (\d) of 4 \(.*sample (\d)", heading).groups() for heading in headings(box)] == [
        (str(sample + 1), str(sample)) for sample in range(4)]
