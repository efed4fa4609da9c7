// Finds the calls of packet writers that can wait for one another, so that one call can do for them all.
//
// A batch covers code that has no loop and no interruption (interruptions.h). It covers whole selections, so
// lanes that run in lockstep enter it together and leave it together. Nothing can then happen between a write
// and the batch's end that would lose the record, or show that it came late.
#pragma once

#include <deque>
#include <optional>
#include <vector>

#include "lib/spirv/entry_point.h"
#include "lib/spirv/target.h"
#include "lib/spirv/writer_family.h"

namespace shaderlog::spirv {

// One call of a writer.
struct Write {
  std::span<const Id> operands() const { return call.From(3); }
  size_t words() const { return operands().size() - family->leading_parameters; }

  Instruction call;
  const WriterFamily* family = nullptr;
};

struct WriteBatch {
  // A call of a writer, or of a function that leaves a batch to its caller.
  struct Member {
    Instruction call;
    std::optional<size_t> callee_batch;  // It comes earlier in the list of batches.
  };

  std::vector<Member> members;  // In an order in which they may run.
  std::vector<Write> writes;    // Those of all the members, in the same order.
  // The instruction that the writes must precede. A batch that its function leaves to the caller has none.
  std::optional<Instruction> end;
  // Whether the batch is to share its writers. It is the same for a batch and for its members' batches.
  bool is_shared = false;
};

// Returns the batches of a module that has been instrumented with these families. Sharing adds loops, so
// nothing is shared if an invocation's loops might then take more than the driver's rounds in all.
std::vector<WriteBatch> FindWriteBatches(const Module& module, EntryPoint entry,
                                         const std::deque<WriterFamily>& families, const Target& target);

}  // namespace shaderlog::spirv
