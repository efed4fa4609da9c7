#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "daemon/query/run_scan.h"
#include "lib/filter/site_follower.h"

namespace shaderlog::daemon {

// Looks out for the shaders that programs load during a tail. It keeps the tail's --site on the same printfs,
// and may tell the viewer.
class ShaderWatch {
 public:
  // `start` lists the runs that are running. The shaders that they have by then aren't news.
  ShaderWatch(QueryContext& context, const Criteria& criteria, const Snapshot& start, bool announces);

  // Takes in what these runs have defined since the last call. A run's shaders become news once it has
  // logged, so that a program that never does goes unmentioned.
  void Update(std::span<const RunPointer> runs);
  // Sends the notices that Update has made.
  void SendNews();
  // Makes the scan select the sites that are followed. Its run must have been through Update as it is.
  void Steer(RunScan& scan) const;
  // Frees the state of those that have ended. `last_run` is the highest id in the store.
  void ForgetEnded(std::span<const RunPointer> runs, uint64_t last_run);

 private:
  struct Watched {
    Reloads reloads;
    SiteFollower follower;
    bool has_moved = false;
  };

  Watched& Watch(RunId run, const Definitions& known);
  void Announce(RunId run, const Definitions& definitions, std::span<const NewSites> additions);

  QueryContext& context_;
  const std::vector<SitePattern>& sites_;
  const bool announces_;
  uint64_t last_old_run_;  // The runs up to this one that aren't watched have ended.
  std::map<RunId, Watched> runs_;
  std::vector<std::string> news_;
};

}  // namespace shaderlog::daemon
