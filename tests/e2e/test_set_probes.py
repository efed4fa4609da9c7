"""`set` gives a running program probes and takes them away, and `run` compiles them only where they are needed."""

import re
import subprocess

import pytest

from harness import SHADERLOG, faulty, vkplay, wait_until
from probe_support import compile_shader
from set_support import VKCUBE, Playing, Running
from stacks import CURRENT, FULL

BUGGY = "buggy.spv --words=64"
PAINT = "paint.vert.spv paint.frag.spv --draw=2,2"


def frames_of(records):
    return sorted({record["frame"] for record in records})


def steps(program, *filters):
    return [record for record in program.records(*filters) if record["level"] == "trace"]


@pytest.mark.driver
@pytest.mark.asan
@pytest.mark.tsan
def test_probes_add_up_and_hold_from_exactly_the_frame_that_is_named(box):
    shader = compile_shader(box, """void main() {
        debugPrintfEXT("lane %u", lane);
        target[lane] += uint(isnan(float(source[0]) / float(source[lane])));  // nan
    }""", size="local_size_x = 2")
    program = Playing(box, f"{shader} --in-flight=2 --one-time")
    checked = program.hold("--check", "nan")
    program.reach(checked)
    traced = program.hold("--trace", "--thread", "0")
    program.reach(traced)
    cleared = program.hold("--clear")
    program.reach(cleared)
    program.finish()

    findings = program.records("--level", "warn")
    assert {(record["line"], record["thread"]) for record in findings} == {(shader.line("nan"), 0)}
    assert {checked, traced} <= set(frames_of(findings)) <= set(range(checked, cleared))
    assert frames_of(steps(program)) == [traced]
    printfs = program.records("--grep", "^lane")
    assert len({record["site"] for record in printfs}) == 1 and len(box.json("shaders")) == 1
    frames = program.run()["frames"]
    assert len(printfs) == traced + frames, "both lanes until the filter came, which --clear leaves"
    assert [change.get("probes") for change in program.run()["filters"]] == [
        None, "--check nan", "--trace --check nan", ""]


@pytest.mark.driver
@pytest.mark.parametrize("line", [
    "hello.spv --destroy-layout --local-size=2 --secondary --churn",
    f"{PAINT} --pipeline-name=painter --destroy-layout",
    pytest.param(f"{PAINT} --libraries --dynamic-rendering", marks=pytest.mark.stacks("modern", "swiftshader", "gpu")),
    pytest.param("paint.vert.spv paint.tesc.spv paint.tese.spv paint.frag.spv --draw=2,2 --samples=4", marks=FULL),
    pytest.param("paint.task.spv paint.mesh.spv paint.frag.spv --draw=2,2 --inline-modules", marks=CURRENT),
    pytest.param(f"{PAINT} --objects=linked", marks=CURRENT),
    pytest.param(f"{PAINT} --objects=unlinked", marks=CURRENT),
    pytest.param("hello.spv --objects=unlinked --descriptors=buffer", marks=CURRENT),
    pytest.param("hello.spv --descriptors=heap", marks=pytest.mark.stacks("modern")),
    "push_tail.spv --push=all",
])
def test_every_kind_of_pipeline_takes_a_trace(box, line):
    program = Playing(box, line)
    stage = "fragment" if "--draw" in line else "compute"
    frame = program.hold("--trace", "--stage", stage)
    program.reach(program.hold("--clear", "--all"))
    program.finish()
    traced = steps(program)
    assert {(record["frame"], record["stage"]) for record in traced} == {(frame, stage)}
    assert {record.get("pipeline") for record in traced} == {"painter" if "painter" in line else None}


