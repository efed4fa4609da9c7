// Applies a Filter to records. The caller must apply its `runs`, `patterns` and `conditions`.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "lib/record/batch.h"
#include "lib/record/filter.h"

namespace shaderlog {

// Returns whether `number` passes one field of a filter. An absent number passes only an empty field.
bool Passes(std::span<const Interval> wanted, std::optional<uint64_t> number);

// Tests dispatch, submit, frame, time and labels.
bool MatchesOrigin(const Filter& filter, const Origin& origin);

// These test one value of --shader or --site. The first leaves pipelines aside.
bool NamesShader(const std::string& text, const Shader& shader);
bool NamesSite(const SitePattern& pattern, const Site& site);

// Tests stage, entry and shader. `pipeline` is the debug name of the pipeline that ran it, if any.
bool MatchesShader(const Filter& filter, const Shader& shader, std::string_view pipeline = {});

// Tests level and site.
bool MatchesSite(const Filter& filter, const Site& site);

// Tests the ids of an invocation in `grid`.
bool MatchesInvocation(const Filter& filter, const Grid& grid, const InvocationIds& ids);

// Returns the rows that pass, in order. It reads no values, so the batch's value columns may be empty.
std::vector<Row> SelectRows(const Filter& filter, const Definitions& definitions, const Batch& batch);

}  // namespace shaderlog
