"""Following a program that goes on running: slow terminals, reloaded shaders and changes of filter."""

import re
import subprocess

import pytest

from cli_support import Terminal
from harness import SHADERLOG, TIMEOUT, vkplay, wait_until
from live_support import Tail, compile_stage
from test_capture_filters import Program
from test_questions import diff

pytestmark = pytest.mark.asan

NUMBERED = """layout(local_size_x = 64) in;
void main() {
  uint n = gl_GlobalInvocationID.x + push.frame * gl_NumWorkGroups.x * 64u;
  if (n % 5000u == 7u) debugPrintfEXT("error: n=%u", n);
  else if (n % 5000u == 9u) debugPrintfEXT("fatal: n=%u", n);
  else debugPrintfEXT("n=%u", n);
}"""
SKIPPED = r"skipped ([\d,]+) lines? to keep up;"


def flood(box, groups):
    return vkplay(f"{compile_stage(box, 'it.comp', NUMBERED)} --groups={groups} --frames=4")


def numbers(text):
    return [int(n) for n in re.findall(r"n=(\d+)", text)]


def stored_numbers(box, *filters):
    """In the order of arrival, which is a tail's."""
    rows = box.cli("query", *filters, "--fields", "cursor,n", "-o", "csv").stdout.split()[1:]
    return [int(row.split(",")[1]) for row in sorted(rows, key=lambda row: (len(row.split(",")[0]), row))]


def assert_skipped_in_order(box, text, *filters):
    stored, shown = stored_numbers(box, *filters), numbers(text)
    counts = [int(count.replace(",", "")) for count in re.findall(SKIPPED, text)]
    assert counts and len(shown) + sum(counts) == len(stored)
    places = {n: place for place, n in enumerate(stored)}
    assert shown == sorted(set(shown), key=places.get)
    assert {n for n in stored if n % 5000 in (7, 9)} <= set(shown)
    assert shown[-1] == stored[-1]


@pytest.mark.parametrize("filters", [(), ("--thread", "5..")])
def test_a_slow_terminal_skips_all_but_errors_and_the_newest_lines(box, filters):
    box.run(vkplay("hello.spv"))
    terminal = Terminal(box, SHADERLOG, "tail", "-n", "1", *filters)
    terminal.read(until="hello.comp")
    box.run(flood(box, 256))
    last = stored_numbers(box, *filters)[-1]
    assert_skipped_in_order(box, terminal.read(until=f"n={last}\r", pause=0.02), *filters)


@pytest.mark.tsan
def test_the_view_of_run_skips_in_the_same_way(box):
    terminal = Terminal(box, SHADERLOG, "run", "--", *flood(box, 256))
    assert_skipped_in_order(box, terminal.read(pause=0.02))


def test_run_returns_from_a_flood_of_errors_and_says_that_it_skipped_some(box):
    errors = compile_stage(box, "it.comp", NUMBERED.replace('"n=', '"error: n='))
    text = Terminal(box, SHADERLOG, "run", "--", *vkplay(f"{errors} --groups=1024")).read(pause=0.02)
    skipped = sum(int(count.replace(",", "")) for count in re.findall(r"skipped ([\d,]+) line", text))
    assert "may include errors" in text and skipped + len(numbers(text)) == box.count()


def test_a_slow_pipe_gets_every_line_and_so_does_no_skip(box):
    box.run(flood(box, 12))
    stored = stored_numbers(box)
    tail = [SHADERLOG, "tail", "-n", "99999"]
    piped = box.start(tail, stdout=subprocess.PIPE)
    skipping, patient = Terminal(box, *tail), Terminal(box, *tail, "--no-skip")
    end = f"n={stored[-1]}\r"
    # The other two are left unread for as long as it takes this one to skip.
    assert_skipped_in_order(box, skipping.read(until=end, pause=0.05))
    assert numbers(patient.read(until=end)) == stored
    assert numbers("".join(piped.stdout.readline() for _ in stored)) == stored
    piped.stdout.close()
    assert piped.wait(TIMEOUT) == 0


def test_run_shows_every_line_with_no_skip(box):
    program = ["--", *flood(box, 12)]
    patient = Terminal(box, SHADERLOG, "run", "--no-skip", *program)
    box.ended_runs()
    stored = stored_numbers(box)
    # The first is left unread for as long as it takes this one to skip.
    assert re.search(SKIPPED, Terminal(box, SHADERLOG, "run", *program).read(pause=0.05))
    assert numbers(patient.read()) == stored


