"""--where, stats, missing, diff, plot, export and import, on what real drivers log."""

import csv
import io
import json
import os
import platform
import re
import struct
import subprocess
import zlib

import pytest

from cli_support import PIPES, Terminal
from harness import SHADERLOG, SOURCE, WORKLOADS, vkplay, wait_until
from processes import HeldProgram
from test_capture_filters import Program

pytestmark = pytest.mark.asan

SHADERS = SOURCE / "tests/workloads/shaders"
HELLO = "hello.spv --groups=3,2,2 --commands=4 --frames=2"
PAINT = "paint.vert.spv paint.frag.spv --draw=5,4"
# Over a grid of 16 by 16: threads 64 to 79 leave early, 37 has a NaN in command 1, and 200 an infinity.
FLAWED = """
layout(local_size_x = 8, local_size_y = 8) in;
void main() {
  uint id = gl_GlobalInvocationID.x + 16u * gl_GlobalInvocationID.y;
  debugPrintfEXT("enter");
  if (gl_GlobalInvocationID.y == 4u) return;
  float weight = id == 3u ? 0.1 : float(id) * SCALE;
  if (id == 37u && push.command == 1u) weight = uintBitsToFloat(0x7FC00000u);
  if (id == 200u) weight = uintBitsToFloat(0x7F800000u);
  debugPrintfEXT("weight: %f at=%v2u", weight, gl_GlobalInvocationID.xy);
}
"""
WEIGHT = ("--site", "2")
NAN, INFINITE, NEVER_LOGGED = (255, 0, 255), (255, 40, 0), (190, 190, 190)


def compile_shader(box, body, *flags):
    (box.folder / "own.comp").write_text(f"#version 450\n{(SHADERS / 'common.glsl').read_text()}{body}")
    box.call(["glslangValidator", "-V", "-g", *flags, "own.comp", "-o", "own.spv"], cwd=box.folder)
    return box.folder / "own.spv"


def run_flawed(box, *flags, scale="0.5", body=FLAWED):
    return box.run(vkplay(f"{compile_shader(box, body, f'-DSCALE={scale}')} --groups=2,2 --commands=2"), *flags)


def diff(box, *words, status):
    return json.loads(box.cli("diff", *words, "-o", "json", status=status).stdout)


def read_png(path):
    """The rows of an 8-bit RGB picture."""
    data = path.read_bytes()
    assert data.startswith(b"\x89PNG\r\n\x1a\n")
    width, height, depth, colour_type = struct.unpack(">IIBB", data[16:26])
    assert (depth, colour_type) == (8, 2)
    raw = zlib.decompressobj().decompress(data[data.index(b"IDAT") + 4:])
    rows, above, stride = [], bytes(3 * width), 3 * width + 1
    for y in range(height):
        kind, line = raw[y * stride], bytearray(raw[y * stride + 1:(y + 1) * stride])
        for i in range(len(line) if kind else 0):
            left, up, corner = line[i - 3] if i > 2 else 0, above[i], above[i - 3] if i > 2 else 0
            guess = (left if kind == 1 else up if kind == 2 else (left + up) // 2 if kind == 3 else
                     min((left, up, corner), key=lambda near: abs(left + up - corner - near)))
            line[i] = (line[i] + guess) % 256
        rows.append(list(zip(line[::3], line[1::3], line[2::3])))
        above = line
    return rows


@pytest.mark.main_job
def test_where_selects_by_value_in_every_command(box):
    run_flawed(box)
    assert [(r["dispatch"], r["thread"]) for r in box.json("query", "--where", "isnan(weight)")] == [(1, 37)]
    assert {r["thread"] for r in box.json("query", "--where", "weight == 0.1")} == {3}
    assert box.count("--where", "at.y == global.y && arg1.x == workgroup.x * 8 + local.x") == 2 * 240
    assert box.count("--where", "thread == 1", "--where", "isinf(arg0)", "--dispatch", "0") == 3
    assert [d["dispatch"] for d in box.json("dispatches", "--where", "isnan(weight)")] == [1]


def test_where_explains_its_refusals(box):
    run_flawed(box)
    unknown = box.cli("query", "--where", "wieght > 1", status=2)
    assert unknown.stdout == "" and "'wieght'" in unknown.stderr and "at.x, at.y, weight" in unknown.stderr
    shown, caret, cause = box.cli("stats", "--where", "weight > && 1", status=2).stderr.splitlines()
    assert caret.index("^") == shown.index("&&") and "--where: column 10" in cause
    assert "limit of 64" in box.cli("query", "--where", "(" * 2000, status=2).stderr
    assert "can't choose what is captured" in box.run(["true"], "--where", "thread == 1", status=2).stderr


