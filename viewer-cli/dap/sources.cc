#include "viewer-cli/dap/sources.h"

#include <algorithm>

#include "lib/base/byte_order_mark.h"
#include "lib/base/file.h"
#include "lib/base/text.h"
#include "lib/filter/names.h"

namespace shaderlog::cli::dap {
namespace {

namespace fs = std::filesystem;

constexpr size_t kMaxSourceBytes = 64 * kMiB;
constexpr uint32_t kMaxSourceLines = 1 << 20;  // A #line directive can name any number.

// A shader may be compiled on Windows.
fs::path PortablePath(std::string name) {
  std::ranges::replace(name, '\\', '/');
  return fs::path(name).lexically_normal();
}

// Returns "a/b.comp" and "b.comp" for "/a/b.comp".
std::vector<fs::path> EndingsOf(const fs::path& path) {
  const std::string whole = path.relative_path();
  std::vector<fs::path> endings{whole};
  for (size_t slash = whole.find('/'); slash != std::string::npos; slash = whole.find('/', slash + 1))
    endings.emplace_back(whole.substr(slash + 1));
  return endings;
}

size_t CommonEnding(const fs::path& a, const fs::path& b) {
  const auto end = std::make_reverse_iterator(a.begin());
  size_t parts = 0;
  for (auto ours = std::make_reverse_iterator(a.end()), theirs = std::make_reverse_iterator(b.end());
       ours != end && theirs.base() != b.begin() && *ours == *theirs; ++ours, ++theirs)
    ++parts;
  return parts;
}

bool IsFile(const fs::path& path) {
  std::error_code error;
  return fs::is_regular_file(path, error);
}

bool IsSameFile(const fs::path& a, const fs::path& b) {
  std::error_code error;
  return fs::equivalent(a, b, error);
}

}  // namespace

Sources::Sources(const debugger::Recording& recording, const Disassembly& disassembly,
                 const std::vector<std::string>& folders, Editor& editor)
    : disassembly_(disassembly), editor_(editor), folders_(folders.begin(), folders.end()) {
  for (const auto& [id, code] : recording.shaders()) {
    std::map<std::string_view, std::set<uint32_t>> lines;
    for (const debugger::CodeInstruction& instruction : code.instructions()) {
      for (const debugger::CodeFrame& frame : instruction.frames) {
        if (frame.position.line != 0) lines[frame.position.file].insert(frame.position.line);
      }
    }
    for (auto& [name, numbers] : lines)
      files_.push_back({&code, std::string(name), false, std::move(numbers)});
    files_.push_back({&code, code.shader().HashText().substr(0, 8) + ".spvasm", true});
  }
}

// It compares only the lines with code, since compilers add lines of their own to the text that they embed.
bool Sources::Differs(const File& file, const fs::path& path) try {
  if (file.text().empty() || !IsFile(path)) return false;
  const std::string bytes = ReadFile(path, kMaxSourceBytes);
  const std::vector<std::string_view> lines = Split(bytes, '\n');
  const auto plain = [](std::string_view line) { return Trim(WithoutByteOrderMark(line)); };
  return std::ranges::any_of(file.code_lines, [&](uint32_t number) {
    const auto embedded = file.text().find(number);
    return embedded != file.text().end() &&
           (number > lines.size() || plain(lines[number - 1]) != plain(embedded->second));
  });
} catch (const Error&) {
  return true;
}

Sources::File& Sources::FileOf(const debugger::ShaderCode& code, std::string_view name, bool is_disassembly) {
  return *std::ranges::find_if(files_, [&](const File& file) {
    return file.code == &code && file.is_disassembly == is_disassembly &&
           (is_disassembly || file.name == name);
  });
}

Sources::Location Sources::LocationOf(const debugger::Frame& frame) {
  const debugger::ShaderCode& code = frame.replay().code();
  const bool has_line = frame.line() != 0;
  return {
      Describe(FileOf(code, frame.file(), !has_line)),
      has_line ? frame.line() : static_cast<uint32_t>(disassembly_.RowOf({&code, frame.instruction()}) + 1)};
}

std::optional<Sources::Location> Sources::LocationOf(const Disassembly::Instruction& instruction) {
  const spirv::Position& position = (*instruction.code)[instruction.index].frames.front().position;
  if (position.line == 0) return std::nullopt;
  return Location{Describe(FileOf(*instruction.code, position.file, false)), position.line};
}

Json Sources::Describe(File& file) {
  if (!file.path && !file.is_disassembly && !std::exchange(file.was_sought, true)) Seek(file);
  Json source{{"name", Printable(FileName(file.name))},
              {"path", file.path ? file.path->string() : Printable(file.name)}};
  if (!file.path && (file.is_disassembly || !file.text().empty())) {
    source["sourceReference"] = &file - files_.data() + 1;
    source["origin"] = "from the shader's module";
  }
  return source;
}

void Sources::Seek(File& file) {
  const fs::path name = PortablePath(file.name);
  std::vector<fs::path> candidates;
  if (name.is_absolute()) candidates.push_back(name);
  for (const fs::path& ending : EndingsOf(name)) {
    for (const fs::path& folder : folders_) candidates.push_back((folder / ending).lexically_normal());
  }
  std::erase_if(candidates, std::not_fn(IsFile));
  const auto found =
      std::ranges::find_if(candidates, [&](const fs::path& path) { return !Differs(file, path); });
  if (found != candidates.end()) {
    file.path = *found;
  } else if (!candidates.empty()) {
    editor_.PrintLine(
        fmt::format("{} isn't the text that the shader was compiled from, so the module's is shown",
                    candidates.front().string()));
  } else if (file.text().empty()) {
    editor_.PrintLine(fmt::format(
        "{} isn't found, and the module lacks its text; add its folder to 'sourceFolders'", file.name));
  }
}

std::vector<Sources::File*> Sources::Match(const Arguments& source) {
  const int32_t reference = source.Integer("sourceReference", 0);
  if (reference <= 0) return MatchPath(source.Text("path", source.Text("name", "")));
  // Editors keep breakpoints from one session to the next, where the numbers mean other files.
  const auto is_named = [&](const File& file) {
    const std::string name = Printable(FileName(file.name));
    return source.Text("name", name) == name;
  };
  if (reference <= std::ssize(files_) && is_named(files_[reference - 1])) return {&files_[reference - 1]};
  if (!source.Has("name")) Fail("there is no source {}", reference);
  return MatchPath(source.Text("name"));
}

// A file matches if it is that very file, or if its name is the end of the path. Failing that, the base name
// will do, unless the text or a file at the module's own path says otherwise. The longest common ending wins.
std::vector<Sources::File*> Sources::MatchPath(const fs::path& path) {
  std::vector<File*> certain, likely;
  std::set<std::string> known;
  size_t longest = 1;
  for (File& file : files_) {
    if (!file.is_disassembly) known.insert(file.name);
    const fs::path name = PortablePath(file.name);
    const size_t common = CommonEnding(name, path);
    if (PathsMatch(file.name, path.string()) || IsSameFile(file.path.value_or(name), path)) {
      certain.push_back(&file);
    } else if (common >= longest && (file.text().empty() ? !IsFile(name) : !Differs(file, path))) {
      if (common > longest) likely.clear();
      longest = common;
      likely.push_back(&file);
    }
  }
  const std::vector<File*>& found = certain.empty() ? likely : certain;
  if (found.empty() && known.empty())
    Fail("the traced shaders have no line information; glslang's -g and -gVS add it");
  if (found.empty()) Fail("no traced shader has this file; they have {}", Join(known, ", "));
  for (File* file : found) {
    if (file->is_disassembly || !path.is_absolute() || !IsFile(path)) continue;
    if (!Differs(*file, path)) file->path = path;
    // The files that it includes are likely to be beside it.
    if (std::ranges::count(folders_, path.parent_path()) == 0) folders_.push_back(path.parent_path());
  }
  return found;
}

std::vector<Sources::Place> Sources::PlacesOf(const Arguments& source, uint32_t line) {
  std::vector<Place> places;
  std::vector<std::string> names;
  for (const File* file : Match(source)) {
    if (file->is_disassembly) {
      const std::vector<debugger::CodeIndex>& rows = disassembly_.RowsOf(*file->code);
      for (uint32_t row = line; row <= rows.size(); ++row) {
        const debugger::CodeInstruction& instruction = (*file->code)[rows[row - 1]];
        if (instruction.is_code && instruction.result != 0)
          return {{fmt::format("%{}", instruction.result), row}};
      }
      Fail("no instruction from here on has a result to break at");
    }
    // One breakpoint already covers every name that ends alike.
    if (std::ranges::any_of(names, [&](const std::string& name) { return PathsMatch(name, file->name); }))
      continue;
    names.push_back(file->name);
    places.push_back({fmt::format("{}:{}", file->name, line)});
  }
  return places;
}

std::string Sources::TextOf(const Arguments& source) {
  const File& file = *Match(source).front();
  std::string text;
  if (file.is_disassembly) {
    for (const debugger::CodeIndex index : disassembly_.RowsOf(*file.code))
      text += Printable(file.code->Disassemble(index)) + '\n';
    return text;
  }
  if (file.text().empty())
    Fail("the module doesn't have the text of {}; glslang's -g and -gVS put it there", file.name);
  uint32_t next = 1;
  for (const auto& [number, line] : file.text()) {
    if (number < next || number > kMaxSourceLines) continue;
    text.append(number - next, '\n').append(line).push_back('\n');
    next = number + 1;
  }
  return text;
}

}  // namespace shaderlog::cli::dap
