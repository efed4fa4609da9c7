#include <gmock/gmock.h>

#include <numeric>

#include "lib/packet/sorted_packets.h"
#include "tests/lib/log_model.h"

namespace shaderlog {
namespace {

using testing::ElementsAre;
using testing::ElementsAreArray;
using testing::IsEmpty;
using Certainty = CommandTag::Certainty;

class Packets : public testing::Test {
 protected:
  uint32_t Define(Stage stage, uint32_t words) {
    const uint32_t key = DefineSite(definitions_, stage, words);
    shapes_.Update(definitions_);
    return key;
  }

  // A packet of 8 words, whose two lanes both log `value`.
  ModelPacket Small(uint32_t value, uint32_t tag = 0) const {
    return {vertex_site_, tag, {}, {{value, 0}, {value, 1}}};
  }

  // Returns the `value` of each packet that the scanner finds next.
  std::vector<uint32_t> Next(PacketScanner& scanner, Gaps gaps) {
    std::vector<uint32_t> values;
    while (true) {
      const std::vector<Packet> packets = scanner.Next(shapes_, gaps);
      if (packets.empty()) return values;
      for (const Packet& packet : packets)
        values.push_back(log_.memory().words()[packet.offset + kPacketHeaderWords]);
    }
  }

  std::vector<Batch> Decode(ModelCommands commands = ModelCommands(1)) {
    PacketScanner scanner(log_.memory(), 1);
    std::vector<Batch> batches;
    const auto keep = [&](Batch batch, std::span<const Packet> packets) {
      uint32_t lanes = 0;
      for (const Packet& packet : packets) lanes += packet.rows();
      EXPECT_EQ(batch.size(), lanes);
      CheckAgainst(batch, definitions_);
      batches.push_back(std::move(batch));
    };
    const std::vector<Packet> packets = scanner.Next(shapes_, Gaps::kWait);
    const SortedPackets sorted(log_.memory(), packets, commands.submitted());
    for (size_t part = 0; part < sorted.parts(); ++part)
      DecodePackets(log_.memory(), sorted.Part(part), definitions_, commands, keep);
    return batches;
  }

  Definitions definitions_;
  PacketShapes shapes_;
  uint32_t vertex_site_ = Define(Stage::kVertex, 0);
  LogModel log_{256 * kKiB};
};

TEST_F(Packets, AWideSubgroupFarIntoAHugeGrid) {
  ModelPacket packet{
      Define(Stage::kCompute, 2), 0, {65000, 60000, 9, ModelLocalId({15, 3, 1}), 65535, 65535, 10, 0}};
  std::vector<Point> globals;
  for (uint32_t lane = 0; lane < kMaxLanes; ++lane) {
    const Extent local{lane % 16, lane / 16 % 4, lane / 64};
    packet.lanes.push_back({ModelLocalId(local), lane, ~lane});
    globals.push_back({65000 * 16 + local[0], 60000 * 4 + local[1], 9 * 2 + local[2]});
  }
  log_.Write(packet);

  const Batch batch = Decode().at(0);
  ASSERT_EQ(batch.size(), kMaxLanes);
  for (uint32_t lane = 0; lane < kMaxLanes; ++lane) {
    const auto [x, y, z] = globals[lane];
    EXPECT_EQ(batch.invocations[lane], x + 65535 * 16 * (y + 65535 * 4 * z));
    const InvocationIds ids = ExpandKey(Stage::kCompute, batch.sections[0].grid, batch.invocations[lane]);
    EXPECT_EQ(ids.global, globals[lane]);
    EXPECT_EQ(ids.workgroup, (Point{65000, 60000, 9}));
    EXPECT_EQ(batch.tables[0].columns[0][lane], lane);
    EXPECT_EQ(batch.tables[0].columns[1][lane], ~lane);
  }
}

// A fragment shader's invocation header, and two traced sites of one and two words that share a key.
class CompactPackets : public Packets {
 protected:
  static constexpr uint32_t kHeaderKey = 100, kStepsKey = 101;

  CompactPackets() {
    Site site{.id = SiteId{2}, .shader = ShaderId{2}, .key = kHeaderKey, .extra_ids = {.sample = true}};
    site.detail = Site::InvocationHeader{};
    definitions_.Add({{{.id = ShaderId{2}, .stage = Stage::kFragment}}, {site}});
    for (const uint32_t words : {1, 2}) {
      site = {SiteId{2 + words},
              site.shader,
              kStepsKey,
              Level::kTrace,
              {},
              site.extra_ids,
              PrintfFormat("", std::vector<ArgumentType>(words)),
              std::make_shared<Step>()};
      definitions_.Add({{}, {site}});
    }
    shapes_.Update(definitions_);
  }

