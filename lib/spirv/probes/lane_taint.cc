#include "lib/spirv/probes/lane_taint.h"

#include "lib/spirv/numbers/taint_rules.h"

namespace shaderlog::spirv {
namespace numbers {
namespace {

class LaneRules : public TaintRules, public TaintReporter {
 public:
  LaneRules(const Module& module, Logger& logger, const LaneHooks& hooks)
      : TaintRules(module, Check::kUniformity, Sink::kWrite, TaintBuilder::Join::kGreatest),
        logger_(logger),
        hooks_(hooks) {}

  bool MayFault(Instruction instruction) const override { return ReadsLane(instruction); }

  // In a correct reduction, one element is undefined in lanes where the next is still needed.
  Taint EmitOwnTaint(TaintBuilder& /*code*/, Id /*value*/, Taint shared) const override {
    if (!IsClean(shared)) logger_.Skip("uniformity: a shuffled value in a large array or struct");
    return Taint(shared.size(), kClean);
  }

  // What is inherited from an absent lane is undefined too, so the read's own taint replaces it.
  Taint EmitTests(TaintBuilder& code, Instruction read, const SourceLines& lines,
                  const Taint& inherited) override {
    if (inherited.empty()) return {};
    const Id own = hooks_.at_read(code, read, lines.Current());
    if (IsClean(inherited)) return Taint(inherited.size(), own);
    return EmitChoice(code, std::array{code.IsZero(own)}, inherited, {own});
  }

  void Confirm(Builder& code, Id word) override { hooks_.at_effect(code, word); }
  void ConfirmAtBranch(Builder& code, Id word) override {
    Confirm(code, code.Uint(spv::OpSelect, {code.HasAny(word, kFaultAtBranch), word, code.Constant(0)}));
  }

 private:
  Logger& logger_;
  const LaneHooks& hooks_;
};

}  // namespace
}  // namespace numbers

bool ReadsLane(Instruction instruction) {
  const std::optional<Exchange> exchange = ExchangeOf(instruction);
  return exchange && !exchange->combines && instruction.op() != spv::OpGroupNonUniformBroadcastFirst &&
         instruction.op() != spv::OpSubgroupFirstInvocationKHR;
}

void FollowLanes(Editor& editor, Logger& logger, const LaneHooks& hooks) {
  numbers::LaneRules rules(editor.module(), logger, hooks);
  FollowTaints(editor, logger, rules, rules);
}

}  // namespace shaderlog::spirv
