#pragma once

#include <deque>
#include <string>

#include "daemon/store/entry.h"
#include "lib/threads/worker_pool.h"

namespace shaderlog::daemon {

// Writes a commit's entries at the end of a file, and takes them back unless told to keep them.
class Append {
 public:
  // The entries must outlive this. If there are workers, they start on a large commit at once.
  Append(std::string path, const EntryWriter& entries, WorkerPool* workers);
  Append(const Append&) = delete;
  Append& operator=(const Append&) = delete;
  ~Append();

  // Writes the rest. The last entry goes last, so a commit that the daemon's death cuts short never looks
  // whole.
  void Finish();
  void Keep() { is_kept_ = true; }

 private:
  const std::string path_;
  const EntryWriter& entries_;
  const UniqueFd file_;
  std::deque<WorkerPool::Task<bool>> shares_;
  size_t shared_entries_ = 0;
  bool is_kept_ = false;
};

}  // namespace shaderlog::daemon
