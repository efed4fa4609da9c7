#include "lib/packet/gpu_filter.h"

#include <algorithm>
#include <cstring>
#include <numeric>

#include "lib/base/assert.h"
#include "lib/filter/selection.h"

namespace shaderlog {
namespace {

constexpr uint32_t kMaxId = std::numeric_limits<uint32_t>::max();
constexpr uint32_t kSiteBits = 1U << kSiteKeyBits;

// A shader saturates an id that passes 32 bits, so the boxes do the same.
uint32_t Saturated(uint64_t id) { return static_cast<uint32_t>(std::min<uint64_t>(id, kMaxId)); }

std::vector<Box> AsBoxes(std::span<const Interval> intervals) {
  std::vector<Box> boxes;
  for (const Interval& interval : intervals) boxes.push_back({interval});
  return boxes;
}

// Converts intervals of 64-bit numbers to boxes whose axes are the low and the high half.
std::vector<Box> AsBoxesOfHalves(std::span<const Interval> intervals) {
  std::vector<Box> boxes;
  for (const auto& [first, last] : intervals) {
    const Interval low{first & kMaxId, last & kMaxId};
    const Interval high{first >> 32, last >> 32};
    if (high.first == high.last) {
      boxes.push_back({low, high});
      continue;
    }
    boxes.push_back({Interval{low.first}, {high.first, high.first}});
    boxes.push_back({Interval{0, low.last}, {high.last, high.last}});
    if (high.last - high.first > 1) boxes.push_back({Interval{}, {high.first + 1, high.last - 1}});
  }
  return boxes;
}

// Returns the widest cells such that no box starts or ends inside one.
GpuFilterAxis CutAxis(std::span<const Box> boxes, size_t axis) {
  std::vector<uint32_t> cuts;
  for (const Box& box : boxes) {
    if (box[axis].first != 0) cuts.push_back(Saturated(box[axis].first));
    if (box[axis].last < kMaxId) cuts.push_back(Saturated(box[axis].last + 1));
  }
  if (cuts.empty()) return {};
  const auto [first, last] = std::ranges::minmax(cuts);
  uint32_t step = 0;
  for (const uint32_t cut : cuts) step = std::gcd(step, cut - first);
  step = std::max(step, 1U);
  return {first, step, (last - first) / step + 1};
}

// Widens cells until the bitmap is small, and quick to fill a row at a time. Returns how many cells it has.
uint32_t LayOut(std::array<GpuFilterAxis, 3>& axes, size_t boxes) {
  const auto cells = [&](size_t axis) { return axes[axis].last_cell + 1.0; };
  const auto too_many_rows = [&] {
    return cells(1) * cells(2) * static_cast<double>(boxes) > kMaxGpuFilterCells;
  };
  while (too_many_rows() || cells(0) * cells(1) * cells(2) > kMaxGpuFilterCells) {
    GpuFilterAxis& finest = *std::ranges::max_element(std::span(axes).subspan(too_many_rows() ? 1 : 0), {},
                                                      &GpuFilterAxis::last_cell);
    finest.step *= 2;
    finest.last_cell = (finest.last_cell - 1) / 2 + 1;
  }
  uint32_t stride = 1;
  for (GpuFilterAxis& axis : axes) {
    axis.stride = stride;
    stride *= axis.last_cell + 1;
  }
  SHADERLOG_ASSERT(stride <= kMaxGpuFilterCells);
  return stride;
}

void SetBits(std::span<uint32_t> words, uint32_t first, uint32_t last) {
  for (uint32_t word = first / 32; word <= last / 32; ++word) {
    const uint32_t from_first = word == first / 32 ? ~0U << first % 32 : ~0U;
    const uint32_t up_to_last = word == last / 32 ? ~0U >> (31 - last % 32) : ~0U;
    words[word] |= from_first & up_to_last;
  }
}

void FillBox(const GpuFilterTable& table, const Box& box, std::span<uint32_t> words) {
  const auto first = [&](size_t axis) { return table.axes[axis].CellOf(Saturated(box[axis].first)); };
  const auto last = [&](size_t axis) { return table.axes[axis].CellOf(Saturated(box[axis].last)); };
  for (uint32_t z = first(2); z <= last(2); ++z) {
    for (uint32_t y = first(1); y <= last(1); ++y) {
      const uint32_t row = table.first_bit + y * table.axes[1].stride + z * table.axes[2].stride;
      SetBits(words, row + first(0), row + last(0));
    }
  }
}

// Returns whether the stage has every id that the filter tests. If it doesn't, none of its records can match.
bool HasTestedIds(const Filter& filter, Stage stage) {
  const InvocationIds ids = ExpandKey(stage, {{1, 1, 1}, {1, 1, 1}}, 0);
  return (ids.thread || filter.threads.empty()) && (ids.global || filter.globals.empty()) &&
         (ids.workgroup || !filter.TestsWorkgroups()) && (ids.local || filter.locals.empty()) &&
         (ids.pixel || filter.pixels.empty()) && (ids.instance || filter.instances.empty());
}

}  // namespace

GpuFilterWriter::GpuFilterWriter(Filter filter)
    : filter_(std::move(filter)), prefix_(sizeof header_ / sizeof(uint32_t)) {
  AddTable(GpuFilterField::kThread, AsBoxesOfHalves(filter_.threads));
  AddTable(GpuFilterField::kGlobal, filter_.globals);
  AddTable(GpuFilterField::kWorkgroup, filter_.workgroups);
  AddTable(GpuFilterField::kLocal, filter_.locals);
  AddTable(GpuFilterField::kPixel, filter_.pixels);
  AddTable(GpuFilterField::kInstance, AsBoxes(filter_.instances));

  header_.last_workgroup = filter_.last_workgroup ? 1 : 0;

  const auto first_site_bit = static_cast<uint32_t>(prefix_.size() * 32);
  header_.first_site_bits = {first_site_bit, first_site_bit + (filter_.shaders.empty() ? 0 : kSiteBits)};
  words_ = (header_.first_site_bits[1] + kSiteBits) / 32;
}

void GpuFilterWriter::AddTable(GpuFilterField field, std::span<const Box> boxes) {
  // Beside "--workgroup last", no boxes make a table that nothing passes.
  if (boxes.empty() && !(field == GpuFilterField::kWorkgroup && filter_.last_workgroup)) return;
  GpuFilterTable& table = header_.tables[static_cast<size_t>(field)];
  table = {static_cast<uint32_t>(prefix_.size() * 32),
           {CutAxis(boxes, 0), CutAxis(boxes, 1), CutAxis(boxes, 2)}};
  const uint32_t cells = LayOut(table.axes, boxes.size());
  prefix_.resize(prefix_.size() + (cells + 31) / 32);
  for (const Box& box : boxes) FillBox(table, box, prefix_);
}

void GpuFilterWriter::Write(std::span<uint32_t> memory) const {
  SHADERLOG_ASSERT(memory.size() >= words_);
  std::ranges::copy(prefix_, memory.begin());
  std::ranges::fill(memory.subspan(prefix_.size()), 0);
  std::memcpy(memory.data(), &header_, sizeof header_);
}

void GpuFilterWriter::AdmitSites(const Definitions& definitions, std::span<uint32_t> memory) {
  SHADERLOG_ASSERT(memory.size() >= words_ && seen_.sites().size() <= definitions.sites().size());
  definitions.shaders().ForEachNotIn(seen_.shaders(), [&](const Shader& shader) {
    if (const auto waiting = awaiting_name_.extract(shader.id)) {
      for (const SiteId site : waiting.mapped()) AdmitSite(definitions.site(site), shader, memory);
    }
  });
  for (const Site* site : definitions.sites().subspan(seen_.sites().size()))
    AdmitSite(*site, definitions.shader(site->shader), memory);
  seen_ = definitions;
}

void GpuFilterWriter::AdmitSite(const Site& site, const Shader& shader, std::span<uint32_t> memory) {
  if (site.key == Site::kNoKey || site.has_compact_packets()) return;
  // An invocation header serves many sites, so only its level is tested here. The drain tests the sites.
  const bool is_wanted =
      site.kind() == SiteKind::kInvocationHeader ? site.level >= filter_.level : MatchesSite(filter_, site);
  if (!is_wanted || !HasTestedIds(filter_, shader.stage)) return;

  const auto admit = [&](uint32_t first_bit) {
    const uint32_t bit = first_bit + site.key % kSiteBits;
    memory[bit / 32] = site_words_[bit / 32] |= 1U << bit % 32;
  };
  const std::string_view named_pipeline = filter_.shaders.empty() ? std::string_view() : filter_.shaders[0];
  if (!MatchesShader(filter_, shader, named_pipeline)) return;
  admit(header_.first_site_bits[1]);
  if (MatchesShader(filter_, shader)) {
    admit(header_.first_site_bits[0]);
  } else {
    awaiting_name_[shader.id].push_back(site.id);
  }
}

}  // namespace shaderlog
