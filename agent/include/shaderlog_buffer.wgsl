// Writes entries of shaderlog's `append` layout. WGSL has no includes, so join this text to a shader that has:
//
//   @group(0) @binding(1) var<storage, read_write> shaderlog_buffer: ShaderlogBuffer;
//
//   var entry = shaderlog_begin(thread, 2u);
//   shaderlog_put_u32(&entry, value);
//   shaderlog_put_f32(&entry, weight);
//
// Label the buffer "shaderlog:append:value=%u weight=%f". Every entry must have the words that the format has. One
// that doesn't fit is counted as lost.

struct ShaderlogBuffer {
  count: atomic<u32>,
  words: array<u32>,
}

const SHADERLOG_FULL = 0xFFFFFFFFu;

// Starts an entry with that many words of values.
fn shaderlog_begin(thread: u32, words: u32) -> u32 {
  let at = atomicAdd(&shaderlog_buffer.count, 1u + words);
  let room = arrayLength(&shaderlog_buffer.words);
  if (at >= room || words >= room - at) {
    return SHADERLOG_FULL;
  }
  shaderlog_buffer.words[at] = thread;
  return at + 1u;
}

fn shaderlog_put_u32(entry: ptr<function, u32>, value: u32) {
  if (*entry != SHADERLOG_FULL) {
    shaderlog_buffer.words[*entry] = value;
    *entry += 1u;
  }
}
fn shaderlog_put_i32(entry: ptr<function, u32>, value: i32) { shaderlog_put_u32(entry, bitcast<u32>(value)); }
fn shaderlog_put_f32(entry: ptr<function, u32>, value: f32) { shaderlog_put_u32(entry, bitcast<u32>(value)); }
