#pragma once

#include "lib/spirv/packet_writer.h"

namespace shaderlog::spirv {

// Takes the place of Editor::Finish, for lavapipe. That driver inlines every call, and its compile time grows
// with the square of a shader's memory accesses. So each site of a batch (write_batches.h) only keeps its
// operands in private variables, and a loop at the batch's end passes them to one copy of the writer. The
// packets and their order stay the same.
//
// It works on the finished code of all the passes. The editor can't be used afterwards.
Words FinishWithSharedWriters(Editor& editor, const PacketWriter& writer);

}  // namespace shaderlog::spirv
