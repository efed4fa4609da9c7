// Each workgroup summarises its share of one task's scalars. The arithmetic is all in integers, so every
// driver gets the same bits, whatever it does with denormals and whichever types it supports.
#version 450
#extension GL_GOOGLE_include_directive : require
#include "reduction.glsl"

const uint kGroupSize = 128u;
layout(local_size_x = kGroupSize) in;

const uint kSigned = 1u, kFloat = 2u;  // ScalarKind
const uint kTopBit = 0x80000000u;
const uint kHeadroom = 23u;
const uint kTaskBytes = 56u, kPartialBytes = 56u;

layout(buffer_reference, std430, buffer_reference_align = 8) readonly buffer Task {
  uvec2 range;
  uvec2 partials;
  uint groups, kind, bits, offset, count;
  uint inner_count, inner_stride, middle_count, middle_stride, outer_stride;
};

struct Partial {
  uvec2 least, greatest, hash, sum, signed_sum;
  uint exponent, nans, infinities;
};
layout(buffer_reference, std430, buffer_reference_align = 8) writeonly buffer Result {
  uvec2 least, greatest, hash, sum, signed_sum;
  uint exponent, nans, infinities;
};
layout(buffer_reference, std430, buffer_reference_align = 4) readonly buffer Word { uint word; };

shared Partial partials[kGroupSize];

// ---- 64-bit integers

uvec2 Add(uvec2 a, uvec2 b) {
  uint low = a.x + b.x;
  return uvec2(low, a.y + b.y + uint(low < a.x));
}

uvec2 NegateIf(bool negates, uvec2 a) { return negates ? Add(~a, uvec2(1u, 0u)) : a; }

bool IsLess(uvec2 a, uvec2 b) { return a.y == b.y ? a.x < b.x : a.y < b.y; }

// `by` is from 1 to 31.
uvec2 ShiftLeft(uvec2 a, uint by) { return uvec2(a.x << by, a.y << by | a.x >> (32u - by)); }

// The bits that come in from the left are those of `fill`.
uvec2 ShiftRight(uvec2 a, uint by, uint fill) {
  uvec3 words = by < 32u ? uvec3(a, fill) : uvec3(by < 64u ? a.y : fill, fill, fill);
  return words.xy >> (by & 31u) | words.yz << 1u << (~by & 31u);
}

// ---- Summaries

// The finalizer of MurmurHash3.
uint Mix(uint x) {
  x = (x ^ x >> 16u) * 0x85EBCA6Bu;
  x = (x ^ x >> 13u) * 0xC2B2AE35u;
  return x ^ x >> 16u;
}

// Has the sums count in the units of an exponent that is at least their own.
void Rescale(inout Partial total, uint exponent) {
  uint by = exponent - total.exponent;
  total.sum = ShiftRight(total.sum, by, uint(int(total.sum.y) >> 31));
  total.signed_sum = ShiftRight(total.signed_sum, by, uint(int(total.signed_sum.y) >> 31));
  total.exponent = exponent;
}

void Widen(inout Partial total, uvec2 least, uvec2 greatest) {
  total.least = IsLess(least, total.least) ? least : total.least;
  total.greatest = IsLess(total.greatest, greatest) ? greatest : total.greatest;
}

Partial Merge(Partial a, Partial b) {
  uint exponent = max(a.exponent, b.exponent);
  Rescale(a, exponent);
  Rescale(b, exponent);
  Widen(a, b.least, b.greatest);
  return Partial(a.least, a.greatest, a.hash + b.hash, Add(a.sum, b.sum), Add(a.signed_sum, b.signed_sum),
                 exponent, a.nans + b.nans, a.infinities + b.infinities);
}

