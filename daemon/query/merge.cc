#include "daemon/query/merge.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "daemon/query/batch_memory.h"
#include "lib/base/assert.h"

namespace shaderlog::daemon {
namespace {

// How many blocks a backward merge lists at first, and how many times as many each time that it runs out.
constexpr size_t kFirstListing = 32;
constexpr size_t kListingGrowth = 8;

SortKey Inverted(SortKey key) {
  for (uint64_t& part : key) part = ~part;
  return key;
}

SortKey KeyOf(Order order, const Section& section, uint64_t invocation, uint64_t position) {
  return MakeKey(order, section.origin.dispatch.value_or(kAbsent), section.origin.submit.value_or(kAbsent),
                 static_cast<uint64_t>(section.stage), invocation, position);
}

// Returns the keys of the first and last rows, if all the rows are in order. It relies on rising positions.
std::optional<std::pair<SortKey, SortKey>> RangeIfSorted(Order order, const PlacedBatch& records) {
  const Batch& batch = records.batch;
  std::optional<std::pair<SortKey, SortKey>> range;
  for (const Section& section : batch.sections) {
    const auto key_at = [&](Row row) {
      return KeyOf(order, section, batch.invocations[row], records.positions[row]);
    };
    const auto invocations = std::span(batch.invocations).subspan(section.begin, section.end - section.begin);
    if (order == Order::kThread && !std::ranges::is_sorted(invocations)) return std::nullopt;
    if (range && key_at(section.begin) < range->second) return std::nullopt;
    range = {range ? range->first : key_at(section.begin), key_at(section.end - 1)};
  }
  return range;
}

void SortTogether(std::vector<SortKey>& keys, std::vector<Row>& rows) {
  std::vector<std::pair<SortKey, Row>> pairs(keys.size());
  for (size_t i = 0; i < keys.size(); ++i) pairs[i] = {keys[i], rows[i]};
  std::ranges::sort(pairs, {}, &std::pair<SortKey, Row>::first);
  for (size_t i = 0; i < keys.size(); ++i) std::tie(keys[i], rows[i]) = pairs[i];
}

// Sorts the selection's rows, and returns their keys. Most are in order already, which one pass finds out.
std::vector<SortKey> SortRows(Order order, Selection& selection) {
  const auto& [batch, positions] = *selection.records;
  std::vector<SortKey> keys;
  keys.reserve(selection.rows.size());
  bool is_sorted = true;
  auto row = selection.rows.begin();
  for (const Section& section : batch.sections) {
    const auto end = std::lower_bound(row, selection.rows.end(), section.end);
    // A section's keys differ only in their last two parts.
    const SortKey shared = KeyOf(order, section, 0, 0);
    const size_t first = keys.size();
    for (std::pair<uint64_t, uint64_t> last; row != end; ++row) {
      const std::pair own(order == Order::kThread ? batch.invocations[*row] : 0, positions[*row]);
      is_sorted &= std::exchange(last, own) <= own;
      keys.emplace_back() = {shared[0], shared[1], shared[2], own.first, own.second};
    }
    if (first != 0 && first != keys.size()) is_sorted &= keys[first - 1] < keys[first];
  }
  if (!is_sorted) SortTogether(keys, selection.rows);
  return keys;
}

}  // namespace

// The sorted matches of an open block. Over the budget, it holds only the next few.
struct Merge::Slice {
  std::shared_ptr<const PlacedBatch> records;
  RowIndex index{records->batch};
  std::vector<Row> rows;
  std::vector<SortKey> keys;
  size_t done = 0;
  std::optional<SortKey> rest;  // Where the block's next slice starts.

