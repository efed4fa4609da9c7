"""--check bounds beyond declared lengths: ranges, addresses, arrays of descriptors, matrices and robustness."""

import re

import pytest

from harness import STACK, WORKLOADS
from probe_support import compile_shader, optimize
from set_support import Playing
from stacks import CPU, CURRENT, FULL, LAVAPIPE, ONCE

pytestmark = pytest.mark.driver

# For a test that could fault a GPU if the check failed, and needs what only a current lavapipe has.
MODERN = pytest.mark.stacks("modern")
VULKAN_13 = ("-g", "--target-env", "vulkan1.3")
ADDRESSES = """#extension GL_EXT_buffer_reference2 : require
#extension GL_EXT_buffer_reference_uvec2 : require
layout(buffer_reference, buffer_reference_align = 4) buffer Words { uint words[]; };
"""
PUSHED = ADDRESSES + "layout(push_constant) uniform Push { uint command; uint frame; Words table; };\n"
UNSIZED = "#extension GL_EXT_nonuniform_qualifier : require\n"


def findings(records):
    """Each as (thread, line, level, message), without what depends on the compiler or the allocator."""
    def plain(message):
        return re.sub(r"\[%\d+\]", "[]", re.sub(r" address=\w+| times=\d+|^out-of-bounds ", "", message))

    return sorted((r["thread"], r["line"], r["level"], plain(r["message"])) for r in records if "check" in r)


def errors(shader, *expected):
    return sorted((thread, shader.line(mark), "error", text) for thread, mark, text in expected)


def printed(records):
    return [record["message"] for record in records if "check" not in record]


def run_bindless(box, body, *choices, size="local_size_x = 1"):
    """Returns the shader, its findings, and the words that it left in `result`."""
    shader = compile_shader(box, UNSIZED + ADDRESSES + """
        struct Listed { Words buffer_at; uint bytes; };
        layout(set = 1, binding = 0) buffer Result { uint result[]; };
        layout(set = 1, binding = 1) readonly buffer List { Listed listed[]; };
        layout(set = 1, binding = 128) uniform Quads { uvec4 quads[8]; } uniforms[];
        layout(set = 1, binding = 256) buffer Small { uint head; uint rest[]; } small;
        layout(binding = 0) uniform Inline { uvec4 first, second; } in_set;
        """ + body, "-g", size=size)
    output = box.run([WORKLOADS / "vkbindless", shader, *choices], "--check", "bounds", "--max-findings", "1000").stdout
    words = re.search(r"result=(\S+)", output).group(1)
    return shader, findings(box.json("query")), [int(word) for word in words.split(",")]


# ---- Ranges ----

STD140 = """
    layout(binding = 4, std140) uniform Settings { %s uint count; };
    void main() {
      uint weight = %s;  // weight
      debugPrintfEXT("%%u", weight + count);  // count
    }"""


def test_a_uniform_block_that_outgrows_its_range(box):
    shader = compile_shader(box, STD140 % ("uint weights[18];", "weights[lane]"), size="local_size_x = 18")
    records = box.play(f"{shader} --more --words=66", "--check", "all", "--max-findings", "18").records
    assert findings(records) == errors(
        shader, *((lane, "weight", f"read of weights[]: offset={16 * lane} bytes=4 range=256") for lane in (16, 17)),
        *((lane, "count", "read of count: offset=288 bytes=4 range=256") for lane in range(18)))
    assert printed(records) == [str(4 * lane) for lane in range(16)] + ["0", "0"]


def test_a_uniform_block_that_fits_is_clean(box, play_unharmed):
    shader = compile_shader(box, STD140 % ("uvec4 quads[15]; uvec3 rest;", "quads[lane / 4][lane % 4]"))
    assert printed(records := play_unharmed(f"{shader} --more --words=66", "--check", "all").records) == [
        str(lane + 63) for lane in range(16)]
    assert findings(records) == []


@pytest.mark.parametrize("line", [
    "--words=24", "--range=96 --dynamic-offset=256", pytest.param("--words=24 --descriptors=buffer", marks=CURRENT)])
