"""What the tests of `shaderlog forward` share."""

import tempfile

import pytest

from clickhouse import Proxy, Server
from harness import SHADERLOG, wait_until


class Forwarder:
    """`shaderlog forward` in the background."""

    def __init__(self, box, words, env):
        self.log = box.folder / f"forwarder{len(box.processes)}.log"
        with open(self.log, "w") as log:
            self.process = box.start([SHADERLOG, *words], stderr=log, env=env)

    def said(self):
        return self.log.read_text(errors="replace")

    def wait_until(self, condition, what):
        def holds():
            has_ended = self.process.poll() is not None
            result = condition()
            assert result or not has_ended, self.said()
            return result
        return wait_until(holds, what)

    def wait_to_say(self, text):
        self.wait_until(lambda: text in self.said(), f"the forwarder says '{text}'")

    def kill(self):
        self.process.kill()
        self.process.wait()


class Fleet:
    """A sandbox, and a server with none of our tables."""

    def __init__(self, box, server):
        self.box = box
        self.server = server
        box.env["no_proxy"] = "*"

    def forward(self, *flags, to=None, **options):
        """Returns what it said."""
        result = self.box.cli("forward", "--clickhouse", (to or self.server).url, *flags, **options)
        assert result.stdout == ""
        return result.stderr

    def start(self, *flags, to=None, env=None):
        return Forwarder(self.box, ["forward", "--clickhouse", (to or self.server).url, *flags], env)

    def follow(self, *flags, **options):
        return self.start("--follow", "--interval=20ms", *flags, **options)

    def make_tables(self):
        """While the store is still empty."""
        self.forward()

    def forbid_merges(self):
        """So that a copy of a record shows: the server's own removal of them is only the second line."""
        self.make_tables()
        self.server.execute("RENAME TABLE shaderlog.records TO shaderlog.original")
        self.server.execute("CREATE TABLE shaderlog.records AS shaderlog.original "
                            "ENGINE = MergeTree ORDER BY (run_uuid, dispatch, thread)")

    def runs(self):
        return self.server.rows("SELECT * FROM shaderlog.runs FINAL ORDER BY updated_us")

    def states(self):
        return {run["run"]: run["state"] for run in self.runs()}

    def count(self):
        return int(self.server.execute("SELECT count() FROM shaderlog.records"))

    def assert_each_once(self, count):
        query = "SELECT count(), uniqExact(run_uuid, position) FROM shaderlog.records"
        assert self.server.values(query) == [(count, count)]


@pytest.fixture(scope="session")
def clickhouse():
    with tempfile.TemporaryDirectory(prefix="shaderlog-test-") as folder:
        server = Server(folder)
        try:
            server.start()
            yield server
        finally:
            server.close()


@pytest.fixture
def fleet(clickhouse, box):
    if clickhouse.process.poll() is not None:
        clickhouse.start()
    clickhouse.execute("DROP DATABASE IF EXISTS shaderlog")
    return Fleet(box, clickhouse)


@pytest.fixture
def proxy(clickhouse):
    with Proxy(clickhouse) as proxy:
        yield proxy
