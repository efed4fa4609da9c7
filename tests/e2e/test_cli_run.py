"""`shaderlog run`: what it shows, passes on and exits with."""

import os
import signal

import pytest

from cli_support import HELLO, HELLO_RECORDS, PANIC, PIPES, SMALL_FLOOD, SMALL_FLOOD_RECORDS, Terminal, compile_shader
from harness import BUILD, SHADERLOG, TIMEOUT, VKPLAY, WORKLOADS, faulty, vkplay
from processes import suspend

pytestmark = pytest.mark.asan


@pytest.mark.main_job
def test_run_shows_every_record_live_and_leaves_the_other_streams_alone(box):
    result = box.cli("run", "--", "sh", "-c", f'cat; "$0" {HELLO}', VKPLAY, input="from stdin\n")
    assert result.stdout.startswith("from stdin\n") and "checksum=" in result.stdout
    shown = [line.split() for line in result.stderr.splitlines() if line.startswith("dispatch")]
    assert len(shown) == HELLO_RECORDS
    assert sorted(shown) == sorted(line.split() for line in box.cli("query").stdout.splitlines())
    assert "hello.comp" not in box.run(vkplay(HELLO)).stderr


def test_run_shows_its_own_runs_alone(box):
    script = 'echo; read _; "$0" hello.spv; "$0" hello.spv'
    waiting = box.start([SHADERLOG, "run", "--", "sh", "-c", script, VKPLAY], **PIPES)
    waiting.stdout.readline()
    box.run(vkplay(PANIC))
    lines = [line for line in waiting.communicate("\n", TIMEOUT)[1].splitlines() if ".comp:" in line]
    assert len(lines) == 32
    assert lines[0].startswith("dispatch 0") and lines[-1].startswith("run 3  dispatch 0")


@pytest.mark.parametrize("dashes", [["--"], []])
def test_the_program_gets_its_arguments_as_they_are(box, dashes):
    words = ["--help", "[a,b]", "", "--", "-q", "query", "%%"]
    assert box.cli("run", *dashes, "printf", "<%s>", *words).stdout == "".join(f"<{word}>" for word in words)


def test_run_puts_the_layer_first_and_flags_over_the_environment(box):
    def environment(*flags, **env):
        items = box.run(["env", "-0"], *flags, env=env).stdout.split("\0")[:-1]
        return dict(item.split("=", 1) for item in items)

    ours = str(BUILD / "share/shaderlog/layer.d")
    seen = environment("--thread", "1", "--thread", "2", VK_LAYER_PATH="/a", VK_INSTANCE_LAYERS="other",
                       SHADERLOG_THREAD="9", SHADERLOG_LEVEL="warn", SHADERLOG_BUFFER_SIZE="1M")
    assert {"VK_LAYER_PATH": f"{ours}:/a", "VK_INSTANCE_LAYERS": "VK_LAYER_SHADERLOG_agent:other",
            "SHADERLOG_THREAD": "1\n2", "SHADERLOG_LEVEL": "warn",
            "SHADERLOG_BUFFER_SIZE": "1048576"}.items() <= seen.items()
    assert environment(VK_LAYER_PATH="", VK_ADD_LAYER_PATH="/b")["VK_ADD_LAYER_PATH"] == f"{ours}:/b"


def test_exit_statuses(box):
    box.run(["sh", "-c", "exit 42"], status=42)
    assert "killed by SIGTERM" in box.run(["sh", "-c", "kill $$"], status=143).stderr
    assert "no-such-program" in box.run(["no-such-program"], status=127).stderr
    box.run([WORKLOADS / "hello.spv"], status=126)


def test_fail_on(box):
    result = box.run(vkplay(PANIC), "--fail-on", "error", status=1)
    assert "--fail-on: 1 record at level error or above" in result.stderr
    box.run(vkplay(HELLO), "--fail-on", "warn", "--fail-on", "loss")
    box.run(vkplay(HELLO), "--fail-on", "info", status=1)
    box.run(vkplay(SMALL_FLOOD), "--buffer-size", "64K", "--fail-on", "error")
    box.run(vkplay(SMALL_FLOOD), "--buffer-size", "64K", "--fail-on", "loss", status=1)
    box.run(["sh", "-c", f'"$0" {PANIC}; exit 3', VKPLAY], "--fail-on", "error", status=3)


