#include "agent/capture/shader_registry.h"

#include <algorithm>

#include "agent/capture/raced_memory.h"
#include "lib/base/hash.h"
#include "lib/expression/logpoint.h"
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
// A result of AddProbes that has been forgotten costs only another rewrite.
constexpr size_t kMaxProbedKept = 4096;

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

// Returns a hash for each run of sites that share a key. It covers all that the daemon is told but the key.
std::vector<uint64_t> HashByKey(std::span<const Site> sites) {
  std::vector<uint64_t> hashes;
  DefinitionList group;
  for (size_t i = 0; i < sites.size(); ++i) {
    group.sites.emplace_back(sites[i]).key = 0;
    if (i + 1 == sites.size() || sites[i + 1].key != sites[i].key)
      hashes.push_back(Hash(EncodeBody(std::exchange(group, {}))));
  }
  return hashes;
}

// Takes away the probes that are likeliest to pass a limit. Returns what the shader then isn't.
std::string_view DropLargest(Probes& probes) {
  if (std::exchange(probes.trace, false)) return "traced";
  if (probes.RewriteEveryShader()) {
    probes.checks = {};
    return "checked";
  }
  probes.logpoints.clear();
  return "given its logpoints";
}

// A shader shows what was skipped by the probes that skipped the most. Returns whether that has changed.
bool TakeSkipped(const Shader& probed, Shader& shader) {
  if (probed.skipped <= shader.skipped) return false;
  shader.skipped = probed.skipped;
  shader.skipped_why = probed.skipped_why;
  return true;
}

}  // namespace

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
                source.target.primitive_id,
                source.target.push_constant_bytes,
                source.target.robustness};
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
    if (MentionsPrintf(source.code))
      draft.shader.problem = std::string_view(error.what()).substr(0, kMaxTextBytes / 2);
  }
  return draft;
}

ShaderFacts ShaderRegistry::Add(Draft draft) {
  draft.facts.id = draft.shader.id = static_cast<ShaderId>(definitions_.shaders().size() + 1);
  source_names_[draft.shader.id] = std::move(draft.names);
  try {
    AssignSiteKeys(draft);
  } catch (const Error& error) {
    draft.shader.problem = error.what();
    draft.sites.clear();
  }
  draft.facts.logs = draft.facts.has_printfs = !draft.sites.empty();
  WarnOfProblem(draft.shader);
  Announce(std::move(draft.shader), std::move(draft.sites));
  return draft.facts;
}

// Sites that the shader has had before keep their keys, and are taken out of the draft.
void ShaderRegistry::AssignSiteKeys(Draft& draft) {
  std::vector<uint32_t> keys;
  std::map<uint64_t, size_t> seen;
  for (const uint64_t contents : draft.contents) {
    const auto known = keys_by_contents_.find({draft.shader.id, contents});
    const size_t nth = seen[contents]++;
    keys.push_back(known != keys_by_contents_.end() && nth < known->second.size() ? known->second[nth]
                                                                                  : Site::kNoKey);
  }
  const auto index_of = [&](const Site& site) { return (site.key - draft.first_key) % kSiteKeyCount; };
  std::erase_if(draft.sites, [&](const Site& site) { return keys[index_of(site)] != Site::kNoKey; });
  if (!draft.sites.empty()) {
    if (!definitions_.HasRoomFor(draft.sites))
      Fail("the run has no room for {} more sites; choose fewer shaders", draft.sites.size());
    uint32_t next =
        ReserveSiteKeys(draft.sites[0].key, static_cast<uint32_t>(std::ranges::count(keys, Site::kNoKey)));
    for (size_t i = 0; i < keys.size(); ++i) {
      if (keys[i] != Site::kNoKey) continue;
      keys[i] = next++ % kSiteKeyCount;
      keys_by_contents_[{draft.shader.id, draft.contents[i]}].push_back(keys[i]);
    }
  }
  for (Site& site : draft.sites) site.key = keys[index_of(site)];
  for (uint32_t i = 0; i < keys.size(); ++i) {
    if (keys[i] != spirv::SiteKeys(draft.first_key)[i]) draft.facts.code = nullptr;
  }
  draft.facts.site_keys = std::move(keys);
}

