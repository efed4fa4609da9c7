#include "viewer-cli/render/cursor.h"
#include "viewer-cli/render/json.h"
#include "viewer-cli/render/record_formatter.h"

namespace shaderlog::cli {
namespace {

class JsonFormatter : public RecordFormatter {
 public:
  void BeginBatch(const BatchSource& source) override {
    opening_ = R"({"cursor":")" + Cursor::Prefix(source.store);
    run_ = source.run;
    sites_.clear();
    for (const ValueTable& table : source.batch.tables) {
      const Site& site = source.definitions.site(table.site);
      const Shader& shader = source.definitions.shader(site.shader);
      SiteFields& fields = sites_.emplace_back();
      JsonFields(fields.shader)
          .Add("stage", kStageNames[shader.stage])
          .AddUnlessEmpty("entry", shader.entry)
          .Add("shader", shader.has_module() ? std::optional(shader.HashText()) : std::nullopt);
      JsonFields(fields.site)
          .Add("level", kLevelNames[site.level])
          .Add("check", site.check() ? std::optional(kCheckNames[*site.check()]) : std::nullopt)
          .AddUnlessEmpty("op", site.step() ? site.step()->op : "")
          .AddUnlessEmpty("id", site.step() ? site.step()->id : 0)
          .Add("site", site.id)
          .AddUnlessEmpty("file", site.source.file)
          .AddUnlessEmpty("line", site.source.line);
    }
  }

  void BeginSection(const Section& section) override {
    const Origin& origin = section.origin;
    origin_ = '"';  // Closes the cursor.
    JsonFields(origin_)
        .Add("run", run_)
        .Add("time", origin.time == 0 ? std::nullopt : std::optional(FormatTime(origin.time)))
        .Add("frame", origin.frame)
        .Add("submit", origin.submit)
        .Add("dispatch", origin.dispatch);
    context_.clear();
    JsonFields(context_)
        .AddUnlessEmpty("pipeline", origin.context->pipeline)
        .AddUnlessEmpty("labels", origin.context->labels);
  }

  void Append(std::string& out, const Record& record) override {
    const SiteFields& fields = sites_[record.table];
    out += opening_;
    AppendNumber(out, record.position);
    out += origin_;
    out += fields.shader;
    out += context_;
    AppendIds(out, record);
    out += fields.site;
    out += R"(,"message":)";
    AppendJson(out, record.message());
    out += R"(,"args":)";
    AppendJsonArguments(out, record.site.format, record.arguments());
    out += "}\n";
  }

 private:
  struct SiteFields {
    std::string shader, site;
  };

  static void AppendIds(std::string& out, const Record& record) {
    JsonFields fields(out);
    AddIds(fields, record.ids());
    fields.Add("view", record.view()).Add("sample", record.sample()).Add("tess_coord", record.tess_coord());
    fields.Add("depth", record.depth());
  }

  RunId run_{};
  std::string opening_;
  std::vector<SiteFields> sites_;  // By table.
  std::string origin_, context_;
};

}  // namespace

std::unique_ptr<RecordFormatter> MakeJsonFormatter() { return std::make_unique<JsonFormatter>(); }

}  // namespace shaderlog::cli
