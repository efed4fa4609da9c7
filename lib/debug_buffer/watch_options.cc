#include "lib/debug_buffer/watch_options.h"

#include <algorithm>
#include <charconv>

#include "lib/debug_buffer/buffer_layout.h"
#include "lib/record/limits.h"

namespace shaderlog {
namespace {

std::optional<uint32_t> AsNumber(std::string_view text) {
  uint32_t number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc() && end == text.end() ? std::optional(number) : std::nullopt;
}

// An environment variable separates the values of a repeated option with newlines.
void RequireOneLine(std::string_view text) {
  if (text.find('\n') != std::string_view::npos) Fail<UsageError>("'{}' has a newline in it", text);
}

}  // namespace

BufferPick BufferPick::Parse(std::string_view text) {
  if (text.empty() || text.size() > kMaxLabelBytes) {
    Fail<UsageError>("a buffer is picked by a name of 1 to {} bytes, or by SET.BINDING", kMaxLabelBytes);
  }
  RequireOneLine(text);
  BufferPick pick{std::string(text)};
  const std::vector<std::string_view> parts = Split(text, '.');
  if (parts.size() == 2 && AsNumber(parts[0]) && AsNumber(parts[1])) {
    pick.binding = {*AsNumber(parts[0]), *AsNumber(parts[1])};
  }
  return pick;
}

Watch Watch::Parse(std::string_view text) {
  const size_t equals = text.find('=');
  if (equals == std::string_view::npos) {
    Fail<UsageError>("'{}' should be NAME=LAYOUT or SET.BINDING=LAYOUT, as in 0.1=slots",
                     text.substr(0, kMaxLabelBytes));
  }
  Watch watch{BufferPick::Parse(text.substr(0, equals)), std::string(text.substr(equals + 1))};
  BufferLayout::Parse(watch.layout);
  RequireOneLine(watch.layout);
  return watch;
}

void CheckCursors(const WatchOptions& options) {
  const auto is_counted = [](const Watch& watch) { return BufferLayout::Parse(watch.layout).is_counted(); };
  const size_t usable = std::ranges::count_if(options.watches, is_counted) + 1;
  if (options.cursors.size() > usable) {
    Fail<UsageError>("--cursor {} has no append or text --watch to go with", options.cursors[usable].text);
  }
}

}  // namespace shaderlog
