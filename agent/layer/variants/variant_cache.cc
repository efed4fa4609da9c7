#include "agent/layer/variants/variant_cache.h"

namespace shaderlog::agent {

ShaderProbes VariantCache::Wanted(const Plan& plan, const ShaderSet& original) const {
  ShaderProbes wanted;
  if (!plan.probes.RewriteShaders()) return wanted;
  const std::shared_ptr<const Context> context = original.context();
  for (const ShaderId shader : recipe_->shaders) {
    Probes probes =
        device_.capture().shaders().ProbesFor(shader, plan.probes, plan.shaders, context->pipeline);
    if (probes.RewriteShaders()) wanted[shader] = std::move(probes);
  }
  return wanted;
}

std::shared_ptr<const Build> VariantCache::Matching(const ShaderProbes& wanted) const {
  if (served_ && served_->wanted == wanted) return served_;
  if (next_ && next_->wanted == wanted) return next_;
  return wanted.empty() ? std::make_shared<Build>() : nullptr;
}

std::shared_ptr<const Build> VariantCache::Find(const Plan& plan, const ShaderSet& original) {
  const Version version{plan.number, device_.part<Pipelines>().names_given};
  {
    const MutexLock lock(mutex_);
    if (served_for_ >= version) return served_;  // The caller's plan may have just been replaced.
  }
  const ShaderProbes wanted = Wanted(plan, original);
  std::shared_ptr<const Build> replaced;  // Its variant is destroyed with no lock held.
  const MutexLock lock(mutex_);
  if (served_for_ >= version) return served_;
  std::shared_ptr<const Build> build = Matching(wanted);
  if (build) {
    if (build == next_) next_ = nullptr;
    replaced = std::exchange(served_, build);
    served_for_ = version;
  } else if (served_ && !plan.probes.Includes(UnionOf(served_->wanted))) {
    replaced = std::exchange(served_, nullptr);
    served_for_.reset();
  }
  return build;
}

std::shared_ptr<const Build> VariantCache::Previous() const {
  const MutexLock lock(mutex_);
  return served_;
}

std::shared_ptr<const Build> VariantCache::Prepare(const Plan& plan, const ShaderSet& original) {
  ShaderProbes wanted = Wanted(plan, original);
  const MutexLock building(build_mutex_);
  {
    const MutexLock lock(mutex_);
    if (auto build = Matching(wanted)) return build;
  }
  auto build = std::make_shared<const Build>(BuildVariant(device_, *recipe_, std::move(wanted)));
  std::shared_ptr<const Build> replaced;
  const MutexLock lock(mutex_);
  replaced = std::exchange(next_, build);
  return build;
}

void VariantCache::Trim(const Plan& plan, const ShaderSet& original) {
  {
    const MutexLock lock(mutex_);
    if (!served_ && !next_) return;
  }
  Find(plan, original);
  std::shared_ptr<const Build> unneeded;
  const MutexLock lock(mutex_);
  unneeded = std::exchange(next_, nullptr);
}

}  // namespace shaderlog::agent
