"""The shaderlog command: what users type, and what they read."""

import csv
import io
import json
import os
import pty
import re
import shlex
import shutil
import signal
import socket
import subprocess
import time
from datetime import datetime, timedelta, timezone
from pathlib import Path

import pytest

from harness import BUILD, SHADERLOG, SOURCE, TIMEOUT, VKPLAY, WORKLOADS, faulty, vkplay, wait_until

HELLO = "hello.spv --groups=3,2,2 --commands=4 --frames=2"
PAINT = "paint.vert.spv paint.frag.spv --draw=5,4 --draw-instances=2"
PANIC = "panic.spv --groups=16"
FLOOD, FLOOD_RECORDS = "flood.spv --groups=16384", 1 << 20
COMMANDS = ["run", "set", "query", "tail", "runs", "dispatches", "shaders", "sites",
            "stats", "missing", "diff", "plot", "export", "import", "delete", "status",
            "daemon stop", "doctor", "instrument"]
PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}


def compile_shader(box, body):
    source = box.folder / "own.comp"
    source.write_text(f"#version 450\n#extension GL_EXT_debug_printf : require\nvoid main() {{ {body} }}\n")
    box.call(["glslangValidator", "-V", "-g", source.name, "-o", "own.spv"], cwd=box.folder)
    return box.folder / "own.spv"


def daemon_pid(box):
    return box.json("status")[0]["pid"]


class Terminal:
    """Starts a command on a pseudo-terminal that is its controlling one."""

    def __init__(self, box, *command, env=None):
        self.master, slave = pty.openpty()
        self.process = box.start(["setsid", "--ctty", "--wait", *command], stdin=slave, stdout=slave,
                                 stderr=slave, env={"TERM": "xterm", "NO_COLOR": ""} | (env or {}))
        os.close(slave)

    def read(self, until=None, pause=0):
        """Reads up to some text, or else to the end."""
        seen = bytearray()
        while not (until and until.encode() in seen):
            try:
                seen += os.read(self.master, 4096)
            except OSError:  # How a terminal with no users ends.
                os.close(self.master)
                break
            time.sleep(pause)
        return seen.decode().replace("\r\n", "\n")


# ---- Usage ----

def test_every_command_has_help_with_an_example(box):
    listed = re.findall(r"^  (\w+) ", box.cli("--help").stdout.split("Commands:")[1].split("\n\n")[0], re.M)
    assert listed == [command.split()[0] for command in COMMANDS]
    reference = (SOURCE / "docs/cli.md").read_text()
    for command in COMMANDS:
        text = box.cli(*command.split(), "--help").stdout
        assert f"Examples:\n  shaderlog {command}" in text
        for flag in re.findall(r"^  (?:-\w,)?(--[\w-]+)", text, re.M):
            assert flag in reference
    assert re.fullmatch(r"shaderlog \d+\.\d+\.\d+\n", box.cli("--version").stdout)


@pytest.mark.parametrize("line, named", [
    ("", "command is missing"), ("quary", "'quary'"), ("daemon", "shaderlog daemon --help"),
    ("query --threads 1", "'--threads'"), ("query 7", "'7'"), ("query -n", "--lines needs a value"),
    ("query --thread x", "--thread: 'x'"), ("query -n -1", "--lines: '-1'"),
    ("query --sort up", "--sort: 'up'"), ("tail --pixel 1,2,3", "--pixel"),
    ("tail --after-cursor 7", "--after-cursor: '7'"),
    ("sites --stage pixel", "--stage: 'pixel'"), ("runs -o csv", "--output: 'csv'"), ("delete", "--run"),
    ("run", "program is missing"), ("run --fast -- true", "'--fast'"), ("run -g x -- true", "--grep"),
    ("run --dispatch last -- true", "--dispatch last"), ("run --buffer-size 1 -- true", "--buffer-size"),
    ("run --fail-on oops -- true", "--fail-on: 'oops'"), ("instrument a.spv", "OUT.spv")])
