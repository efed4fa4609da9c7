"""Shaders as data: the stored SPIR-V, and where it does and doesn't go."""

import contextlib
import json
import signal
import tempfile
from pathlib import Path

import pytest

from harness import WORKLOADS, vkplay
from remote_support import Machine, Server

PAINT = "paint.vert.spv paint.frag.spv --draw=4,3"
WITHHELD = "with --no-modules"


def codes(*names):
    return sorted((WORKLOADS / f"{name}.spv").read_bytes() for name in names)


def dump(box, *flags):
    """The contents of the files that `shaders --dump` writes, and its stderr."""
    folder = Path(tempfile.mkdtemp(dir=box.folder)) / "new/folder"
    result = box.cli("shaders", "--dump", folder, *flags)
    return sorted(path.read_bytes() for path in folder.iterdir()), result.stderr


def stored(box):
    return sorted(box.data_dir.glob("modules/*"))


@pytest.fixture
def other(box):
    with contextlib.closing(Machine(box.folder / "other")) as machine:
        yield machine


@pytest.fixture
def server(box, other):
    """`other` sends to it."""
    with contextlib.closing(Server(box.folder / "server")) as machine:
        machine.certify()
        machine.up()
        machine.enrol(other, "write")
        yield machine


@pytest.mark.parametrize("line, flags", [("", ()), ("--churn --frames=3", ("--check", "all")),
                                         ("", ("--off",))])
def test_the_programs_own_bytes_are_dumped(box, line, flags):
    box.run(vkplay(f"{PAINT} {line}"), *flags)
    assert dump(box)[0] == codes("paint.vert", "paint.frag")


def test_a_shader_that_logs_nothing_is_stored_too(box):
    assert box.play("reduce_max.spv").records == []
    assert dump(box)[0] == codes("reduce_max")


def test_a_killed_program_and_a_killed_daemon_keep_their_modules(box):
    daemon = box.start_daemon()
    box.run(vkplay("hello.spv --die=kill"), status=128 + signal.SIGKILL)
    daemon.kill()
    daemon.wait()
    assert dump(box)[0] == codes("hello")


def test_filters_choose_the_files_and_json_names_them(box):
    for line in (PAINT, "hello.spv", "hello.spv"):
        box.run(vkplay(line))
    assert dump(box)[0] == codes("hello")
    assert dump(box, "--run", "1", "--stage", "fragment")[0] == codes("paint.frag")
    files, said = dump(box, "--run", "all")
    assert files == codes("hello", "paint.vert", "paint.frag") and "wrote 3 modules" in said
    (shader,) = box.json("shaders", "--dump", box.folder)
    assert shader["file"] == f"{box.folder}/{shader['shader']}.spv"
    assert [Path(shader["file"]).read_bytes()] == codes("hello")

    assert len(stored(box)) == 3
    box.cli("delete", "--run", "1,2")
    assert [path.stem for path in stored(box)] == [shader["shader"]]

    refused = box.cli("shaders", "--dump", shader["file"], status=1)
    assert f"can't create the folder {shader['file']}" in refused.stderr


def test_the_dump_says_which_modules_it_lacks_and_why(box):
    box.run(vkplay(PAINT))
    damaged, removed = stored(box)
    damaged.write_bytes(damaged.read_bytes()[:-1])
    removed.unlink()
    files, said = dump(box)
    assert files == []
    assert f"run 1: no module for {damaged.stem}: it is damaged on disk" in said
    assert f"run 1: no module for {removed.stem}: it never reached the store, or has been evicted" in said


@pytest.mark.parametrize("flags, env", [(["--no-modules"], {}), ([], {"SHADERLOG_NO_MODULES": "1"})])
def test_no_modules_stores_none(box, flags, env):
    assert box.play("hello.spv", *flags, env=env).records
    assert stored(box) == []
    result = box.cli("shaders", "--dump", box.folder / "dump", "-o", "json")
    assert WITHHELD in result.stderr and WITHHELD in json.loads(result.stdout)["module_problem"]


def test_modules_travel_in_capture_files_unless_told_not_to(box, other):
    box.run(vkplay(PAINT), "--save", box.folder / "whole")
    box.cli("export", "--no-modules", box.folder / "bare")
    other.cli("import", box.folder / "bare")
    assert stored(other) == [] and WITHHELD in dump(other)[1]
    other.cli("import", box.folder / "whole")
    assert dump(other)[0] == codes("paint.vert", "paint.frag")
    assert other.count("--run", "1") == other.count("--run", "2") == box.count()


def test_modules_reach_the_server_and_its_readers(box, other, server):
    other.run(vkplay(PAINT))
    inodes = [path.stat().st_ino for path in stored(server)]
    other.run(vkplay(PAINT))
    assert [path.stat().st_ino for path in stored(server)] == inodes
    server.cli("delete", "--run", "1")
    with contextlib.closing(Machine(box.folder / "laptop")) as laptop:
        server.enrol(laptop, "read")
        assert dump(laptop)[0] == codes("paint.vert", "paint.frag")

        stored(server)[0].write_bytes(b"damaged")
        other.run(vkplay(PAINT))
        assert dump(laptop)[0] == codes("paint.vert", "paint.frag")


def test_a_machine_can_keep_its_modules_from_a_server(other, server):
    assert [link["modules"] for link in other.json("relay", "--no-modules")] == [False]
    other.cli("daemon", "stop", "--address", "local")
    other.run(vkplay("hello.spv"))
    assert server.count() and stored(server) == [] and WITHHELD in dump(server)[1]
    assert dump(other, "--address", "local")[0] == codes("hello")

    assert [link["modules"] for link in other.json("relay", "--modules")] == [True]
    other.run(vkplay("hello.spv"), "--no-modules")  # This machine has that module, from the first run.
    assert stored(server) == []
    other.run(vkplay("hello.spv"))
    assert dump(server)[0] == codes("hello")
    assert "--address" in server.cli("relay", "--no-modules", status=2).stderr
