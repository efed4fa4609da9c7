"""Real programs, and awkward hosts, behave as they do without the layer."""

import os
import re
import socket
import subprocess

import pytest

from harness import (BUILD, SHADERLOG, SOURCE, STACK, VALIDATES_TIMELINES, VALIDATION, WORKLOADS, checksum,
                     validation_ids, vkplay, wait_until)
from stacks import LAVAPIPE

FFMPEG = os.environ.get("SHADERLOG_FFMPEG", "ffmpeg")
PROBES = pytest.mark.parametrize("flags", [(), ("--trace", "--check", "all", "--fail-on", "warn")], ids=["", "probed"])
HELLO = "hello.spv --groups=3,2,2"


def compare_with_bare(box, command, env=None, uses_timelines=False, flags=()):
    """Runs a program both ways under validation, checks that we saw its work, and returns both outputs."""
    env = (VALIDATION if VALIDATES_TIMELINES or not uses_timelines else {}) | (env or {})
    bare, captured = box.call(command, env=env), box.run(command, *flags, env=env)
    assert validation_ids(captured.stdout + captured.stderr) <= validation_ids(bare.stdout + bare.stderr)
    assert sum(run["dispatches"] for run in box.json("runs")) > 0, captured.stderr
    return bare.stdout, captured.stdout


