// A capture filter in the form that a shader tests: tables to look its site and its ids up in.
//
// The test has no loop, since lavapipe allows a shader only so many iterations in all, and ours would count
// against the program's. Each field is a bitmap over cells, into which the filter's boundaries cut each axis.
// That is exact unless the bitmap would pass kMaxGpuFilterCells. Then cells are widened, and the drain drops
// what else they let through.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <unordered_map>
#include <vector>

#include "lib/packet/packet.h"
#include "lib/record/definitions.h"
#include "lib/record/filter.h"

namespace shaderlog {

constexpr uint32_t kMaxGpuFilterCells = 1 << 23;

// A thread number counts as two axes, its low and its high half.
enum class GpuFilterField : uint8_t { kThread, kGlobal, kWorkgroup, kLocal, kPixel, kInstance };
constexpr size_t kGpuFilterFieldCount = 6;

struct alignas(16) GpuFilterAxis {
  uint32_t first = 0;  // Cell 0 has all below this...
  uint32_t step = 1;
  uint32_t last_cell = 0;  // ...and this one all that is left.
  uint32_t stride = 0;     // In bits.

  constexpr uint32_t CellOf(uint32_t id) const {
    return id < first ? 0 : std::min((id - first) / step + 1, last_cell);
  }
};

struct GpuFilterTable {
  uint32_t first_bit = 0;  // Counted from the start of the sieve. 0 if every id passes.
  std::array<GpuFilterAxis, 3> axes;
};

// The start of a sieve. The tables' bitmaps follow it.
struct GpuFilterHeader {
  // Where two bitmaps by site key start: for any command, and for one whose pipeline --shader names.
  std::array<uint32_t, 2> first_site_bits;
  std::array<GpuFilterTable, kGpuFilterFieldCount> tables;  // By GpuFilterField.
};

class GpuFilterWriter {
 public:
  explicit GpuFilterWriter(Filter filter);

  size_t words() const { return words_; }
  // Fills `sieve`, which has words(), so that no site passes yet.
  void Write(std::span<uint32_t> sieve) const;
  // Lets those of the sites pass that the filter wants. Shaders may be reading `sieve`, and it is never read
  // here, which is slow across a bus.
  void AdmitSites(const Definitions& definitions, std::span<uint32_t> sieve);

 private:
  void AddTable(GpuFilterField field, std::span<const Box> boxes);

  Filter filter_;
  GpuFilterHeader header_{};
  std::vector<uint32_t> start_;  // All ahead of the sites' bitmaps, with room for the header.
  size_t words_ = 0;
  std::unordered_map<uint32_t, uint32_t> site_words_;  // Those that aren't 0, by index.
};

}  // namespace shaderlog
