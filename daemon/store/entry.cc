#include "daemon/store/entry.h"

#include <array>
#include <utility>

#include "lib/base/bytes.h"
#include "lib/base/hash.h"
#include "lib/base/units.h"

namespace shaderlog::daemon {
namespace {

constexpr std::array<char, 3> kMagic = {'\xB7', 'S', 'L'};

struct Header {
  std::array<char, 3> magic = kMagic;
  EntryKind kind{};
  uint32_t payload_size = 0;
  uint64_t base = 0;
  uint64_t checksum = 0;
};
static_assert(std::has_unique_object_representations_v<Header>);

// The checksum covers the offset, so that a search past damage can't mistake a record's values for an entry.
uint64_t Checksum(Header header, uint64_t offset, std::string_view payload) {
  header.checksum = offset;
  return Hash(payload, Hash(AsBytes(std::span(&header, 1))));
}

void AppendEntry(const Entry& entry, std::string& bytes) {
  Header header{
      .kind = entry.kind, .payload_size = static_cast<uint32_t>(entry.payload.size()), .base = entry.base};
  header.checksum = Checksum(header, entry.place.offset, entry.payload);
  ByteWriter out(bytes);
  out.Fixed(header);
  out.Raw(entry.payload);
}

}  // namespace

EntryPlace EntryWriter::Add(EntryKind kind, std::string_view payload, uint64_t base) {
  return AddBorrowed(kind, *copies_.emplace_back(std::make_unique<std::string>(payload)), base);
}

EntryPlace EntryWriter::AddBorrowed(EntryKind kind, std::string_view payload, uint64_t base) {
  const EntryPlace place{end(), static_cast<uint32_t>(sizeof(Header) + payload.size())};
  entries_.push_back({kind, base, payload, place});
  return place;
}

std::string EntryWriter::bytes() const {
  std::string bytes;
  for (const Entry& entry : entries_) AppendEntry(entry, bytes);
  return bytes;
}

void WriteEntries(const UniqueFd& file, std::span<const Entry> entries) {
  constexpr size_t kPieceBytes = 256 * kKiB;  // It stays in the processor's cache from checksum to write.
  std::string piece;
  for (const Entry& entry : entries) {
    AppendEntry(entry, piece);
    if (piece.size() < kPieceBytes && &entry != &entries.back()) continue;
    WriteAt(file, entry.place.end() - piece.size(), piece);
    piece.clear();
  }
}

std::optional<Entry> ParseEntry(std::string_view bytes, uint64_t offset) {
  if (bytes.size() < sizeof(Header)) return std::nullopt;
  ByteReader in(bytes);
  const auto header = in.Fixed<Header>();
  if (header.magic != kMagic || header.kind > EntryKind::kProgress ||
      header.payload_size > in.rest().size()) {
    return std::nullopt;
  }
  const std::string_view payload = in.Raw(header.payload_size);
  if (header.checksum != Checksum(header, offset, payload)) return std::nullopt;
  return Entry{
      header.kind, header.base, payload, {offset, static_cast<uint32_t>(sizeof header + payload.size())}};
}

ParsedFile ParseFile(std::string_view bytes) {
  ParsedFile file;
  std::vector<Entry> commit;
  bool skipped = false;
  for (size_t offset = 0; offset < bytes.size();) {
    const std::optional<Entry> entry = ParseEntry(bytes.substr(offset), offset);
    if (!entry) {
      skipped = true;
      offset = bytes.find(AsBytes(kMagic), offset + 1);
      continue;
    }
    offset = entry->place.end();
    commit.push_back(*entry);
    if (entry->kind != EntryKind::kProgress) continue;
    file.commits.push_back(std::move(commit));
    commit.clear();
    file.size = offset;
    file.damaged = skipped;
  }
  return file;
}

}  // namespace shaderlog::daemon
