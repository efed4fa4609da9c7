#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "lib/base/file.h"

namespace shaderlog::cli {

// A file that the user named. It takes the place of an older one only once it is whole. Until then it has no
// name, where the file system allows that, so that a killed process leaves nothing behind. A device or a pipe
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
  void OpenDraft();

  std::string path_;
  std::string target_;  // What the draft replaces: the path, or the file that it links to. Empty if none.
  std::string draft_;   // The draft's name, while it has one.
  UniqueFd file_;
  uint64_t bytes_ = 0;
};

}  // namespace shaderlog::cli
