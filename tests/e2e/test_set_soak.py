"""Probes are set and cleared again and again in real programs, which go on as before, in the same memory.

tests/extended runs the long form, with SHADERLOG_SET_ROUNDS=100.
"""

import os
import re
import subprocess
import threading
from contextlib import suppress

import pytest

from harness import VALIDATES_TIMELINES, VALIDATION, validation_ids, wait_until
from set_support import VKCUBE, Running, resident_bytes
from test_no_harm import FFMPEG

ROUNDS = int(os.environ.get("SHADERLOG_SET_ROUNDS", 2))
# Over the second half of the long form. One variant that is kept in each round takes several times as much.
MEMORY_SLACK = 4 << 20

# Only the current validation layer can follow ffmpeg, but it takes longer.
pytestmark = pytest.mark.stacks("modern" if ROUNDS > 2 else "debian")


def set_and_clear(program, filters, *flags, most_period=1):
    """The shaders have no lines, so a trace first shows a result that can be printed."""
    program.reach(30)  # It has made all its pipelines.
    program.hold("--trace", *filters, *flags)
    step = wait_until(lambda: [step for step in program.records() if step["op"] == "OpLoad"], "a load is traced")[0]
    program.hold("--clear", *flags)
    probes = ["--check", "all", "--print", f"{step['shader']}:%{step['id']}"]

    frames, memory, sites = [], [], set()
    for _ in range(ROUNDS):
        frames.append(program.hold(*probes, *flags))
        program.reach(frames[-1])
        program.hold("--clear", *flags)
        memory.append(resident_bytes(program.run()["pid"]))
        sites.add(len(program.box.json("sites", "--run", program.id)))
    print(f"resident KiB: {[used >> 10 for used in memory[::max(1, ROUNDS // 10)]]}")
    assert len(sites) == 1 and 0 not in sites
    if ROUNDS >= 20:
        half, quarter = ROUNDS // 2, ROUNDS // 4
        assert min(memory[-quarter // 2:]) - max(memory[quarter:half]) < MEMORY_SLACK, memory
    logged = sorted({record["frame"] for record in program.records("--grep", f"^%{step['id']}=")})
    # Each of ffmpeg's submits is a frame, so its filters take turns. The one with the logpoint may not be the first.
    period = min(later - earlier for earlier, later in zip(logged, logged[1:]))
    assert period <= most_period
    assert [frame for frame in frames if set(logged).isdisjoint(range(frame, frame + period))] == []


def test_vkcube(box, display):
    program = Running(box, VKCUBE, env=VALIDATION)
    set_and_clear(program, ["--stage", "vertex"], "--recreate-swapchain")
    bare = box.call([*VKCUBE, "--c", "9"], env=VALIDATION).stdout
    assert validation_ids(program.log.read_text()) <= validation_ids(bare)


def test_ffmpeg_filters(box):
    picture = bytes(range(256)) * (64 * 64 * 4 // 256)
    # Even bare, the blurs of ffmpeg 9 give different pictures for the same input.
    filters = "hwupload,hflip_vulkan,transpose_vulkan,scale_vulkan=32:32,hwdownload,format=rgba"
    command = [FFMPEG, "-v", "error", "-init_hw_device", "vulkan=vk", "-filter_hw_device", "vk", "-f", "rawvideo",
               "-pix_fmt", "rgba", "-s", "64x64", "-i", "-", "-vf", filters, "-f", "framemd5", "-"]
    env = VALIDATION if VALIDATES_TIMELINES else {}
    bare = subprocess.run(command, input=picture * 3, env=box.env | env, capture_output=True, check=True)
    bare = bare.stdout.decode()

    def feed():
        with suppress(BrokenPipeError), open(write_end, "wb", buffering=0) as pipe:
            while not is_over.wait(0.005):
                pipe.write(picture)

    read_end, write_end = os.pipe()
    is_over = threading.Event()
    feeder = threading.Thread(target=feed, daemon=True)
    feeder.start()
    try:
        program = Running(box, command, env=env, stdin=read_end)
        set_and_clear(program, ["--thread", "0"], most_period=5)
    finally:
        is_over.set()
        os.close(read_end)
    assert program.process.wait() == 0

    def hashes(output):
        return set(re.findall(r", ([0-9a-f]{32})$", output, re.M))

    output = program.log.read_text()
    assert len(hashes(bare)) == 1 and hashes(output) == hashes(bare)
    assert validation_ids(output) <= validation_ids(bare)