def window_picture(box, command):
    """What the screen shows once the program has drawn, and has stopped changing it."""
    def screen():
        dump = subprocess.run(["xwd", "-root", "-silent"], env=box.env, capture_output=True, check=True).stdout
        return dump[-1024 * 768 * 4:]  # Without the header and the colour map.

    def is_drawn():
        pictures.append(screen())
        return len(set(pictures[-1])) > 200 and pictures[-2] == pictures[-1]

    pictures = [wait_until(lambda: len(set(blank := screen())) < 10 and blank, "the screen is blank")]
    program = box.start(command, env=VALIDATION, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    wait_until(is_drawn, "the window is drawn")
    program.terminate()
    return pictures[-1], validation_ids(program.communicate()[0])


@pytest.mark.driver
@LAVAPIPE
@PROBES
def test_vkcube(box, display, flags):
    compare_with_bare(box, ["vkcube", "--c", "30"], flags=flags)
    assert (box.count() > 0) == bool(flags)
    assert (box.last_run()["frames"], box.last_run()["dispatches"]) == (30, 30)


@pytest.mark.driver
@LAVAPIPE
@PROBES
def test_vkd3d_triangle(box, display, flags):
    bare_picture, bare_ids = window_picture(box, ["vkd3d-triangle"])
    picture, ids = window_picture(box, [SHADERLOG, "run", "--quiet", *flags, "--", "vkd3d-triangle"])
    assert picture == bare_picture and ids <= bare_ids
    assert box.last_run()["dispatches"] > 0


@pytest.mark.driver
@LAVAPIPE
@pytest.mark.parametrize("flags, scenes, successes", [
    ((), [], 21), (("--check", "all", "--fail-on", "error"), ["-b", "texture", "-b", "shading"], 2)],
    ids=["", "checked"])
def test_glmark2_on_zink(box, display, flags, scenes, successes):
    zink = {"MESA_LOADER_DRIVER_OVERRIDE": "zink", "GALLIUM_DRIVER": "zink", "LIBGL_ALWAYS_SOFTWARE": "1"}
    if STACK == "modern":  # This Zink uses descriptor buffers, and commands that take addresses.
        library = box.call([SOURCE / "deploy/conda-tool", "zink", "lib/libGLX_mesa.so.0", "mesalib=26"]).stdout.strip()
        zink["LD_LIBRARY_PATH"] = f"{box.env['LD_LIBRARY_PATH']}:{os.path.dirname(library)}"
    bare, captured = compare_with_bare(box, ["glmark2", "--validate", *scenes], zink, uses_timelines=True, flags=flags)
    verdicts = re.findall(r"Validation: (Success|Failure|Unknown)", captured)
    assert "zink" in captured and ("Mesa 26" in captured) == (STACK == "modern")
    assert verdicts.count("Success") >= successes and all(run["complete"] for run in box.json("runs"))
    assert verdicts == re.findall(r"Validation: (Success|Failure|Unknown)", bare)


@pytest.mark.driver
@LAVAPIPE
def test_ffmpeg_filters(box):
    filters = "format=yuv420p,hwupload,hflip_vulkan,gblur_vulkan,scale_vulkan=160:120,hwdownload,format=yuv420p"
    command = [FFMPEG, "-v", "error", "-init_hw_device", "vulkan=vk", "-filter_hw_device", "vk", "-f", "lavfi",
               "-i", "testsrc2=size=320x240:duration=0.4", "-vf", filters, "-f", "md5", "-"]
    outputs = compare_with_bare(box, command, uses_timelines=True)
    bare, captured = (re.findall(r"MD5=\w+", output) for output in outputs)
    assert len(bare) == 1 and captured == bare
    assert box.json("shaders"), "the filters ran on a device that was being captured"

    # ffmpeg puts no barrier between the two passes of gblur, which are the second and third dispatch of a frame.
    assert re.findall(r"MD5=\w+", box.run(command, "--check", "hazards").stdout) == bare
    found = {(record["dispatch"] % 4, record["message"].split(":")[0]) for record in box.json("query")}
    assert found == {(2, "read after write")}


def test_the_layer_exports_one_symbol_and_needs_only_the_c_library(box):
    layer = BUILD / "lib/libVkLayer_shaderlog.so"
    symbols = box.call(["nm", "--dynamic", "--defined-only", "--just-symbols", layer]).stdout.split()
    assert symbols == ["vkNegotiateLoaderLayerInterfaceVersion"]
    needed = re.findall(r"NEEDED +(\S+)", box.call(["objdump", "-p", layer]).stdout)
    assert needed and all(re.match(r"libc\.|libm\.|libgcc_s\.|ld-linux", name) for name in needed), needed


@pytest.mark.driver
@LAVAPIPE
def test_a_host_with_its_own_protobuf_and_spdlog(box):
    result = box.run(["env", f"LD_PRELOAD={WORKLOADS}/libown_libraries.so", *vkplay(HELLO)])
    assert re.findall(r"own libraries at the (\w+): seconds: 7", result.stdout) == ["start", "end"]
    assert box.count() == 192


@pytest.mark.driver
@LAVAPIPE  # Even bare, NVIDIA's driver can be loaded only about 30 times, and SwiftShader leaks a descriptor each time.
def test_a_hundred_instances_come_and_go(box):
    # Few descriptors, so that leaking one for each would show.
    box.run(["sh", "-c", 'ulimit -n 90 && exec "$@"', "sh", *vkplay("hello.spv --cycles=100")])
    assert [(run["records"], run["complete"]) for run in box.json("runs")] == [(16, True)] * 100


@pytest.mark.driver
@LAVAPIPE
def test_a_forked_child_leaves_the_run_alone(play_unharmed):
    played = play_unharmed(f"{HELLO} --frames=3 --fork", validate=False)
    assert len(played.records) == 3 * 192 and played.run["state"] == "exited"


@pytest.mark.stacks("debian")
@pytest.mark.asan
@pytest.mark.tsan
def test_an_exit_while_another_thread_destroys_the_device(box):
    box.run(["sh", "-ec", "for _ in $(seq 10); do ./awkward exit-beside-destroy hello.spv; done"], "--fail-on", "loss")
    assert [(run["records"], run["state"]) for run in box.json("runs")] == [(16, "exited")] * 10


@pytest.mark.driver
@LAVAPIPE
def test_malformed_spirv_reaches_the_driver_untouched(box):
    # An id bound past the specification's limit, which drivers put up with.
    words = bytearray((WORKLOADS / "hello.spv").read_bytes())
    words[12:16] = (0x400001).to_bytes(4, "little")
    (box.folder / "odd.spv").write_bytes(words)
    command = vkplay(f"{box.folder}/odd.spv")

    result = box.run(command)
    assert checksum(result.stdout) == checksum(box.call(command).stdout)
    assert "runs unchanged: malformed SPIR-V: the id bound" in result.stderr


def test_a_bad_variable_is_named_and_ignored(box):
    box.start_daemon()
    options = {"SHADERLOG_BUFFER_SIZE": "lots", "SHADERLOG_THREAD": "3"}
    result = box.call(vkplay("hello.spv"), env=box.layer_env() | options)
    assert "ignoring SHADERLOG_BUFFER_SIZE: 'lots'" in result.stderr
    box.ended_runs()
    assert [record["thread"] for record in box.json("query")] == [3]


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can play another user")
def test_another_users_socket_is_refused_and_gets_nothing(box):
    box.socket.parent.mkdir(mode=0o700)
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(str(box.socket))
        os.seteuid(65534)  # A socket's owner is whoever listens.
        try:
            listener.listen()
        finally:
            os.seteuid(0)

        assert "runs as uid 65534" in box.cli("runs", status=1).stderr
        assert "runs as uid 65534" in box.call(vkplay("hello.spv"), env=box.layer_env()).stderr
        for _ in range(2):
            with listener.accept()[0] as connection:
                assert connection.recv(1) == b""