def test_members_past_a_storage_range_go_by_the_layout(box, line):
    shader = compile_shader(box, """
        struct Pair { uint first; uvec2 second; };
        layout(binding = 1) buffer Columns { uint pad[16]; mat3 columns; };
        layout(binding = 1, row_major) buffer Rows { uvec4 skip[4]; mat3 rows; };
        layout(binding = 1) buffer Nested { Pair pairs[8]; uint counter; } nested;
        void main() {
          if (lane < 3) columns[lane] = vec3(0);  // column
          if (lane == 3) source[3] = uint(rows[lane - 1][1]);
          if (lane == 4) source[4] = uint(rows[0][lane - 2]);  // row
          if (lane == 5 || lane == 6) nested.pairs[lane].second.y = 0;  // pair
          if (lane == 7) atomicAdd(nested.counter, 1);  // atomic
        }""")
    assert findings(box.play(f"{shader} {line}", "--check", "bounds").records) == errors(
        shader, (2, "column", "write of columns[]: offset=96 bytes=12 range=96"),
        (4, "row", "read of rows[0][]: offset=96 bytes=4 range=96"),
        (6, "pair", "write of nested.pairs[].second[1]: offset=108 bytes=4 range=96"),
        (7, "atomic", "atomic write of nested.counter: offset=128 bytes=4 range=96"))


def test_the_last_element_counts_as_far_as_it_is_in_range(box):
    shader = compile_shader(box, """
        struct Pair { uint first; uint second[3]; };
        layout(binding = 1) buffer Triples { uvec3 triples[]; };
        layout(binding = 1) buffer Pairs { uint head[4]; Pair pairs[]; };
        void main() {
          triples[lane + 1] = uvec3(5, 6, 7);
          source[0] = triples[lane + 1].z + pairs[lane].first + pairs[lane].second[lane + 1];
          debugPrintfEXT("%u", source[0]);
          source[1] = pairs[lane].second[lane + 2];  // member
          triples[lane + 2].x = 1;  // element
        }""", size="local_size_x = 1")
    records = box.play(f"{shader} --range=28", "--check", "bounds").records
    assert printed(records) == ["19"]
    assert findings(records) == errors(shader, (0, "member", "read of pairs: index=0 length=0"),
                                       (0, "element", "write of triples: index=2 length=1"))


@CPU
def test_a_stray_element_is_left_whole_and_never_wraps_around(box):
    shader = compile_shader(box, """
        layout(binding = 1) buffer Quads { uvec4 quads[]; };
        void main() {
          uint wraps = lane + 0x40000001;
          target[1] = 7;
          target[4] = 8;
          target[wraps] = 1;  // write
          quads[lane + 1] = uvec4(2);  // part
          uint read = target[wraps];  // read
          uint old = atomicAdd(target[wraps], 3);  // atomic
          uvec4 cut = quads[lane + 1];  // cut
          debugPrintfEXT("%u %u %u %u %u", read, old, cut.x, target[1], target[4]);
        }""", size="local_size_x = 1")
    records = box.play(f"{shader} --range=24", "--check", "bounds").records
    assert printed(records) == ["0 0 0 7 8"]
    write = findings(record for record in records if record.get("line") == shader.line("write"))
    assert write == [(0, shader.line("write"), "error", "write of target: index=1073741825 length=6")]


@FULL
def test_narrow_and_wide_members_are_tested_to_the_byte(box):
    shader = compile_shader(box, """
        layout(binding = 1) buffer Bytes { uint8_t bytes[16]; };
        layout(binding = 1) buffer Halves { uint16_t halves[8]; };
        layout(binding = 1) buffer Longs { uint64_t longs[2]; };
        void main() {
          if (lane < 12) bytes[lane] = uint8_t(1);  // byte
          if (lane < 6) halves[lane] = uint16_t(1);  // half
          if (lane < 2) longs[lane] = 1;  // long
        }""", *VULKAN_13)
    assert findings(box.play(f"{shader} --more --range=11", "--check", "bounds").records) == errors(
        shader, (11, "byte", "write of bytes[]: offset=11 bytes=1 range=11"),
        (5, "half", "write of halves[]: offset=10 bytes=2 range=11"),
        (1, "long", "write of longs[]: offset=8 bytes=8 range=11"))


@ONCE
@pytest.mark.asan
@pytest.mark.tsan
@pytest.mark.parametrize("line, commands", [
    ("--secondary-twice --frames=2 --resubmit", 4), ("--pending-twice --frames=2", 4), ("--threads=2 --commands=2", 4)])
