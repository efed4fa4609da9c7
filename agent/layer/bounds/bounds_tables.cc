#include "agent/layer/bounds/bounds_tables.h"

#include <algorithm>
#include <cstring>

#include "agent/layer/bounds/table_writer.h"
#include "agent/layer/resources/resources.h"
#include "agent/layer/submit/queues.h"
#include "agent/layer/submit/submit_observer.h"
#include "lib/packet/address_index.h"

namespace shaderlog::agent {
namespace {

// An address index, in memory that shaders read.
struct UploadedIndex {
  std::shared_ptr<const TableMemory::Block> block;
  uint64_t version = 0;  // The AddressTable's.
  LateAddresses late;    // The host's copy.
};

// Attached to a recording: what its slots lead to. It is replaced only when the recording isn't pending.
struct RecordedTables {
  std::shared_ptr<const TableMemory::Block> commands;
  std::shared_ptr<const UploadedIndex> addresses;
};

bool ChecksBounds(const Recording::Action& action) {
  if (action.slot == nullptr) return false;
  const ShaderSetNeeds& needs = action.shaders->needs();
  return needs.may_grow || needs.probes.checks.Has(Check::kBounds);
}

// The device's part.
class BoundsTables : public CommandObserver, public SubmitObserver, public BufferObserver {
 public:
  BoundsTables(Device& device, const Resources& resources)
      : device_(device), resources_(resources), memory_(device.driver()) {}

  // Several threads may submit a recording at once, so it gets its attachment here.
  void OnWorkRecorded(CommandBuffer& commands, const Work& /*work*/) override {
    commands.recording()->attachments.FindOrAdd<RecordedTables>();
  }

  void OnSubmit(SubmitCall& call) override;

  // A pending submit may yet read the address from memory that the program is about to write.
  void OnBufferAddressed(const VkDeviceAddressRangeKHR& range) override {
    const MutexLock lock(mutex_);
    for (const std::weak_ptr<UploadedIndex>& used : indexes_) {
      const std::shared_ptr<UploadedIndex> index = used.lock();
      if (!index) continue;
      index->late.Include({range.address, range.address + range.size});
      std::memcpy(index->block->data, &index->late, sizeof index->late);
    }
  }

  // The submit's slots must have been filled.
  void Fill(std::span<const Recordings> batches, uint64_t submit) {
    const MutexLock lock(device_.part<Queues>().submit_mutex);
    for (const Recordings& batch : batches) {
      for (const std::shared_ptr<Recording>& recording : batch) Fill(*recording, submit);
    }
  }

 private:
  void Fill(const Recording& recording, uint64_t submit) {
    if (!recording.logs) return;
    for (const Recording* secondary : recording.secondaries) Fill(*secondary, submit);
    auto* tables = recording.attachments.Find<RecordedTables>();
    // Slots that an earlier submit still reads keep their tables.
    if (tables == nullptr || (!recording.pending_in.empty() && recording.pending_in.front() < submit)) return;

    BoundsTableWriter writer(resources_.addresses(), recording.allows_simultaneous_use);
    const ResourceUsageLog& usage = ResourceUsageLog::Of(recording);
    Bindings bindings;
    auto event = usage.events.begin();
    for (size_t step = 0; step < recording.steps.size(); ++step) {
      for (; event != usage.events.end() && event->step <= step; ++event) {
        bindings.Apply(*event, usage, resources_.descriptors());
        if (std::holds_alternative<ResourceUsageLog::UnbindSets>(event->what)) NoteUnseenDescriptors();
      }
      const auto* action = std::get_if<Recording::Action>(&recording.steps[step]);
      if (action == nullptr || !ChecksBounds(*action)) continue;
      const PushLayout* layout = action->shaders->needs().push_layout;
      if (layout != nullptr && layout->is_push_data()) {
        NoteUnseenDescriptors();
        bindings = {};
      }
      writer.AddCommand(*action->slot, BindPointOf(action->work.type), bindings);
    }
    if (writer.empty()) return;
    std::shared_ptr<const UploadedIndex> addresses = CurrentIndex();
    tables->commands = writer.Write(memory_, addresses->block->address);
    tables->addresses = std::move(addresses);
  }

  void NoteUnseenDescriptors() {
    device_.capture().notices().Add(
        "check",
        "bounds can't see into descriptor buffers and heaps, so there it leaves out the "
        "ranges of uniform buffers and the lengths of unsized arrays of descriptors");
  }

  std::shared_ptr<const UploadedIndex> CurrentIndex() {
    const MutexLock lock(mutex_);
    const uint64_t version = resources_.addresses().version();
    if (current_ && current_->version == version) return current_;
    std::vector<AddressRange> buffers;
    for (const auto [address, size] : resources_.addresses().Ranges())
      buffers.push_back({address, address + size});
    const std::vector<Quad> quads = MakeAddressIndex(std::move(buffers));
    const size_t bytes = std::span(quads).size_bytes();
    current_ = std::make_shared<UploadedIndex>(UploadedIndex{memory_.Take(bytes), version});
    std::memcpy(current_->block->data, quads.data(), bytes);
    std::erase_if(indexes_, [](const auto& index) { return index.expired(); });
    indexes_.push_back(current_);
    return current_;
  }

  Device& device_;
  const Resources& resources_;
  TableMemory memory_;
  Mutex mutex_;  // It is taken after the submit_mutex, and before those of the memory and the AddressTable.
  std::shared_ptr<UploadedIndex> current_ GUARDED_BY(mutex_);
  std::vector<std::weak_ptr<UploadedIndex>> indexes_ GUARDED_BY(mutex_);  // All that recordings have.
};

class BoundsSubmit : public SubmitListener {
 public:
  BoundsSubmit(BoundsTables& tables, const SubmitCall& call) : tables_(tables), call_(call) {}

  void OnTracked(const TrackedSubmit& tracked) override { tables_.Fill(call_.recordings, tracked.submit); }

 private:
  BoundsTables& tables_;
  const SubmitCall& call_;
};

void BoundsTables::OnSubmit(SubmitCall& call) {
  const auto logs = [](const Recordings& batch) {
    return std::ranges::any_of(batch, [](const auto& recording) { return recording->logs; });
  };
  if (std::ranges::any_of(call.recordings, logs))
    call.listeners.push_back(std::make_unique<BoundsSubmit>(*this, call));
}

}  // namespace

void InstallBoundsTables(Device& device, const AgentOptions& options) {
  if (!options.probes.checks.Has(Check::kBounds)) return;
  Resources& resources = Resources::Require(device);
  resources.TrackEverySet();
  auto& tables = device.AddPart<BoundsTables>(device, resources);
  device.AddObserver<CommandObserver>(tables);
  device.AddObserver<SubmitObserver>(tables);
  device.AddObserver<BufferObserver>(tables);
}

}  // namespace shaderlog::agent
