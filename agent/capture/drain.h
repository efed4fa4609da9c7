#pragma once

#include <array>
#include <functional>
#include <optional>

#include "agent/capture/findings_processor.h"
#include "agent/capture/shader_registry.h"
#include "agent/capture/submit_tracker.h"
#include "agent/capture/worker_pool.h"

namespace shaderlog::agent {

// Sees each batch that is captured, on the drain thread.
using BatchObserver = std::function<void(const Batch&, const Definitions&)>;

// The drain thread's work: from log memory to the link.
class Drain {
 public:
  Drain(SubmitTracker& submit_tracker, ShaderRegistry& shaders, Link& link,
        const CaptureFilter& capture_filter, BatchObserver observer);

  // Reads logs as they fill, until the tracker closes or the device is lost. Then calls `before_end`, and
  // ends the run.
  void Run(const std::function<void()>& before_end);

 private:
  struct Progress {
    uint32_t epoch;
    PacketScanner scanner;
  };

  // A batch that is ready to send, and the packets that it came from.
  struct EncodedBatch {
    Batch batch;  // Only if there is an observer, or no message.
    Row rows = 0;
    std::string message;  // Empty for a batch that awaits review.
    std::span<const Packet> packets;
  };

  void ReadLogs(bool is_last);
  void Read(const SubmitTracker::Reading& reading);
  void Deliver(const LogMemory& memory, std::vector<Packet>& packets);
  std::vector<EncodedBatch> Pack(const LogMemory& memory, std::span<const Packet> packets,
                                 const FilterHistory& filters) const;
  EncodedBatch Wrap(Batch batch, std::span<const Packet> packets) const;
  void Review(const LogMemory& memory, EncodedBatch parcel, const FilterHistory& filters);
  void Send(const LogMemory& memory, const EncodedBatch& parcel, const Definitions& definitions);
  void LogDeviceLoss();

  SubmitTracker& submit_tracker_;
  ShaderRegistry& shaders_;
  Link& link_;
  const CaptureFilter& capture_filter_;
  BatchObserver observer_;
  Definitions definitions_;
  uint64_t definitions_version_ = 0;
  PacketShapes shapes_;
  FindingsProcessor findings_{submit_tracker_, shaders_};
  WorkerPool workers_;
  std::array<std::optional<Progress>, kLogMemoryCount> progress_;
};

}  // namespace shaderlog::agent
