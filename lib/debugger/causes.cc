#include "lib/debugger/causes.h"

#include <algorithm>
#include <set>
#include <tuple>

#include "lib/debugger/frame.h"
#include "lib/debugger/operations.h"

namespace shaderlog::debugger {
namespace {

constexpr size_t kMaxVisits = 200'000;
constexpr size_t kMaxRepeats = 6;  // Of one instruction.
constexpr size_t kMaxStatements = 48, kMaxCauses = 80;

// A scalar, followed back through its copies as far as they go.
struct Link {
  ThreadIndex thread = 0;
  Source source;
  Moment moment = 0;  // The last event on the way.
  std::string name;   // The last name on the way. It is empty if there was none.
  Cause::Kind kind = Cause::Kind::kComputed;
  std::string note;
  size_t depth = 0;
};

bool IsSame(const std::optional<Scalar>& a, const std::optional<Scalar>& b) {
  return a && b && (a->AsUnsigned() == b->AsUnsigned() || (IsNan(a) && IsNan(b)));
}

std::string_view DescribeMemory(const Replay& replay, const Memory::Root& root) {
  const uint32_t storage = replay.code().module().TypeOf(root.pointer)[1];
  return storage == spv::StorageClassInput            ? "an input"
         : storage == spv::StorageClassPushConstant   ? "a push constant"
         : root.sharing == Memory::Sharing::kReadOnly ? "read from a uniform buffer"
         : storage == spv::StorageClassUniform || storage == spv::StorageClassStorageBuffer ||
                 storage == spv::StorageClassPhysicalStorageBuffer
             ? "read from a buffer"
             : "read from memory that other shaders share";
}

class Explainer {
 public:
  explicit Explainer(const Recording& recording) : recording_(recording) {}

  Explanation Run(std::vector<Link> starts) {
    for (Link& link : starts) Follow(link);
    Push(std::move(starts));
    while (!pending_.empty() && visits_ < kMaxVisits) {
      Link link = std::move(pending_.back());
      pending_.pop_back();
      Visit(std::move(link));
    }
    explanation_.is_complete = pending_.empty();
    return std::move(explanation_);
  }

 private:
  const Replay& ReplayOf(const Link& link) const { return recording_.ReplayOf(link.thread); }
  std::optional<Scalar> ScalarOf(const Link& link) const { return Read(ReplayOf(link), link.source).scalar; }

  // Skips copies, until the source is something that made the scalar or brought it in.
  void Follow(Link& link) {
    for (; link.source.kind == Source::Kind::kEvent; ++visits_) {
      const Replay& replay = ReplayOf(link);
      link.moment = link.source.number;
      Rename(link);
      const CodeInstruction& code = replay.InstructionAt(link.moment);
      if (std::optional<Source> earlier = CopiedFrom(replay, link.source)) {
        if (earlier->kind != Source::Kind::kNotRecorded) {
          link.source = std::move(*earlier);
          if (code.op() == spv::OpFunctionCall) --link.moment;  // To the `return`.
          continue;
        }
        link.kind = Cause::Kind::kAbsent;
        link.note = "the trace doesn't show what set it";
        return;
      }
      if (code.accesses.empty() || !code.accesses.front().IsExact() || !FollowLoad(link)) return;
    }
    link.kind = link.source.kind == Source::Kind::kConstant ? Cause::Kind::kConstant : Cause::Kind::kAbsent;
    link.note = link.kind == Cause::Kind::kConstant        ? "a constant"
                : link.source.kind == Source::Kind::kUnset ? "nothing has set it"
                                                           : "";
  }

  void Rename(Link& link) const {
    const Replay& replay = ReplayOf(link);
    const CodeInstruction& code = replay.InstructionAt(link.moment);
    std::optional<std::string> name;
    if (!code.accesses.empty() && code.accesses.back().IsExact()) {
      name = NameOfAccess(replay, link.moment, link.source.path);

    } else if (code.op() == spv::OpFunctionCall) {
      name = NameOfPart(replay.code().names().Of(code.instruction[2]) + "()",
                        replay.code().TypeOf(code.result), link.source.path);
    } else if (const spirv::Variable* variable = replay.code().VariableOf(code.result)) {
      name = NameOfPart(variable->name, *variable->type, link.source.path);
    }
    if (name) link.name = std::move(*name);
  }

