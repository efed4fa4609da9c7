#include "viewer-cli/commands/import_dump_file.h"

#include <algorithm>

#include "lib/base/units.h"
#include "viewer-cli/common/input_file.h"
#include "viewer-cli/render/output.h"

namespace shaderlog::cli {
namespace {

constexpr uint64_t kMaxDumpBytes = 4 * kGiB;
// How much of a file's start is looked at to tell text from a buffer.
constexpr size_t kHeadBytes = 4 * kKiB;

// The small numbers of a buffer are full of other control characters than these, above all of null bytes.
bool HasOnlyTextBytes(std::string_view bytes) {
  constexpr std::string_view kTextControls = "\t\n\f\r\x1b";
  return std::ranges::all_of(bytes, [&](char c) {
    return static_cast<uint8_t>(c) >= ' ' || kTextControls.find(c) != std::string_view::npos;
  });
}

bool IsPlainText(std::string_view head) {
  return HasOnlyTextBytes(head) && std::ranges::any_of(head, [](uint8_t c) { return c < 0x80; });
}

// UTF-16 has a null byte in each ASCII character. A buffer's null bytes also come in pairs.
bool IsUtf16(std::string_view head) {
  const size_t nulls = std::ranges::count(head, '\0');
  const bool has_mark = head.starts_with("\xFF\xFE") || head.starts_with("\xFE\xFF");
  return nulls != 0 && head.find(std::string_view("\0\0", 2)) == std::string_view::npos &&
         (has_mark || 2 * nulls == head.size());
}

}  // namespace

DumpFile::DumpFile(const std::string& path)
    : file_(OpenForImport(path, kMaxDumpBytes)), size_(FileSize(file_)) {
  if (size_ > kMaxDumpBytes)
    Fail("can't import {}: it is over the limit of {}", path, FormatSize(kMaxDumpBytes));
}

BufferLoss DumpFile::Decode(const BufferLayout& layout, std::optional<uint32_t> cursor,
                            MessageBatcher& out) const {
  using enum BufferLayout::Kind;
  const std::string head = ReadAt(file_, 0, kHeadBytes);
  std::optional<uint64_t> count = cursor;
  if (layout.kind == kSlots) {
    // Slots may hold any bytes, so this can't be a refusal.
    if (IsPlainText(head) && head.find('\n') != std::string::npos)
      PrintNotice("the file looks like text, but slots are read as binary; --layout text reads lines");
  } else if (IsUtf16(head)) {
    Fail("it is text in UTF-16; save it as UTF-8, and use --layout text");
  } else if (layout.kind == kAppend) {
    if (IsPlainText(head)) Fail("it is text, and 'append' reads binary words; use --layout text");
  } else if (!count && !head.empty() && HasOnlyTextBytes(head.substr(0, sizeof(uint32_t)))) {
    PrintNotice("the file starts with text and not with a count, so all of it is read");
    count = size_;
  }

  std::string piece;
  const auto read = [&](uint64_t offset, size_t size) {
    piece = ReadAt(file_, offset, size);
    if (piece.size() != size) Fail("it shrank while it was being read");
    return std::string_view(piece);
  };
  return DecodeDump(layout, {size_, read}, count, out);
}

}  // namespace shaderlog::cli