def test_logpoints_come_and_go_and_set_says_what_became_of_each(box):
    shader = compile_shader(box, """void main() {
        // blank
        uint twice = 2u * source[lane];  // twice
        target[lane] += twice;
    }""", size="local_size_x = 4")
    place = f"it.comp:{shader.line('twice')}"
    program = Playing(box, f"{shader} --one-time")
    first = program.hold("--print", f"{place} twice if twice > 2")
    said = program.set("--print", "other.comp:3", status=1)
    assert "no shader that the program has now takes" in said and "it.comp" in said, "it lists the files"
    assert "twice" in program.set("--print", f"{place} thrice", status=1), "it lists the names in scope"
    said = program.set("--clear", "--print", f"it.comp:{shader.line('blank')}")
    assert f"line {shader.line('twice')}" in said
    second = int(re.search(r"from frame (\d+)", said)[1])
    program.reach(second)
    cleared = program.hold("--clear")
    program.reach(cleared)
    program.finish()

    assert [record["message"] for record in program.records("--frame", str(first))] == ["twice=4", "twice=6"]
    assert [record["args"] for record in program.records("--frame", str(second))] == [[0], [2], [4], [6]]
    assert frames_of(program.records()) == list(range(first, cleared))
    assert "perhaps without --print" in box.cli("missing", "--site", place, "--frame", "0", status=None).stderr


@pytest.mark.tsan
def test_threads_that_share_a_device_all_take_the_change(box):
    program = Playing(box, f"{BUGGY} --threads=3", env={})
    for _ in range(3):
        frame = program.hold("--check", "all")
        program.reach(frame)
        program.hold("--clear")
        # The agent may be far behind the program, with the events of the race check to read.
        wait_until(lambda: program.records("--frame", str(frame), "--level", "error"), "the frame has a finding")
    program.finish(compare=False)


def test_the_program_runs_on_while_the_driver_compiles_and_set_waits_for_that(box):
    gate = box.folder / "gate"
    program = Playing(box, f"{BUGGY} --one-time", env=faulty(f"slow-compiler={gate}"))
    setting = box.start([SHADERLOG, "set", "--check", "bounds"], stderr=subprocess.PIPE)
    wait_until(gate.with_suffix(".waiting").exists, "the driver is compiling")
    program.reach(program.run()["frames"] + 600)  # That is longer than a silent agent gets.
    assert setting.poll() is None and not program.records()
    assert "capturing only --thread 63 from submit" in program.set("--thread", "63")
    gate.touch()
    assert "capturing only --thread 63 from frame" in setting.communicate()[1] and setting.returncode == 0
    wait_until(program.records, "the check finds the fault")
    program.finish(compare=False)


@pytest.mark.asan
@pytest.mark.tsan
def test_a_program_that_records_every_frame_does_not_wait_for_a_new_pipeline(box):
    gate = box.folder / "gate"
    gate.touch()
    shader = compile_shader(box, "void main() { target[lane] = source[lane + 64u]; }")
    program = Playing(box, f"{shader} --words=64 --churn --churn-every=40", env=faulty(f"slow-compiler={gate}"))
    program.reach(40)
    program.set("--check", "bounds")
    gate.unlink()
    program.reach(program.run()["frames"] + 80)
    gate.touch()
    program.finish(compare=False)
    assert any("ran without the probes" in notice["text"] for notice in program.run()["notices"])


def test_pipelines_that_last_for_one_frame_get_their_probes(box):
    shader = compile_shader(box, "void main() { target[lane] = source[lane]; }  // copy")
    program = Playing(box, f"{shader} --churn --one-time")
    program.reach(4)
    frame = program.hold("--print", f"it.comp:{shader.line('copy')}", "--thread", "0")
    program.reach(frame + 10)
    assert len(program.records("--frame", f"{frame}..{frame + 9}")) == 10
    program.finish()


def test_a_driver_that_refuses_a_variant_leaves_the_program_as_it_was(box):
    program = Playing(box, "reduce_max.spv", env=faulty("picky-compiler"))
    assert "the driver refused the rewritten code" in program.set("--check", "bounds", status=1)
    program.finish()


