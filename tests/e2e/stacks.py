"""The Vulkan stacks, and which of them run a test."""

import pytest

# In the order of preference for a test that needs only one. `gpu` is the machine's own driver.
CPU_STACKS = ("debian", "modern", "swiftshader")
VULKAN_STACKS = (*CPU_STACKS, "gpu")
# `cuda` is a machine with an NVIDIA GPU and nvcc. It runs only the tests that name it.
STACKS = (*VULKAN_STACKS, "cuda")

# A GPU machine may be shared, and has few tools. So these are kept off it: a test that could hang, fault or reset
# a device, and one that needs more than the build, glslang, SPIRV-Tools, dot and the validation layer.
CPU = pytest.mark.stacks(*CPU_STACKS)
LAVAPIPE = pytest.mark.stacks("debian", "modern")
# SwiftShader lacks 64-bit and 16-bit types, push descriptors, and geometry and tessellation shaders.
FULL = pytest.mark.stacks("debian", "modern", "gpu")
CURRENT = pytest.mark.stacks("modern", "gpu")
# For a test that the driver doesn't bear on, in a file of `driver` tests.
ONCE = pytest.mark.stacks("debian")


def stacks_of(item):
    """The stacks that run a test. A misspelt name leaves it with none."""
    limits = [set(marker.args) for marker in item.iter_markers("stacks")] or [set(VULKAN_STACKS)]
    if not all(names <= set(STACKS) for names in limits):
        return []
    allowed = [stack for stack in STACKS if all(stack in names for names in limits)]
    return allowed if item.get_closest_marker("driver") else [stack for stack in allowed if stack in CPU_STACKS][:1]
