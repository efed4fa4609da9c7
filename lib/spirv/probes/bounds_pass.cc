// The bounds check. It tests each index at its access chain, and replaces one that is out of bounds with 0.
// It reports the index only where the pointer is used, since a shader may make a pointer that it never uses.
#include <unordered_map>

#include "lib/spirv/probes/findings.h"
#include "lib/spirv/probes/guard.h"
#include "lib/spirv/probes/passes.h"

namespace shaderlog::spirv {
namespace {

constexpr EnumNames<Access::Kind, 6> kAccessNames{
    {"read", "write", "atomic read", "atomic write", "use", "use"}};

// One index that may be out of bounds. The ids are of generated values.
struct BoundsTest {
  std::string name;  // Of what is indexed.
  Id index = 0;
  Id length = 0;
  Id is_inside = 0;
  bool is_signed = false;
};

struct TestedPointer {
  Words safe_indices;  // One for each link of its path.
  std::vector<BoundsTest> tests;
};

// Adds the bounds check to one entry point.
class BoundsPass {
 public:
  BoundsPass(Editor& editor, Logger& logger)
      : editor_(editor),
        module_(editor.module()),
        logger_(logger),
        names_(module_),
        findings_(editor, logger, Check::kBounds, Level::kError) {}

  void Run() {
    Walk(editor_, logger_, "bounds", [&](Instruction instruction, const SourceLines& lines) {
      const spv::Op op = instruction.op();
      if (BaseOfArithmetic(instruction)) Fail("pointer arithmetic has no known length");
      if (op == spv::OpTensorReadARM || op == spv::OpTensorWriteARM) Fail("a tensor's coordinates");
      if (const std::optional<Chain> chain = ChainOf(instruction)) return TestChain(instruction, *chain);
      if (op == spv::OpBufferPointerEXT) return InheritTests(instruction[1], instruction[2]);
      if (op == spv::OpVectorExtractDynamic || op == spv::OpVectorInsertDynamic)
        return TestComponent(instruction, lines);
      ReportAccesses(instruction, lines);
    });
    findings_.LogAtExit();
  }

 private:
  void InheritTests(Id pointer, Id base) {
    if (const auto found = pointers_.find(base); found != pointers_.end())
      pointers_[pointer].tests = found->second.tests;
  }

  void TestChain(Instruction instruction, const Chain& chain) {
    if (!IsPointerType(module_.Definition(instruction[0]))) return;  // A copy of a mere value.
    const PointerPath path(module_, instruction[1]);
    const size_t first_link = path.links.size() - chain.indices.size();
    const auto base = pointers_.find(chain.base);
    TestedPointer pointer = base == pointers_.end() ? TestedPointer() : base->second;
    if (first_link == 0) pointer.safe_indices.clear();
    if (pointer.safe_indices.size() != first_link) Fail("an access chain whose base was skipped");

    Builder code(editor_);
    for (size_t link = first_link; link < path.links.size(); ++link)
      pointer.safe_indices.push_back(TestIndex(code, path, link, pointer));
    editor_.InsertBefore(instruction, code.Take());
    editor_.ReplaceLastOperands(instruction, std::span(pointer.safe_indices).subspan(first_link));
    pointers_[instruction[1]] = std::move(pointer);
  }

  // Returns the index to use.
  Id TestIndex(Builder& code, const PointerPath& path, size_t link, TestedPointer& pointer) {
    const auto [container, index] = path.links[link];
    const std::optional<uint32_t> constant = module_.Constant(index);
    if (container.op() == spv::OpTypeStruct || (constant && constant < FixedLength(module_, container)))
      return index;
    if (const std::string_view unsized = WithoutLength(path, link); !unsized.empty()) {
      logger_.Skip(fmt::format("bounds: {} has no known length", unsized));
      return index;
    }
    const Id length = container.op() == spv::OpTypeRuntimeArray
                          ? EmitRuntimeLength(code, path, pointer.safe_indices)
                          : EmitLength(code, container);
    const BoundsTest& test =
        pointer.tests.emplace_back(EmitBoundsTest(code, index, length, names_.OfPath(path, link)));
    const Id safe = EmitOrZero(code, test, index);
    if (module_.Decoration(index, spv::DecorationNonUniform))
      editor_.Decorate(safe, spv::DecorationNonUniform);
    return safe;
  }

  BoundsTest EmitBoundsTest(Builder& code, Id index, Id length, std::string name) const {
    const Id word = EmitIndex(code, index);
    const bool is_signed = module_.TypeOf(index)[2] != 0;
    return {std::move(name), word, length, code.Bool(spv::OpULessThan, {word, length}), is_signed};
  }

  Id EmitOrZero(Builder& code, const BoundsTest& test, Id index) const {
    const Id type = module_.Definition(index)[0];
    return code.Value(spv::OpSelect, type, {test.is_inside, index, editor_.Null(type)});
  }

