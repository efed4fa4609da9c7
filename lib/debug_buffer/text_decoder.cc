#include "lib/debug_buffer/text_decoder.h"

#include <algorithm>
#include <charconv>

#include "lib/base/byte_order_mark.h"

namespace shaderlog {
namespace {

constexpr std::string_view kDigits = "0123456789";
// More than the longest thread index. A number that starts this near the end of a piece may go on in the
// next.
constexpr size_t kLookAheadBytes = 32;

size_t LeadingDigits(std::string_view text) { return std::min(text.find_first_not_of(kDigits), text.size()); }

// Returns the position of the first thread index at or after `from`. In a longer number the index is the last
// `digits` digits, since the others end the previous message.
size_t FindThreadIndex(std::string_view text, size_t from, size_t digits) {
  size_t start = text.find_first_of(kDigits, from);
  while (start != std::string_view::npos) {
    const size_t end = start + LeadingDigits(text.substr(start));
    if (end - start >= digits) return end - digits;
    start = text.find_first_of(kDigits, end);
  }
  return text.size();
}

}  // namespace

void TextDecoder::Add(std::string_view bytes) {
  held_ += bytes;
  std::erase(held_, '\0');  // Writers pad to whole words.
  std::string_view text = held_;
  for (size_t end = text.find('\n'); end != std::string_view::npos; end = text.find('\n')) {
    std::string_view line = text.substr(0, end);
    if (line.ends_with('\r')) line.remove_suffix(1);
    DecodeLine(line, true);
    text.remove_prefix(std::min(text.find_first_not_of('\n', end), text.size()));
  }
  if (text.size() > kMaxHeldBytes) text = DecodeLine(text, false);
  held_.erase(0, held_.size() - text.size());
}

std::string_view TextDecoder::DecodeLine(std::string_view line, bool is_whole) {
  if (!continues_) line = WithoutByteOrderMark(line);
  while (!line.empty()) {
    const size_t digits = continues_ ? 0 : IndexDigits(line);
    size_t end = thread_digits_ != 0 ? FindThreadIndex(line, digits, thread_digits_) : line.size();
    const bool is_cut = !is_whole && end + kLookAheadBytes > line.size();
    if (is_cut) {
      if (line.size() <= kMaxHeldBytes) break;
      end = TextPattern::Piece(line, line.size() - 2 * kLookAheadBytes).size();
    }
    AddRecord(line.substr(0, end), digits);
    line.remove_prefix(end);
    continues_ = is_cut;
  }
  return line;
}

// Returns the length of the thread index that starts the record, or 0 if it has none.
size_t TextDecoder::IndexDigits(std::string_view record) const {
  const size_t leading = LeadingDigits(record);
  if (thread_digits_ != 0) return leading >= thread_digits_ ? thread_digits_ : 0;
  return record.substr(leading).starts_with(' ') ? leading : 0;
}

// One space may follow the thread index.
void TextDecoder::AddRecord(std::string_view text, size_t index_digits) {
  if (!continues_) {
    uint64_t index = 0;
    const bool has_index =
        std::from_chars(text.begin(), text.begin() + index_digits, index).ec == std::errc() &&
        index != kNoInvocation;
    if (has_index) text.remove_prefix(index_digits + (text.substr(index_digits).starts_with(' ') ? 1 : 0));
    header_ = {LevelOfMessage(text), has_index ? std::optional(index) : std::nullopt};
  }
  out_.AddText(header_.level, header_.thread, text);
}

}  // namespace shaderlog
