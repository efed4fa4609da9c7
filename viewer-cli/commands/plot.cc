#include <unistd.h>

#include "viewer-cli/commands/commands.h"
#include "viewer-cli/commands/plot_follow.h"
#include "viewer-cli/common/connect.h"
#include "viewer-cli/common/flags.h"
#include "viewer-cli/render/run_notices.h"

namespace shaderlog::cli {
namespace {

class PlotCommand : public Subcommand {
 public:
  Syntax Declare() override {
    PlotQuestion& question = options_.question;
    return {WithFilters(
        {{"--arg", "NAME",
          "The argument to show, a vector as RGB, or any expression as for --where (default: count records)",
          [&](const std::string& value) {
            CheckExpression(value);
            question.value = value;
          }},
         {"--over", "frame|dispatch", "Draw the value in time",
          [&](const std::string& value) { question.over = kDomainNames.Parse(value); }},
         {"--pool", "HOW",
          "What a cell shows of several values, or which of a pixel's fragments shows: mean (the default), "
          "min, max, "
          "nearest, nearest-reversed or last",
          [&](const std::string& value) { question.pooling = kPoolingNames.Parse(value); }},
         {"--range", "A..B", "The ends of the scale (default: those of the values)",
          [this](const std::string& value) { options_.scale.ParseRange(value); }},
         Switch("--log", "Use a logarithmic scale", options_.scale.is_log),
         Switch("-f,--follow", "Draw again as the program finishes frames, until it ends", follows_),
         {"--png", "FILE", "Write a picture, instead of drawing in the terminal",
          [this](const std::string& value) { options_.png_path = value; }},
         ListingFormatFlag(options_.json)},
        options_.filter)};
  }

  int Execute(const Endpoints& endpoints) override {
    if (NamesSeveralRuns(Filter::Parse(options_.filter))) Fail<UsageError>("--run: a plot shows one run");
    if (options_.png_path == "-") {
      if (options_.json) Fail<UsageError>("--output: stdout can't take both the picture and JSON");
      if (follows_) Fail<UsageError>("--follow: it needs a --png file that it can replace, and not stdout");
    }
    options_.scale.Check();
    if (follows_ ? FollowPlot(endpoints, options_) : PlotOnce(endpoints)) return 0;
    PrintNotice(WhyNoPlot(options_));
    return options_.png_path ? 1 : 0;
  }

 private:
  // Returns whether there was anything to draw.
  bool PlotOnce(const Endpoints& endpoints) {
    options_.question.composes_draws = options_.Filters("frame");
    std::optional<OutputFile> png;
    if (options_.png_path) png.emplace(*options_.png_path);
    Output out(STDOUT_FILENO);
    const TextScreen screen = TextScreen::Of(out);
    Client client = ConnectOrLaunch(endpoints);
    const PlotAnswer answer = AskForPlot(client, options_, screen);
    if (!answer.empty()) out.text() += DrawPlot(answer, options_, screen, out, png ? &*png : nullptr);
    out.Flush();
    RunNotices().PrintCaveats(answer.run, Interest::InRecords(options_.filter));
    return !answer.empty();
  }

  PlotOptions options_;
  bool follows_ = false;
};

}  // namespace

const SubcommandInfo kPlotCommand{
    "plot", "Draw a value over a grid, over pixels or in time",
    "shaderlog plot --arg weight\n"
    "shaderlog plot --arg 'abs(weight - expected)' --pool max --log --png error.png\n"
    "shaderlog plot --arg normal --range -1..1 --frame last --pool nearest\n"
    "shaderlog plot --arg exposure --over frame --pixel 100,100 --follow",
    Make<PlotCommand>,
    "Draws a value over the invocations that logged it, on the terminal or as a PNG. --arg takes any "
    "expression of --where, and without it the value is the number of records. NaNs, infinities and "
    "invocations that never logged each have their own colour. A filter on invocations zooms in. "
    "With --frame it shows all of a frame's draws, and --pool nearest leaves hidden fragments out."};

}  // namespace shaderlog::cli
