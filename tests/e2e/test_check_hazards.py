"""--check hazards on storage images, and by what shaders really touch. test_hazards.py has the rules of ordering."""

import re

import pytest

from harness import WORKLOADS
from hazard_support import CHECK, SHOW, UNFLUSHED, UNORDERED, UNSEEN
from probe_support import compile_shader, optimize
from stacks import CURRENT, ONCE

pytestmark = [pytest.mark.driver, pytest.mark.asan]

PUSH = "layout(push_constant) uniform Push { uint command; uint frame; };\n"
HALVES = PUSH + "void main() { target[command * 16 + lane] = command; }"
SHIFTED = PUSH + "void main() { target[command * 15 + lane] = command; }"  # Neighbours share one word.
TWO = "--commands=2 --no-barriers"

STORE, LOAD, SAMPLE = "touch_image:p", "touch_image.load:p", "touch_image.sample:p"

# Steps for vksteps, and part of the one finding that they give, if any.
IMAGE_CASES = [
    (f"{STORE} {LOAD},2", "read after write: dispatch 1 reads 'p' (set 0, binding 0) within x 2..3, y 0..3, layers "
                          f"0..0, levels 0..0, which dispatch 0 wrote at touch_image.comp:29; {UNORDERED}"),
    (f"{STORE} {LOAD},4 touch_image.load:q {LOAD}.layer1 {LOAD}.level1", None),
    (f"{STORE}.layer1.level1 {STORE}.layer1.level1", "within x 0..3, y 0..3, layers 1..1, levels 1..1"),
    (f"{STORE},4 {LOAD},-2", None),
    (f"{STORE}.level1 {SAMPLE}", "read after write: dispatch 1 reads 'p' (set 0, binding 0)"),
    (f"{SAMPLE} {STORE}", "write after read"),
    (f"{STORE} {SAMPLE}.layer1 barrier:{SHOW} {SAMPLE}", None),
    ("touch_image.add:p touch_image.add:p", None),
    (f"touch_image.add:p {LOAD}", "which dispatch 0 atomically wrote"),
    (f"clear:p {LOAD}", "which the clear in submit 0 wrote"),
    (f"clear:p.layer1 {LOAD} {STORE},4 download-image:p", None),
    (f"{STORE} download-image:p", "the copy from an image in submit 0 (after dispatch 0) reads 'p' within x 0..3"),
    (f"upload-image:p {LOAD}", "which the copy to an image in submit 0 wrote"),
    (f"{STORE} fence {LOAD}", None),
    *((api + steps, finding) for api in ("", "second-api ") for steps, finding in [
        (f"{STORE} image-barrier:{SHOW},p {LOAD}", None),
        (f"{STORE} image-barrier:{SHOW},p.layer1 {LOAD}", UNFLUSHED),
        (f"{STORE} transition:{SHOW},p {SAMPLE}", None),
        (f"{STORE} transition:compute,shader-write,compute,shader-write,p {LOAD}", UNSEEN),
        (f"{LOAD} transition:top,none,compute,shader-write,p",
         "write after read: the layout transition in submit 0 (after dispatch 0) writes 'p'"),
        (f"{STORE} copy-image:p,q", "the copy in submit 0 (after dispatch 0) reads 'p'"),
        (f"{STORE},2 blit:p,q", "the blit in submit 0 (after dispatch 0) reads 'p' within x 2..3")]),
    (f"transition:top,none,transfer,transfer-write,p {STORE}", "which the layout transition in submit 0 wrote"),
    (f"blit:q,p {LOAD}", "which the blit in submit 0 wrote"),
]


def messages(records):
    return [re.sub(r"\S*/", "", record["message"]) for record in records]


def overlaps(records):
    """The dispatch, the bytes and the earlier dispatch of each finding."""
    return [(record["dispatch"], *re.search(r"bytes (\S+), which dispatch (\d+)", record["message"]).groups())
            for record in records]


