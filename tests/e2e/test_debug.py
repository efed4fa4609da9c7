"""`debug`: how it finds a trace, and how it takes its input. `trace --source`, and `diff` of traces."""

import os
import re
import shlex

import pytest

from cli_support import Terminal
from debug_support import answers, debug, lines
from harness import SHADERLOG, TIMEOUT, vkplay
from probe_support import compile_shader, optimize
from set_support import Playing
from test_replay import COMPUTE

pytestmark = pytest.mark.asan

BUGGY = "buggy.spv --words=64"


def test_it_records_and_opens_in_one_go(box):
    result = debug(box, "next;print lane;continue", "--thread", "63", "--check", "bounds", "--", *vkplay(BUGGY))
    assert "lane = 63" in result.stdout and "error: out-of-bounds read of source: index=64" in result.stdout
    assert "checksum" not in result.stdout and "stored as run 1" in result.stderr
    assert "nothing was traced" in debug(box, "", "--", "true", status=1).stderr


def test_without_a_trace_it_prints_the_command_that_records_one(box):
    box.run(vkplay(BUGGY), "--check", "bounds")
    said = debug(box, "", "--site", "buggy.comp:9", status=1).stderr
    command = shlex.split(re.search(r"'shaderlog (run .*) -- vkplay' records it", said)[1])
    assert command[:8] == ["run", "--trace", "--check", "bounds", "--dispatch", "0", "--thread", "63"]
    box.cli(*command, "--", *vkplay(BUGGY))
    assert "lane = 63" in debug(box, "print lane", "--site", "buggy.comp:9").stdout


def test_it_asks_a_running_program_and_leaves_it_as_it_was(box):
    program = Playing(box, "hello.spv", "--thread", "2")
    result = debug(box, "continue", "--thread", "7")
    assert re.match(r"dispatch \d+, thread 7: compute", result.stdout) and "thread=7" in result.stdout
    frame = program.run()["frames"] + 2
    program.reach(frame)
    assert {(record["thread"], record["level"]) for record in program.records("--frame", f"{frame}..")} == {(2, "info")}
    program.finish()


def test_why_names_the_filter_that_would_trace_the_storing_thread(box):
    box.run(vkplay(str(compile_shader(box, COMPUTE))), "--trace", "--thread", "3")
    assert answers(box, "continue;why light.power")[-1].endswith(
        "no traced thread stored it; --trace --dispatch 0 --workgroup 0,0,0 would trace the one that did")


def test_a_condition_finds_its_thread(box):
    box.run(vkplay(str(compile_shader(box, COMPUTE))), "--trace", "--thread", "0..15")
    assert "dispatch 0, thread 9: compute shader main" in answers(box, "break shade if light.power == 12;continue")
    said = debug(box, "print sum", "--where", "sum > 30 && thread > 0").stdout
    assert said.startswith("dispatch 0, thread 1:") and said.endswith("sum = 37.5\n")


def test_a_trace_that_is_cut_short_says_so_and_is_steppable(box):
    box.run(vkplay("long_loop.spv"), "--trace", "--buffer-size", "64K")
    result = debug(box, "continue;reverse-next;reverse-next;print i > 10")
    assert "its trace is cut short" in result.stdout and "a larger --buffer-size would hold it" in result.stdout
    assert result.stdout.endswith("i > 10 = true\n")
    assert "the trace is cut short here" in box.cli("trace", "--source").stdout.splitlines()[-1]


def test_without_its_module_a_trace_still_prints(box):
    box.run(vkplay(BUGGY), "--trace", "--no-modules")
    assert "--no-modules" in debug(box, "", status=1).stderr
    assert "--no-modules" in box.cli("trace", "--source", status=1).stderr
    assert "OpFDiv" in box.cli("trace").stdout


def test_a_script_may_have_mistakes_comments_and_any_line_ends(box):
    box.run(vkplay(str(compile_shader(box, COMPUTE))), "--trace")
    script = ["\ufeffnext 3", "# a comment", "", "\tprint  light.power ", "prnt sum", "print nothing",
              "break it.comp:99", "print light.power +", "thread 7", "watch nothing", "print \x1b[2J", "quit",
              "print sum"]
    result = box.cli("debug", input="\r\n".join(script))
    assert result.stdout.endswith("\nlight.power = 30\n") and "\x1b" not in result.stderr
    for problem in ["line 5: 'prnt' isn't a command; did you mean 'print'?", "line 6: no variable 'nothing'",
                    "line 7: no traced shader has code at it.comp:99", "line 8: column 14", "line 9: no such thread",
                    "line 10: no variable 'nothing'"]:
        assert problem in result.stderr


