"""What a terminal gets that a pipe doesn't: a pager, tables and help that fit, and friendlier words."""

import os
import re
import signal
import time
import unicodedata

import pytest

from cli_support import HELLO, HELLO_RECORDS, PAINT, SMALL_FLOOD, Terminal
from harness import SHADERLOG, SHADERLOGD, TIMEOUT, vkplay, wait_until
from probe_support import compile_shader
from test_capture_filters import Program

PLAIN = {"NO_COLOR": "1"}
MARKING_PAGER = "sed 's/^/paged: /'"
LISTINGS = ("runs", "frames", "dispatches", "shaders", "sites")
ENDLESS = "hello.spv --frames=1000000000"


def show(box, *words, status=0, env=None, **size):
    """What a command leaves on a terminal without colour."""
    terminal = Terminal(box, SHADERLOG, *words, env=PLAIN | (env or {}), **size)
    text = terminal.read()
    assert terminal.process.wait(TIMEOUT) == status, text
    return text


def width_of(line):
    return sum(2 if unicodedata.east_asian_width(c) in "WF" else 0 if unicodedata.combining(c) else 1 for c in line)


def in_default_pager(box, *words):
    return Terminal(box, "env", "-u", "PAGER", "-u", "LESS", SHADERLOG, *words, env={"HOME": str(box.folder)},
                    columns=100, rows=24)


def test_commands_that_end_are_paged_and_those_that_follow_are_not(box):
    env = {"PAGER": MARKING_PAGER}
    assert "paged" not in show(box, "run", "--", *vkplay(HELLO), env=env)
    for words in (["query"], ["stats"], ["diff", "1", "1"], ["--help"], ["tail", "--help"], *zip(LISTINGS)):
        unpaged = show(box, *words)
        assert show(box, *words, env=env) == re.sub("(?m)^(?=.*\n)", "paged: ", unpaged) != unpaged, words
        assert show(box, *words, "--no-pager", env=env) == show(box, "--no-pager", *words, env=env) == unpaged, words
    assert "paged" not in Terminal(box, SHADERLOG, "tail", env=env).read(until="hello.comp")
    assert "paged" not in box.cli("query", env=env).stdout
    assert "paged" not in show(box, "runs", env=env | {"TERM": "dumb"})
    assert "paged" not in show(box, "runs", env=env | {"SHADERLOG_PAGER": ""})
    assert "paged" in show(box, "runs", env={"PAGER": "false", "SHADERLOG_PAGER": MARKING_PAGER})
    assert show(box, "query", "--level", "fatal", env={"PAGER": "echo started"}) == ""


def test_notices_and_the_exit_status_outlast_the_pager(box):
    box.run(vkplay(SMALL_FLOOD), "--thread", "1..")
    caveat = "shaderlog: run 1: captured only --thread 1..\n"
    # This pager shows nothing until its input has ended, which is after the notice was given.
    assert show(box, "query", "-n", "1", "-o", "message", env={"PAGER": "wc -l"}) == "1\n" + caveat
    assert show(box, "query", env={"PAGER": "head -n 0"}) == caveat
    box.run(vkplay(HELLO))
    box.run(vkplay(PAINT))
    assert show(box, "diff", "2", "3", env={"PAGER": "true"}, status=1) == ""


def test_a_pager_that_cannot_run_loses_no_output(box):
    box.run(vkplay(HELLO))
    complaint, *records = show(box, "query", env={"PAGER": "no-such-pager -x"}).splitlines()
    assert "no-such-pager" in complaint and len(records) == HELLO_RECORDS
    assert "the pager 'false' exited with status 1" in show(box, "runs", env={"PAGER": "false"})

    (box.folder / "cat").symlink_to("/bin/cat")
    without_less = Terminal(box, "env", "-u", "PAGER", f"PATH={box.folder}", SHADERLOG, "query", "--count")
    assert without_less.read() == f"{HELLO_RECORDS}\n"


def test_less_shows_colour_waits_only_for_long_output_and_survives_ctrl_c(box):
    box.run(vkplay(SMALL_FLOOD))
    assert "\x1b[1mRUN" in in_default_pager(box, "runs").read()

    for keys, status in ((b"q", 0), (b"\x03", -signal.SIGINT)):
        terminal = in_default_pager(box, "query")
        screen = terminal.read(until="\n:")
        assert screen.count("flood.comp") == 23 and "ESC" not in screen
        os.write(terminal.master, keys)
        if status != 0:
            terminal.read(until=":")  # less prompts again, and must keep the terminal until it is quit.
            assert terminal.process.poll() is None
            os.write(terminal.master, b"q")
        assert ("the output is incomplete" in terminal.read()) == (status != 0)
        # setsid reports a fatal signal by its number.
        assert abs(terminal.process.wait(TIMEOUT)) == abs(status)


