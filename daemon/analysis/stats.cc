#include <algorithm>
#include <cmath>
#include <map>

#include "daemon/analysis/analysis.h"
#include "daemon/query/read_ahead.h"
#include "lib/expression/component.h"
#include "lib/record/key_expander.h"

namespace shaderlog::daemon {
namespace {

// A key is the group's z, y and x, and then the site.
using Key = std::array<uint64_t, 4>;

constexpr Key kLastKey{kAbsent, kAbsent, kAbsent, kAbsent};
constexpr Point kNoGroup{kAbsent, kAbsent, kAbsent};

// A long double holds any value exactly, and any sum without overflow.
uint64_t BitsOf(long double value, ArgumentType type) {
  if (type.kind == ScalarKind::kSigned) return static_cast<int64_t>(value);
  if (type.kind != ScalarKind::kFloat) return static_cast<uint64_t>(value);
  if (type.bits == 64) return std::bit_cast<uint64_t>(static_cast<double>(value));
  return std::bit_cast<uint32_t>(static_cast<float>(value));
}

// Accumulates the statistics of one component of one site's arguments.
class ValueTotals {
 public:
  // `read` is the function that WithReader provides.
  template <typename Read>
  void Add(const RowIndex& index, std::span<const Row> rows, const Read& read) {
    using Number = decltype(read(0));
    using Sum = std::conditional_t<std::is_same_v<Number, float>, double, long double>;
    Number min = std::numeric_limits<Number>::max();
    Number max = std::numeric_limits<Number>::lowest();
    Sum sum = 0;
    size_t finite = rows.size();
    for (const Row row : rows) {
      const Number value = read(index.RankOf(row));
      if (std::isfinite(value)) {
        min = std::min(min, value);
        max = std::max(max, value);
        sum += value;
      } else {
        --finite;
        uint64_t& count = std::isnan(value) ? nans_ : infinities_;
        ++count;
        NoteNonfinite(index.SectionOf(row), index.batch().invocations[row]);
      }
    }
    if (finite == 0) return;
    finite_ += finite;
    min_ = std::min<long double>(min_, min);
    max_ = std::max<long double>(max_, max);
    sum_ += sum;
  }

  ValueSummary Finish(ArgumentType type) const {
    if (finite_ == 0) return {0, 0, 0, nans_, infinities_, first_nonfinite_};
    return {BitsOf(min_, type), BitsOf(max_, type), static_cast<double>(sum_ / finite_), nans_,
            infinities_,        first_nonfinite_};
  }

 private:
  // Keeps the lowest invocation as the first, so that the result doesn't depend on scheduling.
  void NoteNonfinite(const Section& section, uint64_t key) {
    const auto place = [](const Invocation& at) { return std::pair(at.dispatch.value_or(kAbsent), at.key); };
    const Invocation invocation{section.origin.dispatch, section.stage, section.grid, key};
    if (!first_nonfinite_ || place(invocation) < place(*first_nonfinite_)) first_nonfinite_ = invocation;
  }

  long double min_ = HUGE_VALL, max_ = -HUGE_VALL, sum_ = 0;
  uint64_t finite_ = 0, nans_ = 0, infinities_ = 0;
  std::optional<Invocation> first_nonfinite_;
};

struct SiteTotals {
  uint64_t records = 0;
  std::vector<ValueTotals> values;

  size_t Memory() const { return 128 + values.size() * sizeof(ValueTotals); }
};

// A block, and once it has been read, the range of its keys.
struct KeyedBlock {
  BlockRef block;
  Key first{};
  Key last = kLastKey;
};

// Summarizes a scan in as many passes as the budget needs. Each pass totals the keys from `from_` up to
// `until_`. When memory runs short, the highest key is dropped and becomes `until_`. The next pass starts
// there.
class Summarizer {
 public:
  Summarizer(RunScan& scan, Grouping by, size_t budget) : scan_(scan), by_(by), budget_(budget) {
    for (const BlockRef& block : scan.FindRecords()) blocks_.push_back({block});
  }

  void Run(const std::function<void(SiteSummary)>& take) {
    while (from_ != kLastKey) {
      AddBlocks();
      for (const auto& [key, totals] : totals_) take(Finish(key, totals));
      totals_.clear();
      held_bytes_ = 0;
      from_ = until_;
      until_ = kLastKey;
    }
  }

