"""Logpoints and the debugger in a WGSL shader, on both WebGPU runtimes."""

import subprocess

import pytest

from debug_support import debug, lines
from harness import SOURCE

pytestmark = [pytest.mark.driver, pytest.mark.stacks("modern")]

FOLDER = SOURCE / "tests/workloads/wgsl"


def place(mark):
    before = (FOLDER / "blend.wgsl").read_text().partition(mark)[0].count("\n")
    return f"blend.wgsl:{before + 1}"


def messages(box, command, *logpoints):
    """What thread 3 prints, which mustn't change the program's results."""
    result = box.run(command, "--thread", "3", *[word for text in logpoints for word in ("--print", text)])
    assert result.stdout == box.call(command).stdout and " 3.5 102" in result.stdout
    return [record["message"] for record in box.json("query")]


def on_wgpu():
    python = subprocess.check_output([SOURCE / "deploy/conda-tool", "wgpu", "bin/python", "wgpu-py=0.31"], text=True)
    return [python.strip(), FOLDER / "on_wgpu.py"]


def test_by_line_on_wgpu(box):
    logpoints = [place("// squared"), f"{place('for (')} i, x", f"{place('// round')} total, x, params.scale",
                 f"{place('// end')} pair, tile[lane], results[lane].y"]
    assert messages(box, on_wgpu(), *logpoints) == [
        "i=0 x=3.5", "squared=12.25", "total=25.5 x=24.5 params.scale=2",
        "i=1 x=3.5", "squared=20.25", "total=66 x=40.5 params.scale=2",
        "i=2 x=3.5", "pair=(3.5, 102) tile[lane]=66 results[lane].y=102"]
    assert box.json("shaders")[0]["compiler"] == "naga"
    assert {row["name"] for row in box.json("variables", place("// round"))} == {
        "i", "total", "x", "params", "results", "tile", "lane"}


def test_by_name_on_dawn(box):
    command = ["node", FOLDER / "on_dawn.mjs"]
    assert messages(box, command, "blend total, params.rounds", "blend squared, x", "blend results") == [
        "total=1 params.rounds=2", "squared=12.25 x=3.5", "total=25.5 params.rounds=2", "squared=20.25 x=4.5",
        "total=66 params.rounds=2", "results[lane]=(3.5, 102)"]
    assert "disable_symbol_renaming" in box.run(command, "--print", place("// end")).stderr


def test_stepping_on_wgpu(box):
    script = f"break {place('// squared')} if x > 4;continue;backtrace;next;info locals;finish;next;why x"
    said = debug(box, script, "--thread", "3", "--", *on_wgpu()).stdout.splitlines()
    assert said[3:] == lines("""
        breakpoint 1 at blend.wgsl:8
        breakpoint 1
        in weigh(x=4.5)
        blend.wgsl:8  let squared = x * x;  // squared
        #0  weigh(x=4.5) at blend.wgsl:8
        #1  blend() at blend.wgsl:17
        blend.wgsl:9  return squared * params.scale;
        x = 4.5
        squared = 20.25
        returned 40.5
        in blend()
        blend.wgsl:17  let x = weigh(x + f32(i));
        blend.wgsl:18  total += x;  // round
        x = 40.5
          weigh() = 40.5, at blend.wgsl:9  return squared * params.scale;
            params.scale = 2, at blend.wgsl:9  read from a uniform buffer
            squared = 20.25, at blend.wgsl:8  let squared = x * x;  // squared
              x = 4.5, at blend.wgsl:17  let x = weigh(x + f32(i));
                i = 1, at blend.wgsl:16  for (var i = 0u; i < params.rounds; i++) {
                  i = 0, at blend.wgsl:16  a constant
                x = 3.5, at blend.wgsl:14  let x = f32(lane) + 0.5;
                  lane = 3, at blend  an input
    """)
