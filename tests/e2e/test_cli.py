"""The CLI as a whole: usage, launching the daemon, and instrument."""

import json
import os
import re
import socket
import subprocess
from contextlib import suppress
from pathlib import Path

import pytest

from cli_support import PIPES, daemon_pid
from harness import SHADERLOG, SOURCE, TIMEOUT, WORKLOADS, wait_until
from processes import suspend

pytestmark = pytest.mark.asan

COMMANDS = ["run", "set", "query", "tail", "runs", "frames", "dispatches", "shaders", "sites", "findings", "variables",
            "outputs", "stats", "missing", "diff", "plot", "trace", "debug", "dap", "cfg", "export", "import",
            "forward", "delete", "relay", "credentials", "status", "daemon stop", "doctor", "instrument"]


# ---- Usage ----

def test_every_command_has_help_with_an_example(box):
    listed = re.findall(r"^  (\w+) ", box.cli("--help").stdout.split("Commands:")[1].split("\n\n")[0], re.M)
    assert listed == [command.split()[0] for command in COMMANDS]
    pages = ("cli.md", "checks.md", "tracing.md", "findings.md", "outputs.md", "debugger.md",
             "remote.md", "fleet.md", "questions.md", "pictures.md", "values.md", "buffers.md")
    documented = set(re.findall(r"--[\w-]+", "".join((SOURCE / "docs" / page).read_text() for page in pages)))
    for command in COMMANDS:
        text = box.cli(*command.split(), "--help").stdout
        assert f"Examples:\n  shaderlog {command}" in text
        assert box.cli("help", *command.split()).stdout == text
        flags = set(re.findall(r"^  (?:-\w,)?(--[\w-]+)", text, re.M))
        assert flags and flags <= documented, command
    assert box.cli("help").stdout == box.cli("--help").stdout
    assert re.fullmatch(r"shaderlog \d+\.\d+\.\d+\n", box.cli("--version").stdout)


@pytest.mark.parametrize("line, named", [
    ("", "command is missing"), ("quary", "'quary'; did you mean 'query'?"), ("help quary", "'quary'"),
    ("daemon stpo", "did you mean 'stop'?"), ("tail --pixle=1,2", "did you mean '--pixel'?"),
    ("frobnicate", "'frobnicate'; see 'shaderlog --help'"),
    ("daemon", "shaderlog daemon --help"),
    ("query --threads 1", "'--threads'"), ("query 7", "'7'"), ("query -n", "--lines needs a value"),
    ("query --thread x", "--thread: 'x'"), ("query -n -1", "--lines: '-1'"),
    ("query --sort up", "--sort: 'up'"), ("tail --pixel 1,2,3", "--pixel"),
    ("tail --after-cursor 7", "--after-cursor: '7'"),
    ("sites --stage pixel", "--stage: 'pixel'"), ("runs -o csv", "--output: 'csv'"), ("delete", "--run"),
    ("run", "program is missing"), ("run --fast -- true", "'--fast'"), ("run -g x -- true", "--grep"),
    ("run --frame last -- true", "--frame last"), ("set --frame last", "--frame last"), ("query --every 0", "--every"),
    ("run --off --thread 1 -- true", "--off"),
    ("run --dispatch last -- true", "--dispatch last"), ("run --buffer-size 1 -- true", "--buffer-size"),
    ("run --fail-on oops -- true", "--fail-on: 'oops'"), ("run --check typos -- true", "--check: 'typos'"),
    ("instrument a.spv", "OUT.spv")])
def test_bad_usage_is_named_before_any_daemon_starts(box, line, named):
    result = box.cli(*line.split(), status=2)
    assert named in result.stderr and result.stderr.count("\n") == 1 and result.stdout == ""
    assert not box.data_dir.exists()


def test_filters_are_taken_as_people_type_them(box):
    box.play("paint.vert.spv paint.frag.spv --draw=4,3", "--stage", "vert, FRAG", "--level", "trace")
    assert box.count("--stage", "frag") == 12 and box.count("--level", "warning") == 0
    assert box.count("--pixel", "1, 2", "--run", "1, last") == 1 and box.count("--site", "1, 2") == 15
    assert box.count("--since", "yesterday") == 15 and box.count("--until", "yesterday 0:00") == 0
    assert box.count("--where", "length(pixel) <= sqrt(2) and not min(pixel.x, pixel.y) == 1") == 3
    with box.start([SHADERLOG, "tail", "-f", "-n", "1"], stdout=subprocess.PIPE) as tail:
        assert "paint.frag" in tail.stdout.readline()


def test_the_daemon_s_refusals_come_through(box):
    assert box.cli("query").stdout == "" and box.count() == 0
    assert "--grep" in box.cli("query", "-g", "(", status=2).stderr
    assert "no run 9" in box.cli("query", "--run", "9", status=1).stderr


