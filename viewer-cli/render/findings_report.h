// Describes the findings of a site.
#pragma once

#include <optional>
#include <string>

#include "lib/client/findings.h"

namespace shaderlog::cli {

// Returns "3", "3..9", or nothing.
std::string RangeText(std::optional<Interval> range);
// Returns the range of threads, or else the first finding's pixel or vertex, as in "pixel 4,0 first".
std::string InvocationsText(const client::SiteFindings& findings);
// Returns the first few names of its pipelines, or else its shader's name, or else the start of its hash.
std::string PipelinesText(const client::SiteFindings& findings, const Shader& shader);
// Returns the first finding's message, or else the site's format.
std::string MessageOf(const client::SiteFindings& findings, const Site& site);

// Returns all of that as one line.
std::string DescribeFindings(const client::SiteFindings& findings, const Definitions& definitions);

}  // namespace shaderlog::cli
