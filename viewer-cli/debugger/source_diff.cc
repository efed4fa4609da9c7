#include "viewer-cli/debugger/source_diff.h"

#include <algorithm>

#include "lib/debugger/divergence.h"
#include "lib/debugger/stored_traces.h"
#include "viewer-cli/debugger/describe.h"

namespace shaderlog::cli {
namespace {

using debugger::Recording;
using debugger::ThreadIndex;

std::unique_ptr<Recording> LoadIfTraced(client::Client& client, RunId run,
                                        const std::vector<FilterTerm>& filter) {
  client::RunContents contents;
  const std::vector<FilterTerm> only_run{{"run", std::to_string(static_cast<uint64_t>(run))}};
  contents.run = client.AskOne<Run>(ListRequest{ListRequest::kRuns, only_run});
  client::ForEachRunDefinitions(client, only_run, [&](const Definitions& definitions) {
    contents.definitions = definitions;
    return false;
  });
  const bool is_traced = std::ranges::any_of(contents.definitions.sites(),
                                             [](const auto& site) { return site->step() != nullptr; });
  if (!is_traced || contents.run.identity.modules != ModulePolicy::kKeep) return nullptr;
  return LoadRecording(client, contents, filter, debugger::Neighbours::kLeaveOut);
}

auto KeyOf(const debugger::Trace& trace) {
  return std::tuple(trace.invocation.dispatch, trace.invocation.stage, trace.invocation.key);
}

}  // namespace

std::optional<SourceComparison> CompareInSource(client::Client& client, std::array<RunId, 2> runs,
                                                std::vector<FilterTerm> filter, Tolerance tolerance) {
  if (std::ranges::any_of(filter, debugger::TestsRecords)) return std::nullopt;
  std::erase_if(filter, [](const FilterTerm& term) { return term.name == "run"; });
  const std::unique_ptr<Recording> a = LoadIfTraced(client, runs[0], filter);
  const std::unique_ptr<Recording> b = a ? LoadIfTraced(client, runs[1], filter) : nullptr;
  if (!b) return std::nullopt;
  std::multimap<decltype(KeyOf({})), ThreadIndex> unpaired;
  for (ThreadIndex thread = 0; thread < b->size(); ++thread)
    unpaired.emplace(KeyOf(b->trace(thread)), thread);

  SourceComparison comparison;
  std::map<std::pair<ShaderId, ShaderId>, debugger::LineMatcher> matchers;
  bool is_whole = a->caveats().empty() && b->caveats().empty() && a->size() == b->size();
  bool has_other_modules = false;
  for (ThreadIndex thread = 0; thread < a->size(); ++thread) {
    const auto [pair, end] = unpaired.equal_range(KeyOf(a->trace(thread)));
    is_whole &= pair != end;
    if (pair == end) continue;
    const ThreadIndex other = unpaired.extract(pair).mapped();
    const std::array replays{&a->ReplayOf(thread), &b->ReplayOf(other)};
    const bool has_lines = replays[0]->code().has_lines() && replays[1]->code().has_lines();
    debugger::LineMatcher& lines = matchers
                                       .try_emplace({a->trace(thread).shader, b->trace(other).shader},
                                                    replays[0]->code(), replays[1]->code())
                                       .first->second;
    const debugger::ReplayComparison compared =
        has_lines ? Compare(*replays[0], *replays[1], lines, tolerance) : debugger::ReplayComparison();
    comparison.values += compared.values;
    if (const auto& first = compared.first) {
      const auto frame = debugger::Frame::At(*replays[first->side], first->moment);
      comparison.first = {a->trace(thread).invocation,
                          {std::string(frame.file()), frame.line()},
                          CodeOf(frame),
                          first->name,
                          first->values};
      return comparison;
    }
    has_other_modules |= replays[0]->code().shader().hash != replays[1]->code().shader().hash;
    is_whole &= has_lines && replays[0]->ending() == replays[1]->ending() &&
                replays[0]->ending() != debugger::Replay::Ending::kCutShort;
    a->Forget(thread);
    b->Forget(other);
  }
  return is_whole && has_other_modules && comparison.values != 0 ? std::optional(comparison) : std::nullopt;
}

}  // namespace shaderlog::cli
