#pragma once

#include <sys/types.h>

#include <array>
#include <string>
#include <vector>

#include "lib/client/endpoints.h"
#include "viewer-cli/dap/configuration.h"
#include "viewer-cli/dap/editor.h"
#include "viewer-cli/dap/memory_file.h"

namespace shaderlog::cli::dap {

// Records a program from a forked process, which has the program's folder, environment and signals to itself.
// So the adapter stays free to answer. This process must have only one thread.
class Recorder {
 public:
  Recorder(const client::Endpoints& endpoints, const Configuration& configuration);
  Recorder(const Recorder&) = delete;
  // Ends the program and its children, unless the recording is finished.
  ~Recorder();

  // When one of these is readable, call Forward.
  std::vector<int> descriptors() const;
  // Passes on what the program and the recording process have printed. It doesn't wait.
  void Forward(Editor& editor);
  // Does what Ctrl-C would.
  void Interrupt() const;

  bool is_finished() const { return !lifeline_; }
  // Call it once, when the recording is finished. Returns the run, or throws the reason why there is none.
  FilterTerm TakeRun();

 private:
  struct Stream {
    std::string_view category;
    UniqueFd pipe;
    std::string unsent;  // The start of a character.
  };

  void Signal(int signal) const;

  std::array<Stream, 3> streams_{{{"stdout"}, {"stderr"}, {"console"}}};
  UniqueFd lifeline_;  // A pipe that closes when the recording process ends.
  MemoryFile outcome_;
  pid_t pid_ = 0;
};

}  // namespace shaderlog::cli::dap
