#include "lib/spirv/probes/index_tests.h"

#include "lib/base/error.h"

namespace shaderlog::spirv {

IndexTest EmitIndexTest(Builder& code, Id index, Id length, std::string name) {
  const Id word = EmitIndex(code, index);
  const bool is_signed = code.editor().module().TypeOf(index)[2] != 0;
  return {std::move(name), word, length, code.Bool(spv::OpULessThan, {word, length}), is_signed};
}

Id EmitSafeIndex(Builder& code, const IndexTest& test, Id index) {
  const Id type = code.editor().module().Definition(index)[0];
  return code.Value(spv::OpSelect, type, {test.is_inside, index, code.editor().Null(type)});
}

BufferKind BufferKindOf(const Module& module, const PointerPath& path) {
  if (path.storage == spv::StorageClassStorageBuffer) return BufferKind::kStorage;
  if (path.storage != spv::StorageClassUniform) return BufferKind::kNone;
  const Instruction pointer = module.TypeOf(path.root);
  if (pointer.op() != spv::OpTypePointer) return BufferKind::kUniform;
  const Instruction declared = module.Definition(pointer[2]);
  const Id block = IsArrayOfBlocks(module, declared) ? declared[1] : declared[0];
  return module.Decoration(block, spv::DecorationBufferBlock) ? BufferKind::kStorage : BufferKind::kUniform;
}

bool IsRobust(const Robustness& robustness, BufferKind kind) {
  return (kind == BufferKind::kStorage && robustness.storage_buffers) ||
         (kind == BufferKind::kUniform && robustness.uniform_buffers);
}

bool IndexTester::Follow(Instruction instruction) {
  if (const std::optional<Chain> chain = ChainOf(instruction)) {
    TestChain(instruction, *chain);
    return true;
  }
  if (instruction.op() != spv::OpBufferPointerEXT) return false;
  pointers_[instruction[1]].tests = Of(instruction[2]).tests;
  return true;
}

const IndexTester::Pointer& IndexTester::Of(Id pointer) const {
  const auto found = pointers_.find(pointer);
  return found == pointers_.end() ? untested_ : found->second;
}

void IndexTester::TestChain(Instruction instruction, const Chain& chain) {
  if (!IsPointerType(module_.Definition(instruction[0]))) return;  // A copy of a mere value.
  const PointerPath path(module_, instruction[1]);
  const size_t first_link = path.links.size() - chain.indices.size();
  Pointer pointer = Of(chain.base);
  if (first_link == 0) pointer.safe_indices.clear();
  if (pointer.safe_indices.size() != first_link) Fail("an access chain whose base was skipped");
  pointer.is_non_uniform = !path.links.empty() && IsDescriptorIndex(path, 0) &&
                           !module_.IsGlobal(path.links[0].index) && marks_.Cover(instruction[1], path);

  Builder code(editor_);
  for (size_t link = first_link; link < path.links.size(); ++link)
    pointer.safe_indices.push_back(TestLink(code, path, link, pointer));
  editor_.InsertBefore(instruction, code.Take());
  editor_.ReplaceLastOperands(instruction, std::span(pointer.safe_indices).subspan(first_link));
  pointers_[instruction[1]] = std::move(pointer);
}

// Returns the index to use.
Id IndexTester::TestLink(Builder& code, const PointerPath& path, size_t link, Pointer& pointer) {
  if (IsDescriptorIndex(path, link)) return TestDescriptor(code, path, pointer);
  const auto [container, index] = path.links[link];
  const std::optional<uint32_t> constant = module_.Constant(index);
  if (container.op() == spv::OpTypeStruct || (constant && constant < FixedLength(module_, container)))
    return index;
  const BufferKind buffer = BufferKindOf(module_, path);
  const bool is_unsized = container.op() == spv::OpTypeRuntimeArray;
  // These have no length, and are left to the test of each access's bytes.
  if (is_unsized && (buffer == BufferKind::kUniform || !CanAskRange(pointer) ||
                     path.storage == spv::StorageClassPhysicalStorageBuffer))
    return index;
  if (const std::string_view what = WithoutLength(path, link); !what.empty()) {
    logger_.Skip(fmt::format("bounds: {} has no known length", what));
    return index;
  }
  const Id length = is_unsized ? EmitRuntimeLength(code, path, pointer) : EmitLength(code, container);
  IndexTest& test = pointer.tests.emplace_back(EmitIndexTest(code, index, length, names_.OfPath(path, link)));
  if (is_unsized) test.limit = IndexTest::kBufferRange;
  if (IsRobust(logger_.target().robustness, buffer)) return index;
  test.driver_guards = is_unsized && logger_.target().confines_buffers;
  if (!test.driver_guards) return MakeSafe(code, test, index);
  // The index itself could wrap around into the buffer, and the element at the length may be partly inside.
  return code.Uint(spv::OpSelect,
                   {test.is_inside, test.index, code.Uint(spv::OpIAdd, {length, code.Constant(1)})});
}

// A set with a variable count may have fewer descriptors than even a sized array declares. A constant index
// must stay one, though, since the device may allow no other.
Id IndexTester::TestDescriptor(Builder& code, const PointerPath& path, Pointer& pointer) {
  const auto [container, index] = path.links[0];
  const bool is_sized = container.op() == spv::OpTypeArray;
  Id length = table_.EmitDescriptorCount(code, path.root);
  std::optional<IndexTest> declared;
  if (is_sized) {
    declared = EmitIndexTest(code, index, EmitLength(code, container), "");
    length = code.Uint(spv::OpSelect,
                       {code.Bool(spv::OpULessThan, {length, declared->length}), length, declared->length});
  }
  IndexTest& test = pointer.tests.emplace_back(EmitIndexTest(code, index, length, names_.OfPath(path, 0)));
  test.limit = IndexTest::kDescriptorCount;
  if (!declared || !module_.IsGlobal(index)) return MakeSafe(code, test, index);
  const std::optional<uint32_t> constant = module_.Constant(index);
  return constant && constant < FixedLength(module_, container) ? index : MakeSafe(code, *declared, index);
}

Id IndexTester::MakeSafe(Builder& code, const IndexTest& test, Id index) {
  const Id safe = EmitSafeIndex(code, test, index);
  if (module_.Decoration(index, spv::DecorationNonUniform)) editor_.Decorate(safe, spv::DecorationNonUniform);
  return safe;
}

bool IndexTester::IsDescriptorIndex(const PointerPath& path, size_t link) const {
  if (link != 0 || !module_.Decoration(path.root, spv::DecorationBinding)) return false;
  const Instruction type = path.links[0].container;
  if (path.storage != spv::StorageClassUniformConstant) return IsArrayOfBlocks(module_, type);
  return type.op() == spv::OpTypeArray || type.op() == spv::OpTypeRuntimeArray;
}

// Says what a link indexes, if no instruction gives its length. Otherwise returns nothing.
std::string_view IndexTester::WithoutLength(const PointerPath& path, size_t link) const {
  const spv::Op type = path.links[link].container.op();
  if (type == spv::OpTypeCooperativeMatrixKHR || type == spv::OpTypeCooperativeMatrixNV)
    return "an invocation's part of a cooperative matrix";
  if (type != spv::OpTypeRuntimeArray) return {};
  if (path.is_untyped && path.storage == spv::StorageClassUniformConstant) return "a descriptor heap";
  if (link == 0 && !path.is_untyped) return "an unsized array behind a parameter or a computed pointer";
  if (!path.is_untyped) return {};
  const bool is_in_block =
      link != 0 && module_.Decoration(path.links[link - 1].container[0], spv::DecorationBlock);
  const spv::Op root = module_.Definition(path.root).op();
  const bool is_descriptor =
      path.storage == spv::StorageClassStorageBuffer && (IsVariable(root) || root == spv::OpBufferPointerEXT);
  return is_in_block && is_descriptor ? "" : "an unsized array behind an untyped pointer";
}

// Emits the length of the runtime array that the pointer's indices so far lead to.
Id IndexTester::EmitRuntimeLength(Builder& code, const PointerPath& path, const Pointer& pointer) {
  const std::span<const Id> indices = pointer.safe_indices;
  const auto [block_type, member] = path.links[indices.size() - 1];
  Id block = path.root;
  if (const std::span to_block = indices.first(indices.size() - 1); !to_block.empty()) {
    block = path.is_untyped ? code.Value(spv::OpUntypedAccessChainKHR,
                                         editor_.Type(spv::OpTypeUntypedPointerKHR, {path.storage}),
                                         {path.links[0].container[0], path.root}, to_block)
                            : code.Value(spv::OpAccessChain, editor_.Pointer(path.storage, block_type[0]),
                                         {path.root}, to_block);
    if (pointer.is_non_uniform) editor_.Decorate(block, spv::DecorationNonUniform);
  }
  const uint32_t number = module_.Constant(member).value_or(0);
  return path.is_untyped ? code.Uint(spv::OpUntypedArrayLengthKHR, {block_type[0], block, number})
                         : code.Uint(spv::OpArrayLength, {block, number});
}

}  // namespace shaderlog::spirv
