#include "daemon/ingest/log_salvage.h"

#include <sys/mman.h>

#include <algorithm>
#include <cstring>
#include <map>

#include "daemon/store/run_reader.h"
#include "lib/base/mutex.h"
#include "lib/filter/filter_history.h"
#include "lib/filter/finding_caps.h"
#include "lib/packet/packet_decoder.h"
#include "lib/packet/sorted_packets.h"
#include "lib/record/batch_codec.h"

namespace shaderlog::daemon {
namespace {

// A private copy of the used parts of a log memory. The rest is never touched, and so takes no memory.
class LogCopy {
 public:
  LogCopy(const UniqueFd& file, const SharedLogMemory& log)
      : file_(file), offset_(log.offset), layout_(CheckedLayout(file, log)), words_(Map(layout_)) {
    Copy(0, sizeof(LogHeader) / sizeof(uint32_t));
    for (const WordRange used : memory().Used()) Copy(used.begin, used.end + kMaxPacketWords);
  }

  LogMemory memory() const { return {layout_, words_.get()}; }

 private:
  struct Unmapper {
    size_t bytes = 0;
    void operator()(uint32_t* words) const { munmap(words, bytes); }
  };
  using Mapping = std::unique_ptr<uint32_t, Unmapper>;

  static LogLayout CheckedLayout(const UniqueFd& file, const SharedLogMemory& log) {
    if (log.capacity < kMinLogCapacity || log.capacity > kMaxLogCapacity || log.offset > FileSize(file)) {
      Fail("there can be no log memory of {} bytes at offset {}", log.capacity, log.offset);
    }
    return LogLayout(log.capacity);
  }

  static Mapping Map(const LogLayout& layout) {
    const size_t bytes = layout.words * sizeof(uint32_t);
    void* words =
        mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (words == MAP_FAILED) FailErrno("make room for a copy of log memory");
    return {static_cast<uint32_t*>(words), {bytes}};
  }

  void Copy(size_t begin, size_t end) {
    constexpr size_t kChunkWords = 1 << 16;
    for (; begin < end; begin += kChunkWords) {
      const size_t size = std::min(kChunkWords, end - begin) * sizeof(uint32_t);
      const std::string bytes = ReadAt(file_, offset_ + begin * sizeof(uint32_t), size);
      if (bytes.size() != size) Fail("log memory is cut short");
      std::memcpy(words_.get() + begin, bytes.data(), size);
    }
  }

  const UniqueFd& file_;
  uint64_t offset_;
  LogLayout layout_;
  Mapping words_;
};

// Gives the packet decoder the run's commands, which it reads from the store.
class StoredCommands : public CommandSource {
 public:
  StoredCommands(const Store& store, RunPointer stored) : reader_(store, std::move(stored)) {}

  uint64_t submitted() const override { return reader_.stored().submitted; }

  std::optional<Command> Find(uint64_t dispatch) override {
    if (!loaded_.contains(dispatch) && dispatch < submitted()) LoadAround(dispatch);
    const auto found = loaded_.find(dispatch);
    return found == loaded_.end() ? std::nullopt : std::optional(found->second);
  }

 private:
  // Packets come in order of dispatch, so one block's commands are enough to hold.
  void LoadAround(uint64_t dispatch) {
    loaded_.clear();
    for (const BlockRef& block :
         reader_.FindBlocks({BlockKind::kCommands, {}, {{Field::kDispatch, {{dispatch, dispatch}}}}})) {
      if (!block.bounds[Field::kDispatch].Contains(dispatch)) continue;
      try {
        for (const Command& command : reader_.ReadCommands(block))
          loaded_[command.origin.dispatch.value_or(0)] = command;
      } catch (const Error&) {
        // The records are kept all the same, without their origin.
      }
    }
  }

  RunReader reader_;
  std::map<uint64_t, Command> loaded_;
};

// Returns the caps as the agent left them, going by the findings that are stored.
FindingCaps CapsSoFar(const RunIdentity& identity, RunReader reader, const FilterHistory& filters) {
  const Definitions& definitions = *reader.definitions();
  Interval sites = kEmptyInterval;
  for (const auto& site : definitions.sites()) {
    const auto id = static_cast<uint64_t>(site->id);
    if (site->check()) sites = {std::min(sites.first, id), id};
  }
  FindingCaps caps(identity);
  if (sites == kEmptyInterval) return caps;

  const auto count_findings = [&](const Batch& batch) {
    FindingCaps::Dropped ignored;
    caps.Admit(batch, definitions, filters, ignored);
    return std::vector<Row>();
  };
  const Interval levels{static_cast<uint64_t>(Level::kInfo)};
  for (const BlockRef& block :
       reader.FindBlocks({.constraints = {{Field::kSite, {sites}}, {Field::kLevel, {levels}}}})) {
    try {
      reader.ReadRecords(block, Detail::kIds, count_findings);
    } catch (const Error&) {
      // Its findings are gone, which makes room for others.
    }
  }
  return caps;
}

// Commits what the run's capture filters let through, a few batches at a time.
class CaptureSink {
 public:
  CaptureSink(Store& store, const RunPointer& stored, RunCounters& counters)
      : store_(store),
        run_(stored->run.id),
        filters_(stored->run),
        definitions_(*store.DefinitionsOf(*stored)),
        counters_(counters),
        caps_(CapsSoFar(stored->run.identity, {store, stored}, filters_)) {}

