// What one run may hold. Producers stay within these limits, and readers refuse input beyond them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "lib/base/error.h"
#include "lib/base/units.h"

namespace shaderlog {

constexpr uint32_t kMaxShaders = 1 << 18;
constexpr uint32_t kMaxSites = 1 << 18;
// Formats, file names, debug names and notices.
constexpr size_t kMaxTextBytes = 8192;
// The text of all a run's shaders and sites together.
constexpr size_t kMaxDefinitionBytes = 64 << 20;
// The 32-bit words of one record's values.
constexpr uint32_t kMaxRecordWords = 240;
// The sites that share one packet. Together they have no more words than one record may.
constexpr uint32_t kMaxSitesInPacket = 48;
constexpr size_t kMaxLabelDepth = 32;
constexpr size_t kMaxLabelBytes = 256;
// The shaders listed for one command.
constexpr size_t kMaxCommandShaders = 1024;

// One SPIR-V module that is stored. A larger one still runs and logs.
constexpr size_t kMaxModuleBytes = 12 * kMiB;

// The bytes of one log memory, which --buffer-size sets.
constexpr uint64_t kMinLogCapacity = 4 * kKiB;
constexpr uint64_t kMaxLogCapacity = 2 * kGiB;

// One batch of records, or one list of commands.
constexpr uint32_t kMaxBatchRows = 8192;
constexpr size_t kMaxBatchBytes = 12 << 20;

inline void CheckText(std::string_view text) {
  if (text.size() > kMaxTextBytes) {
    Fail("a text of {} bytes is over the limit of {}", text.size(), kMaxTextBytes);
  }
}

}  // namespace shaderlog
