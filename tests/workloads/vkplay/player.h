#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "tests/workloads/vkplay/descriptors.h"
#include "tests/workloads/vkplay/device.h"
#include "tests/workloads/vkplay/recording.h"
#include "tests/workloads/vkplay/scene.h"
#include "tests/workloads/vkplay/submitter.h"
#include "tests/workloads/vkplay/window.h"
#include "tests/workloads/vkplay/work.h"

namespace vkplay {

using Clock = std::chrono::steady_clock;
using Milliseconds = std::chrono::duration<double, std::milli>;

// Plays all the frames from one thread. Players share nothing but a device and perhaps a queue.
// The device must be idle when one is destroyed.
class Player {
 public:
  Player(const Device& device, Queue& queue);

  void Play();

  // Of both buffers. The device must be idle.
  uint32_t Checksum() const;
  std::span<const Milliseconds> frame_times() const { return frame_times_; }

 private:
  // What one frame in flight needs.
  struct Slot {
    std::shared_ptr<const Work> work;
    std::vector<Recording> recordings;
    Submitter::Ticket ticket;
  };

  Slot& SlotOf(uint32_t frame) { return slots_[frame % slots_.size()]; }
  std::shared_ptr<const Work> MakeWork() const;
  void Equip(Slot& slot, std::shared_ptr<const Work> work) const;
  void Submit(uint32_t frame);
  void Await(uint32_t frame);

  const Device& device_;
  const Plan& plan_;
  Queue& queue_;
  BufferPair buffers_;
  std::optional<Scene> scene_;
  std::optional<Window> window_;
  Submitter submitter_;
  std::vector<Slot> slots_;
  std::vector<Milliseconds> frame_times_;
};

// One step of FNV-1a, by words.
constexpr uint32_t Fold(uint32_t checksum, uint32_t word) { return (checksum ^ word) * 16777619; }

}  // namespace vkplay