def test_bad_usage_is_named_before_any_daemon_starts(box, line, named):
    result = box.cli(*line.split(), status=2)
    assert named in result.stderr and result.stderr.count("\n") == 1 and result.stdout == ""
    assert not box.data_dir.exists()


def test_the_daemon_s_refusals_come_through(box):
    assert box.cli("query").stdout == "" and box.count() == 0
    assert "--grep" in box.cli("query", "-g", "(", status=2).stderr
    assert "no run 9" in box.cli("query", "--run", "9", status=1).stderr


# ---- Reading ----

def test_each_filter_selects_what_its_field_says(box):
    box.run(vkplay(f"{HELLO} --label=outer --inner-label=odd --pipeline-name=greeter"))
    box.run(vkplay(PAINT))
    box.run(vkplay(PANIC))
    box.run(vkplay("mixed_stages.spv --entry=cs"))
    records = box.json("query", "--run", "all")
    second = next(r for r in records if r["run"] == 2)
    cases = {
        "--dispatch 1,6..": lambda r: r["dispatch"] in (1, 6, 7),
        "--dispatch last": lambda r: r["dispatch"] == (7 if r["run"] == 1 else 0),
        "--submit 1": lambda r: r["submit"] == 1,
        "--frame ..0": lambda r: r["frame"] == 0,
        "--thread 2 --thread 37..39": lambda r: r.get("thread") in (2, 37, 38, 39),
        "--global 5,*,1": lambda r: r.get("global", [])[::2] == [5, 1],
        "--workgroup 2,1 --dispatch 5": lambda r: r.get("workgroup", [])[:2] == [2, 1] and r["dispatch"] == 5,
        "--local 3,1,0": lambda r: r.get("local") == [3, 1, 0],
        "--pixel 3..4,2": lambda r: r.get("pixel") in ([3, 2], [4, 2]),
        "--instance 1": lambda r: r.get("instance") == 1,
        "--stage vertex,fragment": lambda r: r["run"] == 2,
        "--entry cs": lambda r: r["run"] == 4,
        f"--shader {second['shader'][:6]}": lambda r: r["shader"] == second["shader"],
        "--shader greeter": lambda r: r.get("pipeline") == "greeter",
        "--label odd": lambda r: r.get("labels") == ["outer", "odd"],
        "--site hello.comp:11": lambda r: r["run"] == 1,
        "--site 2": lambda r: r["site"] == 2,
        "--level error": lambda r: r["level"] == "fatal",
        "-g [l]en.is -g thread=19[01]": lambda r: re.search("len is|thread=19[01]", r["message"]),
        f"--since {second['time']}": lambda r: r["run"] >= 2,
        f"--until {second['time']} --since 1h": lambda r: r["run"] <= 2,
    }
    for flags, wanted in cases.items():
        expected = [record for record in records if wanted(record)]
        assert 0 < len(expected) < len(records), flags
        assert box.json("query", "--run", "all", *flags.split()) == expected, flags
        assert box.count("--run", "all", *flags.split()) == len(expected), flags
    for flags, runs in {"": [4], "--run 1,last": [1, 4], "--run 2..3": [2, 3]}.items():
        assert box.json("query", *flags.split()) == [record for record in records if record["run"] in runs]


def test_sorting_and_keeping_the_last(box):
    records = box.play(HELLO).records
    assert [r["submit"] for r in records] == sorted(r["submit"] for r in records)
    by_thread = sorted(records, key=lambda r: (r["dispatch"], r["thread"]))
    assert box.json("query", "--sort", "thread") == by_thread
    assert box.json("query", "--sort", "thread", "-n", "3") == by_thread[-3:]
    assert box.json("query", "-n", "200") == records[-200:]
    assert box.json("query", "-n", "0") == []


