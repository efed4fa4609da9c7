#include "lib/packet/gpu_filter.h"

#include <gmock/gmock.h>

#include <cstring>
#include <numeric>
#include <random>
#include <set>
#include <utility>

#include "lib/filter/filter_history.h"
#include "lib/filter/selection.h"
#include "lib/record/stable_order.h"
#include "tests/lib/filter_model.h"
#include "tests/lib/log_model.h"

namespace shaderlog {
namespace {

using testing::ElementsAre;

// Writes a GPU filter, and looks up sites and ids in it as a shader does.
class GpuFilterModel {
 public:
  explicit GpuFilterModel(const Filter& filter, const Definitions& definitions = {}) : writer_(filter) {
    words_.resize(writer_.words());
    writer_.Write(words_);
    Admit(definitions);
    std::memcpy(static_cast<void*>(&header_), words_.data(), sizeof header_);
  }

  void Admit(const Definitions& definitions) { writer_.AdmitSites(definitions, words_); }

  bool Passes(GpuFilterField field, const Extent& id) const {
    const GpuFilterTable& table = header_.tables[static_cast<size_t>(field)];
    uint32_t bit = table.first_bit;
    for (size_t axis = 0; axis < 3; ++axis) {
      const auto [first, step, last_cell, stride] = table.axes[axis];
      if (id[axis] < first) continue;
      const uint32_t steps = (id[axis] - first) / step;
      bit += (steps < last_cell ? steps + 1 : last_cell) * stride;
    }
    return Bit(bit);
  }
  bool PassesThread(uint64_t thread) const {
    return Passes(GpuFilterField::kThread,
                  {static_cast<uint32_t>(thread), static_cast<uint32_t>(thread >> 32), 0});
  }
  bool PassesSite(uint32_t key, bool pipeline_is_named = false) const {
    return Bit(header_.first_site_bits[pipeline_is_named ? 1 : 0] + key);
  }

 private:
  bool Bit(uint32_t bit) const { return (words_.at(bit / 32) >> bit % 32 & 1) != 0; }

