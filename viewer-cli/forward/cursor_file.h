// Records how far a forwarder has got. The file is text, and has these lines:
// - "shaderlog forward cursor 1".
// - The fields of ForwardCursor in order. Each line is a word followed by decimal numbers.
// - "check", with the XXH3 of all the lines before it.
#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "lib/base/file.h"
#include "viewer-cli/forward/rows.h"

namespace shaderlog::cli {

// A cursor only saves work. If it is out of date or lost, no record is forwarded twice.
struct ForwardCursor {
  bool operator==(const ForwardCursor&) const = default;

  uint64_t feed = 0;  // A hash of the destination and the filter.
  uint64_t store = 0;
  uint64_t position = 0;  // The server has every matching record up to this position.
  RecordKey last_record;  // The last of those records. Its position is 0 if there is none.
  // The server has the final row of every run up to this one, except for `open_runs`.
  uint64_t last_run = 0;
  RunUuid last_run_uuid;
  std::map<uint64_t, RunUuid> open_runs;
};

// Loads and saves a cursor. It holds a lock, so that only one process uses the file at a time.
class CursorFile {
 public:
  // Locks and reads the file, and creates its folder if that is missing. Throws if another process holds the
  // lock, or if the file isn't a cursor.
  explicit CursorFile(std::string path);

  const std::string& path() const { return path_; }
  // All zeros for a new file.
  const ForwardCursor& saved() const { return saved_; }
  // Replaces the file atomically, so even a power cut leaves either the old cursor or the new one.
  void Save(const ForwardCursor& cursor);

 private:
  std::string path_;
  UniqueFd lock_;
  ForwardCursor saved_;
};

}  // namespace shaderlog::cli
