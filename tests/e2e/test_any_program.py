"""Every stage, every way to make a shader, and every way to run it."""

from collections import Counter

import pytest

from harness import STACK, VALIDATION, WORKLOADS, assert_ids_as_stated, checksum, faulty, stated, validation_ids, vkplay

pytestmark = [pytest.mark.driver, pytest.mark.asan]

HELLO = "hello.spv --groups=3,2,2"
PAINT = "paint.vert.spv paint.frag.spv --draw=4,3"
MESH = "paint.task.spv paint.mesh.spv paint.frag.spv --draw=4,3 --groups=2"
RAYS = " ".join(f"ray.{stage}.spv" for stage in ("rgen", "rahit", "rchit", "rmiss", "rint", "rcall")) + " --groups=3,2"

# Each command's records by stage.
RECORDS = {
    HELLO: {"compute": 192},
    PAINT: {"vertex": 3, "fragment": 12},
    MESH: {"task": 8, "mesh": 12, "fragment": 48},
    RAYS: {"raygen": 6, "intersection": 6, "any-hit": 6, "closest-hit": 12, "miss": 6, "callable": 6},
}
# A driver may run these more often than it must.
MAY_REPEAT = {"vertex", "tess-control", "tess-eval", "geometry", "intersection"}

ALL = ("debian", "modern", "swiftshader", "gpu")
FULL = ("debian", "modern", "gpu")
CURRENT = ("modern", "gpu")
# NVIDIA's 580 driver has neither heaps nor commands that take addresses.
NEWEST = ("modern",)

PUSH_BYTES = 256 if STACK in CURRENT else 128
LAST_SET = {"swiftshader": 3, "gpu": 31}.get(STACK, 7)
# NVIDIA runs a vertex shader's side effects once for all views, as the last.
VERTEX_VIEWS = [1] if STACK == "gpu" else [0, 1]


def on(stacks, work, options="", records=None, times=1):
    expected = {stage: count * times for stage, count in (records or RECORDS[work]).items()}
    name = {HELLO: "compute", PAINT: "draw", MESH: "mesh", RAYS: "rays"}.get(work, work)
    return pytest.param(f"{work} {options}", expected, marks=pytest.mark.stacks(*stacks), id=f"{name} {options}")


def assert_counts(records, expected):
    counts = Counter(record["stage"] for record in records)
    assert counts.keys() == expected.keys()
    for stage, count in expected.items():
        assert counts[stage] >= count if stage in MAY_REPEAT else counts[stage] == count, (stage, counts)


STAGES = [
    on(ALL, PAINT),
    on(ALL, PAINT, "--draw-instances=3", times=3),
    on(FULL, PAINT, "paint.tesc.spv paint.tese.spv", {"vertex": 3, "tess-control": 3, "tess-eval": 3, "fragment": 12}),
    on(FULL, PAINT, "paint.geom.spv", {"vertex": 3, "geometry": 2, "fragment": 24}),
    on(CURRENT, MESH),
    on(CURRENT, "paint.mesh.spv paint.frag.spv", "--draw=4,3 --groups=2", {"mesh": 6, "fragment": 24}),
    on(CURRENT, RAYS),
    on(ALL, "paint.view.vert.spv paint.view.frag.spv", "--draw=4,3 --views=2",
       {"vertex": 3 * len(VERTEX_VIEWS), "fragment": 24}),
    on(ALL, "paint.vert.spv paint.sample.frag.spv", "--draw=4,3 --samples=4", {"vertex": 3, "fragment": 48}),
]

