"""Small programs for the tests of the live loop."""

from harness import SOURCE

COMMON = (SOURCE / "tests/workloads/shaders/common.glsl").read_text()


def compile_stage(box, name, body, *flags):
    """Compiles NAME, such as 'it.frag', with what vkplay binds. The body's first line is line 1."""
    (box.folder / name).write_text(f"#version 450\n{COMMON}#line 1\n{body}\n")
    box.call(["glslangValidator", "-V", *(flags or ["-g"]), name, "-o", f"{name}.spv"], cwd=box.folder)
    return box.folder / f"{name}.spv"