def test_where_in_a_tail_warns_of_a_name_and_waits_for_it(box):
    box.start_daemon()
    tail = box.start([SHADERLOG, "tail", "--where", "isnan(weight)", "-o", "json"], stdout=subprocess.PIPE,
                     stderr=subprocess.PIPE)
    box.run(vkplay(HELLO))
    assert re.search("warning.*'weight'.*command", tail.stderr.readline())
    run_flawed(box)
    record = json.loads(tail.stdout.readline())
    assert (record["run"], record["thread"], record["args"][0]) == (2, 37, "nan")


@pytest.mark.main_job
def test_stats_name_the_first_nan(box):
    run_flawed(box)
    enter, weights = box.json("stats")
    assert (enter["records"], enter["args"], weights["records"]) == (512, [], 480)
    finite = [r["args"][0] for r in box.json("query", *WEIGHT) if isinstance(r["args"][0], float)]
    weight = weights["args"][0]
    assert (weight["name"], weight["min"], weight["max"], weight["nan"], weight["inf"]) == ("weight", 0, 127.5, 1, 2)
    assert weight["mean"] == pytest.approx(sum(finite) / len(finite))
    firsts = [group["sites"][1]["args"][0]["first_nonfinite"] for group in box.json("stats", "--by", "dispatch")]
    assert [(first["dispatch"], first["thread"], first["global"]) for first in firsts] == [
        (0, 200, [8, 12, 0]), (1, 37, [5, 2, 0])]
    assert [(group["workgroup"], group["records"]) for group in box.json("stats", "--by", "workgroup", *WEIGHT)] == [
        ([0, 0, 0], 112), ([1, 0, 0], 112), ([0, 1, 0], 128), ([1, 1, 0], 128)]
    assert re.search(r"480 +weight +0 +127.5 +\S+ +1 +2 +dispatch 0, thread 200", box.cli("stats").stdout)


def test_stats_give_each_argument_a_name_that_finds_it(box):
    run_flawed(box, body='void main() { debugPrintfEXT("from x=%u to x=%u", 1u, 2u); }')
    assert [(arg["name"], arg["min"]) for arg in box.json("stats")[0]["args"]] == [("x", 1), ("arg1", 2)]
    assert box.count("--where", "x == 1 && arg1 == 2") == 8


def test_missing_gives_ranges_and_says_when_it_is_unsure(box):
    run_flawed(box)
    assert box.json("missing", *WEIGHT) == [
        {"run": 1, "dispatch": dispatch, "stage": "compute", "first": 64, "last": 79, "count": 16}
        for dispatch in (0, 1)]
    result = box.cli("missing", *WEIGHT, "--dispatch", "1")
    assert "64..79" in result.stdout and "16 of 256" in result.stderr and "unsure" not in result.stderr
    assert box.json("missing", "--site", "1") == []
    assert box.json("missing", *WEIGHT, "--where", "weight < 0")[0]["count"] == 256
    assert "no such site" in box.cli("missing", "--site", "9", status=2).stderr
    assert "--site must" in box.cli("missing", status=2).stderr

    run_flawed(box, "--thread", "0..99")
    assert "unsure: run 2 captured only --thread 0..99" in box.cli("missing", *WEIGHT).stderr
    assert [gap.get("unsure") for gap in box.json("missing", *WEIGHT, "--thread", "0..99")] == [None, None]
    run_flawed(box, "--dispatch", "1")
    assert box.json("missing", *WEIGHT)[0] == {"run": 3, "dispatch": 0, "stage": "compute", "all": True, "unsure": True}
    assert "unsure" not in box.cli("missing", *WEIGHT, "--dispatch", "last").stderr


def test_missing_passes_over_runs_without_the_site(box):
    box.run(vkplay(HELLO))
    run_flawed(box)
    assert {gap["run"] for gap in box.json("missing", *WEIGHT, "--run", "all")} == {2}
    assert "no such site" in box.cli("missing", "--site", "9", "--run", "all", status=2).stderr
    assert "no invocation in 2 dispatches passes" in box.cli("missing", *WEIGHT, "--thread", "999").stderr


