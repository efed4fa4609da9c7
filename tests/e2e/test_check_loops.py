"""--check loops. Only lavapipe gets a loop that is truly endless."""

import pytest

from harness import STACK, stated
from probe_support import compile_shader, optimize
from stacks import CURRENT, LAVAPIPE

pytestmark = pytest.mark.driver

MARCH = """
void main() {
  float start = source[lane] == 5 ? 3e7 : 0.0;
  uint steps = 0;
  for (float at = START; at < START + 8.0; at += 0.25) ++steps;  // march
  target[lane] = steps;
}"""

# Thread N runs shape N. Each loop would end at `far` rounds, unless it has no exit.
SHAPES = """
uint Search(uint far) { for (uint i = 0;; ++i) if (source[i % 64] + i > far) return i; }  // returns
uint Sum(uint count) { uint sum = 0; for (uint i = 0; i < count; ++i) sum += source[i % 64]; return sum; }
uint Spin() { for (;;) atomicAdd(target[60], 1); return 0; }  // no exit
void main() {
  uint far = FAR, i = 0, found = 0;
  if (lane == 0) { do { found += source[i % 64]; } while (++i < far); }  // do
  if (lane == 1) while (true) { if (source[++i % 64] > 9) { found = i * 3; if (i > far) break; } }  // inner break
  if (lane == 2) for (;;) { if (++i % 2 == 0) continue; if (i > far) { found = i; break; } }  // continue
  if (lane == 3) found = Search(far);
  if (lane == 4) for (; i < far; ++i) found += Sum(source[50]);  // around a call
  if (lane == 5) for (uint k = 0; k < source[40]; ++k)
    for (i = 0; i < far; ++i) found += source[i % 64];  // inner
  if (lane == 6) for (; i < far; ++i)  // outer
    for (uint k = 0; k < source[90]; ++k) found += source[k];
  if (lane == 7) for (;;) switch (++i / far) { case 0: found += i; break; default: target[7] = 1; return; }  // switch
  if (lane == 8 && far == ~0u) found = Spin();
  if (lane == 9) for (; i < source[100]; ++i) found += i;
  if (lane == 10) for (; i < source[30]; ++i) found += Sum(source[30]);
  target[32 + lane] = found;
  target[lane] = 1;
}"""
MARKS = ["do", "inner break", "continue", "returns", "around a call", "inner", "outer", "switch", "no exit"]


def named(played):
    assert all((record["check"], record["level"]) == ("loops", "error") for record in played.records)
    return {record["thread"]: record["line"] for record in played.records}


@LAVAPIPE
def test_a_march_that_never_ends_is_named_with_no_flag(box, play_unharmed):
    shader = compile_shader(box, MARCH, "-g", "-DSTART=start", size="local_size_x = 8")
    played = box.play(str(shader), "--check", "all")
    assert named(played) == {5: shader.line("march")}
    assert stated(played.records[0])["rounds"] == (65_001 if STACK == "debian" else 1_000_001)
    mended = compile_shader(box, MARCH, "-g", "-DSTART=0.0", size="local_size_x = 8")
    assert play_unharmed(str(mended), "--check", "all").records == []


@pytest.mark.parametrize("far, is_optimized", [
    ("20000u", False), pytest.param("~source[0]", True, marks=LAVAPIPE),
    pytest.param("~source[0]", False, marks=pytest.mark.stacks("modern"))])
def test_every_shape_of_loop_is_named_and_left(box, far, is_optimized):
    shader = compile_shader(box, SHAPES, "-g", f"-DFAR={far}")
    if is_optimized:
        optimize(box, shader)
    box.cli("instrument", shader, box.folder / "out.spv", "--trace", "--check", "all")
    box.call(["spirv-val", "--target-env", "vulkan1.1", box.folder / "out.spv"])
    marks = MARKS[:-1] if far == "20000u" else MARKS
    played = box.play(str(shader), "--check", "loops", "--max-rounds", "100")
    assert named(played) == {thread: shader.line(mark) for thread, mark in enumerate(marks)}
    rounds = {record["thread"]: stated(record)["rounds"] for record in played.records}
    assert rounds[0] == rounds[5] == 101 and rounds[6] == 1600 // 92 + 1


@CURRENT
def test_loops_within_the_limit_keep_their_results(box, play_unharmed):
    shader = compile_shader(box, SHAPES, "-g", "-DFAR=source[70]")
    optimize(box, shader)
    assert play_unharmed(str(shader), "--check", "loops", "--max-rounds", "500").records == []


@LAVAPIPE
def test_a_workgroup_leaves_a_loop_with_a_barrier_together(box):
    shader = compile_shader(box, """
        void Wait() { barrier(); }
        void main() {
          uint rounds = 0, sum = 0;
          while (source[++rounds % 64] < 64) {  // barrier
            if (lane == 3) for (uint i = 0; i < source[90]; ++i) sum += source[i];
            Wait();
          }
          debugPrintfEXT("rounds=%u sum=%u", rounds, sum);
        }""")
    records = box.play(str(shader), "--check", "loops,races", "--max-rounds", "100").records
    assert [stated(record)["rounds"] for record in records if "check" not in record] == [102] * 16
    assert [(record["check"], record["line"]) for record in records if "check" in record] == [
        ("loops", shader.line("barrier"))] * 16
