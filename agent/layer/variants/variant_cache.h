#pragma once

#include <atomic>
#include <memory>
#include <optional>

#include "agent/layer/variants/plan.h"
#include "agent/layer/variants/variant.h"

namespace shaderlog::agent {

// Keeps the variants of one recipe: the one that is bound in place of the original, and at most one that has
// been built to follow it. Thread-safe.
//
// `original` is always one of the ShaderSets that it is attached to, whose name the plan may go by.
class VariantCache {
 public:
  // What each of those ShaderSets carries.
  struct Member : ShaderSet::Attachment {
    Member(std::shared_ptr<VariantCache> its_cache, size_t its_index)
        : cache(std::move(its_cache)), index(its_index) {}

    static const Member* Of(const ShaderSet& shaders) {
      return static_cast<const Member*>(shaders.attachment());
    }

    const std::shared_ptr<VariantCache> cache;
    const size_t index;  // Among the recipe's stages.
  };

  VariantCache(Device& device, std::shared_ptr<const Recipe> recipe)
      : device_(device), recipe_(std::move(recipe)) {}

  const std::shared_ptr<const Recipe>& recipe() const { return recipe_; }
  Clock::time_point created() const { return created_; }
  // When it was last submitted, or else created.
  Clock::time_point last_used() const { return last_used_.load(std::memory_order_relaxed); }
  // Takes the time of a submit. Returns whether an earlier one has used it.
  bool NoteUse(Clock::time_point now) {
    const Clock::time_point before = last_used();
    last_used_.store(now, std::memory_order_relaxed);
    return before != created_ && before != now;
  }

  // The build for the current plan, or null if Prepare has yet to make it. Never waits for a compile.
  std::shared_ptr<const Build> Find(const Plan& plan, const ShaderSet& original);
  // The last result of Find that wasn't null, unless it has probes that have been cleared since.
  std::shared_ptr<const Build> Previous() const;
  // Makes the build for a plan, current or coming, unless it exists.
  std::shared_ptr<const Build> Prepare(const Plan& plan, const ShaderSet& original);
  // Lets go of what a plan that has just become current doesn't need.
  void Trim(const Plan& plan, const ShaderSet& original);

 private:
  // All that the wanted probes depend on: the plan's number, and how many names have been given.
  using Version = std::pair<uint64_t, uint64_t>;

  ShaderProbes Wanted(const Plan& plan, const ShaderSet& original) const;
  std::shared_ptr<const Build> Matching(const ShaderProbes& wanted) const REQUIRES(mutex_);

  Device& device_;
  const std::shared_ptr<const Recipe> recipe_;
  const Clock::time_point created_ = Clock::now();
  std::atomic<Clock::time_point> last_used_ = created_;

  Mutex build_mutex_ ACQUIRED_BEFORE(mutex_);
  mutable Mutex mutex_;
  std::shared_ptr<const Build> served_ GUARDED_BY(mutex_);
  std::optional<Version> served_for_ GUARDED_BY(mutex_);
  std::shared_ptr<const Build> next_ GUARDED_BY(mutex_);
};

}  // namespace shaderlog::agent
