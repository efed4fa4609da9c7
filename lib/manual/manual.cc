#include "lib/manual/manual.h"

#include <fcntl.h>

#include <filesystem>

#include "lib/base/file.h"
#include "lib/base/text.h"

namespace shaderlog::manual {
namespace {

namespace fs = std::filesystem;

void Write(const fs::path& path, std::string_view text) {
  fs::create_directories(path.parent_path());
  WriteAll(OpenFile(path, O_WRONLY | O_CREAT | O_TRUNC).get(), text);
}

}  // namespace

std::vector<const Command*> Flatten(const Command& command) {
  std::vector<const Command*> all{&command};
  for (const Command& member : command.commands) {
    const std::vector<const Command*> below = Flatten(member);
    all.insert(all.end(), below.begin(), below.end());
  }
  return all;
}

void WriteManual(const Command& program, const std::string& share_folder) {
  const fs::path share = share_folder;
  for (const Command* command : Flatten(program)) {
    Write(share / "man/man1" / (Join(command->words, "-") + ".1"), ManPage(*command));
  }
  const std::string& name = program.words.front();
  Write(share / "bash-completion/completions" / name, BashCompletion(program));
  Write(share / "zsh/site-functions" / ("_" + name), ZshCompletion(program));
}

}  // namespace shaderlog::manual
