#include "daemon/query/shader_watch.h"

#include <utility>

#include "lib/filter/names.h"

namespace shaderlog::daemon {
namespace {

constexpr size_t kMaxAnnounced = 4;  // More shaders than this at once share a line.

// "new fragment shader 1f0c93aa5e7b2d41 (blur.frag), with 2 sites"
std::string DescribeNewShader(const Definitions& definitions, const NewSites& added, bool is_reload) {
  const Shader& shader = definitions.shader(*added.shader);
  std::string_view name = WithoutDawnPrefix(shader.name);
  if (name.empty() && !added.sites.empty()) name = FileName(definitions.site(added.sites.back()).source.file);
  std::string text = fmt::format("{} {} shader {}", is_reload ? "reloaded" : "new", kStageNames[shader.stage],
                                 shader.HashText());
  if (!name.empty()) text += fmt::format(" ({})", name);
  if (is_reload) text += " in place of " + definitions.shader(*added.replaces).HashText();
  return text +
         (added.sites.empty() ? ", which logs nothing" : ", with " + Counted(added.sites.size(), "site"));
}

}  // namespace

ShaderWatch::ShaderWatch(QueryContext& context, const Criteria& criteria, const Snapshot& start,
                         bool announces)
    : context_(context),
      sites_(criteria.filter().sites),
      announces_(announces),
      last_old_run_(start.marks.run) {
  if (!announces_ && sites_.empty()) return;
  for (const RunPointer& stored : start.runs) {
    if (criteria.Selects(*stored)) Watch(stored->run.id, *context.store().DefinitionsOf(*stored));
  }
}

ShaderWatch::Watched& ShaderWatch::Watch(RunId run, const Definitions& known) {
  Watched& watched = runs_.try_emplace(run, Watched{.follower = {sites_, known}}).first->second;
  watched.reloads.Update(known);
  return watched;
}

void ShaderWatch::Update(std::span<const RunPointer> runs) {
  if (!announces_ && sites_.empty()) return;
  for (const RunPointer& stored : runs) {
    const RunId run = stored->run.id;
    const auto found = runs_.find(run);
    if (found == runs_.end() && static_cast<uint64_t>(run) <= last_old_run_) continue;
    Watched& watched = found != runs_.end() ? found->second : Watch(run, {});
    const std::shared_ptr<const Definitions> definitions = context_.store().DefinitionsOf(*stored);
    if (announces_ && stored->run.records != 0)
      Announce(run, *definitions, watched.reloads.Update(*definitions));
    if (sites_.empty() || !watched.follower.Update(*definitions)) continue;

    watched.has_moved = true;
    if (!announces_) continue;
    std::vector<FilterTerm> terms;
    for (const SitePattern& pattern : watched.follower.patterns())
      terms.push_back({"site", Describe(pattern)});
    news_.push_back(fmt::format("run {}: the same printfs are now {}, which this tail follows",
                                static_cast<uint64_t>(run), DescribeFilter(terms)));
  }
}

void ShaderWatch::Announce(RunId run, const Definitions& definitions, std::span<const NewSites> additions) {
  std::vector<std::string> lines;
  std::optional<ShaderId> first;
  for (const NewSites& added : additions) {
    if (!added.shader || !definitions.shader(*added.shader).has_module()) continue;
    if (!first) first = added.shader;
    // Versions that come together are variants of one source.
    lines.push_back(DescribeNewShader(definitions, added, added.replaces && added.replaces < first));
  }
  if (lines.size() > kMaxAnnounced)
    lines = {fmt::format("{} new or reloaded shaders, which 'shaderlog shaders' lists", lines.size())};
  for (const std::string& line : lines)
    news_.push_back(fmt::format("run {}: {}", static_cast<uint64_t>(run), line));
}

void ShaderWatch::SendNews() {
  for (std::string& text : std::exchange(news_, {})) context_.Send(Notice{"shader", std::move(text)});
}

void ShaderWatch::Steer(RunScan& scan) const {
  const auto found = runs_.find(scan.run().id);
  if (found != runs_.end() && found->second.has_moved) scan.SetSites(found->second.follower.AsIds());
}

void ShaderWatch::ForgetEnded(std::span<const RunPointer> runs, uint64_t last_run) {
  for (const RunPointer& stored : runs) {
    if (!stored->running()) runs_.erase(stored->run.id);
  }
  last_old_run_ = last_run;
}

}  // namespace shaderlog::daemon
