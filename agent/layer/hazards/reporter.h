#pragma once

#include <map>
#include <span>
#include <string>

#include "agent/capture/buffer_log.h"
#include "agent/layer/hazards/access_info.h"

namespace shaderlog::agent {

// Turns hazards into records. For one thread at a time.
class HazardReporter {
 public:
  explicit HazardReporter(Capture& capture) : capture_(capture), log_(capture) {}

  // Takes one command's hazards, and reports one for each range that it binds.
  void Report(std::span<const Hazard> hazards);

 private:
  // A program may have new names each frame. Past this many wordings of one access's hazards, they are left
  // out.
  static constexpr size_t kMaxNamedSites = 16;

  void Report(const Hazard& hazard);

  Capture& capture_;
  BufferLog log_;
  // By the later access, which is null unless a shader makes it, and then by format.
  std::map<const spirv::BufferAccess*, std::map<std::string, SiteId>> sites_;
};

}  // namespace shaderlog::agent
