#pragma once

#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <tuple>
#include <unordered_set>
#include <vector>

#include "agent/capture/notices.h"
#include "lib/base/mutex.h"
#include "lib/record/definitions.h"
#include "lib/record/filter.h"
#include "lib/spirv/logpoints/search.h"
#include "lib/spirv/target.h"

namespace shaderlog::spirv {
struct LogpointReport;
struct Outputs;
}  // namespace shaderlog::spirv

namespace shaderlog::agent {

struct RacedMemory;

// One entry point of one module, as a pipeline is about to use it.
struct ShaderSource {
  std::span<const uint32_t> code;
  uint64_t hash = 0;  // Of `code`.
  std::string_view entry;
  Stage stage = Stage::kCompute;
  spirv::Target target;
  std::string_view obstacle;  // Why this stage can't log on this device. Empty if it can.
};

using SharedCode = std::shared_ptr<const std::vector<uint32_t>>;

// What the registry found in a shader, as it is or with probes.
struct ShaderFacts {
  ShaderId id{};
  bool logs = false;
  bool has_printfs = false;      // That can be captured.
  bool reads_push_tail = false;  // Also true if its module couldn't be read.
  std::vector<uint32_t> site_keys;
  Probes probes;                                  // Those that it is rewritten with.
  std::vector<std::string> remarks;               // What became of the others that were asked for.
  std::shared_ptr<const spirv::Outputs> outputs;  // Null if it writes no buffer.
  // Finding its sites takes a rewrite. The call that did so leaves the result here, for Rewrite.
  SharedCode code;
};

// Numbers the run's shaders and sites, and announces them to the daemon. A shader is registered once, however
// many pipelines use it. Thread-safe.
class ShaderRegistry {
 public:
  // Must be called before anything else.
  void Connect(Link& link, Notices& notices);

  // A shader whose printfs can't be captured doesn't log, and gets a notice that says why. It is read and
  // rewritten with no lock held, so a large one holds up no other thread.
  ShaderFacts Register(const ShaderSource& source);
  // Those of `probes` that a shader is to have under a capture filter. `pipeline` is the name of the one that
  // it is bound in. Without that, names may yet be given, so those in the filter rule nothing out.
  Probes ProbesFor(ShaderId id, const Probes& probes, Filter filter,
                   std::optional<std::string_view> pipeline) const;
  // Takes the result of Register, and returns it with as many of the probes as can be placed. The shader
  // gains only the sites that it hasn't had before. This too holds no lock while it rewrites.
  ShaderFacts AddProbes(const ShaderSource& source, const ShaderFacts& plain, const Probes& probes);
  // The code that a registered shader needs in order to log, or to leave the push constant tail alone.
  static SharedCode Rewrite(const ShaderSource& source, const ShaderFacts& facts);

  // A shader keeps the first name that it gets.
  void Name(ShaderId id, std::string_view name);
  // Says why a shader that was registered as logging isn't captured after all.
  void ReportProblem(ShaderId id, std::string_view problem);
  // The same for a result of AddProbes, whose shader runs as it does without them.
  void ReportUnprobed(const ShaderFacts& facts, std::string_view problem);
  // Returns a sentence for each of these logpoints that no shader has been asked to take.
  std::vector<std::string> DescribeMisses(std::span<const std::string> logpoints);
  // Adds those as notices.
  void ReportMisses(std::span<const std::string> logpoints);
  // A site for a message from the agent itself.
  SiteId DefineHostMessage(Level level, std::string_view message);
  // These two are for the records of buffers: a site of a known shader, and a shader that has no module.
  SiteId DefineSite(Site site);
  ShaderId DefineUnknownShader(Stage stage);

  // Returns what the check for races follows in the shader, or null if that is nothing.
  std::shared_ptr<const RacedMemory> RacedMemoryOf(ShaderId id) const;

  // Brings `definitions`, an earlier snapshot or an empty one, up to date.
  void Refresh(Definitions& definitions, uint64_t& version) const;
  Definitions Snapshot() const;

 private:
  // Hash, entry, stage, multiview, per-sample, primitive id, the bytes of push constants, and robustness.
  using Key = std::tuple<uint64_t, std::string, Stage, bool, bool, bool, uint32_t, spirv::Robustness>;

  // A shader that has been read, and perhaps rewritten. Its sites have consecutive keys, from the one that it
  // prefers.
  struct Draft {
    Shader shader;
    ShaderFacts facts;
    std::vector<Site> sites;
    uint32_t first_key = 0;
    std::vector<uint64_t> contents;  // For each key, a hash of its sites.
    spirv::SourceNames names;
  };

  Draft Read(const ShaderSource& source) EXCLUDES(mutex_);
  void Inspect(const ShaderSource& source, Draft& draft) EXCLUDES(mutex_);
  void PlanProbes(const ShaderSource& source, Draft& draft) EXCLUDES(mutex_);
  void PlanSites(const ShaderSource& source, const spirv::Module& module, spirv::EntryPoint entry,
                 Draft& draft) EXCLUDES(mutex_);
  void TakeReports(std::span<const spirv::LogpointReport> reports, Draft& draft) EXCLUDES(mutex_);
  ShaderFacts Add(Draft draft) REQUIRES(mutex_);
  ShaderFacts Extend(Draft draft) REQUIRES(mutex_);
  void AssignSiteKeys(Draft& draft) REQUIRES(mutex_);
  uint32_t ReserveSiteKeys(uint32_t preferred, uint32_t count) REQUIRES(mutex_);
  void Announce(Shader shader, std::vector<Site> sites) REQUIRES(mutex_);
  void Announce(const DefinitionList& list) REQUIRES(mutex_);
  void SetProblem(ShaderId id, std::string_view problem) REQUIRES(mutex_);
  void WarnOfProblem(const Shader& shader);

  Link* link_ = nullptr;
  Notices* notices_ = nullptr;
  mutable Mutex mutex_;
  Definitions definitions_ GUARDED_BY(mutex_);
  uint64_t version_ GUARDED_BY(mutex_) =
      0;  // Counts the changes that matter to records: those to shaders with sites.
  std::map<Key, ShaderFacts> known_ GUARDED_BY(mutex_);
  std::map<std::pair<ShaderId, std::string>, ShaderFacts> probed_ GUARDED_BY(mutex_);  // By the probes' text.
  // The keys of each shader's sites, by their contents, which several may share.
  std::map<std::pair<ShaderId, uint64_t>, std::vector<uint32_t>> keys_by_contents_ GUARDED_BY(mutex_);
  std::unordered_set<uint32_t> site_keys_ GUARDED_BY(mutex_);
  std::map<ShaderId, spirv::SourceNames> source_names_ GUARDED_BY(mutex_);
  std::map<ShaderId, std::shared_ptr<const RacedMemory>> raced_memory_ GUARDED_BY(mutex_);
  std::set<std::string> matched_logpoints_ GUARDED_BY(mutex_);
  spirv::LogpointSearch search_ GUARDED_BY(mutex_);
};

}  // namespace shaderlog::agent
