"""A ClickHouse server of a test's own, and a proxy that can fail between it and the forwarder."""

import contextlib
import http.client
import http.server
import json
import os
import re
import socket
import subprocess
import threading
from pathlib import Path

from harness import TIMEOUT, wait_until

PASSWORD = "s3cr:et &é"

CONFIG = """<yandex>
  <logger><level>warning</level><console>1</console></logger>
  <listen_host>127.0.0.1</listen_host> <http_port>{port}</http_port> <tcp_port>{native_port}</tcp_port>
  <path>{folder}/data/</path> <users_config>users.xml</users_config>
  <mark_cache_size>5368709120</mark_cache_size> <keep_alive_timeout>60</keep_alive_timeout>
  <remote_servers><fleet>{shards}</fleet></remote_servers>
</yandex>"""
SHARD = "<shard><replica><host>127.0.0.1</host><port>{}</port></replica></shard>"
USER = """<{0}><password>{1}</password><profile>{2}</profile><quota>default</quota>
  <networks><ip>127.0.0.1</ip></networks></{0}>"""
USERS = f"""<yandex>
  <profiles><default/><reading><readonly>1</readonly></reading></profiles> <quotas><default/></quotas>
  <users>{USER.format("default", "", "default")} {USER.format("reader", "", "reading")}
    {USER.format("farm", PASSWORD.replace("&", "&amp;"), "default")}</users>
</yandex>"""


def reserve_port():
    """A socket that keeps a port from everyone but a server that names it. Until one does, it refuses."""
    holder = socket.socket()
    holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    holder.bind(("127.0.0.1", 0))
    return holder


def post(port, path, body, headers=None):
    with contextlib.closing(http.client.HTTPConnection("127.0.0.1", port, timeout=TIMEOUT)) as connection:
        connection.request("POST", path, body, headers or {})
        response = connection.getresponse()
        return response.status, response.read()


class Client:
    """Sends statements to the HTTP interface on a port."""

    def __init__(self, port):
        self.port = port
        self.url = f"http://127.0.0.1:{port}"

    def execute(self, statement):
        status, body = post(self.port, "/?output_format_json_quote_64bit_integers=0", statement.encode())
        assert status == 200, body
        return body.decode(errors="replace")

    def rows(self, query):
        def parse_int(text):
            return -0.0 if text == "-0" else int(text)  # The server writes a whole float with no point.

        lines = self.execute(f"{query} FORMAT JSONEachRow").split("\n")[:-1]
        return [json.loads(line, parse_int=parse_int) for line in lines]

    def values(self, query):
        return [tuple(row.values()) for row in self.rows(query)]


class Server(Client):
    """It keeps its ports and its data when it is killed and started again."""

    def __init__(self, folder):
        self.folder = Path(folder)
        self.holders = [reserve_port(), reserve_port()]
        port, self.native_port = (holder.getsockname()[1] for holder in self.holders)
        super().__init__(port)
        self.process = None

    def start(self, shards=()):
        self.folder.mkdir(exist_ok=True)
        (self.folder / "users.xml").write_text(USERS, encoding="utf-8")
        (self.folder / "config.xml").write_text(CONFIG.format(
            **vars(self), shards="".join(SHARD.format(shard.native_port) for shard in shards or [self])))
        with open(self.folder / "log", "a") as log:
            self.process = subprocess.Popen(["/usr/sbin/clickhouse-server", "--config-file=config.xml"],
                                            cwd=self.folder, stdout=log, stderr=log, env={"TZ": "UTC"})
        wait_until(self._answers, "ClickHouse answers")

    def _answers(self):
        assert self.process.poll() is None, (self.folder / "log").read_text()
        with contextlib.suppress(ConnectionError):
            return post(self.port, "/", b"SELECT 1")[0] == 200

    def kill(self):
        if self.process:
            self.process.kill()
            self.process.wait()

    def close(self):
        self.kill()
        for holder in self.holders:
            holder.close()

    def cpu_seconds(self):
        user, system = Path(f"/proc/{self.process.pid}/stat").read_text().rsplit(")", 1)[1].split()[11:13]
        return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


class Exchange(http.server.BaseHTTPRequestHandler):
    """One connection to the proxy. A fault gets it with `body` read, and the forwarder is cut off afterwards."""
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        size = int(self.headers["Content-Length"])
        self.body = self.rfile.read(size)
        is_batch = re.search(r"INSERT.*\.records", self.path)
        if is_batch:
            self.server.batches.append(size)
        fault = is_batch and self.server.faults.pop(len(self.server.batches), None) or self.server.always
        if fault:
            self.close_connection = True
            fault(self)
        else:
            self.answer(*self.pass_on())

    def pass_on(self):
        try:
            return post(self.server.target.port, self.path, self.body, self.headers)
        except (OSError, http.client.HTTPException):
            return 502, b"Bad gateway"

    def pass_on_part(self, size):
        """Returns the connection, on which the server awaits the rest of the body."""
        connection = http.client.HTTPConnection("127.0.0.1", self.server.target.port, timeout=TIMEOUT)
        connection.request("POST", self.path, self.body[:size], self.headers)
        return connection

    def answer(self, status, body):
        self.send_response(status)
        self.send_header("Content-Length", len(body))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


class Proxy(http.server.ThreadingHTTPServer):
    """`faults` has what to do with the Nth batch of records, counting from 1, and `always` with every request."""

    def __init__(self, target, tls=None):
        super().__init__(("127.0.0.1", 0), Exchange)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_port}"
        self.target = target
        self.faults = {}
        self.always = None
        self.batches = []
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()
