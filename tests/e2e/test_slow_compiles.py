"""While a slow compile goes on, its shader is named."""

import re
import subprocess

import pytest

from harness import SHADERLOG, faulty, vkplay, wait_until
from probe_support import compile_shader
from set_support import Playing


def start(box, name, command, **options):
    log = box.folder / f"{name}.log"
    with log.open("w") as stderr:
        return box.start(command, stdout=subprocess.PIPE, stderr=stderr, **options), log


def await_line(log):
    return wait_until(lambda: re.search(r"^shaderlog: still (.*)\n", log.read_text(), re.M), "it names the shader")[1]


@pytest.mark.tsan
def test_a_slow_compile_is_named_while_it_goes_on(box):
    """The cases run side by side, since each has to wait."""
    box.start_daemon()
    gate = box.folder / "gate"
    slow = faulty(f"slow-compiler={gate}")
    plain = compile_shader(box, "void main() { target[lane] = source[lane]; }")
    running = Playing(box, f"{plain} --one-time", env=slow)
    setting = box.start([SHADERLOG, "set", "--run", running.id, "--trace"], stderr=subprocess.DEVNULL)
    run = [SHADERLOG, "run", "--quiet"]
    layers = {name: f"{value}:{slow[name]}" for name, value in box.layer_env().items()}
    programs = [start(box, "printf", [*run, "--", *vkplay("hello.spv")], env=slow),
                start(box, "checks", [*run, "--check", "nan,bounds", "--", *vkplay(f"{plain}")], env=slow),
                start(box, "alone", vkplay("hello.spv"), env=slow | layers)]
    after_set, printf, checks, alone = [await_line(log) for log in (running.log, *(log for _, log in programs))]
    gate.touch()
    for program, _ in programs:
        assert program.communicate()[0].startswith("vkplay: checksum=") and program.returncode == 0
    assert setting.wait() == 0
    running.finish(compare=False)

    hashes = {shader["shader"] for shader in box.json("shaders", "--run", "all")}
    named = [re.match(r"compiling the compute shader (\w+) (.*)", line).groups()
             for line in (after_set, printf, checks, alone)]
    assert {shader_hash for shader_hash, _ in named} == hashes
    for_printf = "('hello.comp'), instrumented for printf; a shader with fewer printfs and asserts compiles faster"
    assert [rest for _, rest in named] == [
        "('it.comp'), instrumented for --trace; --shader chooses among shaders", for_printf,
        "('it.comp'), instrumented for --check bounds,nan; --shader chooses among shaders, and fewer checks compile "
        "faster", for_printf]
    assert not any("still compiling" in notice["text"] for run in box.json("runs") for notice in run["notices"])


def test_a_slow_first_run_is_named_on_a_driver_that_compiles_then(box):
    """The program holds its first submit back until its input ends."""
    line = "hello.spv --wait-before-signal --in-flight=2 --frames=2 --wait-for-input"
    program, log = start(box, "held", [SHADERLOG, "run", "--quiet", "--", *vkplay(line)], stdin=subprocess.PIPE)
    wait_until(lambda: re.search(r"still compiling or running the compute shader \w+ \('hello.comp'\)",
                                 log.read_text()), "it names the shader")
    program.communicate()
    assert program.returncode == 0 and box.count() == 32
