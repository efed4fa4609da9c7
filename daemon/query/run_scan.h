#pragma once

#include <cstdint>
#include <vector>

#include "daemon/query/criteria.h"
#include "daemon/query/query_context.h"
#include "daemon/store/run_reader.h"

namespace shaderlog::daemon {

// Applies a request's criteria to one run, block by block. A block that can't be read counts as empty, and
// the viewer gets a notice.
class RunScan {
 public:
  // The scan sees only the records with these positions. The context and the criteria must outlive it.
  RunScan(QueryContext& context, const Criteria& criteria, RunPointer stored, Interval positions = {});

  QueryContext& context() const { return context_; }
  const Criteria& criteria() const { return criteria_; }
  const StoredRun& stored() const { return reader_.stored(); }
  const Run& run() const { return stored().run; }
  const Definitions& definitions() { return *reader_.definitions(); }
  const std::shared_ptr<const Definitions>& shared_definitions() { return reader_.definitions(); }
  // The criteria's filter, with "--dispatch last" and "--frame last" worked out for this run.
  const Filter& filter() const { return filter_; }
  // Replaces that filter's --site.
  void SetSites(std::vector<SitePattern> sites) { filter_.sites = std::move(sites); }

  // These return the blocks that may hold matches, in order of position.
  std::vector<BlockRef> FindRecords();
  std::vector<BlockRef> FindCommands() const;
  // Returns those of the blocks of records that may have some of this frame.
  std::vector<BlockRef> FindRecordsOfFrame(uint64_t frame);
  // Returns those of the blocks of records whose LastKey is in the range, from the highest down.
  std::vector<BlockRef> FindRecords(const KeyRange& last_keys, uint64_t limit = kAbsent);

  // Returns the block's matching rows.
  Selection Select(const BlockRef& block, Detail detail);
  // The same, but it throws instead of sending a notice. Once definitions() has been called, any thread may
  // call it.
  Selection SelectOrThrow(const BlockRef& block, Detail detail);
  // Returns all of the block's commands, matching or not.
  std::vector<Command> ReadCommands(const BlockRef& block);

  // Sends a notice if matches may have been evicted. Call it after finding the blocks, so that no eviction
  // can slip in between.
  void ReportEviction();

 private:
  std::optional<uint64_t> FindLastLoggingFrame();
  std::vector<BlockRef> SearchRecords(BlockSearch search);
  template <typename Read>
  auto ReadOrReport(const BlockRef& block, std::string_view noun, const Read& read) -> decltype(read());

  QueryContext& context_;
  const Criteria& criteria_;
  RunReader reader_;
  Interval positions_;
  Filter filter_;
};

}  // namespace shaderlog::daemon
