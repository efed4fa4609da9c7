#include <gtest/gtest.h>

#include <random>
#include <vector>

#include "lib/record/persistent_vector.h"

namespace shaderlog {
namespace {

// Every value is new, so two vectors share one exactly where they are equal.
TEST(PersistentVector, CopiesThatPartWaysAgreeWithPlainVectors) {
  std::mt19937 random(1);
  std::vector<std::pair<PersistentVector<int>, std::vector<int>>> copies(1);
  for (int value = 0; value < 3000; ++value) {
    if (value % 100 == 0) copies.push_back(copies.back());
    auto& [tree, plain] = random() % 4 == 0 ? copies[random() % copies.size()] : copies.back();
    const size_t index = random() % 3 == 0 ? random() % (plain.size() + 1) : plain.size();
    tree.Set(index, value);
    plain.resize(std::max(plain.size(), index + 1));
    plain[index] = value;
  }
  for (const auto& [tree, plain] : copies) {
    std::vector<int> values;
    for (const int* value : tree) values.push_back(*value);
    ASSERT_EQ(values, plain);
    for (const auto& [other_tree, other] : copies) {
      std::vector<int> visited, expected;
      tree.ForEachNotIn(other_tree, [&](int value) { visited.push_back(value); });
      for (size_t i = 0; i < plain.size(); ++i) {
        if (i >= other.size() || other[i] != plain[i]) expected.push_back(plain[i]);
      }
      ASSERT_EQ(visited, expected);
    }
  }
  EXPECT_GT(copies.back().second.size(), 512);
}

}  // namespace
}  // namespace shaderlog
