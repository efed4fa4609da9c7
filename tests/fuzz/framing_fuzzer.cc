// However a stream is cut into pieces, it gives the messages that a plain reading of the whole does.
#include "lib/base/bytes.h"
#include "lib/ipc/framing.h"
#include "tests/fuzz/fuzz.h"

namespace shaderlog {

void Fuzz(std::string_view input) {
  if (input.empty()) return;
  const size_t piece = static_cast<uint8_t>(input[0]) + 1;
  std::string_view stream = input.substr(1);
  ByteReader whole(stream);
  const auto read_plainly = [&] { return whole.Raw(whole.Fixed<uint32_t>()); };

  FrameReader reader;
  while (!stream.empty()) {
    const std::span<char> space = reader.Space();
    const size_t bytes = stream.copy(space.data(), std::min(piece, space.size()));
    stream.remove_prefix(bytes);
    reader.Received(bytes);
    for (std::optional<std::string_view> message;;) {
      if (Throws([&] { message = reader.Next(); }))
        return Require(whole.Fixed<uint32_t>() > kMaxMessageBytes);
      if (!message) break;
      Require(*message == read_plainly());
    }
  }
  Require(reader.has_leftover() == !whole.rest().empty());
  Require(Throws(read_plainly));
}

}  // namespace shaderlog
