#pragma once

#include <deque>
#include <optional>
#include <vector>

#include "lib/client/client.h"

namespace shaderlog::client {

// A run, with the shaders and sites that its results refer to.
struct DescribedRun {
  Run run;
  Definitions definitions;
};

// Sends a question to the daemon, and returns its results one at a time. The client must outlive the stream,
// and can take another request once Next has returned nothing.
class AnalysisStream {
 public:
  AnalysisStream(Client& client, const Question& question);

  // Returns nothing after the last result. Throws if the question's filter selects no run.
  std::optional<AnalysisResult> Next();

  // latest() is the run that the latest result is about. A diff's results are about previous() too.
  const DescribedRun& latest() const { return described_.at(described_.size() - 1); }
  const DescribedRun& previous() const { return described_.at(described_.size() - 2); }
  // Every run that the daemon has described so far.
  const std::vector<Run>& runs() const { return runs_; }

 private:
  Client& client_;
  std::deque<AnalysisResult> unread_;
  std::deque<DescribedRun> described_;  // The last two.
  std::vector<Run> runs_;
};

}  // namespace shaderlog::client
