"""A release's layer and C library work with this build's daemon and CLI. run-agents builds them."""

import os
import signal
import subprocess
from pathlib import Path

import pytest

from harness import BUILD, SHADERLOG, WORKLOADS, assert_ids_as_stated, vkplay, wait_until

RELEASED = Path(os.environ["SHADERLOG_RELEASED_BUILD"]).resolve()
KILLED = 128 + signal.SIGKILL
FRAME = 1 << 20


def with_released_layer(command):
    """`shaderlog run` puts its own layer's folder in this variable, so the command replaces it."""
    return ["env", f"VK_ADD_LAYER_PATH={RELEASED}/share/shaderlog/layer.d", *command]


def play(box, line, *flags, **options):
    """Returns the run's records."""
    box.run(with_released_layer(vkplay(line)), *flags, **options)
    return box.json("query")


def start(box, line, *flags):
    """Starts a program that goes on until it is killed, and returns its `shaderlog run` once records arrive."""
    launcher = box.start([SHADERLOG, "run", "--quiet", *flags, "--",
                          *with_released_layer(vkplay(f"{line} --fps=100 --frames=99999"))],
                         stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    wait_until(lambda: box.count("--run", "all"), "records arrive")
    return launcher


def kill(box, launcher):
    os.kill(box.last_run()["pid"], signal.SIGKILL)
    assert launcher.wait() == KILLED


def fields(records, *names):
    return [tuple(record.get(name) for name in names) for record in records]


def test_programs_load_the_released_layer(box):
    """The other tests rest on this."""
    start(box, "hello.spv")
    mapped = Path(f"/proc/{box.last_run()['pid']}/maps").read_text().split()
    assert {path for path in mapped if "VkLayer_shaderlog" in path} == {f"{RELEASED}/lib/libVkLayer_shaderlog.so"}


def test_compute(box):
    records = play(box, "hello.spv --groups=3,2,2 --commands=2 --frames=2 --label=sum", "--fail-on", "loss")
    assert sorted(fields(records, "dispatch", "thread", "labels")) == [
        (dispatch, thread, ["sum"]) for dispatch in range(4) for thread in range(192)]
    assert_ids_as_stated(records)
    assert fields(box.json("runs"), "state", "complete", "frames") == [("exited", True, 2)]


def test_graphics(box):
    records = play(box, "paint.vert.spv paint.frag.spv --draw=4,3")
    assert sorted(r["pixel"] for r in records if "pixel" in r) == [[x, y] for x in range(4) for y in range(3)]
    assert {r["vertex"] for r in records if "vertex" in r} == {0, 1, 2}
    assert_ids_as_stated(records)


def test_trace(box):
    records = play(box, "reduce_max.spv", "--trace", "--thread", "5")
    assert set(fields(records, "thread", "level")) == {(5, "trace")}
    assert "OpStore partial" in box.cli("trace").stdout and "digraph" in box.cli("cfg").stdout


def test_checks(box):
    records = play(box, "buggy.spv --words=64", "--check", "all", "--fail-on", "error", status=1)
    assert {record["check"] for record in records} == {"bounds", "nan", "races"}
    said = box.run(with_released_layer(vkplay("reduce_max.spv")), "--check", "uninit").stderr
    assert "agent is from an earlier version" in said and "found nothing" not in said


def test_hazards(box):
    box.run(with_released_layer([WORKLOADS / "vksteps", "touch:a,b", "touch:b,c"]), "--check", "hazards")
    [finding] = box.json("query")
    assert finding["message"].startswith("read after write: dispatch 1 reads 'b'")
    assert "'c'" in box.cli("dispatches", "-v").stdout


def test_a_watched_buffer(box):
    records = play(box, "breadcrumbs.spv", "--watch", "0.1=append:value=%u half=%f")
    assert sorted(fields(records, "thread", "args")) == [(n, [2 * n, n / 2]) for n in range(0, 64, 3)]


def test_loss_is_counted(box):
    records = play(box, "flood.spv --groups=64", "--buffer-size", "16K", "--fail-on", "loss", status=1)
    assert 0 < len(records) == 4096 - box.last_run()["lost"]["gpu"]


def test_a_killed_program_is_salvaged(box):
    """The daemon is stopped meanwhile. What overflows the socket then reaches it only through shared memory."""
    daemon = box.start_daemon()
    daemon.send_signal(signal.SIGSTOP)
    box.call(with_released_layer(vkplay("flood.spv --groups=16384 --frames=2 --die=kill")), env=box.layer_env(),
             status=-signal.SIGKILL)
    daemon.send_signal(signal.SIGCONT)
    assert fields(box.ended_runs(), "state", "records") == [("crashed", 2 * FRAME)]
    assert fields(box.json("dispatches"), "finished", "records") == [(True, FRAME)] * 2


def test_set_changes_the_filter_at_the_submit_that_it_names(box):
    launcher = start(box, "hello.spv", "--thread", "1")
    box.cli("set", "--thread", "2")
    wait_until(lambda: box.count("--thread", "2"), "the new thread logs")
    kill(box, launcher)
    change = box.last_run()["filters"][1]["submit"]
    assert fields(box.json("query", "--submit", f"..{change}"), "thread") == [(1,)] * change + [(2,)]


def test_a_hang_up_is_no_death(box):
    """The release's agent holds no liveness lock."""
    box.start_daemon()
    env = box.layer_env() | {"VK_ADD_LAYER_PATH": f"{RELEASED}/share/shaderlog/layer.d"}
    box.call([WORKLOADS / "awkward", "on-request", "hello.spv"], env=env, input="play\nshutdown\n" * 5 + "play\n")
    assert fields(box.ended_runs(), "state", "complete", "records") == [("exited", True, 6 * 16)]


def test_a_run_is_resumed_after_the_daemon_is_killed(box):
    daemon = box.start_daemon()
    launcher = start(box, "hello.spv", "--thread", "1")
    daemon.kill()
    daemon.wait()
    box.start_daemon()
    stored = box.count()
    wait_until(lambda: box.count() > stored, "the agent has reconnected")
    kill(box, launcher)
    [run] = box.ended_runs()
    assert [record["frame"] for record in box.json("query")] == list(range(run["records"]))


@pytest.fixture(params=[RELEASED, BUILD], ids=["released library", "this library"])
def api_user(request, box):
    """The release's user of the C API. It runs with this build's library too, which tests the ABI."""
    folder = request.param / "lib"
    program = RELEASED / "tests/api_user"
    box.env["LD_LIBRARY_PATH"] = str(folder)
    assert f"{folder}/libshaderlog.so.1 " in box.call(["ldd", program]).stdout
    return program


def test_the_c_api(box, api_user):
    box.run([api_user, "timeline"])
    assert fields(box.json("query"), "frame", "dispatch", "thread", "workgroup", "level", "message") == [
        (0, None, None, None, "warn", "100% of tries=3"),
        (0, 0, 5, [0, 1, 0], "info", "x=50"),
        (0, 0, 6, [1, 1, 0], "info", "x=60"),
        (1, 2, 5, None, "info", "x=50"),
        (1, 2, 6, None, "info", "x=60"),
        (1, 2, 7, None, "info", "hello"),
        (1, None, None, None, "info", "done")]
    assert fields(box.json("runs"), "device", "state", "lost_text_bytes") == [("abacus", "exited", 2)]


def test_the_c_api_s_records_outlast_a_kill(box, api_user):
    box.run([api_user, "kill"], status=KILLED)
    assert fields(box.json("runs"), "state", "records") == [("crashed", 2)]
