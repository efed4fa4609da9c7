// The agent's side of proto/shaderlog.proto, written with protozero: libprotobuf would clash with the
// program's.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "lib/config/route.h"
#include "lib/record/batch.h"
#include "lib/record/command.h"
#include "lib/record/run.h"

namespace shaderlog::agent {

// Returns a whole frame.
std::string EncodeHello(const RunIdentity& identity, const std::optional<Route>& route = {});

// Each of these returns the body of an AgentMessage. A NumberedHeader in front of it makes a frame.
std::string EncodeBody(const DefinitionList& definitions);
std::string EncodeBody(const Batch& batch);
std::string EncodeBody(const RunCounters& counters);
std::string EncodeBody(const Notice& notice);
std::string EncodeBody(const FilterChange& change);
std::string EncodeWorking(uint64_t request);
std::string EncodeModule(uint64_t hash, std::string_view code);
std::string EncodeDeclined(uint64_t request, std::string_view reason);
std::string EncodeGoodbye(RunState state, const RunCounters& counters);
// Takes as many leading commands as fit in one message.
std::string EncodeSomeCommands(std::span<const Command>& commands);

constexpr size_t kNumberedHeaderBytes = 13;
std::string NumberedHeader(uint64_t sequence, size_t body_bytes);

// Returns the whole frame that stands for a message of records in the outbox.
std::string EncodeRecordsInOutbox(uint64_t sequence, size_t offset, size_t size);

// What a Reply tells an agent.
struct DaemonReply {
  bool is_welcome = false;
  bool reads_outbox = false;
  uint64_t committed = 0;
  std::optional<std::string> error;
  std::optional<FilterChange> filter_change;  // Its probes have a problem if this version lacks one.
  uint64_t request = 0;  // Not 0 if it asks for something, known or not, that may be declined.
};

// Throws on malformed input.
DaemonReply DecodeReply(std::string_view message);

}  // namespace shaderlog::agent
