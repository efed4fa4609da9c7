// The shader's part of the race check. Each invocation logs only what it touches, and between which barriers,
// fences and atomics. The host compares the invocations, so the driver's schedule can't hide a race, and the
// shader needs no extra workgroup memory.
#include <algorithm>
#include <set>

#include "lib/spirv/buffer_accesses.h"
#include "lib/spirv/probes/access_events.h"
#include "lib/spirv/probes/barrier_exits.h"
#include "lib/spirv/probes/passes.h"
#include "lib/spirv/probes/race_log.h"

namespace shaderlog::spirv {
namespace {

// Each logged access slows a driver's compiler, so a shader gets only so many for its buffers.
constexpr uint32_t kMaxRacedBufferAccesses = 128;
constexpr uint32_t kMaxRacedInputReads = 32;

// A storage buffer's set and binding. All that are reached in any other way count as one.
using RacedBuffer = std::pair<uint32_t, uint32_t>;
constexpr RacedBuffer kUnboundBuffer{~0U, ~0U};

// Returns nothing unless the access reads or writes a storage buffer.
std::optional<RacedBuffer> StorageBufferOf(const Module& module, const Access& access) {
  if (!access.IsRead() && !access.IsWrite()) return std::nullopt;
  const uint32_t storage = module.TypeOf(access.pointer)[1];
  if (storage == spv::StorageClassPhysicalStorageBuffer) return kUnboundBuffer;
  if (storage != spv::StorageClassStorageBuffer && storage != spv::StorageClassUniform) return std::nullopt;
  const Instruction root = module.Definition(PointerPath(module, access.pointer).root);
  if (!IsVariable(root.op()))
    return storage == spv::StorageClassUniform ? std::nullopt : std::optional(kUnboundBuffer);
  if (!IsStorageBuffer(module, root)) return std::nullopt;
  return RacedBuffer(module.Decoration(root[1], spv::DecorationDescriptorSet).value_or(0),
                     module.Decoration(root[1], spv::DecorationBinding).value_or(0));
}

std::set<RacedBuffer> WrittenBuffers(const Editor& editor) {
  std::set<RacedBuffer> written;
  for (const std::span<const Instruction> function : editor.functions()) {
    for (const Instruction instruction : function) {
      try {
        for (const Access& access : AccessesOf(editor.module(), instruction)) {
          if (!access.IsWrite()) continue;
          if (const auto buffer = StorageBufferOf(editor.module(), access)) written.insert(*buffer);
        }
      } catch (const Error&) {
        continue;  // The walk will count it as skipped.
      }
    }
  }
  return written;
}

// Returns the Sync bits for a memory scope and semantics. Those that are specialized count as the strongest.
uint32_t FencesFor(const Module& module, Id scope_id, Id semantics_id) {
  using Sync = SharedAccessEvent::Sync;
  constexpr uint32_t kReleases = uint32_t{spv::MemorySemanticsReleaseMask} |
                                 spv::MemorySemanticsAcquireReleaseMask |
                                 spv::MemorySemanticsSequentiallyConsistentMask;
  const uint32_t scope = module.Constant(scope_id).value_or(spv::ScopeDevice);
  const uint32_t semantics = module.Constant(semantics_id).value_or(~0U);
  if ((semantics & kReleases) == 0 || scope == spv::ScopeSubgroup || scope == spv::ScopeInvocation) return 0;
  uint32_t fences = (semantics & spv::MemorySemanticsWorkgroupMemoryMask) != 0 ? Sync::kWorkgroupFence : 0;
  if ((semantics & spv::MemorySemanticsUniformMemoryMask) != 0)
    fences |= scope == spv::ScopeWorkgroup ? Sync::kBufferFence : Sync::kBufferFence | Sync::kDeviceFence;
  return fences;
}

uint32_t FencesOf(const Module& module, Instruction instruction, std::span<const Access> accesses) {
  const auto from = [&](size_t scope) {
    return FencesFor(module, instruction[scope], instruction[scope + 1]);
  };
  switch (instruction.op()) {
    case spv::OpMemoryBarrier:
      return from(0);
    case spv::OpControlBarrier:
    case spv::OpControlBarrierArriveEXT:
    case spv::OpAtomicStore:
      return from(1);
    default:
      return accesses.size() == 1 && accesses[0].kind == Access::kAtomicWrite && accesses[0].IsExact()
                 ? from(3)
                 : 0;
  }
}

// Returns the fences of a workgroup barrier. One that names no memory is an old compiler's barrier(), which
// drivers take to order workgroup memory.
uint32_t FencesOfBarrier(const Module& module, Instruction barrier) {
  constexpr uint32_t kOtherMemory =
      uint32_t{spv::MemorySemanticsUniformMemoryMask} | spv::MemorySemanticsImageMemoryMask;
  const uint32_t semantics = module.Constant(barrier[2]).value_or(0);
  const bool is_only_for_others =
      (semantics & kOtherMemory) != 0 && (semantics & spv::MemorySemanticsWorkgroupMemoryMask) == 0;
  return FencesOf(module, barrier, {}) | (is_only_for_others ? 0 : SharedAccessEvent::Sync::kWorkgroupFence);
}

bool HasSubgroupBarriers(const Editor& editor) {
  return std::ranges::any_of(editor.functions(), [&](std::span<const Instruction> function) {
    return std::ranges::any_of(function, [&](Instruction instruction) {
      return IsBarrier(editor.module(), instruction, spv::ScopeSubgroup);
    });
  });
}

// Adds the logging of shared-access events to a compute shader.
class RacePass {
 public:
  RacePass(Editor& editor, Logger& logger)
      : editor_(editor),
        module_(editor.module()),
        logger_(logger),
        names_(module_),
        roles_(editor),
        describer_(module_, names_, roles_, logger.built_ins()),
        log_(editor, logger, names_, HasSubgroupBarriers(editor)),
        written_(WrittenBuffers(editor)),
        exits_(FindBarrierExits(editor)) {}

