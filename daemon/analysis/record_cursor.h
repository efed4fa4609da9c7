#pragma once

#include <compare>
#include <cstdint>
#include <optional>

#include "daemon/query/merge.h"
#include "lib/record/analysis.h"

namespace shaderlog::daemon {

// Identifies an invocation within a run. These sort in the order in which a RecordCursor meets invocations.
struct InvocationOrder {
  uint64_t dispatch = kAbsent;
  uint64_t submit = 0;  // It is 0 unless the dispatch is unknown.
  Stage stage{};
  uint64_t key = 0;

  auto operator<=>(const InvocationOrder&) const = default;
};

// The dispatch and the submit that a RecordCursor counts as 0. None of its records may be earlier.
struct CountingStart {
  uint64_t dispatch = 0;
  uint64_t submit = 0;
};

// Steps through a scan's matches by dispatch, stage, invocation and program order. The scan must outlive it.
class RecordCursor {
 public:
  explicit RecordCursor(RunScan& scan, size_t budget = Merge::kDefaultBudget, CountingStart start = {})
      : merge_(Order::kThread, {}, budget), start_(start) {
    merge_.Add(scan);
    Settle();
  }

  bool done() const { return !stretch_; }

  // The methods below may be called only while the cursor isn't done.
  void Advance() {
    stretch_->rows = stretch_->rows.subspan(1);
    Settle();
  }
  const InvocationOrder& order() const { return order_; }
  Invocation invocation() const {
    return {section_->origin.dispatch ? std::optional(order_.dispatch) : std::nullopt, order_.stage,
            section_->grid, order_.key};
  }
  const RowIndex& index() const { return *stretch_->index; }
  Row row() const { return stretch_->rows.front(); }

 private:
  void Settle() {
    if (!stretch_ || stretch_->rows.empty()) {
      section_ = nullptr;
      stretch_ = merge_.Next();
      if (done()) return;
    }
    if (section_ == nullptr || row() < section_->begin || row() >= section_->end) {
      section_ = &index().SectionOf(row());
      const Origin& origin = section_->origin;
      if (origin.dispatch) {
        order_ = {*origin.dispatch - start_.dispatch, 0, section_->stage};
      } else {
        order_ = {kAbsent, origin.submit ? *origin.submit - start_.submit : kAbsent, section_->stage};
      }
    }
    order_.key = index().batch().invocations[row()];
  }

  Merge merge_;
  CountingStart start_;
  std::optional<Stretch> stretch_;  // It starts at the present record.
  const Section* section_ = nullptr;
  InvocationOrder order_;
};

}  // namespace shaderlog::daemon
