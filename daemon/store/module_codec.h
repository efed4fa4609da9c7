// SPIR-V modules as they are stored, and as they travel between stores. Reading trusts nothing.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace shaderlog::pb {
class Module;
}

namespace shaderlog::daemon {

// A module's code, compressed. It is known to have that hash.
struct PackedModule {
  uint64_t hash = 0;
  std::string bytes;
};

// A module's code. It is known to have that hash, and to be whole words within kMaxModuleBytes.
class CheckedModule {
 public:
  // Each of these throws an Error that says what is wrong.
  CheckedModule(uint64_t hash, std::string code);
  static CheckedModule Unpack(uint64_t hash, std::string_view packed);
  static CheckedModule FromProto(const pb::Module& message);

  uint64_t hash() const { return hash_; }
  const std::string& code() const { return code_; }
  PackedModule Pack() const;

 private:
  uint64_t hash_;
  std::string code_;
};

void ModuleToProto(const PackedModule& module, pb::Module* message);

}  // namespace shaderlog::daemon