WAYS_TO_MAKE = [
    *(on(CURRENT, work, "--inline-modules") for work in (HELLO, PAINT, RAYS)),
    on(ALL, PAINT, "--libraries"),
    on(ALL, PAINT, "--libraries --destroy-layout"),
    on(ALL, HELLO, "--destroy-layout"),
    *(on(CURRENT, work, "--libraries") for work in (MESH, RAYS)),
    on(CURRENT, RAYS, "--deferred"),
    *(on(CURRENT, work, f"--objects={how}") for work in (HELLO, PAINT, MESH) for how in ("unlinked", "linked")),
    on(CURRENT, PAINT, "--objects=unlinked --round-trip"),
    *(on(ALL, shader, "--local-size=4,2,2 --groups=3,2,2", RECORDS[HELLO]) for shader in ("sized.spv", "sized.id.spv")),
    *(on(ALL, f"hello.{dialect}.spv", "--groups=3,2,2", RECORDS[HELLO])
      for dialect in [f"spirv1.{minor}" for minor in range(7)] + ["memory_model", "debug_info", "hlsl"]),
]

WAYS_TO_RUN = [
    *(on(ALL, PAINT, f"--call={call}") for call in ("indirect", "indexed", "indexed-indirect")),
    *(on(FULL, PAINT, f"--call={call}") for call in ("count", "indexed-count")),
    *(on(FULL, PAINT, f"--call={call}", times=2) for call in ("multi", "multi-indexed")),
    *(on(CURRENT, MESH, f"--call={call}") for call in ("indirect", "count")),
    on(CURRENT, RAYS, "--call=indirect"),
    on(ALL, PAINT, "--dynamic-rendering"),
    on(ALL, PAINT, "--secondary"),
    *(on(ALL, HELLO, options) for options in (
        "--submit2", "--in-flight=2", "--simultaneous --resubmit", "--simultaneous --resubmit --wait=timeline",
        "--const-features", "--churn", "--wait=poll", "--wait=timeline-poll", "--wait=queue", "--no-last-wait",
        "--wait=timeline --wait-before-signal --in-flight=2", "--descriptors=template", "--push=all")),
    *(on(FULL, HELLO, f"--descriptors={how}") for how in ("push", "push-template")),
    on(CURRENT, HELLO, "--descriptors=buffer"),
    on(CURRENT, HELLO, "--maintenance6 --push=all"),
    *(on(ALL, f"hello.set{LAST_SET}.spv", f"--groups=3,2,2 --sets=all {push}", RECORDS[HELLO])
      for push in ("", "--push=all")),
    on(ALL, "paint.vert.spv paint.split.frag.spv", "--draw=4,3 --split-push", RECORDS[PAINT]),
    *(on(stacks, f"read_tail.{PUSH_BYTES}.vert.spv paint.frag.spv", f"--draw=4,3 --push=all {how}", {"fragment": 12})
      for stacks, how in ((ALL, ""), (ALL, "--libraries"), (CURRENT, "--objects=unlinked"))),
]

EXTENSIONS = [
    on(NEWEST, HELLO, "--by-address --call=indirect"),
    *(on(NEWEST, PAINT, f"--by-address --call={call}")
      for call in ("indirect", "indexed-indirect", "count", "indexed-count")),
    *(on(NEWEST, MESH, f"--by-address --call={call}") for call in ("indirect", "count")),
    *(on(NEWEST, work, "--descriptors=heap") for work in (HELLO, PAINT, MESH, RAYS)),
    *(on(NEWEST, HELLO, f"--descriptors=heap {options}") for options in (
        "--objects=unlinked", "--push=all", "--heap-index-at=8", "--secondary", "--call=generated --push-token")),
    *(on(NEWEST, PAINT, f"--descriptors=heap {options}") for options in ("--libraries", "--objects=linked")),
    *(on(CURRENT, work, f"--call=generated {options}") for work in (HELLO, PAINT)
      for options in ("", "--preprocess", "--push-token", "--push-token --push=all", "--objects=unlinked")),
    on(CURRENT, MESH, "--call=generated"),
    # The set starts with a shader that doesn't log.
    *(on(CURRENT, HELLO, f"--call=generated --execution-set=read_tail.16.spv {options}")
      for options in ("", "--objects=unlinked", "--preprocess --push-token")),
    on(ALL, HELLO, "--newer-features"),
]