def test_a_device_that_could_present_but_never_does_takes_probes_at_the_first_submit_with_them(box):
    shader = compile_shader(box, """void main() {
        debugPrintfEXT("hello");
        target[lane] += 1u;  // add
    }""", size="local_size_x = 1")
    place = f"it.comp:{shader.line('add')}"
    program = Playing(box, f"{shader} --one-time --enable=VK_KHR_swapchain", env={})
    submit = int(re.search(r"from submit (\d+)", program.set("--print", place))[1])
    # Beside a printf, a logpoint logs as soon as it is bound.
    assert wait_until(lambda: program.records("--site", place), "it logs")[0]["submit"] >= submit
    assert "in frame 0 until it presents" in program.set("--trace", "--frame", "next")
    program.finish(compare=False)


def test_a_logpoint_is_looked_for_in_every_pipeline(box):
    program = Playing(box, "reduce_max.spv --spares=70", env={})
    assert "no shader that the program has now takes" in program.set("--print", "other.comp:3", status=1)
    program.finish()


def test_set_says_if_the_filter_is_in_the_past(box):
    program = Playing(box, f"{BUGGY} --one-time", env={})
    past = "the filter lets no later command through"
    frame = program.hold("--trace", "--frame", "next")
    assert past not in str(program.run()["filters"])
    program.reach(frame)
    assert past in program.set("--clear", "--check", "bounds")
    assert past in program.set("--check", "nan", "--dispatch", "0")
    assert past not in program.set("--trace", "--frame", "next")
    program.finish(compare=False)


def test_a_set_that_joins_another_leaves_it_its_new_swapchain(box, display):
    gate = box.folder / "gate"
    program = Playing(box, f"{BUGGY} --present --resubmit", env=faulty(f"slow-compiler={gate}"))
    box.start([SHADERLOG, "set", "--check", "bounds", "--recreate-swapchain"], stderr=subprocess.DEVNULL)
    wait_until(gate.with_suffix(".waiting").exists, "the driver is compiling")
    second = box.start([SHADERLOG, "set", "--check", "nan"], stderr=subprocess.DEVNULL)
    program.reach(program.run()["frames"] + 50)
    gate.touch()
    second.wait()
    program.process.stdin.close()
    assert program.process.wait() == 3 and "vkQueuePresentKHR" in program.log.read_text(), "vkplay gives up at that"


def test_set_says_why_it_cannot(box):
    program = Playing(box, f"{BUGGY} --resubmit", env={})
    assert "give it to 'run'" in program.set("--check", "hazards", status=1)
    assert "no shader that the program has now takes --trace" in program.set("--trace", "--stage", "vertex", status=1)
    said = program.set("--clear", "--check", "nan", "--all", status=1)
    assert "resubmits commands that were recorded without the probes" in said and "--off" in said
    program.finish(compare=False)
    assert not program.records()


@pytest.mark.driver
@CURRENT
@pytest.mark.parametrize("line, reason", [
    (" ".join(f"ray.r{stage}.spv" for stage in ("gen", "ahit", "chit", "miss", "int", "call")), "it traces rays"),
    ("hello.spv --call=generated", "--hide-extension VK_EXT_device_generated_commands")])
def test_what_cannot_be_substituted_takes_probes_only_at_launch(box, line, reason):
    program = Playing(box, line, "--trace", "--off")
    assert reason in program.set("--check", "bounds", status=1)
    program.reach(program.hold("--clear", "--trace", "--all"))
    program.finish()
    assert steps(program)


@CURRENT
def test_clear_says_if_what_cannot_be_substituted_goes_on_logging(box):
    program = Playing(box, "hello.spv --call=generated", "--check", "bounds", "--thread", "0", env={})
    assert "keeps the cleared probes, which may still log" in program.set("--clear")
    program.finish(compare=False)


def test_a_program_that_is_idle_takes_the_probes_when_it_goes_on(box):
    program = Running(box, vkplay(f"{BUGGY} --wait-for-input --frames=2 --one-time"))
    assert "the program is idle" in program.set("--check", "nan")
    program.process.stdin.close()
    assert program.process.wait() == 0
    assert frames_of(program.records()) == [1]


