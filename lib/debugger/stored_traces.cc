#include "lib/debugger/stored_traces.h"

#include <algorithm>
#include <set>
#include <tuple>

#include "lib/client/modules.h"
#include "lib/client/traces.h"
#include "lib/filter/selection.h"

namespace shaderlog::debugger {
namespace {

constexpr size_t kMaxNamedInFilter = 512, kMaxMessages = 1 << 20;

// Tells one invocation's records from another's.
struct TraceKey {
  std::optional<uint64_t> dispatch;
  ShaderId shader{};
  uint64_t invocation = 0;
  std::vector<uint32_t> extra_ids;

  bool operator==(const TraceKey&) const = default;
  bool operator<(const TraceKey& other) const {
    return std::tie(dispatch, shader, invocation, extra_ids) <
           std::tie(other.dispatch, other.shader, other.invocation, other.extra_ids);
  }
};

void SetKey(TraceKey& key, const client::TracedStep& record) {
  key.dispatch = record.section.origin.dispatch;
  key.shader = record.site.shader;
  key.invocation = record.invocation;
  key.extra_ids.assign(record.extra_ids.begin(), record.extra_ids.end());
  key.extra_ids.insert(key.extra_ids.end(), record.fragment_fields.begin(), record.fragment_fields.end());
}

void AddTerms(std::vector<FilterTerm>& filter, const std::string& name, const std::set<std::string>& values) {
  if (values.size() > kMaxNamedInFilter || values.contains("")) return;
  for (const std::string& value : values) filter.push_back({name, value});
}

std::string DispatchOf(const Trace& trace) {
  return trace.invocation.dispatch ? std::to_string(*trace.invocation.dispatch) : "";
}

class Loader {
 public:
  Loader(client::Client& client, const client::RunContents& run, Recording& recording)
      : client_(client), run_(run), recording_(recording) {}

  void LoadModules();
  void LoadSteps(const std::vector<FilterTerm>& filter);
  void LoadNeighbours();
  void LoadMessages();

 private:
  Trace* TraceFor(const client::TracedStep& step);

