#include "viewer-cli/debugger/source_rows.h"

#include "lib/debugger/effects.h"
#include "viewer-cli/debugger/describe.h"
#include "viewer-cli/render/terminal.h"

namespace shaderlog::cli {
namespace {

using debugger::CallId;
using debugger::Effect;
using debugger::Frame;

class RowMaker {
 public:
  RowMaker(const debugger::Replay& replay, const std::function<void(const SourceRow&)>& visit)
      : replay_(replay), visit_(visit), messages_(replay.messages()) {}

  // Ends the calls that the statement is outside of, and begins the one that it is the first of.
  void FollowCalls(size_t statement) {
    const CallId call = replay_.CallOf(statement);
    for (; !replay_.IsWithin(call, current_); current_ = replay_.calls()[current_].caller) {
      const Frame last = Frame::At(replay_, replay_.calls()[current_].end - 1);
      if (last.call() != current_) continue;  // It has no lines.
      const std::optional<debugger::Value> result = ResultOf(replay_, current_);
      if (result)
        visit_({.kind = SourceRow::Kind::kReturn,
                .frame = last,
                .items = {ItemOf(last.FunctionName() + "()", *result)}});
    }
    if (call == current_) return;
    current_ = call;
    const Frame frame = Frame::At(replay_, replay_.statements()[statement].begin);
    visit_({.kind = SourceRow::Kind::kCall, .frame = frame, .items = {{"", DescribeCall(frame, " = ")}}});
  }

  void AddStatement(size_t index) {
    const debugger::Statement& statement = replay_.statements()[index];
    SourceRow row{SourceRow::Kind::kStatement, Frame::At(replay_, statement.begin), statement.resumes,
                  replay_.rounds()[statement.round].number};
    for (const Effect& effect : EffectsOf(replay_, index)) {
      if (effect.kind == Effect::Kind::kAtomic) {
        row.items.push_back({"", fmt::format("{} was {}", effect.value.name(), effect.value.Text())});
      } else {
        row.items.push_back(ItemOf(effect.value.name(), effect.value));
      }
    }
    if (!row.resumes || !row.items.empty() || row.round != 0) visit_(row);
  }

  void AddMessages(size_t statement, bool are_shown) {
    for (; !messages_.empty() && messages_.front().moment < replay_.EndOf(statement);
         messages_ = messages_.subspan(1)) {
      const debugger::Message& message = *messages_.front().message;
      if (!are_shown) continue;
      visit_({.kind = SourceRow::Kind::kMessage,
              .frame = Frame::At(replay_, std::max(messages_.front().moment, replay_.start())),
              .items = {{"", DescribeMessage(message), ColourOf(message.site->level)}}});
    }
  }

 private:
  SourceRow::Item ItemOf(std::string name, const debugger::Value& value) {
    constexpr size_t kShownScalars = 64;
    SourceRow::Item item{std::move(name), value.Text(kShownScalars)};
    if (has_had_nan_ || item.text.find("nan") == std::string::npos || !value.HasNan()) return item;
    has_had_nan_ = true;
    item.colour = kBoldRed;
    return item;
  }

  const debugger::Replay& replay_;
  const std::function<void(const SourceRow&)>& visit_;
  std::span<const debugger::PlacedMessage> messages_;  // Those that are still to come.
  CallId current_ = 0;
  bool has_had_nan_ = false;
};

}  // namespace

void ForEachSourceRow(const debugger::Recording& recording, debugger::ThreadIndex thread,
                      const debugger::StatementFilter& filter,
                      const std::function<void(const SourceRow&)>& visit) {
  const debugger::Replay& replay = recording.ReplayOf(thread);
  RowMaker rows(replay, visit);
  for (size_t statement = 0; statement < replay.statements().size(); ++statement) {
    const bool passes = filter.Passes(replay, statement);
    if (filter.passes_all()) rows.FollowCalls(statement);
    if (passes) rows.AddStatement(statement);
    rows.AddMessages(statement, passes);
  }
  const bool is_cut_short = replay.ending() == debugger::Replay::Ending::kCutShort;
  if (is_cut_short || (filter.passes_all() && replay.ending() != debugger::Replay::Ending::kReturned)) {
    visit({.kind = SourceRow::Kind::kEnd,
           .frame = Frame::At(replay, replay.end()),
           .items = {{"", recording.DescribeEnding(thread), is_cut_short ? kYellow : ""}}});
  }
}

}  // namespace shaderlog::cli
