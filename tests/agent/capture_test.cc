// A whole agent without a GPU, and a daemon that the test plays.
#include "agent/capture/capture.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <csignal>
#include <future>

#include "agent/layer/pipelines/shader_module.h"
#include "lib/ipc/socket.h"
#include "proto/channel.h"
#include "proto/convert.h"
#include "shaderlog.pb.h"

namespace shaderlog::agent {
namespace {

class CaptureTest : public testing::Test {
 protected:
  void SetUp() override {
    const UniqueFd listener(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
    const std::string path = fmt::format("/tmp/shaderlog-capture-test-{}", getpid());
    const sockaddr_un address = SocketAddress(path);
    ASSERT_EQ(bind(listener.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address), 0);
    ASSERT_EQ(listen(listener.get(), 1), 0);
    const std::jthread greeter([&] {
      daemon_.emplace(UniqueFd(accept(listener.get(), nullptr, nullptr)));
      unlink(path.c_str());
      daemon_->Receive(hello_);
      pb::Reply reply;
      reply.mutable_welcome();
      daemon_->Send(reply);
    });
    capture_.emplace(Capture::Setup{{.socket = path, .launch = "test", .buffer_bytes = kMinLogCapacity}});
  }

  void TearDown() override {
    const std::jthread closer([this] { capture_.reset(); });
    pb::Reply reply;
    reply.set_committed(Next(pb::AgentMessage::kGoodbye).sequence());
    daemon_->Send(reply);
  }

  // Throws if the agent hangs up.
  pb::AgentMessage Next(pb::AgentMessage::BodyCase kind) {
    pb::AgentMessage message;
    while (message.body_case() != kind) daemon_->Receive(message);
    return message;
  }

  void Ask(uint64_t request, const FilterChange& change) {
    pb::Reply reply;
    ToProto(change, reply.mutable_steer());
    reply.set_request(request);
    daemon_->Send(reply);
  }

  std::optional<Channel> daemon_;
  pb::Hello hello_;
  std::optional<Capture> capture_;
};

TEST_F(CaptureTest, RequestsFromALaterVersionAreDeclinedAndTheRunGoesOn) {
  EXPECT_TRUE(hello_.can_decline());
  pb::Reply unknown;
  unknown.set_count(1);
  unknown.set_request(1);
  daemon_->Send(unknown);
  Ask(2, {.filter = {{"warp", "3"}}});
  Ask(3, {.mode = static_cast<FilterChange::Mode>(9)});
  uint64_t request = 0;
  for (const char* reason : {"no such request", "--warp isn't a filter", "no such mode"}) {
    const pb::Declined declined = Next(pb::AgentMessage::kDeclined).declined();
    EXPECT_EQ(declined.request(), ++request);
    EXPECT_THAT(declined.reason(), testing::HasSubstr(reason));
  }
  Ask(4, {.request = 4, .filter = {{"thread", "3"}}});
  EXPECT_EQ(Next(pb::AgentMessage::kFilterChange).filter_change().request(), 4);
}

TEST_F(CaptureTest, ARequestThatComesAgainIsTakenOnce) {
  Ask(4, {.request = 4, .filter = {{"thread", "3"}}});
  Ask(4, {.request = 4, .filter = {{"thread", "3"}}});
  Ask(5, {.request = 5});
  EXPECT_EQ(Next(pb::AgentMessage::kFilterChange).filter_change().request(), 4);
  EXPECT_EQ(Next(pb::AgentMessage::kWorking).working(), 4);
  EXPECT_EQ(Next(pb::AgentMessage::kFilterChange).filter_change().request(), 5);
}

TEST_F(CaptureTest, ARunWithNoVulkanDeviceDeclinesProbes) {
  Ask(1, {.request = 1, .probes = ProbeChange{.probes = {.trace = true}}});
  EXPECT_THAT(Next(pb::AgentMessage::kDeclined).declined().reason(), testing::HasSubstr("no Vulkan shaders"));
}

// Code that holds up the thread that first reads it.
class SlowCode {
 public:
  SlowCode() {
    current = this;
    const struct sigaction action {
      {
        [](int) {
          current->is_being_read_ = true;
          while (!current->is_released_) sched_yield();
        }
      }
    };
    sigaction(SIGSEGV, &action, &before_);
  }
  ~SlowCode() {
    sigaction(SIGSEGV, &before_, nullptr);
    munmap(page_, kBytes);
  }

  std::span<const uint32_t> words() const {
    return {static_cast<uint32_t*>(page_), kBytes / sizeof(uint32_t)};
  }
  void AwaitReader() const {
    while (!is_being_read_) sched_yield();
  }
  void Release() {
    mprotect(page_, kBytes, PROT_READ);
    is_released_ = true;
  }