  // Goes on to the store that a load of shared memory saw. Returns false if the trail ends at the load.
  bool FollowLoad(Link& link) {
    const Replay& replay = ReplayOf(link);
    const Memory::Address address = AddressOf(replay, link.source);
    const Memory::Root& root = replay.memory().RootOf(address.root);
    const bool is_workgroup = root.sharing == Memory::Sharing::kWorkgroup;
    const std::vector<ThreadIndex> threads =
        is_workgroup ? WorkgroupOf(link.thread) : std::vector{link.thread};
    if (FindStore(link, threads, root.pointer, address.path)) return true;

    link.kind = Cause::Kind::kLoaded;
    link.note = DescribeMemory(replay, root);
    if (!is_workgroup) return false;
    const Invocation& invocation = replay.trace().invocation;
    const auto& size = invocation.grid.group_size;
    const Point workgroup = invocation.ids().workgroup.value_or(Point());
    const bool has_all = threads.size() >= uint64_t{size[0]} * size[1] * size[2];
    link.kind = has_all ? Cause::Kind::kAbsent : Cause::Kind::kUntraced;
    link.note =
        has_all
            ? "no plain store in the workgroup has that value; atomics made it, or nothing has set it"
            : fmt::format(
                  "no traced thread stored it; --trace{} --workgroup {},{},{} would trace the one that did",
                  invocation.dispatch ? fmt::format(" --dispatch {}", *invocation.dispatch) : "",
                  workgroup[0], workgroup[1], workgroup[2]);
    return false;
  }

  std::vector<ThreadIndex> WorkgroupOf(ThreadIndex thread) {
    const auto [entry, is_new] = workgroups_.try_emplace(thread);
    if (!is_new) return entry->second;
    const auto workgroup_of = [&](ThreadIndex one) {
      return recording_.trace(one).invocation.ids().workgroup;
    };
    entry->second = recording_.PeersOf(thread);
    std::erase_if(entry->second,
                  [&](ThreadIndex peer) { return workgroup_of(peer) != workgroup_of(thread); });
    return entry->second;
  }

  // Barriers order the threads' stores. Of those that may come before the load, this takes the last with its
  // value.
  bool FindStore(Link& link, std::span<const ThreadIndex> threads, Id variable, const Path& path) const {
    const std::optional<Scalar> loaded = ScalarOf(link);
    const size_t phase = ReplayOf(link).WorkgroupBarriersBefore(link.moment);
    std::optional<std::tuple<bool, size_t, bool>> best;
    Link found = link;
    for (const ThreadIndex thread : threads) {
      const Replay& replay = recording_.ReplayOf(thread);
      const bool is_own = thread == link.thread;
      const std::optional<PlaceId> root =
          is_own ? AddressOf(replay, link.source).root : replay.PlaceOf(variable, 0);
      if (!root) continue;
      const Memory::Address address{*root, path};
      // Another thread's store between the same two barriers is a race, or is ordered within a subgroup.
      for (const bool is_ordered : {true, false}) {
        const Moment before =
            is_own ? link.moment : replay.MomentOfWorkgroupBarrier(is_ordered ? phase : phase + 1);
        const std::optional<Memory::Access> write =
            replay.memory().Last(Memory::Kind::kWrite, address, before);
        if (!write) continue;
        Source stored = SourceOfWrite(replay, address, *write);
        const std::tuple rank{is_own || is_ordered, replay.WorkgroupBarriersBefore(write->moment), is_own};
        if (!IsSame(Read(replay, stored).scalar, loaded) || (best && rank <= *best)) continue;
        best = rank;
        found.thread = thread;
        found.source = std::move(stored);
      }
    }
    link = std::move(found);
    return best.has_value();
  }

  // Returns the inputs of a statement, looking through its own intermediate results. It marks the link if the
  // trail ends there.
  std::vector<Link> Expand(Link& link) {
    const Replay& replay = ReplayOf(link);
    const bool is_nan = IsNan(ScalarOf(link));
    std::vector<Link> inputs;
    std::vector<Source> open{link.source};
    while (!open.empty() && visits_ < kMaxVisits) {
      const Source result = std::move(open.back());
      open.pop_back();
      std::vector<Source> operands = InputsOf(replay, result).value_or(std::vector<Source>());
      if (is_nan && !KeepNan(link, result, operands)) return {};
      for (Source& operand : operands) {
        Link input{.thread = link.thread, .source = std::move(operand), .moment = result.number};
        Follow(input);
        if (input.name.empty() && input.kind == Cause::Kind::kConstant) continue;
        const bool is_intermediate =
            input.name.empty() && input.kind == Cause::Kind::kComputed && input.thread == link.thread &&
            replay.FrameOf(input.moment).statement == replay.FrameOf(link.moment).statement &&
            InputsOf(replay, input.source);
        if (!is_intermediate)
          inputs.push_back(std::move(input));
        else if (IsNew(input))
          open.push_back(std::move(input.source));
      }
    }
    return inputs;
  }

