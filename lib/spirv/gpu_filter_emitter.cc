#include "lib/spirv/gpu_filter_emitter.h"

#include <cstddef>

#include "lib/packet/gpu_filter.h"

namespace shaderlog::spirv {
namespace {

constexpr uint32_t kWorkgroupPasses = 2;  // The flag 1 means that all the ids pass.

// A 64-bit number in two words, since devices needn't support 64-bit integers.
struct Wide {
  Id low;
  Id high;
};

Id LoadBit(Builder& code, const DeviceMemory& memory, Id bit) {
  const Id word = memory.LoadWord(code.Uint(spv::OpShiftRightLogical, {bit, code.Constant(5)}));
  const Id place = code.Uint(spv::OpBitwiseAnd, {bit, code.Constant(31)});
  return code.Uint(spv::OpBitwiseAnd, {code.Uint(spv::OpShiftRightLogical, {word, place}), code.Constant(1)});
}

// Emits the look-ups of an invocation's ids.
class IdTest {
 public:
  IdTest(FunctionBuilder& code, const DeviceMemory& slot, const DeviceMemory& filter, InvocationIdLoader& ids)
      : code_(code),
        slot_(slot),
        filter_(filter),
        geometry_(ids.LoadGeometry(code)),
        columns_(ids.LoadColumns(code)),
        zero_(code.Constant(0)),
        one_(code.Constant(1)),
        passes_(one_) {}

  Id Emit() {
    const Stage stage = code_.editor().entry().stage();
    const std::span<const Id> ids = columns_;
    if (HasWorkgroups(stage)) {
      Test(GpuFilterField::kWorkgroup, std::span(geometry_).first(3));
      AdmitLastWorkgroup();
      const Id workgroup_flag = Multiply(passes_, code_.Constant(kWorkgroupPasses));
      TestIdsInWorkgroups();
      return Add(passes_, workgroup_flag);
    }
    if (IsRayTracing(stage)) {
      Test(GpuFilterField::kGlobal, ids.first(3));
      TestThread({{{ids[0], zero_}, {ids[1], zero_}, {ids[2], zero_}}}, {geometry_[0], zero_},
                 {geometry_[1], zero_});
    } else if (stage == Stage::kVertex) {
      Test(GpuFilterField::kThread, std::array{ids[0], zero_});
      Test(GpuFilterField::kInstance, std::array{ids[1]});
    } else if (stage == Stage::kFragment) {
      Test(GpuFilterField::kPixel, ids.first(2));
    }
    return passes_;
  }

 private:
  void AdmitLastWorkgroup() {
    const auto first_group = slot_.LoadQuadAt(offsetof(Slot, first_group));
    std::array<Id, 3> is_last{};
    for (size_t axis = 0; axis < 3; ++axis)
      is_last[axis] = code_.Bool(spv::OpIEqual,
                                 {Add(geometry_[axis], one_), Add(first_group[axis], geometry_[4 + axis])});
    const Id is_wanted = filter_.LoadWord(code_.Constant(WordAt(offsetof(GpuFilterHeader, last_workgroup))));
    passes_ = code_.Uint(spv::OpBitwiseOr, {passes_, Select(code_.All(is_last), is_wanted, zero_)});
  }

  void TestIdsInWorkgroups() {
    const std::span<const Id> group = std::span(geometry_).first(3);
    const std::span<const Id> groups = std::span(geometry_).subspan(4, 3);
    const std::array<Id, 3> local = Unpack(columns_[0]);
    std::array<Id, 3> size = Unpack(geometry_[3]);
    std::array<Wide, 3> global{};
    std::array<Id, 3> saturated{};
    for (size_t axis = 0; axis < 3; ++axis) {
      size[axis] = Add(size[axis], one_);
      global[axis] = Threads(group[axis], size[axis], local[axis]);
      const Id overflows = code_.Bool(spv::OpINotEqual, {global[axis].high, zero_});
      saturated[axis] = Select(overflows, code_.Constant(~0U), global[axis].low);
    }
    Test(GpuFilterField::kLocal, local);
    Test(GpuFilterField::kGlobal, saturated);

    const auto first_group = slot_.LoadQuadAt(offsetof(Slot, first_group));
    const Wide width = Threads(Add(first_group[0], groups[0]), size[0], zero_);
    const Wide height = Threads(Add(first_group[1], groups[1]), size[1], zero_);
    TestThread(global, width, height);
  }

