#include "viewer-cli/debugger/source_table.h"

#include <algorithm>

#include "lib/base/columns.h"
#include "viewer-cli/debugger/describe.h"
#include "viewer-cli/debugger/source_rows.h"
#include "viewer-cli/render/analysis_results.h"
#include "viewer-cli/render/terminal.h"

namespace shaderlog::cli {
namespace {

using debugger::Recording;
using debugger::Replay;
using debugger::ThreadIndex;

constexpr size_t kMaxThreads = 8, kMaxCodeWidth = 64, kMaxCellWidth = 48, kMinCellWidth = 16, kGap = 2;

struct Cell {
  std::string text;
  std::string_view colour;
};

struct TableRow {
  std::vector<uint32_t> order;  // Rows of different threads that agree in this stand side by side.
  std::string place, code;
  std::vector<Cell> cells;
};

struct ThreadColumn {
  ThreadIndex thread = 0;
  std::vector<TableRow> rows;
  size_t next = 0;
  size_t width = 0;
};

// Lists the calls and rounds that a row is within, outermost first, and then its instruction. Threads that
// are further behind in the code sort first, so they part at a branch and meet again after it.
std::vector<uint32_t> OrderOf(const SourceRow& row) {
  const Replay& replay = row.frame.replay();
  const debugger::Event& event = replay.events()[std::min(row.frame.moment(), replay.end() - 1)];
  std::vector<std::array<uint32_t, 3>> contexts;
  for (debugger::RoundId id = event.round; id != 0; id = replay.rounds()[id].outer)
    contexts.push_back({replay.rounds()[id].begin, replay.rounds()[id].header, replay.rounds()[id].number});
  for (debugger::CallId id = event.call; id != 0; id = replay.calls()[id].caller) {
    const debugger::Call& call = replay.calls()[id];
    if (call.inlined_at == 0)
      contexts.push_back({call.entered, replay.events()[call.entered].instruction, 0});
  }
  std::ranges::sort(contexts);
  std::vector<uint32_t> order;
  for (const auto& [begin, instruction, number] : contexts) order.insert(order.end(), {instruction, number});
  if (row.kind == SourceRow::Kind::kEnd) return {~0U};
  // Every path's result goes on one row, and the rest of the caller's line follows the callee's rows.
  if (row.kind == SourceRow::Kind::kReturn)
    order.push_back(~0U);
  else
    order.insert(order.end(),
                 {event.instruction, row.resumes ? 1U : 0U, replay.calls()[event.call].depth,
                  row.kind == SourceRow::Kind::kCall ? 0U : 1U + static_cast<uint32_t>(row.kind)});
  return order;
}

std::string WithoutComment(std::string_view code) {
  return std::string(Trim(code.substr(0, code.find(" //"))));
}

std::string CutTo(std::string_view code, size_t width) {
  if (DisplayWidth(code) <= width) return std::string(code);
  const size_t indent = std::min(code.find_first_not_of(' '), width / 2);
  return fmt::format("{:{}}{}...", "", indent,
                     Wrap(Trim(code), std::max<size_t>(width - indent, 4) - 3).front());
}

TableRow TableRowOf(const SourceRow& row) {
  const size_t depth = row.frame.replay().calls()[row.frame.call()].depth;
  const bool is_statement = row.kind == SourceRow::Kind::kStatement;
  TableRow made{OrderOf(row), row.kind == SourceRow::Kind::kCall ? "" : Printable(PlaceOf(row.frame)),
                std::string(2 * depth, ' ')};
  if (is_statement)
    AppendPrintable(made.code, (row.resumes ? "... " : "") + WithoutComment(CodeOf(row.frame)));
  if (row.kind == SourceRow::Kind::kCall) made.code += "-> " + Printable(row.frame.FunctionName());
  if (row.kind == SourceRow::Kind::kReturn) made.code += "<- " + Printable(row.frame.FunctionName());
  if (row.round != 0) made.cells.push_back({fmt::format("round {}", row.round), kDim});
  for (const SourceRow::Item& item : row.items) {
    const bool is_first_nan = item.colour == kBoldRed && row.kind != SourceRow::Kind::kMessage;
    made.cells.push_back({Printable((item.name.empty() ? "" : item.name + " = ") + item.text +
                                    (is_first_nan ? " (first NaN)" : "")),
                          item.colour});
  }
  return made;
}

class SourceTable {
 public:
  SourceTable(Output& out, const Recording& recording)
      : out_(out), recording_(recording), terminal_(out.width()) {}

