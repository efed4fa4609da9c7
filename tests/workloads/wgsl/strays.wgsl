// Threads 0 to 4 each index past an end, which WGSL's compilers clamp. The shader's own clamps are correct.
struct Params { scale: f32, rounds: u32 }
@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read_write> results: array<vec2f>;
var<workgroup> tile: array<f32, 8>;
var<private> grid: array<array<f32, 3>, 2>;

@compute @workgroup_size(8)
fn strays(@builtin(local_invocation_index) lane: u32) {
  let two = params.rounds;
  let far = lane + 50u * two;
  let scales = vec3f(params.scale, 1.0, 2.0);
  var sum = 0.0;
  if (lane == 0u) { tile[4u * two] = 1.0; }  // write
  workgroupBarrier();
  if (lane == 1u) { sum += tile[1 - i32(two)]; }  // negative
  if (lane == 2u) { sum += grid[two][two]; }  // row
  if (lane == 3u) { sum += scales[two + 1u]; }  // component
  if (lane == 4u) { sum += results[far].x; }  // buffer

  let last = min(far, 7u);
  sum += tile[last] + tile[clamp(far, 1u, 7u)] + tile[clamp(i32(far), 0, 7)] + tile[min(far, 6u)];
  sum += results[min(far, arrayLength(&results) - 1u)].x;
  storageBarrier();
  results[lane].y = sum;
}
