// Whole runs as one file. docs/formats.md has the layout.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>

#include "daemon/store/block.h"
#include "lib/record/run.h"

namespace shaderlog::daemon {

constexpr uint32_t kCaptureVersion = 1;
// So that a small file can't push a store's own runs out of its list.
constexpr size_t kMaxCaptureRuns = 10'000;

// Takes runs piece by piece: for each, Begin, the definitions, commands and records, and End.
// This one drops them.
class RunSink {
 public:
  virtual ~RunSink() = default;

  virtual void Begin(const RunIdentity& /*identity*/) {}
  // All of the run's. They last until End.
  virtual void Define(const Definitions& /*definitions*/) {}
  virtual void AddCommands(std::span<const Command> /*commands*/) {}
  virtual void AddRecords(const Batch& /*batch*/) {}
  // Its `records` less its `evicted` are those that were added.
  virtual void End(const Run& /*run*/) {}
};

class CaptureWriter : public RunSink {
 public:
  using Write = std::function<void(std::string_view bytes)>;

  explicit CaptureWriter(Write write);

  void Begin(const RunIdentity& identity) override;
  void Define(const Definitions& definitions) override;
  void AddCommands(std::span<const Command> commands) override;
  void AddRecords(const Batch& batch) override;
  void End(const Run& run) override;
  // Follows the last run.
  void Finish();

 private:
  void AddChunk(uint8_t kind, std::string_view payload);

  Write write_;
  uint64_t checksum_ = 0;  // Of the chunk before.
  const Definitions* definitions_ = nullptr;
};

// Returns the file's bytes from `offset` on, fewer than `size` only at its end.
using ReadBytes = std::function<std::string(uint64_t offset, size_t size)>;

// Trusts nothing. At the first fault it throws an Error that says what and where, by when `sink` has had all
// that came before.
void ReadCapture(const ReadBytes& read, RunSink& sink);

}  // namespace shaderlog::daemon
