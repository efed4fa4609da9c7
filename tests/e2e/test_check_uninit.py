"""--check uninit."""

import os
import random
import re

import pytest

from probe_support import PREAMBLE, compile_shader, optimize
from random_unset import RandomUnset
from stacks import CURRENT, ONCE

pytestmark = pytest.mark.driver

SUBGROUPS = "".join(f"#extension GL_KHR_shader_subgroup_{name} : require\n"
                    for name in ("arithmetic", "ballot", "shuffle"))


def found(box, shader, options="", checks="uninit"):
    """Each finding above `info`, as (thread, line, what was read)."""
    records = box.play(f"{shader} {options}", "--check", checks).records
    assert all(record["check"] == "uninit" for record in records if record["level"] != "info"), records
    return [(r["thread"], r.get("line"), r["message"].removeprefix("uninitialized read of ").split(":")[0])
            for r in records if r["level"] != "info"]


def by_lane(shader, *subjects):
    """The findings of a shader in which lane N has a bug on the line that is marked N."""
    return [(lane, shader.line(lane), subject) for lane, subject in enumerate(subjects)]


def assert_clean(box, play_unharmed, shader, options=""):
    records = play_unharmed(f"{shader} {options}", "--check", "all").records
    assert [record for record in records if record["level"] != "info"] == []
    assert "uninit" not in box.json("shaders")[-1].get("skipped_why", "")
    return records


SUM = """
    void main() {
      float total START;
      for (uint k = 0; k < source[4]; ++k) total += float(source[lane * 4 + k]);  // sum
      target[lane] = uint(total);  // result
    }"""


def test_a_sum_that_starts_unset_is_named_where_it_is_first_used(box, play_unharmed):
    shader = compile_shader(box, SUM, "-g", "-DSTART=")
    records = box.play(str(shader), "--check", "all", "--fail-on", "error", status=1).records
    assert [(r["check"], r["level"], r["thread"], r["line"], r["message"]) for r in records] == [
        ("uninit", "error", lane, shader.line("sum"),
         f"uninitialized read of total: reaches_line={shader.line('result')} times=1") for lane in range(16)]
    assert_clean(box, play_unharmed, compile_shader(box, SUM, "-g", "-DSTART==0.0"))


@pytest.mark.stacks("modern")
@pytest.mark.parametrize("flag, is_optimized, subject", [
    ("-g", True, "a value"), ("-gVS", False, "total"), ("-gVS", True, "total"), ("-g0", False, r"%\d+ \(at %\d+\)")])
def test_it_is_found_with_any_debug_information(box, flag, is_optimized, subject):
    shader = compile_shader(box, SUM, flag, "-DSTART=")
    if is_optimized:
        optimize(box, shader)
    ((line, said),) = {finding[1:] for finding in found(box, shader)}
    assert line == (None if flag == "-g0" else shader.line("sum")) and re.fullmatch(subject, said)


@CURRENT
def test_members_components_and_elements_are_named(box):
    shader = compile_shader(box, """
        struct Light { vec3 colour; float weights[2]; };
        Light lights[2];
        void main() {
          vec4 v;
          v.xyz = vec3(lane);
          uint grid[3][5], large[300];
          for (uint k = 0; k < source[4]; ++k) grid[2][k] = large[k + 200] = k;
          lights[1].colour = vec3(1);
          lights[1].weights[0] = 1;
          Light copy = lights[1];
          mat2 m;
          m[0] = vec2(1);
          bool flag;
          int index;
          if (lane == 0) target[0] = uint(dot(v, vec4(1)));  // 0
          if (lane == 1) target[1] = grid[lane + 1][lane + 3] + grid[2][lane];  // 1
          if (lane == 2) target[2] = large[lane + 201] + large[lane + 202];  // 2
          if (lane == 3) target[3] = uint(lights[lane - 2].weights[1]);  // 3
          if (lane == 4) target[4] = uint(copy.weights[0] + copy.weights[1]);  // 4
          if (lane == 5) target[5] = uint((m * vec2(1)).y);  // 5
          if (lane == 6) if (flag) target[6] = 1;  // 6
          if (lane == 7) target[7] = source[index & 3];  // 7
          if (lane == 8) target[8] = floatBitsToUint(v.w);  // 8
          if (lane == 9) target[9] = uint((v * 2)[lane - 6]);  // 9
        }""")
    assert found(box, shader) == by_lane(
        shader, "v.w", "grid[2][4]", "large[204]", "lights[1].weights[1]", "copy.weights[1] (a copy from lights)",
        "m[1].y", "flag", "index", "v.w, which leaves the shader", "v.w")


