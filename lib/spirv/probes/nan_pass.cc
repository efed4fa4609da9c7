// The NaN check. It tests values by their bits, since a driver may assume that OpIsNan is false.
#include <spirv/unified1/GLSL.std.450.h>

#include <algorithm>
#include <set>

#include "lib/spirv/probes/findings.h"
#include "lib/spirv/probes/passes.h"
#include "lib/spirv/probes/undefined_lanes.h"
#include "lib/spirv/types.h"

namespace shaderlog::spirv {
namespace {

// Whether an operation can make a NaN or an infinity from finite inputs. If it can, each component of its
// result depends either on the same component of the inputs, or on the whole inputs.
enum class Dependence : uint8_t { kHarmless, kByComponent, kWhole };

Dependence DependenceOfGlsl(uint32_t instruction) {
  switch (instruction) {
    case GLSLstd450Degrees:
    case GLSLstd450Tan:
    case GLSLstd450Asin:
    case GLSLstd450Acos:
    case GLSLstd450Sinh:
    case GLSLstd450Cosh:
    case GLSLstd450Tanh:
    case GLSLstd450Acosh:
    case GLSLstd450Atanh:
    case GLSLstd450Atan2:
    case GLSLstd450Pow:
    case GLSLstd450Exp:
    case GLSLstd450Log:
    case GLSLstd450Exp2:
    case GLSLstd450Log2:
    case GLSLstd450Sqrt:
    case GLSLstd450InverseSqrt:
    case GLSLstd450FMix:
    case GLSLstd450SmoothStep:
    case GLSLstd450Fma:
    case GLSLstd450Ldexp:
      return Dependence::kByComponent;
    case GLSLstd450Determinant:
    case GLSLstd450MatrixInverse:
    case GLSLstd450Length:
    case GLSLstd450Distance:
    case GLSLstd450Cross:
    case GLSLstd450Normalize:
    case GLSLstd450Reflect:
    case GLSLstd450Refract:
      return Dependence::kWhole;
    default:
      return Dependence::kHarmless;
  }
}

// Returns the type of a scalar, or of the components of a vector or a cooperative matrix.
Instruction ScalarOf(const Module& module, Id value) {
  const Instruction type = module.TypeOf(value);
  return type.op() == spv::OpTypeFloat || type.op() == spv::OpTypeInt ? type : module.Definition(type[1]);
}

Dependence DependenceOf(const Module& module, Instruction instruction) {
  const auto bits_of = [&](Id value) { return ScalarOf(module, value)[1]; };
  switch (instruction.op()) {
    case spv::OpFAdd:
    case spv::OpFSub:
    case spv::OpFMul:
    case spv::OpFDiv:
    case spv::OpFRem:
    case spv::OpFMod:
    case spv::OpFmaKHR:
    case spv::OpVectorTimesScalar:
    case spv::OpMatrixTimesScalar:
    case spv::OpQuantizeToF16:
      return Dependence::kByComponent;
    case spv::OpFConvert:
      return bits_of(instruction[1]) <= bits_of(instruction[2]) ? Dependence::kByComponent
                                                                : Dependence::kHarmless;
    case spv::OpConvertSToF:
    case spv::OpConvertUToF:
      return bits_of(instruction[1]) < 32 ? Dependence::kByComponent : Dependence::kHarmless;
    case spv::OpVectorTimesMatrix:
    case spv::OpMatrixTimesVector:
    case spv::OpMatrixTimesMatrix:
    case spv::OpOuterProduct:
    case spv::OpDot:
      return Dependence::kWhole;
    case spv::OpCooperativeMatrixMulAddKHR:
    case spv::OpCooperativeMatrixMulAddNV:
    case spv::OpCooperativeVectorMatrixMulNV:
    case spv::OpCooperativeVectorMatrixMulAddNV:
      return ScalarOf(module, instruction[1]).op() == spv::OpTypeFloat ? Dependence::kWhole
                                                                       : Dependence::kHarmless;
    case spv::OpExtInst:
      return module.Definition(instruction[2]).StringAt(1) == "GLSL.std.450"
                 ? DependenceOfGlsl(instruction[3])
                 : Dependence::kHarmless;
    default:
      return Dependence::kHarmless;
  }
}

// Compilers that start from lowered code, as Zink does, spell pow(x, y) as exp2(y * log2(x)). Where x is 0,
// that passes through an infinity on its way to the right answer.
std::set<Id> LogarithmsOfPowers(const Editor& editor) {
  const Module& module = editor.module();
  const std::vector<Id> glsl = module.Imports("GLSL.std.450");
  const auto is_call = [&](std::optional<Instruction> instruction, GLSLstd450 function) {
    return instruction && instruction->op() == spv::OpExtInst && instruction->operand_count() > 4 &&
           std::ranges::count(glsl, (*instruction)[2]) != 0 && (*instruction)[3] == function;
  };
  const auto producer_of = [&](Id value) {
    std::optional<Instruction> producer = module.FindDefinition(value);
    for (int casts = 0; casts < 4 && producer && producer->op() == spv::OpBitcast; ++casts)
      producer = module.FindDefinition((*producer)[2]);
    return producer;
  };
  std::set<Id> logarithms;
  for (const Instruction instruction : module.part(Part::kFunctions)) {
    const auto product = is_call(instruction, GLSLstd450Exp2) ? producer_of(instruction[4]) : std::nullopt;
    if (!product || product->op() != spv::OpFMul) continue;
    for (const Id factor : product->From(2)) {
      if (const auto producer = producer_of(factor); is_call(producer, GLSLstd450Log2))
        logarithms.insert((*producer)[1]);
    }
  }
  return logarithms;
}

// Adds a value to the message, and returns whether each of its floats is finite. With `but_not_zero`, zero
// doesn't count as such.
std::vector<Id> AddAndTest(Builder& code, Message& message, std::string_view name, Id value,
                           bool but_not_zero = false) {
  constexpr uint32_t kFloatExponent = 0x7F800000, kDoubleExponent = 0x7FF00000;
  const size_t first_type = message.types().size();
  size_t word = message.words().size();
  message.Text(fmt::format(" {}=", name)).Value(value);
  std::vector<Id> tests;
  for (const ArgumentType type : std::span(message.types()).subspan(first_type)) {
    for (uint32_t component = 0; component < type.components; ++component) {
      word += type.words_per_component();
      if (type.kind != ScalarKind::kFloat) continue;
      const Id exponent = code.Constant(type.bits == 64 ? kDoubleExponent : kFloatExponent);
      const Id bits = code.Uint(spv::OpBitwiseAnd, {message.words()[word - 1], exponent});
      tests.push_back(code.Bool(spv::OpINotEqual, {bits, exponent}));
      if (but_not_zero) tests.back() = code.All(std::array{tests.back(), code.Not(code.IsZero(bits))});
    }
  }
  return tests;
}

// Emits a test of whether the result isn't finite although its inputs are.
Id EmitIsFound(Builder& code, Dependence dependence, std::span<const Id> result,
               std::span<const std::vector<Id>> inputs) {
  const size_t lanes = dependence == Dependence::kByComponent ? result.size() : 1;
  std::vector<Id> found;
  for (size_t lane = 0; lane < lanes; ++lane) {
    const auto within_lane = [&](std::span<const Id> tests) {
      return dependence == Dependence::kByComponent && tests.size() == lanes ? tests[lane] : code.All(tests);
    };
    std::vector<Id> conditions{code.Not(within_lane(result))};
    for (const std::vector<Id>& input : inputs) conditions.push_back(within_lane(input));
    found.push_back(code.All(conditions));
  }
  return code.Any(found);
}

}  // namespace

void CheckNans(Editor& editor, Logger& logger) {
  constexpr std::array<std::string_view, 3> kInputNames{"a", "b", "c"};
  const Module& module = editor.module();
  const Names names(module);
  const std::set<Id> logarithms = LogarithmsOfPowers(editor);
  Findings findings(editor, logger, Check::kNan, Level::kWarn);
  UndefinedLanes undefined(module, UndefinedLanes::Paths::kEvery);
  Walk(editor, logger, "nan", [&](Instruction instruction, const SourceLines& lines) {
    undefined.Visit(instruction);
    const Dependence dependence = DependenceOf(module, instruction);
    if (dependence == Dependence::kHarmless) return;
    const std::span operands = instruction.From(instruction.op() == spv::OpExtInst ? 4 : 2);
    const auto is_plain = [&](Id value) { return IsPlainData(module, module.TypeOf(value)); };
    if (operands.size() > kInputNames.size() || !is_plain(instruction[1]) ||
        !std::ranges::all_of(operands, is_plain))
      Fail("arithmetic on a type that it doesn't know");

    Builder code(editor);
    Message message(code, names);
    message.Text(fmt::format("{} made a NaN or infinity:", names.OfOperation(instruction)));
    std::vector<Id> result = AddAndTest(code, message, "result", instruction[1]);
    for (size_t lane = 0; lane < result.size(); ++lane) {
      if (undefined.Has(instruction[1], lane)) result[lane] = editor.True();
    }
    std::vector<std::vector<Id>> inputs;
    for (const Id operand : operands)
      inputs.push_back(AddAndTest(code, message, kInputNames[inputs.size()], operand,
                                  logarithms.contains(instruction[1])));
    if (!operands.empty() &&
        message.words().size() >= Message::kMaxWords) {  // It may have cut the last input off.
      Message whole(code, names);
      inputs.back() = AddAndTest(code, whole, "", operands.back());
    }
    findings.Note(code, EmitIsFound(code, dependence, result, inputs), instruction, lines.Current(), message);
    editor.InsertAfter(instruction, code.Take());
  });
  findings.LogAtExit();
}

}  // namespace shaderlog::spirv
