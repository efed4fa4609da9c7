#pragma once

#include <functional>
#include <optional>
#include <span>

#include "record/batch.h"
#include "record/command.h"
#include "record/packet_scanner.h"

namespace shaderlog {

// The commands of a run, as far as they are known.
class CommandSource {
 public:
  virtual ~CommandSource() = default;
  // How many commands the run has submitted.
  virtual uint64_t submitted() const = 0;
  virtual std::optional<Command> Find(uint64_t dispatch) = 0;
};

// Receives a batch, and the packets whose records it holds.
using BatchSink = std::function<void(Batch, std::span<const Packet>)>;

// Turns packets into batches, ordered by command, stage and workgroup so that each covers a narrow range.
void DecodePackets(const LogMemory& memory, std::span<const Packet> packets, CommandSource& commands,
                   const BatchSink& sink);

}  // namespace shaderlog
