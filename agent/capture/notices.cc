#include "agent/capture/notices.h"

#include "agent/link/process_safety.h"

namespace shaderlog::agent {

void Notices::Add(std::string_view kind, std::string_view text) {
  const Notice notice{std::string(kind), std::string(text.substr(0, kMaxTextBytes))};
  // However many others there are, `shaderlog run` must learn that something went uncaptured.
  const size_t limit = kind == "capture" ? 2 * Run::kMaxNotices : Run::kMaxNotices;
  {
    const MutexLock lock(mutex_);
    if (given_.size() >= limit || !given_.insert(notice.text).second) return;
  }
  link_.Notify(notice);
  if (also_print_) PrintNoticeOnce(notice.text);
}

}  // namespace shaderlog::agent
