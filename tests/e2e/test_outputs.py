"""`run --outputs`, `outputs`, and `diff` of such runs."""

import json
import os
import re
import struct

import pytest

from harness import SHADERLOG, WORKLOADS, vkplay
from outputs_model import WORD, assert_as_modelled, mix, summarise
from probe_support import compile_shader
from stacks import CURRENT, FULL, ONCE
from test_no_harm import FFMPEG, compare_with_bare
from test_wgsl import FOLDER, on_wgpu

pytestmark = pytest.mark.driver

SWIFTSHADER = {"VK_DRIVER_FILES": "/usr/lib/chromium/vk_swiftshader_icd.json"}
MODERN = pytest.mark.stacks("modern")
FLOATS = """layout(binding = 0) buffer In { float floats_in[]; };
layout(binding = 1) buffer Out { float floats[]; };
layout(push_constant) uniform Pushed { uint command, frame, unused, last; };
#define id gl_GlobalInvocationID.x
"""

# Zeros, infinities, NaNs, denormals and the largest values, of each width.
SPECIAL = [0x80000000, 0x7F800000, 0xFF800000, 0xFFC00001, 1, 0x80007C00, 0xFC008000, 0x7E010001, 0, 0x7FF00000, 0,
           0x80000000, 1, 0xFFF00000, 0xFFFFFFFF, 0x7FEFFFFF, 0x7F7FFFFF, 0xFF7FFFFF]


def noise(words, mask=WORD):
    values = [(SPECIAL[i] if i < len(SPECIAL) else mix(i)) & mask for i in range(words)]
    return struct.pack(f"<{words}I", *values)


def noise_shader(box, views, mask=WORD):
    """Fills binding 1 with noise() through `target`. It might also write each view: a declaration and an lvalue."""
    blocks = "".join(f"layout(binding = 1{declaration[0]}) buffer View{i} {{ {declaration[1]} }} view{i};\n"
                     for i, (*declaration, _) in enumerate(views))
    stores = "".join(f"view{i}.{view[-1]}++; " for i, view in enumerate(views))
    return compile_shader(box, f"""
        const uint special[] = uint[]({", ".join(f"{word}u" for word in SPECIAL)});
        struct Mixed {{ vec3 at; int count; float weight; vec2 uv; mat3 turn; }};
        {blocks}
        void main() {{
          uint x = gl_GlobalInvocationID.x, i = x;
          x = (x ^ x >> 16) * 0x85EBCA6Bu;
          x = (x ^ x >> 13) * 0xC2B2AE35u;
          if (i < target.length()) target[i] = (i < special.length() ? special[i] : x ^ x >> 16) & {mask}u;
          if (source[0] == 1u) {{ {stores} }}
        }}""")


def rows_by_type(box, play_unharmed, shader, words, options=""):
    play_unharmed(f"{shader} --words={words} --groups={-(-words // 16)} {options}", "--outputs")
    return {row["type"]: row for row in box.json("outputs")}


@pytest.mark.parametrize("mask", [WORD, 0xBC7FFFFF], ids=["any", "of like sizes"])
def test_words_are_summarised_as_the_model_says_with_no_feature_enabled(box, play_unharmed, mask):
    shader = noise_shader(box, [("", "vec4 v[];", "v[0]"), ("", "int v[];", "v[0]")], mask)
    rows = rows_by_type(box, play_unharmed, shader, 20004, "--api=1")
    assert set(rows) == {"u32", "i32", "f32"}
    for kind, row in rows.items():
        assert_as_modelled(row, summarise(noise(20004, mask), kind))
        assert (row["dispatch"], row["set"], row["binding"], row["offset"], row["size"]) == (0, 0, 1, 0, 80016)


@FULL
def test_narrow_and_wide_types(box, play_unharmed):
    names = {"u8": "uint8_t", "i8": "i8vec4", "u16": "uint16_t", "i16": "int16_t", "f16": "f16vec2",
             "u64": "uint64_t", "i64": "int64_t", "f64": "double"}
    shader = noise_shader(box, [("", f"{name} v[];", "v[0]") for name in names.values()])
    rows = rows_by_type(box, play_unharmed, shader, 4200, "--more")
    for kind in names:
        assert_as_modelled(rows[kind], summarise(noise(4200), kind))


