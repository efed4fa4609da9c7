"""Nothing grows while a program makes and destroys its objects in every frame.

The short form plays half a minute's frames as fast as it can. The long form plays 60 a second:

    SHADERLOG_SOAK_MINUTES=30 tests/e2e/on-stack modern -s -k soak
"""

import os
import re
from pathlib import Path

import pytest

from harness import wait_until
from processes import HeldProgram

MINUTES = float(os.environ.get("SHADERLOG_SOAK_MINUTES", 0))
SAMPLES = 20
FRAMES_PER_SAMPLE = int((MINUTES or 0.5) * 60 * 60 / SAMPLES)
MAX_STORE = 64 << 20
# A leak of 120 bytes a frame passes this within the long form, and one of 7 KiB within the short.
MEMORY_SLACK_KIB = 3072


def usage(pid):
    status = Path(f"/proc/{pid}/status").read_text()
    private, shared, threads = (int(re.search(rf"{name}:\s+(\d+)", status).group(1))
                                for name in ("RssAnon", "RssShmem", "Threads"))
    return {"private_kib": private, "shared_kib": shared, "threads": threads,
            "descriptors": len(os.listdir(f"/proc/{pid}/fd"))}


def growth(samples, name):
    """From the second quarter, when warm-up is over, to the last."""
    quarter = len(samples) // 4
    return min(sample[name] for sample in samples[-quarter:]) - max(
        sample[name] for sample in samples[quarter:2 * quarter])


@pytest.mark.driver
@pytest.mark.stacks("modern")
@pytest.mark.timeout(120 * MINUTES + 900)
def test_agent_and_daemon_stay_flat(box):
    frames = SAMPLES * FRAMES_PER_SAMPLE + 2 * HeldProgram.LEAD  # So that it is still there for the last sample.
    line = f"flood.spv --groups=4 --commands=2 --churn --frames={frames} {'--fps=60' if MINUTES else ''}"
    daemon = box.start_daemon("--max-size", MAX_STORE)
    # Lavapipe itself grows with every pipeline, so the same program also runs bare.
    captured, uncaptured = HeldProgram(box, line, env=box.layer_env()), HeldProgram(box, line)
    processes = {"daemon": daemon, "program": captured, "bare": uncaptured}
    history = {who: [] for who in processes}
    for sample in range(1, SAMPLES + 1):
        for _ in range(FRAMES_PER_SAMPLE):
            captured.play(1)
            uncaptured.play(1)
        # A backlog would look like growth.
        wait_until(lambda: box.last_run()["records"] >= sample * FRAMES_PER_SAMPLE * 512, "the daemon has caught up")
        for who, process in processes.items():
            history[who].append(usage(process.pid))
    for who, samples in history.items():
        print(f"{who}: {samples[SAMPLES // 4]} after a quarter, {samples[-1]} at the end", flush=True)
    captured.finish()

    bare = history.pop("bare")
    for who, samples in history.items():
        drivers_share = max(growth(bare, "private_kib"), 0) if who == "program" else 0
        assert growth(samples, "private_kib") + growth(samples, "shared_kib") <= drivers_share + MEMORY_SLACK_KIB
        assert growth(samples, "threads") <= 0 and growth(samples, "descriptors") <= 0
    [run] = box.ended_runs()
    stored = sum(path.stat().st_size for path in box.data_dir.rglob("*") if path.is_file())
    print(f"{run['records']:,} records, {run['evicted']:,} evicted, {stored:,} bytes on disk")
    assert run["complete"] and run["records"] == frames * 512 == box.count() + run["evicted"]
    assert stored <= 1.1 * MAX_STORE
