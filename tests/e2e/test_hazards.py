"""--check hazards, and dispatches -v."""

import re

import pytest

from harness import WORKLOADS, vkplay
from hazard_support import CHECK, SHOW, UNFLUSHED, UNORDERED, UNSEEN
from stacks import CURRENT, ONCE

pytestmark = [pytest.mark.driver, pytest.mark.asan]

MODERN = pytest.mark.stacks("modern")
REDUCE = "reduce_max.spv --groups=64 --commands=3 --frames=2 --ping-pong"

ORDER = "compute,none,compute,none"
WRITE, READ = "touch:a,b", "touch:b,c"

# Steps for vksteps, and part of the one finding that they give, if any.
CASES = [
    (f"{WRITE} {READ}", "read after write: dispatch 1 reads 'b' (set 0, binding 0) within bytes 8..15, which "
                        f"dispatch 0 wrote at touch.comp:20; {UNORDERED}"),
    (f"{WRITE} touch:a,c", None),
    (f"{WRITE} touch:c,b", "write after write: dispatch 1 writes 'b' (set 0, binding 1)"),
    (f"{WRITE} touch:c,a", "write after read: dispatch 1 writes 'a' (set 0, binding 1)"),
    (f"{WRITE} barrier:{ORDER} touch:c,a", None),
    *((api + steps, finding) for api in ("", "second-api ") for steps, finding in [
        (f"{WRITE} barrier:{SHOW} {READ}", None),
        (f"{WRITE} barrier:{ORDER} {READ}", UNFLUSHED),
        (f"{WRITE} barrier:{SHOW},b {READ}", None),
        (f"{WRITE} barrier:{SHOW},c {READ}", UNFLUSHED),
        (f"{WRITE} set-event:{SHOW} wait-event:{SHOW} {READ}", None),
        (f"set-event:{SHOW} {WRITE} wait-event:{SHOW} {READ}", UNORDERED),
        (f"{WRITE} signal:0 submit wait:0,compute {READ}", None),
        (f"{WRITE} signal:0 submit wait:0,transfer {READ}", UNORDERED),
        (f"{WRITE} signal:1 submit wait:1,compute {READ}", None),
        (f"signal:1 submit {WRITE} signal:2 submit wait:1,compute {READ}", UNORDERED)]),
    (f"{WRITE} barrier:compute,shader-write,compute,shader-write {READ}", UNSEEN),
    (f"{WRITE} barrier:compute,shader-write,transfer,none barrier:transfer,none,compute,shader-read {READ}", None),
    (f"{WRITE} submit {READ}", UNORDERED),
    (f"{WRITE} fence {READ}", None),
    (f"{WRITE} idle {READ}", None),
    (f"{WRITE} signal:1 submit host-wait:1 {READ}", None),
    (f"{WRITE} set-event:{SHOW} submit poll-event {READ}", None),
    (f"{WRITE} submit wait:1,compute {READ} submit host-signal:1", UNORDERED),
    (f"{WRITE} signal:1 submit wait:2,compute {READ} submit host-wait:1 host-signal:2", None),
    (f"secondary {WRITE} primary {READ}", UNORDERED),
    (f"{WRITE} secondary barrier:{SHOW} primary {READ}", None),
    (f"{WRITE} pass-in:compute,shader-write,fragment,none {READ}", UNORDERED),
    (f"{WRITE} pass-in:compute,shader-write,fragment,none pass-out:fragment,none,compute,shader-read {READ}", None),
    # Ranges.
    ("touch:a,b.lo touch:b.hi,c", None),
    ("touch:a,b.hi touch:b.hi,c", "within bytes 264..271"),
    (f"{WRITE} barrier:{SHOW},b.hi {READ}", UNFLUSHED),
    ("touch:b,a touch:a2,c", "dispatch 1 reads 'a2' (set 0, binding 0) within bytes 8..15, which dispatch 0 wrote "
                             "through 'a' (set 0, binding 1)"),
    (f"{WRITE} touch.total:a,b", None),
    # Atomics.
    ("touch.add:a,b touch.add:a,b", None),
    ("touch.append:a,b touch.append:c,b", None),
    (f"touch.add:a,b {READ}", "within bytes 0..3, which dispatch 0 atomically wrote at touch.comp:11"),
    ("fill:b touch.add:a,b", "dispatch 0 atomically writes 'b' (set 0, binding 1) within bytes 0..3, which the fill "
                             "in submit 0 wrote"),
    # Transfers, uniforms and indirect arguments.
    (f"fill:a barrier:transfer,transfer-write,compute,shader-read {WRITE}", None),
    (f"{WRITE} copy:b,c", "the copy in submit 0 (after dispatch 0) reads 'b' within bytes 8..23, which dispatch 0 "
                          "wrote through set 0, binding 1"),
    (f"{WRITE} barrier:compute,shader-write,transfer,transfer-read copy:b,c", None),
    (f"copy:c,a {WRITE}", "which the copy in submit 0 wrote"),
    ("touch.add:a,b upload:b", "the copy to an image in submit 0 (after dispatch 0) reads 'b'"),
    (f"download:a {WRITE}", "which the copy from an image in submit 0 wrote"),
    ("update:a touch.scale:a,b", "dispatch 0 reads 'a' (set 0, binding 2) within bytes 0..3, which the update"),
    ("update:a barrier:transfer,transfer-write,compute,uniform-read touch.scale:a,b", None),
    (f"{WRITE} barrier:{SHOW} indirect:c,d,b", "dispatch 1 reads 'b' within bytes 8..11"),
    (f"{WRITE} barrier:compute,shader-write,indirect,indirect-read indirect:c,d,b", None),
    (f"{WRITE} indirect:b,c,d", None),  # Its size is 0, so it touches nothing.
    (f"query:a {WRITE}", "within bytes 0..3, which the copy of query results in submit 0 wrote"),
]

