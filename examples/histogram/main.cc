// Draws the histogram of an image, and comes up a few pixels short. ../README.md finds out why.
// It is plain Vulkan, and knows nothing about shaderlog.

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>
#include <exception>
#include <new>
#include <string>

#include "examples/histogram/gpu.h"
#include "histogram_shader.h"

namespace {

constexpr uint32_t kSide = 64;      // Of the image, in pixels.
constexpr uint32_t kGroupSide = 8;  // As in histogram.comp.

// The shader's buffer.
struct Job {
  uint32_t bin_count = 8;
  std::array<uint32_t, 256> bins{};
  std::array<float, kSide * kSide> luminances{};
};

// A lamp in the dark, overexposed at its very centre.
void Photograph(Job& job) {
  for (uint32_t y = 0; y < kSide; ++y) {
    for (uint32_t x = 0; x < kSide; ++x) {
      const double distance = std::hypot(x - 40.0, y - 21.0);
      job.luminances[y * kSide + x] = static_cast<float>(std::clamp(1.02 - distance / 57, 0.0, 1.0));
    }
  }
}

void Draw(const Job& job) {
  uint32_t total = 0;
  for (uint32_t bin = 0; bin < job.bin_count; ++bin) {
    std::printf("bin %u %4u %s\n", bin, job.bins[bin], std::string(job.bins[bin] / 20, '#').c_str());
    total += job.bins[bin];
  }
  std::printf("counted %u of %u pixels\n", total, kSide * kSide);
}

}  // namespace

int main() {
  try {
    Gpu gpu(sizeof(Job));
    Job& job = *new (gpu.memory()) Job;
    Photograph(job);
    gpu.Dispatch(kHistogramShader, kSide / kGroupSide, kSide / kGroupSide);
    Draw(job);
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "histogram: %s\n", error.what());
    return 1;
  }
}