void ShaderRegistry::Inspect(const ShaderSource& source, Draft& draft) {
  const spirv::Module module(source.code);
  draft.shader.compiler = module.Compiler();
  const spirv::EntryPoint entry = FindEntryPoint(module, source.entry, source.stage);
  draft.facts.outputs = OutputsIfAny(module, entry);
  draft.shader.sites = CountPrintfs(module, entry);
  draft.facts.reads_push_tail = ReadsPushTail(module, entry, source.target);
  draft.names = SourceNamesOf(module, entry);
  if (draft.shader.sites == 0) return;
  if (!source.obstacle.empty()) Fail("{}", source.obstacle);
  PlanSites(source, module, entry, draft);
  draft.shader.sites = static_cast<uint32_t>(draft.sites.size());
}

Probes ShaderRegistry::ProbesFor(ShaderId id, const Probes& probes, Filter filter,
                                 std::optional<std::string_view> pipeline) const {
  const auto may_be_name = [](const std::string& text) {
    return text.size() < 8 || Lowercase(text).find_first_not_of("0123456789abcdef") != std::string::npos;
  };
  if (!pipeline && std::ranges::any_of(filter.shaders, may_be_name)) filter.shaders.clear();
  const Definitions definitions = Snapshot();
  const Shader& shader = definitions.shader(id);
  if (!MatchesShader(filter, shader, pipeline.value_or(""))) return {};
  Probes chosen = probes;
  const MutexLock lock(mutex_);
  const spirv::SourceNames& names = source_names_.at(id);
  std::erase_if(chosen.logpoints, [&](const std::string& text) {
    return !spirv::MatchesByName(Logpoint::Parse(text), shader, names, pipeline.value_or(""));
  });
  return chosen;
}

ShaderFacts ShaderRegistry::AddProbes(const ShaderSource& source, const ShaderFacts& plain,
                                      const Probes& probes) {
  const std::pair key(plain.id, probes.Text());
  Draft draft{.facts = plain};
  {
    const MutexLock lock(mutex_);
    if (const auto found = probed_.find(key); found != probed_.end()) return found->second;
    if (probed_.size() >= kMaxProbedKept) probed_.clear();
    draft.shader = definitions_.shader(plain.id);
  }
  draft.facts.probes = probes;
  while (draft.facts.probes.RewriteShaders()) {
    try {
      PlanProbes(source, draft);
      const MutexLock lock(mutex_);
      if (draft.contents.size() <= plain.site_keys.size()) {  // They have no place in it.
        if (Shader shader = definitions_.shader(plain.id); TakeSkipped(draft.shader, shader))
          Announce(std::move(shader), {});
        break;
      }
      const ShaderFacts facts = Extend(draft);
      (probed_[key] = facts).code = nullptr;
      return facts;
    } catch (const Error& error) {
      const std::string_view left_out = DropLargest(draft.facts.probes);
      const std::string remark =
          fmt::format("{} isn't {}: {}", Describe(draft.shader), left_out, Clipped(error.what()));
      draft.facts.remarks.push_back(remark);
      if (plain.logs || draft.facts.probes.RewriteShaders()) {
        notices_->Add("capture", remark);
      } else {
        const MutexLock lock(mutex_);
        SetProblem(plain.id, std::string_view(error.what()).substr(0, kMaxTextBytes / 2));
      }
    }
  }
  ShaderFacts facts = plain;
  facts.remarks = std::move(draft.facts.remarks);
  const MutexLock lock(mutex_);
  (probed_[key] = facts).code = nullptr;
  return facts;
}

void ShaderRegistry::PlanProbes(const ShaderSource& source, Draft& draft) {
  const spirv::Module module(source.code);
  const spirv::EntryPoint entry = FindEntryPoint(module, source.entry, source.stage);
  Probes& probes = draft.facts.probes;
  if (!probes.logpoints.empty()) {
    std::erase_if(probes.logpoints, [&](const std::string& text) {
      return !MatchesByLine(Logpoint::Parse(text), module, entry);
    });
    const MutexLock lock(mutex_);
    search_.AddCode(module);
    matched_logpoints_.insert(probes.logpoints.begin(), probes.logpoints.end());
  }
  if (!probes.RewriteShaders()) return;
  PlanSites(source, module, entry, draft);
  if (!draft.sites.empty() && !source.obstacle.empty()) Fail("{}", source.obstacle);
  if (draft.shader.skipped != 0)
    notices_->Add(
        "scope",
        "some instructions can't be traced or checked; 'shaderlog shaders' counts them and says why");
}

