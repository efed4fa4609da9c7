#include "viewer-cli/render/cursor.h"

#include <charconv>

#include "lib/base/error.h"

namespace shaderlog::cli {

Cursor Cursor::Parse(std::string_view text) {
  Cursor cursor;
  const char* dash = std::from_chars(text.begin(), text.end(), cursor.store, 16).ptr;
  if (dash != text.end()) std::from_chars(dash + 1, text.end(), cursor.position);
  if (text != Prefix(cursor.store) + std::to_string(cursor.position)) {
    Fail<UsageError>("'{}' isn't a cursor; each record of '-o json' has one", text);
  }
  return cursor;
}

std::string Cursor::Prefix(uint64_t store) { return fmt::format("{:016x}-", store); }

}  // namespace shaderlog::cli
