// One run as the store holds it. Each commit makes a new StoredRun, so a reader's copy never changes.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "daemon/store/block.h"
#include "lib/record/run.h"

namespace shaderlog::daemon {

// Identifies a process, even after its pid has been reused.
struct ProcessId {
  uint32_t pid = 0;
  uint64_t start_ticks = 0;
};

// How far a relay has got into a run, in the numbers of the store that it reads.
struct RelayMark {
  uint64_t position = 0;
  uint64_t commands = 0;
  uint64_t records = 0;  // It includes those that were gone before the relay got to them.
};

// The hashes of the modules that a run refers to, sorted and distinct. Null stands for none.
using ModuleHashes = std::shared_ptr<const std::vector<uint64_t>>;

std::span<const uint64_t> HashesIn(const ModuleHashes& hashes);
// Returns those of the run's shaders, or none unless the run keeps modules.
ModuleHashes ModulesOf(const RunIdentity& identity, const Definitions& definitions);

// Rounds a file's size up to what it takes on disk.
uint64_t InDiskBlocks(uint64_t bytes);

// The state of a run that every commit writes out anew.
struct Progress {
  Run run;
  ProcessId process;
  uint64_t commit = 0;  // Counts the run's commits.
  Timestamp committed_at = 0;
  uint64_t sequence = 0;       // The number of the agent's last stored message.
  bool has_gap = false;        // Some earlier messages never reached this store.
  uint64_t last_position = 0;  // The position of the run's last record.
  uint64_t commands = 0;       // How many were stored.
  uint64_t submitted = 0;      // The highest dispatch number among those, plus 1.
  std::optional<uint64_t> last_logging_dispatch;
  std::optional<RelayMark> relayed;  // Set if another daemon relays the run. `sequence` then counts parts.
  // It is written only once the run has ended. Until then it follows from the definitions, which are in
  // memory.
  ModuleHashes modules;

  bool running() const { return run.state == RunState::kRunning; }
};

// The compact form leaves out the run's identity, notices and changes of filter.
enum class Form { kFull, kCompact };

std::string EncodeProgress(const Progress& progress, Form form);
// What the compact form leaves out is taken from `earlier`. Throws on malformed input.
Progress DecodeProgress(std::string_view bytes, const Progress& earlier);

// Encodes what was added or changed since `known`, in pieces that DecodeDefinitions reads in order.
std::vector<std::string> EncodeDefinitions(const Definitions& definitions, const Definitions& known);
DefinitionList DecodeDefinitions(std::string_view bytes);

// One file of a run's commits. The store evicts whole segments.
struct Segment {
  uint64_t number = 0;  // That of its first commit.
  uint64_t bytes = 0;
  uint64_t records = 0;
  uint64_t preceded_by = 0;  // No earlier segment of the run has a position beyond this.
  Timestamp begun = 0;
  Timestamp modified = 0;  // The journal counts as part of the last segment.
};

// The small commits since the last one that went to a segment. They are on disk, but are read from here.
struct Journal {
  uint64_t bytes = 0;
  uint64_t commits = 0;
  uint64_t record_count = 0;
  uint64_t command_count = 0;
  std::vector<std::shared_ptr<const PlacedBatch>> records;
  std::vector<std::shared_ptr<const std::vector<Command>>> commands;
};

struct StoredRun : Progress {
  std::vector<Segment> segments;  // Oldest first.
  Journal journal;
  std::shared_ptr<const Definitions> definitions;  // Null if the run has ended and is saved.
  bool unsaved = false;                            // The disk lacks some of this state.
  uint64_t change = 0;                             // Rises with each change to any run.

  // Positions up to this one are in segments, and later ones in the journal.
  uint64_t LastInSegments(BlockKind kind) const;
  // No evicted record has a position beyond this.
  uint64_t last_evicted() const { return segments.empty() ? last_position : segments.front().preceded_by; }
  // Returns how many records can still be read.
  uint64_t kept() const;
  // Returns the size of the run's files, each rounded up to whole disk blocks.
  uint64_t disk_bytes() const;
};

using RunPointer = std::shared_ptr<const StoredRun>;

}  // namespace shaderlog::daemon
