#pragma once

#include <functional>
#include <span>
#include <vector>

#include "lib/spirv/builder.h"

namespace shaderlog::spirv::uninit {

// The shadow of a large variable, or of one in workgroup memory. Each scalar has two bits, which say whether
// it is set, and whether it has a label. All share one label, the least that was stored. Zeros mean unset.
//
// In workgroup memory every access is atomic, since neighbours share a word.
class PackedShadow {
 public:
  static constexpr uint32_t kScalarsInWord = 16;

  // Some scalars that lie in one word.
  struct Run {
    Id first = 0;      // The number of the first.
    Id is_inside = 0;  // If false, they count as set and don't change. `first` must be in range all the same.
  };

  // `words` counts one word for the label. Unless `has_room` is 0, it is a boolean specialization constant.
  // Where that is false, the shadow is never touched, and all is set.
  PackedShadow(Editor& editor, spv::StorageClass storage, Id words, Id has_room);

  std::vector<Id> Load(Builder& code, Run run, uint32_t count, bool may_have_label);
  void Store(Builder& code, Run run, std::span<const Id> shadows);
  // Gives a scalar this label, unless that is kSet. It leaves one that is set as it is.
  void Mark(Builder& code, Run run, Id label);
  // Makes a private shadow unset.
  void Reset(Builder& code) const;
  // Does one invocation's share of the same for a workgroup.
  void ResetTogether(Builder& code, Id invocation, Id invocations) const;

 private:
  struct Position {
    Id word = 0;
    Id shift = 0;
  };

  static Position PositionOf(Builder& code, Run run);
  static Id Placed(Builder& code, Run run, Position position, Id bits);
  Id PointerTo(Builder& code, Id word) const;
  void Update(Builder& code, spv::Op atomic, Id word, Id operand) const;
  void IfRoom(FunctionBuilder& code, const std::function<void()>& then) const;
  Id Read(Builder& code, Id word);
  void Set(Builder& code, Id word, Id bits);
  void Unset(Builder& code, Id word, Id cleared, Id labelled, Id label);

  Editor& editor_;
  spv::StorageClass storage_;
  Id words_, has_room_, type_, variable_;
  Id read_ = 0, set_ = 0, unset_ = 0;  // Functions, once they are needed.
};

}  // namespace shaderlog::spirv::uninit