  bool has_printed() const { return has_printed_; }

  void Add(ThreadColumn column) {
    column.width = DisplayWidth(NameOfThread(recording_, column.thread));
    size_t place_width = 0, code_width = 0;
    for (const TableRow& row : column.rows) {
      place_width = std::max(place_width, DisplayWidth(row.place));
      code_width = std::max(code_width, DisplayWidth(row.code));
      for (const Cell& cell : row.cells)
        column.width = std::max(column.width, std::min(DisplayWidth(cell.text), kMaxCellWidth));
    }
    if (!Joins(column)) Flush();
    place_width_ = std::max(place_width_, place_width);
    code_width_ = std::max(code_width_, std::min(code_width, kMaxCodeWidth));
    columns_.push_back(std::move(column));
  }

  void Flush() {
    if (columns_.empty()) return;
    FitWidths();
    PrintHeading();
    while (true) {
      const ThreadColumn* behind = nullptr;
      for (const ThreadColumn& column : columns_) {
        if (column.next != column.rows.size() &&
            (behind == nullptr || column.rows[column.next].order < behind->rows[behind->next].order))
          behind = &column;
      }
      if (behind == nullptr) break;
      PrintRow(behind->rows[behind->next]);
    }
    columns_.clear();
    place_width_ = code_width_ = 0;
  }

 private:
  size_t NarrowestLead() const { return place_width_ + std::min(code_width_, *terminal_ / 4) + 2 * kGap; }

  bool Joins(const ThreadColumn& column) const {
    if (columns_.empty() || columns_.size() == kMaxThreads) return false;
    const debugger::Trace& first = recording_.trace(columns_.front().thread);
    const debugger::Trace& trace = recording_.trace(column.thread);
    return first.shader == trace.shader && first.invocation.dispatch == trace.invocation.dispatch &&
           (!terminal_ || NarrowestLead() + (columns_.size() + 1) * (kMinCellWidth + kGap) <= *terminal_);
  }

  // Values are wrapped, and never cut. The code gives way first.
  void FitWidths() {
    if (!terminal_) return;
    size_t wanted = place_width_ + 2 * kGap;
    for (const ThreadColumn& column : columns_) wanted += column.width + kGap;
    code_width_ = std::min(code_width_, std::max(*terminal_ / 4, *terminal_ - std::min(wanted, *terminal_)));
    const size_t room = *terminal_ - std::min(place_width_ + code_width_ + kGap, *terminal_);
    const size_t each = std::max(room / columns_.size(), 2 * kGap + 1) - kGap;
    for (ThreadColumn& column : columns_)
      column.width = columns_.size() == 1 ? each : std::min(column.width, each);
  }

  void PrintHeading() {
    if (std::exchange(has_printed_, true)) out_.text() += '\n';
    std::string title = DescribeThread(recording_, columns_.front().thread);
    if (columns_.size() > 1)
      title.erase(title.find(", "), NameOfThread(recording_, columns_.front().thread).size() + 2);
    out_.text() += Printable(title) + '\n';
    if (columns_.size() == 1) return;
    std::vector<std::vector<Cell>> names;
    names.reserve(columns_.size());
    for (const ThreadColumn& column : columns_)
      names.push_back(LinesOf({{NameOfThread(recording_, column.thread), kBold}}, column));
    PrintLines("", "", names);
  }

  // A single thread has its values on one line, if they fit.
  std::vector<Cell> LinesOf(const std::vector<Cell>& cells, const ThreadColumn& column) const {
    std::vector<Cell> lines;
    size_t used = 0;
    for (const Cell& cell : cells) {
      const size_t width = DisplayWidth(cell.text);
      if (columns_.size() == 1 && !lines.empty() && (!terminal_ || used + 2 + width <= column.width)) {
        lines.back().text += ", " + Coloured(cell);
        used += 2 + width;
        continue;
      }
      for (const std::string_view line :
           terminal_ ? Wrap(cell.text, column.width) : std::vector<std::string_view>{cell.text}) {
        lines.push_back({std::string(line), cell.colour});
        used = DisplayWidth(line);
        if (columns_.size() == 1) lines.back() = {Coloured(lines.back())};
      }
    }
    return lines;
  }

