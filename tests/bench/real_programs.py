"""What --check and --trace cost a real program with many shaders, which is mostly the time to compile them."""

import os
import re
import resource
import shutil
import subprocess
from contextlib import contextmanager

from harness import SHADERLOG, SOURCE
from measuring import UNCACHED, row

WORK = "Processor time of `glmark2 --validate` on Zink"


@contextmanager
def x_server(box):
    """Yields its name."""
    server = box.start(["Xvfb", "-displayfd", "1", "-screen", "0", "1024x768x24", "-nolisten", "tcp", "-noreset"],
                       stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
    try:
        yield ":" + server.stdout.readline().strip()
    finally:
        server.terminate()  # Killed, it would leave its socket behind.
        server.wait()


def zink(box):
    """Variables that choose Zink. Under deploy/modern-vulkan, it is that of the same Mesa as lavapipe."""
    env = {"MESA_LOADER_DRIVER_OVERRIDE": "zink", "GALLIUM_DRIVER": "zink", "LIBGL_ALWAYS_SOFTWARE": "1"}
    if "vulkan-stack" in box.env.get("VK_DRIVER_FILES", ""):
        library = box.call([SOURCE / "deploy/conda-tool", "zink", "lib/libGLX_mesa.so.0", "mesalib=26"]).stdout.strip()
        env["LD_LIBRARY_PATH"] = f"{box.env['LD_LIBRARY_PATH']}:{os.path.dirname(library)}"
    return env


def validate(launcher, env):
    """The processor's seconds without the daemon's, and each scene's verdict."""
    def spent():
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    before = spent()
    output = subprocess.run([*launcher, "glmark2", "--validate"], env=env, check=True, text=True,
                            stdout=subprocess.PIPE, stderr=subprocess.DEVNULL).stdout
    verdicts = re.findall(r"Validation: (\w+)", output)
    if "zink" not in output or "Success" not in verdicts:
        raise SystemExit(f"glmark2 validated nothing on Zink:\n{output}")
    return spent() - before, verdicts


def glmark2(bench):
    if "llvmpipe" not in bench.device or not all(map(shutil.which, ("glmark2", "Xvfb"))):
        return row(WORK, "not measured: it needs lavapipe, glmark2 and Xvfb")
    with x_server(bench.box) as display:
        env = bench.box.env | zink(bench.box) | UNCACHED | {"DISPLAY": display}
        bare, expected = validate([], env)
        for flags, target in ("--check all", 6), ("--trace", 10):
            seconds, verdicts = validate([SHADERLOG, "run", "--quiet", *flags.split(), "--"], env)
            if verdicts != expected or bench.box.last_run()["dispatches"] == 0:
                raise SystemExit(f"{flags} changed glmark2's verdicts, or saw none of its draws: {verdicts}")
            row(f"{WORK} under `{flags}`, with no shader cache", f"{seconds:.1f} s, {seconds / bare:.1f}x",
                f"bare: {bare:.1f} s", f"{target}x", seconds <= target * bare)
