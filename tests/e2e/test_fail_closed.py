"""`run --fail-on` passes only a launch that was captured whole, and otherwise gives the true reason."""

import json
import os
import signal
import socket
from contextlib import ExitStack, suppress
from pathlib import Path

import pytest

from cli_support import PANIC, PIPES, compile_shader
from harness import BUILD, SHADERLOG, SOURCE, TIMEOUT, VKPLAY, WORKLOADS, checksum, faulty, vkplay, wait_until
from processes import HeldProgram

VERDICT = "shaderlog: --fail-on: not everything could be judged: "
ERRORS = ("--fail-on", "error")
VIEWER_HELLO = b"\x02\0\0\0\x08\x01"  # Its length, and `protocol = 1`.


def suite(script):
    """A shell script, in which $0 is vkplay and $1 is shaderlog. A test that is captured and passes comes first."""
    return ["sh", "-c", f'"$0" hello.spv; {script}', VKPLAY, SHADERLOG]


def verdict(stderr):
    [line] = [line for line in stderr.splitlines() if line.startswith(VERDICT)]
    assert "--allow-uncaptured" in line
    return line


def assert_fails_closed(box, command, reason, **options):
    """Returns the result under `--fail-on error`."""
    result = box.run(command, *ERRORS, status=1, **options)
    assert reason in verdict(result.stderr)
    assert VERDICT not in box.run(command, *ERRORS, "--allow-uncaptured", **options).stderr
    return result


def no_records_line(stderr):
    [line] = [line for line in stderr.splitlines() if line.startswith("shaderlog: no records: ")]
    return line


def compile_c(box, name, source, *flags):
    (box.folder / f"{name}.c").write_text(source)
    box.call(["cc", f"{name}.c", "-o", name, *flags], cwd=box.folder)
    return box.folder / name


def preloading(box, functions):
    """The start of a command that runs a program with these C functions in place of the Vulkan loader's."""
    names = ("dlfcn", "stdio", "stdlib", "sys/wait", "unistd", "vulkan/vulkan")
    headers = "".join(f"#include <{name}.h>\n" for name in names)
    library = compile_c(box, "preloaded", headers + functions, "-D_GNU_SOURCE", "-shared", "-fPIC", "-lvulkan")
    return ["env", f"LD_PRELOAD={library}"]


def start_suite(box, script):
    """Returns `run` once the script has printed a line that says so."""
    run = box.start([SHADERLOG, "run", "-q", *ERRORS, "--", *suite(script)], **PIPES)
    read_until(run, "ready")
    return run


def read_until(process, word):
    while (line := process.stdout.readline()) != word + "\n":
        assert line


def tell(process):
    process.stdin.write("\n")
    process.stdin.flush()


def final_verdict(run):
    said = run.communicate("\n", TIMEOUT)[1]
    assert run.returncode == 1, said
    return verdict(said)


# ---- What passes ----

def test_a_captured_suite_passes_names_its_runs_and_leaves_no_file(box):
    assert "shaderlog: stored as run 1\n" in box.run(vkplay("hello.spv"), *ERRORS).stderr
    result = box.run(suite('"$0" hello.spv --cycles=2; echo "$SHADERLOG_LAUNCH_REPORT"'), "--fail-on", "error,loss")
    assert result.stderr == "shaderlog: stored as runs 2..4\n"
    report = Path(result.stdout.splitlines()[-1])
    assert report.parent == box.socket.parent.resolve() and not report.exists()


def test_a_test_that_crashes_is_salvaged_and_judged(box):
    box.run(suite('"$0" hello.spv --die=kill; true'), *ERRORS)
    result = box.run(suite(f'"$0" {PANIC} --die=kill; true'), *ERRORS, status=1)
    assert "1 record at level error" in result.stderr and VERDICT not in result.stderr


def test_allow_uncaptured_still_judges_what_was_captured(box):
    command = suite(f'"$0" {PANIC}; FAULT=no-addresses "$0" hello.spv')
    result = box.run(command, *ERRORS, "--allow-uncaptured", env=faulty(""), status=1)
    assert "1 record at level error" in result.stderr