@CURRENT
@pytest.mark.parametrize("layout, members, lvalue, floats, ints", [
    # A Mixed has 80 bytes, and the last is cut short within its matrix.
    ("", "int head; Mixed v[];", "v[0].count",
     [at for start in range(16, 4000, 80) for at in range(start, start + 80, 4)
      if at - start not in (12, 20, 44, 60, 76) and start + (32 if at - start < 32 else 76) <= 4000],
     [0, *range(28, 4000, 80)]),
    (", std140", "float v[3]; layout(row_major) mat2x3 m; ivec2 rest[];", "v[0]",
     [0, 16, 32, 48, 52, 64, 68, 80, 84], [at + half for at in range(96, 4000, 16) for half in (0, 4)]),
], ids=["structs", "std140"])
def test_each_type_of_a_mixed_buffer_has_a_row_without_the_padding(box, play_unharmed, layout, members, lvalue, floats,
                                                                   ints):
    rows = rows_by_type(box, play_unharmed, noise_shader(box, [(layout, members, lvalue)]), 1000)
    assert_as_modelled(rows["f32"], summarise(noise(1000), "f32", floats))
    assert_as_modelled(rows["i32"], summarise(noise(1000), "i32", ints))


def counter(box):
    """Each dispatch adds to 16 words, and adds less if `frame` or `last` has changed. Those are pushed only once."""
    return compile_shader(box, """layout(push_constant) uniform Pushed { uint command, frame, unused, last; };
        void main() { target[lane] += (lane + command) * uint(frame < 2u && last == 0xC0FFEEu) + 1u; }""")


def counted(commands, words=64):
    """The rows after each of those commands."""
    totals = [0] * words
    for command in commands:
        totals[:16] = [total + lane + command + 1 for lane, total in enumerate(totals[:16])]
        yield summarise(struct.pack(f"<{words}I", *totals), "u32")


@FULL
@pytest.mark.parametrize("options, executions", [
    ("--indirect --secondary --submit2", 2), ("--resubmit --in-flight=2 --descriptors=template", 2),
    ("--secondary-twice --churn", 4), ("--pending-twice", 4),
    pytest.param("--update-after-bind --resubmit", 2, marks=CURRENT),
    ("--descriptors=push", 2),
    pytest.param("--objects=unlinked --maintenance6", 2, marks=CURRENT),
    pytest.param("--call=generated", 2, marks=CURRENT)])
def test_every_execution_has_its_own_row_and_the_program_keeps_its_state(box, play_unharmed, options, executions):
    played = play_unharmed(f"{counter(box)} --words=64 --commands=3 --frames=2 {options}", "--outputs",
                           compare="twice" not in options)
    assert "--outputs serialises" in played.result.stderr
    rows = box.json("outputs")
    assert [row["dispatch"] for row in rows] == list(range(3 * executions))
    for row, model in zip(rows, counted([0, 1, 2] * executions)):
        assert_as_modelled(row, model)


@CURRENT
def test_only_the_bound_range_is_read_and_an_array_has_a_row_for_each_buffer(box, play_unharmed):
    play_unharmed(f"{counter(box)} --words=1024 --dynamic-offset=256 --range=128 --name=100%", "--outputs")
    (row,) = box.json("outputs")
    assert (row["offset"], row["size"], row["name"]) == (256, 128, "100%")
    assert_as_modelled(row, next(counted([0], words=32)))

    shader = compile_shader(box, """layout(binding = 3) buffer Many { uint words[]; } many[2];
        void main() { many[1].words[lane] = 7u; }""")
    play_unharmed(f"{shader} --words=64 --more", "--outputs")
    assert [(row["binding"], row.get("element"), row["max"]) for row in box.json("outputs")] == [
        (3, None, 63), (3, 1, 7)]


@CURRENT
@pytest.mark.parametrize("work, words", [
    ("paint.vert.spv paint.frag.spv --draw=4,3", "what draws and ray traces write"),
    ("{image} --more", "storage images"), ("{address} --push-address", "written by device address"),
    ("{counter} --descriptors=buffer", "a descriptor buffer binds"),
    pytest.param("{counter} --descriptors=heap", "a descriptor heap binds", marks=MODERN),
    ("{counter} --call=generated --execution-set=hello.spv", "an execution set")])
