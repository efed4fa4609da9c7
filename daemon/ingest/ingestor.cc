#include "daemon/ingest/ingestor.h"

#include "lib/base/assert.h"
#include "lib/record/batch_codec.h"
#include "proto/convert.h"
#include "shaderlog.pb.h"

namespace shaderlog::daemon {
namespace {

constexpr size_t kCommitBytes = 8 * kMiB;  // It counts messages both as received and as decoded.
// Small messages grow when they are decoded.
constexpr size_t kLeastMessageBytes = 1 * kKiB;

// How long a commit waits for more. A flood comes in bursts, so a short wait keeps all workers busy.
constexpr std::chrono::milliseconds kBookkeepingDelay{100};
constexpr std::chrono::milliseconds kFloodDelay{2};
constexpr std::chrono::milliseconds kAtOnce{0};

RunState EndingOf(const pb::Goodbye& goodbye) {
  const RunState state = kRunStateNames.FromNumber(goodbye.state());
  if (state == RunState::kRunning) Fail("a goodbye says that the run is still running");
  return state;
}

}  // namespace

Ingestor::Ingestor(Store& store, WorkerPool& workers, RunPointer stored)
    : store_(store),
      workers_(workers),
      stored_(std::move(stored)),
      definitions_(*store.DefinitionsOf(*stored_)),
      received_(stored_->sequence),
      ended_(!stored_->running()) {}

void Ingestor::Add(pb::AgentMessage& message) {
  const uint64_t sequence = message.sequence();
  if (sequence == 0 && !message.has_definitions()) Fail("only definitions may go without a sequence number");
  if (sequence == 0 ? ended_ : sequence <= received_) return;
  if (ended_) Fail("run {} has ended, and takes nothing more", static_cast<uint64_t>(stored_->run.id));
  // A connection's first message may skip numbers. Those messages went to another store, or this one has
  // lost them.
  const bool follows_gap = sequence > received_ + 1;
  if (follows_gap && !is_first_) Fail("message {} is out of turn: the next is {}", sequence, received_ + 1);

  bytes_ += std::max(message.ByteSizeLong(), kLeastMessageBytes);
  Apply apply = Read(message);
  if (follows_gap) pending_.push_back({0, [](Update& update) { update.follows_gap = true; }});
  pending_.push_back({sequence, std::move(apply)});
  CommitWithin(kBookkeepingDelay);
  received_ = std::max(received_, sequence);
  is_first_ &= sequence == 0;
}

Ingestor::Apply Ingestor::Read(pb::AgentMessage& message) {
  switch (message.body_case()) {
    case pb::AgentMessage::kDefinitions:
      return ReadDefinitions(*message.mutable_definitions());
    case pb::AgentMessage::kCommands:
      return ReadCommands(message.commands());
    case pb::AgentMessage::kRecords:
      return ReadRecords(std::move(*message.mutable_records()));
    case pb::AgentMessage::kTally:
      return [counters = FromProto(message.tally())](Update& update) { update.counters = counters; };
    case pb::AgentMessage::kNotice:
      CommitWithin(kAtOnce);
      return [notice = FromProto(message.notice())](Update& update) { update.notices.push_back(notice); };
    case pb::AgentMessage::kFilterChange:
      CommitWithin(kAtOnce);
      return [change = FromProto(message.filter_change())](Update& update) {
        update.filter_changes.push_back(change);
      };
    case pb::AgentMessage::kGoodbye:
      CommitWithin(kAtOnce);
      ended_ = true;
      return [state = EndingOf(message.goodbye()),
              counters = FromProto(message.goodbye().tally())](Update& update) {
        update.counters = counters;
        update.ending = state;
        update.said_goodbye = true;
      };
    case pb::AgentMessage::kDeclined:
    case pb::AgentMessage::kWorking:
      return [](Update&) {};
    case pb::AgentMessage::BODY_NOT_SET:
      break;
  }
  Fail("message {} has nothing in it that this daemon knows", message.sequence());
}

Ingestor::Apply Ingestor::ReadDefinitions(pb::Definitions& message) {
  const bool defines = message.shaders_size() + message.sites_size() != 0;
  if (defines) frozen_.reset();
  definitions_.Add(FromProto(message));
  std::vector<Apply> modules;
  for (pb::Module& module : *message.mutable_modules())
    modules.push_back(ReadModule(module.hash(), std::move(*module.mutable_code())));
  return [this, defines, modules = std::move(modules)](Update& update) {
    if (defines) update.definitions = FrozenDefinitions();
    for (const Apply& add_module : modules) add_module(update);
  };
}

Ingestor::Apply Ingestor::ReadModule(uint64_t hash, std::string code) {
  const auto task = std::make_shared<WorkerPool::Task<PreparedModule>>(
      workers_, Priority::kHigh, [&modules = store_.modules(), hash, code = std::move(code)] {
        return modules.Prepare({hash, code});
      });
  return [task](Update& update) {
    try {
      update.modules.push_back(task->Get());
    } catch (const Error& error) {
      update.notices.push_back(ModulesLeftOut(error.what()));  // Hanging up would cost the run its records.
    }
  };
}

Ingestor::Apply Ingestor::ReadRecords(std::string bytes) {
  ByteReader outline(bytes);
  const size_t decoded_bytes = OutlinedBytes(ReadOutline(outline));
  const bool is_large = decoded_bytes >= kLargeBatchBytes;
  bytes_ += decoded_bytes;
  CommitWithin(is_large ? kFloodDelay : kAtOnce);
  auto prepare = [bytes = std::move(bytes), definitions = FrozenDefinitions()] {
    return PrepareBatch(DecodeBatch(bytes), *definitions);
  };
  if (!is_large) return [batch = prepare()](Update& update) { update.batches.push_back(batch); };
  const auto task =
      std::make_shared<WorkerPool::Task<PreparedBatch>>(workers_, Priority::kHigh, std::move(prepare));
  return [task](Update& update) { update.batches.push_back(task->Get()); };
}

Ingestor::Apply Ingestor::ReadCommands(std::string_view bytes) {
  if (bytes.size() > kMaxBatchBytes) {
    Fail("a list of commands of {} bytes is over the limit of {}", bytes.size(), kMaxBatchBytes);
  }
  std::vector<Command> commands = DecodeCommands(bytes);
  CheckAgainst(commands, definitions_);
  bytes_ += commands.size() * sizeof(Command);
  return [commands = std::move(commands)](Update& update) {
    update.commands.insert(update.commands.end(), commands.begin(), commands.end());
  };
}

void Ingestor::Commit() {
  const std::vector<PendingMessage> messages = std::exchange(pending_, {});
  bytes_ = 0;
  due_ = Clock::time_point::max();
  if (messages.empty()) return;

  Update update;
  std::exception_ptr failure;
  try {
    for (const PendingMessage& message : messages) {
      message.apply(update);
      update.sequence = std::max(update.sequence, message.sequence);
    }
  } catch (const Error&) {
    failure = std::current_exception();
  }
  SHADERLOG_ASSERT(update.sequence <= received_);
  stored_ = store_.Commit(stored_->run.id, update);
  if (failure) std::rethrow_exception(failure);
}

void Ingestor::AddAndCommit(const std::function<void()>& add) {
  try {
    add();
  } catch (const Error&) {
    Commit();
    throw;
  }
  Commit();
}

bool Ingestor::full() const { return bytes_ >= kCommitBytes; }

const std::shared_ptr<const Definitions>& Ingestor::FrozenDefinitions() {
  if (!frozen_) frozen_ = std::make_shared<Definitions>(definitions_);
  return frozen_;
}

}  // namespace shaderlog::daemon
