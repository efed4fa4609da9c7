"""A program loses its socket, its descriptors or its turn to run, and neither it nor its run is harmed."""

import os
import signal
import subprocess
import time
from collections import Counter

import pytest

from harness import SHADERLOGD, TIMEOUT, WORKLOADS, vkplay, wait_until
from processes import Throttle, suspend

RECORDS = 1024  # Of each play.


class SteeredProgram:
    """An `awkward on-request`, which has played once."""

    def __init__(self, box):
        self.process = box.start([WORKLOADS / "awkward", "on-request", "hello.spv", "--groups=64"], box.layer_env(),
                                 stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        self.do("play")
        wait_until(lambda: box.count("--run", "all") == RECORDS, "its records are stored")

    def do(self, *requests):
        for request in requests:
            print(request, file=self.process.stdin, flush=True)
            assert self.process.stdout.readline() == f"{request}\n"

    def finish(self):
        said = self.process.communicate(timeout=TIMEOUT)[1]
        assert self.process.returncode == 0, said
        return said


def assert_stored_once(box, plays, state="exited"):
    [run] = box.ended_runs()
    assert (run["state"], run["complete"]) == (state, state == "exited") and not any(run["lost"].values())
    threads = Counter((record["dispatch"], record["thread"]) for record in box.json("query"))
    assert threads == {(dispatch, thread): 1 for dispatch in range(plays) for thread in range(RECORDS)}
    return run


@pytest.mark.asan
@pytest.mark.tsan
def test_a_program_that_shuts_its_sockets_down_goes_on_with_its_run(box):
    box.start_daemon()
    program = SteeredProgram(box)
    program.do(*["shutdown", "play"] * 10)
    assert program.finish() == ""
    assert assert_stored_once(box, 11)["notices"] == []


@pytest.mark.asan
@pytest.mark.parametrize("accident", ["close", "replace-with-files", "replace-with-sockets"])
def test_the_agent_leaves_alone_the_descriptors_that_it_has_lost(box, accident):
    box.start_daemon()
    program = SteeredProgram(box)
    program.do(accident, "play", "fork", accident, "play")
    wait_until(lambda: box.count() == 3 * RECORDS, "capture has gone on")
    program.do(accident)
    program.finish()
    assert "closed shaderlog's descriptors" in assert_stored_once(box, 3)["notices"][0]["text"]


def test_closing_the_first_256_descriptors_leaves_the_agents_open(box):
    box.start_daemon()
    program = SteeredProgram(box)
    program.do("replace-first-256", "play")
    assert program.finish() == ""
    assert assert_stored_once(box, 2)["notices"] == []


def test_no_notice_goes_to_a_file_that_took_the_place_of_a_closed_stderr(box):
    daemon = box.start_daemon()
    program = SteeredProgram(box)
    suspend(daemon.pid)  # The agent has that to say at the end.
    program.do("replace-with-files", "replace-stderr", "play")
    program.finish()


@pytest.mark.parametrize("accident", ["shutdown", "close"])
def test_last_words_outlast_a_lost_connection(box, accident):
    daemon = box.start_daemon()
    program = SteeredProgram(box)
    program.do(accident, "play")
    wait_until(lambda: box.count() == 2 * RECORDS, "the agent has reconnected")
    program.do("forbid-descriptors", accident, "play")  # Now it can't.
    wait_until(lambda: accident == "close" or box.json("status")[0]["agents"] == 0, "the daemon has seen it hang up")
    assert box.last_run()["state"] == "running"
    program.process.kill()
    assert_stored_once(box, 3, "crashed")
    wait_until(lambda: "memfd" not in box.call(["ls", "-l", f"/proc/{daemon.pid}/fd"], status=None).stdout,
               "the daemon has let go of the memory")


@pytest.mark.parametrize("before", [[], ["forbid-descriptors", "shutdown", "play"]], ids=["connected", "hung-up"])
def test_exec_ends_the_run_though_the_process_and_a_fork_of_it_live(box, before):
    box.start_daemon()
    program = SteeredProgram(box)
    program.do("fork", *before, "exec")
    assert_stored_once(box, 1 + before.count("play"), "crashed")
    assert program.process.poll() is None


NEW_PID_NAMESPACE = ["unshare", "--user", "--map-current-user", "--pid", "--fork", "--kill-child"]


@pytest.mark.skipif(subprocess.run([*NEW_PID_NAMESPACE, "true"]).returncode != 0, reason="namespaces are forbidden")
def test_a_daemon_that_cannot_see_the_program_tells_a_hang_up_from_a_death(box):
    def start_daemon():
        daemon = box.start([*NEW_PID_NAMESPACE, SHADERLOGD], stderr=subprocess.DEVNULL)
        wait_until(lambda: box.cli("status", status=None).returncode == 0, "the daemon answers")
        return daemon

    first = start_daemon()
    program = SteeredProgram(box)
    program.do("shutdown", "play")
    box.cli("daemon", "stop")
    first.wait()
    start_daemon()
    program.do("play")
    wait_until(lambda: box.count() == 3 * RECORDS, "the agent has reconnected")
    program.do("forbid-descriptors", "shutdown", "play")
    wait_until(lambda: box.json("status")[0]["agents"] == 0, "the daemon has seen it hang up")
    assert box.last_run()["state"] == "running"
    program.process.kill()
    assert_stored_once(box, 4, "crashed")


def test_a_program_that_is_paused_with_a_full_outbox_loses_nothing(box):
    def pause(pid):
        suspend(pid)
        time.sleep(3)  # Twice as long as the agent waits for a daemon.
        os.kill(pid, signal.SIGCONT)
        time.sleep(0.1)  # The agent wakes before the daemon answers.

    box.start_daemon()
    # The agent rightly gives up if this machine stalls while it runs, so a loss counts only if it repeats.
    for trial in range(1, 4):
        with Throttle(box, pause) as throttle:
            # The limit makes the outbox small, and so quick to fill.
            box.call(["prlimit", f"--fsize={54 << 20}", *vkplay("hello.spv --groups=64,8,4 --frames=16")],
                     env=box.layer_env() | {"SHADERLOG_SOCKET": str(throttle.path)})
        run = box.ended_runs(trial)[-1]
        if run["lost"]["agent"] == 0:
            break
    assert throttle.was_waited_for and run["complete"] and run["records"] == 16 * 32768
