#include "daemon/query/run_scan.h"

#include <algorithm>

#include "lib/filter/selection.h"

namespace shaderlog::daemon {
namespace {

// Returns the origin of the oldest record that is still stored, if that can be read.
std::optional<Origin> OldestOrigin(RunReader reader) {
  const std::vector<BlockRef> blocks = reader.FindBlocks({.limit = 1});
  if (blocks.empty()) return std::nullopt;
  try {
    const auto first_row = [](const Batch&) { return std::vector<Row>{0}; };
    return reader.ReadRecords(blocks.front(), Detail::kIds, first_row).records->batch.sections.front().origin;
  } catch (const Error&) {
    return std::nullopt;
  }
}

// Whether the filter admits any work at or before `origin`.
bool ReachesBackTo(const Filter& filter, const Origin& origin) {
  const auto reaches = [](const std::vector<Interval>& wanted, std::optional<uint64_t> number) {
    return wanted.empty() || std::ranges::min(wanted, {}, &Interval::first).first <= number.value_or(kAbsent);
  };
  return reaches(filter.dispatches, origin.dispatch) && reaches(filter.submits, origin.submit) &&
         reaches(filter.frames, origin.frame) && filter.since.value_or(0) <= origin.time;
}

}  // namespace

RunScan::RunScan(QueryContext& context, const Criteria& criteria, RunPointer stored, Interval positions)
    : context_(context),
      criteria_(criteria),
      reader_(context.store(), std::move(stored)),
      positions_(positions),
      filter_(criteria.filter()) {
  const auto only = [](std::optional<uint64_t> last) {
    return last ? Interval{*last, *last} : kEmptyInterval;
  };
  if (filter_.last_dispatch) filter_.dispatches.push_back(only(reader_.stored().last_logging_dispatch));
  if (filter_.last_frame) filter_.frames.push_back(only(FindLastLoggingFrame()));
}

std::vector<BlockRef> RunScan::FindRecords() { return SearchRecords({}); }

std::vector<BlockRef> RunScan::FindRecordsOfFrame(uint64_t frame) {
  return SearchRecords({.constraints = {{Field::kFrame, {{frame, frame}}}}});
}

std::vector<BlockRef> RunScan::FindRecords(const KeyRange& last_keys, uint64_t limit) {
  return SearchRecords({.limit = limit, .last_keys = last_keys});
}

std::vector<BlockRef> RunScan::SearchRecords(BlockSearch search) {
  if (stored().kept() == 0 || stored().last_evicted() >= positions_.last) return {};
  search.positions = positions_;
  std::ranges::move(RecordConstraints(filter_), std::back_inserter(search.constraints));
  // Finding the sites takes a walk over them all, which isn't worth it for the few new records of a tail.
  const size_t sites = definitions().sites().size();
  if (positions_.last - positions_.first >= sites)
    std::ranges::move(SiteConstraints(filter_, definitions()), std::back_inserter(search.constraints));
  return reader_.FindBlocks(std::move(search));
}

std::vector<BlockRef> RunScan::FindCommands() const {
  return reader_.FindBlocks({BlockKind::kCommands, {}, OriginConstraints(filter_)});
}

template <typename Read>
auto RunScan::ReadOrReport(const BlockRef& block, std::string_view noun, const Read& read)
    -> decltype(read()) {
  context_.CheckCancelled();
  const auto id = static_cast<uint64_t>(run().id);
  try {
    return read();
  } catch (const Evicted&) {
    context_.SendNotice(
        {"eviction",
         fmt::format("some {}s of run {} were evicted or deleted while they were being read", noun, id)});
  } catch (const Error& error) {
    context_.SendNotice({"damage", fmt::format("skipped a damaged block of {} in run {}: {}",
                                               Counted(block.rows, noun), id, error.what())});
  }
  return {};
}

// Frames rise with submits, so the block with the highest submit has the last frame. A record that has no
// submit hides its block's highest one, so all such blocks are read too.
std::optional<uint64_t> RunScan::FindLastLoggingFrame() {
  const Constraint has_frame{Field::kFrame, {{0, std::numeric_limits<int64_t>::max()}}};
  std::vector<BlockRef> blocks =
      reader_.FindBlocks({.constraints = {has_frame}, .last_keys = KeyRange{Order::kTime, {kAbsent}}});
  SortKey highest_submit = kHighestKey;
  highest_submit[0] = kAbsent - 1;
  std::ranges::copy(reader_.FindBlocks({.limit = 1, .last_keys = KeyRange{Order::kTime, {}, highest_submit}}),
                    std::back_inserter(blocks));

  std::optional<uint64_t> last;
  const auto note_frames = [&](const Batch& batch) {
    for (const Section& section : batch.sections) last = std::max(last, section.origin.frame);
    return std::vector<Row>();
  };
  for (const BlockRef& block : blocks)
    ReadOrReport(block, "record", [&] { return reader_.ReadRecords(block, Detail::kIds, note_frames); });
  return last;
}

Selection RunScan::Select(const BlockRef& block, Detail detail) {
  return ReadOrReport(block, "record", [&] { return SelectOrThrow(block, detail); });
}

Selection RunScan::SelectOrThrow(const BlockRef& block, Detail detail) {
  const Interval held = block.bounds[Field::kPosition];
  const bool is_clipped = held.first < positions_.first || held.last > positions_.last;
  if (is_clipped) detail = std::max(detail, Detail::kPositions);
  if (filter_.TestsValues()) detail = Detail::kValues;

  Selection selection = reader_.ReadRecords(
      block, detail, [&](const Batch& batch) { return SelectRows(filter_, definitions(), batch); });
  if (selection.rows.empty()) return selection;
  const PlacedBatch& records = *selection.records;
  if (is_clipped)
    std::erase_if(selection.rows, [&](Row row) { return !positions_.Contains(records.positions[row]); });
  criteria_.TestValues(definitions(), records.batch, selection.rows);
  return selection;
}

std::vector<Command> RunScan::ReadCommands(const BlockRef& block) {
  return ReadOrReport(block, "command", [&] { return reader_.ReadCommands(block); });
}

void RunScan::ReportEviction() {
  const RunPointer now = context_.store().runs().Find(run().id);
  if (!now || now->run.evicted == 0 || now->last_evicted() < std::max<uint64_t>(positions_.first, 1)) return;
  const std::optional<Origin> oldest = OldestOrigin({context_.store(), now});
  if (oldest && !ReachesBackTo(filter_, *oldest)) return;

  std::string text =
      fmt::format("part of the requested range of run {} was evicted", static_cast<uint64_t>(run().id));
  if (now->kept() == 0) text += "; none of the run's records is left";
  if (oldest && oldest->dispatch)
    text += fmt::format("; what is left starts in dispatch {}", *oldest->dispatch);
  context_.SendNotice({"eviction", text});
}

}  // namespace shaderlog::daemon
