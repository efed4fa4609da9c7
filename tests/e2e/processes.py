"""Holding a process at a known point, and seeing that it has got there, so that no test has to guess by the clock."""

import os
import signal
import socket
import struct
import subprocess
import threading
import time
from collections import namedtuple
from contextlib import suppress
from pathlib import Path

from harness import TIMEOUT, vkplay, wait_until

Thread = namedtuple("Thread", "name state sleeps")


def threads_of(pid):
    """A process's threads by id, each with the kernel's letter for its state and the times that it has slept."""
    threads = {}
    for task in Path(f"/proc/{pid}/task").iterdir():
        with suppress(FileNotFoundError, ProcessLookupError):  # The thread has just ended.
            status = dict(line.split(":\t") for line in (task / "status").read_text().splitlines())
            threads[int(task.name)] = Thread(status["Name"], status["State"][0], int(status["voluntary_ctxt_switches"]))
    return threads


def is_at_rest(*pids):
    """Whether every thread sleeps, and goes on sleeping. One that a busy machine starves is runnable, not asleep."""
    def look():
        return {tid: thread for pid in pids for tid, thread in threads_of(pid).items()}

    first = look()
    if any(thread.state != "S" for thread in first.values()):
        return False
    # In all, longer than the daemon delays a commit. A stall of the whole machine could swallow one long pause.
    for _ in range(15):
        time.sleep(0.01)
        if look() != first:
            return False
    return True


def suspend(pid):
    """SIGSTOP alone returns while the process's threads may still run."""
    os.kill(pid, signal.SIGSTOP)
    wait_until(lambda: all(thread.state == "T" for thread in threads_of(pid).values()), "the process has stopped")


class HeldProgram:
    """A vkplay that stays at most LEAD frames ahead of those that the test has let it play.

    It prints a line after each frame, to a socket that holds only a few.
    """
    LEAD = 16

    def __init__(self, box, line, launcher=(), env=None):
        command = [*launcher, *vkplay(f"{line} --mark-waits")]
        ours, theirs = socket.socketpair()
        with ours, theirs:
            theirs.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 1)  # The kernel rounds it up to its least.
            self.process = box.start(command, env, stdout=theirs, stderr=subprocess.PIPE)
            ours.settimeout(TIMEOUT)
            self.output = ours.makefile("rb", buffering=0)
        self.pid = self.process.pid

    def play(self, frames):
        """Returns once that many more have finished."""
        for _ in range(frames):
            assert self.output.readline().startswith(b"waited: frame=")

    def finish(self):
        with self.output:
            self.output.readall()
        said = self.process.communicate(timeout=TIMEOUT)[1]
        assert self.process.returncode == 0, said


class Throttle:
    """A socket in front of a daemon's, for one agent, to which the daemon then seems slow but never silent.

    It delays each acknowledgement of a flood, until the program has nothing to do but wait for the daemon.
    """

    def __init__(self, box, when_waited_for=lambda pid: None):
        self._when_waited_for = when_waited_for
        self.path = box.socket.with_name("throttle")
        self.was_waited_for = False
        self.longest_silence = 0
        self._listener = socket.create_server(str(self.path), family=socket.AF_UNIX)
        threading.Thread(target=self._pass_on_messages, args=[box.socket], daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._listener.close()
        self.path.unlink()

    def _pass_on_messages(self, destination):
        with self._listener.accept()[0] as agent, socket.socket(socket.AF_UNIX) as daemon:
            hello, (memory,), _, _ = socket.recv_fds(agent, 1 << 20, 1)
            daemon.connect(str(destination))
            socket.send_fds(daemon, [hello], [memory])
            threading.Thread(target=self._pass_on_replies, args=[daemon, agent, memory], daemon=True).start()
            with suppress(ConnectionError):
                while data := agent.recv(1 << 20):
                    daemon.sendall(data)
            daemon.shutdown(socket.SHUT_RDWR)

    def _pass_on_replies(self, daemon, agent, memory):
        # An OSError means that either end has gone.
        with suppress(OSError), open(memory, "rb") as shared, daemon.makefile("rb") as replies:
            pid, _, _ = struct.unpack("3i", agent.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12))
            last = time.monotonic()
            while header := replies.read(4):
                reply = replies.read(int.from_bytes(header, "little"))
                _, outbox_bytes = struct.unpack("2I", os.pread(shared.fileno(), 8, 0))
                if outbox_bytes > 64 << 10 and not self.was_waited_for:
                    self._stall(pid)
                with suppress(ConnectionError):
                    agent.sendall(header + reply)
                now = time.monotonic()
                self.longest_silence, last = max(self.longest_silence, now - last), now

    def _stall(self, pid):
        time.sleep(0.2)
        with suppress(FileNotFoundError, ProcessLookupError):  # The program has given up and gone.
            self.was_waited_for = is_at_rest(pid)
        if self.was_waited_for:
            self._when_waited_for(pid)
