"""The file through which a launch's processes report to `run`."""

import os
import signal
import subprocess
from pathlib import Path

from harness import SHADERLOG


def test_the_next_launch_removes_the_report_of_a_killed_one_and_no_other(box):
    def launch():
        process = box.start([SHADERLOG, "run", "--", "sh", "-c", 'echo "$SHADERLOG_LAUNCH_REPORT"; exec cat'],
                            stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        return process, Path(process.stdout.readline().strip())

    (_, living), (killed, abandoned) = launch(), launch()
    os.kill(killed.pid, signal.SIGKILL)
    killed.wait()
    assert abandoned.exists()
    box.run(["true"])
    assert living.exists() and not abandoned.exists()
