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
  HazardMessage& operator<<(const PlacedPart& placed) {
    if (!placed.part.name.empty() && names_ == Names::kShown) return *this << "'" << placed.part.name << "'";
    return *this << (placed.shape == PlacedPart::Shape::kBuffer ? "buffer " : "image ") << placed.part.number;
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
  message << info.bound;
  return info.code ? message << " (" << info.descriptor.Text() << ")" : message;
}

// Says what the two accesses have in common. `bound` is the later one's.
void DescribeOverlap(HazardMessage& message, const MemoryRange& one, const MemoryRange& other,
                     const PlacedPart& bound) {
  const auto add = [&](std::string_view name, const auto& first, const auto& second, uint64_t start = 0) {
    message << name << std::max(first.begin, second.begin) - start << ".."
            << std::min(first.end, second.end) - start - 1;
  };
  if (bound.shape == PlacedPart::Shape::kBuffer)
    return add("bytes ", one, other, bound.range.begin - bound.part.offset);
  add("x ", one.box[0], other.box[0]);
  add(", y ", one.box[1], other.box[1]);
  add(bound.shape == PlacedPart::Shape::kVolume ? ", z " : ", layers ", one.box[2], other.box[2]);
  add(", levels ", one, other);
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

  HazardMessage message(names);
  message << KindOf(hazard) << ": " << *later.command << " " << kDoes[hazard.later.use] << " " << later
          << " within ";
  DescribeOverlap(message, hazard.earlier.range, hazard.later.range, later.bound);
  message << ", which " << *earlier.command << " " << kDid[hazard.earlier.use];
  if (earlier.bound.part.number != later.bound.part.number) {
    message << " through " << earlier;
  } else if (earlier.code && !later.code) {
    message << " through " << earlier.descriptor.Text();
  }
  if (const std::string line = LineOf(earlier); !line.empty()) message << " at " << line;
  message << "; " << kLacks[hazard.lack];
  return message;
}

}  // namespace

void HazardReporter::Report(std::span<const Hazard> hazards) {
  for (const Hazard* hazard : Choose(hazards)) {
    const CommandInfo& command = *hazard->later.info->command;
    if (command.filter->TestsInvocations()) {
      return capture_.notices().Add("check",
                                    "hazards: some were found but not captured, since they belong to no "
                                    "invocation and the filter names some");
    }
    const Finding finding = FindingOf(*hazard);
    if (!capture_.counters().AdmitFinding(finding.site, command.origin, capture_.shaders().Snapshot(),
                                          *capture_.capture_filter().history()))
      continue;
    log_.Send(*command.filter, {.shader = finding.shader, .origin = command.origin},
              [&](MessageBatcher& out) {
                out.Add(finding.site, std::nullopt, finding.words);
                return BufferLoss();
              });
  }
}

std::shared_ptr<void> HazardReporter::Hold(std::span<const Hazard> hazards) {
  auto holds = std::make_shared<std::vector<HeldRecords::Hold>>();
  for (const Hazard* hazard : Choose(hazards)) {
    const CommandInfo& command = *hazard->later.info->command;
    if (command.filter->TestsInvocations() || !held_.has_room()) break;
    const Finding finding = FindingOf(*hazard);
    holds->push_back(held_.Add(finding.site, command.origin, finding.words));
  }
  return holds;
}

std::vector<const Hazard*> HazardReporter::Choose(std::span<const Hazard> hazards) {
  std::vector<const Hazard*> chosen;
  if (!capture_.capture_filter().Latest().probes->checks.Has(Check::kHazards))
    return chosen;  // It was cleared.
  for (const Hazard& hazard : hazards) {
    const AccessInfo& later = *hazard.later.info;
    const auto is_same_part = [&](const Hazard* other) {
      const PlacedPart& bound = other->later.info->bound;
      return bound.shape == later.bound.shape && bound.part == later.bound.part;
    };
    if (MatchesOrigin(*later.command->filter, later.command->origin) &&
        std::ranges::none_of(chosen, is_same_part))
      chosen.push_back(&hazard);
  }
  return chosen;
}

HazardReporter::Finding HazardReporter::FindingOf(const Hazard& hazard) {
  const AccessInfo& later = *hazard.later.info;
  const ShaderId shader = later.shader ? *later.shader : log_.AnyShader(Stage::kHost);
  const SourceLine source = later.code ? later.code->source : SourceLine();
  std::map<std::string, SiteId>& sites = sites_[{shader, source.file, source.line}];
  HazardMessage message = Describe(hazard, Names::kShown);
  if (sites.size() >= kMaxNamedSites && !sites.contains(message.format()))
    message = Describe(hazard, Names::kLeftOut);
  SiteId& site = sites[message.format()];
  if (site == SiteId()) {
    site = capture_.shaders().DefineSite(
        {.shader = shader,
         .key = Site::kNoKey,
         .level = Level::kWarn,
         .source = source,
         .format = PrintfFormat(message.format(), TypesImpliedBy(message.format())),
         .detail = Check::kHazards});
  }
  return {shader, site, {message.words().begin(), message.words().end()}};
}

}  // namespace shaderlog::agent
