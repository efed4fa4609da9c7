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

// Returns the colour at a place from 0 to 1. Lightness rises steadily, so the scale works in grey too.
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

uint8_t Intensity(double place) { return static_cast<uint8_t>(std::lround(place * UINT8_MAX)); }

void AppendCell(std::string& text, const HeatMap& map, size_t cell) {
  if (map.states[cell] == CellState::kFinite) return AppendJson(text, ScalarOf(map.values[cell]));
  text += map.states[cell] == CellState::kNan ? R"("nan")" : R"("inf")";
}

}  // namespace

Plot::Plot(RunId run, std::span<const HeatMap> channels, const PlotQuestion& question,
           const ScaleOptions& options)
    : run_(run), channels_(channels), question_(question), values_({}), scale_(options) {
  if (channels.size() > PlotQuestion::kMaxChannels)
    Fail("the daemon sent a plot of {} channels", channels.size());
  for (const HeatMap& channel : channels) {
    if (channel.states.size() != map().states.size()) Fail("the daemon sent channels of different sizes");
    for (size_t cell = 0; cell < channel.states.size(); ++cell) {
      if (channel.states[cell] != CellState::kFinite) continue;
      values_.Include(channel.values[cell]);
      scale_.Include(channel.values[cell]);
    }
  }
  // A colour is then drawn as it is, and not stretched.
  if (channels.size() == 1 || options.is_log || scale_.empty()) return;
  if (!options.low && options.high.value_or(1) > 0) scale_.Include(0);
  if (!options.high && options.low.value_or(0) < 1) scale_.Include(1);
}

std::string Plot::Title() const {
  return fmt::format("{}{}{}: run {}, {}", question_.value.empty() ? "records" : Printable(question_.value),
                     channels() > 1 ? " as RGB" : "", scale_.is_log() ? ", log scale" : "",
                     static_cast<uint64_t>(run_),
                     map().frame ? fmt::format("frame {}, {}", *map().frame, Counted(map().draws, "draw"))
                                 : Describe(map().subject));
}

std::string Plot::Caption() const {
  std::string caption = Axes(map());
  const bool hides = HidesFragments(question_.pooling);
  const std::string_view pooling =
      question_.value.empty() ? "sum" : kPoolingNames[hides ? Pooling::kMean : question_.pooling];
  if (hides) {
    caption += question_.pooling == Pooling::kLast ? "; the last fragment" : "; the nearest fragment";
  } else if (map().draws > 1) {
    caption += fmt::format("; the {} of all fragments", pooling);
  }
  if (map().cell_side == 1) return caption;
  return fmt::format("{}; a cell is the {} of {}x{}", caption, pooling, map().cell_side, map().cell_side);
}

uint64_t Plot::YOf(uint32_t row) const {
  return (map().top + row * map().cell_side) * (map().plane == Plane::kThreads ? map().row_length : 1);
}

const Swatch* Plot::SwatchOf(size_t cell) const {
  CellState state = CellState::kOutside;
  for (const HeatMap& channel : channels_) state = std::max(state, channel.states[cell]);
  if (state == CellState::kNan) return &kNanSwatch;
  if (state == CellState::kInfinite) return &kInfiniteSwatch;
  if (state != CellState::kFinite) return &kNeverLoggedSwatch;
  return channels() == 1 && !scale_.HasPlaceFor(map().values[cell]) ? &kNonPositiveSwatch : nullptr;
}

double Plot::PlaceIn(const HeatMap& channel, size_t cell) const {
  return !scale_.empty() && scale_.HasPlaceFor(channel.values[cell]) ? scale_.PlaceOf(channel.values[cell])
                                                                     : 0;
}

double Plot::PlaceOf(size_t cell) const {
  double sum = 0;
  for (const HeatMap& channel : channels_) sum += PlaceIn(channel, cell);
  return sum / static_cast<double>(channels());
}

Rgb Plot::ColourOf(size_t cell) const {
  if (const Swatch* swatch = SwatchOf(cell)) return swatch->colour;
  if (channels() == 1) return ScaleColour(PlaceOf(cell));
  Rgb colour{};
  for (size_t i = 0; i < channels(); ++i) colour[i] = Intensity(PlaceIn(channels_[i], cell));
  return colour;
}

Rgb Plot::ColourAt(size_t channel, double place) const {
  if (channels() == 1) return ScaleColour(place);
  Rgb colour{};
  colour[channel] = Intensity(place);
  return colour;
}

std::vector<Plot::KeyEntry> Plot::Key() const {
  std::vector<KeyEntry> key;
  for (const Swatch* swatch : {&kNanSwatch, &kInfiniteSwatch, &kNonPositiveSwatch, &kNeverLoggedSwatch}) {
    if (swatch == &kNonPositiveSwatch && (channels() > 1 || !scale_.is_log())) continue;
    key.push_back({*swatch, std::string(swatch->label)});
    if (channels() == 1) continue;
    // A vector may have a swatch's colour too, so the key says how many cells mean the swatch.
    uint64_t count = 0;
    for (size_t cell = 0; cell < map().states.size(); ++cell)
      count += !IsOutside(cell) && SwatchOf(cell) == swatch;
    key.back().label += ": " + Grouped(count);
  }
  return key;
}

void Plot::PrintJson(Output& out) const {
  const HeatMap& map = this->map();
  JsonObject object;
  object.Add("run", run_).Add("frame", map.frame).AddUnlessEmpty("draws", map.draws);
  AddInvocation(object, map.subject);
  object.AddUnlessEmpty("arg", question_.value).Add("plane", kPlaneNames[map.plane]);
  if (map.plane == Plane::kThreads) object.Add("row_length", map.row_length);
  object.Add("left", map.left).Add("top", map.top).Add("cell_side", map.cell_side);
  object.Add("width", map.width).Add("height", map.height());
  if (!values_.empty()) object.Add("min", ScalarOf(values_.low())).Add("max", ScalarOf(values_.high()));

  // The rows go out as they are written, since a million cells make a long text.
  std::string& text = out.text();
  text += object.Finish().text;
  text.back() = ',';
  text += R"("rows":[)";
  for (size_t cell = 0; cell < map.states.size(); ++cell) {
    text += cell == 0 ? "[" : cell % map.width == 0 ? "],[" : ",";
    if (map.states[cell] < CellState::kFinite) {
      text += "null";
    } else if (channels() == 1) {
      AppendCell(text, map, cell);
    } else {
      for (const HeatMap& channel : channels_)
        AppendCell(text += &channel == &map ? '[' : ',', channel, cell);
      text += ']';
    }
    out.FlushIfFull();
  }
  text += "]]}\n";
}

}  // namespace shaderlog::cli
