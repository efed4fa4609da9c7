#include "viewer-cli/client/run_contents.h"

namespace shaderlog::cli {

void ForEachRunContents(Client& client, std::vector<FilterTerm> filter,
                        const std::function<void(const RunContents&)>& visit) {
  client.Send(ListRequest{ListRequest::kDefinitions, std::move(filter)});
  RunContents contents;
  while (std::optional<Reply> reply = client.Next()) {
    if (auto* run = std::get_if<Run>(&*reply)) {
      contents = {std::move(*run)};
    } else if (const auto* definitions = std::get_if<RunDefinitions>(&*reply)) {
      contents.definitions.Add(definitions->list);
    } else if (auto* usage = std::get_if<Usage>(&*reply)) {
      contents.usage = std::move(*usage);
      visit(contents);
    }
  }
}

}  // namespace shaderlog::cli
