import re
import signal
import subprocess
import tempfile
from pathlib import Path

import pytest

from harness import STACK, UNSUPPORTED, VALIDATES_TIMELINES, VALIDATION, Sandbox, checksum, validation_ids, vkplay
from stacks import STACKS, stacks_of

pytest_plugins = ["fleet_support"]


def pytest_configure():
    if STACK not in STACKS:
        raise pytest.UsageError(f"SHADERLOG_STACK must be one of {', '.join(STACKS)}")
    # `nohup` and a script's `&` have these ignored, which the programs under test would inherit.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    for ignored in (signal.SIGHUP, signal.SIGQUIT):
        signal.signal(ignored, signal.SIG_DFL)


def pytest_collection_modifyitems(config, items):
    """Nothing is skipped for want of a feature: a test fails on a stack that should have one and doesn't."""
    def runs_elsewhere(item):
        return stacks_of(item) and STACK not in stacks_of(item)

    config.hook.pytest_deselected(items=[item for item in items if runs_elsewhere(item)])
    items[:] = [item for item in items if not runs_elsewhere(item)]


def pytest_runtest_setup(item):
    if not stacks_of(item):
        pytest.fail("no stack runs this test; see its `stacks` and `driver` markers", pytrace=False)


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item):
    """A failing test shows the logs and the runs of its sandboxes, which are about to be deleted."""
    report = (yield).get_result()
    if report.failed and report.when != "teardown":
        for sandbox in [value for value in item.funcargs.values() if isinstance(value, Sandbox)]:
            try:
                report.sections += sandbox.describe().items()
            except (OSError, subprocess.SubprocessError) as error:
                report.sections.append((str(sandbox.folder), f"can't be described: {error}"))


@pytest.fixture
def box():
    # Not pytest's tmp_path, which can be too long for a socket.
    with tempfile.TemporaryDirectory(prefix="shaderlog-test-") as folder:
        sandbox = Sandbox(Path(folder))
        # The shader cache of NVIDIA's 580 driver overlooks a pipeline's DISPATCH_BASE flag. Once one test had cached a
        # shader without the flag, another test's vkCmdDispatchBase would lose its base.
        sandbox.env["__GL_SHADER_DISK_CACHE"] = "0"
        yield sandbox
        sandbox.close()


@pytest.fixture
def play_unharmed(box):
    """Like Sandbox.play, and checks that the program does as it does bare: the same checksum, and nothing new
    from the validation layer, which sits below ours."""

    def play(line, *flags, env=None, validate=True, compare=True):
        if not VALIDATES_TIMELINES and re.search("timeline|--pending-twice|--wait-before-signal", line):
            validate = False
        env = (VALIDATION if validate else {}) | (env or {})
        bare = box.call(vkplay(line), env=env, status=None)
        assert bare.returncode != UNSUPPORTED, f"the {STACK} stack can't run this: {bare.stderr}"
        assert bare.returncode == 0, bare.stderr
        played = box.play(line, *flags, env=env)
        assert validation_ids(played.result.stdout) <= validation_ids(bare.stdout), played.result.stdout[:4000]
        assert not compare or checksum(played.result.stdout) == checksum(bare.stdout)
        assert all(run["complete"] and not any(run["lost"].values()) for run in played.runs), played.runs
        return played

    return play


@pytest.fixture
def display(box):
    """An X server for the test's programs."""
    # By default it resets when its last client leaves, and drops a client that connects just then.
    server = box.start(["Xvfb", "-displayfd", "1", "-screen", "0", "1024x768x24", "-nolisten", "tcp", "-noreset"],
                       stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
    box.env["DISPLAY"] = ":" + server.stdout.readline().strip()
    yield
    server.terminate()  # Killed, it would leave its socket behind.
    server.wait()
