"""--check nan, integers and overflow: what each blames, and what it lets pass."""

import pytest

from harness import STACK
from probe_support import compile_shader, optimize
from stacks import CURRENT, FULL, ONCE

pytestmark = pytest.mark.driver

# Every value comes from a buffer, so that no compiler folds it.
COMMON = """
#extension GL_KHR_shader_subgroup_arithmetic : enable
#define U(n) (source[0] + uint(n))
#define I(n) int(U(n))
#define F(x) uintBitsToFloat(U(floatBitsToUint(x)))
#define INF uintBitsToFloat(U(0x7F800000u))
#define PUT(x) target[lane] = uint(x)
#define PUTF(x) target[lane] = floatBitsToUint(x)
#define GET(i) target[lane] = source[i]
"""
BOTH_FORMS = pytest.mark.parametrize("optimized", [False, pytest.param(True, marks=CURRENT)],
                                     ids=["plain", "optimized"])


def assert_cases(box, check, cases, functions="", optimized=False, flags=""):
    """Each case is a statement, which one thread runs, and then the level and start of each of its findings."""
    body = "\n".join(f"case {n}: {{ {case[0]} }} break;  // case {n}" for n, case in enumerate(cases))
    shader = compile_shader(box, f"{COMMON}{functions}\nvoid main() {{ switch (int(lane)) {{\n{body}\n}} }}",
                            size=f"local_size_x = {len(cases)}")
    if optimized:
        optimize(box, shader)
    played = box.play(f"{shader} --more {flags}", "--check", check)
    assert "skipped" not in played.result.stderr
    for n, (statement, *expected) in enumerate(cases):
        records = [record for record in played.records if record["thread"] == n]
        found = sorted(f"{record['level']} {record['message']}" for record in records)
        assert len(found) == len(expected) and all(map(str.startswith, found, sorted(expected))), (statement, found)
        assert optimized or all(record["line"] == shader.line(f"case {n}") for record in records), statement


def places(box, shader, check, flags=""):
    return [(r["level"], r["thread"], r["line"]) for r in box.play(f"{shader} {flags}", "--check", check).records
            if r["level"] != "info"]


# ---- NaN ----

@CURRENT
def test_a_softmax_of_a_masked_row_is_named_at_its_subtraction(box):
    text = """void main() {
      const float kMasked = uintBitsToFloat(0xff800000u);
      float scores[8], total = 0.0, top = TOP;
      for (uint k = 0; k < 8; ++k) scores[k] = k < lane ? float(source[k]) : kMasked;
      for (uint k = 0; k < 8; ++k) top = max(top, scores[k]);
      for (uint k = 0; k < 8; ++k) total += exp(scores[k] - top);  // subtraction
      target[lane] = floatBitsToUint(total);
    }"""
    shader = compile_shader(box, text.replace("TOP", "kMasked"))
    assert places(box, shader, "all") == [("warn", 0, shader.line("subtraction"))]
    assert places(box, compile_shader(box, text.replace("TOP", "-1e38")), "all") == []


