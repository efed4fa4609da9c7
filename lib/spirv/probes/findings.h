#pragma once

#include <map>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "lib/spirv/pass.h"
#include "lib/spirv/probes/message.h"
#include "lib/spirv/probes/repetition.h"

namespace shaderlog::spirv {

// Emits the code that logs the findings of one check.
//
// A shader may have thousands of places to check, and drivers can't compile code that logs at each. So a
// finding is first noted in a latch, which is a few private variables, and an invocation logs its latches as
// it ends.
// - Sites with the same number of words share kLatchesOfSize latches.
// - A latch keeps its first finding, and counts the repeats at that site.
// - A finding whose latch holds another site is only counted, and that count is logged too.
//
// A note is a few selections, with no call and no branch: Mesa takes as long to inline a call as the caller's
// block is long.
class Findings {
 public:
  static constexpr size_t kLatchesOfSize = 4;

  // Some findings are tentative, and have `level` only if the invocation goes on to confirm them. This says
  // what becomes of the others.
  enum class Unconfirmed : bool { kDropped, kInfo };

  // Either all findings are tentative, or none is.
  Findings(Editor& editor, Logger& logger, Check check, Level level,
           std::optional<Unconfirmed> unconfirmed = {})
      : editor_(editor), logger_(logger), check_(check), level_(level), unconfirmed_(unconfirmed) {}

  // Emits code that notes a finding about `instruction` where the boolean `is_found` holds. The code must
  // run no more often than the instruction.
  void Note(Builder& code, Id is_found, Instruction instruction, SourceLine source, Message message);
  // The same for a tentative finding. Returns its tag: a word whose one bit stands for it, where it is found.
  // Harmless findings may have filled the latches, so one with no room is still named, by `headline`.
  Id NoteTentative(Builder& code, Id is_found, Instruction instruction, const SourceLine& source,
                   std::string_view headline, const Message& message);
  // Emits code that confirms the findings whose tags have been ORed into `tags`.
  void Confirm(Builder& code, Id tags);
  // Call it once, after the last Note.
  void LogAtExit();

 private:
  // The ids are of private variables. Until there is a finding, each site overwrites the key and the words.
  struct Latch {
    Id key = 0;
    std::vector<Id> words;
    Id findings = 0;  // Counts those of all its sites.
    Id times = 0;     // Counts those of the site that it keeps, but only if that site may repeat.
    Id info_key = 0;  // Only for Unconfirmed::kInfo.
    uint32_t tag = 0;
  };
  struct Pool {
    std::vector<Latch> latches;
    size_t sites = 0;
    Id unlatched = 0;  // The headline's key, plus 1, of the first tentative finding that had no room.
    uint32_t unlatched_tag = 0;
  };

  Id DeclareSite(Level level, Instruction instruction, SourceLine source, Message message);
  const Latch& NextLatch(size_t words, Id key);
  Id EmitKeep(Builder& code, const Latch& latch, Id is_found, Instruction instruction, Id key,
              std::span<const Id> words);
  Id EmitUnlatchedTag(Builder& code, Pool& pool, Id is_unlatched, Id headline_key);
  uint32_t NewTag();
  Id EmitIsConfirmed(Builder& code, uint32_t tag);
  FindingLog::Record EmitRecordOf(Builder& code, const Latch& latch);
  FindingLog::Record EmitRecordOfUnlatched(FindingLog& log, Id count);

  Editor& editor_;
  Logger& logger_;
  Check check_;
  Level level_;
  std::optional<Unconfirmed> unconfirmed_;
  std::optional<Repetition> repetition_;
  Id confirmed_ = 0;  // A private variable, with the tags that have been confirmed.
  uint32_t tags_ = 0;
  std::map<size_t, Pool> pools_;  // By number of words.
};

}  // namespace shaderlog::spirv
