"""run --print: values against a model on the CPU, for each kind of debug information."""

import random
import re
from collections import defaultdict

import pytest

from harness import IDS, SOURCE, STACK, vkplay
from probe_support import compile_shader, optimize
from stacks import FULL, ONCE
from test_any_program import STAGES

pytestmark = pytest.mark.driver

MODELLED = """
struct Light { vec3 colour; float power; };
float total = 1.0;

float shade(Light light, float k) {
  float r = light.power * k;  // product
  if (r > 9.0) return 9.0;  // clamped
  return r + light.colour.y;
}

void bump(inout uint counter) { counter += 3u; }

void main() {
  uint id = source[lane];
  float x = float(id);
  Light light = Light(vec3(x, x + 1.0,  // lit
                           x + 2.0), 2.0);
  vec2 v = vec2(x, x * 5.0);
  v.y = x * 7.0;  // unread
  float sum = 0.0;
  float spare = x;
  for (uint i = 0u; i < id % 5u; i++) {  // head
    float x = float(i) * 2.5;
    if (i == 2u) {
      float sum = x + 1.0;
      total += sum;  // shadowed
    }
    sum += shade(light, x);  // round
    spare = sum * 3.0;
  }
  if (id % 3u == 1u) sum = -sum - spare * 0.0;  // either
  uint count = id;
  bump(count);
  spare = x * 11.0;
  bool odd = id > 2u && (source[id] & 1u) == 1u;  // both
  float rest = total + v.x + light.colour.z + light.colour.x + 100.0;
  target[lane] = uint(shade(light, x) + sum + rest) + uint(odd);  // end
}
"""
PRINTED = {"product": "r, k, light.power", "clamped": "r", "lit": "light", "unread": "v.x, v.y", "head": "i, sum, x",
           "shadowed": "sum, x, total", "round": "sum, x, i, light.colour.zx", "either": "sum, x", "both": "odd, id",
           "end": "sum, total, count, spare, v.y"}
# What the optimizer can't do without.
LIVE = {("product", "r"), ("head", "i"), ("head", "sum"), ("head", "x"), ("shadowed", "sum"), ("round", "sum"),
        ("round", "i"), ("either", "sum"), ("both", "odd"), ("end", "sum")}


def model(id):
    """Yields each mark that the thread passes, with its values."""
    def shade(k):
        r = 2.0 * k
        yield "product", {"r": r, "k": k, "light.power": 2}
        yield "clamped", {"r": r}
        return 9.0 if r > 9 else r + id + 1

    yield "lit", {"light.colour": [id, id + 1, id + 2], "light.power": 2}
    yield "unread", {"v.x": id, "v.y": id * 7}
    total, sum = 1.0, 0.0
    for i in range(id % 5):
        yield "head", {"i": i, "sum": sum, "x": id}
        x = i * 2.5
        if i == 2:
            total += x + 1
            yield "shadowed", {"sum": x + 1, "x": x, "total": total}
        sum += yield from shade(x)
        yield "round", {"sum": sum, "x": x, "i": i, "light.colour.zx": [id + 2, id]}
    yield "head", {"i": id % 5, "sum": sum, "x": id}
    sum = -sum if id % 3 == 1 else sum
    yield "either", {"sum": sum, "x": id}
    yield "both", {"odd": id > 2 and id % 2 == 1, "id": id}
    yield from shade(id)
    yield "end", {"sum": sum, "total": total, "count": id + 3, "spare": id * 11, "v.y": id * 7}


def values(record):
    """The arguments by name. One that is optimized out has none."""
    names = re.findall(r"(?:^| )([\w%][^ =]*)=[^<]", record["message"])
    assert len(names) == len(record["args"]), record
    return dict(zip(names, record["args"]))


def print_flags(shader, printed):
    return [word for mark, text in printed.items() for word in ("--print", f"it.comp:{shader.line(mark)} {text}")]


