// The structured dtype with which records are written as a NumPy array.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "lib/client/runs.h"
#include "viewer-cli/render/fields.h"

namespace shaderlog::cli {

// One field of the dtype.
struct NpyColumn {
  enum class Kind : uint8_t { kEmpty, kTime, kText, kNumbers };

  bool operator==(const NpyColumn&) const = default;

  // Widens the column to hold one site's field exactly. Numbers take the place of text. Throws if no type
  // holds both these numbers and the earlier ones.
  void Admit(const BoundField& field);
  size_t element_bytes() const { return type.bits / 8; }
  size_t bytes() const { return elements * element_bytes(); }

  std::string name;
  Kind kind = Kind::kEmpty;
  ArgumentType type{ScalarKind::kSigned, 64};  // Of each element. A text's are its UTF-32 characters.
  size_t elements = 1;
};

// Returns columns that hold the named fields of each site that has records. With no names, they are the ids
// and the arguments of those sites. A text column has room for one character, and the caller must widen it.
std::vector<NpyColumn> ChooseNpyColumns(std::span<const std::string> names,
                                        std::span<const client::RunContents> runs);

// Returns all that precedes the data in a .npy file.
std::string NpyHeader(std::span<const NpyColumn> columns, uint64_t rows);

}  // namespace shaderlog::cli
