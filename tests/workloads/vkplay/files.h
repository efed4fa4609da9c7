#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace vkplay {

using Bytes = std::vector<uint8_t>;

// A file that can't be read is empty.
Bytes ReadFile(const std::string& path);
void WriteFile(const std::string& path, const Bytes& bytes);

// A file of byte strings, for what one run saves for the next. A missing or damaged file has none.
std::vector<Bytes> ReadBlobs(const std::string& path);
void WriteBlobs(const std::string& path, const std::vector<Bytes>& blobs);

}  // namespace vkplay
