#include "daemon/store/emptied_runs.h"

#include <fcntl.h>
#include <unistd.h>

#include <cstdio>

#include "daemon/common/log.h"
#include "daemon/store/entry.h"
#include "lib/base/file.h"

namespace shaderlog::daemon {

std::vector<StoredRun> EmptiedRuns::Load() const {
  std::vector<StoredRun> runs;
  if (access(path_.c_str(), F_OK) != 0) return runs;
  const std::string bytes = ReadFile(path_, SIZE_MAX);
  for (const std::vector<Entry>& commit : ParseFile(bytes).commits)
    runs.push_back({DecodeProgress(commit.back().payload, {})});
  return runs;
}

bool EmptiedRuns::Save(std::span<const RunPointer> runs) {
  EntryWriter entries(0);
  for (const RunPointer& stored : runs) {
    if (stored->segments.empty()) entries.Add(EntryKind::kProgress, EncodeProgress(*stored, Form::kFull));
  }
  const std::string draft = path_ + ".new";
  if (entries.end() != 0) {
    try {
      WriteEntries(OpenFile(draft, O_WRONLY | O_CREAT | O_TRUNC), entries.entries());
      if (rename(draft.c_str(), path_.c_str()) != 0) FailErrno("replace", path_);
      disk_bytes_ = entries.end();
      return true;
    } catch (const SystemError& error) {
      LogDebug("can't save {}: {}", path_, error.what());
    }
  }
  unlink(draft.c_str());
  unlink(path_.c_str());
  disk_bytes_ = 0;
  return entries.end() == 0;
}

}  // namespace shaderlog::daemon
