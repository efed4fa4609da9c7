// The program dies.
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <random>

#include "lib/base/bytes.h"
#include "lib/ipc/shared_memory.h"
#include "lib/packet/packet_scanner.h"
#include "proto/convert.h"
#include "tests/daemon/fixture.h"

namespace shaderlog::daemon {
namespace {

// Plays both the agent and the GPU.
class SharedMemory {
 public:
  static constexpr uint64_t kLogOffset = kOutboxOffset + kOutboxBytes;
  static constexpr uint64_t kCapacity = 64 * kKiB;
  static constexpr uint32_t kEpoch = 7;
  static constexpr uint32_t kLanes = 8;

  explicit SharedMemory(int seals = F_SEAL_SHRINK | F_SEAL_GROW) {
    EXPECT_EQ(ftruncate(file_.get(), kLogOffset + kMiB), 0);
    EXPECT_EQ(fcntl(file_.get(), F_ADD_SEALS, seals), 0);
    header.outbox.begin = kOutboxBytes - 100;  // So that frames wrap.
    header.logs[1] = {kLogOffset, kCapacity};
    log.Reset(kEpoch);
  }

  void Queue(uint64_t sequence, pb::AgentMessage message) {
    message.set_sequence(sequence);
    std::string frame;
    AppendFrameHeader(frame, message.ByteSizeLong());
    message.AppendToString(&frame);
    const size_t ring_bytes = header.outbox_bytes != 0 ? header.outbox_bytes : kOutboxBytes;
    const size_t begin = (header.outbox.begin + header.outbox.size) % ring_bytes;
    const size_t before_wrap = std::min(frame.size(), ring_bytes - begin);
    WriteAt(file_, kOutboxOffset + begin, frame.substr(0, before_wrap));
    WriteAt(file_, kOutboxOffset, frame.substr(before_wrap));
    header.outbox.size += static_cast<uint32_t>(frame.size());
  }

  // The first lanes of a workgroup log "error: bad 42".
  Packet Log(uint64_t dispatch, uint32_t workgroup) {
    const Packet packet{
        log.header().main_cursor, kLanes, {dispatch, CommandTag::Certainty::kExact}, {kErrorSite, 1}};
    std::vector<uint32_t> payload = {workgroup, 0, 0, 63, 16384, 1, 1, 0};
    for (uint32_t lane = 0; lane < kLanes; ++lane) payload.push_back(lane);
    payload.insert(payload.end(), kLanes, 42);
    Write(packet, SampleDefinitions().site(kErrorSite).key, std::move(payload));
    return packet;
  }

  // `packet` must start at the cursor.
  void Write(const Packet& packet, uint32_t site_key, std::vector<uint32_t> payload) {
    const uint32_t site_and_lanes = site_key << 8 | packet.lanes;
    const uint32_t check = HeaderCheck(kEpoch, packet.offset, site_and_lanes, packet.tag.bits());
    payload.insert(payload.begin(), {site_and_lanes, packet.tag.bits(), check,
                                     PayloadCheck(payload.data(), packet.shape, packet.lanes, check)});
    std::ranges::copy(payload, log.words() + packet.offset);
    log.header().main_cursor += PacketWords(packet.shape.stage, packet.shape.value_words, packet.lanes);
  }

  // Thread 0 logs `count` findings without arguments, under the invocation header of `header_key`.
  void LogFindings(uint64_t dispatch, uint32_t header_key, uint32_t key, uint32_t count) {
    const auto append = [&](uint32_t site_key, uint32_t tag, std::vector<uint32_t> words,
                            auto payload_check) {
      uint32_t& cursor = log.header().main_cursor;
      const uint32_t check = HeaderCheck(kEpoch, cursor, site_key << 8 | 1, tag);
      words.insert(words.begin(), {site_key << 8 | 1, tag, check, payload_check(words, check)});
      std::ranges::copy(words, log.words() + cursor);
      cursor += CompactPacketWords(static_cast<uint32_t>(words.size()) - kPacketHeaderWords);
    };
    const uint32_t invocation_header = log.header().main_cursor;
    append(header_key, CommandTag(dispatch, CommandTag::Certainty::kExact).bits(),
           {0, 0, 0, 63, 16384, 1, 1, 0, 0},
           [](const auto& words, uint32_t check) { return PayloadCheck(words.data(), {}, 1, check); });
    for (uint32_t i = 0; i < count; ++i)
      append(key, invocation_header, {}, [](const auto&, uint32_t check) { return 2 * check; });
  }

