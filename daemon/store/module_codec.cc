#include "daemon/store/module_codec.h"

#include "daemon/store/column_codec.h"
#include "lib/base/hash.h"
#include "lib/record/limits.h"
#include "shaderlog.pb.h"

namespace shaderlog::daemon {

CheckedModule::CheckedModule(uint64_t hash, std::string code) : hash_(hash), code_(std::move(code)) {
  if (code_.size() > kMaxModuleBytes)
    Fail("a module of {} bytes is over the limit of {}", code_.size(), kMaxModuleBytes);
  if (code_.empty() || code_.size() % sizeof(uint32_t) != 0)
    Fail("a module of {} bytes isn't a series of words", code_.size());
  if (Hash(code_) != hash) Fail("a module's code doesn't have its hash, {:016x}", hash);
}

CheckedModule CheckedModule::Unpack(uint64_t hash, std::string_view packed) {
  ByteReader in(packed);
  std::string scratch;
  std::string code(ReadPacked(in, kMaxModuleBytes, scratch));
  in.ExpectEnd();
  return {hash, std::move(code)};
}

CheckedModule CheckedModule::FromProto(const pb::Module& message) {
  if (message.has_packed()) return Unpack(message.hash(), message.packed());
  return {message.hash(), message.code()};
}

PackedModule CheckedModule::Pack() const {
  PackedModule packed{hash_};
  ByteWriter out(packed.bytes);
  WritePacked(code_, out);
  return packed;
}

void ModuleToProto(const PackedModule& module, pb::Module* message) {
  message->set_hash(module.hash);
  message->set_packed(module.bytes);
}

}  // namespace shaderlog::daemon
