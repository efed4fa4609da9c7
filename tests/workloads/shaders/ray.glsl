// What the ray.* stages share. Each that has a payload adds a digit of its own to it.
#extension GL_EXT_ray_tracing : require
#extension GL_EXT_debug_printf : require
layout(push_constant) uniform Push { uint command; uint frame; uvec2 scene; } push;
