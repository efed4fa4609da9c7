#include "daemon/query/announcer.h"

namespace shaderlog::daemon {

void Announcer::BeforeRecords(RunScan& scan) {
  Told& told = told_[scan.run().id];
  if (!told.introduced) Tell(scan.run(), told);
  if (told.definitions == scan.shared_definitions()) return;
  context_.SendDefinitions(scan.run().id, scan.definitions(),
                           told.definitions ? *told.definitions : Definitions());
  told.definitions = scan.shared_definitions();
}

void Announcer::AfterRecords(std::span<const RunPointer> runs, uint64_t last_run) {
  for (const RunPointer& stored : runs) {
    const Run& run = stored->run;
    const auto [entry, is_first_sight] = told_.try_emplace(run.id, Told{NewsOf(run)});
    const bool is_new = is_first_sight && static_cast<uint64_t>(run.id) > last_old_run_;
    if (is_new || entry->second.news != NewsOf(run)) Tell(run, entry->second);
    if (!stored->running()) told_.erase(entry);
  }
  last_old_run_ = last_run;
}

Announcer::News Announcer::NewsOf(const Run& run) {
  return {run.state, run.notices.size(), run.filter_changes.empty() ? 0 : run.filter_changes.back().request,
          run.lost() + run.counters.lost_text_bytes, run.counters.uncounted_loss};
}

void Announcer::Tell(const Run& run, Told& told) {
  context_.Send(run);
  told.news = NewsOf(run);
  told.introduced = true;
}

}  // namespace shaderlog::daemon
