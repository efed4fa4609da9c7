"""How many records a second get from a shader into the store, beside what the machine allows."""

import ctypes
import mmap
import os
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor

from measuring import FLOOD, FLOOD_FRAME, MIB, PRINTING_RATE, Figure, field, row

PEER_FRAMES = 3  # It takes seconds for each.
PIXELS_4K = 3840 * 2160
STORED_RECORD_BYTES = 4
SEGMENT_BYTES = 64 * MIB


def logged_record_bytes(lanes):
    """A packet of the flood has 12 words, and then 4 for each lane."""
    return 4 * (12 / lanes + 4)


def machine_rate(folder, frame_records, frames, lanes):
    """Million records a second if all that they took was one read of log memory, and one write to new files."""
    threads = len(os.sched_getaffinity(0))
    log = mmap.mmap(-1, int(frame_records * logged_record_bytes(lanes)))
    log.write(b"\1" * len(log))
    address, share = ctypes.addressof(ctypes.c_char.from_buffer(log)), len(log) // threads
    commit = os.urandom(MIB)
    memchr = ctypes.CDLL(None).memchr

    def work(thread):
        for _ in range(frames):
            memchr(ctypes.c_void_p(address + thread * share), 0, ctypes.c_size_t(share))
        for written in range(0, frames * frame_records * STORED_RECORD_BYTES // threads, len(commit)):
            with open(f"{files}/{thread}-{written // SEGMENT_BYTES}", "ab", buffering=0) as segment:
                segment.write(commit)

    with tempfile.TemporaryDirectory(dir=folder) as files, ThreadPoolExecutor(threads) as pool:
        start = time.perf_counter()
        list(pool.map(work, range(threads)))
        return frames * frame_records / (time.perf_counter() - start) / 1e6


def flood(bench):
    """The peer's rate leaves out its start-up, which three frames wouldn't spread thin. Ours includes it."""
    def peer_rate():
        output = bench.peer(f"{FLOOD} --frames={PEER_FRAMES}", PEER_FRAMES * FLOOD_FRAME, FLOOD_FRAME)
        return PEER_FRAMES * FLOOD_FRAME / field(output, "total_ms") / 1e3

    def measure(frame_records, frames, *flags):
        line, records = f"flood.spv --groups={frame_records // 64} --frames={frames}", frames * frame_records
        runs = [bench.ours(line, records, *flags) for _ in range(bench.repeats)]
        return (Figure((records / seconds / 1e6 for seconds, _ in runs), "M/s"),
                Figure((field(output, "median_frame_ms") for _, output in runs), "ms"))

    def report(work, ours, target="", is_met=None):
        row(work, f"{ours}, {ours.median / peer.median:.0f}x", peer, target, is_met)

    peer = Figure((peer_rate() for _ in range(bench.repeats)), "M/s")
    size = (FLOOD_FRAME, bench.frames)
    stored, _ = measure(*size, "--quiet")
    printed, _ = measure(*size)
    work = f"Flood of {bench.frames} frames"
    if bench.is_gpu:
        report(f"{work}, until all is queryable", stored)
        report(f"{work}, also printed to /dev/null", printed,
               f"{PRINTING_RATE} M/s", printed.median >= PRINTING_RATE)
        size = (PIXELS_4K, 2 * bench.frames)
        stored, frame = measure(*size, "--quiet")
        report(f"Flood of {size[1]} frames of 4K, until all is queryable", stored, "300 M/s", stored.median >= 300)
        row("Its median frame", frame)
    else:
        report(f"{work}, until all is queryable", stored, "100x", stored.median >= 100 * peer.median)
        report(f"{work}, also printed to /dev/null", printed)

    lanes = 32 if bench.is_gpu else 8
    limit = Figure((machine_rate(bench.box.folder, *size, lanes) for _ in range(bench.repeats)), "M/s")
    row("Share of the machine's limit for that flood", f"{stored.median / limit.median:.1%}", limit)
