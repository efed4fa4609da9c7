#pragma once

#include <set>
#include <string>
#include <string_view>

#include "agent/link/link.h"
#include "lib/base/mutex.h"

namespace shaderlog::agent {

// Adds notices to a run, each text once. Thread-safe.
class Notices {
 public:
  // With `also_print` they go to stderr too, for when no `shaderlog run` is there to show them.
  Notices(Link& link, bool also_print) : link_(link), also_print_(also_print) {}

  void Add(std::string_view kind, std::string_view text);

 private:
  Link& link_;
  const bool also_print_;
  Mutex mutex_;
  std::set<std::string> given_ GUARDED_BY(mutex_);
};

}  // namespace shaderlog::agent
