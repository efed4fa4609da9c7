#include <algorithm>
#include <utility>

#include "lib/base/text.h"
#include "lib/client/runs.h"

namespace shaderlog::client {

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

std::vector<RunContents> AllRunContents(Client& client, std::vector<FilterTerm> filter) {
  std::vector<RunContents> runs;
  ForEachRunContents(client, std::move(filter),
                     [&](const RunContents& contents) { runs.push_back(contents); });
  return runs;
}

void ForEachRunDefinitions(Client& client, std::span<const FilterTerm> filter,
                           const std::function<bool(const Definitions&)>& visit) {
  ListRequest request{ListRequest::kRuns};
  std::ranges::copy_if(filter, std::back_inserter(request.filter),
                       [](const FilterTerm& term) { return term.name == "run"; });
  if (request.filter.empty()) request.filter = {{"run", "last"}};
  for (std::vector<Run> runs = client.Ask<Run>(request); !runs.empty(); runs.pop_back()) {
    const QueryRequest no_records{.filter = FilterForRuns(std::span(runs).last(1)), .last = 0};
    Definitions definitions;
    for (const RunDefinitions& added : client.Ask<RunDefinitions>(no_records)) definitions.Add(added.list);
    if (!visit(definitions)) return;
  }
}

void ForEachBatch(Client& client, const QueryRequest& request,
                  const std::function<void(const Records&, const Definitions&)>& visit) {
  client.Send(request);
  Definitions definitions;
  while (const std::optional<Reply> reply = client.Next()) {
    if (std::holds_alternative<Run>(*reply)) {
      definitions = {};
    } else if (const auto* added = std::get_if<RunDefinitions>(&*reply)) {
      definitions.Add(added->list);
    } else if (const auto* records = std::get_if<Records>(&*reply)) {
      visit(*records, definitions);
    }
  }
}

bool PinLastRun(Client& client, std::vector<FilterTerm>& filter) {
  const std::vector<FilterTerm> last =
      FilterForRuns(client.Ask<Run>(ListRequest{ListRequest::kRuns, {{"run", "last"}}}));
  if (last.empty()) return false;
  for (FilterTerm& term : filter) {
    if (term.name != "run") continue;
    std::vector<std::string_view> parts = Split(term.value, ',');
    std::ranges::replace(parts, "last", last.front().value);
    term.value = Join(parts, ",");
  }
  return true;
}

void PinTimes(std::vector<FilterTerm>& filter, std::string_view name) {
  for (FilterTerm& term : filter) {
    if (term.name == name) term.value = FormatTime(ParseTime(term.value, Now()));
  }
}

std::vector<Run> ExportRuns(Client& client, const ExportRequest& request,
                            const std::function<void(std::string_view)>& write) {
  client.Send(request);
  std::vector<Run> runs;
  while (std::optional<Reply> reply = client.Next()) {
    if (const auto* part = std::get_if<FilePart>(&*reply)) write(part->bytes);
    if (auto* run = std::get_if<Run>(&*reply)) runs.push_back(std::move(*run));
  }
  return runs;
}

}  // namespace shaderlog::client
