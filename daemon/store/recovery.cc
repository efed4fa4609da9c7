#include "daemon/store/recovery.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>

#include "daemon/common/log.h"
#include "daemon/store/update.h"

namespace shaderlog::daemon {
namespace {

std::string ReadWhole(const std::string& path) {
  const UniqueFd file = OpenFile(path, O_RDONLY);
  return ReadAt(file, 0, FileSize(file));
}

void MarkDamaged(StoredRun& stored) {
  LogWarning("the files of run {} are damaged", static_cast<uint64_t>(stored.run.id));
  AddNotice(stored.run,
            {"damage", "part of the run was damaged on disk; the records in it count as evicted"});
  stored.unsaved = true;
}

IndexedBlock IndexRecords(const Entry& entry, const Definitions& definitions) {
  BlockDecoder decoder(entry.payload, entry.base);
  decoder.ReadPositions();
  const auto& [batch, positions] = decoder.records();
  IndexedBlock block{BlockKind::kRecords, batch.size(), entry.place, BoundsOf(batch, definitions)};
  block.bounds[Field::kPosition] = {positions.front(), positions.back()};
  return block;
}

IndexedBlock IndexCommands(const Entry& entry) {
  const std::vector<Command> commands = DecodeCommandBlock(entry.payload);
  IndexedBlock block{BlockKind::kCommands, static_cast<uint32_t>(commands.size()), entry.place,
                     BoundsOf(commands)};
  block.bounds[Field::kPosition] = {entry.base + 1, entry.base + commands.size()};
  return block;
}

// Recovers one run from its files, starting from what the catalog says about it.
class RunRecovery {
 public:
  RunRecovery(const StoreFolder& folder, Catalog& catalog, RunId id, StoredRun indexed)
      : folder_(folder), catalog_(catalog), id_(id), stored_(std::move(indexed)) {
    if (stored_.segments.empty()) definitions_.emplace();
  }

  // Returns a run without commits if nothing of it is left.
  StoredRun Finish(const SegmentFiles& files) && {
    DropStaleSegments(files);
    for (const auto& [number, bytes] : files) {
      if (std::ranges::count(stored_.segments, number, &Segment::number) == 0) IndexSegment(number);
    }
    std::ranges::sort(stored_.segments, {}, &Segment::number);
    ReplayJournal();
    if (damaged_) MarkDamaged(stored_);
    if (stored_.running() || stored_.unsaved)
      stored_.definitions = std::make_shared<Definitions>(definitions());
    if (stored_.running()) stored_.modules = ModulesOf(stored_.run.identity, definitions());
    return std::move(stored_);
  }

  // Indexes the segments of `current`, whose other state is newer than theirs.
  std::optional<StoredRun> Reindex(StoredRun current) && {
    for (const Segment& segment : current.segments) {
      if (access(folder_.SegmentPath(id_, segment.number).c_str(), F_OK) == 0) IndexSegment(segment.number);
    }
    if (stored_.segments.empty()) catalog_.RemoveContents(current);
    if (!damaged_ &&
        std::ranges::equal(stored_.segments, current.segments, {}, &Segment::bytes, &Segment::bytes))
      return std::nullopt;
    current.segments = std::move(stored_.segments);
    if (current.segments.empty()) current.journal = {};
    if (!current.definitions) current.definitions = std::make_shared<Definitions>(definitions());
    MarkDamaged(current);
    return current;
  }

 private:
  // It reads the catalog only if that already had the run, and so never during a rebuild.
  Definitions& definitions() {
    if (!definitions_) definitions_ = catalog_.LoadDefinitions(id_);
    return *definitions_;
  }

  void CutTo(const std::string& path, uint64_t size) const {
    if (folder_.is_read_only()) return;
    const int result = size == 0 ? unlink(path.c_str()) : truncate(path.c_str(), static_cast<off_t>(size));
    if (result != 0) FailErrno("repair", path);
  }

  // Removes from the catalog each segment whose file is gone, or has another size than the catalog says.
  void DropStaleSegments(const SegmentFiles& files) {
    std::vector<Segment> intact;
    for (const Segment& segment : stored_.segments) {
      const auto file = files.find(segment.number);
      if (file != files.end() && file->second == segment.bytes) {
        intact.push_back(segment);
        continue;
      }
      damaged_ |= file != files.end() && file->second < segment.bytes;
      catalog_.RemoveSegment(id_, segment.number);
    }
    stored_.segments = std::move(intact);
  }

  // Passes over an entry that has a good checksum but makes no sense, as when its definitions were lost.
  template <typename Read>
  void Tolerate(const Read& read) {
    try {
      read();
    } catch (const Error&) {
      damaged_ = true;
    }
  }

  Progress ReadProgress(const Entry& entry) const {
    Progress progress = DecodeProgress(entry.payload, stored_);
    if (progress.run.id != id_) Fail("the entry is another run's");
    return progress;
  }

