"""What pin.py and the tests share: how the CLI is asked, and when a later answer is as good as the released one."""

import contextlib
import difflib
import json
import re
import shlex
import subprocess

from clickhouse import Server
from harness import SHADERLOG, TIMEOUT


def ask(box, command):
    """Runs `shaderlog COMMAND`. Unlike Sandbox.cli, it keeps the carriage returns of CSV."""
    result = subprocess.run([SHADERLOG, *shlex.split(command)], env=box.env | {"TZ": "UTC"}, cwd=box.folder,
                            stdin=subprocess.DEVNULL, capture_output=True, timeout=TIMEOUT)
    return {"status": result.returncode,
            "stdout": result.stdout.decode().splitlines(keepends=True),
            "stderr": result.stderr.decode().splitlines(keepends=True)}


def released_part(value, released):
    """A JSON value without the fields that were added after the release, at any depth."""
    if isinstance(value, dict) and isinstance(released, dict):
        return {name: released_part(value[name], released[name]) for name in released if name in value}
    if isinstance(value, list) and isinstance(released, list):
        return [*map(released_part, value, released), *value[len(released):]]
    return value


def transcript(command, answer, released):
    """The lines of an answer that must not change. JSON is compared as text, in which 1, 1.0 and true differ."""
    stdout = answer["stdout"]
    if "-o json" in command:
        objects = released_part([*map(json.loads, stdout)], [*map(json.loads, released["stdout"])])
        stdout = [json.dumps(item) + "\n" for item in objects]
    return [*stdout, *(f"stderr: {line}" for line in answer["stderr"]), f"status: {answer['status']}\n"]


def difference(command, answer, released):
    """A diff from the released answer, which is empty if the answer is as good."""
    return "".join(difflib.unified_diff(transcript(command, released, released), transcript(command, answer, released),
                                        f"released: shaderlog {command}", "this build", n=1))


def without_cursors(answer):
    """A cursor names a store and a position in it, so an imported record has a new one."""
    return answer | {"stdout": [re.sub(r"\b[0-9a-f]{16}-\d+\b", "CURSOR", line) for line in answer["stdout"]]}


@contextlib.contextmanager
def forwarding(box):
    """Starts a ClickHouse server, and yields the command that forwards to it with the cursor in `forward.cursor`.

    A cursor holds a hash of the URL, and the server's port varies. So the URL is fixed, and the server is its proxy.
    """
    with contextlib.closing(Server(box.folder / "clickhouse")) as server:
        server.start()
        box.env.update(http_proxy=server.url, no_proxy="", NO_PROXY="")
        yield "forward --clickhouse http://clickhouse.invalid:8123 --cursor-file forward.cursor"
