#pragma once

#include <array>
#include <cstdint>

#include "daemon/store/bounds.h"
#include "proto/messages.h"

namespace shaderlog::daemon {

// Keys compare in the order of their records. Each ends with the record's position, so no two are equal.
using SortKey = std::array<uint64_t, kSortFieldCount>;

constexpr SortKey kHighestKey{kAbsent, kAbsent, kAbsent, kAbsent, kAbsent};

inline SortKey MakeKey(Order order, uint64_t dispatch, uint64_t submit, uint64_t stage, uint64_t invocation,
                       uint64_t position) {
  if (order == Order::kTime) return {submit, dispatch, 0, 0, position};
  if (order == Order::kThread) return {dispatch, submit, stage, invocation, position};
  return {0, 0, 0, 0, position};
}

// Makes a key from one end of each of a block's ranges.
template <size_t kCount>
SortKey Corner(Order order, const FieldRanges<kCount>& bounds, uint64_t Interval::*end) {
  return MakeKey(order, bounds[Field::kDispatch].*end, bounds[Field::kSubmit].*end,
                 bounds[Field::kStage].*end, bounds[Field::kInvocation].*end, bounds[Field::kPosition].*end);
}

// No record of the block sorts before its first key, or after its last.
template <size_t kCount>
SortKey FirstKey(Order order, const FieldRanges<kCount>& bounds) {
  return Corner(order, bounds, &Interval::first);
}

template <size_t kCount>
SortKey LastKey(Order order, const FieldRanges<kCount>& bounds) {
  return Corner(order, bounds, &Interval::last);
}

// The keys from `first` to `last`, both included, in the order by time or by thread.
struct KeyRange {
  Order order{};
  SortKey first{};
  SortKey last = kHighestKey;
};

}  // namespace shaderlog::daemon
