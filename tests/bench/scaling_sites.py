"""How the cost of a run grows with its sites, when each is defined just ahead of its first record."""

import sys
import time

from harness import BUILD
from measuring import Figure, expect, row

SIZES = (26_214, 262_144)  # The second is as many as a run may have.

# Each buffer of the C API gets a shader and a site of its own.
PROGRAM = """
import ctypes, struct, sys
library, agent = ctypes.CDLL(sys.argv[1]), ctypes.c_void_p()
assert library.shaderlog_open(b"sites", ctypes.byref(agent)) == 0
layout, entry, name = (ctypes.create_string_buffer(text) for text in (b"append:x=%u", struct.pack("3I", 2, 0, 7), 16))
fields = struct.Struct("NPPN6IPPQ")
buffer = fields.pack(fields.size, ctypes.addressof(layout), ctypes.addressof(entry), 12, *[0] * 6,
                     ctypes.addressof(name), 0, 0)
for site in range(int(sys.argv[2])):
    name.value = b"buffer %d" % site
    assert library.shaderlog_read(agent, buffer) == 0
library.shaderlog_close(agent)
"""


def microseconds_per_site(bench, count):
    start = time.perf_counter()
    bench.box.run([sys.executable, "-c", PROGRAM, BUILD / "lib/libshaderlog.so", count], "--fail-on", "loss")
    seconds = time.perf_counter() - start
    expect("the run's last site", bench.box.count("--site", count), 1)
    expect("the run", bench.box.count(), count)
    bench.box.cli("delete", "--run", "last")
    return seconds / count * 1e6


def sites(bench):
    few, many = (Figure([microseconds_per_site(bench, count) for _ in range(bench.repeats)], "µs") for count in SIZES)
    row(f"A new shader and site for each record, from launch until stored: {SIZES[0]:,}; {SIZES[1]:,}",
        f"{few}; {many} each", "", "at most 2× as much for each", many.median <= 2 * few.median)