  const Definitions& definitions() const { return definitions_; }

  void Add(Batch batch) {
    constexpr size_t kBatchesPerCommit = 16;
    // Only the agent works races out, so there may be findings that nobody will see.
    for (const ValueTable& table : batch.tables)
      counters_.uncounted_loss |= definitions_.site(table.site).kind() == SiteKind::kSharedAccess;
    batch = filters_.Apply(definitions_, std::move(batch));
    if (IsFromChecks(batch, definitions_)) {
      FindingCaps::Dropped dropped;
      batch = WithRows(batch, caps_.Admit(batch, definitions_, filters_, dropped));
      dropped.AddTo(counters_);
    }
    if (batch.size() != 0) update_.batches.push_back(PrepareBatch(std::move(batch), definitions_));
    if (update_.batches.size() >= kBatchesPerCommit) Commit();
  }

  void Commit() {
    if (update_.batches.empty()) return;
    store_.Commit(run_, update_);
    update_ = {};
  }

 private:
  Store& store_;
  RunId run_;
  FilterHistory filters_;
  const Definitions definitions_;
  RunCounters& counters_;
  FindingCaps caps_;
  Update update_;
};

void StorePackets(Store& store, const RunPointer& stored, const LogMemory& memory, CaptureSink& sink,
                  RunCounters& counters) {
  PacketShapes shapes;
  shapes.Update(sink.definitions());
  StoredCommands commands(store, stored);
  PacketScanner scanner(memory, memory.header().epoch, stored->sequence);
  while (true) {
    const std::vector<Packet> packets = scanner.Next(shapes, Gaps::kSkip);
    if (packets.empty()) break;
    const SortedPackets sorted(memory, packets, commands.submitted());
    for (size_t part = 0; part < sorted.parts(); ++part) {
      DecodePackets(memory, sorted.Part(part), sink.definitions(), commands,
                    [&](Batch batch, std::span<const Packet>) { sink.Add(std::move(batch)); });
    }
  }
  sink.Commit();
  counters.uncounted_loss |= scanner.skipped_gaps();
}

void StoreHeld(const UniqueFd& memory, CaptureSink& sink) {
  const std::string cells = ReadAt(memory, kHeldOffset, sizeof(HeldCells));
  ByteReader reader(cells);
  for (size_t count = cells.size() / sizeof(HeldCell); count != 0; --count) {
    const auto cell = reader.Fixed<HeldCell>();
    if (cell.size == 0) continue;
    Batch batch = DecodeBatch(AsBytes(cell.body).substr(0, cell.size));
    CheckAgainst(batch, sink.definitions());
    sink.Add(std::move(batch));
  }
  sink.Commit();
}

std::vector<SharedLogMemory> OldestFirst(const UniqueFd& memory, std::span<const SharedLogMemory> logs) {
  std::vector<SharedLogMemory> used(logs.begin(), logs.end());
  std::erase_if(used, [](const SharedLogMemory& log) { return log.offset == 0; });
  std::ranges::stable_sort(used, {}, [&](const SharedLogMemory& log) {
    return ByteReader(ReadAt(memory, log.offset + offsetof(LogHeader, epoch), sizeof(uint32_t)))
        .Fixed<uint32_t>();
  });
  return used;
}

}  // namespace

void SalvageLogs(Store& store, const RunPointer& stored, const UniqueFd& memory,
                 std::span<const SharedLogMemory> logs, RunCounters& counters) {
  // Many programs may die together, and each copy of a log memory may be large.
  static Mutex one_copy_at_a_time;
  const MutexLock lock(one_copy_at_a_time);
  CaptureSink sink(store, stored, counters);
  uint64_t lost = 0;
  for (const SharedLogMemory& log : OldestFirst(memory, logs)) {
    const LogCopy copy(memory, log);
    StorePackets(store, stored, copy.memory(), sink, counters);
    lost += copy.memory().lost_records();
    if (lost <= counters.lost_gpu) continue;
    counters.lost_gpu = lost;
    counters.overflowed_submits = {};
    counters.buffer_bytes = log.capacity;
    // The lost words are counted over all epochs, so this size may be more than enough.
    if (counters.needed_bytes == 0)
      counters.needed_bytes = log.capacity + copy.memory().lost_words() * sizeof(uint32_t);
  }
  StoreHeld(memory, sink);
}

}  // namespace shaderlog::daemon
