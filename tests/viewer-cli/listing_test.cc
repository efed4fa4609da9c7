#include "viewer-cli/render/listing.h"

#include <gtest/gtest.h>

#include "tests/viewer-cli/captured_output.h"

namespace shaderlog::cli {
namespace {

TEST(Listing, AlignsColumnsAndKeepsCellsInert) {
  CapturedOutput captured;
  Listing listing(captured.output(), {{"RUN", Column::kHidden}, {"NAME"}, {"N", Column::kNumber}, {"NOTE"}});
  listing.Add({"1", "größer", "7", "two\nlines"});
  listing.Add({"1", "\x1b", "1,536", ""});
  listing.Flush();
  EXPECT_EQ(captured.Text(),
            "NAME        N  NOTE\n"
            "größer      7  two\\nlines\n"
            "\\x1b    1,536  -\n");
}

TEST(Listing, HasNoHeaderWithoutRows) {
  CapturedOutput captured;
  Listing(captured.output(), {{"NAME"}}).Flush();
  EXPECT_EQ(captured.Text(), "");
}

TEST(Listing, LongOnesHaveOneHeaderAndEveryRow) {
  CapturedOutput captured;
  Listing listing(captured.output(), {{"NUMBER"}});
  std::string expected = "NUMBER\n";
  for (int row = 0; row < 3000; ++row) {
    listing.Add(std::vector{std::to_string(row)});
    expected += std::to_string(row) + "\n";
  }
  listing.Flush();
  EXPECT_EQ(captured.Text(), expected);
}

}  // namespace
}  // namespace shaderlog::cli
