"""--check bounds, nan and races."""

import re

import pytest

from harness import STACK, checksum, vkplay
from probe_support import compile_shader
from stacks import CPU, FULL, ONCE
from test_any_program import STAGES, assert_counts

pytestmark = pytest.mark.driver

REDUCE = "reduce_max.spv --groups=64 --commands=3 --frames=2 --ping-pong"
CAP = 16


def places(records):
    return {(record["check"], record.get("line")) for record in records}


def assert_checked_and_clean(played):
    assert played.records == [] and "found nothing in 1 shader" in played.result.stderr


@pytest.mark.main_job
@pytest.mark.asan
@pytest.mark.tsan
def test_the_three_planted_bugs_are_found_at_their_lines(box):
    played = box.play("buggy.spv --words=64", "--check", "all", "--fail-on", "error", status=1)
    assert places(played.records) == {("bounds", 9), ("races", 10), ("nan", 12)}
    (bounds,), (nan,), races = (
        [record for record in played.records if record["check"] == name] for name in ("bounds", "nan", "races"))
    assert (bounds["level"], bounds["thread"], bounds["file"]) == ("error", 63, "buggy.comp")
    assert bounds["message"] == "out-of-bounds read of source: index=64 length=64 times=1"
    assert (nan["level"], nan["thread"], nan["args"]) == ("warn", 5, ["nan", 0, 0, 1])
    for race in races:
        reader, writer = race["thread"], 63 - race["thread"]
        assert race["level"] == "error" and race["message"] == (
            f"race on tile[{writer}]: thread {reader} reads it at buggy.comp:10 and thread {writer} writes it at "
            "buggy.comp:9, with no barrier between")
    assert len(races) == CAP and "48 more findings" in played.result.stderr
    assert [site.get("repeats") for site in box.json("sites") if site["check"] == "races"] == [48]
    assert box.count("--where", "index >= length") == 1


@pytest.mark.parametrize("check", ["bounds", "nan", "races"])
def test_each_check_finds_only_its_own(box, check):
    records = box.play(f"buggy.spv --words={64 if check == 'bounds' else 128}", "--check", check).records
    assert {record["check"] for record in records} == {check}


def test_a_sound_reduction_is_clean(play_unharmed):
    assert_checked_and_clean(play_unharmed(REDUCE, "--check", "all", "--fail-on", "warn"))


@pytest.mark.parametrize("line, expected", STAGES)
def test_every_stage_runs_as_before_when_checked(box, play_unharmed, line, expected):
    records = play_unharmed(line, "--check", "bounds,nan,races").records
    assert_counts(records, expected)
    assert not any("check" in record for record in records)
    assert sum(shader["sites"] for shader in box.json("shaders")) > len(box.json("sites")), "no check was added"


# ---- Bounds ----

def test_every_kind_of_array_is_checked(box):
    shader = compile_shader(box, """
        shared uint tile[4][3];
        layout(push_constant) uniform Push { uint words[4]; } push;
        struct Light { vec3 colour; float weights[2]; };
        Light lights[2];
        uint Pick(inout uint list[5], int i) { return list[i]; }  // parameter
        void main() {
          uint own[5] = uint[](0, 1, 2, 3, 4);
          if (lane == 0) tile[lane + 4][0] = 1;  // row
          if (lane == 1) tile[0][lane + 2] = 1;  // column
          if (lane == 2) target[0] = push.words[lane * 2];  // pushed
          if (lane == 3) lights[1].weights[lane] = 1;  // member
          if (lane == 4) target[1] = Pick(own, 3 - int(lane));
          if (lane == 5) atomicAdd(target[lane + 59], 1);  // atomic
          if (lane == 6) target[64] = 1;  // constant
          if (lane == 7) target[2] = uint(lights[0].colour[lane]);  // vector
        }""")
    records = box.play(f"{shader} --words=64", "--check", "bounds").records
    assert [(r["thread"], r["line"], r["message"].removeprefix("out-of-bounds ")) for r in records] == [
        (thread, shader.line(mark), f"{text} times=1") for thread, (mark, text) in enumerate([
            ("row", "write of tile: index=4 length=4"),
            ("column", "write of tile[0]: index=3 length=3"),
            ("pushed", "read of push.words: index=4 length=4"),
            ("member", "write of lights[1].weights: index=3 length=2"),
            ("parameter", "read of list: index=-1 length=5"),
            ("atomic", "atomic write of target: index=64 length=64"),
            ("constant", "write of target: index=64 length=64"),
            ("vector", "read of lights[0].colour: index=7 length=3")])]