@pytest.mark.parametrize("build", ["-g", "-gVS", "-gV", "-gVS -O"])
def test_values_are_those_of_a_model(box, play_unharmed, build):
    shader = compile_shader(box, MODELLED, build.split()[0])
    is_optimized = build.endswith("-O")
    if is_optimized:
        optimize(box, shader)
    # Without the text, nothing says that a statement goes on in the next line. The optimizer drops one line whole.
    printed = {mark: text for mark, text in PRINTED.items()
               if (build, mark) not in [("-gV", "lit"), ("-gVS -O", "unread")]}
    played = play_unharmed(str(shader), *print_flags(shader, printed))
    marks = {shader.line(mark): mark for mark in printed}
    seen = defaultdict(list)
    for record in played.records:
        seen[record["thread"]].append((marks[record["line"]], values(record)))
    for thread in range(16):
        expected = [step for step in model(thread) if step[0] in printed]
        assert [mark for mark, _ in seen[thread]] == [mark for mark, _ in expected], played.result.stderr
        for (mark, shown), (_, wanted) in zip(seen[thread], expected):
            if is_optimized:
                wanted = {name: value for name, value in wanted.items() if name in shown or (mark, name) in LIVE}
            assert shown == wanted, (thread, mark)


def test_a_line_that_starts_with_a_closing_brace_is_outside_that_block(box):
    shader = compile_shader(box, """
void main() {
  uint a = source[lane];
  if (a == 0u) {
    uint a = 70u;
    target[0] = a;
  } else if (a == 3u) {  // outer
    target[1] = 1u;
  }
}""")
    played = box.play(str(shader), "--thread", "3", *print_flags(shader, {"outer": "a"}))
    assert [values(record) for record in played.records] == [{"a": 3}]


def test_a_const_parameter_prints_and_no_member_gets_the_name_of_another(box):
    shader = compile_shader(box, """
struct Span { uint low; uint high; };
uint twice(const uint n) {
  return n * 2u;  // twice
}
void main() {
  Span span = Span(source[lane], source[lane] + 10u);
  span.high += twice(span.low);
  target[lane] = span.low * span.high;  // end
}""", "-gVS")

    def printed(marks):
        played = box.play(str(shader), "--thread", "3", *print_flags(shader, marks))
        return [values(record) for record in played.records]

    assert printed({"twice": "n"}) == [{"n": 3}]
    optimize(box, shader)
    (span,) = printed({"end": "span"})
    assert 3 in span.values()
    assert span.items() <= {"span.low": 3, "span.high": 19, "span.m0": 3, "span.m1": 19}.items()


def test_a_value_whose_assignment_was_optimized_away_is_never_shown_stale(box):
    shader = compile_shader(box, """
void halve(inout uint n) { n /= 2u; }
void main() {
  uint whole = source[lane];
  uint passed = whole + 1u;
  uint kept = whole * 3u;
  uvec2 part = uvec2(whole + 2u, whole + 3u);
  uint looped = whole + 4u;
  target[lane] = whole * passed * part.x * part.y * looped;
  for (uint i = 0u; i < 2u + source[0]; i++) {
    target[lane] += looped * 0u + i;  // in
    looped = whole + 50u;
  }
  part.y = whole + 60u;
  halve(passed);
  whole = whole * 7u + 70u;
  target[lane + 16u] = part.x + kept;  // after
}""", "-gVS")
    optimize(box, shader)
    flags = print_flags(shader, {"in": "looped", "after": "kept, whole, passed, part.x, part.y"})
    first, second, after = [values(record) for record in box.play(str(shader), "--thread", "3", *flags).records]
    assert first.get("looped", 7) == 7 and second.get("looped", 53) == 53
    assert "kept" in after and after.items() <= {"kept": 9, "part.x": 5, "whole": 91, "passed": 2, "part.y": 63}.items()


