#include <unistd.h>

#include "viewer-cli/client/daemon_launch.h"
#include "viewer-cli/commands/commands.h"
#include "viewer-cli/flags.h"
#include "viewer-cli/render/listing.h"
#include "viewer-cli/render/run_notices.h"

namespace shaderlog::cli {
namespace {

bool IsDraw(const Work& work) {
  return work.type == CommandType::kDraw || work.type == CommandType::kDrawIndexed;
}

std::string DescribeSize(const Work& work) {
  const auto [x, y, z] = work.size;
  if (work.indirect) return "indirect";
  if (IsDraw(work)) {
    return fmt::format("{} {}{}", x, work.type == CommandType::kDraw ? "vertices" : "indices",
                       y == 1 ? "" : ", " + Counted(y, "instance"));
  }
  return fmt::format("{}x{}x{} {}", x, y, z, work.type == CommandType::kTrace ? "rays" : "groups");
}

void AddSize(JsonFields& fields, const Work& work) {
  if (work.indirect) {
    fields.Add("indirect", true);
  } else if (IsDraw(work)) {
    fields.Add(work.type == CommandType::kDraw ? "vertices" : "indices", work.size[0]);
    fields.Add("instances", work.size[1]);
  } else {
    fields.Add(work.type == CommandType::kTrace ? "rays" : "groups", work.size);
    fields.AddUnlessEmpty("first_group", work.first_group);
  }
}

template <typename Enum, size_t kCount>
std::vector<std::string_view> NamesOf(const std::vector<Enum>& values, const EnumNames<Enum, kCount>& names) {
  std::vector<std::string_view> found;
  for (const Enum value : values) found.push_back(names[value]);
  return found;
}

// "buffer 2 'sums', bytes 0..255"
std::string TextOf(const BufferPart& part) {
  return fmt::format("buffer {}{}, bytes {}..{}", part.number,
                     part.name.empty() ? "" : " '" + part.name + "'", part.offset,
                     part.offset + part.size - 1);
}

// "compute-shader (shader-write)"
std::string TextOf(const Scope& scope) {
  const std::string stages = scope.stages == 0 ? "none" : Join(scope.StageNames(), "|");
  return scope.accesses == 0 ? stages : fmt::format("{} ({})", stages, Join(scope.AccessNames(), "|"));
}

std::string TextOf(const ListedBarrier& barrier) {
  const std::string_view kind = kBarrierKindNames[barrier.kind];
  if (barrier.kind == BarrierKind::kHostWait) return std::string(kind);
  if (barrier.kind == BarrierKind::kSetEvent) return fmt::format("{} after {}", kind, TextOf(barrier.source));
  if (barrier.kind == BarrierKind::kSemaphore)
    return fmt::format("{} before {}", kind, TextOf(barrier.target));
  return fmt::format("{} {} -> {}{}", kind, TextOf(barrier.source), TextOf(barrier.target),
                     barrier.buffer ? " on " + TextOf(*barrier.buffer) : "");
}

void AddPart(JsonFields& fields, const BufferPart& part) {
  fields.Add("buffer", part.number)
      .AddUnlessEmpty("name", part.name)
      .Add("offset", part.offset)
      .Add("size", part.size);
}

RawJson JsonOf(const ListedBarrier& barrier) {
  JsonObject object;
  object.Add("type", kBarrierKindNames[barrier.kind])
      .AddUnlessEmpty("src_stages", barrier.source.StageNames())
      .AddUnlessEmpty("src_accesses", barrier.source.AccessNames())
      .AddUnlessEmpty("dst_stages", barrier.target.StageNames())
      .AddUnlessEmpty("dst_accesses", barrier.target.AccessNames());
  if (barrier.buffer) AddPart(object, *barrier.buffer);
  return object.Finish();
}

RawJson JsonOf(const UsedBuffer& buffer) {
  JsonObject object;
  AddPart(object, buffer.part);
  if (const auto& number = buffer.descriptor) {
    object.Add("set", number->set).Add("binding", number->binding).AddUnlessEmpty("element", number->element);
  } else {
    object.Add("indirect", true);
  }
  object.Add("access", NamesOf(buffer.uses, kBufferUseNames));
  return object.Finish();
}

template <typename Item>
std::vector<RawJson> JsonOf(const std::vector<Item>& items) {
  std::vector<RawJson> objects;
  for (const Item& item : items) objects.push_back(JsonOf(item));
  return objects;
}

std::vector<std::string> BarrierLines(const Footprint& footprint) {
  std::vector<std::string> lines;
  for (const ListedBarrier& barrier : footprint.barriers) lines.push_back("-- " + TextOf(barrier));
  return lines;
}

// With what is unchecked.
std::vector<std::string> BufferLines(const Footprint& footprint) {
  std::vector<std::string> lines;
  for (const auto& [part, descriptor, uses] : footprint.buffers) {
    lines.push_back(fmt::format("{}: {} {}", descriptor ? descriptor->Text() : "indirect arguments",
                                Join(NamesOf(uses, kBufferUseNames), "+"), TextOf(part)));
  }
  for (const Unchecked what : footprint.unchecked)
    lines.push_back(fmt::format("unchecked: {}", Describe(what)));
  if (footprint.omitted != 0)
    lines.push_back(
        fmt::format("checked, but not listed: {} more barriers or accesses", Grouped(footprint.omitted)));
  return lines;
}

void AddFootprint(JsonFields& fields, const Footprint& footprint) {
  fields.Add("barriers", JsonOf(footprint.barriers))
      .Add("buffers", JsonOf(footprint.buffers))
      .AddUnlessEmpty("unchecked", NamesOf(footprint.unchecked, kUncheckedNames))
      .AddUnlessEmpty("omitted", footprint.omitted);
}

class DispatchesCommand : public Subcommand {
 public:
  Syntax Declare() override {
    return {WithFilters(
        {ListingFormatFlag(json_),
         Switch("-v", "Show each one's buffers and the barriers between, from a run with --check hazards",
                verbose_)},
        filter_)};
  }

