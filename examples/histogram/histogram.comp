#version 450
#extension GL_EXT_debug_printf : require

// Sorts an image's pixels into bins by their luminance, which runs from 0 to 1.
layout(local_size_x = 8, local_size_y = 8) in;

layout(binding = 0) buffer Job {
  uint bin_count;
  uint bins[256];
  float luminances[];
};

void main() {
  uint width = gl_NumWorkGroups.x * gl_WorkGroupSize.x;
  float luminance = luminances[gl_GlobalInvocationID.y * width + gl_GlobalInvocationID.x];
  uint bin = uint(luminance * float(bin_count));
  debugPrintfEXT("luminance=%.4f bin=%u", luminance, bin);
  atomicAdd(bins[bin], 1u);
}
