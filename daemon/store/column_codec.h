// Compression for the parts of a block. Reading trusts nothing, and throws on malformed input.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "lib/base/bytes.h"

namespace shaderlog::daemon {

// Writes the bytes compressed by zstd, or as they are if that saves nothing.
void WritePacked(std::string_view bytes, ByteWriter& out);
// The result points into the input or into `scratch`. Refuses to unpack more than `limit` bytes.
std::string_view ReadPacked(ByteReader& in, size_t limit, std::string& scratch);

// Writes the first value, then the zigzag steps between values, one byte plane at a time. A plane that never
// changes is stored once, so a constant or a counter takes a few bytes in all.
// T is uint16_t, uint32_t or uint64_t, and a column is never empty.
template <typename T>
void WriteColumn(std::span<const T> values, ByteWriter& out);
template <typename T>
std::vector<T> ReadColumn(ByteReader& in, uint32_t count);

// Writes the column 1, 2 ... `count`.
void WriteCounter(uint32_t count, ByteWriter& out);

// Invocation keys mostly count up in long runs. When they do, only each run's start and length are stored.
void WriteKeys(std::span<const uint64_t> keys, ByteWriter& out);
std::vector<uint64_t> ReadKeys(ByteReader& in, uint32_t count);

}  // namespace shaderlog::daemon