def test_tables_fit_the_terminal_and_lose_no_text(box):
    label = "影の描画" * 12
    box.run(vkplay(f"{HELLO} --label={label} --pipeline-name=ぼかし"))
    for command in (*LISTINGS, "stats"):
        assert max(map(width_of, show(box, command, columns=80).splitlines())) <= 80, command
    assert "".join(re.findall("[影の描画]", show(box, "dispatches", "--dispatch", "0", columns=80))) == label
    assert box.json("shaders")[0]["shader"] in show(box, "shaders", columns=70)
    assert "DEVICE" not in show(box, "runs", columns=80) and "DEVICE" in show(box, "runs", columns=200)
    assert show(box, "runs", columns=200) == box.cli("runs", env={"COLUMNS": "40"}).stdout

    header, row = show(box, "dispatches", "--dispatch", "0", columns=300).splitlines()
    assert header.index("LABELS") == width_of(row[:row.index(label)])


def test_stats_with_a_nan_fits_the_terminal_or_else_keeps_its_words_whole(box):
    shader = compile_shader(box, """void main() {
      float brightness = sin(float(source[lane])) / float(source[lane]);
      debugPrintfEXT("brightness=%f", brightness);
    }""")
    box.run(vkplay(str(shader)))
    shown = show(box, "stats", columns=80)
    assert max(map(len, shown.splitlines())) <= 80 and "thread 0" in shown, shown
    for text in (shown, show(box, "stats", columns=40)):
        assert "it.comp:11" in text and "brightness" in text, text


@pytest.mark.parametrize("columns", [40, 80])
def test_help_fits_the_terminal(box, columns):
    for command in ([SHADERLOG], [SHADERLOG, "run"], [SHADERLOG, "diff"], [SHADERLOGD]):
        shown = Terminal(box, *command, "--help", columns=columns).read()
        assert max(map(len, shown.split("Examples:")[0].splitlines())) <= columns, shown
        piped = box.call([*command, "--help"]).stdout
        assert "".join(shown.split()) == "".join(piped.split()) and max(map(len, piped.splitlines())) > 80


def test_listings_take_the_fields_of_their_json(box):
    box.run(vkplay(f"{HELLO} --label=a\x1b\x9b --pipeline-name=p"), "--check", "all", "--thread", "1..")
    for command in (*LISTINGS, "dispatches -v"):
        rows = box.json(*command.split())
        names = sorted({name for row in rows for name in row})
        assert rows and box.json(*command.split(), "--fields", ",".join(names)) == rows, command
    fields = ("dispatches", "--dispatch", "7", "--fields", "groups,dispatch,rays,labels")
    assert box.cli(*fields).stdout == "GROUPS  DISPATCH  RAYS  LABELS\n3,2,2          7  -     a\\x1b\\xc2\\x9b\n"
    assert box.cli(*fields, "-o", "json").stdout == '{"groups":[3,2,2],"dispatch":7,"labels":["a\\u001b\\u009b"]}\n'
    assert "did you mean 'records'?" in box.cli("sites", "--fields", "recrods", status=2).stderr
    assert "there are run, frame, " in box.cli("frames", "--fields", "colour", status=2).stderr


def test_a_list_may_be_typed_with_spaces_after_its_commas(box):
    box.cli("run", "--check", "bounds,", "nan", "--fail-on", "fatal,", "loss", *vkplay(PAINT))
    expected = box.json("query", "--pixel", "3,2", "--fields", "pixel,message")
    for pixel in ("--pixel 3, 2", "--pixel=3, 2", "--pixel 3 , 2", "--pixel 3 ,2"):
        assert box.json("query", *pixel.split(), "--fields", "pixel,", "message") == expected != [], pixel
    assert "--pixel" in box.cli("query", "--pixel", "3,", "--count", status=2).stderr
    # Neither text nor another program's arguments are lists.
    box.cli("diff", "--grep", "a,", "1", "1")
    assert box.cli("run", "echo", "--pixel", "3,", "2").stdout == "--pixel 3, 2\n"


def test_notices_have_their_own_colour_and_come_once(box):
    box.run(vkplay(HELLO))
    words = ("query", "--site", "helo.comp", "--fields", "arg0")
    assert re.fullmatch("\x1b\\[36mshaderlog: --site: .*\x1b\\[0m\n", Terminal(box, SHADERLOG, *words).read())
    assert show(box, *words) == box.cli(*words).stderr
    assert box.cli("query", "--site", "helo.comp", "--fields", "message", "-o", "npy").stderr == show(box, *words)


def test_a_notice_of_scope_needs_something_to_be_left_out(box):
    def said(line):
        return box.run(vkplay(line), "--check", "races", "--trace").stderr

    for line in (PAINT, "buggy.spv --groups=2,4"):
        assert not re.search("races are|first command", said(line)), line
    notices = said("buggy.spv --groups=9 --commands=2")
    assert notices.count("first 4 workgroups") == notices.count("first command") == 1


