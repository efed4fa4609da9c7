// How far a forwarder has got. Its file is text: "shaderlog forward cursor 1", then lines of a word and
// decimal numbers with the fields below in order, and last "check" with the XXH3 of all that.
#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "lib/base/file.h"
#include "viewer-cli/forward/rows.h"

namespace shaderlog::cli {

// It only saves work: a cursor that is behind, or lost, doubles nothing.
struct ForwardCursor {
  bool operator==(const ForwardCursor&) const = default;

  uint64_t feed = 0;  // A hash of the destination and the filter.
  uint64_t store = 0;
  uint64_t position = 0;  // The server has every match up to here...
  RecordKey last_record;  // ...and this is the last of them, unless its position is 0.
  // The server has the final row of every run up to this one...
  uint64_t last_run = 0;
  RunUuid last_run_uuid;
  std::map<uint64_t, RunUuid> open_runs;  // ...but for these.
};

class CursorFile {
 public:
  // Locks it, and makes its folder if need be. Throws if another process has, or if what is there isn't a
  // cursor.
  explicit CursorFile(std::string path);

  const std::string& path() const { return path_; }
  // All zeros for a new file.
  const ForwardCursor& saved() const { return saved_; }
  // Even a power cut leaves the old cursor or the new.
  void Save(const ForwardCursor& cursor);

 private:
  std::string path_;
  UniqueFd lock_;
  ForwardCursor saved_;
};

}  // namespace shaderlog::cli