  // A vector that is a value, rather than in memory, is indexed with no access chain.
  void TestComponent(Instruction instruction, const SourceLines& lines) {
    const bool is_read = instruction.op() == spv::OpVectorExtractDynamic;
    const Id vector = instruction[2];
    const Id index = instruction[is_read ? 3 : 4];
    const Instruction type = module_.TypeOf(vector);
    if (type.op() != spv::OpTypeVector) Fail("a vector of a type that it doesn't know");
    if (module_.Constant(index).value_or(type[2]) < type[2]) return;

    Builder code(editor_);
    const BoundsTest test = EmitBoundsTest(code, index, code.Constant(type[2]), names_.Of(vector));
    const Id is_outside = code.Not(test.is_inside);
    findings_.Note(code, is_outside, instruction, lines.Current(),
                   Describe(code, is_read ? Access::kRead : Access::kWrite, test));
    const Id safe = EmitOrZero(code, test, index);
    const Id scalar = type[1];
    const Id old = code.Value(spv::OpVectorExtractDynamic, scalar, {vector, safe});
    if (is_read) {
      code.Statement(spv::OpSelect, {scalar, instruction[1], test.is_inside, old, editor_.Null(scalar)});
    } else {
      const Id written = code.Value(spv::OpSelect, scalar, {test.is_inside, instruction[3], old});
      code.Statement(spv::OpVectorInsertDynamic, {type[0], instruction[1], vector, written, safe});
    }
    editor_.Replace(instruction, code.Take());
  }

  // Says what a link indexes, if no instruction gives its length. Otherwise returns nothing.
  std::string_view WithoutLength(const PointerPath& path, size_t link) const {
    const spv::Op type = path.links[link].container.op();
    if (type == spv::OpTypeCooperativeMatrixKHR || type == spv::OpTypeCooperativeMatrixNV)
      return "an invocation's part of a cooperative matrix";
    if (type != spv::OpTypeRuntimeArray) return {};
    if (path.storage == spv::StorageClassPhysicalStorageBuffer) return "an array that is reached by address";
    if (path.is_untyped && path.storage == spv::StorageClassUniformConstant) return "a descriptor heap";
    if (link == 0 && !path.is_untyped) return "an unsized array of descriptors";
    const bool is_in_block =
        link != 0 && module_.Decoration(path.links[link - 1].container[0], spv::DecorationBlock);
    if (path.storage == spv::StorageClassUniform && is_in_block)
      return "an unsized array in a uniform buffer";
    if (!path.is_untyped) return {};
    const spv::Op root = module_.Definition(path.root).op();
    const bool is_descriptor = path.storage == spv::StorageClassStorageBuffer &&
                               (IsVariable(root) || root == spv::OpBufferPointerEXT);
    return is_in_block && is_descriptor ? "" : "an unsized array behind an untyped pointer";
  }

  // Emits the length of the runtime array that `indices` lead to.
  Id EmitRuntimeLength(Builder& code, const PointerPath& path, std::span<const Id> indices) {
    const auto [block_type, member] = path.links[indices.size() - 1];
    Id block = path.root;
    if (const std::span to_block = indices.first(indices.size() - 1); !to_block.empty()) {
      block = path.is_untyped ? code.Value(spv::OpUntypedAccessChainKHR,
                                           editor_.Type(spv::OpTypeUntypedPointerKHR, {path.storage}),
                                           {path.links[0].container[0], path.root}, to_block)
                              : code.Value(spv::OpAccessChain, editor_.Pointer(path.storage, block_type[0]),
                                           {path.root}, to_block);
      if (path.is_non_uniform) editor_.Decorate(block, spv::DecorationNonUniform);
    }
    const uint32_t number = module_.Constant(member).value_or(0);
    return path.is_untyped ? code.Uint(spv::OpUntypedArrayLengthKHR, {block_type[0], block, number})
                           : code.Uint(spv::OpArrayLength, {block, number});
  }

  void ReportAccesses(Instruction instruction, const SourceLines& lines) {
    Builder code(editor_);
    std::vector<Id> conditions;
    for (const Access& access : AccessesOf(module_, instruction)) {
      if (access.runs_on)
        logger_.Skip("bounds: a cooperative access or a sized copy, past its first element");
      const auto pointer = pointers_.find(access.pointer);
      if (pointer == pointers_.end() || pointer->second.tests.empty()) continue;
      if (access.kind == Access::kEscape) {
        logger_.Skip("bounds: a pointer goes where it can't be followed");
        continue;
      }
      for (const BoundsTest& test : pointer->second.tests) {
        conditions.push_back(test.is_inside);
        const Id is_outside = code.Not(test.is_inside);
        findings_.Note(code, is_outside, instruction, lines.Current(), Describe(code, access.kind, test));
      }
    }
    if (conditions.empty()) return;
    const Id is_allowed = code.All(conditions);
    editor_.InsertBefore(instruction, code.Take());
    Guard(editor_, instruction, is_allowed);
  }

  Message Describe(Builder& code, Access::Kind kind, const BoundsTest& test) const {
    Message message(code, names_);
    message.Text(fmt::format("out-of-bounds {} of {}: index=", kAccessNames[kind], test.name));
    message.Word(test.index, test.is_signed ? ScalarKind::kSigned : ScalarKind::kUnsigned);
    return message.Text(" length=").Word(test.length);
  }

  Editor& editor_;
  const Module& module_;
  Logger& logger_;
  Names names_;
  Findings findings_;
  std::unordered_map<Id, TestedPointer> pointers_;
};

}  // namespace

void CheckBounds(Editor& editor, Logger& logger) { BoundsPass(editor, logger).Run(); }

}  // namespace shaderlog::spirv
