"""Values, levels, panics and asserts, and standing in for the validation layer's printf."""

import re

import pytest

from harness import SOURCE, WORKLOADS, checksum, faulty, vkplay
from probe_support import compile_shader
from stacks import CPU, CURRENT, FULL

pytestmark = [pytest.mark.driver, pytest.mark.asan]

SHADERS = SOURCE / "tests/workloads/shaders"
PRINTF_LAYER = {"VK_INSTANCE_LAYERS": "VK_LAYER_KHRONOS_validation", "VK_LAYER_PRINTF_ONLY_PRESET": "1",
                "VK_LAYER_ENABLE_MESSAGE_LIMIT": "0", "VK_LAYER_PRINTF_BUFFER_SIZE": "65536"}


def messages_in_comments(shader):
    """Line numbers, each with the message that its comment says."""
    lines = enumerate((SHADERS / shader).read_text().splitlines(), 1)
    return [(number, line.split(";  // ")[1]) for number, line in lines if ";  // " in line]


def test_a_variable_that_was_never_set_costs_no_record(box):
    shader = compile_shader(box, """void main() {
        uint never;
        vec2 part;
        part.x = float(source[1]) / 8.0;
        debugPrintfEXT("%u %r", never + source[2], part);
    }""")
    played = box.play(str(shader))
    assert played.run["complete"] and len(played.records) == 16 and not played.run["notices"]
    assert all(re.match(r"\d+ 0.125, ", record["message"]) for record in played.records)


@pytest.mark.main_job
@FULL
def test_every_format_prints_as_c_would(play_unharmed):
    played = play_unharmed("formats.spv")
    assert [(r["line"], r["message"]) for r in played.records] == messages_in_comments("formats.comp")
    assert len(played.records) == 11 and not played.run["notices"]
    assert played.records[4]["args"] == [-5000000000, 171]


@FULL
def test_narrow_types_and_pointers(play_unharmed):
    records = play_unharmed("small_types.spv").records
    assert [(r["line"], r["message"].removeprefix("command=0 ")) for r in records] == messages_in_comments(
        "small_types.comp")


def test_a_bad_format_prints_its_true_values_and_warns_once(box):
    played = box.play("bad_formats.spv --frames=3")
    expected = messages_in_comments("bad_formats.comp")
    assert [(r["line"], r["message"]) for r in box.json("query", "--frame", "0", "--thread", "1")] == expected
    assert re.findall(r"bad_formats\.comp:(\d+)", played.result.stderr) == [str(line) for line, _ in expected]


@pytest.mark.parametrize("shader", ["hello.spv", "hello.debug_info.spv"])
def test_lines_come_from_either_kind_of_debug_information(box, shader):
    assert {(r["file"], r["line"]) for r in box.play(shader).records} == {("hello.comp", 11)}


@pytest.mark.parametrize("shader", ["levels.spv", "levels.hlsl.spv"])
def test_the_macros_give_levels_and_asserts(box, play_unharmed, shader):
    assert [(r["thread"], r["line"], r["level"], r["message"]) for r in play_unharmed(shader).records] == [
        (0, 8, "trace", "trace: first"),
        (0, 9, "debug", "debug: one=1"),
        (0, 10, "info", "info: two=2 half=0.500000"),
        (0, 11, "warn", "warn: lazy=1"),
        (0, 12, "warn", "[WARN] by hand"),
        (2, 13, "error", "error: assertion failed"),
        (2, 14, "error", "error: assertion failed: thread=2")]
    box.run(vkplay(shader), "--fail-on", "error", status=1)
    box.run(vkplay(shader), "--fail-on", "fatal", status=0)


def test_a_panic_is_fatal_and_survives_a_full_buffer(box):
    box.run(vkplay("panic.spv --groups=1000"), "--buffer-size", "64K")

    [panic] = box.json("query", "--level", "fatal")
    assert (panic["thread"], panic["file"], panic["line"], panic["args"]) == (900, "src/buckets.rs", 41, [900, 900])
    run = box.last_run()
    assert run["lost"]["gpu"] > 0 and run["records"] + run["lost"]["gpu"] == 64001


def test_an_error_after_the_buffer_has_filled_is_kept_too(box):
    box.run(vkplay("panic.spv --groups=1000 --commands=3"), "--buffer-size", "4K")
    assert [r["dispatch"] for r in box.json("query", "--level", "fatal")] == [0, 1, 2]


