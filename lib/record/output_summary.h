// The records of `run --outputs`. They are ordinary records of sites that the agent defines, so any store,
// relay or capture file carries them. docs/outputs.md has what they mean.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "lib/record/analysis.h"
#include "lib/record/definitions.h"
#include "lib/record/footprint.h"

namespace shaderlog {

// What all those sites have for a file, and so what --site calls them.
inline constexpr std::string_view kOutputsFile = "shaderlog-outputs";

bool IsOutputSite(const Site& site);

// The values of one type in a range of a buffer, as one dispatch left them.
struct OutputSummary {
  // The means are exact to within this fraction of the largest magnitude.
  static constexpr double kMeanPrecision = 0x1p-38;

  BufferPart buffer;
  DescriptorNumber descriptor;
  ArgumentType type;  // A scalar.
  uint64_t values = 0;
  uint64_t hash = 0;
  uint64_t min = 0, max = 0;  // Of the finite values, as a record's words. NaN if there are none.

  // Only for floats.
  uint64_t nans = 0, infinities = 0;
  double mean = 0;
  // The mean once each value has got a pseudo-random sign from its place. Rounding errors cancel out of it,
  // and values that have changed places don't.
  double signed_mean = 0;

  bool operator==(const OutputSummary&) const = default;

  bool is_float() const { return type.kind == ScalarKind::kFloat; }
  uint64_t finite() const { return values - nans - infinities; }
  // Takes `min` or `max`.
  Scalar ValueOf(uint64_t words) const;

  // Summaries with the same type and buffer name can share a site.
  Site MakeSite() const;
  std::vector<uint32_t> Words() const;
  // Returns nothing for a record of any other site.
  static std::optional<OutputSummary> Read(const Site& site, std::span<const uint32_t> words);
};

// Returns the names of the fields that show two outputs to differ, as `outputs` has them. Without a
// tolerance, and for integers, the hash decides. With one, floats differ only if their summaries are further
// apart than values within it could bring them.
std::vector<std::string_view> DifferingFields(const OutputSummary& a, const OutputSummary& b,
                                              Tolerance tolerance);

// A site whose records each say that a command may have written something that has no summary.
Site MakeOmissionSite(std::string_view reason);
std::optional<std::string> OmissionOf(const Site& site);

// A site with no records, which holds the words of a command that runs the program again. Returns nothing if
// they are too long.
std::optional<Site> MakeCommandLineSite(std::span<const std::string> words);
// Returns no words if the run has no such site.
std::vector<std::string> CommandLineOf(const Definitions& definitions);

}  // namespace shaderlog
