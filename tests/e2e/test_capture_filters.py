"""Capture filters: tested in the shader, and changed by `shaderlog set` while the program runs."""

import os
import signal
import subprocess
from collections import Counter

import pytest

from harness import SHADERLOG, VALIDATION, faulty, validation_ids, vkplay, wait_until
from processes import suspend
from stacks import CURRENT

pytestmark = pytest.mark.asan

GRID = "hello.spv --groups=20,6,4 --commands=2"
PAINT = "paint.vert.spv paint.frag.spv --draw=96,64 --draw-instances=3"
RAYS = "ray.rgen.spv ray.rahit.spv ray.rchit.spv ray.rmiss.spv ray.rint.spv ray.rcall.spv --groups=40,30,2"
# It holds what the filters let through, and a small part of the rest.
SMALL_LOG = ("--buffer-size", "32K")


def identities(records):
    return Counter((r.get("dispatch"), r["stage"], r["site"], r.get("thread"), str(r.get("pixel")), r["message"])
                   for r in records)


def assert_shaders_apply(box, line, filters):
    """Each filter captures what a query finds in a whole run, in log memory that the whole run overflows."""
    box.run(vkplay(line), *SMALL_LOG)
    assert box.last_run()["lost"]["gpu"] > 0
    box.run(vkplay(line))
    whole = str(box.last_run()["run"])
    for flags, matches in filters:
        wanted = box.json("query", "--run", whole, *flags.split())
        assert bool(wanted) == matches, flags
        played = box.play(line, *SMALL_LOG, *flags.split())
        assert played.run["complete"] and not any(played.run["lost"].values()), flags
        assert identities(played.records) == identities(wanted), flags


@pytest.mark.driver
def test_compute_shaders_test_every_id(box):
    assert_shaders_apply(box, GRID, [
        ("--thread 7,100..103,7679..", True), ("--global 3..5,2,* --global 79,11,7", True),
        ("--workgroup 19,5,3 --workgroup 0,0,0 --dispatch 1", True), ("--local 3,1,1 --workgroup 2", True),
        ("--thread " + ",".join(map(str, range(0, 7680, 97))), True), ("--pixel 1,1", False)])


@pytest.mark.driver
def test_a_shader_with_several_sites_tests_its_ids_once(box):
    assert_shaders_apply(box, "diverge.spv --groups=40", [
        ("--thread 6,1000..1003", True), ("--site 2 --workgroup 39", True), ("--local 5 --site 1,3", True)])


@pytest.mark.driver
def test_threads_past_32_bits_in_a_grid_with_a_base(box):
    thread = 60_000 * 64 + 5 + 60_050 * 64 * 60_001
    assert_shaders_apply(box, "flood.spv --groups=50,3 --base=60000,60000", [
        (f"--thread {thread}..{thread + 9}", True), (f"--thread {thread % 2**32}", False),
        ("--global 3840007,60002", True)])


@pytest.mark.driver
def test_a_grid_that_only_the_gpu_knows(box):
    assert_shaders_apply(box, f"{GRID} --indirect", [("--thread 1234,4321", True)])


@pytest.mark.driver
def test_graphics_shaders_test_their_ids_and_sites(box):
    assert_shaders_apply(box, f"{PAINT} --pipeline-name=paint", [
        ("--pixel 10..12,20 --pixel 95,63", True), ("--thread 1 --instance 2", True), ("--stage vertex", True),
        ("--site paint.vert", True), ("--shader paint.vert.spv", True), ("--shader paint --pixel 5,5", True),
        ("--shader other", False), ("--level warn", False)])


@pytest.mark.driver
@CURRENT
def test_ray_shaders_test_their_launch_ids(box):
    assert_shaders_apply(box, RAYS, [("--thread 5,1241", True), ("--global 3,29,1", True), ("--workgroup 0", False)])


@pytest.mark.driver
def test_a_filter_too_fine_for_a_shader_is_still_exact(box):
    played = box.play("flood.spv --groups=1024", "--thread", "5,6,4000000000")
    assert [record["thread"] for record in played.records] == [5, 6]


@pytest.mark.driver
def test_a_filter_harms_nothing(play_unharmed):
    assert len(play_unharmed(f"{GRID} --frames=2", "--thread", "7").records) == 4


@pytest.mark.driver
def test_a_long_loop_with_a_printf_runs_to_its_end(play_unharmed):
    """Lavapipe allows a shader 65,535 iterations in all its loops together, so the test must take none."""
    assert len(play_unharmed("long_loop.spv", "--thread", "1").records) == 1


