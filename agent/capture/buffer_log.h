#pragma once

#include <functional>
#include <map>

#include "agent/capture/capture.h"
#include "lib/debug_buffer/buffer_decoder.h"

namespace shaderlog::agent {

// The way into a run for messages that no printf wrote: those in a program's own buffers, and the host's. For
// one thread at a time.
class BufferLog {
 public:
  explicit BufferLog(Capture& capture);

  // A shader that stands for unknown ones of that stage.
  ShaderId AnyShader(Stage stage);
  // Sends those of the messages that `write` adds which pass the filter, and counts the loss that it returns.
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
