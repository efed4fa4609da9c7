// A viewer's requests and the daemon's replies, as plain values. Both ends of a connection use these same
// structs. proto/shaderlog.proto says what each one means, and which replies each request gets.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <span>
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

namespace shaderlog {

// ---- Requests ----

enum class Order : uint8_t {
  kTime,
  kThread,
  kPosition,  // The order of commit, which tails use. A query can't ask for it.
};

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
  bool announces_shaders = false;
};

// The numbers are the protocol's. kSkipKeeping passes over all but errors and the last kLinesAfterSkip
// matches.
enum class TailControl : uint8_t { kSkip, kFinish, kSkipKeeping };
constexpr size_t kLinesAfterSkip = 20;

struct ListRequest {
  enum Kind : uint8_t { kRuns, kDispatches, kDefinitions };
  Kind kind;
  std::vector<FilterTerm> filter;
};

struct DeleteRequest {
  std::vector<FilterTerm> filter;
};

struct FilterChangeRequest {
  std::vector<FilterTerm> runs;
  FilterChange change;
};

// The signals that a launcher saw.
struct LaunchEnd {
  uint32_t pid = 0;
  uint32_t signal = 0;        // The one that killed that process, or 0.
  Timestamp interrupted = 0;  // When a terminal last sent SIGINT to all the launch's processes, or 0.
};

struct SettleRequest {
  std::string launch;
  std::optional<LaunchEnd> end;
};

struct ExportRequest {
  std::vector<FilterTerm> filter;
  bool no_modules = false;
};

struct ModuleRequest {
  uint64_t hash;
};

struct ImportRequest {
  // The descriptor travels beside the message, so a decoded request has -1.
  int file;
};

struct RelayRequest {
  std::optional<Route> route;
  std::string retry, forget, launch;
  std::string withhold_modules, send_modules;
};

struct StatusRequest {};
struct StopRequest {};

using Request = std::variant<QueryRequest, TailRequest, TailControl, ListRequest, DeleteRequest,
                             FilterChangeRequest, SettleRequest, Question, ExportRequest, ImportRequest,
                             RelayRequest, StatusRequest, StopRequest, ModuleRequest>;

// ---- Replies ----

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
  RunId run{};
};

struct Usage {
  std::vector<uint64_t> commands_by_shader, records_by_site;
  RunId run{};
  std::map<ShaderId, std::set<std::string>> pipelines;  // Some of the debug names of those that ran it.

  uint64_t CommandsOf(ShaderId shader) const;
  uint64_t RecordsOf(SiteId site) const;
};

struct AnalysisResults {
  std::vector<AnalysisResult> list;
};

struct FilePart {
  std::string bytes;
};

struct StoredModule {
  uint64_t hash = 0;
  std::vector<uint32_t> code;  // Empty if there is a problem.
  std::string problem;         // Why there is no code, as in "it is damaged on disk".
};

struct DaemonStatus {
  uint32_t pid;
  std::string software, socket, data_dir;
  Timestamp started;
  uint32_t agents, viewers;
  uint64_t runs, records, store_bytes, max_bytes;
  std::string listen, config;
  uint32_t relays;
  std::string store_problem;
};

struct RelayStatus {
  std::string address;
  RelayState state{};
  std::string problem;
  uint64_t runs = 0, records = 0, ended_runs = 0, receipts = 0;
  std::map<RunId, uint64_t> server_ids;
  bool withholds_modules = false;
};

using Reply = std::variant<End, Run, RunDefinitions, Records, Count, Position, Dispatches, Usage,
                           AnalysisResults, FilePart, DaemonStatus, RelayStatus, Notice, StoredModule>;

// ---- The viewer's end ----

void EncodeRequest(const Request& request, pb::Request& message);
// If the message is an error, throws it: as a UsageError if the request was at fault, else as an Error.
Reply DecodeReply(const pb::Reply& message);

// The filter that selects just these runs.
std::vector<FilterTerm> FilterForRuns(std::span<const Run> runs);

// ---- The daemon's end ----

// Throws if the message is malformed, or is a request that this version doesn't know.
Request DecodeRequest(const pb::Request& message);
// Calls `emit` with each message that the reply makes. Dispatches make as many as their commands fill, which
// may be none. Every other reply makes one.
void EncodeReply(Reply reply, const std::function<void(const pb::Reply&)>& emit);

}  // namespace shaderlog
