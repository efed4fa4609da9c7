"""A server whose credentials change while it runs, and one that refuses some of a sender's runs."""

import contextlib
import json
import os
import re
import shlex
import signal

import pytest

from cli_support import HELLO, HELLO_RECORDS, PIPES
from harness import SHADERLOG, SOURCE, TIMEOUT, vkplay, wait_until
from processes import suspend
from remote_support import Machine, Server, Wire

pytestmark = pytest.mark.tsan

ENDLESS = "hello.spv --groups=1 --fps=20 --frames=999999"
READ, WRITE = 0, 1
STATUS = Wire.field(7, b"")


@pytest.fixture
def server(box):
    with contextlib.closing(Server(box.folder / "server")) as machine:
        machine.certify()
        yield machine


@pytest.fixture
def client(box):
    with contextlib.closing(Machine(box.folder / "client")) as machine:
        yield machine


def reload(server):
    """Returns what the server logs of it. It deals with the tokens last."""
    before = len(server.daemon_log.read_text())
    server.daemon.send_signal(signal.SIGHUP)
    wait_until(lambda: " tokens" in server.daemon_log.read_text()[before:], "the server has reloaded")
    server.cli("status")  # The thread that reloads also accepts connections.
    return server.daemon_log.read_text()[before:]


def open_run(wire, name):
    """Returns the text of the refusal, or None."""
    reply = wire.ask(Wire.field(1, Wire.field(1, name.encode())))
    return reply.decode(errors="replace") if reply.startswith(b"\x0a") else None


# ---- SIGHUP ----

def test_a_renewed_certificate_is_used_and_an_unfit_one_is_not(server, client):
    server.up()
    server.enrol(client, "read")
    server.certify()
    assert "reloaded the certificate" in reload(server)
    assert "isn't trusted" in client.cli("runs", status=1).stderr
    server.enrol(client, "read")
    client.cli("runs")

    old_key = (server.config / "server.key").read_bytes()
    server.certify()
    (server.config / "server.key").write_bytes(old_key)
    (server.config / "read.token").write_text("b" * 16)
    said = reload(server)
    assert "keeping the old certificate: can't use" in said and "server.key" in said
    client.cli("runs", env={"SHADERLOG_TOKEN": "b" * 16})


@pytest.mark.parametrize("text, named", [("short", "line 1 of"), ("# none\n", "has no token"), (None, "No such file")])
def test_an_unfit_token_file_leaves_the_old_tokens(server, client, text, named):
    server.up()
    server.enrol(client, "read")
    path = server.config / "read.token"
    path.unlink()
    if text:
        path.write_text(text)
    said = reload(server)
    assert "keeping the old tokens" in said and named in said and str(path) in said
    client.cli("runs")


@pytest.mark.asan
def test_only_the_connections_of_revoked_tokens_end(server):
    kept, revoked, moved = ("a" * 16, "b" * 16, "c" * 16)
    (server.config / "read.token").write_text(f"{kept}\n{revoked}\n")
    (server.config / "write.token").write_text(moved)
    server.up()
    with server.secured() as stays, server.secured() as reader, server.secured() as writer:
        for wire, token, access in ((stays, kept, READ), (reader, revoked, READ), (writer, moved, WRITE)):
            assert wire.greet(token, access).startswith(b"\x12")  # A welcome.
        (server.config / "read.token").write_text(f"{kept}\n{moved}\n")
        (server.config / "write.token").write_text("d" * 16)
        reload(server)
        assert reader.reader.read() == writer.reader.read() == b""
        assert server.address.encode() in stays.ask(STATUS)
    with server.secured() as wire:
        assert b"the token is wrong" in wire.greet(revoked, READ)


def test_a_sender_and_a_tail_whose_tokens_are_replaced_say_so_and_lose_nothing(server, client):
    server.up()
    server.enrol(client, "read")
    server.enrol(client, "write")
    program = client.start([SHADERLOG, "run", "--quiet", "--", *vkplay(ENDLESS)], **PIPES)
    tail = client.start([SHADERLOG, "tail"], **PIPES)
    assert tail.stdout.readline()
    for use in ("read", "write"):
        (server.config / f"{use}.token").write_text(use * 4)
    reload(server)
    assert "the token is wrong" in tail.communicate(timeout=TIMEOUT)[1] and tail.returncode == 1
    wait_until(lambda: "the token is wrong" in client.backlog().get("problem", ""), "the sender is refused")
    os.kill(client.local("runs")[0]["pid"], signal.SIGKILL)
    program.communicate(timeout=TIMEOUT)
    server.enrol(client, "write")
    client.cli("relay", "--wait")
    assert server.count() == client.local("runs")[0]["records"]


