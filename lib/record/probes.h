// Probes are the instrumentation that needs no printf in the shader: logpoints, the trace and the checks.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "lib/base/enum_names.h"

namespace shaderlog {

// The numbers are stored.
enum class Check : uint8_t {
  kBounds,
  kNan,
  kRaces,
  kHazards,
  kUninit,
  kIntegers,
  kUniformity,
  kLoops,
  kOverflow
};

inline constexpr EnumNames<Check, 9> kCheckNames{
    {"bounds", "nan", "races", "hazards", "uninit", "integers", "uniformity", "loops", "overflow"}};

// The last check that every release knows.
constexpr Check kLastOriginalCheck = Check::kHazards;

// A run keeps this many findings of one site in each command, unless --max-findings says otherwise.
constexpr uint64_t kDefaultMaxFindings = 16;
// `loops` leaves a loop after this many rounds, unless --max-rounds says otherwise.
constexpr uint32_t kDefaultMaxRounds = 1'000'000;

// A set of checks.
class Checks {
 public:
  bool operator==(const Checks&) const = default;

  // Adds those in a comma list of names, in which "all" stands for all but kOverflow. Throws a UsageError for
  // anything else.
  void Add(std::string_view list);
  void Add(Check check) { bits_ |= BitOf(check); }
  void Add(Checks others) { bits_ |= others.bits_; }
  void Remove(Check check) { bits_ &= ~BitOf(check); }

  bool Has(Check check) const { return (bits_ & BitOf(check)) != 0; }
  bool empty() const { return bits_ == 0; }
  bool Includes(Checks others) const { return (others.bits_ & ~bits_) == 0; }
  bool Overlaps(Checks others) const { return (others.bits_ & bits_) != 0; }
  std::vector<Check> List() const;
  // Returns the list that Add reads, such as "bounds,nan".
  std::string Text() const;

 private:
  static constexpr uint32_t BitOf(Check check) { return 1U << static_cast<uint32_t>(check); }

  uint32_t bits_ = 0;
};

// The probes that a run asks for.
struct Probes {
  bool trace = false;
  Checks checks;
  std::vector<std::string> logpoints;  // As typed. AddLogpoint, in lib/expression/logpoint.h, checks them.

  bool operator==(const Probes&) const = default;

  // These treat probes as sets.
  void Add(const Probes& others);
  bool Includes(const Probes& others) const;
  bool Overlaps(const Probes& others) const;
  // Returns them as flags, such as "--check nan --print 'a.comp:3'".
  std::string Text() const;

  bool RewriteShaders() const { return RewriteEveryShader() || !logpoints.empty(); }
  // A logpoint rewrites only the shaders that hold its place.
  bool RewriteEveryShader() const;
};

}  // namespace shaderlog