  GpuFilterWriter writer_;
  std::vector<uint32_t> words_;
  GpuFilterHeader header_{};
};

Interval RandomInterval(std::mt19937_64& random, uint64_t limit) {
  const auto [first, last] = std::minmax({random() % limit, random() % limit});
  const std::array<Interval, 5> shapes{{{first, first}, {first, last}, {first}, {0, last}, {}}};
  return shapes[random() % shapes.size()];
}

// Returns a number at an edge of the interval, or next to one.
uint64_t Near(std::mt19937_64& random, Interval interval) {
  return (random() % 2 == 0 ? interval.first : interval.last) + random() % 3 - 1;
}

TEST(GpuFilter, PassesAllThatTheFilterDoesAndNoMoreWhileItsCellsFit) {
  std::mt19937_64 random(1);
  std::set<std::pair<bool, bool>> outcomes;
  for (int round = 0; round < 60; ++round) {
    const bool fits = round % 6 != 0;
    Filter filter;
    for (uint64_t left = 1 + random() % 5; left > 0; --left) {
      filter.threads.push_back(RandomInterval(random, fits ? 100'000 : uint64_t{1} << 35));
      for (Interval& axis : filter.globals.emplace_back())
        axis = RandomInterval(random, fits ? 60 : 1U << 31);
    }
    const GpuFilterModel gpu_filter(filter);
    for (int sample = 0; sample < 300; ++sample) {
      const uint64_t thread = Near(random, filter.threads[random() % filter.threads.size()]);
      const bool wants_thread = ModelPasses(filter.threads, thread);
      ASSERT_TRUE(gpu_filter.PassesThread(thread) == wants_thread || (!fits && !wants_thread)) << round;

      Extent id;
      for (size_t axis = 0; axis < 3; ++axis)
        id[axis] =
            static_cast<uint32_t>(Near(random, filter.globals[random() % filter.globals.size()][axis]));
      const bool wants_id = ModelPasses(filter.globals, id[0], id[1], id[2]);
      ASSERT_TRUE(gpu_filter.Passes(GpuFilterField::kGlobal, id) == wants_id || (!fits && !wants_id))
          << round;
      if (fits) outcomes.insert({wants_thread, wants_id});
    }
  }
  EXPECT_EQ(outcomes.size(), 4) << "each field must be seen both to pass and to fail";
}

TEST(GpuFilter, OneRangeIsExactHoweverWide) {
  const Interval wanted{7, (uint64_t{3} << 32) + 7};
  const GpuFilterModel gpu_filter({.threads = {wanted}});
  EXPECT_TRUE(gpu_filter.PassesThread(wanted.first) && gpu_filter.PassesThread(uint64_t{1} << 32));
  EXPECT_TRUE(gpu_filter.PassesThread(wanted.last));
  EXPECT_FALSE(gpu_filter.PassesThread(wanted.first - 1) || gpu_filter.PassesThread(wanted.last + 1));
}

TEST(GpuFilter, AdmitsSitesByLevelStageAndPipeline) {
  Definitions definitions;
  const uint32_t info = DefineSite(definitions, Stage::kCompute, 0);
  const uint32_t error = DefineSite(definitions, Stage::kCompute, 0, Level::kError);
  const uint32_t fragment = DefineSite(definitions, Stage::kFragment, 0, Level::kError);
  const GpuFilterModel gpu_filter({.threads = {{}}, .level = Level::kWarn}, definitions);
  EXPECT_TRUE(gpu_filter.PassesSite(error));
  EXPECT_FALSE(gpu_filter.PassesSite(info) || gpu_filter.PassesSite(fragment));

  const GpuFilterModel by_pipeline({.shaders = {"blur"}}, definitions);
  EXPECT_TRUE(by_pipeline.PassesSite(info, true));
  EXPECT_FALSE(by_pipeline.PassesSite(info, false));
}

TEST(GpuFilter, AdmitsLaterSitesAndThoseOfAShaderThatIsNamedLater) {
  Definitions definitions;
  const uint32_t early = DefineSite(definitions, Stage::kCompute, 0);
  GpuFilterModel gpu_filter({.shaders = {"blur"}}, definitions);
  const uint32_t late = DefineSite(definitions, Stage::kCompute, 0);
  gpu_filter.Admit(definitions);
  EXPECT_TRUE(gpu_filter.PassesSite(late, true));

  // A shader may change in another way first.
  for (const Shader& change :
       {Shader{.id = ShaderId{1}, .problem = "refused"}, {.id = ShaderId{1}, .name = "blur"}}) {
    EXPECT_FALSE(gpu_filter.PassesSite(early));
    definitions.Add({{change}});
    gpu_filter.Admit(definitions);
  }
  EXPECT_TRUE(gpu_filter.PassesSite(early));
  EXPECT_FALSE(gpu_filter.PassesSite(late));
}

TEST(FilterHistory, JudgesEachRecordByTheFilterOfItsSubmit) {
  Definitions definitions;
  const SiteId site{DefineSite(definitions, Stage::kCompute, 0)};
  BatchBuilder builder;
  for (const std::optional<uint64_t> submit : {std::optional<uint64_t>{0}, {1}, {2}, {3}, {}}) {
    builder.BeginSection({{.submit = submit}, Stage::kCompute});
    builder.Append(site, 0, std::array<uint64_t, 3>{0, 1, 2}, nullptr);
  }
  FilterHistory history(std::vector<FilterTerm>{{"thread", "0"}});
  history.Add({.submit = 1, .mode = FilterChange::Mode::kOff});
  history.Add({.submit = 2});
  history.Add({.submit = 3, .filter = {{"thread", "2"}}});
  EXPECT_THAT(history.Apply(definitions, builder.Take()).invocations, ElementsAre(0, 0, 1, 2, 2, 2));
}

TEST(FilterChanges, PastTheirLimitTheOldestAreMarkedAsForgotten) {
  shaderlog::Run run;
  for (uint64_t submit = 1; submit <= 1000; ++submit) AddFilterChange(run, {.submit = submit});
  const std::vector<CapturePeriod> periods = CapturePeriods(run);
  ASSERT_EQ(periods.size(), 1 + Run::kMaxFilterChanges);
  EXPECT_EQ(periods[1].mode, FilterChange::Mode::kForgotten);
  EXPECT_EQ(periods[1].submits, (Interval{1, 1001 - Run::kMaxFilterChanges}));
  EXPECT_EQ(periods.back().submits, Interval{1000});
}

TEST(SortByKey, IsAStableSort) {
  std::mt19937_64 random(2);
  for (int round = 0; round < 200; ++round) {
    // Stretches that count up, which in every other round can overlap, or wrap around.
    std::vector<uint64_t> keys;
    for (uint64_t left = random() % 20; left > 0; --left) {
      const uint64_t first = round % 2 == 0 ? random() : random() % 100 - 20;
      for (uint64_t step = 0, length = 1 + random() % 40; step < length; ++step) keys.push_back(first + step);
    }
    std::vector<uint32_t> order(keys.size());
    std::iota(order.begin(), order.end(), 0);
    std::vector<uint32_t> wanted = order;
    std::ranges::stable_sort(wanted, {}, [&](uint32_t index) { return keys[index]; });
    SortByKey(keys, order);
    ASSERT_EQ(order, wanted) << round;
  }
}

}  // namespace
}  // namespace shaderlog
