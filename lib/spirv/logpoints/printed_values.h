#pragma once

#include <string>
#include <vector>

#include "lib/printf/printf_format.h"
#include "lib/spirv/logpoints/variable_reader.h"

namespace shaderlog::spirv {

// The message of a logpoint, such as "weight=0.5 light.colour=(1, 0, 0) taps=[1, 2]". A struct or a matrix is
// spelt out part by part, so that every argument of the record has the name that the shader knows it by.
class PrintedValues {
 public:
  explicit PrintedValues(size_t max_words) : max_words_(max_words) {}

  void Add(VariableReader& reader, const VariablePart& part);
  void Add(std::string_view name, const ScalarWords& scalar);
  // Adds "name=<why>".
  void AddAbsent(std::string_view name, std::string_view why);

  const std::vector<Id>& words() const { return words_; }
  PrintfFormat Format() const;
  // Whether some values are left out because they don't fit in a record.
  bool is_cut() const { return is_cut_; }

 private:
  // `pattern` has the conversion for `value`, if there is one.
  void Append(std::string_view name, std::string_view pattern,
              const ScalarWords& value = {{ScalarKind::kOpaque}});
  bool AddAsOneArgument(VariableReader& reader, const VariablePart& part);
  void AddParts(VariableReader& reader, const VariablePart& part);

  size_t max_words_;
  std::string format_;
  std::vector<ArgumentType> types_;
  std::vector<Id> words_;
  bool is_cut_ = false;
};

}  // namespace shaderlog::spirv
