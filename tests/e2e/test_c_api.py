"""libshaderlog, through the examples and tests/api."""

import re
from collections import Counter

import pytest

from harness import BUILD, SOURCE

pytestmark = pytest.mark.asan

API_USER = BUILD / "tests/api_user"


def fields(records, *names):
    return [tuple(record.get(name) for name in names) for record in records]


@pytest.mark.driver
def test_the_c_example(box):
    box.run([BUILD / "examples/breadcrumbs"])
    records = box.json("query")
    assert fields(records[:1] + records[-1:], "frame", "stage", "message") == [
        (0, "host", "trying steps=4"), (1, "host", "trying steps=5")]
    crumbs = records[1:-1]
    assert [record["thread"] for record in crumbs] == list(range(crumbs[0]["thread"], 32))
    for record in crumbs:
        assert record["args"][0] ** 2 - (record["thread"] + 1) >= 0.05
        assert divmod(record["thread"], 8) == (record["workgroup"][0], record["local"][0])
    assert box.last_run()["complete"]


@pytest.mark.driver
@pytest.mark.stacks("cuda")
def test_the_cuda_example(box):
    program = box.folder / "escape"
    box.call(["nvcc", "-arch=native", "-I", SOURCE / "agent/include", SOURCE / "examples/cuda/escape.cu",
              "-L", BUILD / "lib", "-lshaderlog", "-Xlinker", f"-rpath={BUILD / 'lib'}", "-o", program])
    slow_points = int(box.run([program], "--fail-on", "loss").stdout.split()[0])
    records = box.json("query", "--stage", "compute")
    assert len(records) == slow_points > 0 and {record["frame"] for record in records} == {0, 1}
    for record in records:
        column, row, _ = record["global"]
        assert record["args"][1] == pytest.approx([3 * column / 256 - 2, 3 * row / 256 - 1.5], abs=1e-5)
        assert record["workgroup"] == [column // 16, row // 8, 0]


def test_reads_and_messages_share_a_timeline(box):
    result = box.run([API_USER, "timeline"], "--fail-on", "loss", status=1)
    assert "lost 2 bytes of text" in result.stderr
    assert fields(box.json("query"), "frame", "dispatch", "thread", "workgroup", "level", "file", "message") == [
        (0, None, None, None, "warn", "host", "100% of tries=3"),
        (0, 0, 5, [0, 1, 0], "info", "buffer", "x=50"),
        (0, 0, 6, [1, 1, 0], "info", "buffer", "x=60"),
        (1, 2, 5, None, "info", "buffer", "x=50"),
        (1, 2, 6, None, "info", "buffer", "x=60"),
        (1, 2, 7, None, "info", "words", "hello"),
        (1, None, None, None, "info", "host", "done")]
    assert fields(box.json("runs"), "device", "state", "dispatches", "lost_text_bytes") == [("abacus", "exited", 3, 2)]


def test_missing_knows_which_dispatches_a_buffer_was_read_for(box):
    box.run([API_USER, "timeline"])
    assert "6 of 8 invocations in 1 dispatch" in box.cli("missing", "--site", "buffer", "--dispatch", "0").stderr
    box.run([API_USER, "threads"])
    assert len({gap["dispatch"] for gap in box.json("missing", "--site", "a")}) == 100


def test_capture_filters_apply_to_the_api(box):
    box.run([API_USER, "timeline"], "--thread", "6")
    assert fields(box.json("query"), "message") == [("x=60",)] * 2


def test_each_mistake_gets_a_status_and_a_reason(box):
    lines = box.run([API_USER, "mistakes"]).stdout.splitlines()
    expected = ["1 agent is null", "1 agent is null", "1 struct_size is 0", "1 6 is no level", "1 data is null",
                "1 flags 0x4", "2 bad layout 'append:%s'", "2 .* needs a format", "3 .* 3 bytes, too few",
                "3 .* 3735928559, is no whole number", "0 $", "2 bad layout ''"]
    assert len(lines) == len(expected) and all(map(re.match, expected, lines)), lines
    assert box.count("--run", "1") == 2 and not box.json("runs")[0]["complete"]


@pytest.mark.tsan
def test_threads_share_an_agent(box):
    box.run([API_USER, "threads"])
    records = box.json("query", "--stage", "compute")
    assert Counter(fields(records, "file", "thread")) == {(name, i): 1 for name in "abcd" for i in range(100)}
    assert len({record["dispatch"] for record in records}) == box.count("--stage", "host") == 400
    assert box.last_run()["frames"] == 400


@pytest.mark.parametrize("end, status, state", [("exit", 0, "exited"), ("kill", 137, "crashed"), ("fork", 0, "exited")])
def test_records_outlast_an_agent_left_open(box, end, status, state):
    result = box.run([API_USER, end], status=status)
    assert fields(box.json("runs"), "state", "records") == [(state, 2)]
    assert ("4 this process is a fork" in result.stdout) == (end == "fork")


def test_the_api_works_with_no_daemon(box):
    assert "no daemon" in box.call([API_USER, "timeline"]).stderr


def test_the_library_exports_the_api_alone(box):
    symbols = box.call(["nm", "-D", "--defined-only", "-j", BUILD / "lib/libshaderlog.so.1"]).stdout.split()
    names = {"open", "read", "message", "end_frame", "close", "last_error"}
    assert set(symbols) - {"SHADERLOG_1"} == {f"shaderlog_{name}@@SHADERLOG_1" for name in names}
