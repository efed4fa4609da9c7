"""An allocation of the layer's fails. The program gets its usual result, or is told that memory ran out."""

import os
import random
import re

import pytest

from cli_support import PAINT
from harness import WORKLOADS, checksum, vkplay

CALL_FAILED = 3  # vkplay's status.
# tests/extended tries every place.
PLACES = int(os.environ.get("SHADERLOG_FAILED_ALLOCATIONS", 12))


@pytest.mark.stacks("debian")
@pytest.mark.timeout(0)
@pytest.mark.parametrize("line, flags", [
    ("hello.spv --commands=2 --secondary --label=a --queue-label=q --pipeline-name=p --count", ["--callback"]),
    ("breadcrumbs.spv --name=shaderlog:append:value=%u,half=%f --wait=timeline", ["--check", "hazards"]),
    (PAINT, ["--check", "bounds"])],
    ids=["printf", "buffers", "draws"])
def test_a_failed_allocation_neither_harms_the_program_nor_hides_records(box, line, flags):
    def play(place):
        command = ["env", f"LD_PRELOAD={WORKLOADS}/libfailing_malloc.so", f"FAIL_ALLOCATION={place}", *vkplay(line)]
        return box.cli("run", "--fail-on", "loss", "--buffer-size", "1M", *flags, "--", *command, status=None)

    def records(result):
        return len(re.findall(r"^dispatch ", result.stderr, re.M))

    box.env["NODEVICE_SELECT"] = "1"  # That layer of Mesa's ignores a failed call, and crashes.
    usual = play(0)
    places = int(re.search(r"places=(\d+)", usual.stderr).group(1))
    assert usual.returncode == 0 and records(usual) > 0 and places > 100
    wrong = {}
    for place in random.Random(14).sample(range(1, places + 1), min(PLACES, places)):
        result = play(place)
        was_told = result.returncode == CALL_FAILED
        is_unharmed = "checksum=" in result.stdout and checksum(result.stdout) == checksum(usual.stdout)
        is_judged_rightly = result.returncode == 1 or (result.returncode == 0 and records(result) == records(usual))
        if not was_told and not (is_unharmed and is_judged_rightly):
            wrong[place] = (result.returncode, records(result), result.stderr[-300:])
    assert not wrong, "\n".join(f"{place}: {outcome}" for place, outcome in sorted(wrong.items()))
