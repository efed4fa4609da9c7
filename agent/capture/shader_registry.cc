#include "agent/capture/shader_registry.h"

#include "record/packet.h"
#include "spirv/instrument.h"
#include "spirv/outputs.h"
#include "spirv/printf_pass.h"
#include "spirv/push_block.h"

namespace shaderlog::agent {
namespace {

constexpr uint32_t kSiteKeyCount = 1U << kSiteKeyBits;

std::string Clipped(std::string_view text) { return std::string(text.substr(0, kMaxLabelBytes)); }

// Good enough to decide whether a module that can't be parsed is worth a notice.
bool MentionsPrintf(std::span<const uint32_t> code) {
  return AsBytes(code).find("NonSemantic.DebugPrintf") != std::string_view::npos;
}

// A failure here is no reason to give up on the shader's printfs.
std::shared_ptr<const spirv::Outputs> OutputsIfAny(const spirv::Module& module, spirv::EntryPoint entry) try {
  auto outputs = std::make_shared<spirv::Outputs>(OutputsOf(module, entry));
  return outputs->buffers.empty() && !outputs->writes_unbound ? nullptr : outputs;
} catch (const Error&) {
  return nullptr;
}

}  // namespace

void ShaderRegistry::Connect(Link& link, Notices& notices) {
  link_ = &link;
  notices_ = &notices;
}

ShaderFacts ShaderRegistry::Register(const ShaderSource& source) {
  const std::lock_guard lock(mutex_);
  const Key key{source.hash, std::string(source.entry), source.stage, source.target.multiview,
                source.target.per_sample};
  if (const auto found = known_.find(key); found != known_.end()) return found->second;

  ShaderFacts facts{.id = static_cast<ShaderId>(definitions_.shaders().size() + 1), .reads_push_tail = true};
  Shader shader{facts.id, source.hash, source.stage, Clipped(source.entry)};
  std::vector<Site> sites;
  try {
    Inspect(source, shader, facts, sites);
  } catch (const Error& error) {
    if (MentionsPrintf(source.code))
      shader.problem = std::string_view(error.what()).substr(0, kMaxTextBytes / 2);
  }
  facts.logs = !sites.empty();
  WarnOfProblem(shader);
  Announce(std::move(shader), std::move(sites));
  return known_[key] = facts;
}

void ShaderRegistry::Inspect(const ShaderSource& source, Shader& shader, ShaderFacts& facts,
                             std::vector<Site>& sites) {
  const spirv::Module module(source.code);
  shader.compiler = module.Compiler();
  const spirv::EntryPoint entry = FindEntryPoint(module, source.entry, source.stage);
  facts.outputs = OutputsIfAny(module, entry);
  shader.sites = CountPrintfs(module, entry);
  facts.reads_push_tail = ReadsPushTail(module, entry, source.target);
  if (shader.sites == 0) return;
  if (!source.obstacle.empty()) Fail("{}", source.obstacle);
  facts.first_site_key = ReserveSiteKeys(PreferredSiteKey(source.hash, entry), shader.sites);
  sites = Instrument(module, entry, source.target, facts.first_site_key).sites;
}

std::vector<uint32_t> ShaderRegistry::Rewrite(const ShaderSource& source, const ShaderFacts& facts) {
  const spirv::Module module(source.code);
  const spirv::EntryPoint entry = FindEntryPoint(module, source.entry, source.stage);
  if (!facts.logs) return MovePushConstants(module, entry, source.target);
  return Instrument(module, entry, source.target, facts.first_site_key).code;
}

// Two shaders rarely prefer the same keys. The later one then moves on, and may miss the pipeline cache.
uint32_t ShaderRegistry::ReserveSiteKeys(uint32_t preferred, uint32_t count) {
  if (site_keys_.size() + count > kMaxSites) Fail("the run has reached the limit of {} sites", kMaxSites);
  uint32_t first = preferred;
  for (uint32_t free = 0; free < count;) {
    if (!site_keys_.contains((first + free++) % kSiteKeyCount)) continue;
    first += std::exchange(free, 0);
    if (first - preferred >= kSiteKeyCount) Fail("the run has no room for {} more sites", count);
  }
  for (uint32_t i = 0; i < count; ++i) site_keys_.insert((first + i) % kSiteKeyCount);
  return first % kSiteKeyCount;
}

void ShaderRegistry::Name(ShaderId id, std::string_view name) {
  const std::lock_guard lock(mutex_);
  if (name.empty() || !definitions_.shader(id).name.empty()) return;
  Shader shader = definitions_.shader(id);
  shader.name = Clipped(name);
  Announce(std::move(shader), {});
}

void ShaderRegistry::ReportProblem(ShaderId id, std::string_view problem) {
  const std::lock_guard lock(mutex_);
  Shader shader = definitions_.shader(id);
  if (shader.sites == 0 || !shader.problem.empty()) return;
  shader.problem = problem;
  WarnOfProblem(shader);
  Announce(std::move(shader), {});
}

SiteId ShaderRegistry::DefineHostMessage(Level level, std::string_view message) {
  std::string format = Join(Split(message, '%'), "%%");
  const std::lock_guard lock(mutex_);
  Announce({.id = static_cast<ShaderId>(definitions_.shaders().size() + 1),
            .stage = Stage::kHost,
            .entry = "shaderlog",
            .sites = 1},
           {{.key = ReserveSiteKeys(0, 1), .level = level, .format = PrintfFormat(std::move(format), {})}});
  return definitions_.sites().back()->id;
}

SiteId ShaderRegistry::DefineSite(Site site) {
  const std::lock_guard lock(mutex_);
  site.id = static_cast<SiteId>(definitions_.sites().size() + 1);
  ++version_;
  Announce({{}, {site}});
  return site.id;
}

ShaderId ShaderRegistry::DefineUnknownShader(Stage stage) {
  const std::lock_guard lock(mutex_);
  const Shader shader{.id = static_cast<ShaderId>(definitions_.shaders().size() + 1), .stage = stage};
  Announce({{shader}});
  return shader.id;
}

void ShaderRegistry::Announce(const DefinitionList& list) {
  definitions_.Add(list);
  link_->Define(list);
}

void ShaderRegistry::Announce(Shader shader, std::vector<Site> sites) {
  version_ += shader.sites != 0 ? 1 : 0;
  const ShaderId shader_id = shader.id;
  Announce({{std::move(shader)}});
  for (Site& site : sites) {
    site.id = static_cast<SiteId>(definitions_.sites().size() + 1);
    site.shader = shader_id;
    Announce({{}, {site}});
    if (site.format.problem().empty()) continue;
    notices_->Add("format", fmt::format("{}: in the format \"{}\", {}; its values are shown as they are",
                                        PlaceOf(site), Clipped(site.format.text()), site.format.problem()));
  }
}

void ShaderRegistry::WarnOfProblem(const Shader& shader) {
  if (shader.problem.empty()) return;
  notices_->Add("capture",
                fmt::format("can't capture the {} shader {} ('{}'), which runs unchanged: {}",
                            kStageNames[shader.stage], shader.HashText(), shader.entry, shader.problem));
}

void ShaderRegistry::Refresh(Definitions& definitions, uint64_t& version) const {
  const std::lock_guard lock(mutex_);
  if (std::exchange(version, version_) != version_) definitions = definitions_;
}

Definitions ShaderRegistry::Snapshot() const {
  const std::lock_guard lock(mutex_);
  return definitions_;
}

}  // namespace shaderlog::agent
