#include "lib/spirv/instrument.h"

#include <algorithm>

#include "lib/base/hash.h"
#include "lib/packet/packet.h"
#include "lib/spirv/logpoints/logpoint_pass.h"
#include "lib/spirv/printf_pass.h"
#include "lib/spirv/probes/passes.h"
#include "lib/spirv/shared_writers.h"

namespace shaderlog::spirv {
namespace {

// In the order in which they edit a shader.
constexpr std::pair<Check, Pass> kCheckPasses[] = {
    {Check::kBounds, CheckBounds},         {Check::kBounds, CheckTexels},
    {Check::kBounds, CheckClampedIndices}, {Check::kUniformity, CheckUniformity},
    {Check::kLoops, CheckLoops},           {Check::kNan, CheckNans},
    {Check::kIntegers, CheckIntegers},     {Check::kOverflow, CheckOverflow},
    {Check::kUninit, CheckUninitialized},  {Check::kRaces, CheckRaces},
    {Check::kHazards, RecordTouches},
};

std::vector<Pass> PassesFor(const Probes& probes) {
  std::vector<Pass> passes{LogPrintfs};
  if (probes.trace) passes.push_back(Trace);
  for (const auto& [check, pass] : kCheckPasses) {
    if (probes.checks.Has(check)) passes.push_back(pass);
  }
  return passes;
}

bool HasCallbacks(const Editor& editor) {
  return std::ranges::any_of(editor.functions(), [&](std::span<const Instruction> function) {
    return std::ranges::any_of(function, [&](Instruction instruction) {
      return !CallbacksOf(editor.module(), instruction).empty();
    });
  });
}

void CountSkipped(const Logger& logger, Instrumented& result) {
  constexpr size_t kMaxReasons = 24;  // So many fit in kMaxTextBytes.
  std::vector<std::string> reasons;
  for (const auto& [why, count] : logger.skipped()) {
    result.skipped += count;
    if (reasons.size() < kMaxReasons)
      reasons.push_back(fmt::format("{} ({})", why.substr(0, kMaxLabelBytes), count));
  }
  result.skipped_why = Join(reasons, "; ");
}

}  // namespace

std::string LogpointPrefix(std::string_view logpoint) { return fmt::format("--print '{}': ", logpoint); }

std::string LogpointReport::Describe(std::string_view shader) const {
  const std::string outcome =
      places == 0           ? "isn't set"
      : refused_places == 0 ? "is set"
                            : fmt::format("is set at {} of its {} places", places, places + refused_places);
  return fmt::format("{}{} in {}{}{}", LogpointPrefix(logpoint), outcome, shader, notes.empty() ? "" : ": ",
                     Join(notes, "; "));
}

uint32_t PreferredSiteKey(uint64_t module_hash, EntryPoint entry) {
  return static_cast<uint32_t>(Hash(entry.name(), module_hash + entry.model()) % (1U << kSiteKeyBits));
}

Instrumented Instrument(const Module& module, EntryPoint entry, const Target& target, SiteKeys site_keys,
                        const Probes& probes) {
  Editor editor(module, entry);
  const PushBlock push_block(editor, target);
  Target logging = target;
  // A callback may use no subgroup operation, and has no call after which its records could be written.
  if (HasCallbacks(editor)) logging.subgroups = logging.is_lavapipe = false;
  Logger logger(
      editor, logging, push_block, site_keys,
      probes.RewriteEveryShader() ? SIZE_MAX : CountPrintfs(module, entry) + probes.logpoints.size());
  for (const Pass pass : PassesFor(probes)) pass(editor, logger);
  std::vector<LogpointReport> logpoints = AddLogpoints(editor, logger, probes.logpoints);
  Instrumented result{.sites = logger.Finish(), .keys = logger.keys(), .logpoints = std::move(logpoints)};
  result.code =
      logging.is_lavapipe ? FinishWithSharedWriters(editor, logger.packet_writer()) : editor.Finish();
  CountSkipped(logger, result);
  return result;
}

Words MovePushConstants(const Module& module, EntryPoint entry, const Target& target) {
  Editor editor(module, entry);
  const PushBlock push_block(editor, target);
  return editor.Finish();
}

}  // namespace shaderlog::spirv
