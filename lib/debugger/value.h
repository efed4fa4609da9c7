#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "lib/debugger/data_flow.h"
#include "lib/spirv/debug/variable_part.h"

namespace shaderlog::debugger {

enum class Radix : uint8_t { kDecimal, kHexadecimal };  // Of integers.

// A named, typed value at one moment of a replay, which must outlive it. Its scalars are read only when asked
// for.
class Value {
 public:
  static constexpr size_t kShownScalars = 256;

  // Finds the scalar that a path leads to in the whole variable.
  using Locator = std::function<Source(const Path&)>;

  // `address` is where the variable is, if that is in memory.
  Value(const Replay& replay, const spirv::Variable& variable, Locator locate,
        std::optional<Memory::Address> address = {});
  // The result of an expression.
  Value(std::string name, Scalar computed);
  // What an event made or stored, and what an id stood for.
  static Value OfEvent(const Replay& replay, std::string name, Moment event);
  static Value OfId(const Replay& replay, std::string name, Id id, Moment moment);

  const std::string& name() const { return part_.name; }
  const spirv::Variable& variable() const { return part_.variable; }
  std::string TypeName() const;
  bool is_composite() const { return part_.type->kind > spirv::DataType::kScalar; }
  bool is_computed() const { return computed_.has_value(); }
  const spirv::DataType& type() const { return *part_.type; }

  // Returns another part of the same variable.
  Value WithPart(spirv::VariablePart part) const;
  // Returns the indices of its parts. Of an array in a buffer or in workgroup memory, it has only those that
  // the invocation uses.
  std::vector<uint32_t> Indices() const;
  Value At(uint32_t index) const { return WithPart(part_.At(index)); }
  // Returns its first scalars, in order.
  std::vector<Value> Scalars(size_t limit = kShownScalars) const;

  // These two are for a scalar.
  Source Locate() const;
  Reading Read() const;

  // Returns text such as "0.5", "(1, 0, 0)", "[1, 2]", "{power = 2, on = true}", "{[5] = 3}" or "<optimized
  // out>". It ends with "..." past the limit. Members' names are the module's own bytes.
  std::string Text(size_t max_scalars = kShownScalars, Radix radix = Radix::kDecimal) const;
  // Whether any of the scalars that Text shows has a value, and whether any is a NaN.
  bool IsKnown() const;
  bool HasNan() const;

 private:
  Path path() const;
  std::optional<std::vector<uint32_t>> SparseIndices() const;
  void AddScalars(std::vector<Value>& scalars, size_t& budget) const;
  void AppendTo(std::string& text, size_t& budget, Radix radix) const;

  const Replay* replay_ = nullptr;
  spirv::VariablePart part_;
  Locator locate_;
  std::optional<Memory::Address> address_;
  std::optional<Scalar> computed_;
};

// Returns a number in the shortest form that reads back exactly, or "true" or "false".
std::string TextOf(const Scalar& scalar, Radix radix = Radix::kDecimal);
bool IsNan(const std::optional<Scalar>& scalar);

// Names what an event loads or stores, or a part within that, as its own function knows it:
// "lights[2].colour.x". Returns nothing for the compiler's temporaries.
std::optional<std::string> NameOfAccess(const Replay& replay, Moment event, const Path& within = {});
// Returns the name with the path appended, as far as the type allows.
std::string NameOfPart(std::string name, const spirv::DataType& type, std::span<const uint32_t> path);

}  // namespace shaderlog::debugger