@pytest.mark.parametrize("line, expected", STAGES + WAYS_TO_MAKE + WAYS_TO_RUN + EXTENSIONS)
def test_is_captured_unharmed_with_exact_ids(play_unharmed, line, expected):
    # The validation layer crashes on a deferred build by itself.
    played = play_unharmed(f"{line} --commands=2 --frames=2", validate="--deferred" not in line)
    first_frame = 1 if RAYS in line else 0  # Building the scene takes a submit.

    assert_ids_as_stated(played.records)
    assert played.run["dispatches"] == 4 and not played.run["notices"]
    assert {record["dispatch"] for record in played.records} == {0, 1, 2, 3}
    for dispatch in range(4):
        records = [record for record in played.records if record["dispatch"] == dispatch]
        assert_counts(records, expected)
        assert {(r["frame"] - first_frame, stated(r)["command"]) for r in records} == {divmod(dispatch, 2)}


@pytest.mark.stacks("modern")
@pytest.mark.parametrize("options", ["", "--descriptors=push", "--call=generated --push-token"])
def test_layouts_that_commands_describe_in_place_are_widened_too(box, options):
    # No driver here has them. The validation layer is lowest, to see the layouts that tests/fault_layer makes.
    env = VALIDATION | faulty("inline-layouts")
    env["VK_INSTANCE_LAYERS"] += ":VK_LAYER_KHRONOS_validation"
    line = f"{HELLO} --inline-layout {options}"
    bare, played = box.call(vkplay(line), env=env).stdout, box.play(line, env=env)
    assert validation_ids(played.result.stdout) <= validation_ids(bare), played.result.stdout
    assert checksum(played.result.stdout) == checksum(bare) and len(played.records) == 192


def test_a_base_keeps_thread_numbers_apart(play_unharmed):
    records = play_unharmed(f"{HELLO} --base=1,2,3").records
    assert len(records) == 192
    for record in records:
        assert all(record[name] == stated(record)[name] for name in ("global", "workgroup", "local"))
        x, y, z = record["global"]
        assert record["thread"] == x + 16 * (y + 8 * z)


def test_views_and_samples_are_known_though_the_shader_never_asks(play_unharmed):
    views = play_unharmed(f"{PAINT} --views=2").of_stage("vertex")
    assert {(r["vertex"], r["view"]) for r in views} == {(vertex, view) for vertex in range(3) for view in VERTEX_VIEWS}
    samples = play_unharmed(f"{PAINT} --samples=4").of_stage("fragment")
    assert Counter(r["sample"] for r in samples) == {0: 12, 1: 12, 2: 12, 3: 12}
    plain = play_unharmed(PAINT).records
    assert plain and not any("view" in r or "sample" in r for r in plain)


def test_a_suspended_pass_is_captured_on_both_sides(play_unharmed):
    fragments = play_unharmed(f"{PAINT} --suspend").of_stage("fragment")
    assert Counter(r["dispatch"] for r in fragments) == {0: 12, 1: 12}


def test_a_layout_without_push_constants_is_captured(play_unharmed):
    assert_counts(play_unharmed("no_push.spv --push=0 --groups=2").records, {"compute": 32})


def test_a_shader_that_reads_the_last_pushed_word_gets_it(play_unharmed):
    played = play_unharmed(f"push_tail.{PUSH_BYTES}.spv --push=all --commands=3")
    assert [(r["dispatch"], r["message"]) for r in played.records] == [
        (command, f"command={command} last=c0ffee") for command in range(3)]


@pytest.mark.parametrize("line", [
    f"{HELLO} --then=read_tail.{PUSH_BYTES}.spv",
    f"{PAINT} --then=read_tail.{PUSH_BYTES}.vert.spv,paint.quiet.frag.spv"])
def test_a_later_pipeline_finds_the_sets_and_pushes_as_they_were(play_unharmed, line):
    played = play_unharmed(f"{line} --push=all --frames=2")
    assert played.run["dispatches"] == 4 and {r["dispatch"] for r in played.records} == {0, 2}


