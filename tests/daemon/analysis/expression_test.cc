#include "lib/expression/expression.h"

#include <gmock/gmock.h>

#include <bit>
#include <cmath>

#include "lib/expression/binding.h"
#include "lib/expression/evaluation.h"

namespace shaderlog {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

uint32_t Bits(float value) { return std::bit_cast<uint32_t>(value); }

// One record, of thread 70 in a grid that is 16 wide, whose dispatch isn't known.
class Expressions : public testing::Test {
 protected:
  Expressions() {
    using enum ScalarKind;
    const std::vector<ArgumentType> types{{kFloat},        {kUnsigned, 64}, {kSigned},
                                          {kFloat, 32, 3}, {kUnsigned},     {kUnsigned},
                                          {kFloat},        {kBool},         {kUnsigned, 8}};
    const PrintfFormat format(
        "weight: %f big=%lu delta=%d light.color=%v3f steps[2]=%u thread=%u sample=%f %d %u", types);
    definitions.Add({{{ShaderId{1}}},
                     {{.id = SiteId{1}, .shader = ShaderId{1}, .source = {"a.comp", 9}, .format = format}}});
    const std::vector<uint32_t> words{Bits(0.1F),     ~0U, ~0U, ~4U,        Bits(NAN), Bits(-INFINITY),
                                      Bits(16777216), 12,  999, Bits(0.5F), 1,         0xFFFFFF80};
    const uint64_t thread = 70;
    BatchBuilder builder;
    builder.BeginSection({{.frame = 3}, Stage::kCompute, {{4, 4, 1}, {4, 2, 1}}});
    builder.Append(SiteId{1}, static_cast<uint32_t>(words.size()), {&thread, 1}, words.data());
    batch = builder.Take();
  }

  bool Matches(const std::string& text) const {
    std::vector<Row> rows{0};
    KeepWhere(std::vector{Expression::Parse(text)}, definitions, batch, rows);
    return !rows.empty();
  }

  void ExpectTrue(std::initializer_list<std::string> texts) const {
    for (const std::string& text : texts) {
      EXPECT_TRUE(Matches(text)) << text;
      EXPECT_FALSE(Matches("!(" + text + ")")) << text;
    }
  }

  std::string ProblemOf(const std::string& text) const {
    const Expression expression = Expression::Parse(text);
    MeaningCheck check(expression);
    check.AddSites(definitions);
    return check.passed() ? "" : check.Problem();
  }

