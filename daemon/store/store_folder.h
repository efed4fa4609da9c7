#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "lib/base/error.h"
#include "lib/base/file.h"
#include "lib/record/run.h"

namespace shaderlog::daemon {

// The highest run id and position that were given out. They must not be given again, even once their run is
// gone.
struct Marks {
  uint64_t run = 0;
  uint64_t position = 0;
};

// The sizes of a run's segment files, by number of segment.
using SegmentFiles = std::map<uint64_t, uint64_t>;

// The data folder: its lock, its format version, and the names of its files. See docs/internals/store.md.
class StoreFolder {
 public:
  static constexpr uint64_t kFormat = 1;

  // Creates the folder if need be, and locks it for the life of this object.
  // Throws, and changes nothing, if another daemon holds the folder or it has another format.
  explicit StoreFolder(std::string path);
  StoreFolder(const StoreFolder&) = delete;
  StoreFolder& operator=(const StoreFolder&) = delete;
  ~StoreFolder();

  // Whether it couldn't be written when it was opened. Nothing in it may then be changed.
  bool is_read_only() const { return write_errno_ != 0; }
  // Throws the reason if it is read-only.
  void RequireWritable() const;
  // Returns why it can't be written at this moment, if it can't. That takes a few system calls.
  std::optional<SystemError> FindRefusal() const;
  // Whether the path still leads to the store that was opened, and a read-only one is still so.
  bool IsCurrent() const;

  uint64_t store_id() const { return store_id_; }
  const std::string& path() const { return path_; }
  // For a read-only store it names a temporary copy, which can be recovered and rebuilt.
  std::string CatalogPath() const;
  std::string EmptiedRunsPath() const { return path_ + "/emptied"; }
  std::string SegmentPath(RunId run, uint64_t number) const;
  std::string JournalPath(RunId run) const;
  std::string ModulePath(uint64_t hash) const;
  // Where a module is written before it gets its name.
  std::string ModuleDraftPath() const { return path_ + "/modules/draft"; }
  // A store that has never had a module lacks that folder.
  void MakeModuleFolder() const;

  // The result has an entry for each run that has a segment or a journal.
  std::map<RunId, SegmentFiles> ListFiles() const;
  // Returns the sizes of the modules' files, by hash.
  std::map<uint64_t, uint64_t> ListModules() const;

  // Returns zeros if the marks are damaged.
  Marks ReadMarks() const;
  void WriteMarks(const Marks& marks) const;

 private:
  std::string path_;
  UniqueFd lock_;
  int write_errno_ = 0;
  uint64_t store_id_ = 0;
  UniqueFd marks_;
  std::string scratch_;  // The folder of that copy.
};

}  // namespace shaderlog::daemon
