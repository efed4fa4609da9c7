// Records as the columns that --fields chose, in each form but npy.

#include <algorithm>

#include "viewer-cli/render/csv.h"
#include "viewer-cli/render/fields.h"
#include "viewer-cli/render/json.h"
#include "viewer-cli/render/terminal.h"

namespace shaderlog::cli {
namespace {

// One field of one record. It has numbers or text, or neither if the record lacks the field.
struct Cell {
  bool empty() const { return numbers.empty() && text.empty(); }

  std::vector<Scalar> numbers;
  std::string text;
  bool is_json = false;
};

// Reads each record's cells, and leaves it to a subclass to write them.
class FieldsFormatter : public RecordFormatter {
 public:
  explicit FieldsFormatter(std::vector<std::string> names)
      : names_(std::move(names)), cells_(names_.size()) {}

  void BeginBatch(const BatchSource& source) final {
    source_ = &source;
    fields_.clear();
    for (const ValueTable& table : source.batch.tables) {
      const Site& site = source.definitions.site(table.site);
      for (const std::string& name : names_)
        fields_.push_back(BindField(name, source.run, source.definitions, site));
    }
  }

  void Append(std::string& out, const Record& record) final {
    for (size_t i = 0; i < cells_.size(); ++i) {
      const BoundField& field = fields_[record.table * cells_.size() + i];
      Cell& cell = cells_[i];
      cell.numbers.clear();
      for (const Source& source : field.numbers) {
        if (const std::optional<Scalar> number = ReadNumber(source, record)) cell.numbers.push_back(*number);
      }
      cell.text = field.text ? field.text->read(*source_, record) : "";
      cell.is_json = field.text && field.text->kind == TextField::Kind::kJson;
    }
    AppendLine(out, cells_, record.site.level);
  }

 protected:
  const std::vector<std::string>& names() const { return names_; }

 private:
  virtual void AppendLine(std::string& out, std::span<const Cell> cells, Level level) = 0;

  std::vector<std::string> names_;
  const BatchSource* source_ = nullptr;
  std::vector<BoundField> fields_;  // By table, and then by name.
  std::vector<Cell> cells_;
};

// The text form has aligned columns of "name=value". The message form has the values alone, between tabs.
class TextFieldsFormatter : public FieldsFormatter {
 public:
  explicit TextFieldsFormatter(const RecordStyle& style)
      : FieldsFormatter(style.fields),
        has_names_(style.format == RecordFormat::kText),
        colour_(style.colour) {
    layout_.field_widths.resize(style.fields.size());
  }

 private:
  void AppendLine(std::string& out, std::span<const Cell> cells, Level level) override {
    const std::string_view tint = colour_ ? ColourOf(level) : "";
    out += tint;
    for (size_t i = 0; i < cells.size(); ++i) {
      if (has_names_) {
        AppendPrintable(out, names()[i]);
        out += '=';
      }
      const size_t start = out.size();
      AppendValue(out, cells[i]);
      if (i + 1 == cells.size()) break;
      if (has_names_) {
        const size_t width = WidthOf(std::string_view(out).substr(start));
        size_t& widest = layout_.field_widths[i];
        widest = std::max(widest, width);
        out.append(widest - width + 2, ' ');
      } else {
        out += '\t';
      }
    }
    if (!tint.empty()) out += kNormal;
    out += '\n';
  }

  static void AppendValue(std::string& out, const Cell& cell) {
    if (cell.empty()) out += '-';
    AppendPrintable(out, Trim(cell.text, "\r\n"));
    for (const Scalar& number : cell.numbers) {
      if (&number != &cell.numbers.front()) out += ',';
      number.AppendTo(out);
    }
  }

  bool has_names_, colour_;
};

class JsonFieldsFormatter : public FieldsFormatter {
 public:
  using FieldsFormatter::FieldsFormatter;

 private:
  void AppendLine(std::string& out, std::span<const Cell> cells, Level /*level*/) override {
    out += '{';
    const size_t start = out.size();
    for (size_t i = 0; i < cells.size(); ++i) {
      const Cell& cell = cells[i];
      if (cell.empty()) continue;
      if (out.size() != start) out += ',';
      AppendJson(out, names()[i]);
      out += ':';
      if (cell.numbers.size() == 1) {
        AppendJson(out, cell.numbers.front());
      } else if (!cell.numbers.empty()) {
        AppendJson(out, cell.numbers);
      } else if (cell.is_json) {
        out += cell.text;
      } else {
        AppendJson(out, cell.text);
      }
    }
    out += "}\n";
  }
};

// A field with axes has a column for each. A vector argument is one cell that holds a JSON array, since the
// header is written before any site is known.
class CsvFieldsFormatter : public FieldsFormatter {
 public:
  explicit CsvFieldsFormatter(const std::vector<std::string>& names) : FieldsFormatter(names) {
    for (const std::string& name : names) columns_.push_back(std::max<size_t>(AxesOf(name), 1));
  }

  void AppendHeader(std::string& out) override {
    for (size_t i = 0; i < columns_.size(); ++i) {
      for (size_t axis = 0; axis < columns_[i]; ++axis)
        AppendCsvText(line_, columns_[i] == 1 ? names()[i] : names()[i] + '_' + "xyz"[axis]);
    }
    EndLine(out);
  }

 private:
  void AppendLine(std::string& out, std::span<const Cell> cells, Level /*level*/) override {
    for (size_t i = 0; i < cells.size(); ++i) {
      const Cell& cell = cells[i];
      size_t filled = 1;
      if (cell.numbers.empty()) {
        AppendCsvText(line_, cell.text);
      } else if (cell.numbers.size() > columns_[i]) {
        std::string array;
        AppendJson(array, cell.numbers);
        AppendCsvText(line_, array);
      } else {
        for (const Scalar& number : cell.numbers) number.AppendTo(line_ += ',');
        filled = cell.numbers.size();
      }
      line_.append(columns_[i] - filled, ',');
    }
    EndLine(out);
  }

  void EndLine(std::string& out) {
    // Readers skip a blank line, so a lone empty cell is quoted.
    out += line_ == "," ? R"("")" : std::string_view(line_).substr(1);
    out += "\r\n";
    line_.clear();
  }

  std::vector<size_t> columns_;  // How many each name has.
  std::string line_;             // With a comma before each cell.
};

}  // namespace

std::unique_ptr<RecordFormatter> MakeFieldsFormatter(const RecordStyle& style) {
  switch (style.format) {
    case RecordFormat::kJson:
      return std::make_unique<JsonFieldsFormatter>(style.fields);
    case RecordFormat::kCsv:
      return std::make_unique<CsvFieldsFormatter>(style.fields);
    default:
      return std::make_unique<TextFieldsFormatter>(style);
  }
}

}  // namespace shaderlog::cli
