#include "daemon/store/column_codec.h"

#include <zstd.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <limits>
#include <memory>
#include <numeric>

#include "lib/base/error.h"
#include "lib/base/vectorized.h"
#include "lib/record/progression.h"

namespace shaderlog::daemon {
namespace {

constexpr int kZstdLevel = 1;
constexpr size_t kLeastWorthPacking = 32;

ZSTD_CCtx* Compressor() {
  thread_local const std::unique_ptr<ZSTD_CCtx, size_t (*)(ZSTD_CCtx*)> context(ZSTD_createCCtx(),
                                                                                ZSTD_freeCCtx);
  return context.get();
}

ZSTD_DCtx* Decompressor() {
  thread_local const std::unique_ptr<ZSTD_DCtx, size_t (*)(ZSTD_DCtx*)> context(ZSTD_createDCtx(),
                                                                                ZSTD_freeDCtx);
  return context.get();
}

template <typename T>
T Zigzag(T step) {
  return static_cast<T>(step << 1 ^ -(step >> (std::numeric_limits<T>::digits - 1)));
}

template <typename T>
T Unzigzag(T code) {
  return static_cast<T>(code >> 1 ^ -(code & 1));
}

// Returns the step from value `i` to the next.
template <typename T>
T StepAt(const T* values, size_t i) {
  return Zigzag(static_cast<T>(values[i + 1] - values[i]));
}

template <typename T>
struct StepBits {
  T set_in_all = std::numeric_limits<T>::max();
  T set_in_any = 0;
};

template <typename T>
SHADERLOG_VECTORIZED StepBits<T> BitsOfSteps(std::span<const T> values) {
  StepBits<T> bits;
  for (size_t i = 0; i + 1 < values.size(); ++i) {
    bits.set_in_all &= StepAt(values.data(), i);
    bits.set_in_any |= StepAt(values.data(), i);
  }
  return bits;
}

template <typename T>
SHADERLOG_VECTORIZED void SplitPlane(std::span<const T> values, int shift, char* bytes) {
  for (size_t i = 0; i + 1 < values.size(); ++i)
    bytes[i] = static_cast<char>(StepAt(values.data(), i) >> shift);
}

template <typename T>
SHADERLOG_VECTORIZED void MergePlane(const char* bytes, int shift, std::span<T> steps) {
  for (size_t i = 0; i < steps.size(); ++i)
    steps[i] |= static_cast<T>(T{static_cast<uint8_t>(bytes[i])} << shift);
}

template <typename T>
SHADERLOG_VECTORIZED void AddUpSteps(std::span<T> steps, T value) {
  for (T& step : steps) step = Unzigzag(step);  // Unlike the sum, this vectorizes.
  for (T& step : steps) {
    value += step;
    step = value;
  }
}

// Whether the bytes are spread evenly and their end repeats nothing, as with hashes and the low bits of
// floats. zstd would take about three times as long to find that it can't pack them.
bool LooksRandom(std::string_view bytes) {
  constexpr size_t kWindows = 8, kWindowBytes = 64, kEndBytes = 16;
  constexpr int kLeastDistinct = 205;  // 512 random bytes have 221 values, give or take 5.
  if (bytes.size() < 4 * kWindows * kWindowBytes) return false;
  std::array<uint8_t, 256> is_seen{};
  for (size_t window = 0; window < kWindows; ++window) {
    for (const char byte : bytes.substr(bytes.size() / kWindows * window, kWindowBytes))
      is_seen[static_cast<uint8_t>(byte)] = 1;
  }
  return std::reduce(is_seen.begin(), is_seen.end(), 0) >= kLeastDistinct &&
         memmem(bytes.data(), bytes.size() - 1, &bytes[bytes.size() - kEndBytes], kEndBytes) == nullptr;
}

void WriteUnpacked(std::string_view bytes, ByteWriter& out) {
  out.Varint(bytes.size());
  out.String(bytes);
}

}  // namespace

void WritePacked(std::string_view bytes, ByteWriter& out) {
  if (bytes.size() < kLeastWorthPacking) return WriteUnpacked(bytes, out);
  out.Varint(bytes.size());
  // With less room than the input takes, zstd fails unless it saves something.
  const size_t room = bytes.size() - 1;
  const auto packed = std::make_unique_for_overwrite<char[]>(room);
  const size_t size =
      ZSTD_compressCCtx(Compressor(), packed.get(), room, bytes.data(), bytes.size(), kZstdLevel);
  out.String(ZSTD_isError(size) != 0 ? bytes : std::string_view(packed.get(), size));
}

std::string_view ReadPacked(ByteReader& in, size_t limit, std::string& scratch) {
  const size_t size = in.AtMost(limit, "an unpacked size");
  const std::string_view packed = in.String();
  if (packed.size() == size) return packed;
  scratch.resize(size);
  if (ZSTD_decompressDCtx(Decompressor(), scratch.data(), size, packed.data(), packed.size()) != size) {
    Fail("compressed data doesn't unpack to the {} bytes that it announces", size);
  }
  return scratch;
}

template <typename T>
void WriteColumn(std::span<const T> values, ByteWriter& out) {
  out.Varint(values.front());
  const size_t count = values.size() - 1;
  if (count == 0) return;

  const auto [set_in_all, set_in_any] = BitsOfSteps(values);
  const T varying = set_in_all ^ set_in_any;
  out.Varint(set_in_all);
  out.Varint(varying);

  const auto bytes = std::make_unique_for_overwrite<char[]>(count);
  for (int shift = 0; shift < std::numeric_limits<T>::digits; shift += 8) {
    if ((varying >> shift & 0xFF) == 0) continue;
    SplitPlane(values, shift, bytes.get());
    const std::string_view plane(bytes.get(), count);
    if (LooksRandom(plane)) {
      WriteUnpacked(plane, out);
    } else {
      WritePacked(plane, out);
    }
  }
}

template <typename T>
std::vector<T> ReadColumn(ByteReader& in, uint32_t count) {
  const auto read = [&] { return in.AtMost(std::numeric_limits<T>::max(), "a column's value"); };
  const T value = read();
  if (count == 1) return {value};

  const T set_in_all = read();
  const T varying = read();
  std::vector<T> values(count, set_in_all);
  values.front() = value;
  const std::span steps = std::span(values).subspan(1);
  if (varying == 0) {
    FillProgression<T>(values, value, Unzigzag(set_in_all));
    return values;
  }
  std::string scratch;
  for (int shift = 0; shift < std::numeric_limits<T>::digits; shift += 8) {
    if ((varying >> shift & 0xFF) == 0) continue;
    const std::string_view plane = ReadPacked(in, steps.size(), scratch);
    if (plane.size() != steps.size()) Fail("a plane has {} bytes for {} values", plane.size(), steps.size());
    MergePlane(plane.data(), shift, steps);
  }
  AddUpSteps(steps, value);
  return values;
}

void WriteCounter(uint32_t count, ByteWriter& out) {
  // Only the first step of a progression is stored.
  constexpr std::array<uint64_t, 2> kStart{1, 2};
  WriteColumn(std::span(kStart).first(std::min<size_t>(count, kStart.size())), out);
}

void WriteKeys(std::span<const uint64_t> keys, ByteWriter& out) {
  constexpr size_t kLeastMeanRun = 8;
  const bool is_one_run = IsConsecutive(keys);
  std::vector<uint64_t> firsts;
  std::vector<uint32_t> lengths;
  for (size_t begin = 0, end = 0; begin < keys.size(); begin = end) {
    if (firsts.size() == keys.size() / kLeastMeanRun) {
      out.Varint(0);
      return WriteColumn(keys, out);
    }
    if (is_one_run) end = keys.size();
    while (end < keys.size() && keys[end] - keys[begin] == end - begin) ++end;
    firsts.push_back(keys[begin]);
    lengths.push_back(static_cast<uint32_t>(end - begin));
  }
  out.Varint(firsts.size());
  WriteColumn<uint64_t>(firsts, out);
  WriteColumn<uint32_t>(lengths, out);
}

std::vector<uint64_t> ReadKeys(ByteReader& in, uint32_t count) {
  const uint32_t runs = in.AtMost(count, "a number of runs of keys");
  if (runs == 0) return ReadColumn<uint64_t>(in, count);
  const std::vector<uint64_t> firsts = ReadColumn<uint64_t>(in, runs);
  const std::vector<uint32_t> lengths = ReadColumn<uint32_t>(in, runs);
  if (std::accumulate(lengths.begin(), lengths.end(), uint64_t{0}) != count)
    Fail("the runs of keys don't add up to {} rows", count);
  std::vector<uint64_t> keys(count);
  std::span<uint64_t> rest = keys;
  for (uint32_t run = 0; run < runs; ++run) {
    FillProgression<uint64_t>(rest.first(lengths[run]), firsts[run], 1);
    rest = rest.subspan(lengths[run]);
  }
  return keys;
}

template void WriteColumn(std::span<const uint16_t>, ByteWriter&);
template void WriteColumn(std::span<const uint32_t>, ByteWriter&);
template void WriteColumn(std::span<const uint64_t>, ByteWriter&);
template std::vector<uint16_t> ReadColumn(ByteReader&, uint32_t);
template std::vector<uint32_t> ReadColumn(ByteReader&, uint32_t);
template std::vector<uint64_t> ReadColumn(ByteReader&, uint32_t);

}  // namespace shaderlog::daemon
