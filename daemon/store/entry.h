// Segments and journals are series of checksummed entries. A commit is the entries up to and including a
// kProgress, and counts only once that is whole.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "lib/base/file.h"

namespace shaderlog::daemon {

// The numbers are stored.
enum class EntryKind : uint8_t { kRecords, kCommands, kDefinitions, kProgress };

// Where an entry lies in its file, header included.
struct EntryPlace {
  uint64_t offset = 0;
  uint32_t size = 0;

  uint64_t end() const { return offset + size; }
};

struct Entry {
  EntryKind kind{};
  uint64_t base = 0;  // What a block's positions count from.
  std::string_view payload;
  EntryPlace place;
};

// Collects entries that are to be written at `offset` in a file. Their checksums are valid only there.
class EntryWriter {
 public:
  explicit EntryWriter(uint64_t offset) : offset_(offset) {}

  EntryPlace Add(EntryKind kind, std::string_view payload, uint64_t base = 0);
  // The same with no copy, so the payload must outlive the writer.
  EntryPlace AddBorrowed(EntryKind kind, std::string_view payload, uint64_t base);

  uint64_t offset() const { return offset_; }
  uint64_t end() const { return entries_.empty() ? offset_ : entries_.back().place.end(); }
  std::span<const Entry> entries() const { return entries_; }
  std::string bytes() const;

 private:
  uint64_t offset_;
  std::vector<Entry> entries_;
  std::vector<std::unique_ptr<const std::string>> copies_;
};

// Writes entries that follow one another to their places. If this throws, it may have written some.
void WriteEntries(const UniqueFd& file, std::span<const Entry> entries);

// Parses the entry at the front of `bytes`, which were read at `offset`. Returns nothing if it is cut short
// or damaged.
std::optional<Entry> ParseEntry(std::string_view bytes, uint64_t offset);

// A whole file, less any damaged entries and any unfinished commit at its end.
struct ParsedFile {
  std::vector<std::vector<Entry>> commits;  // They point into the file's bytes.
  uint64_t size = 0;                        // Where the last commit ends.
  bool damaged = false;                     // Something before that was unreadable.
};

ParsedFile ParseFile(std::string_view bytes);

}  // namespace shaderlog::daemon
