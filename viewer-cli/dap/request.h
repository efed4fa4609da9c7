#pragma once

#include <cstdint>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <vector>

#include "viewer-cli/dap/message_reader.h"

namespace shaderlog::cli::dap {

using Json = nlohmann::json;

// Reads the fields of an object, which must outlive it. Null counts as absent. A field of the wrong type
// gives an Error that names it.
class Arguments {
 public:
  explicit Arguments(const Json& object) : object_(&object) {}

  const Json& json() const { return *object_; }
  bool Has(const std::string& name) const { return !Get(name).is_null(); }
  const Json& Get(const std::string& name) const;

  // Without a fallback, the field is required.
  std::string Text(const std::string& name, const std::optional<std::string>& fallback = {}) const;
  int32_t Integer(const std::string& name, std::optional<int32_t> fallback = {}) const;
  bool Flag(const std::string& name, bool fallback = false) const;
  // These are empty if the field is absent.
  Arguments Object(const std::string& name) const;
  std::vector<Arguments> Objects(const std::string& name) const;
  std::vector<std::string> Texts(const std::string& name) const;

 private:
  const Json* object_;
};

struct Request {
  // Returns nothing for a response. For a bad message, it sets `problem`, and has the number and the command
  // if they come before the fault.
  static std::optional<Request> From(const MessageReader::Message& message);

  int32_t seq = 0;
  std::string command;
  Json arguments;
  std::string problem;
};

}  // namespace shaderlog::cli::dap
