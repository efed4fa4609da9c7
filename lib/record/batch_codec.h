// A batch as bytes: its outline, then its columns. See docs/internals/formats.md.
// Decoding trusts nothing, and throws on input that isn't a consistent batch within the limits.
#pragma once

#include <string>
#include <string_view>

#include "lib/record/batch.h"

namespace shaderlog {

void EncodeBatch(const Batch& batch, std::string& out);
Batch DecodeBatch(std::string_view bytes);

// The outline is a batch without its columns: the sections, and each table's site and shape.
// The store uses these to code the columns in its own way. Even an empty column takes memory, so a reader of
// an encoded batch gives its size in bytes as `max_columns`.
void WriteOutline(const Batch& batch, ByteWriter& out);
Batch ReadOutline(ByteReader& in, size_t max_columns = SIZE_MAX);
// Returns how many rows an outline describes.
inline Row OutlinedRows(const Batch& batch) { return batch.sections.empty() ? 0 : batch.sections.back().end; }
// Returns how many bytes of memory the ids and values of an outlined batch take.
size_t OutlinedBytes(const Batch& batch);
// Throws unless `table_of_row` gives each table the rows that the outline says.
void CheckTableOfRow(const Batch& batch);

}  // namespace shaderlog
