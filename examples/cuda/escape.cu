// libshaderlog from CUDA: a kernel leaves breadcrumbs in managed memory, and the host hands them over.
//
//   nvcc -I agent/include examples/cuda/escape.cu -L build/lib -lshaderlog -Xlinker -rpath=$PWD/build/lib
//   shaderlog run -- ./a.out
#include <cstdio>
#include <cstdlib>
#include <shaderlog.hpp>

namespace {

constexpr unsigned kEntries = 4096;

// The `append` layout.
struct Entry {
  unsigned thread;
  unsigned steps;
  float x, y;
};
struct Log {
  unsigned count;  // Of words.
  Entry entries[kEntries];
};

__device__ void Append(Log* log, Entry entry) {
  constexpr unsigned kWords = sizeof(Entry) / sizeof(unsigned);
  const unsigned index = atomicAdd(&log->count, kWords) / kWords;
  if (index < kEntries) log->entries[index] = entry;
}

// Reports the points near the Mandelbrot set that are slow to escape.
__global__ void Escape(Log* log, unsigned* slow_points, unsigned limit) {
  const unsigned column = blockIdx.x * blockDim.x + threadIdx.x, columns = gridDim.x * blockDim.x;
  const unsigned row = blockIdx.y * blockDim.y + threadIdx.y, rows = gridDim.y * blockDim.y;
  const float x = 3.0f * column / columns - 2.0f, y = 3.0f * row / rows - 1.5f;
  float re = 0, im = 0;
  unsigned steps = 0;
  for (; steps < limit && re * re + im * im < 4; ++steps) {
    const float next = re * re - im * im + x;
    im = 2 * re * im + y;
    re = next;
  }
  if (steps < limit / 2 || steps == limit) return;
  Append(log, {column + columns * row, steps, x, y});
  atomicAdd(slow_points, 1);
}

void Check(cudaError_t error) {
  if (error == cudaSuccess) return;
  std::fprintf(stderr, "CUDA: %s\n", cudaGetErrorString(error));
  std::exit(1);
}

}  // namespace

int main() {
  cudaDeviceProp device;
  Check(cudaGetDeviceProperties(&device, 0));
  Log* log;
  unsigned* slow_points;
  Check(cudaMallocManaged(&log, sizeof *log));
  Check(cudaMallocManaged(&slow_points, sizeof *slow_points));
  *slow_points = 0;

  shaderlog::Agent agent(device.name);
  const dim3 grid(16, 32), block(16, 8);
  for (const unsigned limit : {100u, 1000u}) {
    agent.Message(SHADERLOG_INFO, "limit=" + std::to_string(limit));
    log->count = 0;
    Escape<<<grid, block>>>(log, slow_points, limit);
    Check(cudaGetLastError());
    Check(cudaDeviceSynchronize());
    agent.Read(shaderlog::Buffer("append:steps=%u at=%v2f", log, sizeof *log)
                   .Groups(grid.x, grid.y)
                   .GroupSize(block.x, block.y)
                   .Flags(SHADERLOG_WAS_RESET));
    agent.EndFrame();
  }
  std::printf("%u slow points\n", *slow_points);
}