@pytest.mark.stacks("debian", "gpu")
@pytest.mark.parametrize("steps, finding", IMAGE_CASES, ids=map(str, range(len(IMAGE_CASES))))
def test_each_use_of_an_image(box, steps, finding):
    box.run([WORKLOADS / "vksteps", *steps.split()], *CHECK, "--fail-on", "warn", status=1 if finding else 0)
    found = messages(box.json("query"))
    assert len(found) == bool(finding) and all(finding in message for message in found), (steps, found)


@CURRENT
def test_a_computed_index_chooses_among_images(box):
    def findings(steps):
        box.run([WORKLOADS / "vksteps", *steps.split()], *CHECK)
        assert not box.last_run()["notices"]
        return messages(box.json("query"))

    assert not findings(f"{LOAD} touch_image.pick:p+q,1")
    (found,) = findings(f"{LOAD} touch_image.pick:q+p,1")
    assert "dispatch 1 writes 'p' (set 0, binding 0[1]) within x 1..3" in found


@CURRENT
def test_an_image_needs_a_barrier_between_its_writer_and_its_reader(box):
    image = "layout(binding = 2, r32f) uniform image2D heights;\n"
    first = compile_shader(box, image + "void main() { imageStore(heights, ivec2(lane, 3), vec4(7)); }", name="first")
    second = compile_shader(box, image + """void main() {
  target[lane] = uint(imageLoad(heights, ivec2(2, lane)).x);  // load
}""", name="second")
    line = f"{first} --then={second} --more"
    assert not box.play(line, "--check", "hazards").records
    (found,) = box.play(f"{line} --no-barriers", *CHECK).records
    assert (found["dispatch"], found["line"], found["level"]) == (1, second.line("load"), "warn")
    assert "reads image 1 (set 0, binding 2) within x 2..2, y 3..3" in found["message"]


@pytest.mark.parametrize("flags", [CHECK, ("--check", "all")], ids=["alone", "all"])
def test_disjoint_parts_of_one_binding_are_no_hazard(box, play_unharmed, flags):
    line = f"{compile_shader(box, HALVES)} --commands=4 --no-barriers"
    assert not play_unharmed(line, *flags, validate=False).records
    assert overlaps(box.play(f"{compile_shader(box, SHIFTED)} --commands=3 --no-barriers", *flags).records) == [
        (1, "60..63", "0"), (2, "120..123", "1")]


@ONCE
@pytest.mark.parametrize("body, found", [
    # Each dispatch reads both ends of the arena, and writes between them.
    ("target[100 + command * 16 + lane] = target[lane] + target[900 + lane];", []),
    ("target[100 + command * 16 + lane] = target[lane] + target[115 + lane * command];",
     [(1, "460..463", "0"), (2, "464..527", "1")]),
    # Interleaved parts.
    ("target[lane * 4 + command] = 1;", []),
    ("target[lane * 3 + command] = 1;", []),
    ("target[lane * 2 + command] = 1;", [(2, "8..123", "0")]),
    # A branch that only some dispatches take, at a fixed place.
    ("if (command == 1 && lane == 0) target[5] = 1;", []),
    ("if (command != 1 && lane == 0) target[5] = 1;", [(2, "20..23", "0")]),
    # The write between the two that meet would hide the first from a check by bindings.
    ("if (command == 2) source[lane] = target[lane]; else target[command * 16 + lane] = 1;", [(2, "0..63", "0")]),
    # An invocation that leaves early has still touched something.
    ("if (lane == 9) { target[command / 2] = 1; return; }", [(1, "0..3", "0")]),
    # There are more instructions than measures.
    (" ".join(f"target[command * 640 + {n} * 16 + lane] = 1;" for n in range(40)), []),
    (" ".join(f"target[command * 639 + {n} * 16 + lane] = 1;" for n in range(40)),
     [(1, "2556..2559", "0"), (2, "5112..5115", "1")])], ids=range(11))
