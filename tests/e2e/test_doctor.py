"""`shaderlog doctor`"""

import re
import shutil

import pytest

from harness import BUILD, SHADERLOG, faulty
from stacks import CPU

pytestmark = pytest.mark.driver


def test_doctor_logs_on_each_device_and_leaves_no_runs(box):
    played = box.play("hello.spv")
    lines = box.cli("doctor", env={"SHADERLOG_LEVEL": "fatal"}).stdout.splitlines()
    assert [line.split()[:2] for line in lines[:5]] == [
        ["ok", check] for check in ("loader", "drivers", "layer", "daemon", "device")]
    assert any(f"{played.run['device']}: logged 64 records" in line for line in lines)
    assert box.json("runs") == played.runs and box.json("query") == played.records


@pytest.mark.stacks("modern")
def test_doctor_takes_no_line_of_another_layers_for_a_device(box):
    env = {"VK_INSTANCE_LAYERS": "VK_LAYER_KHRONOS_validation",
           "VK_LAYER_ENABLES": "VK_VALIDATION_FEATURE_ENABLE_DEBUG_PRINTF_EXT"}
    assert re.search(r"^ok +drivers +1 device$", box.cli("doctor", env=env).stdout, re.M)


@CPU
def test_doctor_gives_a_remedy_for_each_failure(box):
    def failure(program=SHADERLOG, **env):
        output = box.call([program, "doctor"], env=env, status=1).stdout
        return re.search(r"^FAIL +(\w+) .+\n +remedy +\w", output, re.M).group(1)

    (box.folder / "libvulkan.so.1").write_text("not a library")
    assert failure(SHADERLOG_DATA_DIR=str(box.folder / "libvulkan.so.1")) == "daemon"
    assert failure(LD_LIBRARY_PATH=str(box.folder)) == "loader"
    assert failure(VK_DRIVER_FILES="none.json", VK_ICD_FILENAMES="none.json") == "drivers"
    assert failure(**faulty("no-addresses")) == "device" and box.json("runs") == []

    partial = box.folder / "partial"
    for folder in ("bin", "libexec"):
        shutil.copytree(BUILD / folder, partial / folder)
    assert failure(partial / "bin/shaderlog") == "layer"
    assert "manifest is missing" in box.call([partial / "bin/shaderlog", "run", "true"], status=1).stderr
    shutil.copytree(BUILD / "share", partial / "share")  # Now just the library is missing.
    assert failure(partial / "bin/shaderlog") == "layer"
