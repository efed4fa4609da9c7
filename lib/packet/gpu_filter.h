// A GPU filter is a capture filter in the form that a shader tests: tables in which it looks up its site and
// its ids.
//
// The test has no loop, because lavapipe limits a shader's total number of iterations, and ours would count
// against the program's. Instead, the filter's boundaries cut each axis of an id into cells, and a bitmap
// says which cells pass. The result is exact unless the bitmap would exceed kMaxGpuFilterCells. Then the
// cells are widened, and the drain drops the extra records that they let through.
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

// Maps one coordinate of an id to a cell.
struct alignas(16) GpuFilterAxis {
  uint32_t first = 0;  // Cell 0 holds every id below this one.
  uint32_t step = 1;
  uint32_t last_cell = 0;  // The last cell holds every id past the other cells.
  uint32_t stride = 0;     // The distance between neighbouring cells, in bits.

  constexpr uint32_t CellOf(uint32_t id) const {
    return id < first ? 0 : std::min((id - first) / step + 1, last_cell);
  }
};

// Describes the bitmap of one GpuFilterField.
struct GpuFilterTable {
  uint32_t first_bit = 0;  // Counted from the start of the GPU filter. It is 0 if every id passes.
  std::array<GpuFilterAxis, 3> axes;
};

// The first words of a GPU filter. The bitmaps follow it.
struct GpuFilterHeader {
  // Where the two bitmaps of site keys start. The second is for a command whose pipeline --shader names, and
  // the first is for any other command.
  std::array<uint32_t, 2> first_site_bits;
  uint32_t last_workgroup;  // 1 if a command's last workgroup passes, whatever its table says.
  std::array<GpuFilterTable, kGpuFilterFieldCount> tables;  // By GpuFilterField.
};

// Writes the GPU filter for one capture filter, and keeps it up to date as sites are defined. Not
// thread-safe.
class GpuFilterWriter {
 public:
  explicit GpuFilterWriter(Filter filter);

  size_t words() const { return words_; }
  // Writes the GPU filter to `memory`, which must hold words(). No site passes until AdmitSites is called.
  void Write(std::span<uint32_t> memory) const;
  // Sets the bits of the sites that pass the filter. Shaders may be reading `memory` meanwhile. This never
  // reads it, since reads across a bus are slow. It looks only at what has changed since the last call, whose
  // `definitions` must be an earlier snapshot of these.
  void AdmitSites(const Definitions& definitions, std::span<uint32_t> memory);

 private:
  void AddTable(GpuFilterField field, std::span<const Box> boxes);
  void AdmitSite(const Site& site, const Shader& shader, std::span<uint32_t> memory);

  Filter filter_;
  GpuFilterHeader header_{};
  std::vector<uint32_t> prefix_;  // Room for the header, followed by the bitmaps of the ids.
  size_t words_ = 0;
  std::unordered_map<uint32_t, uint32_t> site_words_;  // A copy of the nonzero site words, by index.
  Definitions seen_;
  // The sites that would pass if their shader were given a name that --shader asks for.
  std::unordered_map<ShaderId, std::vector<SiteId>> awaiting_name_;
};

}  // namespace shaderlog
