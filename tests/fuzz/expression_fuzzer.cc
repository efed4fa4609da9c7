// Any text must either parse, or give a SyntaxError whose column is within it. An expression that parses must
// evaluate on extreme values.
#include <numeric>

#include "lib/expression/binding.h"
#include "lib/expression/evaluation.h"
#include "tests/fuzz/fuzz.h"

namespace shaderlog {
namespace {

// Its names are one letter long, for the fuzzer to hit.
const Definitions& OneSite() {
  using enum ScalarKind;
  static const Definitions definitions = [] {
    const std::vector<ArgumentType> types{
        {kUnsigned, 64}, {kSigned, 64}, {kFloat, 64}, {kFloat, 32, 2}, {kSigned, 8}};
    Definitions all;
    all.Add({{{ShaderId{1}}},
             {{.id = SiteId{1}, .shader = ShaderId{1}, .format = {"a=%lu b=%ld c=%lf d=%v2f e=%d", types}}}});
    return all;
  }();
  return definitions;
}

Batch Extremes() {
  BatchBuilder builder;
  builder.BeginSection({{}, Stage::kCompute, {{2, 2, 2}, {2, 2, 2}}});
  for (const uint32_t word : {0U, 1U, 0x80000000U, 0x7F800000U, ~0U}) {
    const std::vector<uint32_t> words(OneSite().site(SiteId{1}).words(), word);
    const uint64_t key = PairKey(word, word);
    builder.Append(SiteId{1}, static_cast<uint32_t>(words.size()), {&key, 1}, words.data());
  }
  return builder.Take();
}

}  // namespace

void Fuzz(std::string_view input) {
  Expression expression;
  try {
    expression = Expression::Parse(input);
  } catch (const SyntaxError& error) {
    return Require(error.column() >= 1 && error.column() <= input.size() + 1);
  }
  MeaningCheck check(expression);
  check.AddSites(OneSite());
  Require(check.passed() || !check.Problem().empty());

  const Batch batch = Extremes();
  std::vector<Row> rows(batch.size());
  std::iota(rows.begin(), rows.end(), 0);
  const std::vector<std::optional<double>> values = Evaluate(expression, OneSite(), batch, rows);
  KeepWhere({&expression, 1}, OneSite(), batch, rows);
  for (Row row = 0; row < batch.size(); ++row) {
    Require((std::ranges::count(rows, row) != 0) == (values[row].value_or(0) != 0));
  }
}

}  // namespace shaderlog
