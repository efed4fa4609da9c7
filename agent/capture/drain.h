#pragma once

#include <array>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "agent/capture/findings_processor.h"
#include "agent/capture/shader_registry.h"
#include "agent/capture/submit_tracker.h"
#include "agent/capture/worker_pool.h"

namespace shaderlog::agent {

using BatchObserver = std::function<void(const Batch&, const Definitions&)>;

// Decodes the packets in log memory, and passes their records to the link. It is the drain thread's work.
class Drain {
 public:
  Drain(SubmitTracker& submit_tracker, CounterReporter& counters, ShaderRegistry& shaders, Link& link,
        CaptureFilter& capture_filter);

  // These two must be called before the first submit. The drain thread calls `observer` with each batch that
  // is captured, and `action` after the last, however the run ends.
  void OnBatch(BatchObserver observer) { observers_.push_back(std::move(observer)); }
  void BeforeEnd(std::function<void()> action) { before_end_.push_back(std::move(action)); }

  // Reads the logs as they fill, until the tracker closes or the device is lost. Then it ends the run.
  void Run();

 private:
  struct LogScan {
    uint32_t epoch;
    PacketScanner scanner;
  };

  // A batch that is ready to send, and the packets that it came from.
  struct EncodedBatch {
    Batch batch;  // Kept only if there is an observer, or no message.
    Row rows = 0;
    std::string message;  // Empty for a batch that must first go through the FindingsProcessor.
    std::span<const Packet> packets;
  };

  void ReadLogs(bool is_last);
  void Read(const SubmitTracker::Reading& reading);
  void Deliver(const LogMemory& memory, std::span<const Packet> packets);
  std::vector<EncodedBatch> Decode(const LogMemory& memory, std::span<const Packet> packets,
                                   const FilterHistory& filters) const;
  EncodedBatch Encode(Batch batch, std::span<const Packet> packets) const;
  void SendFindings(const LogMemory& memory, EncodedBatch encoded, const FilterHistory& filters);
  void Send(const LogMemory& memory, const EncodedBatch& encoded, const Definitions& definitions);
  void LogDeviceLoss();

  SubmitTracker& submit_tracker_;
  CounterReporter& counters_;
  ShaderRegistry& shaders_;
  Link& link_;
  CaptureFilter& capture_filter_;
  std::vector<BatchObserver> observers_;
  std::vector<std::function<void()>> before_end_;

  Definitions definitions_;
  uint64_t definitions_version_ = 0;
  PacketShapes shapes_;
  FindingsProcessor findings_{counters_, shaders_, capture_filter_.traced_frame(), submit_tracker_, link_};
  const std::shared_ptr<WorkerPool> workers_ = WorkerPool::ForProcess();
  const ParallelFor on_workers_ = std::bind_front(&WorkerPool::Run, workers_.get());
  std::array<std::optional<LogScan>, kLogMemoryCount> scans_;
  // Kept for its memory, which a flood would otherwise fault in for each frame.
  std::vector<Packet> scanned_;
};

}  // namespace shaderlog::agent
