#pragma once

#include <memory>
#include <span>
#include <vector>

#include "lib/ipc/shared_memory.h"
#include "lib/record/batch.h"

namespace shaderlog::agent {

// Keeps records of the host where the daemon finds them only if the program dies. For one thread at a time.
class HeldRecords {
 public:
  // The record is withdrawn when the last copy goes. None may outlive the HeldRecords.
  using Hold = std::shared_ptr<void>;

  explicit HeldRecords(HeldCells& cells);

  bool has_room() const { return !free_.empty(); }
  // There must be room.
  Hold Add(SiteId site, Origin origin, std::span<const uint32_t> words);

 private:
  std::vector<HeldCell*> free_;
};

}  // namespace shaderlog::agent
