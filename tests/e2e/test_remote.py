"""Programs on one machine, the store on a second, and the person on a third."""

import contextlib
import json
import os
import signal
import socket
import struct
from collections import Counter
from pathlib import Path

import pytest

from cli_support import HELLO, HELLO_RECORDS, PAINT, PIPES
from harness import BUILD, SHADERLOG, SHADERLOGD, TIMEOUT, vkplay, wait_until
from probe_support import compile_shader
from remote_support import Machine, Server, Wire, wire_up

ENDLESS = "hello.spv --groups=2 --fps=100 --frames=999999"
READ, WRITE = 0, 1


@pytest.fixture
def server(box):
    with contextlib.closing(Server(box.folder / "server")) as machine:
        yield machine


@pytest.fixture
def gpu(box):
    with contextlib.closing(Machine(box.folder / "gpu")) as machine:
        yield machine


@pytest.fixture
def laptop(box):
    with contextlib.closing(Machine(box.folder / "laptop")) as machine:
        yield machine


@pytest.fixture
def linked(server, gpu, laptop):
    server.certify()
    server.up()
    server.enrol(gpu, "write")
    server.enrol(laptop, "read")


def contents(read, run):
    """All that can be listed of a run, without what depends on the store that it is in. A run's signal is learnt
    only after its end has been relayed."""
    return {command: [{name: value for name, value in item.items() if name not in ("run", "cursor", "signal")}
                      for item in read(command, "--run", str(run))]
            for command in ("runs", "query", "dispatches", "shaders", "sites")}


def start_endless(gpu):
    process = gpu.start([SHADERLOG, "run", "--quiet", "--", *vkplay(ENDLESS)], **PIPES)
    wait_until(lambda: (runs := gpu.local("runs")) and runs[0]["records"], "the program logs")
    return process


def end_endless(gpu, process):
    os.kill(gpu.local("runs")[0]["pid"], signal.SIGKILL)
    process.communicate(timeout=TIMEOUT)
    gpu.cli("relay", "--wait")


# ---- The main job ----

@pytest.mark.asan
@pytest.mark.tsan
def test_runs_arrive_whole_and_can_be_read_from_afar(linked, server, gpu, laptop):
    gpu.run(vkplay("hello.spv"), "--address", "local")
    assert f"run 2 is run 1 at {server.address}" in gpu.run(vkplay(HELLO), "--fail-on", "loss").stderr
    gpu.run(vkplay(PAINT))
    gpu.run(vkplay("flood.spv --groups=256"), "--buffer-size", "64K")

    runs = laptop.json("runs")
    assert [run["host"] for run in runs] == [socket.gethostname()] * 3
    assert socket.gethostname() in laptop.cli("runs").stdout
    assert runs[0]["records"] == HELLO_RECORDS and all(run["complete"] for run in runs)
    assert runs[2]["lost"]["gpu"] > 0 and runs[2]["records"] + runs[2]["lost"]["gpu"] == 256 * 64
    for run in (1, 2, 3):
        assert contents(laptop.json, run) == contents(gpu.local, run + 1)
    assert laptop.count("--run", "2", "--where", "depth == 0 && primitive == 0") == 40
    assert laptop.cli("stats", "--run", "1").stdout == server.cli("stats", "--run", "1").stdout
    assert laptop.json("status")[0]["listen"] == server.address
    laptop.cli("export", "--run", "1", laptop.folder / "saved")
    assert not laptop.data_dir.exists()
    laptop.cli("import", "--address", "local", laptop.folder / "saved")
    assert contents(laptop.local, 1)["query"] == contents(server.json, 1)["query"]


@pytest.mark.tsan
def test_a_remote_tail_outlives_the_server(linked, server, gpu, laptop):
    gpu.run(vkplay("hello.spv --groups=1"))
    tail = laptop.start([SHADERLOG, "tail", "-n", "99", "-o", "json"], **PIPES)

    def next_run():
        records = [json.loads(tail.stdout.readline()) for _ in range(16)]
        return [(record["run"], record["thread"]) for record in records]

    assert next_run() == [(1, thread) for thread in range(16)]
    server.kill()
    server.up()
    gpu.run(vkplay("hello.spv --groups=1"))
    assert next_run() == [(2, thread) for thread in range(16)]


@pytest.mark.tsan
def test_a_program_started_without_run_is_relayed(linked, server, gpu):
    gpu.start_daemon()
    gpu.call(vkplay(HELLO), env=gpu.layer_env())
    wait_until(lambda: [run["complete"] for run in server.json("runs")] == [True], "the run arrives")
    assert server.count() == HELLO_RECORDS