def test_loss_makes_missing_unsure_and_diff_trouble(box):
    box.run(vkplay("flood.spv --groups=256"))
    box.run(vkplay("flood.spv --groups=256"), "--buffer-size", "64K")
    assert "unsure: run 2: lost" in box.cli("missing", "--site", "1").stderr
    assert "lost" in diff(box, "1", "2", status=2)["unsure"][0]
    box.cli("export", box.folder / "lossy")
    box.cli("import", box.folder / "lossy")
    assert "run 3: lost" in diff(box, "1", "3", status=2)["unsure"][0]


def test_an_overflow_casts_no_doubt_on_other_submits(box):
    body = """layout(local_size_x = 64) in;
    void main() { if (push.frame == 1u || gl_GlobalInvocationID.x < 9u) debugPrintfEXT("%u", push.frame); }"""
    line = f"{compile_shader(box, body)} --groups=512 --frames=99"
    box.run(vkplay(line))
    program = HeldProgram(box, line, launcher=[SHADERLOG, "run", "--quiet", "--buffer-size", "64K", "--"])
    wait_until(lambda: box.last_run()["lost"]["gpu"], "the overflow is counted")
    program.finish()
    where = diff(box, "1", "2", "--dispatch", "1", status=2)["unsure"][-1]
    first, last = map(int, re.search(r"only within --submit (\d+)..(\d+)", where).groups())
    assert first <= 1 <= last <= HeldProgram.LEAD
    assert diff(box, "1", "2", "--submit", f"{last + 1}..", status=0)["invocations"] == 9 * (98 - last)


@pytest.mark.driver
@pytest.mark.stacks("swiftshader")
@pytest.mark.parametrize("line", [HELLO, "diverge.spv --groups=3", PAINT])
def test_diff_finds_runs_on_different_drivers_the_same(box, line):
    box.run(vkplay(line))
    box.run(vkplay(line), env={"VK_DRIVER_FILES": f"/usr/share/vulkan/icd.d/lvp_icd.{platform.machine()}.json"})
    assert len({run["device"] for run in box.json("runs")}) == 2
    verdict = diff(box, "1", "2", status=0)
    assert verdict["same"] and verdict["invocations"] > 20


def test_diff_survives_a_recompile_and_allows_a_tolerance(box):
    run_flawed(box)
    run_flawed(box, body="\n\n// Moved.\n" + FLAWED)
    assert "no difference among 512 invocations" in box.cli("diff", "1", "last").stdout
    run_flawed(box, scale="0.50000006")
    report = box.cli("diff", "1", "3", status=1).stdout
    assert "another value in dispatch 0, thread 1 " in report
    assert "weight is 0.5 in run 1, and 0.50000006 in run 3" in report
    box.cli("diff", "1", "3", "--ulps", "2")
    box.cli("diff", "1", "3", "--tolerance", "1e-4")
    box.cli("diff", "1", "3", "--tolerance", "1e-6", status=1)

    run_flawed(box, body=FLAWED.replace("return;", '{ debugPrintfEXT("leave"); return; }').replace("== 4u", "== 5u"))
    verdict = diff(box, "1", "4", status=1)
    assert verdict["differences"] == {"value": 0, "branch": 32, "missing": 32}
    assert (verdict["first"]["thread"], verdict["first"]["record"], "a" in verdict["first"]) == (64, 1, False)
    assert "no run 9" in box.cli("diff", "1", "9", status=2).stderr


def test_diff_follows_a_site_that_has_moved(box):
    run_flawed(box)
    line = box.json("sites")[1]["line"]
    # The first printf moves to the line of the second.
    moved = "\n" * 5 + FLAWED
    run_flawed(box, body=moved)
    assert box.json("sites")[0]["line"] == line
    for site in (line, line + 5):
        assert diff(box, "1", "2", "--site", f"own.comp:{site}", status=0)["invocations"] == 480
    run_flawed(box, body=moved.replace('"enter");', '"enter");\ndebugPrintfEXT("new");'), scale="0.25")
    assert diff(box, "1", "3", "--site", f"own.comp:{line}", status=1)["first"]["values"] == ["weight"]
    assert diff(box, "1", "3", "--site", "own.comp", status=1)["first"]["b"]["message"] == "new"
    assert "neither run" in box.cli("diff", "1", "2", "--site", "other.comp:1", status=2).stderr
    run_flawed(box, "--site", f"own.comp:{line}", body=moved)
    assert "run 4 captured only" in diff(box, "1", "4", "--site", f"own.comp:{line}", status=2)["unsure"][0]
    run_flawed(box, "--site", f"own.comp:{line}")
    box.cli("diff", "1", "5", "--site", f"own.comp:{line}")


