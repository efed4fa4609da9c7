#pragma once

#include <map>
#include <memory>
#include <span>
#include <string>
#include <tuple>
#include <vector>

#include "agent/capture/buffer_log.h"
#include "agent/capture/held_records.h"
#include "agent/layer/hazards/access_info.h"

namespace shaderlog::agent {

// Turns hazards into records. For one thread at a time.
class HazardReporter {
 public:
  explicit HazardReporter(Capture& capture) : capture_(capture), log_(capture), held_(capture.held_cells()) {}

  // Takes one command's hazards, and reports one for each range that it binds.
  void Report(std::span<const Hazard> hazards);
  // The same, but they are reported only if the program dies while the result is kept.
  std::shared_ptr<void> Hold(std::span<const Hazard> hazards);

 private:
  // A program may have new names each frame. Past this many wordings of one line's hazards, they are left
  // out.
  static constexpr size_t kMaxNamedSites = 16;

  struct Finding {
    ShaderId shader{};
    SiteId site{};
    std::vector<uint32_t> words;
  };

  // Returns those of one command's hazards that are to be reported, as far as its numbers tell.
  std::vector<const Hazard*> Choose(std::span<const Hazard> hazards);
  Finding FindingOf(const Hazard& hazard);

  Capture& capture_;
  BufferLog log_;
  HeldRecords held_;
  // By the shader, file and line of the later access, and then by format.
  std::map<std::tuple<ShaderId, std::string, uint32_t>, std::map<std::string, SiteId>> sites_;
};

}  // namespace shaderlog::agent
