#include "viewer-cli/commands/plotter.h"

#include <algorithm>

#include "lib/client/analysis_stream.h"
#include "viewer-cli/render/chart.h"

namespace shaderlog::cli {

bool PlotOptions::Filters(std::string_view name) const {
  return std::ranges::count(filter, name, &FilterTerm::name) != 0;
}

PlotQuestion PlotOptions::QuestionFor(const TextScreen& screen) const {
  PlotQuestion sized = question;
  if (!draws_text()) return sized;
  sized.max_width = question.over == Domain::kInvocation ? screen.cells_across() : screen.chart_columns();
  sized.max_height = screen.cells_down();
  return sized;
}

PlotAnswer AskForPlot(client::Client& client, const PlotOptions& options, const TextScreen& screen) {
  client::AnalysisStream results(client, {options.filter, options.QuestionFor(screen)});
  PlotAnswer answer;
  while (std::optional<AnalysisResult> result = results.Next()) {
    if (auto* map = std::get_if<HeatMap>(&*result)) answer.maps.push_back(std::move(*map));
    if (auto* series = std::get_if<TimeSeries>(&*result)) answer.series.push_back(std::move(*series));
  }
  answer.run = results.latest().run;
  return answer;
}

std::string DrawPlot(const PlotAnswer& answer, const PlotOptions& options, const TextScreen& screen,
                     Output& out, OutputFile* png) {
  const auto draw = [&](const auto& figure) {
    if (png != nullptr) {
      png->Write(EncodePng(figure));
      png->Finish();
    }
    if (options.json) figure.PrintJson(out);
    return options.draws_text() ? DrawText(figure, screen) : "";
  };
  return answer.maps.empty() ? draw(Chart(answer.run.id, answer.series, options.question, options.scale))
                             : draw(Plot(answer.run.id, answer.maps, options.question, options.scale));
}

std::string WhyNoPlot(const PlotOptions& options) {
  return fmt::format("nothing to plot: no {} matches{}",
                     HidesFragments(options.question.pooling) ? "fragment" : "record",
                     options.png_path ? ", so no picture was written" : "");
}

}  // namespace shaderlog::cli
