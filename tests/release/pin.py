#!/usr/bin/python3
"""Pins a release: saves what its build stores and answers, in a new folder beside this script.

    SHADERLOG_BUILD=ITS_BUILD tests/release/pin.py COMMIT

The build must have the tests' workloads. It needs lavapipe, ClickHouse, and the right to make namespaces.
"""

import contextlib
import json
import os
import platform
import shlex
import shutil
import socket
import struct
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parent / "e2e"))
from answers import ask, forwarding  # noqa: E402
from harness import BUILD, SHADERLOG, WORKLOADS, Sandbox, faulty, vkplay, wait_until  # noqa: E402

HOST = "example"
HELLO = "hello.spv --groups=2 --commands=2 --frames=2 --label=outer --inner-label=odd --pipeline-name=greeter"

# The questions are arguments for `shaderlog`. In each, {run} is the run's id, and {NAME} that of the run called NAME.
FOR_EVERY_RUN = ["query --run {run} --count", "query --run {run} -n 12", "query --run {run} -n 3 -o json",
                 "dispatches --run {run}", "shaders --run {run} -o json", "sites --run {run}"]
FOR_ONE_RUN = {
    "compute": [
        "query", "query --sort thread -o message", "query --thread 5,20..21 -o csv", "query --global 5,1,0",
        "query --workgroup 1 --local 0..1,0,1 --dispatch last", "query --frame 1 --label odd --thread 3",
        "query --submit 0 --shader greeter --entry main --stage compute --site hello.comp:11 --count",
        "query --grep 'command=1 ' --thread 0", "query --where 'thread % 16 == 3 && command == 1' --sort thread",
        "query --since 2020-01-01T00:00:00Z --count", "query --until 2020-01-01T00:00:00Z --count",
        "query --where 'unknown > 1'", "dispatches -o json", "shaders", "sites -o json", "stats",
        "stats --by workgroup", "plot --arg thread", "missing --site hello.comp:11"],
    "graphics": [
        "query --sort thread", "query --pixel 1,1 -o json", "query --stage vertex --instance 1 -o csv",
        "query --stage tess-control,tess-eval,geometry -o json", "dispatches -o json", "shaders",
        "stats --by stage", "plot", "plot --arg pixel.x -o json"],
    "formats": ["query -o json", "query -o csv", "sites -o json"],
    "small_types": ["query -o json", "stats -o json"],
    "bad_formats": ["query --thread 0", "sites -o json"],
    "levels": ["query --level warn", "dispatches --level error", "missing --site levels.comp:8 -o json"],
    "branches": [
        "query --count --where 'step >= 3'", "stats --by dispatch -o json", "missing --site diverge.comp:9",
        "plot --arg step --pool max"],
    "trace": ["trace", "trace --thread 5 -o message", "cfg"],
    "checks": [
        "query --sort thread", "query --where 'index >= length' -o json", "query --level warn --thread 5 -o csv",
        "sites -o json", "stats"],
    "hazards": ["dispatches -v", "dispatches -v -o json", "sites -o json"],
    "watched": ["query --sort thread", "sites -o json", "stats", "missing --site 1"],
    "loss": ["missing --site flood.comp -o json", "stats"],
    "crash": ["dispatches -o json", "missing --site hello.comp"],
    "device_lost": ["query --level fatal -o json", "dispatches -o json"],
    "steered": ["query --submit ..2"],
    "c_api": ["query -o json", "dispatches -o json"],
    "interrupted": ["query -o message"],
}
FOR_THE_STORE = [
    "runs", "runs -o json", "query --run all --count", "query --run all --level error", "query --run 99",
    "query --thread x", "diff {compute} {compute}", "diff {compute} {crash}", "diff {compute} {crash} -o json",
    "diff {compute} {branches}", "diff {trace} {other_trace}", "diff {trace} {other_trace} -o json"]


