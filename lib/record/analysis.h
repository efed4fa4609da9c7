// The questions that analyses answer, and their results. docs/questions.md describes each analysis.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "lib/record/definitions.h"
#include "lib/record/invocation.h"
#include "lib/record/run.h"

namespace shaderlog {

// One invocation of a run.
struct Invocation {
  std::optional<uint64_t> dispatch;
  Stage stage = Stage::kHost;
  Grid grid;
  uint64_t key = kNoInvocation;

  bool operator==(const Invocation&) const = default;

  InvocationIds ids() const { return ExpandKey(stage, grid, key); }
};

// A reason why an answer may be wrong.
struct Caveat {
  std::string text;
};

// ---- stats: gives a SiteSummary for each group and site, in that order ----

enum class Grouping : uint8_t { kSite, kDispatch, kWorkgroup, kStage, kFrame };

inline constexpr EnumNames<Grouping, 5> kGroupingNames{{"site", "dispatch", "workgroup", "stage", "frame"}};

struct StatsQuestion {
  Grouping by = Grouping::kSite;
};

// Statistics of one component. `min`, `max` and `mean` cover only the finite values, if there are any.
struct ValueSummary {
  uint64_t min = 0, max = 0;  // The bits of values of the component's type.
  double mean = 0;
  uint64_t nans = 0, infinities = 0;
  std::optional<Invocation> first_nonfinite;
};

struct SiteSummary {
  std::optional<Point> group;  // The workgroup, or else a number in x. Absent for records that lack it.
  SiteId site{};
  uint64_t records = 0;
  std::vector<ValueSummary> values;  // One for each of SummarizedComponentsOf(site).
};

// ---- frames: gives a FrameSummary for each frame that has a matching command or record, in order ----

struct FramesQuestion {};

// It covers only what matches.
struct FrameSummary {
  uint64_t frame = 0;
  Timestamp time = 0;  // Of its first submit.
  uint64_t first_submit = 0, submits = 0;
  uint64_t first_dispatch = 0, dispatches = 0;
  uint64_t records = 0;
  bool finished = true;  // Whether all those submits were seen to finish.
};

// ---- missing: gives Gaps in order, Caveats and a Coverage ----

struct MissingQuestion {};

// A range of threads that have no matching record. The grid of a dispatch that logged nothing is unknown, so
// one gap with no key and a count of 0 stands for the whole dispatch.
struct Gap {
  Invocation first;
  uint64_t count = 0;
};

struct Coverage {
  uint64_t dispatches = 0;
  uint64_t invocations = 0;  // Counted only in dispatches whose grid is known.
};

// ---- diff: gives the first Divergence if there is one, Caveats and a Comparison ----

// Two floats count as equal if they are within either tolerance.
struct Tolerance {
  double absolute = 0;
  uint64_t ulps = 0;
};

struct DiffQuestion {
  std::array<RunId, 2> runs{};
  Tolerance tolerance;
  // To compare one frame of each run, these are each a number or "last". The results then start with the two
  // FrameSummaries, and the Divergence counts its dispatch from the start of the frame.
  std::array<std::string, 2> frames;

