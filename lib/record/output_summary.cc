#include "lib/record/output_summary.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

#include "lib/base/text.h"
#include "lib/record/limits.h"
#include "lib/record/tolerance.h"

namespace shaderlog {
namespace {

constexpr std::string_view kOmissionPrefix = "not summarised: ", kCommandLinePrefix = "command line: ";

Site OutputSite(std::string format, std::span<const ArgumentType> types = {}) {
  return {.key = Site::kNoKey,
          .level = Level::kTrace,
          .source = {std::string(kOutputsFile)},
          .format = PrintfFormat(std::move(format), types)};
}

std::optional<std::string> TextAfterPrefix(const Site& site, std::string_view prefix) {
  if (!IsOutputSite(site) || !site.format.text_after().starts_with(prefix)) return std::nullopt;
  return site.format.text_after().substr(prefix.size());
}

// Calls `visit(name, conversion, type, member)` for each argument of a summary's record, in order.
template <typename Summary, typename Visit>
void ForEachSummaryField(Summary& summary, Visit visit) {
  constexpr ArgumentType kWord{ScalarKind::kUnsigned, 32}, kLong{ScalarKind::kUnsigned, 64};
  constexpr ArgumentType kDouble{ScalarKind::kFloat, 64};
  visit("set", "%u", kWord, summary.descriptor.set);
  visit("binding", "%u", kWord, summary.descriptor.binding);
  visit("element", "%u", kWord, summary.descriptor.element);
  visit("buffer", "%lu", kLong, summary.buffer.number);
  visit("offset", "%lu", kLong, summary.buffer.offset);
  visit("size", "%lu", kLong, summary.buffer.size);
  visit("values", "%lu", kLong, summary.values);
  visit("hash", "%016lx", kLong, summary.hash);
  visit("min", "%r", summary.type, summary.min);
  visit("max", "%r", summary.type, summary.max);
  if (!summary.is_float()) return;
  visit("nan", "%lu", kLong, summary.nans);
  visit("inf", "%lu", kLong, summary.infinities);
  visit("mean", "%g", kDouble, summary.mean);
  visit("signed_mean", "%g", kDouble, summary.signed_mean);
}

double LargestMagnitude(const OutputSummary& summary) {
  return std::max(std::abs(summary.ValueOf(summary.min).AsFloat()),
                  std::abs(summary.ValueOf(summary.max).AsFloat()));
}

// Returns the distance between floats of that many bits, at that magnitude.
double UlpAt(double magnitude, uint8_t bits) {
  const auto [fraction_bits, least_exponent] = bits == 16   ? std::pair(10, -14)
                                               : bits == 32 ? std::pair(23, -126)
                                                            : std::pair(52, -1022);
  return std::ldexp(1.0, std::max(std::ilogb(magnitude), least_exponent) - fraction_bits);
}

// Both have the same number of finite values, which isn't 0.
void CompareFiniteValues(const OutputSummary& a, const OutputSummary& b, Tolerance tolerance,
                         std::vector<std::string_view>& fields) {
  if (!AreSameScalars(a.ValueOf(a.min), b.ValueOf(b.min), tolerance)) fields.emplace_back("min");
  if (!AreSameScalars(a.ValueOf(a.max), b.ValueOf(b.max), tolerance)) fields.emplace_back("max");
  const double largest = std::max(LargestMagnitude(a), LargestMagnitude(b));
  const double ulp = UlpAt(largest, std::min(a.type.bits, b.type.bits));
  const double allowed = std::max(tolerance.absolute, static_cast<double>(tolerance.ulps) * ulp);
  const double slack = 2 * OutputSummary::kMeanPrecision * largest;
  if (std::abs(a.mean - b.mean) > allowed + slack) fields.emplace_back("mean");
  // By Hoeffding's inequality, allowed errors with random signs pass this with a chance of 3e-8.
  const double share = std::min(1.0, 6 / std::sqrt(static_cast<double>(a.finite())));
  if (std::abs(a.signed_mean - b.signed_mean) > share * allowed + slack) fields.emplace_back("signed_mean");
}

}  // namespace

bool IsOutputSite(const Site& site) { return site.key == Site::kNoKey && site.source.file == kOutputsFile; }

Scalar OutputSummary::ValueOf(uint64_t words) const {
  return {type, std::bit_cast<std::array<uint32_t, 2>>(words), 0};
}

Site OutputSummary::MakeSite() const {
  std::string format = fmt::format("{} '{}'", type.Name(), AsFormat(buffer.name));
  std::vector<ArgumentType> types;
  ForEachSummaryField(*this, [&](const char* name, const char* conversion, ArgumentType field, auto) {
    format += fmt::format(" {}={}", name, conversion);
    types.push_back(field);
  });
  return OutputSite(std::move(format), types);
}

std::vector<uint32_t> OutputSummary::Words() const {
  std::vector<uint32_t> words;
  ForEachSummaryField(*this, [&]<typename T>(const char*, const char*, ArgumentType field, T value) {
    const auto parts = std::bit_cast<std::array<uint32_t, sizeof(T) / 4>>(value);
    words.insert(words.end(), parts.begin(), parts.begin() + field.words());
  });
  return words;
}

std::optional<OutputSummary> OutputSummary::Read(const Site& site, std::span<const uint32_t> words) {
  const auto& arguments = site.format.arguments();
  const auto minimum = std::ranges::find(arguments, "min", &PrintfFormat::Argument::name);
  if (!IsOutputSite(site) || minimum == arguments.end() || words.size() != site.format.words())
    return std::nullopt;
  OutputSummary summary{.type = minimum->type};
  const std::string& start = arguments.front().text_before;
  const size_t name_start = start.find('\'') + 1;
  summary.buffer.name = start.substr(name_start, start.rfind('\'') - name_start);

  bool fits = summary.type.components == 1 && summary.type.kind <= ScalarKind::kFloat;
  auto next = arguments.begin();
  ForEachSummaryField(summary, [&]<typename T>(const char*, const char*, ArgumentType field, T& value) {
    fits = fits && next != arguments.end() && next->type == field;
    if (!fits) return;
    std::array<uint32_t, sizeof(T) / 4> parts{};
    std::ranges::copy(words.subspan(next->first_word, field.words()), parts.begin());
    value = std::bit_cast<T>(parts);
    ++next;
  });
  return fits ? std::optional(summary) : std::nullopt;
}

std::vector<std::string_view> DifferingFields(const OutputSummary& a, const OutputSummary& b,
                                              Tolerance tolerance) {
  const bool is_inexact = a.is_float() && b.is_float() && (tolerance.absolute != 0 || tolerance.ulps != 0);
  std::vector<std::string_view> fields;
  if (a.type != b.type && !is_inexact) fields.emplace_back("type");
  if (a.values != b.values) fields.emplace_back("values");
  if (!fields.empty() || (a.type == b.type && a.hash == b.hash)) return fields;

  if (!is_inexact) fields.emplace_back("hash");
  if (a.nans != b.nans) fields.emplace_back("nan");
  if (a.infinities != b.infinities) fields.emplace_back("inf");
  if (!a.is_float()) {
    if (a.min != b.min) fields.emplace_back("min");
    if (a.max != b.max) fields.emplace_back("max");
  } else if (a.finite() == b.finite() && a.finite() != 0) {
    CompareFiniteValues(a, b, tolerance, fields);
  }
  return fields;
}

Site MakeOmissionSite(std::string_view reason) {
  return OutputSite(std::string(kOmissionPrefix) + AsFormat(reason));
}

std::optional<std::string> OmissionOf(const Site& site) { return TextAfterPrefix(site, kOmissionPrefix); }

std::optional<Site> MakeCommandLineSite(std::span<const std::string> words) {
  std::string format = std::string(kCommandLinePrefix) + AsFormat(Join(words, std::string(1, '\0')));
  if (format.size() > kMaxTextBytes) return std::nullopt;
  return OutputSite(std::move(format));
}

std::vector<std::string> CommandLineOf(const Definitions& definitions) {
  for (const auto& site : definitions.sites()) {
    if (const std::optional<std::string> text = TextAfterPrefix(*site, kCommandLinePrefix)) {
      const std::vector<std::string_view> words = Split(*text, '\0');
      return {words.begin(), words.end()};
    }
  }
  return {};
}

}  // namespace shaderlog
