"""Programs, devices and daemons die, and emitted = stored + lost still holds."""

import json
import random
import re
import signal
import subprocess
import time
from collections import Counter
from pathlib import Path

import pytest

from harness import SHADERLOG, STACK, TIMEOUT, WORKLOADS, faulty, vkplay, wait_until
from processes import HeldProgram, Throttle, is_at_rest, suspend, threads_of
from stacks import CPU, LAVAPIPE, ONCE

FRAME = 1 << 20
# As many records as a frame of the flood, in five times the bytes: two frames overfill the outbox.
BULKY = "hello.spv --groups=64,8,8 --commands=16"
DEATHS = {"kill": 128 + signal.SIGKILL, "segv": 128 + signal.SIGSEGV, "exit": 0}
# Log memory is private to the program if its driver refuses to import it.
LOG_MEMORIES = pytest.mark.parametrize("env", [
    pytest.param({}, id="shared"), pytest.param(faulty("no-import"), id="private", marks=ONCE)])


def ended_run(box):
    [run] = box.ended_runs()
    return run


def start_captured(box, line, **env):
    """Without `shaderlog run`."""
    ours = box.layer_env()
    layers = {name: f"{ours[name]}:{env[name]}" for name in ours.keys() & env.keys()}
    return box.start(vkplay(line), env=ours | env | layers, stdout=subprocess.PIPE, stderr=subprocess.PIPE)


@pytest.mark.driver
@pytest.mark.main_job
@pytest.mark.asan
@pytest.mark.parametrize("death", DEATHS)
def test_finished_submits_survive_the_program(box, death):
    played = box.play(f"hello.spv --groups=64 --frames=5 --die={death}", status=DEATHS[death])
    assert sorted((r["dispatch"], r["thread"]) for r in played.records) == [
        (dispatch, thread) for dispatch in range(5) for thread in range(1024)]
    assert (played.run["state"], played.run["complete"], played.run["dispatches"]) == ("crashed", False, 5)
    assert [dispatch["finished"] for dispatch in box.json("dispatches")] == [True] * 5


@pytest.mark.driver
@pytest.mark.parametrize("death", DEATHS)
def test_a_flood_survives_without_shaderlog_run(box, death):
    box.start_daemon()
    start_captured(box, f"flood.spv --groups=16384 --frames=4 --die={death}").wait()
    assert ended_run(box)["records"] == 4 * FRAME
    assert [dispatch["records"] for dispatch in box.json("dispatches")] == [FRAME] * 4


@pytest.mark.parametrize("wait", ["fence", "timeline", "queue"])
def test_work_that_was_waited_for_survives_in_private_log_memory(box, wait):
    box.run(vkplay(f"flood.spv --groups=16384 --wait={wait} --die=kill"), env=faulty("no-import"),
            status=DEATHS["kill"])
    run = box.last_run()
    assert (run["records"], run["state"]) == (FRAME, "crashed")
    assert [notice["kind"] for notice in run["notices"]].count("durability") == 1


@pytest.mark.driver
@LOG_MEMORIES
def test_loss_is_still_counted_when_the_program_is_killed(box, env):
    box.run(vkplay("flood.spv --groups=16384 --frames=3 --die=kill"), "--buffer-size", "1M", env=env,
            status=DEATHS["kill"])
    run = box.last_run()
    assert run["lost"]["gpu"] > 0 and run["records"] + run["lost"]["gpu"] == 3 * FRAME


@pytest.mark.driver
@CPU
def test_a_program_killed_at_any_moment_leaves_no_record_twice(box):
    box.start_daemon()
    moments = random.Random(4)
    for run in range(1, 9):
        program = start_captured(box, "flood.spv --groups=2048 --frames=100000")
        wait_until(lambda: len(runs := box.json("runs")) == run and runs[-1]["records"], "records arrive")
        time.sleep(moments.uniform(0, 0.1))  # Any moment will do.
        program.kill()
        wait_until(lambda: box.last_run()["state"] == "crashed", "the run has ended")
        dispatches = box.json("dispatches")
        assert dispatches and all(dispatch["records"] == 131072 for dispatch in dispatches if dispatch["finished"])
        for dispatch in dispatches[-3:]:  # Those that the daemon may have read from the program's memory.
            gaps = box.json("missing", "--site", "1", "--dispatch", dispatch["dispatch"])
            assert dispatch["records"] + sum(gap.get("count", 131072) for gap in gaps) == 131072


