#pragma once

#include <deque>
#include <optional>
#include <vector>

#include "viewer-cli/client/client.h"

namespace shaderlog::cli {

struct DescribedRun {
  Run run;
  Definitions definitions;
};

// Puts a question to the daemon, and hands out its findings one by one. The client must outlive it.
class AnalysisStream {
 public:
  AnalysisStream(Client& client, const Question& question);

  // None at the end.
  std::optional<AnalysisResult> Next();

  // The run that the latest finding is about. Those of a diff are about the one before it too.
  const DescribedRun& latest() const { return described_.at(described_.size() - 1); }
  const DescribedRun& previous() const { return described_.at(described_.size() - 2); }
  // All that were introduced so far.
  const std::vector<Run>& runs() const { return runs_; }

 private:
  Client& client_;
  std::deque<AnalysisResult> unread_;
  std::deque<DescribedRun> described_;  // The last two.
  std::vector<Run> runs_;
};

}  // namespace shaderlog::cli
