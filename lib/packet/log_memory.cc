#include "lib/packet/log_memory.h"

#include <algorithm>
#include <atomic>

#include "lib/base/assert.h"
#include "lib/packet/packet.h"

namespace shaderlog {
namespace {

uint32_t Load(uint32_t& word) { return std::atomic_ref(word).load(std::memory_order_acquire); }

uint64_t Load(std::array<uint32_t, 2>& halves) { return PairKey(Load(halves[0]), Load(halves[1])); }

}  // namespace

LogLayout::LogLayout(uint64_t capacity) {
  SHADERLOG_ASSERT(capacity >= kMinLogCapacity && capacity <= kMaxLogCapacity);
  const auto quads = static_cast<uint32_t>(capacity / sizeof(uint32_t) / kPacketAlignment);
  const uint32_t reserve = std::max(quads / 64, std::min(quads / 4, 1024U)) * kPacketAlignment;
  auto& [main_region, reserve_region] = regions;
  main_region.begin = sizeof(LogHeader) / sizeof(uint32_t);
  main_region.end = main_region.begin + quads * kPacketAlignment - reserve;
  reserve_region.begin = main_region.end + kMaxPacketWords;
  reserve_region.end = reserve_region.begin + reserve;
  words = reserve_region.end + kMaxPacketWords;
}

void LogMemory::Reset(uint32_t epoch) {
  // The cursors are reset first. Otherwise a program that is killed here would leave old packets in use under
  // the new epoch.
  std::atomic_ref(header().main_cursor).store(layout_.regions[0].begin);
  std::atomic_ref(header().reserve_cursor).store(layout_.regions[1].begin);
  std::atomic_ref(header().epoch).store(epoch);
  header().main_end = layout_.regions[0].end;
  header().reserve_end = layout_.regions[1].end;
}

std::array<WordRange, 2> LogMemory::Used() const {
  const auto up_to = [](WordRange region, uint32_t cursor) {
    return WordRange{region.begin,
                     std::clamp(cursor / kPacketAlignment * kPacketAlignment, region.begin, region.end)};
  };
  return {up_to(layout_.regions[0], Load(header().main_cursor)),
          up_to(layout_.regions[1], Load(header().reserve_cursor))};
}

uint64_t LogMemory::lost_records() const { return Load(header().lost_records); }

uint64_t LogMemory::lost_words() const { return Load(header().lost_words); }

}  // namespace shaderlog
