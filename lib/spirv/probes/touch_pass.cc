// The shader's part of `--check hazards`. It logs nothing: see lib/packet/touch_table.h.
#include <cstddef>

#include "lib/packet/packet.h"
#include "lib/packet/touch_table.h"
#include "lib/spirv/probes/byte_range.h"
#include "lib/spirv/probes/passes.h"
#include "lib/spirv/resource_accesses.h"
#include "lib/spirv/types.h"
#include "lib/spirv/value_words.h"

namespace shaderlog::spirv {
namespace {

// One word of an entry, as an invocation has it so far.
struct TouchWord {
  Id variable = 0;
  bool is_mask = false;  // If not, it is merged by its maximum.
};
using TouchEntry = std::vector<TouchWord>;

TouchEntry NewTouchEntry(Editor& editor, const Measure& measure) {
  const bool is_image = IsImage(measure.access.resource);
  const size_t maxima = !measure.is_computed ? 1 : is_image ? 2 * kImageAxes : 2;
  size_t masks = measure.is_computed && !is_image ? kTouchPeriods.size() : 0;
  if (measure.access.elements > 1) masks = 1;
  TouchEntry entry;
  while (entry.size() < maxima + masks)
    entry.push_back({editor.AddPrivate(editor.Uint()), entry.size() >= maxima});
  return entry;
}

Id EmitMerged(Builder& code, bool is_mask, Id one, Id other) {
  if (is_mask) return code.Uint(spv::OpBitwiseOr, {one, other});
  return code.Uint(spv::OpSelect, {code.Bool(spv::OpULessThan, {one, other}), other, one});
}

// Emits a mask with the bits of a word and the `more` that follow it.
Id EmitResidues(Builder& code, Id word, Id more, uint32_t period) {
  const Id top = code.Constant(period - 1);
  const Id all = code.Constant(AllResidues(period));
  const Id spare = code.Uint(spv::OpISub, {EmitMerged(code, false, top, more), more});
  const Id run = code.Uint(spv::OpShiftRightLogical, {all, spare});
  const Id turn = code.Uint(spv::OpUMod, {word, code.Constant(period)});
  // This takes two shifts, since one by 32 is undefined.
  const Id wrapped = code.Uint(
      spv::OpShiftRightLogical,
      {code.Uint(spv::OpShiftRightLogical, {run, code.Constant(1)}), code.Uint(spv::OpISub, {top, turn})});
  const Id turned = code.Uint(spv::OpBitwiseOr, {code.Uint(spv::OpShiftLeftLogical, {run, turn}), wrapped});
  return code.Uint(spv::OpBitwiseAnd, {turned, all});
}

// These two emit the words of an entry for one access, or nothing if its place can't be worked out.
std::vector<Id> EmitTouchedBytes(Builder& code, const FoundAccess& found) {
  const std::optional<BufferRange> range = EmitBufferRange(code, found.instruction, found.pointer);
  if (!range) return {};
  const Id end = EmitSaturatingAdd(code, range->first_byte, range->bytes);
  const auto word_of = [&](Id byte) { return code.Uint(spv::OpShiftRightLogical, {byte, code.Constant(2)}); };
  const Id first = word_of(range->first_byte);
  const Id more = code.Uint(spv::OpISub, {word_of(code.Uint(spv::OpISub, {end, code.Constant(1)})), first});
  std::vector<Id> words{end, code.Uint(spv::OpNot, {range->first_byte})};
  for (const uint32_t period : kTouchPeriods) words.push_back(EmitResidues(code, first, more, period));
  return words;
}

std::vector<Id> EmitTouchedTexel(Builder& code, const FoundAccess& found) {
  if (found.coordinate == 0) return {};
  const Module& module = code.editor().module();
  const Instruction image = module.Definition(found.image_type);
  const Instruction type = module.TypeOf(found.coordinate);
  const ArgumentType scalars = ArgumentTypeOf(module, type);
  const bool has_y = image[2] != spv::Dim1D;
  const bool has_slice = image[2] == spv::Dim3D || image[2] == spv::DimCube || image[4] != 0;
  if (scalars.kind == ScalarKind::kOpaque || scalars.bits > 32 || scalars.components < 1 + has_y + has_slice)
    return {};
  const std::vector<Id> given = EmitWords(code, found.coordinate, type);
  const Id zero = code.Constant(0);
  std::vector<Id> words;
  for (const Id axis : {given[0], has_y ? given[1] : zero, has_slice ? given[has_y ? 2 : 1] : zero}) {
    // A filter that reaches past the top or the left edge is no further away than that edge.
    const Id at = code.Uint(spv::OpSelect, {code.Bool(spv::OpSLessThan, {axis, zero}), zero, axis});
    words.push_back(code.Uint(spv::OpIAdd, {at, code.Constant(1)}));
    words.push_back(code.Uint(spv::OpNot, {at}));
  }
  return words;
}

Id EmitElementBit(Builder& code, Id integer) {
  const Id index = EmitIndex(code, integer);
  const Id fits = code.Bool(spv::OpULessThan, {index, code.Constant(kMaxMaskedElements)});
  const Id zero = code.Constant(0);
  return code.Uint(spv::OpShiftLeftLogical, {code.Uint(spv::OpSelect, {fits, code.Constant(1), zero}),
                                             code.Uint(spv::OpSelect, {fits, index, zero})});
}

std::vector<Id> EmitTouched(Builder& code, const FoundAccess& found) try {
  return IsImage(found.access.resource) ? EmitTouchedTexel(code, found) : EmitTouchedBytes(code, found);
} catch (const Error&) {
  return {};
}

// An access whose place isn't known sets every bit, which stands for anywhere.
void NoteTouch(Editor& editor, const FoundAccess& found, const TouchEntry& entry) {
  Builder code(editor);
  std::vector<Id> words = entry.size() > 1 ? EmitTouched(code, found) : std::vector<Id>();
  words.resize(entry.size(), code.Constant(~0U));
  if (found.access.elements > 1) words[kElementMaskWord] = EmitElementBit(code, found.element);
  for (size_t i = 0; i < entry.size(); ++i) {
    const auto [variable, is_mask] = entry[i];
    code.Statement(spv::OpStore,
                   {variable, EmitMerged(code, is_mask, code.Uint(spv::OpLoad, {variable}), words[i])});
  }
  editor.InsertBefore(found.instruction, code.Take());
}

// Emits the atomic that merges a word into the table.
void EmitWordMerge(FunctionBuilder& code, Id pointer, bool is_mask, Id own, const Target& target) {
  Editor& editor = code.editor();
  const auto merge = [&](Id value) {
    code.Uint(
        is_mask ? spv::OpAtomicOr : spv::OpAtomicUMax,
        {pointer, ChooseAtomicScope(editor, target), code.Constant(spv::MemorySemanticsMaskNone), value});
  };
  // The atomics of a fragment shader's helpers have no effect, so none of those may act for its subgroup.
  if (is_mask || !target.subgroups || editor.entry().stage() != Stage::kCompute) return merge(own);
  // In a sweep through a buffer, every invocation gets further than those before it.
  editor.RequireVersion(kVersion13);
  editor.RequireCapability(spv::CapabilityGroupNonUniform);
  editor.RequireCapability(spv::CapabilityGroupNonUniformArithmetic);
  const Id subgroup = code.Constant(spv::ScopeSubgroup);
  const Id most = code.Uint(spv::OpGroupNonUniformUMax, {subgroup, spv::GroupOperationReduce, own});
  code.If(code.Bool(spv::OpIEqual, {own, most}), [&] { merge(most); });
}

// An invocation usually adds to one word at most, and gets by with a load for the others.
void EmitEntryMerge(FunctionBuilder& code, const DeviceMemory& table, uint32_t number,
                    const TouchEntry& entry, const Target& target) {
  std::array<Id, 4> quad{};
  for (uint32_t i = 0; i < entry.size(); ++i) {
    const uint32_t word = number * kTouchEntryWords + i;
    if (i % quad.size() == 0) quad = table.LoadQuadAt(word * sizeof(uint32_t));
    const Id known = quad[i % quad.size()];
    const Id own = code.Uint(spv::OpLoad, {entry[i].variable});
    code.If(code.Bool(spv::OpINotEqual, {EmitMerged(code, entry[i].is_mask, known, own), known}), [&] {
      EmitWordMerge(code, table.WordPointer(code.Constant(word)), entry[i].is_mask, own, target);
    });
  }
}

void MergeTouchesAtExit(Editor& editor, const Logger& logger, std::span<const TouchEntry> entries) {
  const MemoryViews views(editor);
  FunctionBuilder code(editor, {});
  const auto at = [&](std::span<const Id> address, const std::function<void(const DeviceMemory&)>& use) {
    code.If(IsAddress(code, address), [&] { use(DeviceMemory(code, views, JoinAddress(code, address))); });
  };
  const auto load_address = [&](const DeviceMemory& memory, size_t offset) {
    return std::array{memory.LoadWord(code.Constant(WordAt(offset))),
                      memory.LoadWord(code.Constant(WordAt(offset) + 1))};
  };
  const auto stage = static_cast<size_t>(editor.entry().stage());
  const Id slot_address = logger.push_block().LoadSlotAddress(code);
  at(code.Components(slot_address, editor.Uint(), 2), [&](const DeviceMemory& slot) {
    at(load_address(slot, offsetof(Slot, touched_address)), [&](const DeviceMemory& directory) {
      at(load_address(directory, stage * sizeof(uint64_t)), [&](const DeviceMemory& table) {
        for (uint32_t i = 0; i < entries.size(); ++i)
          EmitEntryMerge(code, table, i, entries[i], logger.target());
      });
    });
  });
  editor.RunAtExit(code.Finish());
}

FoundAccesses AccessesToMeasure(const Editor& editor) try {
  return FindAccesses(editor.module(), editor.entry());
} catch (const Error&) {
  return {};  // The host fails in the same way, and says that the shader is unchecked.
}

}  // namespace

void RecordTouches(Editor& editor, Logger& logger) {
  FoundAccesses found = AccessesToMeasure(editor);
  const ResourceAccesses summary = SummarizeAccesses(found, editor.entry().stage());
  if (summary.measures.empty()) return;
  const Id one = editor.Constant(1);
  std::vector<TouchEntry> entries{
      TouchEntry{{editor.AddVariable(spv::StorageClassPrivate, editor.Uint(), one)}}};
  for (const Measure& measure : summary.measures) entries.push_back(NewTouchEntry(editor, measure));
  for (const FoundAccess& access : found.accesses) {
    if (access.measure) NoteTouch(editor, access, entries[1 + *access.measure]);
  }
  MergeTouchesAtExit(editor, logger, entries);
  // Only a shader that gains a site is rewritten, and gets a slot. This kind yields no record.
  logger.Declare({{.level = Level::kWarn, .detail = Site::InvocationHeader{}}});
}

}  // namespace shaderlog::spirv