def test_the_service_s_reload_command_reloads_the_tokens(server):
    server.up()
    (line,) = re.findall("^ExecReload=(.*)", (SOURCE / "deploy/systemd/shaderlogd.service").read_text(), re.M)
    server.call(shlex.split(line.replace("$MAINPID", str(server.daemon.pid)).replace("$$", "$")))
    wait_until(lambda: "reloaded the tokens" in server.daemon_log.read_text(), "the server has reloaded")


def test_a_daemon_that_doesn_t_listen_survives_sighup(box):
    daemon = box.start_daemon()
    daemon.send_signal(signal.SIGHUP)
    wait_until(lambda: daemon.poll() is not None or "SIGHUP" in box.daemon_log.read_text(), "it has the signal")
    assert box.json("status")[0]["pid"] == daemon.pid


# ---- Refused runs ----

@pytest.mark.asan
def test_a_token_s_open_runs_are_bounded_across_its_connections(server):
    first, second = "a" * 16, "b" * 16
    (server.config / "write.token").write_text(f"{first}\n{second}\n")
    server.env["SHADERLOG_MAX_OPEN_RUNS"] = "2"
    server.up()
    with server.secured() as wire:
        wire.greet(first, WRITE)
        assert [open_run(wire, name) for name in ("one", "two")] == [None, None]
    with server.secured() as wire, server.secured() as other:
        wire.greet(first, WRITE)
        other.greet(second, WRITE)
        assert "its limit of 2 open runs" in open_run(wire, "three")
        assert open_run(wire, "two") is None and open_run(other, "four") is None
        server.cli("delete", "--run", "1")
        assert open_run(wire, "three") is None
    assert [run["run"] for run in server.json("runs")] == [2, 3, 4]


def test_a_run_over_the_bound_waits_for_another_to_end(server, client):
    server.env["SHADERLOG_MAX_OPEN_RUNS"] = "1"
    server.up()
    server.enrol(client, "write")
    program = client.start([SHADERLOG, "run", "--quiet", "--", *vkplay(ENDLESS)], **PIPES)
    wait_until(lambda: server.json("runs"), "the first run arrives")
    said = client.run(vkplay(HELLO), "--fail-on", "loss", status=1).stderr
    assert f"can't send run 2 to {server.address}: the server refuses it" in said and "max-open-runs" in said
    arrived = server.count()
    wait_until(lambda: server.count() > arrived, "the first run goes on arriving")
    os.kill(client.local("runs")[0]["pid"], signal.SIGKILL)
    program.communicate(timeout=TIMEOUT)
    client.cli("relay", "--wait")
    assert server.count("--run", "2") == HELLO_RECORDS and "problem" not in client.backlog()


def obstruct_segment(machine):
    """Puts a folder in the place of the only run's segment, and returns a function that undoes that."""
    (segment,) = machine.data_dir.rglob("*.segment")
    saved = segment.rename(machine.folder / segment.name)
    segment.mkdir()

    def restore():
        with paused(machine):
            segment.rmdir()
            saved.rename(segment)

    return restore


@contextlib.contextmanager
def paused(machine):
    """Keeps the daemon from seeing a file missing while it is being replaced."""
    pid = machine.local("status")[0]["pid"]
    suspend(pid)
    try:
        yield
    finally:
        os.kill(pid, signal.SIGCONT)


def make_unwritable_run(server, client):
    program = client.start([SHADERLOG, "run", "--quiet", "--", *vkplay(ENDLESS)], **PIPES)
    wait_until(lambda: server.json("runs"), "the first run begins to arrive")
    with paused(server):
        restore = obstruct_segment(server)
    os.kill(client.local("runs")[0]["pid"], signal.SIGKILL)  # A run's end goes to its segment.
    program.communicate(timeout=TIMEOUT)
    return restore


def make_unreadable_run(_, client):
    client.run(vkplay("flood.spv --groups=256"), env={"SHADERLOG_TOKEN": "x" * 16})  # It waits for a right token.
    with paused(client):
        return obstruct_segment(client)


@pytest.mark.asan
@pytest.mark.parametrize("make_run, named", [(make_unwritable_run, "the server refuses it"),
                                             (make_unreadable_run, "Is a directory")])
def test_a_run_that_always_fails_holds_up_no_later_one(server, client, make_run, named):
    server.up()
    server.enrol(client, "write")
    restore = make_run(server, client)
    client.cli("relay", status=None)
    wait_until(lambda: named in client.backlog().get("problem", ""), "the first run fails")
    said = client.run(vkplay(HELLO), "--fail-on", "loss").stderr
    assert "run 2 is run 2" in said and "run 1" not in said
    assert server.count("--run", "2") == HELLO_RECORDS
    link = json.loads(client.cli("relay", "-o", "json", status=1).stdout)
    assert link["runs"] == 1 and link["problem"].startswith("can't send run 1 ")

    restore()
    client.cli("relay", "--wait")
    assert server.count("--run", "1") == client.local("runs")[0]["records"]
    assert (client.data_dir / "daemon.log").read_text().count("can't send run 1") == 1
