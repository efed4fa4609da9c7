"""Choosing, listing and comparing frames."""

import pytest

from cli_support import Terminal
from harness import SHADERLOG, vkplay, wait_until
from test_capture_filters import Program
from test_questions import compile_shader, diff

pytestmark = pytest.mark.asan

# A frame's first dispatch never logs, and nothing does from frame 5 on. Thread 2 goes wrong in frame 3.
GLITCH = """
layout(local_size_x = 4) in;
void main() {
  if (push.command == 0u || push.frame >= 5u) return;
  bool is_wrong = push.frame == 3u && push.command == 2u && gl_GlobalInvocationID.x == 2u;
  debugPrintfEXT("value=%u", is_wrong ? 99u : push.command);
}
"""


def run_glitch(box, *flags, commands=3):
    return box.run(vkplay(f"{compile_shader(box, GLITCH)} --commands={commands} --frames=7"), *flags)


def column(rows, name="frame"):
    return [row[name] for row in rows]


def test_frames_are_listed_and_summarised(box):
    run_glitch(box)
    frames = box.json("frames")
    assert [(f["frame"], f["first_dispatch"], f["dispatches"], f["records"], f["finished"]) for f in frames] == [
        (n, 3 * n, 3, 8 if n < 5 else 0, True) for n in range(7)]
    assert column(frames, "time") == column(box.json("dispatches")[::3], "time")
    assert box.cli("frames", "--frame", "3").stdout.splitlines()[1].split()[3:] == ["1", "3", "9", "8", "done"]
    [wrong] = box.json("frames", "--where", "value == 99")
    assert (wrong["frame"], wrong["first_dispatch"], wrong["dispatches"], wrong["records"]) == (3, 11, 1, 1)
    assert [(group["frame"], group["sites"][0]["args"][0]["max"]) for group in box.json("stats", "--by", "frame")] == [
        (0, 2), (1, 2), (2, 2), (3, 99), (4, 2)]
    assert box.cli("stats", "--by", "frame").stdout.startswith("FRAME")


def test_the_last_frame_is_the_last_that_logged(box):
    run_glitch(box)
    for command in ("query", "frames", "dispatches", "sites", "shaders", "stats", "plot", "missing --site 1"):
        last, fourth, others = (box.cli(*command.split(), "--frame", frames, "-o", "json", status=None).stdout
                                for frames in ("last", "4", "2..3"))
        assert last == fourth != others, command
    tail = Terminal(box, SHADERLOG, "tail", "--frame", "last", "-n", "99")
    assert "frame 3" not in tail.read(until="frame 4")
    box.run(vkplay("hello.spv --frames=2"))
    assert column(box.json("frames", "--run", "all", "--frame", "last")) == [4, 1]
    assert "'next' is for" in box.cli("query", "--frame", "next", status=2).stderr


def test_diff_pairs_dispatches_by_their_place_in_the_frame(box):
    run_glitch(box)
    assert diff(box, "1@1", "last@last", status=0)["frames"] == [1, 4]
    verdict = diff(box, "1@1", "1@3", status=1)
    assert (verdict["invocations"], verdict["differing_invocations"]) == (8, 1)
    assert [verdict["first"][name] for name in ("place", "dispatch", "thread")] == [2, 5, 2]
    report = box.cli("diff", "1@1", "1@3", "--site", "1", status=1).stdout
    assert "dispatch 5 in run 1@1, and dispatch 11 in run 1@3" in report
    assert "value is 2 in run 1@1, and 99 in run 1@3" in report
    box.cli("diff", "1@1", "1@3", "--thread", "0..1")

    run_glitch(box, commands=4)
    first = diff(box, "1@2", "2@1", status=1)["first"]
    assert [first[name] for name in ("place", "dispatch", "difference")] == [3, 7, "missing"]
    for words, cause in [("1@1 1", "both runs or for neither"), ("1@1 1@7", "no frame 7"), ("1@ 1@2", "number"),
                         ("1@1 1@2 --dispatch 4", "--dispatch would choose unlike parts")]:
        assert cause in box.cli("diff", *words.split(), status=2).stderr


def test_diff_is_unsure_of_a_frame_that_was_not_all_captured(box):
    run_glitch(box, "--every", "2")
    assert set(column(box.json("query"))) == {0, 2, 4}
    box.cli("diff", "1@2", "1@4")
    assert diff(box, "1@1", "1@3", status=2)["unsure"] == [f"run 1 didn't capture all of frame {n}" for n in (1, 3)]


def test_only_a_terminal_shows_frames_and_pipelines(box):
    box.run(vkplay("hello.spv --frames=2 --commands=2 --pipeline-name=blur"))
    query = [SHADERLOG, "query", "--dispatch", "3", "--thread", "0"]
    piped = box.call(query).stdout
    assert piped.startswith("dispatch 3  thread 0 ")
    assert Terminal(box, *query, env={"NO_COLOR": "1"}).read() == piped.replace(
        "dispatch 3", "frame 1  dispatch 3  blur")


def test_a_program_starts_muted_and_then_gives_the_frames_asked_for(box, display):
    """A frame is two submits of 16 records."""
    program = Program(box, "hello.spv --present", "--off")
    assert box.count() == 0
    answer = box.cli("set", "--frame", "next").stderr
    change = program.run()["filters"][-1]
    wait_until(lambda: box.count() == 32, "the frame has been captured")
    program.go_on()
    [frame] = box.json("frames", "--thread", "0..")
    assert frame["first_submit"] - change["submit"] in (0, 1) and (frame["submits"], frame["records"]) == (2, 32)
    assert f"only --frame {frame['frame']} " in answer

    box.cli("set", "--every", "3")
    wait_until(lambda: box.count() >= 3 * 32, "two more frames have been captured")
    program.kill()
    later = column(box.json("frames", "--thread", "0.."))[1:]
    assert later[0] % 3 == 0 and later == list(range(later[0], later[-1] + 1, 3))


def test_the_next_frame_of_a_new_run_is_its_first(box):
    run_glitch(box, "--frame", "next")
    assert column(box.json("query")) == [0] * 8
    assert "the run captured nothing" in run_glitch(box, "--off").stderr