@pytest.mark.driver
@LAVAPIPE
@pytest.mark.parametrize("end", ["return", "destroy"])
def test_work_that_the_program_never_waits_for_is_captured(box, end):
    # Milliseconds of work: enough to be in flight at the end, and far less than the end waits for.
    box.run(vkplay(f"flood.spv --groups=1024 --frames=2 --no-last-wait --die={end}"))
    run = box.last_run()
    assert (run["records"], run["state"], run["complete"]) == (2 * 65536, "exited", True)


@pytest.mark.driver
def test_a_run_ends_ahead_of_the_exit_handler_of_a_driver_that_was_loaded_again(box):
    played = box.play("hello.spv --cycles=2 --die=return", env=faulty("exit-handler"))
    assert [(run["records"], run["state"], run["complete"]) for run in played.runs] == [(16, "exited", True)] * 2


@pytest.mark.driver
@pytest.mark.stacks("debian")  # Other drivers may be gone by then.
def test_work_after_the_end_of_the_run_is_mentioned_once_and_takes_no_fences(box):
    result = box.run([WORKLOADS / "awkward", "at-exit", "hello.spv"], env=faulty("few-fences"))
    assert "played at exit" in result.stdout
    assert result.stderr.count("submitted after the run had ended") == 1
    assert box.count() == 16


@pytest.mark.driver
@pytest.mark.asan
@CPU
@LOG_MEMORIES
def test_a_hung_dispatch_speaks_while_it_runs_and_after_it_is_killed(box, env):
    box.start_daemon()
    tail = box.start([SHADERLOG, "tail", "-o", "message"], stdout=subprocess.PIPE)
    program = start_captured(box, "slow.spv --groups=60000", **env)

    assert tail.stdout.readline() == "about to spin\n"
    assert program.poll() is None
    program.kill()
    assert ended_run(box)["state"] == "crashed"
    assert [record["message"] for record in box.json("query")] == ["about to spin"]
    assert [(d["dispatch"], d["finished"]) for d in box.json("dispatches")] == [(0, False)]


@pytest.mark.driver
@pytest.mark.main_job
@pytest.mark.asan
@pytest.mark.tsan
def test_a_lost_device_is_drained_and_names_what_was_in_flight(box):
    played = box.play("hello.spv --groups=4 --commands=3 --frames=5", env=faulty("device-lost=2"), status=3)

    *records, last = played.records
    assert Counter(record["dispatch"] for record in records) == {dispatch: 64 for dispatch in range(9)}
    assert (last["level"], last["message"]) == (
        "fatal", "the device was lost with dispatches 6..8 of submit 2 in flight")
    assert played.run["state"] == "device-lost"
    assert [dispatch["finished"] for dispatch in box.json("dispatches")] == [True] * 6 + [False] * 3


@pytest.mark.driver
@pytest.mark.asan
@LAVAPIPE
def test_a_shader_that_scribbles_over_log_memory_crashes_nothing(box):
    push_words = 64 if STACK == "modern" else 32
    line = f"scribble.spv --groups=64 --frames=6 --words={push_words}"
    for death, status in (("", 0), ("--die=kill", DEATHS["kill"])):
        played = box.play(f"{line} {death}", "--buffer-size", "1M", status=status)
        assert not played.run["complete"] and "unreadable" in played.result.stderr
        assert all(record["args"] == [record["frame"], record["thread"]] for record in played.records)
        assert box.count("--frame", "0") == 4096


@pytest.mark.asan
@pytest.mark.tsan
def test_a_daemon_that_starts_late_gets_everything(box):
    program = HeldProgram(box, "sparse.spv --frames=400", env=box.layer_env())
    assert "no daemon" in program.process.stderr.readline()
    program.play(200)
    box.start_daemon()
    program.finish()
    assert ended_run(box)["complete"]
    assert [record["frame"] for record in box.json("query")] == list(range(400))