def test_a_push_for_another_stage_and_work_that_logs_leave_the_last_pushed_words_alone(box):
    whole = f"layout:compute,0,{PUSH_BYTES}"
    steps = f"{whole} push:14 layout:vertex,4,4 push:7 no_push:a,c {whole} read_tail.{PUSH_BYTES}:a,b idle print:b"
    # The specification's answer. Debian's lavapipe gets it wrong when it runs bare.
    assert box.run([WORKLOADS / "vksteps", *steps.split()]).stdout == "42\n"
    assert box.count() == 16


def test_a_secondary_executed_twice_keeps_all_but_its_dispatch(play_unharmed):
    records = play_unharmed(f"{HELLO} --secondary-twice --frames=2").records
    assert Counter((r["submit"], r["thread"]) for r in records) == {
        (submit, thread): 2 for submit in range(2) for thread in range(192)}
    assert not any("dispatch" in record for record in records)


@pytest.mark.tsan
def test_a_recording_pending_twice_keeps_all_its_records_and_guesses_nothing(play_unharmed):
    records = play_unharmed(f"{HELLO} --pending-twice --frames=3").records
    assert Counter(r["thread"] for r in records) == {thread: 6 for thread in range(192)}
    assert Counter((r.get("dispatch"), r.get("submit")) for r in records) == {(None, None): 6 * 192}


@pytest.mark.tsan
def test_a_recording_that_is_always_pending_twice_moves_between_log_memories(box):
    box.run(vkplay("flood.spv --groups=64 --simultaneous --resubmit --in-flight=2 --frames=400"), "--buffer-size", "4M")
    run = box.last_run()
    assert run["complete"] and run["records"] + sum(run["lost"].values()) == 400 * 4096
    assert run["records"] > 2 * (4 << 20) // 16, "more than the two memories can hold at once"


@pytest.mark.stacks("modern")
def test_a_recording_can_be_pending_a_thousand_times(box):
    box.run(vkplay("hello.spv --simultaneous --resubmit --wait=timeline --wait-before-signal --in-flight=1000 "
                   "--frames=1000"))
    assert box.count() == 16000 and box.last_run()["complete"]


@pytest.mark.tsan
@pytest.mark.parametrize("options, runs, copies", [
    ("--threads=4", 1, 4), ("--devices=3", 3, 1), ("--instances=2", 2, 1),
    pytest.param("--queues=3 --threads=2", 1, 6, marks=pytest.mark.stacks("gpu"))])
def test_several_of_everything(play_unharmed, options, runs, copies):
    played = play_unharmed(f"{HELLO} --commands=2 --frames=5 {options}")
    assert len(played.runs) == runs
    assert Counter((r["run"], r["dispatch"]) for r in played.records) == {
        (run["run"], dispatch): 192 for run in played.runs for dispatch in range(10 * copies)}
    assert all(record["dispatch"] % 2 == stated(record)["command"] for record in played.records)


@pytest.mark.parametrize("options", [
    "--cache={0}/cache",
    pytest.param("--objects=unlinked --binaries={0}/binaries", marks=pytest.mark.stacks(*CURRENT)),
    pytest.param("--binaries={0}/binaries", marks=pytest.mark.stacks("gpu")),
    pytest.param("--cache={0}/cache --identifiers={0}/identifiers", marks=pytest.mark.stacks("gpu"))])
def test_compiled_shaders_are_shared_with_bare_runs(box, play_unharmed, options):
    for _ in range(2):  # Bare, captured, bare, captured.
        assert_counts(play_unharmed(f"{HELLO} {options.format(box.folder)}").records, RECORDS[HELLO])


def test_names_and_labels_come_from_debug_utils(box, play_unharmed):
    played = play_unharmed("hello.spv --commands=2 --pipeline-name=blur --label=a --inner-label=b --queue-label=q")
    assert {(r["dispatch"], r["pipeline"], *r["labels"]) for r in played.records} == {
        (0, "blur", "q", "a"), (1, "blur", "q", "a", "b")}
    assert box.count("--label", "b") == 16
    assert box.count("--shader", "blur") == box.count("--shader", "hello.spv") == 32
