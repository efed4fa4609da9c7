// The uniformity check. It compares an index with those of the other lanes of the subgroup, and asks a ballot
// which lanes are present at a shuffle or a derivative.
#include <functional>
#include <set>

#include "lib/spirv/probes/divergence.h"
#include "lib/spirv/probes/first_finding.h"
#include "lib/spirv/probes/lane_taint.h"
#include "lib/spirv/probes/non_uniform.h"
#include "lib/spirv/probes/operations.h"
#include "lib/spirv/probes/passes.h"
#include "lib/spirv/types.h"

namespace shaderlog::spirv {
namespace {

// From its lowest bit, a taint has the lane that was read, with its sign, its site's number, and
// kFaultAtBranch.
constexpr uint32_t kTaintLaneBits = 16;
constexpr uint32_t kTaintSiteBits = 15;
// An unlikely number, which stands for a helper invocation. Its square is exact as a float.
constexpr uint32_t kHelperMark = 1237;

bool SamplesWithImplicitLod(spv::Op op) {
  switch (op) {
    case spv::OpImageSampleImplicitLod:
    case spv::OpImageSampleDrefImplicitLod:
    case spv::OpImageSampleProjImplicitLod:
    case spv::OpImageSampleProjDrefImplicitLod:
    case spv::OpImageSparseSampleImplicitLod:
    case spv::OpImageSparseSampleDrefImplicitLod:
      return true;
    default:
      return false;
  }
}

bool TakesDerivative(spv::Op op) {
  return (op >= spv::OpDPdx && op <= spv::OpFwidthCoarse) || op == spv::OpImageQueryLod ||
         SamplesWithImplicitLod(op);
}

// Returns the path of a pointer if it goes through an array of descriptors that need NonUniform, at an index
// that may vary.
std::optional<PointerPath> PathThroughDescriptors(const Module& module, Id pointer) {
  const uint32_t storage = module.TypeOf(pointer)[1];
  if (storage != spv::StorageClassUniformConstant && storage != spv::StorageClassUniform &&
      storage != spv::StorageClassStorageBuffer)
    return std::nullopt;
  PointerPath path(module, pointer);
  if (path.links.empty() || !module.Decoration(path.root, spv::DecorationBinding)) return std::nullopt;
  const auto [array, index] = path.links.front();
  const spv::Op declared = PointeeOf(module, path.root).op();
  if ((declared != spv::OpTypeArray && declared != spv::OpTypeRuntimeArray) || module.IsGlobal(index) ||
      module.Definition(array[1]).op() == spv::OpTypeAccelerationStructureKHR)
    return std::nullopt;
  return path;
}

// Adds the uniformity check to one entry point.
class UniformityPass {
 public:
  UniformityPass(Editor& editor, Logger& logger)
      : editor_(editor),
        module_(editor.module()),
        logger_(logger),
        names_(module_),
        marks_(editor),
        is_fragment_(editor.entry().stage() == Stage::kFragment),
        errors_(editor, logger, Check::kUniformity, Level::kError),
        warnings_(editor, logger, Check::kUniformity, Level::kWarn),
        absent_reads_(editor, errors_, names_, ScalarKind::kSigned) {}

  void Run() {
    bool reads_lanes = false;
    Walk(editor_, logger_, "uniformity", [&](Instruction instruction, const SourceLines& lines) {
      if (instruction.op() == spv::OpLabel) BeginBlock(instruction[0]);
      if (instruction.op() == spv::OpDemoteToHelperInvocation) demotes_.push_back(instruction);
      if (TakesDerivative(instruction.op())) return TestQuad(instruction, lines);
      if (ReadsLane(instruction)) {
        RequireLaneIds("a shuffle");
        reads_lanes = true;
      }
      for (const Access& access : AccessesOf(module_, instruction)) {
        if (access.kind != Access::kEscape) TestDescriptorIndex(instruction, access.pointer, lines);
      }
    });
    if (reads_lanes) {
      FollowLanes(editor_, logger_,
                  {std::bind_front(&UniformityPass::EmitTaint, this),
                   std::bind_front(&UniformityPass::KeepTaint, this)});
    }
    MarkHelpers();
    absent_reads_.NoteAtExit();
    errors_.LogAtExit();
    warnings_.LogAtExit();
  }

