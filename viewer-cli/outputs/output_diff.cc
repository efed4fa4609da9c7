#include "viewer-cli/outputs/output_diff.h"

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "lib/config/agent_options.h"
#include "viewer-cli/outputs/stored_outputs.h"
#include "viewer-cli/render/listing.h"

namespace shaderlog::cli {
namespace {

// One run's part in a comparison.
struct OutputSide {
  std::string operand;  // "1", or "1@12" for a frame.
  std::optional<FrameSummary> frame;
  OutputsOfRun run;
  std::vector<OutputRow> rows;
  Omissions omissions;
};
using OutputSides = std::array<OutputSide, 2>;

// The same output in both runs. One may lack it.
struct OutputPair {
  const OutputRow& any() const { return rows[0] != nullptr ? *rows[0] : *rows[1]; }
  bool is_whole() const { return rows[0] != nullptr && rows[1] != nullptr; }

  uint64_t place = 0;  // The dispatch, counted from the start of the frame if frames are compared.
  std::array<const OutputRow*, 2> rows{};
  std::vector<std::string_view> fields;  // Those that differ.
};

struct OutputTotals {
  uint64_t outputs = 0, differing = 0;
  uint64_t within_tolerance = 0;  // Their hashes differ, but their summaries are close.
  std::set<uint64_t> places, differing_places;
  std::optional<OutputPair> first;
};

// Handles and buffer numbers vary between runs, so outputs pair up by dispatch, descriptor and type. If a
// descriptor has only one type in each run, they pair up whatever the types are.
std::vector<OutputPair> PairOutputs(const OutputSides& sides) {
  std::map<std::pair<uint64_t, DescriptorNumber>, std::array<std::vector<const OutputRow*>, 2>> groups;
  for (const size_t side : {0, 1}) {
    const uint64_t start = sides[side].frame.value_or(FrameSummary()).first_dispatch;
    for (const OutputRow& row : sides[side].rows)
      groups[{row.dispatch() - start, row.summary.descriptor}][side].push_back(&row);
  }
  std::vector<OutputPair> pairs;
  for (auto& [key, rows] : groups) {
    const bool are_alone = rows[0].size() == 1 && rows[1].size() == 1;
    for (const OutputRow* a : rows[0]) {
      const auto b = std::ranges::find_if(
          rows[1], [&](const OutputRow* row) { return are_alone || row->summary.type == a->summary.type; });
      pairs.push_back({key.first, {a, b != rows[1].end() ? *b : nullptr}});
      if (b != rows[1].end()) rows[1].erase(b);
    }
    for (const OutputRow* b : rows[1]) pairs.push_back({key.first, {nullptr, b}});
  }
  return pairs;
}

OutputTotals CompareAllOutputs(const OutputSides& sides, Tolerance tolerance) {
  OutputTotals totals;
  for (OutputPair& pair : PairOutputs(sides)) {
    ++totals.outputs;
    totals.places.insert(pair.place);
    if (pair.is_whole())
      pair.fields = DifferingFields(pair.rows[0]->summary, pair.rows[1]->summary, tolerance);
    if (pair.is_whole() && pair.fields.empty()) {
      if (pair.rows[0]->summary.hash != pair.rows[1]->summary.hash) ++totals.within_tolerance;
      continue;
    }
    ++totals.differing;
    totals.differing_places.insert(pair.place);
    if (!totals.first) totals.first = std::move(pair);
  }
  return totals;
}

// Returns the layout under which --watch makes a record of each value, or of each word.
std::string_view WatchLayoutFor(const OutputSummary& summary) {
  const bool is_long = summary.type.bits == 64;
  if (summary.type.bits < 32)
    return summary.values * summary.type.bits / 8 == summary.buffer.size ? "slots" : "slots:word=%08x";
  if (summary.is_float()) return is_long ? "slots:value=%lg" : "slots:value=%g";
  if (summary.type.kind == ScalarKind::kSigned) return is_long ? "slots:value=%ld" : "slots:value=%d";
  return is_long ? "slots:value=%lu" : "slots:value=%u";
}

// Returns how much --watch-every dispatch copies, at most, by the time that it gets to this row.
uint64_t WatchedBytesUpTo(const OutputSide& side, const OutputRow& last) {
  uint64_t bytes = 0;
  for (const OutputRow& row : side.rows) {
    if (row.origin.submit == last.origin.submit && row.dispatch() <= last.dispatch() &&
        row.summary.descriptor.set == last.summary.descriptor.set &&
        row.summary.descriptor.binding == last.summary.descriptor.binding)
      bytes += row.summary.buffer.size;
  }
  return bytes;
}

struct NextSteps {
  std::string purpose;
  std::vector<std::string> commands;
};

NextSteps StepsToDigInto(const OutputPair& pair, const OutputSides& sides, Tolerance tolerance) {
  if (!pair.is_whole()) {
    NextSteps steps{"to see what each run dispatched there"};
    for (const OutputSide& side : sides) {
      steps.commands.push_back(fmt::format("shaderlog dispatches --run {} --dispatch {}",
                                           Split(side.operand, '@')[0],
                                           pair.place + side.frame.value_or(FrameSummary()).first_dispatch));
    }
    return steps;
  }
  const uint64_t bytes =
      std::max(WatchedBytesUpTo(sides[0], *pair.rows[0]), WatchedBytesUpTo(sides[1], *pair.rows[1]));
  const bool can_watch = bytes <= kMaxLogCapacity && pair.rows[0]->summary.type == pair.rows[1]->summary.type;
  const OutputSummary& summary = pair.any().summary;
  std::string probe = !can_watch
                          ? "--trace"
                          : fmt::format("--watch {}.{}={} --watch-every dispatch", summary.descriptor.set,
                                        summary.descriptor.binding, WatchLayoutFor(summary));
  if (can_watch && bytes > AgentOptions::kDefaultBufferBytes)
    probe += fmt::format(" --buffer-size {}M", (bytes + kMiB - 1) / kMiB);

  NextSteps steps{can_watch ? "to find the first value that differs, which diff calls a thread"
                            : "to find where the dispatch's first invocation goes another way"};
  std::string diff = "shaderlog diff";
  for (const size_t side : {0, 1}) {
    const std::optional<FrameSummary>& frame = sides[side].frame;
    steps.commands.push_back(sides[side].run.RunAgain(
        frame ? fmt::format("-q --frame {} {}", frame->frame, probe)
              : fmt::format("-q --dispatch {} {}", pair.rows[side]->dispatch(), probe)));
    diff += (side == 0 ? " previous" : " last") + (frame ? "@" + IdText(frame->frame) : "");
  }
  if (steps.commands[0] == steps.commands[1])
    steps.purpose += " (give each run the build and settings that it had)";
  if (tolerance.absolute != 0) diff += fmt::format(" --tolerance {}", tolerance.absolute);
  if (tolerance.ulps != 0) diff += fmt::format(" --ulps {}", tolerance.ulps);
  steps.commands.push_back(std::move(diff));
  return steps;
}

RawJson OutputPairAsJson(const OutputPair& pair, const OutputSides& sides) {
  const OutputSummary& summary = pair.any().summary;
  JsonObject object;
  object.Add("dispatch", pair.any().dispatch());
  if (sides[0].frame) object.Add("place", pair.place);
  object.Add("buffer", summary.buffer.number).AddUnlessEmpty("name", summary.buffer.name);
  object.Add("set", summary.descriptor.set).Add("binding", summary.descriptor.binding);
  object.AddUnlessEmpty("element", summary.descriptor.element);
  object.Add("difference", kDifferenceNames[pair.is_whole() ? Difference::kValue : Difference::kMissing]);
  if (pair.rows[0] != nullptr) object.Add("a", pair.rows[0]->AsJson());
  if (pair.rows[1] != nullptr) object.Add("b", pair.rows[1]->AsJson());
  object.AddUnlessEmpty("values", pair.fields);
  return object.Finish();
}

std::vector<std::vector<std::string>> TableOfPair(const OutputPair& pair) {
  std::vector<std::vector<std::string>> table;
  const auto add = [&](std::string_view name, const auto& text_of) {
    const auto cell = [&](const OutputRow* row) { return row != nullptr ? text_of(*row) : std::string(); };
    const std::string a = cell(pair.rows[0]), b = cell(pair.rows[1]);
    // The marks of `diff --side-by-side`.
    const bool differs = std::ranges::count(pair.fields, name) != 0;
    const char* mark = pair.rows[0] == nullptr ? ">" : pair.rows[1] == nullptr ? "<" : differs ? "|" : " ";
    if (!a.empty() || !b.empty()) table.push_back({std::string(name), a, mark, b});
  };
  add("writer", [](const OutputRow& row) { return row.DescribeWriter(); });
  for (const std::string_view name :
       {"type", "values", "min", "max", "mean", "signed_mean", "nan", "inf", "hash"})
    add(name, [&](const OutputRow& row) { return row.FieldText(name); });
  return table;
}

void DescribeOutputTotals(const OutputTotals& totals, const OutputSides& sides, Tolerance tolerance,
                          OutputComparison& described) {
  const std::string outputs = Counted(totals.outputs, "output"),
                    dispatches = Counted(totals.places.size(), "dispatch");
  JsonObject object;
  object.Add("compared", totals.outputs).Add("differing", totals.differing);
  object.Add("dispatches", totals.places.size()).Add("differing_dispatches", totals.differing_places.size());
  object.Add("within_tolerance", totals.within_tolerance);
  if (const auto& pair = totals.first) {
    described.first = OutputPairAsJson(*pair, sides);
    described.heading = fmt::format("first output that differs: dispatch {}, {}", pair->any().dispatch(),
                                    Printable(pair->any().DescribeBuffer()));
    if (!pair->is_whole())
      described.heading +=
          fmt::format(", which only run {} has", sides[pair->rows[0] != nullptr ? 0 : 1].operand);
    described.table = TableOfPair(*pair);
    described.text = fmt::format("{} of {} {}, in {} of {}\n", Grouped(totals.differing), outputs,
                                 totals.differing == 1 ? "differs" : "differ",
                                 Grouped(totals.differing_places.size()), dispatches);
    const NextSteps next = StepsToDigInto(*pair, sides, tolerance);
    described.text += fmt::format("\n{}:\n  {}\n", next.purpose, Join(next.commands, "\n  "));
    object.Add("first", *described.first).Add("next", next.commands);
  } else {
    described.text = fmt::format("no difference among {} of {}\n", outputs, dispatches);
    if (totals.within_tolerance != 0) {
      described.text += fmt::format(
          "{} other bits, but summaries within the tolerance; a few stray values could hide there\n",
          totals.within_tolerance == 1 ? "1 has" : Grouped(totals.within_tolerance) + " have");
    }
  }
  object.AddUnlessEmpty("not_compared", described.not_compared);
  described.json = object.Finish();
}

}  // namespace

void CompareOutputs(client::Client& client, std::vector<FilterTerm> filter, Tolerance tolerance,
                    DiffReport& report) {
  std::erase_if(filter, [](const FilterTerm& term) { return term.name == "run"; });
  OutputSides sides;
  for (const size_t i : {0, 1}) {
    OutputSide& side = sides[i];
    side.operand = IdText(report.runs[i]);
    side.run = OutputsOfRun::Find(client, report.runs[i]);
    if (!side.run.has_any) continue;
    std::vector<FilterTerm> own = filter;
    own.push_back({"run", side.operand});
    if (!report.frames.empty()) {
      side.frame = report.frames.at(i);
      own.push_back({"frame", IdText(side.frame->frame)});
      side.operand += "@" + own.back().value;
    }
    side.omissions = ForEachOutput(client, own, [&](OutputRow row) { side.rows.push_back(std::move(row)); });
  }
  const auto is_empty = [](const OutputSide& side) { return side.rows.empty() && side.omissions.empty(); };
  if (std::ranges::all_of(sides, is_empty)) return;
  if (const auto lacking =
          std::ranges::find(sides, false, [](const OutputSide& side) { return side.run.has_any; });
      lacking != sides.end()) {
    report.caveats.push_back(
        fmt::format("run {} has no outputs to compare with the other's; capture it with "
                    "--outputs, or leave them out with --level debug",
                    lacking->operand));
    return;
  }

  OutputComparison& described = report.outputs.emplace();
  const bool omit_alike =
      std::ranges::equal(sides[0].omissions, sides[1].omissions, {}, DescribeOmission, DescribeOmission);
  for (const OutputSide& side : std::span(sides).first(omit_alike ? 1 : 2)) {
    for (const auto& omission : side.omissions)
      described.not_compared.push_back((omit_alike ? "" : "run " + side.operand + ": ") +
                                       DescribeOmission(omission));
  }
  const OutputTotals totals = CompareAllOutputs(sides, tolerance);
  DescribeOutputTotals(totals, sides, tolerance, described);
  // A row that is missing may only have been left out, but a value that differs does so whatever was.
  const bool is_certain = report.first || (totals.first && totals.first->is_whole());
  if (!is_certain && !described.not_compared.empty())
    report.caveats.emplace_back(
        "some outputs weren't summarised; --stage, --shader or --dispatch can keep to the others");
}

}  // namespace shaderlog::cli
