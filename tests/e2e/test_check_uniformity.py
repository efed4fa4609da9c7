"""--check uniformity."""

import pytest

from harness import STACK, stated
from probe_support import Shader, compile_shader, optimize
from stacks import CURRENT, LAVAPIPE, ONCE
from test_current_compilers import CURRENT_TOOLS, EVERY_PROBE, compile_current, rewrite

pytestmark = pytest.mark.driver

SUBGROUPS = "".join(f"#extension GL_KHR_shader_subgroup_{name} : require\n"
                    for name in ("arithmetic", "ballot", "quad", "shuffle", "shuffle_relative"))
OPTIMIZED = pytest.mark.parametrize("is_optimized", [pytest.param(False, marks=CURRENT), True])


def findings(played):
    return [record for record in played.records if "check" in record]


def lines(played):
    assert all(record["check"] == "uniformity" for record in findings(played))
    return {record["line"] for record in findings(played)}


def marked(shader, mark):
    return {number for number, text in enumerate(shader.lines, 1) if text.endswith(f"// {mark}")}


@CURRENT_TOOLS
def test_every_kind_of_image_and_of_shuffle_stays_valid(box):
    text, notices = rewrite(box, compile_current(box, "lanes_and_texels.frag"), *EVERY_PROBE)
    assert "uniformity" not in notices
    assert text.count("= OpImageQuerySize") == 8
    text, _ = rewrite(box, box.folder / "lanes_and_texels.frag.spv", "--check", "uniformity")
    assert "BroadcastFirst" not in text, "an index was taken for unmarked"


# ---- Descriptors ----

@CURRENT
@OPTIMIZED
def test_an_index_that_varies_needs_its_mark(box, is_optimized):
    shader = compile_shader(box, SUBGROUPS + """#extension GL_EXT_nonuniform_qualifier : require
        layout(binding = 3) readonly buffer Material { uint words[]; } materials[4];
        layout(binding = 7) uniform sampler2DArray layers[4];
        float Fetch(sampler2DArray image) { return textureLod(image, vec3(0), 0).x; }
        void main() {
          uint which = lane % 2, sum = 0;
          nonuniformEXT uint declared = which;
          sum += materials[which].words[99];  // found
          sum += uint(textureLod(layers[which + 2], vec3(0), 0).x);  // found
          sum += materials[nonuniformEXT(which)].words[99];
          sum += materials[nonuniformEXT(which) + 1].words[99];
          sum += materials[declared].words[99];
          sum += uint(textureLod(nonuniformEXT(layers[which]), vec3(0), 0).x);
          sum += uint(texelFetch(layers[nonuniformEXT(which)], ivec3(0), 0).x);
          sum += uint(Fetch(layers[nonuniformEXT(which)]));
          sum += materials[gl_WorkGroupID.x].words[lane];
          if (which == 1) sum += materials[which].words[99];
          source[100 + lane] = sum;
        }""")
    if is_optimized:
        optimize(box, shader)
    played = box.play(f"{shader} --more", "--check", "all")
    assert lines(played) == marked(shader, "found")
    assert (findings(played)[0]["level"], findings(played)[0]["thread"]) == ("error", 1)
    assert findings(played)[0]["message"] == (
        "the index into materials varies within a subgroup, but isn't marked NonUniform: index=1 other=0 times=1")


# ---- Shuffles ----

