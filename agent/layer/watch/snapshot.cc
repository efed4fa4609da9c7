#include "agent/layer/watch/snapshot.h"

namespace shaderlog::agent {
namespace {

uint32_t WordIn(const Staged& staged) { return ByteReader(staged.bytes()).Fixed<uint32_t>(); }

// All that the commands' origins have in common.
Origin CommonOrigin(std::span<const size_t> writers, std::span<const Command> commands) {
  Origin common = commands[writers.front()].origin;
  for (const size_t index : writers.subspan(1)) {
    const Context& known = *common.context;
    const Context& other = *commands[index].origin.context;
    common.dispatch.reset();
    if (known == other) continue;
    common.context = std::make_shared<Context>(
        Context{known.pipeline == other.pipeline ? known.pipeline : "",
                known.shaders == other.shaders ? known.shaders : std::vector<ShaderId>(),
                {known.labels.begin(), std::ranges::mismatch(known.labels, other.labels).in1}});
  }
  return common;
}

BufferLayout Reflected(const Writes& writes, Notices& notices) {
  const spirv::WrittenBuffer* declared = writes.declaration.get();
  if (declared == nullptr || !declared->element) {
    Fail("{}; give a format, as in slots:%u",
         declared != nullptr ? declared->problem : "no descriptor set binds it, so its fields aren't known");
  }
  if (declared->element->is_cut_short) {
    notices.Add("watch", fmt::format("{}: its elements are larger than a record, so they end at {}",
                                     writes.target.rule->name,
                                     declared->element->layout.format.arguments().back().name));
  }
  return {BufferLayout::Kind::kSlots, declared->element->layout};
}

void Decode(const Snapshot& snapshot, const TrackedSubmit& tracked, BufferDecoder& decoder, Capture& capture,
            BufferLog& log) {
  const Writes& writes = snapshot.writes;
  const StagedTarget& copy = snapshot.copy;
  const WatchRule& rule = *writes.target.rule;
  const BufferSnapshot contents{copy.data.bytes(),
                                copy.cursor ? std::optional(WordIn(*copy.cursor)) : std::nullopt};
  const Origin origin = CommonOrigin(writes.commands, *tracked.commands);
  const ShaderId any_shader = log.AnyShader(writes.stage.value_or(Stage::kHost));

  if (writes.follows_clear || writes.was_cleared) decoder.Restart();
  if (snapshot.count_before) {
    log.Send(*tracked.filter, {rule.name, any_shader, {.time = origin.time}}, [&](MessageBatcher& out) {
      return decoder.CatchUp(rule.layout, contents, WordIn(*snapshot.count_before), out);
    });
  }
  const std::optional<BufferLayout> reflected =
      rule.layout.needs_reflection() ? std::optional(Reflected(writes, capture.notices())) : std::nullopt;
  log.Send(*tracked.filter, {rule.name, writes.shader.value_or(any_shader), origin, writes.grid},
           [&](MessageBatcher& out) {
             return decoder.Decode(reflected ? *reflected : rule.layout, contents, out);
           });
}

}  // namespace

void ReadSnapshot(const Snapshot& snapshot, const TrackedSubmit& tracked, Capture& capture, BufferLog& log) {
  const Target& target = snapshot.writes.target;
  Buffer::Progress& progress = target.data.buffer->progress[{target.rule, target.data.offset}];
  if (snapshot.writes.was_cleared) {
    capture.counters().NoteUncountedLoss();
    capture.notices().Add("watch",
                          fmt::format("{}: the batch that writes it also clears it afterwards, so records "
                                      "are missing; --watch-every dispatch reads it in between",
                                      target.rule->name));
  }
  try {
    Decode(snapshot, tracked, progress.decoder, capture, log);
  } catch (const Error& error) {
    capture.counters().NoteUncountedLoss();
    // Once, since the numbers in the message may differ each time.
    if (progress.has_failed) return;
    progress.has_failed = true;
    capture.notices().Add("watch", fmt::format("{}: can't be read: {}", target.rule->name, error.what()));
  }
}

}  // namespace shaderlog::agent
