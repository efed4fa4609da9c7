// What tests/e2e/test_remote.py can't bring about at will: a connection that breaks between any two parts.
#include <random>

#include "daemon/relay/part.h"
#include "daemon/relay/part_cutter.h"
#include "tests/daemon/fixture.h"

namespace shaderlog::daemon {
namespace {

// Without positions, which each store gives for itself.
void Append(const Batch& batch, std::vector<Record>& records) {
  std::ranges::move(ToRecords(batch, std::vector<uint64_t>(batch.size())), std::back_inserter(records));
}

struct RunContents {
  void Take(const pb::RelayPart& part) {
    for (const std::string& block : part.commands()) {
      for (const Command& command : DecodeCommandBlock(block)) dispatches.push_back(command.origin.dispatch);
    }
    for (const std::string& block : part.records()) {
      BlockDecoder decoder(block, 0);
      decoder.ReadPositions();
      decoder.ReadValues();
      Append(decoder.records().batch, records);
    }
  }

  std::vector<std::optional<uint64_t>> dispatches;
  std::vector<Record> records;
};

using RelayTest = StoreTest;

TEST_F(RelayTest, PartsHoldEverythingOnceAndInOrderWhereverConnectionsBreak) {
  const RunId id = store->OpenRun(Identity("a"), {})->run.id;
  store->Commit(id, {.definitions = std::make_shared<Definitions>(SampleDefinitions())});
  RunContents stored, arrived;
  RelayMark mark;
  std::optional<PartCutter> cutter(std::in_place, *store, mark);
  const auto send_one = [&] {
    pb::RelayPart part;
    if (!cutter->Next(store->runs().Find(id), part)) return false;
    EXPECT_LE(part.commands_size() + part.records_size(), kMaxPartBlocks);
    arrived.Take(part);
    mark = MarkFromProto(part.mark());
    EXPECT_EQ(mark.records, arrived.records.size());
    return true;
  };

  std::mt19937 random(7);
  for (uint64_t dispatch = 0; dispatch < 2000; ++dispatch) {
    const Batch batch =
        Flood(dispatch, static_cast<uint32_t>(random() % 150 == 0 ? 5000 : 1 + random() % 60));
    store->Commit(
        id, {.commands = {SampleCommand(dispatch)}, .batches = {PrepareBatch(batch, SampleDefinitions())}});
    stored.dispatches.emplace_back(dispatch);
    Append(batch, stored.records);
    if (random() % 20 == 0) send_one();
    if (random() % 100 != 0) continue;
    pb::RelayPart never_arrives;
    cutter->Next(store->runs().Find(id), never_arrives);
    cutter.emplace(*store, mark);
  }
  while (send_one()) continue;
  EXPECT_EQ(arrived.dispatches, stored.dispatches);
  EXPECT_TRUE(arrived.records == stored.records);
}

TEST_F(RelayTest, OnlyOneOfTwoConnectionsCanGoOnFromTheSamePlace) {
  const RunId id = store->OpenRelayedRun(Identity("a"))->run.id;
  const Update update{.sequence = 1,
                      .definitions = std::make_shared<Definitions>(SampleDefinitions()),
                      .batches = {PrepareBatch(Flood(0, 10), SampleDefinitions())},
                      .relayed = Relayed{{10, 0, 10}}};
  store->Commit(id, update);
  EXPECT_THAT([&] { store->Commit(id, update); }, FailsWith("taken over"));
  EXPECT_EQ(store->runs().Find(id)->run.records, 10U);
}

}  // namespace
}  // namespace shaderlog::daemon
