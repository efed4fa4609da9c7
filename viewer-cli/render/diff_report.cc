#include "viewer-cli/render/diff_report.h"

#include <numeric>

#include "lib/expression/component.h"
#include "viewer-cli/render/analysis_results.h"
#include "viewer-cli/render/listing.h"

namespace shaderlog::cli {
namespace {

constexpr EnumNames<Difference, 3> kPhrases{{"another value", "another branch", "a missing record"}};

// One run's record in a divergence.
class Side {
 public:
  Side(const Definitions& definitions, const LoggedRecord& record)
      : site_(definitions.site(record.site)), words_(record.words) {
    if (words_.size() != site_.words()) Fail("the daemon sent a record that doesn't fit its site");
  }

  std::string Line() const { return fmt::format("{}  {}", PlaceOf(site_), Trim(Message(), "\r\n")); }

  RawJson AsJson() const {
    RawJson arguments;
    AppendJsonArguments(arguments.text, site_.format, words_.subspan(site_.extra_ids.words()));
    JsonObject object;
    AddSite(object, site_);
    object.Add("message", Message()).Add("args", arguments);
    return object.Finish();
  }

  std::string NameOf(size_t component) const { return ComponentsOf(site_).at(component).name; }

  // Returns a component's exact value, since the message may round the difference away.
  std::string ValueOf(size_t component) const {
    const std::vector<NamedComponent> components = ComponentsOf(site_);
    return component < components.size() ? TextOf(components[component].In(words_)) : "absent";
  }

 private:
  std::string Message() const {
    std::string message;
    site_.format.AppendMessage(message, words_.subspan(site_.extra_ids.words()));
    return message;
  }

