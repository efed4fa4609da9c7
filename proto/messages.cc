#include "proto/messages.h"

#include "lib/base/assert.h"
#include "lib/record/batch_codec.h"
#include "proto/convert.h"
#include "proto/convert_analysis.h"
#include "shaderlog.pb.h"

namespace shaderlog {
namespace {

// ---- Encoding requests ----

void Encode(const QueryRequest& request, pb::Request& message) {
  SHADERLOG_ASSERT(request.order != Order::kPosition);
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
  tail.set_announces_shaders(request.announces_shaders);
}

void Encode(TailControl control, pb::Request& message) {
  message.set_tail_control(static_cast<pb::TailControl>(control));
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

void Encode(const FilterChangeRequest& request, pb::Request& message) {
  EachToProto(request.runs, message.mutable_steer()->mutable_runs());
  ToProto(request.change, message.mutable_steer()->mutable_change());
}

void Encode(const ExportRequest& request, pb::Request& message) {
  EachToProto(request.filter, message.mutable_export_runs()->mutable_filter());
  message.mutable_export_runs()->set_no_modules(request.no_modules);
}

void Encode(const RelayRequest& request, pb::Request& message) {
  pb::RelayControl& control = *message.mutable_relay();
  if (request.route) ToProto(*request.route, control.mutable_route());
  control.set_retry(request.retry);
  control.set_forget(request.forget);
  control.set_launch(request.launch);
  control.set_withhold_modules(request.withhold_modules);
  control.set_send_modules(request.send_modules);
}

void Encode(const SettleRequest& request, pb::Request& message) {
  message.set_settle(request.launch);
  if (!request.end) return;
  pb::LaunchEnd& end = *message.mutable_launch_end();
  end.set_pid(request.end->pid);
  end.set_signal(request.end->signal);
  end.set_interrupted(request.end->interrupted);
}

void Encode(ModuleRequest request, pb::Request& message) { message.set_module(request.hash); }
void Encode(ImportRequest, pb::Request& message) { message.mutable_import_file(); }
void Encode(const Question& question, pb::Request& message) { ToProto(question, message.mutable_analysis()); }
void Encode(StatusRequest, pb::Request& message) { message.mutable_status(); }
void Encode(StopRequest, pb::Request& message) { message.mutable_stop(); }

// ---- Decoding requests ----

SettleRequest DecodeSettle(const pb::Request& message) {
  if (!message.has_launch_end()) return {message.settle()};
  const pb::LaunchEnd& end = message.launch_end();
  return {message.settle(), LaunchEnd{end.pid(), end.signal(), end.interrupted()}};
}

QueryRequest Decode(const pb::Query& message) {
  if (!pb::Query::Order_IsValid(message.order())) Fail<UsageError>("--sort: there is no such order");
  QueryRequest request{.filter = EachFromProto(message.filter()),
                       .order = message.order() == pb::Query::THREAD ? Order::kThread : Order::kTime,
                       .count_only = message.count_only()};
  if (message.has_last()) request.last = message.last();
  return request;
}

TailRequest Decode(const pb::Tail& message) {
  TailRequest request{.filter = EachFromProto(message.filter()),
                      .last = message.last(),
                      .launch = message.launch(),
                      .announces_shaders = message.announces_shaders()};
  if (message.has_after()) request.after = message.after();
  return request;
}

TailControl Decode(pb::TailControl control) {
  if (!pb::TailControl_IsValid(control)) Fail("a tail is running, and takes only SKIP or FINISH");
  return static_cast<TailControl>(control);
}

RelayRequest Decode(const pb::RelayControl& message) {
  RelayRequest request{.retry = message.retry(),
                       .forget = message.forget(),
                       .launch = message.launch(),
                       .withhold_modules = message.withhold_modules(),
                       .send_modules = message.send_modules()};
  if (message.has_route()) request.route = FromProto(message.route());
  return request;
}

// ---- Encoding replies ----

void Encode(const RunDefinitions& definitions, pb::Reply& message) {
  message.mutable_definitions()->set_run(static_cast<uint64_t>(definitions.run));
  ToProto(definitions.list, message.mutable_definitions()->mutable_definitions());
}

void Encode(const Records& records, pb::Reply& message) {
  pb::Records& body = *message.mutable_records();
  body.set_run(static_cast<uint64_t>(records.run));
  EncodeBatch(records.batch, *body.mutable_batch());
  body.mutable_positions()->Add(records.positions.begin(), records.positions.end());
}

void Encode(const Usage& usage, pb::Reply& message) {
  pb::Usage& body = *message.mutable_usage();
  body.set_run(static_cast<uint64_t>(usage.run));
  body.mutable_commands_by_shader()->Add(usage.commands_by_shader.begin(), usage.commands_by_shader.end());
  body.mutable_records_by_site()->Add(usage.records_by_site.begin(), usage.records_by_site.end());
  for (const auto& [shader, names] : usage.pipelines) {
    for (const std::string& name : names) {
      pb::Usage::Pipeline& pipeline = *body.add_pipelines();
      pipeline.set_shader(static_cast<uint32_t>(shader));
      pipeline.set_name(name);
    }
  }
}

void Encode(const AnalysisResults& results, pb::Reply& message) {
  pb::Findings& body = *message.mutable_findings();
  for (const AnalysisResult& result : results.list) ToProto(result, body.add_findings());
}

void Encode(const DaemonStatus& status, pb::Reply& message) {
  pb::Status& body = *message.mutable_status();
  body.set_pid(status.pid);
  body.set_software(status.software);
  body.set_socket(status.socket);
  body.set_data_dir(status.data_dir);
  body.set_started(status.started);
  body.set_agents(status.agents);
  body.set_viewers(status.viewers);
  body.set_runs(status.runs);
  body.set_records(status.records);
  body.set_store_bytes(status.store_bytes);
  body.set_max_bytes(status.max_bytes);
  body.set_listen(status.listen);
  body.set_config(status.config);
  body.set_relays(status.relays);
  body.set_store_problem(status.store_problem);
}

void Encode(const RelayStatus& status, pb::Reply& message) {
  pb::RelayStatus& body = *message.mutable_relay();
  body.set_address(status.address);
  body.set_state(static_cast<uint32_t>(status.state));
  body.set_problem(status.problem);
  body.set_runs(status.runs);
  body.set_records(status.records);
  body.set_ended_runs(status.ended_runs);
  body.set_receipts(status.receipts);
  body.set_withholds_modules(status.withholds_modules);
  for (const auto& [local_id, server_id] : status.server_ids) {
    body.add_local_ids(static_cast<uint64_t>(local_id));
    body.add_server_ids(server_id);
  }
}

void Encode(const StoredModule& module, pb::Reply& message) {
  pb::Module& body = *message.mutable_module();
  body.set_hash(module.hash);
  if (module.code.empty()) {
    body.set_problem(module.problem);
  } else {
    body.mutable_code()->assign(AsBytes(module.code));
  }
}

void Encode(End, pb::Reply& message) { message.mutable_end(); }
void Encode(const Run& run, pb::Reply& message) { ToProto(run, message.mutable_run()); }
void Encode(Count count, pb::Reply& message) { message.set_count(count.records); }
void Encode(Position position, pb::Reply& message) { message.set_position(position.value); }
void Encode(FilePart& part, pb::Reply& message) { message.set_file_part(std::move(part.bytes)); }
void Encode(const Notice& notice, pb::Reply& message) { ToProto(notice, message.mutable_notice()); }

using EmitReply = std::function<void(const pb::Reply&)>;

template <typename Body>
void EmitMessages(Body& body, const EmitReply& emit) {
  pb::Reply message;
  Encode(body, message);
  emit(message);
}

void EmitMessages(Dispatches& dispatches, const EmitReply& emit) {
  SHADERLOG_ASSERT(dispatches.records.size() == dispatches.commands.size());
  std::span<const Command> commands = dispatches.commands;
  while (!commands.empty()) {
    pb::Reply message;
    pb::Dispatches& body = *message.mutable_dispatches();
    body.set_run(static_cast<uint64_t>(dispatches.run));
    const auto first_count = dispatches.records.end() - std::ssize(commands);
    EncodeCommands(commands, *body.mutable_commands());  // It leaves those that don't fit.
    body.mutable_records()->Add(first_count, dispatches.records.end() - std::ssize(commands));
    emit(message);
  }
}

// ---- Decoding replies ----

std::vector<uint64_t> Numbers(const google::protobuf::RepeatedField<uint64_t>& field) {
  return {field.begin(), field.end()};
}

Records Decode(const pb::Records& message) {
  Records records{RunId{message.run()}, DecodeBatch(message.batch()), Numbers(message.positions())};
  if (records.positions.size() != records.batch.size())
    Fail("the daemon sent records without their positions");
  return records;
}

Usage Decode(const pb::Usage& message) {
  Usage usage{Numbers(message.commands_by_shader()), Numbers(message.records_by_site()),
              RunId{message.run()}};
  for (const pb::Usage::Pipeline& pipeline : message.pipelines())
    usage.pipelines[ShaderId{pipeline.shader()}].insert(pipeline.name());
  return usage;
}

Dispatches Decode(const pb::Dispatches& message) {
  Dispatches dispatches{DecodeCommands(message.commands()), Numbers(message.records()), RunId{message.run()}};
  if (dispatches.records.size() != dispatches.commands.size()) {
    Fail("the daemon sent commands without their counts");
  }
  return dispatches;
}

AnalysisResults Decode(const pb::Findings& message) {
  AnalysisResults results;
  for (const pb::Finding& result : message.findings()) results.list.push_back(FromProto(result));
  return results;
}

DaemonStatus Decode(const pb::Status& message) {
  return {message.pid(),     message.software(),    message.socket(),       message.data_dir(),
          message.started(), message.agents(),      message.viewers(),      message.runs(),
          message.records(), message.store_bytes(), message.max_bytes(),    message.listen(),
          message.config(),  message.relays(),      message.store_problem()};
}

RelayStatus Decode(const pb::RelayStatus& message) {
  RelayStatus status{message.address(), kRelayStateNames.FromNumber(message.state()),
                     message.problem(), message.runs(),
                     message.records(), message.ended_runs(),
                     message.receipts()};
  for (int i = 0; i < std::min(message.local_ids_size(), message.server_ids_size()); ++i)
    status.server_ids[RunId{message.local_ids(i)}] = message.server_ids(i);
  status.withholds_modules = message.withholds_modules();
  return status;
}

StoredModule Decode(const pb::Module& message) {
  const auto words = static_cast<uint32_t>(message.code().size() / sizeof(uint32_t));
  return {message.hash(), ByteReader(message.code()).Array<uint32_t>(words), message.problem()};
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

Request DecodeRequest(const pb::Request& message) {
  switch (message.body_case()) {
    case pb::Request::kQuery:
      return Decode(message.query());
    case pb::Request::kTail:
      return Decode(message.tail());
    case pb::Request::kTailControl:
      return Decode(message.tail_control());
    case pb::Request::kListRuns:
      return ListRequest{ListRequest::kRuns, EachFromProto(message.list_runs().filter())};
    case pb::Request::kListDispatches:
      return ListRequest{ListRequest::kDispatches, EachFromProto(message.list_dispatches().filter())};
    case pb::Request::kListDefinitions:
      return ListRequest{ListRequest::kDefinitions, EachFromProto(message.list_definitions().filter())};
    case pb::Request::kStatus:
      return StatusRequest{};
    case pb::Request::kStop:
      return StopRequest{};
    case pb::Request::kSettle:
      return DecodeSettle(message);
    case pb::Request::kDeleteRuns:
      return DeleteRequest{EachFromProto(message.delete_runs().filter())};
    case pb::Request::kSteer:
      return FilterChangeRequest{EachFromProto(message.steer().runs()), FromProto(message.steer().change())};
    case pb::Request::kRelay:
      return Decode(message.relay());
    case pb::Request::kAnalysis:
      return FromProto(message.analysis());
    case pb::Request::kExportRuns:
      return ExportRequest{EachFromProto(message.export_runs().filter()), message.export_runs().no_modules()};
    case pb::Request::kModule:
      return ModuleRequest{message.module()};
    case pb::Request::kImportFile:
      return ImportRequest{-1};
    case pb::Request::BODY_NOT_SET:
      break;
  }
  Fail("this daemon (shaderlog {}) doesn't know that request", SHADERLOG_VERSION);
}

void EncodeReply(Reply reply, const EmitReply& emit) {
  std::visit([&](auto& body) { EmitMessages(body, emit); }, reply);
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
      return Decode(message.usage());
    case pb::Reply::kFindings:
      return Decode(message.findings());
    case pb::Reply::kFilePart:
      return FilePart{message.file_part()};
    case pb::Reply::kModule:
      return Decode(message.module());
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

}  // namespace shaderlog
