#include "tests/workloads/vkplay/files.h"

#include <cstring>
#include <fstream>

#include "tests/workloads/vkplay/vk.h"

namespace vkplay {

Bytes ReadFile(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}

void WriteFile(const std::string& path, const Bytes& bytes) {
  std::ofstream file(path, std::ios::binary);
  file.write(reinterpret_cast<const char*>(bytes.data()), static_cast<std::streamsize>(bytes.size()));
  if (!file.flush()) Fail("can't write " + path);
}

std::vector<Bytes> ReadBlobs(const std::string& path) {
  const Bytes file = ReadFile(path);
  std::vector<Bytes> blobs;
  uint32_t size = 0;
  for (size_t at = 0; at < file.size(); at += size) {
    if (file.size() - at < sizeof(size)) return {};
    std::memcpy(&size, &file[at], sizeof(size));
    at += sizeof(size);
    if (file.size() - at < size) return {};
    blobs.emplace_back(file.data() + at, file.data() + at + size);
  }
  return blobs;
}

void WriteBlobs(const std::string& path, const std::vector<Bytes>& blobs) {
  Bytes file;
  for (const Bytes& blob : blobs) {
    const uint32_t size = Count(blob);
    file.resize(file.size() + sizeof(size));
    std::memcpy(&file[file.size() - sizeof(size)], &size, sizeof(size));
    file.insert(file.end(), blob.begin(), blob.end());
  }
  WriteFile(path, file);
}

}  // namespace vkplay
