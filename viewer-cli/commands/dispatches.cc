#include "viewer-cli/commands/commands.h"
#include "viewer-cli/commands/listing_command.h"
#include "viewer-cli/common/flags.h"
#include "viewer-cli/render/footprints.h"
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
  return fmt::format("{}x{}x{} {}", x, y, z, work.type == CommandType::kTraceRays ? "rays" : "groups");
}

void AddSize(JsonFields& fields, const Work& work) {
  if (work.indirect) {
    fields.Add("indirect", true);
  } else if (IsDraw(work)) {
    fields.Add(work.type == CommandType::kDraw ? "vertices" : "indices", work.size[0]);
    fields.Add("instances", work.size[1]);
  } else {
    fields.Add(work.type == CommandType::kTraceRays ? "rays" : "groups", work.size);
    fields.AddUnlessEmpty("first_group", work.first_group);
  }
}

class DispatchesCommand : public ListingCommand {
 public:
  Syntax Declare() override {
    std::vector<Flag> flags = FormFlags();
    flags.push_back(Switch(
        "-v", "Show each one's buffers and the barriers between, from a run with --check hazards", verbose_));
    return {WithFilters(std::move(flags), terms_)};
  }

 private:
  std::vector<Column> Columns() const override {
    return {RunIdColumn(filter_),
            {"DISPATCH", Column::kNumber},
            {"SUBMIT", Column::kNumber, Column::kOptional},
            {"FRAME", Column::kNumber},
            {"TYPE", Column::kText, Column::kOptional},
            {"SIZE"},
            {"RECORDS", Column::kNumber},
            {"STATE"},
            {"SHADERS"},
            {"LABELS"}};
  }

  std::string_view FieldNames() const override {
    return "run dispatch submit frame time type indirect vertices indices instances rays groups "
           "first_group shaders pipeline labels records finished barriers buffers unchecked omitted";
  }

  void List(Client& client, Listing& listing) override {
    std::vector<Run> runs;
    client.Send(ListRequest{ListRequest::kDispatches, terms_});
    while (const std::optional<Reply> reply = client.Next()) {
      if (const auto* run = std::get_if<Run>(&*reply)) {
        run_ = *run;
        runs.push_back(*run);
        definitions_ = {};
      } else if (const auto* added = std::get_if<RunDefinitions>(&*reply)) {
        definitions_.Add(added->list);
      } else if (const auto* dispatches = std::get_if<Dispatches>(&*reply)) {
        Add(*dispatches, listing);
      }
    }
    listing.Flush();
    for (const Run& run : runs) RunNotices().PrintCaveats(run, Interest::InCommands(terms_));
    if (lacks_footprints_) PrintNotice("buffers and barriers are known only for a run with --check hazards");
  }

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
    return origin.submit && run_.counters.IsFinished(*origin.submit);
  }

  RawJson AsJson(const Command& command, uint64_t records) const {
    const auto& [origin, work, footprint, places] = command;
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

  // Returns words that --shader accepts: the pipeline's name, or else each shader's name or the start of its
  // hash.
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
    const auto& [origin, work, footprint, places] = command;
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

  bool verbose_ = false;
  bool lacks_footprints_ = false;
  Run run_;
  Definitions definitions_;
};

}  // namespace

const SubcommandInfo kDispatchesCommand{
    "dispatches",
    "List a run's dispatches, draws and traces, logging or not",
    "shaderlog dispatches --frame 3\n"
    "shaderlog dispatches --level error\n"
    "shaderlog dispatches -v --dispatch 4..6",
    Make<DispatchesCommand>,
    "Lists each dispatch, draw and ray-tracing command of the latest run, with its size and its number of "
    "matching records. A filter on invocations, sites, levels or values keeps only the commands that have "
    "such records. After a hang or a crash, the unfinished ones are the suspects.",
    Paging::kOn};

}  // namespace shaderlog::cli
