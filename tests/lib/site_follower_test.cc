#include "lib/filter/site_follower.h"

#include <gtest/gtest.h>

namespace shaderlog {
namespace {

using Printfs = std::vector<std::pair<std::string, uint32_t>>;  // Formats and their lines.

class SiteFollowerTest : public testing::Test {
 protected:
  void Load(const Printfs& printfs, const std::string& file = "a.frag", Stage stage = Stage::kFragment) {
    const auto id = static_cast<ShaderId>(definitions_.shaders().size() + 1);
    definitions_.Add(
        {{{.id = id, .hash = 1, .stage = stage, .sites = static_cast<uint32_t>(printfs.size())}}});
    for (const auto& [format, line] : printfs) {
      // A daemon may get a shader's sites in pieces.
      if (follower_) follower_->Update(definitions_);
      const auto site = static_cast<SiteId>(definitions_.sites().size() + 1);
      definitions_.Add({{}, {{.id = site, .shader = id, .source = {file, line}, .format = {format, {}}}}});
    }
    if (follower_) follower_->Update(definitions_);
  }

  void Follow(const std::string& sites) {
    follower_.emplace(Filter::Parse(std::array{FilterTerm{"site", sites}}).sites, definitions_);
  }

  std::string Terms() const { return DescribeFilter(follower_->AsTerms(definitions_)); }
  std::string Ids() const {
    std::vector<std::string> ids;
    for (const SitePattern& pattern : follower_->AsIds()) ids.push_back(Describe(pattern));
    return Join(ids, ",");
  }

  Definitions definitions_;
  std::optional<SiteFollower> follower_;
};

TEST_F(SiteFollowerTest, ALineMovesWithItsPrintfAndLeavesTheOneThatTakesItsPlace) {
  Follow("a.frag:14");
  Load({{"a", 12}, {"b", 14}});
  Load({{"a", 14}, {"b", 16}});
  EXPECT_EQ(Terms(), "--site a.frag:16 --site 2");
  Load({{"new", 16}, {"a", 17}, {"b", 19}});
  EXPECT_EQ(Terms(), "--site a.frag:19 --site 2,4");
  EXPECT_EQ(Ids(), "0,2,4,7");
}

TEST_F(SiteFollowerTest, ALineMeansTheVersionThatIsLatestWhenItIsGiven) {
  Load({{"a", 12}, {"b", 14}});
  Load({{"a", 14}, {"b", 16}});
  Follow("a.frag:14");
  Load({{"a", 20}, {"b", 22}});
  EXPECT_EQ(Ids(), "0,2..3,5");
}

TEST_F(SiteFollowerTest, AnEditedFormatIsFollowedUnlessThatIsAGuess) {
  Follow("a.frag:14");
  Load({{"a", 12}, {"b", 14}});
  Load({{"a", 13}, {"b and more", 15}});
  EXPECT_EQ(Terms(), "--site a.frag:15 --site 2");
  Load({{"a", 13}, {"c", 16}, {"d", 17}});
  EXPECT_EQ(Terms(), "--site a.frag:15 --site 2");
}

TEST_F(SiteFollowerTest, PrintfsWithOneFormatKeepTheirOrder) {
  Follow("a.frag:12");
  Load({{"x", 12}, {"x", 14}});
  Load({{"x", 10}, {"x", 12}});
  EXPECT_EQ(Ids(), "0..1,3");
}

TEST_F(SiteFollowerTest, RangesMoveAndOpenEndsStayOpen) {
  for (const auto& [before, after] : {std::pair{"a.frag:10..20", "a.frag:15..27"},
                                      {"a.frag:13..", "a.frag:20.."},
                                      {"a.frag:..13", "a.frag:0..18"},
                                      {"a.frag", "a.frag"},
                                      {"a.frag:30", "a.frag:30"}}) {
    definitions_ = {};
    Follow(before);
    Load({{"a", 12}, {"b", 14}});
    Load({{"a", 17}, {"b", 21}});
    EXPECT_EQ(Describe(follower_->patterns().at(0)), after);
  }
}

TEST_F(SiteFollowerTest, AnIdIsFollowedWithoutLineInformation) {
  Follow("2");
  Load({{"a", 0}, {"b", 0}}, "");
  Load({{"other", 0}}, "");
  Load({{"b", 0}, {"a", 0}}, "");
  EXPECT_EQ(Terms(), "--site 2,4");
}

TEST_F(SiteFollowerTest, AnotherFileOrStageIsNoReload) {
  Follow("1");
  Load({{"a", 12}});
  Load({{"a", 12}}, "b.frag");
  Load({{"a", 12}}, "a.frag", Stage::kVertex);
  EXPECT_EQ(Terms(), "--site 1");
}

}  // namespace
}  // namespace shaderlog
