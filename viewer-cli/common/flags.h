// Flags that several commands share. Each flag writes to a variable, which must outlive it.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "lib/record/filter.h"
#include "viewer-cli/common/subcommand.h"
#include "viewer-cli/render/record_formatter.h"

namespace shaderlog::cli {

Flag Switch(std::string names, std::string help, bool& target);

// -o, for commands that print records.
Flag RecordFormatFlag(RecordFormat& format);
// --fields, for the same commands.
Flag FieldsFlag(std::vector<std::string>& names);
// -o, for listings.
Flag ListingFormatFlag(bool& json);

// Parses an expression. If it is invalid, this prints a caret under the fault and throws the SyntaxError.
void CheckExpression(std::string_view text);

// Returns the flag for the filter of that name. It checks the value only for --where, and leaves the others
// to Filter::Parse.
Flag FilterFlag(std::string_view name, std::vector<FilterTerm>& terms);
// Returns `flags`, followed by the flag of every filter.
std::vector<Flag> WithFilters(std::vector<Flag> flags, std::vector<FilterTerm>& terms);
// Like WithFilters, but --help lists only the filters that can choose what is captured.
std::vector<Flag> WithCaptureFilters(std::vector<Flag> flags, std::vector<FilterTerm>& terms);

// Whether the filter's --run can select more than one.
bool NamesSeveralRuns(const Filter& filter);

}  // namespace shaderlog::cli
