#include <gtest/gtest.h>

#include <algorithm>
#include <filesystem>
#include <numeric>
#include <random>

#include "tests/viewer-cli/captured_output.h"
#include "viewer-cli/render/record_printer.h"

namespace shaderlog::cli {
namespace {

constexpr uint32_t kShortSite = 1, kFarSite = 2, kWordySite = 3;

size_t CountThreads() { return std::distance(std::filesystem::directory_iterator("/proc/self/task"), {}); }

// Compares what a printer writes by itself with what it writes row by row, which takes no threads.
class ParallelPrinting : public testing::Test {
 protected:
  ParallelPrinting() {
    const ArgumentType type;
    list_.shaders.push_back({ShaderId{1}, 0xABC, Stage::kCompute, "main"});
    const auto define = [&](uint32_t id, const std::string& file, Level level, const std::string& format) {
      list_.sites.push_back(
          {SiteId{id}, ShaderId{1}, 0, level, {file, 1}, {}, PrintfFormat(format, {&type, 1})});
    };
    define(kShortSite, "a.comp", Level::kInfo, "value=%u");
    define(kFarSite, std::string(40, 'b'), Level::kWarn, "warn: value=%u");
    define(kWordySite, "a.comp", Level::kInfo, "value=%u" + std::string(6000, '.'));
  }

  // Adds a batch of two sections, whose threads and values are near `scale`.
  void AddBatch(uint64_t run, Row rows, uint32_t site, uint32_t scale) {
    BatchBuilder builder;
    for (Row row = 0; row < rows; ++row) {
      if (row == 0 || row == rows / 3) {
        // With no grid, the widths grow in the middle of a batch.
        const Grid grid = batches_.size() % 2 == 0 ? Grid{{scale, 1, 1}, {64, 1, 1}} : Grid{};
        builder.BeginSection({{.dispatch = dispatches_++}, Stage::kCompute, grid});
      }
      const uint64_t thread = scale + row;
      const auto value = static_cast<uint32_t>(random_() % (scale + row));
      builder.Append(SiteId{row % 7 == 0 ? kShortSite : site}, 1, {&thread, 1}, &value);
    }
    Records& records =
        batches_.emplace_back(Records{RunId{run}, builder.Take(), std::vector<uint64_t>(rows)});
    std::iota(records.positions.begin(), records.positions.end(), dispatches_ * kMaxBatchRows);
  }

  void AddEnoughForThreads() {
    for (int i = 0; i < 9; ++i) AddBatch(1, 1024, kShortSite, 1);
  }

  void Define(RecordPrinter& printer) const {
    for (const uint64_t run : {1, 2}) printer.Print(RunDefinitions{RunId{run}, list_});
  }

  void ExpectSameText(const RecordStyle& style) {
    CapturedOutput expected, actual;
    RecordPrinter serial(expected.output(), style), parallel(actual.output(), style);
    Define(serial);
    Define(parallel);
    for (const Records& records : batches_) {
      serial.PrintWhile(records, [] { return true; });
      parallel.Print(Records(records));
    }
    ASSERT_TRUE(parallel.is_formatting());
    parallel.Flush();
    EXPECT_TRUE(actual.Text() == expected.Text()) << kRecordFormatNames[style.format];
  }

  std::vector<Records> batches_;

 private:
  DefinitionList list_;
  uint64_t dispatches_ = 0;
  std::mt19937 random_{1};
};

TEST_F(ParallelPrinting, GivesTheSameTextWhileColumnsWiden) {
  AddEnoughForThreads();
  for (const uint32_t scale : {9'500, 99'500, 9'999'500}) {
    AddBatch(1, 1024, kShortSite, scale);
    AddBatch(1, 3, kShortSite, 1);
    AddBatch(1, 1024, kShortSite, 1);
  }
  AddBatch(2, 1024, kShortSite, 1);
  AddBatch(1, kMaxBatchRows, kFarSite, 1);
  AddBatch(1, 1024, kShortSite, 1);
  ExpectSameText({.run_column = RunColumn::kFromSecondRun, .colour = true});
  ExpectSameText({.fields = {"value", "thread", "message"}});
  for (const RecordFormat format : {RecordFormat::kMessage, RecordFormat::kJson, RecordFormat::kCsv})
    ExpectSameText({format});
}

TEST_F(ParallelPrinting, GivesTheSameTextWhenLinesGrowFarLonger) {
  AddEnoughForThreads();
  for (int i = 0; i < 12; ++i) AddBatch(1, 1024, i == 0 || i == 11 ? kWordySite : kShortSite, 1);
  ExpectSameText({});
}

TEST_F(ParallelPrinting, StartsNoThreadForSmallBatchesOrAFewLargeOnes) {
  for (int i = 0; i < 100; ++i) AddBatch(1, i < 4 ? 2000 : 100, kShortSite, 1);
  const size_t threads = CountThreads();
  CapturedOutput captured;
  RecordPrinter printer(captured.output(), {});
  Define(printer);
  for (const Records& records : batches_) printer.Print(Records(records));
  EXPECT_LE(CountThreads(), threads);  // Those of an earlier test may still have been listed.
}

TEST_F(ParallelPrinting, WritesAllRecordsAheadOfAnyOtherReply) {
  AddEnoughForThreads();
  CapturedOutput captured;
  RecordPrinter printer(captured.output(), {});
  Define(printer);
  for (const Records& records : batches_) printer.Print(Records(records));
  printer.Print(Position{1});
  EXPECT_EQ(std::ranges::count(captured.Text(), '\n'), batches_.size() * 1024);
}

}  // namespace
}  // namespace shaderlog::cli
