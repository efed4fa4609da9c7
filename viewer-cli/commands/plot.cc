#include "viewer-cli/render/plot.h"

#include <unistd.h>

#include "lib/client/analysis_stream.h"
#include "viewer-cli/commands/commands.h"
#include "viewer-cli/common/connect.h"
#include "viewer-cli/common/flags.h"
#include "viewer-cli/common/output_file.h"
#include "viewer-cli/render/run_notices.h"

namespace shaderlog::cli {
namespace {

class PlotCommand : public Subcommand {
 public:
  Syntax Declare() override {
    return {WithFilters(
        {{"--arg", "NAME", "The argument to show, or any expression as for --where (default: count records)",
          [this](const std::string& value) {
            CheckExpression(value);
            question_.value = value;
          }},
         {"--png", "FILE", "Write a picture, instead of drawing in the terminal",
          [this](const std::string& value) { png_path_ = value; }},
         {"--pool", "mean|min|max", "What a cell shows of several values (default: mean)",
          [this](const std::string& value) { question_.pooling = kPoolingNames.Parse(value); }},
         ListingFormatFlag(json_)},
        filter_)};
  }

  int Execute(const Endpoints& endpoints) override {
    if (NamesSeveralRuns(Filter::Parse(filter_))) Fail<UsageError>("--run: a plot shows one run");
    if (json_ && png_path_ == "-") Fail<UsageError>("--output: stdout can't take both the picture and JSON");
    std::optional<OutputFile> png;
    if (png_path_) png.emplace(*png_path_);
    Output out(STDOUT_FILENO);
    const TextScreen screen = TextScreen::Of(out);
    const bool draws_text = !png && !json_;
    if (draws_text) {
      question_.max_width = screen.max_width;
      question_.max_height = screen.max_height;
    }

    Client client = ConnectOrLaunch(endpoints);
    client::AnalysisStream results(client, {filter_, question_});
    const std::optional<AnalysisResult> result = results.Next();
    while (result && results.Next()) continue;  // Notices may follow.
    const Run& run = results.latest().run;
    if (result) {
      const Plot plot(run.id, std::get<HeatMap>(*result), question_);
      if (draws_text) PrintPlot(out, plot, screen);
      if (json_) plot.PrintJson(out);
      if (png) {
        png->Write(EncodePng(plot));
        png->Finish();
      }
      out.Flush();
    }
    RunNotices().PrintCaveats(run);
    if (!result)
      PrintNotice("nothing to plot: no record matches" +
                  std::string(png ? ", so no picture was written" : ""));
    return !result && png ? 1 : 0;
  }

 private:
  std::vector<FilterTerm> filter_;
  PlotQuestion question_;
  std::optional<std::string> png_path_;
  bool json_ = false;
};

}  // namespace

const SubcommandInfo kPlotCommand{
    "plot", "Draw a value over the grid or the pixels of the last matching dispatch",
    "shaderlog plot --arg weight\n"
    "shaderlog plot --arg 'abs(depth - expected)' --pool max --png error.png\n"
    "shaderlog plot --site blur.comp:14 --dispatch 3",
    Make<PlotCommand>,
    "Draws a value over the invocations that logged it, on the terminal or as a PNG. --arg takes any "
    "expression of --where, and without it the value is the number of records. NaNs, infinities and "
    "invocations that never logged each have their own colour. A filter on invocations zooms in."};

}  // namespace shaderlog::cli
