#pragma once

#include <memory>
#include <mutex>

#include "agent/link/link.h"
#include "lib/filter/filter_history.h"

namespace shaderlog::agent {

// Which capture filter holds for which submit. Thread-safe.
class CaptureFilter {
 public:
  explicit CaptureFilter(std::span<const FilterTerm> first)
      : history_(std::make_shared<FilterHistory>(first)) {}

  // Makes a request hold from the next submit on, and tells the daemon so.
  void Change(FilterChange request, Link& link);
  // Fixes the filter of a new submit. No record is still to come from any before `oldest_in_flight`.
  std::shared_ptr<const Filter> BeginSubmit(uint64_t submit, uint64_t oldest_in_flight);

  // It covers the submits that are in flight by now.
  std::shared_ptr<const FilterHistory> history() const;

 private:
  mutable std::mutex mutex_;
  std::shared_ptr<const FilterHistory> history_;
  uint64_t next_submit_ = 0;
  uint64_t oldest_in_flight_ = 0;
};

}  // namespace shaderlog::agent