@BOTH_FORMS
def test_an_infinity_warns_only_if_it_gets_out(box, optimized):
    assert_cases(box, "nan", [
        ("PUTF(1.0 / (1.0 + exp(F(200.0))));", "info Exp made a NaN or infinity: result=inf a=200 times=1"),
        ("PUTF(1.0 + exp(F(200.0)));", "warn Exp made a NaN or infinity: result=inf a=200 times=1"),
        ("PUTF(exp(-1.0 / F(0.0)));", "info OpFDiv"),
        ("vec3 t = 1.0 / vec3(F(0.0), F(1.0), F(2.0)); PUTF(min(t.x, min(t.y, t.z)));", "info OpFDiv"),
        ("vec3 t = 1.0 / vec3(F(0.0), F(1.0), F(2.0)); PUTF(max(t.x, max(t.y, t.z)));", "warn OpFDiv"),
        ("vec2 t = 1.0 / vec2(F(0.0), F(1.0)); PUTF(t[U(1)]);", "info OpFDiv"),
        ("float t = 1.0 / F(0.0); if (t < 5.0) PUTF(t);", "info OpFDiv"),
        ("PUTF(min(1.0 / F(0.0), F(3.0)) - INF);", "info OpFDiv"),
        ("float t = 1.0 / F(0.0); PUTF(mix(t, -INF, U(0) == 0u));", "info OpFDiv"),
        ("PUT(int(1.0 / F(0.0)) + 1);", "warn OpFDiv"),
        ("PUTF(1.0 / uintBitsToFloat(floatBitsToUint(exp(F(200.0)))));", "info Exp"),
        ("tile[lane] = exp(F(200.0)); PUTF(1.0 / tile[lane]);", "warn Exp"),
        ("PUT(packUnorm4x8(vec4(exp(F(200.0)))));", "info Exp"),
        ("float t = exp(F(200.0)); invert(t); PUTF(t);", "info Exp"),
        ("Pair p; fill(p, exp(F(200.0))); PUTF(p.kept[U(1)]);", "warn Exp"),
        ("Pair p; fill(p, exp(F(200.0))); PUTF(p.kept[U(0)] + p.other);", "info Exp"),
        ("float s[40]; for (uint k = 0; k < U(3); ++k) s[k] = -1.0 / float(k); s[0] = exp(s[0]); PUTF(s[U(0)]);",
         "info OpFDiv"),
        ("float s[40]; for (uint k = 0; k < U(3); ++k) s[k] = -1.0 / float(k); PUTF(s[U(0)]);", "warn OpFDiv"),
        ("float t = F(3e38); for (uint k = 0; k < U(3); ++k) t += F(3e38); PUTF(t);", "warn OpFAdd"),
        ("PUTF(1.0 / exp(F(200.0)) + 1.0 / F(0.0));", "info Exp", "warn OpFDiv"),
    ], """shared float tile[32];
          struct Pair { float other; float kept[2]; };
          void invert(inout float x) { x = 1.0 / x; }
          void fill(out Pair p, float x) { p = Pair(1.0, float[](2.0, x)); }""", optimized)


def test_a_nan_warns_unless_it_is_discarded_untouched(box):
    assert_cases(box, "nan", [
        ("PUTF(F(0.0) * INF);", "warn OpFMul made a NaN or infinity: result=nan a=0 b=inf"),
        ("PUTF(INF / uintBitsToFloat(source[1] + 0x7F7FFFFFu));", "warn OpFDiv"),
        ("PUTF(dot(vec2(INF, F(1.0)), vec2(F(0.0), 1.0)));", "warn OpDot"),
        ("PUTF(INF + F(1.0));",),
        ("PUTF(uintBitsToFloat(U(0x7FC00000u)) * INF);",),
        ("PUTF(max(sqrt(F(-1.0)), 0.0));", "warn Sqrt"),
        ("if (sqrt(F(-1.0)) < 1.0) PUT(1);", "warn Sqrt"),
        ("float x = F(-1.0); PUTF(mix(0.0, 2.0 * sqrt(x), x >= 0.0));", "info Sqrt"),
        ("PUT(packHalf2x16(vec2(F(1.0), F(-65520.0))));", "warn PackHalf2x16"),
        ("PUT(packHalf2x16(vec2(INF, F(65519.0))));",),
        ("PUTF(unpackHalf2x16(packHalf2x16(vec2(F(1.0), F(1e6)))).x);", "info PackHalf2x16"),
        ("float x = sqrt(F(-1.0)); PUTF(isnan(x) ? 0.0 : x);", "info Sqrt"),
        ("vec2 n = normalize(vec2(F(0.0))); if (any(isinf(n)) || any(isnan(n))) n = vec2(0); PUTF(n.x);", "info Norm"),
        ("PUT(uint(isnan(sqrt(F(-1.0)))));", "warn Sqrt"),
        ("float x = sqrt(F(-1.0)); if (!isinf(x)) PUTF(x);", "warn Sqrt"),
    ])


