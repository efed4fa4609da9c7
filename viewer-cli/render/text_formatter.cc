// The two formats for people, "text" and "message". Each record is one line, with control characters escaped.
// The exception is a fatal record on a terminal.

#include <algorithm>
#include <charconv>
#include <utility>

#include "lib/base/columns.h"
#include "viewer-cli/render/phrase.h"
#include "viewer-cli/render/record_formatter.h"
#include "viewer-cli/render/terminal.h"

namespace shaderlog::cli {
namespace {

constexpr size_t kColumnGap = 2;
// How much text is put together before it is appended.
constexpr size_t kLinesBytes = 8 << 10;
// A longer name pushes its own lines out, and no others.
constexpr size_t kMaxPipelineWidth = 32;

// Appends a message such as a panic and its backtrace. Its later lines are indented, so that none can pass
// for a record.
void AppendOnOwnLines(std::string& out, std::string_view message, std::string_view tint) {
  std::vector<std::string> lines;
  for (const std::string_view line : Split(Trim(message, "\r\n"), '\n')) lines.push_back(Printable(line));
  // A pager ends a colour with its line.
  out += Join(lines, fmt::format("{}\n    {}", tint.empty() ? "" : kNormal, tint));
}

// Appends a record's message and ends the line.
void AppendMessage(std::string& out, const Record& record, const RecordStyle& style) {
  const std::string_view tint = style.colour ? ColourOf(record.site.level) : "";
  if (!tint.empty()) out += tint;
  std::string_view message = record.message();
  if (message.ends_with('\n')) message.remove_suffix(1);
  if (record.writer.is_plain() || IsPlain(message)) {
    out += message;
  } else if (style.for_terminal && record.site.level == Level::kFatal) {
    AppendOnOwnLines(out, message, tint);
  } else {
    AppendPrintable(out, Trim(message, "\r\n"));
  }
  if (!tint.empty()) out += kNormal;
  out += '\n';
}

// Writes lines such as "dispatch 5  thread 7  wg 1,0,0  a.comp:11  MESSAGE". The head of a line is the part
// before the message. For a terminal, it has the frame and the pipeline's name too.
class TextFormatter : public RecordFormatter {
 public:
  explicit TextFormatter(const RecordStyle& style) : style_(style) {}

  void ExpectRun(const Run& run) override {
    if (run.counters.dispatches != 0) Lead(run.id, {.dispatch = run.counters.dispatches - 1});
    if (run.counters.frames != 0) Lead(run.id, {.frame = run.counters.frames - 1});
  }

  void ExpectSites(const Definitions& definitions, std::span<const Site> sites) override {
    // A site with a long path widens the column only once it has a record to show.
    constexpr size_t kWidestGuess = 32;
    for (const Site& site : sites) {
      const size_t width = WidthOf(Printable(PlaceOf(site)));
      if (width <= kWidestGuess) layout_.place_width = std::max(layout_.place_width, width);
      GuessIdsWidth(definitions.shader(site.shader).stage, site);
    }
  }

  void BeginBatch(const BatchSource& source) override {
    run_ = source.run;
    if (!layout_.first_run) layout_.first_run = run_;
    layout_.has_had_second_run |= run_ != layout_.first_run;
    for (const Section& section : source.batch.sections) MakeRoomFor(section);

    places_.clear();
    for (const ValueTable& table : source.batch.tables) {
      places_.push_back(Printable(PlaceOf(source.definitions.site(table.site))));
      layout_.place_width = std::max(layout_.place_width, WidthOf(places_.back()));
    }
    for (std::string& place : places_) {
      place = fmt::format("{:{}}{}{:{}}{}", "", kColumnGap, place, "",
                          layout_.place_width - WidthOf(place) + kColumnGap, style_.colour ? kNormal : "");
    }
  }

  void BeginSection(const Section& section) override {
    head_ = style_.colour ? kDim : "";
    head_ += Lead(run_, section.origin).text();
    head_ += PipelineColumn(section.origin);
    ids_start_ = head_.size();
    neighbours_ = {};
  }

  void Append(std::string& out, const Record& record) override {
    AppendLine(out, record, UpdateHead(record));
  }