def test_diff_needs_like_capture_filters(box):
    box.run(vkplay(HELLO))
    for _ in range(2):
        box.run(vkplay(HELLO), "--workgroup", "1")
    assert "captured only --workgroup 1" in diff(box, "1", "2", status=2)["unsure"][0]
    box.cli("diff", "1", "2", "--workgroup", "1")
    box.cli("diff", "2", "3")


def test_a_filter_that_was_set_later_casts_doubt_only_from_then_on(box):
    box.run(vkplay("hello.spv --frames=3"))
    program = Program(box, "hello.spv")
    box.cli("set", "--thread", "1")
    program.go_on()
    assert "run 2: it is still running" in diff(box, "1", "2", "--dispatch", "..2", status=2)["unsure"]
    program.kill()
    assert "unsure: run 2 captured only --thread 1 in submits" in box.cli("missing", "--site", "1").stderr
    assert "captured" not in box.cli("missing", "--site", "1", "--dispatch", "..2").stderr
    assert any("--thread 1" in doubt for doubt in diff(box, "1", "2", status=2)["unsure"])


def test_plot_puts_each_value_in_its_place(box):
    run_flawed(box)
    [plot] = box.json("plot", "--arg", "weight")
    assert (plot["dispatch"], plot["width"], plot["height"], plot["max"]) == (1, 16, 16, 127.5)
    rows = plot["rows"]
    assert (rows[2][5], rows[12][8], rows[4], rows[1][2]) == ("nan", "inf", [None] * 16, 9)
    assert [set(row) for row in box.json("plot")[0]["rows"][3:5]] == [{2}, {1}]
    [part] = box.json("plot", "--arg", "at.x - 8", "--workgroup", "1,1", "--dispatch", "0")
    assert (part["dispatch"], part["left"], part["top"], part["rows"]) == (0, 8, 8, [list(range(8))] * 8)
    assert "weight" in box.cli("plot", "--arg", "wieght", status=2).stderr

    lines = [line.split("|")[1] for line in box.cli("plot", "--arg", "weight").stdout.splitlines() if "|" in line]
    assert (lines[2][10:12], lines[12][16:18], lines[4], lines[0][0], lines[15][-1]) == ("NN", "II", " " * 32, ".", "@")
    drawn = Terminal(box, SHADERLOG, "plot", "--arg", "weight", env={"COLORTERM": "truecolor"}).read()
    assert "38;2;255;0;255m▀" in drawn

    box.run(vkplay(PAINT))
    [pixels] = box.json("plot", "--arg", "arg1.x + 10 * arg1.y")
    assert (pixels["plane"], pixels["rows"]) == ("pixel", [[x + 10 * y for x in range(5)] for y in range(4)])


def test_plot_writes_a_picture(box):
    run_flawed(box)
    box.cli("plot", "--arg", "weight", "--png", box.folder / "weight.png")
    rows = read_png(box.folder / "weight.png")
    # A cell is 32 pixels square, and the band of grey is the fifth row of them.
    band = next(y for y, row in enumerate(rows) if row.count(NEVER_LOGGED) >= 512)
    left, top = rows[band].index(NEVER_LOGGED), band - 4 * 32
    cells = [[rows[top + 32 * y + 16][left + 32 * x + 16] for x in range(16)] for y in range(16)]
    assert (cells[2][5], cells[12][8]) == (NAN, INFINITE)
    greens = [row[0][1] for row in cells[:4] + cells[5:]]
    assert greens == sorted(set(greens))

    box.cli("plot", "--thread", "999", "--png", box.folder / "none.png", status=1)
    assert not list(box.folder.glob("none*")) + list(box.folder.glob("*.part"))


def test_a_saved_run_reads_the_same_elsewhere(box):
    capture = box.folder / "bug.shaderlog"
    run_flawed(box, "--save", capture)
    records = [record | {"cursor": ""} for record in box.json("query")]
    listings = [box.json(listing) for listing in ("runs", "dispatches", "shaders", "sites")]
    assert records and all(listings)
    box.cli("daemon", "stop")
    box.env["SHADERLOG_DATA_DIR"] = str(box.folder / "elsewhere")
    assert box.cli("import", capture).stdout == "1\n"
    assert [record | {"cursor": ""} for record in box.json("query")] == records
    assert [box.json(listing) for listing in ("runs", "dispatches", "shaders", "sites")] == listings
    assert box.call(["sh", "-c", '"$0" export --run 1 - | "$0" import -', SHADERLOG]).stdout == "2\n"
    box.cli("diff", "1", "2")