def test_each_change_of_filter_is_printed_once(box):
    program = Program(box, "hello.spv", "--thread", "1")
    tail = Tail(box)
    tail.wait_for("only --thread 1")
    for flags in ("--thread 2", "--off", "--thread 3"):
        box.cli("set", *flags.split())
    program.go_on()
    program.kill()
    tail.wait_for("incomplete")
    assert re.findall(r"only --thread \d|nothing", tail.err.read_text()) == [
        "only --thread 1", "only --thread 2", "nothing", "only --thread 3"]


# ---- Reloading ----

def edit(box, version, blank_lines):
    """The printfs are on lines 2 and 4, after the blank ones."""
    body = "\n" * blank_lines + f"""void main() {{
      debugPrintfEXT("first v=%u", {version}u);

      debugPrintfEXT("second v=%u", {version}u);
    }}"""
    return compile_stage(box, "it.comp", body).rename(box.folder / "live.spv")


def messages(records):
    """Without repeats."""
    return list(dict.fromkeys(record["message"] for record in records))


@pytest.mark.parametrize("site", ["it.comp:4", "2"])
def test_a_tail_announces_a_reload_and_stays_with_its_printf(box, site):
    Program(box, f"{edit(box, 1, 0)} --churn --reload")
    tail = Tail(box, "--site", site, "-o", "message")
    for version, blank_lines in [(2, 2), (3, 1)]:
        tail.wait_for(f"v={version - 1}")
        edit(box, version, blank_lines)
    tail.wait_for("v=3")
    assert list(dict.fromkeys(tail.out.read_text().splitlines())) == ["second v=1", "second v=2", "second v=3"]
    first, second, third = (shader["shader"] for shader in box.json("shaders"))
    said = tail.err.read_text()
    assert re.findall(r"reloaded compute shader (\w+) .*in place of (\w+)", said) == [(second, first), (third, second)]
    assert ("--site it.comp:5" if ":" in site else "--site 6") in said and "new" not in said


def test_a_tail_announces_the_shaders_of_a_new_run_once(box):
    box.run(vkplay("flood.spv"))
    tail = Tail(box, "-n", "1")
    tail.wait_for("flood.comp")
    box.run(vkplay("hello.spv --then=reduce_max.spv --frames=3 --churn --die=kill"), status=137)
    tail.wait_for("incomplete")
    assert re.findall(r"run (\d): new compute shader \w+.*, (.*)", tail.err.read_text()) == [
        ("2", "with 1 site"), ("2", "which logs nothing")]
    assert "new compute" not in tail.out.read_text()


@pytest.mark.tsan
@pytest.mark.parametrize("by_set", [False, True])
def test_a_capture_filter_stays_with_its_printf(box, by_set):
    site = ("--site", "it.comp:4", "--thread", "0")
    program = Program(box, f"{edit(box, 1, 0)} --churn --reload", *(["--off"] if by_set else site))
    if by_set:
        box.cli("set", *site)
    # The last edit is an undo, which brings a known shader back.
    for version, blank_lines in [(2, 2), (3, 1), (1, 0)]:
        program.go_on()
        edit(box, version, blank_lines)
        wait_until(lambda: box.json("query", "-n", "1")[0]["args"] == [version], "the new version has logged")
    _, shown = program.kill()
    records = box.json("query")
    assert messages(records) == ["second v=1", "second v=2", "second v=3"]
    assert [record["frame"] - records[0]["frame"] for record in records] == list(range(len(records)))
    assert "capturing only --thread 0 --site it.comp:6 --site 2 from" in shown


def test_diff_compares_whole_frames_of_a_running_program_across_a_reload(box):
    program = Program(box, f"{edit(box, 1, 0)} --churn --reload")
    frames = {}
    for version, line in [(1, 6), (2, 5)]:
        edit(box, version, line - 4)
        frames[version] = wait_until(lambda: box.json("frames", "--site", f"it.comp:{line}"), "it has run")[0]["frame"]
    program.go_on()
    assert diff(box, "1@1", f"1@{frames[1]}", status=0)["invocations"] == 1
    for filters, record in [((), "first"), (("--site", "it.comp:4"), "second")]:
        first = diff(box, "1@1", f"1@{frames[2]}", *filters, status=1)["first"]
        assert (first["difference"], first["a"]["message"], first["b"]["message"]) == (
            "value", f"{record} v=1", f"{record} v=2")
    box.cli("diff", "1@1", f"1@{frames[1]}", "--site", "it.comp:4")