 private:
  static constexpr size_t kBytes = 64;
  static inline SlowCode* current = nullptr;

  void* const page_ = mmap(nullptr, kBytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  struct sigaction before_ {};
  std::atomic<bool> is_being_read_ = false;
  std::atomic<bool> is_released_ = false;
};

TEST_F(CaptureTest, ReadingOneShaderHoldsUpNoOtherAndItIsRegisteredOnce) {
  ShaderRegistry& shaders = capture_->shaders();
  SlowCode slow;
  auto first = std::async(std::launch::async, [&] { return shaders.Register({slow.words(), 1, "main"}); });
  slow.AwaitReader();

  const std::array<uint32_t, 16> code{};
  EXPECT_EQ(shaders.Register({code, 2, "main"}).id, ShaderId{1});
  EXPECT_EQ(shaders.Register({code, 1, "main"}).id, ShaderId{2});
  slow.Release();
  EXPECT_EQ(first.get().id, ShaderId{2});
  EXPECT_EQ(shaders.Snapshot().shaders().size(), 2);
}

TEST_F(CaptureTest, AShaderIsRewrittenOnceForAllThePipelinesOfItsModule) {
  const std::string file = ReadFile(WORKLOADS "/hello.spv", kMiB);
  ShaderModule module(file.data(), file.size());
  const ShaderSource source{module.code, module.hash, "main"};
  const ShaderFacts first = capture_->shaders().Register(source);
  const ShaderFacts second = capture_->shaders().Register(source);
  ASSERT_TRUE(first.logs && first.code);
  EXPECT_EQ(module.Rewrite(source, first), first.code);
  EXPECT_EQ(module.Rewrite(source, second), first.code);
  EXPECT_EQ(*ShaderModule(file.data(), file.size()).Rewrite(source, second), *first.code);
}

class ModuleLinkTest : public CaptureTest {
 protected:
  // Acknowledges messages up to the one that `is_last` picks, and keeps their modules and notices.
  void TakeUntil(const std::function<bool(const pb::AgentMessage&)>& is_last) {
    for (pb::AgentMessage message; daemon_->Receive(message);) {
      for (const pb::Module& module : message.definitions().modules())
        modules_.emplace_back(module.hash(), module.code().size());
      if (message.has_notice()) notices_.push_back(message.notice().text());
      pb::Reply reply;
      reply.set_committed(message.sequence());
      daemon_->Send(reply);
      if (is_last(message)) return;
    }
  }

  void TakeModules(size_t count) {
    TakeUntil([&](const pb::AgentMessage&) { return modules_.size() == count; });
  }

  void Send(uint64_t hash, size_t bytes) {
    capture_->link().SendModule(hash, std::vector<uint32_t>(bytes / sizeof(uint32_t)));
  }

