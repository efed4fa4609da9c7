#include "daemon/query/query_context.h"

namespace shaderlog::daemon {

void QueryContext::SendRuns(std::span<const RunPointer> runs) {
  for (const RunPointer& stored : runs) Send(stored->run);
}

void QueryContext::SendDefinitions(RunId run, const Definitions& definitions, const Definitions& known) {
  for (DefinitionList& list : definitions.Since(known)) Send(RunDefinitions{run, std::move(list)});
}

void QueryContext::Introduce(const Run& run, const Definitions& definitions) {
  Send(run);
  if (definitions.shaders().empty()) Send(RunDefinitions{run.id});
  SendDefinitions(run.id, definitions, {});
}

void QueryContext::SendNotice(const Notice& notice) {
  const bool is_new = notices_.insert(notice.text).second;
  if (is_new) Send(notice);
}

}  // namespace shaderlog::daemon
