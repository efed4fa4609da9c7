import os
import platform
import re
from dataclasses import dataclass
from pathlib import Path

import pytest

from machine import BUILD, CONSUMER, HOME, SOURCE, Machine, call


@dataclass
class Clone:
    folder: Path

    def configure(self, source, name, *options):
        """With the main build's settings, and the same path from the build folder to shaderlog's sources, objects
        come from the compiler cache."""
        settings = re.findall(r"^SHADERLOG_(?:WERROR|VULKAN_HEADERS):.*", (BUILD / "CMakeCache.txt").read_text(), re.M)
        call("cmake", "-S", source, "-B", self.folder / name, "-G", "Ninja", "-DCMAKE_BUILD_TYPE=Release",
             *[f"-D{setting}" for setting in settings], *options)
        return self.folder / name

    def build(self, source, name, *options):
        folder = self.configure(source, name, *options)
        call("cmake", "--build", folder, env=os.environ | {"CCACHE_BASEDIR": str(self.folder)})
        return folder


@dataclass
class Installation:
    machine: Machine
    prefix: Path


@pytest.fixture(scope="session")
def clone(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clone") / "shaderlog"
    call("git", "clone", SOURCE.as_uri(), folder)
    return Clone(folder)


@pytest.fixture(scope="session")
def packages(tmp_path_factory):
    """The .deb and the tarball, by their suffixes."""
    folder = tmp_path_factory.mktemp("packages")
    call("cpack", "-B", folder, cwd=BUILD, umask=0o077)
    return {file.suffix: file for file in folder.glob("shaderlog*")}


@pytest.fixture(scope="session")
def new_machine(tmp_path_factory):
    """Makes a machine without the sources or any build tree, and with two Vulkan programs in the user's home."""

    def make():
        machine = Machine(hidden=[BUILD.resolve(), SOURCE, tmp_path_factory.getbasetemp()])
        machine.user_env["VK_DRIVER_FILES"] = f"/usr/share/vulkan/icd.d/lvp_icd.{platform.machine()}.json"
        for path in (BUILD / "examples/histogram", BUILD / "workloads/vkplay", BUILD / "workloads/hello.spv",
                     CONSUMER):
            machine.copy_in(path, HOME)
        return machine

    return make


def install_deb(machine, request):
    # Container images tell dpkg to leave out manuals.
    machine.root("dpkg", "--path-include=*", "--install",
                 machine.copy_in(request.getfixturevalue("packages")[".deb"], "/tmp"))
    return Path("/usr")


def unpack_tarball(machine, request):
    prefix = HOME / "my tools"
    machine.user("mkdir", prefix)
    machine.user("tar", "--strip-components=1", "-xf",
                 machine.copy_in(request.getfixturevalue("packages")[".gz"], "/tmp"), cwd=prefix)
    return prefix


def build_clone(machine, request):
    """Installs into one prefix, and then moves that."""
    clone = request.getfixturevalue("clone")
    prefix = clone.folder.parent / "prefix"
    build = clone.build(clone.folder, "build", "-DSHADERLOG_TESTS=OFF", f"-DCMAKE_INSTALL_PREFIX={prefix}")
    call("cmake", "--install", build)
    return machine.copy_in(prefix, "/opt")


@pytest.fixture(scope="session", params=[install_deb, unpack_tarball, build_clone])
def installation(request, new_machine):
    with new_machine() as machine:
        prefix = request.param(machine, request)
        if prefix != Path("/usr"):  # As docs/install.md says.
            machine.user_env |= {"PATH": f"{prefix}/bin:/usr/bin", "PKG_CONFIG_PATH": f"{prefix}/lib/pkgconfig",
                                 "XDG_DATA_DIRS": f"{prefix}/share:/usr/share"}
        yield Installation(machine, prefix)


@pytest.fixture
def machine(installation):
    """A machine with shaderlog installed, and no daemon or store."""
    yield installation.machine
    installation.machine.user("shaderlog", "daemon", "stop")
    installation.machine.user("rm", "-rf", ".local", "build")
