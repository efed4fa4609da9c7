#pragma once

#include <array>
#include <deque>
#include <map>
#include <optional>
#include <span>
#include <vector>

#include "lib/debugger/shader_code.h"

namespace shaderlog::debugger {

// An index into a replay's events. As a time, it is just before that event.
using Moment = uint32_t;

// What a pointer points to: a variable, or a part of one.
using PlaceId = uint32_t;

// Records when an invocation read and wrote each place in memory. It holds no values, since the events have
// them.
class Memory {
 public:
  // Stands in a path for an index that the trace lacks.
  static constexpr uint32_t kUnknownIndex = ~0U;

  enum class Sharing : uint8_t {
    kPrivate,    // Only the invocation changes it.
    kReadOnly,   // Nothing changes it.
    kWorkgroup,  // The other threads of its workgroup may change it.
    kShared,
  };

  // A variable, or the target of a pointer that came from no variable.
  struct Root {
    Id pointer = 0;
    Sharing sharing = Sharing::kShared;
    std::optional<PlaceId> holder;  // Where that pointer was loaded from.
  };

  struct Address {
    PlaceId root = 0;
    Path path;
  };

  // An access that covers an address. It was to the place that the first `depth` indices lead to.
  struct Access {
    Moment moment = 0;
    size_t depth = 0;
  };

  enum class Kind : uint8_t { kRead, kWrite };

  PlaceId AddRoot(const Root& root);
  PlaceId PartOf(PlaceId place, uint32_t index);
  // Moments must not decrease.
  void Add(Kind kind, PlaceId place, Moment moment);

  const Root& RootOf(PlaceId place) const { return roots_[places_[place].root].second; }
  Address AddressOf(PlaceId place) const;
  // The last access before the moment, and the first from it on.
  std::optional<Access> Last(Kind kind, const Address& address, Moment before) const;
  std::optional<Access> Next(Kind kind, const Address& address, Moment from) const;
  // Returns the indices that the invocation ever takes from an address, in order.
  std::vector<uint32_t> IndicesUsed(const Address& address) const;

 private:
  struct Place {
    uint32_t root = 0;  // An index into `roots_`.
    PlaceId parent = 0;
    uint32_t index = 0;
    std::map<uint32_t, PlaceId> parts;
    std::array<std::vector<Moment>, 2> accesses;  // By Kind.
  };

  // Returns the root's place, and each further one on the way to the address that a pointer has led to.
  std::vector<const Place*> PlacesTowards(const Address& address) const;

  std::deque<Place> places_;
  std::vector<std::pair<PlaceId, Root>> roots_;
};

}  // namespace shaderlog::debugger