def test_every_way_of_submitting_gets_a_table(box, line, commands):
    shader = compile_shader(box, STD140 % ("uint weights[16];", "0"), size="local_size_x = 1")
    records = box.play(f"{shader} --more {line}", "--check", "bounds").records
    assert findings(records) == errors(
        shader, *[(0, "count", "read of count: offset=256 bytes=4 range=256")] * commands)


@CURRENT
def test_each_uniform_buffer_of_an_array_has_its_own_range(box):
    shader, found, result = run_bindless(box, """void main() {
        uint last = (1 << lane) - 1;
        result[lane] = uniforms[nonuniformEXT(lane)].quads[last].w;
        result[lane] += uniforms[nonuniformEXT(lane)].quads[last + 1].x;  // past
        if (lane == 0) result[3] = in_set.first.w + in_set.second.x;  // inline
    }""", size="local_size_x = 3")
    assert found == errors(
        shader, (0, "inline", "read of in_set.second[0]: offset=16 bytes=4 range=16"),
        *((lane, "past", f"read of uniforms[].quads[][0]: offset={16 << lane} bytes=4 range={16 << lane}")
          for lane in range(3)))
    assert result[:4] == [7] * 4


# ---- Addresses ----

PROBING = PUSHED + """
    void main() {
      uint home = gl_GlobalInvocationID.x, taken = 0;
      for (uint slot = home + 1; slot <= home + 4; ++slot) {
        taken += table.words[%s];  // probe
      }
      source[home] = taken;
    }"""


@CPU
@pytest.mark.parametrize("optimized", [False, pytest.param(True, marks=MODERN)])
def test_an_overrun_by_address(box, optimized):
    shader = compile_shader(box, PROBING % "slot", size="local_size_x = 64")
    if optimized:
        optimize(box, shader)
    records = box.play(f"{shader} --push-address --words=256 --groups=4", "--check", "all").records
    assert findings(records) == errors(
        shader, *((thread, "probe", "read of table.words[], outside every buffer: bytes=4")
                  for thread in range(252, 256)))


@CURRENT
def test_addresses_within_a_buffer_are_clean(box, play_unharmed):
    shader = compile_shader(box, PROBING % "slot % 256", size="local_size_x = 64")
    assert play_unharmed(f"{shader} --push-address --words=256 --groups=4", "--check", "all").records == []
    assert box.json("shaders")[0].get("skipped", 0) == 0


@LAVAPIPE
def test_null_wild_and_misaligned_addresses_are_named_and_made_safe(box):
    shader = compile_shader(box, PUSHED + """
        layout(buffer_reference) buffer Node;
        layout(buffer_reference, buffer_reference_align = 8) buffer Node { Node next; uint value; };
        layout(buffer_reference, buffer_reference_align = 16) buffer Quad { uvec4 quad; };
        void main() {
          Node list = Node(table);
          uint got = 9;
          if (lane == 0) {
            Node third = list.next.next;  // link
            got = third.value;  // value
          }
          Words wild = Words(uvec2(0x1000, 0x7000));
          if (lane == 1) got = atomicAdd(Words(uint64_t(wild)).words[lane], 1);  // wild
          Quad sloppy = Quad(uint64_t(table) + 20);
          table.words[5] = 5;
          if (lane == 2) got = (sloppy.quad + 0).x;  // sloppy
          Words odd = Words(uint64_t(table) + 21);
          if (lane == 3) odd.words[0] = 1;  // odd
          if (lane == 3) got = table.words[5];
          debugPrintfEXT("%u", got);
        }""", size="local_size_x = 4")
    records = box.play(f"{shader} --more --push-address", "--check", "bounds").records
    assert findings(records) == errors(
        shader, (0, "link", "read of list.next.next through a null pointer:"),
        (0, "value", "read of third.value through a null pointer:"),
        (1, "wild", "atomic write of wild.words[], outside every buffer: bytes=4"),
        (2, "sloppy", "misaligned read of sloppy.quad: alignment=16"),
        (3, "odd", "misaligned write of odd.words[0]: alignment=4"))
    assert printed(records) == ["0", "0", "5", "5"]


