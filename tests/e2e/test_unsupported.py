"""What the layer can't follow costs one pipeline or command, with a notice that names the remedy."""

import pytest

from harness import SOURCE, checksum, faulty, vkplay
from stacks import CURRENT, LAVAPIPE

pytestmark = [pytest.mark.driver, pytest.mark.asan]

MODERN = pytest.mark.stacks("modern")


def only_notice(run):
    (notice,) = run["notices"]
    return notice["text"]


@pytest.mark.parametrize("line, extension", [
    pytest.param("push_tail.256.spv --call=generated --push-token", "VK_EXT_device_generated_commands", marks=CURRENT),
    pytest.param("hello.spv --descriptors=heap --heap-index-at=248", "VK_EXT_descriptor_heap", marks=MODERN)])
def test_a_pipeline_that_needs_the_last_pushed_bytes_runs_as_it_is(box, play_unharmed, line, extension):
    played = play_unharmed(f"{line} --push=all --commands=2")
    assert not played.records and f"--hide-extension {extension}" in only_notice(played.run)
    assert "last 8 bytes" in box.run(vkplay(f"{line} --push=all"), "--fail-on", "error", status=1).stderr


@MODERN
@pytest.mark.parametrize("how", ["--libraries", "--objects=unlinked"])
def test_a_reader_of_the_last_pushed_bytes_that_cannot_be_rewritten_never_gets_the_slots_address(box, how):
    line = f"--draw=4,3 --push=all {how}"
    reader = box.folder / "reader.spv"
    box.call(["glslangValidator", "-V", "-DBYTES=256", "-DSMALL", "read_tail.vert", "-o", reader],
             cwd=SOURCE / "tests/workloads/shaders")
    played = box.play(f"{reader} paint.frag.spv {line}", "--fail-on", "error", status=1)
    assert not played.records and "left out" in only_notice(played.run)
    quiet = vkplay(f"{reader} paint.quiet.frag.spv {line}")
    assert checksum(box.run(quiet, "--fail-on", "error").stdout) == checksum(box.call(quiet).stdout)


@MODERN
def test_a_heap_shader_that_reads_the_last_pushed_word_gets_it(play_unharmed):
    played = play_unharmed("push_tail.256.spv --descriptors=heap --push=all --commands=2 --then=read_tail.256.spv")
    assert [record["message"] for record in played.records] == ["command=0 last=c0ffee", "command=1 last=c0ffee"]


@LAVAPIPE
def test_a_command_newer_than_the_build_is_passed_on_and_named(box):
    line, env = "hello.spv --groups=3,2,2 --call=future", faulty("future")
    played = box.play(line, "--fail-on", "error", env=env, status=1)
    assert checksum(played.result.stdout) == checksum(box.call(vkplay("hello.spv --groups=3,2,2")).stdout)
    notice = only_notice(played.run)
    assert "vkCmdDispatchFutureEXT" in notice and "--hide-extension unsupported" in notice


@CURRENT
def test_enabling_an_extension_costs_nothing(play_unharmed):
    extensions = ("VK_EXT_descriptor_heap,VK_EXT_device_generated_commands,VK_KHR_device_address_commands,"
                  "VK_KHR_maintenance5,VK_KHR_maintenance11,VK_NV_device_generated_commands,VK_NV_mesh_shader")
    played = play_unharmed(f"hello.spv --enable={extensions}")
    assert "enabled: VK_EXT_device_generated_commands" in played.result.stdout
    assert len(played.records) == 16 and not played.run["notices"]


@pytest.mark.stacks("debian", "modern", "gpu")
def test_a_hidden_extension_is_not_offered(box):
    command = vkplay("hello.spv --enable=VK_KHR_push_descriptor,VK_EXT_multi_draw")
    assert box.run(command).stdout.count("enabled: ") == 2
    output = box.run(command, "--hide-extension", "VK_KHR_push_descriptor").stdout
    assert "enabled: VK_EXT_multi_draw" in output and "push_descriptor" not in output
    assert "'push_descriptor'" in box.run(command, "--hide-extension", "push_descriptor", status=2).stderr


@pytest.mark.stacks("gpu")
def test_hiding_what_is_unsupported_brings_capture_back(box):
    line = "hello.spv --enable=VK_EXT_buffer_device_address,VK_EXT_multi_draw"
    refused = box.play(line)
    assert not refused.records and "--hide-extension VK_EXT_buffer_device_address" in only_notice(refused.run)
    played = box.play(line, "--hide-extension", "unsupported")
    assert len(played.records) == 16 and "enabled: VK_EXT_multi_draw" in played.result.stdout