  bool compares_frames() const { return !frames[0].empty() || !frames[1].empty(); }
};

enum class Difference : uint8_t { kValue, kBranch, kMissing };

inline constexpr EnumNames<Difference, 3> kDifferenceNames{{"value", "branch", "missing"}};

struct LoggedRecord {
  SiteId site{};
  std::vector<uint32_t> words;
};

// The first record at which two runs differ.
struct Divergence {
  Invocation invocation;
  Difference difference{};
  uint64_t index = 0;    // How many of the invocation's records agree before it.
  uint32_t context = 0;  // How many of those are included in `records`.
  // For each run, the context, then the record that differs if the run has one.
  std::array<std::vector<LoggedRecord>, 2> records;
  std::vector<uint32_t> components;  // Those of ComponentsOf(site) whose values differ.
};

struct Comparison {
  uint64_t dispatches = 0, differing_dispatches = 0;
  uint64_t invocations = 0;
  std::array<uint64_t, 3> differing_invocations{};  // By their first Difference.
};

// ---- plot: gives a HeatMap or a TimeSeries for each channel, unless no record has the value ----

// Those from kNearest on keep one fragment of each pixel, and then take the mean.
enum class Pooling : uint8_t { kMean, kMin, kMax, kNearest, kNearestReversed, kLast };

inline constexpr EnumNames<Pooling, 6> kPoolingNames{
    {"mean", "min", "max", "nearest", "nearest-reversed", "last"}};

constexpr bool HidesFragments(Pooling pooling) { return pooling >= Pooling::kNearest; }

// What a value is drawn over.
enum class Domain : uint8_t { kInvocation, kFrame, kDispatch };

inline constexpr EnumNames<Domain, 3> kDomainNames{{"invocation", "frame", "dispatch"}};

struct PlotQuestion {
  static constexpr uint32_t kMaxSide = 1024;
  static constexpr uint32_t kMaxChannels = 3;

  std::string value;  // An expression. If it is empty, records are counted.
  Pooling pooling = Pooling::kMean;
  uint32_t max_width = kMaxSide, max_height = kMaxSide;  // In cells.
  Domain over = Domain::kInvocation;
  // If this is above 1, `value` may name a vector, whose first components are then the channels.
  uint32_t max_channels = 1;
  bool composes_draws = false;  // Whether a heat map shows all the draws of the last frame that has a match.
  bool skips_unfinished = false;  // Whether to leave out the frames that a running program is still drawing.
};

// What the axes of a heat map stand for.
enum class Plane : uint8_t {
  kGlobal,   // The global id. Slices of z lie one below another.
  kThreads,  // A line of threads, broken into rows of `row_length`.
  kPixel,
  kPair,  // The two halves of any other invocation key.
};

inline constexpr EnumNames<Plane, 4> kPlaneNames{{"global", "threads", "pixel", "pair"}};

// A cell shows the last of these that applies to it.
enum class CellState : uint8_t { kOutside, kNeverLogged, kFinite, kInfinite, kNan };

struct HeatMap {
  Invocation subject;  // The dispatch and stage, with no key.
  Plane plane{};
  uint64_t row_length = 0;
  uint64_t left = 0, top = 0;  // Where the first cell starts.
  uint64_t cell_side = 1;      // In invocations.
  uint32_t width = 0;          // In cells.
  std::vector<CellState> states;
  std::vector<double> values;  // Both row by row.
  // Set if the map composes a frame's draws. The subject is then the last of them.
  std::optional<uint64_t> frame;
  uint64_t draws = 0;

  bool operator==(const HeatMap&) const = default;

  uint32_t height() const { return static_cast<uint32_t>(states.size() / width); }
};

// The values of consecutive frames or dispatches. `min`, `max` and `mean` cover only the finite ones.
struct TimeBucket {
  uint64_t records = 0;
  uint64_t nans = 0, infinities = 0;
  double min = 0, max = 0, mean = 0;

  bool operator==(const TimeBucket&) const = default;

  uint64_t finite() const { return records - nans - infinities; }
};

struct TimeSeries {
  uint64_t first = 0, last = 0;  // The first and the last frame or dispatch that has the value.
  uint64_t step = 1;             // Each bucket starts at a multiple of this, and the first one holds `first`.
  std::vector<TimeBucket> buckets;

  bool operator==(const TimeSeries&) const = default;
};

struct Question {
  std::vector<FilterTerm> filter;
  std::variant<StatsQuestion, MissingQuestion, DiffQuestion, PlotQuestion, FramesQuestion> body;
};

using AnalysisResult = std::variant<Caveat, SiteSummary, Gap, Coverage, Divergence, Comparison, HeatMap,
                                    FrameSummary, TimeSeries>;

}  // namespace shaderlog
