// A viewer's requests and their replies, as plain values. proto/shaderlog.proto says what each means.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "lib/config/route.h"
#include "lib/record/analysis.h"
#include "lib/record/batch.h"
#include "lib/record/command.h"
#include "lib/record/run.h"

namespace shaderlog::pb {
class Reply;
class Request;
}  // namespace shaderlog::pb

namespace shaderlog::cli {

enum class Order : uint8_t { kTime, kThread };

struct QueryRequest {
  std::vector<FilterTerm> filter;
  Order order = Order::kTime;
  std::optional<uint64_t> last;
  bool count_only = false;
};

struct TailRequest {
  std::vector<FilterTerm> filter;
  uint64_t last = 0;
  std::optional<uint64_t> after;  // If given, `last` is ignored.
  std::string launch;
};

enum class TailControl : uint8_t { kSkip, kFinish };

struct ListRequest {
  enum Kind : uint8_t { kRuns, kDispatches, kDefinitions };
  Kind kind;
  std::vector<FilterTerm> filter;
};

struct DeleteRequest {
  std::vector<FilterTerm> filter;
};

struct SteerRequest {
  std::vector<FilterTerm> runs;
  FilterChange change;
};

struct SettleRequest {
  std::string launch;
};

struct ExportRequest {
  std::vector<FilterTerm> filter;
};

struct ImportRequest {
  int file;  // A descriptor.
};

struct RelayRequest {
  std::optional<Route> route;
  std::string retry, forget, launch;
};

struct StatusRequest {};
struct StopRequest {};

using Request = std::variant<QueryRequest, TailRequest, TailControl, ListRequest, DeleteRequest, SteerRequest,
                             SettleRequest, Question, ExportRequest, ImportRequest, RelayRequest,
                             StatusRequest, StopRequest>;

struct End {};

struct RunDefinitions {
  RunId run;
  DefinitionList list;
};

struct Records {
  RunId run;
  Batch batch;
  std::vector<uint64_t> positions;  // One for each row.
};

struct Count {
  uint64_t records;
};

struct Position {
  uint64_t value;
};

struct Dispatches {
  std::vector<Command> commands;
  std::vector<uint64_t> records;  // One for each command.
};

struct Usage {
  std::vector<uint64_t> commands_by_shader, records_by_site;

  uint64_t CommandsOf(ShaderId shader) const;
  uint64_t RecordsOf(SiteId site) const;
};

struct AnalysisResults {
  std::vector<AnalysisResult> list;
};

struct FilePart {
  std::string bytes;
};

struct DaemonStatus {
  uint32_t pid;
  std::string software, socket, data_dir;
  Timestamp started;
  uint32_t agents, viewers;
  uint64_t runs, records, store_bytes, max_bytes;
  std::string listen, config;
  uint32_t relays;
};

struct RelayStatus {
  std::string address;
  RelayState state{};
  std::string problem;
  uint64_t runs = 0, records = 0, ended_runs = 0, receipts = 0;
  std::map<RunId, uint64_t> server_ids;
};

using Reply = std::variant<End, Run, RunDefinitions, Records, Count, Position, Dispatches, Usage,
                           AnalysisResults, FilePart, DaemonStatus, RelayStatus, Notice>;

void EncodeRequest(const Request& request, pb::Request& message);
// Throws the daemon's error if the message is one, as a UsageError where the request was at fault.
Reply DecodeReply(const pb::Reply& message);

// The filter that selects just these runs.
std::vector<FilterTerm> FilterForRuns(std::span<const Run> runs);

}  // namespace shaderlog::cli