def test_a_stray_read_gives_zero_and_a_stray_write_does_nothing(box):
    far = 64 if STACK == "gpu" else 100_000_000  # Should the check fail, a wild address could fault a GPU.
    shader = compile_shader(box, f"#define FAR {far}" """
        shared uint tile[16];
        void main() {
          tile[lane] = 7;
          barrier();
          tile[lane + 16] = 9;
          target[lane + FAR] = 9;
          barrier();
          debugPrintfEXT("%u %u %u %u", tile[lane], tile[lane + 16], target[lane], atomicAdd(source[lane + 64], 1));
        }""")
    records = box.play(f"{shader} --words=64", "--check", "bounds,races").records
    assert [r["message"] for r in records if "check" not in r] == ["7 0 0 0"] * 16
    assert {r["check"] for r in records if "check" in r} == {"bounds"}


def test_a_vector_that_is_in_no_variable_is_checked(box):
    shader = compile_shader(box, """
        void main() { debugPrintfEXT("%u", (uvec3(source[4], 5, 6) + 1)[lane]); }""", size="local_size_x = 4")
    *printed, finding = box.play(str(shader), "--check", "bounds").records
    assert [record["message"] for record in printed] == ["5", "6", "7", "0"]
    assert (finding["check"], finding["thread"], finding["args"]) == ("bounds", 3, [3, 3, 1])


def test_a_specialized_length_is_the_one_that_counts(box):
    shader = compile_shader(box, """
        shared uint tile[2][gl_WorkGroupSize.x];
        void main() { tile[1][lane + 1] = lane; tile[0][lane] = lane; }""", size="local_size_x_id = 0")
    (record,) = box.play(f"{shader} --local-size=12", "--check", "bounds,races").records
    assert (record["thread"], record["args"]) == (11, [12, 12, 1])


@pytest.mark.stacks("modern")
def test_what_cannot_be_checked_is_counted_and_said(box):
    heap = compile_shader(box, """#extension GL_EXT_descriptor_heap : require
        layout(descriptor_heap, descriptor_stride = 256) buffer Words { uint words[]; } heap[];
        void main() { heap[1].words[lane] = 1; }""", "--target-env", "vulkan1.3")
    played = box.play(f"{heap} --descriptors=heap", "--check", "bounds")
    (shader,) = box.json("shaders")
    assert shader["skipped"] > 0 and "a descriptor heap" in shader["skipped_why"]
    assert "some instructions can't be traced or checked" in played.result.stderr


@pytest.mark.tsan
def test_repeats_are_capped_and_counted(box):
    shader = compile_shader(box, "void main() { for (uint i = 0; i < 3; ++i) target[64 + i] = 1; }")
    played = box.play(f"{shader} --words=64 --groups=100 --frames=3", "--check", "bounds", "--fail-on", "loss")
    assert [record["args"] for record in played.records] == [[64, 64, 3]] * 3 * CAP
    assert [(site["records"], site["repeats"]) for site in box.json("sites")] == [(3 * CAP, 3 * (1600 - CAP))]


def test_findings_that_share_a_latch_are_counted(box):
    shader = compile_shader(box, "void main() {\n" + "".join(f"target[{64 + i}] = 1;\n" for i in range(7)) + "}",
                            size="local_size_x = 1")
    *kept, rest = box.play(f"{shader} --words=64", "--check", "bounds").records
    assert [record["args"][0] for record in kept] == [64, 65, 66, 67] and rest["args"] == [3]


@pytest.mark.asan
def test_findings_outlive_a_killed_program(box):
    played = box.play("buggy.spv --words=64 --die=kill", "--check", "bounds,nan", status=137)
    assert places(played.records) == {("bounds", 9), ("nan", 12)} and len(played.records) == 2


# ---- NaN ----

def test_only_the_instruction_that_leaves_the_finite_numbers_is_named(box):
    shader = compile_shader(box, """
        void main() {
          float x = float(source[lane]);
          float root = sqrt(x - 1.0);  // root
          float later = root * 2.0 + 1.0;
          vec2 huge = vec2(x == 3.0 ? 3e38 : 1.0, later) * float(source[2]);  // overflow
          vec3 unit = normalize(vec3(x - 4.0, float(source[0]), 0.0));  // normalize
          float given = uintBitsToFloat(0x7F800000u + source[0]) + x;
          target[lane] = floatBitsToUint(huge.x) ^ floatBitsToUint(huge.y) ^ floatBitsToUint(unit.x + given);
        }""")
    records = box.play(str(shader), "--check", "nan").records
    assert [(r["thread"], r["line"], r["message"].split()[0]) for r in records] == [
        (0, shader.line("root"), "Sqrt"), (3, shader.line("overflow"), "OpVectorTimesScalar"),
        (4, shader.line("normalize"), "Normalize")]
    assert records[0]["args"] == ["nan", -1, 1] and records[1]["args"][0][0] == "inf"


