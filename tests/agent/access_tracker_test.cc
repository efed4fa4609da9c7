#include <gmock/gmock.h>

#include <random>
#include <set>

#include "agent/layer/hazards/delayed_check.h"

namespace shaderlog::agent {
namespace {

using Lack = Hazard::Lack;
using ::testing::ElementsAre;
using ::testing::IsEmpty;

constexpr StageMask kAll = VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT;
constexpr StageMask kCompute = VK_PIPELINE_STAGE_2_COMPUTE_SHADER_BIT;
constexpr StageMask kCopy = VK_PIPELINE_STAGE_2_COPY_BIT;
constexpr StageMask kFragment = VK_PIPELINE_STAGE_2_FRAGMENT_SHADER_BIT;
constexpr StageMask kVertex = VK_PIPELINE_STAGE_2_VERTEX_SHADER_BIT;
constexpr uint64_t kReads = VK_ACCESS_2_MEMORY_READ_BIT;
constexpr uint64_t kWrites = VK_ACCESS_2_MEMORY_WRITE_BIT;
constexpr MemoryRange kBuffer{1, 0, 100};
constexpr SemaphoreId kTimeline{1};
constexpr SemaphoreId kBinary{2};
constexpr FenceId kFence{1};

QueuedBatch::Command Touch(BufferUse use, StageMask stage, MemoryRange range = kBuffer) {
  const uint64_t read = stage == kCopy ? VK_ACCESS_2_TRANSFER_READ_BIT : VK_ACCESS_2_SHADER_STORAGE_READ_BIT;
  const uint64_t write =
      stage == kCopy ? VK_ACCESS_2_TRANSFER_WRITE_BIT : VK_ACCESS_2_SHADER_STORAGE_WRITE_BIT;
  return {{range, {stage, IsWrite(use) ? write : read}, use, stage == kVertex || stage == kFragment}};
}
QueuedBatch::Command Read(StageMask stage = kCompute) { return Touch(BufferUse::kRead, stage); }
QueuedBatch::Command Write(StageMask stage = kCompute) { return Touch(BufferUse::kWrite, stage); }
QueuedBatch::Barrier Barrier(Scope source, Scope target) { return {{{source, target}}}; }

class SemaphoreSchedulerTest : public ::testing::Test {
 protected:
  SemaphoreSchedulerTest() { scheduler_.AddTimeline(kTimeline, 0); }

  // What these steps lack on their own.
  std::vector<Lack> Lacks(std::vector<QueuedBatch::Step> steps) {
    scheduler_.Submit(0, {.steps = std::move(steps), .fence = kFence});
    scheduler_.Signalled(kFence);
    return std::exchange(found_, {});
  }

