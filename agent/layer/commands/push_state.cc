#include "agent/layer/commands/push_state.h"

#include <algorithm>
#include <utility>

namespace shaderlog::agent {

namespace {

constexpr size_t kAddressWords = sizeof(uint64_t) / sizeof(uint32_t);

}  // namespace

bool PushState::has_pushed_tail() const {
  return layout_ != nullptr && std::ranges::any_of(std::span(stages_).last(kAddressWords), std::identity());
}

void PushState::Forget() {
  layout_ = nullptr;
  displaced_.clear();
  displaced_stages_ = 0;
  may_have_gaps_ = true;
}

void PushState::NoteUnknownPush() {
  Forget();
  may_have_gaps_ = false;
}

template <typename Test>
void PushState::DropDisplaced(Test test) {
  std::erase_if(displaced_, test);
  displaced_stages_ = 0;
  for (const DisplacedWord& word : displaced_) displaced_stages_ |= word.stages;
}

void PushState::MakeWayFor(const PushLayout& layout, VkShaderStageFlags stages, uint32_t first,
                           uint32_t end) {
  if (layout_ != &layout) SwitchTo(layout);
  if ((displaced_stages_ & stages) == 0) return;
  DropDisplaced([&](const DisplacedWord& word) {
    return (word.stages & stages) != 0 && word.index >= first && word.index < end;
  });
}

void PushState::SwitchTo(const PushLayout& layout) {
  for (uint32_t i = 0; layout_ != nullptr && i < words_.size(); ++i) {
    if (stages_[i] == 0) continue;
    displaced_.push_back({layout_, stages_[i], i, words_[i]});
    displaced_stages_ |= stages_[i];
  }
  std::ranges::fill(stages_, 0);
  layout_ = &layout;
}

void PushState::BringBack(const PushLayout& layout) {
  const auto is_its = [&](const DisplacedWord& word) { return word.layout == &layout; };
  if (std::ranges::none_of(displaced_, is_its)) return;
  if (layout_ != &layout) SwitchTo(layout);
  for (const DisplacedWord& word : displaced_) {
    if (!is_its(word)) continue;
    words_[word.index] = word.value;
    stages_[word.index] = word.stages;
  }
  DropDisplaced(is_its);
  PushAgain(0);
}

void PushState::PushSlotAddress(const PushLayout& layout, uint64_t address) {
  // A rewritten shader's block reaches to the tail, and the validation layer wants all of it set (VUID
  // 11376).
  if (layout.is_push_data() && std::exchange(may_have_gaps_, false))
    layout.Push(commands_, 0, static_cast<uint32_t>(words_.size()) * 4, words_.data());
  layout.Push(commands_, static_cast<uint32_t>(words_.size() - kAddressWords) * 4, sizeof address, &address);
}

void PushState::UndoSlotAddress(const PushLayout& layout) const {
  // The validation layer takes a push through another layout to disturb all the values.
  if (layout_ != nullptr) PushAgain(layout_ == &layout ? words_.size() - kAddressWords : 0);
}

void PushState::PushAgain(size_t first) const {
  while (first < words_.size()) {
    size_t end = first;
    while (end < words_.size() && stages_[end] != 0) ++end;
    if (end != first)
      layout_->Push(commands_, static_cast<uint32_t>(first * 4), static_cast<uint32_t>((end - first) * 4),
                    &words_[first]);
    first = end + 1;
  }
}

}  // namespace shaderlog::agent
