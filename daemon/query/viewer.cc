#include "daemon/query/viewer.h"

#include "lib/record/batch_codec.h"
#include "proto/convert.h"
#include "proto/convert_analysis.h"
#include "shaderlog.pb.h"

namespace shaderlog::daemon {

void Viewer::SendRun(const Run& run) {
  pb::Reply reply;
  ToProto(run, reply.mutable_run());
  channel_.Send(reply);
}

void Viewer::SendDefinitions(RunId run, const Definitions& definitions, const Definitions& known) {
  for (const DefinitionList& list : definitions.Since(known)) SendDefinitionList(run, list);
}

void Viewer::Introduce(const Run& run, const Definitions& definitions) {
  SendRun(run);
  if (definitions.shaders().empty()) SendDefinitionList(run.id, {});
  SendDefinitions(run.id, definitions, {});
}

void Viewer::SendDefinitionList(RunId run, const DefinitionList& list) {
  pb::Reply reply;
  reply.mutable_definitions()->set_run(static_cast<uint64_t>(run));
  ToProto(list, reply.mutable_definitions()->mutable_definitions());
  channel_.Send(reply);
}

void Viewer::SendRecords(RunId run, const Batch& batch, std::span<const uint64_t> positions) {
  pb::Reply reply;
  pb::Records& records = *reply.mutable_records();
  records.set_run(static_cast<uint64_t>(run));
  EncodeBatch(batch, *records.mutable_batch());
  records.mutable_positions()->Add(positions.begin(), positions.end());
  channel_.Send(reply);
}

void Viewer::SendCount(uint64_t count) {
  pb::Reply reply;
  reply.set_count(count);
  channel_.Send(reply);
}

void Viewer::SendPosition(uint64_t position) {
  pb::Reply reply;
  reply.set_position(position);
  channel_.Send(reply);
}

void Viewer::SendDispatches(RunId run, std::span<const Command> commands, std::span<const uint64_t> records) {
  while (!commands.empty()) {
    pb::Reply reply;
    pb::Dispatches& dispatches = *reply.mutable_dispatches();
    dispatches.set_run(static_cast<uint64_t>(run));
    EncodeCommands(commands, *dispatches.mutable_commands());
    const auto counts = records.first(records.size() - commands.size());
    dispatches.mutable_records()->Add(counts.begin(), counts.end());
    records = records.subspan(counts.size());
    channel_.Send(reply);
  }
}

void Viewer::SendUsage(RunId run, std::span<const uint64_t> commands_by_shader,
                       std::span<const uint64_t> records_by_site) {
  pb::Reply reply;
  pb::Usage& usage = *reply.mutable_usage();
  usage.set_run(static_cast<uint64_t>(run));
  usage.mutable_commands_by_shader()->Add(commands_by_shader.begin(), commands_by_shader.end());
  usage.mutable_records_by_site()->Add(records_by_site.begin(), records_by_site.end());
  channel_.Send(reply);
}

void Viewer::SendResults(std::span<const AnalysisResult> findings) {
  pb::Reply reply;
  for (const AnalysisResult& finding : findings) ToProto(finding, reply.mutable_findings()->add_findings());
  channel_.Send(reply);
}

void Viewer::SendFileBytes(std::string_view bytes) {
  pb::Reply reply;
  reply.mutable_file_part()->assign(bytes);
  channel_.Send(reply);
}

void Viewer::SendEnd() {
  pb::Reply reply;
  reply.mutable_end();
  channel_.Send(reply);
}

void Viewer::SendNotice(const Notice& notice) {
  if (!notices_.insert(notice.text).second) return;
  pb::Reply reply;
  ToProto(notice, reply.mutable_notice());
  channel_.Send(reply);
}

void Viewer::CheckStillThere() const {
  if (channel_.PeerHungUp()) throw Disconnected();
}

std::optional<TailControl> Viewer::ReceiveControl(Clock::time_point deadline, int wake) {
  pb::Request request;
  if (!channel_.Receive(request, deadline, wake)) return std::nullopt;
  if (!request.has_tail_control() || !pb::TailControl_IsValid(request.tail_control())) {
    Fail("a tail is running, and takes only SKIP or FINISH");
  }
  return request.tail_control() == pb::SKIP ? TailControl::kSkip : TailControl::kFinish;
}

}  // namespace shaderlog::daemon
