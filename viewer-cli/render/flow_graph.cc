#include "viewer-cli/render/flow_graph.h"

#include <fmt/core.h>

#include <algorithm>

#include "lib/base/text.h"

namespace shaderlog::cli {
namespace {

constexpr size_t kMaxLinesShown = 12;
constexpr size_t kMaxLineBytes = 90;
constexpr std::string_view kGreyed = R"(, color="gray70", fontcolor="gray55")";

// Escapes text for a quoted label, in which Graphviz interprets backslashes and HTML entities.
std::string Escaped(std::string_view text) {
  std::string escaped;
  for (const char c : Printable(text)) {
    if (c == '"' || c == '\\') escaped += '\\';
    escaped += c;
    if (c == '&') escaped += "amp;";
  }
  return escaped;
}

std::string Clipped(std::string_view line) {
  size_t end = 0;
  while (end < std::min(line.size(), kMaxLineBytes)) end += std::max<size_t>(Utf8Length(line.substr(end)), 1);
  return std::string(line.substr(0, end)) + (end < line.size() ? "..." : "");
}

// Writes the nodes and edges of one graph. `number` keeps its node names apart from those of other graphs.
class DotWriter {
 public:
  DotWriter(const FlowGraph& graph, size_t number, std::string& out)
      : graph_(graph), number_(number), out_(out) {}

  void Write() {
    for (auto block = graph_.blocks.begin(); block != graph_.blocks.end();) {
      const uint32_t function = block->function;
      out_ += fmt::format("  subgraph cluster_{} {{\n    label=\"{}\\n{}\";\n", NodeOf(function),
                          Escaped(block->function_name), Escaped(graph_.title));
      for (; block != graph_.blocks.end() && block->function == function; ++block) WriteNode(*block);
      out_ += "  }\n";
    }
    for (const BasicBlock& block : graph_.blocks) WriteEdges(block);
  }

 private:
  std::string NodeOf(uint32_t label) const { return fmt::format("s{}_{}", number_, label); }

  uint64_t VisitsOf(uint32_t label) const {
    uint64_t visits = 0;
    for (auto entry = graph_.entries.lower_bound({label, 0});
         entry != graph_.entries.end() && entry->first.first == label; ++entry)
      visits += entry->second;
    return visits;
  }

  bool IsUnreached(uint32_t label) const { return graph_.has_counts && VisitsOf(label) == 0; }

  void WriteNode(const BasicBlock& block) {
    std::string label = fmt::format("%{}", block.label);
    if (graph_.has_counts)
      label += IsUnreached(block.label) ? ": never reached" : ": " + Counted(VisitsOf(block.label), "visit");
    label += "\\l";
    for (const std::string& line : std::span(block.lines).first(std::min(block.lines.size(), kMaxLinesShown)))
      label += Escaped(Clipped(line)) + "\\l";
    if (block.lines.size() > kMaxLinesShown) label += "...\\l";
    out_ += fmt::format("    {} [label=\"{}\"{}];\n", NodeOf(block.label), label,
                        IsUnreached(block.label) ? fmt::format(R"(, fillcolor="gray92"{})", kGreyed) : "");
  }

  void WriteEdges(const BasicBlock& block) {
    for (const BasicBlock::Exit& exit : block.exits) {
      const auto entries = graph_.entries.find({exit.to, block.label});
      const uint64_t count = entries == graph_.entries.end() ? 0 : entries->second;
      std::string label = Escaped(exit.when);
      if (graph_.has_counts) label += (label.empty() ? "" : ": ") + Grouped(count);
      out_ += fmt::format("  {} -> {} [label=\" {}\"{}];\n", NodeOf(block.label), NodeOf(exit.to), label,
                          graph_.has_counts && count == 0 ? kGreyed : "");
    }
    for (const uint32_t function : block.calls) {
      out_ += fmt::format("  {} -> {} [label=\" calls\", style=dashed{}];\n", NodeOf(block.label),
                          NodeOf(function), IsUnreached(block.label) ? kGreyed : "");
    }
  }

  const FlowGraph& graph_;
  size_t number_;
  std::string& out_;
};

}  // namespace

std::string AsDot(std::span<const FlowGraph> graphs) {
  std::string out = R"(digraph cfg {
  graph [fontname="sans-serif", fontsize=12, color="gray60"];
  node [fontname="monospace", fontsize=10, shape=box, style=filled, fillcolor="aliceblue"];
  edge [fontname="sans-serif", fontsize=10];
)";
  for (size_t number = 0; number < graphs.size(); ++number) DotWriter(graphs[number], number, out).Write();
  return out + "}\n";
}

}  // namespace shaderlog::cli
