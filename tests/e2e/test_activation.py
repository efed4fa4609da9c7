"""The daemon on a socket that a service manager holds."""

import os
import re
import select
import socket
import subprocess

from cli_support import HELLO, PIPES, Terminal, daemon_pid
from harness import SHADERLOG, SHADERLOGD, TIMEOUT, vkplay, wait_until


def listening(path, kind=socket.SOCK_STREAM):
    listener = socket.socket(socket.AF_UNIX, kind)
    listener.bind(str(path))
    listener.listen()
    return listener


def activated(box, passed, *flags, count=1):
    """Starts a daemon as a manager does that keeps its own copy of the socket."""
    script = f'LISTEN_PID=$$ LISTEN_FDS={count} exec "$@" 3<&0 </dev/null'
    return box.start(["sh", "-c", script, "sh", SHADERLOGD, *flags], stdin=passed, stderr=subprocess.PIPE)


def is_accepting(path):
    with socket.socket(socket.AF_UNIX) as client:
        return client.connect_ex(str(path)) == 0


def test_a_program_s_first_connection_starts_the_daemon(box):
    manager = box.start(["systemd-socket-activate", "--listen", box.socket, "--setenv", "SHADERLOG_DATA_DIR",
                         SHADERLOGD], stderr=subprocess.PIPE)
    assert "Listening on" in manager.stderr.readline() and not box.data_dir.exists()
    box.call(vkplay(HELLO), env=box.layer_env())
    [run] = box.ended_runs()
    assert run["complete"] and box.count() == run["records"] > 0
    status = box.json("status")[0]
    assert (status["pid"], status["socket"]) == (manager.pid, str(box.socket))
    assert not (box.data_dir / "daemon.log").exists(), "a command launched a daemon of its own"


def test_the_socket_outlasts_a_stop_and_an_idle_exit(box):
    box.socket.parent.mkdir()
    with listening(box.socket) as held:
        first = activated(box, held)
        assert "listens on" in first.stderr.readline()
        box.run(vkplay(HELLO))
        records = box.count()
        box.cli("daemon", "stop")
        assert first.wait(TIMEOUT) == 0

        second = activated(box, held, "--idle-exit", "1ms")
        assert "stopping: idle" in second.communicate(timeout=TIMEOUT)[1] and second.returncode == 0

        asker = box.start([SHADERLOG, "query", "--count"], **PIPES)
        wait_until(lambda: select.select([held], [], [], 0)[0], "the command is queued")
        third = activated(box, held)
        assert asker.communicate(timeout=TIMEOUT) == (f"{records}\n", "")
        assert daemon_pid(box) == third.pid


def test_a_command_waits_longer_for_a_slow_daemon_than_for_a_suspended_one(box):
    box.socket.parent.mkdir()
    with listening(box.socket) as held:
        asker = Terminal(box, SHADERLOG, "query", "--count")
        asker.read(until="waiting for the daemon")  # This is when it would give up on a suspended one.
        activated(box, held)
        assert re.search(r"(?<!\d)0\n", asker.read()) and asker.process.wait(TIMEOUT) == 0
        box.cli("daemon", "stop")


def test_a_daemon_leaves_the_socket_that_replaced_its_own(box):
    daemon = box.start_daemon()
    with listening(box.folder / "new"):
        (box.folder / "new").rename(box.socket)
        daemon.terminate()
        assert daemon.wait(TIMEOUT) == 0
        assert is_accepting(box.socket)


def test_sockets_that_the_daemon_can_t_serve_are_refused(box):
    with (listening(box.folder / "stream") as stream,
          listening(box.folder / "packets", socket.SOCK_SEQPACKET) as packets,
          listening(f"\0{box.folder}") as abstract, socket.create_server(("127.0.0.1", 0)) as tcp,
          socket.socket(socket.AF_UNIX) as idle, open(os.devnull) as file):
        cases = [(stream, 2, "LISTEN_FDS is 2")] + [(bad, 1, "ListenStream=PATH")
                                                    for bad in (packets, abstract, tcp, idle, file)]
        for passed, count, named in cases:
            daemon = activated(box, passed, count=count)
            assert named in daemon.communicate(timeout=TIMEOUT)[1] and daemon.returncode == 1
    assert not box.data_dir.exists()


def test_sockets_meant_for_another_process_are_ignored(box):
    assert box.cli("query", "--count", env={"LISTEN_PID": "1", "LISTEN_FDS": "1"}).stdout == "0\n"
