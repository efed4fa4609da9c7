#include "daemon/analysis/site_pairing.h"

#include <compare>
#include <map>

namespace shaderlog::daemon {
namespace {

// A printf in the source. It is several sites if several shaders have it.
struct Place {
  std::string_view format;
  std::string_view file;  // Without its folder.
  uint32_t line = 0;
  uint32_t turn = 0;  // Only without debug information: counts its shader's sites with this format, from 1.

  auto operator<=>(const Place&) const = default;
};

// Returns the place of each site, in order.
std::vector<Place> PlacesOf(const Definitions& definitions) {
  std::vector<Place> places;
  std::map<std::pair<ShaderId, std::string_view>, uint32_t> turns;
  for (const auto& site : definitions.sites()) {
    const std::string_view path = site->source.file;
    Place place{site->format.text(), path.substr(path.find_last_of("/\\") + 1), site->source.line};
    if (path.empty() && place.line == 0 && definitions.shader(site->shader).has_module()) {
      uint32_t& turn = turns[{site->shader, place.format}];
      ++turn;
      place.turn = turn;
    }
    places.push_back(place);
  }
  return places;
}

// Numbers the places of two runs. Each step pairs some of the places that earlier steps left unpaired.
class Pairing {
 public:
  void Add(size_t run, const Definitions& definitions, const std::optional<ComparedShaders>& shaders) {
    const std::vector<Place> places = PlacesOf(definitions);
    for (size_t i = 0; i < places.size(); ++i) {
      const bool is_compared = !shaders || (*shaders)[run].contains(definitions.sites()[i]->shader);
      places_[run].push_back(is_compared ? std::optional(places[i]) : std::nullopt);
      if (is_compared) numbers_[run].try_emplace(places[i], kUnpaired);
    }
  }

  // Where both runs have equally many unpaired places that look alike after `blur`, pairs them in order.
  void PairAlike(Place (*blur)(const Place&)) {
    std::map<Place, std::array<std::vector<uint32_t*>, 2>> alike;
    for (const size_t run : {0, 1}) {
      for (auto& [place, number] : numbers_[run]) {
        if (number == kUnpaired) alike[blur(place)][run].push_back(&number);
      }
    }
    for (const auto& [likeness, numbers] : alike) {
      if (numbers[0].size() != numbers[1].size()) continue;
      for (size_t i = 0; i < numbers[0].size(); ++i) {
        const uint32_t number = NewNumber();
        *numbers[0][i] = number;
        *numbers[1][i] = number;
      }
    }
  }

  // Turns don't follow lines, and shift when a loop is unrolled. So where one is left over, all the unpaired
  // places with its format count as one.
  void MergeUnpairedTurns() {
    std::map<std::string_view, uint32_t> merged;
    for (const auto& numbers : numbers_) {
      for (const auto& [place, number] : numbers) {
        if (number == kUnpaired && place.turn != 0) merged[place.format] = NewNumber();
      }
    }
    for (auto& numbers : numbers_) {
      for (auto& [place, number] : numbers) {
        if (number == kUnpaired && merged.contains(place.format)) number = merged.at(place.format);
      }
    }
  }

  std::vector<uint32_t> NumbersOf(size_t run) {
    std::vector<uint32_t> numbers;
    for (const std::optional<Place>& place : places_[run]) {
      if (!place) {
        numbers.push_back(kNotCompared);
        continue;
      }
      uint32_t& number = numbers_[run].at(*place);
      if (number == kUnpaired) number = NewNumber();
      numbers.push_back(number);
    }
    return numbers;
  }

 private:
  static constexpr uint32_t kUnpaired = 0;

  uint32_t NewNumber() { return ++last_number_; }

  std::array<std::vector<std::optional<Place>>, 2> places_;
  std::array<std::map<Place, uint32_t>, 2> numbers_;
  uint32_t last_number_ = kUnpaired;
};

}  // namespace

std::array<std::vector<uint32_t>, 2> PairSites(const Definitions& a, const Definitions& b,
                                               const std::optional<ComparedShaders>& shaders) {
  Pairing pairing;
  pairing.Add(0, a, shaders);
  pairing.Add(1, b, shaders);
  // An edit moves lines, perhaps one printf onto another's, so order within the file comes before the line.
  pairing.PairAlike([](const Place& place) { return Place{place.format, place.file}; });
  pairing.MergeUnpairedTurns();
  pairing.PairAlike([](const Place& place) { return place; });
  pairing.PairAlike([](const Place& place) { return Place{place.format}; });
  return {pairing.NumbersOf(0), pairing.NumbersOf(1)};
}

}  // namespace shaderlog::daemon
