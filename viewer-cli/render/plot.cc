#include "viewer-cli/render/plot.h"

#include <algorithm>
#include <cmath>

#include "viewer-cli/render/analysis_results.h"

namespace shaderlog::cli {
namespace {

std::string Axes(const HeatMap& map) {
  const Grid& grid = map.subject.grid;
  switch (map.plane) {
    case Plane::kThreads:
      return fmt::format("{} in rows of {}", map.subject.stage == Stage::kVertex ? "vertices" : "threads",
                         map.row_length);
    case Plane::kGlobal:
      if (grid.invocations() == grid.width() * grid.height()) return "global.x across, global.y down";
      return fmt::format("global.x across, global.y + {} * global.z down", grid.height());
    case Plane::kPixel:
      return "pixel.x across, pixel.y down";
    default:
      return map.subject.stage == Stage::kVertex ? "vertex across, instance down"
                                                 : "invocation across, primitive down";
  }
}

}  // namespace

Rgb ScaleColour(double place) {
  constexpr auto kStops =
      std::to_array<Rgb>({{40, 10, 90}, {50, 80, 150}, {30, 145, 140}, {95, 200, 95}, {250, 235, 40}});
  const double along = std::clamp(place, 0.0, 1.0) * (kStops.size() - 1);
  const size_t stop = std::min(static_cast<size_t>(along), kStops.size() - 2);
  Rgb colour;
  for (size_t i = 0; i < colour.size(); ++i) {
    colour[i] = static_cast<uint8_t>(std::lround(
        std::lerp(kStops[stop][i] * 1.0, kStops[stop + 1][i] * 1.0, along - static_cast<double>(stop))));
  }
  return colour;
}

Plot::Plot(RunId run, const HeatMap& map, const PlotQuestion& question)
    : run_(run), map_(map), question_(question), min_(HUGE_VAL), max_(-HUGE_VAL) {
  for (size_t cell = 0; cell < map.states.size(); ++cell) {
    if (map.states[cell] != CellState::kFinite) continue;
    min_ = std::min(min_, map.values[cell]);
    max_ = std::max(max_, map.values[cell]);
  }
}

std::string Plot::Title() const {
  return fmt::format("{}: run {}, {}", question_.value.empty() ? "records" : Printable(question_.value),
                     static_cast<uint64_t>(run_), Describe(map_.subject));
}

std::string Plot::Caption() const {
  if (map_.cell_side == 1) return Axes(map_);
  return fmt::format("{}; a cell is the {} of {}x{}", Axes(map_),
                     question_.value.empty() ? "sum" : kPoolingNames[question_.pooling], map_.cell_side,
                     map_.cell_side);
}

uint64_t Plot::YOf(uint32_t row) const {
  return (map_.top + row * map_.cell_side) * (map_.plane == Plane::kThreads ? map_.row_length : 1);
}

// Halving keeps the widest range from overflowing.
double Plot::PlaceOf(double value) const {
  const double range = max_ / 2 - min_ / 2;
  return range > 0 ? (value / 2 - min_ / 2) / range : kFlatPlace;
}

std::string Plot::LabelAt(double place) const {
  // Enough digits to tell the ends apart.
  int digits = 6;
  const auto label = [&](double value) { return fmt::format("{:.{}g}", value, digits); };
  while (!is_flat() && label(min_) == label(max_)) ++digits;
  return label(std::lerp(min_, max_, place));
}

std::optional<Rgb> Plot::ColourOf(size_t cell) const {
  const CellState state = map_.states[cell];
  if (state == CellState::kOutside) return std::nullopt;
  if (state == CellState::kFinite) return ScaleColour(PlaceOf(map_.values[cell]));
  return std::ranges::find(kSwatches, state, &Swatch::state)->colour;
}

void Plot::PrintJson(Output& out) const {
  JsonObject object;
  object.Add("run", run_);
  AddInvocation(object, map_.subject);
  object.AddUnlessEmpty("arg", question_.value).Add("plane", kPlaneNames[map_.plane]);
  if (map_.plane == Plane::kThreads) object.Add("row_length", map_.row_length);
  object.Add("left", map_.left).Add("top", map_.top).Add("cell_side", map_.cell_side);
  object.Add("width", map_.width).Add("height", map_.height());
  if (has_scale()) object.Add("min", ScalarOf(min_)).Add("max", ScalarOf(max_));

  // The rows go out as they are written, since a million cells make a long text.
  std::string& text = out.text();
  text += object.Finish().text;
  text.back() = ',';
  text += R"("rows":[)";
  for (size_t cell = 0; cell < map_.states.size(); ++cell) {
    text += cell == 0 ? "[" : cell % map_.width == 0 ? "],[" : ",";
    const CellState state = map_.states[cell];
    if (state == CellState::kFinite) {
      AppendJson(text, ScalarOf(map_.values[cell]));
    } else {
      text += state == CellState::kNan ? R"("nan")" : state == CellState::kInfinite ? R"("inf")" : "null";
    }
    out.FlushIfFull();
  }
  text += "]]}\n";
}

}  // namespace shaderlog::cli
