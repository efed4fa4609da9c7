// One round of `plot`: asking the daemon for the values, and drawing them.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "lib/client/client.h"
#include "viewer-cli/common/output_file.h"
#include "viewer-cli/render/scale.h"
#include "viewer-cli/render/text_screen.h"

namespace shaderlog::cli {

// What the command line asks for.
struct PlotOptions {
  bool draws_text() const { return !png_path && !json; }
  bool Filters(std::string_view name) const;
  // Returns the question, for as many cells as the screen has if that is where the plot goes.
  PlotQuestion QuestionFor(const TextScreen& screen) const;

  std::vector<FilterTerm> filter;
  PlotQuestion question{.max_channels = PlotQuestion::kMaxChannels};
  ScaleOptions scale;
  std::optional<std::string> png_path;
  bool json = false;
};

// The daemon's answer. It has maps or series, one for each channel, or neither if nothing matches.
struct PlotAnswer {
  bool empty() const { return maps.empty() && series.empty(); }

  Run run;
  std::vector<HeatMap> maps;
  std::vector<TimeSeries> series;
};

PlotAnswer AskForPlot(client::Client& client, const PlotOptions& options, const TextScreen& screen);

// Draws an answer that isn't empty. It prints any JSON to `out`, writes the picture to `png` unless that is
// null, and returns any text.
std::string DrawPlot(const PlotAnswer& answer, const PlotOptions& options, const TextScreen& screen,
                     Output& out, OutputFile* png);

// Returns the notice for an empty answer.
std::string WhyNoPlot(const PlotOptions& options);

}  // namespace shaderlog::cli
