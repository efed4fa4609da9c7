#include "daemon/transfer/capture_file.h"

#include <algorithm>

#include "daemon/store/column_codec.h"
#include "daemon/store/stored_run.h"
#include "lib/base/hash.h"
#include "lib/base/units.h"
#include "lib/record/limits.h"
#include "proto/convert.h"
#include "shaderlog.pb.h"

namespace shaderlog::daemon {
namespace {

// As in PNG, these bytes reveal a file that was damaged by a transfer in text mode.
constexpr std::string_view kMagic = "\x89SHADERLOG\r\n";
constexpr size_t kChunkHeadBytes = 1 + sizeof(uint32_t);
constexpr size_t kMaxChunkBytes = 14 * kMiB;
constexpr size_t kMaxDescriptionBytes = kMaxModuleBytes + kKiB;

// The numbers are stored.
enum ChunkKind : uint8_t { kIdentity, kDefinitions, kCommands, kRecords, kOutcome, kEnd };

std::string Packed(std::string_view bytes) {
  std::string packed;
  ByteWriter out(packed);
  WritePacked(bytes, out);
  return packed;
}

std::string Unpacked(std::string_view packed) {
  ByteReader in(packed);
  std::string scratch;
  std::string bytes(ReadPacked(in, kMaxDescriptionBytes, scratch));
  in.ExpectEnd();
  return bytes;
}

template <typename Message, typename Value>
std::string Encode(const Value& value) {
  Message message;
  ToProto(value, &message);
  return Packed(message.SerializeAsString());
}

template <typename Message>
Message Unpack(std::string_view payload) {
  Message message;
  if (!message.ParseFromString(Unpacked(payload))) Fail("it isn't a valid {}", message.GetTypeName());
  return message;
}

// Checks that chunks come in order and agree with each other.
class RunParser {
 public:
  explicit RunParser(RunSink& sink) : sink_(sink) {}

  void Add(uint8_t kind, std::string_view payload) {
    if (kind > kEnd) Fail("there is no chunk of kind {}", kind);
    const bool is_outside_runs = kind == kIdentity || kind == kEnd;
    if (previous_ == kOutcome ? !is_outside_runs : is_outside_runs || kind < previous_) {
      Fail("a chunk of kind {} is out of turn", kind);
    }
    if (kind > kDefinitions && kind != kEnd) EndDefinitions();
    previous_ = kind;
    if (kind == kIdentity) Begin(FromProto(Unpack<pb::RunIdentity>(payload)));
    if (kind == kDefinitions) AddDefinitions(Unpack<pb::Definitions>(payload));
    if (kind == kCommands) AddCommands(DecodeCommandBlock(payload));
    if (kind == kRecords) AddRecords(payload);
    if (kind == kOutcome) End(FromProto(Unpack<pb::Run>(payload)));
  }

 private:
  void Begin(const RunIdentity& identity) {
    ++runs_;
    if (runs_ > kMaxCaptureRuns) Fail("it is over the limit of {} runs", kMaxCaptureRuns);
    CheckCaptureFilter(identity.filter);
    identity_ = identity;
    definitions_ = {};
    are_definitions_whole_ = false;
    records_ = 0;
    sink_.Begin(identity);
  }

  void AddDefinitions(const pb::Definitions& message) {
    if (are_definitions_whole_ && message.shaders_size() + message.sites_size() != 0)
      Fail("shaders or sites follow a module");
    definitions_.Add(FromProto(message));
    for (const pb::Module& module : message.modules()) {
      EndDefinitions();
      if (!std::ranges::binary_search(HashesIn(modules_), module.hash()))
        Fail("the run doesn't refer to the module {:016x}", module.hash());
      sink_.AddModule(CheckedModule::FromProto(module));
    }
  }

  void EndDefinitions() {
    if (std::exchange(are_definitions_whole_, true)) return;
    modules_ = ModulesOf(identity_, definitions_);
    sink_.Define(definitions_);
  }

  void AddCommands(std::span<const Command> commands) {
    const Context* checked = nullptr;
    for (const Command& command : commands) {
      const Context* context = command.origin.context.get();
      if (context == checked) continue;
      checked = context;
      for (const ShaderId shader : context->shaders) definitions_.shader(shader);  // It throws if undefined.
    }
    sink_.AddCommands(commands);
  }

  void AddRecords(std::string_view payload) {
    BlockDecoder decoder(payload, 0);
    CheckAgainst(decoder.records().batch, definitions_);
    decoder.ReadPositions();
    decoder.ReadValues();
    records_ += decoder.records().batch.size();
    sink_.AddRecords(decoder.records().batch);
  }

