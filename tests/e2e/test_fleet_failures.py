"""`shaderlog forward` while its server, its daemon, its store and the forwarder itself fail."""

import shutil
import threading

import pytest

from cli_support import HELLO, HELLO_RECORDS, PIPES
from clickhouse import post
from harness import TIMEOUT, vkplay, wait_until
from processes import suspend

# In batches of 8,192 records. Each is over 1 MiB, which the server may read before it begins an insert.
STREAM, STREAM_RECORDS, SMALL_BATCHES = "flood.spv --groups=512 --frames=2", 65536, "--batch-size=1M"


@pytest.fixture
def stream(fleet, box):
    fleet.forbid_merges()
    box.run(vkplay(STREAM))


def is_inserting(server):
    return server.values("SELECT count() FROM system.processes WHERE query LIKE 'INSERT%'") == [(1,)]


def start_endless_run(box):
    return box.start(vkplay("hello.spv --frames=1000000 --fps=50"), env=box.layer_env(), **PIPES)


# ---- Retries ----

@pytest.mark.parametrize("moment", ["before", "during", "after"])
def test_a_server_killed_around_a_batch_doubles_nothing(fleet, proxy, stream, moment):
    def kill_server(exchange):
        if moment == "during":
            unfinished = exchange.pass_on_part(len(exchange.body) - 1)
            wait_until(lambda: is_inserting(fleet.server), "the insert begins")
            fleet.server.kill()
            unfinished.close()
        elif moment == "after":
            exchange.pass_on()
        fleet.server.kill()

    proxy.faults[2] = kill_server
    forwarder = fleet.start(SMALL_BATCHES, "--give-up=1h", to=proxy)
    forwarder.wait_to_say("502: Bad gateway; trying again")
    fleet.server.start()
    assert forwarder.process.wait(TIMEOUT) == 0
    fleet.assert_each_once(STREAM_RECORDS)
    assert ("the server had" in forwarder.said()) == (moment == "after")
    assert fleet.runs()[0]["forwarded"] == STREAM_RECORDS


