#include "lib/packet/address_index.h"

#include <algorithm>
#include <bit>
#include <span>

namespace shaderlog {
namespace {

// A node has up to this many cells for each of its ranges.
constexpr size_t kCellsPerRange = 8;
constexpr size_t kMaxCells = size_t{1} << 20;

std::vector<AddressRange> SortedAndJoined(std::vector<AddressRange> ranges) {
  std::ranges::sort(ranges, {}, &AddressRange::begin);
  std::vector<AddressRange> joined;
  for (const AddressRange range : ranges) {
    if (joined.empty() || range.begin > joined.back().end) joined.push_back(range);
    joined.back().end = std::max(joined.back().end, range.end);
  }
  if (joined.empty()) joined.emplace_back();
  return joined;
}

class AddressIndexMaker {
 public:
  explicit AddressIndexMaker(std::vector<AddressRange> buffers)
      : ranges_(SortedAndJoined(std::move(buffers))), chains_(ranges_.size()) {}

  std::vector<Quad> Make() {
    quads_ = {std::bit_cast<Quad>(LateAddresses()), {}};
    const Quad root = TreeOf(ranges_, kAddressLevels);
    quads_[kAddressRootQuad] = root;
    return std::move(quads_);
  }

 private:
  static Quad NodeOfOneChild(size_t child) {
    return std::bit_cast<Quad>(AddressNode{.first_child = static_cast<uint32_t>(child)});
  }

  // Returns the top of a tree that has `levels` above its leaves.
  Quad TreeOf(std::span<const AddressRange> ranges, uint32_t levels) {
    if (levels == 0) return std::bit_cast<Quad>(AddressRange{ranges.front().begin, ranges.back().end});
    if (ranges.size() == 1) return NodeOfOneChild(ChainTo(ranges.front()) + levels - 1);

    const uint64_t base = ranges[1].begin;
    const uint64_t span = ranges.back().begin - base;
    const auto shift =
        static_cast<uint32_t>(std::bit_width(span / std::min(kCellsPerRange * ranges.size(), kMaxCells)));
    const auto cells = static_cast<uint32_t>(span >> shift) + 1;
    const auto first_child = static_cast<uint32_t>(quads_.size());
    quads_.resize(quads_.size() + 1 + cells);
    const auto set_child = [&](uint32_t child, std::span<const AddressRange> part) {
      const Quad top = TreeOf(part, levels - 1);  // It may move the quads.
      quads_[first_child + child] = top;
    };
    set_child(0, ranges.first(1));
    size_t last = 1;
    for (uint32_t cell = 0; cell < cells; ++cell) {
      size_t first = last;
      while (last + 1 < ranges.size() && (ranges[last + 1].begin - base) >> shift <= cell) ++last;
      if (first < last && ranges[first].end <= base + (uint64_t{cell} << shift)) ++first;
      set_child(1 + cell, ranges.subspan(first, last - first + 1));
    }
    return std::bit_cast<Quad>(AddressNode{base, first_child, cells << AddressNode::kShiftBits | shift});
  }

  // Returns where a range's leaf is. Each of the quads that follow is a node that leads to the one before.
  size_t ChainTo(const AddressRange& range) {
    size_t& leaf = chains_[&range - ranges_.data()];
    if (leaf != 0) return leaf;
    leaf = quads_.size();
    quads_.push_back(std::bit_cast<Quad>(range));
    for (uint32_t level = 1; level < kAddressLevels; ++level)
      quads_.push_back(NodeOfOneChild(quads_.size() - 1));
    return leaf;
  }

  const std::vector<AddressRange> ranges_;
  std::vector<size_t> chains_;
  std::vector<Quad> quads_;
};

}  // namespace

void LateAddresses::Include(AddressRange range) {
  first_page = std::min(first_page, static_cast<uint32_t>(range.begin >> kPageBits));
  last_page = std::max(last_page, static_cast<uint32_t>((range.end - 1) >> kPageBits));
}

std::vector<Quad> MakeAddressIndex(std::vector<AddressRange> buffers) {
  return AddressIndexMaker(std::move(buffers)).Make();
}

}  // namespace shaderlog
