// How shaders tell `--check hazards` what they have touched.
//
// A command's Slot leads to a directory, which has a 64-bit address for each Stage below kTouchStages. Each
// address is null, or leads to that stage's table of entries. The host zeroes a table, and each invocation
// merges its own entries into it as it ends. The first entry only says that some invocation has done so. The
// others follow ResourceAccesses::measures.
#pragma once

#include <array>
#include <cstdint>

#include "lib/record/stage.h"

namespace shaderlog {

// Ray tracing has none, since a pipeline has many shaders of one stage.
constexpr uint32_t kTouchStages = static_cast<uint32_t>(Stage::kCompute) + 1;

// An entry's first word is 0 if nothing was touched. An entry for a computed place has a pair of words for
// each axis, which are merged by their maximum: the end of what was touched, and the complement of its start.
// A buffer has one axis, in bytes. An image has x, y, and the layer or z.
constexpr uint32_t kTouchEntryWords = 8;
constexpr uint32_t kImageAxes = 3;
// For an array of images, the next word is a mask of the elements that were used.
constexpr uint32_t kElementMaskWord = 2 * kImageAxes;
constexpr uint32_t kMaxMaskedElements = 32;
// An end that doesn't fit in a word.
constexpr uint32_t kTouchedToTheEnd = ~0U;

// In a buffer's entry, a mask for each of these periods follows the pair. Touching the binding's word w sets
// bit w % period. That tells interleaved parts from each other, such as the members of an array of structs.
constexpr std::array<uint32_t, 2> kTouchPeriods{32, 24};

constexpr uint32_t AllResidues(uint32_t period) { return ~0U >> (32 - period); }

}  // namespace shaderlog
