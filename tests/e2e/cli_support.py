"""What the tests of the CLI share."""

import os
import pty
import subprocess
import termios
import time

HELLO, HELLO_RECORDS = "hello.spv --groups=3,2,2 --commands=4 --frames=2", 1536
PAINT = "paint.vert.spv paint.frag.spv --draw=5,4 --draw-instances=2"
PANIC = "panic.spv --groups=16"
# Many times what a pipe holds as text, and what 64K of log memory holds.
SMALL_FLOOD, SMALL_FLOOD_RECORDS = "flood.spv --groups=1024", 1 << 16
PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}


def compile_shader(box, body):
    source = box.folder / "own.comp"
    source.write_text(f"#version 450\n#extension GL_EXT_debug_printf : require\nvoid main() {{ {body} }}\n")
    box.call(["glslangValidator", "-V", "-g", source.name, "-o", "own.spv"], cwd=box.folder)
    return box.folder / "own.spv"


def daemon_pid(box):
    return box.json("status")[0]["pid"]


class Terminal:
    """Starts a command on a pseudo-terminal that is its controlling one. It has no pager unless `env` names one."""

    def __init__(self, box, *command, env=None, columns=0, rows=0):
        self.master, slave = pty.openpty()
        termios.tcsetwinsize(slave, (rows, columns))
        env = {"TERM": "xterm", "NO_COLOR": "", "PAGER": ""} | (env or {})
        self.process = box.start(["setsid", "--ctty", "--wait", *command], stdin=slave, stdout=slave,
                                 stderr=slave, env=env)
        os.close(slave)

    def read(self, until=None, pause=0):
        """Reads up to some text, or else to the end."""
        seen = bytearray()
        while not (until and until.encode() in seen):
            try:
                seen += os.read(self.master, 4096)
            except OSError:  # How a terminal with no users ends.
                os.close(self.master)
                assert not until, f"the terminal never showed '{until}': {seen.decode()}"
                break
            time.sleep(pause)
        return seen.decode().replace("\r\n", "\n")
