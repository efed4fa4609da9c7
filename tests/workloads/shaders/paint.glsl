// What the paint.* stages share. Each hands a tag to the next, and paint.frag adds it to the checksum,
// so that no earlier stage needs the feature that lets it store.
#extension GL_EXT_debug_printf : require

// A corner of one triangle that covers the whole target.
vec4 corner(uint index) { return vec4(index == 1u ? 3.0 : -1.0, index == 2u ? 3.0 : -1.0, 0.0, 1.0); }
