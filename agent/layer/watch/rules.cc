#include "agent/layer/watch/rules.h"

#include <algorithm>

#include "agent/layer/debug_utils/debug_utils.h"

namespace shaderlog::agent {

WatchRules::WatchRules(const WatchOptions& options, const Buffers& buffers, Notices& notices)
    : buffers_(buffers), notices_(notices), any_(!options.watches.empty()), cursors_(options.cursors) {
  auto cursor = cursors_.begin();
  for (const auto& [pick, layout] : options.watches) {
    WatchRule& rule = from_options_.emplace_back(
        WatchRule{pick.binding ? "binding " + pick.text : pick.text, BufferLayout::Parse(layout), pick});
    if (rule.layout.is_counted() && cursor != cursors_.end()) rule.cursor = *cursor++;
  }
  if (cursor != cursors_.end()) spare_cursor_ = *cursor;
}

void WatchRules::Name(VkBuffer handle, std::string_view name) {
  const std::shared_ptr<Buffer> buffer = buffers_.Find(handle);
  const MutexLock lock(mutex_);
  WatchRule* rule = RuleFor(name);
  if (!buffer) {
    if (rule == nullptr) return;
    rule->has_matched = true;
    return notices_.Add("watch",
                        fmt::format("the buffer '{}' isn't watched, since it is for tile memory or has "
                                    "no usage by which shaders write",
                                    name.substr(0, kMaxLabelBytes)));
  }
  named_.erase(buffer);
  buffer->rule = rule;
  buffer->name.clear();
  if (rule == nullptr && std::ranges::count(cursors_, name, &BufferPick::text) == 0) return;
  buffer->name = name;
  named_.insert(buffer);
}

WatchRule* WatchRules::RuleFor(std::string_view name) {
  for (WatchRule& rule : from_options_) {
    if (rule.pick->text == name) return &rule;
  }
  const size_t marker = name.find(kLayoutMarker);
  if (marker == std::string_view::npos) return nullptr;
  if (const auto known = from_names_.find(name); known != from_names_.end()) return &known->second;
  const std::string_view opening = Trim(name.substr(0, std::min(marker, kMaxLabelBytes)), " _-:/");
  WatchRule rule{opening.empty() ? "buffer" : std::string(opening)};
  try {
    rule.layout = BufferLayout::Parse(name.substr(marker + kLayoutMarker.size()));
  } catch (const UsageError& error) {
    notices_.Add("watch", fmt::format("a buffer isn't watched, since its name has a {}", error.what()));
    return nullptr;
  }
  if (rule.layout.is_counted()) rule.cursor = spare_cursor_;
  any_ = true;
  return &from_names_.emplace(name, std::move(rule)).first->second;
}

void WatchRules::Forget(const std::shared_ptr<Buffer>& buffer) {
  const MutexLock lock(mutex_);
  named_.erase(buffer);
}

void WatchRules::ForgetMemory(VkDeviceMemory memory) {
  if (memory == VK_NULL_HANDLE) return;
  const MutexLock lock(mutex_);
  for (const std::shared_ptr<Buffer>& buffer : named_) buffer->has_lost_memory |= buffer->memory == memory;
}

std::vector<Match> WatchRules::Find(std::span<const StageShader> shaders, const Bindings& bindings,
                                    VkPipelineBindPoint point) {
  const MutexLock lock(mutex_);
  const std::vector<Candidate> written = Written(shaders, bindings, point);
  std::vector<Match> matches;
  for (const Candidate& candidate : written) {
    if (const auto* declared = candidate.declaration)
      written_bindings_.insert({declared->set, declared->binding});
    if (WatchRule* own = candidate.range.buffer->rule) own->has_matched = true;
    WatchRule* rule = RuleFor(candidate);
    if (rule == nullptr) continue;
    rule->has_matched = true;
    Target target{rule, candidate.range};
    if (rule->cursor) {
      const auto cursor = std::ranges::find_if(written, [&](const Candidate& other) {
        return Picks(*rule->cursor, other) && other.range.size >= sizeof(uint32_t);
      });
      if (cursor == written.end()) {
        notices_.Add("watch",
                     fmt::format("{}: a shader may write it but not --cursor {}, so it isn't read then",
                                 rule->name, rule->cursor->text));
        continue;
      }
      // A count that is bound from the same buffer has its name too, but holds no entries.
      if (cursor->range == candidate.range) continue;
      target.cursor = {cursor->range.buffer, cursor->range.offset, sizeof(uint32_t)};
    }
    matches.push_back({std::move(target), candidate.writer, candidate.declaration});
  }
  return matches;
}

std::vector<WatchRules::Candidate> WatchRules::Written(std::span<const StageShader> shaders,
                                                       const Bindings& bindings, VkPipelineBindPoint point) {
  std::vector<Candidate> written;
  const auto add = [&](const std::shared_ptr<Buffer>& buffer, VkDeviceSize offset, VkDeviceSize size,
                       const StageShader& writer, const spirv::WrittenBuffer* declaration) {
    // A descriptor that no shader reaches may be out of date.
    if (!buffer || !buffer->can_be_read() || offset >= buffer->size) return;
    written.push_back({{buffer, offset, std::min(size, buffer->size - offset)}, &writer, declaration});
  };
  for (const StageShader& writer : shaders) {
    if (!writer.outputs) continue;
    const size_t first = written.size();
    bool writes_unbound = writer.outputs->writes_unbound;
    for (const spirv::WrittenBuffer& declaration : writer.outputs->buffers) {
      const auto infos = bindings.At(point, {declaration.set, declaration.binding});
      writes_unbound |= !infos;
      if (!infos) {
        NoteUnseen({declaration.set, declaration.binding});
        continue;
      }
      for (const auto& info : *infos)
        add(buffers_.Find(info.buffer), info.offset, info.range, writer, &declaration);
    }
    if (!writes_unbound) continue;
    for (const std::shared_ptr<Buffer>& buffer : named_) {
      const auto is_this = [&](const Candidate& bound) { return bound.range.buffer == buffer; };
      if (buffer->is_exposed && std::ranges::none_of(std::span(written).subspan(first), is_this)) {
        add(buffer, 0, VK_WHOLE_SIZE, writer, nullptr);
      }
    }
  }
  return written;
}

void WatchRules::NoteUnseen(BindingNumber binding) {
  for (WatchRule& rule : from_options_) {
    if (rule.pick->binding != binding) continue;
    rule.has_matched = true;
    notices_.Add("watch", fmt::format("--watch {} isn't read where a shader reaches that binding through a "
                                      "descriptor buffer or heap; pick the buffer by its debug name",
                                      rule.pick->text));
  }
}

// A flag overrides the layout in a name.
WatchRule* WatchRules::RuleFor(const Candidate& candidate) {
  WatchRule* first = nullptr;
  for (WatchRule& rule : from_options_) {
    if (!Picks(*rule.pick, candidate)) continue;
    if (first == nullptr) {
      first = &rule;
    } else {
      rule.has_matched = true;
      notices_.Add("watch", fmt::format("--watch {} is ignored for a buffer that an earlier --watch {} picks",
                                        rule.pick->text, first->pick->text));
    }
  }
  return first != nullptr ? first : candidate.range.buffer->rule;
}

bool WatchRules::Picks(const BufferPick& pick, const Candidate& candidate) {
  const spirv::WrittenBuffer* declared = candidate.declaration;
  return pick.text == candidate.range.buffer->name ||
         (declared != nullptr && pick.binding == BindingNumber{declared->set, declared->binding});
}

void WatchRules::ReportUnused() {
  const MutexLock lock(mutex_);
  std::vector<std::string> bindings;
  for (const auto [set, binding] : written_bindings_) bindings.push_back(fmt::format("{}.{}", set, binding));
  for (const WatchRule& rule : from_options_) {
    if (rule.has_matched) continue;
    notices_.Add("watch",
                 fmt::format("--watch {} matched nothing: {}; the bindings that shaders wrote were: {}",
                             rule.pick->text,
                             rule.pick->binding ? "the numbers are Vulkan's, which may not be WGSL's"
                                                : "the program may pass no names on to Vulkan",
                             bindings.empty() ? "none" : Join(bindings, ", ")));
  }
  for (const auto& [name, rule] : from_names_) {
    if (rule.has_matched) continue;
    notices_.Add("watch", fmt::format("no shader that writes the buffer '{}' ran once it had that name",
                                      name.substr(0, kMaxLabelBytes)));
  }
}

}  // namespace shaderlog::agent
