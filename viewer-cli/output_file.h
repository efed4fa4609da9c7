#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/file.h"

namespace shaderlog::cli {

// A file that the user named. It takes the place of an older one only once it is whole. A device or a pipe
// is written through instead, and "-" is stdout. Every failure throws, and names the file.
class OutputFile {
 public:
  explicit OutputFile(std::string path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  void Write(std::string_view bytes);
  void Finish();

  const std::string& path() const { return path_; }
  uint64_t bytes() const { return bytes_; }

 private:
  std::string path_;
  std::string target_;  // What the draft replaces: the path, or the file that it links to.
  std::string draft_;   // Where it is until Finish, unless it is written through.
  UniqueFd file_;
  uint64_t bytes_ = 0;
};

}  // namespace shaderlog::cli
