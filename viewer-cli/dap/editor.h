#pragma once

#include <string_view>
#include <vector>

#include "viewer-cli/dap/request.h"

namespace shaderlog::cli::dap {

// The other end of the protocol. Events are held back until the next response or Flush, so that they follow
// the response to the request that caused them. Malformed UTF-8 is sent as U+FFFD. Writing throws
// OutputClosed once the editor has gone.
class Editor {
 public:
  explicit Editor(int fd) : fd_(fd) {}

  // Takes the arguments of `initialize`, which say how it counts.
  void Initialize(const Arguments& arguments);
  int64_t LineToEditor(uint32_t line) const { return int64_t{line} - 1 + first_line_; }
  int64_t LineFromEditor(int32_t line) const { return int64_t{line} + 1 - first_line_; }
  int first_column() const { return first_column_; }

  void Respond(const Request& request, Json body = {});
  void Refuse(const Request& request, std::string_view reason);
  void Notify(std::string_view event, Json body = {});
  // Sends bytes as they are, in a category such as "stdout".
  void Print(std::string_view category, std::string_view text);
  // Sends one line to the debug console, with control characters escaped.
  void PrintLine(std::string_view text);
  void Flush();

 private:
  void Send(Json message);

  int fd_;
  int first_line_ = 1, first_column_ = 1;
  int64_t seq_ = 0;
  std::vector<Json> events_;
};

}  // namespace shaderlog::cli::dap
