"""Run an unmodified program, tail its shader logs, and query them by thread."""

import json
import subprocess
from collections import Counter

import pytest

from harness import (SHADERLOG, VALIDATION, assert_ids_as_stated, checksum, faulty, stated, validation_ids, vkplay,
                     wait_until)
from stacks import CPU

HELLO = "hello.spv --groups=3,2,2 --commands=4 --frames=2"


@pytest.mark.driver
@pytest.mark.main_job
@pytest.mark.asan
@pytest.mark.tsan
@pytest.mark.parametrize("way", ["", "--resubmit", "--secondary", "--indirect", "--api=0", "--no-barriers"])
def test_every_record_knows_its_invocation_and_dispatch(box, play_unharmed, way):
    played = play_unharmed(f"{HELLO} {way}", compare=way != "--no-barriers")

    assert sorted((r["dispatch"], r["thread"]) for r in played.records) == [
        (dispatch, thread) for dispatch in range(8) for thread in range(192)]
    assert_ids_as_stated(played.records)
    for record in played.records:
        assert record["dispatch"] == 4 * record["frame"] + stated(record)["command"]
        assert (record["submit"], record["stage"], record["entry"]) == (record["frame"], "compute", "main")
        assert (record["file"], record["line"]) == ("hello.comp", 11)
    assert box.count("--thread", "37") == 8
    assert box.count("--workgroup", "2,1,0", "--dispatch", "5") == 16
    assert {"state": "exited", "dispatches": 8, "records": 1536}.items() <= played.run.items()


@pytest.mark.driver
@pytest.mark.main_job
def test_each_pixel_logs_once_and_helpers_never(play_unharmed):
    played = play_unharmed("triangle.vert.spv triangle.frag.spv --draw=33,17 --commands=2")

    assert sorted((r["dispatch"], *r["pixel"]) for r in played.of_stage("fragment")) == [
        (draw, x, y) for draw in range(2) for x in range(33) for y in range(17)]
    assert {(r["dispatch"], r["vertex"], r["instance"]) for r in played.of_stage("vertex")} == {
        (draw, vertex, 0) for draw in range(2) for vertex in range(3)}
    assert_ids_as_stated(played.records)


@pytest.mark.driver
@pytest.mark.main_job
def test_a_mixed_module_logs_as_its_compute_entry(play_unharmed):
    played = play_unharmed("mixed_stages.spv --entry=cs")
    assert [(r["stage"], r["entry"], r["thread"], r["message"]) for r in played.records] == [
        ("compute", "cs", thread, "caller 3") for thread in range(4)]


@pytest.mark.driver
@pytest.mark.main_job
def test_a_mixed_module_logs_as_its_graphics_entries(play_unharmed):
    played = play_unharmed("mixed_stages.spv --entry=vs,fs --draw=33,17")
    assert {(r["entry"], r["vertex"], r["message"]) for r in played.of_stage("vertex")} == {
        ("vs", vertex, "caller 1") for vertex in range(3)}
    assert sorted((r["entry"], *r["pixel"], r["message"]) for r in played.of_stage("fragment")) == [
        ("fs", x, y, "caller 2") for x in range(33) for y in range(17)]


@pytest.mark.main_job
def test_a_tail_shows_records_while_the_program_runs(box):
    box.start_daemon()
    tail = box.start([SHADERLOG, "tail", "--thread", "7", "-n", "100000", "-o", "json"], stdout=subprocess.PIPE)
    wait_until(lambda: box.json("status")[0]["viewers"] > 1, "the tail has connected")
    program = box.start([SHADERLOG, "run", "--quiet", "--", *vkplay("sparse.spv --frames=100000 --fps=60")],
                        stdout=subprocess.DEVNULL)

    assert [json.loads(tail.stdout.readline())["frame"] for _ in range(30)] == list(range(30))
    assert program.poll() is None and box.last_run()["state"] == "running"


@pytest.mark.main_job
def test_records_outlive_the_daemon(box):
    played = box.play(HELLO)
    assert len(played.records) == 1536
    box.cli("daemon", "stop")
    assert box.cli("status", status=None).returncode != 0
    assert box.json("query") == played.records and box.json("runs") == played.runs


@pytest.mark.driver
@CPU
def test_frames_end_at_presents(display, play_unharmed):
    played = play_unharmed("hello.spv --present --frames=3")
    assert Counter(r["frame"] for r in played.records) == {0: 32, 1: 32, 2: 32}
    assert all(len({r["submit"] for r in played.records if r["frame"] == frame}) == 2 for frame in range(3))


@pytest.mark.driver
def test_the_validation_layer_is_below_ours_and_awake(box):
    """The other tests' claim that it has nothing to say rests on this."""
    result = box.run(vkplay("hello.spv --die=destroy"), env=VALIDATION | {"VK_LOADER_DEBUG": "layer"})
    call_stack = result.stderr[result.stderr.index("vkCreateDevice layer callstack"):]
    assert call_stack.index("VK_LAYER_SHADERLOG_agent") < call_stack.index("VK_LAYER_KHRONOS_validation")
    assert any("vkDestroyDevice" in name for name in validation_ids(result.stdout))


@pytest.mark.main_job
def test_without_a_daemon_the_program_runs_and_says_so_once(box):
    command = vkplay(f"{HELLO} --cycles=3")
    result = box.call(command, env=box.layer_env())

    assert checksum(result.stdout) == checksum(box.call(command).stdout)
    ours = [line for line in result.stderr.splitlines() if "shaderlog" in line]
    assert len(ours) == 1 and f"no daemon at {box.socket}" in ours[0]
    assert not box.socket.exists()


@pytest.mark.driver
def test_log_memory_waits_for_a_shader_that_can_log(box):
    def asks_for_log_memory(shader):
        return "can't provide" in box.run(vkplay(shader), env=faulty("no-large-memory")).stderr

    assert asks_for_log_memory("hello.spv") and not asks_for_log_memory("reduce_max.spv")


@pytest.mark.driver
def test_each_invocations_records_keep_their_program_order(box, play_unharmed):
    by_time = play_unharmed("diverge.spv --groups=300").records
    by_thread = sorted(by_time, key=lambda r: r["thread"])  # The sort is stable.

    expected = [(thread, step) for thread in range(96 * 300) for step in range(thread % 7 + 1)]
    assert [(r["thread"], stated(r)["step"]) for r in by_thread] == expected
    assert box.cli("query", "--sort", "thread", "-o", "message").stdout.splitlines() == [
        r["message"] for r in by_thread]
    assert_ids_as_stated(by_time)


@pytest.mark.driver
@pytest.mark.stacks("gpu")
def test_logging_does_not_hide_a_race(box):
    racing = "--groups=4096 --words=262144 --commands=3 --ping-pong --no-barriers"

    def varies(play):
        """A race shows by chance, so it gets many."""
        first = checksum(play().stdout)
        return any(checksum(play().stdout) != first for _ in range(60))

    assert varies(lambda: box.call(vkplay(f"reduce_max.spv {racing}")))
    assert varies(lambda: box.run(vkplay(f"reduce_max.printf.spv {racing}")))
    assert box.count() == 3 * 4096