  std::vector<Lack> found_;
  SemaphoreScheduler scheduler_{[this](std::span<const Hazard> hazards) {
    for (const Hazard& hazard : hazards) found_.push_back(hazard.lack);
  }};
};

TEST_F(SemaphoreSchedulerTest, OrderTakesInLogicallyEarlierAndLaterStagesButAccessDoesNot) {
  EXPECT_THAT(Lacks({Read(kVertex), Barrier({kFragment}, {kCompute}), Write()}), IsEmpty());
  EXPECT_THAT(Lacks({Read(kFragment), Barrier({kVertex}, {kCompute}), Write()}), ElementsAre(Lack::kOrder));
  EXPECT_THAT(Lacks({Read(), Barrier({kCompute}, {kVertex}), Write(kFragment)}), IsEmpty());
  EXPECT_THAT(Lacks({Write(kVertex), Barrier({kFragment, kWrites}, {kCompute, kReads}), Read()}),
              ElementsAre(Lack::kAvailability));
  EXPECT_THAT(Lacks({Write(), Barrier({kCompute, kWrites}, {kVertex, kReads}), Read(kFragment)}),
              ElementsAre(Lack::kVisibility));
}

TEST_F(SemaphoreSchedulerTest, TheEndsOfThePipeOrderAllOrNothing) {
  constexpr StageMask kTop = VK_PIPELINE_STAGE_2_TOP_OF_PIPE_BIT;
  constexpr StageMask kBottom = VK_PIPELINE_STAGE_2_BOTTOM_OF_PIPE_BIT;
  EXPECT_THAT(Lacks({Read(), Barrier({kBottom}, {kTop}), Write(kCopy)}), IsEmpty());
  EXPECT_THAT(Lacks({Read(), Barrier({kTop}, {kAll}), Write()}), ElementsAre(Lack::kOrder));
  EXPECT_THAT(Lacks({Read(), Barrier({kAll}, {kBottom}), Write()}), ElementsAre(Lack::kOrder));
  EXPECT_THAT(Lacks({Write(), Barrier({kBottom, kWrites}, {kTop, kReads}), Read()}),
              ElementsAre(Lack::kAvailability));
}

TEST_F(SemaphoreSchedulerTest, ShorthandBitsStandForTheirParts) {
  EXPECT_THAT(
      Lacks({Write(kCopy),
             Barrier({VK_PIPELINE_STAGE_2_TRANSFER_BIT, VK_ACCESS_2_TRANSFER_WRITE_BIT},
                     {VK_PIPELINE_STAGE_2_PRE_RASTERIZATION_SHADERS_BIT, VK_ACCESS_2_SHADER_READ_BIT}),
             Read(kVertex), Read()}),
      ElementsAre(Lack::kOrder));
}

TEST_F(SemaphoreSchedulerTest, TheDependenciesOfOneBarrierDoNotChain) {
  const Dependency first{{kCompute}, {kCopy}}, second{{kCopy}, {kFragment}};
  EXPECT_THAT(Lacks({Read(), QueuedBatch::Barrier{{first, second}}, Write(kFragment)}),
              ElementsAre(Lack::kOrder));
  EXPECT_THAT(
      Lacks({Read(), QueuedBatch::Barrier{{first}}, QueuedBatch::Barrier{{second}}, Write(kFragment)}),
      IsEmpty());
}

TEST_F(SemaphoreSchedulerTest, ABufferBarrierOrdersAllButFlushesOnlyWhatItOverlaps) {
  const auto on = [](MemoryRange range) {
    return QueuedBatch::Barrier{{{{kCompute, kWrites}, {kCompute, kReads}, range}}};
  };
  EXPECT_THAT(Lacks({Read(), on({2, 0, 100}), Write()}), IsEmpty());
  EXPECT_THAT(Lacks({Write(), on({1, 100, 200}), Read()}), ElementsAre(Lack::kAvailability));
  EXPECT_THAT(Lacks({Write(), on({1, 99, 200}), Read()}), IsEmpty());
}

QueuedBatch::Barrier Transition(Scope source, Scope target) { return {{{source, target, kBuffer, nullptr}}}; }

TEST_F(SemaphoreSchedulerTest, ATransitionIsAWriteBetweenTheSidesOfItsBarrier) {
  EXPECT_THAT(Lacks({Write(), Transition({kCompute, kWrites}, {kCopy, kReads}), Read(kCopy)}), IsEmpty());
  EXPECT_THAT(Lacks({Write(), Transition({kCompute}, {})}), ElementsAre(Lack::kAvailability));
  EXPECT_THAT(Lacks({Read(), Transition({kCopy}, {})}), ElementsAre(Lack::kOrder));
  EXPECT_THAT(Lacks({Transition({}, {kCopy}), Read()}), ElementsAre(Lack::kOrder));
  EXPECT_THAT(Lacks({Transition({}, {}), Barrier({kAll}, {kCompute}), Write()}), IsEmpty());
  const QueuedBatch::SetEvent set{EventId{1}, kCompute};
  const QueuedBatch::WaitForEvent wait{set.event, Transition({kCompute}, {kCopy}).dependencies};
  EXPECT_THAT(Lacks({Read(), set, wait, Write(kCopy)}), IsEmpty());
  EXPECT_THAT(Lacks({set, Read(), wait}), ElementsAre(Lack::kOrder));
}

TEST_F(SemaphoreSchedulerTest, TheTransitionsOfOneQueueFollowEachOther) {
  EXPECT_THAT(
      Lacks({Write(), Transition({kCompute, kWrites}, {}), Transition({}, {kCopy, kReads}), Read(kCopy)}),
      IsEmpty());
  scheduler_.Submit(1, {.steps = {Transition({}, {})}});
  EXPECT_THAT(Lacks({Transition({kAll}, {})}), ElementsAre(Lack::kOrder));
}

TEST_F(SemaphoreSchedulerTest, AtomicsAndDrawsAreSafeOnlyAmongThemselves) {
  const auto atomic = Touch(BufferUse::kAtomicWrite, kCompute);
  EXPECT_THAT(
      Lacks({atomic, Touch(BufferUse::kAtomicRead, kCompute), atomic, Touch(BufferUse::kAppend, kCompute)}),
      IsEmpty());
  EXPECT_THAT(Lacks({atomic, Read()}), ElementsAre(Lack::kOrder));
  EXPECT_THAT(Lacks({Write(kFragment), Read(kVertex), Write(kFragment)}), IsEmpty());
  EXPECT_THAT(Lacks({Write(kFragment), Read(kCopy)}), ElementsAre(Lack::kOrder));
}

TEST_F(SemaphoreSchedulerTest, AWaitMayBeSubmittedAheadOfItsSignal) {
  scheduler_.Submit(1, {.waits = {{kTimeline, 2}}, .steps = {Read()}});
  scheduler_.Submit(0, {.steps = {Write()}, .signals = {{kTimeline, 1}}});
  scheduler_.Submit(0, {.signals = {{kTimeline, 3}}});
  EXPECT_THAT(found_, IsEmpty());
  scheduler_.Submit(2, {.waits = {{kTimeline, 3}}, .steps = {Write()}});
  EXPECT_THAT(found_, ElementsAre(Lack::kOrder))
      << "the read, on another queue, has run and isn't waited for";
}

TEST_F(SemaphoreSchedulerTest, AHostWaitForALowerValueSeesTheSignalThatEndedIt) {
  scheduler_.Submit(0, {.steps = {Write()}, .signals = {{kTimeline, 5}}});
  EXPECT_TRUE(scheduler_.Reached(kTimeline, 3));
  EXPECT_FALSE(scheduler_.Reached(kTimeline, 5));
  EXPECT_THAT(Lacks({Read()}), IsEmpty());
}

TEST_F(SemaphoreSchedulerTest, AFenceCoversOnlyWhatCameBeforeIt) {
  scheduler_.Submit(0, {.fence = kFence});
  scheduler_.Submit(0, {.steps = {Write()}});
  EXPECT_TRUE(scheduler_.Signalled(kFence));
  EXPECT_THAT(Lacks({Read()}), ElementsAre(Lack::kOrder));
}

TEST_F(SemaphoreSchedulerTest, SignalsFromOutsideRaiseNoAlarm) {
  scheduler_.Submit(0, {.steps = {Write()}});
  scheduler_.Submit(1, {.waits = {{kBinary}}, .steps = {Write()}});
  EXPECT_FALSE(scheduler_.has_skipped_any());
  scheduler_.Submit(0, {.waits = {{kTimeline, 1}}, .steps = {Write()}, .fence = kFence});
  scheduler_.Signalled(kFence);
  EXPECT_THAT(Lacks({Read()}), IsEmpty());
  EXPECT_TRUE(scheduler_.has_skipped_any());
}

TEST_F(SemaphoreSchedulerTest, KeepsRepeatsOnceAndDropsTheOldestPastItsLimit) {
  scheduler_.Submit(0, {.steps = {AccessTracker::kMaxAccesses + 1, Read()}});
  EXPECT_EQ(scheduler_.accesses().Everything().size(), 1);
  QueuedBatch::Command many;
  for (uint64_t memory = 2; many.size() < AccessTracker::kMaxAccesses; ++memory)
    many.push_back(Touch(BufferUse::kRead, kCompute, {memory, 0, 1}).front());
  EXPECT_THAT(Lacks({many, Write()}), IsEmpty());
  EXPECT_TRUE(scheduler_.accesses().has_dropped_any());
}

struct SettableFence : Fence {
  State Wait(std::chrono::nanoseconds /*timeout*/) const override { return state; }
  State state = State::kPending;
};

class DelayedCheckTest : public ::testing::Test {
 protected:
  // Submits a write of the whole buffer, which turns out to touch ten bytes.
  std::shared_ptr<SettableFence> SubmitWriteAt(uint64_t begin) {
    auto fence = std::make_shared<SettableFence>();
    const auto narrow = [begin](std::span<QueuedBatch> batches) {
      std::get<QueuedBatch::Command>(batches[0].steps[0])[0].range = {1, begin, begin + 10};
    };
    check_.Submit(0, {QueuedBatch{.steps = {Write()}}},
                  std::make_shared<TouchEvidence>(TouchEvidence{0, narrow, fence}));
    return fence;
  }