  int Execute(const Places& places) override {
    const bool several_runs = NamesSeveralRuns(Filter::Parse(filter_));
    Client client = ConnectOrLaunch(places);
    Output out(STDOUT_FILENO);
    Listing listing(out, {{"RUN", several_runs ? Column::kNumber : Column::kHidden},
                          {"DISPATCH", Column::kNumber},
                          {"SUBMIT", Column::kNumber},
                          {"FRAME", Column::kNumber},
                          {"TYPE"},
                          {"SIZE"},
                          {"RECORDS", Column::kNumber},
                          {"STATE"},
                          {"SHADERS"},
                          {"LABELS"}});
    std::vector<Run> runs;
    client.Send(ListRequest{ListRequest::kDispatches, filter_});
    while (const std::optional<Reply> reply = client.Next()) {
      if (const auto* run = std::get_if<Run>(&*reply)) {
        runs.push_back(run_ = *run);
        definitions_ = {};
      } else if (const auto* added = std::get_if<RunDefinitions>(&*reply)) {
        definitions_.Add(added->list);
      } else if (const auto* dispatches = std::get_if<Dispatches>(&*reply)) {
        Add(*dispatches, listing);
      }
    }
    listing.Flush();
    for (const Run& run : runs) RunNotices().SayCaveats(run);
    if (lacks_footprints_) Say("buffers and barriers are known only for a run with --check hazards");
    return 0;
  }

 private:
  void Add(const Dispatches& dispatches, Listing& listing) {
    for (size_t i = 0; i < dispatches.commands.size(); ++i) {
      const Command& command = dispatches.commands[i];
      const uint64_t records = dispatches.records[i];
      lacks_footprints_ |= verbose_ && !command.footprint;
      if (json_) {
        listing.Add(AsJson(command, records));
      } else if (verbose_ && command.footprint) {
        listing.Add(AsCells(command, records), BarrierLines(*command.footprint),
                    BufferLines(*command.footprint));
      } else {
        listing.Add(AsCells(command, records));
      }
    }
  }

  bool IsFinished(const Origin& origin) const {
    return origin.submit && run_.tally.IsFinished(*origin.submit);
  }

  RawJson AsJson(const Command& command, uint64_t records) const {
    const auto& [origin, work, footprint] = command;
    std::vector<std::string> hashes;
    for (const ShaderId id : origin.context->shaders) {
      if (const Shader& shader = definitions_.shader(id); shader.has_module())
        hashes.push_back(shader.HashText());
    }
    JsonObject object;
    object.Add("run", run_.id)
        .Add("dispatch", origin.dispatch)
        .Add("submit", origin.submit)
        .Add("frame", origin.frame)
        .Add("time", FormatTime(origin.time))
        .Add("type", kCommandTypeNames[work.type]);
    AddSize(object, work);
    object.Add("shaders", hashes)
        .AddUnlessEmpty("pipeline", origin.context->pipeline)
        .AddUnlessEmpty("labels", origin.context->labels)
        .Add("records", records)
        .Add("finished", IsFinished(origin));
    if (verbose_ && footprint) AddFootprint(object, *footprint);
    return object.Finish();
  }

  // The pipeline's name, else each shader's name or the start of its hash: words that --shader takes.
  std::string NameShaders(const Context& context) const {
    if (!context.pipeline.empty()) return context.pipeline;
    std::vector<std::string> names;
    for (const ShaderId id : context.shaders) {
      const Shader& shader = definitions_.shader(id);
      if (!shader.has_module()) continue;
      names.push_back(shader.name.empty() ? shader.HashText().substr(0, 8) : shader.name);
    }
    return Join(names, ",");
  }

  std::vector<std::string> AsCells(const Command& command, uint64_t records) const {
    const auto& [origin, work, footprint] = command;
    return {IdText(run_.id),
            IdText(origin.dispatch.value_or(0)),
            IdText(origin.submit.value_or(0)),
            IdText(origin.frame.value_or(0)),
            std::string(kCommandTypeNames[work.type]),
            DescribeSize(work),
            Grouped(records),
            IsFinished(origin) ? "done" : "unfinished",
            NameShaders(*origin.context),
            Join(origin.context->labels, " > ")};
  }

  std::vector<FilterTerm> filter_;
  bool json_ = false;
  bool verbose_ = false;
  bool lacks_footprints_ = false;
  Run run_;
  Definitions definitions_;
};

}  // namespace

const SubcommandInfo kDispatchesCommand{"dispatches",
                                        "List a run's dispatches, draws and traces, logging or not",
                                        "shaderlog dispatches --frame 3\n"
                                        "shaderlog dispatches --level error\n"
                                        "shaderlog dispatches -v --dispatch 4..6",
                                        Make<DispatchesCommand>};

}  // namespace shaderlog::cli