  client::Client& client_;
  const client::RunContents& run_;
  Recording& recording_;
  std::map<ShaderId, std::string> problems_;  // Why a shader can't be replayed.
  std::set<ShaderId> mentioned_;
  std::map<TraceKey, Trace*> latest_;
  std::set<TraceKey> finished_;  // Those of an earlier query.
  TraceKey key_, last_key_;
  Trace* last_trace_ = nullptr;
  size_t steps_ = 0;
  bool is_full_ = false;
};

// Modules can't be fetched while steps arrive, so this takes every one that the run traced.
void Loader::LoadModules() {
  std::set<ShaderId> traced;
  for (const auto& site : run_.definitions.sites()) {
    if (site->step() != nullptr) traced.insert(site->shader);
  }
  for (const ShaderId id : traced) {
    const StoredModule module = client::FetchModule(client_, run_.run, run_.definitions.shader(id).hash);
    try {
      if (!module.problem.empty()) Fail("{}", module.problem);
      recording_.AddModule(id, module.code);
    } catch (const Error& error) {
      problems_[id] = error.what();
    }
  }
}

// An invocation may run again with the same ids, so a trace starts wherever the entry point does. Returns
// null for a step that is left out.
Trace* Loader::TraceFor(const client::TracedStep& step) {
  const ShaderId shader = step.site.shader;
  if (const auto problem = problems_.find(shader); problem != problems_.end()) {
    if (mentioned_.insert(shader).second)
      recording_.AddCaveat(
          fmt::format("shader {} can't be replayed: {}. 'shaderlog trace' lists its instructions",
                      run_.definitions.shader(shader).HashText(), problem->second));
    return nullptr;
  }
  SetKey(key_, step);
  const Step& what = *step.site.step();
  bool is_start = what.block && what.block->label == what.block->function;
  if (is_start) {
    const ShaderCode& code = recording_.shaders().at(shader);
    is_start = code[code.StepOf(step.site.id)->instruction].function == &code.variables().entry_function();
  }
  if (!is_start && key_ == last_key_) return last_trace_;
  last_key_ = key_;
  if (finished_.contains(key_)) return last_trace_ = nullptr;
  if (!is_start) {
    const auto [entry, is_new] = latest_.try_emplace(key_);
    if (is_new && mentioned_.insert(ShaderId{}).second)
      recording_.AddCaveat("some invocations can't be replayed, since the start of their traces is missing");
    return last_trace_ = entry->second;
  }
  is_full_ |= recording_.size() >= kMaxLoadedThreads;
  if (is_full_) return last_trace_ = nullptr;
  Trace& trace = recording_.AddTrace();
  trace = {step.section.origin,
           {key_.dispatch, step.section.stage, step.section.grid, step.invocation},
           shader,
           key_.extra_ids};
  return last_trace_ = latest_[key_] = &trace;
}

void Loader::LoadSteps(const std::vector<FilterTerm>& filter) {
  const bool was_full = is_full_;
  client::ForEachStep(client_, run_, filter, [&](const client::TracedStep& step) {
    // A single invocation that hangs may have any number of steps.
    is_full_ |= steps_ == kMaxLoadedSteps;
    if (steps_ == kMaxLoadedSteps || (is_full_ && last_trace_ == nullptr)) return;
    Trace* trace = TraceFor(step);
    if (trace == nullptr) return;
    trace->steps.push_back(step.site.id);
    trace->words.insert(trace->words.end(), step.arguments.begin(), step.arguments.end());
    ++steps_;
  });
  for (const auto& [key, trace] : latest_) finished_.insert(key);
  last_key_ = {};
  if (is_full_ && !was_full)
    recording_.AddCaveat(
        fmt::format("only the first {}, of {}, are loaded; a filter such as --thread chooses others",
                    Counted(steps_, "step"), Counted(recording_.size(), "traced invocation")));
}

void Loader::LoadNeighbours() {
  std::set<std::string> dispatches, workgroups;
  for (const Trace& trace : recording_.traces()) {
    const std::optional<Point> workgroup = trace.invocation.ids().workgroup;
    if (!workgroup) continue;
    dispatches.insert(DispatchOf(trace));
    workgroups.insert(fmt::format("{},{},{}", (*workgroup)[0], (*workgroup)[1], (*workgroup)[2]));
  }
  if (workgroups.empty() || workgroups.size() > kMaxNamedInFilter || is_full_) return;
  std::vector<FilterTerm> filter;
  AddTerms(filter, "dispatch", dispatches);
  AddTerms(filter, "workgroup", workgroups);
  LoadSteps(filter);
}

// The filter names the traced invocations, so that a flood of others' printfs isn't read.
void Loader::LoadMessages() {
  std::vector<FilterTerm> filter = client::FilterForSites(run_.definitions, false);
  if (filter.empty() || recording_.size() == 0) return;
  std::set<std::string> dispatches, threads, pixels;
  std::map<TraceKey, Trace*> traces;
  for (Trace& trace : recording_.traces()) {
    const InvocationIds ids = trace.invocation.ids();
    dispatches.insert(DispatchOf(trace));
    threads.insert(ids.thread ? std::to_string(*ids.thread) : "");
    pixels.insert(ids.pixel ? fmt::format("{},{}", (*ids.pixel)[0], (*ids.pixel)[1]) : "");
    traces.try_emplace({trace.invocation.dispatch, trace.shader, trace.invocation.key, trace.extra_ids},
                       &trace);
  }
  AddTerms(filter, "dispatch", dispatches);
  AddTerms(filter, "thread", threads);
  AddTerms(filter, "pixel", pixels);
  size_t count = 0;
  client::ForEachRecord(client_, run_, filter, [&](const client::TracedStep& record) {
    SetKey(key_, record);
    const auto found = traces.find(key_);
    if (record.site.step() != nullptr || found == traces.end() || ++count > kMaxMessages) return;
    found->second->messages.push_back(
        {&recording_.definitions().site(record.site.id), {record.arguments.begin(), record.arguments.end()}});
  });
  if (count > kMaxMessages)
    recording_.AddCaveat(fmt::format("only the first {} are loaded", Counted(kMaxMessages, "message")));
}

}  // namespace

bool TestsRecords(const FilterTerm& term) {
  return term.name == "site" || term.name == "level" || term.name == "grep" || term.name == "where";
}

std::vector<FilterTerm> WholeInvocations(std::vector<FilterTerm> filter) {
  std::erase_if(filter, TestsRecords);
  return filter;
}

std::unique_ptr<Recording> LoadRecording(client::Client& client, const client::RunContents& run,
                                         std::vector<FilterTerm> filter, Neighbours neighbours) {
  filter = WholeInvocations(std::move(filter));
  auto recording = std::make_unique<Recording>(run.run, run.definitions);
  Loader loader(client, run, *recording);
  loader.LoadModules();
  loader.LoadSteps(filter);
  recording->EndChosen();
  if (neighbours == Neighbours::kLoad && Filter::Parse(filter).TestsInvocations()) loader.LoadNeighbours();
  loader.LoadMessages();
  return recording;
}

}  // namespace shaderlog::debugger