@BOTH_FORMS
def test_what_only_looks_safe_is_still_tested(box, optimized):
    assert_cases(box, "nan", [
        ("PUTF(F(3e38) * 1.5);", "warn OpFMul"),
        ("PUTF(F(3e38) + 1e38);", "warn OpFAdd"),
        ("PUTF(F(3e38) / 0.75);", "warn OpF"),
        ("PUTF(INF * clamp(F(0.0), 0.0, 1.0));", "warn OpFMul"),
        ("PUTF(1.0 / clamp(F(0.0), 0.0, 1.0));", "warn OpFDiv"),
        ("PUTF(1.0 / abs(F(0.0)));", "warn OpFDiv"),
        ("PUTF(sqrt(1.0 - float(U(2))));", "warn Sqrt"),
        ("PUTF(exp(float(U(100))));", "warn Exp"),
        ("PUTF(sqrt(min(F(-1.0), 4.0)));", "warn Sqrt"),
        ("float x = 1.0; if (U(0) == 0u) x = F(-1.0); PUTF(sqrt(x));", "warn Sqrt"),
        ("vec2 v = vec2(1.0); v.y = F(-1.0); PUTF(sqrt(v.y));", "warn Sqrt"),
        ("float x = 1.0; spoil(x); PUTF(sqrt(x));", "warn Sqrt"),
        ("float x = float(U(1u << 31)), y = x * x, z = y * x; PUTF(z * y);", "warn OpFMul"),
    ], "void spoil(inout float x) { x = F(-1.0); }", optimized)


@ONCE
def test_what_cannot_make_a_nan_gets_no_test(box):
    shader = compile_shader(box, COMMON + """void main() {
        float x = F(1.0), weight = clamp(x, 0.0, 1.0), count = float(U(1)) + 1.0;
        PUTF(x * 0.5 + 3.0 - weight * weight * 8.0);
        PUTF(sqrt(abs(x)) / count);
        PUTF(log(max(x, 1e-6)) / 4.0);
    }""")
    box.cli("instrument", shader, box.folder / "out.spv", "--check", "nan")
    assert "OpAtomic" not in box.call(["spirv-dis", box.folder / "out.spv"]).stdout


@FULL
def test_a_sum_that_overflows_16_bits_is_named(box):
    total = "{0} total = {0}(0); for (uint k = 0; k < 64; ++k) total += {0}(source[k]) * {0}(40);".format
    assert_cases(box, "all", [
        (total("float16_t") + "PUTF(float(total));", "warn OpFAdd"),
        (total("float") + "PUT(packHalf2x16(vec2(total, 0)));", "warn PackHalf2x16"),
        (total("float") + "PUTF(total);",),
        ("PUT(packFloat2x16(f16vec2(F(1e6), 1)));", "warn OpFConvert"),
        # NVIDIA's compiler shows the check the float in place of the half, so the sum would be named too.
        *([] if STACK == "gpu" else [("PUTF(float(float16_t(F(1e6)) + 1.0hf));", "warn OpFConvert")]),
        ("PUTF(float(min(float16_t(F(4e4)) * 2.0hf, 5.0hf)));", "info OpFMul"),
        ("PUTF(float(float16_t(F(65519.0))));",),
        ("PUTF(quantize(F(1e6)));", "warn OpQuantizeToF16"),
        ("PUTF(float(double(INF) - double(uintBitsToFloat(source[1] + 0x7F7FFFFFu))));", "warn OpFSub"),
        ("PUTF(float(1.0lf / (1.0lf / double(F(0.0)) + 1.0lf)));", "info OpFDiv"),
    ], "#extension GL_EXT_spirv_intrinsics : require\nspirv_instruction(id = 116) float quantize(float x);")


@FULL
@pytest.mark.parametrize("value, threads", [
    ("subgroupAdd(lane < 2u ? F(3e38) : 0.0)", [0, 1, 2, 3]),
    ("subgroupInclusiveMul(vec2(1.0, lane < 2u ? F(1e30) : 1.0)).y", [1, 2, 3]),
    ("subgroupAdd(lane == 1u ? INF : F(1.0))", [])])
