#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>

#include "lib/debug_buffer/text_pattern.h"
#include "lib/record/batch.h"

namespace shaderlog {

// Where some messages came from.
struct Provenance {
  std::string name;  // The name of their buffer.
  ShaderId shader{};
  Origin origin;
  Grid grid;
};

// Builds batches from the messages of one run that have no printf site, such as those in a debug buffer. It
// defines a site for each new format. Not thread-safe.
class MessageBatcher {
 public:
  // Past this many sites, text with a new pattern is stored byte by byte, which needs few more sites.
  static constexpr size_t kMaxPatterns = 1 << 14;

  // `define` registers a new site and returns its id. `deliver` receives each finished batch.
  MessageBatcher(std::function<SiteId(Site)> define, std::function<void(Batch)> deliver)
      : define_(std::move(define)), deliver_(std::move(deliver)) {}

  // Sets the provenance of the messages that are added from now on.
  void From(Provenance provenance);
  // Returns the site for a format, and defines it if it is new.
  SiteId SiteFor(const PrintfFormat& format);
  void Add(SiteId site, std::optional<uint64_t> thread, std::span<const uint32_t> words);
  // Adds finished text. Text that is too long for one record continues in the next.
  void AddText(Level level, std::optional<uint64_t> thread, std::string_view text);
  // Delivers what has been added.
  void Flush();

 private:
  std::string KeyFor(Level level, std::string_view format, std::span<const ArgumentType> types) const;
  SiteId FindOrDefine(Level level, const std::string& format, std::span<const ArgumentType> types);

  // Which ids a record has. A change from one to another starts a new section.
  enum class Ids : uint8_t { kNone, kThread, kInGrid };

  std::function<SiteId(Site)> define_;
  std::function<void(Batch)> deliver_;
  std::unordered_map<std::string, SiteId> sites_;
  Provenance provenance_;
  BatchBuilder builder_;
  std::optional<Ids> section_;
};

}  // namespace shaderlog
