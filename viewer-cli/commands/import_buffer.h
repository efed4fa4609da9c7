#pragma once

#include <optional>
#include <string>
#include <vector>

#include "lib/debug_buffer/buffer_layout.h"
#include "lib/record/invocation.h"
#include "lib/record/run.h"
#include "viewer-cli/common/subcommand.h"

namespace shaderlog::cli {

// The part of `import` that reads a dumped buffer.
class BufferImport {
 public:
  // The flags write to this object, which must outlive them.
  std::vector<Flag> Flags();
  // Whether --layout was given. Throws a UsageError if the other flags were given without it.
  bool IsWanted() const;
  // Imports the file as a new run. Throws, and adds no run, if the file doesn't fit the layout.
  Run Import(const Endpoints& endpoints, const std::string& path);

 private:
  void ReadShader();

  std::optional<BufferLayout> layout_;
  std::optional<uint32_t> cursor_;
  Grid grid_;
  std::string shader_path_;
  std::optional<std::string> binding_;
};

}  // namespace shaderlog::cli
