#include "lib/base/assert.h"

#include <gtest/gtest.h>

#include <csignal>

namespace shaderlog {
namespace {

TEST(AssertDeathTest, AFailureAbortsAndNamesItsConditionAndPlace) {
  EXPECT_EXIT(AssertionFailed("a < b", "file.cc", 7), testing::KilledBySignal(SIGABRT),
              "^shaderlog: file.cc:7: assertion failed: a < b\n$");
}

TEST(AssertDeathTest, OnlyABuildThatChecksAssertionsEvaluatesThem) {
  int evaluations = 0;
  const auto evaluate = [&](bool result) {
    ++evaluations;
    return result;
  };
  SHADERLOG_ASSERT(evaluate(true));
  if (kChecksAssertions) {
    EXPECT_EQ(evaluations, 1);
    EXPECT_DEATH(SHADERLOG_ASSERT(evaluate(false)),
                 R"(assert_test.cc:[0-9]+: assertion failed: evaluate\(false\))");
  } else {
    SHADERLOG_ASSERT(evaluate(false));
    EXPECT_EQ(evaluations, 0);
  }
}

}  // namespace
}  // namespace shaderlog
