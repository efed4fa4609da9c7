#pragma once

#include <map>
#include <span>

#include "lib/spirv/packet_writer.h"

namespace shaderlog::spirv {

// Writes brief packets (lib/packet/packet.h), for a pass that logs in many places.
//
// A driver compiles a copy of the writer for each place, and lavapipe's time grows with the square of a
// shader's memory accesses. So an invocation looks at its slot and states its ids once, in an introduction,
// and counts its loss once, as it ends. That leaves a packet one atomic and four words beyond its values.
class CompactPacketWriter {
 public:
  // `introduction` is the site of that packet.
  CompactPacketWriter(PacketWriter& writer, Site introduction);

  // Nothing is logged by an invocation that hasn't come through one of these.
  void EmitOpening(Builder& code);
  void OpenWhereTraced();
  void OpenWhereRaced();

  // A packet of so many `records`. `key` and `arguments` are 32-bit unsigned integers.
  void EmitPacket(Builder& code, Id key, uint32_t records, std::span<const Id> arguments);
  // Call it once, after all else that is to run at the exit.
  void CountLossAtExit();

 private:
  void OpenAtEntry(Sieved sieved,
                   const std::function<Id(FunctionBuilder&, const DeviceMemory& slot)>& is_chosen);
  Id GenerateWriter(size_t argument_words);
  Id Reserve(FunctionBuilder& code, const LogAccess& log, const LogAccess::Header& header, Id size) const;
  void WithLog(FunctionBuilder& code, const std::function<void(const LogAccess&)>& use) const;

  PacketWriter& writer_;
  Editor& editor_;
  Site introduction_;
  Introduced introduced_;
  Id lost_records_, lost_words_;  // Private counters.
  std::map<size_t, Id> writers_;  // By number of words.
};

}  // namespace shaderlog::spirv
