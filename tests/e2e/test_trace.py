"""--trace, and the commands that read it."""

import re
from collections import Counter
from pathlib import Path

import pytest

from harness import WORKLOADS, vkplay
from probe_support import compile_shader
from stacks import ONCE
from test_any_program import STAGES, assert_counts

pytestmark = pytest.mark.driver

REDUCE = "reduce_max.spv --groups=4 --commands=2 --ping-pong"
# What every driver must print for thread 5. Its values follow from source[i] = i.
EXPECTED = Path(__file__).with_name("reduce_max.trace")


def steps(records):
    return [record for record in records if record["level"] == "trace"]


def without_ids(text):
    """They are the compiler's to choose."""
    return re.sub(r"%\d+", "%", text).split()


def test_the_trace_of_a_reduction_is_the_same_text_everywhere(box, play_unharmed):
    for _ in range(2):
        play_unharmed(REDUCE, "--trace", "--thread", "5", "--dispatch", "0")
        text = box.cli("trace", "--thread", "5").stdout
        assert without_ids(text) == without_ids(EXPECTED.read_text())
    assert box.cli("trace", "--run", "1").stdout == text
    assert "no difference" in box.cli("diff", "1", "2").stdout
    stores = [r["args"] for r in box.json("trace") if r["message"].startswith("OpStore partial")]
    assert stores == [[5, 5], [37, 5], [53, 5], [61, 5]]


def test_by_default_it_is_invocation_0_of_each_shader_s_first_command(box):
    played = box.play("reduce_max.printf.spv --groups=4 --commands=2 --frames=2 --then=no_push.spv", "--trace")
    assert {(r["dispatch"], r["thread"]) for r in steps(played.records)} == {(0, 0), (2, 0)}
    assert sum("max=" in record["message"] for record in played.records) == 16, "printfs aren't held back"
    assert "only invocation 0" in played.result.stderr and "first command" in played.result.stderr

    def traced(line, *filters):
        records = box.play(f"{REDUCE} {line}", "--trace", *filters).records
        return {(record.get("dispatch"), record["thread"]) for record in steps(records)}

    assert traced("", "--thread", "70,71") == {(0, 70), (0, 71)}
    assert traced("--frames=2", "--frame", "1") == {(2, 0), (3, 0)}
    assert traced("--base=2") == {(0, 128)}
    assert traced("--secondary-twice") == {(None, 0)}


@pytest.mark.parametrize("line, expected", STAGES)
def test_every_stage_is_traced_and_runs_as_before(box, play_unharmed, line, expected):
    records = play_unharmed(line, "--trace").records
    assert_counts([record for record in records if record["level"] != "trace"], expected)
    assert {record["stage"] for record in steps(records)} >= expected.keys() - {"miss", "any-hit", "closest-hit"}
    assert len({tuple(r["pixel"]) for r in steps(records) if r["stage"] == "fragment"}) <= 1
    assert box.cli("trace").stdout and box.cli("cfg").stdout.startswith("digraph")


def test_shaders_that_the_filter_rules_out_are_left_alone(box):
    def rewritten(*filters):
        box.play("reduce_max.spv --then=slots.spv", "--trace", *filters)
        return [shader["sites"] > 0 for shader in box.json("shaders")]

    assert rewritten() == [True, True]
    assert rewritten("--shader", box.json("shaders")[1]["shader"][:8]) == [False, True]
    assert {record["dispatch"] for record in box.json("trace")} == {1}
    assert rewritten("--stage", "vertex") == [False, False]


@pytest.mark.asan
def test_values_of_every_shape(box):
    shader = compile_shader(box, """
        struct Light { vec2 at; bool on; int weights[2]; };
        float Half(float x) { return x / 2.0; }
        void main() {
          float x = float(source[3]);
          mat2 m = mat2(x, 0.1, -1.0, 4.0);
          Light light = Light(m[0], x > 2.0, int[](-int(x), 7));
          uint many[100];
          many[0] = 1;
          uint copy[100] = many;
          target[copy[0]] = uint(Half(light.at.x));
          debugPrintfEXT("between");
          target[2] = 9;
        }""", size="local_size_x = 1")
    messages = [record["message"] for record in box.play(str(shader), "--trace").records]
    for wanted in ["OpStore x: f32 3", "OpStore m: f32x2x2 [(3, 0.1), (-1, 4)]",
                   "OpStore light: Light {at: (3, 0.1), on: 1, weights: [-3, 7]}"]:
        assert wanted in messages
    assert any(re.fullmatch(r"OpStore copy: u32\[100\] \[1, (\d+, ){63}\.\.\.\]", message) for message in messages)
    order = [r"block %\d+ of Half", r"= OpFDiv %\d+ 2: f32 1.5", r"= OpFunctionCall Half param: f32 1.5",
             r"OpStore target\[%\d+\]: u32 1 at \[1\]", "between", r"OpStore target\[2\]: u32 9"]
    assert re.search(".*".join(order), "\n".join(messages), re.S)


