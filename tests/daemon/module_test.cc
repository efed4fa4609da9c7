// The store's SPIR-V modules: how long they stay, and how they reach other stores.
#include <fcntl.h>

#include <filesystem>
#include <random>

#include "daemon/relay/part_cutter.h"
#include "daemon/transfer/capture_file.h"
#include "daemon/transfer/transfer.h"
#include "lib/base/hash.h"
#include "lib/record/limits.h"
#include "tests/daemon/fixture.h"

namespace shaderlog::daemon {
namespace {

using testing::Contains;
using testing::UnorderedElementsAre;

// It can't be compressed, so its file is about as large.
std::string RandomCode(uint64_t seed, size_t bytes = 1000) {
  std::vector<uint64_t> words(bytes / sizeof(uint64_t));
  std::ranges::generate(words, std::mt19937_64(seed));
  return std::string(AsBytes(words));
}

pb::AgentMessage ModuleMessage(uint64_t hash, const std::string& code) {
  pb::AgentMessage message;
  pb::Module& module = *message.mutable_definitions()->add_modules();
  module.set_hash(hash);
  module.set_code(code);
  return message;
}

class ModuleTest : public StoreTest {
 protected:
  static constexpr StoreLimits kSmall{.max_bytes = 4 * kMiB};

  // The agent of a run that has a shader for each module, and has sent them all.
  LocalAgent Start(const std::vector<std::string>& codes, ModulePolicy policy = ModulePolicy::kKeep) {
    RunIdentity identity = Identity(std::to_string(++runs_));
    identity.modules = policy;
    LocalAgent agent(*store, workers, identity);
    auto id = static_cast<uint32_t>(SampleList().shaders.size());
    for (const std::string& code : codes) {
      agent.Send(DefinitionList{{{.id = ShaderId{++id}, .hash = Hash(code)}}});
      agent.Send(ModuleMessage(Hash(code), code));
    }
    return agent;
  }

  void Play(const std::vector<std::string>& codes) { Start(codes).Play(1, 10); }
  void Delete(uint64_t run) { store->Delete(std::vector{Stored(run)}); }
  RunPointer Stored(uint64_t run) const { return store->runs().Find(RunId{run}); }
  size_t Files() const { return FilesUnder(data, ".module").size(); }

  // Those of the modules that can be read, which must be unchanged.
  std::vector<std::string> Kept(std::vector<std::string> codes) const {
    std::erase_if(codes, [&](const std::string& code) {
      const std::optional<CheckedModule> module = store->modules().Read(Hash(code));
      EXPECT_TRUE(!module || module->code() == code);
      return !module;
    });
    return codes;
  }

  std::string Export(bool no_modules = false) {
    return Viewer().Ask(ExportRequest{{{"run", "all"}}, no_modules}).file;
  }

  std::vector<RunPointer> Import(const std::string& bytes) {
    const UniqueFd file = OpenFile(folder / "capture", O_RDWR | O_CREAT | O_TRUNC);
    WriteAt(file, 0, bytes);
    return ImportRuns(*store, file, {}, AnswerSink());
  }

  const std::string a = RandomCode(1), b = RandomCode(2), c = RandomCode(3);