# ---- Devices and shaders ----

@pytest.mark.parametrize("fault, reason", [("no-addresses", "capture is off for this device"),
                                           ("picky-compiler", "driver refused"),
                                           ("no-large-memory", "--buffer-size")])
def test_one_device_or_shader_that_is_not_captured(box, fault, reason):
    command = suite(f'FAULT={fault} "$0" {PANIC}')
    assert "run 2: " in verdict(assert_fails_closed(box, command, reason, env=faulty("")).stderr)
    assert reason in verdict(box.run(command, "--fail-on", "loss", env=faulty(""), status=1).stderr)
    assert reason in box.run(command, env=faulty("")).stderr


@pytest.mark.stacks("debian")
def test_printfs_that_a_validation_layer_above_has_taken(box):
    """An older Vulkan Configurator puts it there with an override layer."""
    manifest = box.folder / "share/vulkan/implicit_layer.d/VkLayer_override.json"
    manifest.parent.mkdir(parents=True)
    manifest.write_text(json.dumps({"file_format_version": "1.1.2", "layer": {
        "name": "VK_LAYER_LUNARG_override", "type": "GLOBAL", "api_version": "1.3.239", "implementation_version": "1",
        "description": "", "component_layers": ["VK_LAYER_KHRONOS_validation"],
        "disable_environment": {"DISABLE_VK_LAYER_LUNARG_override": "1"}}}))
    env = {"XDG_DATA_HOME": str(box.folder / "share")}
    assert "1 record at level error" in box.run(vkplay(PANIC), *ERRORS, env=env, status=1).stderr
    env["VK_LAYER_ENABLES"] = "VK_VALIDATION_FEATURE_ENABLE_DEBUG_PRINTF_EXT"
    result = assert_fails_closed(box, vkplay(PANIC), "has taken the printfs", env=env)
    assert "has taken the printfs" in no_records_line(result.stderr)
    box.run(vkplay("reduce_max.spv"), *ERRORS, env=env)


def test_capture_that_stops_midway(box):
    """The program takes every allocation that the device has left, and then records more than the layer can follow."""
    launcher = preloading(box, """
        VkResult vkAllocateCommandBuffers(VkDevice device, const VkCommandBufferAllocateInfo* request,
                                          VkCommandBuffer* buffers) {
          const VkMemoryAllocateInfo info = {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, 0, 16};
          for (VkDeviceMemory memory; vkAllocateMemory(device, &info, 0, &memory) == VK_SUCCESS;) continue;
          return ((PFN_vkAllocateCommandBuffers)dlsym(RTLD_NEXT, __func__))(device, request, buffers);
        }""")
    assert_fails_closed(box, [*launcher, *vkplay("hello.spv --commands=10000")], "run 1: capture has stopped",
                        env=faulty("few-allocations"))


def test_a_reason_is_not_crowded_out_by_other_notices(box):
    shader = compile_shader(box, "".join(f'if (gl_WorkGroupID.x > 9) debugPrintfEXT("{n} %q");' for n in range(210)))
    result = box.run([VKPLAY, shader], *ERRORS, env=faulty("picky-compiler"), status=1)
    assert "capture" not in {notice["kind"] for notice in box.last_run()["notices"]}
    assert "run 1: can't capture the compute shader" in verdict(result.stderr)


@pytest.mark.driver
@pytest.mark.stacks("debian")  # Other drivers may be gone by then.
def test_work_after_the_end_of_the_run(box):
    assert_fails_closed(box, [WORKLOADS / "awkward", "at-exit", "hello.spv"], "after its run had ended")
    box.run([WORKLOADS / "awkward", "at-exit", "reduce_max.spv"], *ERRORS)


# ---- Processes ----

