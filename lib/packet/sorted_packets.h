#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "lib/packet/packet_scanner.h"

namespace shaderlog {

// Packets in order of command, stage and workgroup, so that each batch covers a narrow range. The packets of
// one invocation stay in program order. They are cut into parts, each with no more rows than a batch may
// have.
class SortedPackets {
 public:
  // The packets must outlive this. `submitted` is how many commands the run has submitted.
  SortedPackets(const LogMemory& memory, std::span<const Packet> packets, uint64_t submitted,
                const ParallelFor& parallel_for = OnThisThread);

  size_t parts() const { return part_starts_.size() - 1; }
  // Finishes the sorting of one part. Threads may share this work.
  std::vector<Packet> Part(size_t part) const;

 private:
  LogMemory memory_;
  std::span<const Packet> packets_;
  std::vector<uint32_t> order_;
  std::vector<size_t> part_starts_;  // Indexes `order_`, and ends with its size.
};

}  // namespace shaderlog
