#include "viewer-cli/reference/placement.h"

#include <algorithm>

namespace shaderlog::cli {
namespace {

// Returns the grid's lengths in NumPy's order: z, y and x.
Shape ShapeOf(const Grid& grid) {
  return {uint64_t{grid.groups[2]} * grid.group_size[2], grid.height(), grid.width()};
}

Shape Squeezed(Shape shape) {
  std::erase(shape, 1);
  return shape;
}

}  // namespace

Placement::Placement(Shape shape, size_t components, const SectionHeader& command)
    : shape_(std::move(shape)), stage_(command.stage), grid_(command.grid) {
  const std::string described = DescribeShape(shape_);
  if (components > 1) {
    if (shape_.empty() || shape_.back() != components) {
      Fail("the array's shape is {}, but a vector of {} needs a last axis of {}; or name one component",
           described, components, components);
    }
    shape_.pop_back();
  }
  for (const uint64_t length : shape_) items_ *= length;

  if (IsGridShaped()) {
    box_ = Point{1, 1, 1};
    std::ranges::reverse_copy(shape_, box_->begin());
  } else if (stage_ == Stage::kFragment) {
    Fail("the array's shape is {}, but pixels need (height, width)", described);
  } else if (!IsKeyedByThread(stage_) && stage_ != Stage::kVertex) {
    Fail("records of the {} stage have no thread or pixel to index the array by", kStageNames[stage_]);
  } else if (!IsFlat()) {
    if (!grid_.IsKnown()) Fail("the array's shape is {}, but records with no grid need one axis", described);
    Fail("the array's shape is {}, which doesn't fit the grid: it has {}, in the shape {}", described,
         Counted(grid_.invocations(), "thread"), DescribeShape(ShapeOf(grid_)));
  }
}

// The array may be smaller than the grid, which is rounded up to whole workgroups.
bool Placement::IsGridShaped() const {
  if (stage_ == Stage::kFragment) return shape_.size() == 2;
  if (!grid_.IsKnown() || shape_.size() < 2 || shape_.size() > 3) return false;
  return std::equal(shape_.rbegin(), shape_.rend(), ShapeOf(grid_).rbegin(), std::less_equal());
}

// Whether C order is the order of the threads. A line of threads takes any shape, as for a flattened matrix.
bool Placement::IsFlat() const {
  const Shape axes = Squeezed(shape_);
  if (!grid_.IsKnown()) return axes.size() <= 1;
  const Shape grid_axes = Squeezed(ShapeOf(grid_));
  return items_ <= grid_.invocations() && (axes.size() <= 1 || grid_axes.size() <= 1 || axes == grid_axes);
}

std::optional<uint64_t> Placement::ItemOf(uint64_t key) const {
  if (key == kNoInvocation) return std::nullopt;
  if (!box_) {
    const uint64_t thread = stage_ == Stage::kVertex ? static_cast<uint32_t>(key) : key;
    return thread < items_ ? std::optional(thread) : std::nullopt;
  }
  const Point at =
      stage_ == Stage::kFragment ? ExpandKey(stage_, grid_, key).pixel.value() : grid_.GlobalOf(key);
  if (!std::ranges::equal(at, *box_, std::less())) return std::nullopt;
  return at[0] + (*box_)[0] * (at[1] + (*box_)[1] * at[2]);
}

uint64_t Placement::KeyOf(uint64_t item) const {
  if (!box_) return item;
  const auto [width, height, depth] = *box_;
  return grid_.ThreadAt({item % width, item / width % height, item / width / height});
}

Shape Placement::IndexOf(uint64_t item) const {
  Shape index(shape_.size());
  for (size_t axis = shape_.size(); axis-- > 0; item /= shape_[axis]) index[axis] = item % shape_[axis];
  return index;
}

}  // namespace shaderlog::cli
