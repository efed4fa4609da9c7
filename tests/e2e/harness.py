"""Drives the built programs as a user would, each test with a daemon and a store of its own."""

import json
import os
import re
import shlex
import signal
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

import pytest

SOURCE = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("SHADERLOG_BUILD", SOURCE / "build")).resolve()
SHADERLOG = BUILD / "bin/shaderlog"
SHADERLOGD = BUILD / "bin/shaderlogd"
LAYER_FOLDER = BUILD / "share/shaderlog/layer.d"
WORKLOADS = BUILD / "workloads"
VKPLAY = WORKLOADS / "vkplay"

# Only ever reached when something is stuck.
TIMEOUT = int(os.environ.get("SHADERLOG_TIMEOUT", 180))
# vkplay's status when the driver lacks a feature.
UNSUPPORTED = 77

IDS = ("thread", "global", "workgroup", "local", "vertex", "instance", "pixel", "sample", "view", "primitive",
       "invocation", "tess_coord")

# tests/run names the Vulkan stack in use.
STACK = os.environ.get("SHADERLOG_STACK", "debian")

# Core and synchronization checks. Current layers ignore their own settings if they find the old one.
VALIDATION = {"VK_INSTANCE_LAYERS": "VK_LAYER_KHRONOS_validation"} | (
    {"VK_LAYER_ENABLES": "VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT"}
    if STACK in ("debian", "swiftshader") else
    {"VK_LAYER_VALIDATE_SYNC": "1", "VK_LAYER_SYNCVAL_SHADER_ACCESSES_HEURISTIC": "1"})
# Debian's validation layer can deadlock over a timeline semaphore while a second thread waits, as the agent's does
# (Vulkan-ValidationLayers #4968 and #8519). The current stack validates the programs that use them.
VALIDATES_TIMELINES = STACK not in ("debian", "swiftshader")


def faulty(fault):
    """Variables that put tests/fault_layer below ours."""
    return {"VK_ADD_LAYER_PATH": str(BUILD / "tests/fault_layer"), "VK_INSTANCE_LAYERS": "VK_LAYER_SHADERLOG_fault",
            "FAULT": fault}


def wait_until(condition, what):
    """Returns the condition's first true result."""
    start = time.monotonic()
    while not (result := condition()):
        waited = time.monotonic() - start
        assert waited < TIMEOUT, f"gave up waiting until {what}"
        time.sleep(min(0.005 + waited / 4, 0.25))  # Most conditions start a process, so a long wait asks less often.
    return result


def vkplay(line):
    """The command for 'hello.spv --groups=3'. Shaders are found in the working folder."""
    return [VKPLAY, *shlex.split(line)]


def checksum(output):
    return re.search(r"checksum=(\w+)", output).group(1)


def validation_ids(output):
    """What the validation layer complained of."""
    return set(re.findall(r"Validation (?:Error|Warning|Performance Warning): \[ (\S+) \]", output))


def stated(record):
    """The name=value pairs of a record's message: numbers, and lists for vectors."""
    pairs = re.findall(r"\b(\w+)=(-?[\d.]+(?:, -?[\d.]+)*)(?= |$)", record["message"])
    values = {name: json.loads(f"[{value}]") for name, value in pairs}
    return {name: parts if len(parts) > 1 else parts[0] for name, parts in values.items()}


def assert_ids_as_stated(records):
    """Every id that a shader printed is the one that its record carries."""
    assert records
    for record in records:
        ids = {name: value for name, value in stated(record).items() if name in IDS}
        assert ids, record
        for name, value in ids.items():
            expected = pytest.approx(value, abs=1e-5) if name == "tess_coord" else value
            assert record.get(name) == expected, (name, record)


@dataclass
class Played:
    """One run of a program under shaderlog."""
    result: subprocess.CompletedProcess
    records: list
    runs: list

    @property
    def run(self):
        assert len(self.runs) == 1
        return self.runs[0]

    def of_stage(self, stage):
        return [record for record in self.records if record["stage"] == stage]


