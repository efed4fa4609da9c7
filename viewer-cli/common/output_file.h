#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "lib/base/file.h"

namespace shaderlog::cli {

// Writes a file that the user named. Every failure throws an error that names the file.
// - A regular file replaces an older one only in Finish. Until then it has no name, if the file system allows
//   that, so a killed process leaves nothing behind.
// - A device or a pipe is written directly.
// - "-" is stdout.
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
  // The file that the draft replaces, after following links. Empty if there is no draft.
  std::string target_;
  std::string draft_;  // The draft's name, while it has one.
  UniqueFd file_;
  uint64_t bytes_ = 0;
};

}  // namespace shaderlog::cli