KINDS = """
layout(push_constant) uniform Push { uint command; uint rest[3]; } push;
layout(binding = 1) writeonly buffer Words { uint count; uvec2 pairs[]; } words;
layout(constant_id = 7) const int TAPS = 3;
struct Inner { int n[2]; bool on; };
struct Outer { Inner inner[2]; mat2 turn; };
shared float tile[16];
void main() {
  uint i = source[lane];
  float taps[4] = float[](0.5, 1.5, float(i), -2.0);
  uint sized[TAPS];
  sized[1] = i;
  uint big[300];
  big[i] = i;
  Outer outer = Outer(Inner[](Inner(int[](1, -2), true), Inner(int[](3, int(i)), false)), mat2(1, 2, 3, 4));
  tile[lane] = taps[i % 4u] + float(outer.inner[1].n[1] + sized[1] + big[i] + push.command);  // tile
  barrier();  // barrier
  words.pairs[lane] = uvec2(tile[15u - lane], i);  // here
  if (i > 100u)  // test
    return;
}"""


@pytest.mark.parametrize("flag", ["-g", "-gVS"])
def test_every_kind_of_variable(box, play_unharmed, flag):
    shader = compile_shader(box, KINDS, flag)
    expected = {
        "taps, taps[2], taps[i % 4]": "taps=[0.5, 1.5, 5, -2] taps[2]=5 taps[i % 4]=1.5",
        "outer": "outer.inner[0].n=[1, -2] outer.inner[0].on=1 outer.inner[1].n=[3, 5] outer.inner[1].on=0 "
                 "outer.turn[0]=(1, 2) outer.turn[1]=(3, 4)",
        "outer.turn[i - 4].yx, outer.inner[i & 1].n[1]": "outer.turn[i - 4].yx=(4, 3) outer.inner[i & 1].n[1]=5",
        "tile[15 - i], source[i + 1], words.pairs[i].g": "tile[15 - i]=40 source[i + 1]=6 words.pairs[i].g=5",
        "push.command, push.rest[i - 5] >= 0": "push.command=0 (push.rest[i - 5] >= 0)=1",
        "TAPS, sized[1], sized": "TAPS=3 sized[1]=5 sized=<no fixed length; print an element>",
        "gl_LocalInvocationIndex, thread, local.x * -2": "gl_LocalInvocationIndex=5 thread=5 (local.x * -2)=-10",
        "i, taps[i], source[i << 30], sized[TAPS], 1 / (i - 5)":
            "i=5 taps[i]=<undefined> source[i << 30]=<undefined> sized[TAPS]=<undefined> (1 / (i - 5))=<undefined>",
        "": "words.pairs[gl_LocalInvocationIndex]=(40, 5)"}
    flags = [word for text in expected for word in ("--print", f"it.comp:{shader.line('here')} {text}")]
    # Debian's validation layer rejects the debug type of an array whose length is a specialization constant.
    played = play_unharmed(str(shader), "--thread", "5", *flags, *print_flags(shader, {"barrier": "", "test": ""}),
                           validate=flag == "-g" or STACK in ("modern", "gpu"))
    first, *messages, last = [record["message"] for record in played.records]
    assert messages == list(expected.values()), played.result.stderr
    assert first == "reached" and re.fullmatch(r"%\d+=0", last)
    assert box.count("--where", "outer.inner[1].n[1] == 5 && outer.turn[1].y == 4") == 1


@ONCE
def test_a_value_too_large_for_a_record_is_cut_and_says_so(box):
    shader = compile_shader(box, KINDS)
    played = box.play(str(shader), "--thread", "5", *print_flags(shader, {"here": "big"}))
    assert len(played.records[0]["args"]) == 240 and played.records[0]["message"].endswith(" ...")
    assert values(played.records[0])["big[5]"] == 5 and "the rest are left out" in played.result.stderr


