#pragma once

#include <map>
#include <vector>

#include "lib/spirv/pass.h"
#include "lib/spirv/probes/message.h"

namespace shaderlog::spirv {

// Emits the code that logs the findings of one check.
//
// A shader may have thousands of places to check, and drivers can't compile code that logs at each. So a
// finding is first noted in a latch, which is a few private variables, and an invocation logs its latches as
// it ends.
// - Sites with the same number of words share kLatchesOfSize latches.
// - A latch keeps its first finding, and counts the repeats at that site.
// - A finding whose latch holds another site is only counted, and that count is logged too.
class Findings {
 public:
  static constexpr size_t kLatchesOfSize = 4;

  Findings(Editor& editor, Logger& logger, Check check, Level level)
      : editor_(editor), logger_(logger), check_(check), level_(level) {}

  // Emits code that notes a finding about `instruction` where the boolean `is_found` holds.
  void Note(Builder& code, Id is_found, Instruction instruction, SourceLine source, Message message);
  // Call it once, after the last Note.
  void LogAtExit();

 private:
  struct Latch {
    Id key = 0;
    std::vector<Id> words;  // The last is how many times it was found.
    Id function = 0;        // void Note(bool is_found, uint key, uint all_words_but_the_last...)
  };
  struct Pool {
    std::vector<Latch> latches;
    size_t sites = 0;
  };

  Latch NewLatch(size_t words);

  Editor& editor_;
  Logger& logger_;
  Check check_;
  Level level_;
  Id overflow_count_ = 0;         // A private counter.
  std::map<size_t, Pool> pools_;  // By number of words.
};

}  // namespace shaderlog::spirv
