"""How fast stored records are found, and what they take to keep."""

import os
import shutil

from harness import SHADERLOG, SOURCE
from measuring import FLOOD, FLOOD_FRAME, MIB, PRINTING_RATE, Figure, expect, peak_bytes, row

# One of each, with how many of a frame's records are its own.
LOOKUPS = (("thread", "777777", 1), ("workgroup", "12345", 64))

# The flood's rows, computed as flood.comp does, in the order in which shaderlog stores them.
DUCKDB_ROWS = """
    CREATE MACRO low(x) AS x::UBIGINT & 4294967295;
    CREATE MACRO fold(x, bits) AS xor(x, x >> bits);
    CREATE TABLE records AS
    SELECT dispatch::UINTEGER AS dispatch, thread::UINTEGER AS thread, (thread // 64)::UINTEGER AS workgroup,
           0::UINTEGER AS step, (thread * 0.25)::FLOAT AS weight,
           fold(low(fold(low(low(thread + 2654435769 * (dispatch * 4096 + 1)) * 2246822507::UBIGINT), 15)
                    * 3266489909::UBIGINT), 13)::UINTEGER AS hash
    FROM (SELECT range // {frame} AS dispatch, range % {frame} AS thread FROM range({rows}))"""


def store_flood(bench, frames):
    """Returns the records a second, in millions."""
    records = frames * FLOOD_FRAME
    return records / bench.ours(f"{FLOOD} --frames={frames}", records, "--quiet", keep=True)[0] / 1e6


def time_lookup(bench, name, value, results):
    expect(f"--{name} {value}", bench.box.count(f"--{name}", value), results)
    return bench.time_warm([SHADERLOG, "query", f"--{name}", value])


def duckdb_with_flood(bench):
    """The command that takes a query, or None where DuckDB can't be had."""
    if not (shutil.which("micromamba") or shutil.which("conda")):
        return None
    duckdb = bench.box.call([SOURCE / "deploy/conda-tool", "duckdb", "bin/duckdb", "duckdb-cli"]).stdout.strip()
    file = bench.box.folder / "flood.duckdb"
    bench.box.call([duckdb, file, DUCKDB_ROWS.format(frame=FLOOD_FRAME, rows=bench.frames * FLOOD_FRAME)])
    return [duckdb, "-readonly", "-csv", "-noheader", file]


def lookups(bench):
    store_flood(bench, bench.frames)
    records = bench.frames * FLOOD_FRAME
    among = f"among {records / 1e6:.0f} M records"
    duckdb = duckdb_with_flood(bench)
    for name, value, per_frame in LOOKUPS:
        ours = time_lookup(bench, name, value, bench.frames * per_frame)
        if not duckdb:
            row(f"One {name} {among}", ours, "DuckDB not measured: no conda", "25 ms", ours.median <= 25)
            continue
        command = [*duckdb, f"SELECT * FROM records WHERE {name} = {value}"]
        hashes = sorted(int(line.split(",")[-1]) for line in bench.box.call(command).stdout.splitlines())
        if hashes != sorted(record["args"][-1] for record in bench.box.json("query", f"--{name}", value)):
            raise SystemExit("DuckDB's rows aren't shaderlog's")
        peer = bench.time_warm(command)
        row(f"One {name} {among}", ours, f"DuckDB: {peer}", "25 ms, and ahead", ours.median <= min(25, peer.median))

    scan = [SHADERLOG, "query", "--count", "--where", "weight == 1000.25 && hash != 0"]
    expect("--where", bench.box.count(*scan[3:]), bench.frames)
    ours = bench.time_warm(scan, bench.repeats)
    row(f"`--where` on two arguments {among}", ours, "", "2,000 ms", ours.median <= 2000)

    size = bench.box.json("status")[0]["store_bytes"] / records
    row("Disk for a record of the flood", f"{size:.2f} bytes",
        f"DuckDB: {duckdb[-1].stat().st_size / records:.2f} bytes" if duckdb else "", "5 bytes", size <= 5)
    for order in ("time", "thread"):
        ours = Figure((records / bench.stream("--sort", order) / 1e6 for _ in range(bench.repeats)), "M/s")
        target = PRINTING_RATE if bench.is_gpu else 15
        row(f"Printing all {records / 1e6:.0f} M, by {order}", ours, "", f"{target} M/s", ours.median >= target)
    bench.box.cli("delete", "--run", "last")


def tiny_dispatches(bench):
    """Printing is the CLI's own processor time, and the rest of the command's time is held against the target.

    The CLI gets one core, or its threads' time would hide the rest.
    """
    one_core = ["taskset", "--cpu-list", str(min(os.sched_getaffinity(0)))]
    dispatches = bench.frames * 10_000
    bench.ours(f"flood.spv --groups=1 --commands=1000 --frames={dispatches // 1000}", dispatches * 64, "--quiet",
               keep=True)
    for name, value, results in (("dispatch", dispatches // 2, 64), ("thread", 7, dispatches),
                                 ("workgroup", 0, dispatches * 64)):
        query = [SHADERLOG, "query", f"--{name}", str(value)]
        expect(f"--{name} {value}", bench.box.count(*query[2:]), results)
        timings = [bench.time([*one_core, *query]) for _ in range(bench.repeats)]
        rest = Figure((max(timed.ms - timed.cpu_ms, 0) for timed in timings), "ms")
        printing = Figure((timed.cpu_ms for timed in timings), "ms")
        count = bench.time_warm([*query, "--count"], bench.repeats)
        row(f"One {name} among {dispatches:,} dispatches of 64 records ({results:,} lines)",
            f"{rest} plus {printing} printing; `--count` {count}", "", "50 ms plus printing", rest.median <= 50)
    bench.box.cli("delete", "--run", "last")


def tenfold(bench):
    """The peer column has the same at the usual size."""
    def measure(frames):
        figures = [Figure([store_flood(bench, frames)], "M/s")]
        for name, value, per_frame in LOOKUPS:
            results = frames * per_frame
            samples = time_lookup(bench, name, value, results).samples
            figures.append(Figure((ms * 1e3 / results for ms in samples), "us"))
        bench.box.cli("delete", "--run", "last")
        return [*figures, Figure([peak_bytes(bench.daemon.pid) / MIB], "MiB")]

    usual, large = measure(bench.frames), measure(10 * bench.frames)
    names = ("rate", "one thread, for each result", "one workgroup, for each result", "the daemon's peak memory")
    for name, ours, before in zip(names, large, usual):
        row(f"Flood of {10 * bench.frames:,} frames: {name}", ours, f"at {bench.frames} frames: {before}")


def memory(bench):
    daemon = peak_bytes(bench.daemon.pid) / MIB
    row("The daemon's peak memory through all the above", f"{daemon:.0f} MiB", "", "512 MiB", daemon <= 512)
    if bench.cli_peak_bytes:
        cli = bench.cli_peak_bytes / MIB
        row("The CLI's, while printing all", f"{cli:.0f} MiB", "", "64 MiB", cli <= 64)
