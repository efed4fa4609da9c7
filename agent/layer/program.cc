#include "agent/layer/program.h"

#include <algorithm>

#include "lib/record/limits.h"

namespace shaderlog::agent {

void ProgramNeeds::Include(const ProgramNeeds& part) {
  for (const ShaderId shader : part.shaders) {
    if (shaders.size() < kMaxCommandShaders && std::ranges::count(shaders, shader) == 0)
      shaders.push_back(shader);
  }
  for (const Writer& writer : part.writers) {
    if (std::ranges::count(writers, writer) == 0) writers.push_back(writer);
  }
  for (const Accessor& accessor : part.accessors) {
    if (std::ranges::count(accessors, accessor) == 0) accessors.push_back(accessor);
  }
  logs |= part.logs;
  reads_copied_pushes |= part.reads_copied_pushes;
  if (push_layout == nullptr) push_layout = part.push_layout;
}

Program::Program(ProgramNeeds needs) : needs_(std::move(needs)) { Name({}); }

std::shared_ptr<const Context> Program::context() const {
  const std::lock_guard lock(mutex_);
  return context_;
}

void Program::Name(std::string_view name) {
  auto context =
      std::make_shared<Context>(Context{std::string(name.substr(0, kMaxLabelBytes)), needs_.shaders});
  const std::lock_guard lock(mutex_);
  context_ = std::move(context);
}

}  // namespace shaderlog::agent
