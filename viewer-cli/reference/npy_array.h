// Reads the .npy files that numpy.save writes for arrays of numbers.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace shaderlog::cli {

using Shape = std::vector<uint64_t>;

// Returns a shape as Python prints it: "(4,)" or "(2, 3)".
std::string DescribeShape(std::span<const uint64_t> shape);

class NpyArray {
 public:
  // Takes a whole file, which is untrusted. Throws an Error with the cause unless it holds one array of
  // bools, integers, floats or complex numbers.
  explicit NpyArray(std::string file);

  // A complex number counts as two floats, along an extra last axis.
  const Shape& shape() const { return shape_; }
  uint64_t size() const { return size_; }
  // The width of its floats, or 0 if it holds none.
  size_t float_bits() const { return kind_ == 'f' ? 8 * element_bytes_ : 0; }
  // Returns an element exactly. `index` is below size(), and counts in C order whatever the file's order is.
  long double At(uint64_t index) const;

 private:
  // Returns whether the type is complex.
  bool SetType(std::string_view descr);
  uint64_t PlaceInFile(uint64_t index) const;

  std::string file_;
  size_t data_offset_ = 0;
  char kind_ = 0;  // NumPy's letter: b, i, u or f.
  size_t element_bytes_ = 0;
  bool is_big_endian_ = false;
  Shape shape_;
  Shape strides_;  // In elements. Empty for C order.
  uint64_t size_ = 1;
};

}  // namespace shaderlog::cli
