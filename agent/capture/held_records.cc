#include "agent/capture/held_records.h"

#include <atomic>

#include "lib/base/assert.h"
#include "lib/record/batch_codec.h"

namespace shaderlog::agent {
namespace {

std::string EncodeHostRecord(SiteId site, const Origin& origin, std::span<const uint32_t> words) {
  BatchBuilder builder;
  builder.BeginSection({origin, Stage::kHost, Grid()});
  builder.Append(site, static_cast<uint32_t>(words.size()), std::array{kNoInvocation}, words.data());
  std::string bytes;
  EncodeBatch(builder.Take(), bytes);
  return bytes;
}

}  // namespace

HeldRecords::HeldRecords(HeldCells& cells) {
  for (size_t left = cells.size(); left != 0; --left) free_.push_back(&cells[left - 1]);
}

HeldRecords::Hold HeldRecords::Add(SiteId site, Origin origin, std::span<const uint32_t> words) {
  HeldCell* cell = free_.back();
  std::string bytes = EncodeHostRecord(site, origin, words);
  if (bytes.size() > cell->body.size()) {  // Its labels are too long.
    origin.context = EmptyContext();
    bytes = EncodeHostRecord(site, origin, words);
  }
  SHADERLOG_ASSERT(bytes.size() <= cell->body.size());
  bytes.copy(cell->body.data(), cell->body.size());
  std::atomic_ref(cell->size).store(static_cast<uint32_t>(bytes.size()));
  free_.pop_back();
  return {nullptr, [this, cell](void*) {
            std::atomic_ref(cell->size).store(0);
            free_.push_back(cell);
          }};
}

}  // namespace shaderlog::agent