@FULL  # SwiftShader gives a negative number a finite logarithm.
def test_a_power_of_zero_that_is_spelled_out_is_no_finding(box):
    shader = compile_shader(box, "void main() { target[lane] = uint(exp2(3.0 * log2(float(source[lane]) - 1.0))); }")
    (record,) = box.play(str(shader), "--check", "nan").records
    assert record["message"] == "Log2 made a NaN or infinity: result=nan a=-1 times=1"


def test_lanes_that_an_optimizer_leaves_undefined_are_no_finding(box):
    shader = compile_shader(box, """
        void main() {
          vec4 all = vec4(float(source[lane]), float(source[3]), float(source[4]), float(source[5]));
          vec4 logarithm = log(abs(all.wzyy));
          vec4 ratio = vec4(float(source[1])) / (all * 2.0);  // ratio
          target[lane] = floatBitsToUint(logarithm.z) ^ floatBitsToUint(ratio.x);
        }""")
    box.call(["spirv-opt", "-O", shader.path, "-o", shader.path])
    assert "OpUndef" in box.call(["spirv-dis", shader.path]).stdout
    records = box.play(str(shader), "--check", "nan").records
    assert [(r["thread"], r["line"]) for r in records] == [(0, shader.line("ratio"))]


@FULL
def test_an_input_counts_even_where_the_message_cuts_it_off(box):
    shader = compile_shader(box, """
        void main() {
          dmat4 given = dmat4(double(uintBitsToFloat(0x7FC00000u + source[0])));
          target[lane] = unpackDouble2x32((dmat4(double(source[1])) * given)[1][1]).y;
        }""", size="local_size_x = 1")
    assert_checked_and_clean(box.play(str(shader), "--check", "nan"))


@FULL
def test_doubles_and_halves(box):
    shader = compile_shader(box, """
        void main() {
          double d = 1.0lf / double(source[lane]);  // double
          float16_t h = 1.0hf / float16_t(15 - source[lane]);  // half
          target[lane] = unpackDouble2x32(d).y + floatBitsToUint(float(h));
        }""")
    records = box.play(str(shader), "--check", "nan").records
    assert [(r["thread"], r["line"]) for r in records] == [(0, shader.line("double")), (15, shader.line("half"))]


def test_a_finding_arrives_from_a_fragment_that_is_discarded(box):
    (box.folder / "it.frag").write_text("""#version 450
        layout(binding = 1) buffer Target { float target[]; };
        void main() { target[0] = 1.0 / (gl_FragCoord.x - 2.5); if (gl_FragCoord.y > 1.0) discard; }""")
    box.call(["glslangValidator", "-V", "it.frag", "-o", "it.spv"], cwd=box.folder)
    line = f"triangle.vert.spv {box.folder}/it.spv --draw=4,3"
    records = box.play(line, "--check", "nan", "--stage", "fragment").records
    assert sorted(record["pixel"] for record in records) == [[2, 0], [2, 1], [2, 2]]
    assert re.search(r"\(at %\d+\)$", records[0]["message"]), "with no line, it names the instruction"


# ---- Races ----