def play_ended_runs(box):
    """Yields the name of each run once it is stored."""
    def run(name, command, flags="", **options):
        box.run(command, *shlex.split(flags), **options)
        return name

    yield run("compute", vkplay(HELLO))
    yield run("graphics", vkplay("paint.vert.spv paint.tesc.spv paint.tese.spv paint.geom.spv paint.frag.spv "
                                 "--draw=3,2 --draw-instances=2"))
    for name in ("formats", "small_types", "bad_formats", "levels"):
        yield run(name, vkplay(f"{name}.spv"))
    yield run("branches", vkplay("diverge.spv"))
    yield run("trace", vkplay("reduce_max.spv"), "--trace --thread 5,40")
    yield run("other_trace", vkplay("reduce_max.spv --ping-pong --commands=2"), "--trace --thread 5 --dispatch 0..")
    yield run("checks", vkplay("buggy.spv --words=64"), "--check all")
    yield run("hazards", [WORKLOADS / "vksteps", "fill:a", "touch:a,b", "barrier:compute,none,compute,none",
                          "touch:b,c", "copy:c,d"], "--check hazards")
    yield run("watched", vkplay("breadcrumbs.spv --name='shaderlog:append:value=%u half=%f'"))
    yield run("watched_text", vkplay("text_logger.spv"), "--watch 0.1=text")
    yield run("loss", vkplay("flood.spv --groups=32"), "--buffer-size 16K")
    yield run("crash", vkplay(f"{HELLO} --frames=1 --die=kill"), status=137)
    yield run("device_lost", vkplay("hello.spv --frames=3"), env=faulty("device-lost=1"), status=3)
    yield run("c_api", [BUILD / "tests/api_user", "timeline"])

    (box.folder / "dump.bin").write_bytes(struct.pack("<IIfIf", 4, 3, 0.5, 70, 2))
    box.cli("import", "--layout", "append:x=%g", box.folder / "dump.bin")
    yield "dump"

    launcher = box.start([SHADERLOG, "run", "--quiet", "--thread", "1", "--",
                          *vkplay("hello.spv --fps=10 --frames=999")], stderr=subprocess.DEVNULL)
    wait_until(lambda: box.last_run()["state"] == "running" and box.count() > 2, "the program logs")
    box.cli("set", "--thread", "2")
    wait_until(lambda: box.count("--thread", "2"), "the new thread logs")
    box.cli("set", "--off")
    launcher.terminate()
    launcher.wait()
    yield "steered"


def kill_daemon_during_a_run(box, daemon):
    """Leaves the run's records in its journal. A later run is deleted, so only `marks` knows the highest id."""
    program = box.start(vkplay("sparse.spv --fps=10 --frames=999"), env=box.layer_env())
    wait_until(lambda: box.last_run()["state"] == "running" and box.count() > 4, "the program logs")
    run = box.last_run()["run"]
    box.run(vkplay("hello.spv"))
    box.cli("delete", "--run", "last")
    for process in (daemon, program):
        process.kill()
        process.wait()
    assert (box.data_dir / f"runs/{run}.journal").stat().st_size > 0
    return run


def pack(store, path):
    """Git would lose the modes of loose files, and a catalog is mostly zeros."""
    with tarfile.open(path, "w:xz") as archive:
        archive.add(store, ".")


def pin(box, out):
    daemon = box.start_daemon()
    runs = {name: box.last_run()["run"] for name in play_ended_runs(box)}
    runs["interrupted"] = kill_daemon_during_a_run(box, daemon)
    pack(box.data_dir, out / "killed.tar.xz")

    box.start_daemon()
    box.ended_runs()
    commands = [question.format(**runs) for question in FOR_THE_STORE]
    for name, run in runs.items():
        commands += [question.format(run=run) for question in FOR_EVERY_RUN]
        commands += [f"{question} --run {run}" for question in FOR_ONE_RUN.get(name, [])]
    answers = {command: ask(box, command) for command in commands}
    (out / "answers.json").write_text(json.dumps(answers, indent=1) + "\n")

    box.cli("export", "--run", "all", out / "runs.shaderlog")
    with forwarding(box) as forward:
        assert ask(box, forward)["status"] == 0
    shutil.copy(box.folder / "forward.cursor", out)
    box.cli("daemon", "stop")
    pack(box.data_dir, out / "stopped.tar.xz")


def main():
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    if os.getpid() != 1:
        # Runs and archives then have no host name, user or process id of this machine.
        os.execvp("unshare", ["unshare", "--map-root-user", "--uts", "--pid", "--fork", "--mount-proc",
                              sys.executable, *sys.argv])
    socket.sethostname(HOST)
    os.environ["VK_DRIVER_FILES"] = f"/usr/share/vulkan/icd.d/lvp_icd.{platform.machine()}.json"
    out = HERE / sys.argv[1]
    out.mkdir()  # A pinned release is never written again.
    with tempfile.TemporaryDirectory(prefix="shaderlog-pin-") as folder:
        with contextlib.closing(Sandbox(Path(folder))) as box:
            pin(box, out)


if __name__ == "__main__":
    main()