class Sandbox:
    """A private socket and data folder, and the processes that use them."""

    def __init__(self, folder):
        self.folder = folder
        self.socket = folder / "run/socket"
        self.data_dir = folder / "data"
        self.daemon_log = folder / "shaderlogd.log"  # For start_daemon. One that a command launches logs to its store.
        self.env = {name: value for name, value in os.environ.items() if not name.startswith("SHADERLOG")}
        self.env.update(SHADERLOG_SOCKET=str(self.socket), SHADERLOG_DATA_DIR=str(self.data_dir))
        self.env["SHADERLOG_CONFIG"] = os.devnull  # Not the user's own.
        self.processes = []

    def call(self, command, status=0, env=None, **options):
        """Runs any command to its end, and checks its status unless that is None."""
        options.setdefault("cwd", WORKLOADS)
        result = subprocess.run([str(word) for word in command], env=self.env | (env or {}), timeout=TIMEOUT,
                                capture_output=True, encoding="utf-8", errors="replace", **options)
        assert status in (None, result.returncode), f"{command}\n{result.stdout[-3000:]}\n{result.stderr[-3000:]}"
        # Whether a compile is slow enough to be named depends on the machine.
        result.stderr = re.sub(r"^shaderlog: still compiling .*\n", "", result.stderr, flags=re.M)
        return result

    def start(self, command, env=None, **options):
        """Starts a command, which is killed at the end of the test."""
        options.setdefault("cwd", WORKLOADS)
        process = subprocess.Popen([str(word) for word in command], env=self.env | (env or {}),
                                   encoding="utf-8", start_new_session=True, **options)
        self.processes.append(process)
        return process

    def cli(self, *words, **options):
        return self.call([SHADERLOG, *words], **options)

    def json(self, *words):
        return [json.loads(line) for line in self.cli(*words, "-o", "json").stdout.splitlines()]

    def count(self, *filters):
        return int(self.cli("query", "--count", *filters).stdout)

    def last_run(self):
        return self.json("runs")[-1]

    def ended_runs(self, count=1):
        """Waits for that many. Only `shaderlog run` is sure to outlast the storing of its program's last words."""
        def all_ended():
            runs = self.json("runs")
            return len(runs) >= count and all(run["state"] != "running" for run in runs) and runs

        return wait_until(all_ended, "the runs have ended")

    def start_daemon(self, *flags):
        def answers():
            assert daemon.poll() is None, self.daemon_log.read_text()
            return self.cli("status", "--address", "local", status=None).returncode == 0

        with self.daemon_log.open("a") as log:
            daemon = self.start([SHADERLOGD, *flags], stderr=log)
        wait_until(answers, "the daemon answers")
        return daemon

    def layer_env(self):
        """Enables the layer without `shaderlog run`."""
        return {"VK_ADD_LAYER_PATH": str(LAYER_FOLDER), "VK_INSTANCE_LAYERS": "VK_LAYER_SHADERLOG_agent"}

    def run(self, command, *flags, **options):
        """`shaderlog run --quiet FLAGS -- COMMAND`"""
        return self.cli("run", "--quiet", *flags, "--", *command, **options)

    def play(self, line, *flags, env=None, status=0):
        """Captures one vkplay command line, and reads back all its runs."""
        before = len(self.json("runs"))
        result = self.run(vkplay(line), *flags, env=env, status=status)
        runs = self.json("runs")[before:]
        return Played(result, self.json("query", "--run", f"{before + 1}..") if runs else [], runs)

    def describe(self):
        """What helps to explain a failure, by title: the end of each log, and the runs with their notices."""
        logs = sorted([*self.folder.glob("*.log"), *self.data_dir.glob("*.log")])
        parts = {str(log): log.read_text(errors="replace")[-6000:] for log in logs}
        if self.data_dir.is_dir():
            result = self.cli("runs", "--address", "local", "-o", "json", status=None)
            parts[f"the last runs in {self.data_dir}"] = "".join(result.stdout.splitlines(True)[-10:]) + result.stderr
        return parts

    def close(self):
        for process in self.processes:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)
            with process:  # Closes its pipes, and waits.
                pass
        self.cli("daemon", "stop", status=None)