  // Copies the header and the log into the file.
  int Share() const {
    WriteAt(file_, 0, AsBytes(std::span(&header, 1)));
    WriteAt(file_, kLogOffset, AsBytes(lines_));
    return file_.get();
  }

 private:
  UniqueFd file_{memfd_create("test", MFD_CLOEXEC | MFD_ALLOW_SEALING)};
  std::vector<LogHeader> lines_{LogLayout(kCapacity).words * sizeof(uint32_t) / sizeof(LogHeader) + 1};

 public:
  SharedHeader header;
  LogMemory log{LogLayout(kCapacity), reinterpret_cast<uint32_t*>(lines_.data())};
};

class SalvageTest : public DaemonTest {
 protected:
  // The program sends a command as message 1 and 10 records as message 2, then is killed.
  RunInfo Die(const SharedMemory& shared, const RunIdentity& identity = Identity("a")) const {
    Child([&] {
      SocketAgent agent(socket, identity, shared.Share());
      agent.Dispatch(0, 10);
      raise(SIGKILL);
    }).Wait();
    return Viewer().Settle().back();
  }

  SharedMemory memory;
};

TEST_F(SalvageTest, WithoutSharedMemoryAllThatWasSentIsKept) {
  Agent().Dispatch(0, 100'000);
  const RunInfo run = Viewer().Settle().at(0);
  EXPECT_EQ(run.state, RunState::kCrashed);
  EXPECT_EQ(run.records, 100'000);
  EXPECT_EQ(run.counters.dispatches, 1);
  EXPECT_FALSE(run.counters.IsFinished(0));
  EXPECT_FALSE(run.complete());
}

TEST_F(SalvageTest, AProgramThatEndedBeforeItWasAcceptedIsSettled) {
  SocketViewer viewer = Viewer();
  daemon->Suspend();
  pb::Hello hello;
  hello.set_protocol(kProtocolVersion);
  ToProto(Identity("a"), hello.mutable_run());
  memory.Queue(1, MessageOf(SampleList()));
  memory.Queue(2, MessageOf(Flood(0, 10)));
  Connect(socket).Send(hello, memory.Share());
  daemon->Resume();
  EXPECT_EQ(viewer.Settle().at(0).records, 10);
}

TEST_F(SalvageTest, TheOutboxIsReadPastWhatWasReceived) {
  memory.Queue(2, MessageOf(Flood(0, 10)));
  memory.Queue(3, MessageOf(Flood(0, 5000, 10)));
  memory.Queue(4, MessageOf(RunCounters{.lost_agent = 2}));
  const RunInfo run = Die(memory);
  EXPECT_EQ(run.state, RunState::kCrashed);
  EXPECT_EQ(run.lost(), 2);
  EXPECT_THAT(run.notices, IsEmpty());
  EXPECT_EQ(Viewer().Count(), 5010);
}

// Puts 100 records in the outbox as message 3, and returns a message that refers to them.
pb::AgentMessage ReferToRecords(SharedMemory& memory) {
  memory.header.outbox.begin = 0;
  memory.Queue(3, MessageOf(Flood(0, 100, 10)));
  constexpr uint32_t kHeaderBytes = kFrameHeaderBytes;
  pb::AgentMessage reference;
  reference.mutable_records_in_outbox()->set_offset(kHeaderBytes);
  reference.mutable_records_in_outbox()->set_size(memory.header.outbox.size - kHeaderBytes);
  return reference;
}

TEST_F(SalvageTest, ALivingAgentsRecordsAreReadFromItsOutbox) {
  const pb::AgentMessage reference = ReferToRecords(memory);
  SocketAgent agent(socket, Identity("a"), memory.Share());
  EXPECT_TRUE(agent.welcome.reads_outbox());
  agent.Dispatch(0, 10);
  agent.Send(reference);
  agent.Sync();
  EXPECT_EQ(Viewer().Count(), 110);
}

TEST_F(SalvageTest, AWrongReferenceToTheOutboxIsRefused) {
  const pb::AgentMessage reference = ReferToRecords(memory);
  const auto expect_refusal = [&](const char* why, int shared, uint32_t earlier_records, uint32_t offset) {
    SocketAgent agent(socket, Identity(fmt::format("{} {}", why, offset)), shared);
    agent.Dispatch(0, earlier_records);
    pb::AgentMessage message = reference;
    message.mutable_records_in_outbox()->set_offset(offset);
    agent.Send(message);
    EXPECT_THAT([&] { agent.Sync(); }, testing::ThrowsMessage<Refusal>(HasSubstr(why)));
  };
  const SharedMemory unsealed(0);
  expect_refusal("that the daemon doesn't have", unsealed.Share(), 10, kFrameHeaderBytes);
  expect_refusal("outside the outbox", memory.Share(), 10, UINT32_MAX);
  expect_refusal("where it is said to", memory.Share(), 10, 9);
  expect_refusal("where it is said to", memory.Share(), 10'000, kFrameHeaderBytes);  // It is message 4.
}

TEST_F(SalvageTest, AGoodbyeInTheOutboxCountsAsUsual) {
  memory.Queue(3, Goodbye({.dispatches = 1}, RunState::kDeviceLost));
  const RunInfo run = Die(memory);
  EXPECT_EQ(run.state, RunState::kDeviceLost);
  EXPECT_TRUE(run.complete());
}

TEST_F(SalvageTest, AFragmentKeepsItsDepthAndPrimitive) {
  const Site site{
      .id = SiteId{6}, .shader = kFragmentShader, .key = 900, .fragment = {.depth = true, .primitive = true}};
  memory.Queue(3, MessageOf(DefinitionList{.sites = {site}}));
  memory.Write({memory.log.header().main_cursor,
                1,
                {0, CommandTag::Certainty::kExact},
                {site.id, 2, Stage::kFragment}},
               site.key, {3, 4, std::bit_cast<uint32_t>(0.25F), 7});
  EXPECT_FALSE(Die(memory).counters.uncounted_loss);
  EXPECT_EQ(Viewer().Count({{"pixel", "3,4"}, {"where", "depth == 0.25 && primitive == 7"}}), 1);
}

TEST_F(SalvageTest, PacketsAreStoredUnlessTheirMessageArrived) {
  memory.Queue(3, MessageOf(std::vector{SampleCommand(1)}));
  MarkTaken(memory.log, std::array{memory.Log(0, 1)}, 2);
  MarkTaken(memory.log, std::array{memory.Log(0, 2)}, 4);
  memory.Log(1, 3);
  EXPECT_FALSE(Die(memory).counters.uncounted_loss);

  const std::vector<Record> records = Viewer().Query({{"grep", "bad 42"}}).records;
  ASSERT_EQ(records.size(), 2 * SharedMemory::kLanes);
  EXPECT_EQ(records.front().invocation, 2 * 64);
  EXPECT_EQ(records.front().header.origin, SampleCommand(0).origin);
  EXPECT_EQ(records.back().invocation, 3 * 64 + 7);
  EXPECT_EQ(records.back().header.origin, SampleCommand(1).origin);
}

TEST_F(SalvageTest, TheCaptureFilterStillApplies) {
  memory.Log(0, 1);
  EXPECT_EQ(Die(memory, {.uuid = "a", .filter = {{"thread", "..65"}}}).records, 12);
}

TEST_F(SalvageTest, FindingsGoOnFromTheAgentsCapsWhichEachFilterRenews) {
  const Site header{
      .id = SiteId{6}, .shader = kComputeShader, .key = 600, .detail = Site::InvocationHeader()};
  const Site finding{
      .id = SiteId{7}, .shader = kComputeShader, .key = 700, .level = Level::kWarn, .detail = Check::kNan};
  memory.Queue(3, MessageOf(DefinitionList{{}, {header, finding}}));
  const Record stored{{SampleCommand(0).origin, Stage::kCompute}, 0, finding.id};
  memory.Queue(4, MessageOf(ToBatch(std::vector(10, stored))));
  pb::AgentMessage change;
  ToProto(FilterChange{.submit = 1}, change.mutable_filter_change());
  memory.Queue(5, change);
  memory.Queue(6, MessageOf(std::vector{SampleCommand(1)}));
  for (const uint64_t dispatch : {0, 1}) memory.LogFindings(dispatch, header.key, finding.key, 20);

  EXPECT_EQ(Die(memory).counters.repeats.at(finding.id).count, 14 + 4);
  for (const char* submit : {"0", "1"})
    EXPECT_EQ(Viewer().Query({{"site", "7"}, {"submit", submit}}).records.size(), kDefaultMaxFindings);
}

TEST_F(SalvageTest, LossInLogMemoryIsCountedAndAHalfWrittenPacketIsFlagged) {
  memory.log.words()[memory.Log(0, 1).offset + 15] = 0xDEAD;
  memory.Log(0, 2);
  memory.log.header().lost_records = {5, 1};
  const RunInfo run = Die(memory);
  EXPECT_EQ(run.records, 10 + SharedMemory::kLanes);
  EXPECT_EQ(run.counters.lost_gpu, (1ULL << 32) + 5);
  EXPECT_EQ(run.counters.buffer_bytes, SharedMemory::kCapacity);
  EXPECT_TRUE(run.counters.uncounted_loss);
}

// The first release takes no liveness lock.
TEST_F(SalvageTest, MemoryIsNotSalvagedWhileTheProgramHasItMapped) {
  memory.Log(0, 1);
  void* mapping = mmap(nullptr, kMiB, PROT_READ, MAP_SHARED, memory.Share(), 0);
  for (const uint64_t dispatch : {0, 1}) {
    SocketAgent(socket, Identity("a"), dispatch == 0 ? memory.Share() : -1).Dispatch(dispatch, 10);
    const RunInfo run = Viewer().Settle().at(0);
    EXPECT_EQ(run.state, RunState::kRunning);
    EXPECT_EQ(run.records, 10 * (dispatch + 1));
  }
  munmap(mapping, kMiB);
  const RunInfo run = Viewer().Settle().at(0);
  EXPECT_EQ(run.state, RunState::kCrashed);
  EXPECT_EQ(run.records, 20 + SharedMemory::kLanes);
}

TEST_F(SalvageTest, ASmallOutboxWrapsAtItsOwnEnd) {
  memory.header.outbox_bytes = kMiB;
  memory.header.outbox.begin = kMiB - 20;
  memory.Queue(3, MessageOf(Flood(0, 5000, 10)));
  const RunInfo run = Die(memory);
  EXPECT_EQ(run.records, 5010);
  EXPECT_THAT(run.notices, IsEmpty());
}

TEST_F(SalvageTest, ASalvagedRunTakesNothingMore) {
  Die(memory);
  SocketAgent again = Agent("a");
  again.Send(Flood(1, 1));
  EXPECT_THAT([&] { again.Sync(); }, IsRefused("has ended"));
}

TEST_F(SalvageTest, UnsealedMemoryIsNotRead) {
  SharedMemory unsealed(0);
  unsealed.Log(0, 1);
  const RunInfo run = Die(unsealed);
  EXPECT_EQ(run.records, 10);
  EXPECT_THAT(run.notices, ElementsAre(IsNotice("loss", "sealed")));
}

TEST_F(SalvageTest, ADamagedOutboxStillLeavesTheLogs) {
  memory.Queue(3, MessageOf(Flood(0, 1, 10)));
  memory.header.outbox.size += 2;
  memory.Log(0, 1);
  const RunInfo run = Die(memory);
  EXPECT_EQ(run.records, 11 + SharedMemory::kLanes);
  EXPECT_THAT(run.notices, ElementsAre(IsNotice("loss", "middle of a message")));
}

TEST_F(SalvageTest, ScribblesEndOnlyThatRun) {
  std::mt19937_64 random(1);
  const auto any_size = [&] { return random() >> random() % 64; };
  for (int round = 0; round < 30; ++round) {
    SharedMemory scribbled;
    for (uint32_t group = 0; group < 20; ++group)
      scribbled.Log(any_size(), static_cast<uint32_t>(any_size()));
    for (int i = 0; i < 20; ++i) scribbled.log.words()[random() % 700] = static_cast<uint32_t>(any_size());
    scribbled.header.outbox = {static_cast<uint32_t>(any_size()), static_cast<uint32_t>(any_size())};
    if (round % 2 == 0) scribbled.header.logs[0] = {any_size(), any_size()};
    ASSERT_EQ(Die(scribbled, Identity(std::to_string(round))).state, RunState::kCrashed);
    ASSERT_GE(Viewer().Query().records.size(), 10);
  }
}

}  // namespace
}  // namespace shaderlog::daemon