def test_the_text_form(box):
    box.run(vkplay(HELLO))
    line = ("dispatch 5  thread 37   wg 0,1,0  hello.comp:11  "
            "command=1 thread=37 global=1, 3, 0 workgroup=0, 1, 0 local=1, 1, 0\n")
    assert box.cli("query", "--thread", "37", "--dispatch", "5").stdout == line
    assert box.cli("query", "--thread", "37", "--dispatch", "5", "--run", "all").stdout == "run 1  " + line
    box.run(vkplay(PAINT))
    lines = box.cli("query").stdout.splitlines()
    assert len({line.index("command=") for line in lines}) == 1
    assert {"dispatch 0 vertex 2 instance 1 paint.vert:15", "dispatch 0 pixel 3,2 paint.frag:25"} <= {
        " ".join(line.split("command=")[0].split()) for line in lines}


def test_csv_has_the_fields_of_json(box):
    for line in (f"{PANIC} --label=a,b --pipeline-name=p", PAINT):
        records = box.play(line).records
        rows = list(csv.DictReader(io.StringIO(box.cli("query", "-o", "csv").stdout), strict=True))
        assert len(rows) == len(records)
        for row, record in zip(rows, records):
            for name in ("labels", "args"):
                assert json.loads(row.pop(name) or "null") == record.pop(name, None)
            for name in {"global", "workgroup", "local", "pixel"} & record.keys():
                record.update(zip((f"{name}_{axis}" for axis in "xyz"), record.pop(name)))
            assert {k: v for k, v in row.items() if v} == {k: str(v) for k, v in record.items()}


def test_a_program_s_text_stays_text_everywhere(box):
    shader = compile_shader(box, r'debugPrintfEXT("=cmd(\"%c[2J%c\")\n%\x1b\n", 27, 255);')
    live = box.cli("run", "--", VKPLAY, shader, "--label=\x1b[31m", "--pipeline-name=\x1b]0;x\a").stderr
    assert box.json("query")[0]["message"] == '=cmd("\x1b[2J\ufffd")\n%\x1b\n'
    assert box.cli("query", "-o", "message").stdout == '=cmd("\\x1b[2J\\xff")\\n%\\x1b\n'
    assert next(csv.DictReader(io.StringIO(box.cli("query", "-o", "csv").stdout)))["message"].startswith("'=")
    assert "starts no conversion" in live
    outputs = [box.cli(command, "-o", form).stdout for command in ("query", "runs", "dispatches", "sites")
               for form in ("text", "json")] + [box.cli("query", "-o", "csv").stdout, live]
    assert all(output and not re.search("[\x1b\a]", output) for output in outputs)


def test_colour_is_for_terminals_that_want_it(box):
    box.run(vkplay(PANIC))
    query = [SHADERLOG, "query", "--level", "fatal"]
    assert "\x1b[1;31m[Rust panicked" in Terminal(box, *query).read()
    assert Terminal(box, *query, env={"NO_COLOR": "1"}).read() == box.call(query).stdout


def test_listings(box):
    played = box.play(f"{HELLO} --label=outer --pipeline-name=greeter", "--thread", "..9")
    shader = played.records[0]["shader"]
    assert {"run": 1, "program": "vkplay", "frames": 2, "submits": 2, "dispatches": 8, "records": 80,
            "evicted": 0, "filter": "--thread ..9"}.items() <= played.run.items()
    started = datetime.fromisoformat(played.run["started"].replace("Z", "+00:00"))
    assert timedelta() < datetime.now(timezone.utc) - started < timedelta(hours=1)
    assert box.json("dispatches", "--dispatch", "5") == [{
        "run": 1, "dispatch": 5, "submit": 1, "frame": 1, "time": played.records[-1]["time"],
        "type": "dispatch", "groups": [3, 2, 2], "shaders": [shader], "labels": ["outer"], "records": 10,
        "pipeline": "greeter", "finished": True}]
    [site] = box.json("sites", "--frame", "0")
    assert {"site": 1, "file": "hello.comp", "line": 11, "records": 40}.items() <= site.items()
    assert site["arguments"][2] == {"name": "global", "type": "u32x3"}
    assert box.json("shaders") == [{
        "run": 1, "shader": shader, "stage": "compute", "entry": "main", "name": "hello.spv",
        "compiler": "glslang", "sites": 1, "dispatches": 8, "records": 80}]
    assert box.json("sites", "--level", "warn") == box.json("shaders", "--stage", "vertex") == []
    for command, rows, cell in (("runs", 1, "exited"), ("dispatches", 8, "3x2x2 groups"),
                                ("sites", 1, "hello.comp:11"), ("shaders", 1, shader)):
        header, *lines = box.cli(command).stdout.splitlines()
        assert header.isupper() and len(lines) == rows and all(cell in line for line in lines)