  std::vector<uint64_t> reported_;  // Where each later access ends.
  const std::shared_ptr<int> suspicion_ = std::make_shared<int>();
  DelayedCheck check_{
      [this](std::span<const Hazard> hazards) { reported_.push_back(hazards[0].later.range.end); },
      [this](std::span<const Hazard>) { return suspicion_; }};
};

TEST_F(DelayedCheckTest, SuspectsAtOnceAndReportsInOrderOnceTheEvidenceIsIn) {
  const std::array fences{SubmitWriteAt(0), SubmitWriteAt(50), SubmitWriteAt(5)};
  fences[1]->state = fences[2]->state = Fence::State::kFinished;
  check_.CatchUp();
  EXPECT_THAT(reported_, IsEmpty());
  EXPECT_EQ(suspicion_.use_count(), 1 + 2);
  fences[0]->state = Fence::State::kFinished;
  check_.CatchUp();
  EXPECT_THAT(reported_, ElementsAre(15));
  EXPECT_EQ(suspicion_.use_count(), 1);
}

TEST_F(DelayedCheckTest, AHostWaitDoesNotOvertakeTheSubmitsBeforeIt) {
  const std::array fences{SubmitWriteAt(0), SubmitWriteAt(5)};
  check_.Submit(0, {QueuedBatch{.fence = kFence}});
  EXPECT_TRUE(check_.Apply([](SemaphoreScheduler& scheduler) { return scheduler.Signalled(kFence); }));
  SubmitWriteAt(6)->state = fences[0]->state = fences[1]->state = Fence::State::kFinished;
  check_.CatchUp();
  EXPECT_THAT(reported_, ElementsAre(15));
}

TEST_F(DelayedCheckTest, WithoutEvidenceAllThatMayBeTouchedCounts) {
  SubmitWriteAt(0)->state = Fence::State::kFinished;
  SubmitWriteAt(20)->state = Fence::State::kDeviceLost;
  check_.CatchUp();
  EXPECT_THAT(reported_, ElementsAre(100));
  SubmitWriteAt(40);
  check_.Submit(1, {QueuedBatch{.steps = {DelayedCheck::kMaxWaiting, QueuedBatch::Barrier()}}});
  EXPECT_THAT(reported_, ElementsAre(100, 100));
  SubmitWriteAt(60);
  check_.Finish();
  EXPECT_THAT(reported_, ElementsAre(100, 100, 100));
}

// One operation of a random program. The stages that it uses are logically unrelated.
struct Operation {
  enum Kind { kRead, kWrite, kBarrier, kEvent, kSemaphore } kind;
  QueueIndex queue;
  uint64_t memory;  // For a dependency, 0 is all of it.
  Scope source;     // For an access, its stage.
  Scope target;
  // Events and semaphores are signalled just ahead of this operation, and semaphores on this queue.
  size_t signalled_at;
  QueueIndex signalled_on;