  // Lines that need no escapes and no colour are put together in `lines_`, with no checks on the way.
  void AppendRows(std::string& out, RecordReader& reader, const Section& section, Row begin,
                  Row end) override {
    size_t size = 0;
    const auto flush = [&] { out.append(lines_.data(), std::exchange(size, 0)); };
    for (Row row = begin; row < end; ++row) {
      const Record record = reader.Read(section, row);
      const char step = UpdateHead(record);
      if (style_.colour || !record.writer.is_plain()) {
        flush();
        AppendLine(out, record, step);
        continue;
      }
      const size_t room = head_.size() + record.writer.max_bytes();
      if (size + room > lines_.size()) {
        flush();
        lines_.resize(std::max(lines_.size(), room + kLinesBytes));
      }
      char* line = &lines_[size];
      char* message = std::ranges::copy(head_, line).out;
      line[last_digit_] = static_cast<char>(head_[last_digit_] + step);
      size = record.writer.WriteLine(message, record.arguments()) - lines_.data();
    }
    flush();
  }

 private:
  void AppendLine(std::string& out, const Record& record, char step) const {
    const size_t line = out.size();
    out += head_;
    out[line + last_digit_] = static_cast<char>(head_[last_digit_] + step);
    AppendMessage(out, record, style_);
  }

  // Makes the head the record's, but for the last digit of its thread. Returns what that digit must gain.
  // Most lines then leave the head as it is, and text that has just changed is slow to copy.
  char UpdateHead(const Record& record) {
    uint64_t step = record.invocation - neighbours_.first;
    if (step >= neighbours_.count || record.site.extra_ids != ExtraIds{}) {
      WriteIdsToHead(record);
      step = 0;
    } else if (step + head_[last_digit_] > '9') {
      neighbours_ = {record.invocation, neighbours_.count - step};
      if (!RenumberHead(record.invocation)) WriteIdsToHead(record);
      step = 0;
    }
    if (record.table != head_table_) {
      head_table_ = record.table;
      head_.resize(ids_end_);
      head_ += places_[record.table];
    }
    return static_cast<char>(step);
  }

  void WriteIdsToHead(const Record& record) {
    const InvocationIds ids = record.ids();
    Phrase phrase = Describe(ids);
    AddExtraIds(phrase, record);
    if (style_.for_terminal) AddFragmentFields(phrase, record);
    phrase.Align(layout_.ids_width);
    head_.resize(ids_start_);
    head_ += phrase.text();
    ids_end_ = head_.size();
    head_table_.reset();
    const bool has_neighbours = ids.local && record.site.extra_ids == ExtraIds{};
    neighbours_ = {record.invocation,
                   has_neighbours ? record.section.grid.group_size[0] - (*ids.local)[0] : 0};
    last_digit_ = has_neighbours ? head_.find(' ', ids_start_ + sizeof "thread") - 1 : 0;
  }

  // Overwrites only the head's thread number, with one that is no less. Returns false if it has no room.
  bool RenumberHead(uint64_t thread) {
    char* ids = &head_[ids_start_];
    const auto [end, error] = std::to_chars(ids + sizeof "thread", ids + layout_.thread_width, thread);
    last_digit_ = end - 1 - head_.data();
    return error == std::errc();
  }

  // Graphics stages have no grid to go by, so this allows for ids of common sizes.
  void GuessIdsWidth(Stage stage, const Site& site) {
    if (IsKeyedByThread(stage)) return;
    const uint64_t key = stage == Stage::kFragment ? PairKey(9999, 9999) : PairKey(99, 9);
    Phrase ids = Describe(ExpandKey(stage, {}, key));
    if (site.extra_ids.view) ids << " view 0";
    if (site.extra_ids.sample) ids << " sample 0";
    if (site.extra_ids.tess_coord) ids << " at 0.5,0.5,0.5";
    if (style_.for_terminal && site.fragment.depth) ids << " depth 0.12345678";
    if (style_.for_terminal && site.fragment.primitive) ids << " prim 0";
    ids.Align(layout_.ids_width);
  }

  // Widens the columns for the last invocation of the section's grid.
  void MakeRoomFor(const Section& section) {
    Lead(run_, section.origin);
    PipelineColumn(section.origin);
    const Grid& grid = section.grid;
    if (!grid.IsKnown()) return;
    const uint64_t threads = grid.width() * grid.height() * grid.groups[2] * grid.group_size[2];
    Describe(ExpandKey(section.stage, grid, threads - 1)).Align(layout_.ids_width);
  }

