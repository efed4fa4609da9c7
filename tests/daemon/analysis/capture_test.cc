#include <fcntl.h>

#include "daemon/transfer/capture_file.h"
#include "daemon/transfer/transfer.h"
#include "tests/daemon/analysis/model.h"
#include "tests/daemon/fixture.h"

namespace shaderlog::daemon {
namespace {

// A file with good checksums, whatever `fill` puts in it.
std::string FileOf(const std::function<void(CaptureWriter&)>& fill) {
  std::string bytes;
  CaptureWriter writer([&](std::string_view part) { bytes += part; });
  fill(writer);
  writer.Finish();
  return bytes;
}

void AddRun(CaptureWriter& writer, const RunInfo& outcome = {.state = RunState::kExited, .records = 20}) {
  writer.Begin(Identity("a"));
  writer.Define(SampleDefinitions());
  writer.AddCommands(std::vector{SampleCommand(0)});
  writer.AddRecords(Flood(0, 20));
  writer.End(outcome);
}

std::string FaultOf(const std::string& file) {
  try {
    RunSink sink;
    ReadCapture([&](uint64_t offset, size_t size) { return file.substr(offset, size); }, sink);
    return "";
  } catch (const Error& error) {
    return error.what();
  }
}

TEST(CaptureFile, FailsWithWhereverItIsCutOrChanged) {
  const std::string file = FileOf([](CaptureWriter& writer) { AddRun(writer); });
  ASSERT_EQ(FaultOf(file), "");
  for (size_t at = 1; at < file.size(); ++at) {
    EXPECT_THAT(FaultOf(file.substr(0, at)), HasSubstr("truncated")) << at;
    std::string changed = file;
    changed[at] = static_cast<char>(changed[at] ^ 1 << at % 8);
    EXPECT_NE(FaultOf(changed), "") << at;
  }
  EXPECT_EQ(FaultOf(""), "it is empty");
  EXPECT_THAT(FaultOf("{\"run\":1}"), HasSubstr("isn't a shaderlog capture"));
  EXPECT_THAT(FaultOf(file + "x"), HasSubstr("more follows its end"));
  EXPECT_THAT(FaultOf(std::string(file).replace(12, 1, "\2")), HasSubstr("format version 2"));
}

TEST(CaptureFile, FailsWithIfItContradictsItself) {
  const auto fault_of = [](const auto& fill) { return FaultOf(FileOf(fill)); };
  EXPECT_THAT(
      fault_of([](CaptureWriter& writer) { AddRun(writer, {.state = RunState::kExited, .records = 21}); }),
      HasSubstr("a run has 20 records, but says 21"));
  EXPECT_THAT(fault_of([](CaptureWriter& writer) { AddRun(writer, {.records = 20}); }),
              HasSubstr("hasn't ended"));
  EXPECT_THAT(fault_of([](CaptureWriter& writer) { writer.Begin({}); }), HasSubstr("out of turn"));
  EXPECT_THAT(fault_of([](CaptureWriter& writer) {
                writer.Begin({});
                writer.AddCommands(std::vector{SampleCommand(0)});
              }),
              HasSubstr("shader 1 was never defined"));
  EXPECT_THAT(fault_of([](CaptureWriter& writer) {
                for (size_t runs = 0; runs <= kMaxCaptureRuns; ++runs) {
                  writer.Begin({});
                  writer.End({.state = RunState::kExited});
                }
              }),
              HasSubstr("limit of 10000 runs"));
}

UniqueFd FileWith(const std::string& path, const std::string& bytes) {
  UniqueFd file = OpenFile(path, O_RDWR | O_CREAT | O_TRUNC);
  WriteAll(file.get(), bytes);
  return file;
}

std::vector<Record> RecordsOf(TestViewer&& viewer, const std::string& run) {
  std::vector<Record> records = viewer.Query({{"run", run}}).records;
  for (Record& record : records) record.position = 0;
  return records;
}

class Transfer : public StoreTest {
 protected:
  std::string Export(const Terms& terms) { return Viewer().Ask(ExportRequest{terms}).file; }

  std::vector<RunInfo> Import(const std::string& bytes) {
    std::vector<RunInfo> runs;
    for (const RunPointer& stored : ImportRuns(*store, FileWith(folder / "capture", bytes), {}, AnswerSink()))
      runs.push_back(stored->run);
    return runs;
  }
};

using SocketTransfer = DaemonTest;

TEST_F(SocketTransfer, KeepsAllOfEveryRunAlsoAfterAKill) {
  RandomRecords random(1);
  const std::vector<Record> records = random.MakeRun();
  random.Send(Agent("a"), records, {.dispatches = 12, .lost_gpu = 5});
  RunProgram("b", 3, 10000);
  const UniqueFd file = FileWith(folder / "capture", Viewer().Ask(ExportRequest{{{"run", "all"}}}).file);
  ASSERT_EQ(Viewer().Ask(ImportRequest{file.get()}).runs.size(), 2U);
  Kill();
  Start();

  const std::vector<RunInfo> runs = Viewer().Runs();
  ASSERT_EQ(runs.size(), 4U);
  for (const size_t i : {0, 1}) {
    RunInfo copy = runs[i + 2];
    EXPECT_NE(copy.identity.uuid, runs[i].identity.uuid);
    copy.identity.uuid = runs[i].identity.uuid;
    copy.id = runs[i].id;
    EXPECT_EQ(copy, runs[i]);
    const std::string from = std::to_string(i + 1);
    const std::string to = std::to_string(i + 3);
    EXPECT_EQ(Viewer().Count({{"run", to}}), i == 0 ? records.size() : 30000);
    EXPECT_EQ(RecordsOf(Viewer(), to), RecordsOf(Viewer(), from));
    EXPECT_EQ(Viewer().Dispatches({{"run", to}}).dispatches, Viewer().Dispatches({{"run", from}}).dispatches);
    EXPECT_EQ(Viewer().Count({{"run", to}, {"dispatch", "last"}}),
              Viewer().Count({{"run", from}, {"dispatch", "last"}}));
  }
}

TEST_F(Transfer, ARefusedFileChangesNothing) {
  const std::string file = FileOf([](CaptureWriter& writer) {
    AddRun(writer);
    AddRun(writer);
  });
  EXPECT_THAT([&] { Import(file.substr(0, file.size() - 1)); }, FailsWith("truncated"));
  EXPECT_THAT(FilesUnder(data, ".segment"), IsEmpty());
  EXPECT_EQ(Import(file).at(0).id, RunId{1});
}

TEST_F(Transfer, ARunningRunArrivesIncomplete) {
  LocalAgent agent = Agent();
  agent.Dispatch(0, 10);
  agent.Sync();
  const RunInfo copy = Import(Export({})).at(0);
  EXPECT_EQ(copy.records, 10U);
  EXPECT_FALSE(copy.complete());
  EXPECT_THAT(copy.notices, ElementsAre(IsNotice("loss", "still running")));
}

TEST_F(Transfer, RecordsThatCouldNotBeReadAreAccountedFor) {
  RunProgram("a", 1, 3 * kMaxBatchRows);
  const std::string segment = FilesUnder(data, ".segment").back();
  Overwrite(segment, Contents(segment).size() / 2, "damage");
  const RunInfo copy = Import(Export({})).at(0);
  EXPECT_EQ(copy.records - copy.evicted, 2 * kMaxBatchRows);
  EXPECT_THAT(copy.notices, ElementsAre(IsNotice("damage", "8,192 records couldn't be read")));
}

}  // namespace
}  // namespace shaderlog::daemon