@pytest.mark.tsan
def test_a_server_may_be_given_its_own_address(linked, server):
    server.run(vkplay(HELLO), "--address", server.address, "--fail-on", "loss")
    assert server.count("--run", "all") == HELLO_RECORDS


@pytest.mark.tsan
def test_changes_of_filter_are_relayed_and_made_only_at_the_source(linked, server, gpu):
    program = start_endless(gpu)
    gpu.cli("set", "--address", "local", "--thread", "3")
    wait_until(lambda: any("filters" in run for run in server.json("runs")), "the change arrives")
    assert "on that machine" in server.cli("set", "--off", status=1).stderr
    end_endless(gpu, program)
    assert contents(server.json, 1) == contents(gpu.local, 1)


def test_a_server_s_runs_can_be_forwarded_from_afar(linked, gpu, laptop, fleet):
    gpu.run(vkplay(HELLO), "--fail-on", "loss")
    laptop.cli("forward", "--clickhouse", fleet.server.url, env={"no_proxy": "*"})
    fleet.assert_each_once(HELLO_RECORDS)


# ---- Outages ----

@pytest.mark.tsan
def test_the_backlog_shows_and_survives_both_daemons(linked, server, gpu):
    server.kill()
    said = gpu.run(vkplay(HELLO)).stderr
    assert f"can't reach the server at {server.address}: Connection refused" in said
    assert "1,536 records of 1 run" in said
    assert "--fail-on loss" in gpu.run(vkplay(HELLO), "--fail-on", "loss", status=1).stderr
    assert "3,072 records of 2 runs to send" in gpu.cli("status").stdout
    assert "has yet to reach" in gpu.cli("delete", "--address", "local", "--run", "1", status=1).stderr
    assert json.loads(gpu.cli("relay", "-o", "json", status=1).stdout)["state"] == "down"

    del gpu.env["SHADERLOG_ADDRESS"]
    (gpu.config / "write.token").unlink()
    gpu.cli("daemon", "stop")
    daemon = gpu.start_daemon()
    assert gpu.backlog()["records"] == 2 * HELLO_RECORDS
    server.up()
    wait_until(lambda: gpu.backlog()["runs"] == 0, "the backlog is sent")
    assert [(run["records"], run["complete"]) for run in server.json("runs")] == [(HELLO_RECORDS, True)] * 2

    server.cli("delete", "--run", "1")
    daemon.kill()
    daemon.wait()
    gpu.cli("relay", "--wait")
    assert [run["run"] for run in server.json("runs")] == [2]


@pytest.mark.tsan
def test_a_damaged_memory_of_deliveries_doubles_nothing(linked, server, gpu):
    gpu.run(vkplay(HELLO), "--fail-on", "loss")
    gpu.cli("daemon", "stop", "--address", "local")
    (gpu.data_dir / "relay.sqlite").write_bytes(b"junk" * 4096)
    gpu.cli("relay", "--wait")
    assert server.count("--run", "all") == HELLO_RECORDS


@pytest.mark.tsan
def test_relaying_goes_on_when_deliveries_can_t_be_saved(linked, gpu):
    gpu.data_dir.mkdir(mode=0o700)
    (gpu.data_dir / "relay.sqlite").mkdir()
    gpu.run(vkplay(HELLO), "--fail-on", "loss")
    assert "/relay.sqlite: Is a directory; relaying goes on" in (gpu.data_dir / "daemon.log").read_text()


@pytest.mark.tsan
def test_waiting_covers_a_run_whose_end_the_daemon_has_yet_to_notice(linked, server, gpu):
    gpu.start_daemon()
    program = gpu.start(vkplay(ENDLESS), env=gpu.layer_env(), **PIPES)
    wait_until(lambda: (runs := gpu.local("runs")) and runs[0]["records"], "the program logs")
    gpu.cli("daemon", "stop", "--address", "local")
    program.kill()
    program.wait()
    gpu.cli("relay", "--wait")
    assert [(run["state"], run["records"]) for run in server.json("runs")] == [
        ("crashed", gpu.local("runs")[0]["records"])]


@pytest.mark.tsan
def test_a_backlog_keeps_the_daemon_alive_until_it_is_given_up(linked, server, gpu, laptop):
    server.kill()
    gpu.run(vkplay(HELLO))
    gpu.cli("daemon", "stop", "--address", "local")
    daemon = gpu.start_daemon("--idle-exit", "1ms")
    # A daemon with no backlog, which starts later and may idle for longer, shows when this one would have gone.
    laptop.call([SHADERLOGD, "--idle-exit", "1100ms"])
    assert daemon.poll() is None
    gpu.cli("relay", "--forget")
    assert daemon.wait(TIMEOUT) == 0
    assert gpu.local("runs")[0]["records"] == HELLO_RECORDS and "relays" not in gpu.local("status")[0]