# ---- Launching the daemon ----

def test_status_and_stop_launch_nothing(box):
    assert json.loads(box.cli("status", "-o", "json", status=1).stdout)["running"] is False
    assert "no daemon" in box.cli("daemon", "stop").stderr
    assert not box.data_dir.exists()


def test_a_launched_daemon_is_detached(box):
    with open(box.folder / "inherited", "w") as inherited:
        box.cli("--socket", "run/socket", "runs", "--data-dir", "data", cwd=box.folder,
                pass_fds=[inherited.fileno()],
                env={"SHADERLOG_SOCKET": "unused", "SHADERLOG_DATA_DIR": "unused"})
    process = Path(f"/proc/{daemon_pid(box)}")
    assert (process / "cmdline").read_text().split("\0")[1:-1] == [
        "--socket", str(box.socket), "--data-dir", str(box.data_dir), "--idle-exit", "10m",
        "--config", os.devnull, "--listen", "off"]
    assert os.getsid(int(process.name)) == int(process.name) and os.readlink(process / "cwd") == "/"
    files = {}
    for fd in (process / "fd").iterdir():
        with suppress(FileNotFoundError):  # The last command's connection may be closing.
            files[fd.name] = os.readlink(fd)
    assert [files[fd] for fd in "012"] == ["/dev/null", "/dev/null", str(box.data_dir / "daemon.log")]
    assert inherited.name not in files.values()
    assert "ignoring --data-dir" in box.cli("runs", "--data-dir", box.folder).stderr
    box.cli("daemon", "stop")
    box.cli("status", status=1)


def test_racing_commands_end_with_one_daemon(box):
    racers = [box.start([SHADERLOG, "query", "--count"], **PIPES) for _ in range(12)]
    assert [racer.communicate(timeout=TIMEOUT) for racer in racers] == [("0\n", "")] * 12
    daemons = ["pgrep", "-f", f"shaderlogd --socket {box.socket}"]
    wait_until(lambda: box.call(daemons).stdout == f"{daemon_pid(box)}\n", "the losers have exited")


def test_a_stale_socket_is_replaced(box):
    box.socket.parent.mkdir(mode=0o700)
    with socket.socket(socket.AF_UNIX) as stale:
        stale.bind(str(box.socket))
    assert box.count() == 0


def test_a_daemon_that_cannot_start_gives_its_own_reason(box):
    box.start_daemon()
    result = box.cli("runs", "--socket", box.folder / "second", status=1)
    assert "can't start the daemon: " in result.stderr and str(box.data_dir) in result.stderr


def test_a_suspended_daemon_fails_a_query_but_not_a_run(box):
    suspend(box.start_daemon().pid)
    assert "doesn't answer" in box.cli("query", status=1).stderr
    assert box.run(["echo", "ran"]).stdout == "ran\n"


# ---- instrument ----

@pytest.mark.driver
def test_instrument(box):
    out = box.folder / "out.spv"

    def disassemble(*words):
        box.cli("instrument", *words, out)
        box.call(["spirv-val", "--target-env", "vulkan1.2", out])
        return box.call(["spirv-dis", out]).stdout

    assert "DebugPrintf" not in (text := disassemble("hello.spv")) and "GroupNonUniform" in text
    assert "GroupNonUniform" not in disassemble("--no-subgroups", "hello.spv")
    assert "Offset 248" in disassemble("--push-bytes", "256", "hello.spv")
    assert re.findall(r"OpEntryPoint (\w+)", disassemble("--entry", "fs", "mixed_stages.spv")) == ["Fragment"]

    assert "unchanged" in box.cli("instrument", "reduce_max.spv", out).stderr
    assert out.read_bytes() == (WORKLOADS / "reduce_max.spv").read_bytes()
    assert "fs" in box.cli("instrument", "mixed_stages.spv", out, "--entry", "typo", status=1).stderr
    (box.folder / "notes.md").write_text("# This is no shader\n" * 4)
    assert "notes.md: " in box.cli("instrument", box.folder / "notes.md", out, status=1).stderr


@pytest.mark.parametrize("line", ["instrument huge.spv out.spv", "cfg huge.spv",
                                  "import --layout append:%u --shader huge.spv dump"])
def test_an_oversized_module_is_refused_unread(box, line):
    limit = 256 << 20
    (box.folder / "dump").write_bytes(bytes(16))
    with (box.folder / "huge.spv").open("wb") as module:
        module.truncate(limit + 4)
    process = box.start([SHADERLOG, *line.split()], cwd=box.folder, stderr=subprocess.PIPE)
    assert f"huge.spv is longer than the limit of {limit} bytes" in process.stderr.read()
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    assert process.returncode == 1 and usage.ru_maxrss << 10 < limit