  // Returns the start of a line, such as "run 3  dispatch 5  ", and widens its columns to fit.
  Phrase Lead(RunId run, const Origin& origin) {
    Phrase phrase;
    if (style_.run_column == RunColumn::kAlways ||
        (style_.run_column == RunColumn::kFromSecondRun && layout_.has_had_second_run)) {
      phrase << "run " << static_cast<uint64_t>(run) << "  ";
      phrase.Align(layout_.run_width);
    }
    if (style_.for_terminal && (origin.frame || layout_.frame_width != 0))
      phrase << "frame " << Aligned(origin.frame, layout_.frame_width) << "  ";
    phrase << "dispatch " << Aligned(origin.dispatch, layout_.dispatch_width) << "  ";
    return phrase;
  }

  static Phrase Aligned(std::optional<uint64_t> number, size_t& width) {
    Phrase phrase;
    if (number) {
      phrase << *number;
    } else {
      phrase << "?";
    }
    phrase.Align(width);
    return phrase;
  }

  // Returns the pipeline's name and the gap after it, and widens its column to fit. There is no such column
  // until a pipeline has a name.
  std::string PipelineColumn(const Origin& origin) {
    if (!style_.for_terminal) return "";
    std::string name = Printable(origin.context->pipeline);
    const size_t width = std::min(DisplayWidth(name), kMaxPipelineWidth);
    layout_.pipeline_width = std::max(layout_.pipeline_width, width);
    if (layout_.pipeline_width != 0) name.append(layout_.pipeline_width - width + kColumnGap, ' ');
    return name;
  }

  Phrase Describe(const InvocationIds& ids) {
    Phrase phrase;
    if (ids.vertex && ids.instance) {
      phrase << "vertex " << *ids.vertex << " instance " << *ids.instance;
    } else if (ids.thread) {
      phrase << "thread " << *ids.thread;
      phrase.Align(layout_.thread_width);
      if (ids.workgroup) {
        phrase << "  wg " << *ids.workgroup;
      } else if (ids.global) {
        phrase << "  global " << *ids.global;
      }
    } else if (ids.pixel) {
      phrase << "pixel " << (*ids.pixel)[0] << "," << (*ids.pixel)[1];
    } else if (ids.primitive) {
      phrase << "primitive " << *ids.primitive;
      if (ids.invocation) phrase << " invocation " << *ids.invocation;
    } else {
      phrase << "-";
    }
    return phrase;
  }

  static void AddExtraIds(Phrase& phrase, const Record& record) {
    if (const auto view = record.view()) phrase << " view " << *view;
    if (const auto sample = record.sample()) phrase << " sample " << *sample;
    if (const auto at = record.tess_coord())
      phrase << " at " << (*at)[0] << "," << (*at)[1] << "," << (*at)[2];
  }

  // The depth has all its digits, since the last ones decide between surfaces that are close.
  static void AddFragmentFields(Phrase& phrase, const Record& record) {
    if (const auto depth = record.depth()) phrase << " depth " << *depth;
    if (const auto word = record.site.primitive_word()) phrase << " prim " << record.words[*word];
  }

  RecordStyle style_;
  RunId run_{};
  std::vector<std::string> places_;  // By table, with the gaps around them.
  std::string head_;                 // The latest line, up to its message.
  std::string lines_;
  size_t ids_start_ = 0, ids_end_ = 0;
  size_t last_digit_ = 0;             // Where the head's thread number ends, if it has neighbours.
  std::optional<size_t> head_table_;  // Whose place the head ends with.
  struct {
    uint64_t first = 0, count = 0;
  } neighbours_;  // The threads from the head's own to the end of its workgroup's row.
};

class MessageFormatter : public RecordFormatter {
 public:
  explicit MessageFormatter(const RecordStyle& style) : style_(style) {}

  void Append(std::string& out, const Record& record) override { AppendMessage(out, record, style_); }

 private:
  RecordStyle style_;
};

}  // namespace

std::unique_ptr<RecordFormatter> MakeTextFormatter(const RecordStyle& style) {
  return std::make_unique<TextFormatter>(style);
}

std::unique_ptr<RecordFormatter> MakeMessageFormatter(const RecordStyle& style) {
  return std::make_unique<MessageFormatter>(style);
}

}  // namespace shaderlog::cli
