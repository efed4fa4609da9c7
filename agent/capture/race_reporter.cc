#include "agent/capture/race_reporter.h"

#include "lib/record/shared_access_event.h"

namespace shaderlog::agent {
namespace {

constexpr ArgumentType kThreadType{ScalarKind::kUnsigned, 64};
// The pairs of places grow with the square of a shader's size, and a run has room for only so many sites.
constexpr size_t kMaxNamedPairs = 4096;

// Returns the site's source line, or else its instruction.
std::string Where(const Site& site) {
  const PrintfFormat& format = site.format;
  if (site.source.line != 0) return AsFormat(PlaceOf(site).substr(0, kMaxTextBytes / 8));
  return AsFormat(Trim(format.arguments().empty() ? format.text_after() : format.arguments()[0].text_before));
}

bool IsAboutBarriers(const Conflict& conflict) {
  return conflict.first.site->event()->kind == SharedAccessEvent::Kind::kBarrier;
}

// The format's arguments are the array's element, if there is one, and then the two threads.
PrintfFormat FormatFor(const Conflict& conflict, std::string_view second_place) {
  const Site& first = *conflict.first.site;
  const Site& second = *conflict.second.site;
  if (IsAboutBarriers(conflict)) {
    const bool ends = second.event()->kind == SharedAccessEvent::Kind::kEnd;
    return {
        fmt::format("only part of the workgroup reaches a barrier: thread %lu waits at {}, but thread %lu {}",
                    Where(first), ends ? "ends without it" : fmt::format("at {}", second_place)),
        std::array{kThreadType, kThreadType}};
  }
  const bool is_array = first.event()->scalars_in_element != 0;
  std::vector types{kThreadType, kThreadType};
  if (is_array) types.insert(types.begin(), ArgumentType{});
  return {
      fmt::format("race on {}{}: thread %lu {} it at {} and thread %lu {} it at {}, with no barrier between",
                  AsFormat(first.event()->name), is_array ? "[%u]" : "",
                  SharedAccessEvent::kKindNames[first.event()->kind], Where(first),
                  SharedAccessEvent::kKindNames[second.event()->kind], second_place),
      types};
}

}  // namespace

std::vector<Batch> RaceReporter::Read(const Batch& batch, const Definitions& definitions) {
  std::vector<Batch> batches;
  BatchBuilder findings;
  detector_.Read(batch, definitions, [&](const SectionHeader& section, const Conflict& conflict) {
    if (!findings.HasRoom(1)) batches.push_back(findings.Take());
    Append(section, conflict, findings);
  });
  batches.push_back(findings.Take());
  return batches;
}

void RaceReporter::Append(const SectionHeader& section, const Conflict& conflict, BatchBuilder& findings) {
  const Site& first = *conflict.first.site;
  SiteId& site = finding_sites_[{first.id, conflict.second.site->id}];
  if (site == SiteId{}) site = SiteFor(conflict);
  std::vector<uint32_t> words;
  if (const uint32_t scalars = first.event()->scalars_in_element) words.push_back(conflict.scalar / scalars);
  for (const uint64_t thread : {conflict.first.thread, conflict.second.thread}) {
    words.push_back(static_cast<uint32_t>(thread));
    words.push_back(static_cast<uint32_t>(thread >> 32));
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
    site = shaders_.DefineSite({.shader = first.shader,
                                .key = Site::kNoKey,
                                .level = Level::kError,
                                .source = first.source,
                                .format = std::move(format),
                                .detail = Check::kRaces});
  }
  return site;
}

void RaceReporter::ForgetBefore(uint64_t submit) {
  if (!detector_.is_idle()) detector_.ForgetBefore(submit);
}

}  // namespace shaderlog::agent
