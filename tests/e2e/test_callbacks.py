"""What a program that was written for the validation layer's printf hears under `--callback`."""

import re

import pytest

from harness import WORKLOADS
from stacks import CURRENT

PRINTF_LAYER = {"VK_INSTANCE_LAYERS": "VK_LAYER_KHRONOS_validation", "VK_LAYER_PRINTF_ONLY_PRESET": "1"}
TRUNCATED = "[WARNING] Debug Printf message was truncated "


def listener(box, groups, *options, printf='"hi %u", id', size=1):
    """The command for vklisten, which dispatches twice."""
    (box.folder / "it.comp").write_text(
        f"#version 450\n#extension GL_EXT_debug_printf : require\nlayout(local_size_x = {size}) in;\n"
        f"void main() {{ uint id = gl_GlobalInvocationID.x; uvec4 ids = uvec4(id); debugPrintfEXT({printf}); }}\n")
    box.call(["glslangValidator", "-V", "-g", "it.comp", "-o", "it.spv"], cwd=box.folder)
    return [WORKLOADS / "vklisten", box.folder / "it.spv", groups, *options]


def number(pattern, output):
    """The sum of what the pattern finds."""
    return sum(int(found.replace(",", "")) for found in re.findall(pattern, output))


@CURRENT
@pytest.mark.asan
def test_both_kinds_of_callback_get_the_objects_that_the_validation_layer_gives(box):
    def heard(result):
        return sorted(re.findall(r"^(.*) \| .*DebugPrintf:\n(.*)", result.stdout, re.M))

    command = listener(box, 2)
    ours = heard(box.run(command, "--callback"))
    assert ours == heard(box.call(command, env=PRINTF_LAYER)) and len(ours) == 8
    assert ("messenger: id=4fe1fef9 6:secondary:secondary 19:inner:inner", "hi 1") in ours
    assert ("report: id=4fe1fef9 code=0 6:primary", "hi 0") in ours


@CURRENT
def test_verbose_messages_on_stdout_say_what_the_validation_layers_do(box):
    def facts(result):
        return sorted(re.findall(r"^VVL-DEBUG-PRINTF (.*)\nStage = \w+\.  (.*)\nCommand buffer \((\w+)\)\(0x\w+\)\n"
                                 r"(?:.+\n)*?Debug shader printf message generated at (.*)", result.stdout, re.M))

    command = listener(box, 2, "printf_verbose=true", "printf_to_stdout=true")
    ours = facts(box.run(command))
    assert ours == facts(box.call(command, env=PRINTF_LAYER)) and len(ours) == 4


def test_the_environment_overrides_the_programs_settings(box):
    command = listener(box, 1, "printf_to_stdout=true")
    assert box.run(command, "--callback").stdout.startswith("hi 0hi 0waited: 0 messages")
    assert "waited: 2 messages" in box.run(command, "--callback", env={"VK_LAYER_PRINTF_TO_STDOUT": "off"}).stdout
    env = {"VK_KHRONOS_VALIDATION_PRINTF_TO_STDOUT": "false", "VK_LAYER_PRINTF_VERBOSE": "1"}
    output = box.run(command, "--callback", env=env).stdout
    assert "waited: 2 messages" in output and "DebugPrintf:\nhi 0\nStage = compute." in output


def test_the_program_is_told_of_loss_and_of_a_size_that_ends_it(box):
    output = box.run(listener(box, 64, "count", size=64), "--callback", "--buffer-size", "4K").stdout
    assert output.split("waited:")[0].count(TRUNCATED + "due to the buffer size (4096)") == output.count(TRUNCATED) == 2
    lost = number(r"messenger: .* lost ([\d,]+) messages", output)
    assert lost > 0 and lost + number(r"waited: (\d+)", output) == 8192

    size = re.search(r"VK_LAYER_PRINTF_BUFFER_SIZE=(\d+)", output).group(1)
    command = listener(box, 64, "count", f"printf_buffer_size={size}", size=64)
    assert box.run(command, "--callback", "--buffer-size", "4K").stdout.startswith("waited: 8192 messages")


def test_a_flood_of_text_waits_for_a_program_that_holds_its_callbacks_lock(box):
    # That is 305 MiB of text.
    command = listener(box, 2500, "count", "locked", printf=f'"{"x" * 1000}"', size=64)
    assert box.run(command, "--callback").stdout.startswith("waited: 320000 messages")


@pytest.mark.tsan
def test_a_stuck_callback_costs_messages_but_no_records(box):
    command = listener(box, 128, "count", "stalled", printf='"%v4u %v4u %v4u %v4u", ids, ids, ids, ids', size=64)
    output = box.run(command, "--callback", "--buffer-size", "4M").stdout
    skipped = number(r"messenger: .* skipped ([\d,]+) messages", output)
    assert skipped > 0 and skipped + number(r"in all: (\d+)", output) == box.count()
    assert box.count() + box.last_run()["lost"]["gpu"] == 21 * 2 * 128 * 64
