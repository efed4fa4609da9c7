#include "lib/spirv/instrument.h"
#include "lib/base/bytes.h"
#include "lib/base/hash.h"
#include "lib/base/units.h"
#include "lib/expression/logpoint.h"
#include "lib/spirv/printf_pass.h"
#include "viewer-cli/commands/commands.h"
#include "viewer-cli/common/flags.h"
#include "viewer-cli/common/input_file.h"
#include "viewer-cli/common/output_file.h"
#include "viewer-cli/render/output.h"

namespace shaderlog::cli {
namespace {

uint32_t ParsePushBytes(std::string_view text) {
  constexpr uint64_t kLeast = 128, kMost = 64 * kKiB;
  const uint64_t bytes = ParseNumber(text);
  if (bytes < kLeast || bytes > kMost || bytes % 8 != 0) {
    Fail<UsageError>("'{}' isn't a multiple of 8 from {} to {}", text, kLeast, kMost);
  }
  return static_cast<uint32_t>(bytes);
}

class InstrumentCommand : public Subcommand {
 public:
  Syntax Declare() override {
    const std::string device = "The device and pipeline to rewrite for";
    return {
        {{"IN.spv", "PATH", "A SPIR-V module", [this](const std::string& value) { in_ = value; }},
         {"OUT.spv", "PATH", "Where to write, or - for stdout",
          [this](const std::string& value) { out_ = value; }},
         {"--entry", "NAME", "The entry point (default: the first)",
          [this](const std::string& value) { entry_ = value; }},
         {"--stage", "STAGE", "Its stage, where several share the name",
          [this](const std::string& value) { stage_ = kStageNames.Parse(value); }},
         Switch("--trace", "As for 'run --trace'", probes_.trace),
         {"--check", "LIST|all", "As for 'run --check'",
          [this](const std::string& value) { probes_.checks.Add(value); }},
         {"--print", "LOGPOINT", "As for 'run --print'",
          [this](const std::string& value) { AddLogpoint(probes_.logpoints, value); }},
         {"--push-bytes", "N", "maxPushConstantsSize (default: 128)",
          [this](const std::string& value) { target_.push_constant_bytes = ParsePushBytes(value); }, device},
         {"--no-subgroups", "", "The stage has no subgroup operations",
          [this](const std::string&) { target_.subgroups = false; }, device},
         {"--no-device-scope", "", "The Vulkan memory model has no device scope",
          [this](const std::string&) { target_.device_scope = false; }, device},
         {"--multiview", "", "The pipeline has views",
          [this](const std::string&) { target_.multiview = true; }, device},
         {"--per-sample", "", "The pipeline shades every sample",
          [this](const std::string&) { target_.per_sample = true; }, device},
         {"--primitive-id", "", "A fragment shader may be made to read its primitive",
          [this](const std::string&) { target_.primitive_id = true; }, device},
         {"--lavapipe", "", "The driver is lavapipe 26, where sites share a writer",
          [this](const std::string&) { target_.is_lavapipe = true; }, device}}};
  }

  int Execute(const Endpoints& /*endpoints*/) override {
    const spirv::Words original = ReadModuleFile(in_);
    std::optional<spirv::Words> rewritten;
    try {
      rewritten = Rewrite(original);
    } catch (const Error& error) {
      Fail("{}: {}", in_, error.what());
    }
    OutputFile file(out_);
    file.Write(AsBytes(rewritten ? *rewritten : original));
    file.Finish();
    if (!rewritten)
      PrintNotice(fmt::format("{}: the entry point reaches no printf{}, so the module is unchanged", in_,
                              probes_.RewriteShaders() ? " and no place to probe" : ""));
    return 0;
  }

 private:
  std::optional<spirv::Words> Rewrite(const spirv::Words& words) const {
    const spirv::Module module(words);
    const spirv::EntryPoint entry = spirv::FindEntryPoint(module, entry_, stage_);
    if (spirv::CountPrintfs(module, entry) == 0 && !probes_.RewriteShaders()) return std::nullopt;
    spirv::Instrumented result = spirv::Instrument(
        module, entry, target_, spirv::PreferredSiteKey(Hash(AsBytes(words)), entry), probes_);
    if (result.skipped != 0)
      PrintNotice(
          fmt::format("{}: skipped {}: {}", in_, Counted(result.skipped, "instruction"), result.skipped_why));
    for (const spirv::LogpointReport& report : result.logpoints) PrintNotice(report.Describe(in_));
    if (result.sites.empty()) return std::nullopt;
    for (const Site& site : result.sites) {
      if (site.format.problem().empty()) continue;
      PrintNotice(fmt::format("{}: in \"{}\", {}", in_, site.format.text(), site.format.problem()));
    }
    return std::move(result.code);
  }

  std::string in_, out_;
  std::optional<std::string> entry_;
  std::optional<Stage> stage_;
  spirv::Target target_;
  Probes probes_;
};

}  // namespace

const SubcommandInfo kInstrumentCommand{
    "instrument", "Write the module that the driver would get, for bug reports",
    "shaderlog instrument blur.spv out.spv && spirv-val out.spv\n"
    "shaderlog instrument all.spv out.spv --entry main_vs --no-subgroups",
    Make<InstrumentCommand>,
    "Writes the SPIR-V module that the driver would get for one entry point, for bug reports and for "
    "spirv-val. If that entry point has nothing to log, the module is copied unchanged. It needs no "
    "daemon and no GPU."};

}  // namespace shaderlog::cli