  // Leaves only the first operand that is a NaN. If there is none, the result is where the NaN was made.
  bool KeepNan(Link& link, const Source& result, std::vector<Source>& operands) const {
    const Replay& replay = ReplayOf(link);
    std::vector<std::string> texts;
    for (const Source& operand : operands) {
      const Reading reading = Read(replay, operand);
      if (IsNan(reading.scalar)) {
        operands = {Source(operand)};
        return true;
      }
      texts.emplace_back(reading.scalar ? TextOf(*reading.scalar) : DescribeAbsence(reading.why_absent));
    }
    link.kind = Cause::Kind::kMadeNan;
    link.moment = result.number;
    link.note =
        fmt::format("{} made the NaN from {}",
                    replay.code().names().OfOperation(replay.InstructionAt(result.number).instruction),
                    Join(texts, texts.size() == 2 ? " and " : ", "));
    return false;
  }

  bool IsNew(const Link& link) {
    const bool is_event = link.source.kind == Source::Kind::kEvent;
    return visited_.emplace(link.thread, link.moment, is_event ? "" : link.name, link.source.path).second;
  }

  void Visit(Link link) {
    if (!IsNew(link)) return;
    const Replay& replay = ReplayOf(link);
    const Reading reading = Read(replay, link.source);
    if (link.kind == Cause::Kind::kComputed && !InputsOf(replay, link.source)) {
      link.kind = Cause::Kind::kLoaded;
      link.note = DescribeOutsideResult(replay, link.moment);
    }
    if (link.name.empty() && link.source.kind == Source::Kind::kEvent)
      link.name = fmt::format("%{}", replay.InstructionAt(link.source.number).result);
    std::vector<Link> inputs = link.kind == Cause::Kind::kComputed ? Expand(link) : std::vector<Link>();

    const size_t repeats = ++repeats_[replay.events()[std::min(link.moment, replay.end() - 1)].instruction];
    const bool is_shown =
        link.kind == Cause::Kind::kMadeNan ||
        (repeats <= kMaxRepeats &&
         explanation_.causes.size() < (link.kind == Cause::Kind::kComputed ? kMaxStatements : kMaxCauses));
    if (is_shown) {
      explanation_.causes.push_back(
          {link.kind, link.depth, link.thread, link.moment, std::move(link.name),
           std::string(reading.scalar ? TextOf(*reading.scalar) : DescribeAbsence(reading.why_absent)),
           std::move(link.note)});
    } else {
      ++explanation_.omitted;
    }
    for (Link& input : inputs) input.depth = link.depth + (is_shown ? 1 : 0);
    std::ranges::reverse(inputs);
    std::ranges::stable_sort(inputs, {}, &Link::moment);
    std::ranges::move(inputs, std::back_inserter(pending_));
  }

  void Push(std::vector<Link> links) {
    std::ranges::reverse(links);
    std::ranges::move(links, std::back_inserter(pending_));
  }

  const Recording& recording_;
  Explanation explanation_;
  std::vector<Link> pending_;  // The last is next.
  std::set<std::tuple<ThreadIndex, Moment, std::string, Path>> visited_;
  std::map<CodeIndex, size_t> repeats_;
  std::map<ThreadIndex, std::vector<ThreadIndex>> workgroups_;
  size_t visits_ = 0;
};

}  // namespace

Explanation Explain(const Recording& recording, ThreadIndex thread, const Value& value, Moment now) {
  if (value.is_computed()) Fail("'{}' isn't a variable, or a part of one", value.name());
  std::vector<Value> scalars = value.Scalars();
  if (value.HasNan())
    std::erase_if(scalars, [](const Value& scalar) { return !IsNan(scalar.Read().scalar); });
  std::vector<Link> starts;
  starts.reserve(scalars.size());
  for (const Value& scalar : scalars) starts.push_back({thread, scalar.Locate(), now, scalar.name()});
  return Explainer(recording).Run(std::move(starts));
}

}  // namespace shaderlog::debugger