def test_what_is_evicted_before_its_turn_counts_as_lost(linked, server, gpu):
    # Noise can't be compressed, so at 32 bytes each these records are 80 MiB.
    emitted, noise = 10 << 18, compile_shader(gpu, """
        layout(push_constant) uniform Push { uint command, frame; };
        uvec4 Mix(uvec4 x) { x = (x ^ x >> 16) * 0x85EBCA6Bu; x = (x ^ x >> 13) * 0xC2B2AE35u; return x ^ x >> 16; }
        void main() {
          uvec4 words = Mix(4 * (gl_GlobalInvocationID.x + (frame << 18)) + uvec4(0, 1, 2, 3));
          debugPrintfEXT("%v4u %v4u", words, Mix(words));
        }""", size="local_size_x = 64")
    server.kill()
    gpu.run(vkplay(f"{noise} --groups=4096 --frames=10"), env={"SHADERLOG_MAX_SIZE": "64M"})
    server.up()
    gpu.cli("relay", "--wait")
    (there,), (here,) = server.json("runs"), gpu.local("runs")
    assert there["records"] == server.count() and 0 < there["lost"]["daemon"] <= here["evicted"]
    assert there["records"] + sum(there["lost"].values()) == emitted
    assert "evicted before it could relay them" in str(there["notices"])


@pytest.mark.tsan
def test_cutting_the_cable_between_namespaces_loses_and_doubles_nothing(server, gpu):
    wire_up(server, gpu)
    server.certify("--valid-for", "1d")  # It finds the cable's address by itself.
    server.up()
    server.enrol(gpu, "write")
    daemon = gpu.start_daemon()
    program = start_endless(gpu)

    def await_server():
        records = gpu.local("runs")[0]["records"]
        wait_until(lambda: (runs := server.json("runs")) and runs[0]["records"] > records, "the server catches up")

    @contextlib.contextmanager
    def cut():
        await_server()
        server.call(["ip", "link", "set", "cable", "down"])
        wait_until(lambda: gpu.backlog()["records"] > 1000, "records pile up")
        yield
        assert server.json("runs")[0]["state"] == "running"
        server.call(["ip", "link", "set", "cable", "up"])

    with cut():
        pass
    with cut():
        server.kill()
        server.up()
    with cut():
        daemon.kill()
        daemon.wait()
        gpu.start_daemon()
    await_server()
    end_endless(gpu, program)

    arrived = contents(server.json, 1)
    assert arrived == contents(gpu.local, 1)
    assert arrived["runs"][0]["host"] == "gpu-box" and not any(arrived["runs"][0]["lost"].values())
    seen = Counter((record["dispatch"], record["thread"]) for record in arrived["query"])
    finished = range(max(dispatch for dispatch, _ in seen))
    assert set(seen.values()) == {1}
    assert all((dispatch, thread) in seen for dispatch in finished for thread in range(32))


# ---- Trust ----

@pytest.mark.tsan
def test_wrong_tokens_are_named_and_the_records_wait_for_a_right_one(linked, server, gpu, laptop):
    wrong = {"SHADERLOG_TOKEN": "x" * 64}
    assert "the token is wrong" in laptop.cli("runs", env=wrong, status=1).stderr
    assert "is for writing, and this needs the one for reading" in laptop.cli(
        "runs", env={"SHADERLOG_TOKEN_FILE": str(gpu.config / "write.token")}, status=1).stderr
    assert "no token for reading" in gpu.cli("query", status=2).stderr
    assert "no token for writing" in laptop.run(["true"], status=2).stderr
    assert "isn't a token" in laptop.cli("runs", env={"SHADERLOG_TOKEN": "short"}, status=2).stderr

    assert gpu.run(vkplay(HELLO), env=wrong).stderr.count("the token is wrong") == 1
    assert "is for reading" in gpu.run(vkplay(HELLO), env={"SHADERLOG_TOKEN": server.token("read")}).stderr
    assert server.json("runs") == []
    gpu.cli("relay", "--wait")
    assert laptop.count("--run", "all") == 2 * HELLO_RECORDS


@pytest.mark.parametrize("fault, named", [
    ("stranger", "isn't trusted"), ("none", "isn't trusted"), ("expired", "expired on 2"),
    ("misnamed", "is only for other.example, localhost")])
