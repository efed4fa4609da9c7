#include "lib/debug_buffer/buffer_decoder.h"

#include <algorithm>
#include <array>
#include <charconv>

#include "lib/base/assert.h"
#include "lib/base/hash.h"

namespace shaderlog {
namespace {

using enum BufferLayout::Kind;

constexpr size_t kWordBytes = sizeof(uint32_t);
constexpr std::string_view kDigits = "0123456789";

uint32_t WordAt(std::string_view bytes) { return ByteReader(bytes).Fixed<uint32_t>(); }

bool IsAllZeros(std::string_view bytes) { return bytes.find_first_not_of('\0') == std::string_view::npos; }

// CountUnit is the number of bytes that add 1 to the count. EntryBytes is the size of the smallest entry.
size_t CountUnit(const BufferLayout& layout) { return layout.kind == kAppend ? kWordBytes : 1; }
size_t EntryBytes(const BufferLayout& layout) {
  return layout.kind == kAppend ? kWordBytes + layout.element->stride : 1;
}

// Returns the count, and the bytes that it counts.
std::pair<uint32_t, std::string_view> SplitOffCount(const BufferSnapshot& snapshot) {
  if (snapshot.count) return {*snapshot.count, snapshot.bytes};
  if (snapshot.bytes.size() < kWordBytes) {
    Fail("it has {}, too few for its count", Counted(snapshot.bytes.size(), "byte"));
  }
  return {WordAt(snapshot.bytes), snapshot.bytes.substr(kWordBytes)};
}

// Returns why the count can't be right, or an empty string if it can.
std::string CountProblem(const BufferLayout& layout, std::string_view data, uint32_t count) {
  const size_t entry = EntryBytes(layout);
  const uint64_t counted = uint64_t{count} * CountUnit(layout);
  if (counted % entry != 0) {
    return fmt::format(
        "its count, {}, is no whole number of entries of {} words; check the format, and that "
        "the count starts at 0",
        count, entry / kWordBytes);
  }
  // A writer may have left out the last message, which didn't fit, but hardly all that came before it.
  const size_t enough_to_tell = layout.kind == kAppend ? 4 * entry : 1024;
  if (counted > data.size() && data.size() >= enough_to_tell && IsAllZeros(data.substr(data.size() / 2))) {
    return fmt::format(
        "its count, {}, is past its end, yet it is far from full; check that the count starts at 0", count);
  }
  return {};
}

void AddEntries(const ElementLayout& element, std::string_view entries, MessageBatcher& out) {
  if (entries.empty()) return;
  const SiteId site = out.SiteFor(element.format);
  std::vector<uint32_t> words(element.format.words());
  for (; !entries.empty(); entries.remove_prefix(kWordBytes + element.stride)) {
    element.Gather(entries.data() + kWordBytes, words);
    out.Add(site, WordAt(entries), words);
  }
}

void AddSlots(const ElementLayout& element, std::string_view bytes, MessageBatcher& out) {
  const uint64_t extent = element.Extent();
  if (bytes.size() < element.start + extent) {
    Fail("it has {}, and one element takes {}", Counted(bytes.size(), "byte"), element.start + extent);
  }
  bytes.remove_prefix(element.start);
  const SiteId site = out.SiteFor(element.format);
  std::vector<uint32_t> words(element.format.words());
  // The last element may lack its padding.
  for (size_t at = 0, thread = 0; at + extent <= bytes.size(); at += element.stride, ++thread) {
    if (IsAllZeros(bytes.substr(at, element.stride))) continue;
    element.Gather(bytes.data() + at, words);
    out.Add(site, thread, words);
  }
}

// The line starts with a thread index of `digits` digits, which one space may follow.
void AddLine(std::string_view line, size_t digits, MessageBatcher& out) {
  std::optional<uint64_t> thread;
  uint64_t index = 0;
  if (std::from_chars(line.begin(), line.begin() + digits, index).ec == std::errc() &&
      index != kNoInvocation) {
    thread = index;
    line.remove_prefix(digits + (line.substr(digits).starts_with(' ') ? 1 : 0));
  }
  out.AddText(LevelOfMessage(line), thread, line);
}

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

void AddLines(std::string_view bytes, size_t thread_digits, MessageBatcher& out) {
  std::string text(bytes);
  std::erase(text, '\0');  // Writers pad to whole words.
  for (std::string_view line : Split(text, '\n')) {
    if (line.ends_with('\r')) line.remove_suffix(1);
    while (!line.empty()) {
      const size_t leading = LeadingDigits(line);
      const size_t digits = thread_digits != 0 ? (leading >= thread_digits ? thread_digits : 0)
                            : line.substr(leading).starts_with(' ') ? leading
                                                                    : 0;
      const size_t end = thread_digits != 0 ? FindThreadIndex(line, digits, thread_digits) : line.size();
      AddLine(line.substr(0, end), digits, out);
      line.remove_prefix(end);
    }
  }
}

}  // namespace

BufferLoss BufferDecoder::Decode(const BufferLayout& layout, const BufferSnapshot& snapshot,
                                 MessageBatcher& out) {
  SHADERLOG_ASSERT(layout.kind == kText || layout.element);
  if (layout.kind == kSlots) {
    AddSlots(*layout.element, snapshot.bytes, out);
    return {};
  }
  const auto [count, data] = SplitOffCount(snapshot);
  if (const std::string problem = CountProblem(layout, data, count); !problem.empty()) Fail("{}", problem);
  return Advance(layout, data, count, out);
}

BufferLoss BufferDecoder::CatchUp(const BufferLayout& layout, const BufferSnapshot& snapshot,
                                  uint32_t count_before, MessageBatcher& out) {
  const auto [count, data] = SplitOffCount(snapshot);
  if (count_before == count_ || !CountProblem(layout, data, count).empty()) return {};
  if (count_before <= count && CountProblem(layout, data, count_before).empty()) {
    return Advance(layout, data, count_before, out);
  }
  Restart();  // The work itself reset it.
  return {};
}

BufferLoss BufferDecoder::Advance(const BufferLayout& layout, std::string_view data, uint32_t count,
                                  MessageBatcher& out) {
  const bool continues = count >= count_ && reported_bytes_ <= data.size() &&
                         Hash(data.substr(0, reported_bytes_)) == reported_hash_;
  if (!continues) Restart();

  const size_t entry = EntryBytes(layout);
  const uint64_t begin = uint64_t{count_} * CountUnit(layout);
  const uint64_t end = uint64_t{count} * CountUnit(layout);
  std::string_view held = data.substr(0, std::min(end, data.size() / entry * entry));
  // Text that didn't fit may have left the end of the buffer unwritten.
  if (layout.kind == kText && end > data.size()) held = held.substr(0, held.find_last_not_of('\0') + 1);
  const std::string_view unreported = held.substr(std::min(begin, held.size()));
  if (layout.kind == kAppend) {
    AddEntries(*layout.element, unreported, out);
  } else {
    AddLines(unreported, layout.thread_digits, out);
  }

  count_ = count;
  reported_bytes_ = held.size();
  reported_hash_ = Hash(held);
  const uint64_t lost_bytes = end - begin - unreported.size();
  return layout.kind == kAppend ? BufferLoss{.entries = lost_bytes / entry}
                                : BufferLoss{.text_bytes = lost_bytes};
}

}  // namespace shaderlog