@pytest.mark.driver
def test_a_launch_arms_commands_that_are_recorded_once(box):
    program = Playing(box, "reduce_max.spv --resubmit", "--trace", "--off")
    assert "capture is off" in program.set("--trace")
    first = program.hold("--trace", "--frame", "next")
    program.reach(first)
    assert "stay in its shaders, turned off" in program.set("--clear", "--all")
    program.reach(program.run()["frames"])
    second = program.hold("--trace", "--frame", "next")
    program.reach(second)
    program.finish()
    assert frames_of(program.records()) == [first, second]


def test_a_filter_that_chooses_other_shaders_or_later_frames_brings_the_launchs_probes_to_them(box):
    program = Playing(box, "reduce_max.spv --then=hello.spv --pipeline-name=any", "--trace", "--shader", "hello*",
                      "--frame", "0")
    program.reach(0)
    later = program.hold("--frame", "next", "--shader", "reduce*")
    program.reach(later)
    program.finish()
    hashes = {shader["name"]: shader["shader"] for shader in box.json("shaders")}
    assert {(record["frame"], record["shader"]) for record in steps(program)} == {
        (0, hashes["hello.spv"]), (later, hashes["reduce_max.spv"])}


@pytest.mark.parametrize("name, rewritten", [
    ("reduce*", ["reduce_max.spv"]), ("summer", ["reduce_max.spv", "it.spv"]), ("winter", [])])
def test_a_launch_rewrites_only_the_shaders_that_are_named(box, name, rewritten):
    other = compile_shader(box, "void main() { target[lane] = source[lane]; }")
    played = box.play(f"reduce_max.spv --then={other} --pipeline-name=summer", "--trace", "--shader", name)
    assert [shader["name"] for shader in box.json("shaders") if shader["sites"]] == rewritten
    assert len({record["shader"] for record in played.records}) == len(rewritten)


def test_a_launch_compiles_nothing_for_a_pipeline_that_is_bound_after_the_chosen_dispatch(box):
    gate = box.folder / "gate"
    gate.touch()
    program = Playing(box, "reduce_max.spv --churn", "--trace", "--dispatch", "1", env=faulty(f"slow-compiler={gate}"))
    program.reach(2)
    gate.with_suffix(".waiting").unlink()
    program.reach(program.run()["frames"])
    program.finish()
    assert frames_of(program.records()) == [1] and not gate.with_suffix(".waiting").exists()


def test_vkcube_records_once_and_again_for_a_new_swapchain(box, display):
    program = Running(box, VKCUBE)
    assert "--recreate-swapchain" in program.set("--trace", "--stage", "vertex", status=1)
    program.hold("--clear")
    frame = program.hold("--trace", "--recreate-swapchain")
    program.reach(frame)
    assert "turned off" not in program.set("--clear", "--recreate-swapchain")
    assert frames_of(program.records()) == [frame]


def test_the_debugger_gets_a_trace_from_vkcube_while_it_runs(box, display):
    Running(box, VKCUBE)
    said = box.cli("debug", "--stage", "vertex", "--thread", "1", "--recreate-swapchain", input="continue\n").stdout
    assert "vertex 1" in said and "the invocation has returned" in said


def test_set_does_not_advise_a_new_swapchain_to_a_program_that_has_ignored_one(box, display):
    program = Running(box, ["vkd3d-gears"])
    program.reach(0)
    said = program.set("--trace", "--stage", "vertex", "--recreate-swapchain", status=1)
    assert "--recreate-swapchain didn't make it record them again" in said and "add --recreate" not in said


def test_set_needs_something_to_do(box):
    assert re.search("--print, --trace, --check or --clear", box.cli("set", status=2).stderr)
    assert "needs --print" in box.cli("set", "--all", "--recreate-swapchain", status=2).stderr
