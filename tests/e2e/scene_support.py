"""A scene of four flat layers that overlap, in two draws of two triangles, on 8 by 4 pixels."""

from harness import STACK

WIDTH, HEIGHT = 8, 4
# A layer covers the columns below its end. Its number is 2 * draw + primitive.
ENDS, DEPTHS = (8, 2, 6, 4), (0.75, 0.25, 0.5, 0.875)
# SwiftShader has no geometry shaders, and so no PrimitiveId.
HAS_PRIMITIVES = STACK != "swiftshader"

HEADER = """#version 450
#extension GL_EXT_debug_printf : require
layout(push_constant) uniform Push { uint command; uint frame; } push;
"""
VERTEX = f"""
layout(location = 0) flat out uint layer;
void main() {{
  layer = 2u * push.command + uint(gl_VertexIndex / 3);
  float end = float[]{ENDS}[layer] / {WIDTH // 2}.0 - 1.0;
  int corner = gl_VertexIndex % 3;
  gl_Position = vec4(corner == 2 ? -9.0 : end, float[](-3.0, 3.0, 0.0)[corner], float[]{DEPTHS}[layer], 1.0);
}}
"""
FRAGMENT = """
layout(binding = 1) buffer Target { uint target[]; };
layout(location = 0) flat in uint layer;
void main() {
  uvec2 at = uvec2(gl_FragCoord.xy);
  atomicAdd(target[at.x + 8u * at.y], 1u << 4u * layer);
  BODY
}
"""
LOGS = """debugPrintfEXT("layer=%u heat=%f color=%v4f", layer, float(layer + 10u * push.frame),
                 vec4(float(at.x) / 7.0, float(at.y) / 3.0, float(layer) / 3.0, 1.0));"""


def scene(box, body=LOGS):
    """Returns vkplay's arguments for the scene, with those statements in the fragment shader."""
    for name, text in (("scene.vert", VERTEX), ("scene.frag", FRAGMENT.replace("BODY", body))):
        (box.folder / name).write_text(HEADER + text)
        box.call(["glslangValidator", "-V", "-g", name, "-o", f"{name}.spv"], cwd=box.folder)
    return (f"{box.folder}/scene.vert.spv {box.folder}/scene.frag.spv --draw={WIDTH},{HEIGHT} --triangles=2 "
            "--commands=2")


def layers_at(x):
    return [layer for layer, end in enumerate(ENDS) if x < end]
