// The bounds check. It tests each index at its access chain, and replaces one that is out of bounds with 0.
// It reports the index only where the pointer is used, since a shader may make a pointer that it never uses.
#include <unordered_map>

#include "lib/spirv/probes/findings.h"
#include "lib/spirv/probes/guard.h"
#include "lib/spirv/probes/passes.h"

namespace shaderlog::spirv {
namespace {

constexpr EnumNames<Access::Kind, 5> kAccessNames{{"read", "write", "atomic read", "atomic write", "use"}};

// One index that may be out of bounds. The ids are of generated values.
struct BoundsTest {
  size_t link = 0;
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
      if (instruction.op() == spv::OpPtrAccessChain) Fail("pointer arithmetic has no known length");
      if (IsAccessChain(instruction.op())) return TestChain(instruction);
      if (instruction.op() == spv::OpVectorExtractDynamic || instruction.op() == spv::OpVectorInsertDynamic)
        return TestComponent(instruction, lines);
      ReportAccesses(instruction, lines);
    });
    findings_.LogAtExit();
  }

 private:
  void TestChain(Instruction chain) {
    if (module_.Definition(chain[0]).op() != spv::OpTypePointer) return;  // A copy of a mere value.
    const PointerPath path(module_, chain[1]);
    const size_t first_link = path.links.size() - chain.From(3).size();
    const auto base = pointers_.find(chain[2]);
    TestedPointer pointer = base == pointers_.end() ? TestedPointer() : base->second;
    if (pointer.safe_indices.size() != first_link) Fail("an access chain whose base was skipped");

    Builder code(editor_);
    for (size_t link = first_link; link < path.links.size(); ++link)
      pointer.safe_indices.push_back(TestIndex(code, path, link, pointer));
    editor_.InsertBefore(chain, code.Take());
    editor_.ReplaceLastOperands(chain, std::span(pointer.safe_indices).subspan(first_link));
    pointers_[chain[1]] = std::move(pointer);
  }

  // Returns the index to use.
  Id TestIndex(Builder& code, const PointerPath& path, size_t link, TestedPointer& pointer) {
    const auto [container, index] = path.links[link];
    const std::optional<uint32_t> constant = module_.Constant(index);
    if (container.op() == spv::OpTypeStruct || (constant && constant < FixedLength(module_, container)))
      return index;
    const std::optional<Id> length = container.op() == spv::OpTypeRuntimeArray
                                         ? EmitRuntimeLength(code, path, pointer.safe_indices)
                                         : EmitLength(code, container);
    if (!length) return index;

    const BoundsTest& test = pointer.tests.emplace_back(EmitBoundsTest(code, index, *length, link));
    const Id safe = EmitOrZero(code, test, index);
    if (module_.Decoration(index, spv::DecorationNonUniform))
      editor_.Decorate(safe, spv::DecorationNonUniform);
    return safe;
  }

  BoundsTest EmitBoundsTest(Builder& code, Id index, Id length, size_t link = 0) const {
    const Id word = EmitIndex(code, index);
    const bool is_signed = module_.TypeOf(index)[2] != 0;
    return {link, word, length, code.Bool(spv::OpULessThan, {word, length}), is_signed};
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
    const BoundsTest test = EmitBoundsTest(code, index, code.Constant(type[2]));
    const Id is_outside = code.Not(test.is_inside);
    findings_.Note(code, is_outside, instruction, lines.Current(),
                   Describe(code, is_read ? Access::kRead : Access::kWrite, names_.Of(vector), test));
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

  // Emits the length of the runtime array that `indices` lead to. Returns nothing if that can't be known.
  std::optional<Id> EmitRuntimeLength(Builder& code, const PointerPath& path, std::span<const Id> indices) {
    if (indices.empty() || path.storage == spv::StorageClassPhysicalStorageBuffer) {
      logger_.Skip(indices.empty() ? "bounds: an unsized array of descriptors has no known length"
                                   : "bounds: an array that is reached by address has no known length");
      return std::nullopt;
    }
    const PointerPath::Link& member = path.links[indices.size() - 1];
    if (path.storage == spv::StorageClassUniform &&
        module_.Decoration(member.container[0], spv::DecorationBlock)) {
      logger_.Skip("bounds: an unsized array in a uniform buffer has no known length");
      return std::nullopt;
    }
    Id block = path.root;
    if (indices.size() > 1) {
      const Id type = editor_.Pointer(path.storage, member.container[0]);
      block = code.Value(spv::OpAccessChain, type, {path.root}, indices.first(indices.size() - 1));
      if (path.is_non_uniform) editor_.Decorate(block, spv::DecorationNonUniform);
    }
    return code.Uint(spv::OpArrayLength, {block, module_.Constant(member.index).value_or(0)});
  }

  void ReportAccesses(Instruction instruction, const SourceLines& lines) {
    Builder code(editor_);
    std::vector<Id> conditions;
    for (const Access& access : AccessesOf(module_, instruction)) {
      const auto pointer = pointers_.find(access.pointer);
      if (pointer == pointers_.end()) continue;
      for (const BoundsTest& test : pointer->second.tests) {
        conditions.push_back(test.is_inside);
        const Id is_outside = code.Not(test.is_inside);
        const std::string name = names_.OfPath(PointerPath(module_, access.pointer), test.link);
        findings_.Note(code, is_outside, instruction, lines.Current(),
                       Describe(code, access.kind, name, test));
      }
    }
    if (conditions.empty()) return;
    const Id is_allowed = code.All(conditions);
    editor_.InsertBefore(instruction, code.Take());
    Guard(editor_, instruction, is_allowed);
  }

  Message Describe(Builder& code, Access::Kind kind, std::string_view name, const BoundsTest& test) const {
    Message message(code, names_);
    message.Text(fmt::format("out-of-bounds {} of {}: index=", kAccessNames[kind], name));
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
