"""How fast records reach a ClickHouse server on the same machine."""

import contextlib
import os

from clickhouse import Server
from harness import SHADERLOG
from measuring import FLOOD_FRAME, Figure, expect, row
from querying import store_flood


def forward(bench):
    """Processor time is given too, since the forwarder and the server take turns and may share busy cores."""
    if not os.path.exists("/usr/sbin/clickhouse-server"):
        return row("`forward`", "not measured: no ClickHouse")
    frames = max(bench.frames // 25, 1)
    records = frames * FLOOD_FRAME
    store_flood(bench, frames)
    bench.box.env["no_proxy"] = "*"

    def measure(server, flags):
        server.execute("DROP DATABASE IF EXISTS shaderlog")
        server_before = server.cpu_seconds()
        timed = bench.time([SHADERLOG, "forward", "--clickhouse", server.url, "--run=last", "--from-start", *flags])
        server_seconds = server.cpu_seconds() - server_before
        expect("ClickHouse", int(server.execute("SELECT count() FROM shaderlog.records")), records)
        return records / timed.ms / 1e3, timed.cpu_ms * 1e3 / records, server_seconds * 1e6 / records

    with contextlib.closing(Server(bench.box.folder / "clickhouse")) as server:
        server.start()
        for flags in ([], ["--compress"]):
            rates, ours, theirs = zip(*(measure(server, flags) for _ in range(bench.repeats)))
            row(f"`{' '.join(['forward', *flags])}` of {records / 1e6:.1f} M records",
                f"{Figure(rates, 'M/s')}; processor time a record {Figure(ours, 'us')}",
                f"the server's: {Figure(theirs, 'us')}")
        size = int(server.execute("SELECT sum(bytes_on_disk) FROM system.parts WHERE active AND table = 'records'"))
        row("ClickHouse's disk for a record of the flood", f"{size / records:.1f} bytes")
    bench.box.cli("delete", "--run", "last")
