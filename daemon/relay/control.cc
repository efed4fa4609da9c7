#include "daemon/relay/control.h"

#include "shaderlog.pb.h"

namespace shaderlog::daemon {

Route RouteFromProto(const pb::Route& message) {
  return {message.address(), message.token(), message.trusted()};
}

void ControlRelays(Relays& relays, const pb::RelayControl& request, Channel& channel) {
  if (request.has_route()) relays.Use(RouteFromProto(request.route()));
  if (!request.retry().empty()) relays.Retry(request.retry() == "*" ? "" : request.retry());
  if (!request.forget().empty()) relays.Forget(request.forget());
  for (const RelayReport& report : relays.Report(request.launch())) {
    pb::Reply reply;
    pb::RelayStatus& status = *reply.mutable_relay();
    status.set_address(report.address);
    status.set_state(static_cast<uint32_t>(report.link.state));
    status.set_problem(report.link.problem);
    status.set_receipts(report.link.receipts);
    status.set_runs(report.runs);
    status.set_records(report.records);
    status.set_ended_runs(report.ended_runs);
    for (const auto& [local_id, server_id] : report.server_ids) {
      status.add_local_ids(static_cast<uint64_t>(local_id));
      status.add_server_ids(server_id);
    }
    channel.Send(reply);
  }
}

}  // namespace shaderlog::daemon
