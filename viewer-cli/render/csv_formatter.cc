// Records as RFC 4180 CSV, with the same fields as in JSON. Each function appends its cells with a comma
// before each.

#include "viewer-cli/render/csv.h"
#include "viewer-cli/render/cursor.h"
#include "viewer-cli/render/json.h"
#include "viewer-cli/render/record_formatter.h"

namespace shaderlog::cli {
namespace {

constexpr std::string_view kHeader =
    "cursor,run,time,frame,submit,dispatch,stage,entry,shader,pipeline,labels,thread,"
    "global_x,global_y,global_z,workgroup_x,workgroup_y,workgroup_z,local_x,local_y,local_z,"
    "vertex,instance,pixel_x,pixel_y,primitive,invocation,view,sample,tess_coord_x,tess_coord_y,tess_coord_z,"
    "check,op,id,level,site,file,line,message,args\r\n";

void AppendNumbers(std::string& out, std::initializer_list<std::optional<uint64_t>> numbers) {
  for (const std::optional<uint64_t>& number : numbers) {
    out += ',';
    if (number) AppendNumber(out, *number);
  }
}

void AppendPoint(std::string& out, const std::optional<Point>& point, size_t axes = 3) {
  for (size_t axis = 0; axis < axes; ++axis) {
    out += ',';
    if (point) AppendNumber(out, (*point)[axis]);
  }
}

void AppendIds(std::string& out, const Record& record) {
  const InvocationIds ids = record.ids();
  AppendNumbers(out, {ids.thread});
  AppendPoint(out, ids.global);
  AppendPoint(out, ids.workgroup);
  AppendPoint(out, ids.local);
  AppendNumbers(out, {ids.vertex, ids.instance});
  AppendPoint(out, ids.pixel, 2);
  AppendNumbers(out, {ids.primitive, ids.invocation, record.view(), record.sample()});
  const auto tess_coord = record.tess_coord();
  for (size_t axis = 0; axis < 3; ++axis) {
    out += ',';
    if (tess_coord) (*tess_coord)[axis].AppendTo(out);
  }
}

class CsvFormatter : public RecordFormatter {
 public:
  void AppendHeader(std::string& out) override { out += kHeader; }

  void BeginBatch(const BatchSource& source) override {
    cursor_prefix_ = Cursor::Prefix(source.store);
    run_ = source.run;
    sites_.clear();
    for (const ValueTable& table : source.batch.tables) {
      const Site& site = source.definitions.site(table.site);
      const Shader& shader = source.definitions.shader(site.shader);
      SiteCells& cells = sites_.emplace_back();
      AppendCsvText(cells.shader, kStageNames[shader.stage]);
      AppendCsvText(cells.shader, shader.entry);
      AppendCsvText(cells.shader, shader.has_module() ? shader.HashText() : "");
      AppendCsvText(cells.site, site.check() ? kCheckNames[*site.check()] : "");
      AppendCsvText(cells.site, site.step() ? site.step()->op : "");
      AppendCsvText(cells.site, site.step() && site.step()->id != 0 ? std::to_string(site.step()->id) : "");
      AppendCsvText(cells.site, kLevelNames[site.level]);
      AppendNumbers(cells.site, {static_cast<uint32_t>(site.id)});
      AppendCsvText(cells.site, site.source.file);
      AppendCsvText(cells.site, site.source.line == 0 ? "" : std::to_string(site.source.line));
    }
  }

  void BeginSection(const Section& section) override {
    const Origin& origin = section.origin;
    origin_.clear();
    AppendNumbers(origin_, {static_cast<uint64_t>(run_)});
    AppendCsvText(origin_, origin.time == 0 ? "" : FormatTime(origin.time));
    AppendNumbers(origin_, {origin.frame, origin.submit, origin.dispatch});
    context_.clear();
    AppendCsvText(context_, origin.context->pipeline);
    scratch_.clear();
    if (!origin.context->labels.empty()) AppendJson(scratch_, origin.context->labels);
    AppendCsvText(context_, scratch_);
  }

  void Append(std::string& out, const Record& record) override {
    const SiteCells& cells = sites_[record.table];
    out += cursor_prefix_;
    AppendNumber(out, record.position);
    out += origin_;
    out += cells.shader;
    out += context_;
    AppendIds(out, record);
    out += cells.site;
    AppendCsvText(out, record.message());
    scratch_.clear();
    AppendJsonArguments(scratch_, record.site.format, record.arguments());
    AppendCsvText(out, scratch_);
    out += "\r\n";
  }

 private:
  struct SiteCells {
    std::string shader, site;
  };

  RunId run_{};
  std::string cursor_prefix_;
  std::vector<SiteCells> sites_;  // By table.
  std::string origin_, context_;
  std::string scratch_;
};

}  // namespace

std::unique_ptr<RecordFormatter> MakeCsvFormatter() { return std::make_unique<CsvFormatter>(); }

}  // namespace shaderlog::cli
