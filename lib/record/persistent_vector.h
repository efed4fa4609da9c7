#pragma once

#include <array>
#include <cstddef>
#include <iterator>
#include <memory>
#include <utility>

namespace shaderlog {

// A vector of immutable values that is copied in constant time. It is a tree whose nodes never change: Set
// makes a new path from the root, and shares all other nodes with the copies. Different copies may be used on
// different threads.
template <typename T>
class PersistentVector {
 public:
  PersistentVector() = default;
  // There is no move, which would leave a size behind without its values.
  PersistentVector(const PersistentVector&) = default;
  PersistentVector& operator=(const PersistentVector&) = default;

  class Iterator {
   public:
    using value_type = const T*;             // NOLINT(readability-identifier-naming): the standard's names.
    using difference_type = std::ptrdiff_t;  // NOLINT(readability-identifier-naming)

    Iterator() = default;
    Iterator(const PersistentVector* vector, size_t index) : vector_(vector), index_(index) {}

    const T* operator*() const { return (*vector_)[index_]; }
    Iterator& operator++() { return *this = {vector_, index_ + 1}; }
    Iterator operator++(int) { return std::exchange(*this, {vector_, index_ + 1}); }
    bool operator==(const Iterator&) const = default;

   private:
    const PersistentVector* vector_ = nullptr;
    size_t index_ = 0;
  };

  struct Range {
    Iterator begin() const { return first; }
    Iterator end() const { return last; }

    Iterator first;
    Iterator last;
  };

  size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  Iterator begin() const { return {this, 0}; }
  Iterator end() const { return {this, size_}; }
  Range subspan(size_t offset) const { return {{this, offset}, end()}; }
  const T* back() const { return (*this)[size_ - 1]; }

  // The value lives for as long as any copy has it.
  const T* operator[](size_t index) const {
    const void* node = root_.get();
    for (size_t level = height_; level > 0; --level) node = ChildOf(node, Digit(index, level));
    return static_cast<const T*>(node);
  }

  // Replaces a value, or appends one if `index` is size().
  void Set(size_t index, T value) {
    if (index == Capacity(height_)) {
      root_ = std::make_shared<Children>(Children{root_});
      ++height_;
    }
    root_ = With(root_.get(), height_, index, std::make_shared<T>(std::move(value)));
    size_ += index == size_ ? 1 : 0;
  }

  // Calls `visit`, in order, with each value that this doesn't share with `other`. It skips shared subtrees,
  // so it is quick where one is a recent copy of the other.
  template <typename Visit>
  void ForEachNotIn(const PersistentVector& other, const Visit& visit) const {
    VisitUnshared(root_.get(), height_, other.root_.get(), other.height_, visit);
  }

 private:
  static constexpr size_t kDigitBits = 3;
  static constexpr size_t kFanOut = 1 << kDigitBits;

  // It points to a T at level 0, and to Children above that.
  using Node = std::shared_ptr<const void>;
  using Children = std::array<Node, kFanOut>;

  static size_t Capacity(size_t level) { return size_t{1} << (level * kDigitBits); }
  static size_t Digit(size_t index, size_t level) { return (index >> ((level - 1) * kDigitBits)) % kFanOut; }
  static const void* ChildOf(const void* node, size_t digit) {
    return node != nullptr ? (*static_cast<const Children*>(node))[digit].get() : nullptr;
  }

  static Node With(const void* node, size_t level, size_t index, Node value) {
    if (level == 0) return value;
    auto copy =
        std::make_shared<Children>(node != nullptr ? *static_cast<const Children*>(node) : Children());
    Node& child = (*copy)[Digit(index, level)];
    child = With(child.get(), level - 1, index, std::move(value));
    return copy;
  }

  template <typename Visit>
  static void VisitUnshared(const void* node, size_t level, const void* other, size_t other_level,
                            const Visit& visit) {
    for (; other_level > level; --other_level) other = ChildOf(other, 0);
    if (node == nullptr || node == other) return;
    if (level == 0) return visit(*static_cast<const T*>(node));
    for (size_t digit = 0; digit < kFanOut; ++digit) {
      // A lower tree lines up with the first child.
      const void* match = other_level == level ? ChildOf(other, digit) : digit == 0 ? other : nullptr;
      VisitUnshared(ChildOf(node, digit), level - 1, match, other_level - (other_level == level ? 1 : 0),
                    visit);
    }
  }

  Node root_;
  size_t height_ = 0;
  size_t size_ = 0;
};

}  // namespace shaderlog