def test_capture_filters_choose_what_is_stored_and_are_not_loss(box):
    played = box.play("hello.spv --groups=3,2,2 --commands=4", "--thread", "5,7", "--dispatch", "1..2")
    assert [(r["dispatch"], r["thread"]) for r in played.records] == [(1, 5), (1, 7), (2, 5), (2, 7)]
    assert played.run["complete"] and not any(played.run["lost"].values())


@pytest.mark.tsan
@pytest.mark.parametrize("wait", ["fence", "poll", "timeline", "timeline-poll", "queue"])
def test_callbacks_come_inside_the_wait_that_reports_the_work(box, wait):
    result = box.run(vkplay(f"hello.spv --groups=4 --frames=20 --messages --mark-waits --wait={wait}"), "--callback")
    frames = re.split(r"waited: frame=\d+\n", result.stdout)
    assert [frame.count("message: DebugPrintf:\ncommand=0 thread=") for frame in frames] == [64] * 20 + [0]
    assert "messages=1280" in result.stdout and box.count() == 1280


def test_a_submit_does_not_wait_for_another_threads_callback(box):
    result = box.run([WORKLOADS / "awkward", "from-callback", "hello.spv", "--wait-before-signal"], "--callback")
    assert "submitted during a callback" in result.stdout and box.count() == 16


@pytest.mark.tsan
def test_callbacks_come_inside_a_wait_that_overtakes_its_submit(box):
    line = "beside-submit hello.spv --wait=timeline --no-last-wait --count"
    result = box.run([WORKLOADS / "awkward", *line.split()], "--callback", env=faulty("lingering-submit"))
    assert "16 messages by the end of the wait" in result.stdout


def test_without_the_flag_there_are_no_callbacks(box):
    assert "messages=0 " in box.run(vkplay("hello.spv --count")).stdout


@CURRENT
def test_callbacks_end_as_the_validation_layers_do(box):
    def texts(output):
        return sorted(re.findall(r"DebugPrintf:\n(.*)", output))

    command = vkplay("hello.spv --groups=2 --messages")
    theirs = texts(box.call(command, env=PRINTF_LAYER).stdout)
    assert len(theirs) == 32 and texts(box.run(command, "--callback").stdout) == theirs


def test_the_validation_layers_variables_are_honoured(box):
    to_stdout = box.run(vkplay("hello.spv"), env={"VK_LAYER_PRINTF_TO_STDOUT": "1"})
    assert to_stdout.stdout.count("command=0 thread=") == 16
    box.run(vkplay("flood.spv --groups=1024"), "--buffer-size", "4K", env={"VK_LAYER_PRINTF_BUFFER_SIZE": "8000000"})
    assert box.count() == 65536


@CURRENT
def test_both_printf_layers_together_are_harmless_in_either_order(box):
    command = vkplay("hello.spv --groups=2 --count")
    bare = checksum(box.call(command).stdout)

    above = box.run(command, env=PRINTF_LAYER).stdout
    assert checksum(above) == bare and "messages=0 " in above and box.count() == 32

    order = {"VK_INSTANCE_LAYERS": "VK_LAYER_KHRONOS_validation:VK_LAYER_SHADERLOG_agent"}
    below = box.call(command, env=PRINTF_LAYER | box.layer_env() | order).stdout
    assert checksum(below) == bare and "messages=32 " in below
    assert [run["complete"] for run in box.ended_runs(2)] == [True, True]


@pytest.mark.parametrize("fault, line, reason", [
    ("no-addresses", "hello.spv", "no buffer device addresses"),
    pytest.param("no-large-memory", "hello.spv", "try a smaller --buffer-size", marks=CPU),  # A GPU's is next.
    ("picky-compiler", "hello.spv", "the driver refused the rewritten code")])
def test_when_capture_is_impossible_the_program_runs_and_is_told_why(play_unharmed, fault, line, reason):
    played = play_unharmed(line, env=faulty(fault), validate=False)
    assert not played.records and reason in played.result.stderr


def test_log_memory_that_fails_in_the_background_stops_capture_and_not_the_program(box):
    played = box.play("hello.spv --frames=3", env=faulty("gpu-no-large-memory"))
    assert checksum(played.result.stdout) == checksum(box.call(vkplay("hello.spv --frames=3")).stdout)
    assert not played.records and not played.run["complete"] and "try a smaller --buffer-size" in played.result.stderr


def test_a_stage_that_cannot_store_leaves_the_others_captured(play_unharmed):
    played = play_unharmed("paint.vert.spv paint.frag.spv --draw=4,3", env=faulty("no-vertex-stores"), validate=False)
    assert len(played.records) == len(played.of_stage("fragment")) == 12
    assert "vertexPipelineStoresAndAtomics" in played.result.stderr