  void Run() {
    Walk(editor_, logger_, "races",
         [&](Instruction instruction, const SourceLines& lines) { Visit(instruction, lines); });
    log_.Finish();
  }

 private:
  void Visit(Instruction instruction, const SourceLines& lines) {
    const bool is_barrier = IsBarrier(module_, instruction, spv::ScopeWorkgroup);
    if (is_barrier) {
      log_.AddSync(FencesOfBarrier(module_, instruction));
      log_.Add({SharedAccessEvent::Kind::kBarrier}, lines.Current(), "a barrier", {});
    }
    log_.FlushBefore(instruction);
    if (is_barrier || IsBarrier(module_, instruction, spv::ScopeSubgroup))
      log_.CountBarrier(instruction, is_barrier);
    if (const auto exit = exits_.find(instruction.words().data()); exit != exits_.end())
      log_.MarkExit(instruction, lines.Current(), fmt::format("block %{}", exit->second));
    if (is_barrier || instruction.op() == spv::OpFunctionCall) return;

    const std::vector<Access> accesses = AccessesOf(module_, instruction);
    log_.AddSync(FencesOf(module_, instruction, accesses));
    if (instruction.op() == spv::OpControlBarrierArriveEXT) Fail("accesses between an arrive and its wait");
    if (instruction.op() == spv::OpImageWrite) Fail("writes to images");
    for (const Access& access : accesses) VisitAccess(instruction, access, lines);
  }

  // What an access signals counts from before it, and what it observes from after it.
  void VisitAccess(Instruction instruction, const Access& access, const SourceLines& lines) {
    const uint32_t sync = access.IsRead() || access.IsWrite() ? roles_.SyncOf(instruction, access) : 0;
    log_.AddSync(sync & SharedAccessEvent::Sync::kSignal);
    try {
      AddAccess(instruction, access, lines);
    } catch (const Error& error) {
      logger_.Skip(fmt::format("races: {}", error.what()));
    }
    log_.AddSync(sync & SharedAccessEvent::Sync::kObserve);
  }

  void AddAccess(Instruction instruction, const Access& access, const SourceLines& lines) {
    bool is_input = false;
    if (module_.TypeOf(access.pointer)[1] != spv::StorageClassWorkgroup) {
      const std::optional<RacedBuffer> buffer = StorageBufferOf(module_, access);
      if (!buffer || written_.empty()) return;
      is_input = !written_.contains(*buffer);
      if (is_input && ++input_reads_ > kMaxRacedInputReads)
        Fail("reads of read-only buffers past a shader's first {}", kMaxRacedInputReads);
      if (!is_input && ++buffer_accesses_ > kMaxRacedBufferAccesses)
        Fail("accesses to written buffers past a shader's first {}", kMaxRacedBufferAccesses);
    }
    AccessEvent described = describer_.Describe(log_.code(), instruction, access);
    described.event.is_input = is_input;
    log_.Add(std::move(described.event), lines.Current(), names_.OfInstruction(instruction),
             described.arguments);
  }

  Editor& editor_;
  const Module& module_;
  Logger& logger_;
  const Names names_;
  const AccessRoles roles_;
  const AccessDescriber describer_;
  RaceLog log_;
  const std::set<RacedBuffer> written_;
  const std::map<const uint32_t*, Id> exits_;
  uint32_t buffer_accesses_ = 0, input_reads_ = 0;
};

void SkipRacesOfOtherStages(Editor& editor, Logger& logger) {
  const Module& module = editor.module();
  Walk(editor, logger, "races", [&](Instruction instruction, const SourceLines& /*lines*/) {
    if (instruction.op() == spv::OpImageWrite) Fail("writes to images");
    for (const Access& access : AccessesOf(module, instruction)) {
      if (module.TypeOf(access.pointer)[1] == spv::StorageClassWorkgroup &&
          instruction.op() != spv::OpFunctionCall)
        Fail("task and mesh workgroups can't be told apart by their ids");
      if (access.kind == Access::kWrite && StorageBufferOf(module, access))
        Fail("writes to buffers outside compute shaders");
    }
  });
}

}  // namespace

void CheckRaces(Editor& editor, Logger& logger) {
  if (editor.entry().stage() != Stage::kCompute) return SkipRacesOfOtherStages(editor, logger);
  RacePass(editor, logger).Run();
}

}  // namespace shaderlog::spirv