  std::string Coloured(const Cell& cell) const {
    return cell.colour.empty() || !out_.has_colour() ? cell.text
                                                     : fmt::format("{}{}{}", cell.colour, cell.text, kNormal);
  }

  void PrintRow(const TableRow& row) {
    std::vector<std::vector<Cell>> lines;
    for (ThreadColumn& column : columns_) {
      lines.emplace_back();
      if (column.next == column.rows.size() || column.rows[column.next].order != row.order) continue;
      lines.back() = LinesOf(column.rows[column.next].cells, column);
      if (lines.back().empty() && columns_.size() > 1) lines.back().push_back({"*"});
      ++column.next;
    }
    PrintLines(row.place, row.code, lines);
  }

  void PrintLines(std::string_view place, std::string_view code,
                  const std::vector<std::vector<Cell>>& columns) {
    const size_t height = std::ranges::max_element(columns, {}, &std::vector<Cell>::size)->size();
    std::string& text = out_.text();
    const auto pad = [&](std::string_view shown, size_t width) {
      text.append(width - std::min(DisplayWidth(shown), width) + kGap, ' ');
    };
    for (size_t line = 0; line < std::max<size_t>(height, 1); ++line) {
      const std::string shown = line != 0 ? "" : terminal_ ? CutTo(code, code_width_) : std::string(code);
      text += line == 0 ? place : "";
      pad(line == 0 ? place : "", place_width_);
      text += shown;
      pad(shown, code_width_);
      for (size_t column = 0; column < columns.size(); ++column) {
        const Cell cell = line < columns[column].size() ? columns[column][line] : Cell();
        text += Coloured(cell);
        pad(cell.text, columns_[column].width);
      }
      text.resize(text.find_last_not_of(' ') + 1);
      text += '\n';
    }
    out_.FlushIfFull();
  }

  Output& out_;
  const Recording& recording_;
  const std::optional<size_t> terminal_;
  std::vector<ThreadColumn> columns_;
  size_t place_width_ = 0, code_width_ = 0;
  bool has_printed_ = false;
};

}  // namespace

bool PrintSourceTables(Output& out, Recording& recording, const debugger::StatementFilter& filter) {
  SourceTable table(out, recording);
  for (ThreadIndex thread = 0; thread < recording.size(); ++thread) {
    ThreadColumn column{thread};
    ForEachSourceRow(recording, thread, filter,
                     [&](const SourceRow& row) { column.rows.push_back(TableRowOf(row)); });
    recording.Forget(thread);
    if (!column.rows.empty()) table.Add(std::move(column));
  }
  table.Flush();
  return table.has_printed();
}

bool PrintSourceJson(Output& out, Recording& recording, const debugger::StatementFilter& filter) {
  bool has_printed = false;
  for (ThreadIndex thread = 0; thread < recording.size(); ++thread) {
    ForEachSourceRow(recording, thread, filter, [&](const SourceRow& row) {
      JsonObject object;
      AddInvocation(object, recording.trace(thread).invocation);
      object.Add("kind", kSourceRowKindNames[row.kind]).Add("function", row.frame.FunctionName());
      object.Add("depth", row.frame.replay().calls()[row.frame.call()].depth);
      object.AddUnlessEmpty("file", row.frame.file()).AddUnlessEmpty("line", row.frame.line());
      object.AddUnlessEmpty("resumes", row.resumes).AddUnlessEmpty("round", row.round);
      std::vector<RawJson> values;
      for (const SourceRow::Item& item : row.items) {
        JsonObject value;
        value.AddUnlessEmpty("name", item.name).Add("text", item.text);
        values.push_back(value.Finish());
      }
      object.Add("values", values);
      out.text() += object.Finish().text + '\n';
      out.FlushIfFull();
      has_printed = true;
    });
    recording.Forget(thread);
  }
  return has_printed;
}

}  // namespace shaderlog::cli