def test_no_device(box):
    assert_fails_closed(box, ["true"], "the code may have run on the CPU, or the layer wasn't loaded")
    program = compile_c(box, "instance", """
        #include <vulkan/vulkan.h>
        int main(void) {
          VkInstance instance;
          return vkCreateInstance(&(VkInstanceCreateInfo){VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO}, 0, &instance);
        }""", "-lvulkan")
    assert_fails_closed(box, [program], "it was loaded, but the program made none")


def test_a_layer_that_the_loader_leaves_out(box):
    assert_fails_closed(box, vkplay(PANIC), "it wasn't loaded, and VK_LOADER_LAYERS_DISABLE=~all~",
                        env={"VK_LOADER_LAYERS_DISABLE": "~all~"})


def test_capture_that_cannot_start(box):
    script, reason = f'ulimit -f 1000; exec "$0" {PANIC} 2>/dev/null', "'ulimit -f'"
    result = assert_fails_closed(box, ["sh", "-c", script, VKPLAY], reason)
    assert checksum(result.stdout) == checksum(box.call(vkplay(PANIC)).stdout)
    assert "(vkplay): capture is off" in verdict(result.stderr) and reason in no_records_line(result.stderr)


def test_a_report_outlasts_closed_descriptors_and_a_kill(box):
    script = f"""/usr/bin/python3 -c 'import os, sys; os.closerange(0, 4096); os.execv(sys.argv[1], sys.argv[1:])' \
                 "$0" {PANIC} --die=kill"""
    assert_fails_closed(box, suite(f"SHADERLOG_SOCKET={box.folder}/none {script}; true"), "there was no daemon at")


@pytest.mark.parametrize("script", ['ulimit -f 0; MESA_SHADER_CACHE_DISABLE=true "$0" hello.spv',
                                    'rm "$SHADERLOG_LAUNCH_REPORT"; "$0" hello.spv'])
def test_a_report_that_cannot_be_written_fails_the_job_but_not_the_program(box, script):
    result = assert_fails_closed(box, suite(script), "couldn't report what it captured")
    assert result.stdout.count("checksum=") == 2


def test_a_run_under_another_run(box):
    assert_fails_closed(box, suite(f'"$1" run -q -- "$0" {PANIC}'), "another 'shaderlog run'")


def test_a_run_that_judges_its_own_program_is_left_to_it(box):
    inner = [SHADERLOG, "run", "--quiet", *ERRORS, "--"]
    assert "'shaderlog run' commands have its runs" in box.run([*inner, *vkplay("hello.spv")], *ERRORS).stderr
    box.run([*inner, *vkplay(PANIC)], *ERRORS, status=1)


def test_a_run_that_is_still_going(box):
    script = f'mkfifo {box.folder}/$$; "$0" hello.spv --frames=999999 --fps=10 --mark-waits 1<>{box.folder}/$$ 2>&1 &' \
             f'read _ <{box.folder}/$$'
    try:
        assert_fails_closed(box, suite(script), "run 2 is still going")
    finally:
        for run in box.json("runs"):
            if run["state"] == "running":
                os.kill(run["pid"], signal.SIGKILL)


@pytest.mark.parametrize("name", ["KILL", "TERM"])
def test_a_process_that_was_just_killed_is_not_taken_for_a_live_one(box, name):
    """Its socket stays open while the kernel frees its memory, and the script doesn't wait for that."""
    marks = box.folder / "marks"
    os.mkfifo(marks)
    script = f'"$0" hello.spv --words=100000000 --frames=999999 --fps=10 --mark-waits 1<>{marks} 2>&1 &' \
             f'read _ <{marks}; kill -{name} $!'
    said = box.run(suite(script), "--fail-on", "loss", status=1).stderr
    assert "run 2: crashed" in said and "goes on" not in said and VERDICT not in said


# ---- Forks ----

FORK_AT_SUBMIT = """
VkResult vkQueueSubmit(VkQueue queue, uint32_t count, const VkSubmitInfo* batches, VkFence fence) {
  const PFN_vkQueueSubmit submit = dlsym(RTLD_NEXT, "vkQueueSubmit");
  if (fork() == 0) _exit(submit(queue, count, batches, fence));
  wait(0);
  return submit(queue, count, batches, fence);
}"""

