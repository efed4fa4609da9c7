#pragma once

#include <mutex>
#include <set>
#include <string>
#include <string_view>

#include "agent/link/link.h"

namespace shaderlog::agent {

// Tells the user things about a run, once each. Thread-safe.
class Notices {
 public:
  // With `also_print` they go to stderr too, for when no `shaderlog run` is there to show them.
  Notices(Link& link, bool also_print) : link_(link), also_print_(also_print) {}

  void Add(std::string_view kind, std::string_view text);

 private:
  Link& link_;
  const bool also_print_;
  std::mutex mutex_;
  std::set<std::string> given_;
};

}  // namespace shaderlog::agent