@OPTIMIZED
def test_a_value_from_an_absent_lane_is_named_once_it_is_stored(box, is_optimized):
    shader = compile_shader(box, SUBGROUPS + """
        #define me gl_SubgroupInvocationID
        uint Next(uint value) { return subgroupShuffleDown(value, 1); }  // found
        struct Best { float score; uint at; };
        uint At(Best best) { return best.at; }
        void Add(inout uint sum, uint more) { sum += more; }
        void main() {
          uint shape = gl_WorkGroupID.x, v = source[lane], at = gl_GlobalInvocationID.x;
          if (shape == 0) v = subgroupShuffle(subgroupExclusiveAdd(v), me + gl_SubgroupSize);  // found
          if (shape == 1) v += subgroupShuffleUp(v, 1);  // found
          if (shape == 2 && me % 2 == 0) v = subgroupShuffleXor(v, 1);  // found
          if (shape == 3 && me != 0) v = subgroupBroadcast(v, 0);  // found
          if (shape == 4 && me % 4 != 3) v = subgroupQuadSwapDiagonal(v);  // found
          if (shape == 5) Add(v, Next(v));
          if (shape == 6) v = uint((subgroupShuffleUp(vec2(v, 1), 1) * 2.0).y);  // found
          if (shape == 7) {
            if (me < 3) for (uint d = 2; d > 0; d /= 2) v += subgroupShuffleDown(v, d);  // found
            if (me != 0) v = 0;
          }
          if (shape == 8) {
            uint sums[3] = uint[](v, v, v);
            for (uint k = 0; k < source[2]; ++k) sums[k] += subgroupShuffleDown(sums[k], 1);  // found
            v = sums[source[1]];
          }
          if (shape == 9) { vec2 p = vec2(v); p.y += subgroupShuffleUp(p.y, 1); v = uint(length(p)); }  // found
          if (shape == 10) { Best b = Best(1, v); b.at = subgroupShuffleUp(b.at, 1); v = At(b); }  // found
          if (shape == 11) v = source[subgroupShuffleUp(v, 1) % 8];  // found
          if (shape == 12) {
            uint other = subgroupShuffleXor(v, gl_SubgroupSize);  // found
            if (other == 77777) atomicAdd(target[999], 1);
          }
          target[at] = v;
        }""", size="local_size_x = 64")
    if is_optimized:
        optimize(box, shader)
    played = box.play(f"{shader} --groups=13", "--check", "uniformity")
    assert lines(played) == marked(shader, "found")
    first = next(record for record in played.records if record["workgroup"][0] == 1)
    assert (first["level"], stated(first)["lane"]) == ("error", -1)


@OPTIMIZED
def test_scans_and_reductions_that_drop_the_edge_are_clean(box, play_unharmed, is_optimized):
    shader = compile_shader(box, SUBGROUPS + """
        #define me gl_SubgroupInvocationID
        #define EACH for (uint d = 1; d < gl_SubgroupSize; d *= 2)
        uint Reduce(uint v) { EACH v += subgroupShuffleDown(v, d); return v; }
        void main() {
          uint a = source[lane], b = a, c = a, e = a, best = a;
          uvec2 pair = uvec2(a, 1);
          EACH { uint t = subgroupShuffleUp(a, d); if (me >= d) a += t; }
          EACH { uint t = subgroupShuffle(b, me - d); b += me >= d ? t : 0; }
          EACH c += subgroupShuffleUp(c, d) * uint(me >= d);
          EACH e += subgroupShuffleUp(e, d) & (me >= d ? ~0u : 0u);
          EACH { uvec2 t = subgroupShuffleUp(pair, d); pair = mix(pair, pair + t, bvec2(me >= d)); }
          EACH { uint t = subgroupShuffleDown(best, d); if (t > best) best = t; }
          for (uint d = 64; d > 0; d /= 2) {
            uint t = subgroupShuffleXor(e, d);
            if (d < gl_SubgroupSize && t > e) e = t;
          }
          vec2 f = vec2(a), g = f;
          EACH f.x += subgroupShuffleUp(f.x, d) * float(me >= d);
          EACH g = mix(g, g + subgroupShuffleUp(g, d), float(me >= d));
          uint few[2] = uint[](a, b), many[20];
          for (uint k = 0; k < source[2]; ++k) { many[k] = few[k]; EACH many[k] += subgroupShuffleDown(many[k], d); }
          for (uint k = 0; k < source[2]; ++k) EACH few[k] += subgroupShuffleDown(few[k], d);
          if (subgroupElect()) target[192 + lane] = few[0] + few[1] + many[1] + uint(f.x + g.y > 0.0);
          target[lane] = a + b + c + e + pair.x + subgroupBroadcastFirst(Reduce(a));
          uint sum = Reduce(b);
          if (subgroupElect()) target[64 + lane] = sum + best;
          target[128 + lane] = uvec2(subgroupShuffleUp(a, 1), a).y;
        }""", size="local_size_x = 64")
    if is_optimized:
        optimize(box, shader)
    assert play_unharmed(str(shader), "--check", "all").records == []