  size_t Memory() const {
    return MemoryOf(records->batch) + keys.capacity() * (sizeof(SortKey) + sizeof(Row));
  }
};

// A block that still has matches to give. It has a slice only while it is open.
struct Merge::Source {
  RunScan* scan = nullptr;
  BlockRef block;
  SortKey next{};              // Nothing still to come from it sorts before this.
  std::optional<size_t> turn;  // Its index among the blocks of `read_ahead_`, if it is one of them.
  std::unique_ptr<Slice> slice;
  // If it isn't 0, the source stands for all the scan's blocks from here on, and this many are listed next.
  size_t to_list = 0;
};

Merge::Merge(Order order, const SortKey& from, size_t budget) : order_(order), from_(from), budget_(budget) {}

Merge::~Merge() = default;

void Merge::Add(RunScan& scan) {
  ++scans_;
  // The catalog keeps no keys for the order by position, since a scan's own positions narrow that search.
  if (order_ == Order::kPosition) return AddBlocks(scan, scan.FindRecords());
  if (backwards_) return AddLast(scan, kHighestKey, kFirstListing);
  AddBlocks(scan, from_ == SortKey{} ? scan.FindRecords() : scan.FindRecords({order_, from_}));
}

// Adds the `count` blocks that end last, of those that end no later than `last`.
void Merge::AddLast(RunScan& scan, const SortKey& last, size_t count) {
  std::vector<BlockRef> blocks = scan.FindRecords({.order = order_, .last = last}, count + 1);
  if (blocks.size() > count) {
    Push(std::make_unique<Source>(
        Source{.scan = &scan, .next = StartOf(blocks.back()), .to_list = count * kListingGrowth}));
    blocks.pop_back();
  }
  AddBlocks(scan, std::move(blocks));
}

void Merge::AddBlocks(RunScan& scan, std::vector<BlockRef> blocks) {
  if (read_ahead_) {
    for (const std::unique_ptr<Source>& source : heap_) source->turn.reset();
    read_ahead_.reset();
  }
  std::ranges::stable_sort(blocks, {}, [&](const BlockRef& block) { return StartOf(block); });
  for (size_t turn = 0; turn < blocks.size(); ++turn)
    Push(std::make_unique<Source>(Source{&scan, blocks[turn], StartOf(blocks[turn]), turn}));
  if (scans_ == 1) read_ahead_.emplace(scan, std::move(blocks), detail(), budget_);
}

SortKey Merge::StartOf(const BlockRef& block) const {
  return backwards_ ? Inverted(LastKey(order_, block.bounds))
                    : std::max(from_, FirstKey(order_, block.bounds));
}

Selection Merge::Select(const Source& source) {
  return read_ahead_ && source.turn ? read_ahead_->Take(*source.turn)
                                    : source.scan->Select(source.block, detail());
}

std::optional<Stretch> Merge::Next() {
  if (current_) Advance(std::move(current_));
  whole_.reset();
  while (!heap_.empty() && !heap_.front()->slice) {
    std::unique_ptr<Source> source = Pop();
    if (source->to_list != 0) {
      AddLast(*source->scan, Inverted(source->next), source->to_list);
      continue;
    }
    Selection selection = Select(*source);
    if (selection.rows.empty()) continue;
    if (ComesNextAsItIs(*source, selection)) {
      whole_ =
          std::make_unique<Slice>(Slice{.records = selection.records, .rows = std::move(selection.rows)});
      return Stretch{source->scan, &whole_->index, whole_->rows, whole_->records->positions};
    }
    Open(*source, std::move(selection));
    if (source->slice) Push(std::move(source));
  }
  if (heap_.empty()) return std::nullopt;

  current_ = Pop();
  Slice& slice = *current_->slice;
  auto keys = std::span(slice.keys).subspan(slice.done);
  if (!heap_.empty()) keys = {keys.begin(), std::ranges::upper_bound(keys, heap_.front()->next)};
  SHADERLOG_ASSERT(!keys.empty());
  const auto rows = std::span(slice.rows).subspan(slice.done, keys.size());
  slice.done += keys.size();
  return Stretch{current_->scan, &slice.index, rows, slice.records->positions};
}

// Most blocks are in order and overlap no other, so their rows need no keys.
bool Merge::ComesNextAsItIs(const Source& source, const Selection& selection) const {
  if (backwards_) return false;
  const auto range = RangeIfSorted(order_, *selection.records);
  return range && source.next <= range->first && (heap_.empty() || range->second < heap_.front()->next);
}

void Merge::Open(Source& source, Selection selection) {
  std::vector<SortKey> keys = SortRows(order_, selection);
  if (backwards_) {
    std::ranges::reverse(keys);
    std::ranges::transform(keys, keys.begin(), Inverted);
    selection.records = std::make_shared<PlacedBatch>();
  }
  const size_t done = std::ranges::lower_bound(keys, source.next) - keys.begin();
  if (done == keys.size()) return;

  source.next = keys[done];
  source.slice = std::make_unique<Slice>(Slice{.records = selection.records,
                                               .rows = std::move(selection.rows),
                                               .keys = std::move(keys),
                                               .done = done});
  if (held_bytes_ > budget_) Shrink(source);
  held_bytes_ += source.slice->Memory();
}

// Keeps only as many rows as every remaining block could hold at once.
void Merge::Shrink(Source& source) const {
  const Slice& whole = *source.slice;
  const size_t row_bytes = whole.Memory() / std::max<size_t>(whole.records->batch.size(), whole.rows.size());
  size_t count =
      std::clamp<size_t>(budget_ / (heap_.size() + 1) / row_bytes, 1, whole.rows.size() - whole.done);
  BatchBuilder builder;
  if (!backwards_) count = builder.AppendRows(whole.index, std::span(whole.rows).subspan(whole.done, count));

  const auto keys = std::span(whole.keys).subspan(whole.done);
  auto records = std::make_shared<PlacedBatch>(PlacedBatch{builder.Take()});
  records->positions.reserve(records->batch.size());
  for (const SortKey& key : keys.first(records->batch.size())) records->positions.push_back(key.back());

  auto slice = std::make_unique<Slice>(Slice{std::move(records)});
  slice->rows.resize(count);
  std::iota(slice->rows.begin(), slice->rows.end(), 0);
  slice->keys.assign(keys.begin(), keys.begin() + count);
  if (count < keys.size()) slice->rest = keys[count];
  source.slice = std::move(slice);
}

void Merge::Advance(std::unique_ptr<Source> source) {
  const Slice& slice = *source->slice;
  if (slice.done < slice.keys.size()) {
    source->next = slice.keys[slice.done];
    return Push(std::move(source));
  }
  SHADERLOG_ASSERT(held_bytes_ >= slice.Memory());
  held_bytes_ -= slice.Memory();
  if (!slice.rest) return;
  source->next = *slice.rest;
  source->slice.reset();
  Push(std::move(source));
}

void Merge::Push(std::unique_ptr<Source> source) {
  heap_.push_back(std::move(source));
  std::ranges::push_heap(heap_, std::greater(), &Source::next);
}

std::unique_ptr<Merge::Source> Merge::Pop() {
  std::ranges::pop_heap(heap_, std::greater(), &Source::next);
  std::unique_ptr<Source> source = std::move(heap_.back());
  heap_.pop_back();
  return source;
}

Merge::Suffix Merge::FindLast(Order order, std::span<RunScan> scans, uint64_t count) {
  Merge merge(order);
  merge.backwards_ = true;
  for (RunScan& scan : scans) merge.Add(scan);
  Suffix suffix;
  while (suffix.count < count) {
    const std::optional<Stretch> stretch = merge.Next();
    if (!stretch) break;
    const Slice& slice = *merge.current_->slice;
    const auto keys = std::span(slice.keys).first(slice.done).last(stretch->rows.size());
    const size_t taken = std::min<uint64_t>(keys.size(), count - suffix.count);
    suffix = {suffix.count + taken, Inverted(keys[taken - 1])};
  }
  return suffix;
}

}  // namespace shaderlog::daemon