 private:
  int runs_ = 0;
};

TEST_F(ModuleTest, AModuleIsKeptOnceAndGoesWithItsLastRun) {
  Play({a, b});
  Play({b, c});
  EXPECT_EQ(Files(), 3);
  Delete(1);
  EXPECT_THAT(Kept({a, b, c}), ElementsAre(b, c));
  EXPECT_EQ(Files(), 2);
  Delete(2);
  EXPECT_EQ(Files(), 0);
  EXPECT_EQ(store->modules().disk_bytes(), 0);
}

TEST_F(ModuleTest, ReferencesSurviveARestartAndARebuild) {
  for (const bool rebuilds : {false, true}) {
    Play({a, b});
    const auto ended = static_cast<uint64_t>(store->runs().FindLatest()->run.id);
    Start({b, c}).Sync();
    Close();
    if (rebuilds) std::filesystem::remove(data + "/catalog.sqlite");
    Open();
    EXPECT_THAT(Kept({a, b, c}), ElementsAre(a, b, c));
    Delete(ended);
    store->Commit(RunId{ended + 1}, {.ending = RunState::kCrashed});
    Open();
    EXPECT_THAT(Kept({a, b, c}), ElementsAre(b, c));
    Delete(ended + 1);
    EXPECT_EQ(Files(), 0);
  }
}

TEST_F(ModuleTest, WhatAKilledDaemonLeftUnusedIsRemoved) {
  Play({a});
  Play({b});
  Close();
  // As if it was killed in a deletion, and while it wrote a module.
  for (const std::string& path : FilesUnder(data, "1-1.segment")) std::filesystem::remove(path);
  std::filesystem::copy_file(store_folder.ModulePath(Hash(b)), store_folder.ModuleDraftPath());
  Open();
  EXPECT_THAT(FilesUnder(data + "/modules", ""), ElementsAre(store_folder.ModulePath(Hash(b))));
}

TEST_F(ModuleTest, AModuleGoesOnceItsRunsAreEvicted) {
  Open(kSmall);
  Play({a, b});
  LocalAgent running = Start({b});
  for (uint64_t dispatch = 0; Stored(1)->run.evicted == 0 || Stored(2)->run.evicted == 0; ++dispatch) {
    running.Dispatch(dispatch, 20'000);
    running.Sync();
    ASSERT_LE(BytesUnder(data), kSmall.max_bytes);
  }
  EXPECT_THAT(Kept({a, b}), ElementsAre(b));
}

TEST_F(ModuleTest, ModulesKeepToTheirShareAndTheOldestMakeWay) {
  Open(kSmall);
  std::vector<std::string> codes;
  for (uint64_t i = 0; i < 12; ++i) {
    codes.push_back(RandomCode(i, 300 * kKiB));
    Play({codes.front(), codes.back()});
    ASSERT_LE(BytesUnder(data + "/modules"), kSmall.module_bytes());
  }
  EXPECT_TRUE(Kept(codes) == (std::vector{codes[0], codes[10], codes[11]}));
  EXPECT_EQ(Viewer().Count({{"run", "all"}}), 120);
  EXPECT_GE(store->disk_bytes(), 900 * kKiB);

  Open({.max_bytes = kSmall.max_bytes * 3 / 4});
  EXPECT_TRUE(Kept(codes) == (std::vector{codes[0], codes[11]}));
}

TEST_F(ModuleTest, ARunWithTooManyIsToldOnceAndKeepsItsRecords) {
  Open(kSmall);
  std::vector<std::string> codes;
  for (uint64_t i = 0; i < 20; ++i) codes.push_back(RandomCode(i, 300 * kKiB));
  Play({});
  Play(codes);
  Open(kSmall);
  EXPECT_TRUE(Kept(codes) == std::vector(codes.begin(), codes.begin() + 3));
  EXPECT_THAT(Stored(2)->run.notices,
              ElementsAre(IsNotice("modules", "a quarter of shaderlogd's --max-size")));
  EXPECT_EQ(Viewer().Count({{"run", "all"}}), 20);
}

TEST_F(ModuleTest, DamageIsFoundAndTheNextRunMendsIt) {
  const std::string code = RandomCode(1, 40) + std::string(400, 'x');
  Play({code});
  const std::string path = store_folder.ModulePath(Hash(code));
  const std::string good = Contents(path);
  for (size_t at = 0; at < good.size(); ++at) {
    Overwrite(path, at, {static_cast<char>(~good[at])});
    EXPECT_THAT([&] { store->modules().Read(Hash(code)); }, FailsWith("damaged on disk")) << at;
    Overwrite(path, 0, good);
  }
  std::filesystem::resize_file(path, 0);  // As after a power cut.
  Open();
  EXPECT_THAT(Viewer().Ask(ExportRequest{}).notices, ElementsAre(IsNotice("modules", "damaged")));
  Play({code});
  EXPECT_THAT(Kept({code}), ElementsAre(code));

  std::filesystem::remove_all(data + "/modules");
  EXPECT_THAT(Kept({code}), IsEmpty());
  Play({code});
  EXPECT_THAT(Kept({code}), ElementsAre(code));
}

TEST_F(ModuleTest, ABadModuleIsLeftOutAndTheRunGoesOn) {
  const std::string huge(kMaxModuleBytes + 4, 'x');
  LocalAgent agent = Start({"", "odd", huge, a});
  agent.Send(ModuleMessage(Hash(a), b));
  agent.Send(ModuleMessage(Hash(c), c));
  agent.Play(1, 10);
  EXPECT_THAT(Stored(1)->run.notices,
              UnorderedElementsAre(IsNotice("modules", "0 bytes isn't"), IsNotice("modules", "3 bytes isn't"),
                                   IsNotice("modules", "over the limit of 12582912"),
                                   IsNotice("modules", "doesn't have its hash"),
                                   IsNotice("modules", "refers to none")));
  EXPECT_EQ(Files(), 1);
  EXPECT_THAT(Kept({a}), ElementsAre(a));
  EXPECT_EQ(Viewer().Count(), 10);
}

TEST_F(ModuleTest, ADiskThatRefusesAModuleCostsNoRecord) {
  std::filesystem::create_directories(store_folder.ModuleDraftPath());
  LocalAgent agent = Start({});
  agent.Send(DefinitionList{{{.id = ShaderId{4}, .hash = Hash(a)}}});
  agent.Sync();
  agent.Send(ModuleMessage(Hash(a), a));
  agent.Dispatch(0, 10);
  agent.Sync();  // A commit that would otherwise go to the journal, which keeps no notices.
  Open();
  EXPECT_THAT(Stored(1)->run.notices, ElementsAre(IsNotice("modules", "Is a directory")));
  EXPECT_EQ(Viewer().Count(), 10);
}

TEST_F(ModuleTest, ACaptureFileHoldsEachModuleOnce) {
  const std::string largest = RandomCode(4, kMaxModuleBytes);
  Play({a, largest});
  Play({largest, b});
  const std::string file = Export();
  EXPECT_LT(file.size(), kMaxModuleBytes + 16 * kKiB);
  for (const uint64_t run : {1, 2}) Delete(run);
  ASSERT_EQ(Import(file).size(), 2);
  Delete(3);
  EXPECT_TRUE(Kept({a, b, largest}) == (std::vector{b, largest}));

  const std::vector<RunPointer> bare = Import(Export(/*no_modules=*/true));
  EXPECT_EQ(bare.at(0)->run.identity.modules, ModulePolicy::kWithhold);
  Delete(4);
  EXPECT_EQ(Files(), 0);
}

TEST_F(ModuleTest, ARunThatWithholdsAModuleNeitherExportsNorKeepsAnothersCopy) {
  Play({a});
  Start({a}, ModulePolicy::kWithhold).Finish();
  EXPECT_THAT(Viewer().Ask(ExportRequest{{{"run", "1"}}}).file, HasSubstr(a.substr(500, 16)));
  EXPECT_THAT(Viewer().Ask(ExportRequest{{{"run", "2"}}}).file, testing::Not(HasSubstr(a.substr(500, 16))));
  Delete(1);
  EXPECT_EQ(Files(), 0);
}

TEST_F(ModuleTest, AnImportSaysIfModulesDontFit) {
  Play({RandomCode(1, 2 * kMiB)});
  const std::string file = Export();
  Delete(1);
  Open(kSmall);
  EXPECT_THAT(Import(file).at(0)->run.notices, Contains(IsNotice("modules", "--max-size")));
}

TEST_F(ModuleTest, ACaptureFileWithABadModuleIsRefusedWhole) {
  const auto import_with = [&](const PackedModule& module) {
    std::string file;
    CaptureWriter writer([&](std::string_view part) { file += part; });
    Definitions definitions;
    definitions.Add({{{.id = ShaderId{1}, .hash = Hash(a)}}});
    writer.Begin({.modules = ModulePolicy::kKeep});
    writer.Define(definitions);
    writer.AddPackedModule(module);
    writer.End({.state = RunState::kExited});
    writer.Finish();
    Import(file);
  };
  const PackedModule other = CheckedModule(Hash(b), b).Pack();
  std::string huge;
  ByteWriter(huge).Varint(uint64_t{1} << 40);
  EXPECT_THAT([&] { import_with(other); }, FailsWith("doesn't refer to the module"));
  EXPECT_THAT([&] { import_with({Hash(a), other.bytes}); }, FailsWith("doesn't have its hash"));
  EXPECT_THAT([&] { import_with({Hash(a), huge}); }, FailsWith("over the limit"));
  EXPECT_THAT(Viewer().Runs(), IsEmpty());
  import_with(CheckedModule(Hash(a), a).Pack());
  EXPECT_THAT(Kept({a}), ElementsAre(a));
}

TEST_F(ModuleTest, ARelaySendsWhatItOfferedAndTheServerWantsBeforeTheRunEnds) {
  Play({c});
  Play({a, b});
  const auto relay = [&](const std::vector<uint64_t>& wanted, bool with_modules) {
    std::vector<std::string> sent;
    PartCutter cutter(*store, {});
    for (pb::RelayPart part; !part.has_source();) {
      part.Clear();
      if (!cutter.Next(Stored(2), part, with_modules)) Fail("the run never ended");
      if (!part.offered_modules().empty()) {
        EXPECT_THAT(part.offered_modules(), UnorderedElementsAre(Hash(a), Hash(b)));
        cutter.Want(wanted);
      }
      for (const pb::Module& module : part.modules()) sent.push_back(CheckedModule::FromProto(module).code());
    }
    return sent;
  };
  EXPECT_THAT(relay({Hash(b), Hash(c)}, true), ElementsAre(b));
  EXPECT_THAT(relay({}, true), IsEmpty());  // An older server wants none.
  EXPECT_THAT(relay({Hash(b)}, false), IsEmpty());
}

}  // namespace
}  // namespace shaderlog::daemon
