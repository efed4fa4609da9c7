#pragma once

#include <deque>
#include <memory>
#include <optional>

#include "agent/capture/capture.h"
#include "agent/layer/device/mapped_buffer.h"
#include "lib/packet/gpu_filter.h"

namespace shaderlog::agent {

// Keeps the capture filter where a device's shaders can test it. For one submit at a time.
class GpuFilterPool {
 public:
  struct Place {
    uint64_t address = 0;
    uint32_t turn = 0;     // Which of a Slot's two addresses it goes in. They alternate.
    bool applies = false;  // False if shaders have nothing to test, or there was no memory for it.
  };

  explicit GpuFilterPool(const Driver& driver) : driver_(driver) {}

  // Returns the submit's GPU filter, which covers all the sites known by now and lasts until it has finished.
  Place For(const TrackedSubmit& tracked, Capture& capture);

 private:
  struct GpuFilter {
    std::span<uint32_t> words() const { return {static_cast<uint32_t*>(buffer->data()), writer.words()}; }

    GpuFilterWriter writer;
    std::unique_ptr<MappedBuffer> buffer;
  };
  struct Retired {
    std::unique_ptr<MappedBuffer> buffer;
    uint64_t first_submit_without;
  };

  void Replace(const TrackedSubmit& tracked, Notices& notices);

  const Driver& driver_;
  std::shared_ptr<const Filter> filter_;
  std::optional<GpuFilter> current_;
  bool applies_ = false;
  uint32_t turn_ = 0;
  std::deque<Retired> retired_;
};

}  // namespace shaderlog::agent
