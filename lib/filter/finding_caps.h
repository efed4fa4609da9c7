#pragma once

#include <cstdint>
#include <functional>

#include "lib/record/batch.h"

namespace shaderlog {

// Whether the batch has evidence or findings.
bool IsFromChecks(const Batch& batch, const Definitions& definitions);

// Says how many of these findings of a site to keep, and counts the rest.
using AdmitFindings = std::function<uint64_t(SiteId, uint64_t count)>;

// The records that are to be stored: no evidence, and of each site's findings the first that `admit` allows.
Batch WithinCaps(const Batch& batch, const Definitions& definitions, const AdmitFindings& admit);

}  // namespace shaderlog
