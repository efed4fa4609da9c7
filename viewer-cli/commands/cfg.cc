#include <unistd.h>

#include <algorithm>

#include "lib/base/bytes.h"
#include "lib/base/hash.h"
#include "lib/client/traces.h"
#include "lib/filter/selection.h"
#include "lib/spirv/entry_point.h"
#include "lib/spirv/probes/flow.h"
#include "viewer-cli/commands/commands.h"
#include "viewer-cli/common/connect.h"
#include "viewer-cli/common/flags.h"
#include "viewer-cli/common/input_file.h"
#include "viewer-cli/render/flow_graph.h"
#include "viewer-cli/render/output.h"
#include "viewer-cli/render/run_notices.h"

namespace shaderlog::cli {
namespace {

FlowGraph EmptyGraphOf(const Shader& shader, bool has_counts) {
  return {.title = fmt::format("{} shader {}", kStageNames[shader.stage],
                               shader.name.empty() ? shader.HashText() : shader.name),
          .has_counts = has_counts};
}

std::vector<FlowGraph> GraphsOfModule(std::span<const uint32_t> words, const Filter& filter) {
  const spirv::Module module(words);
  std::vector<FlowGraph> graphs;
  for (const spirv::EntryPoint entry : spirv::EntryPoints(module)) {
    const Shader shader{
        .hash = Hash(AsBytes(words)), .stage = entry.stage(), .entry = std::string(entry.name())};
    if (!MatchesShader(filter, shader)) continue;
    FlowGraph& graph = graphs.emplace_back(EmptyGraphOf(shader, false));
    for (spirv::PlacedBlock& placed : spirv::BlocksOf(module, ReachableFunctions(module, entry)))
      graph.blocks.push_back(std::move(placed.block));
  }
  if (graphs.empty()) Fail("no entry point matches");
  return graphs;
}

class CfgCommand : public Subcommand {
 public:
  Syntax Declare() override {
    return {WithFilters({{"[FILE.spv]", "PATH", "A SPIR-V module to draw, in place of a traced run",
                          [this](const std::string& value) { path_ = value; }}},
                        filter_)};
  }

  int Execute(const Endpoints& endpoints) override {
    const Filter filter = Filter::Parse(filter_);
    if (path_) {
      Print(GraphsOfFile(filter));
      return 0;
    }
    Client client = ConnectOrLaunch(endpoints);
    const client::RunContents traced = client::FindTracedRun(client, filter_);
    Print(GraphsOfRun(client, traced, filter));
    RunNotices().PrintCaveats(traced.run, Interest::InTraces(filter_));
    return 0;
  }

 private:
  std::vector<FlowGraph> GraphsOfFile(const Filter& filter) const {
    for (const FilterTerm& term : filter_) {
      if (term.name != "entry" && term.name != "stage")
        Fail<UsageError>("--{}: a file has no records; only --entry and --stage choose within it", term.name);
    }
    const std::vector<uint32_t> words = ReadModuleFile(*path_);
    try {
      return GraphsOfModule(words, filter);
    } catch (const Error& error) {
      Fail("{}: {}", *path_, error.what());
    }
  }

  // Returns the graphs of the shaders that have matching steps. If none has, it returns those of all the
  // shaders that match.
  std::vector<FlowGraph> GraphsOfRun(Client& client, const client::RunContents& traced,
                                     const Filter& filter) const {
    std::map<ShaderId, FlowGraph> by_shader;
    for (const auto& site : traced.definitions.sites()) {
      if (!site->step() || !site->step()->block) continue;
      if (!by_shader.contains(site->shader))
        by_shader[site->shader] = EmptyGraphOf(traced.definitions.shader(site->shader), true);
      by_shader[site->shader].blocks.push_back(*site->step()->block);
    }
    bool any_entered = false;
    client::ForEachStep(client, traced, filter_, [&](const client::TracedStep& step) {
      if (!step.site.step()->block) return;
      ++by_shader[step.site.shader].entries[{step.site.step()->block->label, step.arguments[0]}];
      any_entered = true;
    });

    std::vector<FlowGraph> graphs;
    for (auto& [shader, graph] : by_shader) {
      if (any_entered ? !graph.entries.empty() : MatchesShader(filter, traced.definitions.shader(shader)))
        graphs.push_back(std::move(graph));
    }
    if (graphs.empty()) Fail("no traced shader matches; 'shaderlog shaders' lists the run's");
    return graphs;
  }

  static void Print(std::span<const FlowGraph> graphs) {
    Output out(STDOUT_FILENO);
    out.text() = AsDot(graphs);
    out.Flush();
  }

  std::vector<FilterTerm> filter_;
  std::optional<std::string> path_;
};

}  // namespace

const SubcommandInfo kCfgCommand{
    "cfg",
    "Write a shader's control-flow graph for Graphviz, with a traced run's counts",
    "shaderlog cfg --shader 9f2c41d0 | dot -Tsvg > flow.svg\n"
    "shaderlog cfg blur.spv | dot -Tpng > flow.png",
    Make<CfgCommand>,
    "Writes a shader's control flow as Graphviz DOT, from a SPIR-V file or a traced run. For a run, it "
    "counts how often the matching invocations took each block and edge, and draws those never reached in "
    "grey.",
    Paging::kOn};

}  // namespace shaderlog::cli
