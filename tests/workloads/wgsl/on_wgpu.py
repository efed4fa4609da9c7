"""Runs blend.wgsl, or the shader that is named, on wgpu, with a scale of 2 and two rounds, and prints its results."""

import struct
import sys
from pathlib import Path

import wgpu
from wgpu.backends.wgpu_native.extras import set_instance_extras

set_instance_extras(backends=["Vulkan"], flags=["Debug"])
device = wgpu.gpu.request_adapter_sync().request_device_sync()
name = sys.argv[1] if len(sys.argv) > 1 else "blend.wgsl"
module = device.create_shader_module(label=name, code=Path(__file__).with_name(name).read_text())
pipeline = device.create_compute_pipeline(layout="auto", compute={"module": module})
params = device.create_buffer_with_data(data=struct.pack("fI", 2, 2), usage="UNIFORM")
results = device.create_buffer(size=64, usage="STORAGE|COPY_SRC")
entries = [{"binding": number, "resource": {"buffer": buffer}} for number, buffer in enumerate([params, results])]

encoder = device.create_command_encoder()
work = encoder.begin_compute_pass()
work.set_pipeline(pipeline)
work.set_bind_group(0, device.create_bind_group(layout=pipeline.get_bind_group_layout(0), entries=entries))
work.dispatch_workgroups(1)
work.end()
device.queue.submit([encoder.finish()])
print(*device.queue.read_buffer(results).cast("f"))
