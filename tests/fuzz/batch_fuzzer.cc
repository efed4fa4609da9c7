// DecodeBatch must either refuse the input, or give a batch that can be encoded again, sorted, filtered and
// copied.
#include "lib/filter/selection.h"
#include "lib/record/batch_codec.h"
#include "tests/fuzz/fuzz.h"

namespace shaderlog {

void Fuzz(std::string_view input) {
  Batch batch;
  if (Throws([&] { batch = DecodeBatch(input); })) return;
  std::string bytes;
  EncodeBatch(batch, bytes);
  Require(DecodeBatch(bytes) == batch);

  SortByInvocation(batch);
  CheckTableOfRow(batch);
  const Filter filter{.threads = {{0, 1 << 20}}, .workgroups = {Box{}}};
  const std::vector<Row> rows = SelectRows(filter, {}, batch);
  BatchBuilder copy;
  Require(copy.AppendRows(RowIndex(batch), rows) == rows.size());
  bytes.clear();
  EncodeBatch(copy.Take(), bytes);
  Require(DecodeBatch(bytes).size() == rows.size());
}

}  // namespace shaderlog
