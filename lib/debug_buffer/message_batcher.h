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

// All that is known of where some messages came from.
struct Provenance {
  std::string name;  // Of their buffer.
  ShaderId shader{};
  Origin origin;
  Grid grid;
};

// Makes batches of one run's messages that no printf announced, and defines their sites as they turn up.
class MessageBatcher {
 public:
  // Beyond this many sites, text of a new form is spelled out, which takes few.
  static constexpr size_t kMaxPatterns = 1 << 14;

  // `define` gives a site its id.
  MessageBatcher(std::function<SiteId(Site)> define, std::function<void(Batch)> deliver)
      : define_(std::move(define)), deliver_(std::move(deliver)) {}

  // Applies to all that is added from now on.
  void From(Provenance provenance);
  SiteId SiteFor(const PrintfFormat& format);
  void Add(SiteId site, std::optional<uint64_t> thread, std::span<const uint32_t> words);
  // Text that is too long for one record goes on in the next.
  void AddText(Level level, std::optional<uint64_t> thread, std::string_view text);
  // Delivers what has been added.
  void Flush();

 private:
  std::string KeyFor(Level level, std::string_view format, std::span<const ArgumentType> types) const;
  SiteId FindOrDefine(Level level, const std::string& format, std::span<const ArgumentType> types);

  // How a record names its invocation, which takes a section of its own kind.
  enum class Ids : uint8_t { kNone, kThread, kInGrid };

  std::function<SiteId(Site)> define_;
  std::function<void(Batch)> deliver_;
  std::unordered_map<std::string, SiteId> sites_;
  Provenance provenance_;
  BatchBuilder builder_;
  std::optional<Ids> section_;
};

}  // namespace shaderlog