def test_a_subgroup_sum_is_judged_by_the_inputs_of_all_its_lanes(box, value, threads):
    shader = compile_shader(box, f"{COMMON}void main() {{ PUTF({value}); }}  // sum", size="local_size_x = 4")
    assert places(box, shader, "nan") == [("warn", thread, shader.line("sum")) for thread in threads]


@CURRENT
def test_absorbed_infinities_leave_a_real_one_its_name(box):
    absorbed = "".join(f"sum += 1.0 / exp(F({200 + n}.0));\n" for n in range(4))
    shader = compile_shader(box, f"""{COMMON}void main() {{ float sum = 0.0; {absorbed}
        PUTF(sum + exp2(F(300.0)));  // real
    }}""", size="local_size_x = 1")
    (record,) = [record for record in box.play(str(shader), "--check", "nan").records if record["level"] != "info"]
    assert record["line"] == shader.line("real") and record["message"].startswith("Exp2 made a NaN or infinity")


def test_an_output_counts_as_the_fragment_ends(box):
    (box.folder / "it.frag").write_text("""#version 450
        layout(location = 0) out vec4 colour;
        void main() {
          colour = vec4(1.0 / (gl_FragCoord.x - 0.5));
          if (gl_FragCoord.y > 2.0) discard;
          if (gl_FragCoord.y > 1.0) colour = min(colour, 1.0);
        }""")
    box.call(["glslangValidator", "-V", "it.frag", "-o", "it.spv"], cwd=box.folder)
    played = box.play(f"triangle.vert.spv {box.folder}/it.spv --draw=2,3", "--check", "nan", "--stage", "fragment")
    assert sorted((r["pixel"], r["level"]) for r in played.records) == [
        ([0, 0], "warn"), ([0, 1], "info"), ([0, 2], "info")]


# ---- Integers ----

@BOTH_FORMS
def test_undefined_integers_are_named_at_their_exact_limits(box, optimized):
    assert_cases(box, "integers", [
        ("PUT(100 / I(0));", "warn OpSDiv divided by zero: a=100 b=0 times=1"),
        ("PUT(100u % U(0));", "warn OpUMod divided by zero"),
        ("PUT(I(-1) % I(0));", "warn OpSMod divided by zero"),
        ("PUT(I(0x80000000u) / I(-1));", "warn OpSDiv divided the least integer by -1"),
        ("PUT(I(0x80000001u) / I(-1));",),
        ("PUT(I(-1) % 3);", "warn OpSMod has a negative operand"),
        ("PUT(I(1) % I(-3));", "warn OpSMod has a negative operand"),
        ("PUT((I(-1) + 3) % 3);",),
        ("PUT(1u << U(31));",),
        ("PUT(1u << U(32));", "warn OpShiftLeftLogical shifted by the width or more: a=1 b=32"),
        ("PUT(I(8) >> I(-1));", "warn OpShiftRightArithmetic"),
        ("PUT(bitfieldExtract(U(5), I(32), I(0)) + bitfieldInsert(U(5), 1u, I(0), I(32)));",),
        ("PUT(bitfieldExtract(U(5), I(30), 3));", "warn OpBitFieldUExtract has a bit field past the width: offset=30"),
        ("PUT(bitfieldInsert(U(5), 1u, I(-1), I(2)));", "warn OpBitFieldInsert"),
        ("PUT(F(-0.99)); target[lane] += uint(F(4294967040.0));",),
        ("PUT(F(-1.0));", "warn OpConvertFToU got a float that doesn't fit its integer: a=-1"),
        ("PUT(F(4294967296.0));", "warn OpConvertFToU"),
        ("PUT(int(F(-2147483648.0)) + int(F(2147483520.0)));",),
        ("PUT(int(F(2147483648.0)));", "warn OpConvertFToS"),
        ("PUT(int(F(-2147483904.0)));", "warn OpConvertFToS"),
        ("PUT(int(uintBitsToFloat(U(0x7FC00000u))));", "warn OpConvertFToS"),
    ], optimized=optimized)


