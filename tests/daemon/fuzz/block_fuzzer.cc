// Any bytes either are refused, or decode to a block that encodes and decodes to the same again.
#include <cstdlib>

#include "daemon/store/block.h"

namespace shaderlog::daemon {
namespace {

PlacedBatch Decode(std::string_view bytes) {
  BlockDecoder decoder(bytes, 0);
  decoder.ReadPositions();
  decoder.ReadValues();
  return std::move(decoder.records());
}

const Definitions& SomeSites() {
  static const Definitions definitions = [] {
    DefinitionList list{.shaders = {{ShaderId{1}}}};
    for (uint32_t id = 1; id < 128; ++id) list.sites.push_back({SiteId{id}, ShaderId{1}});
    Definitions all;
    all.Add(list);
    return all;
  }();
  return definitions;
}

void FuzzRecords(std::string_view bytes) {
  PlacedBatch records;
  EncodedBlock block;
  try {
    records = Decode(bytes);
    block = EncodeRecordBlock(records.batch, SomeSites(), records.positions);
  } catch (const Error&) {
    return;
  }
  const PlacedBatch again = Decode(block.bytes);
  if (again.batch != records.batch || again.positions != records.positions) std::abort();
}

void FuzzCommands(std::string_view bytes) {
  std::vector<Command> commands;
  try {
    commands = DecodeCommandBlock(bytes);
  } catch (const Error&) {
    return;
  }
  std::span<const Command> rest = commands;
  const std::vector<Command> again = DecodeCommandBlock(EncodeCommandBlock(rest).bytes);
  commands.resize(commands.size() - rest.size());
  if (again != commands) std::abort();
}

}  // namespace
}  // namespace shaderlog::daemon

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const std::string_view bytes(reinterpret_cast<const char*>(data), size);
  shaderlog::daemon::FuzzRecords(bytes);
  shaderlog::daemon::FuzzCommands(bytes);
  return 0;
}
