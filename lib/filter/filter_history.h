// What a run captures, as `shaderlog set` changes it.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>

#include "lib/record/batch.h"
#include "lib/record/run.h"

namespace shaderlog {

// The parsed filters of a run, each with the first submit that it held for. Copies are cheap.
class FilterHistory {
 public:
  // These throw unless an agent can apply the terms.
  explicit FilterHistory(std::span<const FilterTerm> first);
  explicit FilterHistory(const Run& run);
  // Changes come in order of submit.
  void Add(const FilterChange& change);

  // The latest, for an unknown submit.
  const std::shared_ptr<const Filter>& At(std::optional<uint64_t> submit) const;
  // Drops the filters that held only for earlier submits.
  void ForgetBefore(uint64_t submit);

  // The records that pass the filter of their submit.
  Batch Apply(const Definitions& definitions, Batch batch) const;

 private:
  std::map<uint64_t, std::shared_ptr<const Filter>> filters_;  // Never empty.
};

}  // namespace shaderlog
