#include "lib/spirv/probes/trace_batcher.h"

#include "lib/spirv/pointers.h"
#include "lib/spirv/printf_pass.h"

namespace shaderlog::spirv {
namespace {

bool Interrupts(const Module& module, Instruction instruction) {
  switch (instruction.op()) {
    case spv::OpSelectionMerge:
    case spv::OpLoopMerge:
    case spv::OpBranch:
    case spv::OpBranchConditional:
    case spv::OpSwitch:
    case spv::OpReturn:
    case spv::OpReturnValue:
    case spv::OpUnreachable:
    case spv::OpFunctionCall:
    case spv::OpControlBarrier:
    case spv::OpControlBarrierWaitEXT:
    case spv::OpReportIntersectionKHR:
      return true;
    default:
      return EndsInvocation(instruction.op()) || CallsShader(instruction.op()) ||
             IsPrintf(module, instruction);
  }
}

// Returns whether code may be inserted before this opcode. Phis and variables must lead their block, and
// lines and extended instructions may come among them.
bool MayFollowCode(spv::Op op) {
  return op != spv::OpPhi && !IsVariable(op) && op != spv::OpLine && op != spv::OpNoLine &&
         op != spv::OpExtInst;
}

}  // namespace

bool CallsShader(spv::Op op) {
  switch (op) {
    case spv::OpTraceRayKHR:
    case spv::OpTraceNV:
    case spv::OpTraceMotionNV:
    case spv::OpTraceRayMotionNV:
    case spv::OpExecuteCallableKHR:
    case spv::OpExecuteCallableNV:
    case spv::OpHitObjectTraceRayEXT:
    case spv::OpHitObjectTraceRayNV:
    case spv::OpHitObjectTraceRayMotionEXT:
    case spv::OpHitObjectTraceRayMotionNV:
    case spv::OpHitObjectExecuteShaderEXT:
    case spv::OpHitObjectExecuteShaderNV:
    case spv::OpHitObjectReorderExecuteShaderEXT:
    case spv::OpHitObjectTraceReorderExecuteEXT:
    case spv::OpHitObjectTraceMotionReorderExecuteEXT:
      return true;
    default:
      return false;
  }
}

bool StartsOrEndsBody(spv::Op op) { return op == spv::OpLabel || op == spv::OpFunctionEnd; }

bool MustFlushBefore(const Module& module, Instruction instruction, const Logger& logger, size_t records,
                     size_t words) {
  constexpr size_t kFewRecords = 4;
  const bool is_nearly_full =
      records + kFewRecords >= kMaxSitesInPacket || words * 4 >= logger.max_argument_words() * 3;
  return Interrupts(module, instruction) || (is_nearly_full && MayFollowCode(instruction.op()));
}

void TraceBatcher::Add(Site site, std::vector<Id> arguments) {
  words_ += arguments.size();
  records_.push_back({std::move(site), std::move(arguments)});
}

void TraceBatcher::FlushBefore(Instruction instruction) {
  if (StartsOrEndsBody(instruction.op())) {
    code_.Take();
    words_ = 0;
    if (!empty()) logger_.Skip("a block ends in a way that isn't known");
    records_.clear();
  } else if (!empty() && MustFlushBefore(editor_.module(), instruction, logger_, records_.size(), words_)) {
    editor_.InsertBefore(instruction, Flush());
  }
}

Words TraceBatcher::Flush() {
  if (compact_writer_ == nullptr) {
    compact_writer_ = &logger_.NewCompactWriter(Level::kTrace);
    (compact_writer_->*open_)();
  }
  for (auto next = records_.begin(); next != records_.end();) {
    std::vector<Site> sites;
    std::vector<Id> arguments;
    do {
      sites.push_back(std::move(next->site));
      arguments.insert(arguments.end(), next->arguments.begin(), next->arguments.end());
      ++next;
    } while (next != records_.end() && sites.size() < kMaxSitesInPacket &&
             arguments.size() + next->arguments.size() <= logger_.max_argument_words());
    const auto count = static_cast<uint32_t>(sites.size());
    const uint32_t key = logger_.Declare(std::move(sites));
    compact_writer_->EmitPacket(code_, code_.Constant(key), count, arguments);
  }
  records_.clear();
  words_ = 0;
  return code_.Take();
}

}  // namespace shaderlog::spirv
