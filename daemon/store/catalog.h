#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "daemon/store/entry.h"
#include "daemon/store/sort_key.h"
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
  // If it is set, the search is for blocks of records whose LastKey is in this range, and the highest comes
  // first. Otherwise the blocks come in order of position.
  std::optional<KeyRange> last_keys;
};

// A block that a search found.
struct BlockRef {
  SortBounds bounds;
  uint32_t rows = 0;
  uint64_t segment = 0;  // 0 means the journal. `place.offset` is then an index into its list.
  EntryPlace place;
};

// An index of the segments, in SQLite. It can always be rebuilt from them. Thread-safe.
//
// Every page is checked as it is read. Any method may thus throw DatabaseDamaged, and from then on all reads
// do, until Rebuild. Reads have a connection of their own, and a write never waits for one.
class Catalog {
 public:
  // A catalog that is missing, or is from a version without checksums, starts as a damaged one.
  explicit Catalog(std::string path);

  bool is_damaged() const { return is_damaged_; }
  // Replaces the catalog with an empty one, and calls `fill` to write to it. Reads fail until that returns.
  void Rebuild(const std::function<void()>& fill) EXCLUDES(reader_mutex_, writer_mutex_);
  // If the catalog is from a version without checksums, returns what can be read of its runs.
  std::vector<StoredRun> LoadOutdatedRuns() const;

  // Returns each run's progress and segments.
  std::vector<StoredRun> LoadRuns() const;
  Definitions LoadDefinitions(RunId run) const;
  std::vector<BlockRef> FindBlocks(RunId run, const BlockSearch& search) const;
  uint64_t disk_bytes() const { return disk_bytes_; }

  // Each of these is one transaction. Add calls `await_blocks` last, and keeps nothing if that throws.
  void Add(
      const Progress& progress, const IndexUpdate& update, const std::function<void()>& await_blocks = [] {});
  void RemoveSegment(RunId run, uint64_t segment);
  void RemoveContents(const Progress& progress);
  void RemoveRun(RunId run);
  // Empties the write-ahead log into the catalog, now or when the read that is under way ends. SQLite drops
  // the end of a damaged log in silence, and recovery can redo anything from there but a RemoveRun.
  void Checkpoint() EXCLUDES(writer_mutex_);

 private:
  void Connect() REQUIRES(reader_mutex_, writer_mutex_);
  // These call `work` with a connection.
  template <typename Work>
  auto Read(const Work& work) const EXCLUDES(reader_mutex_, writer_mutex_);
  template <typename Work>
  void Write(const Work& work) EXCLUDES(writer_mutex_);
  template <typename Work>
  auto NotingDamage(const Work& work) const;
  void CheckpointIfDue() const REQUIRES(writer_mutex_);
  void MeasureFiles() const;

  const std::string path_;
  mutable Mutex writer_mutex_;
  mutable Mutex reader_mutex_ ACQUIRED_BEFORE(writer_mutex_);
  // Either is unset if it couldn't be opened.
  mutable std::optional<Database> writer_ GUARDED_BY(writer_mutex_);
  mutable std::optional<Database> reader_ GUARDED_BY(reader_mutex_);
  mutable std::atomic<bool> is_damaged_ = true;
  mutable std::atomic<bool> is_checkpoint_due_ = false;
  mutable std::atomic<uint64_t> disk_bytes_ = 0;
};

}  // namespace shaderlog::daemon
