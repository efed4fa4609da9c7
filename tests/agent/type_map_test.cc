#include "agent/layer/dispatch/type_map.h"

#include <gtest/gtest.h>

#include <string>

namespace shaderlog::agent {

namespace {

template <char kName>
class Tracer {
 public:
  explicit Tracer(std::string& destroyed) : destroyed_(destroyed) {}
  ~Tracer() { destroyed_ += kName; }

 private:
  std::string& destroyed_;
};

TEST(TypeMap, KeepsOneObjectOfEachType) {
  TypeMap map;
  EXPECT_EQ(map.Find<int>(), nullptr);
  map.Add<int>(1);
  map.Add<unsigned>(2U);
  EXPECT_EQ(map.FindOrAdd<int>(3), 1);
  EXPECT_EQ(*map.Find<unsigned>(), 2);
  EXPECT_EQ(map.FindOrAdd<long>(4), 4);
}

TEST(TypeMap, DestroysTheLatestFirst) {
  std::string destroyed;
  {
    TypeMap map;
    map.Add<Tracer<'a'>>(destroyed);
    map.Add<Tracer<'b'>>(destroyed);
    map.Add<Tracer<'c'>>(destroyed);
  }
  EXPECT_EQ(destroyed, "cba");
}

}  // namespace

}  // namespace shaderlog::agent
