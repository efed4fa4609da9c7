"""A fragment's depth and primitive, from the driver to each form of output."""

import csv
import importlib
import io
import re

import pytest

from cli_support import Terminal
from harness import SHADERLOG, stated, vkplay
from scene_support import DEPTHS, ENDS, HAS_PRIMITIVES, HEIGHT, LOGS, scene
from stacks import CURRENT, FULL

pytestmark = pytest.mark.asan

PAINT = "paint.vert.spv paint.frag.spv --draw=4,3"
FRAGMENTS = sum(ENDS) * HEIGHT


def assert_layers(records, has_primitives=HAS_PRIMITIVES):
    assert len(records) == FRAGMENTS
    for record in records:
        layer = stated(record)["layer"]
        assert record["depth"] == pytest.approx(DEPTHS[layer], abs=1e-6)
        assert (record["dispatch"] % 2, record.get("primitive")) == (layer // 2, layer % 2 if has_primitives else None)


@pytest.mark.driver
def test_a_fragment_knows_its_depth_and_primitive(box, play_unharmed):
    assert_layers(play_unharmed(scene(box)).records)


@pytest.mark.driver
def test_steps_and_findings_know_them_too(box, play_unharmed):
    line = scene(box, "target[64] = floatBitsToUint(float(layer - 3u) / float(layer ^ 3u)) >> 31 >> 1;")
    findings = play_unharmed(line, "--check", "nan", "--pixel", "3,1").records
    assert [(f["check"], round(f["depth"], 4), f.get("primitive")) for f in findings] == [
        ("nan", DEPTHS[3], 1 if HAS_PRIMITIVES else None)]
    steps = play_unharmed(line, "--trace", "--pixel", "7,1").of_stage("fragment")
    assert {(round(s["depth"], 4), s.get("primitive")) for s in steps} == {(DEPTHS[0], 0 if HAS_PRIMITIVES else None)}


@pytest.mark.driver
@pytest.mark.parametrize("line, primitive", [
    pytest.param(f"{PAINT} paint.tesc.spv paint.tese.spv", 0, marks=FULL, id="tessellation"),
    pytest.param(f"{PAINT} paint.geom.spv", None, marks=FULL, id="geometry"),
    pytest.param("paint.mesh.spv paint.frag.spv --draw=4,3", None, marks=CURRENT, id="mesh"),
    pytest.param(f"{PAINT} --libraries", None, id="libraries"),
    pytest.param(f"{PAINT} --objects=unlinked", None, marks=CURRENT, id="objects")])
def test_the_primitive_is_absent_where_another_stage_would_have_to_write_it(play_unharmed, line, primitive):
    assert {(r["depth"], r.get("primitive")) for r in play_unharmed(line).of_stage("fragment")} == {(0, primitive)}


@pytest.mark.driver
@FULL
def test_a_shader_that_reads_its_primitive_has_it_in_any_pipeline(box, play_unharmed):
    line = scene(box, f"target[64] |= uint(gl_PrimitiveID) >> 8; {LOGS}")
    assert_layers(play_unharmed(f"{line} --libraries").records, has_primitives=True)


def test_a_shader_that_writes_its_depth_has_none(box):
    records = box.play(scene(box, f"gl_FragDepth = 0.125; {LOGS}")).records
    assert len(records) == FRAGMENTS and not any("depth" in record for record in records)
    result = box.cli("plot", "--arg", "layer", "--frame", "0", "--pool", "nearest")
    assert result.stdout == "" and "no depth" in result.stderr and "nothing to plot" in result.stderr
    assert box.json("plot", "--arg", "layer", "--frame", "0", "--pool", "last")[0]["rows"][0][:5] == [3, 3, 3, 3, 2]


def test_each_form_of_output_has_them_and_pipes_keep_their_form(box):
    box.run(vkplay(scene(box)))
    pixel = ("--pixel", "5,1")
    assert box.count("--where", "depth < 0.3") == ENDS[1] * HEIGHT
    assert box.count("--where", "primitive == 1 && depth > 0.3") == ENDS[3] * HEIGHT
    assert box.json("query", *pixel, "--fields", "dispatch,depth,primitive") == [
        {"dispatch": 0, "depth": 0.75, "primitive": 0}, {"dispatch": 1, "depth": 0.5, "primitive": 0}]
    assert re.search(r"pixel 5,1 depth 0.5 prim 0 +scene.frag", Terminal(box, SHADERLOG, "query", *pixel).read())
    assert re.match(r"dispatch 0  pixel 5,1 {8}scene.frag", box.cli("query", *pixel).stdout)
    rows = list(csv.DictReader(io.StringIO(box.cli("query", "--pixel", "1,1", "-o", "csv").stdout)))
    assert "depth" not in rows[0] and sorted(row["primitive"] for row in rows) == ["0", "0", "1", "1"]

    [stats] = box.json("stats")
    assert [(f["name"], f["min"], f["max"]) for f in stats["fields"]] == [("depth", 0.25, 0.875), ("primitive", 0, 1)]
    assert [argument["name"] for argument in stats["args"]][-1] == "color.w"
    assert re.search(r"depth +0.25 +0.875", Terminal(box, SHADERLOG, "stats").read())
    assert "depth" not in box.cli("stats").stdout

    numpy = importlib.import_module("numpy")  # Not above, since a GPU machine collects this file too.
    box.call(["sh", "-c", '"$0" query -o npy > "$1"', SHADERLOG, box.folder / "all.npy"])
    array = numpy.load(box.folder / "all.npy")
    assert list(array["depth"]) == [DEPTHS[layer] for layer in array["layer"]]
    assert list(array["primitive"]) == list(array["layer"] % 2)


def test_an_argument_keeps_its_name_at_every_site_of_the_run(box):
    box.run(vkplay(scene(box, 'debugPrintfEXT("depth=%u primitive=%u", layer, 7u); debugPrintfEXT("other");')))
    assert box.count("--where", "depth < 1 && primitive == 7") == ENDS[0] * HEIGHT
    assert box.count("--where", "depth < 1") == ENDS[0] * HEIGHT
    assert box.count("--where", "fragment.depth < 0.3 && fragment.primitive == 1") == 2 * ENDS[1] * HEIGHT
    assert box.json("query", "--pixel", "7,0", "--fields", "depth,fragment.depth") == [
        {"depth": 0, "fragment.depth": 0.75}, {"fragment.depth": 0.75}]
    assert [field["name"] for field in box.json("stats")[0]["fields"]] == ["fragment.depth", "fragment.primitive"]
    assert "fragment.depth" in box.cli("query", "--where", "detph > 0", status=2).stderr


def test_diff_compares_what_was_logged_and_not_where(box):
    box.run(vkplay(scene(box)))
    box.run(vkplay(f"{scene(box, f'gl_FragDepth = 0.5; {LOGS}')} --libraries"))
    assert box.json("diff", "1", "2")[0]["same"]


def test_they_survive_a_death_and_a_capture_file(box):
    box.run(vkplay(f"{scene(box)} --die=kill"), status=137)
    assert_layers(box.json("query"))
    box.call(["sh", "-c", '"$0" export - | "$0" import -', SHADERLOG])
    assert_layers(box.json("query", "--run", "2"))


@pytest.mark.driver
def test_a_trace_tells_a_pixels_fragments_apart(box):
    box.run(vkplay(scene(box)), "--trace", "--pixel", "1,1")
    headings = re.findall(r"dispatch (\d), pixel 1,1, (fragments? [^:]*):", box.cli("trace").stdout)
    assert headings == [(draw, f"fragment {number} of 2") for draw in "01" for number in (1, 2)]
