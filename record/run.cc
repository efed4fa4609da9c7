#include "record/run.h"

#include <bit>

#include "base/units.h"
#include "record/log_memory.h"

namespace shaderlog {
namespace {

std::string BufferAdvice(uint64_t needed_bytes) {
  if (needed_bytes > LogLayout::kMaxCapacity) {
    return fmt::format(
        "they needed {}, over the limit of {}: capture less with a filter such as --workgroup 0",
        FormatSize(needed_bytes), FormatSize(LogLayout::kMaxCapacity));
  }
  return fmt::format("--buffer-size {} would have held them", FormatSize(std::bit_ceil(needed_bytes)));
}

}  // namespace

std::vector<Notice> LossNotices(const Run& run) {
  std::vector<Notice> notices;
  const auto lost = [&](uint64_t records, std::string_view cause) {
    if (records != 0)
      notices.push_back({"loss", fmt::format("lost {} {}", Counted(records, "record"), cause)});
  };
  const Tally& tally = run.tally;
  lost(tally.lost_gpu, fmt::format("when the {} of log memory filled up; {}", FormatSize(tally.buffer_bytes),
                                   BufferAdvice(tally.needed_bytes)));
  lost(tally.lost_entries,
       "when the program's own buffer filled up; enlarge it, or reset its count more often");
  if (tally.lost_text_bytes != 0) {
    notices.push_back({"loss", fmt::format("lost {} of text when the program's own buffer filled up; enlarge "
                                           "it, or reset its count more often",
                                           Counted(tally.lost_text_bytes, "byte"))});
  }
  lost(tally.lost_agent,
       "that the daemon didn't take in time; keep it running, and leave --on-full at 'wait' to slow the "
       "program "
       "instead");
  lost(run.lost_daemon,
       "that the daemon couldn't write; free some disk space or lower shaderlogd's --max-size");
  if (tally.uncounted_loss) {
    notices.push_back(
        {"loss",
         "more records may be missing: the run ended while shaders were still running, one made "
         "log memory unreadable through a stray pointer, or a buffer couldn't be read"});
  }
  if (run.evicted != 0) {
    notices.push_back(
        {"eviction", fmt::format("evicted the oldest {}; shaderlogd's --max-size and --max-age set "
                                 "how much is kept",
                                 Counted(run.evicted, "record"))});
  }
  return notices;
}

}  // namespace shaderlog
