#include "agent/capture/shader_registry.h"

#include <algorithm>

#include "lib/filter/selection.h"
#include "lib/packet/packet.h"
#include "lib/spirv/instrument.h"
#include "lib/spirv/outputs.h"
#include "lib/spirv/printf_pass.h"
#include "lib/spirv/push_block.h"

namespace shaderlog::agent {
namespace {

constexpr uint32_t kSiteKeyCount = 1U << kSiteKeyBits;
constexpr size_t kSlowTraceSites = 1000;

std::string Clipped(std::string_view text) { return std::string(text.substr(0, kMaxLabelBytes)); }

std::string Describe(const Shader& shader) {
  return fmt::format("the {} shader {} ('{}')", kStageNames[shader.stage], shader.HashText(), shader.entry);
}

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

void CheckRoom(const Definitions& definitions, std::span<const Site> sites) {
  if (!definitions.HasRoomFor(sites))
    Fail("the run has no room for {} more sites; choose fewer shaders", sites.size());
}

}  // namespace

ShaderRegistry::ShaderRegistry(const AgentOptions& options)
    : probes_(options.probes), first_filter_(Filter::Parse(options.filter)) {}

void ShaderRegistry::Connect(Link& link, Notices& notices) {
  link_ = &link;
  notices_ = &notices;
}

ShaderFacts ShaderRegistry::Register(const ShaderSource& source) {
  const Key key{source.hash,
                std::string(source.entry),
                source.stage,
                source.target.multiview,
                source.target.per_sample,
                source.target.push_constant_bytes};
  {
    const MutexLock lock(mutex_);
    if (const auto found = known_.find(key); found != known_.end()) return found->second;
  }
  Draft draft = Read(source);
  const MutexLock lock(mutex_);
  // Another thread may have read the same shader meanwhile.
  if (const auto found = known_.find(key); found != known_.end()) return found->second;
  ShaderFacts facts = Add(std::move(draft));
  ShaderFacts& kept = known_[key] = facts;
  kept.code = nullptr;               // It would last as long as the device.
  const MutexUnlock unlock(mutex_);  // A large module takes a while to copy.
  link_->SendModule(source.hash, source.code);
  return facts;
}

ShaderRegistry::Draft ShaderRegistry::Read(const ShaderSource& source) {
  Draft draft{{{}, source.hash, source.stage, Clipped(source.entry)}, {.reads_push_tail = true}};
  try {
    Inspect(source, draft);
  } catch (const Error& error) {
    if (MentionsPrintf(source.code) || ProbesFor(draft.shader).RewriteShaders())
      draft.shader.problem = std::string_view(error.what()).substr(0, kMaxTextBytes / 2);
  }
  return draft;
}

ShaderFacts ShaderRegistry::Add(Draft draft) {
  try {
    if (!draft.sites.empty()) AssignSiteKeys(draft);
  } catch (const Error& error) {
    draft.shader.problem = error.what();
    draft.sites.clear();
  }
  draft.facts.id = draft.shader.id = static_cast<ShaderId>(definitions_.shaders().size() + 1);
  draft.facts.logs = !draft.sites.empty();
  WarnOfProblem(draft.shader);
  Announce(std::move(draft.shader), std::move(draft.sites));
  return draft.facts;
}

void ShaderRegistry::AssignSiteKeys(Draft& draft) {
  CheckRoom(definitions_, draft.sites);  // Others may have taken it since the shader was read.
  const uint32_t preferred = draft.facts.first_site_key;
  const uint32_t first = ReserveSiteKeys(preferred, draft.keys);
  for (Site& site : draft.sites) site.key = (site.key - preferred + first) % kSiteKeyCount;
  draft.facts.first_site_key = first;
  if (first != preferred) draft.facts.code = nullptr;
}

void ShaderRegistry::Inspect(const ShaderSource& source, Draft& draft) {
  Shader& shader = draft.shader;
  ShaderFacts& facts = draft.facts;
  const spirv::Module module(source.code);
  shader.compiler = module.Compiler();
  const spirv::EntryPoint entry = FindEntryPoint(module, source.entry, source.stage);
  facts.outputs = OutputsIfAny(module, entry);
  shader.sites = CountPrintfs(module, entry);
  facts.reads_push_tail = ReadsPushTail(module, entry, source.target);
  facts.probes = ProbesFor(shader);
  if (shader.sites == 0 && !facts.probes.RewriteShaders()) return;
  if (!source.obstacle.empty()) Fail("{}", source.obstacle);
  // A trace is the likeliest to pass a limit, and the shader's own printfs matter most.
  while (true) {
    try {
      return PlanSites(source, module, entry, draft);
    } catch (const Error& error) {
      const std::string_view left_out = facts.probes.trace ? "traced" : "checked";
      if (!facts.probes.RewriteShaders()) throw;
      facts.probes = facts.probes.trace ? Probes{.checks = facts.probes.checks} : Probes();
      if (shader.sites == 0 && !facts.probes.RewriteShaders()) throw;
      notices_->Add("capture",
                    fmt::format("{} isn't {}: {}", Describe(shader), left_out, Clipped(error.what())));
    }
  }
}

// Probes make a shader slow to compile, so those that the capture filter surely rules out go without.
Probes ShaderRegistry::ProbesFor(const Shader& shader) const {
  const auto may_be_name = [](const std::string& text) {
    return text.size() < 8 || Lowercase(text).find_first_not_of("0123456789abcdef") != std::string::npos;
  };
  Filter filter = first_filter_;
  if (std::ranges::any_of(filter.shaders, may_be_name)) filter.shaders.clear();  // Names come later.
  return MatchesShader(filter, shader) ? probes_ : Probes();
}

void ShaderRegistry::PlanSites(const ShaderSource& source, const spirv::Module& module,
                               spirv::EntryPoint entry, Draft& draft) {
  Shader& shader = draft.shader;
  ShaderFacts& facts = draft.facts;
  facts.first_site_key = PreferredSiteKey(source.hash, entry);
  spirv::Instrumented planned = Instrument(module, entry, source.target, facts.first_site_key, facts.probes);
  CheckRoom(Snapshot(), planned.sites);
  shader.sites = static_cast<uint32_t>(planned.sites.size());
  shader.skipped = planned.skipped;
  shader.skipped_why = std::move(planned.skipped_why);
  if (shader.skipped != 0)
    notices_->Add(
        "scope",
        "some instructions can't be traced or checked; 'shaderlog shaders' counts them and says why");
  if (facts.probes.trace && planned.sites.size() > kSlowTraceSites) {
    notices_->Add("timing", fmt::format("{} has {} to trace, which a driver on the CPU may take minutes to "
                                        "compile; run --shader chooses among shaders",
                                        Describe(shader), Counted(planned.sites.size(), "instruction")));
  }
  facts.code = std::make_shared<std::vector<uint32_t>>(std::move(planned.code));
  draft.sites = std::move(planned.sites);
  draft.keys = planned.keys;
}

SharedCode ShaderRegistry::Rewrite(const ShaderSource& source, const ShaderFacts& facts) {
  if (facts.logs && facts.code) return facts.code;
  const spirv::Module module(source.code);
  const spirv::EntryPoint entry = FindEntryPoint(module, source.entry, source.stage);
  return std::make_shared<std::vector<uint32_t>>(
      facts.logs ? Instrument(module, entry, source.target, facts.first_site_key, facts.probes).code
                 : MovePushConstants(module, entry, source.target));
}

// Two shaders rarely prefer the same keys. The later one then moves on, and may miss the pipeline cache.
uint32_t ShaderRegistry::ReserveSiteKeys(uint32_t preferred, uint32_t count) {
  uint32_t first = preferred;
  for (uint32_t free = 0; free < count;) {
    const bool is_taken = site_keys_.contains((first + free) % kSiteKeyCount);
    ++free;
    if (!is_taken) continue;
    first += free;
    free = 0;
    if (first - preferred >= kSiteKeyCount) Fail("the run has no room for {} more sites", count);
  }
  for (uint32_t i = 0; i < count; ++i) site_keys_.insert((first + i) % kSiteKeyCount);
  return first % kSiteKeyCount;
}

void ShaderRegistry::Name(ShaderId id, std::string_view name) {
  const MutexLock lock(mutex_);
  if (name.empty() || !definitions_.shader(id).name.empty()) return;
  Shader shader = definitions_.shader(id);
  shader.name = Clipped(name);
  Announce(std::move(shader), {});
}

void ShaderRegistry::ReportProblem(ShaderId id, std::string_view problem) {
  const MutexLock lock(mutex_);
  Shader shader = definitions_.shader(id);
  if (shader.sites == 0 || !shader.problem.empty()) return;
  shader.problem = problem;
  WarnOfProblem(shader);
  Announce(std::move(shader), {});
}

SiteId ShaderRegistry::DefineHostMessage(Level level, std::string_view message) {
  const MutexLock lock(mutex_);
  Announce({.id = static_cast<ShaderId>(definitions_.shaders().size() + 1),
            .stage = Stage::kHost,
            .entry = "shaderlog",
            .sites = 1},
           {{.key = ReserveSiteKeys(0, 1), .level = level, .format = PrintfFormat(AsFormat(message), {})}});
  return definitions_.sites().back()->id;
}

SiteId ShaderRegistry::DefineSite(Site site) {
  const MutexLock lock(mutex_);
  site.id = static_cast<SiteId>(definitions_.sites().size() + 1);
  ++version_;
  Announce({{}, {site}});
  return site.id;
}

ShaderId ShaderRegistry::DefineUnknownShader(Stage stage) {
  const MutexLock lock(mutex_);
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
  DefinitionList list;
  for (Site& site : sites) {
    site.id = static_cast<SiteId>(definitions_.sites().size() + list.sites.size() + 1);
    site.shader = shader_id;
    list.sites.push_back(site);
    if (list.sites.size() == DefinitionList::kMaxEntries || &site == &sites.back())
      Announce(std::exchange(list, {}));
    if (site.format.problem().empty()) continue;
    notices_->Add("format", fmt::format("{}: in the format \"{}\", {}; its values are shown as they are",
                                        PlaceOf(site), Clipped(site.format.text()), site.format.problem()));
  }
}

void ShaderRegistry::WarnOfProblem(const Shader& shader) {
  if (shader.problem.empty()) return;
  notices_->Add("capture",
                fmt::format("can't capture {}, which runs unchanged: {}", Describe(shader), shader.problem));
}

void ShaderRegistry::Refresh(Definitions& definitions, uint64_t& version) const {
  const MutexLock lock(mutex_);
  if (version == version_) return;
  definitions = definitions_;
  version = version_;
}

Definitions ShaderRegistry::Snapshot() const {
  const MutexLock lock(mutex_);
  return definitions_;
}

}  // namespace shaderlog::agent
