#include "viewer-cli/render/trace_fragments.h"

#include <gtest/gtest.h>

namespace shaderlog::cli {
namespace {

// main has the blocks 10 (sites 1..3) and 20 (site 4). Between sites 2 and 3 it calls block 30 (site 5).
class TraceFragmentsTest : public testing::Test {
 protected:
  TraceFragmentsTest() {
    DefinitionList list{{{ShaderId{1}, 1, Stage::kFragment}}};
    const auto add = [&](std::optional<BasicBlock> block) {
      list.sites.push_back({.id = static_cast<SiteId>(list.sites.size() + 1),
                            .shader = ShaderId{1},
                            .format = PrintfFormat("%u", std::array{ArgumentType{}}),
                            .detail = std::make_shared<const Step>(Step{.block = std::move(block)})});
    };
    add(BasicBlock{.label = 10, .function = 10, .calls = {30}});
    add({});
    add({});
    add(BasicBlock{.label = 20, .function = 10});
    add(BasicBlock{.label = 30, .function = 30});
    definitions_.Add(list);
  }

  // A digit is a site. `ids` has each step's extra id. Returns each fragment's sites, and its count if
  // over 1.
  std::string Split(std::string_view sites, std::string_view ids = {}) const {
    std::vector<TraceCell> cells;
    for (size_t i = 0; i < sites.size(); ++i) {
      cells.push_back({.site = &definitions_.site(static_cast<SiteId>(sites[i] - '0')),
                       .value = {sites[i]},
                       .extra_ids = {static_cast<uint32_t>(ids.empty() ? 0 : ids[i])},
                       .previous_block = sites[i] == '4' ? 10U : 0U});
    }
    std::string text;
    for (const TracedFragment& fragment : TracedCode(definitions_).SplitFragments(cells)) {
      for (const TraceCell& cell : fragment.cells) text += cell.value;
      text += fragment.count == 1 ? " " : fmt::format("x{} ", fragment.count);
    }
    return text;
  }

  Definitions definitions_;
};

TEST_F(TraceFragmentsTest, OnlyTheEntryPointStartsAFragment) {
  EXPECT_EQ(Split("125534"), "125534 ");
  EXPECT_EQ(Split("1253412534"), "12534 12534 ");
  EXPECT_EQ(Split("55"), "55 ");
}

TEST_F(TraceFragmentsTest, IdsSeparateFragmentsThatRanAtOnce) {
  EXPECT_EQ(Split("121255334", "bbaababab"), "1253 12534 ");
}

TEST_F(TraceFragmentsTest, MixedStepsWithTheSameIdsAreNotPassedOffAsOneFragments) {
  EXPECT_EQ(Split("12125533"), "12125533x2 ");
  EXPECT_EQ(Split("1253125344"), "1253125344x2 ");
}

}  // namespace
}  // namespace shaderlog::cli
