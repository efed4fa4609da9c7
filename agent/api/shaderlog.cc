// The C boundary: checks arguments, and turns exceptions into statuses.
#include "agent/include/shaderlog.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <set>

#include "agent/api/host_agent.h"
#include "agent/link/process_safety.h"
#include "lib/base/mutex.h"

struct shaderlog_agent : shaderlog::agent::HostAgent {  // NOLINT: as declared.
  using HostAgent::HostAgent;
};

namespace shaderlog::agent {
namespace {

static_assert(SHADERLOG_TRACE == static_cast<int>(Level::kTrace) &&
              SHADERLOG_FATAL == static_cast<int>(Level::kFatal));

// A later version's struct is longer, and an earlier one's must stay welcome.
constexpr size_t kFirstBufferSize = offsetof(shaderlog_buffer, flags) + sizeof(uint64_t);

class BadArgument : public Error {
 public:
  using Error::Error;
};

// With no destructor, so that it is still there for the program's own.
thread_local std::array<char, 1024> last_error;

shaderlog_status Report(shaderlog_status status, const std::exception& error) {
  last_error[std::string_view(error.what()).copy(last_error.data(), last_error.size() - 1)] = '\0';
  return status;
}

// `plain_error` is what an Error of no special kind means.
template <typename Action>
shaderlog_status Guard(Action action, shaderlog_status plain_error = SHADERLOG_FAILED) noexcept try {
  if (IsForkedChild()) return Report(SHADERLOG_FAILED, Error("this process is a fork of one with an agent"));
  action();
  return SHADERLOG_OK;
} catch (const BadArgument& error) {
  return Report(SHADERLOG_BAD_ARGUMENT, error);
} catch (const UsageError& error) {
  return Report(SHADERLOG_BAD_LAYOUT, error);
} catch (const Error& error) {
  return Report(plain_error, error);
} catch (const std::exception& error) {
  return Report(SHADERLOG_FAILED, error);
}

// For the calls that carry records, which Guard turns away in a forked child.
void ReportIfForked() noexcept {
  if (IsForkedChild()) ReportUncaptured(kForkedChildReason);
}

std::unique_ptr<shaderlog_agent> OpenAgent(const char* device) try {
  return std::make_unique<shaderlog_agent>(device != nullptr ? device : "");
} catch (const std::exception& error) {
  ReportUncaptured(fmt::format("capture is off for this device: {}", error.what()));
  throw;
}

template <typename T>
T* NotNull(T* pointer, std::string_view name) {
  if (pointer == nullptr) Fail<BadArgument>("{} is null", name);
  return pointer;
}

Extent ExtentOf(const uint32_t (&lengths)[3]) {
  return {lengths[0], std::max(lengths[1], 1U), std::max(lengths[2], 1U)};
}

HostAgent::Reading ReadingOf(const shaderlog_buffer& buffer) {
  if (buffer.struct_size < kFirstBufferSize) {
    Fail<BadArgument>("struct_size is {}; set it to sizeof(shaderlog_buffer)", buffer.struct_size);
  }
  if ((buffer.flags & ~uint64_t{SHADERLOG_WAS_RESET | SHADERLOG_SAME_DISPATCH}) != 0) {
    Fail<BadArgument>("flags {:#x} has bits that this version doesn't know", buffer.flags);
  }
  if (buffer.size != 0) NotNull(buffer.data, "data");
  const Grid grid{ExtentOf(buffer.groups), ExtentOf(buffer.group_size)};
  return {std::string_view(buffer.name != nullptr ? buffer.name : "buffer").substr(0, kMaxLabelBytes),
          NotNull(buffer.layout, "layout"),
          {{static_cast<const char*>(buffer.data), buffer.size},
           buffer.cursor != nullptr ? std::optional(*buffer.cursor) : std::nullopt},
          grid.IsKnown() ? grid : Grid(),
          (buffer.flags & SHADERLOG_WAS_RESET) != 0,
          (buffer.flags & SHADERLOG_SAME_DISPATCH) != 0};
}

// Ends the runs that the program leaves open.
class OpenAgents {
 public:
  static OpenAgents& Get() {
    static auto* agents = new OpenAgents;  // Outlives the program's static destructors.
    return *agents;
  }

  void Add(HostAgent* agent) {
    const MutexLock lock(mutex_);
    agents_.insert(agent);
  }
  void Remove(HostAgent* agent) {
    const MutexLock lock(mutex_);
    agents_.erase(agent);
  }

 private:
  OpenAgents() {
    std::atexit([] { Guard([] { Get().FinishAll(); }); });
  }

  void FinishAll() {
    const MutexLock lock(mutex_);
    for (HostAgent* agent : agents_) agent->Finish();
  }

  Mutex mutex_;
  std::set<HostAgent*> agents_ GUARDED_BY(mutex_);
};

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): as declared.
extern "C" {

SHADERLOG_API shaderlog_status shaderlog_open(const char* device, shaderlog_agent** agent) {
  if (agent != nullptr) *agent = nullptr;
  ReportIfForked();
  return Guard([&] {
    NotNull(agent, "agent");
    auto opened = OpenAgent(device);
    OpenAgents::Get().Add(opened.get());
    *agent = opened.release();
  });
}

SHADERLOG_API shaderlog_status shaderlog_read(shaderlog_agent* agent, const shaderlog_buffer* buffer) {
  ReportIfForked();
  return Guard([&] { NotNull(agent, "agent")->Read(ReadingOf(*NotNull(buffer, "buffer"))); },
               SHADERLOG_BAD_BUFFER);
}

SHADERLOG_API shaderlog_status shaderlog_message(shaderlog_agent* agent, shaderlog_level level,
                                                 const char* text) {
  ReportIfForked();
  return Guard([&] {
    if (level < SHADERLOG_TRACE || level > SHADERLOG_FATAL) Fail<BadArgument>("{} is no level", level);
    NotNull(agent, "agent")->SendMessage(static_cast<Level>(level), NotNull(text, "text"));
  });
}

SHADERLOG_API shaderlog_status shaderlog_end_frame(shaderlog_agent* agent) {
  return Guard([&] { NotNull(agent, "agent")->EndFrame(); });
}

SHADERLOG_API void shaderlog_close(shaderlog_agent* agent) {
  Guard([&] {
    OpenAgents::Get().Remove(agent);
    delete agent;
  });
}

SHADERLOG_API const char* shaderlog_last_error() { return last_error.data(); }

}  // extern "C"
// NOLINTEND(readability-identifier-naming)

}  // namespace shaderlog::agent