@CURRENT
def test_a_matrix_by_address_keeps_its_layout(box, play_unharmed):
    shader = compile_shader(box, PUSHED + """
        layout(buffer_reference, row_major) buffer Rows { uint head; mat3 matrix; };
        void main() {
          if (lane == 0) for (uint i = 0; i < 16; ++i) table.words[i] = floatBitsToUint(float(i));
          if (lane == 0) debugPrintfEXT("%v3f", Rows(table).matrix[source[1]]);
        }""")
    bare = printed(box.play(f"{shader} --push-address").records)
    records = play_unharmed(f"{shader} --push-address", "--check", "bounds").records
    assert len(bare) == 1 and [record["message"] for record in records] == bare


ENDS = """void main() {
    Listed one = listed[lane];
    one.buffer_at.words[0] = 1;  // first
    one.buffer_at.words[one.bytes / 4 - 1] = 1;  // last
    %s
}"""


@MODERN
def test_each_of_many_buffers_ends_where_it_should(box):
    shader, found, _ = run_bindless(box, ENDS % "result[0] = one.buffer_at.words[one.bytes / 4];  // past",
                                    size="local_size_x = 200")
    assert [finding[:2] for finding in found] == [(lane, shader.line("past")) for lane in range(200)]


@CURRENT
def test_a_buffer_that_is_made_while_the_submit_is_pending_is_no_finding(box):
    _, found, result = run_bindless(box, ENDS % "atomicAdd(result[0], one.buffer_at.words[0]);", "late",
                                    size="local_size_x = 200")
    assert (found, result[0]) == ([], 200)


@MODERN
def test_a_destroyed_buffer_is_no_longer_there(box):
    shader, found, _ = run_bindless(box, ENDS % "", "destroy", size="local_size_x = 200")
    assert [finding[:2] for finding in found] == [(0, shader.line("first")), (0, shader.line("last"))]


# ---- Arrays of descriptors ----

@MODERN
@pytest.mark.parametrize("length", ["", "4"])
def test_an_index_past_the_descriptors(box, length):
    shader = compile_shader(box, UNSIZED + f"""
        layout(binding = 3) readonly buffer Chunk {{ uint words[]; }} chunks[{length}];
        layout(binding = 7) uniform sampler2DArray textures[{length}];
        void main() {{
          uint chunk = gl_WorkGroupID.x;
          target[64 + 2 * chunk] = chunks[chunk].words[1];  // buffer
          target[65 + 2 * chunk] = uint(textureLod(textures[chunk], vec3(0), 0).x);  // image
        }}""", size="local_size_x = 1")
    assert findings(box.play(f"{shader} --more --groups=5", "--check", "all").records) == errors(
        shader, (4, "buffer", "read of chunks: index=4 length=4"), (4, "image", "read of textures: index=4 length=4"))


@MODERN
def test_a_wild_descriptor_is_never_read(box):
    shader = compile_shader(box, UNSIZED + """
        layout(binding = 3) readonly buffer Chunk { uint word; } chunks[];
        void main() { target[0] = chunks[100000000 + source[0]].word; }  // wild""", size="local_size_x = 1")
    assert findings(box.play(f"{shader} --more", "--check", "bounds").records) == errors(
        shader, (0, "wild", "read of chunks: index=100000000 length=4"))


@pytest.mark.stacks("modern", "swiftshader", "gpu")
def test_unsized_descriptors_that_exist_are_clean(box, play_unharmed):
    shader = compile_shader(box, UNSIZED + """
        layout(binding = 3) readonly buffer Chunk { uint head; uint words[]; } chunks[];
        layout(binding = 7) uniform sampler2DArray textures[];
        void main() {
          target[64 + lane] = chunks[nonuniformEXT(lane)].head + chunks[nonuniformEXT(lane)].words[1] +
                              uint(textureLod(textures[nonuniformEXT(lane)], vec3(0), 0).x) +
                              uint(texelFetch(textures[nonuniformEXT(lane)], ivec3(0), 0).x);
          target[80 + lane] = chunks[0].head + chunks[1].words[1];  // Each index is also a member's number.
        }""", size="local_size_x = 4")
    assert play_unharmed(f"{shader} --more", "--check", "all").records == []
    assert box.json("shaders")[0].get("skipped", 0) == (3 if STACK == "swiftshader" else 0)