# Children ask until one finds the work finished. The alarm is for one that inherits a lock of the driver's.
FORK_AT_WAIT = """
VkResult vkWaitForFences(VkDevice device, uint32_t count, const VkFence* fences, VkBool32 all, uint64_t timeout) {
  const PFN_vkWaitForFences await = dlsym(RTLD_NEXT, "vkWaitForFences");
  for (int status = 1; status != 0; wait(&status)) {
    usleep(20000);
    fflush(0);
    if (fork() != 0) continue;
    alarm(2);
    const VkResult result = await(device, count, fences, all, 0);
    fflush(0);
    _exit(result);
  }
  return await(device, count, fences, all, timeout);
}"""

# The child goes on to the program's main(). It skips the exit handlers that it inherits, since lavapipe's joins the
# parent's threads, and may crash with no layer at all.
FORK_AFTER_DEVICE = """
static void Leave(int status, void* unused) {
  fflush(0);
  _exit(status);
}

void vkDestroyInstance(VkInstance instance, const VkAllocationCallbacks* allocator) { on_exit(Leave, 0); }

__attribute__((constructor)) static void ForkAfterDevice(void) {
  VkInstance instance;
  VkPhysicalDevice gpu;
  VkDevice device;
  vkCreateInstance(&(VkInstanceCreateInfo){VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO}, 0, &instance);
  vkEnumeratePhysicalDevices(instance, &(uint32_t){1}, &gpu);
  const VkDeviceQueueCreateInfo queue = {VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, 0, 0, 0, 1, &(float){1}};
  vkCreateDevice(gpu, &(VkDeviceCreateInfo){VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO, 0, 0, 1, &queue}, 0, &device);
  if (fork() == 0) return;
  int status;
  wait(&status);
  vkDestroyDevice(device, 0);
  _exit(status != 0);
}"""


def test_a_forked_child_with_a_device_of_its_own(box):
    launcher = preloading(box, FORK_AFTER_DEVICE)
    for line in (PANIC, "breadcrumbs.spv --name=shaderlog:append:%u%f"):
        result = assert_fails_closed(box, [*launcher, *vkplay(line)], "is a fork")
        assert checksum(result.stdout) == checksum(box.call(vkplay(line)).stdout)
    box.run([*launcher, *vkplay("reduce_max.spv")], *ERRORS)
    for check in ("bounds", "hazards"):
        result = box.run([*launcher, *vkplay("reduce_max.spv")], *ERRORS, "--check", check, status=1)
        assert "is a fork" in verdict(result.stderr)
    assert_fails_closed(box, [*launcher, *vkplay(PANIC)], "driver refused", env=faulty("picky-compiler"))


def test_a_forked_child_that_submits_to_its_parents_device(box):
    launcher = preloading(box, FORK_AT_SUBMIT)
    assert_fails_closed(box, [*launcher, *vkplay("hello.spv")], "is a fork")
    assert [(run["records"], run["complete"]) for run in box.json("runs")] == [(16, True)] * 2
    box.run([*launcher, *vkplay("reduce_max.spv")], *ERRORS)


def test_a_forked_child_that_waits_for_its_parents_work_leaves_the_messages_alone(box):
    command = [*preloading(box, FORK_AT_WAIT), *vkplay("hello.spv --frames=5 --wait=fence")]
    result = box.run(command, "--fail-on", "loss", env={"VK_LAYER_PRINTF_TO_STDOUT": "1"})
    assert result.stdout.count("workgroup=") == box.count() == 5 * 16


def test_a_forked_child_that_logs_nothing_is_no_fault(box):
    box.run(vkplay("hello.spv --frames=2 --fork"), *ERRORS)
    box.run([BUILD / "tests/api_user", "fork"], *ERRORS)