@pytest.mark.asan
def test_lost_answers_and_batches_taken_in_part_double_nothing(fleet, proxy, stream):
    def take_half(exchange):
        uuid = exchange.body[:16]  # Each row starts with it.
        exchange.body = exchange.body[:exchange.body.index(uuid, len(exchange.body) // 2)]
        exchange.headers.replace_header("Content-Length", str(len(exchange.body)))
        exchange.pass_on()

    proxy.faults = {1: take_half, 2: take_half, 4: lambda exchange: exchange.pass_on(),
                    5: lambda exchange: exchange.answer(500, b"Code: 252. DB::Exception: Too many parts")}
    said = fleet.forward(SMALL_BATCHES, to=proxy)
    assert not proxy.faults and "hung up without an answer" in said and "Too many parts" in said
    fleet.assert_each_once(STREAM_RECORDS)


def test_errors_sent_with_status_200_are_tried_again(fleet, box, proxy):
    """A server that has begun its answer can only append the error to the rows so far."""
    def fail_after_rows(exchange):
        _, rows = exchange.pass_on()
        _, error = post(fleet.server.port, "/?max_memory_usage=1", b"SELECT groupArray(number) FROM numbers(9999999)")
        proxy.always = None
        exchange.answer(200, rows + error)

    fleet.forbid_merges()
    box.run(vkplay(HELLO))
    proxy.always = fail_after_rows
    proxy.faults[1] = lambda exchange: exchange.answer(200, b"Code: 252. DB::Exception: Too many parts")
    follower = fleet.follow(to=proxy)
    follower.wait_until(lambda: fleet.states() == {1: "exited"}, "the run arrives")
    assert "answers 200: Code: 241" in follower.said() and "Too many parts; trying again" in follower.said()
    fleet.assert_each_once(HELLO_RECORDS)


def test_a_forwarder_killed_before_it_saves_its_cursor_doubles_nothing(fleet, proxy, stream):
    inserted, killed = threading.Event(), threading.Event()

    def withhold_answer(exchange):
        exchange.pass_on()
        inserted.set()
        killed.wait(TIMEOUT)

    proxy.faults[2] = withhold_answer
    forwarder = fleet.start(SMALL_BATCHES, to=proxy)
    forwarder.wait_until(inserted.is_set, "the second batch is in")
    forwarder.kill()
    killed.set()
    held = fleet.count()
    said = fleet.forward(to=proxy)  # Its batches are cut elsewhere.
    assert f"forwarded {STREAM_RECORDS - held:,} records; the server had {held // 2:,} more" in said
    fleet.assert_each_once(STREAM_RECORDS)


def test_a_successor_waits_for_an_insert_that_is_still_running(fleet, proxy, stream):
    unfinished = []
    proxy.faults[2] = lambda exchange: unfinished.extend(
        [exchange.pass_on_part(len(exchange.body) - 1), exchange.body[-1:]])
    fleet.forward(SMALL_BATCHES, "--give-up=0s", to=proxy, status=1)
    wait_until(lambda: is_inserting(fleet.server), "the insert begins")
    successor = fleet.start(SMALL_BATCHES, "--give-up=1h", to=proxy)
    successor.wait_to_say("is already running")
    connection, rest = unfinished
    connection.send(rest)
    assert connection.getresponse().status == 200
    connection.close()
    assert successor.process.wait(TIMEOUT) == 0
    fleet.assert_each_once(STREAM_RECORDS)


def test_a_frozen_or_dead_server_never_touches_capture(fleet, box):
    fleet.forbid_merges()
    box.run(vkplay(HELLO))
    follower = fleet.follow(SMALL_BATCHES)
    follower.wait_until(lambda: fleet.states() == {1: "exited"}, "the first run arrives")
    suspend(fleet.server.process.pid)
    try:
        box.run(vkplay(STREAM), "--on-full=drop", "--fail-on=loss")
    finally:
        fleet.server.kill()
    follower.wait_to_say("Connection refused; trying again")
    box.run(vkplay(STREAM), "--on-full=drop", "--fail-on=loss")
    assert "giving up" in fleet.forward("--give-up=200ms", "--level=warn", status=1)
    fleet.server.start()
    follower.wait_until(lambda: fleet.states() == dict.fromkeys([1, 2, 3], "exited"), "all runs arrive")
    follower.wait_to_say("forwarding again")
    fleet.assert_each_once(HELLO_RECORDS + 2 * STREAM_RECORDS)


# ---- The cursor ----

def test_one_cursor_has_one_forwarder(fleet, box):
    fleet.make_tables()
    box.run(vkplay(HELLO))
    follower = fleet.follow()
    follower.wait_until(fleet.runs, "the run arrives")
    assert "another 'shaderlog forward' is using the cursor" in fleet.forward(status=1)
    follower.kill()
    fleet.forward()


@pytest.mark.asan
def test_a_lost_cursor_doubles_nothing_and_a_bad_one_is_left_alone(fleet, box, stream):
    file = box.folder / "cursor"
    fleet.forward("--cursor-file", file)
    good = file.read_text()
    for text, complaint in ((good.replace("position 6", "position 7"), "is damaged"), (good[:60], "is damaged"),
                            (good.replace("cursor 1", "cursor 2"), "newer shaderlog"), ("notes", "isn't a cursor")):
        file.write_text(text)
        assert complaint in fleet.forward("--cursor-file", file, status=1)
        assert file.read_text() == text
    assert "regular file" in fleet.forward("--cursor-file", box.data_dir, status=1)
    file.unlink()
    assert "forwarded 0 records; the server had 65,536" in fleet.forward("--cursor-file", file, SMALL_BATCHES)
    fleet.assert_each_once(STREAM_RECORDS)


def test_what_the_server_has_lost_is_sent_again(fleet, box):
    box.run(vkplay(HELLO))
    box.run(vkplay(HELLO))
    fleet.forward()
    fleet.server.execute("DROP DATABASE shaderlog")
    assert "no longer has the last record" in fleet.forward()
    fleet.assert_each_once(2 * HELLO_RECORDS)
    assert fleet.states() == {1: "exited", 2: "exited"}

    fleet.server.execute("RENAME TABLE shaderlog.records TO shaderlog.whole")
    fleet.server.execute("CREATE TABLE shaderlog.records AS shaderlog.whole")
    fleet.server.execute("INSERT INTO shaderlog.records SELECT * FROM shaderlog.whole WHERE dispatch != 2")
    assert "forwarded 384 records" in fleet.forward("--from-start")
    fleet.assert_each_once(2 * HELLO_RECORDS)


def test_a_follower_outlives_its_daemon_and_its_store(fleet, box):
    fleet.forbid_merges()
    program = start_endless_run(box)
    follower = fleet.follow()
    follower.wait_until(lambda: fleet.count() > 0 and fleet.states() == {1: "running"}, "records arrive")
    box.cli("daemon", "stop")
    follower.wait_to_say("trying again")
    program.kill()
    program.wait()
    shutil.rmtree(box.data_dir)  # With the cursor's folder.
    before = fleet.count()
    box.run(vkplay(HELLO))
    follower.wait_until(lambda: sorted(run["state"] for run in fleet.runs()) == ["exited", "unknown"], "both end")
    assert "another store" in follower.said() and "before its end was forwarded" in follower.said()
    new = [run for run in fleet.runs() if run["state"] == "exited"]
    assert new[0]["forwarded"] == HELLO_RECORDS and fleet.count() >= before + HELLO_RECORDS
    fleet.assert_each_once(fleet.count())
    assert "is using the cursor" in fleet.forward(status=1)


@pytest.mark.parametrize("new_runs", [0, 2])
def test_a_store_restored_from_a_backup_is_gone_through_again(fleet, box, new_runs):
    cursor = ("--cursor-file", box.folder / "cursor")
    fleet.forbid_merges()
    box.run(vkplay(HELLO))
    box.cli("daemon", "stop")
    shutil.copytree(box.data_dir, box.folder / "backup")
    box.run(vkplay(HELLO))
    fleet.forward(*cursor)
    box.cli("daemon", "stop")
    shutil.rmtree(box.data_dir)
    (box.folder / "backup").rename(box.data_dir)
    for _ in range(new_runs):
        box.run(vkplay(HELLO))
    assert "the store has gone back" in fleet.forward(*cursor)
    fleet.assert_each_once((2 + new_runs) * HELLO_RECORDS)


# ---- Gaps ----

def test_a_run_s_end_arrives_though_no_record_does(fleet, box):
    fleet.make_tables()
    program = start_endless_run(box)
    wait_until(lambda: box.count() > 0, "the program logs")
    box.run(vkplay("hello.spv"))
    fleet.forward("--level=warn")
    assert [(run["state"], run["forwarded"]) for run in fleet.runs()] == [("running", -1), ("exited", 0)]
    program.kill()
    wait_until(lambda: box.json("runs")[0]["state"] == "crashed", "the run ends")
    assert "run 1: crashed" in fleet.forward("--level=warn")
    assert fleet.states() == {1: "crashed", 2: "exited"}


def test_deleted_runs_are_named(fleet, box):
    for _ in range(5):
        box.run(vkplay("hello.spv"))
    box.cli("delete", "--run", "1,3..4")
    said = fleet.forward()
    assert "run 1 was deleted" in said and "runs 3..4 were deleted" in said
    box.cli("delete", "--run", "all")
    box.run(vkplay("hello.spv"))
    assert fleet.forward() == "shaderlog: forwarded 16 records\n"
    assert list(fleet.states()) == [2, 5, 6]


def test_records_evicted_before_their_turn_are_counted(fleet, box):
    box.start_daemon("--max-age=1s")
    box.run(vkplay(HELLO))
    wait_until(lambda: box.last_run()["evicted"] == HELLO_RECORDS, "the run is evicted")
    assert "may lack matches among the 1,536 records" in fleet.forward("--thread=7")
    assert "run 1: the server lacks 1,536 of its 1,536 records" in fleet.forward()
    assert [(run["records"], run["evicted"], run["forwarded"]) for run in fleet.runs()] == [(1536, 1536, 0)]
