// Records and runs as RowBinary, with the columns of schema.h.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "proto/messages.h"
#include "viewer-cli/forward/run_uuid.h"

namespace shaderlog::cli {

// Identifies one record of a store, by columns that the table's key can find. Its layout is that of those
// columns in RowBinary.
struct RecordKey {
  auto operator<=>(const RecordKey&) const = default;

  RunUuid run;
  int64_t dispatch = 0;
  uint64_t position = 0;
};

// A buffer of encoded rows for the table `records`, in order of position, with the key of each.
class RecordRows {
 public:
  void Add(uint64_t store, const Run& run, const Definitions& definitions, const Records& records);
  void RemoveIf(const std::function<bool(const RecordKey&)>& is_unwanted);
  // Removes every row, but keeps the memory for reuse.
  void Clear();

  std::string_view bytes() const { return bytes_; }
  std::span<const RecordKey> keys() const { return keys_; }

 private:
  std::string bytes_;
  std::vector<RecordKey> keys_;
  std::vector<size_t> ends_;  // Where each row ends in `bytes_`.
};

// The columns of the table `runs` that come from the forwarder rather than from the daemon.
struct Forwarding {
  uint64_t store = 0;
  std::string filter;
  std::optional<uint64_t> records;  // How many the table `records` holds, once the run has ended.
};

void AppendRunRow(std::string& bytes, const Run& run, const Forwarding& forwarding);

}  // namespace shaderlog::cli
