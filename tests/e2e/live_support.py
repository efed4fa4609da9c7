"""Small programs for the tests of the live loop."""

from harness import SHADERLOG, SOURCE, wait_until

COMMON = (SOURCE / "tests/workloads/shaders/common.glsl").read_text()


def compile_stage(box, name, body, *flags):
    """Compiles NAME, such as 'it.frag', with what vkplay binds. The body's first line is line 1."""
    (box.folder / name).write_text(f"#version 450\n{COMMON}#line 1\n{body}\n")
    box.call(["glslangValidator", "-V", *(flags or ["-g"]), name, "-o", f"{name}.spv"], cwd=box.folder)
    return box.folder / f"{name}.spv"


class Tail:
    """A tail into files."""

    def __init__(self, box, *flags):
        self.out, self.err = (box.folder / f"tail-{len(box.processes)}.{name}" for name in ("out", "err"))
        with self.out.open("w") as out, self.err.open("w") as err:
            box.start([SHADERLOG, "tail", *flags], stdout=out, stderr=err)

    def wait_for(self, text):
        wait_until(lambda: text in self.out.read_text() + self.err.read_text(), f"the tail has shown '{text}'")