@pytest.mark.driver
def test_an_agent_for_a_gpu_lists_work_that_does_not_log(box):
    """There the agent enters it after the driver has it."""
    box.play("reduce_max.spv --commands=3 --frames=2 --label=sum --die=kill", "--buffer-size", "4M",
             env=faulty("discrete"), status=128 + signal.SIGKILL)
    assert [(d["dispatch"], d["submit"], d["labels"]) for d in box.json("dispatches")] == [
        (dispatch, dispatch // 3, ["sum"]) for dispatch in range(6)]


class Program:
    """A run that goes on until the test ends it."""

    def __init__(self, box, line, *flags, env=None):
        self.box = box
        self.id = str(len(box.json("runs")) + 1)
        command = [SHADERLOG, "run", "--quiet", *flags, "--", *vkplay(f"{line} --fps=100 --frames=99999")]
        self.process = box.start(command, env=env, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        wait_until(lambda: len(box.json("runs")) == int(self.id), "the run starts")
        self.go_on()

    def run(self):
        return self.box.json("runs", "--run", self.id)[0]

    def go_on(self):
        submits = self.run()["submits"]
        wait_until(lambda: self.run()["submits"] > submits + 6, "the program submits more")

    def kill(self):
        os.kill(self.run()["pid"], signal.SIGKILL)
        return self.process.communicate()


@pytest.mark.driver
@pytest.mark.tsan
@pytest.mark.parametrize("mode", ["", "--resubmit", "--in-flight=3 --secondary"])
def test_set_takes_hold_at_exactly_the_submit_that_it_names(box, mode):
    program = Program(box, f"hello.spv --groups=2 {mode}", "--thread", "1", env=VALIDATION)
    steps = [("--thread 2,3", {2, 3}), ("--off", set()), ("--all", set(range(32))), ("--local 0,0,0", {0, 4})]
    for flags, _ in steps:
        assert "from submit" in box.cli("set", *flags.split()).stderr
        program.go_on()
    output, shown = program.kill()
    assert not validation_ids(output)
    assert "capturing nothing from submit" in shown

    run = program.run()
    assert not any(run["lost"].values()) and len(box.json("shaders")) == 1
    assert [(f.get("filter"), f.get("off")) for f in run["filters"]] == [
        ("--thread 1", None), ("--thread 2,3", None), (None, True), (None, None), ("--local 0,0,0", None)]
    starts = [f["submit"] for f in run["filters"]]
    ends = starts[1:] + [starts[-1] + 2]
    wanted = [(submit, thread) for first, end, threads in zip(starts, ends, [{1}] + [step[1] for step in steps])
              for submit in range(first, end) for thread in threads]
    found = box.json("query", "--submit", f"..{ends[-1] - 1}")
    assert sorted((r["submit"], r["thread"]) for r in found) == sorted(wanted)

    box.cli("daemon", "stop")
    said = box.cli("query", "--count").stderr
    assert f"only --thread 1 in submits 0..{starts[1] - 1}" in said
    assert f"nothing in submits {starts[2]}..{starts[3] - 1}" in said


@pytest.mark.driver
def test_set_reaches_a_recording_that_is_always_pending(box):
    program = Program(box, "flood.spv --groups=64 --simultaneous --resubmit --in-flight=2", *SMALL_LOG, "--thread", "0")
    for thread in range(1, 5):
        box.cli("set", "--thread", thread)
        wait_until(lambda: box.count("--thread", thread), "the new thread logs")
        box.cli("set", "--off")
    program.kill()
    assert box.count("--thread", "5..") == 0 and not any(program.run()["lost"].values())


def test_set_changes_the_latest_running_run_unless_told_which(box):
    first, second = (Program(box, "hello.spv", "--thread", "1") for _ in range(2))
    box.run(vkplay("hello.spv"))
    box.cli("set", "--off")
    assert ("filters" in first.run(), "filters" in second.run()) == (False, True)
    box.cli("set", "--run", "all", "--all")
    assert (len(first.run()["filters"]), len(second.run()["filters"])) == (2, 3)
    assert "run 3 has ended" in box.cli("set", "--run", "3", "--off", status=1).stderr


def test_set_finds_a_program_after_the_daemon_restarts(box):
    program = Program(box, "hello.spv", "--thread", "1")
    box.cli("daemon", "stop")
    box.cli("set", "--thread", "2")
    program.go_on()
    program.kill()
    threads = [record["thread"] for record in box.json("query")]
    assert threads == sorted(threads) and set(threads) == {1, 2}


def test_a_stopped_program_takes_the_change_when_it_goes_on(box):
    programs = [Program(box, "hello.spv", "--thread", "1") for _ in range(3)]
    pids = [program.run()["pid"] for program in programs]
    for pid in pids[:2]:
        suspend(pid)
    said = box.cli("set", "--run", "all", "--thread", "2", status=1).stderr
    for run in (1, 2):
        assert f"run {run} (pid {pids[run - 1]}) doesn't answer" in said
    assert "run 3" in said
    os.kill(pids[0], signal.SIGCONT)
    wait_until(lambda: "filters" in programs[0].run(), "it takes the change")
    programs[0].go_on()
    programs[0].kill()
    assert box.count("--run", "1", "--thread", "2") > 0 and "filters" not in programs[1].run()


@pytest.mark.parametrize("flags, status, complaint", [
    ("", 2, "exactly one of"), ("--off --thread 1", 2, "exactly one of"), ("--grep x", 2, "can't choose"),
    ("--thread x", 2, "--thread"), ("--off", 1, "no run is running"), ("--run 9 --off", 1, "no run 9")])
def test_set_says_what_is_wrong(box, flags, status, complaint):
    assert complaint in box.cli("set", *flags.split(), status=status).stderr