 private:
  void AddBlocks() {
    std::vector<BlockRef> refs;
    std::vector<KeyedBlock*> blocks;
    for (KeyedBlock& block : blocks_) {
      if (block.last < from_) continue;
      refs.push_back(block.block);
      blocks.push_back(&block);
    }
    ReadAhead reader(scan_, std::move(refs), Detail::kValues);
    for (size_t i = 0; i < blocks.size(); ++i) {
      if (blocks[i]->first < until_) AddBlock(reader.Take(i), *blocks[i]);
    }
  }

  void AddBlock(const Selection& selection, KeyedBlock& block) {
    const auto& [records, rows] = selection;
    block.first = kLastKey;
    block.last = {};
    if (rows.empty()) return;
    const RowIndex index(records->batch);
    for (const std::vector<Row>& of_site : RowsByTable(records->batch, rows)) {
      if (!of_site.empty()) AddSite(index, of_site, block);
    }
  }

  void AddSite(const RowIndex& index, std::span<const Row> rows, KeyedBlock& block) {
    const Site& site = scan_.definitions().site(index.TableOf(rows.front()).site);
    const std::vector<NamedComponent> components = SummarizedComponentsOf(site);
    KeyExpander keys;
    const auto group_of = [&](Row row) { return GroupOf(site, index, row, keys); };
    const bool is_one_group = by_ == Grouping::kSite || by_ == Grouping::kStage;
    while (!rows.empty()) {
      const Point group = group_of(rows.front());
      size_t count = is_one_group ? rows.size() : 1;
      while (count < rows.size() && group_of(rows[count]) == group) ++count;
      const Key key{group[2], group[1], group[0], static_cast<uint64_t>(site.id)};
      block.first = std::min(block.first, key);
      block.last = std::max(block.last, key);
      if (key >= from_ && key < until_) AddRows(key, components, index, rows.first(count));
      rows = rows.subspan(count);
    }
  }

  Point GroupOf(const Site& site, const RowIndex& index, Row row, KeyExpander& keys) const {
    if (by_ == Grouping::kSite) return {static_cast<uint64_t>(site.id)};
    if (by_ == Grouping::kStage)
      return {static_cast<uint64_t>(scan_.definitions().shader(site.shader).stage)};
    const Section& section = index.SectionOf(row);
    if (by_ == Grouping::kDispatch)
      return section.origin.dispatch ? Point{*section.origin.dispatch} : kNoGroup;
    if (by_ == Grouping::kFrame) return section.origin.frame ? Point{*section.origin.frame} : kNoGroup;
    return keys.Expand(section, index.batch().invocations[row]).workgroup.value_or(kNoGroup);
  }

  void AddRows(const Key& key, std::span<const NamedComponent> components, const RowIndex& index,
               std::span<const Row> rows) {
    SiteTotals& totals = totals_[key];
    if (totals.records == 0) {
      totals.values.resize(components.size());
      held_bytes_ += totals.Memory();
    }
    totals.records += rows.size();
    for (size_t i = 0; i < components.size(); ++i) {
      WithReader(index.TableOf(rows.front()), components[i],
                 [&](const auto& read) { totals.values[i].Add(index, rows, read); });
    }
    while (held_bytes_ > budget_ && totals_.size() > 1) {
      const auto highest = totals_.extract(std::prev(totals_.end()));
      until_ = highest.key();
      held_bytes_ -= highest.mapped().Memory();
    }
  }

  SiteSummary Finish(const Key& key, const SiteTotals& totals) const {
    SiteSummary summary{.site = SiteId{static_cast<uint32_t>(key[3])}, .records = totals.records};
    if (const Point group{key[2], key[1], key[0]}; group != kNoGroup) summary.group = group;
    const std::vector<NamedComponent> components =
        SummarizedComponentsOf(scan_.definitions().site(summary.site));
    for (size_t i = 0; i < components.size(); ++i) {
      summary.values.push_back(totals.values[i].Finish(components[i].type));
    }
    return summary;
  }

  RunScan& scan_;
  const Grouping by_;
  const size_t budget_;
  std::vector<KeyedBlock> blocks_;
  Key from_{};
  Key until_ = kLastKey;
  std::map<Key, SiteTotals> totals_;
  size_t held_bytes_ = 0;
};

}  // namespace

void Summarize(RunScan& scan, Grouping by, const std::function<void(SiteSummary)>& take, size_t budget) {
  Summarizer(scan, by, budget).Run(take);
}

}  // namespace shaderlog::daemon
