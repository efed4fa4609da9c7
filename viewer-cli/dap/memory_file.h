#pragma once

#include <sys/mman.h>

#include <string>

#include "lib/base/error.h"
#include "lib/base/file.h"

namespace shaderlog::cli::dap {

// Collects what is written to a descriptor. Unlike a pipe, it never fills up.
class MemoryFile {
 public:
  MemoryFile() : file_(memfd_create("shaderlog", MFD_CLOEXEC)) {
    if (!file_) FailErrno("create a file in memory");
  }

  int fd() const { return file_.get(); }
  std::string Text() const { return ReadAt(file_, 0, FileSize(file_)); }

 private:
  UniqueFd file_;
};

}  // namespace shaderlog::cli::dap
