// Evaluates expressions over many records, a column at a time. The batch must have its values, and `rows`
// must be in ascending order.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "lib/expression/expression.h"
#include "lib/record/batch.h"

namespace shaderlog {

// Keeps the rows for which any of the conditions is true.
void KeepWhere(std::span<const Expression> conditions, const Definitions& definitions, const Batch& batch,
               std::vector<Row>& rows);

// Returns a value for each row of the batch. It is absent if the row isn't in `rows`, or if the expression is
// undefined there.
std::vector<std::optional<double>> Evaluate(const Expression& expression, const Definitions& definitions,
                                            const Batch& batch, std::span<const Row> rows);

}  // namespace shaderlog
