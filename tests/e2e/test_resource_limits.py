"""Under any `ulimit`, the agent shrinks its buffers or turns capture off. It says so, and the program is unharmed."""

import re
from pathlib import Path

import pytest

from harness import BUILD, SHADERLOG, SOURCE, checksum, vkplay
from processes import HeldProgram

HELLO = "hello.spv --groups=64 --frames=3"
MIB = 1 << 20
# What lavapipe needs then doesn't depend on the machine.
SMALL_DRIVER = {"LP_NUM_THREADS": "2", "MESA_SHADER_CACHE_DISABLE": "true"}

# Sets a limit to what it already uses plus some room, opens a run, and then takes most of that room itself.
LIMITED_PROGRAM = r"""
#include <fcntl.h>
#include <shaderlog.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

int main(int argc, char** argv) {
  const char kind = argv[1][0];
  const long room = atol(argv[2]);
  long size, data;
  FILE* statm = fopen("/proc/self/statm", "r");
  if (fscanf(statm, "%ld %*d %*d %*d %*d %ld", &size, &data) != 2 || fclose(statm) != 0) return 2;
  const long used = kind == 'v' ? size * getpagesize() : kind == 'd' ? data * getpagesize() : kind == 'n' ? 3 : 0;
  const struct rlimit limit = {used + room, used + room};
  const int resource = kind == 'v' ? RLIMIT_AS : kind == 'd' ? RLIMIT_DATA : kind == 'n' ? RLIMIT_NOFILE
                     : kind == 'u' ? RLIMIT_NPROC : RLIMIT_MEMLOCK;
  if (setrlimit(resource, &limit) != 0) return 2;
  if ((kind == 'u' || kind == 'l') && getuid() == 0 && setuid(65534) != 0) return 2;  /* Root is exempt. */
  if (kind == 'l' && mlockall(MCL_FUTURE) != 0) return 2;

  shaderlog_agent* agent;
  if (shaderlog_open("abacus", &agent) == SHADERLOG_OK) shaderlog_message(agent, SHADERLOG_INFO, "captured");

  for (long i = 0; kind == 'n' && i < room * 3 / 4; ++i) {
    if (open("/dev/null", O_RDONLY) < 0) return 1;
  }
  if (kind == 'n' || kind == 'u') return 0;
  const int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
  return mmap(0, kind == 'l' ? room / 4 : room / 10 * 7, PROT_WRITE, flags, -1, 0) == MAP_FAILED;
}
"""


def limited(box, limit, line=HELLO, status=0):
    return box.run(["prlimit", limit, *vkplay(line)], env=SMALL_DRIVER, status=status)


@pytest.fixture
def limited_program(box):
    source, program = box.folder / "limited.c", box.folder / "limited"
    source.write_text(LIMITED_PROGRAM)
    box.call(["cc", source, "-o", program, f"-I{SOURCE}/agent/include", f"-L{BUILD}/lib", f"-Wl,-rpath,{BUILD}/lib",
              "-lshaderlog"])
    return program


@pytest.mark.parametrize("limit, notice", [
    (f"--fsize={500000 << 10}", "'ulimit -f' has shrunk log memory from 256M to 128M;"),
    (f"--fsize={24 * MIB}", "log memory from 256M to 1M, and the outbox from 64M to 16M;"),
    (f"--as={2560 * MIB}", "'ulimit -v' has shrunk log memory"),
    (f"--data={1024 * MIB}", "'ulimit -d' has shrunk log memory")])
def test_buffers_shrink(box, limit, notice):
    result = limited(box, limit)
    assert notice in result.stderr
    assert checksum(result.stdout) == checksum(box.call(vkplay(HELLO)).stdout)
    assert (box.last_run()["records"], box.last_run()["complete"]) == (3072, True)


@pytest.mark.parametrize("limit", [f"--fsize={500000 << 10}", f"--as={2560 * MIB}", "--nofile=64"])
def test_the_launcher_and_its_daemon_work_under_the_limit_too(box, limit):
    box.call(["prlimit", limit, SHADERLOG, "run", "--fail-on", "loss", "--", *vkplay(HELLO)], env=SMALL_DRIVER)
    assert box.count() == 3072


def test_the_buffers_take_no_room_in_a_core_file(box):
    box.start_daemon()
    program = HeldProgram(box, "hello.spv --frames=99", env=box.layer_env())
    program.play(1)
    flags = re.findall(r"/memfd:shaderlog .*?VmFlags:(.*?)\n", Path(f"/proc/{program.pid}/smaps").read_text(), re.S)
    assert flags and all("dd" in each.split() for each in flags)


def test_last_words_are_read_from_shrunken_buffers(box):
    limited(box, f"--fsize={24 * MIB}", f"{HELLO} --die=kill", status=137)
    assert (box.last_run()["records"], box.last_run()["state"]) == (3072, "crashed")


@pytest.mark.parametrize("limit", [f"--stack={256 << 10}", "--memlock=0", "--nofile=16"])
def test_limits_that_capture_fits_in(box, limit):
    limited(box, limit)
    assert (box.last_run()["records"], box.last_run()["notices"]) == (3072, [])


@pytest.mark.parametrize("kind, rooms", [("v", [16 * MIB, 600 * MIB, 1200 * MIB, 4800 * MIB]),
                                         ("d", [16 * MIB, 256 * MIB]), ("n", [2, 8, 12])])
def test_the_program_keeps_most_of_what_a_limit_leaves(box, limited_program, kind, rooms):
    is_captured = []
    for room in rooms:
        before = box.count("--run", "all")
        result = box.run([limited_program, kind, room])
        is_captured.append(box.count("--run", "all") > before)
        assert is_captured[-1] or f"capture is off for this device: 'ulimit -{kind}'" in result.stderr
    assert not is_captured[0] and is_captured[-1]


@pytest.mark.parametrize("kind, room", [("u", 0), ("u", 2), ("l", 64 << 10)])
def test_capture_turns_off(box, limited_program, kind, room):
    result = box.call([limited_program, kind, room])
    assert re.search(f"capture is off for this device: .*'ulimit -{kind}'", result.stderr)


def test_threads_with_tiny_stacks_turn_capture_off(box, limited_program):
    result = box.call(["prlimit", f"--stack={64 << 10}", limited_program, "n", 100])
    assert "capture is off for this device: 'ulimit -s'" in result.stderr


def test_a_notice_past_the_size_limit_of_stderr_raises_no_signal(box, limited_program):
    box.call(["sh", "-c", f'ulimit -f 0; exec "$0" n 100 2>{box.folder}/stderr', limited_program])