  const Site& site_;
  std::span<const uint32_t> words_;
};

std::optional<Side> SideOf(const DiffReport& report, size_t run, size_t index) {
  const std::vector<LoggedRecord>& records = report.first->records[run];
  if (index >= records.size()) return std::nullopt;
  return Side(*report.definitions[run], records[index]);
}

uint64_t DifferingInvocations(const Comparison& totals) {
  return std::reduce(totals.differing_invocations.begin(), totals.differing_invocations.end());
}

// Returns "1" for a whole run, or "1@12" for a frame.
std::string OperandOf(const DiffReport& report, size_t side) {
  return IdText(report.runs[side]) +
         (report.frames.empty() ? "" : "@" + IdText(report.frames.at(side).frame));
}

// If frames first differ in a known dispatch, returns how far into the frame that is.
std::optional<uint64_t> PlaceInFrame(const DiffReport& report) {
  return report.frames.empty() ? std::nullopt : report.first->invocation.dispatch;
}

std::optional<uint64_t> DispatchAt(const FrameSummary& frame, uint64_t place) {
  return place < frame.dispatches ? std::optional(frame.first_dispatch + place) : std::nullopt;
}

// Returns the invocation that differs first. Of two frames' dispatches, it has the first's if that exists.
Invocation DifferingInvocation(const DiffReport& report) {
  Invocation invocation = report.first->invocation;
  if (const std::optional<uint64_t> place = PlaceInFrame(report)) {
    invocation.dispatch =
        DispatchAt(report.frames.at(0), *place).value_or(report.frames.at(1).first_dispatch + *place);
  }
  return invocation;
}

std::string DescribePairing(const DiffReport& report, uint64_t place) {
  const auto describe = [&](size_t side) {
    const std::optional<uint64_t> dispatch = DispatchAt(report.frames.at(side), place);
    return fmt::format("{} in run {}", dispatch ? "dispatch " + IdText(*dispatch) : "no dispatch",
                       OperandOf(report, side));
  };
  return fmt::format("place {} in the frame has {}, and {}", place, describe(0), describe(1));
}

RawJson DivergenceAsJson(const DiffReport& report) {
  const Divergence& first = *report.first;
  JsonObject object;
  AddInvocation(object, DifferingInvocation(report));
  object.Add("place", PlaceInFrame(report));
  object.Add("record", first.index).Add("difference", kDifferenceNames[first.difference]);
  const std::array sides{SideOf(report, 0, first.context), SideOf(report, 1, first.context)};
  if (sides[0]) object.Add("a", sides[0]->AsJson());
  if (sides[1]) object.Add("b", sides[1]->AsJson());
  std::vector<std::string> names;
  for (const uint32_t component : first.components) names.push_back(sides[0].value().NameOf(component));
  object.AddUnlessEmpty("values", names);
  return object.Finish();
}

void PrintDivergence(Output& out, const DiffReport& report) {
  const Divergence& first = *report.first;
  out.text() += fmt::format("first difference: {} in {}\n", kPhrases[first.difference],
                            Describe(DifferingInvocation(report)));
  if (const std::optional<uint64_t> place = PlaceInFrame(report))
    out.text() += DescribePairing(report, *place) + '\n';
  out.text() += '\n';
  const std::array titles{"RUN " + OperandOf(report, 0), "RUN " + OperandOf(report, 1)};
  Listing listing(out, {{"RECORD", Column::kNumber}, {titles[0]}, {" "}, {titles[1]}});
  for (size_t i = 0; i <= first.context; ++i) {
    const std::array sides{SideOf(report, 0, i), SideOf(report, 1, i)};
    const auto line = [](const std::optional<Side>& side) { return side ? side->Line() : "(no record)"; };
    // The marks of `diff --side-by-side`.
    const char* mark = i < first.context ? " " : !sides[0] ? ">" : !sides[1] ? "<" : "|";
    listing.Add({std::to_string(first.index - first.context + i), line(sides[0]), mark, line(sides[1])});
  }
  listing.Flush();
  out.text() += '\n';
  for (const uint32_t component : first.components) {
    const Side a = SideOf(report, 0, first.context).value();
    const Side b = SideOf(report, 1, first.context).value();
    out.text() +=
        fmt::format("{} is {} in run {}, and {} in run {}\n", Printable(a.NameOf(component)),
                    a.ValueOf(component), OperandOf(report, 0), b.ValueOf(component), OperandOf(report, 1));
  }
}

RawJson SourceAsJson(const SourceComparison& comparison) {
  JsonObject object;
  object.Add("values", comparison.values);
  if (const auto& first = comparison.first) {
    AddInvocation(object, first->invocation);
    object.AddUnlessEmpty("file", first->source.file).AddUnlessEmpty("line", first->source.line);
    object.AddUnlessEmpty("variable", first->name);
    object.AddUnlessEmpty("a", first->values[0]).AddUnlessEmpty("b", first->values[1]);
  }
  return object.Finish();
}

std::string DescribeSource(const DiffReport& report) {
  const auto& first = report.in_source->first;
  if (!first)
    return fmt::format("in the source, the traces agree on all {} that both have\n",
                       Counted(report.in_source->values, "value"));
  const auto value = [&](size_t side) {
    return first->values[side].empty() ? "not assigned" : first->values[side];
  };
  return fmt::format(
      "\nin the source, the traces part in {}:\n{}:{}  {}\n{} is {} in run {}, and {} in run {}\n",
      Describe(first->invocation, true), Printable(FileName(first->source.file)), first->source.line,
      Printable(first->code), first->name.empty() ? "the condition" : Printable(first->name), value(0),
      OperandOf(report, 0), value(1), OperandOf(report, 1));
}

void PrintOutputComparison(Output& out, const DiffReport& report, const OutputComparison& outputs) {
  if (outputs.first) {
    out.text() += outputs.heading + "\n\n";
    const std::array titles{"RUN " + OperandOf(report, 0), "RUN " + OperandOf(report, 1)};
    Listing listing(out, {{"FIELD"}, {titles[0]}, {" "}, {titles[1]}});
    for (const std::vector<std::string>& cells : outputs.table) listing.Add(cells);
    listing.Flush();
    out.text() += '\n';
  }
  out.text() += outputs.text;
}

}  // namespace

RawJson DiffReport::AsJson() const {
  JsonObject differences;
  for (size_t i = 0; i < totals.differing_invocations.size(); ++i) {
    differences.Add(kDifferenceNames.names[i], totals.differing_invocations[i]);
  }
  JsonObject object;
  object.Add("runs", runs);
  if (!frames.empty()) object.Add("frames", std::array{frames.at(0).frame, frames.at(1).frame});
  object.Add("same", !differs()).Add("dispatches", totals.dispatches);
  object.Add("invocations", totals.invocations).Add("differing_dispatches", totals.differing_dispatches);
  object.Add("differing_invocations", DifferingInvocations(totals)).Add("differences", differences.Finish());
  if (first) object.Add("first", DivergenceAsJson(*this));
  if (!first && outputs) object.Add("first", outputs->first);
  if (outputs) object.Add("outputs", outputs->json);
  if (in_source) object.Add("source", SourceAsJson(*in_source));
  object.AddUnlessEmpty("unsure", caveats);
  return object.Finish();
}

void DiffReport::Print(Output& out) const {
  if (!outputs) return PrintRecords(out);
  if (totals.invocations != 0 || in_source) {
    PrintRecords(out);
    out.text() += '\n';
  }
  PrintOutputComparison(out, *this, *outputs);
}

void DiffReport::PrintRecords(Output& out) const {
  if (!first) {
    if (!in_source || (totals.invocations != 0 && !in_source->first))
      out.text() += fmt::format("no difference among {} in {}\n", Counted(totals.invocations, "invocation"),
                                Counted(totals.dispatches, "dispatch"));
    if (in_source) out.text() += DescribeSource(*this);
    return;
  }
  PrintDivergence(out, *this);
  std::vector<std::string> kinds;
  for (size_t i = 0; i < totals.differing_invocations.size(); ++i) {
    const uint64_t count = totals.differing_invocations[i];
    if (count != 0) kinds.push_back(fmt::format("{} with {}", Grouped(count), kPhrases.names[i]));
  }
  const uint64_t differing = DifferingInvocations(totals);
  out.text() += fmt::format("{} of {} {}, in {} of {}: {}\n", Grouped(differing),
                            Counted(totals.invocations, "invocation"), differing == 1 ? "differs" : "differ",
                            Grouped(totals.differing_dispatches), Counted(totals.dispatches, "dispatch"),
                            Join(kinds, ", "));
  if (in_source) out.text() += DescribeSource(*this);
}

}  // namespace shaderlog::cli
