#pragma once

#include "lib/client/endpoints.h"
#include "viewer-cli/commands/plotter.h"

namespace shaderlog::cli {

// Draws the plot again whenever the run's finished frames change it, until the run ends. Returns whether
// there was ever anything to draw.
bool FollowPlot(const client::Endpoints& endpoints, PlotOptions options);

}  // namespace shaderlog::cli