  std::vector<std::pair<uint64_t, size_t>> modules_;  // Each hash and size.
  std::vector<std::string> notices_;
};

TEST_F(ModuleLinkTest, AModuleFollowsItsShaderAndIsSentOnce) {
  const std::array<uint32_t, 3> code{1, 2, 3};
  for (const char* entry : {"main", "other"}) capture_->shaders().Register({code, 7, entry});
  EXPECT_EQ(Next(pb::AgentMessage::kDefinitions).definitions().shaders(0).hash(), 7);
  const pb::Module module = Next(pb::AgentMessage::kDefinitions).definitions().modules(0);
  EXPECT_EQ(module.hash(), 7);
  EXPECT_EQ(module.code(), AsBytes(code));
  Send(8, 4);
  TakeModules(1);
  EXPECT_THAT(modules_, testing::ElementsAre(testing::Pair(8, 4)));
}

TEST_F(ModuleLinkTest, TheLargestModuleIsSentAndLargerOnesAreSaidOnce) {
  for (const uint64_t hash : {1, 2}) Send(hash, kMaxModuleBytes + 4);
  Send(3, kMaxModuleBytes);
  TakeModules(1);
  EXPECT_THAT(modules_, testing::ElementsAre(testing::Pair(3, kMaxModuleBytes)));
  EXPECT_THAT(notices_, testing::ElementsAre(testing::HasSubstr("over the limit of 12M")));
}

TEST_F(ModuleLinkTest, WhatWaitsForASlowDaemonIsBoundedAndThenArrivesInOrder) {
  constexpr size_t kBytes = kMiB - 100;
  constexpr size_t kHeld = (kMaxModuleBytes + kOutboxBytes / 2) / kMiB;
  for (uint64_t hash = 1; hash <= 2 * kHeld; ++hash) Send(hash, kBytes);
  TakeModules(kHeld);
  Send(1000, 4);
  TakeModules(kHeld + 1);
  for (size_t i = 0; i < kHeld; ++i) EXPECT_EQ(modules_[i].first, i + 1);
  EXPECT_EQ(modules_.back().first, 1000);
  EXPECT_THAT(notices_, testing::ElementsAre(testing::HasSubstr("faster than the daemon took them")));
}

TEST(LoneLink, ModulesTakeNoRoomFromRecordsAndGoAheadOfTheGoodbye) {
  const std::vector<uint32_t> code(kMiB / sizeof(uint32_t));
  const auto fill = [&](uint64_t modules, bool with_records) {
    const SharedRegion shared(kMinLogCapacity);
    Link link({.socket = "/nonexistent/socket"}, {.modules = ModulePolicy::kKeep}, shared, {});
    for (uint64_t hash = 1; hash <= modules; ++hash) link.SendModule(hash, code);
    size_t batches = 0;
    while (with_records && link.SendRecords(AsBytes(code), [](uint64_t) {})) ++batches;
    link.Close(RunState::kExited, {});
    const std::string_view outbox(shared.outbox().data(), shared.header().outbox.size);
    EXPECT_TRUE(outbox.ends_with(EncodeGoodbye(RunState::kExited, {})));
    const bool has_notice =
        outbox.substr(outbox.size() - std::min(outbox.size(), kKiB)).find("aren't stored") != outbox.npos;
    return std::tuple(batches, outbox.size() / kMiB, has_notice);
  };
  EXPECT_EQ(fill(0, true), std::tuple(47, 47, false));
  EXPECT_EQ(fill(40, true), std::tuple(47, 61, true));
  EXPECT_EQ(fill(40, false), std::tuple(0, 40, false));
}

TEST_F(CaptureTest, AShaderGainsOnlyTheSitesThatItHasNotHad) {
  const std::string file = ReadFile(WORKLOADS "/hello.spv", kMiB);
  const ShaderModule module(file.data(), file.size());
  const ShaderSource source{module.code, module.hash, "main"};
  ShaderRegistry& shaders = capture_->shaders();
  const ShaderFacts plain = shaders.Register(source);
  Probes bounds;
  bounds.checks.Add(Check::kBounds);
  Probes both = bounds;
  both.trace = true;

  const ShaderFacts checked = shaders.AddProbes(source, plain, bounds);
  const ShaderFacts traced = shaders.AddProbes(source, plain, {.trace = true});
  const size_t sites = shaders.Snapshot().sites().size();
  const ShaderFacts together = shaders.AddProbes(source, plain, both);
  EXPECT_EQ(shaders.Snapshot().sites().size(), sites);
  EXPECT_EQ(shaders.Snapshot().shader(plain.id).sites, sites);
  EXPECT_EQ(together.site_keys.size(), checked.site_keys.size() + traced.site_keys.size() - 1);
  for (const ShaderFacts& facts : {checked, traced, together}) {
    EXPECT_EQ(facts.id, plain.id);
    EXPECT_GT(facts.site_keys.size(), 1);
    EXPECT_THAT(facts.site_keys, testing::Contains(plain.site_keys.at(0)));
  }
  EXPECT_EQ(*ShaderRegistry::Rewrite(source, shaders.AddProbes(source, plain, bounds)), *checked.code);
}

// No daemon takes anything from its outbox.
class LoneLinkTest : public testing::Test {
 protected:
  SharedRegion shared_{kMinLogCapacity, kMaxMessageBytes};
  Link link_{{.socket = "/nonexistent/socket"}, {}, shared_, {}};
};

TEST_F(LoneLinkTest, AForkedChildAddsNothingToItsParentsOutbox) {
  // It forks under the link's lock, so that the child can't inherit that from the link's thread.
  pid_t child = -1;
  link_.SendRecords("records", [&](uint64_t) {
    child = fork();
    if (child == 0) return;
    ASSERT_EQ(waitpid(child, nullptr, 0), child);
    EXPECT_EQ(shared_.header().outbox.size, 0);
  });
  if (child == 0) _exit(0);
  EXPECT_NE(shared_.header().outbox.size, 0);
}

TEST_F(LoneLinkTest, TheSmallestOutboxTakesTheLargestBatch) {
  EXPECT_TRUE(link_.SendRecords(std::string(kMaxBatchBytes, 0), [](uint64_t) {}));
  EXPECT_FALSE(link_.SendRecords("more", [](uint64_t) {}));
}

}  // namespace
}  // namespace shaderlog::agent
