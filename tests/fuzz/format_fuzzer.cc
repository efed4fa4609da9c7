// Any format is accepted with any arguments, places each of them once, and prints as one inert line.
// The input is a count, a byte for each argument's type, and the format, which doubles as the values.
#include "lib/base/bytes.h"
#include "lib/printf/printf_format.h"
#include "lib/record/level.h"
#include "tests/fuzz/fuzz.h"

namespace shaderlog {

void Fuzz(std::string_view input) {
  ByteReader in(input);
  std::vector<ArgumentType> types;
  const bool is_short = Throws([&] {
    for (const uint8_t choice : in.Array<uint8_t>(in.Fixed<uint8_t>() % 8)) {
      types.push_back({static_cast<ScalarKind>(choice % 8 % 6), static_cast<uint8_t>(8 << (choice / 8 % 4)),
                       static_cast<uint8_t>(choice / 32 + 1)});
    }
  });
  if (is_short) return;
  const std::string_view text = in.rest();
  const PrintfFormat format(std::string(text), types);
  Require(std::ranges::equal(format.arguments(), types, {}, &PrintfFormat::Argument::type));

  std::vector<uint32_t> words(format.words());
  if (!words.empty()) text.copy(reinterpret_cast<char*>(words.data()), words.size() * sizeof(uint32_t));
  std::string message;
  format.AppendMessage(message, words);
  const std::string line = Printable(message);
  Require(Printable(line) == line && line.find_first_of("\n\x1b") == std::string::npos);

  Require(!PanicLocation(text) || LevelOfMessage(text) == Level::kFatal);
  Require(text.starts_with(LeadIn(text).value_or("")));
}

}  // namespace shaderlog
