#include "agent/capture/capture_filter.h"

#include <algorithm>

namespace shaderlog::agent {

CaptureFilter::CaptureFilter(std::span<const FilterTerm> first, const Probes& probes,
                             std::function<Definitions()> known)
    : known_(std::move(known)),
      history_(std::make_shared<FilterHistory>(first)),
      terms_(first.begin(), first.end()),
      probes_(std::make_shared<Probes>(probes)) {
  StartFollowing({});
}

void CaptureFilter::Change(FilterChange request, Link& link) {
  const Definitions known = known_();
  const MutexLock lock(mutex_);
  const bool keeps_filter = request.probes && request.probes->keeps_filter;
  if (keeps_filter) {
    request.mode = mode_;
    request.filter = terms_;
  }
  request.filter = WithNextFrame(std::move(request.filter), next_frame_);
  Apply(std::move(request), link);
  if (!keeps_filter) StartFollowing(known);
}

void CaptureFilter::FollowSites(Link& link) {
  if (!names_sites_) return;
  const Definitions known = known_();
  const MutexLock lock(mutex_);
  if (!follower_ || !follower_->Update(known)) return;
  FilterChange change{.request = last_request_ + 1, .filter = terms_};
  std::erase_if(change.filter, [](const FilterTerm& term) { return term.name == "site"; });
  std::ranges::move(follower_->AsTerms(known), std::back_inserter(change.filter));
  try {
    Apply(std::move(change), link);
  } catch (const UsageError& error) {
    link.Notify(
        {"filter", fmt::format("the capture filter can't follow a reloaded shader: {}", error.what())});
  }
}

void CaptureFilter::Apply(FilterChange change, Link& link) {
  change.submit = next_submit_;
  change.time = Now();
  auto history = std::make_shared<FilterHistory>(*history_);
  history->Add(change);
  history->ForgetBefore(oldest_in_flight_);
  history_ = std::move(history);
  mode_ = change.mode;
  terms_ = change.filter;
  last_request_ = change.request;
  if (change.probes) probes_ = std::make_shared<Probes>(change.probes->probes);
  traced_frame_.Restart(next_submit_, next_frame_);
  link.Report(change);  // Under the lock, so that it precedes the submit's commands.
}

void CaptureFilter::StartFollowing(const Definitions& known) {
  const std::vector<SitePattern>& sites = history_->At(std::nullopt)->sites;
  follower_.reset();
  if (!sites.empty()) follower_.emplace(sites, known);
  names_sites_ = follower_.has_value();
}

CaptureFilter::InForce CaptureFilter::BeginSubmit(uint64_t submit, uint64_t frame,
                                                  uint64_t oldest_in_flight) {
  const MutexLock lock(mutex_);
  next_submit_ = submit + 1;
  next_frame_ = frame + 1;
  oldest_in_flight_ = oldest_in_flight;
  return {mode_, history_->At(submit), probes_};
}

CaptureFilter::InForce CaptureFilter::Latest() const {
  const MutexLock lock(mutex_);
  return {mode_, history_->At(std::nullopt), probes_};
}

void CaptureFilter::BeginFrame(uint64_t frame) {
  const MutexLock lock(mutex_);
  next_frame_ = frame;
}

std::shared_ptr<const FilterHistory> CaptureFilter::history() const {
  const MutexLock lock(mutex_);
  return history_;
}

}  // namespace shaderlog::agent