def test_a_query_says_what_its_run_lacks(box):
    box.run(vkplay(f"{FLOOD} --die=kill"), "--buffer-size", "64K", "--thread", "5..", status=137)
    result = box.cli("query", "--count")
    assert int(result.stdout) == box.last_run()["records"]
    assert all(part in result.stderr for part in ("captured only --thread 5..", "lost ", "crashed"))
    assert "loss" in [notice["kind"] for notice in box.last_run()["notices"]]


def test_delete(box):
    for _ in range(3):
        box.run(vkplay("hello.spv"))
    assert "deleted 2 runs with 32 records" in box.cli("delete", "--run", "1,3").stderr
    assert [run["run"] for run in box.json("runs")] == [2] and box.count() == 16


@pytest.mark.parametrize("command", ["query", "tail"])
def test_a_closed_pipe_ends_a_command_quietly(box, command):
    box.run(vkplay(FLOOD))
    process = box.start([SHADERLOG, command], **PIPES)
    assert "flood.comp" in process.stdout.readline()
    process.stdout.close()
    assert (process.wait(TIMEOUT), process.stderr.read()) == (0, "")


def test_a_full_disk_is_a_failure(box):
    box.run(vkplay("hello.spv"))
    result = box.call(["sh", "-c", '"$0" query > /dev/full', SHADERLOG], status=1)
    assert "No space left" in result.stderr


# ---- tail ----

def read_records(process, count):
    return [json.loads(process.stdout.readline()) for _ in range(count)]


def test_tail_starts_with_the_last_matches_or_after_a_cursor(box):
    records = box.play(HELLO).records
    starts = {(): 10, ("-n", "3"): 3, ("--after-cursor", records[-501]["cursor"]): 500}
    tails = {count: box.start([SHADERLOG, "tail", "-o", "json", *flags], **PIPES)
             for flags, count in starts.items()}
    for count, tail in tails.items():
        assert read_records(tail, count) == records[-count:]
    later = box.play("hello.spv").records
    assert all(read_records(tail, 16) == later for tail in tails.values())
    assert "another store" in box.cli("tail", "--after-cursor", "0123456789abcdef-1", status=2).stderr


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL])
def test_tail_resumes_across_a_restart_with_no_gap_or_repeat(box, ending):
    daemon = box.start_daemon()
    records = box.play("hello.spv").records
    tail = box.start([SHADERLOG, "tail", "-n", "16", "-o", "json"], **PIPES)
    assert read_records(tail, 16) == records

    daemon.send_signal(ending)
    daemon.wait()
    assert "lost the daemon" in tail.stderr.readline()
    box.cli("status", status=1)  # The tail launched none.
    tail.send_signal(signal.SIGSTOP)
    missed = box.play(HELLO).records
    tail.send_signal(signal.SIGCONT)
    assert read_records(tail, len(missed)) == missed
    assert "reconnected" in tail.stderr.readline()


# ---- run ----