@pytest.mark.stacks("modern", "swiftshader")
def test_a_non_uniform_choice_is_tested_whether_or_not_the_range_can_be(box):
    shader = compile_shader(box, UNSIZED + """
        layout(binding = 3) buffer Chunk { uint pair[2]; uint words[]; } chunks[4];
        void main() {
          chunks[nonuniformEXT(lane)].words[lane] = 1;  // choice
          if (lane < 3) target[32 + lane] = chunks[nonuniformEXT(lane)].pair[lane];  // declared
        }""", size="local_size_x = 5")
    assert findings(box.play(f"{shader} --more", "--check", "bounds").records) == errors(
        shader, (2, "declared", "read of chunks[].pair: index=2 length=2"),
        (4, "choice", "write of chunks: index=4 length=4"))


@MODERN
@pytest.mark.parametrize("length", ["", "8"])
def test_a_variable_count_is_the_length(box, length):
    shader, found, result = run_bindless(box, f"""
        layout(set = 1, binding = 1000) buffer Some {{ uint word; }} some[{length}];
        void main() {{ result[lane] = some[nonuniformEXT(lane)].word; }}  // index""", size="local_size_x = 4")
    assert (found, result[:4]) == (errors(shader, (3, "index", "read of some: index=3 length=3")), [7, 7, 7, 0])


@MODERN
def test_pushed_descriptors_are_counted(box):
    shader = compile_shader(box, UNSIZED + """
        layout(binding = 1) buffer One { uint word; } ones[];
        void main() { source[lane] = ones[nonuniformEXT(lane)].word; }  // index""", size="local_size_x = 2")
    for style in ("push", "push-template"):
        assert findings(box.play(f"{shader} --descriptors={style}", "--check", "bounds").records) == errors(
            shader, (1, "index", "read of ones: index=1 length=1"))


# ---- Cooperative matrices ----

# Lavapipe has 8 x 8 matrices, and no real GPU does.
@MODERN
def test_the_whole_of_a_cooperative_matrix_must_fit(box):
    shader = compile_shader(box, PUSHED + """#extension GL_KHR_memory_scope_semantics : require
        #extension GL_KHR_cooperative_matrix : require
        shared uint tile[100];
        void main() {
          coopmat<uint, gl_ScopeSubgroup, 8, 8, gl_MatrixUseAccumulator> m;
          coopMatLoad(m, source, 8, 16, gl_CooperativeMatrixLayoutRowMajor);
          coopMatStore(m, tile, 8, 12, gl_CooperativeMatrixLayoutColumnMajor);
          coopMatStore(m, tile, 12, 12, gl_CooperativeMatrixLayoutColumnMajor);  // shared
          coopMatStore(m, target, 12, 16, gl_CooperativeMatrixLayoutRowMajor);  // store
          coopMatLoad(m, source, 0, 20, gl_CooperativeMatrixLayoutRowMajor);  // load
          coopMatLoad(m, table.words, 12, 16, gl_CooperativeMatrixLayoutRowMajor);  // address
          debugPrintfEXT("%u", target[13]);
        }""", *VULKAN_13, size="local_size_x = 8")
    records = box.play(f"{shader} --push-address --words=128", "--check", "bounds", "--thread", "0").records
    assert findings(records) == errors(
        shader, (0, "shared", "write of tile[12]: offset=48 bytes=368 range=400"),
        (0, "store", "write of target[12]: offset=48 bytes=480 range=512"),
        (0, "load", "read of source[0]: offset=0 bytes=592 range=512"),
        (0, "address", "read of table.words[12], outside every buffer: bytes=480"))
    assert printed(records) == ["0"]


# ---- Robustness ----

@pytest.mark.parametrize("flag", ["--robust", pytest.param("--robust2", marks=CURRENT)])
def test_robust_access_is_info_and_keeps_the_results(box, play_unharmed, flag):
    shader = compile_shader(box, """
        layout(binding = 4) uniform Settings { uvec4 quads[17]; };
        layout(binding = 0) buffer Twins { uint first[2]; uint second; };
        void main() {
          target[0] = source[lane + 64];  // unsized
          target[1] = quads[lane + 16].x;  // uniform
          target[2] = first[lane + 2];  // neighbour
        }""", size="local_size_x = 1")
    assert findings(play_unharmed(f"{shader} --more --words=64 {flag}", "--check", "bounds").records) == [
        (0, shader.line("unsized"), "info", "read of source, which robust access allows: index=64 length=64"),
        (0, shader.line("uniform"), "info",
         "read of quads[][0], which robust access allows: offset=256 bytes=4 range=256"),
        (0, shader.line("neighbour"), "error", "read of first: index=2 length=2")]


