// A capture file holds whole runs. docs/internals/formats.md has the layout.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>

#include "daemon/store/block.h"
#include "daemon/store/module_codec.h"
#include "lib/record/run.h"

namespace shaderlog::daemon {

constexpr uint32_t kCaptureVersion = 1;
// This limit means that a small file can't push a store's own runs out of its list.
constexpr size_t kMaxCaptureRuns = 10'000;

// Takes runs piece by piece. For each run the calls are Begin, Define, AddModule, AddCommands, AddRecords and
// End, in that order. This base class drops everything, which is all that checking a file needs.
class RunSink {
 public:
  virtual ~RunSink() = default;

  virtual void Begin(const RunIdentity& /*identity*/) {}
  // These are all of the run's definitions. They last until End.
  virtual void Define(const Definitions& /*definitions*/) {}
  // A module comes only with the first run that has it.
  virtual void AddModule(const CheckedModule& /*module*/) {}
  virtual void AddCommands(std::span<const Command> /*commands*/) {}
  virtual void AddRecords(const Batch& /*batch*/) {}
  // The number of records that were added is `run.records - run.evicted`.
  virtual void End(const Run& /*run*/) {}
};

// Encodes runs as a capture file, and passes its bytes to a function as they are made.
class CaptureWriter : public RunSink {
 public:
  using Write = std::function<void(std::string_view bytes)>;

  explicit CaptureWriter(Write write);

  void Begin(const RunIdentity& identity) override;
  void Define(const Definitions& definitions) override;
  void AddModule(const CheckedModule& module) override { AddPackedModule(module.Pack()); }
  void AddPackedModule(const PackedModule& module);
  void AddCommands(std::span<const Command> commands) override;
  void AddRecords(const Batch& batch) override;
  void End(const Run& run) override;
  // Ends the file. Call it after the last run.
  void Finish();

 private:
  void AddChunk(uint8_t kind, std::string_view payload);

  Write write_;
  uint64_t checksum_ = 0;  // That of the previous chunk.
  const Definitions* definitions_ = nullptr;
};

// Returns the file's bytes from `offset` on, fewer than `size` only at its end.
using ReadBytes = std::function<std::string(uint64_t offset, size_t size)>;

// Reads an untrusted file into the sink. At the first fault, it throws an Error that says what and where that
// is. By then the sink has had all that came before the fault.
void ReadCapture(const ReadBytes& read, RunSink& sink);

}  // namespace shaderlog::daemon
