"""`shaderlog forward`: what reaches ClickHouse, its credentials, and the statements of docs/fleet.md."""

import contextlib
import re
import socket
import ssl
import struct
from datetime import datetime, timedelta, timezone
from pathlib import Path

import pytest

from cli_support import HELLO, HELLO_RECORDS, PAINT, compile_shader, daemon_pid
from clickhouse import PASSWORD, Proxy, Server
from harness import SOURCE, vkplay

# For each JSON field, its column and what that holds where the field is absent.
COLUMNS = {"global": ("global_id", []), "local": ("local_id", []), "view": ("view_index", -1),
           "sample": ("sample_index", -1), "check": ("check_name", ""), "line": ("line", 0), "site": ("site", 0),
           "id": ("op_id", 0)}
COLUMNS |= {name: (name, -1) for name in "frame submit dispatch thread instance primitive invocation".split()}
COLUMNS |= {name: (name, "") for name in "pipeline stage entry shader level op file message".split()}
COLUMNS |= {name: (name, []) for name in "labels workgroup pixel tess_coord".split()}


def documented_sql():
    """The blocks of docs/fleet.md: the tables, each query, and the cluster's tables."""
    return re.findall(r"```sql\n(.*?)```", (SOURCE / "docs/fleet.md").read_text(), re.S)


def statements(script):
    return [statement for statement in script.split(";\n") if statement.strip()]


def arguments_of(row):
    """As the JSON form has them, but flat. A 32-bit float is given as its bits."""
    for kind, number, integer in zip(row["arg_types"], row["arg_floats"], row["arg_ints"], strict=True):
        if kind[0] == "f":
            yield number if kind == "f64" else struct.pack("f", number)
        else:
            integer = integer if kind[0] == "i" else integer % 2**64
            assert float(number) == float(integer)
            yield integer


@pytest.mark.asan
def test_rows_say_what_the_json_form_does(fleet, box):
    extremes = compile_shader(box, r'debugPrintfEXT("it\'s \\ \"\t%u %d", ~0u, -2147483647 - 1);')
    for line in (f"{HELLO} --label=blur --inner-label=odd --pipeline-name=main",
                 "formats.spv", "small_types.spv", "levels.spv", PAINT,
                 "paint.vert.spv paint.tesc.spv paint.tese.spv paint.frag.spv --draw=4,3", str(extremes),
                 "hello.spv --pending-twice"):
        box.run(vkplay(line))
    box.run(vkplay("buggy.spv --words=64"), "--trace", "--check", "bounds")
    records = box.json("query", "--run", "all")
    assert fleet.forward() == f"shaderlog: forwarded {len(records):,} records\n"

    runs = {run["run"]: run for run in fleet.runs()}
    rows = {f"{row['store']:016x}-{row['position']}": row
            for row in fleet.server.rows("SELECT * FROM shaderlog.records")}
    assert len(rows) == fleet.count() == len(records)
    for record in records:
        row, run = rows[record["cursor"]], runs[record["run"]]
        for field, (column, absent) in COLUMNS.items():
            assert row[column] == record.get(field, absent), (field, record)
        assert all(row[name] == run[name] for name in ("run_uuid", "host", "device", "started"))
        time = datetime(1970, 1, 1, tzinfo=timezone.utc) + timedelta(microseconds=row["time_us"])
        assert time == datetime.fromisoformat(record["time"])
        flat = [part for value in record["args"] for part in (value if isinstance(value, list) else [value])]
        assert list(arguments_of(row)) == [struct.pack("f", value) if kind in ("f16", "f32") else value
                                           for kind, value in zip(row["arg_types"], flat, strict=True)]
    assert {"labels", "pixel", "instance", "primitive", "invocation", "tess_coord"} <= set().union(*records)
    assert {"check", "op", "id"} <= set().union(*records)
    assert any("dispatch" not in record for record in records)
    assert rows[records[0]["cursor"]]["arg_names"][:5] == ["command", "thread", "global.x", "global.y", "global.z"]

    for listed in box.json("runs"):
        run = runs[listed["run"]]
        for name in "pid program device driver state complete frames submits dispatches records evicted".split():
            assert run[name] == listed[name]
        assert (run["host"], run["forwarded"]) == (socket.gethostname(), listed["records"])
        assert run["started"] == listed["started"][:19].replace("T", " ")
    assert len({run["run_uuid"] for run in runs.values()}) == 9


def test_only_news_is_sent(fleet, box, proxy):
    box.run(vkplay(HELLO))
    fleet.forward(to=proxy)
    assert fleet.forward(to=proxy) == "shaderlog: forwarded 0 records\n"
    box.run(vkplay(HELLO))
    assert fleet.forward("--compress", to=proxy) == "shaderlog: forwarded 1,536 records\n"
    plain, compressed = proxy.batches
    assert compressed < plain / 5
    fleet.assert_each_once(2 * HELLO_RECORDS)