  Definitions definitions;
  Batch batch;
};

TEST_F(Expressions, NameArgumentsAndFields) {
  ExpectTrue({"arg0 == weight", "arg3.z == light.color.z", "light.color.b == arg3[2]", "steps[2] == 12",
              "arg7", "arg7 == true", "arg8 == 128", "frame == 3", "global.x == 6 && global.y == 4",
              "workgroup.y == 2", "local.x == 2", "site == 1 && line == 9"});
}

TEST_F(Expressions, AFieldHidesAnArgumentOnlyWhereTheRecordCanHaveIt) {
  ExpectTrue({"thread == 70", "arg5 == 999", "sample == 0.5"});
}

TEST_F(Expressions, IntegersAreExact) {
  ExpectTrue({"big == 18446744073709551615", "big != 0xFFFFFFFFFFFFFFFE", "big > -1", "big + 1 > big",
              "big < 18446744073709551616.0", "delta < big", "delta / 2 == -2", "delta % 2 == -1",
              "abs(delta) == 5u", "big >> 60 == 15", "1 << 63 == 0x8000000000000000",
              "big & ~0xF == 0xFFFFFFFFFFFFFFF0", "steps[2] ^ 5 | 16 == 25", "steps[2] < 12.5"});
}

TEST_F(Expressions, FloatsRoundAsInTheShader) {
  ExpectTrue({"weight == 0.1", "weight == .1f", "-weight == -1e-1", "weight == 1.0 / 10", "weight * 3 == 0.3",
              "light.color.z == 16777217", "light.color.z + 1 == light.color.z",
              "light.color.z != big / big + 16777216", "isnan(light.color.x)",
              "light.color.x != light.color.x", "isinf(arg3.y) && arg3.y < 0", "!isnan(big)",
              "isinf(weight / 0)"});
}

TEST_F(Expressions, AVectorIsNanOrInfiniteIfAnyComponentIs) {
  ExpectTrue({"isnan(light.color)", "isinf(arg3)", "!isnan(light.color.y)", "!isinf(steps[2])"});
}

TEST_F(Expressions, FunctionsKeepTheirOperandsTypes) {
  ExpectTrue({"min(delta, big) == -5", "max(delta, big) == big", "max(weight, 0) == 0.1", "min(1, 2.5) == 1",
              "max(min(9, 7), 2) & 1", "sqrt(steps[2] * 3) == 6", "sqrt(2) * sqrt(2) > 1.9999999",
              "sqrt(weight) == 0.31622776", "abs(log(100) / log(10) - 2) < 1e-9", "isnan(sqrt(delta))",
              "isinf(log(0))"});
}

TEST_F(Expressions, MinAndMaxNeverHideANan) {
  ExpectTrue({"isnan(min(light.color.x, 1))", "isnan(min(1, light.color.x))", "isnan(max(light.color.x, 1))",
              "isnan(max(1, light.color.x))"});
}

TEST_F(Expressions, LengthAndDotTakeVectorsAndNumbers) {
  const PrintfFormat format(
      "a=%v2f b=%v2d c=%v3u",
      std::vector<ArgumentType>{
          {ScalarKind::kFloat, 32, 2}, {ScalarKind::kSigned, 32, 2}, {ScalarKind::kUnsigned, 32, 3}});
  definitions.Add({{}, {{.id = SiteId{2}, .shader = ShaderId{1}, .format = format}}});
  const std::vector<uint32_t> words{Bits(3), Bits(4), ~1U, 5, 2, 3, 6};
  const uint64_t thread = 0;
  BatchBuilder builder;
  builder.BeginSection({{}, Stage::kCompute, {{1, 1, 1}, {1, 1, 1}}});
  builder.Append(SiteId{2}, static_cast<uint32_t>(words.size()), {&thread, 1}, words.data());
  batch = builder.Take();
  ExpectTrue(
      {"length(a) == 5", "length(arg2) == 7", "dot(a, b) == 14", "length(b.x) == 2", "!isnan(dot(a, a))"});
  EXPECT_THAT(ProblemOf("dot(a, c) > 0"), HasSubstr("no site has arguments of one size named 'a' and 'c'"));
  EXPECT_THAT(ProblemOf("length(d) > 0"), HasSubstr("no site has an argument named 'd'"));
}

TEST_F(Expressions, WordsStandForTheLogicalOperators) {
  ExpectTrue({"weight > 0 and delta < 0", "1 or 0 and 0", "not delta > 0", "not (1 and 0)",
              "not 0 and not not 1", "not 1 or 1"});
  EXPECT_THAT(ProblemOf("not > 1"), HasSubstr("no site has a number named 'not'"));
}

TEST_F(Expressions, OperatorsBindAsDocumented) {
  ExpectTrue({"1 + 2 * 3 == 7", "7 - 2 - 1 == 4", "steps[2] & 1 == 0", "1 << 1 + 1 == 4", "1 || 0 && 0",
              "(1 < 2) + 1 == 2", "- -1 == 1", "0xE+1 == 15"});
}

TEST_F(Expressions, WhatIsUndefinedMatchesNeitherWay) {
  for (const std::string text :
       {"absent > 0", "dispatch == 0", "pixel.x >= 0", "1 / 0 == 1", "1 << -1 == 0", "weight & 1",
        "absent > 0 && true", "absent > 0 || false", "dispatch * 0.5 < 1"}) {
    EXPECT_FALSE(Matches(text)) << text;
    EXPECT_FALSE(Matches("!(" + text + ")")) << text;
  }
  ExpectTrue({"absent > 0 || weight > 0", "!(1 / 0 == 1 && false)"});
}

TEST_F(Expressions, WhatMeansNothingAnywhereIsExplained) {
  EXPECT_EQ(ProblemOf("weight > 0 && dispatch < 4"), "");
  EXPECT_THAT(ProblemOf("thread == 1 || wieght > 0"),
              testing::AllOf(HasSubstr("column 16"), HasSubstr("'wieght'"), HasSubstr("weight"),
                             HasSubstr("workgroup.x")));
  EXPECT_THAT(ProblemOf("light.color > 0"), HasSubstr("light.color.x, light.color.y"));
  EXPECT_EQ(ProblemOf("weight & 1"), "column 8: no site has integer operands for '&'");
}

TEST(Syntax, ErrorsPointAtTheirColumn) {
  const std::pair<std::string, std::string> cases[] = {
      {" ", "column 2: it ends where a value should be"},
      {"a > && b", "column 5: '&&' stands where a value should be"},
      {"(a > 1", "column 7: it ends where ')' should be"},
      {"a > 1)", "column 6: this ')' closes nothing"},
      {"a = 1", "column 3: '=' isn't an operator"},
      {"a b", "column 3: 'b' stands where an operator should be"},
      {"0 < a < 1", "column 7: comparisons can't be chained"},
      {"1 + sin(a)", "column 5: 'sin' isn't one of: abs, dot, "},
      {"min(a)", "column 6: ')' stands where ',' should be"},
      {"sqrt(a, b)", "column 7: ',' stands where ')' should be"},
      {"length(a - b)", "column 10: length takes only names"},
      {"dot(a, 2)", "column 8: '2' stands where an argument's name should be"},
      {"a > 1.2.3", "column 5: '1.2.3' isn't a number"},
      {"a > 0x", "column 5: '0x' isn't a number"},
      {"a > 18446744073709551616", "column 5: 18446744073709551616 doesn't fit"},
      {"a ≥ 1", "column 3: '≥' stands"},
      {std::string(100, '(') + "1", "column 65: it is nested beyond the limit of 64"},
      {std::string(100, '!') + "1", "column 65: it is nested beyond the limit of 64"},
      {std::string(4097, '1'), "longer than the limit of 4096"}};
  for (const auto& entry : cases) {
    EXPECT_THAT([&] { Expression::Parse(entry.first); }, ThrowsMessage<SyntaxError>(HasSubstr(entry.second)));
  }
}

}  // namespace
}  // namespace shaderlog
