"""How long drivers take to compile shaders with many sites, and what a logpoint costs where it doesn't log."""

import platform
from pathlib import Path

from capturing import frame_times
from harness import SHADERLOG, SOURCE, vkplay
from measuring import PEER, UNCACHED, Figure, expect, field, row
from probe_support import compile_shader

LAVAPIPE_22 = Path(f"/usr/share/vulkan/icd.d/lvp_icd.{platform.machine()}.json")


def compile_steps(bench, steps, ending=""):
    body = "void main() {\nuint me = gl_GlobalInvocationID.x, at = 0u;\n" + "\n".join([*steps, ending, "}"])
    return compile_shader(bench.box, body, size="local_size_x = 64")


def first_frame(bench, shader, env, flags="", *, is_captured):
    """It includes making the pipeline."""
    def play():
        command = vkplay(f"{shader} --count {flags}")
        result = bench.box.run(command, env=UNCACHED | env) if is_captured else bench.box.call(
            command, env=UNCACHED | env)
        expect("the run", bench.box.count() if is_captured else field(result.stdout, "messages"), 0)
        return field(result.stdout, "total_ms")

    return Figure((play() for _ in range(bench.repeats)), "ms")


def asserts(bench):
    def with_asserts(count, action='debugPrintfEXT("error: at=%u value=%f", at, float(source[me]));', ending=""):
        return compile_steps(bench, [f"if (source[at] == 77777u + me) {action} ++at;"] * count, ending)

    peer = first_frame(bench, with_asserts(40), PEER, is_captured=False)
    drivers = [("this driver", {}, "", 1)]
    if not bench.is_gpu:
        drivers.append(("this driver with robust access", {}, "--robust", 1))
    if not bench.is_gpu and LAVAPIPE_22.exists():
        drivers.append(("Debian's lavapipe", {"VK_DRIVER_FILES": str(LAVAPIPE_22)}, "", 2))
    for driver, env, flags, target in drivers:
        few = first_frame(bench, with_asserts(40), env, flags, is_captured=True)
        ratio = few.median / peer.median
        row(f"First frame of 40 asserts on {driver}, with no shader cache", f"{few}, {ratio:.2f}x", peer,
            f"{target}x", ratio <= target)
        if bench.is_gpu:  # Sites share no writer there, so 400 take too long.
            continue
        many = first_frame(bench, with_asserts(400), env, flags, is_captured=True)
        # Without its printfs the shader would have no effect, so this one keeps its tests and loads alive.
        loads = with_asserts(400, "me ^= source[me];", "target[0] = me;")
        bare = first_frame(bench, loads, env, flags, is_captured=False)
        ratio = many.median / few.median
        row("The same with 400", f"{many}, {ratio:.1f} times as long", f"their loads alone, bare: {bare}", "10 times",
            ratio <= 10)


def branches(bench):
    steps = [f"if ((me & {1 << i % 8}u) != 0u) at += {i}u + me; else at ^= me * {i + 3}u;" for i in range(40)]
    command = vkplay(str(compile_steps(bench, steps, "target[me] = at;")))

    def cpu_time(*launcher):
        uncached = ["env", *(f"{name}={value}" for name, value in UNCACHED.items())]
        return Figure((bench.time([*uncached, *launcher, *command]).cpu_ms for _ in range(bench.repeats)), "ms")

    bare = cpu_time()
    for flags in ("--trace", "--trace --thread 5"):
        ours = cpu_time(SHADERLOG, "run", "--quiet", *flags.split(), "--")
        if bench.box.count() < len(steps):
            raise SystemExit(f"{flags} traced nothing")
        row(f"CPU time of 40 `if`/`else` statements under `{flags}`, with no shader cache",
            f"{ours}, {ours.median / bare.median:.1f}x", f"bare: {bare}")


def untaken_logpoint(bench):
    """The shader is the flood's, without its printf."""
    flood = (SOURCE / "tests/workloads/shaders/flood.comp").read_text()
    main = [line for line in flood[flood.index("void main"):].splitlines() if "debugPrintfEXT" not in line]
    body = "\n".join(["layout(push_constant) uniform Push { uint command; uint frame; } push;", *main])
    shader = compile_shader(bench.box, body.replace("noise >> 13;", "noise >> 13;  // mixed"), size="local_size_x = 64")
    logpoint = f"it.comp:{shader.line('mixed')} thread, noise if noise == 0 && thread == 1"
    for groups, commands in ((16384, 1), (129600, 1), (129600, 20)):
        line = f"{shader} --groups={groups} --commands={commands} --frames=100"

        def with_logpoint():
            output = bench.ours(line, 0, "--quiet", "--print", logpoint, keep=True)[1]
            if not bench.box.json("sites"):
                raise SystemExit(f"'{logpoint}' wasn't set")
            return output

        bare, ours = frame_times(bench, lambda: bench.bare(line), with_logpoint)
        ratio = ours.median / bare.median
        row(f"Frame of {commands} x {groups:,} workgroups, with a logpoint whose condition never holds",
            f"{ours}, {ratio:.3f}x", f"bare: {bare}", "1.05x bare", ratio <= 1.05)