def test_the_c_api_in_a_forked_child_and_without_memory(box):
    program = compile_c(box, "logger", """
        #include <shaderlog.h>
        #include <sys/wait.h>
        #include <unistd.h>
        int main(void) {
          shaderlog_agent* agent;
          if (shaderlog_open("abacus", &agent) != SHADERLOG_OK) return 0;
          if (fork() == 0) _exit(shaderlog_message(agent, SHADERLOG_ERROR, "unseen"));
          wait(0);
        }""", f"-I{SOURCE}/agent/include", f"-L{BUILD}/lib", f"-Wl,-rpath,{BUILD}/lib", "-lshaderlog")
    assert_fails_closed(box, [program], "is a fork")
    assert_fails_closed(box, ["sh", "-c", 'ulimit -v 50000; exec "$0"', program], "'ulimit -v'")


# ---- The daemon ----

def test_a_test_that_runs_while_the_daemon_is_away(box):
    command = suite(f'"$1" daemon stop; "$0" {PANIC}; "$1" runs')
    assert_fails_closed(box, command, f"its run never reached the daemon: there was no daemon at {box.socket}")


@pytest.mark.parametrize("returns_in_time", [False, True])
def test_a_daemon_that_dies_during_a_test(box, returns_in_time):
    daemon = box.start_daemon()
    held = HeldProgram(box, "hello.spv --frames=100", launcher=[
        SHADERLOG, "run", "-q", *ERRORS, "--", "sh", "-c", f'"$@"; echo ended >&2; read _ <{box.folder}/go', "sh"])
    os.mkfifo(box.folder / "go")
    held.play(1)
    wait_until(box.count, "records arrive")
    daemon.kill()
    daemon.wait()
    if returns_in_time:
        box.start_daemon()
    held.play(99)
    while (line := held.process.stderr.readline()) != "ended\n":
        assert line
    if not returns_in_time:
        box.start_daemon()
    (box.folder / "go").write_text("\n")
    said = held.process.communicate(timeout=TIMEOUT)[1]
    held.output.close()
    assert held.process.returncode == (0 if returns_in_time else 1), said
    assert returns_in_time or "run 1: its end never reached the daemon" in verdict(said)


def test_a_daemon_at_its_limit_of_connections(box):
    box.start_daemon()
    run = start_suite(box, f'echo ready; read _; "$0" {PANIC}; echo done; read _')
    with ExitStack() as stack:
        for _ in range(256):
            viewer = stack.enter_context(socket.socket(socket.AF_UNIX))
            viewer.connect(str(box.socket))
            with suppress(ConnectionError):  # The last ones are refused.
                viewer.sendall(VIEWER_HELLO)
                viewer.recv(4096)
        assert "its limit" in box.cli("status", status=1).stderr
        tell(run)
        read_until(run, "done")
    wait_until(lambda: box.cli("status", status=None).returncode == 0, "the daemon has room")
    assert "at its limit of 256 connections" in final_verdict(run)


def test_a_run_that_was_deleted(box):
    assert_fails_closed(box, suite(f'"$0" {PANIC}; "$1" delete --run last'), "the daemon doesn't have its run")


def test_an_error_that_was_evicted(box):
    box.start_daemon("--max-age=1s")
    script = f'"$0" {PANIC}; until "$1" runs --run last -o json | grep -q \'"evicted":[1-9]\'; do sleep 0.1; done'
    assert "evicted" in verdict(box.run(suite(script), *ERRORS, status=1).stderr)


# ---- The closing line ----

@pytest.mark.parametrize("flags, ending", [(["--check", "all"], "--check had found anything"),
                                           (["--trace", "--workgroup", "0,0,9"], "anything was traced")])
def test_silence_under_probes_is_not_blamed_on_printfs(box, flags, ending):
    command = vkplay("reduce_max.spv --groups=60000,30000 --no-last-wait --die=kill")
    line = no_records_line(box.run(command, *flags, status=137).stderr)
    assert f"cut short before {ending}" in line and "printf" not in line
