"""What all the benchmark's parts share: figures with their spread, timed commands, and the table."""

import os
import re
import statistics
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

from harness import SHADERLOG, WORKLOADS, vkplay

FLOOD = "flood.spv --groups=16384"
FLOOD_FRAME = 1 << 20
MIB = 1 << 20
PEER = {"VK_INSTANCE_LAYERS": "VK_LAYER_KHRONOS_validation", "VK_LAYER_PRINTF_ONLY_PRESET": "1"}
UNCACHED = {"MESA_SHADER_CACHE_DISABLE": "true", "__GL_SHADER_DISK_CACHE": "0"}
PRINTING_RATE = 40  # The target in million lines a second, on a machine with a GPU and 16 cores.


def field(output, name):
    return float(re.search(rf"{name}=([\d.]+)", output).group(1))


def expect(what, count, wanted):
    if count != wanted:
        sys.exit(f"{what} has {count:,.0f} records, not {wanted:,}")


def number(value):
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


class Figure:
    """Shown as the median, with the least and the greatest in brackets."""

    def __init__(self, samples, unit):
        self.samples = list(samples)
        self.unit = unit
        self.median = statistics.median(self.samples)

    def __str__(self):
        spread = f" [{number(min(self.samples))}-{number(max(self.samples))}]" if len(self.samples) > 1 else ""
        return f"{number(self.median)} {self.unit}{spread}"


def row(work, ours, peer="", target="", is_met=None):
    verdict = "" if is_met is None else "met" if is_met else "**missed**"
    print(f"| {work} | {ours} | {peer} | {target} | {verdict} |", flush=True)


def peak_bytes(pid):
    """0 once the process has ended."""
    found = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
    return int(found.group(1)) << 10 if found else 0


@dataclass
class Timed:
    ms: float
    cpu_ms: float  # Of the command itself, without the daemon.


class Bench:
    """A daemon, a device, and ways to run work on it."""

    def __init__(self, box, options):
        self.box = box
        self.frames = options.frames
        self.repeats = options.repeats
        self.daemon = box.start_daemon("--max-size", "16G")
        self.device = re.search(r"device=(.*)", box.call(vkplay("hello.spv")).stdout).group(1)
        self.is_gpu = not re.search("llvmpipe|SwiftShader", self.device)
        self.cli_peak_bytes = 0
        self.peer_record_bytes = None

    def bare(self, line):
        return self.box.call(vkplay(line)).stdout

    def ours(self, line, records, *flags, keep=False):
        """Seconds from launch until all is queryable, and the program's output. Records shown go to /dev/null."""
        start = time.perf_counter()
        output = subprocess.run([SHADERLOG, "run", *flags, "--", *vkplay(line)], env=self.box.env, cwd=WORKLOADS,
                                check=True, text=True, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL).stdout
        seconds = time.perf_counter() - start
        expect("shaderlog's run", self.box.count(), records)
        expect("its loss", sum(self.box.last_run()["lost"].values()), 0)
        if not keep:
            self.box.cli("delete", "--run", "last")
        return seconds, output

    def peer(self, line, records, records_per_command):
        """The program's output under the validation layer, with the smallest buffer that loses nothing."""
        output = self._under_peer(line, self._peer_buffer_bytes(records_per_command))
        expect("the validation layer's run", field(output, "messages"), records)
        return output

    def _under_peer(self, line, buffer_bytes):
        env = PEER | {"VK_LAYER_ENABLE_MESSAGE_LIMIT": "0", "VK_LAYER_PRINTF_BUFFER_SIZE": str(buffer_bytes)}
        return self.box.call(vkplay(f"{line} --count"), env=env).stdout

    def _peer_buffer_bytes(self, records):
        """It has a buffer for each command. How many of the flood's records overflow one tells a record's size."""
        probe_bytes, header_bytes = 1 << 16, 16
        if not self.peer_record_bytes:
            self.peer_record_bytes = 4 * round(
                probe_bytes / 4 / field(self._under_peer("flood.spv --groups=64", probe_bytes), "messages"))
        return header_bytes + max(records, 1) * self.peer_record_bytes

    def time(self, command):
        """Runs a command whose output goes to /dev/null."""
        start = time.perf_counter()
        process = subprocess.Popen(command, env=self.box.env, stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        ms = (time.perf_counter() - start) * 1e3
        process.returncode = status
        if status != 0:
            sys.exit(f"{command} failed")
        return Timed(ms, (usage.ru_utime + usage.ru_stime) * 1e3)

    def time_warm(self, command, repeats=15):
        self.time(command)
        return Figure((self.time(command).ms for _ in range(repeats)), "ms")

    def stream(self, *words):
        """Seconds that a query takes to print to /dev/null. It notes the CLI's memory."""
        start = time.perf_counter()
        with subprocess.Popen([SHADERLOG, "query", *words], env=self.box.env, stdout=subprocess.DEVNULL) as query:
            while query.poll() is None:
                self.cli_peak_bytes = max(self.cli_peak_bytes, peak_bytes(query.pid))
                time.sleep(0.02)
        if query.returncode != 0:
            sys.exit(f"query {words} failed")
        return time.perf_counter() - start
