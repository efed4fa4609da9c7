// Applies a request's criteria to one run. A block that can't be read counts as empty, and the viewer is
// told.
#pragma once

#include <cstdint>
#include <vector>

#include "daemon/query/criteria.h"
#include "daemon/query/viewer.h"
#include "daemon/store/run_reader.h"

namespace shaderlog::daemon {

// What all the work for one request shares.
struct QueryContext {
  const Store& store;
  const Criteria& criteria;
  Viewer& viewer;
};

class RunScan {
 public:
  // Sees only the records with these positions.
  RunScan(const QueryContext& inquiry, RunPointer stored, Interval positions = {});

  const StoredRun& stored() const { return reader_.stored(); }
  const Run& run() const { return stored().run; }
  const Definitions& definitions() { return *reader_.definitions(); }
  const std::shared_ptr<const Definitions>& shared_definitions() { return reader_.definitions(); }
  // With "--dispatch last" worked out.
  const Filter& filter() const { return filter_; }

  // The blocks that may hold matches, in order of position.
  std::vector<BlockRef> FindRecords();
  std::vector<BlockRef> FindCommands() const;

  Selection Select(const BlockRef& block, Detail detail);
  // The same, but it tells the viewer nothing. Any thread may call it once `definitions` has been.
  Selection SelectOrThrow(const BlockRef& block, Detail detail);
  void CheckViewerIsThere() const { context_.viewer.CheckStillThere(); }
  std::vector<Command> ReadCommands(const BlockRef& block);

  // Tells the viewer if matches may have been evicted. Call it after finding blocks, so none slips between.
  void ReportEviction();

 private:
  template <typename Read>
  auto ReadOrReport(const BlockRef& block, std::string_view noun, const Read& read) -> decltype(read());

  const QueryContext& context_;
  RunReader reader_;
  Interval positions_;
  Filter filter_;
};

}  // namespace shaderlog::daemon
