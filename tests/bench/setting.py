"""What probes on demand cost: the delay of `set`, the memory that makes it possible, and a launch's compiles."""

import resource
import subprocess
import time

from harness import SHADERLOG, vkplay
from measuring import Figure, row
from probing import UNCACHED, WORK
from set_support import Playing, Running, resident_bytes

SPARES = 2000


def first_record(bench, flags):
    """Milliseconds from starting `set` until `tail` prints a record."""
    program = Playing(bench.box, "buggy.spv --words=64 --one-time", env=UNCACHED)
    tail = bench.box.start([SHADERLOG, "tail", "--run", program.id, "-n", "1"], stdout=subprocess.PIPE,
                           stderr=subprocess.DEVNULL)
    start = time.perf_counter()
    setting = bench.box.start([SHADERLOG, "set", *flags], stderr=subprocess.DEVNULL)
    has_record = tail.stdout.readline()
    ms = (time.perf_counter() - start) * 1e3
    tail.terminate()
    if not has_record or setting.wait() != 0:
        raise SystemExit(f"set {flags} didn't hold")
    program.finish(compare=False)
    return ms


def kept_bytes(bench, line):
    """What one more pipeline takes under the agent, less what it takes bare."""
    def resident(spares, is_bare):
        command = vkplay(f"{line} --spares={spares} --wait-for-input --mark-waits")
        if not is_bare:
            program = Running(bench.box, command)
            process, pid = program.process, program.run()["pid"]
        else:
            process = bench.box.start(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
            process.stdout.readline()
            pid = process.pid
        used = resident_bytes(pid)
        process.stdin.close()
        process.wait()
        return used

    ours, bare = (resident(SPARES, is_bare) - resident(0, is_bare) for is_bare in (False, True))
    return (ours - bare) / SPARES


def cpu_ms(bench, line, *flags):
    """Of the program, with `run` if there are flags."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    if flags:
        bench.box.run(vkplay(line), *flags, env=UNCACHED)
    else:
        bench.box.call(vkplay(line), env=UNCACHED)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return (after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime) * 1e3


def on_demand(bench):
    def repeated(measure, unit):
        return Figure([measure() for _ in range(bench.repeats)], unit)

    for flags in (["--print", "buggy.comp:9"], ["--check", "bounds"], ["--trace"]):
        delay = repeated(lambda: first_record(bench, flags), "ms")
        row(f"From `set {' '.join(flags)}` to its first record in `tail`, with no shader cache", delay, "",
            "1,000 ms on a GPU", delay.median <= 1000 if bench.is_gpu else None)
    # These have no printf, which would make the driver's code larger.
    for kind, line in (("compute", "reduce_max.spv"),
                       ("graphics", "read_tail.16.vert.spv paint.quiet.frag.spv --draw=1,1")):
        row(f"Memory for each {kind} pipeline, beyond the driver's", repeated(lambda: kept_bytes(bench, line), "B"))
    for line, flags in ((f"{WORK} --frames=5", "--trace --dispatch 99"),
                        (f"{WORK} --frames=500", "--trace --dispatch 99"),
                        (f"{WORK} --frames=5 --then=sparse.spv --pipeline-name=any", "--trace --shader sparse.spv")):
        bare = repeated(lambda: cpu_ms(bench, line), "ms")
        ours = repeated(lambda: cpu_ms(bench, line, *flags.split()), "ms")
        row(f"CPU time of `run {flags}` on `{line}`", f"{ours}, {ours.median / bare.median:.1f}x", f"bare: {bare}")
