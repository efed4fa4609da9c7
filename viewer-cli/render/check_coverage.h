#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "lib/client/runs.h"

namespace shaderlog::cli {

// Returns the checks that a run is known to have had, at its start or from a `set`.
std::set<std::string> ChecksOf(const Run& run);

// Says what the checks of some runs looked at, which is what "found nothing" means.
class CheckCoverage {
 public:
  // `contents` must have been listed with no filter but the run.
  void Add(const client::RunContents& contents);

  // Returns the verdict on runs with no finding above info, such as "--check nan found nothing in 2 shaders".
  // `checks` may be empty.
  std::string DescribeClean(std::string_view checks, bool has_info = false) const;
  // Returns lines that name the shaders, the workgroups, and each kind of access that went unchecked.
  std::vector<std::string> Describe() const;

 private:
  void AddShader(const client::RunContents& contents, const Shader& shader, std::span<const Filter> filters);
  std::string DescribeShaders() const;

  using Key = std::pair<uint64_t, std::string>;  // A shader's hash and entry point.

  std::map<Key, std::string> checked_;  // With their names.
  std::set<Key> never_run_, filtered_out_, refused_;
  uint64_t commands_ = 0;
  bool has_suppressed_ = false, is_running_ = false, lacks_records_ = false;
  bool has_earlier_agent_ = false;
  std::set<std::string> capture_filters_, race_scopes_, host_notices_;
  std::map<std::string, std::set<Key>> skipped_;  // By reason.
};

}  // namespace shaderlog::cli
