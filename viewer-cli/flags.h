// Flags that several commands have. Each writes to its argument, which must outlive it.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "lib/record/filter.h"
#include "viewer-cli/render/record_form.h"
#include "viewer-cli/subcommand.h"

namespace shaderlog::cli {

Flag Switch(std::string names, std::string help, bool& target);

// -o, for commands that print records.
Flag RecordFormatFlag(RecordFormat& format);
// -o, for listings.
Flag ListingFormatFlag(bool& json);

// Shows where the expression goes wrong, if it does, and throws a SyntaxError.
void CheckExpression(std::string_view text);

// The flag of the filter with that name. But for expressions, its values are left to Filter::Parse to check.
Flag FilterFlag(std::string_view name, std::vector<FilterTerm>& terms);
// `flags`, then the flag of every filter.
std::vector<Flag> WithFilters(std::vector<Flag> flags, std::vector<FilterTerm>& terms);
// The same, but --help lists only the filters that can choose what is captured.
std::vector<Flag> WithCaptureFilters(std::vector<Flag> flags, std::vector<FilterTerm>& terms);

// Whether the filter's --run can select more than one.
bool NamesSeveralRuns(const Filter& filter);

}  // namespace shaderlog::cli