void ShaderRegistry::PlanSites(const ShaderSource& source, const spirv::Module& module,
                               spirv::EntryPoint entry, Draft& draft) {
  draft.first_key = PreferredSiteKey(source.hash, entry);
  spirv::Instrumented planned = Instrument(module, entry, source.target, draft.first_key, draft.facts.probes);
  draft.shader.skipped = planned.skipped;
  draft.shader.skipped_why = std::move(planned.skipped_why);
  draft.facts.code = std::make_shared<std::vector<uint32_t>>(std::move(planned.code));
  draft.sites = std::move(planned.sites);
  draft.contents = HashByKey(draft.sites);
  TakeReports(planned.logpoints, draft);
}

// Queries repeat a notice of the kind "scope", since it explains why records are absent.
void ShaderRegistry::TakeReports(std::span<const spirv::LogpointReport> reports, Draft& draft) {
  std::vector<std::string>& placed = draft.facts.probes.logpoints;
  placed.clear();
  for (const spirv::LogpointReport& report : reports) {
    const std::string text = report.Describe(Describe(draft.shader));
    notices_->Add(report.places == 0 || report.refused_places != 0 ? "scope" : "logpoint", text);
    if (!report.notes.empty()) draft.facts.remarks.push_back(text);
    if (report.places != 0) placed.push_back(report.logpoint);
  }
}

ShaderFacts ShaderRegistry::Extend(Draft draft) {
  const size_t all_sites = draft.sites.size();
  AssignSiteKeys(draft);
  draft.facts.logs = true;
  Shader shader = definitions_.shader(draft.shader.id);
  if (draft.facts.probes.trace && all_sites > kSlowTraceSites) {
    notices_->Add("timing", fmt::format("{} has {} to trace, which a driver on the CPU may take minutes to "
                                        "compile; --shader chooses among shaders",
                                        Describe(shader), Counted(all_sites, "instruction")));
  }
  shader.sites += static_cast<uint32_t>(draft.sites.size());
  TakeSkipped(draft.shader, shader);
  Announce(std::move(shader), std::move(draft.sites));
  return draft.facts;
}

SharedCode ShaderRegistry::Rewrite(const ShaderSource& source, const ShaderFacts& facts) {
  if (facts.logs && facts.code) return facts.code;
  const spirv::Module module(source.code);
  const spirv::EntryPoint entry = FindEntryPoint(module, source.entry, source.stage);
  return std::make_shared<std::vector<uint32_t>>(
      facts.logs
          ? Instrument(module, entry, source.target, spirv::SiteKeys(facts.site_keys), facts.probes).code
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
  if (definitions_.shader(id).sites != 0) SetProblem(id, problem);
}

void ShaderRegistry::ReportUnprobed(const ShaderFacts& facts, std::string_view problem) {
  const MutexLock lock(mutex_);
  if (!facts.has_printfs) return SetProblem(facts.id, problem);
  notices_->Add("capture",
                fmt::format("{} has only its printfs, without {}: {}",
                            Describe(definitions_.shader(facts.id)), Clipped(facts.probes.Text()), problem));
}

void ShaderRegistry::SetProblem(ShaderId id, std::string_view problem) {
  Shader shader = definitions_.shader(id);
  if (!shader.problem.empty()) return;
  shader.problem = problem;
  WarnOfProblem(shader);
  Announce(std::move(shader), {});
}

std::vector<std::string> ShaderRegistry::DescribeMisses(std::span<const std::string> logpoints) {
  std::vector<std::string> misses;
  if (logpoints.empty()) return misses;
  const MutexLock lock(mutex_);
  for (const auto& [id, names] : source_names_) search_.AddShader(definitions_.shader(id), names);
  for (const std::string& text : logpoints) {
    if (!matched_logpoints_.contains(text)) misses.push_back(search_.DescribeMiss(Logpoint::Parse(text)));
  }
  return misses;
}

void ShaderRegistry::ReportMisses(std::span<const std::string> logpoints) {
  for (const std::string& miss : DescribeMisses(logpoints)) notices_->Add("scope", miss);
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

std::shared_ptr<const RacedMemory> ShaderRegistry::RacedMemoryOf(ShaderId id) const {
  const MutexLock lock(mutex_);
  const auto found = raced_memory_.find(id);
  return found != raced_memory_.end() ? found->second : nullptr;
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
  if (std::ranges::any_of(sites, &Site::event))
    raced_memory_[shader_id] = std::make_shared<RacedMemory>(raced_memory_[shader_id].get(), sites);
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
