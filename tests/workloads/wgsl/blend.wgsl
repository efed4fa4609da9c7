// An ordinary WGSL shader. The tests find a line by the comment that ends it.
struct Params { scale: f32, rounds: u32 }
@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read_write> results: array<vec2f>;
var<workgroup> tile: array<f32, 8>;

fn weigh(x: f32) -> f32 {
  let squared = x * x;  // squared
  return squared * params.scale;
}

@compute @workgroup_size(8)
fn blend(@builtin(local_invocation_index) lane: u32) {
  let x = f32(lane) + 0.5;
  var total = 1.0;
  for (var i = 0u; i < params.rounds; i++) {
    let x = weigh(x + f32(i));
    total += x;  // round
  }
  tile[lane] = total;
  workgroupBarrier();
  let pair = vec2f(x,
                   tile[7u - lane]);
  results[lane] = pair;  // end
}