# These need a current driver.
NEWER_CASES = [
    *((f"by-address {steps}", finding) for steps, finding in [
        (f"{WRITE} barrier:{SHOW},b {READ}", None),
        (f"{WRITE} barrier:{SHOW},c {READ}", UNFLUSHED),
        (f"touch:a,b.lo barrier:{SHOW},b.hi {READ}", UNFLUSHED),
        (f"{WRITE} set-event:{SHOW},b wait-event:{SHOW},b {READ}", None),
        ("fill:b.hi touch:b.hi,c", "reads 'b' (set 0, binding 0) within bytes 256..271, which the fill"),
        ("fill:b.hi touch:b.lo,c", None),
        ("fill:a2 touch:a,b", "which the fill in submit 0 wrote through 'a2'"),
        ("update:a touch.scale:a,b", "within bytes 0..3, which the update"),
        (f"{WRITE} copy:b,c", "the copy in submit 0 (after dispatch 0) reads 'b' within bytes 8..23"),
        (f"copy:d.lo,b {READ}", "within bytes 0..15, which the copy in submit 0 wrote"),
        ("touch.add:a,b upload:b", "the copy to an image in submit 0 (after dispatch 0) reads 'b'"),
        (f"download:b {READ}", "which the copy from an image in submit 0 wrote"),
        (f"query:b {READ}", "which the copy of query results in submit 0 wrote"),
        (f"{WRITE} barrier:{SHOW} indirect:c,d,b", "dispatch 1 reads 'b' within bytes 8..11"),
        (f"{WRITE} barrier:compute,shader-write,indirect,indirect-read,b indirect:c,d,b", None)]),
    # A sparse binding passes on the order of its semaphores, and no other.
    (f"{WRITE} signal:1 submit wait:1 signal:2 sparse wait:2,compute {READ}", None),
    (f"{WRITE} signal:1 submit wait:1 sparse-fence {READ}", None),
    (f"{WRITE} submit signal:0 sparse wait:0,compute {READ}", UNORDERED),
    # An idle wait covers only what was submitted before it began.
    (f"wait:1,compute {WRITE} submit begin-idle host-signal:1 end-idle {READ}", None),
    (f"wait:1,compute submit begin-idle {WRITE} submit host-signal:1 end-idle {READ}", UNORDERED),
]


