#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>

#include "lib/client/client.h"

namespace shaderlog::cli {

// Writes stored modules to a folder, each once, as HASH.spv. The program has no say in those names.
class ModuleDump {
 public:
  // One of the two is empty.
  struct Outcome {
    std::string file;
    std::string problem;  // Why the module isn't stored.
  };

  // Creates the folder if need be.
  explicit ModuleDump(std::string folder);

  // Throws if the file can't be written.
  Outcome Write(client::Client& client, const Run& run, const Shader& shader);
  // Says which modules of the run weren't there to write, and why.
  void EndRun(const Run& run);
  // Says how many were written.
  void Finish() const;

 private:
  std::string folder_;
  std::set<uint64_t> written_;
  std::map<std::string, std::set<std::string>> missing_;  // The present run's hashes, by problem.
};

}  // namespace shaderlog::cli
