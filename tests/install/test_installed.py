"""What every installation must do, for a user without privileges and with no build tree in reach."""

import json
import re
import shlex
import subprocess
import time
from pathlib import Path

import yaml

from machine import BUILD, HOME, RUNTIME, SOURCE, TIMEOUT, call

PIXELS = 4096


def count(machine, *filters):
    return int(machine.user("shaderlog", "query", "--count", *filters).stdout)


def runs(machine):
    return [json.loads(line) for line in machine.user("shaderlog", "runs", "-o", "json").stdout.splitlines()]


def await_ended_runs(machine, count):
    """A program that is started without `shaderlog run` waits only so long for a daemon that is still starting."""
    deadline = time.monotonic() + 180  # Only ever reached when something is stuck.
    while [run["state"] for run in runs(machine)] != ["exited"] * count:
        assert time.monotonic() < deadline, runs(machine)
        time.sleep(0.02)


def build_consumer(machine):
    machine.user("cmake", "-S", "consumer", "-B", "build", f"-DPLAYER={HOME}/vkplay")
    machine.user("cmake", "--build", "build")


def test_the_main_job(machine):
    assert machine.user("id", "-u").stdout != "0\n"
    machine.user("test", "-e", SOURCE / "CMakeLists.txt", status=1)
    machine.user("shaderlog", "doctor", cwd="/")
    machine.user("shaderlog", "run", "--quiet", "--", HOME / "histogram", cwd="/")
    assert count(machine) == PIXELS
    found = machine.user("shaderlog", "query", "--where", "bin >= 8", "--sort", "thread").stdout
    assert re.findall(r"thread (\d+) .* histogram.comp:17", found) == ["1320", "1383", "1384", "1385", "1448"]


def test_a_vulkan_1_4_program_is_captured(machine, installation):
    # As root, whose cache holds the current driver.
    stack = [line for line in call(SOURCE / "deploy/modern-vulkan", "env").stdout.splitlines()
             if line.startswith(("LD_LIBRARY_PATH=", "VK_DRIVER_FILES="))]
    shaderlog = ["env", *stack, "HOME=/tmp/root", "SHADERLOG_SOCKET=/tmp/root/socket",
                 installation.prefix / "bin/shaderlog"]
    machine.root(*shaderlog, "run", "--quiet", "--fail-on", "loss", "--", HOME / "vkplay", HOME / "hello.spv",
                 "--api=4", "--maintenance6")
    assert machine.root(*shaderlog, "query", "--count").stdout == "16\n"
    machine.root(*shaderlog, "daemon", "stop")


def test_every_program_and_header_is_there(machine, installation):
    programs = [path.relative_to(BUILD) for path in [*BUILD.glob("bin/*"), *BUILD.glob("libexec/*/*")]]
    headers = [Path("include", path.name) for path in SOURCE.glob("agent/include/shaderlog*")]
    assert programs and headers
    machine.user("ls", *programs, *headers, cwd=installation.prefix)


def test_only_a_variable_turns_the_layer_on(machine):
    assert runs(machine) == []
    machine.user("./histogram")
    assert runs(machine) == []
    machine.user("env", "SHADERLOG=1", "./histogram")
    machine.user("env", "VK_INSTANCE_LAYERS=VK_LAYER_SHADERLOG_agent", "./histogram")
    machine.user("env", "SHADERLOG=1", "shaderlog", "run", "--quiet", "./histogram")
    await_ended_runs(machine, 3)
    assert [run["records"] for run in runs(machine)] == [PIXELS] * 3


def test_systemd_accepts_the_units(machine):
    # By name, so that systemd has to find them too. Most of what it dislikes gets only a warning.
    verdict = machine.user("systemd-analyze", "--user", "verify", "shaderlogd.socket", "shaderlogd.service")
    assert verdict.stdout + verdict.stderr == ""


def test_the_units_commands_serve_a_program(machine, installation):
    units = installation.prefix / "share/systemd/user"

    def setting(unit, key):
        (value,) = re.findall(rf"^{key}=-?(.*)", machine.path(units / unit).read_text(), re.M)
        return shlex.split(value.replace("%Y", str(units)).replace("%t", str(RUNTIME)))

    assert runs(machine) == []  # Launches a daemon, which has to make way.
    machine.user(*setting("shaderlogd.socket", "ExecStartPre"))
    machine.user("shaderlog", "status", status=1)
    command = machine.user_command("systemd-socket-activate", "--listen", *setting("shaderlogd.socket", "ListenStream"),
                                   *setting("shaderlogd.service", "ExecStart"))
    manager = subprocess.Popen(command, stdin=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
    assert "Listening on" in manager.stderr.readline()
    machine.user("env", "SHADERLOG=1", "./histogram")
    await_ended_runs(machine, 1)
    assert count(machine) == PIXELS
    machine.user("shaderlog", "daemon", "stop")
    assert "a viewer asked" in manager.communicate(timeout=TIMEOUT)[1] and manager.returncode == 0


def test_man_and_the_shells_find_their_files(machine, installation):
    for page, option in {"shaderlog": "--socket", "shaderlog-run": "--fail-on", "shaderlogd": "--max-size"}.items():
        assert option in machine.user("man", page).stdout
    loaded = machine.user("bash", "-c", "source /usr/share/bash-completion/bash_completion; "
                                        "__load_completion shaderlog; complete -p shaderlog")
    assert loaded.stdout == "complete -F _shaderlog shaderlog\n"
    own_folder = "" if installation.prefix == Path("/usr") else installation.prefix / "share/zsh/site-functions"
    script = "fpath+=($1); autoload compinit; compinit -u -D; echo $_comps[shaderlog] $_comps[shaderlogd]"
    assert machine.user("zsh", "-fc", script, "zsh", own_folder).stdout == "_shaderlog _shaderlogd\n"


def test_pkg_config(machine, installation):
    flags = shlex.split(machine.user("pkg-config", "--cflags", "--libs", "shaderlog").stdout)
    machine.user("cc", "consumer/greet.c", *flags, f"-Wl,-rpath,{installation.prefix}/lib", "-o", "greet")
    machine.user("shaderlog", "run", "--quiet", "./greet")
    assert count(machine, "--grep", "hello from C") == 1
    (shaders,) = shlex.split(machine.user("pkg-config", "--variable=shaderdir", "shaderlog").stdout)
    machine.user("test", "-f", f"{shaders}/shaderlog.glsl")


def test_find_package(machine):
    build_consumer(machine)
    machine.user("ctest", "--test-dir", "build", "--tests-regex", "greet", "--no-tests=error")
    assert count(machine, "--grep", "hello from C") == 1


def test_the_recipe_for_ci_fails_on_a_shader_s_assert(machine):
    (recipe,) = re.findall(r"```yaml\n(.*?)```", (SOURCE / "docs/ci.md").read_text(), re.S)
    (job,) = yaml.safe_load(recipe)["jobs"].values()
    (step,) = [step for step in job["steps"] if step.get("name") == "Test"]
    script = ["env", *[f"{name}={value}" for name, value in step["env"].items()], "sh", "-ec", step["run"]]
    build_consumer(machine)
    machine.user(*script)
    machine.user("cmake", "-B", "build", "-S", "consumer", "-DGROUPS=3")
    failed = machine.user(*script, status=1)
    assert "100% tests passed" in failed.stdout and "checked.comp" in failed.stderr
    machine.user("shaderlog", "delete", "--run", "all")
    machine.user("shaderlog", "import", "shaders.shaderlog")
    assert count(machine, "--run", "all", "--level", "error") == 4
