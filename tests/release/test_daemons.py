"""This build's agent, relay and files work with a release's daemon, which knows no modules. run-agents builds it."""

import contextlib
import os
import signal
from pathlib import Path

from harness import WORKLOADS, vkplay, wait_until
from remote_support import Machine, Server

RELEASED_DAEMON = Path(os.environ["SHADERLOG_RELEASED_BUILD"]).resolve() / "bin/shaderlogd"
HELLO = "hello.spv --groups=3,2,2"
RECORDS = 192


def start_released_daemon(box, *flags):
    daemon = box.start([RELEASED_DAEMON, *flags])
    wait_until(lambda: box.cli("status", status=None).returncode == 0, "the daemon answers")
    return daemon


def test_it_stores_the_records_of_this_agent(box):
    start_released_daemon(box)
    box.run(vkplay(HELLO), "--fail-on", "loss")
    box.run(vkplay(f"{HELLO} --die=kill"), status=128 + signal.SIGKILL)
    assert [(run["records"], run["notices"]) for run in box.json("runs")] == [(RECORDS, [])] * 2
    assert "too old for stored modules" in box.cli("shaders", "--dump", box.folder, status=1).stderr


def test_it_imports_a_capture_file_and_opens_a_store_that_have_modules(box):
    box.run(vkplay(HELLO), "--save", box.folder / "capture")
    box.cli("daemon", "stop")
    start_released_daemon(box)
    box.cli("import", box.folder / "capture")
    assert [box.count("--run", run) for run in (1, 2)] == [RECORDS] * 2
    box.cli("daemon", "stop")
    (shader,) = box.json("shaders", "--run", "1", "--dump", box.folder)
    assert Path(shader["file"]).read_bytes() == (WORKLOADS / "hello.spv").read_bytes()


def test_it_serves_a_machine_that_offers_modules(box):
    with contextlib.closing(Server(box.folder / "server")) as server:
        with contextlib.closing(Machine(box.folder / "gpu")) as gpu:
            server.certify()
            start_released_daemon(server, "--listen", server.address)
            server.port = int(server.json("status")[0]["listen"].split(":")[1])
            server.enrol(gpu, "write")
            gpu.run(vkplay(HELLO), "--fail-on", "loss")
            assert server.count() == RECORDS and server.last_run()["complete"]