def vksteps(steps):
    return [WORKLOADS / "vksteps", *steps.split()]


def without_folders(text):
    return re.sub(r"\S*/", "", text)


@pytest.mark.parametrize("steps, finding", [
    *(pytest.param(*case, id=f"{number}", marks=pytest.mark.stacks("debian", "gpu"))
      for number, case in enumerate(CASES)),
    *(pytest.param(*case, id=f"newer{number}", marks=MODERN) for number, case in enumerate(NEWER_CASES))])
def test_each_way_of_ordering(box, steps, finding):
    box.run(vksteps(steps), *CHECK, "--fail-on", "warn", status=1 if finding else 0)
    messages = [without_folders(record["message"]) for record in box.json("query")]
    assert len(messages) == bool(finding) and all(finding in message for message in messages), (steps, messages)
    assert not box.last_run()["notices"]


def test_a_reduction_is_clean_until_its_barriers_go(box, play_unharmed):
    assert not play_unharmed(REDUCE, *CHECK, "--fail-on", "warn").records

    records = box.play(f"{REDUCE} --no-barriers", *CHECK, "--fail-on", "warn", status=1).records
    assert {(r["level"], r["check"], r["stage"]) for r in records} == {("warn", "hazards", "compute")}
    # The wait between the frames orders them. Within one, each dispatch swaps the buffers of the one before.
    assert [(r["dispatch"], r["frame"], r["line"], r["message"].split(":")[0]) for r in records] == [
        (dispatch, dispatch // 3, line, kind) for dispatch in (1, 2, 4, 5)
        for line, kind in ((9, "read after write"), (14, "write after read"))]
    assert without_folders(records[0]["message"]) == (
        "read after write: dispatch 1 reads buffer 2 (set 0, binding 0) within bytes 0..255, which dispatch 0 "
        f"wrote at reduce_max.comp:14; {UNORDERED}")


@pytest.mark.parametrize("options", [
    *(pytest.param(options, marks=ONCE) for options in (
        "--secondary-twice", "--descriptors=template", "--descriptors=push", "--copy-descriptors", "--indirect",
        "--simultaneous --resubmit --in-flight=2", "--wait=timeline-poll", "--wait=queue --churn", "--threads=4",
        "--wait=timeline --wait-before-signal --in-flight=2", "--watch-every")),
    *(pytest.param(options, marks=CURRENT) for options in (
        "--objects=unlinked", "--maintenance6 --submit2", "--inline-modules"))])
def test_each_way_of_running_is_judged_alike(box, options):
    flags = (*CHECK, "--watch-every", "dispatch") if options == "--watch-every" else CHECK
    line = f"{REDUCE} {options.removeprefix('--watch-every')}"
    assert not box.play(line, *flags).records
    assert {r["line"] for r in box.play(f"{line} --no-barriers", *flags).records} == {9, 14}


@ONCE
def test_a_draws_buffers_are_known_and_its_barriers_count(box):
    line = "triangle.vert.spv breadcrumbs.frag.spv --draw=4,3 --commands=2 --clear=fill"
    assert not any("check" in record for record in box.play(line, *CHECK).records)
    assert [buffer["access"] for buffer in box.json("dispatches", "-v")[0]["buffers"]] == [["atomic-write", "append"]]


@pytest.mark.tsan
@ONCE
def test_repeats_are_capped_and_counted(box):
    played = box.play("reduce_max.spv --ping-pong --no-barriers --commands=141 --name=100%s", *CHECK,
                      "--max-findings", "1")
    assert len(played.records) == 4 * 64  # The read and the write, of a buffer with a name and one without.
    assert "24 more findings" in played.result.stderr
    assert "reads '100%s' (set 0" in played.records[0]["message"]


@ONCE
def test_capture_filters_choose_among_findings(box):
    line = "reduce_max.spv --ping-pong --no-barriers --commands=101"
    assert [r["dispatch"] for r in box.play(line, *CHECK, "--dispatch", "90").records] == [90, 90]
    played = box.play(line, *CHECK, "--thread", "5")
    assert not played.records and "hazards: some were found but not captured" in played.result.stderr


@pytest.mark.parametrize("line, kind, words", [
    pytest.param("logger.address.spv --push-address", "device-address", "by device address", marks=ONCE),
    pytest.param("reduce_max.spv --ping-pong --descriptors=buffer", "descriptor-buffer",
                 "through descriptor buffers or heaps", marks=CURRENT)])
def test_what_cannot_be_followed_is_called_unchecked(box, line, kind, words):
    played = box.play(f"{line} --commands=2 --no-barriers", *CHECK)
    assert not played.records
    assert f"hazards: accesses {words} are unchecked in the compute shader" in played.result.stderr
    assert [command["unchecked"] for command in box.json("dispatches", "-v")] == [[kind]] * 2


@MODERN
def test_a_descriptor_buffer_takes_the_place_of_a_set(box):
    box.run(vksteps(f"{WRITE} descriptor-buffer touch:c,d"), *CHECK, "--fail-on", "warn")
    assert [command.get("unchecked") for command in box.json("dispatches", "-v")] == [None, ["descriptor-buffer"]]


@MODERN
@pytest.mark.parametrize("way, name", [("", "vkCmdBindVertexBuffers"), ("by-address", "vkCmdBindVertexBuffers3KHR")])
def test_a_command_that_is_not_followed_gets_a_notice(box, way, name):
    box.run(vksteps(f"{way} {WRITE} vertices:b vertices:c"), *CHECK)
    assert [notice["text"] for notice in box.last_run()["notices"]] == [
        f"hazards: the accesses of {name} are unchecked"]


@ONCE
def test_buffers_and_barriers_are_listed_and_kept(box):
    box.run(vksteps(f"touch:a,b.hi barrier:{SHOW},b touch.append:b,c fence indirect:a,b,d"), *CHECK)
    listed, text = box.json("dispatches", "-v"), box.cli("dispatches", "-v").stdout
    assert [command["barriers"] for command in listed] == [[], [
        {"type": "barrier", "src_stages": ["compute-shader"], "src_accesses": ["shader-write"],
         "dst_stages": ["compute-shader"], "dst_accesses": ["shader-read"],
         "buffer": 3, "name": "b", "offset": 0, "size": 512}], [{"type": "host-wait"}]]
    assert listed[0]["buffers"] == [
        {"buffer": 1, "name": "a", "offset": 0, "size": 512, "set": 0, "binding": 0, "access": ["read"]},
        {"buffer": 3, "name": "b", "offset": 256, "size": 256, "set": 0, "binding": 1, "access": ["write"]}]
    assert [line.strip() for line in text.splitlines()[4:10] if " done " not in line] == [
        "-- barrier compute-shader (shader-write) -> compute-shader (shader-read) on buffer 3 'b', bytes 0..511",
        "set 0, binding 0: read buffer 3 'b', bytes 0..511",
        "set 0, binding 1: atomic-write+append buffer 4 'c', bytes 0..511",
        "-- host-wait"]
    assert "indirect arguments: read buffer 5 'd', bytes 0..11" in text
    assert "buffers" not in box.json("dispatches")[0]

    box.cli("daemon", "stop")
    assert box.json("dispatches", "-v") == listed
    box.cli("export", box.folder / "run.shaderlog")
    box.cli("import", box.folder / "run.shaderlog")
    assert box.json("dispatches", "-v") == [command | {"run": 2} for command in listed]


@ONCE
def test_nothing_is_checked_or_listed_unless_asked(box):
    box.run(vkplay(f"{REDUCE} --no-barriers"), "--fail-on", "warn")
    assert "known only for a run with --check hazards" in box.cli("dispatches", "-v").stderr
