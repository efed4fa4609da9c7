#include "viewer-cli/forward/feed.h"

#include <algorithm>

#include "lib/filter/selection.h"
#include "viewer-cli/render/output.h"
#include "viewer-cli/render/run_notices.h"

namespace shaderlog::cli {
namespace {

constexpr std::string_view kRewound = "the store has gone back to before the cursor";

uint64_t IdOf(const Run& run) { return static_cast<uint64_t>(run.id); }

std::string DescribeRecordFilter(std::vector<FilterTerm> terms) {
  std::erase_if(terms, [](const FilterTerm& term) { return term.name == "run"; });
  return DescribeFilter(terms);
}

void PrintRemovedRuns(Interval ids, std::span<const Interval> wanted) {
  const auto overlaps = [&](Interval some) { return some.first <= ids.last && some.last >= ids.first; };
  if (ids.first > ids.last || (!wanted.empty() && std::ranges::none_of(wanted, overlaps))) return;
  PrintNotice(ids.first == ids.last
                  ? fmt::format("run {} was deleted or evicted before the cursor reached it", ids.first)
                  : fmt::format("runs {}..{} were deleted or evicted before the cursor reached them",
                                ids.first, ids.last));
}

void PrintShortfall(const Run& run, const Forwarding& forwarding) {
  const uint64_t held = *forwarding.records;
  if (forwarding.filter.empty() && held < run.records) {
    PrintNotice(fmt::format("run {}: the server lacks {} of its {}, which left the store or couldn't be read",
                            IdOf(run), Grouped(run.records - held), Counted(run.records, "record")));
  } else if (!forwarding.filter.empty() && run.evicted != 0) {
    PrintNotice(fmt::format("run {}: the server may lack matches among the {} that left the store", IdOf(run),
                            Counted(run.evicted, "record")));
  }
}

}  // namespace

Feed::Feed(const ForwardOptions& options, uint64_t id, Client& daemon, ClickHouse& server, CursorFile& file,
           FeedTotals& totals)
    : options_(options),
      wanted_runs_(Filter::Parse(options.filter).runs),
      record_filter_(DescribeRecordFilter(options.filter)),
      daemon_(daemon),
      file_(file),
      totals_(totals),
      tables_(server, options.database, daemon.store()),
      cursor_(file.saved()) {
  const uint64_t old_id = cursor_.feed;
  const uint64_t old_store = cursor_.store;
  cursor_.feed = id;
  cursor_.store = daemon.store();
  if (old_id == 0) return;
  if (old_id != id) {
    StartOver("the cursor was for another destination or filter");
  } else if (old_store != daemon.store()) {
    StartOver("the daemon has another store than the cursor was for");
  }
}

// Runs are listed before their records are read, and sent afterwards, so a run's row never counts records
// that are still to come.
void Feed::CatchUp() {
  const Runs before = ListRuns();
  if (before == forwarded_) return;
  AbandonRemovedRuns(before);
  std::optional<std::string_view> problem = FindCursorProblem(before);
  if (!problem && !SendRecords()) problem = kRewound;
  if (problem) {
    StartOver(*problem);
    return CatchUp();  // This recurses only once, since a cursor at the start always fits.
  }
  PrintMissedRuns(before);
  SendRuns(before, ListRuns());
  file_.Save(cursor_);
  forwarded_ = before;
}

std::optional<std::string_view> Feed::FindCursorProblem(const Runs& listed) {
  const auto last = listed.find(cursor_.last_run);
  if (last != listed.end() && RunUuid::Of(last->second.identity) != cursor_.last_run_uuid) return kRewound;
  if (cursor_.last_record.position != 0 && !tables_.Holds(cursor_.last_record))
    return "the server no longer has the last record that it took";
  return std::nullopt;
}

void Feed::StartOver(std::string_view reason) {
  PrintNotice(fmt::format("{}; going through the store from its start, for what the server lacks", reason));
  cursor_ = {.feed = cursor_.feed, .store = cursor_.store, .open_runs = cursor_.open_runs};
  file_.Save(cursor_);
  forwarded_.reset();
  tables_.Forget();
}

Feed::Runs Feed::ListRuns() {
  uint64_t first = cursor_.last_run;
  if (!cursor_.open_runs.empty()) first = std::min(first, cursor_.open_runs.begin()->first);
  Runs runs;
  for (Run& run : daemon_.Ask<Run>(ListRequest{ListRequest::kRuns, {{"run", fmt::format("{}..", first)}}}))
    runs.emplace(IdOf(run), std::move(run));
  return runs;
}

bool Feed::SendRecords() {
  std::map<RunId, std::pair<Run, Definitions>> sources;
  const uint64_t start = cursor_.position;
  uint64_t end = start;
  bool is_rewound = false;
  daemon_.Send(TailRequest{.filter = options_.filter, .after = start});
  daemon_.Send(TailControl::kFinish);
  while (const std::optional<Reply> reply = daemon_.Next()) {
    if (const auto* run = std::get_if<Run>(&*reply)) {
      sources[run->id].first = *run;
    } else if (const auto* added = std::get_if<RunDefinitions>(&*reply)) {
      sources[added->run].second.Add(added->list);
    } else if (const auto* records = std::get_if<Records>(&*reply); records != nullptr && !is_rewound) {
      const auto& [source, definitions] = sources[records->run];
      rows_.Add(cursor_.store, source, definitions, *records);
      runs_in_rows_.insert(records->run);
      if (rows_.bytes().size() >= options_.batch_bytes || runs_in_rows_.size() == Tables::kMaxRuns) Flush();
    } else if (const auto* position = std::get_if<Position>(&*reply)) {
      is_rewound |= position->value < start;
      end = position->value;
    }
  }
  Flush();
  cursor_.position = end;
  return !is_rewound;
}

void Feed::Flush() {
  if (rows_.keys().empty()) return;
  const size_t count = rows_.keys().size();
  cursor_.last_record = rows_.keys().back();
  cursor_.position = cursor_.last_record.position;
  tables_.InsertNew(rows_);
  file_.Save(cursor_);
  ++totals_.batches;
  totals_.inserted += rows_.keys().size();
  totals_.found += count - rows_.keys().size();
  rows_.Clear();
  runs_in_rows_.clear();
  ShowUntilNextOutput("forwarded " + Counted(totals_.inserted, "record"));
}

void Feed::AbandonRemovedRuns(const Runs& listed) {
  std::erase_if(cursor_.open_runs, [&](const auto& open) {
    const auto found = listed.find(open.first);
    if (found != listed.end() && RunUuid::Of(found->second.identity) == open.second) return false;
    tables_.AbandonRun(open.second);
    PrintNotice(
        fmt::format("run {} ({}) left the store before its end was forwarded, so its state is 'unknown'",
                    open.first, open.second.Text()));
    return true;
  });
}

void Feed::PrintMissedRuns(const Runs& listed) const {
  uint64_t expected = cursor_.last_run + 1;
  for (auto next = listed.lower_bound(expected); next != listed.end(); ++next) {
    PrintRemovedRuns({expected, next->first - 1}, wanted_runs_);
    expected = next->first + 1;
  }
}

void Feed::SendRuns(const Runs& before, const Runs& after) {
  std::vector<Run> due;
  for (const auto& [id, run] : before) {
    const bool is_unsettled = cursor_.open_runs.contains(id) || id > cursor_.last_run;
    cursor_.open_runs.erase(id);
    if (!is_unsettled || !Passes(wanted_runs_, id)) continue;
    if (run.state == RunState::kRunning) cursor_.open_runs[id] = RunUuid::Of(run.identity);
    if (forwarded_ && forwarded_->contains(id) && forwarded_->at(id) == run) continue;
    // What has left the store since the first listing may have been missed too.
    const auto now = after.find(id);
    due.push_back(run);
    due.back().evicted = now == after.end() ? run.records : std::min(now->second.evicted, run.records);
  }
  for (size_t first = 0; first < due.size(); first += Tables::kMaxRuns)
    SendRunRows(std::span(due).subspan(first, std::min(Tables::kMaxRuns, due.size() - first)));
  if (!before.empty() && before.rbegin()->first > cursor_.last_run) {
    cursor_.last_run = before.rbegin()->first;
    cursor_.last_run_uuid = RunUuid::Of(before.rbegin()->second.identity);
  }
}

void Feed::SendRunRows(std::span<const Run> runs) {
  std::set<RunUuid> ended;
  for (const Run& run : runs) {
    if (run.state != RunState::kRunning) ended.insert(RunUuid::Of(run.identity));
  }
  std::map<RunUuid, uint64_t> counts = tables_.CountRecords(ended);
  std::string rows;
  for (const Run& run : runs) {
    Forwarding forwarding{cursor_.store, record_filter_};
    if (run.state != RunState::kRunning) {
      forwarding.records = counts[RunUuid::Of(run.identity)];
      RunNotices().PrintGaps(run);
      PrintShortfall(run, forwarding);
    }
    AppendRunRow(rows, run, forwarding);
  }
  tables_.InsertRuns(rows);
}

}  // namespace shaderlog::cli
