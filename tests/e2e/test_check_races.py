"""--check races on buffers, atomics and cooperative matrices, its scope, and --workgroup last."""

import re

import pytest

from probe_support import compile_shader, optimize
from stacks import CPU, FULL, ONCE

pytestmark = pytest.mark.driver

MATRICES = pytest.mark.stacks("modern")  # They have the shape that lavapipe supports.
SEMANTICS = "#extension GL_KHR_memory_scope_semantics : require\n"
COHERENT = """layout(binding = 1) coherent buffer State { uint count; uint lock; uint flags[16]; uint sums[]; };
#define me gl_GlobalInvocationID.x
#define group gl_WorkGroupID.x
"""


def race_shader(box, code, *flags, size="local_size_x = 16"):
    return compile_shader(box, SEMANTICS + COHERENT + code, *flags, size=size)


def marked_lines(shader):
    return {text.rpartition("// ")[2]: number for number, text in enumerate(shader.lines, 1) if "// " in text}


def races_by_mark(shader, records):
    """The text of each finding above info, with marks in place of lines, and N in place of other numbers."""
    marks = {f"it.comp:{number}": mark for mark, number in marked_lines(shader).items()}
    return {re.sub(r"it\.comp:\d+|\b\d+", lambda found: marks.get(found[0], "N"), record["message"])
            for record in records if record["level"] != "info"}


def test_an_update_in_place_races_and_one_from_another_buffer_does_not(box):
    code = """void main() {
      uint around = BEFORE[(me + 255) % 256] + BEFORE[(me + 1) % 256];  // read
      target[me] = around + 1;  // write
    }"""
    shader = race_shader(box, code, "-g", "-DBEFORE=target", size="local_size_x = 64")
    records = box.play(f"{shader} --groups=4", "--check", "all", "--fail-on", "findings", status=1).records
    assert races_by_mark(shader, records) == {
        f"race on target[N]: thread N reads it at read and thread N writes it at write, {cause}"
        for cause in ("with no barrier between", "in workgroups that nothing orders")}
    for record in records:
        element, reader, writer = record["args"]
        assert (record["line"], record["thread"]) == (shader.line("read"), reader)
        assert element == writer and (reader - writer) % 256 in (1, 255)

    mended = race_shader(box, code, "-g", "-DBEFORE=source", size="local_size_x = 64")
    assert box.play(f"{mended} --groups=4", "--check", "all").records == []


# Each function is sound, and lacks its fences or barriers if BROKEN is defined. Each has memory of its own.
PATTERNS = """
#ifdef BROKEN
#define UNLESS_BROKEN(code)
#else
#define UNLESS_BROKEN(code) code
#endif
shared uint masks[16], total, tile[16];

void Neighbours() {
  target[1000 + me] = me;  // give
  UNLESS_BROKEN(memoryBarrierBuffer());
  barrier();
  target[1100 + me] = target[1000 + (me ^ 1)];  // take
}
void Append() {
  target[1300 + atomicAdd(target[1200], 1)] = me;  // reserve
  UNLESS_BROKEN(
      controlBarrier(gl_ScopeWorkgroup, gl_ScopeWorkgroup, gl_StorageSemanticsBuffer, gl_SemanticsAcquireRelease));
  target[1500 + me] = target[1200];  // count
}
void ClearThenAccumulate() {
  atomicStore(masks[lane], 0u, gl_ScopeWorkgroup, 0, 0);  // clear
  UNLESS_BROKEN(barrier());
  atomicOr(masks[15 - lane], 1u);  // or
  barrier();
  if (lane == 0) atomicExchange(total, 0);  // exchange
  UNLESS_BROKEN(barrier());
  atomicAdd(total, atomicLoad(masks[lane], gl_ScopeWorkgroup, 0, 0));  // add
  UNLESS_BROKEN(barrier());
  target[1400 + me] = atomicLoad(total, gl_ScopeWorkgroup, 0, 0);  // load
}
void StorageBarrier() {  // As in WGSL, or HLSL's DeviceMemoryBarrierWithGroupSync.
  tile[lane] = me;  // put
  UNLESS_BROKEN(memoryBarrierShared());
  controlBarrier(gl_ScopeWorkgroup, gl_ScopeWorkgroup, gl_StorageSemanticsBuffer, gl_SemanticsAcquireRelease);
  target[1600 + me] = tile[lane ^ 1];  // get
  controlBarrier(gl_ScopeWorkgroup, gl_ScopeWorkgroup, gl_StorageSemanticsBuffer, gl_SemanticsAcquireRelease);
  tile[lane] = 0;
  controlBarrier(gl_ScopeWorkgroup, gl_ScopeWorkgroup, 0, 0);  // An old compiler's barrier().
  target[1700 + me] = tile[1];
}
void main() { Neighbours(); Append(); ClearThenAccumulate(); StorageBarrier(); }
"""