@FULL
def test_numbers_of_8_to_64_bits(box, play_unharmed):
    shader = compile_shader(box, """
void main() {
  int8_t tiny = int8_t(-100 - int(source[lane]));
  u16vec2 pair = u16vec2(60000, lane);
  float16_t half_ = float16_t(1.5) * float16_t(lane);
  uint64_t huge = 0xFFFFFFFFFFFFFFF0ul + lane;
  int64_t low = -5000000000l * int64_t(lane);
  double fine = 0.1lf * double(lane);
  target[lane] = uint(tiny) + uint(pair.y) + uint(half_) + uint(huge) + uint(low) + uint(fine);  // all
}""", "-gVS")
    condition = "tiny == -101 && huge % 1000 == 601 && huge > low && low / 7 == -714285714 && fine == 0.1 && half_ > 1"
    flags = print_flags(shader, {"all": f"tiny, pair, half_, huge, low, fine if {condition}"})
    (record,) = play_unharmed(str(shader), *flags).records
    assert record["message"] == "tiny=-101 pair=(60000, 1) half_=1.5 huge=18446744073709551601 low=-5000000000 fine=0.1"


def random_condition(chance):
    def integer(depth):
        if depth == 0:
            return chance.choice(["a", "b", "wide", "thread", "local.y", "global.x", str(chance.randrange(9))])
        left, right = integer(depth - 1), integer(chance.randrange(depth))
        return chance.choice([*(f"({left} {infix} {right})" for infix in [*"+-*/%&|^", "<<", ">>"]),
                              *(f"{function}({left}, {right})" for function in ["min", "max"]),
                              *(f"{prefix}({left})" for prefix in ["abs", "-", "~"])])

    def test():
        relation = chance.choice(["<", "<=", "==", "!=", ">", ">="])
        return chance.choice([f"{integer(2)} % 3 {relation} {integer(1)} % 3", f"{integer(2)} {relation} {integer(1)}",
                              f"max(f, -0.5) * 2 {relation} a - abs(v.y)", f"dot(v, v) {relation} 12.5",
                              "isnan(f)", "isinf(v)"])

    return chance.choice([test(), f"not {test()}", f"{test()} && {test()}", f"{test()} || !({test()})"])


def test_a_condition_chooses_the_records_that_where_would(box):
    shader = compile_shader(box, """
void main() {
  uint n = source[gl_GlobalInvocationID.x + 8u * gl_GlobalInvocationID.y];
  int a = int(n % 7u) - 3;
  uint b = n * 37u % 11u;
  uint wide = n * 0x9E3779B9u;
  float f = n % 9u == 4u ? uintBitsToFloat(0x7FC00000u + n) : float(a) * 0.25;
  vec2 v = vec2(n % 13u == 5u ? uintBitsToFloat(0x7F800000u + source[0]) : float(a), b);
  target[n] = a + b + wide + floatBitsToUint(f) + floatBitsToUint(v.x);  // all
}""", size="local_size_x = 4, local_size_y = 2")
    chance = random.Random(16)
    conditions = [random_condition(chance) for _ in range(24)]
    place = f"it.comp:{shader.line('all')}"
    flags = [word for number, text in enumerate(conditions) for word in ("--print", f"{place} {number} if {text}")]
    played = box.play(f"{shader} --groups=2,4", "--print", f"{place} a, b, wide, f, v", *flags)
    sizes = set()
    for number, condition in enumerate(conditions):
        chosen = [record["thread"] for record in played.records if record["args"] == [number]]
        wanted = [record["thread"] for record in box.json("query", "--site", "1", "--where", condition)]
        assert chosen == wanted, (condition, played.result.stderr)
        sizes.add(len(chosen))
    assert len(sizes) > 8, "the conditions must differ"


