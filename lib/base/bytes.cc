#include "lib/base/bytes.h"

#include "lib/base/error.h"

namespace shaderlog {

void ByteWriter::Step(uint64_t value, uint64_t& previous) {
  const uint64_t step = value - previous;
  previous = value;
  Varint(step << 1 ^ -(step >> 63));
}

uint64_t ByteReader::LongVarint() {
  uint64_t value = 0;
  for (int shift = 0; shift < 64; shift += 7) {
    const auto byte = static_cast<uint8_t>(Raw(1)[0]);
    if (shift == 63 && byte > 1) break;
    value |= uint64_t{byte & 0x7FU} << shift;
    if (byte < 0x80) return value;
  }
  Fail("a number is longer than 64 bits");
}

uint64_t ByteReader::Step(uint64_t& previous) {
  const uint64_t zigzag = Varint();
  previous += zigzag >> 1 ^ -(zigzag & 1);
  return previous;
}

std::string_view ByteReader::Raw(size_t size) {
  if (size > rest_.size()) Fail("the data ends {} bytes early", size - rest_.size());
  const std::string_view bytes = rest_.substr(0, size);
  rest_.remove_prefix(size);
  return bytes;
}

void ByteReader::ExpectEnd() const {
  if (!rest_.empty()) Fail("{} stray bytes follow the data", rest_.size());
}

void ByteReader::OverLimit(std::string_view what, uint64_t value, uint64_t limit) {
  Fail("{} is {}, over the limit of {}", what, value, limit);
}

}  // namespace shaderlog
