"""The layer drains a program's own debug buffers."""

import shlex
from collections import Counter

import pytest

from harness import SOURCE, WORKLOADS, assert_ids_as_stated, checksum, faulty, stated, vkplay
from stacks import CURRENT, FULL, LAVAPIPE, ONCE

pytestmark = [pytest.mark.driver, pytest.mark.asan]

# The order of entries, and with it the checksum, depends on the scheduling of workgroups.
ONE_THREAD = {"LP_NUM_THREADS": "1"}

CRUMBS_LAYOUT = "append:value=%u half=%f"
CRUMBS = f"breadcrumbs.spv --groups=10 --name='shaderlog:{CRUMBS_LAYOUT}'"
CRUMB_THREADS = list(range(0, 640, 3))
# One workgroup, so that every frame writes the same bytes.
SAME_CRUMBS = f"breadcrumbs.spv --frames=3 --name='shaderlog:{CRUMBS_LAYOUT}'"
LOGGER_LAYOUT = "append:command=%u workgroup=%v3u local=%v3u"
LOGGER = "--local-size=4,2,2 --groups=3,2,2"
LOGGER_NAME = f"--name='shaderlog:{LOGGER_LAYOUT}'"
NAMED_LOGGER = f"logger.spv {LOGGER} {LOGGER_NAME}"
EVERY = ("--watch-every", "dispatch")


def threads(records):
    return sorted(record["thread"] for record in records)


def notices(played):
    return " ".join(notice["text"] for notice in played.run["notices"])


def with_marks(marks, *values):
    return [pytest.param(value, marks=marks) for value in values]


