#include "viewer-cli/commands/stored_shaders.h"

#include <algorithm>

#include "lib/client/modules.h"
#include "lib/client/runs.h"
#include "lib/filter/selection.h"
#include "lib/spirv/instrument.h"
#include "viewer-cli/render/output.h"

namespace shaderlog::cli {
namespace {

// An agent says what became of a logpoint in each shader that it was for.
bool IsMentioned(std::span<const Run> runs, std::string_view logpoint) {
  const std::string prefix = spirv::LogpointPrefix(logpoint);
  return std::ranges::any_of(runs, [&](const Run& run) {
    return std::ranges::any_of(run.notices,
                               [&](const Notice& notice) { return notice.text.starts_with(prefix); });
  });
}

void VisitWithCode(client::Client& client, StoredShader stored, spirv::LogpointSearch& search,
                   const std::function<void(const StoredShader&)>& visit) {
  const StoredModule fetched = client::FetchModule(client, stored.run, stored.shader.hash);
  std::optional<spirv::Module> module;
  try {
    if (!fetched.problem.empty()) Fail("{}", fetched.problem);
    search.AddCode(module.emplace(fetched.code));
    stored.names = SourceNamesOf(*module, FindEntryPoint(*module, stored.shader.entry, stored.shader.stage));
    stored.module = &*module;
  } catch (const Error& error) {
    stored.problem = error.what();
  }
  search.AddShader(stored.shader, stored.names);
  visit(stored);
}

}  // namespace

bool StoredShader::Matches(const Logpoint& logpoint) const {
  return spirv::MatchesByName(logpoint, shader, names, pipeline) && MatchesByLine(logpoint, *module, entry());
}

spirv::LogpointSearch ForEachStoredShader(client::Client& client, const std::vector<FilterTerm>& terms,
                                          const std::function<void(const StoredShader&)>& visit) {
  const Filter filter = Filter::Parse(terms);
  std::vector<client::RunContents> runs = client::AllRunContents(client, terms);
  spirv::LogpointSearch search;
  for (client::RunContents& contents : runs) {
    for (const auto& shader : contents.definitions.shaders()) {
      const auto& pipelines = contents.usage.pipelines[shader->id];
      const bool is_wanted = contents.usage.CommandsOf(shader->id) != 0 || MatchesShader(filter, *shader);
      if (shader->has_module() && is_wanted)
        VisitWithCode(client,
                      {contents.run, *shader, pipelines.empty() ? std::string_view() : *pipelines.begin()},
                      search, visit);
    }
  }
  return search;
}

void PrintLogpointMisses(client::Client& client, std::span<const Run> runs,
                         std::span<const std::string> logpoints) {
  std::vector<std::string> misses(logpoints.begin(), logpoints.end());
  std::erase_if(misses, [&](const std::string& logpoint) { return IsMentioned(runs, logpoint); });
  if (misses.empty() || runs.empty()) return;
  std::set<std::string> matched;
  const spirv::LogpointSearch search =
      ForEachStoredShader(client, FilterForRuns(runs), [&](const StoredShader& stored) {
        for (const std::string& text : misses) {
          if (stored.module != nullptr && stored.Matches(Logpoint::Parse(text))) matched.insert(text);
        }
      });
  for (const std::string& text : misses) {
    PrintNotice(matched.contains(text)
                    ? spirv::LogpointPrefix(text) +
                          "its shader hasn't run with it, or the capture filter leaves that out"
                    : search.DescribeMiss(Logpoint::Parse(text)));
  }
}

}  // namespace shaderlog::cli