  // Writes the invocation header of pixel 3,4 and sample 5 in dispatch 1.
  uint32_t WriteHeader() { return *log_.Write({kHeaderKey, 1, {}, {{3, 4, 5}}}); }
  void WriteSteps(uint32_t header) { log_.Write({kStepsKey, header, {}, {{7, 8, 9}}}); }
};

TEST_F(CompactPackets, BecomeARecordForEachSiteWithTheIdsOfTheirInvocationHeader) {
  WriteSteps(WriteHeader());
  const Batch batch = Decode(ModelCommands(2)).at(0);
  EXPECT_EQ(batch.sections.at(0).origin.dispatch, 1);
  EXPECT_THAT(batch.invocations, ElementsAre(PairKey(3, 4), PairKey(3, 4)));
  EXPECT_THAT(batch.tables,
              ElementsAre(ValueTable{SiteId{3}, 1, {{5}, {7}}}, ValueTable{SiteId{4}, 1, {{5}, {8}, {9}}}));
}

TEST_F(CompactPackets, WaitForTheirInvocationHeader) {
  const uint32_t header = WriteHeader();
  WriteSteps(header);
  uint32_t& pixel = log_.memory().words()[header + kPacketHeaderWords];
  PacketScanner scanner(log_.memory(), 1);
  --pixel;
  EXPECT_THAT(Next(scanner, Gaps::kWait), IsEmpty());
  ++pixel;
  EXPECT_THAT(Next(scanner, Gaps::kWait), ElementsAre(7));
}

TEST_F(CompactPackets, AreSkippedUnlessTheyPointToAnInvocationHeader) {
  const uint32_t header = WriteHeader();
  const uint32_t other = *log_.Write(Small(1));
  for (const uint32_t offset : {0U, other, header + 1, ~0U, header}) WriteSteps(offset);
  PacketScanner scanner(log_.memory(), 1);
  EXPECT_THAT(Next(scanner, Gaps::kSkip), ElementsAre(1, 7));
  EXPECT_TRUE(scanner.skipped_gaps());
}

TEST_F(Packets, ABaseWorkgroupWidensTheGrid) {
  log_.Write({Define(Stage::kCompute, 0), 0, {5, 1, 0, ModelLocalId({7, 0, 0}), 2, 1, 1, 0}, {{3}}});
  const Batch batch = Decode(ModelCommands(1, {.first_group = {4, 1, 0}})).at(0);
  EXPECT_EQ(ExpandKey(Stage::kCompute, batch.sections[0].grid, batch.invocations[0]).global,
            (Point{43, 1, 0}));
}

TEST_F(Packets, ARaysShadersStayInTheOrderInWhichTheyRan) {
  const uint32_t raygen = Define(Stage::kRayGen, 0);
  const uint32_t miss = Define(Stage::kMiss, 0);
  for (const uint32_t site : {raygen, miss, raygen}) log_.Write({site, 0, {8, 4, 2, 0}, {{1, 2, 1}}});
  const Batch batch = Decode().at(0);
  EXPECT_EQ(batch.sections.size(), 1);
  EXPECT_THAT(batch.table_of_row, ElementsAre(0, 1, 0));
  EXPECT_THAT(batch.invocations, testing::Each(1 + 8 * (2 + 4 * 1)));
}

TEST_F(Packets, AreOrderedByCommandAcrossBatches) {
  std::array<std::vector<uint64_t>, 2> keys;
  for (uint32_t i = 0; i < 5000; ++i) {
    log_.Write(Small(i, 1 - i % 2));
    keys[1 - i % 2].insert(keys[1 - i % 2].end(), {PairKey(i, 0), PairKey(i, 1)});
  }
  const std::vector<Batch> batches = Decode(ModelCommands(2));
  ASSERT_EQ(batches.size(), 2);
  EXPECT_EQ(batches[1].sections.at(0).origin.dispatch, 1);
  std::vector<uint64_t> found = batches[0].invocations;
  found.insert(found.end(), batches[1].invocations.begin(), batches[1].invocations.end());
  keys[0].insert(keys[0].end(), keys[1].begin(), keys[1].end());
  EXPECT_EQ(found, keys[0]);
}

TEST_F(Packets, OriginsHoldOnlyWhatTheTagVouchesFor) {
  log_.Write(Small(0, CommandTag(1, Certainty::kSameSubmit).bits()));
  log_.Write(Small(0, CommandTag(2, Certainty::kSameRecording).bits()));
  log_.Write(Small(0, CommandTag(3, Certainty::kExact).bits()));  // Never submitted.
  std::vector<std::optional<uint64_t>> submits;
  const Batch batch = Decode(ModelCommands(3)).at(0);
  for (const Section& section : batch.sections) {
    EXPECT_EQ(section.origin.dispatch, std::nullopt);
    submits.push_back(section.origin.submit);
  }
  EXPECT_THAT(submits, testing::UnorderedElementsAre(1, std::nullopt, std::nullopt));
}

TEST_F(Packets, TagsOutlastTheirBits) {
  for (const uint64_t wrap : {uint64_t{1} << 30, uint64_t{1} << 32}) {
    log_.memory().Reset(1);
    for (const uint64_t dispatch : {wrap, wrap - 1}) log_.Write(Small(0, CommandTag(dispatch, {}).bits()));
    const Batch batch = Decode(ModelCommands(wrap + 5)).at(0);
    EXPECT_EQ(batch.sections.at(0).origin.dispatch, wrap - 1);
    EXPECT_EQ(batch.sections.at(1).origin.dispatch, wrap);
  }
}

TEST_F(Packets, AnyMissingWordHoldsTheScanUntilItLands) {
  log_.Write(Small(1));
  uint32_t* torn = log_.memory().words() + log_.Write(Small(2)).value();
  log_.Write(Small(3));
  for (uint32_t& word : std::span(torn, 8)) {
    word ^= 0x100;
    PacketScanner waiting(log_.memory(), 1);
    EXPECT_THAT(Next(waiting, Gaps::kWait), ElementsAre(1));
    EXPECT_FALSE(waiting.HasPassed(log_.memory().Used()));
    PacketScanner skipping(log_.memory(), 1);
    EXPECT_THAT(Next(skipping, Gaps::kSkip), ElementsAre(1, 3));
    EXPECT_TRUE(skipping.skipped_gaps());

    word ^= 0x100;
    EXPECT_THAT(Next(waiting, Gaps::kWait), ElementsAre(2, 3));
    EXPECT_TRUE(waiting.HasPassed(log_.memory().Used()) && !waiting.skipped_gaps());
  }
}

TEST_F(Packets, AChunkThatStartsInsideAPacketIsNotFooledByItsValues) {
  log_ = LogModel(1 * kMiB);
  const uint32_t wide_site = Define(Stage::kVertex, 14);
  const uint32_t boundary = log_.memory().layout().regions[0].begin + PacketScanner::kChunkWords;
  std::vector<uint32_t> wanted;
  const auto write = [&](const ModelPacket& packet) {
    wanted.push_back(packet.lanes[0][0]);
    return log_.Write(packet).value();
  };
  while (log_.memory().header().main_cursor < boundary - 8) write(Small(1));

  // The wide packet's values are a whole packet, which is right for where they lie.
  LogModel forged(1 * kMiB);
  forged.memory().header().main_cursor = boundary;
  const uint32_t* forgery = forged.memory().words() + forged.Write(Small(99)).value();
  std::vector<uint32_t> lane(16, 2);
  std::copy_n(forgery, 8, lane.begin() + 4);
  ASSERT_EQ(write({wide_site, 0, {}, {lane}}) + 8, boundary);
  write(Small(3));

  PacketScanner scanner(log_.memory(), 1);
  EXPECT_EQ(Next(scanner, Gaps::kWait), wanted);
}

TEST_F(Packets, AGapHoldsBackTheChunksAfterIt) {
  log_ = LogModel(1 * kMiB);
  std::vector<uint32_t> values(3 * PacketScanner::kChunkWords / 8);
  std::iota(values.begin(), values.end(), 0);
  std::vector<uint32_t> offsets;
  offsets.reserve(values.size());
  for (const uint32_t value : values) offsets.push_back(log_.Write(Small(value)).value());
  for (const size_t torn : {size_t{5}, values.size() / 3 - 1, values.size() / 3, values.size() - 1}) {
    uint32_t& word = log_.memory().words()[offsets[torn]];
    word ^= 1;
    PacketScanner waiting(log_.memory(), 1);
    EXPECT_THAT(Next(waiting, Gaps::kWait), ElementsAreArray(values.data(), torn));
    PacketScanner skipping(log_.memory(), 1);
    EXPECT_EQ(Next(skipping, Gaps::kSkip).size(), values.size() - 1);
    EXPECT_TRUE(skipping.skipped_gaps());
    word ^= 1;
    EXPECT_THAT(Next(waiting, Gaps::kWait), ElementsAreArray(values.data() + torn, values.size() - torn));
  }
}

TEST_F(Packets, SubgroupsAreSortedUnlessTheyShareAThread) {
  const uint32_t site = Define(Stage::kCompute, 1);
  const auto write = [&](uint32_t workgroup, const std::vector<uint32_t>& threads, uint32_t value) {
    ModelPacket packet{site, 0, {workgroup, 0, 0, ModelLocalId({3, 0, 0}), 2, 1, 1, 0}};
    for (const uint32_t thread : threads) packet.lanes.push_back({thread, value});
    log_.Write(packet);
  };
  write(1, {3, 1}, 10);
  write(0, {2, 3}, 20);
  write(1, {0, 1}, 30);
  write(0, {0, 1}, 40);
  const Batch batch = Decode().at(0);
  EXPECT_THAT(batch.invocations, ElementsAre(0, 1, 2, 3, 7, 5, 4, 5));
  EXPECT_THAT(batch.tables.at(0).columns.at(0), ElementsAre(40, 40, 20, 20, 10, 10, 30, 30));
}

TEST_F(Packets, ThoseOfOneCommandKeepTheirOwnGrids) {
  const uint32_t site = Define(Stage::kMesh, 0);
  for (const uint32_t groups : {2, 2, 5}) log_.Write({site, 0, {0, 1, 0, 0, groups, 2, 1, 0}, {{0}}});
  const Batch batch = Decode().at(0);
  EXPECT_EQ(batch.sections.size(), 2);
  EXPECT_THAT(batch.invocations, ElementsAre(2, 2, 5));
}

TEST_F(Packets, ThoseOfAnEarlierEpochNeverPass) {
  log_.Write(Small(1));
  log_.Write(Small(2));
  log_.memory().Reset(2);
  log_.memory().header().main_cursor += 16;  // Reserved again, and not yet written.
  PacketScanner scanner(log_.memory(), 2);
  EXPECT_THAT(Next(scanner, Gaps::kSkip), IsEmpty());
}

TEST_F(Packets, AFullLogKeepsRoomForErrorsAndCountsTheRest) {
  log_ = LogModel(kMinLogCapacity);
  log_.memory().header().lost_records = {UINT32_MAX - 2, 0};
  std::vector<uint32_t> kept;
  for (uint32_t i = 0; i < 1000; ++i) {
    ModelPacket packet = Small(i);
    packet.may_use_reserve = i >= 500;
    if (log_.Write(packet)) kept.push_back(i);
  }
  EXPECT_EQ(kept.size() * 8 * sizeof(uint32_t), kMinLogCapacity);
  EXPECT_THAT(kept, testing::Contains(500));
  PacketScanner scanner(log_.memory(), 1);
  EXPECT_THAT(Next(scanner, Gaps::kWait), ElementsAreArray(kept));
  EXPECT_EQ(log_.memory().lost_records(), uint64_t{UINT32_MAX} - 2 + 2 * (1000 - kept.size()));
  EXPECT_EQ(log_.memory().lost_words(), 8 * (1000 - kept.size()));
}

TEST_F(Packets, TheLargestMayStartAtTheEndOfEachRegion) {
  const std::vector lanes(kMaxLanes, std::vector<uint32_t>(3 + kMaxRecordWords, 7));
  const ModelPacket largest{Define(Stage::kRayGen, kMaxRecordWords), 0, {9, 9, 9, 0}, lanes, true};
  const LogLayout layout = log_.memory().layout();
  log_.memory().header().main_cursor = layout.regions[0].end - kPacketAlignment;
  log_.memory().header().reserve_cursor = layout.regions[1].end - kPacketAlignment;
  log_.Write(largest);
  ASSERT_LE(log_.Write(largest).value() + kMaxPacketWords, layout.words);
  PacketScanner scanner(log_.memory(), 1);
  EXPECT_THAT(Next(scanner, Gaps::kSkip), ElementsAre(9, 9));
}

TEST_F(Packets, SalvageFindsWhatWasTakenButNeverDelivered) {
  for (const uint64_t delivered : {uint64_t{5}, uint64_t{UINT32_MAX}, uint64_t{1} << 32}) {
    log_.memory().Reset(1);
    for (const uint32_t value : {1, 2, 3, 4}) log_.Write(Small(value));
    const std::vector<Packet> packets = PacketScanner(log_.memory(), 1).Next(shapes_, Gaps::kWait);
    for (size_t i = 0; i < 3; ++i) MarkTaken(log_.memory(), {&packets.at(i), 1}, delivered - 1 + i);
    PacketScanner salvage(log_.memory(), 1, delivered);
    EXPECT_THAT(Next(salvage, Gaps::kSkip), ElementsAre(3, 4)) << delivered;
    EXPECT_FALSE(salvage.skipped_gaps());
  }
}

}  // namespace
}  // namespace shaderlog