def test_a_script_may_use_tbreak_until_display_and_hexadecimal(box):
    box.run(vkplay(str(compile_shader(box, COMPUTE))), "--trace", "--thread", "3")
    said = answers(box, "tbreak 22;continue;display sum;next;until;undisplay;info breakpoints;p/x tile[12];"
                        "reverse-continue;until 20;info frame")
    assert [line.split("  ")[0] for line in said] == [
        "breakpoint 1 at it.comp:22", "breakpoint 1", "it.comp:22", "1: sum = 0.5", "it.comp:21", "1: sum = 0.5",
        "it.comp:22", "1: sum = 0.5", "no breakpoints", "tile[12] = 0x18", "the start of the trace", "it.comp:17",
        "it.comp:20", "in main()", "it.comp:20"]
    said = answers(box, "until 22;until;print sum")
    assert said[1].startswith("it.comp:24") and said[2] == "sum = 33.5"


def test_a_watchpoint_sees_the_whole_of_a_large_array(box):
    shader = compile_shader(box, """void main() {
  uint some[300], many[5000];
  some[280] = source[7];
  many[1] = some[280];
  target[0] = many[1];
}""")
    box.run(vkplay(str(shader)), "--trace")
    result = debug(box, "watch some;continue;watch many")
    assert re.search(r"watchpoint 1: some goes from <unset> to \[(<unset>, ){280}7, ", result.stdout)
    assert "line 3: 'many' has more than 4,096 numbers; watch a part of it" in result.stderr


def test_the_prompt_has_history_and_completion(box):
    box.run(vkplay(str(compile_shader(box, COMPUTE))), "--trace")
    terminal = Terminal(box, SHADERLOG, "debug", columns=100, rows=24)
    terminal.read("(shaderlog) ")
    # An empty line repeats a step, and Ctrl-P brings the last line back.
    for keys, shown in [("next 2", "Light light"), ("", "for (int i"), ("pri\tlig\t.p\t", "light.power = 30"),
                        ("\x10 + 1", "light.power + 1 = 31")]:
        os.write(terminal.master, f"{keys}\n".encode())
        seen = terminal.read(shown)
        if "(shaderlog) " not in seen.partition(shown)[2]:
            terminal.read("(shaderlog) ")
    os.write(terminal.master, b"quit\n")
    assert terminal.process.wait(TIMEOUT) == 0


# ---- trace --source ----

def test_the_source_trace_has_a_line_for_each_statement(box):
    box.run(vkplay(str(compile_shader(box, COMPUTE))), "--trace", "--thread", "3")
    shown = re.sub(r"(?<=\S) {5,}", "    ", box.cli("trace", "--source").stdout)
    assert shown.splitlines() == lines("""
        dispatch 0, thread 3: compute shader main
        it.comp:17  tile[lane] = source[lane] * 2u;    tile[3] = 6
        it.comp:18  barrier();
        it.comp:19  Light light = Light(vec2(1.0, 2.0), float(tile[15u - lane]));  light = {colour = (1, 2), power = 24}
        it.comp:20  float sum = 0.5;    sum = 0.5
        it.comp:21  for (int i = 0; i < 3; i++) {    round 1, i = 0, true
        it.comp:22  sum += shade(light, float(i));
                      -> shade    shade(light = {colour = (1, 2), power = 24}, k = 0)
        it.comp:12    if (k > 1.0)    false
        it.comp:14    return light.power * k;
        it.comp:14    <- shade    shade() = 0
        it.comp:22  ... sum += shade(light, float(i));    sum = 0.5
        it.comp:21  for (int i = 0; i < 3; i++) {    round 2, i = 1, true
        it.comp:22  sum += shade(light, float(i));
                      -> shade    shade(light = {colour = (1, 2), power = 24}, k = 1)
        it.comp:12    if (k > 1.0)    false
        it.comp:14    return light.power * k;
        it.comp:14    <- shade    shade() = 24
        it.comp:22  ... sum += shade(light, float(i));    sum = 24.5
        it.comp:21  for (int i = 0; i < 3; i++) {    round 3, i = 2, true
        it.comp:22  sum += shade(light, float(i));
                      -> shade    shade(light = {colour = (1, 2), power = 24}, k = 2)
        it.comp:12    if (k > 1.0)    true
        it.comp:13    return 9.0;
        it.comp:13    <- shade    shade() = 9
        it.comp:22  ... sum += shade(light, float(i));    sum = 33.5
        it.comp:21  for (int i = 0; i < 3; i++) {    i = 3, false
        it.comp:24  target[lane] = uint(sum);    target[3] = 33
    """)
    chosen = box.json("trace", "--source", "--where", "sum > 20")
    assert [(row["line"], row["values"]) for row in chosen] == [
        (22, [{"name": "sum", "text": text}]) for text in ("24.5", "33.5")]
    assert "no variable 'summ'" in box.cli("trace", "--source", "--where", "summ > 1", status=2).stderr