// Returns the value with one form for both zeros and one for all NaNs, which drivers don't agree on.
uvec2 AddFloat(inout Partial total, uvec2 value, uint exponent_bits, bool flips_sign) {
  uint exponent = value.y << 1u >> (32u - exponent_bits);
  uvec2 significand = ShiftLeft(value, exponent_bits) & uvec2(~0u, ~kTopBit);
  bool has_fraction = significand != uvec2(0u);
  if (exponent == (1u << exponent_bits) - 1u) {
    total.nans += uint(has_fraction);
    total.infinities += uint(!has_fraction);
    return has_fraction ? uvec2(~0u) : value;
  }
  if (exponent == 0u && !has_fraction) value = uvec2(0u);
  bool is_negative = value.y >= kTopBit;
  uvec2 key = is_negative ? ~value : value ^ uvec2(0u, kTopBit);
  Widen(total, key, key);

  if (exponent != 0u) significand.y |= kTopBit;
  exponent = max(exponent, 1u);
  if (exponent > total.exponent) Rescale(total, exponent);
  uvec2 magnitude = ShiftRight(significand, kHeadroom + total.exponent - exponent, 0u);
  total.sum = Add(total.sum, NegateIf(is_negative, magnitude));
  total.signed_sum = Add(total.signed_sum, NegateIf(is_negative != flips_sign, magnitude));
  return value;
}

// `value` has the scalar in its highest bits. `place` is its offset in the range, counted in scalars.
void AddScalar(inout Partial total, uvec2 value, uint place, uint kind, uint bits) {
  uint salt = Mix(place + 0x9E3779B9u);
  if (kind == kFloat) {
    value = AddFloat(total, value, bits == 16u ? 5u : bits == 32u ? 8u : 11u, salt >= kTopBit);
  } else {
    uvec2 key = value ^ uvec2(0u, kind == kSigned ? kTopBit : 0u);
    Widen(total, key, key);
  }
  uint first = Mix(salt ^ value.y);
  total.hash += uvec2(first, Mix((first + salt) ^ value.x));
}

// Reads whole words, since narrower loads need features.
uvec2 Load(uvec2 address, uint bits) {
  uvec2 aligned = address & uvec2(~3u, ~0u);
  uint word = Word(aligned).word;
  if (bits == 64u) return uvec2(word, Word(Add(aligned, uvec2(4u, 0u))).word);
  return uvec2(0u, word >> (address.x & 3u) * 8u << (32u - bits));
}

// For the store of a whole struct, glslang 12 gives an alignment of 0, which is invalid.
void Store(Result result, Partial total) {
  result.least = total.least;
  result.greatest = total.greatest;
  result.hash = total.hash;
  result.sum = total.sum;
  result.signed_sum = total.signed_sum;
  result.exponent = total.exponent;
  result.nans = total.nans;
  result.infinities = total.infinities;
}

void main() {
  Task task = Task(Add(ReductionStep(current).tasks, uvec2(gl_WorkGroupID.y * kTaskBytes, 0u)));
  uint threads = task.groups * kGroupSize;
  uvec2 range = task.range;
  uint kind = task.kind, bits = task.bits, start = task.offset;
  uvec2 counts = uvec2(task.inner_count, task.middle_count);
  uvec3 strides = uvec3(task.inner_stride, task.middle_stride, task.outer_stride);
  // Another task of the step may need more workgroups.
  bool has_share = gl_GlobalInvocationID.x < threads;
  uint count = has_share ? task.count : 0u;

  Partial total = Partial(uvec2(~0u), uvec2(0u), uvec2(0u), uvec2(0u), uvec2(0u), 1u, 0u, 0u);
  for (uint i = gl_GlobalInvocationID.x; i < count; i += min(threads, count - i)) {
    uint offset = start + i * strides.z;
    if (counts != uvec2(1u)) {
      uint line = i / counts.x;
      offset = start + i % counts.x * strides.x + line % counts.y * strides.y + line / counts.y * strides.z;
    }
    AddScalar(total, Load(Add(range, uvec2(offset, 0u)), bits), offset >> findMSB(bits / 8u), kind, bits);
  }

  uint lane = gl_LocalInvocationIndex;
  for (uint left = kGroupSize / 2u; left != 0u; left /= 2u) {
    if (lane >= left && lane < 2u * left) partials[lane] = total;
    barrier();
    if (lane < left) total = Merge(total, partials[lane + left]);
  }
  if (lane == 0u && has_share) Store(Result(Add(task.partials, uvec2(gl_WorkGroupID.x * kPartialBytes, 0u))), total);
}
