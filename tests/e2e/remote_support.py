"""Several machines on one: each has its own daemon, store and configuration, and may have its own network."""

import contextlib
import random
import shutil
import socket
import ssl
import struct
import subprocess

from harness import TIMEOUT, Sandbox


class Machine(Sandbox):
    def __init__(self, folder):
        folder.mkdir()
        super().__init__(folder)
        self.config = folder / "config/shaderlog"
        self.config.mkdir(parents=True, mode=0o700)
        self.env["XDG_CONFIG_HOME"] = str(self.config.parent)
        del self.env["SHADERLOG_CONFIG"]
        self.prefix = []  # What enters its namespaces.

    def call(self, command, *rest, **options):
        return super().call([*self.prefix, *command], *rest, **options)

    def start(self, command, *rest, **options):
        return super().start([*self.prefix, *command], *rest, **options)

    def local(self, *words):
        return self.json("--address", "local", *words)

    def backlog(self):
        (relay,) = self.local("status")[0]["relays"]
        return relay

    def close(self):
        self.prefix = []
        self.env.pop("SHADERLOG_ADDRESS", None)
        super().close()


class Server(Machine):
    def __init__(self, folder):
        super().__init__(folder)
        # An address of its own, so that its port is still free when it starts again.
        self.host = "127.{}.{}.{}".format(*(random.SystemRandom().randint(1, 254) for _ in range(3)))
        self.port = 0
        self.daemon = None

    @property
    def address(self):
        return f"{self.host}:{self.port}"

    def certify(self, *flags):
        self.cli("credentials", "--renew", *(flags or ("--host", self.host)))

    def token(self, use):
        return (self.config / f"{use}.token").read_text().strip()

    def up(self):
        self.daemon = self.start_daemon("--listen", self.address)
        self.port = int(self.json("status")[0]["listen"].split(":")[1])

    def kill(self):
        self.daemon.kill()
        self.daemon.wait()

    def enrol(self, machine, use):
        """As `shaderlog credentials` says to."""
        for name in ("server.crt", f"{use}.token"):
            shutil.copy(self.config / name, machine.config)
        machine.env["SHADERLOG_ADDRESS"] = self.address

    def connect(self):
        return socket.create_connection((self.host, self.port), timeout=TIMEOUT)

    @contextlib.contextmanager
    def secured(self):
        context = ssl.create_default_context(cafile=self.config / "server.crt")
        with context.wrap_socket(self.connect(), server_hostname=self.host) as connection:
            yield Wire(connection)


class Wire:
    """Enough of the protocol to send what the CLI wouldn't."""

    def __init__(self, connection):
        self.connection = connection
        self.reader = connection.makefile("rb")

    @staticmethod
    def field(number, value):
        """A number below 128, or bytes."""
        def varint(n):
            return bytes([n]) if n < 128 else bytes([n & 127 | 128]) + varint(n >> 7)

        return varint(number << 3) + varint(value) if isinstance(value, int) else (
            varint(number << 3 | 2) + varint(len(value)) + value)

    def receive(self):
        return self.reader.read(struct.unpack("<I", self.reader.read(4))[0])

    def ask(self, message):
        self.connection.sendall(struct.pack("<I", len(message)) + message)
        return self.receive()

    def greet(self, token, access, protocol=1):
        return self.ask(self.field(1, protocol) + self.field(5, token.encode()) + self.field(6, access))


def wire_up(server, client):
    """Gives each a network and a name of its own, and joins them by a cable whose client's end is `cable`.
    The namespaces have no names, and go with their last processes."""
    may_unshare = client.call(["unshare", "--net", "--uts", "true"], status=None).returncode == 0
    enter = ["nsenter", "--net", "--uts", *([] if may_unshare else ["--user", "--preserve-credentials"])]

    def isolate(machine, name, *flags):
        script = f"hostname {name} && ip link set lo up && echo ready && exec sleep infinity"
        holder = machine.start(["unshare", *flags, "--net", "--uts", "sh", "-c", script], stdout=subprocess.PIPE)
        assert holder.stdout.readline() == "ready\n", "this test needs root or user namespaces"
        machine.prefix = [*enter, "--target", holder.pid]
        return holder.pid

    for machine in (server, client):
        machine.env["PATH"] += ":/usr/sbin:/sbin"
    server_pid = isolate(server, "logs", *([] if may_unshare else ["--map-root-user"]))
    client.prefix = server.prefix  # To share its user namespace.
    isolate(client, "gpu-box")
    client.call(["ip", "link", "add", "cable", "type", "veth", "peer", "name", "cable", "netns", server_pid])
    for machine, host in ((server, "192.0.2.1"), (client, "192.0.2.2")):
        machine.call(["ip", "address", "add", f"{host}/24", "dev", "cable"])
        machine.call(["ip", "link", "set", "cable", "up"])
    server.host = "192.0.2.1"