def test_a_hundred_kills_of_the_daemon_lose_and_double_nothing(box):
    daemon = box.start_daemon()
    tail = box.start([SHADERLOG, "tail", "--thread", "9", "-n", "1000000", "-o", "json"],
                     stdout=(box.folder / "tail").open("w"), stderr=subprocess.DEVNULL)
    # All that it plays fits in the outbox, so none of it may be lost however long a daemon takes to start.
    program = HeldProgram(box, "flood.spv --groups=64 --frames=100000",
                          env=box.layer_env() | {"SHADERLOG_BUFFER_SIZE": "16M"})
    # A tail that has yet to connect would launch a daemon of its own.
    wait_until(lambda: (box.folder / "tail").read_text(), "the tail shows records")
    moments = random.Random(7)
    for _ in range(100):
        if moments.random() < 0.8:  # The rest may die before the agent has found them.
            wait_until(lambda: box.json("status")[0]["agents"] == 1, "the agent has reconnected")
        program.play(8)  # The next few frames are then on their way.
        time.sleep(moments.uniform(0, 0.005))
        daemon.kill()
        daemon.wait()
        program.play(moments.randint(0, 8))
        daemon = box.start_daemon()

    # Until the agent is back with this last daemon, that has no way to its memory.
    wait_until(lambda: box.json("status")[0]["agents"] == 1, "the agent has reconnected")
    program.process.kill()
    run = ended_run(box)
    finished = [dispatch for dispatch in box.json("dispatches") if dispatch["finished"]]
    assert len(box.json("runs")) == 1 and not any(run["lost"].values()) and len(finished) >= 800
    assert [(d["dispatch"], d["records"]) for d in finished] == [(n, 4096) for n in range(len(finished))]

    stored = box.json("query", "--thread", "9")
    wait_until(lambda: (box.folder / "tail").read_text().count("\n") >= len(stored), "the tail has caught up")
    assert [json.loads(line) for line in (box.folder / "tail").read_text().splitlines()] == stored
    assert tail.poll() is None


@pytest.mark.parametrize("on_full", ["wait", "drop"])
def test_a_stopped_daemon_costs_records_which_are_counted_but_never_the_program(box, on_full):
    daemon = box.start_daemon()
    suspend(daemon.pid)
    program = start_captured(box, f"{BULKY} --frames=2", SHADERLOG_ON_FULL=on_full)
    assert program.wait() == 0 and "isn't answering" in program.stderr.read()

    daemon.send_signal(signal.SIGCONT)
    run = ended_run(box)
    assert run["state"] == "exited" and run["complete"] and run["records"] == box.count()
    assert run["lost"]["agent"] > 0 and run["records"] + run["lost"]["agent"] == 2 * FRAME


def test_a_stopped_daemon_is_waited_for_once_however_many_devices_come_and_go(box):
    daemon = box.start_daemon()
    suspend(daemon.pid)
    program = start_captured(box, "hello.spv --cycles=150", SHADERLOG_BUFFER_SIZE="64K")
    assert "isn't answering" in program.stderr.readline()  # The one wait is over.
    while program.poll() is None:
        assert not is_at_rest(program.pid), "it waits again"
        time.sleep(0.1)
    assert program.returncode == 0

    daemon.send_signal(signal.SIGCONT)
    assert [run["records"] for run in box.ended_runs(150)] == [16] * 150


@pytest.mark.parametrize("on_full, loses", [("wait", False), ("drop", True)])
def test_a_slow_daemon_slows_the_program_unless_told_otherwise(box, on_full, loses):
    box.start_daemon()
    # The agent rightly gives up on a daemon that is silent for 1.5 s. If this machine stalled for nearly as
    # long, then loss says nothing, and the trial is repeated.
    for trial in range(1, 6):
        with Throttle(box) as throttle:
            program = start_captured(box, f"{BULKY} --frames=2", SHADERLOG_ON_FULL=on_full,
                                     SHADERLOG_SOCKET=str(throttle.path))
            assert program.wait(TIMEOUT) == 0
        run = box.ended_runs(trial)[-1]
        assert run["records"] + run["lost"]["agent"] == 2 * FRAME
        if throttle.longest_silence < 1 or (throttle.was_waited_for and run["lost"]["agent"] == 0):
            break
    assert throttle.was_waited_for and (run["lost"]["agent"] > 0) == loses


