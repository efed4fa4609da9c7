// The memory that shaders write packets into. Offsets count 32-bit words from its start.
//
// Packets fill the main region, then those of errors alone fill a small reserve, and the rest are counted as
// lost. A packet fits if it starts inside a region, so each region is followed by room for one more.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "lib/record/limits.h"

namespace shaderlog {

struct LogHeader {
  // Only the host writes these.
  uint32_t epoch;  // Changes each time the memory is reused.
  uint32_t main_end;
  uint32_t reserve_end;

  // Shaders update these atomically, so they get a cache line of their own.
  alignas(128) uint32_t main_cursor;  // Set back to the region's end when it passes it, so it never wraps.
  uint32_t reserve_cursor;
  // Low word first. They are never reset, so they also count earlier epochs.
  std::array<uint32_t, 2> lost_records;
  std::array<uint32_t, 2> lost_words;
};

struct WordRange {
  uint32_t begin = 0;
  uint32_t end = 0;

  bool operator==(const WordRange&) const = default;
};

// Where things are in log memory of a given capacity. Readers go by this, since a shader can overwrite the
// header.
struct LogLayout {
  // The capacity is in bytes, from kMinLogCapacity to kMaxLogCapacity.
  explicit LogLayout(uint64_t capacity);

  std::array<WordRange, 2> regions;  // Main, then reserve.
  size_t words = 0;                  // Of the whole memory.
};

// A view of log memory, for the host.
class LogMemory {
 public:
  // `words` must hold layout.words, aligned for a LogHeader.
  LogMemory(const LogLayout& layout, uint32_t* words) : layout_(layout), words_(words) {}

  // Empties it. No shader may be using it.
  void Reset(uint32_t epoch);

  // The part of each region in which packets have been reserved.
  std::array<WordRange, 2> Used() const;
  // Exact only while no shader is using it.
  uint64_t lost_records() const;
  uint64_t lost_words() const;

  const LogLayout& layout() const { return layout_; }
  uint32_t* words() const { return words_; }
  LogHeader& header() const { return *reinterpret_cast<LogHeader*>(words_); }

 private:
  LogLayout layout_;
  uint32_t* words_;
};

}  // namespace shaderlog