@CURRENT
def test_it_follows_calls_and_loops(box):
    shader = compile_shader(box, """
        uint kept;
        void Halve(uint x, out uint half_) { if (x % 2 == 0) half_ = x / 2; }
        uint Twice(uint x) { return x * 2; }  // 1
        uint Last(bool sets) { uint own; if (sets) own = 1; return own; }
        void Keep(uint x) { if (x > 5) kept = x; }
        void main() {
          uint got, never, outer;
          Halve(lane + 1, got);
          if (lane == 0 || lane == 5) target[0] = got + 1;  // 0
          if (lane == 1) target[1] = Twice(lane) + Twice(never);
          uint first = Last(true), second = Last(lane != 2);
          target[lane + 16] = first + second;  // 2
          Keep(lane == 3 ? 0 : 6);
          target[lane + 32] = kept + 1;  // 3
          for (uint k = 0; k < source[2]; ++k) {
            uint inner;
            if (k == 0) outer = 1;
            if (k == 0 || lane != 4) inner = 1;
            target[lane + 48] += outer + inner;  // 4
          }
        }""")
    assert found(box, shader) == by_lane(shader, "got", "x (a copy from never)", "second (a copy from own)", "kept",
                                         "inner")


@CURRENT
@pytest.mark.parametrize("is_optimized", [False, True])
def test_copies_and_unused_results_are_clean(box, play_unharmed, is_optimized):
    shader = compile_shader(box, SUBGROUPS + """
        struct Hit { bool is_hit; float depth; uint list[3]; };
        Hit Cast(uint x) { Hit hit; hit.is_hit = x > 7; if (hit.is_hit) hit.depth = float(x); return hit; }
        void Touch(inout Hit hit, inout vec4 v) { hit.list[0] = 1; v *= 2; }
        void main() {
          vec4 v;
          v.xyz = vec3(lane);
          Hit hit = Cast(source[lane]), copy = hit;
          Touch(copy, v);
          uint sum = copy.list[0] + uint(length((v + v.yzxw).xyz));
          float depth = copy.depth;
          if (copy.is_hit && depth > 9) ++sum;
          sum += uint(copy.is_hit ? depth : 0);
          float whole;
          sum += uint(modf(float(lane), whole) + whole);
          uint base;
          if (subgroupElect()) base = source[3];
          sum += subgroupBroadcastFirst(base);
          uint stack[8], top = 0;
          for (uint k = 0; k < source[lane] % 8; ++k) stack[top++] = k;
          while (top != 0) sum += stack[--top];
          uint packed_;
          for (int k = 0; k < 4; ++k) packed_ = bitfieldInsert(packed_, lane, 8 * k, 8);
          target[lane] = sum + packed_;
        }""")
    if is_optimized:
        optimize(box, shader)
    # A driver may make a NaN of the lane that is unset, which `nan` notes as harmless.
    assert {record["check"] for record in assert_clean(box, play_unharmed, shader)} <= {"nan"}


@CURRENT
def test_what_is_probably_harmless_is_info(box):
    shader = compile_shader(box, """
        struct Item { uint value, padding; };
        layout(binding = 1) buffer Items { Item items[]; };
        void main() {
          float unset;
          Item item;
          item.value = 1;
          if (lane == 0) items[0] = item;  // whole
          if (lane == 1 || lane == 2) target[lane + 8] = uint(unset * float(source[lane - 1]));  // product
        }""")
    records = box.play(str(shader), "--check", "uninit").records
    assert [(r["thread"], r["level"], r["line"]) for r in records] == [
        (0, "info", shader.line("whole")), (1, "info", shader.line("product")), (2, "error", shader.line("product"))]
    assert "item.padding" in records[0]["message"] and "multiplied by zero" in records[1]["message"]


