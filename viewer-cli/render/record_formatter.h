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
#include "viewer-cli/render/message_writer.h"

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
  const MessageWriter& writer;
  std::string& scratch;

  // Formats the message. The result is valid until the next call.
  std::string_view message() const { return writer.Write(arguments(), scratch); }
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

// Reads the rows of one batch as Records. The batch and the positions must outlive it.
class RecordReader {
 public:
  // Throws unless the batch agrees with its definitions.
  RecordReader(const BatchSource& source, std::span<const uint64_t> positions);

  // The result is valid until the next call.
  Record Read(const Section& section, Row row) {
    const size_t number = index_.batch().table_of_row[row];
    const Table& table = tables_[number];
    const uint32_t rank = index_.RankOf(row);
    uint32_t* word = words_.data();
    for (const std::vector<uint32_t>& column : table.columns) *word++ = column[rank];
    return {section,         table.site,
            number,          index_.batch().invocations[row],
            positions_[row], {words_.data(), word},
            table.writer,    scratch_};
  }

 private:
  struct Table {
    const Site& site;
    std::span<const std::vector<uint32_t>> columns;
    MessageWriter writer;
  };

  RowIndex index_;
  std::span<const uint64_t> positions_;
  std::vector<Table> tables_;
  std::array<uint32_t, kMaxRecordWords> words_;
  std::string scratch_;
};

// All that a formatter carries from one batch to the next. Widths only grow, so that lines stay aligned with
// the ones just before.
struct LineLayout {
  std::optional<RunId> first_run;
  bool has_had_second_run = false;
  size_t run_width = 0, frame_width = 0, dispatch_width = 0, pipeline_width = 0;
  size_t thread_width = 0, ids_width = 0, place_width = 0;
  std::vector<size_t> field_widths;

  bool operator==(const LineLayout&) const = default;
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
  // Appends consecutive rows of the section. A formatter may have a faster way than an Append for each.
  virtual void AppendRows(std::string& out, RecordReader& reader, const Section& section, Row begin, Row end);

  // Formatters of the same style and layout give the same text.
  const LineLayout& layout() const { return layout_; }
  void set_layout(LineLayout layout) { layout_ = std::move(layout); }

 protected:
  LineLayout layout_;
};

// Some of a batch's rows, and how many of them may be appended at once.
struct RowSteps {
  static constexpr Row kBulk = 64;

  Row begin = 0, end = kMaxBatchRows;
  Row step = 1;
};

// Appends the rows, and calls `go_on` after each step until it returns false. Returns the row after the last
// that it appended.
Row AppendRecords(std::string& out, RecordFormatter& formatter, const BatchSource& source,
                  std::span<const uint64_t> positions, const std::function<bool()>& go_on,
                  RowSteps rows = {});

// Returns the one of the formatters below that the style calls for.
std::unique_ptr<RecordFormatter> MakeFormatter(const RecordStyle& style);
std::unique_ptr<RecordFormatter> MakeTextFormatter(const RecordStyle& style);
std::unique_ptr<RecordFormatter> MakeMessageFormatter(const RecordStyle& style);
std::unique_ptr<RecordFormatter> MakeJsonFormatter();
std::unique_ptr<RecordFormatter> MakeCsvFormatter();
std::unique_ptr<RecordFormatter> MakeFieldsFormatter(const RecordStyle& style);

}  // namespace shaderlog::cli