  void TestThread(const std::array<Wide, 3>& global, Wide width, Wide height) {
    const Wide row = Sum(Product(global[2], height), global[1]);
    const Wide thread = Sum(Product(row, width), global[0]);
    Test(GpuFilterField::kThread, std::array{thread.low, thread.high});
  }

  void Test(GpuFilterField field, std::span<const Id> ids) {
    const size_t table =
        offsetof(GpuFilterHeader, tables) + static_cast<size_t>(field) * sizeof(GpuFilterTable);
    const Id first_bit =
        filter_.LoadWord(code_.Constant(WordAt(table + offsetof(GpuFilterTable, first_bit))));
    const auto look_up = [&] {
      Id bit = first_bit;
      for (size_t axis = 0; axis < ids.size(); ++axis)
        bit = Add(bit, OffsetOfCell(table + offsetof(GpuFilterTable, axes) + axis * sizeof(GpuFilterAxis),
                                    ids[axis]));
      return code_.Uint(spv::OpBitwiseAnd, {passes_, LoadBit(code_, filter_, bit)});
    };
    passes_ = code_.Choose(code_.Bool(spv::OpINotEqual, {first_bit, zero_}), look_up, passes_);
  }

  // Emits GpuFilterAxis::CellOf, multiplied by the stride.
  Id OffsetOfCell(size_t axis_offset, Id id) {
    const auto [first, step, last_cell, stride] = filter_.LoadQuadAt(axis_offset);
    const Id steps = code_.Uint(spv::OpUDiv, {code_.Uint(spv::OpISub, {id, first}), step});
    const Id is_inside = code_.Bool(spv::OpULessThan, {steps, last_cell});
    const Id cell = Select(is_inside, Add(steps, one_), last_cell);
    return code_.Uint(spv::OpIMul, {Select(code_.Bool(spv::OpULessThan, {id, first}), zero_, cell), stride});
  }

  // Emits UnpackLocal.
  std::array<Id, 3> Unpack(Id word) {
    constexpr uint32_t kMask = (1U << kLocalYShift) - 1;
    return {Masked(word, kMask), Masked(ShiftRight(word, kLocalYShift), kMask),
            ShiftRight(word, kLocalZShift)};
  }

  // Emits groups * size + more, where `size` and `more` are within a workgroup's limits. It avoids
  // OpUMulExtended, for which NVIDIA's 580 driver reports an overflow when the size is the constant 1.
  Wide Threads(Id groups, Id size, Id more) {
    const Id lower = Add(Multiply(Masked(groups, 0xFFFF), size), more);
    const Id upper = Multiply(ShiftRight(groups, 16), size);
    const Id low = Add(Multiply(groups, size), more);
    return {low, ShiftRight(Add(upper, ShiftRight(lower, 16)), 16)};
  }

  Wide Product(Wide a, Wide b) {
    const Id uint = code_.editor().Uint();
    const Id pair = code_.editor().Type(spv::OpTypeStruct, {uint, uint});
    const auto lows = code_.Components(code_.Value(spv::OpUMulExtended, pair, {a.low, b.low}), uint, 2);
    const Id crossed = code_.Uint(spv::OpIAdd, {Multiply(a.low, b.high), Multiply(a.high, b.low)});
    return {lows[0], Add(lows[1], crossed)};
  }

  Wide Sum(Wide a, Wide b) {
    const Id low = Add(a.low, b.low);
    const Id carry = Select(code_.Bool(spv::OpULessThan, {low, a.low}), one_, zero_);
    return {low, Add(Add(a.high, b.high), carry)};
  }

  Id Select(Id condition, Id yes, Id no) { return code_.Uint(spv::OpSelect, {condition, yes, no}); }
  Id Add(Id a, Id b) { return code_.Uint(spv::OpIAdd, {a, b}); }
  Id Multiply(Id a, Id b) { return code_.Uint(spv::OpIMul, {a, b}); }
  Id Masked(Id word, uint32_t mask) { return code_.Uint(spv::OpBitwiseAnd, {word, code_.Constant(mask)}); }
  Id ShiftRight(Id word, uint32_t bits) {
    return code_.Uint(spv::OpShiftRightLogical, {word, code_.Constant(bits)});
  }

