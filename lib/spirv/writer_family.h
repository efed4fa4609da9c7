#pragma once

#include <functional>
#include <map>

#include "lib/spirv/builder.h"

namespace shaderlog::spirv {

// The generated functions that write one form of packet, and differ only in their number of argument words.
// Each takes 32-bit unsigned integers: some leading parameters, such as the site's key, then the words.
struct WriterFamily {
  // A function of variable width has one more parameter at the end, which says how many of its words count.
  enum class Width : bool { kFixed, kVariable };

  // Returns the function of fixed width for so many words.
  Id FunctionFor(size_t words) {
    Id& function = functions[words];
    if (function == 0) function = generate(words, Width::kFixed);
    return function;
  }

  size_t leading_parameters = 0;
  size_t accesses = 0;  // About how many accesses to memory a function has, besides one for each word.
  std::function<Id(size_t words, Width)> generate;
  // Emits a boolean, with no access to memory. Where it is false, the functions would write nothing.
  std::function<Id(Builder&)> may_write;
  std::map<size_t, Id> functions;  // Those of fixed width, by their number of words.
};

}  // namespace shaderlog::spirv
