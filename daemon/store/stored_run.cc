#include "daemon/store/stored_run.h"

#include <algorithm>

#include "lib/base/units.h"
#include "proto/convert.h"
#include "shaderlog.pb.h"

namespace shaderlog::daemon {
namespace {

template <typename Message>
Message Parse(std::string_view bytes) {
  Message message;
  if (!message.ParseFromArray(bytes.data(), static_cast<int>(bytes.size()))) {
    Fail("an entry isn't a valid {}", message.GetTypeName());
  }
  return message;
}

}  // namespace

uint64_t InDiskBlocks(uint64_t bytes) {
  constexpr uint64_t kDiskBlock = 4 * kKiB;
  return (bytes + kDiskBlock - 1) / kDiskBlock * kDiskBlock;
}

std::span<const uint64_t> HashesIn(const ModuleHashes& hashes) {
  return hashes ? std::span(*hashes) : std::span<const uint64_t>();
}

ModuleHashes ModulesOf(const RunIdentity& identity, const Definitions& definitions) {
  if (identity.modules != ModulePolicy::kKeep) return nullptr;
  std::vector<uint64_t> hashes;
  for (const auto& shader : definitions.shaders()) {
    if (shader->has_module()) hashes.push_back(shader->hash);
  }
  std::ranges::sort(hashes);
  hashes.erase(std::unique(hashes.begin(), hashes.end()), hashes.end());
  return std::make_shared<std::vector<uint64_t>>(std::move(hashes));
}

std::string EncodeProgress(const Progress& progress, Form form) {
  pb::Run run;
  ToProto(progress.run, &run);
  if (progress.modules && !progress.running())
    run.mutable_modules()->Add(progress.modules->begin(), progress.modules->end());
  if (form == Form::kCompact) {
    run.clear_identity();
    run.clear_notices();
    run.clear_filter_changes();
  }
  std::string bytes;
  ByteWriter out(bytes);
  out.String(run.SerializeAsString());
  out.Varint(progress.process.pid);
  out.Varint(progress.process.start_ticks);
  out.Varint(progress.commit);
  out.Varint(progress.committed_at);
  out.Varint(progress.sequence);
  out.Varint(progress.has_gap);
  out.Varint(progress.last_position);
  out.Varint(progress.commands);
  out.Varint(progress.submitted);
  out.Varint(progress.last_logging_dispatch.value_or(kAbsent) + 1);
  if (const std::optional<RelayMark>& mark = progress.relayed) {
    for (const uint64_t number : {mark->position, mark->commands, mark->records}) out.Varint(number);
  }
  return bytes;
}

Progress DecodeProgress(std::string_view bytes, const Progress& earlier) {
  ByteReader in(bytes);
  const auto run = Parse<pb::Run>(in.String());
  // A braced list is evaluated in order.
  Progress progress{.run = FromProto(run),
                    .process = {in.Varint32(), in.Varint()},
                    .commit = in.Varint(),
                    .committed_at = in.Varint(),
                    .sequence = in.Varint(),
                    .has_gap = in.Varint() != 0,
                    .last_position = in.Varint(),
                    .commands = in.Varint(),
                    .submitted = in.Varint()};
  if (const uint64_t dispatch = in.Varint() - 1; dispatch != kAbsent)
    progress.last_logging_dispatch = dispatch;
  if (!in.rest().empty()) progress.relayed = {in.Varint(), in.Varint(), in.Varint()};
  in.ExpectEnd();
  if (!run.modules().empty())
    progress.modules = std::make_shared<std::vector<uint64_t>>(run.modules().begin(), run.modules().end());
  if (!run.has_identity()) {
    progress.run.identity = earlier.run.identity;
    progress.run.notices = earlier.run.notices;
    progress.run.filter_changes = earlier.run.filter_changes;
  }
  return progress;
}

std::vector<std::string> EncodeDefinitions(const Definitions& definitions, const Definitions& known) {
  std::vector<std::string> pieces;
  for (const DefinitionList& list : definitions.Since(known)) {
    pb::Definitions message;
    ToProto(list, &message);
    pieces.push_back(message.SerializeAsString());
  }
  return pieces;
}

DefinitionList DecodeDefinitions(std::string_view bytes) { return FromProto(Parse<pb::Definitions>(bytes)); }

uint64_t StoredRun::LastInSegments(BlockKind kind) const {
  if (kind == BlockKind::kCommands) return commands - journal.command_count;
  return journal.records.empty() ? last_position : journal.records.front()->positions.front() - 1;
}

uint64_t StoredRun::kept() const {
  uint64_t records = journal.record_count;
  for (const Segment& segment : segments) records += segment.records;
  return records;
}

uint64_t StoredRun::disk_bytes() const {
  uint64_t bytes = InDiskBlocks(journal.bytes);
  for (const Segment& segment : segments) bytes += InDiskBlocks(segment.bytes);
  return bytes;
}

}  // namespace shaderlog::daemon