def test_run_shows_every_record_live_and_leaves_the_other_streams_alone(box):
    result = box.cli("run", "--", "sh", "-c", f'cat; "$0" {HELLO}', VKPLAY, input="from stdin\n")
    assert result.stdout.startswith("from stdin\n") and "checksum=" in result.stdout
    shown = [line.split() for line in result.stderr.splitlines() if line.startswith("dispatch")]
    assert sorted(shown) == sorted(line.split() for line in box.cli("query").stdout.splitlines())
    assert "hello.comp" not in box.run(vkplay(HELLO)).stderr


def test_run_shows_its_own_runs_alone(box):
    script = 'echo; read _; "$0" hello.spv; "$0" hello.spv'
    waiting = box.start([SHADERLOG, "run", "--", "sh", "-c", script, VKPLAY], **PIPES)
    waiting.stdout.readline()
    box.run(vkplay(PANIC))
    lines = [line for line in waiting.communicate("\n", TIMEOUT)[1].splitlines() if ".comp:" in line]
    assert len(lines) == 32
    assert lines[0].startswith("dispatch 0") and lines[-1].startswith("run 3  dispatch 0")


@pytest.mark.parametrize("dashes", [["--"], []])
def test_the_program_gets_its_arguments_as_they_are(box, dashes):
    words = ["--help", "[a,b]", "", "--", "-q", "query", "%%"]
    assert box.cli("run", *dashes, "printf", "<%s>", *words).stdout == "".join(f"<{word}>" for word in words)


def test_run_puts_the_layer_first_and_flags_over_the_environment(box):
    def environment(*flags, **env):
        items = box.run(["env", "-0"], *flags, env=env).stdout.split("\0")[:-1]
        return dict(item.split("=", 1) for item in items)

    ours = str(BUILD / "share/shaderlog/layer.d")
    seen = environment("--thread", "1", "--thread", "2", VK_LAYER_PATH="/a", VK_INSTANCE_LAYERS="other",
                       SHADERLOG_THREAD="9", SHADERLOG_LEVEL="warn", SHADERLOG_BUFFER_SIZE="1M")
    assert {"VK_LAYER_PATH": f"{ours}:/a", "VK_INSTANCE_LAYERS": "VK_LAYER_SHADERLOG_agent:other",
            "SHADERLOG_THREAD": "1\n2", "SHADERLOG_LEVEL": "warn",
            "SHADERLOG_BUFFER_SIZE": "1048576"}.items() <= seen.items()
    assert environment(VK_LAYER_PATH="", VK_ADD_LAYER_PATH="/b")["VK_ADD_LAYER_PATH"] == f"{ours}:/b"


def test_exit_statuses(box):
    box.run(["sh", "-c", "exit 42"], status=42)
    assert "killed by SIGTERM" in box.run(["sh", "-c", "kill $$"], status=143).stderr
    assert "no-such-program" in box.run(["no-such-program"], status=127).stderr
    box.run([WORKLOADS / "hello.spv"], status=126)


def test_fail_on(box):
    result = box.run(vkplay(PANIC), "--fail-on", "error", status=1)
    assert "--fail-on: 1 record at level error or above" in result.stderr
    box.run(vkplay(HELLO), "--fail-on", "warn", "--fail-on", "loss")
    box.run(vkplay(HELLO), "--fail-on", "info", status=1)
    box.run(vkplay(FLOOD), "--buffer-size", "64K", "--fail-on", "error")
    box.run(vkplay(FLOOD), "--buffer-size", "64K", "--fail-on", "loss", status=1)
    box.run(["sh", "-c", f'"$0" {PANIC}; exit 3', VKPLAY], "--fail-on", "error", status=3)


# Prints the sender of each signal, where 0 is the terminal, and exits with 7 after SIGTERM.
REPORT_SIGNALS = ["/usr/bin/python3", "-uc", """
import os, signal, sys
watched = {signal.SIGINT, signal.SIGHUP, signal.SIGUSR1, signal.SIGTERM}
signal.pthread_sigmask(signal.SIG_BLOCK, watched)
print("ready", os.getppid(), "end")
while (info := signal.sigwaitinfo(watched)).si_signo != signal.SIGTERM:
    print("got", info.si_signo, "from", info.si_pid)
sys.exit(7)
"""]


