// Runs blend.wgsl, or the shader that is named, on Dawn, with a scale of 2 and two rounds, and prints its results.
import { readFileSync } from 'node:fs';
import { create, globals } from '../../../examples/webgpu/node_modules/webgpu/index.js';

const { GPUBufferUsage: Usage, GPUMapMode } = globals;
const name = process.argv[2] ?? 'blend.wgsl';
const gpu = create(['backend=vulkan', 'enable-dawn-features=disable_symbol_renaming']);
const device = await (await gpu.requestAdapter()).requestDevice();
const module = device.createShaderModule({ code: readFileSync(new URL(name, import.meta.url), 'utf8') });
const pipeline = device.createComputePipeline({ layout: 'auto', compute: { module } });
const params = device.createBuffer({ size: 16, usage: Usage.UNIFORM | Usage.COPY_DST });
device.queue.writeBuffer(params, 0, new Float32Array([2]));
device.queue.writeBuffer(params, 4, new Uint32Array([2]));
const results = device.createBuffer({ size: 64, usage: Usage.STORAGE | Usage.COPY_SRC });
const copy = device.createBuffer({ size: 64, usage: Usage.MAP_READ | Usage.COPY_DST });
const entries = [params, results].map((buffer, binding) => ({ binding, resource: { buffer } }));

const encoder = device.createCommandEncoder();
const pass = encoder.beginComputePass();
pass.setPipeline(pipeline);
pass.setBindGroup(0, device.createBindGroup({ layout: pipeline.getBindGroupLayout(0), entries }));
pass.dispatchWorkgroups(1);
pass.end();
encoder.copyBufferToBuffer(results, 0, copy, 0, 64);
device.queue.submit([encoder.finish()]);
await copy.mapAsync(GPUMapMode.READ);
console.log(...new Float32Array(copy.getMappedRange()));
device.destroy();
