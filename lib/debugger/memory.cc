#include "lib/debugger/memory.h"

#include <algorithm>

namespace shaderlog::debugger {

PlaceId Memory::AddRoot(const Root& root) {
  const auto place = static_cast<PlaceId>(places_.size());
  places_.push_back({static_cast<uint32_t>(roots_.size()), place});
  roots_.emplace_back(place, root);
  return place;
}

PlaceId Memory::PartOf(PlaceId place, uint32_t index) {
  if (places_[place].index == kUnknownIndex) return place;
  const auto [entry, is_new] = places_[place].parts.try_emplace(index, static_cast<PlaceId>(places_.size()));
  if (is_new) places_.push_back({places_[place].root, place, index});
  return entry->second;
}

// A write at an unknown index may have changed any part of its container.
void Memory::Add(Kind kind, PlaceId place, Moment moment) {
  if (kind == Kind::kWrite && places_[place].index == kUnknownIndex) place = places_[place].parent;
  places_[place].accesses[static_cast<size_t>(kind)].push_back(moment);
}

Memory::Address Memory::AddressOf(PlaceId place) const {
  Address address{roots_[places_[place].root].first};
  for (; place != address.root; place = places_[place].parent) address.path.push_back(places_[place].index);
  std::ranges::reverse(address.path);
  return address;
}

std::vector<const Memory::Place*> Memory::PlacesTowards(const Address& address) const {
  std::vector<const Place*> places{&places_[address.root]};
  for (const uint32_t index : address.path) {
    const auto part = places.back()->parts.find(index);
    if (part == places.back()->parts.end() || index == kUnknownIndex) break;
    places.push_back(&places_[part->second]);
  }
  return places;
}

std::optional<Memory::Access> Memory::Last(Kind kind, const Address& address, Moment before) const {
  const std::vector<const Place*> places = PlacesTowards(address);
  std::optional<Access> last;
  for (size_t depth = 0; depth < places.size(); ++depth) {
    const std::vector<Moment>& moments = places[depth]->accesses[static_cast<size_t>(kind)];
    const auto after = std::ranges::lower_bound(moments, before);
    if (after != moments.begin() && (!last || after[-1] > last->moment)) last = {after[-1], depth};
  }
  return last;
}

std::optional<Memory::Access> Memory::Next(Kind kind, const Address& address, Moment from) const {
  const std::vector<const Place*> places = PlacesTowards(address);
  std::optional<Access> first;
  for (size_t depth = 0; depth < places.size(); ++depth) {
    const std::vector<Moment>& moments = places[depth]->accesses[static_cast<size_t>(kind)];
    const auto next = std::ranges::lower_bound(moments, from);
    if (next != moments.end() && (!first || *next < first->moment)) first = {*next, depth};
  }
  return first;
}

std::vector<uint32_t> Memory::IndicesUsed(const Address& address) const {
  const std::vector<const Place*> places = PlacesTowards(address);
  std::vector<uint32_t> indices;
  if (places.size() <= address.path.size()) return indices;
  for (const auto& [index, place] : places.back()->parts) {
    if (index != kUnknownIndex) indices.push_back(index);
  }
  return indices;
}

}  // namespace shaderlog::debugger