def test_signals_are_forwarded(box):
    run = box.start([SHADERLOG, "run", "--", *REPORT_SIGNALS], **PIPES)
    run.stdout.readline()
    for number in (signal.SIGINT, signal.SIGHUP, signal.SIGUSR1):
        run.send_signal(number)
        assert run.stdout.readline() == f"got {number} from {run.pid}\n"
    run.terminate()
    assert run.wait(TIMEOUT) == 7


def test_ctrl_c_reaches_the_program_once(box):
    terminal = Terminal(box, SHADERLOG, "run", "--", *REPORT_SIGNALS)
    run = int(terminal.read(until="end").split()[1])
    os.kill(run, signal.SIGSTOP)  # Otherwise a second SIGINT could merge with the first.
    os.write(terminal.master, b"\x03")
    terminal.read(until="got 2 from 0")
    os.kill(run, signal.SIGTERM)
    os.kill(run, signal.SIGCONT)
    assert "got 2" not in terminal.read()
    assert terminal.process.wait(TIMEOUT) == 7


def test_a_file_gets_every_line_of_a_flood(box):
    with open(box.folder / "live", "w+") as live:
        run = box.start([SHADERLOG, "run", "--", *vkplay(f"{FLOOD} --frames=2")], stderr=live,
                        stdout=subprocess.DEVNULL)
        assert run.wait(TIMEOUT) == 0
        live.seek(0)
        assert sum("flood.comp" in line for line in live) == 2 * FLOOD_RECORDS


def test_a_slow_terminal_skips_lines_and_counts_them(box):
    terminal = Terminal(box, SHADERLOG, "run", "--", *vkplay("panic.spv --groups=16384 --words=1048576"))
    text = terminal.read(pause=0.01)
    assert terminal.process.wait(TIMEOUT) == 0
    skipped = sum(int(count.replace(",", "")) for count in re.findall(r"skipped ([\d,]+) line", text))
    assert skipped > 0 and skipped + text.count("dispatch 0") == FLOOD_RECORDS + 1 == box.count()
    assert "1 record at level error or above" in text.splitlines()[-1]


def test_capture_goes_on_when_stderr_is_closed(box):
    run = box.start([SHADERLOG, "run", "--", *vkplay(f"{FLOOD} --frames=2")], **PIPES)
    while "flood.comp" not in run.stderr.readline():
        assert run.poll() is None
    run.stderr.close()
    assert run.wait(TIMEOUT) == 0 and box.count() == 2 * FLOOD_RECORDS


@pytest.mark.parametrize("fate", ["KILL", "STOP"])
@pytest.mark.parametrize("flags, own_status, status", [([], 5, 5), ([], 0, 0), (["--fail-on", "loss"], 0, 1)])
def test_run_outlasts_its_daemon(box, fate, flags, own_status, status):
    daemon = box.start_daemon()
    result = box.run(["sh", "-c", f"kill -{fate} {daemon.pid}; exit {own_status}"], *flags, status=status)
    assert "records may be missing" in result.stderr


def test_run_follows_a_restarted_daemon(box):
    script = '"$0" hello.spv; "$1" daemon stop; "$1" runs; "$0" hello.spv'
    assert box.cli("run", "--", "sh", "-c", script, VKPLAY, SHADERLOG).stderr.count("hello.comp:11") == 32


@pytest.mark.parametrize("command, flags, diagnosis", [
    (["true"], [], "saw no Vulkan device"),
    (vkplay("reduce_max.spv"), [], "no shader has a printf"),
    (vkplay("hello.spv --commands=0"), [], "never dispatched"),
    (vkplay("hello.spv"), ["--thread", "99"], "no site was reached within the capture filter --thread 99")])
