"""Nothing grows while a program runs at 60 frames a second, making and destroying its objects throughout.

The long form: SHADERLOG_SOAK_MINUTES=30 tests/e2e/on-stack modern -s -k soak
"""

import os
import re
import subprocess
import time
from pathlib import Path

import pytest

from harness import vkplay

SECONDS = 60 * float(os.environ.get("SHADERLOG_SOAK_MINUTES", 0.5))
SAMPLES = 20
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
@pytest.mark.timeout(2 * SECONDS + 900)
def test_agent_and_daemon_stay_flat(box):
    frames = int(60 * (SECONDS + 5))  # So that it outlasts a late last sample.
    command = vkplay(f"flood.spv --groups=4 --commands=2 --churn --fps=60 --frames={frames}")
    # Lavapipe itself grows with every pipeline, so the same program also runs bare.
    processes = {"daemon": box.start_daemon("--max-size", MAX_STORE),
                 "program": box.start(command, env=box.layer_env(), stdout=subprocess.DEVNULL),
                 "bare": box.start(command, stdout=subprocess.DEVNULL)}
    history = {who: [] for who in processes}
    start = time.monotonic()
    for sample in range(1, SAMPLES + 1):
        time.sleep(max(start + sample * SECONDS / SAMPLES - time.monotonic(), 0))
        for who, process in processes.items():
            history[who].append(usage(process.pid))
    for who, samples in history.items():
        print(f"{who}: {samples[SAMPLES // 4]} after a quarter, {samples[-1]} at the end", flush=True)
    assert processes["program"].wait() == 0

    bare = history.pop("bare")
    for who, samples in history.items():
        drivers_share = max(growth(bare, "private_kib"), 0) if who == "program" else 0
        assert growth(samples, "private_kib") + growth(samples, "shared_kib") <= drivers_share + MEMORY_SLACK_KIB
        assert growth(samples, "threads") <= 0 and growth(samples, "descriptors") <= 0
    run = box.last_run()
    stored = sum(path.stat().st_size for path in box.data_dir.rglob("*") if path.is_file())
    print(f"{run['records']:,} records, {run['evicted']:,} evicted, {stored:,} bytes on disk")
    assert run["complete"] and run["records"] == frames * 512 == box.count() + run["evicted"]
    assert stored <= 1.1 * MAX_STORE
