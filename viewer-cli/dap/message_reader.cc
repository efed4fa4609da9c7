#include "viewer-cli/dap/message_reader.h"

#include <algorithm>
#include <charconv>

#include "lib/base/error.h"
#include "lib/base/text.h"

namespace shaderlog::cli::dap {

void MessageReader::Append(std::string_view bytes) {
  buffer_.erase(0, taken_);
  taken_ = 0;
  buffer_ += bytes;
}

std::optional<MessageReader::Message> MessageReader::Next() {
  if (state_ == State::kLost && !FindHeader()) return std::nullopt;
  try {
    while (state_ == State::kHeader) {
      if (!ReadHeaderLine()) return std::nullopt;
    }
  } catch (const Error& error) {
    ++taken_;  // The next header may start within the bad line.
    return Finish({.problem = error.what()});
  }
  const uint64_t length = length_.value_or(0);
  if (length > kMaxContentBytes) {
    return Finish({std::string(rest().substr(0, std::min(rest().find('\r'), kMaxHeaderLineBytes))),
                   fmt::format("a message of {} is over the limit of {}", Counted(length, "byte"),
                               FormatSize(kMaxContentBytes))});
  }
  if (rest().size() < length) return std::nullopt;
  taken_ += length;
  return Finish({buffer_.substr(taken_ - length, length)});
}

bool MessageReader::FindHeader() {
  constexpr std::string_view kStart = "Content-Length:";
  const size_t found = rest().find(kStart);
  if (found == std::string_view::npos) {
    taken_ = buffer_.size() - std::min(rest().size(), kStart.size() - 1);
    return false;
  }
  taken_ += found;
  state_ = State::kHeader;
  return true;
}

bool MessageReader::ReadHeaderLine() {
  const std::string_view window = rest().substr(0, kMaxHeaderLineBytes);
  const size_t end = window.find('\n');
  const std::string_view line = Trim(window.substr(0, end));
  const std::string name = Lowercase(line.substr(0, line.find(':')));
  if (name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-") != std::string::npos)
    Fail("a message must start with a header such as 'Content-Length: 119'");
  if (end == std::string_view::npos) {
    if (window.size() < kMaxHeaderLineBytes) return false;
    Fail("a header's line is over the limit of {}", Counted(kMaxHeaderLineBytes, "byte"));
  }
  if (!line.empty() && name.size() == line.size())
    Fail("a message must start with a header such as 'Content-Length: 119'");
  if (name == "content-length") {
    const std::string_view digits = Trim(line.substr(name.size() + 1));
    const auto [stop, error] = std::from_chars(digits.begin(), digits.end(), length_.emplace());
    if (error != std::errc() || stop != digits.end())
      Fail("Content-Length must be a number of at most {} bytes, and is '{}'", kMaxContentBytes, digits);
  }
  if (line.empty() && has_header_) {
    if (!length_) Fail("a message's header lacks its Content-Length");
    state_ = State::kContent;
  }
  has_header_ = has_header_ || !line.empty();
  taken_ += end + 1;
  return true;
}

MessageReader::Message MessageReader::Finish(Message message) {
  state_ = message.problem.empty() ? State::kHeader : State::kLost;
  has_header_ = false;
  length_.reset();
  return message;
}

}  // namespace shaderlog::cli::dap