def test_what_has_no_summary_gets_one_notice_and_leaves_a_diff_unsure(box, play_unharmed, work, words):
    bodies = {"image": "layout(binding = 2, r32f) uniform image2D image;\n"
                       "void main() { imageStore(image, ivec2(0), vec4(1)); }",
              "address": "#extension GL_EXT_buffer_reference : require\n"
                         "layout(buffer_reference) buffer Far { uint words[]; };\n"
                         "layout(push_constant) uniform Pushed { uint command, frame; Far far; };\n"
                         "void main() { far.words[lane] = 1u; }"}
    line = re.sub(r"{(\w+)}", lambda name: str(compile_shader(box, bodies[name[1]]) if name[1] in bodies
                                               else counter(box)), work)
    played = play_unharmed(f"{line} --commands=2 --frames=2", "--outputs")
    (notice,) = [notice["text"] for notice in played.run["notices"] if notice["kind"] == "outputs"]
    assert words in notice and "--outputs summarised nothing" in played.result.stderr
    assert box.json("outputs") == []
    assert re.search(f"not compared: in dispatch 0 and 3 more, .*{words}", box.cli("diff", 1, 1, status=2).stderr)


@ONCE
def test_capture_filters_choose_the_dispatches(box):
    line = f"{counter(box)} --words=64 --commands=3 --frames=2 --inner-label=odd --pipeline-name=count"
    models = list(counted([0, 1, 2] * 2))
    for flags, dispatches in [("--dispatch 4", [4]), ("--frame 1 --thread 3", [3, 4, 5]),
                              ("--label odd --shader count", [1, 4]), ("--shader other", [])]:
        box.run(vkplay(line), "--outputs", *flags.split())
        assert [(row["dispatch"], row["hash"]) for row in box.json("outputs")] == [
            (dispatch, models[dispatch]["hash"]) for dispatch in dispatches]


def paste(box, command, status=0):
    return box.call(["bash", "-c", command], env={"PATH": f"{SHADERLOG.parent}:{os.environ['PATH']}"}, status=status)


@CURRENT
def test_the_first_nan_is_found_where_a_check_blames_a_later_dispatch(box, play_unharmed):
    """Dispatch 1 copies a NaN from its input, and dispatch 3 makes one. It works beside probes, and is quiet."""
    shader = compile_shader(box, FLOATS + """void main() {
          float x = command == 1u && id == 5u ? uintBitsToFloat(0x7FC00000u + source[0]) : float(id);
          if (command == 3u) x = sqrt(x - 1.0);  // root
          floats[id] = x;  // store
        }""")
    line = f"{shader} --words=16 --commands=5 --name=logits"
    play_unharmed(line, "--outputs", "--check", "nan,bounds,hazards", "--print", f"it.comp:{shader.line('store')} x")
    assert 3 in {record["dispatch"] for record in box.json("query") if record.get("check") == "nan"}
    assert box.count("--grep", "^x=") == 80
    assert [row["nan"] for row in box.json("outputs")] == [0, 1, 0, 1, 0]

    said = box.cli("run", "--outputs", "--fail-on", "trace", "--", *vkplay(line)).stderr
    assert "hash=" not in said and "summarised 5 outputs of 5 dispatches" in said
    assert "the first output with a NaN is buffer 2 'logits' (set 0, binding 1) of dispatch 1" in said
    first = paste(box, re.search(r"see '(.*)'", said)[1])
    assert [line.split()[0] for line in first.stdout.splitlines()] == ["DISPATCH", "1"]
    assert [row["dispatch"] for row in box.json("outputs", "--where", "nan > 0")] == [1, 3]
    assert "no NaN in 1 output" in box.cli("outputs", "--first-nan", "--dispatch", 2).stderr
    later = box.cli("outputs", "--first-nan", "--dispatch", "2..").stderr
    assert f"it.comp:{shader.line('root')}" in paste(box, later.partition("To see which: ")[2]).stderr


def diff(box, *words, status):
    return json.loads(box.cli("diff", *words, "-o", "json", status=status).stdout)


@ONCE
def test_two_drivers_differ_in_rounding_and_then_in_earnest(box):
    shader = compile_shader(box, FLOATS + """void main() {
          float x = 1.0 + float(id) / 4096.0;
          floats[id] = command == 0u ? x : exp(x) + (command == 2u && id == 777u ? float(gl_SubgroupSize) / 16.0 : 0.0);
        }""", name="it's")
    command = [WORKLOADS / "vkplay", shader, "--words=4096", "--groups=256", "--commands=4"]
    box.run(command, "--outputs")
    box.run(command, "--outputs", env=SWIFTSHADER)
    assert "no difference among 1 output of 1 dispatch" in box.cli("diff", 1, 2, "--dispatch", 0).stdout
    assert diff(box, 1, 2, status=1)["first"]["dispatch"] == 1
    assert diff(box, 1, 2, "--ulps", 64, "--dispatch", "0..1", status=0)["outputs"]["within_tolerance"] == 1

    # One value among 4,096 is off by a quarter, and is neither the least nor the greatest.
    report = diff(box, 1, 2, "--ulps", 64, status=1)
    assert (report["first"]["dispatch"], report["first"]["values"]) == (2, ["mean", "signed_mean"])
    assert not report["same"] and report["outputs"]["differing"] == 1
    text = box.cli("diff", 1, 2, "--ulps", 64, status=1).stdout
    assert text.startswith("first output that differs: dispatch 2, buffer 2 (set 0, binding 1)\n")
    assert "in dispatch 2, thread 777 " in paste(box, "\n".join(text.splitlines()[-3:]), status=1).stdout