# Prints the sender of each signal, where 0 is the terminal, and exits with 7 after SIGTERM.
REPORT_SIGNALS = ["/usr/bin/python3", "-uc", """
import os, signal, sys
watched = {signal.SIGINT, signal.SIGHUP, signal.SIGUSR1, signal.SIGTERM}
signal.pthread_sigmask(signal.SIG_BLOCK, watched)
print("ready", os.getppid(), "end")
while (info := signal.sigwaitinfo(watched)).si_signo != signal.SIGTERM:
    print("got", info.si_signo, "from", info.si_pid)
sys.exit(7)
"""]


def test_signals_are_forwarded(box):
    run = box.start([SHADERLOG, "run", "--", *REPORT_SIGNALS], **PIPES)
    run.stdout.readline()
    for number in (signal.SIGINT, signal.SIGHUP, signal.SIGUSR1):
        run.send_signal(number)
        assert run.stdout.readline() == f"got {number} from {run.pid}\n"
    run.terminate()
    assert run.wait(TIMEOUT) == 7


def test_ctrl_c_reaches_the_program_once(box):
    terminal = Terminal(box, SHADERLOG, "run", "--", *REPORT_SIGNALS)
    run = int(terminal.read(until="end").split()[1])
    suspend(run)  # Otherwise a second SIGINT could merge with the first.
    os.write(terminal.master, b"\x03")
    terminal.read(until="got 2 from 0")
    os.kill(run, signal.SIGTERM)
    os.kill(run, signal.SIGCONT)
    assert "got 2" not in terminal.read()
    assert terminal.process.wait(TIMEOUT) == 7


def test_capture_goes_on_when_stderr_is_closed(box):
    run = box.start([SHADERLOG, "run", "--", *vkplay(f"{SMALL_FLOOD} --frames=2")], **PIPES)
    while "flood.comp" not in run.stderr.readline():
        assert run.poll() is None
    run.stderr.close()
    assert run.wait(TIMEOUT) == 0 and box.count() == 2 * SMALL_FLOOD_RECORDS


@pytest.mark.parametrize("fate", ["KILL", "STOP"])
@pytest.mark.parametrize("flags, own_status, status", [([], 5, 5), ([], 0, 0), (["--fail-on", "loss"], 0, 1)])
def test_run_outlasts_its_daemon(box, fate, flags, own_status, status):
    daemon = box.start_daemon()
    run = box.start([SHADERLOG, "run", *flags, "--", "sh", "-c", f"echo; read _; exit {own_status}"], **PIPES)
    run.stdout.readline()
    if fate == "KILL":
        daemon.kill()
        daemon.wait()
    else:
        suspend(daemon.pid)
    assert "records may be missing" in run.communicate("\n", TIMEOUT)[1] and run.returncode == status


def test_run_follows_a_restarted_daemon(box):
    script = '"$0" hello.spv; "$1" daemon stop; "$1" runs; "$0" hello.spv'
    assert box.cli("run", "--", "sh", "-c", script, VKPLAY, SHADERLOG).stderr.count("hello.comp:11") == 32


@pytest.mark.parametrize("command, flags, diagnosis", [
    (["true"], [], "saw no Vulkan device"),
    (vkplay("reduce_max.spv"), [], "no shader has a printf"),
    (vkplay("hello.spv --commands=0"), [], "never dispatched"),
    (vkplay("hello.spv"), ["--thread", "99"], "no site was reached within the capture filter --thread 99")])
def test_silence_is_explained(box, command, flags, diagnosis):
    last_line = box.run(command, *flags).stderr.splitlines()[-1]
    assert last_line.startswith("shaderlog: no records: ") and diagnosis in last_line


def test_a_printf_that_is_not_reached_is_told_from_one_that_cannot_be_captured(box):
    unreached = compile_shader(box, 'if (gl_GlobalInvocationID.z > 9) debugPrintfEXT("far");')
    assert "but no site was reached;" in box.run([VKPLAY, unreached]).stderr
    long_work = [VKPLAY, unreached, "--groups=60000,30000", "--no-last-wait", "--die=kill"]
    assert "cut short" in box.run(long_work, status=137).stderr.splitlines()[-1]
    for fault, reason in {"no-addresses": "device addresses", "picky-compiler": "driver refused"}.items():
        last_line = box.run(vkplay("hello.spv"), env=faulty(fault)).stderr.splitlines()[-1]
        assert "no records: capture was impossible: " in last_line and reason in last_line
