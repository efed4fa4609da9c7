#pragma once

#include <optional>

#include "lib/record/batch.h"
#include "viewer-cli/reference/npy_array.h"

namespace shaderlog::cli {

// Pairs the invocations of one command with the items of a reference array. An item is a number, or for a
// vector argument the array's last axis. Items count in C order, which is also the order of the keys.
class Placement {
 public:
  // Throws if the shape suits neither the command nor an argument with that many components.
  Placement(Shape shape, size_t components, const SectionHeader& command);

  uint64_t items() const { return items_; }
  // Returns nothing for an invocation that is outside the array.
  std::optional<uint64_t> ItemOf(uint64_t key) const;
  // The inverse of ItemOf, for a stage that is keyed by thread.
  uint64_t KeyOf(uint64_t item) const;
  // Returns an item's index along each axis.
  Shape IndexOf(uint64_t item) const;

 private:
  bool IsGridShaped() const;
  bool IsFlat() const;

  Shape shape_;  // Without the axis of the components.
  uint64_t items_ = 1;
  Stage stage_;
  Grid grid_;
  // If the array is indexed by coordinates, its lengths in x, y and z. Otherwise it is indexed by thread.
  std::optional<Point> box_;
};

}  // namespace shaderlog::cli
