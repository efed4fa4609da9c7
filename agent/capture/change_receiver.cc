#include "agent/capture/change_receiver.h"

#include <algorithm>

#include "lib/expression/logpoint.h"

namespace shaderlog::agent {
namespace {

void CheckRequest(const FilterChange& request) {
  if (request.mode > FilterChange::Mode::kOff)
    Fail("shaderlog {} has no such mode of capture", SHADERLOG_VERSION);
  CheckCaptureFilter(WithNextFrame(request.filter, 0));
  if (!request.probes) return;
  if (!request.probes->problem.empty()) throw Error(request.probes->problem);
  for (const std::string& text : request.probes->probes.logpoints) Logpoint::Parse(text);
}

}  // namespace

void ChangeReceiver::Receive(FilterChange request, Link& link) {
  const uint64_t number = request.request;
  const MutexLock lock(mutex_);
  if (number != 0 && std::ranges::count(taken_, number) != 0) return link.ReportWorking(number);
  CheckRequest(request);
  if (handler_) {
    handler_(std::move(request));
  } else if (!request.probes) {
    filter_.Change(std::move(request), link);
  } else if (awaits_handler_) {
    return link.ReportWorking(number);  // The daemon will ask again.
  } else {
    Fail("it has no Vulkan shaders that could take probes");
  }
  if (taken_.size() == Run::kMaxFilterChanges) taken_.pop_front();
  taken_.push_back(number);
}

void ChangeReceiver::SetHandler(Handler handler) {
  const MutexLock lock(mutex_);
  handler_ = std::move(handler);
  awaits_handler_ = false;
}

}  // namespace shaderlog::agent