@LAVAPIPE  # Its subgroups have 8 lanes.
def test_a_scan_of_more_subgroups_than_lanes_is_named(box):
    shader = compile_shader(box, SUBGROUPS + """
        shared uint sums[256];
        void main() {
          sums[lane] = 0;
          barrier();
          uint within = subgroupExclusiveAdd(1u), whole = subgroupAdd(1u);
          if (subgroupElect()) sums[gl_SubgroupID] = whole;
          barrier();
          uint before = subgroupShuffle(subgroupExclusiveAdd(sums[gl_SubgroupInvocationID]), gl_SubgroupID);  // scan
          target[lane] = before + within;
        }""", size="local_size_x = 256")
    played = box.play(str(shader), "--check", "all")
    assert lines(played) == {shader.line("scan")}
    assert all(stated(record)["lane"] == record["thread"] // 8 >= 8 for record in played.records)


# ---- Derivatives ----

def draw(box, body, size="8,4", functions=""):
    """Returns the fragment shader, and the line for vkplay."""
    text = f"""#version 460
        #extension GL_EXT_demote_to_helper_invocation : enable
        {SUBGROUPS}
        layout(binding = 5) uniform sampler2D mipmapped;
        layout(binding = 1) buffer Target {{ float target[]; }};
        {functions}
        void main() {{
          float x = gl_FragCoord.x, slope = 0.0;
          {body}
          target[int(gl_FragCoord.y) * 8 + int(x)] = slope;
        }}"""
    (box.folder / "it.frag").write_text(text)
    box.call(["glslangValidator", "-V", "-g", "--target-env", "vulkan1.1", "it.frag", "-o", "it.spv"], cwd=box.folder)
    shader = Shader(box.folder / "it.spv", text.split("\n"))
    return shader, f"triangle.vert.spv {shader} --draw={size} --more"


def test_a_derivative_is_named_where_its_quad_is_split(box):
    shader, line = draw(box, """
        slope = dFdx(x * 3.0);
        if (x < 4.0) slope += fwidth(x);
        if (x < 5.0) {
          slope += dFdx(slope * x);  // found
          slope += texture(mipmapped, vec2(x)).x;  // found
          slope += textureLod(mipmapped, vec2(x), 1.0).x;
        }
        slope += dFdy(slope);""")
    played = box.play(line, "--check", "all")
    assert lines(played) == marked(shader, "found")
    assert {(record["level"], record["pixel"][0]) for record in findings(played)} == {("warn", 4)}


@CURRENT
def test_every_way_to_split_a_quad_is_seen_through(box):
    shader, line = draw(box, """
        bool flag = false;
        if (x < 1.0) flag = true;
        if (flag) slope += dFdx(x * x);  // found
        Set(flag, x > 3.0);
        if (flag) slope += Edge(x);
        for (int k = 0; k < 3; ++k) {
          slope += dFdx(x * slope);  // found
          if (x < 5.0) break;
        }
        if (x > 7.0) return;
        slope += dFdx(slope);  // found""", functions="""
        void Set(out bool flag, bool value) { flag = value; }
        float Edge(float x) { return fwidth(x * x); }  // found""")
    assert lines(box.play(line, "--check", "uniformity")) == marked(shader, "found")


@ONCE
def test_what_is_uniform_gets_no_test(box):
    shader, _ = draw(box, """
        if (x < 1.0) slope = 1.0;
        for (uint k = 0; k < push.count; ++k)
          if (k != 2) slope += Edge(x) + texture(layers[k], vec3(x)).x;""", functions="""
        layout(push_constant) uniform Push { uint count; } push;
        layout(binding = 7) uniform sampler2DArray layers[4];
        float Edge(float x) { return fwidth(x); }""")
    box.cli("instrument", shader, box.folder / "out.spv", "--check", "uniformity")
    assert "OpGroupNonUniform" not in box.call(["spirv-dis", box.folder / "out.spv"]).stdout


def test_helpers_complete_a_quad(box, play_unharmed):
    _, line = draw(box, """
        slope = dFdx(x) + subgroupQuadSwapDiagonal(x);
        if (x < 1.0) demote;
        slope += dFdx(x) + texture(mipmapped, vec2(x)).x + subgroupQuadSwapHorizontal(x);""", size="7,3")
    assert findings(play_unharmed(line, "--check", "all")) == []


@CURRENT
def test_a_discarded_neighbour_splits_a_quad(box):
    shader, line = draw(box, """
        if (x < 1.0) discard;
        slope = dFdx(x * x);  // found""")
    found = {(record["line"], record["pixel"][0]) for record in findings(box.play(line, "--check", "uniformity"))}
    assert found == {(shader.line("found"), 1)} or (STACK == "gpu" and not found)  # A GPU may keep it as a helper.
