// Random records of many types, and a plain way to say what is in them.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <random>
#include <string>
#include <variant>
#include <vector>

#include "lib/record/analysis.h"
#include "tests/daemon/clients.h"

namespace shaderlog::daemon {

// These follow the sample sites.
constexpr SiteId kWideSite{6};    // "big=%lu delta=%ld depth=%lf"
constexpr SiteId kVectorSite{7};  // "weight=%f color=%v3f delta=%d"

DefinitionList TypedList();
// The samples and those two.
const Definitions& TypedDefinitions();

using Number = std::variant<__int128, float, double>;

// The record's arguments, component by component.
std::vector<std::pair<std::string, Number>> NumbersOf(const Record& record);

// A condition as text, and as a function written without the code under test.
struct Condition {
  std::string text;
  std::function<std::optional<bool>(const Record&)> holds;
};

class RandomRecords {
 public:
  static constexpr uint64_t kDispatches = 12;
  static constexpr Grid kGrid{{3, 4, 2}, {4, 2, 1}};

  explicit RandomRecords(uint64_t seed) : random_(seed) {}

  uint64_t Below(uint64_t limit) { return random_() % limit; }
  // Returns records of compute dispatches, in order of dispatch, thread and program.
  std::vector<Record> MakeRun();
  Condition MakeCondition(int depth = 2);

  // Sends a whole run, with the threads of each dispatch taking turns at random, in batches of any size.
  void Send(TestAgent&& agent, std::vector<Record> records, const RunCounters& counters = {});

 private:
  struct Term;

  template <typename T>
  T OneOf(std::initializer_list<T> choices) {
    return std::data(choices)[Below(choices.size())];
  }
  std::vector<uint32_t> MakeWords(SiteId site);
  Term MakeInteger(int depth);
  Term MakeReal();

  std::mt19937_64 random_;
};

inline std::vector<AnalysisResult> Ask(TestViewer&& viewer, const Question& question) {
  return viewer.Ask(question).results;
}

template <typename Kind>
std::vector<Kind> Only(const std::vector<AnalysisResult>& results) {
  std::vector<Kind> found;
  for (const AnalysisResult& result : results) {
    if (const Kind* one = std::get_if<Kind>(&result)) found.push_back(*one);
  }
  return found;
}

}  // namespace shaderlog::daemon