def test_a_capture_of_version_1_still_reads(box):
    """It is `run --save` of HELLO on lavapipe. If it no longer reads, the format needs a new version."""
    box.cli("import", SOURCE / "tests/e2e/hello.v1.shaderlog")
    box.run(vkplay(HELLO))
    assert diff(box, "1", "2", status=0)["invocations"] == 8 * 192


def test_a_saved_run_that_is_damaged_is_refused(box):
    capture = box.folder / "bug.shaderlog"
    box.run(vkplay(HELLO), "--save", capture)
    whole = capture.read_bytes()
    for content, cause in [(whole[:-1], "truncated"), (whole[:40] + bytes([whole[40] ^ 1]) + whole[41:], "checksum"),
                           (b"", "empty"), ((WORKLOADS / "hello.spv").read_bytes(), "isn't a shaderlog capture")]:
        capture.write_bytes(content)
        result = box.cli("import", capture, status=1)
        assert result.stdout == "" and cause in result.stderr and capture.name in result.stderr
    assert len(box.json("runs")) == 1

    # A failure to save leaves an older file alone, and comes before the program starts if it can.
    capture.write_bytes(whole)
    box.cli("export", "--run", "7", capture, status=1)
    assert "no run to save" in box.run(["true"], "--save", capture, status=1).stderr
    assert capture.read_bytes() == whole and not list(box.folder.glob("*.part"))
    assert box.run(["echo", "started"], "--save", box.folder / "no/folder", status=1).stdout == ""


def test_an_export_through_a_link_replaces_the_file_only_when_whole(box):
    box.run(vkplay(HELLO))
    older, link = box.folder / "older", box.folder / "link"
    older.write_text("older")
    link.symlink_to("older")
    box.cli("export", "--run", "7", link, status=1)
    assert older.read_text() == "older"
    box.cli("export", link)
    assert link.is_symlink() and box.cli("import", older).stdout == "2\n"
    box.call(["sh", "-c", '"$0" export --run 1 /dev/stdout > "$1"', SHADERLOG, box.folder / "redirected"])
    assert (box.folder / "redirected").read_bytes() == older.read_bytes()


def test_a_command_that_is_killed_leaves_no_part_of_its_file(box):
    folder = box.folder / "saved"
    folder.mkdir()
    try:
        os.close(os.open(folder, os.O_WRONLY | os.O_TMPFILE))
    except OSError:
        pytest.skip("this file system has no nameless files")
    saving = box.start([SHADERLOG, "run", "--save", folder / "bug", "--", "sh", "-c", "echo started; cat"], **PIPES)
    assert saving.stdout.readline() == "started\n"
    saving.kill()
    saving.wait()
    assert list(folder.iterdir()) == []


def test_a_file_may_have_the_longest_name(box):
    longest = box.folder / ("n" * os.pathconf(box.folder, "PC_NAME_MAX"))
    box.run(vkplay(HELLO), "--save", longest)
    assert box.cli("import", longest).stdout == "2\n"
    refused = box.run(["echo", "started"], "--save", f"{longest}n", status=1)
    assert refused.stdout == "" and "too long" in refused.stderr


def test_an_import_stops_reading_a_pipe_that_could_never_fit(box):
    box.start_daemon("--max-size", "64M")
    result = box.call(["sh", "-c", 'head -c 70M /dev/zero | "$0" import -', SHADERLOG], status=1)
    assert "stdin: it is over the limit" in result.stderr and box.json("runs") == []


def test_a_shaders_text_stays_text_in_every_answer(box):
    body = 'void main() { debugPrintfEXT("=1+1,\\"\\x1b[2J\\xff \\n v=%u", SCALE); }'
    run_flawed(box, body=body, scale="1u")
    run_flawed(box, body=body, scale="2u")
    assert box.json("stats")[0]["format"].startswith('=1+1,"\x1b[2J\ufffd')
    assert diff(box, "1", "2", status=1)["first"]["b"]["message"].endswith("v=2")
    assert "\x1b" not in box.cli("diff", "1", "2", status=1).stdout
    rows = list(csv.DictReader(io.StringIO(box.cli("query", "--where", "v == 2", "-o", "csv").stdout), strict=True))
    assert len(rows) == 8 and rows[0]["message"].startswith("'=1+1,\"\\x1b")
