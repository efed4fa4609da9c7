#pragma once

#include <functional>
#include <map>

#include "agent/capture/capture.h"
#include "lib/debug_buffer/buffer_decoder.h"

namespace shaderlog::agent {

// Adds records to a run that no printf wrote: the entries of the program's debug buffers, and messages from
// the host. For one thread at a time.
class BufferLog {
 public:
  explicit BufferLog(Capture& capture);

  // Returns a shader that stands for any unknown shader of that stage.
  ShaderId AnyShader(Stage stage);
  // Calls `write`, and sends those of its messages that pass the filter. The loss that it returns is counted.
  void Send(const Filter& filter, Provenance provenance,
            const std::function<BufferLoss(MessageBatcher&)>& write);

 private:
  void Deliver(Batch batch);

  Capture& capture_;
  std::map<Stage, ShaderId> any_shaders_;
  MessageBatcher batcher_;
  const Filter* filter_ = nullptr;  // During Send.
  Definitions definitions_;
  uint64_t definitions_version_ = 0;
};

}  // namespace shaderlog::agent
