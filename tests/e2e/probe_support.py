"""Shaders that a test writes for itself, so that what it expects can stand beside them."""

from dataclasses import dataclass
from pathlib import Path

PREAMBLE = """#version 450
#extension GL_EXT_debug_printf : require
#extension GL_KHR_shader_subgroup_basic : enable
#extension GL_EXT_shader_explicit_arithmetic_types : enable
layout(binding = 0) buffer Source { uint source[]; };
layout(binding = 1) buffer Target { uint target[]; };
#define lane gl_LocalInvocationIndex
"""


@dataclass
class Shader:
    path: Path
    lines: list

    def __str__(self):
        return str(self.path)

    def line(self, mark):
        """The number of the one line that ends with '// MARK'."""
        (number,) = [number for number, text in enumerate(self.lines, 1) if text.endswith(f"// {mark}")]
        return number


def compile_shader(box, body, *flags, size="local_size_x = 16", name="it"):
    """A compute shader for vkplay, in which source[i] is i."""
    text = f"{PREAMBLE}layout({size}) in;\n{body}\n"
    (box.folder / f"{name}.comp").write_text(text)
    box.call(["glslangValidator", "-V", "--target-env", "vulkan1.1", *(flags or ["-g"]), f"{name}.comp", "-o",
              f"{name}.spv"], cwd=box.folder)
    return Shader(box.folder / f"{name}.spv", text.split("\n"))


def optimize(box, shader):
    box.call(["spirv-opt", "-O", shader, "-o", shader])
