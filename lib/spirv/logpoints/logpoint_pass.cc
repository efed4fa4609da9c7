#include "lib/spirv/logpoints/logpoint_pass.h"

#include <algorithm>

#include "lib/spirv/logpoints/evaluator.h"
#include "lib/spirv/logpoints/placement.h"
#include "lib/spirv/logpoints/printed_values.h"

namespace shaderlog::spirv {
namespace {

constexpr size_t kMaxPlacements = 256;  // Of one logpoint, so that the shader still compiles.

bool IsTest(Operation operation) {
  return IsComparison(operation) || IsFloatTest(operation) || operation == Operation::kNot ||
         operation >= Operation::kAnd;
}

void Note(LogpointReport& report, std::string note) {
  if (std::ranges::count(report.notes, note) == 0) report.notes.push_back(std::move(note));
}

// Emits one placement of a logpoint.
//
// A value is undefined if an index is out of range or a divisor is 0. Such an invocation logs a second form
// of the message, which has no number in the place of each value that may be undefined.
class LogpointEmitter {
 public:
  LogpointEmitter(Editor& editor, Logger& logger, Variables& variables, const Placement& placement)
      : editor_(editor),
        logger_(logger),
        placement_(placement),
        code_(editor),
        evaluator_(code_, logger, variables, placement.point, placement.scope),
        all_(logger.max_argument_words()),
        defined_(logger.max_argument_words()) {}

  // Throws, and leaves the code as it was, if the logpoint makes no sense here.
  void Emit(const Logpoint& logpoint, LogpointReport& report) {
    std::vector<Id> conditions;
    if (logpoint.condition)
      conditions.push_back(evaluator_.arithmetic().Holds(evaluator_.Evaluate(*logpoint.condition)));
    for (const Variable& variable : placement_.implied) AddPart(VariablePart(variable));
    for (const Logpoint::Value& value : std::span(logpoint.values).subspan(placement_.replaced_values))
      AddValue(value);
    if (all_.is_cut())
      Note(report, fmt::format("a record holds {} numbers of 32 bits, so the rest are left out",
                               logger_.max_argument_words()));

    if (!requirements_.empty()) {
      const Id is_defined = code_.All(requirements_);
      conditions.push_back(code_.Not(is_defined));
      LogIf(conditions, defined_);
      conditions.back() = is_defined;
    }
    LogIf(conditions, all_);
    editor_.InsertBefore(placement_.point.function->instructions[placement_.point.before], code_.Take());
  }

 private:
  void AddValue(const Logpoint::Value& value) {
    if (const std::optional<VariablePart> part = value.is_path() ? evaluator_.Find(value.text) : std::nullopt)
      return AddPart(*part);
    const Number number = evaluator_.Evaluate(value.expression);
    ScalarWords scalar = evaluator_.arithmetic().ToWords(number);
    if (IsTest(value.expression.steps.back().operation))
      scalar = {{ScalarKind::kBool}, {scalar.words.front()}};
    // Without the brackets, "a + b=" would name the argument "b".
    const std::string name = value.is_path() ? value.text : fmt::format("({})", value.text);
    Add(name, number.requirements, [&](PrintedValues& message) { message.Add(name, scalar); });
  }

  void AddPart(const VariablePart& part) {
    Add(part.name, part.requirements,
        [&](PrintedValues& message) { message.Add(evaluator_.reader(), part); });
  }

  void Add(std::string_view name, std::span<const Id> requirements,
           const std::function<void(PrintedValues&)>& add) {
    if (requirements_.empty()) defined_ = all_;
    add(all_);
    if (!requirements.empty()) {
      defined_.AddAbsent(name, "undefined");
    } else if (!requirements_.empty()) {
      add(defined_);
    }
    std::ranges::copy(requirements, std::back_inserter(requirements_));
  }

  // The test goes into a function, so that the block isn't split.
  void LogIf(std::span<const Id> conditions, const PrintedValues& message) {
    const Site site{.source = placement_.source, .format = message.Format()};
    if (conditions.empty()) return logger_.Log(code_, site, message.words());
    std::vector<Id> parameter_types(1 + message.words().size(), editor_.Uint());
    parameter_types.front() = editor_.Bool();
    FunctionBuilder function(editor_, parameter_types);
    function.If(function.parameters().front(),
                [&] { logger_.Log(function, site, function.parameters().subspan(1)); });
    const Id id = function.Finish();
    code_.Call(id, {code_.All(conditions)}, message.words());
  }

  Editor& editor_;
  Logger& logger_;
  const Placement& placement_;
  Builder code_;
  Evaluator evaluator_;
  PrintedValues all_, defined_;
  std::vector<Id> requirements_;
};

void AddLogpoint(Editor& editor, Logger& logger, Variables& variables, const Logpoint& logpoint,
                 LogpointReport& report) {
  const std::vector<Placement> placements = Place(variables, logpoint);
  if (placements.size() > kMaxPlacements)
    Fail("it would log in {} places, over the limit of {}", placements.size(), kMaxPlacements);
  for (const Placement& placement : placements) {
    if (logpoint.place == Logpoint::Place::kLine && placement.source.line != logpoint.number)
      Note(report, fmt::format("line {} has no code, so it logs after line {}", logpoint.number,
                               placement.source.line));
    try {
      LogpointEmitter(editor, logger, variables, placement).Emit(logpoint, report);
      ++report.places;
    } catch (const Error& error) {
      ++report.refused_places;
      Note(report, error.what());
    }
  }
}

}  // namespace

std::vector<LogpointReport> AddLogpoints(Editor& editor, Logger& logger,
                                         std::span<const std::string> logpoints) {
  if (logpoints.empty()) return {};
  const SourceMap map(editor.module());
  Variables variables(map, editor.entry());
  std::vector<LogpointReport> reports;
  for (const std::string& text : logpoints) {
    LogpointReport report{text};
    try {
      AddLogpoint(editor, logger, variables, Logpoint::Parse(text), report);
    } catch (const Error& error) {
      Note(report, error.what());
    }
    if (report.places != 0 || !report.notes.empty()) reports.push_back(std::move(report));
  }
  return reports;
}

}  // namespace shaderlog::spirv
