"""How fast one daemon relays a backlog to another, over TLS on the same machine."""

import contextlib
import time

from harness import vkplay
from measuring import FLOOD, FLOOD_FRAME, Figure, expect, row
from remote_support import Machine, Server


def relay(bench):
    """The flood is spooled while the server is down, so the figure is the relay's alone."""
    frames = max(bench.frames // 2, 1)
    records = frames * FLOOD_FRAME
    with (contextlib.closing(Server(bench.box.folder / "server")) as server,
          contextlib.closing(Machine(bench.box.folder / "sender")) as sender):
        server.certify()
        server.up()
        server.enrol(sender, "write")

        def measure():
            server.kill()
            sender.run(vkplay(f"{FLOOD} --frames={frames}"))
            sender.cli("daemon", "stop", "--address", "local")
            server.up()
            start = time.perf_counter()
            sender.cli("relay", "--wait")
            seconds = time.perf_counter() - start
            expect("the server's run", server.count(), records)
            for machine in (server, sender):
                machine.cli("delete", "--address", "local", "--run", "all")
            return records / seconds / 1e6

        row(f"Relaying a backlog of {records / 1e6:.0f} M records",
            Figure((measure() for _ in range(bench.repeats)), "M/s"))
