#include "viewer-cli/render/npy_rows.h"

#include <algorithm>
#include <cstring>
#include <limits>
#include <numeric>

#include "lib/base/bytes.h"
#include "lib/record/key_expander.h"
#include "viewer-cli/render/terminal.h"

namespace shaderlog::cli {
namespace {

// One element of one column, in every row.
struct Strided {
  template <typename T>
  void Store(Row row, T value) const {
    std::memcpy(first + row * stride, &value, sizeof value);
  }

  char* first;
  size_t stride;
};

// Calls `use` with a zero of a C++ type that has the representation of `type`.
template <typename Use>
void WithStorage(ArgumentType type, const Use& use) {
  if (type.kind == ScalarKind::kFloat) return type.bits == 64 ? use(double{}) : use(float{});
  if (type.bits <= 16) return type.bits == 16 ? use(uint16_t{}) : use(uint8_t{});
  return type.bits == 64 ? use(uint64_t{}) : use(uint32_t{});
}

// Writes the columns of numbers for one site's rows of a batch.
class TableWriter {
 public:
  TableWriter(const Batch& batch, const ValueTable& table, std::span<const Row> rows)
      : batch_(batch), table_(table), rows_(rows) {}

  // Returns whether every row had every element.
  bool Write(const NpyColumn& column, std::span<const Source> numbers, Strided out) const {
    bool is_whole = numbers.size() == column.elements;
    for (size_t i = 0; i < column.elements; ++i, out.first += column.element_bytes()) {
      if (i >= numbers.size()) {
        const int fill = column.type.kind == ScalarKind::kBool ? 0 : 0xFF;
        for (const Row row : rows_) std::memset(out.first + row * out.stride, fill, column.element_bytes());
      } else if (const auto* component = std::get_if<Component>(&numbers[i])) {
        WriteComponent(*component, column.type, out);
      } else {
        is_whole &= WriteId(numbers[i], out);
      }
    }
    return is_whole;
  }

 private:
  void WriteComponent(const Component& component, ArgumentType type, Strided out) const {
    WithStorage(type, [&]<typename Storage>(Storage) {
      WithReader(table_, component, [&, out, rows = rows_](const auto read) {
        for (uint32_t rank = 0; rank < rows.size(); ++rank)
          out.Store(rows[rank], static_cast<Storage>(read(rank)));
      });
    });
  }

  bool WriteId(const Source& source, Strided out) const {
    if (const auto* constant = std::get_if<uint64_t>(&source))
      return WriteEach(out, [number = *constant](const Section&, uint64_t) { return number; });
    if (const auto* field = std::get_if<OriginField>(&source)) {
      return WriteEach(out, [field = *field](const Section& section, uint64_t) {
        return (section.origin.*field).value_or(kNoId);
      });
    }
    if (const auto* field = std::get_if<IdField>(&source)) {
      KeyExpander expander;
      return WriteEach(out, [&](const Section& section, uint64_t key) {
        return (*field)(expander.Expand(section, key)).value_or(kNoId);
      });
    }
    return WriteEach(out, [](const Section&, uint64_t key) { return key; });
  }

  template <typename Read>
  bool WriteEach(Strided out, const Read& read) const {
    bool is_whole = true;
    const Section* section = batch_.sections.data();
    const uint64_t* keys = batch_.invocations.data();
    for (const Row row : rows_) {
      while (row >= section->end) ++section;
      const uint64_t id = read(*section, keys[row]);
      is_whole &= id != kNoId;
      out.Store(row, id);
    }
    return is_whole;
  }

  static constexpr uint64_t kNoId = kNoInvocation;

