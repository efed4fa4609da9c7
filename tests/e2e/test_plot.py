"""Pictures of whole frames, of vectors and of values in time, and following a program with them."""

import json
import re
import subprocess

import pytest

from cli_support import Terminal
from harness import SHADERLOG, vkplay, wait_until
from processes import HeldProgram
from scene_support import DEPTHS, HAS_PRIMITIVES, HEIGHT, WIDTH, layers_at, scene
from test_questions import NAN, read_png, run_flawed

pytestmark = pytest.mark.asan

COLUMNS = range(WIDTH)
NEAREST = [min(layers_at(x), key=DEPTHS.__getitem__) for x in COLUMNS]


def plot(box, *words):
    [answer] = box.json("plot", *words)
    return answer


def shades(box, *words):
    """One character for each cell, and the key."""
    lines = box.cli("plot", *words).stdout.splitlines()
    return [line.split("|")[1][::2] for line in lines if "|" in line], lines[-1]


@pytest.mark.driver
def test_a_frame_is_composed_from_all_its_draws(box):
    box.run(vkplay(f"{scene(box)} --frames=3"))
    wanted = {"nearest": NEAREST,
              "nearest-reversed": [max(layers_at(x), key=DEPTHS.__getitem__) for x in COLUMNS],
              "mean": [sum(layers_at(x)) / len(layers_at(x)) for x in COLUMNS],
              "min": [0] * WIDTH}
    if HAS_PRIMITIVES:  # Without them, nothing says which triangle of a draw was the last.
        wanted["last"] = [max(layers_at(x)) for x in COLUMNS]
    for pool, row in wanted.items():
        picture = plot(box, "--arg", "heat - 10", "--frame", "1", "--pool", pool)
        assert (picture["frame"], picture["draws"]) == (1, 2)
        assert picture["rows"] == [pytest.approx(row)] * HEIGHT, pool
    assert plot(box, "--frame", "last")["rows"][0] == [len(layers_at(x)) for x in COLUMNS]
    winners = plot(box, "--arg", "dispatch", "--frame", "0..2", "--pool", "nearest")
    assert winners["rows"][0] == [4 + layer // 2 for layer in NEAREST]

    # Without --frame, it is the last draw.
    last = plot(box, "--arg", "layer", "--pool", "nearest")
    assert (last["dispatch"], "frame" in last, last["rows"][0]) == (5, False, [2] * 6)
    assert "layer: run 1, frame 2, 2 draws" in box.cli("plot", "--arg", "layer", "--frame", "last").stdout


def test_a_vector_is_drawn_as_its_colour(box):
    box.run(vkplay(scene(box)))
    words = ("--arg", "color", "--frame", "0", "--pool", "nearest")
    colours = [[(x / 7, y / 3, NEAREST[x] / 3) for x in COLUMNS] for y in range(HEIGHT)]
    assert plot(box, *words)["rows"] == [[pytest.approx(colour) for colour in row] for row in colours]
    drawn = Terminal(box, SHADERLOG, "plot", *words, env={"COLORTERM": "truecolor"}).read()
    assert "38;2;255;255;0m▀" in drawn and "NaN: 0" in drawn

    for flags, scale in (((), 255), (("--range", "0..2"), 127.5)):
        box.cli("plot", *words, *flags, "--png", box.folder / "color.png")
        rows = read_png(box.folder / "color.png")
        corner = (0, 0, round(scale / 3 + 0.01))
        top = next(y for y, row in enumerate(rows) if row.count(corner) >= 48)
        left = rows[top].index(corner)
        for y in range(HEIGHT):
            assert [rows[top + 48 * y + 24][left + 48 * x + 24] for x in COLUMNS] == [
                pytest.approx([scale * part for part in colour], abs=0.6) for colour in colours[y]]
    assert "no site has" in box.cli("plot", "--arg", "color + 1", status=2).stderr


def test_range_and_log_choose_the_scale(box):
    box.run(vkplay(scene(box)))
    draw = ("--dispatch", "0", "--pool", "max")
    assert shades(box, "--arg", "pixel.x - 3", *draw, "--range", "-2..2") == (
        ["..-+#@@@"] * HEIGHT, "<=-2 .:-=+*#%@ >=2  'N' NaN  'I' infinite  ' ' never logged")
    assert shades(box, "--arg", "pixel.x", *draw, "--range", "..8")[0][0] == ".:-=+*#%"
    rows, key = shades(box, "--arg", "(1 << pixel.x) & ~1", *draw, "--log", "--range", "1..256")
    assert rows[0] == "0:-=+*#%" and key.startswith("1 .:-=+*#%@ 256") and "'0' 0 or less" in key
    assert shades(box, "--arg", "-1", *draw, "--log")[0][0] == "0" * WIDTH

    for flags, cause in [("--range 1", "isn't a range"), ("--range ..", "isn't a range"),
                         ("--range 0...5", "isn't a range"), ("--range 2..1", "lower"), ("--range 0..nan", "finite"),
                         ("--range 0,5..1", "'0,5'"), ("--range 0..1 --log", "above 0"), ("--over time", "frame"),
                         ("--follow --png -", "stdout")]:
        assert cause in box.cli("plot", *flags.split(), status=2).stderr, flags


def test_a_value_in_time(box):
    box.run(vkplay(f"{scene(box)} --frames=5"))
    heat = ("--arg", "heat", "--over", "frame", "--pixel", "3,1")
    assert plot(box, *heat)["points"] == [
        {"frame": frame, "records": 3, "min": 10 * frame, "max": 10 * frame + 3,
         "mean": pytest.approx(10 * frame + 5 / 3), "nan": 0, "inf": 0} for frame in range(5)]
    assert [point["mean"] for point in plot(box, *heat, "--pool", "nearest")["points"]] == [2, 12, 22, 32, 42]
    assert [p["records"] for p in plot(box, "--over", "dispatch", "--frame", "1", "--pixel", "3,1")["points"]] == [1, 2]
    [point] = plot(box, "--arg", "color", "--over", "frame", "--frame", "2", "--pixel", "7,0")["points"]
    assert [component["mean"] for component in point["components"]] == [1, 0, 0]

    lines = box.cli("plot", *heat, "--pool", "nearest").stdout.splitlines()
    assert lines[0] == "heat: run 1, frames 0..4"
    steps = [re.fullmatch(r" ?(\d+) \|( *)\*{8}", line).groups() for line in lines if "**" in line]
    assert [(int(value), len(indent) // 8) for value, indent in steps] == [(42, 4), (32, 3), (22, 2), (12, 1), (2, 0)]


def test_a_chart_marks_what_is_not_finite(box):
    run_flawed(box)
    words = ("--arg", "weight", "--over", "dispatch")
    assert [(point["nan"], point["inf"]) for point in plot(box, *words)["points"]] == [(0, 1), (1, 1)]
    assert "I" * 8 + "N" * 8 in box.cli("plot", *words).stdout
    box.cli("plot", *words, "--png", box.folder / "chart.png")
    assert any(row.count(NAN) == 64 for row in read_png(box.folder / "chart.png"))


def test_follow_draws_whole_frames_until_the_program_ends(box):
    frames = 4 * HeldProgram.LEAD
    program = HeldProgram(box, f"{scene(box)} --frames={frames}", [SHADERLOG, "run", "--quiet", "--"])
    program.play(1)
    wait_until(box.count, "records arrive")
    words = (SHADERLOG, "plot", "--follow", "--arg", "heat", "--pool", "nearest")
    piped = box.start([*words, "-o", "json", "--frame", "last"], stdout=subprocess.PIPE)
    chart = box.start([*words, "-o", "json", "--over", "frame", "--png", box.folder / "chart.png"],
                      stdout=subprocess.PIPE)
    terminal = Terminal(box, *words)
    pictures = [json.loads(piped.stdout.readline())]
    assert json.loads(chart.stdout.readline())["last"] < frames - 1
    drawn = terminal.read(until="\033[J")
    program.finish()

    drawn += terminal.read()
    assert drawn.count("\033[H") > 1 and f"frame {frames - 1}, 2 draws" in drawn.split("\033[H")[-1]
    pictures += map(json.loads, piped.stdout)
    numbers = [picture["frame"] for picture in pictures]
    assert len(numbers) > 1 and numbers == sorted(set(numbers)) and numbers[-1] == frames - 1
    for picture in pictures:
        assert picture["rows"] == [[layer + 10 * picture["frame"] for layer in NEAREST]] * HEIGHT
    assert [point["frame"] for point in json.loads(chart.stdout.readlines()[-1])["points"]] == list(range(frames))
    assert (piped.wait(), chart.wait(), terminal.process.wait()) == (0, 0, 0)
    assert (box.folder / "chart.png").read_bytes().startswith(b"\x89PNG")