 private:
  void BeginBlock(Id label) {
    block_ = label;
    tested_indices_.clear();
  }

  // Most shaders never need it.
  const Divergence& divergence() { return divergence_ ? *divergence_ : divergence_.emplace(editor_); }

  void RequireSubgroups(std::string_view what) {
    if (!logger_.target().subgroups) Fail("{}, in a stage without subgroup operations", what);
    editor_.RequireVersion(kVersion13);
    editor_.RequireCapability(spv::CapabilityGroupNonUniform);
    editor_.RequireCapability(spv::CapabilityGroupNonUniformBallot);
  }

  void RequireLaneIds(std::string_view what) {
    // There, an invocation may move to another lane.
    if (editor_.entry().stage() > Stage::kCompute) Fail("{} in a ray-tracing stage", what);
    RequireSubgroups(what);
  }

  Id LoadLane(Builder& code) {
    return logger_.built_ins().LoadUint(code, spv::BuiltInSubgroupLocalInvocationId);
  }

  Id EmitBallot(Builder& code) {
    return code.Value(spv::OpGroupNonUniformBallot, editor_.Vector(editor_.Uint(), 4),
                      {code.Constant(spv::ScopeSubgroup), editor_.True()});
  }

  // Unlike OpGroupNonUniformBallotBitExtract, this is defined for any lane.
  static Id EmitIsInBallot(Builder& code, Id ballot, Id lane) {
    const Id number = code.Uint(spv::OpBitFieldUExtract, {lane, code.Constant(5), code.Constant(2)});
    const Id word = code.Uint(spv::OpVectorExtractDynamic, {ballot, number});
    const Id bit = code.Uint(spv::OpBitwiseAnd, {lane, code.Constant(31)});
    return code.All(std::array{code.Bool(spv::OpULessThan, {lane, code.Constant(128)}),
                               code.HasAny(code.Uint(spv::OpShiftRightLogical, {word, bit}), 1)});
  }

  // A ballot may leave out helper invocations, although derivatives and quad operations read them. So a lane
  // also counts as present if the same kind of read finds kHelperMark there.
  Id LoadHelperMark(Builder& code) {
    if (helper_mark_ == 0) helper_mark_ = editor_.AddPrivate(editor_.Uint());
    return code.Uint(spv::OpLoad, {helper_mark_});
  }

  void MarkHelpers() {
    if (helper_mark_ == 0) return;
    Builder code(editor_);
    const Id is_helper = logger_.built_ins().LoadIsHelper(code);
    code.Statement(
        spv::OpStore,
        {helper_mark_, code.Uint(spv::OpSelect, {is_helper, code.Constant(kHelperMark), code.Constant(0)})});
    editor_.RunAtEntry(code.Take());
    code.Statement(spv::OpStore, {helper_mark_, code.Constant(kHelperMark)});
    const Words mark = code.Take();
    for (const Instruction demote : demotes_) editor_.InsertBefore(demote, mark);
  }

  void TestDescriptorIndex(Instruction instruction, Id pointer, const SourceLines& lines) {
    const std::optional<PointerPath> path = PathThroughDescriptors(module_, pointer);
    if (!path || marks_.Cover(pointer, *path) || !divergence().MayVary(path->links.front().index)) return;
    if (!tested_indices_.emplace(path->root, path->links.front().index).second) return;
    RequireSubgroups("an index into descriptors");
    Builder code(editor_);
    const Id index = EmitIndex(code, path->links.front().index);
    const Id other = code.Uint(spv::OpFunctionCall, {FirstLaneFunction(), index});
    const Id differs = code.Bool(spv::OpINotEqual, {index, other});
    Message message(code, names_);
    message.Text(
        fmt::format("the index into {} varies within a subgroup, but isn't marked NonUniform: index=",
                    names_.OfPath(*path, 0)));
    errors_.Note(code, differs, instruction, lines.Current(),
                 message.Word(index).Text(" other=").Word(other));
    editor_.InsertBefore(instruction, code.Take());
  }