def test_a_wider_filter_fills_in_the_rest(fleet, box):
    fleet.forbid_merges()
    box.run(vkplay(HELLO))
    box.run(vkplay("levels.spv"))
    cursor = ("--cursor-file", box.folder / "cursor")
    fleet.forward("--where", "thread == 7", "--since=1h", *cursor)
    fleet.assert_each_once(8)
    assert [(run["forwarded"], "thread == 7" in run["forward_filter"]) for run in fleet.runs()] == [(8, 1), (0, 1)]
    assert fleet.forward("--since=1h", "--where", "thread == 7", *cursor) == "shaderlog: forwarded 0 records\n"
    assert "forwarded 7 records" in fleet.forward("--run=last")
    said = fleet.forward(*cursor)
    assert "another destination or filter" in said and "forwarded 1,528 records; the server had 15 more" in said
    fleet.assert_each_once(HELLO_RECORDS + 7)


def test_an_imported_copy_is_another_run(fleet, box):
    box.run(vkplay(HELLO), "--save", box.folder / "saved")
    box.cli("import", box.folder / "saved")
    fleet.forward("--database=shaderlog")
    fleet.assert_each_once(2 * HELLO_RECORDS)
    assert len(fleet.runs()) == 2


def test_a_table_that_would_misread_rows_is_refused(fleet, box):
    fleet.make_tables()
    box.run(vkplay(HELLO))
    fleet.server.execute("ALTER TABLE shaderlog.records MODIFY COLUMN line UInt64, ADD COLUMN branch String")
    assert "'line' of type UInt32, and has one of type UInt64" in fleet.forward("--follow", status=1)
    fleet.server.execute("ALTER TABLE shaderlog.records DROP COLUMN line")
    assert "and has none" in fleet.forward(status=1)
    fleet.server.execute("ALTER TABLE shaderlog.records ADD COLUMN line UInt32")
    fleet.forward()
    fleet.assert_each_once(HELLO_RECORDS)


# ---- Usage and credentials ----

@pytest.mark.parametrize("line, named", [
    ("", "--clickhouse"), ("--clickhouse 127.0.0.1:1", "isn't a URL"), ("--clickhouse file:///x", "isn't a URL"),
    ("--clickhouse http://me:hunter2@127.0.0.1:1", "--credentials"),
    ("--clickhouse http://127.0.0.1:1/?password=hunter2", "--credentials"),
    ("--database a`b", "--database"), ("--batch-size 2G", "--batch-size"), ("--interval 0s", "--interval"),
    ("--clickhouse http://127.0.0.1:1 --frame last", "--frame last"),
    ("--clickhouse http://127.0.0.1:1 --dispatch last", "--dispatch last")])
def test_bad_forwarding_flags_are_named(box, line, named):
    said = box.cli("forward", *line.split(), status=2).stderr
    assert named in said and "hunter2" not in said
    assert not box.data_dir.exists()


def test_the_password_is_used_and_never_shown(fleet, box, proxy):
    env = {"SHADERLOG_CLICKHOUSE_USER": "farm", "SHADERLOG_CLICKHOUSE_PASSWORD": PASSWORD}
    follower = fleet.follow(env=env)  # It launches the daemon.
    follower.wait_until(lambda: fleet.server.rows("SELECT name FROM system.tables WHERE name = 'runs'"),
                        "it makes the tables")
    box.run(vkplay(HELLO))
    follower.wait_until(lambda: fleet.states() == {1: "exited"}, "the run arrives")
    command_line = Path(f"/proc/{follower.process.pid}/cmdline").read_bytes()
    follower.kill()
    assert fleet.server.url.encode() in command_line and PASSWORD.encode() not in command_line
    cursors = list(box.data_dir.glob("forward/*"))
    assert cursors
    for path in (Path(f"/proc/{daemon_pid(box)}/environ"), follower.log, *cursors):
        assert PASSWORD.encode() not in path.read_bytes()

    file = box.folder / "credentials"
    file.write_bytes(f"\ufefffarm:{PASSWORD}\r\n".encode())
    fleet.forward("--credentials", file)
    file.write_text(f"\n# old:hunter2\n \t\n  farm:{PASSWORD}\n\n  # Ask the farm's owner.\n", encoding="utf-8")
    fleet.forward("--credentials", file)
    file.write_text("farm:hunter2\nother:hunter2\n")
    said = fleet.forward("--credentials", file, status=2)
    assert "has 2 lines" in said and "hunter2" not in said
    file.write_text("farm:hunter2")
    said = fleet.forward("--credentials", file, "--follow", env=env, status=1)
    assert "Wrong password" in said and "hunter2" not in said
    file.write_text("hunter2")
    said = fleet.forward("--credentials", file, status=2)
    assert "USER:PASSWORD" in said and "hunter2" not in said

    proxy.always = lambda exchange: exchange.answer(403, f"\x1b[2Jno entry for farm:{PASSWORD}".encode())
    assert r"403: \x1b[2Jno entry for farm:***" in fleet.forward(to=proxy, env=env, status=1)