def test_a_server_with_a_bad_certificate_gets_no_token(server, gpu, laptop, fault, named):
    server.certify("--host", "other.example" if fault == "misnamed" else server.host,
                   "--valid-for", "1ms" if fault == "expired" else "1d")
    server.up()
    if fault == "stranger":
        server.certify()  # The running server keeps the one before.
    for machine, use in ((gpu, "write"), (laptop, "read")):
        server.enrol(machine, use)
        if fault == "none":
            (machine.config / "server.crt").unlink()
    said = f"refusing the server at {server.address}: its certificate {named}"
    assert said in laptop.cli("runs", status=1).stderr
    assert said in gpu.run(vkplay("hello.spv")).stderr
    assert server.json("runs") == []


def test_a_certificate_from_an_authority_works(server, laptop):
    server.certify()
    new = ["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes"]
    server.call([*new, "-subj", "/CN=authority", "-keyout", "ca.key", "-out", "ca.crt"], cwd=server.config)
    server.call([*new, "-subj", "/CN=logs", "-addext", f"subjectAltName=IP:{server.host}", "-CA", "ca.crt",
                 "-CAkey", "ca.key", "-keyout", "server.key", "-out", "server.crt"], cwd=server.config)
    server.up()
    server.enrol(laptop, "read")
    (laptop.config / "server.crt").unlink()
    for variable in ("SHADERLOG_CA_FILE", "SSL_CERT_FILE"):
        laptop.cli("runs", env={variable: str(server.config / "ca.crt")})


def test_the_program_gets_neither_the_token_nor_tls(linked, server, gpu):
    (gpu.config / "write.token").unlink()
    token = server.token("write")
    environment = gpu.run(["env"], env={"SHADERLOG_TOKEN": token}).stdout
    assert f"SHADERLOG_ADDRESS={server.address}" in environment and token not in environment
    gpu.run(vkplay(HELLO), "--fail-on", "loss")  # The daemon has kept the token.

    daemon = Path(f"/proc/{gpu.local('status')[0]['pid']}")
    for path in (daemon / "cmdline", daemon / "environ", gpu.data_dir / "daemon.log", server.daemon_log):
        assert token.encode() not in path.read_bytes()
    assert (gpu.data_dir / "relay.sqlite").stat().st_mode & 0o077 == 0
    libraries = [path for path in (BUILD / "lib").rglob("*.so") if "shaderlog" in path.name]
    assert libraries
    for library in libraries:
        assert not any(name in library.read_bytes() for name in (b"libssl", b"libcrypto", b"OpenSSL"))


@pytest.mark.parametrize("words", [["runs"], ["run", "--", "env"]])
def test_nothing_that_a_command_starts_gets_a_secret(gpu, words):
    secrets = dict.fromkeys(["SHADERLOG_TOKEN", "SHADERLOG_TOKEN_FILE", "SHADERLOG_CLICKHOUSE_PASSWORD"], "hunter2" * 3)
    shown = gpu.cli(*words, env=secrets | {"SHADERLOG_TOKENS": "kept"}).stdout
    environment = Path(f"/proc/{gpu.json('status')[0]['pid']}/environ").read_text(errors="replace")
    assert "hunter2" not in shown + environment and "SHADERLOG_TOKENS=kept" in environment


@pytest.mark.tsan
def test_a_forgotten_token_leaves_the_disk(linked, server, gpu):
    def is_on_disk():
        return any(server.token("write").encode() in path.read_bytes() for path in gpu.data_dir.glob("relay.sqlite*"))

    gpu.run(vkplay(HELLO), "--fail-on", "loss")
    assert is_on_disk()
    gpu.cli("relay", "--forget")
    assert not is_on_disk()


@pytest.mark.tsan
def test_no_token_changes_or_stops_the_server(linked, server, gpu, laptop):
    gpu.run(vkplay(HELLO), "--fail-on", "loss")
    for line in ("daemon stop", "delete --run 1", "set --off", "import /dev/null"):
        assert "doesn't work on the server" in laptop.cli(*line.split(), status=1).stderr

    field = Wire.field
    every_run = field(1, field(1, b"run") + field(2, b"all"))
    stop, delete = field(8, b""), field(10, every_run)
    with server.secured() as wire:
        wire.greet(server.token("read"), READ)
        for request in (stop, delete, field(9, b"x"), field(13, b""), field(20, b""), field(21, field(2, b"*"))):
            assert b"can't change or stop anything" in wire.ask(request)
    for request in (stop, delete):
        with server.secured() as wire:
            wire.greet(server.token("write"), WRITE)
            assert wire.ask(request).startswith(b"\x0a") and wire.reader.read() == b""  # An error, and the end.
    assert server.daemon.poll() is None and laptop.count() == HELLO_RECORDS


