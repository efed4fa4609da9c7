#include "agent/layer/pipelines/shader_set.h"

#include <algorithm>

#include "lib/record/limits.h"

namespace shaderlog::agent {

void ShaderSetNeeds::Include(const ShaderSetNeeds& part) {
  for (const StageShader& shader : part.shaders) {
    if (std::ranges::count(shaders, shader) == 0) shaders.push_back(shader);
  }
  objects.insert(objects.end(), part.objects.begin(), part.objects.end());
  logs |= part.logs;
  has_printfs |= part.has_printfs;
  probes.Add(part.probes);
  reads_copied_pushes |= part.reads_copied_pushes;
  pins_tail |= part.pins_tail;
  if (push_layout == nullptr) push_layout = part.push_layout;
}

ShaderSet::ShaderSet(ShaderSetNeeds needs, std::shared_ptr<const Attachment> attachment)
    : needs_(std::move(needs)), attachment_(std::move(attachment)) {
  Name({});
}

std::shared_ptr<const ShaderSet> ShaderSet::InPlaceOf(std::shared_ptr<const ShaderSet> original,
                                                      ShaderSetNeeds needs) {
  needs.objects = original->needs().objects;
  auto shaders = std::make_shared<ShaderSet>(std::move(needs));
  shaders->original_ = std::move(original);
  return shaders;
}

std::shared_ptr<const Context> ShaderSet::context() const {
  if (original_) return original_->context();
  const MutexLock lock(mutex_);
  return context_;
}

void ShaderSet::Name(std::string_view name) {
  auto context = std::make_shared<Context>(Context{std::string(name.substr(0, kMaxLabelBytes))});
  for (const StageShader& shader : needs_.shaders) {
    if (context->shaders.size() == kMaxCommandShaders) break;
    if (std::ranges::count(context->shaders, shader.id) == 0) context->shaders.push_back(shader.id);
  }
  const MutexLock lock(mutex_);
  context_ = std::move(context);
}

}  // namespace shaderlog::agent
