#include "lib/debug_buffer/message_batcher.h"

#include <array>

namespace shaderlog {
namespace {

bool IsInGrid(const Grid& grid, uint64_t thread) {
  return grid.IsKnown() &&
         thread / grid.width() / grid.height() < uint64_t{grid.groups[2]} * grid.group_size[2];
}

}  // namespace

void MessageBatcher::From(Provenance provenance) {
  provenance_ = std::move(provenance);
  section_.reset();
}

SiteId MessageBatcher::SiteFor(const PrintfFormat& format) {
  std::vector<ArgumentType> types;
  for (const PrintfFormat::Argument& argument : format.arguments()) types.push_back(argument.type);
  return FindOrDefine(LevelOfMessage(format.text()), format.text(), types);
}

void MessageBatcher::Add(SiteId site, std::optional<uint64_t> thread, std::span<const uint32_t> words) {
  if (!builder_.HasRoom(1)) Flush();
  const Ids ids = !thread ? Ids::kNone : IsInGrid(provenance_.grid, *thread) ? Ids::kInGrid : Ids::kThread;
  if (section_ != ids) {
    section_ = ids;
    // Whichever stage wrote it, a thread index is read as a compute shader's key is.
    builder_.BeginSection({provenance_.origin, ids == Ids::kNone ? Stage::kHost : Stage::kCompute,
                           ids == Ids::kInGrid ? provenance_.grid : Grid()});
  }
  builder_.Append(site, static_cast<uint32_t>(words.size()), std::array{thread.value_or(kNoInvocation)},
                  words.data());
}

void MessageBatcher::AddText(Level level, std::optional<uint64_t> thread, std::string_view text) {
  do {
    std::string_view piece = TextPattern::Piece(text, TextPattern::kMaxBytes);
    TextPattern pattern = TextPattern::Of(piece);
    if (sites_.size() >= kMaxPatterns && !sites_.contains(KeyFor(level, pattern.format, pattern.types))) {
      piece = TextPattern::Piece(text, TextPattern::kMaxSpelledBytes);
      pattern = TextPattern::Spelled(piece);
    }
    Add(FindOrDefine(level, pattern.format, pattern.types), thread, pattern.words);
    text.remove_prefix(piece.size());
  } while (!text.empty());
}

void MessageBatcher::Flush() {
  section_.reset();
  if (builder_.size() != 0) deliver_(builder_.Take());
}

std::string MessageBatcher::KeyFor(Level level, std::string_view format,
                                   std::span<const ArgumentType> types) const {
  std::string key;
  ByteWriter out(key);
  out.Fixed(provenance_.shader);
  out.Fixed(level);
  out.String(provenance_.name);
  out.String(AsBytes(types));
  out.Raw(format);
  return key;
}

SiteId MessageBatcher::FindOrDefine(Level level, const std::string& format,
                                    std::span<const ArgumentType> types) {
  std::string key = KeyFor(level, format, types);
  if (const auto known = sites_.find(key); known != sites_.end()) return known->second;
  const SiteId site = define_({.shader = provenance_.shader,
                               .key = Site::kNoKey,
                               .level = level,
                               .source = {provenance_.name},
                               .format = PrintfFormat(format, types)});
  sites_.emplace(std::move(key), site);
  return site;
}

}  // namespace shaderlog