def test_doctor_tries_the_server(linked, server, gpu):
    assert f"{server.address} admits this machine for writing\n" in gpu.cli("doctor").stdout
    assert server.json("runs") == []
    assert "the token is wrong" in gpu.cli("doctor", env={"SHADERLOG_TOKEN": "x" * 64}, status=1).stdout


# ---- Strangers ----

def is_closed(connection):
    try:
        return connection.recv(1) == b""
    except ConnectionResetError:
        return True


@pytest.mark.tsan
def test_silent_connections_crowd_nobody_out_and_time_out(linked, server, gpu, laptop):
    with contextlib.ExitStack() as stack:
        wire = stack.enter_context(server.secured())
        silent = [stack.enter_context(server.connect()) for _ in range(600)]
        gpu.run(vkplay(HELLO), "--fail-on", "loss")
        assert laptop.count() == HELLO_RECORDS
        assert all(map(is_closed, [wire.connection, *silent]))


@pytest.mark.asan
@pytest.mark.tsan
def test_what_a_stranger_may_send_is_small_and_hardly_logged(linked, server, laptop):
    with server.secured() as wire:
        wire.connection.sendall(struct.pack("<I", 5000))
        assert b"over the limit of 4096" in wire.receive()
    with server.secured() as wire:
        assert b"speaks protocol 1" in wire.greet(server.token("read"), READ, protocol=99)
    for _ in range(100):
        with server.connect() as plain:
            plain.sendall(b"GET / HTTP/1.0\r\n\r\n")
            wait_until(lambda connection=plain: is_closed(connection), "it is refused")
    assert laptop.json("runs") == []
    assert 0 < server.daemon_log.read_text().count("refusing") < 20


# ---- Setting up ----

def test_credentials_are_private_and_replaced_only_on_request(server):
    assert "SHADERLOG_ADDRESS=logs.example:7243" in server.cli("credentials", "--host", "Logs.Example").stdout
    before = {path.name: path.read_bytes() for path in server.config.iterdir()}
    assert sorted(before) == ["read.token", "server.crt", "server.key", "write.token"]
    assert all(path.stat().st_mode & 0o077 == 0 for path in server.config.iterdir())
    assert "--renew" in server.cli("credentials", status=1).stderr
    assert "--host" in server.cli("credentials", "--renew", "--host", "a,DNS:b", status=2).stderr
    server.certify()
    assert [name for name in sorted(before) if (server.config / name).read_bytes() != before[name]] == [
        "server.crt", "server.key"]


def test_a_daemon_listens_only_when_told_to_and_fully_equipped(server, laptop):
    def refusal(*flags, status=2):
        return server.call([SHADERLOGD, "--listen", server.address, *flags], status=status).stderr

    assert "'shaderlog credentials' makes them" in refusal()
    server.certify()
    laptop.cli("credentials")
    assert "a token in common" in refusal("--read-token-file", server.config / "write.token")
    assert "unencrypted PEM key" in refusal("--tls-key", laptop.config / "server.key")
    assert "as a PEM certificate" in refusal("--tls-cert", server.config / "read.token")
    assert "line 1 of" in refusal("--write-token-file", server.config / "server.key")
    with socket.create_server((server.host, 0)) as taken:
        assert "Address already in use" in laptop.call(
            [SHADERLOGD, "--listen", f"{server.host}:{taken.getsockname()[1]}"], status=1).stderr
    server.cli("runs")
    assert "listen" not in server.json("status")[0]


def test_every_token_in_a_file_is_accepted(server, laptop):
    server.certify()
    (server.config / "read.token").write_bytes(b"\xef\xbb\xbf# the old one\r\n" + b"a" * 16 + b"\r\n" + b"b" * 16)
    server.up()
    server.enrol(laptop, "read")
    laptop.cli("runs")
    laptop.cli("runs", env={"SHADERLOG_TOKEN": "b" * 16})


@pytest.mark.parametrize("address", ["7243", ":7243", "logs:0", "logs:99999", "::1", "https://logs:7243", "a b"])
def test_a_bad_address_is_named(laptop, address):
    assert f"SHADERLOG_ADDRESS: '{address}'" in laptop.cli("runs", env={"SHADERLOG_ADDRESS": address}, status=2).stderr