def test_a_viewer_that_never_reads_does_not_hold_up_ingest(box):
    box.start_daemon()
    tail = box.start([SHADERLOG, "tail"], stdout=subprocess.PIPE)
    box.run(vkplay("hello.spv"))
    assert "hello.comp" in tail.stdout.readline()  # It has connected. From here on, nothing is read.
    box.run(vkplay("flood.spv --groups=16384 --frames=3"))
    assert box.count() == 3 * FRAME and tail.poll() is None


def test_thirty_two_programs_and_tails_at_once_lose_nothing(box):
    box.start_daemon()
    outputs = [box.folder / f"tail{n}" for n in range(32)]
    for output in outputs:
        box.start([SHADERLOG, "tail", "--thread", "3", "-n", "1000000", "-o", "message"], stdout=output.open("w"))
    programs = [start_captured(box, "hello.spv --groups=64 --frames=40") for _ in range(32)]

    assert [program.wait() for program in programs] == [0] * 32
    assert [(run["records"], run["complete"]) for run in box.ended_runs(32)] == [(40 * 1024, True)] * 32
    wait_until(lambda: all(output.read_text().count("\n") >= 32 * 40 for output in outputs), "the tails have caught up")
    assert {output.read_text().count("\n") for output in outputs} == {32 * 40}


def test_shared_memory_that_a_gpu_refuses_is_given_back(box):
    def shared_mib(fault):
        program = HeldProgram(box, "hello.spv --frames=100", [SHADERLOG, "run", "--quiet", "--"], faulty(fault))
        program.play(1)
        status = Path(f"/proc/{box.last_run()['pid']}/status").read_text()
        program.finish()
        return int(re.search(r"RssShmem:\s+(\d+) kB", status).group(1)) // 1024

    assert shared_mib("discrete") >= 256
    assert shared_mib("gpu-no-import") < 16


@pytest.mark.tsan
def test_a_first_frame_that_floods_is_whole_though_log_memory_is_pinned_in_the_background(box):
    """A frame takes enough of a log memory that the second is allocated too."""
    box.run(vkplay("flood.spv --groups=2048 --frames=4 --in-flight=2"), "--buffer-size", "8M", "--fail-on", "loss",
            env=faulty("discrete"))
    assert box.count() == 4 * 2048 * 64


@pytest.mark.driver
@LAVAPIPE
def test_an_idle_agent_never_wakes_and_an_idle_daemon_only_for_its_upkeep(box):
    def agent():
        return [thread for thread in threads_of(program.pid).values() if thread.name.startswith("shaderlog-")]

    def daemon_s_other_threads():
        return {tid: thread for tid, thread in threads_of(daemon.pid).items() if thread.name != "upkeep"}

    def upkeeps():
        (upkeep,) = [thread for thread in threads_of(daemon.pid).values() if thread.name == "upkeep"]
        return upkeep.sleeps

    daemon = box.start_daemon()
    program = HeldProgram(box, "hello.spv --frames=1000", env=box.layer_env())
    program.play(1)
    wait_until(lambda: is_at_rest(program.pid), "the program is held")
    wait_until(lambda: (runs := box.json("runs")) and 0 < runs[0]["records"] == 16 * runs[0]["submits"],
               "all is stored")
    assert box.last_run()["submits"] <= 1 + HeldProgram.LEAD
    wait_until(lambda: is_at_rest(program.pid, daemon.pid), "both have settled")

    # There is one look, and a longer one can only be stricter.
    start, before, upkeeps_before = time.monotonic(), (agent(), daemon_s_other_threads()), upkeeps()
    time.sleep(2.5)
    assert all(before) and (agent(), daemon_s_other_threads()) == before
    assert upkeeps() - upkeeps_before <= time.monotonic() - start + 2, "upkeep is once a second"
