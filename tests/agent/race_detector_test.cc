#include <gmock/gmock.h>

#include <deque>
#include <random>
#include <set>

#include "agent/capture/race_detector.h"
#include "lib/record/shared_access_event.h"

namespace shaderlog::agent {
namespace {

using Kind = SharedAccessEvent::Kind;

constexpr uint32_t kThreads = 4;

// What one invocation did at one site.
struct Event {
  uint64_t thread = 0;
  uint32_t phase = 0;
  uint32_t in_subgroup = 0;
  SiteId site{};
  uint32_t scalar = 0;
};

class Races : public testing::Test {
 protected:
  SiteId Define(Kind kind, uint32_t words, uint32_t variable = 0, uint32_t scalars = 0) {
    const auto id = static_cast<SiteId>(definitions_.sites().size() + 1);
    SharedAccessEvent event{kind, variable, "tile", scalars};
    if (kind == Kind::kBarrier) event.follows = SharedAccessEvent::Sync::kWorkgroupFence;
    definitions_.Add({{{.id = ShaderId{1}}},
                      {{.id = id,
                        .shader = ShaderId{1},
                        .format = PrintfFormat("", std::vector<ArgumentType>(words)),
                        .detail = std::make_shared<SharedAccessEvent>(event)}}});
    return id;
  }

  // Each event comes in a batch of its own.
  std::vector<Conflict> Detect(std::span<const Event> events) {
    std::vector<Conflict> conflicts;
    for (const Event& event : events) {
      BatchBuilder batch;
      batch.BeginSection({{0, 0}, Stage::kCompute, {{1, 1, 1}, {kThreads, 1, 1}}});
      batch.Append(moment_, 2, std::array{event.thread}, std::array{event.phase, event.in_subgroup}.data());
      batch.Append(event.site, definitions_.site(event.site).words(), std::array{event.thread},
                   &event.scalar);
      detector_.Read(batch.Take(), definitions_,
                     [&](const SectionHeader&, const Conflict& conflict) { conflicts.push_back(conflict); });
    }
    return conflicts;
  }

  bool DoRace(const Event& a, const Event& b) const {
    const SharedAccessEvent& x = *definitions_.site(a.site).event();
    const SharedAccessEvent& y = *definitions_.site(b.site).event();
    const std::set kinds{x.kind, y.kind};
    const bool clash =
        kinds.contains(Kind::kWrite) || (kinds.contains(Kind::kAtomicWrite) && kinds.size() == 2);
    const bool overlap =
        x.variable == y.variable && a.scalar < b.scalar + y.scalars && b.scalar < a.scalar + x.scalars;
    const bool ordered =
        a.phase != b.phase || (a.thread / 2 == b.thread / 2 && a.in_subgroup != b.in_subgroup);
    return clash && overlap && !ordered && a.thread != b.thread;
  }

  Definitions definitions_;
  RaceDetector detector_{[](uint64_t) { return nullptr; }};
  SiteId moment_ = Define(Kind::kBarrierCounts, 2);
  SiteId barrier_ = Define(Kind::kBarrier, 0);
  SiteId end_ = Define(Kind::kEnd, 0);
};

TEST_F(Races, AreThoseOfAComparisonOfAllPairsInAnySchedule) {
  std::vector<SiteId> accesses;
  for (const Kind kind : {Kind::kRead, Kind::kWrite, Kind::kAtomicRead, Kind::kAtomicWrite}) {
    for (const uint32_t variable : {1, 2}) accesses.push_back(Define(kind, 1, variable, variable));
  }
  std::mt19937 random(8);
  int racy = 0;
  constexpr int kRounds = 300;
  for (int round = 0; round < kRounds; ++round) {
    std::array<std::deque<Event>, kThreads> programs;
    for (uint32_t thread = 0; thread < kThreads; ++thread) {
      uint32_t in_subgroup = thread / 2 << SharedAccessEvent::kSubgroupShift;
      for (uint32_t phase = 0; phase < 3; ++phase) {
        for (auto left = random() % 3; left > 0; --left) {
          in_subgroup += static_cast<uint32_t>(random() % 2);
          programs[thread].push_back({thread, phase, in_subgroup, accesses[random() % accesses.size()],
                                      static_cast<uint32_t>(random() % 6)});
        }
        programs[thread].push_back({thread, phase, in_subgroup, phase == 2 ? end_ : barrier_});
      }
    }
    std::vector<Event> events;
    while (!std::ranges::all_of(programs, &std::deque<Event>::empty)) {
      std::deque<Event>& program = programs[random() % kThreads];
      if (program.empty()) continue;
      events.push_back(program.front());
      program.pop_front();
    }

    std::set<std::set<SiteId>> expected, found;
    for (const Event& a : events) {
      for (const Event& b : events) {
        if (DoRace(a, b)) expected.insert({a.site, b.site});
      }
    }
    for (const Conflict& conflict : Detect(events))
      found.insert({conflict.first.site->id, conflict.second.site->id});
    ASSERT_EQ(found, expected) << "in round " << round;
    ASSERT_TRUE(detector_.is_idle());
    racy += expected.empty() ? 0 : 1;
  }
  EXPECT_THAT(racy, testing::AllOf(testing::Gt(kRounds / 10), testing::Lt(kRounds * 9 / 10)));
}

TEST_F(Races, OnlyTheFirstPartingAtBarriersIsReported) {
  const SiteId extra = Define(Kind::kBarrier, 0);
  std::vector<Event> events{{0, 0, 0, extra}, {0, 1, 0, barrier_}};
  for (uint64_t thread = 1; thread < kThreads; ++thread)
    events.insert(events.end(), {{thread, 0, 0, barrier_}, {thread, 1, 0, end_}});
  const std::vector<Conflict> conflicts = Detect(events);
  ASSERT_EQ(conflicts.size(), 1);
  EXPECT_EQ(std::pair(conflicts[0].first.site->id, conflicts[0].second.site->id), std::pair(barrier_, extra));
  EXPECT_EQ(conflicts[0].waiting, 3);

  EXPECT_FALSE(detector_.is_idle()) << "thread 0 never ends";
  detector_.ForgetBefore(1);
  EXPECT_TRUE(detector_.is_idle());
  EXPECT_TRUE(detector_.gaps().has_incomplete_workgroups);
}

}  // namespace
}  // namespace shaderlog::agent
