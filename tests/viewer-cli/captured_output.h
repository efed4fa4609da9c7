#pragma once

#include <sys/mman.h>

#include <string>

#include "lib/base/file.h"
#include "viewer-cli/render/output.h"

namespace shaderlog::cli {

// An Output into a file that the test can read back.
class CapturedOutput {
 public:
  Output& output() { return output_; }

  std::string Text() {
    output_.Flush();
    return ReadAt(file_, 0, FileSize(file_));
  }

 private:
  UniqueFd file_{memfd_create("output", MFD_CLOEXEC)};
  Output output_{file_.get()};
};

}  // namespace shaderlog::cli