@ONCE
def test_two_builds(box):
    def run(value, options="", *flags):
        shader = compile_shader(box, FLOATS + f"void main() {{ floats[id] = {value}; }}")
        box.run(vkplay(f"{shader} --words=1024 --groups=64 --commands=2 {options}"), *flags or ["--outputs"])

    run("float(id)")
    run("float(command == 1u ? id ^ 1u : id)")  # The same values in other places.
    first = diff(box, 1, 2, "--tolerance", 0.001, status=1)["first"]
    assert (first["dispatch"], first["values"]) == (1, ["signed_mean"])
    run("id == 0u ? -0.0 : float(id)", "--bystander=unused")
    box.cli("diff", 1, 3)

    run("float(id)", "--commands=3 --frames=2")
    report = diff(box, 1, 4, status=1)
    assert (report["first"]["dispatch"], report["first"]["difference"]) == (2, "missing")
    assert len(paste(box, report["outputs"]["next"][1]).stdout.splitlines()) == 2
    assert diff(box, "4@0", "4@1", status=0)["outputs"]["compared"] == 3
    run("float(id + frame * command)", "--frames=2")
    report = diff(box, "5@0", "5@1", status=1)
    assert report["first"]["place"] == 1
    assert "place 1 in the frame" in paste(box, "\n".join(report["outputs"]["next"]), status=None).stdout

    run("float(id)", "", "--outputs", "--dispatch", "1")
    assert "repeat the filter" in box.cli("diff", 1, "last", status=2).stderr
    box.cli("diff", 1, "last", "--dispatch", 1)
    run("float(id)", "", "--buffer-size", "1M")
    assert "has no outputs to compare" in box.cli("diff", 1, "last", status=2).stderr
    assert "has no outputs" in box.cli("outputs").stderr


@ONCE
def test_rows_outlive_a_killed_program_and_an_export(box):
    saved = box.folder / "saved.shaderlog"
    box.run(vkplay(f"{counter(box)} --words=64 --frames=2 --die=kill"), "--outputs", "--save", saved, status=137)
    box.cli("import", saved)
    assert [row["hash"] for row in box.json("outputs", "--run", "1,2")] == [row["hash"] for row in counted([0, 0])] * 2


@ONCE
def test_no_modules_withholds_the_command_line(box):
    for flags, is_stored in ([], True), (["--no-modules"], False):
        box.run(vkplay(f"{counter(box)} --enable=secret"), "--outputs", *flags)
        assert ("secret" in box.cli("sites", "-o", "json").stdout) == is_stored


@MODERN
def test_wgpu_and_dawn_agree(box):
    for command in on_wgpu(), ["node", FOLDER / "on_dawn.mjs"]:
        printed = box.run(command, "--outputs").stdout
        results = struct.pack("<16f", *map(float, printed.split()))
        assert " 3.5 102" in printed
        (row,) = [row for row in box.json("outputs") if row["type"] == "f32"]
        assert_as_modelled(row, summarise(results, "f32"))


@MODERN
def test_ffmpeg_keeps_its_output_and_repeats_itself(box):
    """Its filter for scene changes adds up the differences between two frames, in a buffer."""
    command = [FFMPEG, "-v", "error", "-init_hw_device", "vulkan=vk", "-filter_hw_device", "vk", "-f", "lavfi",
               "-i", "testsrc2=size=64x64:duration=0.12",
               "-vf", "format=yuv420p,hwupload,scdet_vulkan,hwdownload,format=yuv420p", "-f", "md5", "-"]
    bare, captured = (re.findall(r"MD5=\w+", output)
                      for output in compare_with_bare(box, command, uses_timelines=True, flags=["--outputs"]))
    assert len(bare) == 1 and captured == bare
    box.run(command, "--outputs")
    assert [row["max"] > 0 for row in box.json("outputs")] == [True, True]
    assert diff(box, "previous", "last", status=0)["outputs"]["compared"] == 2
