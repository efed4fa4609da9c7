// Little-endian binary encoding. Byte strings are std::string and std::string_view, as in protobuf.
#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <limits>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

namespace shaderlog {

static_assert(std::endian::native == std::endian::little,
              "every format is little-endian and copied as it is");

template <typename Range>
std::string_view AsBytes(const Range& values) {
  return {reinterpret_cast<const char*>(std::data(values)), std::size(values) * sizeof(*std::data(values))};
}

// Appends encoded values to a string. The string must outlive the writer.
class ByteWriter {
 public:
  explicit ByteWriter(std::string& out) : out_(out) {}

  void Varint(uint64_t value) {
    for (; value >= 0x80; value >>= 7) out_.push_back(static_cast<char>(value | 0x80));
    out_.push_back(static_cast<char>(value));
  }
  // Writes the difference from `previous` to `value` as a zigzag varint, and sets `previous` to `value`.
  void Step(uint64_t value, uint64_t& previous);
  void Raw(std::string_view bytes) { out_.append(bytes); }
  void String(std::string_view text) {
    Varint(text.size());
    Raw(text);
  }
  template <typename T>
  void Fixed(const T& value) {
    Raw(AsBytes(std::span(&value, 1)));
  }

 private:
  std::string& out_;
};

// Reads the values that a ByteWriter wrote. The input is untrusted: every method throws an Error if it would
// read past the end, or if a number is out of range.
class ByteReader {
 public:
  explicit ByteReader(std::string_view bytes) : rest_(bytes) {}

  uint64_t Varint() {
    if (rest_.empty() || static_cast<uint8_t>(rest_.front()) >= 0x80) return LongVarint();
    const auto value = static_cast<uint8_t>(rest_.front());
    rest_.remove_prefix(1);
    return value;
  }
  // Reads a varint, and throws if it is over `limit`. `what` names the number in the error.
  template <typename T>
  T AtMost(T limit, std::string_view what) {
    const uint64_t value = Varint();
    if (value > static_cast<uint64_t>(limit)) OverLimit(what, value, static_cast<uint64_t>(limit));
    return static_cast<T>(value);
  }
  uint32_t Varint32() { return AtMost(std::numeric_limits<uint32_t>::max(), "a 32-bit number"); }
  uint64_t Step(uint64_t& previous);
  std::string_view Raw(size_t size);
  std::string_view String() { return Raw(Varint()); }
  template <typename T>
  T Fixed() {
    T value;
    std::memcpy(&value, Raw(sizeof value).data(), sizeof value);
    return value;
  }
  template <typename T>
  std::vector<T> Array(uint32_t count) {
    const std::string_view bytes = Raw(count * sizeof(T));
    std::vector<T> values(count);
    if (count != 0) std::memcpy(values.data(), bytes.data(), bytes.size());
    return values;
  }

  std::string_view rest() const { return rest_; }
  // Throws if any bytes are unread.
  void ExpectEnd() const;

 private:
  uint64_t LongVarint();
  [[noreturn]] static void OverLimit(std::string_view what, uint64_t value, uint64_t limit);

  std::string_view rest_;
};

}  // namespace shaderlog
