#include "viewer-cli/render/listing.h"

#include <array>
#include <ctime>

#include "lib/base/assert.h"
#include "viewer-cli/render/terminal.h"

namespace shaderlog::cli {
namespace {

constexpr size_t kPageRows = 1024;

std::string Indented(std::span<const std::string> lines) {
  std::string text;
  for (const std::string& line : lines) text += "          " + Printable(line) + '\n';
  return text;
}

}  // namespace

Listing::Listing(Output& out, std::vector<Column> columns) : out_(out), columns_(std::move(columns)) {
  for (const Column& column : columns_) widths_.push_back(column.title.size());
}

void Listing::Add(std::vector<std::string> cells, std::span<const std::string> above,
                  std::span<const std::string> below) {
  SHADERLOG_ASSERT(cells.size() == columns_.size());
  for (size_t i = 0; i < cells.size(); ++i) {
    cells[i] = cells[i].empty() ? "-" : Printable(cells[i]);
    widths_[i] = std::max(widths_[i], WidthOf(cells[i]));
  }
  page_.push_back({Indented(above), std::move(cells), Indented(below)});
  if (page_.size() == kPageRows) WritePage();
}

void Listing::Add(const RawJson& object) {
  out_.text() += object.text;
  out_.text() += '\n';
  out_.FlushIfFull();
}

void Listing::Flush() {
  WritePage();
  out_.Flush();
}

void Listing::WritePage() {
  if (!page_.empty() && !has_header_) {
    has_header_ = true;
    std::vector<std::string> titles;
    titles.reserve(columns_.size());
    for (const Column& column : columns_) titles.emplace_back(column.title);
    if (out_.has_colour()) out_.text() += kBold;
    WriteRow(titles);
    if (out_.has_colour()) out_.text() += kNormal;
    out_.text() += '\n';
  }
  for (const auto& [above, cells, below] : page_) {
    out_.text() += above;
    WriteRow(cells);
    out_.text() += '\n' + below;
    out_.FlushIfFull();
  }
  page_.clear();
}

void Listing::WriteRow(const std::vector<std::string>& cells) {
  size_t spaces = 0;  // Held back, so that no line ends with any.
  for (size_t i = 0; i < cells.size(); ++i) {
    if (columns_[i].kind == Column::kHidden) continue;
    const size_t padding = widths_[i] - WidthOf(cells[i]);
    const size_t before = columns_[i].kind == Column::kNumber ? padding : 0;
    out_.text().append(spaces + before, ' ');
    out_.text() += cells[i];
    spaces = padding - before + 2;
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