  // Returns `uint OfFirstLane(uint)`. It leaves out helpers, whose inputs come from outside their primitive.
  Id FirstLaneFunction() {
    if (first_lane_function_ != 0) return first_lane_function_;
    FunctionBuilder code(editor_, std::array{editor_.Uint()}, editor_.Uint());
    const Id own = code.parameters()[0];
    const auto broadcast = [&] {
      return code.Uint(spv::OpGroupNonUniformBroadcastFirst, {code.Constant(spv::ScopeSubgroup), own});
    };
    const Id first = is_fragment_
                         ? code.Choose(code.Not(logger_.built_ins().LoadIsHelper(code)), broadcast, own)
                         : broadcast();
    return first_lane_function_ = code.Finish(first);
  }

  void TestQuad(Instruction instruction, const SourceLines& lines) {
    if (!divergence().MayDiverge(block_)) return;
    RequireLaneIds("a derivative");
    Builder code(editor_);
    Id is_found = code.Bool(spv::OpFunctionCall, {SplitQuadFunction()});
    if (SamplesWithImplicitLod(instruction.op()))
      is_found = code.All(std::array{is_found, EmitHasMipmaps(code, instruction[2])});
    Message message(code, names_);
    message.Text(fmt::format("{} in divergent flow, where part of its quad is elsewhere or discarded:",
                             OpName(instruction.op())));
    warnings_.Note(code, is_found, instruction, lines.Current(), message);
    editor_.InsertBefore(instruction, code.Take());
  }

  Id EmitHasMipmaps(Builder& code, Id sampled_image) {
    editor_.RequireCapability(spv::CapabilityImageQuery);
    const Id image = code.Value(spv::OpImage, module_.TypeOf(sampled_image)[1], {sampled_image});
    if (module_.Decoration(sampled_image, spv::DecorationNonUniform))
      editor_.Decorate(image, spv::DecorationNonUniform);
    return code.Bool(spv::OpUGreaterThan, {code.Uint(spv::OpImageQueryLevels, {image}), code.Constant(1)});
  }

  // Returns `bool IsQuadSplit()`, which says whether the neighbour in the row or in the column is absent.
  Id SplitQuadFunction() {
    if (split_quad_function_ != 0) return split_quad_function_;
    FunctionBuilder code(editor_, {}, editor_.Bool());
    const Id ballot = EmitBallot(code);
    const Id lane = LoadLane(code);
    const Id real = editor_.Float();
    std::vector<Id> are_present;
    for (const auto& [bit, derivative] : {std::pair(1U, spv::OpDPdxFine), std::pair(2U, spv::OpDPdyFine)}) {
      Id is_present = EmitIsInBallot(code, ballot, code.Uint(spv::OpBitwiseXor, {lane, code.Constant(bit)}));
      if (is_fragment_) {
        editor_.RequireCapability(spv::CapabilityDerivativeControl);
        const Id step =
            code.Value(derivative, real, {code.Value(spv::OpConvertUToF, real, {LoadHelperMark(code)})});
        const Id is_helper =
            code.Bool(spv::OpFOrdEqual,
                      {code.Value(spv::OpFMul, real, {step, step}),
                       code.Value(spv::OpConvertUToF, real, {code.Constant(kHelperMark * kHelperMark)})});
        is_present = code.Any(std::array{is_present, is_helper});
      }
      are_present.push_back(is_present);
    }
    return split_quad_function_ = code.Finish(code.Not(code.All(are_present)));
  }