@BOTH_FORMS
def test_an_undefined_integer_counts_only_if_it_is_used(box, optimized):
    assert_cases(box, "integers", [
        ("uint n = U(32), mask = (1u << n) - 1u; PUT(n < 32u ? mask : ~0u);",),
        ("uint n = U(32), mask = (1u << n) - 1u; PUT(n <= 32u ? mask : ~0u);", "warn OpShiftLeft"),
        ("uint n = U(40); bool is_set = (U(5) >> n) != 0u; if (n < 32u && is_set) PUT(1);",),
        ("if ((U(5) >> U(40)) != 0u) PUT(1);", "warn OpShiftRight"),
        ("uint x = U(5), n = U(0); PUT((x << n) | (x >> (32u - n)));",),
        ("uint n = U(0); PUT((U(5) >> n) | (U(6) << (32u - n)));", "warn OpShiftLeft"),
        ("PUT((U(5) << U(32)) & U(0));",),
        ("uint n = U(32); PUTF(float(1u << n) * float(n < 32u));",),
        ("uvec2 q = uvec2(7u) / uvec2(U(0), U(1)); PUT(q.y);",),
        ("uvec2 q = uvec2(7u) / uvec2(U(0), U(1)); PUT(q.yx.y);", "warn OpUDiv"),
        ("uint q = 7u / U(0); for (uint k = 0; k < U(2); ++k) q = k; PUT(q);",),
        ("uint q = 7u / U(0); for (uint k = 0; k < U(0); ++k) q = k; PUT(q);", "warn OpUDiv"),
        ("GET((7u / U(0)) & 7u);", "warn OpUDiv"),
        ("atomicAdd(target[lane], twice(7u / U(0)));", "warn OpUDiv"),
        ("twice(7u / U(0)); PUT(twice(U(1)));",),
    ], "uint twice(const uint x) { return x + x; }", optimized)


@FULL
def test_undefined_integers_of_other_widths(box):
    assert_cases(box, "integers", [
        ("PUT((1ul << U(63)) >> 60);",),
        ("PUT(1ul << U(64));", "warn OpShiftLeft"),
        ("PUT(1u << (uint64_t(U(1)) << 32));", "warn OpShiftLeft"),
        ("PUT(uint16_t(U(1)) << uint16_t(U(16)));", "warn OpShiftLeft"),
        ("PUT(7ul / (uint64_t(U(1)) << 32));",),
        ("PUT(int64_t(I(-1)) % 3l);", "warn OpSMod"),
        ("PUT(int16_t(I(-32768)) / int16_t(I(-1)));", "warn OpSDiv divided the least"),
        ("PUT(int16_t(F(-32768.9)) + int16_t(F(32767.9)));",),
        ("PUT(int16_t(F(-32769.0)));", "warn OpConvertFToS"),
        ("PUT(uint8_t(float16_t(F(256.0))));", "warn OpConvertFToU"),
        ("PUT(int(double(F(-2147483648.0)) - 0.9lf));",),
        ("PUT(int(double(F(-2147483648.0)) - 1.0lf));", "warn OpConvertFToS"),
        ("PUT(uint64_t(F(1.8e19)) >> 40);",),
        ("PUT(int64_t(F(1.8e19)));", "warn OpConvertFToS"),
    ])


@CURRENT
def test_a_mask_of_lower_lanes_is_named_past_lane_31(box):
    shader = compile_shader(box, "void main() { target[lane] = bitCount((1u << lane) - 1u); }  // shift",
                            size="local_size_x = 40")
    assert places(box, shader, "all") == [("warn", thread, shader.line("shift")) for thread in range(32, 40)]


@CURRENT
def test_maintenance8_defines_negative_remainders(box):
    assert_cases(box, "integers", [
        ("PUT(I(-1) % 3);",),
        ("PUT(I(0x80000000u) % I(-1));", "warn OpSMod divided the least integer by -1"),
    ], flags="--maintenance8")


# ---- Overflow ----

