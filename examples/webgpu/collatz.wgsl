// Counts each number's steps to 1. A few of them climb past 32 bits on the way, and say so.
@group(0) @binding(0) var<storage, read_write> steps: array<u32>;
@group(0) @binding(1) var<storage, read_write> shaderlog_buffer: ShaderlogBuffer;

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u) {
  var value = id.x;
  var count = 0u;
  for (; value > 1u; count++) {
    if (value % 2u == 0u) {
      value /= 2u;
    } else if (value <= (0xFFFFFFFFu - 1u) / 3u) {
      value = 3u * value + 1u;
    } else {
      var entry = shaderlog_begin(id.x, 2u);
      shaderlog_put_u32(&entry, count);
      shaderlog_put_u32(&entry, value);
      break;
    }
  }
  steps[id.x] = count;
}
