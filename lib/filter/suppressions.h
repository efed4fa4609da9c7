// The entries of a --suppress file. docs/findings.md has the syntax.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "lib/record/definitions.h"
#include "lib/record/filter.h"

namespace shaderlog {

// Names findings by what survives a recompile.
class Suppression {
 public:
  // Throws a UsageError unless `line` is "CHECK SHADER PLACE", with or without a comment.
  static Suppression Parse(std::string_view line);
  // Returns the narrowest entry that matches the findings of a site. `pipeline` is a debug name, or empty.
  static Suppression For(const Site& site, const Shader& shader, std::string_view pipeline);

  bool Matches(const Site& site, const Shader& shader, std::string_view pipeline) const;
  // Returns a line that Parse reads.
  std::string Text() const;

  size_t line = 0;  // In its file, from 1.

 private:
  Suppression(std::optional<Check> check, std::string shader, std::string place);

  std::optional<Check> check_;  // Absent for any.
  std::string shader_;
  std::string place_;
  SitePattern lines_;  // The place, taken as a file and its lines.
};

// They travel in an environment variable, which Linux limits to 128 KiB.
constexpr size_t kMaxSuppressionBytes = 100 << 10;

// Skips blank lines and comments. Throws a UsageError that names the line at fault.
std::vector<Suppression> ParseSuppressions(std::string_view text);
// Returns a line for each. Throws a UsageError if that takes over kMaxSuppressionBytes.
std::string SuppressionsText(std::span<const Suppression> suppressions);

}  // namespace shaderlog
