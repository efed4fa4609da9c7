#pragma once

#include <memory>
#include <string>
#include <vector>

#include "agent/layer/dispatch/instance.h"
#include "agent/layer/validation_compat/command_objects.h"
#include "lib/record/batch.h"

namespace shaderlog::agent {

// Records, with all that is needed to make messages of them later.
struct MessageBatch {
  Batch batch;
  Definitions definitions;
  std::vector<std::shared_ptr<const NamedObjects>> objects;  // By section. Null where they aren't known.
};

// Gives messages to the program in the validation layer's form: on stdout, or else through its debug-utils
// messengers and debug-report callbacks. Thread-safe.
class MessageSender {
 public:
  explicit MessageSender(const Instance& instance);

  void Send(const MessageBatch& messages) const;
  // Says that messages are missing, and why. It opens with the words that the validation layer uses.
  void SendLoss(std::string_view reason) const;

 private:
  const Instance& instance_;
  const bool to_stdout_;
  const bool verbose_;
};

}  // namespace shaderlog::agent
