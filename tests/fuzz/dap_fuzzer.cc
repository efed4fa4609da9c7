// However an editor's stream is cut into pieces, it gives the same messages, and each is a request, a
// response or a problem. Any text also arrives whole once it has a header.
#include <vector>

#include "tests/fuzz/fuzz.h"
#include "viewer-cli/dap/request.h"

namespace shaderlog {
namespace {

using cli::dap::MessageReader;
using cli::dap::Request;

// Returns each message's content, or nothing if it is refused.
std::vector<std::optional<std::string>> ReadInPieces(std::string_view stream, size_t piece) {
  std::vector<std::optional<std::string>> contents;
  MessageReader reader;
  for (size_t at = 0; at < stream.size(); at += piece) {
    reader.Append(stream.substr(at, piece));
    while (const std::optional<MessageReader::Message> message = reader.Next()) {
      const std::optional<Request> request = Request::From(*message);
      if (!message->problem.empty()) Require(request && !request->problem.empty());
      if (request && request->problem.empty())
        Require(!request->command.empty() &&
                (request->arguments.is_object() || request->arguments.is_null()));
      contents.push_back(message->problem.empty() ? std::optional(message->content) : std::nullopt);
    }
  }
  return contents;
}

}  // namespace

void Fuzz(std::string_view input) {
  if (input.empty()) return;
  const size_t piece = static_cast<uint8_t>(input.back()) + 1;
  Require(ReadInPieces(input, piece) == ReadInPieces(input, input.size()));

  const std::string_view content = input.substr(std::min(input.find('{'), input.size()));
  const auto read = ReadInPieces(fmt::format("Content-Length: {}\r\n\r\n{}", content.size(), content), piece);
  Require(read.size() == 1 && read.front() == content);
}

}  // namespace shaderlog