  void End(const Run& run) {
    if (run.state == RunState::kRunning) Fail("a run hasn't ended");
    if (run.notices.size() > Run::kMaxNotices) Fail("a run has over {} notices", Run::kMaxNotices);
    if (run.evicted > run.records || run.records - run.evicted != records_) {
      Fail("a run has {}, but says {} less {} evicted", Counted(records_, "record"), Grouped(run.records),
           Grouped(run.evicted));
    }
    sink_.End(run);
  }

  RunSink& sink_;
  uint8_t previous_ = kOutcome;
  size_t runs_ = 0;
  RunIdentity identity_;
  Definitions definitions_;
  bool are_definitions_whole_ = false;
  ModuleHashes modules_;  // It is set once they are.
  uint64_t records_ = 0;
};

// Checks the file's header, and then reads its chunks and checks their checksums.
class ChunkReader {
 public:
  explicit ChunkReader(const ReadBytes& read) : read_(read) {
    const std::string start = read(0, kMagic.size());
    if (start.empty()) Fail("it is empty");
    if (!kMagic.starts_with(start)) Fail("it isn't a shaderlog capture");
    Take(kMagic.size());
    const auto version = ByteReader(Take(sizeof(uint32_t))).Fixed<uint32_t>();
    if (version != kCaptureVersion) {
      Fail("it has format version {}, and shaderlog {} reads version {}", version, SHADERLOG_VERSION,
           kCaptureVersion);
    }
  }

  uint64_t offset() const { return offset_; }

  // Returns the next chunk's kind and payload.
  std::pair<uint8_t, std::string> Next() {
    const uint64_t start = offset_;
    const std::string head = Take(kChunkHeadBytes);
    ByteReader in(head);
    const auto kind = in.Fixed<uint8_t>();
    const auto size = in.Fixed<uint32_t>();
    if (size > kMaxChunkBytes) Fail("it is damaged: the chunk at byte {} claims {} bytes", start, size);
    std::string payload = Take(size);
    checksum_ = Hash(payload, Hash(head, checksum_));
    if (ByteReader(Take(sizeof checksum_)).Fixed<uint64_t>() != checksum_) {
      Fail("it is damaged: the chunk at byte {} fails its checksum", start);
    }
    return {kind, std::move(payload)};
  }

  void ExpectEnd() const {
    if (!read_(offset_, 1).empty()) Fail("it is damaged: more follows its end at byte {}", offset_);
  }

 private:
  std::string Take(size_t size) {
    std::string bytes = read_(offset_, size);
    offset_ += bytes.size();
    if (bytes.size() < size) Fail("it is truncated: it ends at byte {}, with more to come", offset_);
    return bytes;
  }

  const ReadBytes& read_;
  uint64_t offset_ = 0;
  uint64_t checksum_ = 0;
};

}  // namespace

CaptureWriter::CaptureWriter(Write write) : write_(std::move(write)) {
  std::string start(kMagic);
  ByteWriter(start).Fixed(kCaptureVersion);
  write_(start);
}

void CaptureWriter::Begin(const RunIdentity& identity) {
  AddChunk(kIdentity, Encode<pb::RunIdentity>(identity));
}

void CaptureWriter::Define(const Definitions& definitions) {
  definitions_ = &definitions;
  for (const DefinitionList& list : definitions.Since({}))
    AddChunk(kDefinitions, Encode<pb::Definitions>(list));
}

void CaptureWriter::AddPackedModule(const PackedModule& module) {
  pb::Definitions message;
  ModuleToProto(module, message.add_modules());
  AddChunk(kDefinitions, Packed(message.SerializeAsString()));
}

void CaptureWriter::AddCommands(std::span<const Command> commands) {
  while (!commands.empty()) AddChunk(kCommands, EncodeCommandBlock(commands).bytes);
}

void CaptureWriter::AddRecords(const Batch& batch) {
  AddChunk(kRecords, EncodeRecordBlock(batch, *definitions_).bytes);
}

void CaptureWriter::End(const Run& run) { AddChunk(kOutcome, Encode<pb::Run>(run)); }

void CaptureWriter::Finish() { AddChunk(kEnd, ""); }

void CaptureWriter::AddChunk(uint8_t kind, std::string_view payload) {
  std::string chunk;
  ByteWriter out(chunk);
  out.Fixed(kind);
  out.Fixed(static_cast<uint32_t>(payload.size()));
  checksum_ = Hash(payload, Hash(chunk, checksum_));
  out.Raw(payload);
  out.Fixed(checksum_);
  write_(chunk);
}

void ReadCapture(const ReadBytes& read, RunSink& sink) {
  ChunkReader chunks(read);
  RunParser parser(sink);
  for (bool has_ended = false; !has_ended;) {
    const uint64_t start = chunks.offset();
    const auto [kind, payload] = chunks.Next();
    try {
      parser.Add(kind, payload);
    } catch (const Error& error) {
      Fail("at byte {}: {}", start, error.what());
    }
    has_ended = kind == kEnd;
  }
  chunks.ExpectEnd();
}

}  // namespace shaderlog::daemon
