#include "viewer-cli/render/live_printer.h"

#include <algorithm>
#include <utility>

#include "lib/record/output_summary.h"

namespace shaderlog::cli {
namespace {

// Half of the promised second is left for the daemon, and for the terminal's own buffer.
constexpr auto kMaxTerminalLag = std::chrono::milliseconds(500);
constexpr auto kMaxPipeLag = std::chrono::milliseconds(1000);
// A write this small returns soon even if the reader is very slow, so the lag is noticed early.
constexpr size_t kPacedBytes = 4 << 10;
// The daemon says when it has sent all that it has, which flushes the printer. If it pauses for this long
// without saying so, the printer is flushed too.
constexpr auto kMaxPause = std::chrono::milliseconds(2);

bool MaySkip(const Output& out, LivePrinter::Skipping skipping) {
  if (out.kind() == Output::Kind::kFile) return false;
  return out.kind() == Output::Kind::kTerminal ? skipping.on_terminal : skipping.on_pipe;
}

// Returns whether `run` sums up the site's records at its end, and so shows few or none as they come.
bool IsSummedUp(const Site& site) { return site.check() || IsOutputSite(site); }

Records Subset(const Records& records, std::span<const Row> rows) {
  BatchBuilder builder;
  builder.AppendRows(RowIndex(records.batch), rows);
  Records subset{.run = records.run, .batch = builder.Take()};
  for (const Row row : rows.first(subset.batch.size())) subset.positions.push_back(records.positions[row]);
  return subset;
}

}  // namespace

LivePrinter::LivePrinter(client::Subscription& subscription, Output& out, const RecordStyle& style,
                         Skipping skipping)
    : subscription_(subscription),
      out_(out),
      printer_(out, style),
      may_skip_(MaySkip(out, skipping)),
      may_skip_errors_(skipping.of_errors) {
  out_.Flush();
}

std::optional<Reply> LivePrinter::Receive(int wake, Clock::time_point deadline) {
  const Clock::duration patience = printer_.is_formatting() ? kMaxPause : Clock::duration{};
  std::optional<Reply> reply = subscription_.Receive(Clock::now() + patience, wake);
  if (!reply) {
    if (printer_.is_formatting()) printer_.Flush();
    if (has_caught_up_ && out_.kind() == Output::Kind::kTerminal) lag_ = {};
    reply = subscription_.Receive(deadline, wake);
    if (out_.kind() == Output::Kind::kTerminal) paced_ = Clock::now();
  }
  if (reply) Print(*reply);
  return reply;
}

std::optional<Reply> LivePrinter::Next() {
  std::optional<Reply> reply = subscription_.Next();
  if (reply) Print(*reply);
  return reply;
}

void LivePrinter::Print(Reply& reply) {
  printer_.UseStore(subscription_.store());
  has_caught_up_ = std::holds_alternative<Position>(reply);
  if (const auto* count = std::get_if<Count>(&reply)) {
    skipped_ += count->records;
    skip_had_errors_ |= count->records != 0 && !subscription_.keeps_errors();
    return EndSkip();
  }
  if (is_skipping_ && !subscription_.is_skipping()) {
    EndSkip();
    PrintNotice("the daemon went away during a skip, so more lines may have been skipped");
  }
  auto* records = std::get_if<Records>(&reply);
  if (const auto* run = std::get_if<Run>(&reply); run && thins_findings_) NoteRun(*run);
  if (records == nullptr) return printer_.Print(reply);
  if (!thins_findings_) return PrintRecords(std::move(*records));
  const Definitions& definitions = printer_.DefinitionsOf(records->run);
  const auto is_summed_up = [&](const ValueTable& table) { return IsSummedUp(definitions.site(table.site)); };
  if (std::ranges::any_of(records->batch.tables, is_summed_up)) return PrintRecords(Thinned(*records));
  PrintRecords(std::move(*records));
}

void LivePrinter::NoteRun(const Run& run) {
  ShownFindings& shown = shown_findings_[run.id];
  shown.limit = out_.kind() == Output::Kind::kTerminal ? 1 : run.identity.max_findings;
  const uint64_t request = run.filter_changes.empty() ? 0 : run.filter_changes.back().request;
  if (std::exchange(shown.filter_request, request) != request) shown.counts.clear();
}

Records LivePrinter::Thinned(const Records& records) {
  const Batch& batch = records.batch;
  ShownFindings& shown = shown_findings_[records.run];
  std::vector<Row> rows;
  for (Row row = 0; row < batch.size(); ++row) {
    const Site& site = printer_.DefinitionsOf(records.run).site(batch.tables[batch.table_of_row[row]].site);
    if (!IsSummedUp(site) || (site.check() && shown.counts[site.id]++ < shown.limit)) rows.push_back(row);
  }
  return Subset(records, rows);
}

void LivePrinter::PrintRecords(Records records) {
  if (records.batch.size() == 0) return;
  if (!may_skip_) {
    printer_.Print(std::move(records));
    return out_.Flush();
  }
  if (is_skipping_) return Drop(records, 0);
  const Row shown = printer_.PrintWhile(records, [this] { return Pace(kPacedBytes); });
  if (Pace(0) && shown == records.batch.size()) return;
  is_skipping_ = true;
  lag_ = {};
  subscription_.Skip();
  Drop(records, shown);
}

// Of the rows from `first` on, it prints the errors, holds back the last few, and counts the others.
void LivePrinter::Drop(const Records& records, Row first) {
  const Batch& batch = records.batch;
  std::vector<bool> table_has_errors;
  table_has_errors.reserve(batch.tables.size());
  for (const ValueTable& table : batch.tables)
    table_has_errors.push_back(printer_.DefinitionsOf(records.run).site(table.site).level >= Level::kError);
  const auto is_error = [&](Row row) -> bool { return table_has_errors[batch.table_of_row[row]]; };

  bool prints_errors = Pace(0) || !may_skip_errors_;
  std::vector<Row> rows;
  for (Row row = first; row < batch.size(); ++row) {
    if (batch.size() - row <= kLinesAfterSkip || (prints_errors && is_error(row))) {
      rows.push_back(row);
    } else {
      ++skipped_;
      skip_had_errors_ |= is_error(row);
    }
  }
  for (std::span<const Row> rest = rows; !rest.empty();) {
    printer_.PrintWhile(Subset(records, rest), [&] {
      const Row row = rest.front();
      rest = rest.subspan(1);
      if (prints_errors && is_error(row)) {
        skipped_ += std::exchange(newest_, {}).size();  // They would be out of order.
        prints_errors = Pace(0) || !may_skip_errors_;
        return true;
      }
      skip_had_errors_ |= is_error(row);
      newest_.push_back(std::exchange(out_.text(), {}));
      if (newest_.size() > kLinesAfterSkip) {
        newest_.pop_front();
        ++skipped_;
      }
      return true;
    });
  }
}

void LivePrinter::EndSkip() {
  printer_.Flush();
  if (skipped_ != 0) {
    has_skipped_ = true;
    PrintNotice(fmt::format("skipped {} to keep up{}; 'shaderlog query' or --no-skip shows every one",
                            Counted(skipped_, "line"), skip_had_errors_ ? ", which may include errors" : ""));
  }
  for (const std::string& line : std::exchange(newest_, {})) out_.text() += line;
  is_skipping_ = skip_had_errors_ = false;
  skipped_ = 0;
  Pace(0);
  // What comes next was committed during the skip, but must get its turn.
  lag_ = std::min<Clock::duration>(lag_, kMaxTerminalLag / 2);
}

bool LivePrinter::Pace(size_t enough_bytes) {
  if (out_.text().size() < enough_bytes) return true;
  const Clock::time_point start = Clock::now();
  out_.Flush();
  const Clock::time_point last = std::exchange(paced_, Clock::now());
  if (!may_skip_) return true;
  if (out_.kind() == Output::Kind::kTerminal) {
    lag_ += paced_ - last;
    return lag_ <= kMaxTerminalLag;
  }
  lag_ = std::max(lag_ - (start - last), Clock::duration{}) + (paced_ - start);
  return lag_ <= kMaxPipeLag;
}

}  // namespace shaderlog::cli