@pytest.mark.parametrize("line, counts", STAGES)
def test_every_stage(box, play_unharmed, line, counts):
    """Each printf states its invocation's ids, so a logpoint on its line must log wherever it does."""
    play_unharmed(line)
    places = {f"{site['file']}:{site['line']}" for site in box.json("sites") if "line" in site}
    records = play_unharmed(line, *[word for place in places for word in ("--print", f"{place} 7")]).records

    def invocations(wanted):
        return sorted(str([record.get(name) for name in ("stage", "line", *IDS)])
                      for record in records if record["message"].startswith("(7)=") == wanted)

    assert invocations(True) and invocations(True) == invocations(False)


def test_fields_of_vertices_and_pixels(play_unharmed):
    def place(file, mark):
        lines = (SOURCE / "tests/workloads/shaders" / file).read_text().partition(mark)[0].count("\n")
        return f"{file}:{lines + 1}"

    vertex, pixel = place("paint.vert", "gl_Position"), place("paint.frag", "atomicAdd")
    played = play_unharmed("paint.vert.spv paint.frag.spv --draw=4,3 --draw-instances=2",
                           "--print", f"{vertex} gl_Position.xy if vertex == 1 && instance == 1",
                           "--print", f"{pixel} gl_FragCoord.xy, depth if pixel.x == 2 && pixel.y == 1")
    assert {r["message"] for r in played.records if "command=" not in r["message"]} == {
        "gl_Position.xy=(3, -1)", "gl_FragCoord.xy=(2.5, 1.5) depth=0"}


UNLINED = """
uint twice(uint n) { return n + n; }
void main() {
  uint total = source[lane];
  for (uint i = 0u; i < 2u; i++) total = twice(total) + i;
  target[lane] = total * 1000u;
}"""


def test_without_lines_a_name_logs_at_each_store(box, play_unharmed):
    shader = compile_shader(box, UNLINED, "-e", "scan_blocks", "--source-entrypoint", "main")
    line = f"{shader} --entry=scan_blocks"
    played = play_unharmed(line, "--thread", "3", "--print", "scan_blocks total", "--print", "scan_* n",
                           "--print", "scan_blocks target")
    assert [record["message"] for record in played.records] == [
        "total=3", "n=3", "total=6", "n=6", "total=13", "target[gl_LocalInvocationIndex]=13000"]
    prefix = box.json("shaders")[0]["shader"][:8]
    assert [r["args"] for r in box.play(line, "--print", f"{prefix} total if total == 13").records] == [[13], [13]]


def test_without_names_a_result_id_logs_and_decorations_name_the_rest(box, play_unharmed):
    shader = compile_shader(box, UNLINED, "-g0")
    listing = box.call(["spirv-dis", "--raw-id", shader]).stdout
    product, total = re.search(r"(%\d+) = OpIMul %\d+ (%\d+)", listing).groups()
    played = play_unharmed(str(shader), "--print", f"main:{product} if {total} == 13", "--print",
                           f"main:{product} gl_LocalInvocationIndex, set0_binding0[9], {total} if thread == 1")
    assert [(record["thread"], record["message"]) for record in played.records] == [
        (1, f"gl_LocalInvocationIndex=1 set0_binding0[9]=9 {total}=5"), (3, f"{product}=13000")]


@ONCE
def test_only_shaders_that_hold_the_place_are_rewritten(box):
    shader = compile_shader(box, "void main() {\n  uint n = source[lane];  // here\n  target[lane] = n;\n}")
    other = compile_shader(box, UNLINED, name="other")
    box.play(f"{shader} --then={other}", *print_flags(shader, {"here": ""}))
    assert [(row["sites"], row["records"]) for row in box.json("shaders")] == [(1, 16), (0, 0)]
    assert box.json("stats")[0]["args"][0] | {"name": "n", "max": 15} == box.json("stats")[0]["args"][0]


MISTAKES = """
void unused() { target[0] = 1u; }  // unused
void main() {
  // blank
  vec2 uv = vec2(source[lane]);  // code
  { uint gone = 1u; target[1] = gone; }
  target[lane] = uint(uv.x);  // last
}"""


