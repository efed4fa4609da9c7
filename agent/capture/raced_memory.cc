#include "agent/capture/raced_memory.h"

#include "lib/record/shared_access_event.h"

namespace shaderlog::agent {

RacedMemory::RacedMemory(const RacedMemory* known, std::span<const Site> sites) {
  if (known != nullptr) *this = *known;
  for (const Site& site : sites) {
    const SharedAccessEvent* event = site.event();
    if (event == nullptr) continue;
    if (event->memory == SharedAccessEvent::Memory::kDescriptor) {
      bindings[{event->set, event->binding}] = {event->has_high_word, event->is_input};
    } else if (event->memory == SharedAccessEvent::Memory::kAddress) {
      by_address = Buffer{.is_input = event->is_input};
    } else {
      has_workgroup_events |= event->IsAccess() || event->kind == SharedAccessEvent::Kind::kBarrier;
    }
  }
}

}  // namespace shaderlog::agent
