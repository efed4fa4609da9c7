"""The commands that read records: query, the listings and tail."""

import csv
import io
import json
import re
import signal
from datetime import datetime, timedelta, timezone

import pytest

from cli_support import HELLO, HELLO_RECORDS, PAINT, PANIC, PIPES, SMALL_FLOOD, Terminal, compile_shader
from harness import SHADERLOG, TIMEOUT, VKPLAY, vkplay
from processes import suspend

pytestmark = pytest.mark.asan


@pytest.mark.main_job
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


@pytest.mark.main_job
def test_sorting_and_keeping_the_last(box):
    records = box.play(HELLO).records
    assert [r["submit"] for r in records] == [0] * (HELLO_RECORDS // 2) + [1] * (HELLO_RECORDS // 2)
    by_thread = sorted(records, key=lambda r: (r["dispatch"], r["thread"]))
    assert box.json("query", "--sort", "thread") == by_thread
    assert box.json("query", "--sort", "thread", "-n", "3") == by_thread[-3:]
    assert box.json("query", "-n", "200") == records[-200:]
    assert box.json("query", "-n", "0") == []


@pytest.mark.main_job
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
        assert len(rows) == len(records) > 0
        for row, record in zip(rows, records):
            for name in ("labels", "args"):
                assert json.loads(row.pop(name) or "null") == record.pop(name, None)
            record.pop("depth", None)  # The header is fixed, so only --fields can add it.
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
    piped = box.call(query).stdout
    assert piped.count("\n") == 1 and piped.endswith("\\n      in main()\n")
    # On a terminal, the backtrace has lines of its own.
    assert Terminal(box, *query, env={"NO_COLOR": "1"}).read() == "frame 0  " + piped.replace("\\n", "\n    ")


@pytest.mark.main_job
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
        "pipelines": ["greeter"],
        "compiler": "glslang", "sites": 1, "dispatches": 8, "records": 80}]
    assert box.json("sites", "--level", "warn") == box.json("shaders", "--stage", "vertex") == []
    for command, rows, cell in (("runs", 1, "exited"), ("dispatches", 8, "3x2x2 groups"),
                                ("sites", 1, "hello.comp:11"), ("shaders", 1, shader)):
        header, *lines = box.cli(command).stdout.splitlines()
        assert header.isupper() and len(lines) == rows and all(cell in line for line in lines)


def test_a_query_says_what_its_run_lacks(box):
    box.run(vkplay(f"{SMALL_FLOOD} --die=kill"), "--buffer-size", "64K", "--thread", "5..", status=137)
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
    box.run(vkplay(SMALL_FLOOD))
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


@pytest.mark.main_job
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


@pytest.mark.main_job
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
    suspend(tail.pid)
    missed = box.play(HELLO).records
    tail.send_signal(signal.SIGCONT)
    assert read_records(tail, HELLO_RECORDS) == missed
    assert "reconnected" in tail.stderr.readline()