@ONCE
@pytest.mark.parametrize("mark,text,said,records", [
    ("blank", "uv", "has no code, so it logs after line", 16),
    ("last", "vu", "no variable 'vu' is in scope; there are uv, ", 0),
    ("last", "gone", "no variable 'gone' is in scope", 0),
    ("last", "uv.z", "'uv' is f32x2, and has no '.z'", 0),
    ("last", "uv[2]", "'uv' has only 2 elements", 0),
    ("last", "uv if uv > 1", "'uv' is more than one number", 0),
    ("last", "uv if frame == 1", "choose it with --frame", 0),
    ("last", "uv if uv.x < 0", "no logpoint was reached where its condition held", 0),
    ("unused", "", "matched nothing: no shader has code at line", 0)])
def test_a_mistake_is_said_and_the_program_goes_on(box, mark, text, said, records):
    shader = compile_shader(box, MISTAKES)
    played = box.play(str(shader), *print_flags(shader, {mark: text}))
    assert said in played.result.stderr and len(played.records) == records and "checksum=" in played.result.stdout


@ONCE
def test_a_place_that_nothing_matched_is_said_at_the_end(box):
    lined, unlined = compile_shader(box, MISTAKES), compile_shader(box, UNLINED, "-g0", name="other")
    line = f"{lined} --then={unlined}"
    said = ["'other.comp:9': matched nothing: no shader has lines of 'other.comp'; there are lines of it.comp; "
            "a shader from glslang has no lines, so compile it with -gVS or -g",
            "no shader or source file is called 'blur'"]
    killed = box.run(vkplay(f"{line} --die=kill"), "--print", "other.comp:9", "--print", "blur x", status=137)
    bare = box.call(vkplay(line), env=box.layer_env() | {"SHADERLOG_PRINT": "other.comp:9\nblur x\n"})
    assert all(text in result.stderr for text in said for result in (killed, bare)), killed.stderr + bare.stderr


@ONCE
@pytest.mark.parametrize("text,said", [
    ("", "the place is missing"), ("blur.comp", "needs a line or a variable"), ("blur.comp:x a", "isn't a place"),
    ("blur.comp:0", "isn't a place"), ("blur.comp:3 a b", "in the value 'a b'"),
    ("blur.comp:3 a if", "in the condition"), ("blur.comp:3 if a = 1", "'==' compares"),
    ("blur.comp:3 " + "a," * 600, "over the limit")])
def test_a_malformed_logpoint_is_refused_before_the_program_starts(box, text, said):
    result = box.run(["echo", "started"], "--print", text, status=2)
    assert said in result.stderr and not result.stdout


@ONCE
def test_variables_lists_what_can_be_printed(box):
    shader = compile_shader(box, MODELLED, "-gVS")
    box.play(str(shader))
    rows = {row["name"]: row for row in box.json("variables", f"./it.comp:{shader.line('shadowed')}")}
    assert set(rows) == {"id", "x", "light", "v", "sum", "spare", "i", "total", "source", "target",
                         "gl_LocalInvocationIndex"}
    assert rows["sum"]["line"] == shader.line("shadowed") - 1 and rows["light"]["members"] == ["colour", "power"]
    assert [(rows[name]["type"], rows[name]["kind"]) for name in ("v", "source", "total")] == [
        ("f32x2", "local"), ("u32[]", "buffer"), ("f32", "global")]
    assert {"r", "k", "odd", "counter"} <= {row["name"] for row in box.json("variables", "it.comp")}
    assert box.cli("variables").stdout == box.cli("variables", "main").stdout
    assert "there are lines of it.comp" in box.cli("variables", "blur.comp:3", status=1).stderr

    optimize(box, shader)
    box.play(str(shader))
    problems = {row["name"]: row.get("problem") for row in box.json("variables", f"it.comp:{shader.line('end')}")}
    assert problems["sum"] is None and "optimized out" in problems["v"]
    box.play(str(shader), "--no-modules")
    assert "--no-modules" in box.cli("variables", status=1).stderr
