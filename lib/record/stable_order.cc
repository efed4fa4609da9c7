#include "lib/record/stable_order.h"

#include <algorithm>
#include <bit>
#include <numeric>
#include <vector>

namespace shaderlog {
namespace {

// Keys from a GPU mostly come in consecutive stretches that don't overlap, one from each subgroup. This sorts
// such stretches as wholes. For any other keys it returns false and changes nothing.
bool SortWholeStretches(std::span<const uint64_t> keys, std::span<uint32_t> indices) {
  struct Stretch {
    uint64_t first_key;
    uint64_t last_key;
    std::span<const uint32_t> indices;
  };
  constexpr size_t kLeastMeanLength = 8;
  std::vector<Stretch> stretches;
  for (size_t begin = 0, end = 0; begin < indices.size(); begin = end) {
    if (stretches.size() > indices.size() / kLeastMeanLength) return false;
    const uint64_t first_key = keys[indices[begin]];
    while (end < indices.size() && keys[indices[end]] - first_key == end - begin) ++end;
    stretches.push_back({first_key, keys[indices[end - 1]], indices.subspan(begin, end - begin)});
    if (stretches.back().last_key < first_key) return false;  // It wrapped around.
  }
  std::ranges::sort(stretches, {}, &Stretch::first_key);
  const auto overlap = [](const Stretch& a, const Stretch& b) { return a.last_key >= b.first_key; };
  if (std::ranges::adjacent_find(stretches, overlap) != stretches.end()) return false;

  std::vector<uint32_t> sorted;
  sorted.reserve(indices.size());
  for (const Stretch& stretch : stretches)
    sorted.insert(sorted.end(), stretch.indices.begin(), stretch.indices.end());
  std::ranges::copy(sorted, indices.begin());
  return true;
}

// Sorts by only the bits in which the keys differ. A pass has about as many counters as there are keys, so
// numbers that are dense take one pass.
void RadixSort(std::span<const uint64_t> keys, std::span<uint32_t> indices) {
  uint64_t varying = 0;
  for (const uint32_t index : indices) varying |= keys[index] ^ keys[indices.front()];
  const int most_bits = std::max(8, static_cast<int>(std::bit_width(indices.size())));
  std::vector<uint32_t> sorted(indices.size());
  std::vector<uint32_t> starts;
  while (varying != 0) {
    const int shift = std::countr_zero(varying);
    const uint64_t mask = std::bit_ceil((varying >> shift & ((uint64_t{1} << most_bits) - 1)) + 1) - 1;
    varying &= ~(mask << shift);
    starts.assign(mask + 1, 0);
    for (const uint32_t index : indices) ++starts[keys[index] >> shift & mask];
    std::exclusive_scan(starts.begin(), starts.end(), starts.begin(), 0U);
    for (const uint32_t index : indices) sorted[starts[keys[index] >> shift & mask]++] = index;
    std::ranges::copy(sorted, indices.begin());
  }
}

}  // namespace

void SortByKey(std::span<const uint64_t> keys, std::span<uint32_t> indices) {
  if (std::ranges::is_sorted(indices, {}, [&](uint32_t index) { return keys[index]; })) return;
  if (!SortWholeStretches(keys, indices)) RadixSort(keys, indices);
}

}  // namespace shaderlog