  // Emits the lane that an instruction reads. It may be negative, or past the subgroup.
  Id EmitLaneRead(Builder& code, Instruction read) {
    if (read.op() == spv::OpSubgroupReadInvocationKHR) return EmitIndex(code, read[3]);
    const Id operand = EmitIndex(code, read[4]);
    const Id own = LoadLane(code);
    // Emits the lane at `offset`, modulo `size`, in the aligned group of that size that holds this lane.
    const auto in_group = [&](Id size, Id offset) {
      const Id start = code.Uint(spv::OpISub, {own, code.Uint(spv::OpUMod, {own, size})});
      return code.Uint(spv::OpIAdd, {start, code.Uint(spv::OpUMod, {offset, size})});
    };
    switch (read.op()) {
      case spv::OpGroupNonUniformShuffleXor:
        return code.Uint(spv::OpBitwiseXor, {own, operand});
      case spv::OpGroupNonUniformShuffleUp:
        return code.Uint(spv::OpISub, {own, operand});
      case spv::OpGroupNonUniformShuffleDown:
        return code.Uint(spv::OpIAdd, {own, operand});
      case spv::OpGroupNonUniformQuadSwap:
        return code.Uint(spv::OpBitwiseXor, {own, code.Uint(spv::OpIAdd, {operand, code.Constant(1)})});
      case spv::OpGroupNonUniformQuadBroadcast:
        return code.Uint(spv::OpSelect, {code.HasAny(operand, ~3U), code.Constant(~0U),
                                         in_group(code.Constant(4), operand)});
      case spv::OpGroupNonUniformRotateKHR: {
        const Id size = read.operand_count() > 5
                            ? EmitIndex(code, read[5])
                            : logger_.built_ins().LoadUint(code, spv::BuiltInSubgroupSize);
        return in_group(size, code.Uint(spv::OpIAdd, {own, operand}));
      }
      default:
        return operand;
    }
  }

  Id EmitTaint(Builder& code, Instruction read, SourceLine source) {
    const uint32_t site = absent_reads_.AddSite(
        read, std::move(source),
        fmt::format("{} read an absent lane, and the value was used: lane=", OpName(read.op())));
    if (site >> kTaintSiteBits != 0) {
      logger_.Skip("uniformity: a shuffle past the first 32,767");
      return code.Constant(0);
    }
    const Id lane = EmitLaneRead(code, read);
    Id is_present = EmitIsInBallot(code, EmitBallot(code), lane);
    if (is_fragment_) {
      const Id mark = EmitExchange(code, read, LoadHelperMark(code));
      is_present =
          code.Any(std::array{is_present, code.Bool(spv::OpIEqual, {mark, code.Constant(kHelperMark)})});
    }
    Id upper = code.Constant(site << kTaintLaneBits);
    // A butterfly that is wider than the subgroup isn't the edge of a scan: no lane gets a value.
    if (read.op() == spv::OpGroupNonUniformShuffleXor) {
      const Id size = logger_.built_ins().LoadUint(code, spv::BuiltInSubgroupSize);
      upper = code.Uint(spv::OpSelect, {code.Bool(spv::OpULessThan, {lane, size}), upper,
                                        code.Constant(site << kTaintLaneBits | kFaultAtBranch)});
    }
    const Id taint =
        code.Uint(spv::OpBitFieldInsert, {upper, lane, code.Constant(0), code.Constant(kTaintLaneBits)});
    return code.Uint(spv::OpSelect, {is_present, code.Constant(0), taint});
  }

  void KeepTaint(Builder& code, Id taint) {
    const Id site = code.Uint(spv::OpBitFieldUExtract,
                              {taint, code.Constant(kTaintLaneBits), code.Constant(kTaintSiteBits)});
    absent_reads_.Keep(
        code, site,
        code.Uint(spv::OpBitFieldSExtract, {taint, code.Constant(0), code.Constant(kTaintLaneBits)}));
  }

  Editor& editor_;
  const Module& module_;
  Logger& logger_;
  Names names_;
  NonUniformMarks marks_;
  bool is_fragment_;
  Findings errors_;
  Findings warnings_;
  FirstFinding absent_reads_;
  std::optional<Divergence> divergence_;
  Id block_ = 0;
  std::set<std::pair<Id, Id>> tested_indices_;  // With their arrays, in the current block.
  std::vector<Instruction> demotes_;
  // Each is 0 until it is needed.
  Id helper_mark_ = 0;  // A private variable.
  Id first_lane_function_ = 0;
  Id split_quad_function_ = 0;
};

}  // namespace

void CheckUniformity(Editor& editor, Logger& logger) { UniformityPass(editor, logger).Run(); }

}  // namespace shaderlog::spirv
