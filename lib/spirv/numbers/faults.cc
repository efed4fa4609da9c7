#include "lib/spirv/numbers/faults.h"

#include "lib/spirv/probes/passes.h"
#include "lib/spirv/probes/undefined_lanes.h"

namespace shaderlog::spirv::numbers {
namespace {

class FaultReporter : public TaintReporter {
 public:
  FaultReporter(Editor& editor, Logger& logger, const FaultRules& rules)
      : rules_(rules),
        undefined_(editor.module(), UndefinedLanes::Paths::kEvery),
        findings_(editor, logger, rules.check(), Level::kWarn, rules.unconfirmed()) {
    Walk(editor, logger, kCheckNames[rules.check()],
         [&](Instruction instruction, const SourceLines&) { undefined_.Visit(instruction); });
  }

  Taint EmitTests(TaintBuilder& code, Instruction instruction, const SourceLines& lines,
                  const Taint& inherited) override {
    if (inherited.empty() && rules_.unconfirmed() == Findings::Unconfirmed::kDropped) return {};
    std::vector<Taint> taints{inherited};
    for (Fault& fault : rules_.EmitFaults(code, instruction)) {
      for (size_t lane = 0; lane < fault.are_found.size(); ++lane) {
        if (undefined_.Has(instruction[1], lane))
          fault.are_found[lane] = code.editor().Null(code.editor().Bool());
      }
      const Id tag = findings_.NoteTentative(code, code.Any(fault.are_found), instruction, lines.Current(),
                                             fault.headline, fault.message);
      if (!inherited.empty())
        taints.push_back(EmitChoice(code, fault.are_found, Taint(fault.are_found.size(), tag), {kClean}));
    }
    return EmitUnion(code, taints, inherited.size());
  }

  void Confirm(Builder& code, Id word) override { findings_.Confirm(code, word); }
  void LogAtExit() { findings_.LogAtExit(); }

 private:
  const FaultRules& rules_;
  UndefinedLanes undefined_;
  Findings findings_;
};

}  // namespace

Fault::Fault(Builder& code, const Names& names, Instruction instruction, std::string_view what)
    : headline(fmt::format("{} {}", names.OfOperation(instruction), what)), message(code, names) {
  message.Text(headline + ":");
}

void CheckFaults(Editor& editor, Logger& logger, const FaultRules& rules) {
  FaultReporter reporter(editor, logger, rules);
  FollowTaints(editor, logger, rules, reporter);
  reporter.LogAtExit();
}

}  // namespace shaderlog::spirv::numbers