STRAYS = """void main() {
    result[0] = small.rest[3];  // storage
    result[1] = uniforms[2].quads[4].x;  // uniform
}"""


@CURRENT
@pytest.mark.parametrize("choices, levels", [
    ([], ["error", "error"]), (["storage"], ["info", "error"]), (["robust", "storage"], ["info", "error"]),
    (["null"], ["info", "info"])])
def test_a_pipelines_robustness_and_null_descriptors_set_the_level(box, choices, levels):
    shader, found, _ = run_bindless(box, STRAYS, *choices)
    assert [finding[1:3] for finding in found] == list(zip([shader.line("storage"), shader.line("uniform")], levels))
    assert all(("descriptor is null" in finding[3]) == ("null" in choices) for finding in found)


@CURRENT
def test_a_null_texel_buffer_is_info(box):
    shader, found, _ = run_bindless(box, """layout(set = 1, binding = 257) uniform usamplerBuffer texels;
        void main() { result[0] = texelFetch(texels, 0).x; }  // read""", "null")
    assert found == [(0, shader.line("read"), "info", "read of texels, whose descriptor is null:")]


# ---- Many findings in one invocation ----

CROWDED = """
    uint Inner() { return source[100]; }  // called
    uint Outer() { return Inner(); }
    void main() {
      uint sum = 0;
      while (sum < SPINS) sum += 1 + gl_WorkGroupID.x;
      sum += source[200];  // once
      for (uint i = 0; i < 3; ++i) sum += source[300 + i];  // looped
      sum += source[400];  // again
      sum += source[0];  // This shares the fourth latch with Inner.
      sum += source[500];
      for (uint i = 0; i < 4; ++i) sum += source[600 + i];
      target[0] = sum + Outer() + Outer();
    }"""
NO_ROOM = "other findings had no room, and show once those of this invocation are mended: times="


def play_crowded(box, spins):
    shader = compile_shader(box, CROWDED, "-g", f"-DSPINS={spins}", size="local_size_x = 1")
    records = box.play(f"{shader} --words=64", "--check", "bounds").records
    return shader, {record["message"]: record.get("line") for record in records}


def test_each_latch_keeps_its_first_finding_and_all_are_counted(box):
    shader, lines = play_crowded(box, 0)
    assert lines == {NO_ROOM + "5": None} | {
        f"out-of-bounds read of source: index={index} length=64 times={times}": shader.line(mark)
        for mark, index, times in [("once", 200, 1), ("looped", 300, 3), ("again", 400, 1), ("called", 100, 2)]}


@ONCE
def test_findings_are_counted_after_the_driver_has_ended_all_loops(box):
    """Lavapipe 22 then runs each loop once, and so too the one that logs."""
    shader, lines = play_crowded(box, 70000)
    assert lines == {"out-of-bounds read of source: index=200 length=64 times=1": shader.line("once"),
                     NO_ROOM + "11": None}


# ---- Without the host's help ----

UNAIDED = """
    layout(binding = 1) buffer Large { uint skipped[64]; uint member; };
    void main() { member = 1; }  // member"""


@ONCE
def test_set_checks_what_a_shader_can_alone_and_says_so(box):
    shader = compile_shader(box, PUSHED + UNAIDED.replace("member = 1", "member = table.words[0]"),
                            size="local_size_x = 1")
    program = Playing(box, f"{shader} --words=64 --push-address", env={})
    program.reach(program.hold("--check", "bounds"))
    program.finish(compare=False)
    assert set(findings(program.records())) == set(errors(
        shader, (0, "member", "write of member: offset=256 bytes=4 range=256")))
    assert sum("wasn't on from the start" in notice["text"] for notice in program.run()["notices"]) == 1


@MODERN
@pytest.mark.parametrize("style", ["buffer", "heap"])
def test_descriptors_in_memory_are_checked_in_part_and_that_is_said(box, style):
    shader = compile_shader(box, UNAIDED, size="local_size_x = 1")
    played = box.play(f"{shader} --words=64 --descriptors={style}", "--check", "bounds")
    assert findings(played.records) == errors(shader, (0, "member", "write of member: offset=256 bytes=4 range=256"))
    assert sum("descriptor buffers and heaps" in notice["text"] for notice in played.runs[0]["notices"]) == 1