@BOTH_FORMS
def test_wrapping_is_named_where_it_reaches_an_index(box, optimized):
    assert_cases(box, "overflow", [
        ("GET(U(103) * (40u << 20) / (1u << 20));",
         "warn OpIMul wrapped around, and that reached an index or an address: result=25165824 a=103 b=41943040"),
        ("GET(U(102) * (40u << 20) / (1u << 20));",),
        ("GET(U(0xC0000000u) + source[1] * 0x40000005u);", "warn OpIAdd"),
        ("GET((U(3) - source[4]) >> 28);", "warn OpISub"),
        ("GET((U(65) << 26) >> 24);", "warn OpShiftLeft"),
        ("GET(I(65536) * I(65536) + 3);", "warn OpIMul"),
        ("GET(block(U(65536) * U(65536)) & ~3u);", "warn OpIMul"),
        ("uint at = 0u; for (uint k = 0; k < U(4); ++k) at += U(1u << 30); GET(at);", "warn OpIAdd"),
        ("uvec2 at = uvec2(U(65536), U(1)) * 65536u; GET(min(at.x, 9u));", "warn OpIMul"),
        ("uvec2 at = uvec2(U(65536), U(1)) * 65536u; GET(at.y >> 16);",),
        ("PUT(U(65536) * U(65536));",),
        ("GET((U(77777) * U(99999999)) & 15u); GET((U(77777) * U(88888888)) % 13u);",),
        ("uint h = U(77777) * U(99999999), n = U(13); GET(h - h / n * n);",),
        ("GET((U(77777) * 2654435761u) >> 28); GET((U(0x12345678u) << 8) >> 28);",),
        ("GET(U(5) + uint(-1)); GET(U(50) + uint(I(-2)) * U(16)); GET(U(5) - U(-2));",),
        ("GET((source[0] - 1u) * U(16) + U(40));",),
        ("GET(max(int(source[0] - 1u), 0)); GET(min(source[0] - 2u, 9u));",),
        ("uint left = source[0] - 1u; if (left < 64u) GET(left);",),
        ("for (uint k = U(3); k < 64u; --k) GET(k);",),
    ], "uint block(uint at) { return at / 32u; }", optimized)


@FULL
def test_wrapping_in_other_widths(box):
    assert_cases(box, "overflow", [
        ("GET(uint((uint64_t(U(1)) << 32) + 5ul));", "warn OpUConvert"),
        ("GET(uint(uint16_t(U(65539))));", "warn OpUConvert"),
        ("GET(uint(uint16_t(I(40000))) >> 12); GET(uint(uint8_t(U(0x12345u) >> 8)));",),
        ("GET(uint(uint16_t(U(256)) * uint16_t(U(257))));", "warn OpIMul"),
        ("uint64_t big = uint64_t(U(1)) << 32; GET(uint(big * big));", "warn OpIMul"),
        ("GET(uint(uint64_t(U(103)) * (40ul << 20) / (1ul << 20)));",),
        ("GET(uint(uint64_t(U(9)) + uint64_t(int64_t(I(-2)))));",),
    ])


@FULL
def test_wrapping_that_reaches_an_address_or_a_texel(box):
    assert_cases(box, "overflow", [
        ("PUT(Word(base + U(65536) * U(65536)).value);", "warn OpIMul"),
        ("Word far = Word(base + U(65536) * U(65536)); if (U(0) != 0u) PUT(far.value);",),
        ("PUT(Word(base + uint64_t(int64_t(I(-4))) + 8ul).value);",),
        ("PUT(imageLoad(picture, ivec2(0, I(65536) * I(65536))).x);", "warn OpIMul"),
    ], """#extension GL_EXT_buffer_reference : require
          layout(buffer_reference, buffer_reference_align = 4) buffer Word { uint value; };
          layout(push_constant) uniform Push { uint command; uint frame; uint64_t base; };
          layout(binding = 2, r32f) uniform image2D picture;""", flags="--push-address")


@ONCE
def test_all_leaves_overflow_out(box):
    shader = compile_shader(box, f"{COMMON}void main() {{ GET(U(65536) * U(65536)); }}  // wraps",
                            size="local_size_x = 1")
    assert places(box, shader, "all") == []
    assert places(box, shader, "all,overflow") == [("warn", 0, shader.line("wraps"))]
