"""The loader's settings file, as Vulkan Configurator writes it, under real loaders."""

import json
import os
import platform
import re
from pathlib import Path

import pytest

from harness import SOURCE, VKPLAY, vkplay

pytestmark = pytest.mark.stacks("modern")

UNORDERED = {"control": "unordered_layer_location"}
AGENT_OFF = {"control": "off", "name": "VK_LAYER_SHADERLOG_agent", "path": "/usr/share/shaderlog.json"}
PRINTF = {"VK_LAYER_ENABLES": "VK_VALIDATION_FEATURE_ENABLE_DEBUG_PRINTF_EXT"}
VALIDATION_RAN = "VALIDATION-SETTINGS"


def validation():
    stack = Path(os.environ["XDG_DATA_DIRS"].split(":")[0])
    return {"control": "on", "name": "VK_LAYER_KHRONOS_validation",
            "path": str(stack / "vulkan/explicit_layer.d/VkLayer_khronos_validation.json")}


@pytest.fixture
def home(box):
    box.env = {name: value for name, value in box.env.items() if not re.fullmatch("XDG_.*_HOME", name)}
    box.env["HOME"] = str(box.folder / "my home")
    return box.folder / "my home"


def write_settings(home, *settings, under=".local/share"):
    path = home / under / "vulkan/loader_settings.d/vk_loader_settings.json"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps({"file_format_version": "1.0.0", "settings_array": settings}))
    return path


@pytest.mark.parametrize("under, others, app_keys", [
    (".local/share", [], None), (".local/share", [UNORDERED], None),
    (".config", [AGENT_OFF, UNORDERED], [str(VKPLAY)])])
def test_run_captures_with_the_users_layers_below(box, home, under, others, app_keys):
    path = write_settings(home, {"layers": [validation(), *others]} | ({"app_keys": app_keys} if app_keys else {}),
                          under=under)
    before = path.read_text()
    bare = box.call(vkplay("hello.spv --count"), env=PRINTF | box.layer_env())
    assert "messages=0 " not in bare.stdout  # The validation layer got the printfs.
    result = box.run(vkplay("hello.spv --count"), "--fail-on", "loss", env=PRINTF)
    assert box.count() == 16 and "messages=0 " in result.stdout
    assert VALIDATION_RAN in result.stdout and path.read_text() == before


def test_the_program_keeps_its_own_configuration(box, home):
    write_settings(home, {"layers": [UNORDERED, validation()]})
    assert box.run(["sh", "-c", 'echo "${XDG_CONFIG_HOME-unset}"']).stdout == "unset\n"
    write_settings(home, {"layers": []})
    box.run(["sh", "-ec", 'mkdir -p "$XDG_CONFIG_HOME/app"; echo saved >"$XDG_CONFIG_HOME/app/rc"'])
    assert (home / ".config/app/rc").read_text() == "saved\n"
    box.cli("doctor")


@pytest.mark.parametrize("text", ["", "{", "[]", '{"file_format_version": "1.0.0", "settings": {"layers": [1]}}'])
def test_a_malformed_file_is_no_obstacle(box, home, text):
    write_settings(home).write_text(text)
    box.run(vkplay("hello.spv"))
    assert box.count() == 16


@pytest.mark.parametrize("obstacle, others, words", [
    ("old loader", [], "keep shaderlog's layer out"), ("old loader", [UNORDERED], "put the validation layer above"),
    ("no cache", [], "keep shaderlog's layer out")])
def test_a_file_that_stays_in_the_way_is_named_with_a_remedy_that_works(box, home, obstacle, others, words):
    if obstacle == "old loader":
        conda = [SOURCE / "deploy/conda-tool", "loader-1.3", "lib/libvulkan.so.1", "libvulkan-loader=1.3.296"]
        (box.folder / "libvulkan.so.1").symlink_to(box.call(conda, env=dict(os.environ)).stdout.strip())
        # A validation layer of that age takes the printfs out of the shaders.
        layer = "libVkLayer_khronos_validation.so"
        (box.folder / layer).symlink_to(f"/usr/lib/{platform.machine()}-linux-gnu/{layer}")
        box.env["LD_LIBRARY_PATH"] = f"{box.folder}:{box.env['LD_LIBRARY_PATH']}"
    else:
        box.env["XDG_CACHE_HOME"] = os.devnull
    path = write_settings(home, {"layers": [validation(), *others]})
    for output in (box.run(vkplay("hello.spv"), "--fail-on", "error", env=PRINTF, status=1).stderr,
                   box.cli("doctor", status=1).stdout):
        assert f"{path} {words}" in output and json.dumps(UNORDERED) in output and "install" not in output

    write_settings(home, {"layers": [UNORDERED, validation()]})
    box.run(vkplay("hello.spv"), "--fail-on", "error", env=PRINTF)
    assert box.count() == 16
    box.cli("doctor")
