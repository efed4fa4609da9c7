// Whatever log memory holds, scanning and decoding stay inside it and give batches that survive the wire.
// Where nothing was overwritten, every record is found or counted as lost.
#include "lib/packet/sorted_packets.h"
#include "lib/record/batch_codec.h"
#include "tests/fuzz/fuzz.h"
#include "tests/lib/log_model.h"

namespace shaderlog {
namespace {

const Definitions& SomeSites() {
  static const Definitions definitions = [] {
    Definitions all;
    for (const Stage stage : {Stage::kCompute, Stage::kMesh, Stage::kFragment, Stage::kMiss}) {
      for (const uint32_t words : {0U, 3U, kMaxRecordWords}) DefineSite(all, stage, words);
    }
    return all;
  }();
  return definitions;
}

// No mutation would get past the check words, so the input describes packets and the model writes them.
ModelPacket ReadPacket(ByteReader& in, uint8_t choice) {
  const Site& site = *SomeSites().sites()[choice / 8 % SomeSites().sites().size()];
  const Stage stage = SomeSites().shader(site.shader).stage;
  ModelPacket packet{site.key, in.Fixed<uint32_t>(), in.Array<uint32_t>(GeometryWords(stage))};
  std::vector<uint32_t> lane = in.Array<uint32_t>(IdColumns(stage));
  lane.resize(lane.size() + site.words(), choice);
  packet.lanes.assign(in.Fixed<uint8_t>() % kMaxLanes + 1, lane);
  packet.may_use_reserve = choice % 2 == 0;
  return packet;
}

}  // namespace

void Fuzz(std::string_view input) {
  LogModel log(64 * kKiB);
  const LogMemory memory = log.memory();
  uint64_t emitted = 0;
  std::vector<std::array<uint32_t, 2>> stray_stores;
  Throws([&] {
    for (ByteReader in(input);;) {
      const auto choice = in.Fixed<uint8_t>();
      if (choice % 8 == 7) {
        stray_stores.push_back({in.Fixed<uint16_t>(), in.Fixed<uint32_t>()});
        continue;
      }
      const ModelPacket packet = ReadPacket(in, choice);
      log.Write(packet);
      emitted += packet.lanes.size();
    }
  });
  for (const auto& [offset, word] : stray_stores) memory.words()[offset % memory.layout().words] = word;

  PacketShapes shapes;
  shapes.Update(SomeSites());
  ModelCommands commands(1000);
  uint64_t found = 0;
  const auto check = [&](const Batch& batch, std::span<const Packet> packets) {
    CheckAgainst(batch, SomeSites());
    std::string bytes;
    EncodeBatch(batch, bytes);
    Require(DecodeBatch(bytes) == batch);
    found += batch.size();
    MarkTaken(memory, packets, 1);
  };
  PacketScanner scanner(memory, 1);
  for (const Gaps gaps : {Gaps::kWait, Gaps::kSkip}) {
    while (true) {
      const std::vector<Packet> packets = scanner.Next(shapes, gaps);
      if (packets.empty()) break;
      const SortedPackets sorted(memory, packets, commands.submitted());
      for (size_t part = 0; part < sorted.parts(); ++part)
        DecodePackets(memory, sorted.Part(part), SomeSites(), commands, check);
    }
  }
  Require(scanner.HasPassed(memory.Used()));
  if (stray_stores.empty()) Require(!scanner.skipped_gaps() && found + memory.lost_records() == emitted);
}

}  // namespace shaderlog
