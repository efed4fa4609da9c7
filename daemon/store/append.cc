#include "daemon/store/append.h"

#include <fcntl.h>
#include <unistd.h>

#include "daemon/common/log.h"
#include "lib/base/units.h"

namespace shaderlog::daemon {
namespace {

constexpr uint64_t kLeastSharedBytes = 1 * kMiB;
// The kernel copies for one of them at a time, so more would only wait.
constexpr size_t kShares = 2;

}  // namespace

// A file that has been removed mustn't come back with a hole in it, so only its first commit creates it.
Append::Append(std::string path, const EntryWriter& entries, WorkerPool* workers)
    : path_(std::move(path)),
      entries_(entries),
      file_(OpenFile(path_, entries.offset() == 0 ? O_WRONLY | O_CREAT : O_WRONLY)) {
  if (workers == nullptr || entries.end() - entries.offset() < kLeastSharedBytes) return;
  const size_t count = (entries.entries().size() - 1) / kShares;
  for (; shares_.size() < kShares; shared_entries_ += count) {
    shares_.emplace_back(*workers, Priority::kHighest,
                         [this, share = entries.entries().subspan(shared_entries_, count)] {
                           WriteEntries(file_, share);
                           return true;
                         });
  }
}

Append::~Append() {
  shares_.clear();
  if (is_kept_) return;
  if (entries_.offset() == 0) {
    unlink(path_.c_str());
  } else if (ftruncate(file_.get(), static_cast<off_t>(entries_.offset())) != 0) {
    LogWarning("can't take a failed commit back from {}", path_);
  }
}

void Append::Finish() {
  try {
    for (WorkerPool::Task<bool>& share : shares_) share.Get();
    WriteEntries(file_, entries_.entries().subspan(shared_entries_));
  } catch (const SystemError& error) {
    throw SystemError(error.code(), "write " + path_);
  }
}

}  // namespace shaderlog::daemon
