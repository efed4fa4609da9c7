#pragma once

#include <map>

#include "lib/spirv/editor.h"

namespace shaderlog::spirv::uninit {

// A number that is known by the time that the pipeline is made.
struct Size {
  uint32_t fixed = 0;
  Id specialized = 0;  // A specialization constant. If it isn't 0, it holds the number.
};

// Measures types. Where a length is specialized, it leaves the arithmetic to specialization constants, so
// that one rewrite serves every pipeline.
class Sizes {
 public:
  explicit Sizes(Editor& editor) : editor_(editor) {}

  Id IdOf(Size size) { return size.specialized != 0 ? size.specialized : editor_.Constant(size.fixed); }
  // Declares an OpSpecConstantOp.
  Id Specialize(spv::Op op, Id type, std::initializer_list<Id> operands);
  // A fixed result that is too large saturates.
  Size Sum(Size a, Size b);
  Size Product(Size a, Size b);
  Size QuotientUp(Size a, uint32_t b);

  Size LengthOf(Instruction type);
  Size ScalarsIn(Id type);
  // By the standard layout of a storage buffer, which is the most that workgroup memory may take.
  Size BytesIn(Id type);

 private:
  Size Combine(spv::Op op, Size a, Size b, uint64_t if_fixed);
  Size RoundUp(Size bytes, uint32_t step) { return Product(QuotientUp(bytes, step), {step}); }

  Editor& editor_;
  std::map<Id, Size> scalars_, bytes_;  // By type.
};

}  // namespace shaderlog::spirv::uninit
