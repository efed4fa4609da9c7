"""How a build comes by current Vulkan and SPIR-V headers."""

import os
import re
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from machine import SOURCE, call


@pytest.fixture
def configure(tmp_path):
    """Configures shaderlog with an empty cache of its own."""

    def run(name, *options, status=0, **env):
        return call("cmake", "-S", SOURCE, "-B", tmp_path / name, "-DSHADERLOG_TESTS=OFF", *options, status=status,
                    env=os.environ | {"XDG_CACHE_HOME": str(tmp_path / "cache")} | env)

    return run


def test_builds_download_headers_at_once_and_replace_old_ones(configure, tmp_path):
    header = tmp_path / "cache/shaderlog/headers/usr/include/vulkan/vulkan_core.h"
    with ThreadPoolExecutor() as pool:
        list(pool.map(configure, ["one", "two"]))
    current = header.read_text()
    assert "VK_VERSION_1_4" in current
    assert str(header.parents[1]) in (tmp_path / "two/compile_commands.json").read_text()

    # A build folder of an earlier release names the system's SPIR-V headers.
    shutil.copy("/usr/include/vulkan/vulkan_core.h", header)
    assert "Ignoring SPIRV_INCLUDE_DIR" in configure("one", "-DSPIRV_INCLUDE_DIR=/usr/include").stderr
    assert header.read_text() == current


def test_without_a_debian_mirror_the_message_names_options_that_work(configure, tmp_path):
    (tmp_path / "apt.conf").write_text(f'Dir::Etc::SourceList "/dev/null"; Dir::Etc::SourceParts "{tmp_path}";')
    elsewhere = {"APT_CONFIG": str(tmp_path / "apt.conf")}
    headers = call(SOURCE / "deploy/current-headers").stdout.strip() + "/include"
    options = []
    for _ in ("Vulkan", "SPIR-V"):
        refusal = configure("build", *options, status=1, **elsewhere).stderr
        assert "no Debian mirror" in refusal
        options.append(re.search(r"(-D\w+=)PREFIX/include", refusal).group(1) + headers)
    configure("build", *options, **elsewhere)


def test_the_c_api_downloads_nothing(configure, tmp_path):
    configure("build", "-DSHADERLOG_TOOLS=OFF")
    assert not (tmp_path / "cache").exists()
