// The index of the segments, in SQLite. It can always be rebuilt from them.
#pragma once

#include <atomic>
#include <cstdint>
#include <mutex>
#include <string>
#include <vector>

#include "daemon/store/entry.h"
#include "daemon/store/sqlite.h"
#include "daemon/store/stored_run.h"

namespace shaderlog::daemon {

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
  std::vector<std::string> definitions;  // From EncodeDefinitions.
  bool restates_definitions = false;     // They replace the run's earlier ones.
};

struct BlockSearch {
  BlockKind kind = BlockKind::kRecords;
  Interval positions;
  std::vector<Constraint> constraints;
  uint64_t limit = kAbsent;  // On the number of blocks found.
};

// A block that a search found.
struct BlockRef {
  SortBounds bounds;
  uint32_t rows = 0;
  uint64_t segment = 0;  // 0 for the journal, in whose list `place.offset` is then an index.
  EntryPlace place;
};

// One thread at a time may call the methods that aren't const. The others never wait for those.
class Catalog {
 public:
  // Starts afresh if the file is damaged.
  explicit Catalog(const std::string& path);

  // Each run's progress and segments.
  std::vector<StoredRun> LoadRuns() const;
  Definitions LoadDefinitions(RunId run) const;
  // In order of position.
  std::vector<BlockRef> FindBlocks(RunId run, const BlockSearch& search) const;
  uint64_t disk_bytes() const { return disk_bytes_; }

  // Each of these is one transaction.
  void Add(const Progress& progress, const IndexUpdate& update);
  void RemoveSegment(RunId run, uint64_t segment);
  void RemoveContents(const Progress& progress);
  void RemoveRun(RunId run);

 private:
  template <typename Work>
  void Write(const Work& work);
  void SaveProgress(const Progress& progress);
  void DeleteContents(RunId run);

  std::string path_;
  Database writer_;
  mutable std::mutex reader_mutex_;
  mutable Database reader_;
  std::atomic<uint64_t> disk_bytes_;
};

}  // namespace shaderlog::daemon
