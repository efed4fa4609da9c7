"""Millions of records. These would take too long under a sanitizer."""

import re
import subprocess

import pytest

from cli_support import PIPES, Terminal
from harness import SHADERLOG, TIMEOUT, assert_ids_as_stated, checksum, faulty, vkplay
from test_questions import SHADERS, compile_shader, diff

FRAME, FRAME_RECORDS = "flood.spv --groups=16384", 1 << 20
FLOOD, FLOOD_RECORDS = f"{FRAME} --frames=10", 10 * FRAME_RECORDS


@pytest.mark.driver
def test_a_flood_arrives_whole_with_no_setting_changed(box):
    result = box.run(vkplay(FLOOD))

    assert checksum(result.stdout) == checksum(box.call(vkplay(FLOOD)).stdout)
    assert box.count() == FLOOD_RECORDS
    assert [d["records"] for d in box.json("dispatches")] == [FLOOD_RECORDS // 10] * 10
    assert [(r["frame"], r["args"][1]) for r in box.json("query", "--thread", "1000003")] == [
        (frame, 250000.75) for frame in range(10)]
    assert box.last_run()["complete"] and not any(box.last_run()["lost"].values())


@pytest.mark.driver
def test_one_submit_holds_four_million_records(box):
    box.run(vkplay("flood.spv --groups=16384 --commands=4"))
    assert box.count() == 4 << 20


@pytest.mark.driver
def test_a_small_buffer_counts_its_losses_and_names_a_size_that_holds_them(box):
    command, emitted = vkplay("flood.spv --groups=4096 --frames=4"), 4 * 4096 * 64
    result = box.run(command, "--buffer-size", "1M")

    run = box.last_run()
    assert run["complete"] and 0 < run["records"] == box.count() < emitted
    assert run["records"] + run["lost"]["gpu"] == emitted
    assert f"lost {run['lost']['gpu']:,} records" in result.stderr
    enough = re.search(r"--buffer-size (\S+) would have held", result.stderr).group(1)
    assert "lost" not in box.run(command, "--buffer-size", enough).stderr
    assert box.count() == emitted


@pytest.mark.driver
@pytest.mark.parametrize("fault", ["no-subgroups", "no-import"])
def test_lesser_drivers_still_hold_four_million_records_in_one_submit(box, fault):
    box.run(vkplay("flood.spv --groups=62500"), env=faulty(fault))
    assert box.count() == 4_000_000
    assert [r["args"][1] for r in box.json("query", "--thread", "3999999")] == [999999.75]


@pytest.mark.driver
def test_lanes_that_do_not_reconverge_write_packets_of_their_own(box):
    stray = faulty("stray-lanes")
    records = box.play("hello.spv --groups=3,2,2", env=stray).records
    assert_ids_as_stated(records)
    assert len({record["thread"] for record in records}) == len(records) == 192

    def stored_of_a_flood(env):
        box.run(vkplay("flood.spv --groups=2048"), "--buffer-size", "1M", env=env)
        assert box.count() + box.last_run()["lost"]["gpu"] == 2048 * 64
        return box.count()

    assert 0 < stored_of_a_flood(stray) < stored_of_a_flood({})


def test_a_file_gets_every_line_of_a_flood(box):
    with open(box.folder / "live", "w+") as live:
        run = box.start([SHADERLOG, "run", "--", *vkplay(f"{FRAME} --frames=2")], stderr=live,
                        stdout=subprocess.DEVNULL)
        assert run.wait(TIMEOUT) == 0
        live.seek(0)
        assert sum("flood.comp" in line for line in live) == 2 * FRAME_RECORDS


@pytest.mark.parametrize("command", [["query"], ["tail", "--run", "1", "-n", "200000"]])
def test_a_pipe_gets_a_flood_in_order_with_no_line_held_back_and_may_close_early(box, command):
    """It has enough batches to be formatted on several threads."""
    box.run(vkplay("flood.spv --groups=3125"), "--quiet")
    for lines in (200_000, 100_000):
        process = box.start([SHADERLOG, *command, "--fields", "cursor", "-o", "message"], **PIPES)
        positions = [int(process.stdout.readline().split("-")[1]) for _ in range(lines)]
        assert positions == list(range(1, lines + 1))
        process.stdout.close()
        assert (process.wait(TIMEOUT), process.stderr.read()) == (0, "")


def test_a_slow_terminal_skips_lines_and_counts_them(box):
    terminal = Terminal(box, SHADERLOG, "run", "--", *vkplay("panic.spv --groups=16384 --words=1048576"))
    text = terminal.read(pause=0.01)
    assert terminal.process.wait(TIMEOUT) == 0
    skipped = sum(int(count.replace(",", "")) for count in re.findall(r"skipped ([\d,]+) line", text))
    assert skipped > 0 and skipped + text.count("dispatch 0") == FRAME_RECORDS + 1 == box.count()
    assert "1 record at level error or above" in text.splitlines()[-1]


@pytest.mark.driver
@pytest.mark.stacks("debian", "gpu")
def test_diff_pinpoints_one_thread_among_ten_million(box):
    flood = (SHADERS / "flood.comp").read_text().split('"common.glsl"')[1]
    planted = flood.replace("debugPrintf", "if (thread == 654321u && push.frame == 7u) noise ^= 4u;\n debugPrintf")
    for body in (flood, planted):
        box.run(vkplay(f"{compile_shader(box, body)} --groups=16384 --frames=10"))
    verdict = diff(box, "1", "2", status=1)
    assert (verdict["invocations"], verdict["differing_invocations"]) == (10 << 20, 1)
    first = verdict["first"]
    assert (first["dispatch"], first["thread"], first["values"]) == (7, 654321, ["hash"])
    assert first["a"]["args"][2] ^ first["b"]["args"][2] == 4
