#include "agent/layer/outputs/reduction.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>

namespace shaderlog::agent {

// These two are as reduce.comp has them.
struct Reduction::Task {
  uint64_t range = 0;     // The address that `offset` counts from.
  uint64_t partials = 0;  // The address of one for each of its `groups`.
  uint32_t groups = 0, kind = 0, bits = 0, offset = 0, count = 0;
  spirv::StridedScalars::Axis inner{1, 0}, middle{1, 0};
  uint32_t outer_stride = 0;
};

struct Reduction::Partial {
  // Keys that sort as the values do, with the scalar's bits at the top.
  uint64_t least, greatest;
  uint32_t hash_low, hash_high;  // Each is a sum over the scalars, so their order doesn't matter.
  // In fixed point. A float whose biased exponent is `exponent` has its leading bit at kLeadingBit.
  int64_t sum, signed_sum;
  uint32_t exponent, nans, infinities;
};

namespace {

constexpr uint64_t kScalarsPerGroup = 128 * 64;
// That leaves a workgroup at most 2^22 scalars, for which its sums have room.
constexpr uint64_t kMaxGroups = 1024;
constexpr int kLeadingBit = 40;

uint32_t GroupsFor(uint32_t scalars) {
  return static_cast<uint32_t>(std::min((scalars + kScalarsPerGroup - 1) / kScalarsPerGroup, kMaxGroups));
}

// Returns the value that has this key, as a record's words.
uint64_t WordsOfKey(uint64_t key, ArgumentType type) {
  constexpr uint64_t kTopBit = uint64_t{1} << 63;
  const int unused = 64 - type.bits;
  if (type.kind == ScalarKind::kUnsigned) return key >> unused;
  if (type.kind == ScalarKind::kSigned) {
    const int64_t value = static_cast<int64_t>(key ^ kTopBit) >> unused;
    return type.bits == 64 ? value : static_cast<uint32_t>(value);
  }
  const uint64_t bits = (key >= kTopBit ? key ^ kTopBit : ~key) >> unused;
  return type.bits == 16 ? std::bit_cast<uint32_t>(FloatFromHalf(static_cast<uint32_t>(bits))) : bits;
}

}  // namespace

Reduction::Reduction(std::span<const WrittenRange> ranges, StagingPool& pool) {
  static_assert(sizeof(Task) == 56 && sizeof(Partial) == 56);
  std::vector<Task> tasks;
  size_t partials = 0;
  for (const WrittenRange& range : ranges) {
    std::vector<const spirv::StridedScalars*> parts;
    for (const spirv::StridedScalars& part : range.parts) parts.push_back(&part);
    std::ranges::stable_sort(parts, {},
                             [](const auto* part) { return std::pair(part->type.kind, part->type.bits); });
    const size_t first_share = shares_.size();
    for (const spirv::StridedScalars* part : parts) {
      const uint32_t count = part->CountWithin(static_cast<uint32_t>(range.buffer.size));
      if (count == 0) continue;
      Task& task = tasks.emplace_back(Task{range.address, partials * sizeof(Partial), GroupsFor(count),
                                           static_cast<uint32_t>(part->type.kind), part->type.bits,
                                           static_cast<uint32_t>(part->offset), count});
      if (part->axes.size() > 1) task.inner = part->axes[0];
      if (part->axes.size() > 2) task.middle = part->axes[1];
      task.outer_stride = part->axes.back().stride;

      if (shares_.size() == first_share || shares_.back().summary.type != part->type)
        shares_.push_back({{range.buffer, range.descriptor, part->type}, partials});
      shares_.back().summary.values += count;
      shares_.back().partials += task.groups;
      partials += task.groups;
      step_.groups.x = std::max(step_.groups.x, task.groups);
    }
  }
  if (tasks.empty()) return;
  if (tasks.size() > std::numeric_limits<uint16_t>::max()) Fail("its buffers have too many members");

  const size_t tasks_offset = partials * sizeof(Partial);
  bytes_ = tasks_offset + tasks.size() * sizeof(Task);
  memory_ = pool.Take(bytes_);
  for (Task& task : tasks) task.partials += memory_.address();
  std::memcpy(memory_.as<char>() + tasks_offset, tasks.data(), tasks.size() * sizeof(Task));
  step_.groups.y = static_cast<uint32_t>(tasks.size());
  step_.tasks = memory_.address() + tasks_offset;
}

std::vector<OutputSummary> Reduction::Results() const {
  std::vector<OutputSummary> results;
  results.reserve(shares_.size());
  for (const Share& share : shares_)
    results.push_back(Combine(share.summary, {memory_.as<Partial>() + share.first_partial, share.partials}));
  return results;
}

OutputSummary Reduction::Combine(OutputSummary summary, std::span<const Partial> partials) {
  const int bias = summary.type.bits == 16 ? 15 : summary.type.bits == 32 ? 127 : 1023;
  uint64_t least = ~uint64_t{0}, greatest = 0;
  uint32_t hash_low = 0, hash_high = 0;
  long double sum = 0, signed_sum = 0;  // A sum of doubles may be more than any double.
  for (const Partial& partial : partials) {
    least = std::min(least, partial.least);
    greatest = std::max(greatest, partial.greatest);
    hash_low += partial.hash_low;
    hash_high += partial.hash_high;
    summary.nans += partial.nans;
    summary.infinities += partial.infinities;
    const long double unit = std::ldexp(1.0L, static_cast<int>(partial.exponent) - bias - kLeadingBit);
    sum += unit * static_cast<long double>(partial.sum);
    signed_sum += unit * static_cast<long double>(partial.signed_sum);
  }
  summary.hash = uint64_t{hash_high} << 32 | hash_low;
  // With no finite value, these keys are those of NaNs, and the means are 0/0.
  summary.min = WordsOfKey(least, summary.type);
  summary.max = WordsOfKey(greatest, summary.type);
  if (summary.is_float()) {
    summary.mean = static_cast<double>(sum / static_cast<long double>(summary.finite()));
    summary.signed_mean = static_cast<double>(signed_sum / static_cast<long double>(summary.finite()));
  }
  return summary;
}

}  // namespace shaderlog::agent