def test_refusals_that_waiting_cannot_mend_end_a_follower(fleet, box, proxy):
    fleet.make_tables()
    box.run(vkplay(HELLO))
    assert "readonly" in fleet.forward("--follow", env={"SHADERLOG_CLICKHOUSE_USER": "reader"}, status=1)
    proxy.always = lambda exchange: exchange.answer(200, b"<html>Welcome")
    assert "doesn't answer as ClickHouse" in fleet.forward("--follow", to=proxy, status=1)
    assert "--grep" in fleet.forward("--follow", "-g", "(", status=2)
    assert "forwarded 1,536 records" in fleet.forward()


@pytest.mark.parametrize("status, body", [
    (403, b"Code: 516. DB::Exception: farm: Authentication failed"), (403, b"Forbidden"),
    (200, b"Code: 516. DB::Exception: farm: Authentication failed")])
def test_a_refused_login_says_where_credentials_come_from(fleet, proxy, status, body):
    proxy.always = lambda exchange: exchange.answer(status, body)
    said = fleet.forward("--follow", to=proxy, status=1)
    assert body.decode() in said and "credentials come from --credentials FILE" in said


def test_https_verifies_the_server(fleet, box):
    key, certificate = box.folder / "key.pem", box.folder / "certificate.pem"
    box.call(["openssl", "req", "-x509", "-newkey", "ed25519", "-nodes", "-subj", "/CN=logs", "-keyout", key,
              "-out", certificate, "-addext", "subjectAltName=IP:127.0.0.1"])
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    box.run(vkplay(HELLO))
    with Proxy(fleet.server, tls) as secure:
        assert "can't verify" in fleet.forward("--follow", to=secure, status=1)
        fleet.forward("--ca-file", certificate, to=secure)
    fleet.assert_each_once(HELLO_RECORDS)


def test_other_commands_load_no_libcurl(box):
    loaded = box.cli("runs", env={"LD_DEBUG": "libs"}).stderr
    assert "libc.so" in loaded and "libcurl" not in loaded


# ---- The page ----

def test_the_page_has_the_tables_that_are_made(fleet):
    def definitions():
        return [fleet.server.execute(f"SHOW CREATE TABLE shaderlog.{table}") for table in ("records", "runs")]

    fleet.make_tables()
    made = definitions()
    fleet.server.execute("DROP DATABASE shaderlog")
    for statement in statements(documented_sql()[0]):
        fleet.server.execute(statement)
    assert definitions() == made


def play_for_the_page_s_queries(box):
    """Makes four runs, and returns a function that checks a server's answers to the five queries."""
    weights = compile_shader(box, 'debugPrintfEXT("weight=%f", gl_WorkGroupID.x == 0 ? '
                                  'uintBitsToFloat(0x7FC00000u) : float(gl_WorkGroupID.x));')
    box.run(vkplay("flood.spv --groups=1024"), "--buffer-size=64K", "--thread=0..60000")
    box.run(vkplay(f"{weights} --groups=5"))
    box.run(vkplay("levels.spv"))
    box.run(vkplay("levels.spv"))
    lossy = box.json("runs")[0]
    device, host = lossy["device"], socket.gethostname()
    flood_weights = [record["args"][1] for record in box.json("query", "--run=1")]
    assert lossy["lost"]["gpu"] > 0

    def check(server, queries):
        asserts, thread, ranges, common, gaps = (
            server.values(query.rstrip(";\n").replace("ci-7", host)) for query in queries)
        assert asserts == [(device, 2, [host], 2)]
        assert [(line, message) for _, line, message in thread] == [
            (record["line"], record["message"]) for record in box.json("query", "--thread=2")]
        assert ranges == [(device, min(1, *flood_weights), max(4, *flood_weights), 1)]
        assert [row[1:4] for row in common] == [(11, "warn", 2), (12, "warn", 2), (13, "error", 2), (14, "error", 2)]
        assert gaps == [(host, 1, "vkplay", "exited", lossy["lost"]["gpu"], 0)]

    return check


def test_the_page_s_queries_on_a_shard_and_on_a_cluster(fleet, box):
    _, *shard_queries, cluster = documented_sql()
    check = play_for_the_page_s_queries(box)
    fleet.forward("--run=1..3")
    with contextlib.closing(Server(box.folder / "second")) as second:
        second.start(shards=[fleet.server, second])
        fleet.forward("--run=4", to=second)
        for statement in statements(cluster):
            second.execute(statement)
        check(second, [query.replace("shaderlog.", "shaderlog.all_").replace(" IN ", " GLOBAL IN ")
                       for query in shard_queries])
    fleet.forward()
    check(fleet.server, shard_queries)


def test_a_lookup_by_run_dispatch_and_thread_reads_little(fleet, box):
    box.run(vkplay("flood.spv --groups=1024 --frames=3"))
    fleet.forward()
    answer = fleet.server.execute(f"SELECT message FROM shaderlog.records WHERE run_uuid = "
                                  f"'{fleet.runs()[0]['run_uuid']}' AND dispatch = 1 AND thread = 30000 FORMAT JSON")
    assert box.json("query", "--dispatch=1", "--thread=30000")[0]["message"] in answer
    assert int(re.search(r'"rows_read": (\d+)', answer).group(1)) <= 4 * 8192
