// The memory that shaders write packets into. Offsets count 32-bit words from its start.
//
// Packets fill the main region first. Once that is full, the packets of errors fill a small reserve, and all
// others are counted as lost. A packet fits if it starts inside a region, so each region is followed by room
// for the largest packet.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "lib/record/limits.h"

namespace shaderlog {

// The first words of log memory.
struct LogHeader {
  // Only the host writes these.
  uint32_t epoch;  // Changes each time the memory is reused.
  uint32_t main_end;
  uint32_t reserve_end;

  // Shaders update these atomically, so they get a cache line of their own.
  alignas(128) uint32_t main_cursor;  // A shader that passes the end sets it back, so it never wraps.
  uint32_t reserve_cursor;
  // These totals have their low word first. They are never reset, so they include earlier epochs.
  std::array<uint32_t, 2> lost_records;
  std::array<uint32_t, 2> lost_words;
};

struct WordRange {
  uint32_t begin = 0;
  uint32_t end = 0;

  bool operator==(const WordRange&) const = default;
};

// The positions of the regions in log memory of a given capacity. Readers trust this rather than the header,
// which a shader can overwrite.
struct LogLayout {
  // The capacity is in bytes, from kMinLogCapacity to kMaxLogCapacity.
  explicit LogLayout(uint64_t capacity);

  std::array<WordRange, 2> regions;  // Main, then reserve.
  size_t words = 0;                  // The size of the whole memory.
};

// The host's view of one log memory. It doesn't own the words, and shaders may be writing to them.
class LogMemory {
 public:
  // `words` must hold layout.words, aligned for a LogHeader.
  LogMemory(const LogLayout& layout, uint32_t* words) : layout_(layout), words_(words) {}

  // Empties the memory and starts a new epoch. No shader may be using it.
  void Reset(uint32_t epoch);

  // Returns the part of each region in which shaders have reserved packets.
  std::array<WordRange, 2> Used() const;
  // These totals are exact only while no shader is using the memory.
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