  bool is_access() const { return kind <= kWrite; }
};

// The specification's definitions, applied to the whole program by searching for a chain of dependencies.
class Reference {
 public:
  explicit Reference(std::span<const Operation> program) : program_(program) {}

  bool IsUnsafe(size_t later) const {
    const Operation& second = program_[later];
    for (size_t earlier = 0; earlier < later; ++earlier) {
      const Operation& first = program_[earlier];
      if (first.is_access() && first.memory == second.memory &&
          (first.kind == Operation::kWrite || second.kind == Operation::kWrite) && !IsSafe(earlier, later)) {
        return true;
      }
    }
    return false;
  }

 private:
  enum Progress { kOrdered, kAvailable };

  bool IsSafe(size_t earlier, size_t later) const {
    const Operation& first = program_[earlier];
    const Operation& second = program_[later];
    const StageMask stage = second.source.stages;
    std::set<std::pair<size_t, Progress>> chained;
    bool is_visible = false;
    for (size_t index = earlier + 1; index < later; ++index) {
      const Operation& link = program_[index];
      if (link.is_access()) continue;
      const bool is_semaphore = link.kind == Operation::kSemaphore;
      const bool is_in_range = link.memory == 0 || link.memory == first.memory;
      std::set<Progress> reached;
      if (Follows(link, earlier, first.source.stages)) {
        reached.insert(kOrdered);
        if (is_in_range && (link.source.accesses & kWrites) != 0) reached.insert(kAvailable);
      }
      for (const auto& [before, progress] : chained) {
        if (Follows(link, before, program_[before].target.stages)) reached.insert(progress);
      }
      if (is_semaphore && !reached.empty()) reached.insert(kAvailable);
      for (const Progress progress : reached) chained.emplace(index, progress);
      const bool shows =
          is_in_range && (link.target.accesses & kReads) != 0 && (link.target.stages & stage) != 0;
      is_visible |= reached.contains(kAvailable) && (is_semaphore || shows);
    }
    const Progress needed = first.kind == Operation::kWrite ? kAvailable : kOrdered;
    const bool is_held_back = std::ranges::any_of(chained, [&](const auto& end) {
      const Operation& link = program_[end.first];
      return end.second == needed && link.queue == second.queue && (link.target.stages & stage) != 0;
    });
    return is_held_back && (second.kind == Operation::kWrite || is_visible);
  }

