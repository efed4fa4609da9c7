// The columns that --fields can name: a record's fields, and its arguments.
#pragma once

#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "lib/expression/binding.h"
#include "viewer-cli/render/record_formatter.h"

namespace shaderlog::cli {

// A field that isn't a number.
struct TextField {
  enum class Kind : uint8_t { kPlain, kJson, kTime };

  std::string_view name;
  // Returns an empty string if the record lacks the field.
  std::string (*read)(const BatchSource&, const Record&);
  Kind kind = Kind::kPlain;
};

// What a name means at one site. At most one member is set, and neither if the site lacks the name.
struct BoundField {
  std::vector<Source> numbers;  // Several for a vector.
  const TextField* text = nullptr;
};

// A name means what it does in --where. Beyond that, it can be a whole vector, or any field of the JSON or
// CSV forms.
BoundField BindField(std::string_view name, RunId run, const Definitions& definitions, const Site& site);

// Returns one of a BoundField's numbers, or nothing if this record lacks it.
std::optional<Scalar> ReadNumber(const Source& source, const Record& record);

// Returns 3 for "global", 2 for "pixel" and so on, and 0 for a name that isn't a field with axes.
size_t AxesOf(std::string_view name);

// Returns the name of one of the site's arguments: the one that its format gives it, or else "argN".
std::string NameOfArgument(const Site& site, size_t index);

// Finds the names that are neither a field nor an argument of any site.
class FieldCheck {
 public:
  explicit FieldCheck(std::span<const std::string> names);

  void AddSite(const Site& site);
  void AddSites(const Definitions& definitions);
  // Describes the first such name, and what was probably meant. It is empty if there is none.
  std::string Problem() const;

 private:
  std::vector<std::string> unknown_;
  std::set<std::string> arguments_;
};

}  // namespace shaderlog::cli
