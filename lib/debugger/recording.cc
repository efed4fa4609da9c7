#include "lib/debugger/recording.h"

#include <algorithm>

namespace shaderlog::debugger {

void Recording::AddModule(ShaderId shader, const std::vector<uint32_t>& words) {
  shaders_.try_emplace(shader, words, definitions_, shader);
}

const Replay& Recording::ReplayOf(ThreadIndex thread) const {
  return replays_.try_emplace(thread, shaders_.at(traces_[thread].shader), traces_[thread]).first->second;
}

std::vector<ThreadIndex> Recording::PeersOf(ThreadIndex thread) const {
  std::vector<ThreadIndex> peers;
  for (ThreadIndex other = 0; other < traces_.size(); ++other) {
    if (traces_[other].shader == traces_[thread].shader &&
        traces_[other].invocation.dispatch == traces_[thread].invocation.dispatch)
      peers.push_back(other);
  }
  std::ranges::stable_sort(peers, {}, [&](ThreadIndex peer) { return traces_[peer].invocation.key; });
  return peers;
}

std::string Recording::DescribeEnding(ThreadIndex thread) const {
  const Replay& replay = ReplayOf(thread);
  if (replay.ending() == Replay::Ending::kReturned) return "the invocation has returned";
  if (replay.ending() == Replay::Ending::kDiscarded) {
    const spv::Op op = replay.InstructionAt(replay.end() - 1).op();
    return traces_[thread].invocation.stage == Stage::kFragment
               ? "the fragment is discarded"
               : "the invocation has ended with " + spirv::OpName(op);
  }
  const std::optional<uint64_t> submit = traces_[thread].origin.submit;
  const std::string_view cause =
      run_.lost_on_gpu() != 0 ? "log memory was full; a larger --buffer-size would hold it"
      : run_.lost() != 0      ? "records were lost"
      : submit && !run_.counters.IsFinished(*submit) ? "its submit hadn't finished, so it may hang near here"
      : run_.state == RunState::kDeviceLost          ? "the device was lost"
      : run_.evicted != 0                            ? "records were evicted"
      : traces_[thread].invocation.stage == Stage::kFragment
          ? "its steps may be mixed with those of another fragment at its pixel"
          : "its later steps are missing";
  return fmt::format("the trace is cut short here: {}", cause);
}

}  // namespace shaderlog::debugger
