import contextlib
import os
import subprocess
import tempfile
from pathlib import Path

import pytest

from clickhouse import Client
from fleet_support import fleet, proxy  # noqa: F401
from harness import Sandbox


class Engine(Client):
    """chDB, behind server.js."""

    def __init__(self, folder):
        self.process = subprocess.Popen(["node", Path(__file__).with_name("server.js"), folder], text=True,
                                        stdout=subprocess.PIPE, env={"TZ": "UTC", "PATH": os.environ["PATH"]})
        super().__init__(int(self.process.stdout.readline()))

    def close(self):
        self.process.kill()
        self.process.communicate()


@pytest.fixture(scope="session")
def clickhouse():
    with tempfile.TemporaryDirectory(prefix="shaderlog-test-") as folder, contextlib.closing(Engine(folder)) as engine:
        yield engine


@pytest.fixture
def box():
    with tempfile.TemporaryDirectory(prefix="shaderlog-test-") as folder:
        with contextlib.closing(Sandbox(Path(folder))) as sandbox:
            yield sandbox
