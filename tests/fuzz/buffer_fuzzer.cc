// A layout must either be refused, or turn any bytes into batches that the daemon would accept. The input is:
// - A byte that picks the kind of layout.
// - The rest of the layout, up to a null.
// - The buffer, whose halves are read as two snapshots.
#include "tests/fuzz/fuzz.h"
#include "tests/lib/buffer_model.h"

namespace shaderlog {

void Fuzz(std::string_view input) {
  constexpr std::array<std::string_view, 5> kOpenings{"", "append:", "slots:", "text", "text:"};
  const size_t null = input.find('\0', 1);
  if (null == std::string_view::npos) return;
  const std::string text = fmt::format("{}{}", kOpenings[static_cast<uint8_t>(input[0]) % kOpenings.size()],
                                       input.substr(1, null - 1));
  BufferLayout layout;
  if (Throws<UsageError>([&] { layout = BufferLayout::Parse(text); }) || layout.needs_reflection()) return;

  const std::string_view bytes = input.substr(null + 1);
  MessageRecorder out({{2, 3, 1}, {4, 1, 2}});
  BufferDecoder decoder;
  for (const std::string_view half : {bytes.substr(0, bytes.size() / 2), bytes.substr(bytes.size() / 2)}) {
    Throws([&] { decoder.CatchUp(layout, {half}, static_cast<uint8_t>(input.back()), out.batcher); });
    if (Throws([&] { decoder.Decode(layout, {half}, out.batcher); }) || !layout.is_counted()) continue;
    out.Take();
    const BufferLoss loss = decoder.Decode(layout, {half}, out.batcher);
    Require(out.Take().empty() && loss.entries == 0 && loss.text_bytes == 0);
  }
  out.Take();
  out.batcher.AddText(Level::kInfo, std::nullopt, bytes);
  Require(Join(out.Take(), "") == bytes);
}

}  // namespace shaderlog