@pytest.mark.parametrize("is_optimized", [False, True], ids=["plain", "optimized"])
def test_what_orders_a_workgroup(box, is_optimized):
    def races(*flags):
        shader = race_shader(box, PATTERNS, "-g", *flags)
        if is_optimized:
            optimize(box, shader)
        return races_by_mark(shader, box.play(str(shader), "--check", "races").records)

    assert races() == set()
    assert {re.sub(r"race on |thread N ", "", text) for text in races("-DBROKEN")} == {
        "target[N]: reads it at count and atomically writes it at reserve, with no barrier between",
        "total: atomically reads it at load and atomically stores to it at exchange, with no barrier between",
        "target[N]: reads it at take and writes it at give, with a barrier between that doesn't order buffers",
        "tile[N]: reads it at get and writes it at put, with a barrier between that doesn't order workgroup memory",
        "masks[N]: atomically stores to it at clear and atomically updates it at or, with no barrier between",
        "total: atomically stores to it at exchange and atomically updates it at add, with no barrier between",
        "total: atomically reads it at load and atomically updates it at add, with no barrier between"}


LAST_DONE = """
#ifndef FENCE
#define FENCE memoryBarrierBuffer()
#endif
#ifndef SUMS
#define SUMS sums
#endif
shared bool is_last;
void main() {
  SUMS[100 + me] = source[me];  // give
  FENCE;
  barrier();
  if (lane == 0) is_last = atomicAdd(count, 1) == gl_NumWorkGroups.x - 1;
  barrier();
  if (!is_last) return;
  uint sum = 0;
  for (uint i = lane; i < gl_NumWorkGroups.x * 16; i += 16) sum += SUMS[100 + i];  // take
  sums[lane] = sum;
  if (lane == 0) count = 0;
}"""


@pytest.mark.parametrize("flag, cause", [
    ("-g", None), ("-DFENCE=groupMemoryBarrier()", "in workgroups that nothing orders"),
    ("-DSUMS=target", "in different workgroups, and it isn't coherent")])
def test_the_last_workgroup_done_needs_a_fence_and_coherent_memory(box, flag, cause):
    shader = race_shader(box, LAST_DONE, "-g", flag)
    races = races_by_mark(shader, box.play(f"{shader} --groups=6", "--check", "races").records)
    assert {text.partition("at give, ")[2] for text in races if "take" in text} == ({cause} if cause else set())
    assert cause or not races


def test_a_fence_after_the_count_does_not_excuse_a_reset(box):
    shader = race_shader(box, """void main() {
      target[100 + me] = atomicAdd(count, 1);  // count
      memoryBarrierBuffer();
      barrier();
      if (me == 0) count = 0;  // reset
    }""")
    assert races_by_mark(shader, box.play(f"{shader} --groups=2", "--check", "races").records) == {
        "race on count: thread N atomically writes it at count and thread N writes it at reset, "
        "in workgroups that nothing orders"}


SOUND = {
    "a lock": """void main() {
      if (lane != 0) return;
      while (atomicCompSwap(lock, 0, 1) != 0) {}
      memoryBarrierBuffer();
      count += 1;
      memoryBarrierBuffer();
      atomicExchange(lock, 0);
    }""",
    "look-back": """shared uint tile;
    void main() {
      if (lane == 0) tile = atomicAdd(count, 1);
      barrier();
      if (lane != 0) return;
      uint before = 0;
      if (tile != 0) {
        while (atomicLoad(flags[tile - 1], gl_ScopeDevice, gl_StorageSemanticsBuffer, gl_SemanticsAcquire) == 0) {}
        before = sums[tile - 1];
      }
      sums[tile] = before + 1;
      atomicStore(flags[tile], 1u, gl_ScopeDevice, gl_StorageSemanticsBuffer, gl_SemanticsRelease);
    }""",
    "a volatile flag": """layout(binding = 1) volatile buffer Flags { uint tiles; uint ready[]; };
    void main() {
      if (lane != 0) return;
      uint tile = atomicAdd(tiles, 1);
      bool is_ready = tile == 0;
      while (!is_ready) { if (ready[tile - 1] != 0) is_ready = true; }
      memoryBarrierBuffer();
      sums[tile + 1] = sums[tile] + 1;
      memoryBarrierBuffer();
      ready[tile] = 1;
    }""",
    "updates from a guess": """shared uint most;
    void main() {
      if (lane == 0) most = 0;
      barrier();
      if (lane > atomicLoad(most, gl_ScopeWorkgroup, 0, 0)) atomicMax(most, lane);
      uint old = target[0], assumed;
      do { assumed = old; old = atomicCompSwap(target[0], assumed, assumed + 3); } while (old != assumed);
    }""",
}


