"""The daemon's socket or store is removed or made read-only, and the user carries on."""

import os
import re
import resource
import shutil

import pytest

from cli_support import HELLO, HELLO_RECORDS, daemon_pid
from harness import SHADERLOG, vkplay, wait_until
from processes import HeldProgram

pytestmark = pytest.mark.asan

FRAMES, FRAME_RECORDS = 100, 64
LOGGING = f"flood.spv --groups=1 --frames={FRAMES}"
# Without this capability, root too must go by a file's mode.
AS_A_USER = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"] if os.geteuid() == 0 else []


def remove(box, what):
    """The daemon may make a file in a folder that is being emptied, so the folder is first moved away."""
    paths = {"socket": [box.socket], "folder": [box.socket.parent], "store": [box.data_dir],
             "both": [box.socket.parent, box.data_dir], "store and socket": [box.data_dir, box.socket]}[what]
    trash = box.folder / "trash"
    trash.mkdir()
    for path in paths:
        path.rename(trash / path.name)
    shutil.rmtree(trash)


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("what", ["socket", "folder", "store", "both"])
def test_the_next_run_is_stored(box, what):
    box.run(vkplay(HELLO))
    remove(box, what)
    assert box.run(vkplay(HELLO), "--fail-on", "loss").stderr.count("lost") == 0
    box.cli("daemon", "stop")
    assert box.count("--run", "all") == HELLO_RECORDS * (2 if what in ("socket", "folder") else 1)


def test_status_and_stop_find_a_daemon_whose_socket_is_gone(box):
    daemon = box.start_daemon()
    remove(box, "socket")
    assert daemon_pid(box) == daemon.pid
    remove(box, "store and socket")
    assert daemon_pid(box) == daemon.pid
    remove(box, "folder")
    assert box.cli("daemon", "stop").stderr == ""
    assert daemon.wait() == 0


def test_the_daemon_s_log_moves_to_the_new_store(box):
    box.count()
    pid = daemon_pid(box)
    shutil.rmtree(box.data_dir)
    assert daemon_pid(box) == pid
    assert "the store was removed" in (box.data_dir / "daemon.log").read_text()


@pytest.mark.parametrize("what", ["socket", "folder", "store", "both"])
def test_a_program_that_is_logging_loses_nothing_from_then_on(box, what):
    box.start_daemon()
    program = HeldProgram(box, LOGGING, [SHADERLOG, "run", "--quiet", "--"])
    program.play(10)
    wait_until(lambda: box.count() >= 10 * FRAME_RECORDS, "the first frames are stored")
    remove(box, what)
    program.play(30)
    wait_until(box.socket.exists, "the socket is back")
    program.finish()

    [run] = box.ended_runs()
    first_sure_frame = 10 + HeldProgram.LEAD
    assert box.count("--frame", f"{first_sure_frame}..") == (FRAMES - first_sure_frame) * FRAME_RECORDS
    assert (run["state"], run["lost"]["daemon"]) == ("exited", 0)
    if what in ("socket", "folder"):
        assert run["complete"] and run["records"] == FRAMES * FRAME_RECORDS
    else:
        assert not run["complete"] and "the run's beginning" in box.cli("query", "--count").stderr


def by_mode(box):
    box.call(["chmod", "-R", "a-w", box.data_dir])
    return AS_A_USER, "Permission denied"


def by_mount(box):
    script = 'mount --bind -o ro "$SHADERLOG_DATA_DIR" "$SHADERLOG_DATA_DIR" && exec "$@"'
    may_unshare = box.call(["unshare", "--mount", "true"], status=None).returncode == 0
    return (["unshare", *([] if may_unshare else ["--map-root-user"]), "--mount", "sh", "-c", script, "sh"],
            "Read-only file system")


@pytest.mark.parametrize("make_read_only", [by_mode, by_mount])
@pytest.mark.parametrize("catalog", ["kept", "damaged"])
def test_a_read_only_store_can_be_queried(box, make_read_only, catalog):
    daemon = box.start_daemon()
    box.run(vkplay(HELLO))
    program = HeldProgram(box, LOGGING, env=box.layer_env())
    program.play(10)
    wait_until(lambda: box.count() >= 10 * FRAME_RECORDS, "the first frames are stored")
    wanted = box.json("query", "--run", "all", "--frame", "..9")
    for process in (daemon, program.process):
        process.kill()
        process.wait()
    program.output.close()
    if catalog == "damaged":
        (box.data_dir / "catalog.sqlite").write_bytes(b"rot" * 4096)
    before = contents(box.data_dir)
    scratch = box.folder / "tmp"
    scratch.mkdir()
    launcher, reason = make_read_only(box)

    box.call([*launcher, SHADERLOG, "runs"], env={"TMPDIR": str(scratch)})
    assert box.json("query", "--run", "all", "--frame", "..9") == wanted
    assert [run["state"] for run in box.json("runs")] == ["exited", "crashed"]
    refusal = f"can't write to the store in {box.data_dir}: {reason}"
    assert box.json("status")[0]["store_problem"] == refusal
    assert refusal in box.cli("delete", "--run", "1", status=1).stderr
    assert refusal in box.run(vkplay(HELLO), "--fail-on", "loss", status=1).stderr
    box.cli("daemon", "stop")
    assert contents(box.data_dir) == before and not list(scratch.iterdir())
    box.call(["chmod", "-R", "u+w", box.data_dir])


def test_a_store_that_becomes_writable_again_takes_runs(box):
    box.run(vkplay(HELLO))
    box.cli("daemon", "stop")
    launcher, _ = by_mode(box)
    box.call([*launcher, SHADERLOG, "runs"])
    box.call(["chmod", "-R", "u+w", box.data_dir])
    box.run(vkplay(HELLO))
    assert box.count("--run", "all") == 2 * HELLO_RECORDS


def test_a_store_that_turns_read_only_says_so(box):
    box.call([*AS_A_USER, SHADERLOG, "runs"])
    by_mode(box)
    refusal = f"can't write to the store in {box.data_dir}: Permission denied"
    said = box.run(vkplay(HELLO)).stderr
    assert refusal in said and "disk space" not in said
    assert refusal in box.cli("delete", "--run", "1", status=1).stderr
    assert refusal in box.cli("status").stdout
    assert doctor_failures(box) == [("store", refusal)]
    box.call(["chmod", "-R", "u+w", box.data_dir])
    assert box.last_run()["lost"]["daemon"] == HELLO_RECORDS


def doctor_failures(box):
    return re.findall(r"^FAIL +(\w+) +(.+)", box.cli("doctor", status=1).stdout, re.M)


def test_doctor_blames_a_store_that_refuses_its_records(box):
    box.count()
    resource.prlimit(daemon_pid(box), resource.RLIMIT_FSIZE, (0, resource.RLIM_INFINITY))
    assert set(doctor_failures(box)) == {("store", f"can't write to the store in {box.data_dir}: File too large")}


def test_doctor_passes_once_the_store_is_removed(box):
    box.run(vkplay(HELLO))
    shutil.rmtree(box.data_dir)
    assert "logged 64 records" in box.cli("doctor").stdout
