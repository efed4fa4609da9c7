"""The daemon's TOML file, its variables and its flags."""

import contextlib
import re

import pytest

from harness import SHADERLOGD
from remote_support import Server


@pytest.fixture
def machine(box):
    with contextlib.closing(Server(box.folder / "machine")) as server:
        yield server


def configure(machine, text):
    path = machine.config / "shaderlogd.toml"
    path.write_bytes(text.encode())
    return path


def settings(machine, *flags, env=None):
    """Each one's value and source."""
    shown = machine.call([SHADERLOGD, "--check", *flags], env=env).stdout
    return {name: (value, source) for name, value, source in re.findall(r"^(\S+) +(.*)  \((.*)\)$", shown, re.M)}


def test_flags_override_variables_and_those_the_file(machine):
    assert settings(machine)["max-size"] == ("4G", "default")
    path = configure(machine, '# Limits\nmax-size = "1G"\nmax-age = "7d"\nidle_exit = "90 mins"\n')
    found = settings(machine, "--max-size", "3G", env={"SHADERLOG_MAX_SIZE": "2G", "SHADERLOG_MAX_AGE": "off"})
    assert found["max-size"] == ("3G", "--max-size")
    assert found["max-age"] == ("off", "SHADERLOG_MAX_AGE")
    assert found["idle-exit"] == ("1h30m", f"{path}:4")


@pytest.mark.parametrize("typed, meant", [('"4G"', "4G"), ('"4 GiB"', "4G"), ("'512mb'", "512M"), ('"1.5 GB"', "1.5G"),
                                          ('"2\u00a0GiB"', "2G"), ("134_217_728", "128M")])
def test_a_file_from_windows_with_sizes_as_people_type_them(machine, typed, meant):
    configure(machine, f'\ufeffmax-size = {typed}\r\n\r\nmax-age = "2 weeks" # or so\r\n')
    found = settings(machine)
    assert (found["max-size"][0], found["max-age"][0]) == (meant, "14d")


@pytest.mark.parametrize("line, named", [
    ('max-sise = "4G"', "unknown key 'max-sise'"), ("[daemon]", "unknown key 'daemon'"),
    ('max-size = "lots"', "max-size: 'lots' isn't a size"), ('max-size = "1M"', "under the least size"),
    ("max-size = 4G", "a value goes in quotes"), ("max-size = true", "must be a SIZE in quotes"),
    ("idle-exit = 7", "idle-exit: '7' isn't a duration"), ("listen = 7243", "a port follows a colon"),
    ('data-dir = ""', "the path is empty"), ('max_age = "1d"', "set twice"), ('max-age = "1d"', "redefine")])
def test_a_fault_is_named_with_its_line(machine, line, named):
    path = configure(machine, f'\ufeffmax-age = "7d"\r\n# The next line is wrong.\r\n{line}\r\n')
    said = machine.call([SHADERLOGD], status=2).stderr
    assert f"{path}:3: " in said and named in said and not machine.data_dir.exists()


def test_bad_variables_and_missing_files_are_named(machine):
    assert "SHADERLOG_MAX_AGE: 'soon'" in machine.call([SHADERLOGD], env={"SHADERLOG_MAX_AGE": "soon"}, status=2).stderr
    assert "nowhere.toml" in machine.call([SHADERLOGD, "--config", "nowhere.toml"], status=2).stderr
    assert "nowhere.toml" in machine.cli("runs", env={"SHADERLOG_CONFIG": "nowhere.toml"}, status=1).stderr


def test_commands_find_and_launch_the_daemon_that_the_file_describes(machine):
    machine.certify()
    path = configure(machine, f'socket = "../s"\ndata-dir = "~/kept"\nmax-size = "1G"\nlisten = "{machine.address}"\n')
    scratch = {name: machine.env.pop(name) for name in ("SHADERLOG_SOCKET", "SHADERLOG_DATA_DIR")}
    machine.env["HOME"] = str(machine.folder)
    machine.cli("runs")
    (status,) = machine.json("status")
    assert (status["socket"], status["data_dir"]) == (str(machine.folder / "config/s"), str(machine.folder / "kept"))
    assert (status["max_bytes"], status["config"]) == (1 << 30, str(path)) and machine.host in status["listen"]
    machine.cli("daemon", "stop")

    machine.env.update(scratch)
    machine.cli("runs")
    (status,) = machine.json("status")
    assert status["max_bytes"] == 1 << 30 and "listen" not in status
