#include "viewer-cli/render/trace_table.h"

#include <algorithm>
#include <utility>

#include "viewer-cli/render/analysis_results.h"

namespace shaderlog::cli {
namespace {

constexpr size_t kMaxPaddedWidth = 48;  // Anything wider pushes the rest of its own line along.

void Widen(size_t& width, std::string_view text) {
  width = std::max(width, std::min(text.size(), kMaxPaddedWidth));
}

std::string PlaceIfAny(const Site& site) {
  if (site.source.line == 0) return "";
  return Printable(FileName(PlaceOf(site)));
}

// "thread 5", "pixel 3,4"
std::string TitleOf(const Invocation& invocation) {
  const std::string text = Describe(invocation, true);
  return text.substr(std::min(text.find(", "), text.size() - 2) + 2);
}

bool HaveSameCommand(const Invocation& a, const Invocation& b) {
  return a.dispatch == b.dispatch && a.stage == b.stage;
}

// ", fragment 2 of 4 (sample 1)". `before` and `total` count the fragments at its pixel.
std::string DescribeFragment(const TracedFragment& fragment, size_t before, size_t total) {
  std::string text = fragment.count == 1 ? fmt::format(", fragment {} of {}", before + 1, total)
                                         : fmt::format(", fragments {}..{} of {} with their steps mixed",
                                                       before + 1, before + fragment.count, total);
  const TraceCell& first = fragment.cells.front();
  std::vector<std::string> ids;
  auto word = first.extra_ids.begin();
  if (first.site->extra_ids.view) ids.push_back(fmt::format("view {}", *word++));
  if (first.site->extra_ids.sample) ids.push_back(fmt::format("sample {}", *word++));
  return ids.empty() ? text : fmt::format("{} ({})", text, Join(ids, ", "));
}

}  // namespace

TraceTable::TraceTable(Output& out, const Definitions& definitions)
    : out_(out), definitions_(definitions), code_(definitions) {
  for (const auto& site : definitions.sites()) {
    const Step* step = site->step();
    if (step == nullptr) continue;
    Widths& widths = widths_[site->shader];
    Widen(widths.place, PlaceIfAny(*site));
    Widen(widths.instruction, step->instruction);
    Widen(widths.type, step->type);
  }
}

void TraceTable::Add(const client::TracedStep& step) {
  const Invocation invocation{step.section.origin.dispatch, step.section.stage, step.section.grid,
                              step.invocation};
  if (!HaveSameCommand(invocation, invocation_) || invocation.key != invocation_.key) EndInvocation();
  invocation_ = invocation;
  TraceCell cell{.site = &step.site, .extra_ids = {step.extra_ids.begin(), step.extra_ids.end()}};
  cell.extra_ids.insert(cell.extra_ids.end(), step.fragment_fields.rbegin(), step.fragment_fields.rend());
  if (!step.site.step()->type.empty()) {
    step.site.format.AppendMessage(cell.value, step.arguments);
    cell.value = Printable(cell.value.erase(0, step.site.step()->Opening().size()));
  }
  if (step.site.step()->block && !step.arguments.empty()) cell.previous_block = step.arguments[0];
  cells_.push_back(std::move(cell));
}

void TraceTable::Flush() {
  EndInvocation();
  PrintTable();
}

void TraceTable::EndInvocation() {
  if (cells_.empty()) return;
  if (invocation_.stage != Stage::kFragment) return AddColumn(std::exchange(cells_, {}), "");
  std::vector<TracedFragment> fragments = code_.SplitFragments(std::exchange(cells_, {}));
  size_t total = 0;
  for (const TracedFragment& fragment : fragments) total += fragment.count;
  size_t before = 0;
  for (TracedFragment& fragment : fragments) {
    std::string which = total == 1 ? "" : DescribeFragment(fragment, before, total);
    AddColumn(std::move(fragment.cells), std::move(which));
    before += fragment.count;
  }
}

void TraceTable::AddColumn(std::vector<TraceCell> cells, std::string fragment) {
  const bool may_join = !columns_.empty() && columns_.size() < kMaxColumns && fragment.empty() &&
                        columns_[0].fragment.empty() && HaveSameCommand(columns_[0].invocation, invocation_);
  if (!may_join) PrintTable();
  Column column{invocation_, std::move(cells), std::move(fragment)};
  column.width = TitleOf(invocation_).size();
  for (const TraceCell& cell : column.cells) Widen(column.width, cell.value);
  columns_.push_back(std::move(column));
}

// Rows are ordered as a GPU would run them: the invocations that are furthest behind in the code go next. So
// invocations part at a branch, and meet again after it.
void TraceTable::PrintTable() {
  if (columns_.empty()) return;
  PrintHeading();
  for (Column& column : columns_) LookAhead(column);
  while (true) {
    const auto behind = std::ranges::min_element(columns_, {}, [](const Column& column) {
      return std::pair<bool, const std::vector<SiteId>&>(column.stack.empty(), column.stack);
    });
    if (behind->stack.empty()) break;
    PrintRow(std::vector(behind->stack));
  }
  columns_.clear();
}

void TraceTable::LookAhead(Column& column) const {
  if (column.next == column.cells.size()) return column.stack.clear();
  const auto function_of = [&](SiteId site) { return code_.FunctionOf(site); };
  const SiteId next = column.cells[column.next].site->id;
  column.stack.erase(std::ranges::find(column.stack, function_of(next), function_of), column.stack.end());
  column.stack.push_back(next);
}

void TraceTable::PrintHeading() {
  if (!is_first_table_) PrintLine("");
  is_first_table_ = false;
  shown_line_ = {};
  const Site& first = *columns_[0].cells[0].site;
  const Shader& shader = definitions_.shader(first.shader);
  const Invocation& invocation = columns_[0].invocation;
  const std::string what = fmt::format("{} shader {}", kStageNames[shader.stage], Printable(shader.entry));
  if (columns_.size() == 1) return PrintLine(Describe(invocation) + columns_[0].fragment + ": " + what);

  PrintLine(
      fmt::format("dispatch {}: {}", invocation.dispatch ? std::to_string(*invocation.dispatch) : "?", what));
  std::string line(Lead(first, "", "").size(), ' ');
  for (const Column& column : columns_)
    line += fmt::format("{:{}}  ", TitleOf(column.invocation), column.width);
  PrintLine(line);
}

void TraceTable::PrintRow(const std::vector<SiteId>& stack) {
  const Site& site = definitions_.site(stack.back());
  const Step& step = *site.step();
  if (!step.code.empty() && site.source != shown_line_) {
    shown_line_ = site.source;
    PrintLine(Lead(site, "// " + step.code, ""));
  }

  std::string line = Lead(site, step.instruction, step.type);
  for (Column& column : columns_) {
    std::string_view value;
    if (column.stack == stack) {
      value = column.cells[column.next].value;
      ++column.next;
      if (value.empty() && columns_.size() > 1) value = "*";
      LookAhead(column);
    }
    line += fmt::format("{:{}}  ", value, column.width);
  }
  PrintLine(line);
}

std::string TraceTable::Lead(const Site& site, std::string_view instruction, std::string_view type) const {
  const Widths& widths = widths_.at(site.shader);
  std::string lead = PlaceIfAny(site);
  const auto add = [&](size_t column, std::string_view text) {
    lead.resize(std::max(lead.size(), column) + 2, ' ');
    AppendPrintable(lead, text);
  };
  add(widths.place, instruction);
  add(widths.place + 2 + widths.instruction, type);
  add(widths.place + 2 + widths.instruction + 2 + widths.type, "");
  return lead;
}

void TraceTable::PrintLine(std::string_view line) {
  out_.text().append(line.substr(0, line.find_last_not_of(' ') + 1)).push_back('\n');
  out_.FlushIfFull();
}

}  // namespace shaderlog::cli