def test_silence_is_explained(box, command, flags, diagnosis):
    last_line = box.run(command, *flags).stderr.splitlines()[-1]
    assert last_line.startswith("shaderlog: no records: ") and diagnosis in last_line


def test_a_printf_that_is_not_reached_is_told_from_one_that_cannot_be_captured(box):
    unreached = compile_shader(box, 'if (gl_GlobalInvocationID.x > 9) debugPrintfEXT("far");')
    assert "but no site was reached;" in box.run([VKPLAY, unreached]).stderr
    held_back = [VKPLAY, unreached, "--wait-before-signal", "--no-last-wait", "--die=kill"]
    assert "cut short" in box.run(held_back, status=137).stderr.splitlines()[-1]
    for fault, reason in {"no-addresses": "device addresses", "picky-compiler": "driver refused"}.items():
        last_line = box.run(vkplay("hello.spv"), env=faulty(fault)).stderr.splitlines()[-1]
        assert "no records: capture was impossible: " in last_line and reason in last_line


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
        "--socket", str(box.socket), "--data-dir", str(box.data_dir), "--idle-exit", "10m"]
    assert os.getsid(int(process.name)) == int(process.name) and os.readlink(process / "cwd") == "/"
    files = {fd.name: os.path.realpath(fd) for fd in (process / "fd").iterdir()}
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
    box.start_daemon().send_signal(signal.SIGSTOP)
    assert "doesn't answer" in box.cli("query", status=1).stderr
    assert box.run(["echo", "ran"]).stdout == "ran\n"


# ---- doctor, instrument and the example ----

def test_doctor_logs_on_each_device_and_leaves_no_runs(box):
    played = box.play("hello.spv")
    lines = box.cli("doctor", env={"SHADERLOG_LEVEL": "fatal"}).stdout.splitlines()
    assert [line.split()[:2] for line in lines[:5]] == [
        ["ok", check] for check in ("loader", "drivers", "layer", "daemon", "device")]
    assert any(f"{played.run['device']}: logged 64 records" in line for line in lines)
    assert box.json("runs") == played.runs and box.json("query") == played.records


def test_doctor_gives_a_remedy_for_each_failure(box):
    def failure(program=SHADERLOG, **env):
        output = box.call([program, "doctor"], env=env, status=1).stdout
        return re.search(r"^FAIL +(\w+) .+\n +remedy +\w", output, re.M).group(1)

    (box.folder / "libvulkan.so.1").write_text("not a library")
    assert failure(SHADERLOG_DATA_DIR=str(box.folder / "libvulkan.so.1")) == "daemon"
    assert failure(LD_LIBRARY_PATH=str(box.folder)) == "loader"
    assert failure(VK_DRIVER_FILES="none.json", VK_ICD_FILENAMES="none.json") == "drivers"
    assert failure(**faulty("no-addresses")) == "device" and box.json("runs") == []

    partial = box.folder / "partial"
    for folder in ("bin", "libexec"):
        shutil.copytree(BUILD / folder, partial / folder)
    assert failure(partial / "bin/shaderlog") == "layer"
    assert "manifest is missing" in box.call([partial / "bin/shaderlog", "run", "true"], status=1).stderr
    shutil.copytree(BUILD / "share", partial / "share")  # Now just the library is missing.
    assert failure(partial / "bin/shaderlog") == "layer"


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
    assert "README.md: " in box.cli("instrument", SOURCE / "examples/README.md", out, status=1).stderr


def test_the_example_goes_as_its_readme_says(box):
    sessions = re.findall(r"^\$ (.+)\n((?:[^$`].*\n)*)", (SOURCE / "examples/README.md").read_text(), re.M)
    assert len(sessions) >= 2
    for command, output in sessions:
        assert box.call([w.replace("build/", f"{BUILD}/") for w in shlex.split(command)]).stdout == output
