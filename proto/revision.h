// Revisions of the protocol. Each adds to what a viewer may ask, and changes nothing else. A daemon ignores
// fields that it doesn't know, so a viewer must not send a request of a later revision than the daemon's.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "proto/messages.h"

namespace shaderlog {

constexpr uint32_t kProtocolRevision = 5;

struct Revision {
  uint32_t number = 0;       // The first release has revision 0.
  std::string_view feature;  // What needs it, in the user's words.
};

// These return the lowest revision that has all of the argument.
Revision RevisionFor(std::span<const FilterTerm> filter);
Revision RevisionFor(const Request& request);

}  // namespace shaderlog
