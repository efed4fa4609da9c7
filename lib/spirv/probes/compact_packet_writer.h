#pragma once

#include <functional>
#include <span>

#include "lib/spirv/packet_writer.h"

namespace shaderlog::spirv {

// Emits the code that writes compact packets (lib/packet/packet.h), for a pass that logs in many places.
//
// A driver compiles a copy of the writer for each place, and lavapipe's compile time grows with the square of
// a shader's memory accesses. So the writer is kept small. An invocation reads its slot and writes its ids
// once, in an invocation header, and counts its loss once, as it ends. Each packet then costs one atomic, and
// four words besides its values.
class CompactPacketWriter {
 public:
  // Emits a boolean that says whether the invocation is to log.
  using Chooser = std::function<Id(FunctionBuilder&, const DeviceMemory& slot)>;

  // `header_site` is the site of the invocation header.
  CompactPacketWriter(PacketWriter& writer, Site header_site);

  // An invocation logs nothing until it has written its invocation header. EmitOpening writes the header
  // where it is called. The other two write it at the entry, in the invocations that the slot chooses for a
  // trace or for the race check. `is_wanted` may narrow the latter.
  void EmitOpening(Builder& code);
  void OpenWhereTraced();
  void OpenWhereRaced(const Chooser& is_wanted);

  // Emits a packet that holds `records` records. `key` and `arguments` are 32-bit unsigned integers.
  void EmitPacket(Builder& code, Id key, uint32_t records, std::span<const Id> arguments);
  // Call this once, after everything else that runs at the exit has been added.
  void CountLossAtExit();

  PacketWriter& packet_writer() const { return writer_; }

 private:
  void OpenAtEntry(Filtered filtered, const Chooser& is_chosen);
  Id GenerateWriter(size_t argument_words, WriterFamily::Width width);
  Id EmitReservation(FunctionBuilder& code, const LogAccess& log, const LogAccess::Header& header, Id records,
                     Id size) const;
  Id LoadLogAddress(Builder& code) const;
  void WithLog(FunctionBuilder& code, const std::function<void(const LogAccess&)>& use) const;

  PacketWriter& writer_;
  Editor& editor_;
  Site header_site_;
  InvocationHeaderVariables header_variables_;
  Id lost_records_, lost_words_;  // Private counters.
  WriterFamily& family_;
};

}  // namespace shaderlog::spirv