def test_threads_fit_the_terminal_and_the_first_nan_has_a_colour(box):
    box.run(vkplay(BUGGY), "--trace", "--check", "bounds", "--thread", "3..6,63")
    shown = Terminal(box, SHADERLOG, "trace", "--source", columns=90, rows=24).read()
    table = [line for line in re.sub(r"\x1b\[[\d;]*m", "", shown).splitlines() if not line.startswith("shaderlog")]
    assert max(map(len, table)) <= 90 and re.search(r"thread 3 +thread 4\b", "\n".join(table))
    assert "\x1b[31merror: out-of-bounds" in shown

    shader = compile_shader(box, """void main() {
  float zero = float(source[0]), nan = zero / float(source[lane]), also = nan;
  target[lane] = floatBitsToUint(also);
}""")
    box.run(vkplay(str(shader)), "--trace")
    shown = Terminal(box, SHADERLOG, "trace", "--source", columns=200, rows=24).read()
    assert "zero = 0, \x1b[1;31mnan = nan (first NaN)\x1b[0m, also = nan\n" in shown


def test_diff_names_the_line_and_the_variable_across_compilers_and_edits(box):
    def trace(text, *flags, is_optimized=False):
        shader = compile_shader(box, text, *flags)
        if is_optimized:
            optimize(box, shader)
        box.run(vkplay(str(shader)), "--trace", "--thread", "3")

    trace(COMPUTE)
    trace(COMPUTE, "-gVS", is_optimized=True)
    assert "the traces agree on all" in box.cli("diff", "1", "2").stdout
    trace("// Shifts every line.\n" + COMPUTE, "-gVS")
    box.cli("diff", "1", "3")

    trace(COMPUTE.replace("0.5", "0.75"), "-gVS", is_optimized=True)
    assert box.cli("diff", "1", "4", status=1).stdout.splitlines()[-3:] == [
        "in the source, the traces part in dispatch 0, thread 3:", "it.comp:20  float sum = 0.5;",
        "sum is 0.5 in run 1, and 0.75 in run 4"]
    box.cli("diff", "1", "4", "--tolerance", "0.25")
    trace(COMPUTE.replace("k > 1.0", "k >= 1.0"))
    assert "the condition is false in run 1, and true in run 5" in box.cli("diff", "1", "5", status=1).stdout
    trace(COMPUTE.replace("uint(sum);", "uint(sum);\n  target[17] = 1u;"))
    assert "target[17] is not assigned in run 1, and 1 in run 6" in box.cli("diff", "1", "6", status=1).stdout


def diff_of_edit(box, body, *edits):
    """The statement and the values that `diff` names, for a shader before and after the edits. They must differ."""
    edited = body
    for old, new in edits:
        edited = edited.replace(old, new)
    for text in (body, edited):
        box.run(vkplay(str(compile_shader(box, text))), "--trace")
    return box.cli("diff", "1", "2", status=1).stdout.splitlines()[-2:]


def test_diff_compares_the_operand_of_an_atomic(box):
    body = "void main() {\n  uint x = source[1];\n  if (lane == 0u) atomicAdd(target[0], x);\n}"
    assert diff_of_edit(box, body, (", x)", ", x + 1u)"))[1] == (
        "the operand of OpAtomicIAdd on target[0] is 1 in run 1, and 2 in run 2")


def test_diff_finds_a_changed_line_between_lines_that_were_added(box):
    edits = [("void main", "// One.\nvoid main"), ("float sum = 0.5;", "// Two.\n  float sum = 0.75;\n  // Three.")]
    assert diff_of_edit(box, COMPUTE, *edits) == [
        "it.comp:20  float sum = 0.5;", "sum is 0.5 in run 1, and 0.75 in run 2"]


def test_diff_compares_the_whole_of_a_large_value(box):
    body = """const uint kTable[300] = uint[](%s 7u);
void main() {
  uint table[300] = kTable;
  target[0] = table[1];
}""" % ("0u, " * 299)
    assert diff_of_edit(box, body, ("7u", "8u"))[1] == "table[299] is 7 in run 1, and 8 in run 2"
