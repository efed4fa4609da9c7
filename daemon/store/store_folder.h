// The data folder: its lock, its format version, and the names of its files. See docs/store.md.
#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "lib/base/file.h"
#include "lib/record/run.h"

namespace shaderlog::daemon {

// The highest numbers given out, which must not be given again even when their run is gone.
struct Marks {
  uint64_t run = 0;
  uint64_t position = 0;
};

// Sizes by segment number.
using SegmentFiles = std::map<uint64_t, uint64_t>;

class StoreFolder {
 public:
  static constexpr uint64_t kFormat = 1;

  // Creates the folder if need be, and locks it for the life of this object.
  // Throws, having changed nothing, if another daemon holds it or its format is another.
  explicit StoreFolder(std::string path);

  uint64_t store_id() const { return store_id_; }
  const std::string& path() const { return path_; }
  std::string CatalogPath() const { return path_ + "/catalog.sqlite"; }
  std::string SegmentPath(RunId run, uint64_t number) const;
  std::string JournalPath(RunId run) const;

  // Has an entry for each run with a segment or a journal.
  std::map<RunId, SegmentFiles> ListFiles() const;

  // Zeros if they are damaged.
  Marks ReadMarks() const;
  void WriteMarks(const Marks& marks) const;

 private:
  std::string path_;
  UniqueFd lock_;
  uint64_t store_id_ = 0;
  UniqueFd marks_;
};

}  // namespace shaderlog::daemon