def test_only_what_is_touched_counts(box, body, found):
    shader = compile_shader(box, f"{PUSH}void work() {{ {body} }}\nvoid main() {{ work(); }}")
    assert overlaps(box.play(f"{shader} --commands=3 --no-barriers", *CHECK).records) == found


@CURRENT
def test_single_bytes_are_told_apart(box):
    shader = compile_shader(box, f"""#extension GL_EXT_shader_8bit_storage : require
layout(binding = 1) buffer Bytes {{ uint8_t bytes[]; }};
{PUSH}void main() {{ if (lane < 3) bytes[min(command * 3, 5u) + lane] = uint8_t(lane); }}""", "-g", "--target-env",
                            "vulkan1.2")
    optimize(box, shader)
    assert overlaps(box.play(f"{shader} --more --commands=3 --no-barriers", *CHECK).records) == [(2, "5..5", "1")]


@ONCE
@pytest.mark.parametrize("options", [
    "--resubmit --frames=3", "--secondary", "--frames=2 --wait=timeline --wait-before-signal", "--indirect",
    "--no-last-wait --die=return", "--no-last-wait --die=destroy", "--die=kill"])
def test_evidence_arrives_however_the_program_runs(box, options):
    status = 137 if "kill" in options else 0
    assert not box.play(f"{compile_shader(box, HALVES)} {TWO} {options}", *CHECK, status=status).records
    found = overlaps(box.play(f"{compile_shader(box, SHIFTED)} {TWO} {options}", *CHECK, status=status).records)
    assert found and {where for _, where, _ in found} == {"60..63"}


@ONCE
def test_a_resubmitted_recording_is_measured_afresh(box):
    # Each frame moves on through the buffer, so that a dispatch takes over the part of the one after it.
    shader = compile_shader(box, PUSH + """shared uint round;
void main() {
  if (lane == 0) round = source[command * 40000]++ - command * 40000;
  barrier();
  target[(round + command) * 16 + lane] = 1;
}""")
    assert not box.play(f"{shader} {TWO} --resubmit --frames=3", *CHECK).records


@ONCE
@pytest.mark.parametrize("options", ["--secondary-twice", "--pending-twice"])
def test_a_recording_that_runs_twice_meets_only_itself(box, options):
    found = overlaps(box.play(f"{compile_shader(box, HALVES)} {TWO} {options}", *CHECK).records)
    assert found == [(2, "0..63", "0"), (3, "64..127", "1")]


@ONCE
def test_a_dispatch_that_the_filter_leaves_out_still_gives_evidence(box):
    line = f"{compile_shader(box, SHIFTED)} --commands=3 --no-barriers"
    assert overlaps(box.play(line, *CHECK, "--dispatch", "2").records) == [(2, "120..123", "1")]


@ONCE
def test_a_shader_that_is_not_rewritten_is_taken_to_touch_its_whole_array(box):
    first = compile_shader(box, HALVES, name="first")
    second = compile_shader(box, "void main() { source[lane] = target[500 + lane]; }", name="second")
    line = f"{first} --then={second} --no-barriers"
    assert not box.play(line, *CHECK).records
    chosen = box.json("shaders")[-1]["shader"]
    assert overlaps(box.play(line, *CHECK, "--shader", chosen).records) == [(1, "2000..2063", "0")]


@pytest.mark.stacks("debian")
def test_a_program_that_dies_before_its_work_ends_is_judged_by_its_bindings(box):
    steps = "touch:a,b touch:b,c wait-event:compute,none,compute,none submit kill"  # Nothing sets the event.
    box.run([WORKLOADS / "vksteps", *steps.split()], *CHECK, status=137)
    (found,) = box.json("query")
    assert found["dispatch"] == 1 and "reads 'b' (set 0, binding 0) within bytes 8..511" in found["message"]
