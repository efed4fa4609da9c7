"""The manifests that an installation puts where loaders search."""

import re
import shutil

import pytest

from cli_support import HELLO
from harness import BUILD, VALIDATION, vkplay
from stacks import LAVAPIPE

pytestmark = [pytest.mark.driver, LAVAPIPE]

AGENT = "VK_LAYER_SHADERLOG_agent"
# What LD_DEBUG=libs says as the layer is loaded.
LOADED = re.compile(r"calling init: (\S*libVkLayer_shaderlog\.so)")


@pytest.fixture
def installed(box):
    """A second copy of the layer, which the loader finds by itself."""
    prefix = box.folder / "prefix"
    shutil.copytree(BUILD / "share/vulkan", prefix / "share/vulkan")
    (prefix / "lib").mkdir()
    shutil.copy(BUILD / "lib/libVkLayer_shaderlog.so", prefix / "lib")
    box.env["XDG_DATA_HOME"] = str(prefix / "share")
    box.start_daemon()
    return prefix


def libraries_loaded(box, command, env):
    result = box.call(command, env=env | {"LD_DEBUG": "libs"})
    return set(LOADED.findall(result.stderr))


def assert_captured_once(box):
    (run,) = box.ended_runs()
    assert run["records"] == box.count() > 0 and run["notices"] == []


@pytest.mark.parametrize("env", [{}, {"SHADERLOG": "0"}, {"SHADERLOG": ""}])
def test_the_layer_stays_out_of_programs_that_don_t_ask(box, installed, env):
    assert libraries_loaded(box, vkplay("no_push.spv"), env) == set()
    assert box.json("runs") == []


@pytest.mark.parametrize("env", [{"SHADERLOG": "1"}, {"VK_INSTANCE_LAYERS": AGENT},
                                 {"SHADERLOG": "1", "VK_INSTANCE_LAYERS": AGENT}])
def test_one_variable_turns_it_on(box, installed, env):
    (library,) = libraries_loaded(box, vkplay(HELLO), env)
    assert library.startswith(str(installed))
    assert_captured_once(box)


def test_copies_with_another_layer_between_them_capture_once(box, installed):
    layers = f"{VALIDATION['VK_INSTANCE_LAYERS']}:{AGENT}"
    env = VALIDATION | box.layer_env() | {"SHADERLOG": "1", "VK_INSTANCE_LAYERS": layers}
    assert len(libraries_loaded(box, vkplay(HELLO), env)) == 2
    assert_captured_once(box)


def test_run_captures_once_with_its_own_copy(box, installed):
    shown = box.run(["env", "SHADERLOG=1", "VK_LOADER_DEBUG=layer", *vkplay(HELLO)], env=VALIDATION).stderr
    assert_captured_once(box)
    stack = shown.split("vkCreateInstance layer callstack")[1].split("<Drivers>")[0]
    libraries = re.findall(r"Library: +(\S*(?:shaderlog|validation)\.so)", stack)
    assert libraries[0].startswith(str(BUILD)) and "SHADERLOG_implicit" not in stack
