"""On lavapipe, neighbouring sites share one writer. Their records are the same, in order, and survive as much."""

import signal
from collections import defaultdict

import pytest

from harness import STACK, vkplay, wait_until
from probe_support import compile_shader, optimize
from stacks import LAVAPIPE

pytestmark = [pytest.mark.driver, LAVAPIPE]

CHECKS = 35  # More than a word of the mask holds.
SHAPES = """
void check(uint n) {
  if ((source[lane] & n) == 0u) return;
  debugPrintfEXT("check %u of %u", n, lane);
}

void main() {
  uint x = source[lane];
  debugPrintfEXT("start");
  if (x % 2u == 0u) debugPrintfEXT("error: even %u", x); else debugPrintfEXT("odd %v3u", uvec3(x, x + 1u, x + 2u));
  switch (x % 3u) {
    case 0: debugPrintfEXT("zero");
    case 1: debugPrintfEXT("one %.1f", float(x) / 2.0); break;
  }
  CHECKS
  ROUNDS { check(1u); check(2u); check(4u); check(8u); }
  if (x == 3u) { debugPrintfEXT("leaving"); return; }
  debugPrintfEXT("end %u", source[x + 0x3000000u]);  // Robust access gives 0.
}
""".replace("CHECKS", " ".join(f"check({n}u);" for n in range(CHECKS)))
# A shader with a loop shares nothing on lavapipe 22.
HAS_LOOP = STACK == "modern"


def shapes(box):
    return compile_shader(box, SHAPES.replace("ROUNDS", "for (uint i = 0u; i < x % 3u; ++i)" if HAS_LOOP else ""))


def messages_of(x):
    checks = [*range(CHECKS), *[1, 2, 4, 8] * (x % 3 if HAS_LOOP else 1)]
    return ["start", f"odd {x}, {x + 1}, {x + 2}" if x % 2 else f"error: even {x}",
            *["zero", f"one {x / 2:.1f}"][x % 3:], *(f"check {n} of {x}" for n in checks if x & n),
            "leaving" if x == 3 else "end 0"]


def by_thread(records):
    messages = defaultdict(list)
    for record in records:
        messages[record["thread"]].append(record["message"])
    return messages


@pytest.mark.parametrize("is_optimized", [False, True], ids=["calls", "inlined"])
def test_each_thread_has_its_records_in_order(box, is_optimized):
    shader = shapes(box)
    if is_optimized:
        optimize(box, shader)
    assert by_thread(box.play(f"{shader} --robust").records) == {x: messages_of(x) for x in range(16)}


@pytest.mark.parametrize("threads", [1, 3, 16])
def test_sites_between_buffer_accesses_keep_every_word(box, threads):
    """On lavapipe 26 each has a writer of its own, in which the lanes that log share out the packet's header."""
    steps = " ".join(f'if (source[lane] < {threads}u) debugPrintfEXT("{n}: %v3u", uvec3(lane, {n}, lane * {n}));'
                     for n in range(12))
    shader = compile_shader(box, f"void main() {{ {steps} }}")
    assert by_thread(box.play(str(shader)).records) == {
        x: [f"{n}: {x}, {n}, {x * n}" for n in range(12)] for x in range(threads)}


def test_filters_and_losses_count_each_site(box):
    shader = shapes(box)
    line = f"{shader} --robust"
    assert by_thread(box.play(line, "--thread", "6", "--level", "error").records) == {6: ["error: even 6"]}
    run = box.play(f"{line} --groups=8", "--buffer-size", "4K").run
    assert run["complete"] and run["lost"]["gpu"] > 0
    assert run["records"] + run["lost"]["gpu"] == 8 * sum(len(messages_of(x)) for x in range(16))


def shader_that_ends_with(box, ending, after_branch=""):
    """Each thread logs five records, of which the last is in a branch beside the ending."""
    steps = " ".join(f'debugPrintfEXT("step {n}");' for n in range(4))
    return compile_shader(box, f"""
        #extension GL_EXT_buffer_reference : require
        #extension GL_EXT_buffer_reference_uvec2 : require
        layout(buffer_reference) buffer Wild {{ uint word; }};
        void main() {{
          uint x = source[lane];
          {steps}
          if (x != 0u) debugPrintfEXT("step 4");
          if (x == 0u) {{ debugPrintfEXT("step 4"); {ending} }}
          {after_branch}
          debugPrintfEXT("too late");
        }}""", size="local_size_x = 4")


LAST_WORDS = {x: [f"step {n}" for n in range(5)] for x in range(4)}


def test_records_survive_a_crash(box):
    shader = shader_that_ends_with(box, "Wild(uvec2(x + 16u, 0u)).word = x;")
    assert by_thread(box.play(f"{shader} --more", status=128 + signal.SIGSEGV).records) == LAST_WORDS


@pytest.mark.stacks("modern")
@pytest.mark.parametrize("stray", ["source[lane + 0x1fffffffu] = source[lane + 0x17ffffffu] = 1u;",
                                   "source[0] = source[lane + 0x1fffffffu] + source[lane + 0x17ffffffu];"])
def test_records_survive_a_stray_index(box, stray):
    """Without robustness, lavapipe 26 tests no index outside a branch. Each case has two far indices, since one
    might happen to be mapped."""
    shader = shader_that_ends_with(box, "", after_branch=stray)
    assert by_thread(box.play(f"{shader} --more", status=128 + signal.SIGSEGV).records) == LAST_WORDS


@pytest.mark.stacks("modern")
def test_records_appear_during_a_hang(box):
    shader = shader_that_ends_with(box, "while (atomicAdd(target[0], x) == 0u) {}")
    box.start_daemon()
    box.start(vkplay(f"{shader} --more"), env=box.layer_env())
    wait_until(lambda: box.json("runs") and box.count() == 20, "the records have come")
    assert by_thread(box.json("query")) == LAST_WORDS


def test_records_survive_a_discard(box):
    steps = " ".join(f'debugPrintfEXT("step %u", {n}u + source[0]);' for n in range(4))
    (box.folder / "it.frag").write_text(f"""#version 450
        #extension GL_EXT_debug_printf : require
        layout(binding = 0) buffer Source {{ uint source[]; }};
        void main() {{ {steps} debugPrintfEXT("step 4"); if (gl_FragCoord.x < 2.0) discard; {steps} }}""")
    box.call(["glslangValidator", "-V", "it.frag", "-o", "it.spv"], cwd=box.folder)
    messages = defaultdict(list)
    for record in box.play(f"paint.vert.spv {box.folder / 'it.spv'} --draw=4,1").of_stage("fragment"):
        messages[record["pixel"][0]].append(record["message"])
    assert messages == {x: [f"step {n % 5}" for n in range(5 if x < 2 else 9)] for x in range(4)}
