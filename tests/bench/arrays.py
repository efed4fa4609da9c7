"""How fast stored records become a NumPy array."""

import ast
import struct
import subprocess
import time

from harness import SHADERLOG
from measuring import FLOOD_FRAME, MIB, Bench, Figure, expect, row
from querying import store_flood

TARGET_RATE = 100e6 / 5
MOST_MIB = 64


def check_array(path, records):
    """It reads the header itself, since a GPU machine may lack NumPy."""
    with path.open("rb") as file:
        (length,) = struct.unpack("<8xH", file.read(10))
        header = ast.literal_eval(file.read(length).decode())
    row_bytes = sum(int(dtype[2:]) for _, dtype in header["descr"])
    expect("the array's header", header["shape"][0], records)
    expect("the array", (path.stat().st_size - 10 - length) / row_bytes, records)
    return row_bytes


def npy(bench: Bench) -> None:
    store_flood(bench, bench.frames)
    records = bench.frames * FLOOD_FRAME
    target = records / TARGET_RATE
    file, peak = bench.box.folder / "flood.npy", bench.box.folder / "peak"
    peaks = []

    def measure(flags: str, sink: str) -> float:
        file.unlink(missing_ok=True)
        start = time.perf_counter()
        line = f'set -o pipefail; command time -f %M -o "$1" "$0" query -o npy {flags} {sink}'
        subprocess.run(["bash", "-c", line, SHADERLOG, peak, file], env=bench.box.env, check=True)
        seconds = time.perf_counter() - start
        peaks.append((int(peak.read_text()) << 10) / MIB)
        return seconds

    for flags in ("", "--fields thread,weight"):
        to_pipe, to_file = (Figure((measure(flags, sink) for _ in range(bench.repeats)), "s")
                            for sink in ("| cat > /dev/null", '> "$2"'))
        work = f"`{f'-o npy {flags}'.strip()}` of {records / 1e6:.0f} M rows of {check_array(file, records)} bytes"
        for sink, ours in (("a pipe", to_pipe), ("a file", to_file)):
            row(f"{work}, to {sink}", ours, "", f"{target:.3g} s", ours.median <= target)
    row("The CLI's peak memory for those", f"{max(peaks):.0f} MiB", "", f"{MOST_MIB} MiB", max(peaks) <= MOST_MIB)
    file.unlink()
    bench.box.cli("delete", "--run", "last")
