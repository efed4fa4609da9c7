#include "viewer-cli/render/listing.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <ctime>
#include <nlohmann/json.hpp>
#include <utility>

#include "lib/base/assert.h"
#include "lib/base/columns.h"
#include "viewer-cli/render/terminal.h"

namespace shaderlog::cli {
namespace {

constexpr size_t kPageRows = 1024;
constexpr std::string_view kEmptyCell = "-";

std::string Indented(std::span<const std::string> lines) {
  std::string text;
  for (const std::string& line : lines) text += "          " + Printable(line) + '\n';
  return text;
}

// Strings lose their quotes and lists their brackets.
std::string AsCell(const nlohmann::ordered_json& value) {
  if (value.is_string()) return value.get<std::string>();
  if (!value.is_array()) return value.dump();
  std::vector<std::string> items;
  for (const auto& item : value) items.push_back(AsCell(item));
  return Join(items, ",");
}

}  // namespace

Listing::Listing(Output& out, std::vector<Column> columns) : out_(out), columns_(std::move(columns)) {}

Listing::Listing(Output& out, std::vector<std::string> fields, bool as_json)
    : out_(out), fields_(std::move(fields)) {
  if (as_json) return;
  field_titles_ = fields_;
  for (std::string& title : field_titles_) {
    std::ranges::transform(title, title.begin(), [](unsigned char letter) { return std::toupper(letter); });
    columns_.push_back({title});
  }
}

void Listing::Add(std::vector<std::string> cells, std::span<const std::string> above,
                  std::span<const std::string> below) {
  SHADERLOG_ASSERT(cells.size() == columns_.size());
  for (std::string& cell : cells) cell = cell.empty() ? kEmptyCell : Printable(cell);
  MakeRoomFor(cells);
  page_.push_back({Indented(above), std::move(cells), Indented(below)});
  if (page_.size() == kPageRows) WritePage();
}

void Listing::Add(const RawJson& object) { fields_.empty() ? AddLine(object.text) : AddFields(object); }

void Listing::Flush() {
  WritePage();
  out_.Flush();
}

void Listing::AddFields(const RawJson& object) {
  const auto all = nlohmann::ordered_json::parse(object.text);
  if (columns_.empty()) {
    auto chosen = nlohmann::ordered_json::object();
    for (const std::string& name : fields_) {
      if (all.contains(name)) chosen[name] = all[name];
    }
    return AddLine(
        chosen.dump(-1, ' ', /*ensure_ascii=*/true));  // Terminals interpret some other characters.
  }
  std::vector<std::string> cells(fields_.size());
  for (size_t i = 0; i < fields_.size(); ++i) {
    const auto value = all.find(fields_[i]);
    if (value == all.end()) continue;
    if (value->is_number()) columns_[i].kind = Column::kNumber;
    cells[i] = AsCell(*value);
  }
  Add(std::move(cells));
}

void Listing::AddLine(std::string_view line) {
  out_.text() += line;
  out_.text() += '\n';
  out_.FlushIfFull();
}

// Programs that read a table by position count characters.
size_t Listing::Measure(std::string_view cell) const {
  return is_on_terminal() ? DisplayWidth(cell) : WidthOf(cell);
}

void Listing::MakeRoomFor(std::span<const std::string> cells) {
  sizes_.resize(columns_.size());
  for (size_t i = 0; i < cells.size(); ++i) {
    ColumnSize& size = sizes_[i];
    size.widest_cell = std::max(size.widest_cell, Measure(cells[i]));
    if (!is_on_terminal()) continue;
    for (const std::string_view word : Split(cells[i], ' '))
      size.widest_word = std::max(size.widest_word, Measure(word));
  }
}

void Listing::HideColumns(size_t room) {
  // An empty column is optional too, if these rows are all that there are and the user didn't ask for it.
  if (page_.size() < kPageRows && fields_.empty()) {
    for (size_t i = 0; i < columns_.size(); ++i) {
      if (std::ranges::all_of(page_, [&](const Entry& entry) { return entry.cells[i] == kEmptyCell; }))
        columns_[i].need = Column::kOptional;
    }
  }
  HideOptionalColumns(columns_, sizes_, room);
}

void Listing::WritePage() {
  if (page_.empty()) return;
  const std::optional<size_t> room = out_.width();
  std::vector<std::string> titles;
  if (!std::exchange(has_header_, true)) {
    for (const Column& column : columns_) titles.emplace_back(column.title);
    MakeRoomFor(titles);
    if (room) HideColumns(*room);
  }
  std::vector<size_t> widths(sizes_.size());
  std::ranges::transform(sizes_, widths.begin(), &ColumnSize::widest_cell);
  if (room) widths = FitColumns(columns_, sizes_, *room);
  if (!titles.empty()) WriteRow(titles, widths, out_.has_colour() ? kBold : "");
  for (const auto& [above, cells, below] : page_) {
    out_.text() += above;
    WriteRow(cells, widths, "");
    out_.text() += below;
    out_.FlushIfFull();
  }
  page_.clear();
}

void Listing::WriteRow(std::span<const std::string> cells, std::span<const size_t> widths,
                       std::string_view style) {
  std::vector<std::vector<std::string_view>> lines{{cells.begin(), cells.end()}};
  for (size_t i = 0; i < cells.size(); ++i) {
    if (columns_[i].kind == Column::kHidden || Measure(cells[i]) <= widths[i]) continue;
    const std::vector<std::string_view> parts = Wrap(cells[i], widths[i]);
    lines.resize(std::max(lines.size(), parts.size()), std::vector<std::string_view>(cells.size()));
    for (size_t line = 0; line < parts.size(); ++line) lines[line][i] = parts[line];
  }
  for (const std::vector<std::string_view>& line : lines) {
    out_.text() += style;
    WriteLine(line, widths);
    if (!style.empty()) out_.text() += kNormal;
    out_.text() += '\n';
  }
}

void Listing::WriteLine(std::span<const std::string_view> cells, std::span<const size_t> widths) {
  size_t spaces = 0;  // Held back, so that no line ends with any.
  for (size_t i = 0; i < cells.size(); ++i) {
    if (columns_[i].kind == Column::kHidden) continue;
    const size_t padding = widths[i] - Measure(cells[i]);
    const size_t before = columns_[i].kind == Column::kNumber ? padding : 0;
    spaces += before;
    if (!cells[i].empty()) out_.text().append(std::exchange(spaces, 0), ' ').append(cells[i]);
    spaces += padding - before + kTableGap;
  }
}

std::string LocalTime(Timestamp time) {
  const auto seconds = static_cast<std::time_t>(time / 1'000'000);
  std::tm local{};
  localtime_r(&seconds, &local);
  std::array<char, 32> text;
  return {text.data(), std::strftime(text.data(), text.size(), "%F %T", &local)};
}

}  // namespace shaderlog::cli
