#include "agent/layer/races/buffer_placer.h"

#include <algorithm>
#include <limits>

#include "agent/capture/raced_memory.h"
#include "agent/layer/resources/bindings.h"
#include "agent/layer/resources/resources.h"
#include "agent/layer/submit/submit_observer.h"
#include "lib/base/assert.h"
#include "lib/record/buffer_places.h"

namespace shaderlog::agent {
namespace {

// The later elements of an array of descriptors count as separate buffers.
constexpr uint32_t kMaxPlacedElements = 64;

// Replays the bindings of one submit. Descriptors are read as they are at the submit.
class PlacedSubmit : public SubmitListener {
 public:
  PlacedSubmit(const Resources& resources, const ShaderRegistry& shaders, const SubmitCall& call)
      : resources_(resources), shaders_(shaders) {
    for (const Recordings& batch : call.recordings) {
      for (const auto& recording : batch) Follow(*recording);
    }
  }

  void OnCommandsListed(std::span<Command> commands) override {
    SHADERLOG_ASSERT(commands.size() == places_.size());
    for (size_t i = 0; i < commands.size(); ++i) commands[i].buffer_places = places_[i];
  }

 private:
  void Follow(const Recording& recording) {
    const ResourceUsageLog& usage = ResourceUsageLog::Of(recording);
    Bindings bindings;
    auto event = usage.events.begin();
    for (size_t index = 0; index < recording.steps.size(); ++index) {
      for (; event != usage.events.end() && event->step <= index; ++event)
        bindings.Apply(*event, usage, resources_.descriptors());
      const Recording::Step& step = recording.steps[index];
      if (const auto* execute = std::get_if<Recording::Execute>(&step)) Follow(*execute->secondary);
      if (const auto* action = std::get_if<Recording::Action>(&step))
        places_.push_back(PlacesFor(*action, bindings));
    }
  }

  std::shared_ptr<const BufferPlaces> PlacesFor(const Recording::Action& action,
                                                const Bindings& bindings) const {
    if (action.work.type != CommandType::kDispatch || action.slot == nullptr ||
        action.shaders->needs().shaders.size() != 1)
      return nullptr;
    const std::shared_ptr<const RacedMemory> memory =
        shaders_.RacedMemoryOf(action.shaders->needs().shaders[0].id);
    if (!memory || !memory->has_buffers()) return nullptr;

    const auto places = std::make_shared<BufferPlaces>();
    std::vector<BufferPlaces::Place> inputs;
    std::vector<BufferPlaces::Place> outputs;
    for (const auto& [number, buffer] : memory->bindings) {
      for (uint32_t element = 0; element < (buffer.is_array ? kMaxPlacedElements : 1); ++element) {
        const std::optional<BufferPlaces::Place> place =
            PlaceAt(bindings.Element(VK_PIPELINE_BIND_POINT_COMPUTE, number.first, {number.second, element}));
        if (!place) continue;
        places->descriptors[{number.first, number.second, element}] = *place;
        (buffer.is_input ? inputs : outputs).push_back(*place);
      }
    }
    if (const std::optional<RacedMemory::Buffer>& anywhere = memory->by_address)
      (anywhere->is_input ? inputs : outputs).push_back({.size = std::numeric_limits<uint64_t>::max()});
    places->inputs_overlap = std::ranges::any_of(inputs, [&](const BufferPlaces::Place& input) {
      return std::ranges::any_of(outputs,
                                 [&](const BufferPlaces::Place& output) { return input.Overlaps(output); });
    });
    return places;
  }

  std::optional<BufferPlaces::Place> PlaceAt(const std::optional<VkDescriptorBufferInfo>& info) const {
    if (!info) return std::nullopt;
    const std::optional<VkDeviceAddressRangeKHR> buffer = resources_.addresses().RangeOf(info->buffer);
    if (!buffer || info->offset > buffer->size) return std::nullopt;
    return {{buffer->address != 0 ? BufferPlaces::kAddressSpace : reinterpret_cast<uint64_t>(info->buffer),
             buffer->address + info->offset, std::min(info->range, buffer->size - info->offset)}};
  }

  const Resources& resources_;
  const ShaderRegistry& shaders_;
  std::vector<std::shared_ptr<const BufferPlaces>> places_;  // By command.
};

class BufferPlacer : public SubmitObserver {
 public:
  BufferPlacer(Capture& capture, const Resources& resources) : capture_(capture), resources_(resources) {}

  void OnSubmit(SubmitCall& call) override {
    if (capture_.capture_filter().Latest().probes->checks.Has(Check::kRaces))
      call.listeners.push_back(std::make_unique<PlacedSubmit>(resources_, capture_.shaders(), call));
  }

 private:
  Capture& capture_;
  const Resources& resources_;
};

}  // namespace

void InstallBufferPlacer(Device& device, const AgentOptions& options) {
  if (!options.probes.checks.Has(Check::kRaces) && device.FindPart<Resources>() == nullptr) return;
  const Resources& resources = Resources::Require(device);
  device.AddObserver<SubmitObserver>(device.AddPart<BufferPlacer>(device.capture(), resources));
}

}  // namespace shaderlog::agent