BRANCHES = """
    uint Odd(uint x) { return 3 * x + 1; }
    void main() {
      uint x = source[lane] + target[63];
      for (uint i = 0; i < lane; ++i) x += 2;
      if (x % 2 == 1) x = Odd(x);
      else x /= 2;
      if (x > 1000) x = 0;  // never "this" & \\that
      target[lane] = x;
    }"""


@pytest.mark.asan
def test_threads_part_and_meet_side_by_side(box):
    box.play(str(compile_shader(box, BRANCHES)), "--trace", "--thread", "1,2")
    heading, titles, *rows = box.cli("trace").stdout.splitlines()
    assert heading == "dispatch 0: compute shader main" and titles.split() == "thread 1 thread 2".split()
    first, second = titles.index("thread 1"), titles.index("thread 2")
    stores = [(row[first:second].strip(), row[second:]) for row in rows if re.search("OpStore (x|target)", row)]
    assert stores == [("1", "2"), ("3", "4"), ("", "6"), ("10", ""), ("", "3"), ("10 at [1]", "3 at [2]")]

    box.play(str(compile_shader(box, BRANCHES)), "--trace", "--thread", "0..")
    assert [len(line.split()) // 2 for line in box.cli("trace").stdout.splitlines() if "thread" in line] == [8, 8]


def test_diff_names_the_first_instruction_at_which_two_runs_part(box):
    shader = compile_shader(box, BRANCHES.replace("target[63]", "target[0]"), size="local_size_x = 1")
    for word in (4, 5):
        box.play(f"{shader} --first-word={word}", "--trace")
    report = box.cli("diff", "1", "2", status=1).stdout
    assert "OpLoad target[0]: u32 4" in report and "OpLoad target[0]: u32 5" in report


def test_a_full_log_counts_each_lost_instruction(box):
    flags = ("--trace", "--thread", "0..")
    whole = box.play(REDUCE, *flags).run
    cut = box.play(REDUCE, *flags, "--buffer-size", "64K").run
    assert 0 < cut["lost"]["gpu"] == whole["records"] - cut["records"]


@pytest.mark.asan
def test_a_trace_outlives_a_killed_program_and_an_export(box):
    box.run(vkplay(REDUCE), "--trace")
    box.run(vkplay(f"{REDUCE} --die=kill"), "--trace", "--save", box.folder / "saved", status=137)
    box.cli("import", box.folder / "saved")
    for command in ("trace", "cfg"):
        assert len({box.cli(command, "--run", run).stdout for run in "123"}) == 1


# ---- The graph ----

@pytest.mark.asan
def test_the_graph_counts_visits_and_greys_what_was_never_reached(box):
    shader = compile_shader(box, BRANCHES)
    box.play(str(shader), "--trace", "--thread", "0..")
    dot = box.cli("cfg").stdout
    nodes = dict(re.findall(r'^    (\w+) \[label="(.*)\];$', dot, re.M))
    (never,) = [label for label in nodes.values() if "never reached" in label]
    assert "if (x > 1000)" in never and "gray" in never
    assert any("8 visits" in label and "3 * x + 1" in label for label in nodes.values())

    entered = Counter()
    for target, count in re.findall(r'-> (\w+) \[label=" (?:\w+: )?(\d+)"', dot):
        entered[target] += int(count)
    assert sum(range(16)) in entered.values(), "the loop's body"
    assert all(f": {count} visit" in nodes[node] for node, count in entered.items() if count)
    assert "never &quot;this&quot; &amp; \\that" in box.call(["dot", "-Tsvg"], input=dot).stdout


@pytest.mark.asan
@ONCE
def test_the_graph_of_a_file_needs_no_run(box):
    dot = box.cli("cfg", WORKLOADS / "mixed_stages.spv").stdout
    assert dot.count("subgraph") >= 2 and "visit" not in dot and not box.data_dir.exists()
    assert box.call(["dot", "-Tsvg"], input=dot).stderr == ""
    assert "fragment" not in box.cli("cfg", "mixed_stages.spv", "--stage", "vertex").stdout
    assert "--thread" in box.cli("cfg", "hello.spv", "--thread", "1", status=2).stderr
    assert "vkplay" in box.cli("cfg", "vkplay", status=1).stderr


@ONCE
@pytest.mark.parametrize("command", ["trace", "cfg"])
def test_a_run_that_was_not_traced_says_how_to(box, command):
    assert "run --trace" in box.cli(command, status=1).stderr
    box.play("hello.spv")
    assert "run 1 has no traced shader" in box.cli(command, status=1).stderr