@CPU  # These spin.
@pytest.mark.parametrize("name", SOUND)
def test_workgroups_that_meet_by_atomics_raise_no_alarm(box, name):
    shader = race_shader(box, SOUND[name])
    played = box.play(f"{shader} --groups=4", "--check", "races")
    assert played.records == [] and "found nothing" in played.result.stderr


@CPU
def test_a_lock_without_fences_guards_nothing(box):
    shader = race_shader(box, SOUND["a lock"].replace("memoryBarrierBuffer();", ""))
    records = box.play(f"{shader} --groups=4", "--check", "races").records
    assert records and all(record["message"].startswith("race on count:") for record in records)


def test_stores_of_one_value_are_only_info(box):
    shader = race_shader(box, """shared uint sum; shared uvec2 pair, differs;
    void main() {
      sum = 0;  // sum
      pair = uvec2(source[1], 2);  // pair
      target[0] = pair.y;  // flag
      differs = uvec2(1, lane / 15);  // differs
    }""")
    records = box.play(f"{shader} --groups=2", "--check", "races").records
    assert {(record["line"], record["level"]) for record in records} == {
        *((shader.line(mark), "info") for mark in ("sum", "pair", "flag", "differs")),
        (shader.line("differs"), "error")}
    assert all(record["message"].endswith("the same value") == (record["level"] == "info") for record in records)


@FULL
def test_narrow_neighbours_do_not_race_but_a_vector_over_them_does(box):
    shader = compile_shader(box, """#extension GL_EXT_shader_16bit_storage : require
    layout(binding = 1) buffer Halves { uint head[4]; uint16_t halves[]; };
    layout(binding = 1) buffer Quads { uvec4 quads[]; };
    void main() {
      halves[lane] = uint16_t(lane);  // half
      if (lane == 0) target[100] = quads[2].y;  // quad
    }""")
    records = box.play(f"{shader} --more", "--check", "races").records
    assert [(record["line"], record["args"]) for record in records] == [
        (shader.line("quad"), [2, 0, writer]) for writer in (10, 11)]


@FULL
def test_one_buffer_by_two_bindings_or_by_its_address(box):
    shader = compile_shader(box, """#extension GL_EXT_buffer_reference : require
    layout(binding = 3) readonly buffer Each { uint words[]; } each[4];
    layout(buffer_reference) buffer Words { uint words[]; };
    layout(push_constant) uniform Push { uint command, frame; Words pointer; };
    void main() {
      target[lane] = each[0].words[lane ^ 1];
      target[16 + lane] = each[1].words[16 + (lane ^ 1)];  // binding
      pointer.words[32 + lane] = pointer.words[32 + (lane ^ 1)];  // address
      pointer.words[48 + lane] = target[48 + (lane ^ 1)];  // both
    }""")
    records = box.play(f"{shader} --more --push-address", "--check", "races").records
    assert races_by_mark(shader, records) == {
        f"race on {name}[N]: thread N reads it at {mark} and thread N writes it{alias} at {mark}, "
        "with no barrier between"
        for name, mark, alias in [("each[N].words", "binding", " as target"), ("Words.words", "address", ""),
                                  ("target", "both", " as Words.words")]}
    assert all(record["args"][0] % 16 == record["args"][2] for record in records)


@MATRICES
def test_cooperative_matrices_race_by_their_rows(box):
    code = """#extension GL_KHR_cooperative_matrix : require
    shared float staged[128];
    void main() {
      coopmat<float, gl_ScopeSubgroup, 8, 8, gl_MatrixUseAccumulator> sums;
      coopMatLoad(sums, target, group * STEP, 16, gl_CooperativeMatrixLayoutRowMajor);  // load
      coopMatStore(sums, target, group * STEP, 16, gl_CooperativeMatrixLayoutRowMajor);  // store
      staged[lane * 16 + 8] = 1;
      coopMatStore(sums, staged, 0, 16, gl_CooperativeMatrixLayoutRowMajor);  // stage
      WAIT;
      if (lane == 0) target[1000 + me] = uint(staged[119]);  // read
    }"""

    def races(*flags):
        shader = race_shader(box, code, "-g", "--target-env", "vulkan1.3", *flags, size="local_size_x = 8")
        found = races_by_mark(shader, box.play(f"{shader} --more --groups=2", "--check", "races").records)
        return {tuple(re.findall(r"(?:on|it at) (\w+)", text)) for text in found}

    assert races("-DSTEP=8", "-DWAIT=barrier()") == races("-DSTEP=8", "-DWAIT=subgroupBarrier()") == set()
    assert races("-DSTEP=4", "-DWAIT=") == {
        ("staged", "read", "stage"), ("target", "load", "store"), ("target", "store", "store")}


