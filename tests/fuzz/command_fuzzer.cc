// DecodeCommands must either refuse the input, or give commands that survive encoding and decoding again.
#include "lib/record/command.h"
#include "tests/fuzz/fuzz.h"

namespace shaderlog {

void Fuzz(std::string_view input) {
  std::vector<Command> commands;
  if (Throws([&] { commands = DecodeCommands(input); })) return;
  std::span<const Command> rest = commands;
  std::string bytes;
  EncodeCommands(rest, bytes);
  Require(rest.empty() && DecodeCommands(bytes) == commands);
}

}  // namespace shaderlog
