#include "viewer-cli/commands/diff_reference.h"

#include <unistd.h>

#include <charconv>
#include <cmath>

#include "lib/base/file.h"
#include "lib/base/spelling.h"
#include "lib/client/runs.h"
#include "viewer-cli/common/connect.h"
#include "viewer-cli/reference/report.h"
#include "viewer-cli/render/fields.h"
#include "viewer-cli/render/output.h"

namespace shaderlog::cli {
namespace {

NpyArray ReadReference(const std::string& path) {
  constexpr size_t kMaxReferenceBytes = 2 * kGiB;
  std::string file = ReadFile(path, kMaxReferenceBytes);
  try {
    NpyArray array(std::move(file));
    if (array.size() == 0) Fail("its array is empty");
    return array;
  } catch (const Error& error) {
    Fail("{}: {}", path, error.what());
  }
}

// Throws an error that says why no record had the argument.
[[noreturn]] void FailForNoRecords(Client& client, const std::vector<FilterTerm>& filter,
                                   const std::string& argument) {
  std::set<std::string> names;
  client::ForEachRunContents(client, filter, [&](const client::RunContents& contents) {
    for (const auto& site : contents.definitions.sites()) {
      if (!FindVector(argument, *site).empty()) Fail("no record that the filters select has '{}'", argument);
      for (size_t i = 0; i < site->format.arguments().size(); ++i) names.insert(NameOfArgument(*site, i));
    }
  });
  Fail("--arg: no site has an argument called '{}'; {}", argument,
       SpellingHint(argument, std::vector(names.begin(), names.end()),
                    "'shaderlog sites -o json' lists the arguments"));
}

// Returns the reasons why a record that the shader logged may be absent.
std::vector<std::string> FindCaveats(const Run& run, const ReferenceResult& result) {
  std::vector<std::string> caveats;
  for (const Notice& notice : NoticesOfMissingRecords(run)) caveats.push_back(notice.text);
  if (run.state == RunState::kRunning) {
    caveats.emplace_back("it is still running");
  } else if (!run.has_final_counters || !run.counters.unfinished_submits.empty()) {
    caveats.emplace_back("it was cut short");
  }
  if (const std::string capture = DescribeCapture(run); !capture.empty() && result.missing != 0)
    caveats.push_back(fmt::format("it captured {}; repeat that filter here", capture));
  for (std::string& caveat : caveats)
    caveat = fmt::format("run {}: {}", static_cast<uint64_t>(run.id), caveat);
  return caveats;
}

void PrintReport(const ReferenceReport& report, bool json) {
  try {
    Output(STDOUT_FILENO).Write(json ? report.AsJson().text + '\n' : report.AsText());
  } catch (const OutputClosed&) {
    // The exit status still has the answer.
  }
  const ReferenceResult& result = report.result;
  if (result.first && result.dispatches > 1)
    PrintNotice("each dispatch was compared with the same array; --dispatch chooses one");
  if (result.wrong != 0 && result.repeating != 0) {
    PrintNotice(fmt::format(
        "{} logged '{}' more than once, and each value was compared; --site or --where chooses one",
        Counted(result.repeating, "invocation"), report.argument));
  }
  for (const std::string& caveat : report.caveats) PrintNotice("unsure: " + caveat);
}

}  // namespace

double ParseTolerance(std::string_view text) {
  double tolerance = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), tolerance);
  if (error != std::errc() || end != text.end() || !std::isfinite(tolerance) || tolerance < 0) {
    Fail<UsageError>("'{}' isn't a number of 0 or more, such as 1e-6", text);
  }
  return tolerance;
}

std::vector<Flag> ReferenceDiff::WithFlags(std::vector<Flag> flags) {
  const std::string group = "Against an array, in place of RUN_B";
  flags.push_back({"--reference", "FILE", "A .npy file, indexed by thread or shaped like the grid",
                   [this](const std::string& value) { path_ = value; }, group});
  flags.push_back({"--arg", "NAME", "The argument to compare with it",
                   [this](const std::string& value) { argument_ = value; }, group});
  flags.push_back({"--rtol", "X", "Floats may also differ by this fraction of the array's value",
                   [this](const std::string& value) { relative_tolerance_ = ParseTolerance(value); }, group});
  return flags;
}

bool ReferenceDiff::IsChosen(bool has_second_run) const {
  if (!path_ && (argument_ || relative_tolerance_)) Fail<UsageError>("--arg and --rtol need --reference");
  if (!path_ && !has_second_run)
    Fail<UsageError>("RUN_B or --reference is required; see 'shaderlog diff --help'");
  if (path_ && has_second_run) Fail<UsageError>("--reference takes the place of RUN_B; give only one run");
  if (path_ && !argument_) Fail<UsageError>("--reference needs --arg, to name the argument to compare");
  return path_.has_value();
}

int ReferenceDiff::Execute(const Endpoints& endpoints, const std::vector<FilterTerm>& filter,
                           Tolerance tolerance, bool json) const {
  const NpyArray array = ReadReference(path_.value());
  Client client = ConnectOrLaunch(endpoints);
  QueryRequest request{filter, Order::kThread};
  if (!client::PinLastRun(client, request.filter))
    Fail("there is no run to compare; 'shaderlog run -- PROGRAM' makes one");
  const Run run = client.AskOne<Run>(ListRequest{ListRequest::kRuns, request.filter});

  const Filter parsed = Filter::Parse(filter);
  ReferenceComparison comparison(array, {argument_.value(), tolerance, relative_tolerance_.value_or(0),
                                         !parsed.TestsInvocations() && !parsed.TestsValues()});
  client::ForEachBatch(client, request, [&](const Records& records, const Definitions& definitions) {
    comparison.Add(records.batch, definitions);
  });
  ReferenceReport report{run.id, *path_, *argument_, array.float_bits(), comparison.Finish()};
  if (report.result.invocations == 0) FailForNoRecords(client, request.filter, *argument_);
  report.caveats = FindCaveats(run, report.result);
  if (client.has_had_notices())
    report.caveats.emplace_back("some records in the range are evicted or damaged");
  PrintReport(report, json);
  if (const std::string capture = DescribeCapture(run); !capture.empty() && report.result.missing == 0)
    PrintNotice(fmt::format("run {}: captured {}", static_cast<uint64_t>(run.id), capture));
  return !report.caveats.empty() ? 2 : report.result.first ? 1 : 0;
}

}  // namespace shaderlog::cli
