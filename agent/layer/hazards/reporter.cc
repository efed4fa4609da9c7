#include "agent/layer/hazards/reporter.h"

#include <algorithm>

#include "lib/filter/selection.h"

namespace shaderlog::agent {
namespace {

enum class Names : uint8_t { kShown, kLeftOut };

// A message as a format and its arguments, so that those which differ only in numbers share a site.
class HazardMessage {
 public:
  explicit HazardMessage(Names names) : names_(names) {}

  HazardMessage& operator<<(std::string_view text) {
    format_ += AsFormat(text);
    return *this;
  }
  HazardMessage& operator<<(uint64_t number) {
    format_ += "%lu";
    words_.insert(words_.end(), {static_cast<uint32_t>(number), static_cast<uint32_t>(number >> 32)});
    return *this;
  }
  HazardMessage& operator<<(const BufferPart& buffer) {
    if (buffer.name.empty() || names_ == Names::kLeftOut) return *this << "buffer " << buffer.number;
    return *this << "'" << buffer.name << "'";
  }

  const std::string& format() const { return format_; }
  std::span<const uint32_t> words() const { return words_; }

 private:
  Names names_;
  std::string format_;
  std::vector<uint32_t> words_;
};

std::string_view KindOf(const Hazard& hazard) {
  if (!IsWrite(hazard.later.use)) return "read after write";
  return IsWrite(hazard.earlier.use) ? "write after write" : "write after read";
}

// "blur.comp:14", or empty.
std::string LineOf(const AccessInfo& info) {
  if (!info.code || info.code->source.line == 0) return "";
  const auto& [file, line] = info.code->source;
  return fmt::format("{}:{}", std::string_view(file).substr(0, kMaxLabelBytes), line);
}

HazardMessage& operator<<(HazardMessage& message, const CommandInfo& command) {
  if (!command.is_transfer) return message << command.kind << " " << command.place;
  message << "the " << command.kind << " in submit " << command.origin.submit.value_or(0);
  return command.place == 0 ? message : message << " (after dispatch " << command.place - 1 << ")";
}

HazardMessage& operator<<(HazardMessage& message, const AccessInfo& info) {
  message << info.bound.part;
  return info.code ? message << " (" << info.code->descriptor.Text() << ")" : message;
}

HazardMessage Describe(const Hazard& hazard, Names names) {
  constexpr EnumNames<BufferUse, 5> kDoes{
      {"reads", "writes", "atomically reads", "atomically writes", "appends to"}};
  constexpr EnumNames<BufferUse, 5> kDid{
      {"read", "wrote", "atomically read", "atomically wrote", "appended to"}};
  constexpr EnumNames<Hazard::Lack, 3> kLacks{
      {"nothing orders them", "they are ordered, but no barrier has the write among its source accesses",
       "they are ordered, but no barrier has this one among its destination accesses"}};
  const AccessInfo& earlier = *hazard.earlier.info;
  const AccessInfo& later = *hazard.later.info;
  const uint64_t start = later.bound.range.begin - later.bound.part.offset;
  const uint64_t begin = std::max(hazard.earlier.range.begin, hazard.later.range.begin) - start;
  const uint64_t end = std::min(hazard.earlier.range.end, hazard.later.range.end) - start;

  HazardMessage message(names);
  message << KindOf(hazard) << ": " << *later.command << " " << kDoes[hazard.later.use] << " " << later
          << " within bytes " << begin << ".." << end - 1 << ", which " << *earlier.command << " "
          << kDid[hazard.earlier.use];
  if (earlier.bound.part.number != later.bound.part.number) {
    message << " through " << earlier;
  } else if (earlier.code && !later.code) {
    message << " through " << earlier.code->descriptor.Text();
  }
  if (const std::string line = LineOf(earlier); !line.empty()) message << " at " << line;
  message << "; " << kLacks[hazard.lack];
  return message;
}

}  // namespace

void HazardReporter::Report(std::span<const Hazard> hazards) {
  std::vector<const BufferPart*> reported;
  for (const Hazard& hazard : hazards) {
    const BufferPart& part = hazard.later.info->bound.part;
    if (std::ranges::any_of(reported, [&](const BufferPart* other) { return *other == part; })) continue;
    reported.push_back(&part);
    Report(hazard);
  }
}

void HazardReporter::Report(const Hazard& hazard) {
  if (!capture_.capture_filter().Latest().probes->checks.Has(Check::kHazards)) return;  // It was cleared.
  const AccessInfo& later = *hazard.later.info;
  const CommandInfo& command = *later.command;
  if (!MatchesOrigin(*command.filter, command.origin)) return;
  if (command.filter->TestsInvocations()) {
    return capture_.notices().Add("check",
                                  "hazards: some were found but not captured, since they belong to no "
                                  "invocation and the filter names some");
  }
  const ShaderId shader = later.shader ? *later.shader : log_.AnyShader(Stage::kHost);
  std::map<std::string, SiteId>& sites = sites_[later.code.get()];
  HazardMessage message = Describe(hazard, Names::kShown);
  if (sites.size() >= kMaxNamedSites && !sites.contains(message.format()))
    message = Describe(hazard, Names::kLeftOut);
  SiteId& site = sites[message.format()];
  if (site == SiteId()) {
    Site defined{.shader = shader,
                 .key = Site::kNoKey,
                 .level = Level::kWarn,
                 .format = PrintfFormat(message.format(), TypesImpliedBy(message.format()))};
    if (later.code) defined.source = later.code->source;
    defined.detail = Check::kHazards;
    site = capture_.shaders().DefineSite(std::move(defined));
  }
  if (!capture_.counters().AdmitFinding(site, command.origin, capture_.shaders().Snapshot(),
                                        *capture_.capture_filter().history()))
    return;
  log_.Send(*command.filter, {.shader = shader, .origin = command.origin}, [&](MessageBatcher& out) {
    out.Add(site, std::nullopt, message.words());
    return BufferLoss();
  });
}

}  // namespace shaderlog::agent
