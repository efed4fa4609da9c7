// A capture file must either be refused, or give runs that can be written and read again. No mutation would
// get past the checksums, so the input is also read as edits to a good file's chunks, whose checksums are
// then recomputed.
#include "daemon/transfer/capture_file.h"
#include "lib/base/hash.h"
#include "tests/daemon/samples.h"
#include "tests/fuzz/fuzz.h"

namespace shaderlog {
namespace {

using daemon::CaptureWriter;

constexpr size_t kHeadBytes = 5, kChecksumBytes = 8;

// The file's start, then each chunk.
const std::vector<std::string>& GoodParts() {
  static const std::vector<std::string> parts = [] {
    std::vector<std::string> written;
    CaptureWriter writer([&](std::string_view part) { written.emplace_back(part); });
    const std::string code(64, 'x');
    Definitions definitions = daemon::SampleDefinitions();
    definitions.Add({{{.id = ShaderId{4}, .hash = Hash(code)}}});
    writer.Begin({.uuid = "a", .filter = {{"thread", "0..99"}}, .modules = ModulePolicy::kKeep});
    writer.Define(definitions);
    writer.AddModule({Hash(code), code});
    writer.AddCommands(std::vector{daemon::SampleCommand(0)});
    writer.AddRecords(daemon::Flood(0, 20));
    writer.End({.state = RunState::kExited, .records = 20});
    writer.Finish();
    return written;
  }();
  return parts;
}

// Each three bytes of `edits` are a chunk, a place in it, and a new byte.
std::string Edited(std::string_view edits) {
  std::vector<std::string> parts = GoodParts();
  for (edits = edits.substr(0, 3 * (edits.size() % 8)); edits.size() >= 3; edits.remove_prefix(3)) {
    std::string& chunk = parts[1 + static_cast<uint8_t>(edits[0]) % (parts.size() - 1)];
    chunk[static_cast<uint8_t>(edits[1]) % (chunk.size() - kChecksumBytes)] = edits[2];
  }
  std::string file = parts.front();
  uint64_t checksum = 0;
  for (const std::string& part : std::span(parts).subspan(1)) {
    const std::string_view chunk = std::string_view(part).substr(0, part.size() - kChecksumBytes);
    checksum = Hash(chunk.substr(kHeadBytes), Hash(chunk.substr(0, kHeadBytes), checksum));
    file += chunk;
    ByteWriter(file).Fixed(checksum);
  }
  return file;
}

std::string Copy(std::string_view file) {
  std::string copy;
  CaptureWriter writer([&](std::string_view part) { copy += part; });
  daemon::ReadCapture([&](uint64_t offset, size_t size) { return std::string(file.substr(offset, size)); },
                      writer);
  writer.Finish();
  return copy;
}

}  // namespace

void Fuzz(std::string_view input) {
  for (const std::string& file : {std::string(input), Edited(input)}) {
    std::string copy;
    if (!Throws([&] { copy = Copy(file); })) Require(Copy(copy) == copy);
  }
  static const bool accepts_the_good_file = !Throws([] { Copy(Edited("")); });
  Require(accepts_the_good_file);
}

}  // namespace shaderlog