@CURRENT
def test_subgroup_operations_carry_it_between_lanes(box):
    shader = compile_shader(box, SUBGROUPS + """
        void main() {
          uint own;
          if (lane != 1) own = 1;
          target[lane] = subgroupShuffleXor(own, 1) + 1;  // shuffle
          uint sum = subgroupInclusiveAdd(own);  // sum
          if (lane != 1) target[lane + 4] = sum;
        }""", size="local_size_x = 4")
    assert found(box, shader) == [(0, shader.line("shuffle"), "own"), (2, shader.line("sum"), "own"),
                                  (3, shader.line("sum"), "own")]


@CURRENT
def test_narrow_and_wide_types(box):
    shader = compile_shader(box, """
        void main() {
          f16vec2 h;
          h.x = float16_t(lane + 1);
          uint64_t wide;
          double real;
          if (lane == 0) target[0] = uint(h.x * h.y + h.x);  // 0
          if (lane == 1) target[1] = uint(wide * uint64_t(lane) >> 32);  // 1
          if (lane == 2) target[2] = uint(mix(real, 1.0lf, 0.25lf * lane));  // 2
        }""")
    assert found(box, shader) == by_lane(shader, "h.y", "wide", "real")


@ONCE
def test_hlsl(box):
    (box.folder / "it.hlsl").write_text("""RWStructuredBuffer<uint> target : register(u1);
        groupshared uint tile[8];
        void Pick(uint x, out float2 pair) { pair.x = x; if (x != 2) pair.y = 1; }
        [numthreads(4, 1, 1)] void main(uint lane : SV_GroupIndex) {
          float2 pair;
          Pick(lane, pair);
          tile[lane] = lane;
          GroupMemoryBarrierWithGroupSync();
          target[lane] = uint(pair.x + pair.y);
          target[lane + 4] = tile[lane + 1] + 1;
        }""")
    box.call("glslangValidator -V -D -Od -g -S comp -e main it.hlsl -o it.spv".split(), cwd=box.folder)
    assert found(box, box.folder / "it.spv") == [(2, 9, "pair.y"), (3, 10, "tile[4]")]


def test_the_outputs_of_a_draw(box):
    (box.folder / "it.vert").write_text("""#version 450
        layout(location = 0) out vec4 place;
        void main() {
          gl_Position = vec4(gl_VertexIndex == 1 ? 3 : -1, gl_VertexIndex == 2 ? 3 : -1, 0, 1);
          vec4 own;
          own.xy = gl_Position.xy;
          place = own;
        }""")
    (box.folder / "it.frag").write_text("""#version 450
        layout(location = 0) in vec4 place;
        layout(location = 0) out vec4 colour;
        void main() {
          vec4 own;
          own.rgb = place.xyx;
          if (gl_FragCoord.x > 1) own.a = 1;
          colour = own;
          if (gl_FragCoord.y > 2) discard;
          colour.r *= 0.5;
          if (gl_FragCoord.y > 1) colour.a = 1;
        }""")
    for stage in "vert", "frag":
        box.call(["glslangValidator", "-V", "-g", f"it.{stage}", "-o", f"it.{stage}.spv"], cwd=box.folder)
    records = box.play(f"{box.folder}/it.vert.spv {box.folder}/it.frag.spv --draw=4,3", "--check", "uninit").records
    assert {(r["stage"], r["level"], r["line"], r["message"].split()[3], str(r.get("pixel"))) for r in records} == {
        ("vertex", "info", 7, "own.z,", "None"), ("fragment", "warn", 8, "own.w,", "[0, 0]")}


# ---- Workgroup memory ----

SLOTS = SUBGROUPS + """
    shared uint partial[64];
    void main() {
      uint sum = subgroupAdd(source[lane]);
      if (subgroupElect()) partial[gl_SubgroupID] = sum;
      barrier();
      uint total = 0;
      for (uint k = 0; k < gl_NumSubgroups + EXTRA; ++k) total += partial[k];  // sum
      if (lane == 0) target[gl_WorkGroupID.x] = total;
    }"""


