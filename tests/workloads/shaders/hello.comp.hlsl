// hello.comp in HLSL, which can't know the size of the grid, and so states no thread number.
struct Push { uint command; uint frame; };
[[vk::push_constant]] ConstantBuffer<Push> push;
[[vk::binding(1)]] RWStructuredBuffer<uint> target;

[numthreads(4, 2, 2)]
void main(uint3 global : SV_DispatchThreadID, uint3 workgroup : SV_GroupID, uint3 local : SV_GroupThreadID) {
  InterlockedAdd(target[global.x], global.y + global.z + push.command + 1);
  printf("command=%u global=%v3u workgroup=%v3u local=%v3u", push.command, global, workgroup, local);
}
