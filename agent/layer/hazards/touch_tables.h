// The host's side of lib/packet/touch_table.h.
#pragma once

#include <map>
#include <memory>
#include <span>

#include "agent/layer/device/slot_pool.h"
#include "agent/layer/hazards/access_info.h"
#include "agent/layer/hazards/semaphore_scheduler.h"
#include "lib/packet/touch_table.h"

namespace shaderlog::agent {

class TouchTables;

// One shader's table. While anyone holds this, the table isn't zeroed again, so it has at least what the
// shader has touched since. A command that runs again meanwhile adds to it.
struct OpenTouchTable {
  std::shared_ptr<TouchTables> owner;
  std::span<const uint32_t> words;
  uint64_t directory_address = 0;  // For the command's slot.
};

// The tables of one recording's commands. Each is made when its command is first submitted. Thread-safe.
class TouchTables : public std::enable_shared_from_this<TouchTables> {
 public:
  explicit TouchTables(SlotPool& pool) : memory_(pool) {}

  std::shared_ptr<const OpenTouchTable> Open(const Slot& command, Stage stage, size_t measures);

 private:
  struct Table {
    DeviceWords memory;
    std::weak_ptr<const OpenTouchTable> open;
  };

  Mutex mutex_;
  SlotLease memory_ GUARDED_BY(mutex_);
  std::map<const Slot*, DeviceWords> directories_ GUARDED_BY(mutex_);
  std::map<std::pair<const Slot*, Stage>, Table> tables_ GUARDED_BY(mutex_);
};

// Replaces those of a command's accesses that `code` measures by what its table holds. If no invocation has
// written the table, the shader touched nothing, provided that it is known to have been rewritten. Otherwise
// the accesses stay as they are.
void NarrowToTouched(QueuedBatch::Command& accesses,
                     const std::shared_ptr<const spirv::ResourceAccesses>& code, const OpenTouchTable& table,
                     bool is_known_rewritten);

}  // namespace shaderlog::agent
