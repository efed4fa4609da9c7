#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "lib/packet/packet_scanner.h"
#include "lib/record/batch.h"
#include "lib/record/command.h"

namespace shaderlog {

// Gives the decoder the commands of a run, as far as they are known.
class CommandSource {
 public:
  virtual ~CommandSource() = default;
  // How many commands the run has submitted.
  virtual uint64_t submitted() const = 0;
  virtual std::optional<Command> Find(uint64_t dispatch) = 0;
};

// Returns the origin without the numbers that the tag leaves uncertain.
Origin KnownPartOf(CommandTag tag, Origin origin);

// Receives a batch, and the packets whose records it holds.
using BatchSink = std::function<void(Batch, std::span<const Packet>)>;

// Turns packets into batches, in the order given.
void DecodePackets(const LogMemory& memory, std::span<const Packet> packets, const Definitions& definitions,
                   CommandSource& commands, const BatchSink& sink);

}  // namespace shaderlog
