#include <sys/stat.h>

#include <algorithm>
#include <random>

#include "daemon/transfer/capture_file.h"
#include "daemon/transfer/transfer.h"

namespace shaderlog::daemon {
namespace {

constexpr size_t kCommitBytes = 4 * kMiB;

// Gives the run a new uuid, since it may be imported twice, or into the store that it came from.
RunIdentity AsNewRun(RunIdentity identity) {
  std::random_device random;
  identity.uuid = fmt::format("imported-{:08x}{:08x}{:08x}{:08x}", random(), random(), random(), random());
  identity.launch.clear();
  identity.relay_to.clear();
  return identity;
}

// Stores runs, and deletes them again unless told to keep them.
class Importer : public RunSink {
 public:
  Importer(Store& store, const ProcessId& owner) : store_(store), owner_(owner) {}
  Importer(const Importer&) = delete;
  Importer& operator=(const Importer&) = delete;
  ~Importer() override {
    try {
      if (!runs_.empty() && runs_.back()->running()) {
        runs_.back() = store_.Commit(runs_.back()->run.id, {.ending = RunState::kCrashed});
      }
      store_.Delete(runs_);
    } catch (const Error&) {
      // What is left is marked incomplete.
    }
  }

  std::vector<RunPointer> Keep() { return std::exchange(runs_, {}); }

  void Begin(const RunIdentity& identity) override {
    runs_.push_back(store_.OpenRun(AsNewRun(identity), owner_));
  }

  void Define(const Definitions& definitions) override {
    definitions_ = std::make_shared<Definitions>(definitions);
    update_.definitions = definitions_;
  }

  void AddModule(const CheckedModule& module) override {
    const PreparedModule& prepared = update_.modules.emplace_back(store_.modules().Prepare(module));
    bytes_ += sizeof prepared + prepared.packed.bytes.size();
    if (bytes_ >= kCommitBytes) Commit();
  }

  void AddCommands(std::span<const Command> commands) override {
    update_.commands.assign(commands.begin(), commands.end());
    Commit();
  }

  // It skips PrepareBatch, whose sorting would change the order in which the records are listed.
  void AddRecords(const Batch& batch) override {
    PreparedBatch& prepared = update_.batches.emplace_back(PreparedBatch{.rows = batch.size()});
    prepared.large = std::make_shared<EncodedBlock>(EncodeRecordBlock(batch, *definitions_));
    for (const Section& section : batch.sections) {
      prepared.last_dispatch = std::max(prepared.last_dispatch, section.origin.dispatch);
    }
    bytes_ += sizeof(EncodedBlock) + prepared.large->bytes.size();
    if (bytes_ >= kCommitBytes) Commit();
  }

  void End(const Run& run) override {
    Commit();
    Run outcome = run;
    // This store may have had to leave modules out.
    for (const Notice& notice : runs_.back()->run.notices) AddNotice(outcome, notice);
    runs_.back() = store_.EndAs(runs_.back()->run.id, outcome);
  }

 private:
  void Commit() {
    bytes_ = 0;
    runs_.back() = store_.Commit(runs_.back()->run.id, update_);
    update_ = {};
    if (runs_.back()->unsaved) Fail("the store can't be written; is its disk full?");
  }

  Store& store_;
  ProcessId owner_;
  std::vector<RunPointer> runs_;
  std::shared_ptr<const Definitions> definitions_;
  Update update_;
  size_t bytes_ = 0;
};

void CheckFits(const UniqueFd& file, const StoreLimits& limits) {
  struct stat status {};
  if (fstat(file.get(), &status) != 0 || !S_ISREG(status.st_mode)) Fail("it isn't a regular file");
  // The rest is for the catalog, and for the slack of eviction by whole segments.
  const uint64_t room = limits.max_bytes / 4 * 3;
  if (FileSize(file) > room) {
    Fail("its {} are over the limit of {}, three quarters of shaderlogd's --max-size",
         FormatSize(FileSize(file)), FormatSize(room));
  }
}

}  // namespace

std::vector<RunPointer> ImportRuns(Store& store, const UniqueFd& file, const ProcessId& owner,
                                   const ReplySink& sink) {
  CheckFits(file, store.limits());
  const ReadBytes read = [&](uint64_t offset, size_t size) {
    sink.CheckCancelled();
    return ReadAt(file, offset, size);
  };
  RunSink check;
  ReadCapture(read, check);
  Importer importer(store, owner);
  ReadCapture(read, importer);
  return importer.Keep();
}

}  // namespace shaderlog::daemon
