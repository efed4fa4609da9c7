#include "viewer-cli/client/consultation.h"

namespace shaderlog::cli {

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
      described_.push_back({runs_.emplace_back(*run)});
    } else if (const auto* added = std::get_if<RunDefinitions>(&*reply); added && !described_.empty()) {
      described_.back().definitions.Add(added->list);
    } else if (auto* findings = std::get_if<AnalysisResults>(&*reply)) {
      std::ranges::move(findings->list, std::back_inserter(unread_));
    }
  }
  AnalysisResult finding = std::move(unread_.front());
  unread_.pop_front();
  return finding;
}

}  // namespace shaderlog::cli