  // Whether `link` waits for those stages of an earlier operation.
  bool Follows(const Operation& link, size_t earlier, StageMask stages) const {
    return earlier < link.signalled_at && program_[earlier].queue == link.signalled_on &&
           (link.source.stages & stages) != 0;
  }

  std::span<const Operation> program_;
};

std::vector<Operation> RandomProgram(std::mt19937& random) {
  const auto below = [&](size_t limit) { return size_t{random()} % limit; };
  const auto stages = [&] { return std::array{kCompute, kCopy, kCompute | kCopy}[below(3)]; };
  std::vector<Operation> program;
  for (size_t index = 0; index < 16; ++index) {
    const auto kind = static_cast<Operation::Kind>(std::array{0, 1, 2, 2, 2, 3, 4, 4}[below(8)]);
    const QueueIndex queue = below(4) / 3;
    Operation operation{kind,
                        queue,
                        below(2) * below(3),
                        {stages(), below(4) != 0 ? kWrites : 0},
                        {stages(), below(4) != 0 ? kReads : 0},
                        index,
                        queue};
    if (operation.is_access()) {
      operation.memory = 1 + below(2);
      operation.source = {below(2) != 0 ? kCompute : kCopy};
    }
    if (kind >= Operation::kEvent) operation.signalled_at -= std::min(index, below(3));
    if (kind == Operation::kSemaphore) {
      operation.signalled_on = below(4) / 3;
      operation.source = {kCompute | kCopy};
    }
    program.push_back(operation);
  }
  return program;
}

// Returns whether the AccessTracker finds the operation unsafe. `marks` is by the operation that waits.
bool Play(std::span<const Operation> program, size_t index, AccessTracker& ordering,
          std::span<AccessTracker::Mark> marks) {
  for (size_t waiter = index; waiter < program.size(); ++waiter) {
    const Operation& link = program[waiter];
    if (link.signalled_at != index) continue;
    if (link.kind == Operation::kEvent) marks[waiter] = ordering.SetEvent(link.queue, link.source.stages);
    if (link.kind == Operation::kSemaphore) marks[waiter] = ordering.Signal(link.signalled_on, kAll);
  }
  const auto& [kind, queue, memory, source, target, signalled_at, signalled_on] = program[index];
  const MemoryRange range{memory, 0, 100};
  const std::array dependencies{
      Dependency{source, target, memory != 0 ? std::optional(range) : std::nullopt}};
  if (kind == Operation::kBarrier) ordering.Barrier(queue, dependencies);
  if (kind == Operation::kEvent) ordering.WaitForEvent(queue, marks[index], dependencies);
  if (kind == Operation::kSemaphore) ordering.WaitForSemaphore(queue, marks[index], target.stages);
  const BufferUse use = kind == Operation::kRead ? BufferUse::kRead : BufferUse::kWrite;
  return program[index].is_access() && !ordering.Run(queue, Touch(use, source.stages, range)).empty();
}

// After a first hazard it may keep quiet about accesses that a reported write has replaced.
TEST(AccessTracker, FindsTheFirstHazardOfARandomProgramAndNoFalseOne) {
  std::mt19937 random(8);
  std::array<int, 2> verdicts{};
  for (int round = 0; round < 5000; ++round) {
    const std::vector<Operation> program = RandomProgram(random);
    AccessTracker ordering;
    std::vector<AccessTracker::Mark> marks(program.size());
    std::set<uint64_t> raced, written;
    for (size_t index = 0; index < program.size(); ++index) {
      const bool is_reported = Play(program, index, ordering, marks);
      const Operation& operation = program[index];
      if (!operation.is_access()) continue;
      const bool is_unsafe = Reference(program).IsUnsafe(index);
      ASSERT_TRUE(is_reported == is_unsafe || (is_unsafe && raced.contains(operation.memory)))
          << "round " << round << ", operation " << index << ", reported " << is_reported;
      if (written.contains(operation.memory)) ++verdicts[is_unsafe];
      if (is_unsafe) raced.insert(operation.memory);
      if (operation.kind == Operation::kWrite) written.insert(operation.memory);
    }
  }
  EXPECT_GT(std::ranges::min(verdicts), 1000) << "accesses after a write are often safe, and often not";
}

}  // namespace
}  // namespace shaderlog::agent
