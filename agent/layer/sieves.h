#pragma once

#include <deque>
#include <memory>
#include <optional>

#include "agent/capture/capture.h"
#include "agent/layer/mapped_buffer.h"
#include "lib/packet/gpu_filter.h"

namespace shaderlog::agent {

// Keeps the capture filter where a device's shaders can test it. For one submit at a time.
class GpuFilterPool {
 public:
  struct Place {
    uint64_t address = 0;
    uint32_t turn = 0;     // Which of a Slot's two addresses it goes in. Each new sieve takes the other.
    bool applies = false;  // Not if the filter leaves shaders nothing to test, or there was no memory for it.
  };

  explicit GpuFilterPool(const Driver& driver) : driver_(driver) {}

  // The latest sieve, with all the sites known by now. It lasts until the submit has finished.
  Place For(const TrackedSubmit& ticket, Capture& capture);

 private:
  struct Sieve {
    std::span<uint32_t> words() const { return {static_cast<uint32_t*>(buffer->data()), writer.words()}; }

    GpuFilterWriter writer;
    std::unique_ptr<MappedBuffer> buffer;
    uint64_t definitions_version = 0;
  };
  struct Retired {
    std::unique_ptr<MappedBuffer> buffer;
    uint64_t first_submit_without;
  };

  void Replace(const TrackedSubmit& ticket, Notices& notices);

  const Driver& driver_;
  std::shared_ptr<const Filter> filter_;
  std::optional<Sieve> current_;
  bool applies_ = false;
  uint32_t turn_ = 0;
  std::deque<Retired> retired_;
};

}  // namespace shaderlog::agent
