// The formats in which records are printed.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "lib/record/batch.h"
#include "lib/record/run.h"

namespace shaderlog::cli {

// All but kNpy have a RecordFormatter.
enum class RecordFormat : uint8_t { kText, kMessage, kJson, kCsv, kNpy };

inline constexpr EnumNames<RecordFormat, 5> kRecordFormatNames{{"text", "message", "json", "csv", "npy"}};

// When the text format starts its lines with the run.
enum class RunColumn : uint8_t { kNever, kAlways, kFromSecondRun };

struct RecordStyle {
  RecordFormat format = RecordFormat::kText;
  RunColumn run_column = RunColumn::kNever;
  bool colour = false;
  std::vector<std::string> fields;  // The names of the columns. If empty, the format chooses them.
  bool for_terminal = false;  // The text format then adds each record's frame, pipeline and fragment fields.
};

// A batch, with everything needed to interpret it.
struct BatchSource {
  uint64_t store;
  RunId run;
  const Definitions& definitions;
  const Batch& batch;
};

// One row of a batch.
struct Record {
  const Section& section;
  const Site& site;
  size_t table;  // Its index in the batch.
  uint64_t invocation;
  uint64_t position;
  std::span<const uint32_t> words;
  std::string_view message;

  // The primitive may be a fragment's.
  InvocationIds ids() const;
  std::optional<uint64_t> view() const;
  std::optional<uint64_t> sample() const;
  std::optional<std::array<Scalar, 3>> tess_coord() const;
  std::optional<Scalar> depth() const;
  std::span<const uint32_t> arguments() const {
    return words.subspan(site.extra_ids.words(), site.format.words());
  }
};

// Writes records in one format. For each batch, the calls are BeginBatch, and then BeginSection and an Append
// for each row of each section. A formatter uses the Begin calls to prepare the text that many rows share.
class RecordFormatter {
 public:
  virtual ~RecordFormatter() = default;

  virtual void AppendHeader(std::string& /*out*/) {}
  // These announce runs and sites before their records come, so that a formatter can choose its widths.
  virtual void ExpectRun(const Run& /*run*/) {}
  virtual void ExpectSites(const Definitions& /*definitions*/, std::span<const Site> /*sites*/) {}

  virtual void BeginBatch(const BatchSource& /*source*/) {}
  virtual void BeginSection(const Section& /*section*/) {}
  virtual void Append(std::string& out, const Record& record) = 0;
};

// Appends rows, and calls `go_on` after each until it returns false. Returns how many rows it appended.
Row AppendRecords(std::string& out, RecordFormatter& formatter, const BatchSource& source,
                  std::span<const uint64_t> positions, const std::function<bool()>& go_on);

std::unique_ptr<RecordFormatter> MakeTextFormatter(const RecordStyle& style);
std::unique_ptr<RecordFormatter> MakeMessageFormatter(const RecordStyle& style);
std::unique_ptr<RecordFormatter> MakeJsonFormatter();
std::unique_ptr<RecordFormatter> MakeCsvFormatter();
std::unique_ptr<RecordFormatter> MakeFieldsFormatter(const RecordStyle& style);

}  // namespace shaderlog::cli
