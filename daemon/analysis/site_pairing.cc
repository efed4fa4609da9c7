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

  auto operator<=>(const Place&) const = default;
};

Place SourcePlace(const Site& site) {
  const std::string_view path = site.source.file;
  return {site.format.text(), path.substr(path.find_last_of("/\\") + 1), site.source.line};
}

class Pairing {
 public:
  void Add(size_t run, const Definitions& definitions) {
    for (const auto& site : definitions.sites()) numbers_[run].try_emplace(SourcePlace(*site), kUnpaired);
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
      for (size_t i = 0; i < numbers[0].size(); ++i) *numbers[0][i] = *numbers[1][i] = ++last_number_;
    }
  }

  std::vector<uint32_t> NumbersOf(size_t run, const Definitions& definitions) {
    std::vector<uint32_t> numbers;
    for (const auto& site : definitions.sites()) {
      uint32_t& number = numbers_[run].at(SourcePlace(*site));
      if (number == kUnpaired) number = ++last_number_;
      numbers.push_back(number);
    }
    return numbers;
  }

 private:
  static constexpr uint32_t kUnpaired = 0;

  std::array<std::map<Place, uint32_t>, 2> numbers_;
  uint32_t last_number_ = kUnpaired;
};

}  // namespace

std::array<std::vector<uint32_t>, 2> PairSites(const Definitions& a, const Definitions& b) {
  Pairing pairing;
  pairing.Add(0, a);
  pairing.Add(1, b);
  // An edit moves lines, perhaps one printf onto another's, so order within the file comes before the line.
  pairing.PairAlike([](const Place& place) { return Place{place.format, place.file}; });
  pairing.PairAlike([](const Place& place) { return place; });
  pairing.PairAlike([](const Place& place) { return Place{place.format}; });
  return {pairing.NumbersOf(0, a), pairing.NumbersOf(1, b)};
}

}  // namespace shaderlog::daemon
