#include "agent/layer/watch/write_tracker.h"

#include <algorithm>

namespace shaderlog::agent {
namespace {

Grid GridOf(const Work& work, const StageShader& writer) {
  if (work.type != CommandType::kDispatch || work.indirect) return {};
  Grid grid{work.size, writer.group_size};
  for (size_t axis = 0; axis < 3; ++axis) grid.groups[axis] += work.first_group[axis];
  return grid;
}

bool Clears(const VkDescriptorBufferInfo& range, const Target& target) {
  const VkDescriptorBufferInfo word = target.first_word();
  return range.buffer == word.buffer && range.offset <= word.offset &&
         word.offset - range.offset < range.range;
}

}  // namespace

StagedTarget StagedTarget::Of(const Target& target, Staging& staging, const StagedTarget* earlier) {
  StagedTarget copy{target, staging.Add(earlier != nullptr ? earlier->data.range : target.data.info())};
  if (target.cursor)
    copy.cursor = staging.Add(earlier != nullptr ? earlier->cursor->range : target.cursor->info());
  return copy;
}

void WriteTracker::Expect(const Recording& recording) {
  ++executions_left_[&recording];
  for (const Recording::Step& step : recording.steps) {
    if (const auto* execute = std::get_if<Recording::Execute>(&step)) Expect(*execute->secondary);
  }
}

void WriteTracker::Follow(const Recording& recording, Position& position) {
  const std::vector<ResourceUsageLog::Event>& events = ResourceUsageLog::Of(recording).events;
  const auto catch_up = [&] {
    while (position.event < events.size() && events[position.event].step <= position.step) {
      Apply(events[position.event], recording, position.bindings);
      ++position.event;
    }
  };
  --executions_left_[&recording];
  for (catch_up(); position.step < recording.steps.size(); catch_up()) {
    const Recording::Step& step = recording.steps[position.step];
    ++position.step;
    if (const auto* execute = std::get_if<Recording::Execute>(&step)) {
      Position start;
      Follow(*execute->secondary, start);
    } else if (const auto* action = std::get_if<Recording::Action>(&step)) {
      const std::span shaders =
          action->shaders != nullptr ? action->shaders->needs().shaders : std::span<const StageShader>();
      for (const Match& match : rules_.Find(shaders, position.bindings, BindPointOf(action->work.type))) {
        AddWrite(match, action->work);
      }
      ++commands_;
    }
  }
}

std::vector<Writes> WriteTracker::Take() {
  open_.clear();
  overwrites_.clear();
  overwrites_seen_.clear();
  return std::exchange(found_, {});
}

void WriteTracker::Apply(const ResourceUsageLog::Event& event, const Recording& recording,
                         Bindings& bindings) {
  bindings.Apply(event, ResourceUsageLog::Of(recording), resources_.descriptors());
  if (const auto* overwrite = std::get_if<ResourceUsageLog::Overwrite>(&event.what)) {
    for (const VkDescriptorBufferInfo& part : resources_.addresses().PartsOf(overwrite->region))
      AddOverwrite(part);
  }
  const auto* marker = std::get_if<ResourceUsageLog::Marker>(&event.what);
  if (marker == nullptr || executions_left_[&recording] > 0) return;
  const auto* snapshots = recording.attachments.Find<std::shared_ptr<InlineSnapshots>>();
  if (snapshots == nullptr || marker->owner != snapshots->get()) return;
  const StagedTarget& copy = (*snapshots)->copies[marker->index];
  if (const auto open = open_.extract(copy.target.start())) {
    found_[open.mapped()].inline_copy = &copy;
    overwrites_seen_[open.key()] = overwrites_.size();
  }
}

void WriteTracker::AddWrite(const Match& match, const Work& work) {
  const StageShader& writer = *match.writer;
  const Grid grid = GridOf(work, writer);
  const auto [open, is_first] = open_.try_emplace(match.target.start(), found_.size());
  if (is_first) {
    const auto clears = [&](const VkDescriptorBufferInfo& range) { return Clears(range, match.target); };
    found_.push_back({match.target, {}, writer.id, writer.stage, grid});
    found_.back().follows_clear =
        std::ranges::any_of(std::span(overwrites_).subspan(overwrites_seen_[open->first]), clears);
  }
  Writes& writes = found_[open->second];
  writes.target.data.size = std::max(writes.target.data.size, match.target.data.size);
  if (is_first || writes.commands.back() != commands_) writes.commands.push_back(commands_);
  if (writes.shader != writer.id) writes.shader.reset();
  if (writes.stage != writer.stage) writes.stage.reset();
  if (writes.grid != grid) writes.grid = {};
  if (match.declaration != nullptr) writes.declaration = {writer.outputs, match.declaration};
}

void WriteTracker::AddOverwrite(const VkDescriptorBufferInfo& range) {
  overwrites_.push_back(range);
  for (const auto& [target, index] : open_) found_[index].was_cleared |= Clears(range, target);
}

}  // namespace shaderlog::agent