@pytest.mark.parametrize("shader", ["breadcrumbs", "breadcrumbs.hlsl"])
def test_breadcrumbs_become_records(play_unharmed, shader):
    played = play_unharmed(CRUMBS.replace("breadcrumbs", shader), compare=False)
    assert threads(played.records) == CRUMB_THREADS
    for record in played.records:
        thread = record["thread"]
        assert record["message"] == f"value={2 * thread} half={thread / 2:f}"
        assert (record["workgroup"], record["local"]) == ([thread // 64, 0, 0], [thread % 64, 0, 0])
        assert (record["dispatch"], record["stage"], record["entry"]) == (0, "compute", "main")


@LAVAPIPE
@pytest.mark.parametrize("options, stored, lost", [("--frames=3", 642, 0), ("--words=301", 100, 114),
                                                   ("--words=302 --frames=2", 100, 328)])
def test_loss_is_exact_and_the_buffer_untouched(box, options, stored, lost):
    line = f"{CRUMBS} {options}"
    played = box.play(line, "--fail-on", "loss", env=ONE_THREAD, status=1 if lost else 0)
    assert (len(played.records), played.run["lost"]["gpu"], played.run["complete"]) == (stored, lost, True)
    assert checksum(played.result.stdout) == checksum(box.call(vkplay(line), env=ONE_THREAD).stdout)


@pytest.mark.parametrize("options", [
    "", "--clear=host", "--clear=fill", "--clear=fill --device-local --in-flight=3", "--resubmit --submit2",
    "--wait=timeline --wait-before-signal --in-flight=2", "--wait=queue --secondary", "--churn --api=0",
    "--descriptors=template", "--copy-descriptors --dynamic-offset=256",
    *with_marks(FULL, "--descriptors=push", "--descriptors=push-template"),
    *with_marks(CURRENT, "--maintenance6", "--descriptors=push --maintenance6", "--descriptors=buffer",
                "--objects=unlinked")])
def test_each_frame_is_reported_once(play_unharmed, options):
    played = play_unharmed(f"{SAME_CRUMBS} {options}", compare=False)
    expected = [(frame, thread) for frame in range(3) for thread in range(0, 64, 3)]
    assert sorted((record["dispatch"], record["thread"]) for record in played.records) == expected


def test_a_name_may_come_after_first_use(play_unharmed):
    played = play_unharmed(f"{SAME_CRUMBS} --resubmit --name-at=2", compare=False)
    assert Counter(record.get("dispatch") for record in played.records) == {None: 44, 2: 22}
    assert all(("submit" in record) == ("dispatch" in record) for record in played.records)


@pytest.mark.tsan
def test_several_threads_and_devices_watch_at_once(play_unharmed):
    played = play_unharmed(f"{SAME_CRUMBS} --threads=3 --devices=2 --in-flight=2", validate=False, compare=False)
    assert [run["records"] for run in played.runs] == [3 * 66] * 2


@pytest.mark.parametrize("line, flags", [
    (f"logger.spv {LOGGER_NAME}", ""),
    (f"logger.id.spv {LOGGER_NAME}", ""),
    (f"logger.address.spv --push-address {LOGGER_NAME}", ""),
    ("logger.spv --name=log", f"--watch 'log={LOGGER_LAYOUT}'"),
    ("logger.spv --name=shaderlog:text", f"--watch '0.1={LOGGER_LAYOUT}'"),
    ("logger.cursor.spv", f"--watch '0.1={LOGGER_LAYOUT}' --cursor 0.0"),
    (f"logger.cursor.spv --source-name=count {LOGGER_NAME}", "--cursor count")])
def test_ways_to_pick_a_buffer(play_unharmed, line, flags):
    played = play_unharmed(f"{line} {LOGGER} --frames=2", *shlex.split(flags), compare=False)
    assert threads(played.records) == sorted(list(range(192)) * 2)
    assert_ids_as_stated(played.records)
    assert "watch" not in {notice["kind"] for notice in played.run["notices"]}


def test_a_buffer_may_be_destroyed_while_its_snapshot_is_pending(play_unharmed):
    played = play_unharmed(f"logger.address.spv {LOGGER} {LOGGER_NAME} --push-address --frames=3 --wait-before-signal "
                           "--bystander=shaderlog:text", compare=False)
    assert len(played.records) == 3 * 192 and "no shader that writes" not in notices(played)


def test_a_buffer_may_be_destroyed_while_a_recording_copies_it(play_unharmed):
    played = play_unharmed(f"logger.address.spv {LOGGER} {LOGGER_NAME} --push-address --frames=3 --resubmit "
                           "--bystander=shaderlog:text", *EVERY, compare=False)
    assert Counter(record["dispatch"] for record in played.records) == dict.fromkeys(range(3), 192)


def test_pending_submits_share_their_memory(box):
    played = box.play(f"{SAME_CRUMBS} --words=256 --clear=fill --frames=100 --in-flight=100 --wait-before-signal",
                      env=faulty("few-allocations"))
    assert (len(played.records), played.run["complete"]) == (100 * 22, True)


@pytest.mark.parametrize("every, dispatches", [("batch", {None: 768}), ("dispatch", dict.fromkeys(range(4), 192))])
def test_ranges_of_two_lengths_share_their_entries(play_unharmed, every, dispatches):
    played = play_unharmed(f"logger.address.spv --then=logger.spv {LOGGER} {LOGGER_NAME} --push-address --range=65536 "
                           "--frames=2", "--watch-every", every, compare=False)
    assert Counter(record.get("dispatch") for record in played.records) == dispatches


def test_the_first_watch_of_a_buffer_wins(box):
    played = box.play("breadcrumbs.spv --name=log", "--watch", f"log={CRUMBS_LAYOUT}", "--watch", "0.1=slots")
    assert len(played.records) == 22
    assert "--watch 0.1 is ignored" in notices(played) and "matched nothing" not in notices(played)


def test_what_several_dispatches_may_have_written_has_no_dispatch(play_unharmed):
    played = play_unharmed(f"{NAMED_LOGGER} --commands=2 --label=all --inner-label=odd", compare=False)
    assert len(played.records) == 384
    assert all("dispatch" not in record and (record["submit"], record["labels"]) == (0, ["all"])
               for record in played.records)
    assert_ids_as_stated(played.records)


def test_what_is_unknown_is_left_out(play_unharmed):
    played = play_unharmed(f"{CRUMBS} --indirect --then=breadcrumbs.hlsl.spv", compare=False)
    assert threads(played.records) == sorted(CRUMB_THREADS * 2)
    assert not {"workgroup", "shader", "entry", "dispatch"} & set().union(*played.records)


@pytest.mark.tsan
@pytest.mark.parametrize("options", ["", "--resubmit --in-flight=2", "--secondary", "--pending-twice",
                                     "--clear=fill-after"])
def test_every_dispatch_gets_its_own_entries(play_unharmed, options):
    played = play_unharmed(f"{NAMED_LOGGER} --commands=3 --frames=3 {options}", *EVERY, compare=False)
    assert "serialises" in played.result.stderr
    dispatches = range(played.run["dispatches"])
    assert Counter(record["dispatch"] for record in played.records) == dict.fromkeys(dispatches, 192)
    assert all(stated(record)["command"] == record["dispatch"] % 3 for record in played.records)


def test_a_recording_that_runs_twice_in_a_batch_loses_nothing(play_unharmed):
    played = play_unharmed(f"{NAMED_LOGGER} --commands=2 --secondary-twice", *EVERY, compare=False)
    assert Counter(record.get("dispatch") for record in played.records) == {None: 3 * 192, 3: 192}


def test_snapshots_past_the_limit_share_one(box):
    played = box.play(f"{NAMED_LOGGER} --commands=4", *EVERY, "--buffer-size", "512K")
    assert Counter(record.get("dispatch") for record in played.records) == {0: 192, 1: 192, None: 384}
    assert "raise --buffer-size" in notices(played)


def test_a_ping_pong_buffer_after_each_step(play_unharmed):
    played = play_unharmed("reduce_max.spv --words=128 --groups=2 --commands=2 --ping-pong",
                           "--watch", "0.1=slots:%u", *EVERY)
    steps = [{record["thread"]: record["args"][0] for record in played.records if record["dispatch"] == dispatch}
             for dispatch in range(2)]
    assert steps == [{0: 63, 1: 127}, {0: 127} | {i: i for i in range(2, 128)}]


def test_a_dispatch_that_only_reads_a_buffer_is_no_writer(play_unharmed):
    played = play_unharmed("reduce_max.spv --groups=2 --commands=2 --ping-pong --name=shaderlog:slots")
    assert [(record["dispatch"], record["message"]) for record in played.records] == [
        (0, "target=63"), (0, "target=127")]


@pytest.mark.parametrize("options", ["", "--dynamic-rendering", "--suspend"])
@pytest.mark.parametrize("every", ["batch", "dispatch"])
def test_draws_are_read_after_their_render_pass(play_unharmed, options, every):
    played = play_unharmed(f"triangle.vert.spv breadcrumbs.frag.spv --draw=4,3 --name=shaderlog:append:%u {options}",
                           "--watch-every", every, compare=False)
    passes = 2 if options == "--suspend" else 1
    records = played.of_stage("fragment")
    assert threads(records) == sorted([x + 100 * y for x in range(4) for y in range(3)] * passes)
    assert {record.get("dispatch") for record in records} == {0 if passes == 1 else None}


def test_slots_take_their_fields_from_the_shader(box, play_unharmed):
    played = play_unharmed("slots.spv --groups=2 --name=shaderlog:slots")
    assert [record["message"] for record in played.records] == [
        f"color=1, 0.5, 0.25, {thread} shadow=0.125 steps={thread + 1}" for thread in range(128)]
    assert threads(box.json("query", "--where", "steps > 126 && shadow == 0.125")) == [126, 127]


def test_nested_slots(box, play_unharmed):
    played = play_unharmed("slots.nested.spv --frames=2", "--watch", "0.1=slots")
    assert [record["message"] for record in played.records] == [
        f"weights[0]=0.5 weights[1]={thread} hits[0].at=1, 2, 3 hits[0].face=-4 hits[1].at=5, 6, 7 hits[1].face=8 "
        "basis[0]=11, 12, 13 basis[1]=21, 22, 23" for thread in range(64)] * 2
    assert threads(box.json("query", "--where", "weights[1] == 9 && hits[0].face < 0")) == [9, 9]


@pytest.mark.parametrize("shader, layout", [("text_logger", "text"), ("text_logger.digits", "text:3")])
def test_text(box, play_unharmed, shader, layout):
    played = play_unharmed(f"{shader}.spv --groups=2 --frames=2 --name=shaderlog:{layout}", compare=False)
    assert sorted((record["thread"], record["workgroup"][0], record["message"]) for record in played.records) == sorted(
        [(thread, thread // 64, f"x={thread % 5};") for thread in range(128)] * 2)
    assert box.count("--where", "x == 4") == 50


def test_lost_text_is_counted_in_bytes(box):
    played = box.play("text_logger.spv --words=10 --name=shaderlog:text", "--fail-on", "loss", status=1)
    assert (len(played.records), played.run["lost_text_bytes"]) == (4, 60 * 9)
    assert "lost 540 bytes of text" in played.result.stderr


def test_capture_filters_apply_to_buffers(box):
    assert threads(box.play(CRUMBS, "--workgroup", "9").records) == [t for t in CRUMB_THREADS if t >= 576]


@pytest.mark.parametrize("frame, stored, lost", [(0, 22, 0), (2, 0, 22)])
def test_frames_that_are_not_captured_lose_nothing(box, frame, stored, lost):
    played = box.play(f"{SAME_CRUMBS} --words=100", "--frame", frame)
    assert (len(played.records), played.run["lost"]["gpu"]) == (stored, lost)


def test_what_was_waited_for_survives_a_kill(box):
    assert len(box.play(f"{CRUMBS} --frames=2 --die=kill", status=137).records) == 428


@pytest.mark.tsan
def test_a_lost_device_leaves_its_snapshot_uncounted(box):
    played = box.play(f"{CRUMBS} --frames=3", env=faulty("device-lost=1"), status=3)
    assert (len(played.of_stage("compute")), played.run["state"], played.run["complete"]) == (214, "device-lost", False)


def test_printfs_and_a_buffer_share_a_run(box):
    played = box.play("hello.spv --groups=3,2,2 --frames=2", "--watch", "0.1=slots:%u", "--thread", "5")
    assert Counter(record["file"] for record in played.records) == {"hello.comp": 2, "binding 0.1": 2}
    assert "binding 0.1" in box.cli("sites").stdout


def test_what_was_not_waited_for_is_read_at_exit(box):
    # The exit waits only so long. A driver may compile the shader at its first use, so that is waited for.
    played = box.play(f"{CRUMBS} --frames=2 --no-last-wait --die=return")
    assert (len(played.records), played.run["complete"]) == (2 * 214, True)


@CURRENT
@pytest.mark.parametrize("line, flags, says, complete", [
    ("breadcrumbs.spv --name=shaderlog:append:%s", "", "bad layout 'append:%s'", True),
    ("breadcrumbs.spv --name=shaderlog:append:%u%u%u", "", "its count, 66, is no whole number", False),
    (f"{CRUMBS} --first-word=3000000000", "", "past its end, yet it is far from full", False),
    (f"{CRUMBS} --clear=fill-after", "", "also clears it afterwards", False),
    ("breadcrumbs.spv --words=2 --name=shaderlog:slots:%v4f", "", "8 bytes, and one element takes 16", False),
    (f"logger.address.spv {LOGGER} --push-address --name=shaderlog:slots", "", "give a format", False),
    (CRUMBS, "--cursor 0.0", "but not --cursor 0.0", True),
    ("breadcrumbs.spv", "--watch 0.0=slots", "may not be WGSL's; the bindings that shaders wrote were: 0.1", True),
    ("breadcrumbs.spv --descriptors=buffer", "--watch 0.1=text", "pick the buffer by its debug name", True),
    ("breadcrumbs.spv", "--watch log=text", "--watch log matched nothing", True),
    ("breadcrumbs.spv --source-name=shaderlog:text", "", "no shader that writes the buffer", True)])
def test_a_buffer_that_cannot_be_read_says_why(box, line, flags, says, complete):
    played = box.play(line, *flags.split())
    assert says in notices(played) and says in played.result.stderr
    assert "no records: a debug buffer wasn't read" in played.result.stderr
    assert (played.records, played.run["complete"]) == ([], complete)


@pytest.mark.stacks("modern")
@pytest.mark.parametrize("step, clears", [("fill:b", True), ("update:b.lo", True), ("copy:c,b", True),
                                          ("fill:b.hi", False)])
def test_a_clear_by_address_is_noticed(box, step, clears):
    steps = f"by-address touch.append:a,b barrier:compute,shader-write,transfer,transfer-write {step}"
    result = box.run([WORKLOADS / "vksteps", *steps.split()], "--watch", "b=append:%u")
    assert ("also clears it afterwards" in result.stderr, box.count()) == (clears, 0 if clears else 2)


@ONCE
def test_an_empty_buffer_is_told_from_none(box):
    assert "were read, but held nothing" in box.play(CRUMBS, "--thread", "1").result.stderr


@ONCE
@pytest.mark.parametrize("flags, says", [("--watch 0.1", "should be NAME=LAYOUT"), ("--watch =text", "a name of 1 to"),
                                         ("--watch 0.1=ring", "bad layout 'ring'"), ("--watch-every frame", "batch"),
                                         ("--cursor a --cursor b", "--cursor b has no")])
def test_bad_watch_flags_are_refused(box, flags, says):
    assert says in box.run(["true"], *flags.split(), status=2).stderr


@pytest.mark.stacks("modern", "swiftshader")
@pytest.mark.parametrize("arguments, flags", [([], []), (["--no-labels"], ["--watch", "0.1=append:%u %u"])])
def test_the_webgpu_example(box, arguments, flags):
    box.run(["node", SOURCE / "examples/webgpu/main.mjs", *arguments], "--fail-on", "loss", *flags)
    records = box.json("query", "--sort", "thread")
    assert [(record["thread"], record["workgroup"][0]) for record in records] == [
        (159487, 2491), (212649, 3322), (239231, 3737)]
    assert records[0]["file"] == ("binding 0.1" if flags else "overflows")
    for record in records:
        value = record["thread"]
        for _ in range(record["args"][0]):
            value = value // 2 if value % 2 == 0 else 3 * value + 1
        assert value == record["args"][1] and 3 * value + 1 >= 2 ** 32
