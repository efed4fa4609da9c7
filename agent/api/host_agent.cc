#include "agent/api/host_agent.h"

#include "agent/link/process_safety.h"
#include "lib/packet/log_memory.h"

namespace shaderlog::agent {
namespace {

Capture::Setup SetupFor(std::string_view device) {
  std::vector<std::string> problems;
  AgentOptions options = AgentOptions::FromEnvironment(problems);
  for (const std::string& problem : problems) PrintNoticeOnce(problem);
  options.buffer_bytes = kMinLogCapacity;  // No shader writes to log memory.
  return {std::move(options), std::string(device.substr(0, kMaxLabelBytes)), "libshaderlog"};
}

}  // namespace

HostAgent::HostAgent(std::string_view device) : capture_(SetupFor(device)) {}

void HostAgent::Read(const Reading& reading) {
  const MutexLock lock(mutex_);
  Source& source = SourceOf(reading);
  if (!reading.is_same_dispatch || !last_dispatch_.commands) {
    const Work work{.indirect = !reading.grid.IsKnown(), .size = reading.grid.groups};
    last_dispatch_ = capture_.submit_tracker().Begin({{{.context = source.context}, work}}, false, {});
    capture_.submit_tracker().Launch(last_dispatch_.submit, nullptr);
  }
  if (reading.was_reset) source.decoder.Restart();
  const Origin& origin = last_dispatch_.commands->front().origin;
  try {
    log_.Send(
        *last_dispatch_.filter,
        {std::string(reading.name), origin.context->shaders.front(), origin, reading.grid},
        [&](MessageBatcher& out) { return source.decoder.Decode(source.layout, reading.snapshot, out); });
  } catch (const Error& error) {
    const std::string problem = fmt::format("{}: can't be read: {}", reading.name, error.what());
    capture_.counters().NoteUncountedLoss();
    if (!source.has_failed) capture_.notices().Add("watch", problem);
    source.has_failed = true;
    Fail("{}", problem);
  }
}

void HostAgent::SendMessage(Level level, std::string_view text) {
  const MutexLock lock(mutex_);
  const TrackedSubmit tracked = capture_.submit_tracker().Begin({}, false, {});
  const Origin origin{.submit = tracked.submit, .frame = frame_, .time = Now()};
  log_.Send(*tracked.filter, {"host", log_.AnyShader(Stage::kHost), origin}, [&](MessageBatcher& out) {
    out.AddText(level, std::nullopt, text);
    return BufferLoss();
  });
}

void HostAgent::EndFrame() {
  const MutexLock lock(mutex_);
  capture_.submit_tracker().EndFrame();
  ++frame_;
}

HostAgent::Source& HostAgent::SourceOf(const Reading& reading) {
  std::pair<std::string, std::string> key(reading.name, reading.layout);
  if (const auto known = sources_.find(key); known != sources_.end()) return known->second;
  BufferLayout layout = BufferLayout::Parse(reading.layout);
  if (layout.needs_reflection()) {
    Fail<UsageError>(
        "bad layout 'slots': with no shader to read its fields from, it needs a format, as in 'slots:%u'");
  }
  const Context context{.shaders = {capture_.shaders().DefineUnknownShader(Stage::kCompute)}};
  return sources_[std::move(key)] = {std::move(layout), std::make_shared<Context>(context)};
}

}  // namespace shaderlog::agent
