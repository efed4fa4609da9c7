#include "daemon/ingest/salvage.h"

#include <fcntl.h>
#include <linux/futex.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include <algorithm>

#include "daemon/common/log.h"
#include "daemon/ingest/ingestor.h"
#include "daemon/ingest/log_salvage.h"
#include "lib/ipc/framing.h"
#include "lib/ipc/shared_memory.h"
#include "shaderlog.pb.h"

namespace shaderlog::daemon {
namespace {

SharedHeader ReadHeader(const UniqueFd& memory) {
  if (!IsSealedMemory(memory)) Fail("it isn't a memfd that is sealed against resizing");
  return ByteReader(ReadAt(memory, 0, sizeof(SharedHeader))).Fixed<SharedHeader>();
}

// It reads the futex instead of trying the lock, since the mutex's pointers can't be trusted.
bool HoldsLivenessLock(const UniqueFd& memory) try {
  return (ReadHeader(memory).liveness.__data.__lock & FUTEX_TID_MASK) != 0;
} catch (const Error&) {
  return false;
}

bool HasMapped(uint32_t pid, const UniqueFd& memory) try {
  struct stat file {};
  if (fstat(memory.get(), &file) != 0) return false;
  const std::string entry =
      fmt::format(" {:02x}:{:02x} {} ", major(file.st_dev), minor(file.st_dev), file.st_ino);
  return ReadFile(fmt::format("/proc/{}/maps", pid), 256 * kMiB).find(entry) != std::string::npos;
} catch (const Error&) {
  return false;
}

// Reads the outbox's ring from its oldest frame on.
class OutboxReader {
 public:
  OutboxReader(const UniqueFd& memory, const SharedHeader& header)
      : memory_(memory),
        ring_bytes_(header.outbox_bytes != 0 ? std::min(header.outbox_bytes, kOutboxBytes) : kOutboxBytes),
        rest_(header.outbox) {
    if (rest_.begin >= ring_bytes_ || rest_.size > ring_bytes_) Fail("the outbox's bounds are outside it");
  }

  bool Next(pb::AgentMessage& message) {
    while (true) {
      if (const std::optional<std::string_view> frame = frames_.Next()) {
        if (message.ParseFromArray(frame->data(), static_cast<int>(frame->size()))) return true;
        Fail("a message in the outbox is malformed");
      }
      if (rest_.size == 0 && frames_.has_leftover()) Fail("the outbox ends in the middle of a message");
      if (rest_.size == 0) return false;
      ReadMore();
    }
  }

 private:
  void ReadMore() {
    const std::span<char> space = frames_.Space();
    const size_t size = std::min({space.size(), size_t{rest_.size}, ring_bytes_ - rest_.begin});
    if (ReadAt(memory_, kOutboxOffset + rest_.begin, size).copy(space.data(), size) != size) {
      Fail("the outbox is cut short");
    }
    frames_.Received(size);
    rest_ = {static_cast<uint32_t>((rest_.begin + size) % ring_bytes_),
             static_cast<uint32_t>(rest_.size - size)};
  }

  const UniqueFd& memory_;
  const uint64_t ring_bytes_;
  OutboxSpan rest_;
  FrameReader frames_;
};

void SalvageOutbox(Ingestor ingestor, const UniqueFd& memory, const SharedHeader& header) {
  OutboxReader outbox(memory, header);
  pb::AgentMessage message;
  ingestor.CommitOnError([&] {
    while (outbox.Next(message)) {
      ingestor.Add(message);
      if (ingestor.full()) ingestor.Commit();
    }
  });
  ingestor.Commit();
}

}  // namespace

bool IsSealedMemory(const UniqueFd& memory) {
  constexpr int kSeals = F_SEAL_SHRINK | F_SEAL_GROW;
  const int seals = fcntl(memory.get(), F_GET_SEALS);  // Only a memfd has any.
  return seals >= 0 && (seals & kSeals) == kSeals;
}

bool IsInUse(const UniqueFd& memory, uint32_t pid) {
  // The first release takes no lock. The kernel drops both signs before it closes the process's socket.
  return HoldsLivenessLock(memory) || HasMapped(pid, memory);
}

void Salvage(Store& store, WorkerPool& workers, RunId run, const UniqueFd& memory) {
  RunPointer stored = store.runs().Find(run);
  if (!stored || !stored->running()) return;
  LogDebug("salvaging run {}", static_cast<uint64_t>(run));
  Update ending{.ending = RunState::kCrashed};
  const auto attempt = [&](const auto& step) {
    try {
      step();
    } catch (const Error& error) {
      ending.notices.push_back(
          {"loss",
           fmt::format("the memory that the program left can't all be read, so its last records may be "
                       "missing: {}",
                       error.what())});
    }
  };
  SharedHeader header;
  bool is_sealed = false;
  attempt([&] {
    if (memory) header = ReadHeader(memory);
    is_sealed = static_cast<bool>(memory);
  });
  attempt([&] { SalvageOutbox({store, workers, stored}, memory, header); });

  stored = store.runs().Find(run);
  if (!stored || !stored->running()) return;
  RunCounters& counters = ending.counters.emplace(stored->run.counters);
  if (is_sealed) attempt([&] { SalvageLogs(store, stored, memory, header.logs, counters); });
  store.Commit(run, ending);
}

}  // namespace shaderlog::daemon
