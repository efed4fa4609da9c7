// Records one by one, and a small program's worth of definitions, for tests to send and to expect.
#pragma once

#include <cstdint>
#include <ostream>
#include <span>
#include <vector>

#include "lib/record/batch.h"
#include "lib/record/command.h"

namespace shaderlog::daemon {

struct Record {
  SectionHeader header;
  uint64_t invocation = 0;
  SiteId site{};
  std::vector<uint32_t> words;
  uint64_t position = 0;

  bool operator==(const Record&) const = default;
};

void PrintTo(const Record& record, std::ostream* out);

Batch ToBatch(std::span<const Record> records);
std::vector<Record> ToRecords(const Batch& batch, std::span<const uint64_t> positions);

constexpr ShaderId kComputeShader{1}, kVertexShader{2}, kFragmentShader{3};
constexpr SiteId kFloodSite{1};     // "step %u weight=%f hash=%08x"
constexpr SiteId kErrorSite{2};     // "error: bad %u"
constexpr SiteId kBareSite{3};      // "here"
constexpr SiteId kVertexSite{4};    // "vertex %u"
constexpr SiteId kFragmentSite{5};  // "warn: shade %u"

DefinitionList SampleList();
const Definitions& SampleDefinitions();

// Dispatch number `dispatch` of the compute shader, alone in its submit and its frame.
Command SampleCommand(uint64_t dispatch);
// What kFloodSite logs there in `count` threads, from `first` on.
Batch Flood(uint64_t dispatch, uint32_t count, uint32_t first = 0);
// The same one by one, with consecutive positions from `first_position` on.
std::vector<Record> FloodRecords(uint64_t dispatch, uint32_t count, uint32_t first, uint64_t first_position);

}  // namespace shaderlog::daemon
