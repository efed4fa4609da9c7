// Works out an expression for many records at once, a column at a time. The batch must have its values, and
// `rows` must rise.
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

// By row of the batch. Rows that weren't asked for have no value, nor have those where it is undefined.
std::vector<std::optional<double>> Evaluate(const Expression& expression, const Definitions& definitions,
                                            const Batch& batch, std::span<const Row> rows);

}  // namespace shaderlog
