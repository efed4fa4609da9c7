// A WebGPU program that never reads anything back. The label on its log buffer is all that shaderlog needs.
//
//   npm install && shaderlog run -- node main.mjs [--no-labels]
import { readFileSync } from 'node:fs';
import { create, globals } from 'webgpu';

const { GPUBufferUsage } = globals;
const NUMBERS = 1 << 18;
const source = (path) => readFileSync(new URL(path, import.meta.url), 'utf8');

// Dawn keeps labels from Vulkan unless it is asked to pass them on.
const labels = !process.argv.includes('--no-labels');
const gpu = create(['backend=vulkan', ...(labels ? ['enable-dawn-features=use_user_defined_labels_in_backend'] : [])]);
const adapter = await gpu.requestAdapter();
if (!adapter) throw new Error('Dawn found no Vulkan device that it can use');
const device = await adapter.requestDevice();

const steps = device.createBuffer({ size: 4 * NUMBERS, usage: GPUBufferUsage.STORAGE });
const log = device.createBuffer({
  label: 'overflows shaderlog:append:warn: step=%u value=%u is too large to triple',
  size: 4096,
  usage: GPUBufferUsage.STORAGE,
});

const code = source('../../agent/include/shaderlog_buffer.wgsl') + source('collatz.wgsl');
const pipeline = device.createComputePipeline({ layout: 'auto', compute: { module: device.createShaderModule({ code }) } });
const entries = [steps, log].map((buffer, binding) => ({ binding, resource: { buffer } }));

const encoder = device.createCommandEncoder();
const pass = encoder.beginComputePass();
pass.setPipeline(pipeline);
pass.setBindGroup(0, device.createBindGroup({ layout: pipeline.getBindGroupLayout(0), entries }));
pass.dispatchWorkgroups(NUMBERS / 64);
pass.end();
device.queue.submit([encoder.finish()]);
await device.queue.onSubmittedWorkDone();
device.destroy();
console.log(`followed ${NUMBERS} numbers`);
