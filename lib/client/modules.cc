#include "lib/client/modules.h"

#include "lib/base/bytes.h"
#include "lib/base/hash.h"

namespace shaderlog::client {

StoredModule FetchModule(Client& client, uint64_t hash) {
  auto module = client.AskOne<StoredModule>(ModuleRequest{hash});
  if (module.problem.empty() && Hash(AsBytes(module.code)) != hash)
    Fail("the daemon sent another module in place of {:016x}", hash);
  return module;
}

StoredModule FetchModule(Client& client, const Run& run, uint64_t hash) {
  if (run.identity.modules == ModulePolicy::kWithhold)
    return {.hash = hash, .problem = "the run was made, exported or relayed with --no-modules"};
  StoredModule module = FetchModule(client, hash);
  if (module.code.empty() && run.identity.modules == ModulePolicy::kUnsupported)
    module.problem = "the run comes from a version of shaderlog that kept no modules";
  return module;
}

}  // namespace shaderlog::client
