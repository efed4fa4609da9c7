#include "proto/messages.h"

#include "lib/record/batch_codec.h"
#include "proto/convert.h"
#include "proto/convert_analysis.h"
#include "shaderlog.pb.h"

namespace shaderlog::cli {
namespace {

void Encode(const QueryRequest& request, pb::Request& message) {
  pb::Query& query = *message.mutable_query();
  EachToProto(request.filter, query.mutable_filter());
  query.set_order(request.order == Order::kThread ? pb::Query::THREAD : pb::Query::TIME);
  if (request.last) query.set_last(*request.last);
  query.set_count_only(request.count_only);
}

void Encode(const TailRequest& request, pb::Request& message) {
  pb::Tail& tail = *message.mutable_tail();
  EachToProto(request.filter, tail.mutable_filter());
  if (request.after) {
    tail.set_after(*request.after);
  } else {
    tail.set_last(request.last);
  }
  tail.set_launch(request.launch);
}

void Encode(TailControl control, pb::Request& message) {
  message.set_tail_control(control == TailControl::kSkip ? pb::SKIP : pb::FINISH);
}

void Encode(const ListRequest& request, pb::Request& message) {
  pb::Listing* listing = request.kind == ListRequest::kRuns         ? message.mutable_list_runs()
                         : request.kind == ListRequest::kDispatches ? message.mutable_list_dispatches()
                                                                    : message.mutable_list_definitions();
  EachToProto(request.filter, listing->mutable_filter());
}

void Encode(const DeleteRequest& request, pb::Request& message) {
  EachToProto(request.filter, message.mutable_delete_runs()->mutable_filter());
}

void Encode(const SteerRequest& request, pb::Request& message) {
  EachToProto(request.runs, message.mutable_steer()->mutable_runs());
  ToProto(request.change, message.mutable_steer()->mutable_change());
}

void Encode(const ExportRequest& request, pb::Request& message) {
  EachToProto(request.filter, message.mutable_export_runs()->mutable_filter());
}

void Encode(const RelayRequest& request, pb::Request& message) {
  pb::RelayControl& control = *message.mutable_relay();
  if (request.route) {
    control.mutable_route()->set_address(request.route->address);
    control.mutable_route()->set_token(request.route->token);
    control.mutable_route()->set_trusted(request.route->trusted);
  }
  control.set_retry(request.retry);
  control.set_forget(request.forget);
  control.set_launch(request.launch);
}

void Encode(ImportRequest, pb::Request& message) { message.mutable_import_file(); }
void Encode(const Question& question, pb::Request& message) { ToProto(question, message.mutable_analysis()); }
void Encode(const SettleRequest& request, pb::Request& message) { message.set_settle(request.launch); }
void Encode(StatusRequest, pb::Request& message) { message.mutable_status(); }
void Encode(StopRequest, pb::Request& message) { message.mutable_stop(); }

std::vector<uint64_t> Numbers(const google::protobuf::RepeatedField<uint64_t>& field) {
  return {field.begin(), field.end()};
}

Records Decode(const pb::Records& message) {
  Records records{RunId{message.run()}, DecodeBatch(message.batch()), Numbers(message.positions())};
  if (records.positions.size() != records.batch.size())
    Fail("the daemon sent records without their positions");
  return records;
}

Dispatches Decode(const pb::Dispatches& message) {
  Dispatches dispatches{DecodeCommands(message.commands()), Numbers(message.records())};
  if (dispatches.records.size() != dispatches.commands.size()) {
    Fail("the daemon sent commands without their counts");
  }
  return dispatches;
}

AnalysisResults Decode(const pb::Findings& message) {
  AnalysisResults findings;
  for (const pb::Finding& finding : message.findings()) findings.list.push_back(FromProto(finding));
  return findings;
}

DaemonStatus Decode(const pb::Status& message) {
  return {message.pid(),     message.software(),    message.socket(),    message.data_dir(),
          message.started(), message.agents(),      message.viewers(),   message.runs(),
          message.records(), message.store_bytes(), message.max_bytes(), message.listen(),
          message.config(),  message.relays()};
}

RelayStatus Decode(const pb::RelayStatus& message) {
  RelayStatus status{message.address(), kRelayStateNames.FromNumber(message.state()),
                     message.problem(), message.runs(),
                     message.records(), message.ended_runs(),
                     message.receipts()};
  for (int i = 0; i < std::min(message.local_ids_size(), message.server_ids_size()); ++i)
    status.server_ids[RunId{message.local_ids(i)}] = message.server_ids(i);
  return status;
}

template <typename Id>
uint64_t CountOf(const std::vector<uint64_t>& counts, Id id) {
  const size_t index = static_cast<size_t>(id) - 1;
  return index < counts.size() ? counts[index] : 0;
}

}  // namespace

uint64_t Usage::CommandsOf(ShaderId shader) const { return CountOf(commands_by_shader, shader); }
uint64_t Usage::RecordsOf(SiteId site) const { return CountOf(records_by_site, site); }

void EncodeRequest(const Request& request, pb::Request& message) {
  std::visit([&](const auto& body) { Encode(body, message); }, request);
}

Reply DecodeReply(const pb::Reply& message) {
  switch (message.body_case()) {
    case pb::Reply::kError:
      if (message.error().kind() == pb::Error::BAD_REQUEST) throw UsageError(message.error().text());
      throw Error(message.error().text());
    case pb::Reply::kEnd:
      return End{};
    case pb::Reply::kRun:
      return FromProto(message.run());
    case pb::Reply::kDefinitions:
      return RunDefinitions{RunId{message.definitions().run()},
                            FromProto(message.definitions().definitions())};
    case pb::Reply::kRecords:
      return Decode(message.records());
    case pb::Reply::kCount:
      return Count{message.count()};
    case pb::Reply::kPosition:
      return Position{message.position()};
    case pb::Reply::kDispatches:
      return Decode(message.dispatches());
    case pb::Reply::kUsage:
      return Usage{Numbers(message.usage().commands_by_shader()), Numbers(message.usage().records_by_site())};
    case pb::Reply::kFindings:
      return Decode(message.findings());
    case pb::Reply::kFilePart:
      return FilePart{message.file_part()};
    case pb::Reply::kStatus:
      return Decode(message.status());
    case pb::Reply::kRelay:
      return Decode(message.relay());
    case pb::Reply::kNotice:
      return FromProto(message.notice());
    default:
      Fail("the daemon sent a reply that isn't meant for a viewer");
  }
}

std::vector<FilterTerm> FilterForRuns(std::span<const Run> runs) {
  std::vector<FilterTerm> terms;
  for (const Run& run : runs) terms.push_back({"run", std::to_string(static_cast<uint64_t>(run.id))});
  return terms;
}

}  // namespace shaderlog::cli