def test_a_terminal_gets_only_the_notices_that_bear_on_the_answer(box):
    box.run(vkplay("buggy.spv --groups=9 --commands=2"), "--check", "races", "--trace", "--submit", "0")
    topics = {"trace": "the trace has", "races": "races are", "cap": "counted but not kept", "filter": "captured only"}
    for command, expected in (("query", "trace races cap filter"), ("stats --level warn", "races cap filter"),
                              ("trace", "trace filter"), ("dispatches", "filter"), ("frames --submit 0", ""),
                              ("frames --submit 0 --submit 1 --level error", "races cap filter")):
        shown, piped = show(box, *command.split()), box.cli(*command.split()).stderr
        assert [topic for topic, text in topics.items() if text in shown] == expected.split(), command
        assert all(text in piped for text in topics.values()), command


def test_a_terminal_gets_the_latest_filter_that_bears_on_the_answer(box):
    program = Program(box, "hello.spv")
    for thread in "123":
        box.cli("set", "--thread", thread)
        program.go_on()
    program.kill()
    *_, second, third = (change["submit"] for change in program.run()["filters"])
    for command, expected in (
            ("query -n 1", f"only --thread 3 from submit {third}, after 2 other filters"),
            ("frames --thread 3", f"only --thread 2 in submits {second}..{third - 1}, after 1 other filter"),
            (f"query -n 1 --submit {third}", f"only --thread 3 from submit {third}"),
            (f"query -n 1 --submit {third}.. --thread 3", None), ("query -n 1 --submit 0", None)):
        shown = show(box, *command.split())
        assert re.findall("captured ([^;\n]*)", shown) == ([expected] if expected else []), command
        assert shown.count("only --thread") == bool(expected)
        assert box.cli(*command.split()).stderr.count("only --thread") == 3
    assert "only --thread" not in show(box, "plot", "--submit", "0")
    assert Terminal(box, SHADERLOG, "tail", "-n", "1").read(until="may be missing").count("only --thread") == 1


def test_sites_shows_no_internal_formats(box):
    box.run(vkplay("buggy.spv --groups=1"), "--trace", "--check", "all")
    shown = show(box, "sites")
    assert "%%" not in shown and "%r" not in shown and re.search(r"%\d+ = .*<\w+>", shown), shown
    assert "%r" in box.cli("sites").stdout and any("%r" in site["format"] for site in box.json("sites"))


def test_ctrl_c_reads_as_interrupted(box):
    box.run(vkplay("hello.spv --die=segv"), status=128 + signal.SIGSEGV)
    # The wrapper makes the program a grandchild, whose exit status `run` never sees.
    for number, wrapper in ((2, []), (3, ["bash", "-c", '"$@"; true', "bash"])):
        terminal = Terminal(box, SHADERLOG, "run", "--quiet", "--", *wrapper, *vkplay(ENDLESS), env=PLAIN)
        wait_until(lambda: box.last_run()["run"] == number and box.last_run()["records"], "the program logs")
        os.write(terminal.master, b"\x03")
        said = terminal.read()
        assert f"run {number}: interrupted" in said and "crashed" not in said, said
        assert terminal.process.wait(TIMEOUT) == 128 + signal.SIGINT
    box.run(vkplay(HELLO))

    box.cli("export", "--run", "2", box.folder / "capture")
    box.cli("import", box.folder / "capture")
    box.cli("daemon", "stop")
    ends = box.json("runs", "--fields", "state,signal")
    interrupted = {"state": "crashed", "signal": "SIGINT"}
    assert ends == [{"state": "crashed", "signal": "SIGSEGV"}, interrupted, interrupted, {"state": "exited"},
                    interrupted]
    shown = show(box, "runs")
    assert shown.count("interrupted") == 3 and "crashed (SIGSEGV)" in shown
    assert box.cli("runs").stdout.count(" crashed  ") == 4


def test_a_tail_says_how_a_run_ended_as_run_does(box):
    box.run(vkplay("hello.spv"))
    tail = Terminal(box, SHADERLOG, "tail", "-n", "1", "--dispatch", "0", "--thread", "0", env=PLAIN)
    tail.read(until="hello.comp")
    terminal = Terminal(box, SHADERLOG, "run", "--quiet", "--", *vkplay(f"{ENDLESS} --fps=100"), env=PLAIN)
    tail.read(until="hello.comp")
    os.write(terminal.master, b"\x03")
    assert "run 2: interrupted" in tail.read(until="may be missing")
    # Nothing tells the signal that ends the program's child.
    box.run(["sh", "-c", '"$@"; true', "sh", *vkplay("hello.spv --die=segv")])
    assert "run 3: crashed" in tail.read(until="may be missing")


def test_ctrl_c_does_not_explain_an_earlier_crash(box):
    terminal = Terminal(box, SHADERLOG, "run", "--quiet", "--", "sh", "-c", '"$@"; exec cat', "sh",
                        *vkplay("hello.spv --die=segv"), env=PLAIN)
    box.ended_runs()
    time.sleep(1.1)  # An interrupt accounts for the runs that ended up to a second before it was noted.
    os.write(terminal.master, b"\x03")
    assert "run 1: crashed" in terminal.read() and "signal" not in box.last_run()
