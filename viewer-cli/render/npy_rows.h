// Records as the rows of a NumPy structured array.
#pragma once

#include <set>
#include <span>
#include <string>
#include <vector>

#include "viewer-cli/render/npy_layout.h"

namespace shaderlog::cli {

// Widens the text columns to hold these records' texts.
void FitNpyTexts(std::span<NpyColumn> columns, const BatchSource& source,
                 std::span<const uint64_t> positions);

// Converts batches a column at a time. A value that a record lacks has all its bits set, which makes it NaN,
// -1 or the largest unsigned number. A bool is then false, a text empty and a time NaT.
class NpyRows {
 public:
  explicit NpyRows(std::vector<NpyColumn> columns);

  size_t row_bytes() const { return row_bytes_; }
  // Returns the batch's rows, which are valid until the next call. Throws if a value doesn't fit its column.
  std::string_view Convert(const BatchSource& source, std::span<const uint64_t> positions);
  // The names of the columns of numbers in which some record has lacked a value.
  const std::set<std::string>& incomplete() const { return incomplete_; }

 private:
  std::vector<NpyColumn> columns_;
  size_t row_bytes_ = 0;
  std::string bytes_;
  std::set<std::string> incomplete_;
};

}  // namespace shaderlog::cli