  FunctionBuilder& code_;
  const DeviceMemory& slot_;
  const DeviceMemory& filter_;
  std::vector<Id> geometry_, columns_;  // As a packet has them.
  Id zero_, one_;
  Id passes_;
};

}  // namespace

GpuFilterEmitter::GpuFilterEmitter(Editor& editor, const MemoryViews& views, const PushBlock& push_block,
                                   InvocationIdLoader& ids)
    : editor_(editor),
      views_(views),
      push_block_(push_block),
      ids_(ids),
      prepared_(editor.AddVariable(spv::StorageClassPrivate, editor.Vector(editor.Uint(), 4))) {}

void GpuFilterEmitter::EmitPreparation(Builder& code) {
  if (preparation_ == 0) preparation_ = GeneratePreparation();
  code.Call(preparation_);
}

Id GpuFilterEmitter::GeneratePreparation() {
  FunctionBuilder code(editor_, {});
  StorePrepared(code, std::vector(4, code.Constant(0)));
  const Id slot_address = push_block_.LoadSlotAddress(code);
  code.If(IsAddress(code, code.Components(slot_address, editor_.Uint(), 2)), [&] {
    const DeviceMemory slot(code, views_, slot_address);
    const Id flags = slot.LoadWord(code.Constant(WordAt(offsetof(Slot, flags))));
    code.If(code.HasAny(flags, Slot::kFiltered), [&] { PrepareFromSlot(code, slot, flags); });
  });
  return code.Finish();
}

void GpuFilterEmitter::PrepareFromSlot(FunctionBuilder& code, const DeviceMemory& slot, Id flags) {
  const auto halves = slot.LoadQuadAt(offsetof(Slot, gpu_filter_addresses));
  const Id is_second = code.HasAny(flags, Slot::kSecondGpuFilter);
  const std::array address{code.Uint(spv::OpSelect, {is_second, halves[2], halves[0]}),
                           code.Uint(spv::OpSelect, {is_second, halves[3], halves[1]})};
  // A command that is pending twice may see its flags change while a cache still hides the address.
  code.If(IsAddress(code, address), [&] {
    const DeviceMemory filter(code, views_, JoinAddress(code, address));
    const auto first_bits = filter.LoadQuadAt(offsetof(GpuFilterHeader, first_site_bits));
    const Id first_bit =
        code.Uint(spv::OpSelect, {code.HasAny(flags, Slot::kPipelineIsNamed), first_bits[1], first_bits[0]});
    StorePrepared(code,
                  std::array{address[0], address[1], first_bit, IdTest(code, slot, filter, ids_).Emit()});
  });
}

void GpuFilterEmitter::StorePrepared(Builder& code, std::span<const Id> words) const {
  const Id uvec4 = editor_.Vector(editor_.Uint(), 4);
  code.Statement(spv::OpStore, {prepared_, code.Value(spv::OpCompositeConstruct, uvec4, {}, words)});
}

std::vector<Id> GpuFilterEmitter::LoadPrepared(Builder& code) const {
  const Id uvec4 = editor_.Vector(editor_.Uint(), 4);
  return code.Components(code.Value(spv::OpLoad, uvec4, {prepared_}), editor_.Uint(), 4);
}

Id GpuFilterEmitter::EmitWorkgroupTest(Builder& code) const {
  const std::vector<Id> prepared = LoadPrepared(code);
  return code.Any(
      std::array{code.Not(IsAddress(code, prepared)), code.HasAny(prepared[3], kWorkgroupPasses)});
}

Id GpuFilterEmitter::EmitTest(FunctionBuilder& code, Id site_key) const {
  const std::vector<Id> prepared = LoadPrepared(code);
  const auto test_site = [&] {
    const DeviceMemory filter(code, views_, JoinAddress(code, prepared));
    const Id site_passes = LoadBit(code, filter, code.Uint(spv::OpIAdd, {prepared[2], site_key}));
    return code.Uint(spv::OpBitwiseAnd, {prepared[3], site_passes});
  };
  const Id has_gpu_filter = IsAddress(code, prepared);
  return code.Choose(has_gpu_filter, test_site, code.Constant(1));
}

}  // namespace shaderlog::spirv
