#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "lib/base/file.h"
#include "lib/debug_buffer/buffer_decoder.h"

namespace shaderlog::cli {

// A file that holds a buffer's bytes, or plain text in place of a buffer of text.
class DumpFile {
 public:
  // "-" is stdin. Throws if the file can't be opened, or is too large.
  explicit DumpFile(const std::string& path);

  // Adds the file's records to `out`, in memory that doesn't grow with the file. `cursor` is the count, if
  // the file doesn't start with it. Throws, and adds nothing, if the file doesn't fit the layout.
  BufferLoss Decode(const BufferLayout& layout, std::optional<uint32_t> cursor, MessageBatcher& out) const;

 private:
  UniqueFd file_;
  uint64_t size_;
};

}  // namespace shaderlog::cli