  const Batch& batch_;
  const ValueTable& table_;
  std::span<const Row> rows_;
};

// Calls `visit(row, characters)` with each record's text in a column. Malformed UTF-8 becomes U+FFFD.
void ForEachText(const NpyColumn& column, const BatchSource& source, std::span<const uint64_t> positions,
                 const std::function<void(Row, std::u32string_view)>& visit) {
  struct Reader : RecordFormatter {
    void Append(std::string& out, const Record& record) override {
      const TextField* field = fields[record.table];
      out = field ? field->read(*source, record) : "";
    }

    const BatchSource* source = nullptr;
    std::vector<const TextField*> fields;  // By table.
  } reader;
  reader.source = &source;
  for (const ValueTable& table : source.batch.tables) {
    const Site& site = source.definitions.site(table.site);
    reader.fields.push_back(BindField(column.name, source.run, source.definitions, site).text);
  }

  std::string text;
  std::u32string characters;
  Row row = 0;
  AppendRecords(text, reader, source, positions, [&] {
    characters.clear();
    for (std::string_view rest = text; !rest.empty();) {
      const size_t length = Utf8Length(rest);
      characters += length == 0 ? U'\uFFFD' : static_cast<char32_t>(CodePointOf(rest.substr(0, length)));
      rest.remove_prefix(std::max<size_t>(length, 1));
    }
    visit(row++, characters);
    return true;
  });
}

[[noreturn]] void FailToFit(const NpyColumn& column) {
  Fail("'{}' of a record that has just arrived doesn't fit the array; try again", column.name);
}

void WriteTexts(const NpyColumn& column, const BatchSource& source, std::span<const uint64_t> positions,
                Strided out) {
  ForEachText(column, source, positions, [&](Row row, std::u32string_view text) {
    if (text.size() > column.elements) FailToFit(column);
    char* cell = out.first + row * out.stride;
    std::fill(std::ranges::copy(AsBytes(text), cell).out, cell + column.bytes(), '\0');
  });
}

void WriteTimes(const Batch& batch, Strided out) {
  constexpr int64_t kNotATime = std::numeric_limits<int64_t>::min();
  for (const Section& section : batch.sections) {
    const int64_t time = section.origin.time == 0 ? kNotATime : static_cast<int64_t>(section.origin.time);
    for (Row row = section.begin; row < section.end; ++row) out.Store(row, time);
  }
}

std::vector<std::vector<Row>> AllRowsByTable(const Batch& batch) {
  std::vector<Row> rows(batch.size());
  std::iota(rows.begin(), rows.end(), 0);
  return RowsByTable(batch, rows);
}

}  // namespace

void FitNpyTexts(std::span<NpyColumn> columns, const BatchSource& source,
                 std::span<const uint64_t> positions) {
  for (NpyColumn& column : columns) {
    if (column.kind != NpyColumn::Kind::kText) continue;
    ForEachText(column, source, positions, [&](Row, std::u32string_view text) {
      column.elements = std::max(column.elements, text.size());
    });
  }
}

NpyRows::NpyRows(std::vector<NpyColumn> columns) : columns_(std::move(columns)) {
  for (const NpyColumn& column : columns_) row_bytes_ += column.bytes();
}

std::string_view NpyRows::Convert(const BatchSource& source, std::span<const uint64_t> positions) {
  const Batch& batch = source.batch;
  CheckAgainst(batch, source.definitions);
  const std::vector<std::vector<Row>> rows = AllRowsByTable(batch);
  bytes_.resize(batch.size() * row_bytes_);
  Strided out{bytes_.data(), row_bytes_};
  for (const NpyColumn& column : columns_) {
    if (column.kind == NpyColumn::Kind::kText) {
      WriteTexts(column, source, positions, out);
    } else if (column.kind == NpyColumn::Kind::kTime) {
      WriteTimes(batch, out);
    } else {
      for (size_t i = 0; i < batch.tables.size(); ++i) {
        const Site& site = source.definitions.site(batch.tables[i].site);
        const BoundField field = BindField(column.name, source.run, source.definitions, site);
        NpyColumn widened = column;
        widened.Admit(field);
        if (widened != column) FailToFit(column);
        if (!TableWriter(batch, batch.tables[i], rows[i]).Write(column, field.numbers, out))
          incomplete_.insert(column.name);
      }
    }
    out.first += column.bytes();
  }
  return bytes_;
}

}  // namespace shaderlog::cli
