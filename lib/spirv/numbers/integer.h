#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "lib/spirv/builder.h"

namespace shaderlog::spirv::numbers {

// Emits tests of one integer of any width. They use only 32-bit words, so they need no capability, and work
// on types that are only for storage. The builder must outlive it.
class Integer {
 public:
  // Returns the components of a scalar or a vector. Throws for any other type.
  static std::vector<Integer> ComponentsOf(Builder& code, Id value);

  uint32_t bits() const { return bits_; }

  // Compares with as many low bits of `pattern` as this has.
  Id Is(uint64_t pattern) const;
  Id Is(const Integer& other) const;
  Id IsNegative() const;
  // Whether it is negative and near zero, as a signed number. In 32 bits, that is down to -2^24.
  Id IsSmallNegative() const;
  // Returns the unsigned value, or `limit` if that is less.
  Id AtMost(uint32_t limit) const;
  // These round the value to a 32-bit float.
  Id SignedFloat() const;
  Id UnsignedFloat() const;

 private:
  Integer(Builder& code, uint32_t bits, Id low, Id high)
      : code_(&code), bits_(bits), low_(low), high_(high) {}

  uint32_t top_bits() const { return bits_ == 64 ? 32 : bits_; }
  Id top() const { return bits_ == 64 ? high_ : low_; }
  Id PlusHighWord(Id low, Id high) const;

  Builder* code_;
  uint32_t bits_;
  Id low_;   // Extended with zeros.
  Id high_;  // Only in 64 bits.
};

// Returns the components of an integer scalar or vector, if it is a constant. They are extended with zeros.
std::optional<std::vector<uint64_t>> ConstantComponentsOf(const Module& module, Id value);

// Returns a mask of the lowest `bits` bits.
constexpr uint64_t LowBits(uint32_t bits) { return bits >= 64 ? ~uint64_t{0} : (uint64_t{1} << bits) - 1; }

// Emits a 32-bit float that is 2 to the power of `exponent`.
Id EmitPowerOfTwo(Builder& code, uint32_t exponent);

}  // namespace shaderlog::spirv::numbers
