#include "viewer-cli/dap/breakpoints.h"

#include <algorithm>

#include "lib/base/text.h"

namespace shaderlog::cli::dap {
namespace {

constexpr size_t kMaxBreakpointsOfRequest = 1000;

// A logpoint's text, with expressions in braces.
class LogMessage {
 public:
  explicit LogMessage(std::string_view text) {
    for (size_t open = text.find('{'); open != std::string_view::npos; open = text.find('{')) {
      const size_t close = text.find('}', open);
      if (close == std::string_view::npos) Fail("a '{{' in the message isn't closed");
      parts_.push_back(
          {std::string(text.substr(0, open)), Expression::Parse(text.substr(open + 1, close - open - 1))});
      text.remove_prefix(close + 1);
    }
    end_ = text;
  }

  std::string In(const debugger::Frame& frame) const {
    std::string text;
    for (const Part& part : parts_) {
      text += part.before;
      try {
        text += Evaluate(frame, part.expression, "").Text();
      } catch (const Error& error) {
        text += fmt::format("<{}>", error.what());
      }
    }
    return text + end_;
  }

 private:
  struct Part {
    std::string before;
    Expression expression;
  };

  std::vector<Part> parts_;
  std::string end_;
};

}  // namespace

Json Breakpoints::ExceptionFilters() {
  return Json::array(
      {{{"filter", "findings"},
        {"label", "Findings"},
        {"description", "What the launch's checks found: an access out of bounds, a NaN or a race"},
        {"default", true}},
       {{"filter", "panics"},
        {"label", "Panics"},
        {"description", "A fatal message, such as a panic or a failed assertion"},
        {"default", true}}});
}

Json Breakpoints::SetInSource(const Arguments& arguments) {
  if (!arguments.Has("source")) Fail("'source' is missing");
  const Json source = arguments.Object("source").json();
  if (arguments.Has("breakpoints")) return Replace(Kind::kLine, source, arguments.Objects("breakpoints"));
  // The protocol's older form.
  std::vector<Json> lines;
  for (const Json& line : arguments.Get("lines")) lines.push_back({{"line", line}});
  return Replace(Kind::kLine, source, std::vector<Arguments>(lines.begin(), lines.end()));
}

Json Breakpoints::SetOnFunctions(const Arguments& arguments) {
  return Replace(Kind::kFunction, {}, arguments.Objects("breakpoints"));
}

Json Breakpoints::SetOnData(const Arguments& arguments) {
  return Replace(Kind::kData, {}, arguments.Objects("breakpoints"));
}

Json Breakpoints::SetOnExceptions(const Arguments& arguments) {
  const std::vector<std::string> filters = arguments.Texts("filters");
  stops_at_findings_ = std::ranges::count(filters, "findings") != 0;
  stops_at_panics_ = std::ranges::count(filters, "panics") != 0;
  ApplyExceptionFilters();
  Json results = Json::array();
  for (const std::string& filter : filters) {
    const bool is_known = filter == "findings" || filter == "panics";
    results.push_back({{"verified", is_known}});
    if (!is_known) results.back()["message"] = "the filters are 'findings' and 'panics'";
  }
  return {{"breakpoints", results}};
}

void Breakpoints::ApplyExceptionFilters() {
  if (!target_) return;
  target_->session.stops_at_findings = stops_at_findings_;
  target_->session.stops_at_panics = stops_at_panics_;
}

void Breakpoints::Bind(const Target& target) {
  target_.emplace(target);
  ApplyExceptionFilters();
  for (auto& [key, entries] : groups_) {
    for (Entry& entry : entries)
      editor_.Notify("breakpoint", {{"reason", "changed"}, {"breakpoint", Set(entry)}});
  }
}

Breakpoints::Hit Breakpoints::HitOf(int number) const {
  constexpr std::array<std::string_view, 3> kReasons{"breakpoint", "function breakpoint", "data breakpoint"};
  for (const auto& [key, entries] : groups_) {
    for (const Entry& entry : entries) {
      if (std::ranges::count(entry.numbers, number) != 0)
        return {entry.id, kReasons[static_cast<size_t>(entry.kind)]};
    }
  }
  Fail("breakpoint {} isn't the editor's", number);
}

Json Breakpoints::Replace(Kind kind, const Json& source, const std::vector<Arguments>& wanted) {
  if (wanted.size() > kMaxBreakpointsOfRequest)
    Fail("{} are over the limit of {}", Counted(wanted.size(), "breakpoint"),
         Grouped(kMaxBreakpointsOfRequest));
  const Arguments file(source);
  const int32_t reference = file.Integer("sourceReference", 0);
  std::vector<Entry>& entries =
      groups_[{kind, reference > 0 ? std::to_string(reference) : file.Text("path", file.Text("name", ""))}];
  for (const Entry& old : std::exchange(entries, {})) {
    for (const int number : old.numbers) {
      if (target_) target_->session.Delete(number);
    }
  }
  Json results = Json::array();
  for (const Arguments& one : wanted) {
    entries.push_back({++last_id_, kind, source, one.json()});
    results.push_back(Set(entries.back()));
  }
  return {{"breakpoints", results}};
}

Json Breakpoints::Set(Entry& entry) {
  Json result{{"id", entry.id}, {"verified", false}};
  try {
    if (entry.kind == Kind::kLine) {
      result["source"] = entry.source;
      result["line"] = Arguments(entry.wanted).Integer("line");
    }
    if (!target_) {
      result.update({{"reason", "pending"}, {"message", "there is no trace yet"}});
      return result;
    }
    if (const uint32_t line = Add(entry, *target_); line != 0) result["line"] = editor_.LineToEditor(line);
    result["verified"] = true;
  } catch (const Error& error) {
    result.update({{"reason", "failed"}, {"message", Printable(error.what())}});
  }
  return result;
}

uint32_t Breakpoints::Add(Entry& entry, const Target& target) {
  const Arguments wanted(entry.wanted);
  const std::string condition = wanted.Text("condition", "");
  if (!wanted.Text("hitCondition", "").empty()) Fail("hit counts aren't supported; use a condition");
  if (entry.kind != Kind::kLine) {
    entry.numbers = {entry.kind == Kind::kData
                         ? target.session.AddWatchpoint(wanted.Text("dataId"), condition).number
                         : target.session.AddBreakpoint(wanted.Text("name"), condition).number};
    return 0;
  }
  std::function<void(const debugger::Frame&)> log;
  if (const std::string text = wanted.Text("logMessage", ""); !text.empty()) {
    log = [message = LogMessage(text), &output = target.output](const debugger::Frame& frame) {
      output.Log(message.In(frame));
    };
  }
  const int64_t asked = editor_.LineFromEditor(wanted.Integer("line"));
  if (asked < 1) Fail("there is no such line");
  uint32_t line = 0;
  std::string problem;
  for (const Sources::Place& place :
       target.sources.PlacesOf(Arguments(entry.source), static_cast<uint32_t>(asked))) {
    try {
      debugger::Breakpoint& added = target.session.AddBreakpoint(place.text, condition);
      added.log = log;
      entry.numbers.push_back(added.number);
      line = std::max(added.line, place.line);
    } catch (const Error& error) {
      problem = error.what();
    }
  }
  if (entry.numbers.empty()) Fail("{}", problem);
  return line;
}

}  // namespace shaderlog::cli::dap
