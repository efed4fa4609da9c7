// The ways to write a record.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "lib/record/batch.h"
#include "lib/record/run.h"

namespace shaderlog::cli {

enum class RecordFormat : uint8_t { kText, kMessage, kJson, kCsv };

inline constexpr EnumNames<RecordFormat, 4> kRecordFormatNames{{"text", "message", "json", "csv"}};

// When the text form starts its lines with the run.
enum class RunColumn : uint8_t { kNever, kAlways, kFromSecondRun };

struct RecordStyle {
  RecordFormat format = RecordFormat::kText;
  RunColumn run_column = RunColumn::kNever;
  bool colour = false;
};

// A batch, with what it takes to read it.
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

  InvocationIds ids() const { return ExpandKey(section.stage, section.grid, invocation); }
  std::optional<uint64_t> view() const;
  std::optional<uint64_t> sample() const;
  std::optional<std::array<Scalar, 3>> tess_coord() const;
  std::span<const uint32_t> arguments() const { return words.subspan(site.extra_ids.words()); }
};

// A form prepares what a batch's sites and a section's rows have in common once, ahead of the records.
class RecordForm {
 public:
  virtual ~RecordForm() = default;

  virtual void AppendHeader(std::string& /*out*/) {}
  // Word of what may come, for settling widths.
  virtual void ExpectRun(const Run& /*run*/) {}
  virtual void ExpectSites(const Definitions& /*definitions*/, std::span<const Site> /*sites*/) {}

  virtual void BeginBatch(const BatchSource& /*source*/) {}
  virtual void BeginSection(const Section& /*section*/) {}
  virtual void Append(std::string& out, const Record& record) = 0;
};

// Appends rows for as long as `go_on`, which is asked after each, allows. Returns how many it appended.
Row AppendRecords(std::string& out, RecordForm& form, const BatchSource& source,
                  std::span<const uint64_t> positions, const std::function<bool()>& go_on);

std::unique_ptr<RecordForm> MakeTextForm(const RecordStyle& style);
std::unique_ptr<RecordForm> MakeMessageForm(const RecordStyle& style);
std::unique_ptr<RecordForm> MakeJsonForm();
std::unique_ptr<RecordForm> MakeCsvForm();

}  // namespace shaderlog::cli