@CURRENT
def test_a_slot_that_no_subgroup_wrote(box, play_unharmed):
    shader = compile_shader(box, SLOTS, "-g", "-DEXTRA=1", size="local_size_x = 64")
    findings = found(box, shader, "--groups=3", "all")
    assert [finding[:2] for finding in findings] == [(thread, shader.line("sum")) for thread in (0, 64, 128)]
    assert re.fullmatch(r"partial\[\d+\]", findings[0][2])
    assert_clean(box, play_unharmed, compile_shader(box, SLOTS, "-g", "-DEXTRA=0", size="local_size_x = 64"))


def test_it_is_followed_through_workgroup_memory(box):
    shader = compile_shader(box, """
        struct Cell { uint tag; vec3 place; };
        shared uint partial[16], counts[4], set_counts[4];
        shared Cell cells[16];
        shared vec4 tile[4][4];
        void main() {
          if (lane < 13) partial[lane] = lane;
          if (lane < 4) set_counts[lane] = 0;
          Cell own;
          own.tag = lane;
          own.place.xy = vec2(1);
          cells[lane] = own;
          tile[lane / 4][lane % 4] = own.place.xyxz;
          barrier();
          atomicAdd(set_counts[lane % 4], 1);
          atomicAdd(counts[2], 1);  // 1
          for (uint width = 8; width != 0; width /= 2) {
            if (lane < width) partial[lane] += partial[lane + width];  // 0
            barrier();
          }
          target[lane] = set_counts[lane % 4] + cells[15 - lane].tag + uint(tile[lane % 4][lane / 4].z);
          if (lane == 0) target[16] = partial[0];
          if (lane == 1) target[17] = counts[2];
          if (lane == 2) target[18] = uint(cells[lane + 5].place.z);  // 2
          if (lane == 3) target[19] = uint(length(tile[lane][lane - 1]));  // 3
        }""")
    assert found(box, shader, checks="all") == by_lane(shader, "partial[13]", "counts[2]", "cells[7].place.z",
                                                       "tile[3][2].w")


@CURRENT
def test_an_array_that_only_looks_filled(box):
    shader = compile_shader(box, """
        #define id gl_LocalInvocationID
        shared uint longer[17], diagonal[4][4], guarded[16], late[16], moved[16], early[16];
        uint Early() { return early[5]; }
        void main() {
          uint at = lane, first = Early();
          at /= 2;
          longer[lane] = diagonal[id.x][id.x] = moved[at] = 1;
          if (source[lane] != 9) guarded[lane] = 1;
          barrier();
          early[lane] = 1;
          if (gl_WorkGroupID.x != 0) late[lane] = 1;
          barrier();
          if (lane == 0) target[0] = longer[16] + 1;  // 0
          if (lane == 1) target[1] = diagonal[1][2] + 1;  // 1
          if (lane == 2) target[2] = guarded[9] + 1;  // 2
          if (lane == 3) target[3] = late[3] + 1;  // 3
          if (lane == 4) target[4] = moved[8] + 1;  // 4
          if (lane == 5) target[5] = first + 1;  // 5
        }""", size="local_size_x = 4, local_size_y = 4")
    assert {finding[1] for finding in found(box, shader)} == {shader.line(n) for n in range(6)}


@ONCE
def test_an_array_that_every_thread_fills_needs_no_shadow(box):
    shader = compile_shader(box, """
        shared uint flat_[16], tile[2][8];
        uint Next(uint at) { return flat_[at % 16]; }
        void main() {
          int x = int(gl_LocalInvocationID.x);
          flat_[lane] = tile[gl_LocalInvocationID.y][x] = source[lane];
          barrier();
          target[lane] = Next(lane + 1) + tile[1][7 - x];
        }""", size="local_size_x = 8, local_size_y = 2")
    box.cli("instrument", shader, box.folder / "out.spv", "--check", "uninit")
    assert "OpAtomic" not in box.call(["spirv-dis", box.folder / "out.spv"]).stdout


