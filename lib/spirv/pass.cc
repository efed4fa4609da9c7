#include "lib/spirv/pass.h"

#include "lib/base/assert.h"
#include "lib/packet/packet.h"

namespace shaderlog::spirv {

Logger::Logger(Editor& editor, const Target& target, const PushBlock& push_block, SiteKeys site_keys,
               size_t places)
    : writer_(editor, target, push_block, places), site_keys_(site_keys) {}

void Logger::Log(Builder& code, Site site, std::span<const Id> arguments) {
  SHADERLOG_ASSERT(arguments.size() == site.format.words() && arguments.size() <= max_argument_words());
  Declare({std::move(site)});
  writer_.EmitRecord(code, sites_.back(), arguments);
}

CompactPacketWriter& Logger::NewCompactWriter(Level level) {
  Declare({{.level = level, .detail = Site::InvocationHeader{}}});
  return compact_writers_.emplace_back(writer_, sites_.back());
}

FindingLog& Logger::FindingLogOf(Level level) {
  return finding_logs_.try_emplace(level, writer_.editor(), *this, level).first->second;
}

std::vector<Site> Logger::Finish() {
  for (auto& [level, log] : finding_logs_) log.Finish();
  for (CompactPacketWriter& writer : compact_writers_) writer.CountLossAtExit();
  return std::move(sites_);
}

uint32_t Logger::Declare(std::vector<Site> sites) {
  SHADERLOG_ASSERT(!sites.empty() && sites.size() <= kMaxSitesInPacket);
  const uint32_t key = site_keys_[keys_];
  ++keys_;
  for (Site& site : sites) {
    site.key = key;
    site.extra_ids = writer_.extra_ids();
    site.fragment = writer_.fragment_fields();
    site.source.file.resize(std::min(site.source.file.size(), kMaxTextBytes));
    sites_.push_back(std::move(site));
  }
  return key;
}

}  // namespace shaderlog::spirv
