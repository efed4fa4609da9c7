#pragma once

#include <array>
#include <functional>
#include <optional>

#include "agent/capture/ledger.h"
#include "agent/capture/shader_registry.h"
#include "record/filter.h"

namespace shaderlog::agent {

// Sees each batch that is captured, on the drain thread.
using BatchObserver = std::function<void(const Batch&, const Definitions&)>;

// The drain thread's work: from log memory to the link.
class Drain {
 public:
  Drain(Ledger& ledger, ShaderRegistry& shaders, Link& link, const Filter& filter, BatchObserver observer);

  // Reads logs as they fill, until the ledger closes or the device is lost. Then ends the run.
  void Run();

 private:
  struct Progress {
    uint32_t epoch;
    PacketScanner scanner;
  };

  void ReadLogs(bool is_last);
  void Read(const Ledger::Reading& reading);
  void Deliver(Batch batch, const std::function<void(uint64_t)>& mark_taken);
  void LogDeviceLoss();

  Ledger& ledger_;
  ShaderRegistry& shaders_;
  Link& link_;
  const Filter& filter_;
  BatchObserver observer_;
  Definitions definitions_;
  uint64_t definitions_version_ = 0;
  PacketShapes shapes_;
  std::array<std::optional<Progress>, kLogMemoryCount> progress_;
};

}  // namespace shaderlog::agent
