// Whatever a run's segment and journal hold, the store opens, and reading a block at worst throws.
#include "daemon/store/run_reader.h"
#include "tests/daemon/daemon_process.h"

namespace shaderlog::daemon {
namespace {

constexpr RunId kRun{1};

// No mutation would get past a checksum, so the input is a series of entries without theirs: a byte that
// gives the kind and the file, a base, and a payload.
std::array<EntryWriter, 2> ToFiles(std::string_view input) {
  std::array files = {EntryWriter(0), EntryWriter(0)};
  try {
    for (ByteReader in(input); !in.rest().empty();) {
      const auto choice = in.Fixed<uint8_t>();
      const uint64_t base = in.Varint();
      files[choice / 4 % 2].Add(static_cast<EntryKind>(choice % 4), in.String(), base);
    }
  } catch (const Error&) {
    // The entries so far will do.
  }
  for (uint64_t i = 0; i < files.size(); ++i) {
    files[i].Add(EntryKind::kProgress, EncodeProgress({.run = {kRun},
                                                       .commit = i + 1,
                                                       .committed_at = 1,
                                                       .last_position = 1 << 20,
                                                       .commands = 1 << 20},
                                                      Form::kFull));
  }
  return files;
}

void ReadEverything(RunReader reader) {
  const auto first_row = [](const Batch&) { return std::vector<Row>{0}; };
  for (const BlockRef& block : reader.FindBlocks({BlockKind::kRecords}))
    reader.ReadRecords(block, Detail::kValues, first_row);
  for (const BlockRef& block : reader.FindBlocks({BlockKind::kCommands})) reader.ReadCommands(block);
}

void Fuzz(std::string_view input) {
  ParseFile(input);

  static const TempFolder temp;
  static const StoreFolder folder(temp / "data");
  const auto [segment, journal] = ToFiles(input);
  Overwrite(folder.SegmentPath(kRun, 1), 0, segment.bytes());
  Overwrite(folder.JournalPath(kRun), 0, journal.bytes());
  Store store(folder, {});
  try {
    ReadEverything({store, store.runs().Find(kRun)});
  } catch (const Error&) {
    // A query reports this as a damaged block.
  }
  // The next input starts afresh. Only an ended run can be deleted.
  if (store.runs().Find(kRun)->running()) store.Commit(kRun, {.ending = RunState::kExited});
  store.Delete(store.runs().Read().runs);
}

}  // namespace
}  // namespace shaderlog::daemon

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  shaderlog::daemon::Fuzz({reinterpret_cast<const char*>(data), size});
  return 0;
}