EXITS = {
    "a return": """void main() {
      if (me >= 1000) {
        target[me] = 0;
        return;  // exit
      }
      barrier();  // barrier
    }""",
    "a function": """void Step() {
      if (me >= 1000) return;  // exit
      barrier();  // barrier
    }
    void main() {
      Step();
      if (source[1] == 1) target[me] = 1;
    }""",
    "a condition": """void main() {
      if (me < 1000) {  // exit
        barrier();  // barrier
      }
      target[me] = 1;
    }""",
}


@CPU  # A GPU may hang on these.
@pytest.mark.parametrize("name, is_optimized", [*((name, False) for name in EXITS), ("a return", True)])
def test_a_barrier_that_the_last_workgroup_skips(box, name, is_optimized):
    shader = race_shader(box, EXITS[name], size="local_size_x = 64")
    if is_optimized:
        optimize(box, shader)
    (record,) = box.play(f"{shader} --groups=16", "--check", "races").records
    assert (record["workgroup"], record["line"]) == ([15, 0, 0], shader.line("barrier"))
    assert record["message"] == (
        f"only part of the workgroup reaches a barrier: thread 960 waits at it.comp:{shader.line('barrier')}, "
        f"but thread 1000 ends without it, leaving at it.comp:{shader.line('exit')}; 40 of 64 threads reach it")


def test_both_ends_of_a_dispatch_are_checked_unless_workgroups_are_named(box):
    shader = compile_shader(box, "shared uint word;\nvoid main() { if (lane < 2) word = lane; }")

    def checked(line, *filters):
        played = box.play(f"{shader} {line}", "--check", "races", *filters)
        assert ("first 4 workgroups of each dispatch and the last 4" in played.result.stderr) == (not filters)
        return sorted(record["workgroup"][0] + 10 * record["workgroup"][1] for record in played.records)

    assert checked("--groups=10,3 --indirect") == [0, 1, 2, 3, 26, 27, 28, 29]
    assert checked("--groups=10 --base=20") == [20, 21, 22, 23, 26, 27, 28, 29]
    assert checked("--groups=10,3", "--workgroup", "last", "--workgroup", "5,0") == [5, 29]


@pytest.mark.parametrize("line, last", [("--groups=3,2,2 --indirect", [2, 1, 1]), ("--groups=3 --base=20", [22, 0, 0])])
def test_the_last_workgroup_is_a_filter(box, line, last):
    box.play(f"hello.spv {line}")
    assert [record["workgroup"] for record in box.json("query", "--workgroup", "last")] == [last] * 16
    # The others would overflow the log if they got past the GPU.
    played = box.play("hello.spv --groups=4000", "--workgroup", "last", "--buffer-size", "16K", "--fail-on", "loss")
    assert [record["workgroup"] for record in played.records] == [[3999, 0, 0]] * 16


def scopes_of(played):
    return "\n".join(notice["text"] for notice in played.run["notices"] if notice["kind"] == "scope")


def test_a_long_loop_is_cut_short_and_what_follows_is_still_checked(box):
    shader = race_shader(box, """void main() {
      uint sum = 0;
      for (uint i = 0; i < 5000; ++i) sum += target[1000 + i];
      target[me / 2] = sum + me;  // write
    }""")
    played = box.play(f"{shader} --groups=8", "--check", "races", "--buffer-size", "1M", "--fail-on", "loss")
    assert {record["line"] for record in played.records} == {shader.line("write")}
    assert "only in the first accesses of a thread" in scopes_of(played)


@ONCE
def test_many_dispatches_leave_room_in_the_log_and_say_what_they_cost(box):
    shader = race_shader(box, "void main() { target[me] = 1; }", size="local_size_x = 64")
    played = box.play(f"{shader} --groups=8 --commands=70", "--check", "races", "--buffer-size", "1M",
                      "--fail-on", "loss")
    assert played.records == []
    assert "log memory half full" in scopes_of(played) and "first 64 dispatches" in scopes_of(played)
    assert scopes_of(box.play(f"{shader} --groups=8 --commands=64", "--check", "races")) == ""
