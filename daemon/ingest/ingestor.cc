#include "daemon/ingest/ingestor.h"

#include "lib/base/assert.h"
#include "lib/ipc/framing.h"
#include "lib/ipc/shared_memory.h"
#include "lib/record/batch_codec.h"
#include "proto/convert.h"
#include "shaderlog.pb.h"

namespace shaderlog::daemon {
namespace {

// From this size on, a commit takes long enough to be worth a worker.
constexpr size_t kLargeCommitBytes = 256 * kKiB;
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

Ingestor::Ingestor(Store& store, WorkerPool& workers, RunPointer stored, const UniqueFd* memory)
    : store_(store),
      workers_(workers),
      memory_(memory),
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
    case pb::AgentMessage::kRecordsInOutbox:
      return ReadRecordsInOutbox(message.sequence(), message.records_in_outbox().offset(),
                                 message.records_in_outbox().size());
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
  const size_t decoded_bytes = OutlinedBytes(ReadOutline(outline, bytes.size()));
  bytes_ += decoded_bytes;
  auto prepare = [bytes = std::move(bytes), definitions = FrozenDefinitions()] {
    return PrepareBatch(DecodeBatch(bytes), *definitions);
  };
  if (decoded_bytes >= kLargeBatchBytes) return PrepareOnWorker(std::move(prepare));
  CommitWithin(kAtOnce);
  return [batch = prepare()](Update& update) { update.batches.push_back(batch); };
}

Ingestor::Apply Ingestor::ReadRecordsInOutbox(uint64_t sequence, uint64_t offset, size_t size) {
  if (memory_ == nullptr) Fail("message {} refers to an outbox that the daemon doesn't have", sequence);
  if (size > kMaxMessageBytes || offset + size > kOutboxBytes)
    Fail("message {} refers to a place outside the outbox", sequence);
  bytes_ += std::max(size, kLargeBatchBytes);
  return PrepareOnWorker([=, &memory = *memory_, definitions = FrozenDefinitions()] {
    pb::AgentMessage message;
    if (!message.ParseFromString(ReadAt(memory, kOutboxOffset + offset, size)) ||
        message.sequence() != sequence || !message.has_records())
      Fail("the outbox doesn't have the records of message {} where it is said to", sequence);
    return PrepareBatch(DecodeBatch(message.records()), *definitions);
  });
}

Ingestor::Apply Ingestor::PrepareOnWorker(std::function<PreparedBatch()> prepare) {
  CommitWithin(kFloodDelay);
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
  StartCommit();
  FinishCommit();
}

void Ingestor::StartCommit() {
  const std::vector<PendingMessage> messages = std::exchange(pending_, {});
  bytes_ = 0;
  due_ = Clock::time_point::max();
  if (messages.empty()) return FinishCommit();

  Update update{.workers = &workers_};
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
  FinishCommit();
  if (failure || ended_ || update.large_block_bytes() < kLargeCommitBytes) {
    stored_ = store_.Commit(stored_->run.id, update);
    if (failure) std::rethrow_exception(failure);
    return;
  }
  committing_ = std::make_unique<WorkerPool::Task<RunPointer>>(
      workers_, Priority::kHighest, [&store = store_, run = stored_->run.id, update = std::move(update)] {
        return store.Commit(run, update);
      });
  CommitWithin(kFloodDelay);
}

void Ingestor::FinishCommit() {
  if (!committing_) return;
  stored_ = committing_->Get();  // If it failed, every later commit fails too, or the run would have a gap.
  committing_.reset();
}

void Ingestor::CommitOnError(const std::function<void()>& add) {
  try {
    add();
  } catch (const Error&) {
    Commit();
    throw;
  }
}

const std::shared_ptr<const Definitions>& Ingestor::FrozenDefinitions() {
  if (!frozen_) frozen_ = std::make_shared<Definitions>(definitions_);
  return frozen_;
}

}  // namespace shaderlog::daemon
