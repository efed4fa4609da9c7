#include "viewer-cli/render/run_notices.h"

#include <gtest/gtest.h>

namespace shaderlog::cli {
namespace {

TEST(RunNotices, PrintsEachChangeOfFilterOnceEvenIfItReadsLikeAnEarlierOne) {
  using enum FilterChange::Mode;
  shaderlog::Run run{.id = RunId{3}};
  RunNotices notices;
  testing::internal::CaptureStderr();
  for (const FilterChange::Mode mode : {kOff, kFilter, kOff}) {
    run.filter_changes.push_back({.request = run.filter_changes.size(), .submit = 5, .mode = mode});
    notices.PrintStored(run);
    notices.PrintStored(run);
  }
  EXPECT_EQ(testing::internal::GetCapturedStderr(),
            "shaderlog: run 3: capturing nothing from submit 5\n"
            "shaderlog: run 3: capturing everything from submit 5\n"
            "shaderlog: run 3: capturing nothing from submit 5\n");
}

}  // namespace
}  // namespace shaderlog::cli
