#include "viewer-cli/launch/triage.h"

#include <algorithm>
#include <numeric>

#include "lib/base/byte_order_mark.h"
#include "lib/base/file.h"
#include "lib/client/findings.h"
#include "viewer-cli/render/findings_report.h"
#include "viewer-cli/render/output.h"

namespace shaderlog::cli {

void SuppressionFiles::Add(const std::string& path) {
  constexpr size_t kMaxFileBytes = 4 << 20;
  try {
    const std::string text = ReadFile(path, kMaxFileBytes);
    for (Suppression& entry : ParseSuppressions(WithoutByteOrderMark(text))) {
      places_.push_back(fmt::format("{}:{}", path, entry.line));
      entries_.push_back(std::move(entry));
    }
    Text();
  } catch (const UsageError& error) {
    Fail<UsageError>("{}: {}", path, error.what());
  } catch (const Error& error) {
    Fail<UsageError>("{}", error.what());
  }
  paths_.push_back(path);
}

void SuppressionFiles::PrintOutcome(std::span<const Run> runs) const {
  std::vector<uint64_t> counts(entries_.size());
  const std::string text = Text();
  for (const Run& run : runs) {
    if (run.identity.suppressions != text) continue;
    const std::vector<uint64_t>& of_run = run.counters.suppressed;
    for (size_t entry = 0; entry < std::min(counts.size(), of_run.size()); ++entry)
      counts[entry] += of_run[entry];
  }
  if (const uint64_t dropped = std::accumulate(counts.begin(), counts.end(), uint64_t{0}))
    PrintNotice(fmt::format("--suppress dropped {}", Counted(dropped, "finding")));
  for (size_t entry = 0; entry < counts.size(); ++entry) {
    if (counts[entry] == 0)
      PrintNotice(fmt::format("--suppress: {} matched nothing: {}", places_[entry], entries_[entry].Text()));
  }
}

Triage::Triage(client::Client& client, std::span<const Run> runs) {
  std::vector<Run> with_findings;
  for (const Run& run : runs) {
    if (run.identity.checks && ChecksOf(run).empty()) continue;
    is_checked_ |= !ChecksOf(run).empty();
    for (const client::RunContents& contents :
         client::AllRunContents(client, FilterForRuns(std::span(&run, 1)))) {
      coverage_.Add(contents);
      const std::vector<client::SiteFindings> sites = client::GatherFindings(client, contents, {});
      if (!sites.empty()) with_findings.push_back(run);
      for (const client::SiteFindings& findings : sites) {
        const Level level = contents.definitions.site(findings.site).level;
        const std::string prefix =
            runs.size() == 1 ? "" : fmt::format("run {}: ", static_cast<uint64_t>(run.id));
        lines_.emplace_back(level, prefix + DescribeFindings(findings, contents.definitions));
        faults_ += level >= Level::kWarn ? 1 : 0;
      }
    }
  }
  std::ranges::stable_sort(lines_, std::greater(), &std::pair<Level, std::string>::first);
  runs_flag_ = DescribeFilter(FilterForRuns(with_findings));
}

void Triage::PrintSites() const {
  constexpr size_t kMaxLines = 100;
  if (lines_.empty()) return;
  PrintNotice(fmt::format("{} with findings{}; 'shaderlog findings {}' lists {}",
                          Counted(lines_.size(), "site"),
                          lines_.size() > kMaxLines ? fmt::format(", of which {} follow", kMaxLines) : "",
                          runs_flag_, lines_.size() == 1 ? "it" : "them"));
  for (const auto& [level, line] : std::span(lines_).first(std::min(lines_.size(), kMaxLines)))
    PrintNotice("  " + line);
}

}  // namespace shaderlog::cli