@ONCE
def test_a_stray_store_does_not_land_in_the_shadow(box):
    shader = compile_shader(box, """
        shared uint tile[16];
        void main() {
          tile[lane] = 1;
          barrier();
          tile[lane + 16] = 0;
          barrier();
          target[lane] = tile[15 - lane] + 1;
        }""")
    assert found(box, shader) == []


@CURRENT
def test_a_race_is_left_to_the_race_check(box):
    shader = compile_shader(box, """
        shared uint tile[64];
        void main() { tile[lane] = lane; target[lane] = tile[63 - lane] + 1; }""", size="local_size_x = 64")
    assert {record["check"] for record in box.play(str(shader), "--check", "uninit,races").records} == {"races"}
    assert "uninit: a read of workgroup memory with no barrier" in box.json("shaders")[0]["skipped_why"]


def test_specialized_lengths(box):
    shader = compile_shader(box, """
        shared uint tile[2][gl_WorkGroupSize.x * 3];
        void main() {
          uint own[gl_WorkGroupSize.x];
          for (uint k = 1; k < gl_WorkGroupSize.x; ++k) own[k] = k;
          if (lane != 1) tile[1][lane * 3] = 1;
          barrier();
          target[lane] = own[lane] + 1;  // 0
          target[lane + 64] = tile[1][lane * 3] + 1;  // 1
        }""", size="local_size_x_id = 0")
    assert found(box, shader, "--local-size=40") == by_lane(shader, "own[0]", "tile[1][3]")


@ONCE  # Lavapipe has 32 KiB.
@pytest.mark.parametrize("length, size", [
    ("8000", "local_size_x = 16"), ("gl_WorkGroupSize.x * 500", "local_size_x_id = 0")])
def test_workgroup_memory_that_leaves_no_room_is_said_to_be_unchecked(box, play_unharmed, length, size):
    shader = compile_shader(box, f"""
        shared uint tile[{length}];
        void main() {{ tile[lane * 500] = lane; barrier(); target[lane] = tile[(15 - lane) * 500]; }}""", size=size)
    records = play_unharmed(f"{shader} --local-size=16", "--check", "uninit").records
    said = [record["message"] for record in records] or [box.json("shaders")[0]["skipped_why"]]
    assert len(said) == 1 and "leaves the check no room" in said[0]


@pytest.mark.stacks("modern")  # Lavapipe has 8 x 8 matrices, and no real GPU does.
def test_cooperative_matrices(box):
    shader = compile_shader(box, """
        #extension GL_KHR_cooperative_matrix : require
        #extension GL_KHR_memory_scope_semantics : require
        #define Tile coopmat<uint, gl_ScopeSubgroup, 8, 8, gl_MatrixUseAccumulator>
        shared uint staged[64];
        void main() {
          Tile sums = Tile(source[2]), never;
          coopMatStore(sums, staged, 0, 8, gl_CooperativeMatrixLayoutRowMajor);
          barrier();
          target[lane] = staged[63 - lane];
          coopMatStore(sums + never, target, 64, 8, gl_CooperativeMatrixLayoutRowMajor);  // sum
        }""", size="local_size_x = 8")
    assert found(box, shader, "--more") == [(lane, shader.line("sum"), "never") for lane in range(8)]
    assert "uninit: a variable that a cooperative store" in box.json("shaders")[0]["skipped_why"]


@CURRENT
@pytest.mark.parametrize("seed", range(int(os.environ.get("SHADERLOG_RANDOM_SHADERS", 3))))
def test_random_shaders_agree_with_a_model(box, seed):
    model = RandomUnset(random.Random(seed), PREAMBLE.count("\n") + 2)
    findings = found(box, compile_shader(box, "\n".join(model.lines)))
    for lane in range(16):
        lines = {line for thread, line, _ in findings if thread == lane}
        blamed = model.blamed_by(lane)
        assert all(lines & choices for choices in blamed) and lines <= set().union(*blamed), (lane, lines, blamed)
