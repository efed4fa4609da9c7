#include "lib/debug_buffer/buffer_decoder.h"

#include <algorithm>

#include "lib/base/assert.h"
#include "lib/base/hash.h"
#include "lib/debug_buffer/text_decoder.h"

namespace shaderlog {
namespace {

using enum BufferLayout::Kind;

constexpr size_t kWordBytes = sizeof(uint32_t);
constexpr size_t kPieceBytes = 64 * kKiB;

uint32_t WordAt(std::string_view bytes) { return ByteReader(bytes).Fixed<uint32_t>(); }

bool IsAllZeros(std::string_view bytes) { return bytes.find_first_not_of('\0') == std::string_view::npos; }

// CountUnit is the number of bytes that add 1 to the count. EntryBytes is the size of the smallest entry.
size_t CountUnit(const BufferLayout& layout) { return layout.kind == kAppend ? kWordBytes : 1; }
size_t EntryBytes(const BufferLayout& layout) {
  return layout.kind == kAppend ? kWordBytes + layout.element->stride : 1;
}

ByteSource InMemory(std::string_view bytes) {
  return {bytes.size(), [bytes](uint64_t offset, size_t size) { return bytes.substr(offset, size); }};
}

// Calls `take` for each piece of a range in turn. Every piece but the last is a whole number of `unit`s.
template <typename Take>
void ForEachPiece(const ByteSource& bytes, uint64_t begin, uint64_t end, size_t unit, const Take& take) {
  const size_t step = std::max<size_t>(kPieceBytes / unit, 1) * unit;
  for (uint64_t at = begin; at < end; at += step) take(bytes.read(at, std::min(step, end - at)));
}

uint64_t SizeWithoutTrailingZeros(const ByteSource& bytes) {
  for (uint64_t end = bytes.size; end != 0;) {
    const uint64_t begin = end - std::min(end, kPieceBytes);
    const size_t last = bytes.read(begin, end - begin).find_last_not_of('\0');
    if (last != std::string_view::npos) return begin + last + 1;
    end = begin;
  }
  return 0;
}

uint32_t ReadCount(const ByteSource& bytes) {
  if (bytes.size < kWordBytes) Fail("it has {}, too few for its count", Counted(bytes.size, "byte"));
  return WordAt(bytes.read(0, kWordBytes));
}

// Returns the count, and the bytes that it counts.
std::pair<uint32_t, std::string_view> SplitOffCount(const BufferSnapshot& snapshot) {
  if (snapshot.count) return {*snapshot.count, snapshot.bytes};
  const uint32_t count = ReadCount(InMemory(snapshot.bytes));
  return {count, snapshot.bytes.substr(kWordBytes)};
}

// Returns why the count can't be right, or an empty string if it can.
std::string CountProblem(const BufferLayout& layout, const ByteSource& data, uint64_t count) {
  const size_t entry = EntryBytes(layout);
  const uint64_t counted = count * CountUnit(layout);
  if (counted % entry != 0) {
    return fmt::format(
        "its count, {}, is no whole number of entries of {} words; check the format, and that "
        "the count starts at 0",
        count, entry / kWordBytes);
  }
  // A writer may have left out the last message, which didn't fit, but hardly all that came before it.
  const size_t enough_to_tell = layout.kind == kAppend ? 4 * entry : 1024;
  if (counted > data.size && data.size >= enough_to_tell && SizeWithoutTrailingZeros(data) <= data.size / 2) {
    return fmt::format(
        "its count, {}, is past its end, yet it is far from full; check that the count starts at 0", count);
  }
  return {};
}

void CheckCount(const BufferLayout& layout, const ByteSource& data, uint64_t count) {
  if (const std::string problem = CountProblem(layout, data, count); !problem.empty()) Fail("{}", problem);
}

// Returns how many of the counted bytes the buffer holds.
uint64_t HeldBytes(const BufferLayout& layout, const ByteSource& data, uint64_t count) {
  const uint64_t counted = count * CountUnit(layout);
  if (counted <= data.size) return counted;
  // Text that didn't fit may have left the end of the buffer unwritten.
  return layout.kind == kText ? SizeWithoutTrailingZeros(data)
                              : data.size / EntryBytes(layout) * EntryBytes(layout);
}

void AddEntries(const ElementLayout& element, std::string_view entries, MessageBatcher& out) {
  const SiteId site = out.SiteFor(element.format);
  std::vector<uint32_t> words(element.format.words());
  for (; !entries.empty(); entries.remove_prefix(kWordBytes + element.stride)) {
    element.Gather(entries.data() + kWordBytes, words);
    out.Add(site, WordAt(entries), words);
  }
}

// Adds what was written while the count rose from `before` to `count`. The buffer holds `held` bytes of it
// all.
BufferLoss AddCounted(const BufferLayout& layout, const ByteSource& data, uint64_t held, uint64_t before,
                      uint64_t count, MessageBatcher& out) {
  const uint64_t begin = std::min(before * CountUnit(layout), held);
  const uint64_t lost_bytes = (count - before) * CountUnit(layout) - (held - begin);
  const size_t entry = EntryBytes(layout);
  if (layout.kind == kAppend) {
    ForEachPiece(data, begin, held, entry,
                 [&](std::string_view entries) { AddEntries(*layout.element, entries, out); });
    return {.entries = lost_bytes / entry};
  }
  TextDecoder text(layout.thread_digits, out);
  ForEachPiece(data, begin, held, entry, [&](std::string_view piece) { text.Add(piece); });
  text.Finish();
  return {.text_bytes = lost_bytes};
}

void AddSlots(const ElementLayout& element, const ByteSource& bytes, MessageBatcher& out) {
  const uint64_t extent = element.Extent();
  if (bytes.size < element.start + extent) {
    Fail("it has {}, and one element takes {}", Counted(bytes.size, "byte"), element.start + extent);
  }
  const SiteId site = out.SiteFor(element.format);
  std::vector<uint32_t> words(element.format.words());
  uint64_t thread = 0;
  ForEachPiece(bytes, element.start, bytes.size, element.stride, [&](std::string_view piece) {
    // The last element may lack its padding.
    for (size_t at = 0; at + extent <= piece.size(); at += element.stride, ++thread) {
      if (IsAllZeros(piece.substr(at, element.stride))) continue;
      element.Gather(piece.data() + at, words);
      out.Add(site, thread, words);
    }
  });
}

}  // namespace

BufferLoss DecodeDump(const BufferLayout& layout, const ByteSource& bytes, std::optional<uint64_t> count,
                      MessageBatcher& out) {
  SHADERLOG_ASSERT(layout.kind == kText || layout.element);
  if (layout.kind == kSlots) {
    AddSlots(*layout.element, bytes, out);
    return {};
  }
  if (!count) {
    const uint32_t first_word = ReadCount(bytes);
    const auto read_after = [&](uint64_t offset, size_t size) {
      return bytes.read(kWordBytes + offset, size);
    };
    return DecodeDump(layout, {bytes.size - kWordBytes, read_after}, first_word, out);
  }
  CheckCount(layout, bytes, *count);
  return AddCounted(layout, bytes, HeldBytes(layout, bytes, *count), 0, *count, out);
}

BufferLoss BufferDecoder::Decode(const BufferLayout& layout, const BufferSnapshot& snapshot,
                                 MessageBatcher& out) {
  SHADERLOG_ASSERT(layout.kind == kText || layout.element);
  if (layout.kind == kSlots) return DecodeDump(layout, InMemory(snapshot.bytes), std::nullopt, out);
  const auto [count, data] = SplitOffCount(snapshot);
  CheckCount(layout, InMemory(data), count);
  return Advance(layout, data, count, out);
}

BufferLoss BufferDecoder::CatchUp(const BufferLayout& layout, const BufferSnapshot& snapshot,
                                  uint32_t count_before, MessageBatcher& out) {
  const auto [count, data] = SplitOffCount(snapshot);
  if (count_before == count_ || !CountProblem(layout, InMemory(data), count).empty()) return {};
  if (count_before <= count && CountProblem(layout, InMemory(data), count_before).empty()) {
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

  const ByteSource source = InMemory(data);
  const uint64_t held = HeldBytes(layout, source, count);
  const BufferLoss loss = AddCounted(layout, source, held, count_, count, out);
  count_ = count;
  reported_bytes_ = held;
  reported_hash_ = Hash(data.substr(0, held));
  return loss;
}

}  // namespace shaderlog
