#include "lib/client/analysis_stream.h"

namespace shaderlog::client {

AnalysisStream::AnalysisStream(Client& client, const Question& question) : client_(client) {
  client.Send(question);
}

std::optional<AnalysisResult> AnalysisStream::Next() {
  while (unread_.empty()) {
    std::optional<Reply> reply = client_.Next();
    if (!reply && runs_.empty()) Fail("there is no run to look at; 'shaderlog run -- PROGRAM' makes one");
    if (!reply) return std::nullopt;
    if (const auto* run = std::get_if<Run>(&*reply)) {
      if (described_.size() == 2) described_.pop_front();
      described_.push_back({*run});
      runs_.push_back(*run);
    } else if (const auto* added = std::get_if<RunDefinitions>(&*reply); added && !described_.empty()) {
      described_.back().definitions.Add(added->list);
    } else if (auto* results = std::get_if<AnalysisResults>(&*reply)) {
      std::ranges::move(results->list, std::back_inserter(unread_));
    }
  }
  AnalysisResult result = std::move(unread_.front());
  unread_.pop_front();
  return result;
}

}  // namespace shaderlog::client
