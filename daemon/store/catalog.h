#pragma once

#include <atomic>
#include <cstdint>
#include <string>
#include <vector>

#include "daemon/store/entry.h"
#include "daemon/store/sqlite.h"
#include "daemon/store/stored_run.h"
#include "lib/base/mutex.h"

namespace shaderlog::daemon {

// What the catalog keeps about one block.
struct IndexedBlock {
  BlockKind kind{};
  uint32_t rows = 0;
  EntryPlace place;
  Bounds bounds;
};

// What one segment has gained.
struct IndexUpdate {
  Segment segment;
  std::vector<IndexedBlock> blocks;
  std::vector<std::string> definitions;  // As EncodeDefinitions returns them.
  bool restates_definitions = false;     // Whether those replace the run's earlier ones.
};

struct BlockSearch {
  BlockKind kind = BlockKind::kRecords;
  Interval positions;
  std::vector<Constraint> constraints;
  uint64_t limit = kAbsent;  // The most blocks to find.
};

// A block that a search found.
struct BlockRef {
  SortBounds bounds;
  uint32_t rows = 0;
  uint64_t segment = 0;  // 0 means the journal. `place.offset` is then an index into its list.
  EntryPlace place;
};

// An index of the segments, in SQLite. It can always be rebuilt from them.
//
// Only one thread at a time may call the methods that write, which the store's write lock sees to. Any thread
// may call the const ones, which use a connection of their own. Readers and the writer wait for each other
// only during a checkpoint.
class Catalog {
 public:
  // Starts with an empty catalog if the file is missing or damaged.
  explicit Catalog(const std::string& path);

  // Returns each run's progress and segments.
  std::vector<StoredRun> LoadRuns() const EXCLUDES(reader_mutex_);
  Definitions LoadDefinitions(RunId run) const EXCLUDES(reader_mutex_);
  // Returns the blocks in order of position.
  std::vector<BlockRef> FindBlocks(RunId run, const BlockSearch& search) const EXCLUDES(reader_mutex_);
  uint64_t disk_bytes() const { return disk_bytes_; }

  // Each of these is one transaction.
  void Add(const Progress& progress, const IndexUpdate& update);
  void RemoveSegment(RunId run, uint64_t segment);
  void RemoveContents(const Progress& progress);
  void RemoveRun(RunId run);

 private:
  template <typename Work>
  void Write(const Work& work) EXCLUDES(reader_mutex_);
  void SaveProgress(const Progress& progress);
  void DeleteContents(RunId run);

  const std::string path_;
  Database writer_;
  mutable Mutex reader_mutex_;
  mutable Database reader_ GUARDED_BY(reader_mutex_);
  std::atomic<uint64_t> disk_bytes_;
};

}  // namespace shaderlog::daemon