RACY = {
    "two writers": "tile[0] = lane;",
    "a write after a read": "target[lane] = tile[(lane + 1) % 16]; tile[lane] = 1;",
    "an atomic beside a read": "atomicAdd(tile[0], 1); target[lane] = tile[0];",
    "a memory barrier alone": "tile[lane] = 1; memoryBarrierShared(); target[lane] = tile[15 - lane];",
    "a loop with one barrier too few":
        "for (uint i = 0; i < 2; ++i) { tile[lane] = i; barrier(); target[lane] += tile[15 - lane]; }",
    "a part of a vector": "if (lane == 3) quads[1].z = 1; if (lane == 9) target[0] = uint(length(quads[1]));",
    "in a function": "Put(); target[lane] = tile[lane ^ 1];",
}
SOUND = {
    "a barrier in a function": "Put(); Wait(); target[me] = tile[lane ^ 1];",
    "atomics alone": "if (lane == 0) tile[0] = 0; barrier(); atomicAdd(tile[0], 1); barrier(); target[me] = tile[0];",
    "parts of a vector": "quads[lane / 4][lane % 4] = 1; barrier(); target[me] = uint(length(quads[0]));",
    "two variables": "tile[lane] = 1; if (lane == 5) quads[0].x = 1; tile[lane] += 1; target[me] = tile[lane];",
    "a loop": "for (uint i = 0; i < 3; ++i) { tile[lane] = i; barrier(); target[me] += tile[15 - lane]; barrier(); }",
    "a barrier that no one reaches": "if (source[1] == 0) barrier(); Put(); target[me] = tile[lane];",
    "neighbours in a subgroup": "uint i = gl_SubgroupID * gl_SubgroupSize + gl_SubgroupInvocationID; tile[i] = 1; "
                                "subgroupBarrier(); target[me] = tile[i ^ 1];",
}


def workgroup_shader(box, code):
    return compile_shader(box, f"""
        #define me gl_GlobalInvocationID.x
        shared uint tile[16];
        shared vec4 quads[4];
        void Put() {{ tile[lane] = lane; }}
        void Wait() {{ barrier(); }}
        void main() {{ {code} }}""")


@pytest.mark.parametrize("name", RACY)
def test_a_race_is_found_whatever_the_schedule(box, name):
    records = box.play(str(workgroup_shader(box, RACY[name])), "--check", "races").records
    assert records and all(r["message"].startswith("race on") and r["args"][1] != r["args"][2] for r in records)


@pytest.mark.parametrize("name", SOUND)
def test_sound_use_of_workgroup_memory_raises_no_alarm(play_unharmed, box, name):
    line = f"{workgroup_shader(box, SOUND[name])} --groups=3"
    assert_checked_and_clean(play_unharmed(line, "--check", "races", compare=False))


@CPU  # A GPU may hang on it.
def test_a_barrier_that_part_of_a_workgroup_misses(box):
    shader = compile_shader(box, """
        void main() {
          if (lane >= 12) return;
          barrier();  // barrier
          target[lane] = 1;
        }""")
    (record,) = box.play(str(shader), "--check", "races").records
    assert record["line"] == shader.line("barrier") and record["args"][0] < 12 <= record["args"][1]
    assert record["message"].startswith("only part of the workgroup") and "ends without it" in record["message"]


def test_the_copies_of_one_line_share_their_cap(box):
    box.play(str(workgroup_shader(box, "tile[0] = lane; " * 6)), "--check", "races")
    assert [site["records"] for site in box.json("sites") if site["check"] == "races"] == [CAP]


@ONCE
def test_past_a_limit_a_race_names_one_place(box):
    code = "shared uint word;\nvoid main() {\n" + "word = lane;\n" * 100 + "}"
    shader = compile_shader(box, code, size="local_size_x = 2")
    messages = [record["message"] for record in box.play(str(shader), "--check", "races").records]
    assert any("at one of many places" in message for message in messages)
    assert 4096 < len(box.json("sites")) <= 4096 + 100


def test_other_filters_narrow_the_findings_but_not_the_events(box):
    shader = workgroup_shader(box, "if (lane < 2) tile[0] = lane;")

    def checked(line, *filters):
        return [r["workgroup"] for r in box.play(f"{shader} {line}", "--check", "races", *filters).records]

    assert checked("--groups=9", "--workgroup", "7") == [[7, 0, 0]]
    assert checked("--groups=1 --base=20") == [[20, 0, 0]]
    assert checked("--groups=9", "--thread", "16", "--level", "error") == [[1, 0, 0]]


def test_lost_evidence_is_reported_and_invents_nothing(box):
    played = box.play(REDUCE, "--check", "races", "--buffer-size", "16K")
    assert played.records == [] and played.run["lost"]["gpu"] > 0


def test_the_loader_s_variables_turn_checks_on_too(box):
    box.start_daemon()
    command = vkplay(REDUCE)
    checked = box.call(command, env=box.layer_env() | {"SHADERLOG_CHECK": "all"})
    assert checksum(checked.stdout) == checksum(box.call(command).stdout)
    assert box.ended_runs()[0]["records"] == 0 and box.json("shaders")[0]["sites"] > 0
    box.call(vkplay("buggy.spv --words=128"), env=box.layer_env() | {"SHADERLOG_CHECK": "nan"})
    box.ended_runs(2)
    assert places(box.json("query")) == {("nan", 12)}
