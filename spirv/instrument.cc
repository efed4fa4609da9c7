#include "spirv/instrument.h"

#include "base/hash.h"
#include "record/packet.h"
#include "spirv/printf_pass.h"

namespace shaderlog::spirv {

uint32_t PreferredSiteKey(uint64_t module_hash, EntryPoint entry) {
  return static_cast<uint32_t>(Hash(entry.name(), module_hash + entry.model()) % (1U << kSiteKeyBits));
}

Instrumented Instrument(const Module& module, EntryPoint entry, const Target& target,
                        uint32_t first_site_key) {
  Editor editor(module, entry);
  const PushBlock push_block(editor, target);
  Logger logger(editor, target, push_block, first_site_key, CountPrintfs(module, entry));
  LogPrintfs(editor, logger);
  return {editor.Finish(), logger.TakeSites()};
}

Words MovePushConstants(const Module& module, EntryPoint entry, const Target& target) {
  Editor editor(module, entry);
  const PushBlock push_block(editor, target);
  return editor.Finish();
}

}  // namespace shaderlog::spirv
