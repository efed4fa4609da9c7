#pragma once

#include <filesystem>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "lib/debugger/frame.h"
#include "viewer-cli/dap/disassembly.h"
#include "viewer-cli/dap/editor.h"

namespace shaderlog::cli::dap {

// Translates between the editor's files and the modules'. A module's path may be relative to any folder, or
// from another machine. The editor is given a real file if one fits, and otherwise the module's own text by
// reference. A shader without lines has its disassembly for a source. The arguments must outlive it.
class Sources {
 public:
  Sources(const debugger::Recording& recording, const Disassembly& disassembly,
          const std::vector<std::string>& folders, Editor& editor);

  struct Location {
    Json source;
    uint32_t line = 0;
  };
  Location LocationOf(const debugger::Frame& frame);
  // Returns nothing if the instruction has no line.
  std::optional<Location> LocationOf(const Disassembly::Instruction& instruction);

  struct Place {
    std::string text;   // For Session::AddBreakpoint.
    uint32_t line = 0;  // In a disassembly, the row that it stands for.
  };
  // These two take a source from the editor, and throw if no shader has it. One file can have several names.
  std::vector<Place> PlacesOf(const Arguments& source, uint32_t line);
  std::string TextOf(const Arguments& source);

 private:
  // A module's file, or its disassembly. Its reference is its index plus one.
  struct File {
    const spirv::SourceText::Lines& text() const { return code->TextOf(name); }

    const debugger::ShaderCode* code = nullptr;
    std::string name;
    bool is_disassembly = false;
    std::set<uint32_t> code_lines;
    std::optional<std::filesystem::path> path;  // Where it is on this machine.
    bool was_sought = false;
  };

  static bool Differs(const File& file, const std::filesystem::path& path);
  File& FileOf(const debugger::ShaderCode& code, std::string_view name, bool is_disassembly);
  Json Describe(File& file);
  void Seek(File& file);
  std::vector<File*> Match(const Arguments& source);
  std::vector<File*> MatchPath(const std::filesystem::path& path);

  const Disassembly& disassembly_;
  Editor& editor_;
  std::vector<std::filesystem::path> folders_;
  std::vector<File> files_;
};

}  // namespace shaderlog::cli::dap
