// Turns a replay into the lines of `trace --source`.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "lib/debugger/frame.h"
#include "lib/debugger/statement_filter.h"

namespace shaderlog::cli {

struct SourceRow {
  enum class Kind : uint8_t { kStatement, kCall, kReturn, kMessage, kEnd };

  // An assignment, or else only a text.
  struct Item {
    std::string name, text;
    std::string_view colour;
  };

  Kind kind = Kind::kStatement;
  debugger::Frame frame;
  bool resumes = false;  // It is the rest of a statement, after a call.
  uint32_t round = 0;    // Set if it starts a round of a loop.
  std::vector<Item> items;
};

inline constexpr EnumNames<SourceRow::Kind, 5> kSourceRowKindNames{
    {"statement", "call", "return", "message", "end"}};

// If the filter leaves statements out, there are no rows for calls and returns.
void ForEachSourceRow(const debugger::Recording& recording, debugger::ThreadIndex thread,
                      const debugger::StatementFilter& filter,
                      const std::function<void(const SourceRow&)>& visit);

}  // namespace shaderlog::cli
