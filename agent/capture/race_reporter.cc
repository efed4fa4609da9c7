#include "agent/capture/race_reporter.h"

#include "lib/record/shared_access_event.h"

namespace shaderlog::agent {
namespace {

constexpr ArgumentType kThreadType{ScalarKind::kUnsigned, 64};
// The pairs of places grow with the square of a shader's size, and a run has room for only so many sites.
constexpr size_t kMaxNamedPairs = 4096;

constexpr EnumNames<RaceCause, 6> kCauseTexts{
    {"with no barrier between, but both store the same value", "with no barrier between",
     "with a barrier between that doesn't order buffers",
     "with a barrier between that doesn't order workgroup memory", "in workgroups that nothing orders",
     "in different workgroups, and it isn't coherent"}};

// Returns the site's source line, or else its instruction.
std::string Where(const Site& site) {
  const PrintfFormat& format = site.format;
  if (site.source.line != 0) return AsFormat(PlaceOf(site).substr(0, kMaxTextBytes / 8));
  return AsFormat(Trim(format.arguments().empty() ? format.text_after() : format.arguments()[0].text_before));
}

bool IsAboutBarriers(const Conflict& conflict) {
  return conflict.first.site->event()->kind == SharedAccessEvent::Kind::kBarrier;
}

// The format's arguments are the two threads, how many wait at the barrier, and the workgroup's size.
PrintfFormat BarrierFormatFor(const Conflict& conflict, std::string_view second_place) {
  const std::string outcome = conflict.second.site->event()->kind != SharedAccessEvent::Kind::kEnd
                                  ? fmt::format("at {}; %u of %u threads reach the first", second_place)
                                  : fmt::format("ends without it{}{}; %u of %u threads reach it",
                                                second_place.empty() ? "" : ", leaving at ", second_place);
  return {
      fmt::format("only part of the workgroup reaches a barrier: thread %lu waits at {}, but thread %lu {}",
                  Where(*conflict.first.site), outcome),
      std::array{kThreadType, kThreadType, ArgumentType{}, ArgumentType{}}};
}

// Where two atomics race, it matters which of them is the store.
std::string_view VerbFor(const SharedAccessEvent& event, const SharedAccessEvent& other) {
  if (event.is_cooperative) return event.IsWrite() ? "cooperatively writes" : "cooperatively reads";
  if (event.kind != SharedAccessEvent::Kind::kAtomicWrite || !other.IsAtomic())
    return SharedAccessEvent::kKindNames[event.kind];
  return event.role == SharedAccessEvent::Role::kStore ? "atomically stores to" : "atomically updates";
}

// The format's arguments are the array's element, if there is one, and then the two threads.
PrintfFormat FormatFor(const Conflict& conflict, std::string_view second_place) {
  if (IsAboutBarriers(conflict)) return BarrierFormatFor(conflict, second_place);
  const SharedAccessEvent& first = *conflict.first.site->event();
  const SharedAccessEvent& second = *conflict.second.site->event();
  const bool is_array = first.scalars_in_element != 0;
  std::vector types{kThreadType, kThreadType};
  if (is_array) types.insert(types.begin(), ArgumentType{});
  const bool is_alias =
      std::tie(first.memory, first.set, first.binding) != std::tie(second.memory, second.set, second.binding);
  return {
      fmt::format("race on {}{}: thread %lu {} it at {} and thread %lu {} it{} at {}, {}",
                  AsFormat(first.name), is_array ? "[%u]" : "", VerbFor(first, second),
                  Where(*conflict.first.site), VerbFor(second, first),
                  is_alias ? " as " + AsFormat(second.name) : "", second_place, kCauseTexts[conflict.cause]),
      types};
}

}  // namespace

RaceReporter::RaceReporter(ShaderRegistry& shaders, CommandSource& commands, Link& link)
    : shaders_(shaders), link_(link), detector_([&commands](uint64_t dispatch) {
        const std::optional<Command> command = commands.Find(dispatch);
        return command ? command->buffer_places : nullptr;
      }) {}

std::vector<Batch> RaceReporter::Read(const Batch& batch, const Definitions& definitions) {
  std::vector<Batch> batches;
  BatchBuilder findings;
  detector_.Read(batch, definitions, [&](const SectionHeader& section, const Conflict& conflict) {
    if (!findings.HasRoom(1)) batches.push_back(findings.Take());
    Append(section, conflict, findings);
  });
  batches.push_back(findings.Take());
  ReportGaps();
  return batches;
}

void RaceReporter::Append(const SectionHeader& section, const Conflict& conflict, BatchBuilder& findings) {
  const Site& first = *conflict.first.site;
  SiteId& site = finding_sites_[{first.id, conflict.second.site->id, conflict.cause}];
  if (site == SiteId{}) site = SiteFor(conflict);
  std::vector<uint32_t> words;
  if (first.event()->scalars_in_element != 0) words.push_back(conflict.element);
  for (const uint64_t thread : {conflict.first.thread, conflict.second.thread}) {
    words.push_back(static_cast<uint32_t>(thread));
    words.push_back(static_cast<uint32_t>(thread >> 32));
  }
  if (IsAboutBarriers(conflict)) {
    const Extent& size = section.grid.group_size;
    words.insert(words.end(), {conflict.waiting, size[0] * size[1] * size[2]});
  }
  findings.BeginSection(section);
  findings.Append(site, static_cast<uint32_t>(words.size()), std::array{conflict.first.thread}, words.data());
}

SiteId RaceReporter::SiteFor(const Conflict& conflict) {
  const Site& first = *conflict.first.site;
  PrintfFormat format = FormatFor(conflict, Where(*conflict.second.site));
  if (sites_by_format_.size() >= kMaxNamedPairs &&
      !sites_by_format_.contains({first.shader, std::string(format.text())}))
    format = FormatFor(conflict, "one of many places");
  SiteId& site = sites_by_format_[{first.shader, std::string(format.text())}];
  if (site == SiteId{}) {
    site =
        shaders_.DefineSite({.shader = first.shader,
                             .key = Site::kNoKey,
                             .level = conflict.cause == RaceCause::kSameValue ? Level::kInfo : Level::kError,
                             .source = first.source,
                             .format = std::move(format),
                             .detail = Check::kRaces});
  }
  return site;
}

void RaceReporter::ForgetBefore(uint64_t submit) {
  if (detector_.is_idle()) return;
  detector_.ForgetBefore(submit);
  ReportGaps();
}

void RaceReporter::ReportGaps() {
  const RaceDetector::Gaps gaps = detector_.gaps();
  if (gaps.has_cut_invocations && !reported_.has_cut_invocations)
    link_.Notify({"scope",
                  "races are looked for only in the first accesses of a thread that makes very many; a "
                  "larger --buffer-size covers more"});
  if (gaps.has_incomplete_workgroups && !reported_.has_incomplete_workgroups)
    link_.Notify({"scope",
                  "races aren't looked for in workgroups that ran with log memory half full; run "
                  "--dispatch or --shader chooses fewer"});
  reported_ = gaps;
}

}  // namespace shaderlog::agent
