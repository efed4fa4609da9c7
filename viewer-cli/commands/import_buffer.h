#pragma once

#include <optional>
#include <string>
#include <vector>

#include "lib/debug_buffer/buffer_layout.h"
#include "lib/record/invocation.h"
#include "lib/record/run.h"
#include "viewer-cli/subcommand.h"

namespace shaderlog::cli {

// The part of `import` that reads a dumped buffer.
class BufferImport {
 public:
  // They refer to this object.
  std::vector<Flag> Flags();
  // Whether --layout was given. Throws a UsageError if the other flags were given without it.
  bool IsWanted() const;
  // A file that doesn't fit the layout throws, and adds no run.
  Run Import(const Places& places, const std::string& path);

 private:
  void ReadShader();

  std::optional<BufferLayout> layout_;
  std::optional<uint32_t> cursor_;
  Grid grid_;
  std::string shader_path_;
  std::optional<std::string> binding_;
};

}  // namespace shaderlog::cli
