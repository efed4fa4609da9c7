#include "spirv/pass.h"

#include "record/packet.h"

namespace shaderlog::spirv {

Logger::Logger(Editor& editor, const Target& target, const PushBlock& push_block, uint32_t first_site_key,
               uint32_t sites)
    : writer_(editor, target, push_block, sites), first_site_key_(first_site_key) {}

void Logger::Log(Builder& code, Site site, std::span<const Id> arguments) {
  site.key = (first_site_key_ + static_cast<uint32_t>(sites_.size())) % (1U << kSiteKeyBits);
  site.extra_ids = writer_.extra_ids();
  writer_.EmitRecord(code, site, arguments);
  sites_.push_back(std::move(site));
}

}  // namespace shaderlog::spirv
