#include "lib/ipc/framing.h"

#include <gmock/gmock.h>

#include "lib/base/bytes.h"
#include "lib/base/error.h"

namespace shaderlog {
namespace {

using Messages = std::vector<std::string>;

std::string Framed(const Messages& messages) {
  std::string stream;
  for (const std::string& message : messages) {
    AppendFrameHeader(stream, message.size());
    stream += message;
  }
  return stream;
}

void Feed(FrameReader& reader, std::string_view bytes, Messages& messages) {
  while (!bytes.empty()) {
    const std::span<char> space = reader.Space();
    const size_t taken = bytes.copy(space.data(), space.size());
    bytes.remove_prefix(taken);
    reader.Received(taken);
    while (const auto message = reader.Next()) messages.emplace_back(*message);
  }
}

TEST(Framing, EverySplitGivesTheSameMessages) {
  const Messages sent{"", "a", std::string(300, 'b'), "", "last"};
  const std::string stream = Framed(sent);
  for (size_t split = 0; split < stream.size(); ++split) {
    FrameReader reader;
    Messages received;
    Feed(reader, stream.substr(0, split), received);
    EXPECT_EQ(reader.has_leftover(), Framed(received).size() != split);
    Feed(reader, stream.substr(split), received);
    EXPECT_EQ(received, sent);
    EXPECT_FALSE(reader.has_leftover());
  }
}

TEST(Framing, TheBufferGrowsAndMovesUnderPartFrames) {
  Messages sent;
  for (size_t i = 0; i < 60; ++i) sent.emplace_back(i * i * 7919 % 70'000, static_cast<char>(i));
  const std::string stream = Framed(sent);
  for (const size_t piece : {1000, 16'385, 1 << 20}) {
    FrameReader reader;
    Messages received;
    for (size_t at = 0; at < stream.size(); at += piece) Feed(reader, stream.substr(at, piece), received);
    EXPECT_TRUE(received == sent) << piece;
  }
}

TEST(Framing, TheCapHoldsAtBothEnds) {
  FrameReader reader;
  Messages received;
  Feed(reader, Framed({std::string(kMaxMessageBytes, 'x')}), received);
  EXPECT_EQ(received.at(0).size(), kMaxMessageBytes);

  std::string header;
  EXPECT_THROW(AppendFrameHeader(header, kMaxMessageBytes + 1), Error);
  ByteWriter(header).Fixed<uint32_t>(kMaxMessageBytes + 1);
  EXPECT_THROW(Feed(reader, header, received), Error) << "before any of the message has come";
}

}  // namespace
}  // namespace shaderlog
