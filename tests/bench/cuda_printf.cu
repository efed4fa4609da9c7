// One frame of flood.comp, through CUDA's printf. It tells stderr how long that took, start-up aside.
#include <chrono>
#include <cstdio>

__global__ void Flood(bool prints) {
  const unsigned thread = blockIdx.x * blockDim.x + threadIdx.x;
  unsigned noise = (thread + 0x9E3779B9U) * 0x85EBCA6BU;
  noise = (noise ^ noise >> 15) * 0xC2B2AE35U;
  if (prints) printf("step %u weight=%f hash=%08x\n", 0U, thread * 0.25F, noise ^ noise >> 13);
}

int main() {
  cudaDeviceSetLimit(cudaLimitPrintfFifoSize, size_t{256} << 20);
  Flood<<<16384, 64>>>(false);
  cudaDeviceSynchronize();

  const auto start = std::chrono::steady_clock::now();
  Flood<<<16384, 64>>>(true);
  const cudaError_t result = cudaDeviceSynchronize();
  std::fflush(stdout);
  const std::chrono::duration<double, std::milli> total = std::chrono::steady_clock::now() - start;
  std::fprintf(stderr, "total_ms=%.2f\n", total.count());
  return result == cudaSuccess ? 0 : 1;
}