  void IndexSegment(uint64_t number) {
    const std::string path = folder_.SegmentPath(id_, number);
    const std::string bytes = ReadWhole(path);
    const ParsedFile file = ParseFile(bytes);
    damaged_ |= file.damaged;
    Definitions& known = definitions();
    IndexUpdate index{.segment = {number, file.size}, .restates_definitions = true};
    for (const std::vector<Entry>& commit : file.commits) {
      for (const Entry& entry : commit) Tolerate([&] { IndexEntry(entry, known, index); });
    }
    if (index.segment.begun == 0) return CutTo(path, 0);
    if (file.size != bytes.size()) CutTo(path, file.size);
    const auto first = std::ranges::find(index.blocks, BlockKind::kRecords, &IndexedBlock::kind);
    if (first != index.blocks.end()) index.segment.preceded_by = first->bounds[Field::kPosition].first - 1;
    index.definitions = EncodeDefinitions(known, {});
    catalog_.Add(stored_, index);
    stored_.segments.push_back(index.segment);
  }

  void IndexEntry(const Entry& entry, Definitions& definitions, IndexUpdate& index) {
    switch (entry.kind) {
      case EntryKind::kDefinitions:
        return definitions.Add(DecodeDefinitions(entry.payload));
      case EntryKind::kRecords:
        index.blocks.push_back(IndexRecords(entry, definitions));
        index.segment.records += index.blocks.back().rows;
        return;
      case EntryKind::kCommands:
        return index.blocks.push_back(IndexCommands(entry));
      case EntryKind::kProgress:
        Progress progress = ReadProgress(entry);
        if (index.segment.begun == 0) index.segment.begun = progress.committed_at;
        index.segment.preceded_by = progress.last_position;
        index.segment.modified = progress.committed_at;
        if (progress.commit > stored_.commit) static_cast<Progress&>(stored_) = std::move(progress);
    }
  }

  void ReplayJournal() {
    const std::string path = folder_.JournalPath(id_);
    if (access(path.c_str(), F_OK) != 0) return;
    if (stored_.segments.empty()) return CutTo(path, 0);
    const std::string bytes = ReadWhole(path);
    const ParsedFile file = ParseFile(bytes);
    damaged_ |= file.damaged;
    stored_.definitions = std::make_shared<Definitions>(definitions());
    for (const std::vector<Entry>& commit : file.commits) Tolerate([&] { ReplayCommit(commit); });
    if (stored_.journal.commits != 0) stored_.journal.bytes = file.size;
    CutTo(path, stored_.journal.bytes);
  }

  void ReplayCommit(std::span<const Entry> commit) {
    Progress progress = ReadProgress(commit.back());
    if (progress.commit <= stored_.commit) return;  // A segment already has it.
    stored_.segments.back().modified = progress.committed_at;
    static_cast<Progress&>(stored_) = std::move(progress);
    Journal& journal = stored_.journal;
    ++journal.commits;
    for (const Entry& entry : commit) {
      if (entry.kind == EntryKind::kCommands) {
        journal.commands.push_back(std::make_shared<std::vector<Command>>(DecodeCommandBlock(entry.payload)));
        journal.command_count += journal.commands.back()->size();
      } else if (entry.kind == EntryKind::kRecords) {
        BlockDecoder decoder(entry.payload, entry.base);
        CheckAgainst(decoder.records().batch, *stored_.definitions);
        decoder.ReadPositions();
        decoder.ReadValues();
        journal.record_count += decoder.records().batch.size();
        journal.records.push_back(std::make_shared<PlacedBatch>(std::move(decoder.records())));
      }
    }
  }

  const StoreFolder& folder_;
  Catalog& catalog_;
  RunId id_;
  StoredRun stored_;
  std::optional<Definitions> definitions_;
  bool damaged_ = false;
};

std::vector<StoredRun> RecoverRuns(const StoreFolder& folder, Catalog& catalog, std::vector<StoredRun> listed,
                                   const EmptiedRuns& emptied) {
  std::map<RunId, SegmentFiles> files = folder.ListFiles();
  std::map<RunId, StoredRun> indexed;
  for (StoredRun& stored : listed) indexed.emplace(stored.run.id, std::move(stored));
  for (StoredRun& stored : emptied.Load()) {
    StoredRun& known = indexed[stored.run.id];
    if (known.commit > stored.commit || (known.commit == stored.commit && known.segments.empty())) continue;
    catalog.RemoveContents(stored);
    known = std::move(stored);
  }
  for (const auto& [id, stored] : indexed) files.try_emplace(id);
  std::vector<StoredRun> runs;
  for (const auto& [id, segments] : files) {
    StoredRun stored = RunRecovery(folder, catalog, id, std::move(indexed[id])).Finish(segments);
    if (stored.commit != 0) runs.push_back(std::move(stored));
  }
  return runs;
}

}  // namespace

std::vector<StoredRun> Recover(const StoreFolder& folder, Catalog& catalog, const EmptiedRuns& emptied) {
  try {
    return RecoverRuns(folder, catalog, catalog.LoadRuns(), emptied);
  } catch (const DatabaseDamaged&) {
    // It is rebuilt below.
  }
  // The versions without checksums kept emptied runs in the catalog alone.
  std::vector<StoredRun> runs = catalog.LoadOutdatedRuns();
  std::erase_if(runs, [](const StoredRun& stored) { return !stored.segments.empty(); });
  catalog.Rebuild([&] {
    for (const StoredRun& stored : runs) catalog.RemoveContents(stored);
    runs = RecoverRuns(folder, catalog, std::move(runs), emptied);
  });
  return runs;
}

std::optional<StoredRun> Reindex(const StoreFolder& folder, Catalog& catalog, const StoredRun& stored) {
  return RunRecovery(folder, catalog, stored.run.id, {}).Reindex(stored);
}

}  // namespace shaderlog::daemon
