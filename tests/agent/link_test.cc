// The agent writes the protocol by hand, so each of its messages is held against the generated code.
#include <gtest/gtest.h>

#include <random>

#include "agent/link/outbox.h"
#include "agent/link/wire.h"
#include "lib/ipc/framing.h"
#include "lib/record/batch_codec.h"
#include "lib/record/shared_access_event.h"
#include "proto/convert.h"
#include "shaderlog.pb.h"

namespace shaderlog::agent {
namespace {

template <typename Message>
Message Unframe(std::string_view frame) {
  ByteReader in(frame);
  EXPECT_EQ(in.Fixed<uint32_t>(), frame.size() - kFrameHeaderBytes);
  Message message;
  EXPECT_TRUE(message.ParseFromString(std::string(in.rest())));
  return message;
}

pb::AgentMessage Received(const std::string& body) {
  constexpr uint64_t kSequence = 0x1'0000'0002;
  const std::string header = NumberedHeader(kSequence, body.size());
  EXPECT_EQ(header.size(), kNumberedHeaderBytes);
  auto message = Unframe<pb::AgentMessage>(header + body);
  EXPECT_EQ(message.sequence(), kSequence);
  return message;
}

// No two fields are equal, so that a swap shows.
RunCounters SomeCounters() {
  return {uint64_t{1} << 40,
          2,
          3,
          {0, UINT64_MAX},
          5,
          6,
          true,
          8,
          9,
          10,
          11,
          {12, 13},
          {{SiteId{14}, {15}}, {SiteId{16}, {uint64_t{17} << 32, Interval{18, 19}, Interval{20, 21}}}},
          22,
          {0, 23}};
}

TEST(Wire, Hello) {
  const RunIdentity identity{"uuid",
                             "launch",
                             7,
                             "\xff",
                             "device",
                             "driver",
                             8,
                             {{"thread", "1"}, {"", ""}},
                             "host",
                             "server:1",
                             ModulePolicy::kWithhold};
  const auto hello = Unframe<pb::Hello>(EncodeHello(identity));
  EXPECT_EQ(hello.protocol(), kProtocolVersion);
  EXPECT_EQ(hello.software(), SHADERLOG_VERSION);
  EXPECT_EQ(FromProto(hello.run()), identity);
  EXPECT_FALSE(hello.has_route());
  EXPECT_TRUE(Unframe<pb::Hello>(EncodeHello({})).has_run());
}

TEST(Wire, HelloWithARoute) {
  const pb::Route route =
      Unframe<pb::Hello>(EncodeHello({}, Route{"server:1", "token", "certificates"})).route();
  EXPECT_EQ(route.address(), "server:1");
  EXPECT_EQ(route.token(), "token");
  EXPECT_EQ(route.trusted(), "certificates");
}

TEST(Wire, AChangeOfFilterBothWays) {
  FilterChange change{UINT64_MAX, 2, 3, FilterChange::Mode::kOff, {{"thread", "1"}, {"", "x"}}};
  EXPECT_EQ(FromProto(Received(EncodeBody(change)).filter_change()), change);
  change.submit = change.time = 0;
  pb::Reply reply;
  ToProto(change, reply.mutable_steer());
  EXPECT_EQ(DecodeReply(reply.SerializeAsString()).filter_change, change);

  Probes probes{.trace = true, .logpoints = {"a.comp:1", "b.comp:2 x"}};
  probes.checks.Add("nan,races");
  change.probes = {.probes = probes, .clears = true, .keeps_filter = true, .recreates_swapchain = true};
  ToProto(change, reply.mutable_steer());
  EXPECT_EQ(DecodeReply(reply.SerializeAsString()).filter_change->probes, change.probes);
  change.probes = {.probes = probes, .frame = 0, .problem = "none ran", .remarks = {"moved", "left out"}};
  EXPECT_EQ(FromProto(Received(EncodeBody(change)).filter_change()), change);
}

TEST(Wire, Definitions) {
  const std::vector<ArgumentType> types{{ScalarKind::kFloat, 16, 3}, {}};
  DefinitionList list{
      {{ShaderId{2}, UINT64_MAX, Stage::kMesh, "entry", "name", "compiler", 4, "problem", 5, "why"}}};
  for (const ExtraIds ids :
       {ExtraIds{.view = true}, ExtraIds{.sample = true}, ExtraIds{.tess_coord = true}}) {
    list.sites.push_back({SiteId{1}, ShaderId{2}, 5, Level::kError, {"file", 6}, ids, {"%v3f %u", types}});
  }
  const BasicBlock block{1, 2, "main", {"a", ""}, {{3, "true"}, {4, ""}}, {5, 6}};
  list.sites[0].fragment.depth = list.sites[1].fragment.primitive = true;
  list.sites[0].detail = Check::kBounds;
  list.sites[1].detail = std::make_shared<Step>(Step{7, "op", "instruction", "type", "code", block});
  list.sites[2].detail = std::make_shared<SharedAccessEvent>(
      SharedAccessEvent{SharedAccessEvent::Kind::kWrite, 8, "tile", 9, 10});
  for (const Site::Detail& detail : {Site::Detail(Site::Message{}), Site::Detail(Site::InvocationHeader{})})
    list.sites.push_back({.id = SiteId{11}, .detail = detail});

  const auto serialized = [](const DefinitionList& definitions) {
    pb::Definitions message;
    ToProto(definitions, &message);
    return message.SerializeAsString();
  };
  const pb::Definitions received = Received(EncodeBody(list)).definitions();
  EXPECT_EQ(received.SerializeAsString(), serialized(list));
  EXPECT_EQ(serialized(FromProto(received)), serialized(list));
  const DefinitionList read = FromProto(received);
  ASSERT_EQ(read.sites.size(), list.sites.size());
  for (size_t i = 0; i < list.sites.size(); ++i) EXPECT_EQ(read.sites[i].kind(), list.sites[i].kind()) << i;
  EXPECT_EQ(read.sites[0].check(), Check::kBounds);
  EXPECT_EQ(*read.sites[1].step(), *list.sites[1].step());
  EXPECT_EQ(*read.sites[2].event(), *list.sites[2].event());
  EXPECT_EQ(received.sites(4).evidence().kind(), 7);  // As released.
}

TEST(Wire, ATypeIsCheckedBeforeItIsNarrowed) {
  for (const auto& [bits, components] : {std::pair{256 + 32, 1}, {32, 256 + 1}}) {
    pb::Definitions message;
    pb::ArgumentType* type = message.add_sites()->add_arguments();
    type->set_bits(bits);
    type->set_components(components);
    EXPECT_THROW(FromProto(message), Error);
  }
}

TEST(Wire, RecordsAndCommands) {
  const Batch batch{{{{}, 0, 1}}, {{SiteId{1}, 1, {{7}}}}, {42}, {0}};
  EXPECT_EQ(DecodeBatch(Received(EncodeBody(batch)).records()), batch);

  const std::vector<Command> commands{{{1, 2, 3, 4}, {.size = {5, 6, 7}}}};
  std::span<const Command> rest = commands;
  EXPECT_EQ(DecodeCommands(Received(EncodeSomeCommands(rest)).commands()), commands);
  EXPECT_TRUE(rest.empty());
}

TEST(Wire, CountersNoticeAndGoodbye) {
  EXPECT_EQ(FromProto(Received(EncodeBody(SomeCounters())).tally()), SomeCounters());
  EXPECT_TRUE(Received(EncodeBody(RunCounters{})).has_tally());
  const Notice notice{"capture", "text"};
  EXPECT_EQ(FromProto(Received(EncodeBody(notice)).notice()), notice);
  const pb::Goodbye goodbye = Received(EncodeGoodbye(RunState::kDeviceLost, SomeCounters())).goodbye();
  EXPECT_EQ(kRunStateNames.FromNumber(goodbye.state()), RunState::kDeviceLost);
  EXPECT_EQ(FromProto(goodbye.tally()), SomeCounters());
}

TEST(Wire, Replies) {
  pb::Reply reply;
  const auto decoded = [&] {
    const DaemonReply read = DecodeReply(reply.SerializeAsString());
    return fmt::format("{} {} {}", read.is_welcome, read.committed, read.error.value_or("-"));
  };
  reply.mutable_welcome();
  EXPECT_EQ(decoded(), "true 0 -");
  reply.mutable_welcome()->set_store(1);
  reply.mutable_welcome()->set_run(2);
  reply.mutable_welcome()->set_committed(3);
  EXPECT_EQ(decoded(), "true 3 -");
  reply.set_committed(uint64_t{1} << 32);
  EXPECT_EQ(decoded(), "false 4294967296 -");
  reply.set_count(9);
  EXPECT_EQ(decoded(), "false 0 -");
  reply.mutable_error()->set_text("no");
  EXPECT_EQ(decoded(), "false 0 no");
  EXPECT_ANY_THROW(DecodeReply(reply.SerializeAsString().substr(0, 3)));
}

// What a daemon would salvage.
std::string Published(const std::string& ring, OutboxSpan span) {
  return (ring + ring).substr(span.begin, span.size);
}

TEST(Outbox, AgreesWithAPlainQueueAsItWraps) {
  std::mt19937 random(1);
  std::string ring(101, '\0');
  alignas(uint64_t) OutboxSpan span;
  Outbox outbox(ring, span);
  std::deque<std::string> frames;
  std::string sent;  // Since the first of `frames`.
  uint64_t acknowledged = 0;
  int wrapped = 0;
  for (int step = 0; step < 5000; ++step) {
    const std::string body(random() % 30, static_cast<char>(step));
    if (outbox.SizeWith(body) <= ring.size()) {
      frames.push_back(NumberedHeader(acknowledged + frames.size() + 1, body.size()) + body);
      outbox.Append(body);
    }
    const std::string_view piece = outbox.Unsent().substr(0, random() % 60);
    sent += piece;
    outbox.MarkSent(piece.size());
    while (!frames.empty() && sent.starts_with(frames.front()) && random() % 2 == 0) {
      sent.erase(0, frames.front().size());
      frames.pop_front();
      outbox.Acknowledge(++acknowledged);
    }
    if (step % 50 == 0) {
      outbox.Rewind();
      sent.clear();
    }
    const std::string pending = Join(frames, "");
    ASSERT_EQ(Published(ring, span), pending);
    ASSERT_TRUE(pending.starts_with(sent));
    ASSERT_EQ(outbox.Unsent().empty(), sent == pending);
    wrapped += span.begin + span.size > ring.size() ? 1 : 0;
  }
  EXPECT_GT(wrapped, 1000);
}

TEST(Outbox, ADaemonThatReadsTheRingGetsEveryMessageInOrder) {
  std::mt19937 random(4);
  std::string ring(200 * kKiB, '\0');
  alignas(uint64_t) OutboxSpan span;
  Outbox outbox(ring, span);
  outbox.Rewind(/*daemon_reads_ring=*/true);
  std::vector<std::string> appended, received;
  std::string stream;
  size_t references = 0;
  for (int round = 0; round < 2000; ++round) {
    pb::AgentMessage message;
    message.set_records(
        std::string(random() % 3 == 0 ? 10 : 30'000 + random() % 100, static_cast<char>(round)));
    if (const std::string body = message.SerializeAsString(); outbox.SizeWith(body) <= ring.size()) {
      outbox.Append(body, /*has_records=*/true);
      appended.push_back(message.records());
    }
    stream += outbox.TakeReferences();
    const std::string_view sent = outbox.Unsent().substr(0, random() % 40'000);
    stream += sent;
    outbox.MarkSent(sent.size());

    for (ByteReader in(stream); in.rest().size() >= kFrameHeaderBytes; in = ByteReader(stream)) {
      const size_t frame_bytes = kFrameHeaderBytes + in.Fixed<uint32_t>();
      if (stream.size() < frame_bytes) break;
      message = Unframe<pb::AgentMessage>(stream.substr(0, frame_bytes));
      stream.erase(0, frame_bytes);
      if (const pb::OutboxPlace place = message.records_in_outbox(); place.size() != 0) {
        ++references;
        ASSERT_TRUE(message.ParseFromString(ring.substr(place.offset(), place.size())));
      }
      received.push_back(message.records());
      ASSERT_EQ(message.sequence(), received.size());
      ASSERT_TRUE(received.back() == appended.at(received.size() - 1));
    }
    if (random() % 4 == 0) outbox.Acknowledge(received.size());
    if (random() % 50 == 0) {
      outbox.Acknowledge(received.size());
      outbox.Rewind(/*daemon_reads_ring=*/random() % 4 != 0);
      stream.clear();
    }
  }
  EXPECT_GT(references, 200);
  EXPECT_GT(received.size(), references + 200);
}

TEST(Outbox, AcknowledgementsMayRepeatOrRunAhead) {
  std::string ring(100, '\0');
  alignas(uint64_t) OutboxSpan span;
  Outbox outbox(ring, span);
  outbox.Append("one");
  outbox.Append("two");
  for (const uint64_t sequence : {0, 1, 1}) outbox.Acknowledge(sequence);
  EXPECT_EQ(outbox.Unsent(), NumberedHeader(2, 3) + "two");
  outbox.Acknowledge(99);
  EXPECT_TRUE(outbox.empty());
  EXPECT_EQ(outbox.next_sequence(), 3);
}

}  // namespace
}  // namespace shaderlog::agent
