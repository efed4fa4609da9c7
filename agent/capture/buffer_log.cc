#include "agent/capture/buffer_log.h"

#include "lib/filter/selection.h"

namespace shaderlog::agent {

BufferLog::BufferLog(Capture& capture)
    : capture_(capture),
      batcher_([this](Site site) { return capture_.shaders().DefineSite(std::move(site)); },
               [this](Batch batch) { Deliver(std::move(batch)); }) {}

ShaderId BufferLog::AnyShader(Stage stage) {
  const auto known = any_shaders_.find(stage);
  if (known != any_shaders_.end()) return known->second;
  const ShaderId shader = capture_.shaders().DefineUnknownShader(stage);
  any_shaders_[stage] = shader;
  return shader;
}

void BufferLog::Send(const Filter& filter, Provenance provenance,
                     const std::function<BufferLoss(MessageBatcher&)>& write) {
  filter_ = &filter;
  // What the filter would have dropped anyway isn't lost.
  const bool is_wanted = MatchesOrigin(filter, provenance.origin);
  batcher_.From(std::move(provenance));
  BufferLoss loss;
  try {
    loss = write(batcher_);
  } catch (const Error&) {
    batcher_.Flush();
    throw;
  }
  batcher_.Flush();
  if (is_wanted && (loss.entries != 0 || loss.text_bytes != 0))
    capture_.counters().CountOverflow(loss.entries, loss.text_bytes);
  capture_.link().Flush();
}

void BufferLog::Deliver(Batch batch) {
  capture_.shaders().Refresh(definitions_, definitions_version_);
  const std::vector<Row> rows = SelectRows(*filter_, definitions_, batch);
  if (rows.empty()) return;
  if (rows.size() != batch.size()) {
    BatchBuilder selected;
    selected.AppendRows(RowIndex(batch), rows);
    batch = selected.Take();
  }
  SortByInvocation(batch);
  if (!capture_.link().SendRecords(EncodeBody(batch), [](uint64_t) {}))
    capture_.counters().CountDropped(batch.size());
  capture_.link().Flush();
}

}  // namespace shaderlog::agent
