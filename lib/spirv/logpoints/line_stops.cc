#include "lib/spirv/logpoints/line_stops.h"

#include <algorithm>
#include <set>

#include "lib/filter/names.h"

namespace shaderlog::spirv {
namespace {

using Block = ControlFlow::Block;

// Returns the outermost frame of a position that is in the statement.
std::optional<Position> FrameIn(const SourceMap& map, const Position& position, const CodeLine& line) {
  std::optional<Position> found;
  for (const Position& frame : map.FramesOf(position)) {
    if (frame.file == line.file && line.statement.Contains(frame.line)) found = frame;
  }
  return found;
}

// The code of one copy of a line. A function that is inlined twice has two.
class LineCopy {
 public:
  // `own` are the instructions of the line, and of the calls that were inlined into it.
  LineCopy(const SourceMap& map, const MappedFunction& function, const CodeLine& line,
           const std::vector<size_t>& own)
      : function_(function), blocks_(function.flow.blocks()), parts_(blocks_.size()) {
    position_ = *FrameIn(map, function.positions[own.front()], line);
    position_.line = static_cast<uint32_t>(line.statement.last);
    // Without both, other lines in between may be a part of the statement, or of a call in it.
    const bool knows_statements = position_.scope != 0 && !map.OutlineOf(line.file).empty();
    std::vector<size_t> code;
    std::ranges::set_union(function.code, own, std::back_inserter(code));
    for (const size_t at : code) {
      BlockPart& part = parts_[function.flow.BlockOf(at)];
      const bool is_own = std::ranges::binary_search(own, at);
      if (!part.first_code) part.first_code = at;
      if (is_own && (part.stretches.empty() || (knows_statements && !part.ends_in_line)))
        part.stretches.emplace_back();
      if (is_own) part.stretches.back().push_back(at);
      part.has_other_code |= !is_own;
      part.ends_in_line = is_own;
    }
    code_ = OfOwnFrame(own);
  }

  void AddStopsAfterEachStretch(std::vector<Stop>& stops) const {
    for (const BlockPart& part : parts_) {
      for (const std::vector<size_t>& stretch : part.stretches)
        stops.push_back({PointAfter(stretch), OfOwnFrame(stretch)});
    }
  }

  void AddStopsOnLeaving(std::vector<Stop>& stops) {
    for (size_t block = 0; block < blocks_.size(); ++block) {
      if (blocks_[block].is_reachable && !parts_[block].is_done) Visit(block);
    }
    for (const ProgramPoint& point : points_) stops.push_back({point, code_});
  }

 private:
  // What a block has of the line.
  struct BlockPart {
    std::vector<std::vector<size_t>> stretches;
    std::optional<size_t> first_code;  // Of any line.
    bool has_other_code = false;
    bool ends_in_line = false;
    bool is_entered_in_line = false;  // The blocks before it have left the stop to this one.
    bool is_done = false;

    bool starts_in_line() const { return !stretches.empty() && stretches.front().front() == first_code; }
  };

  std::vector<size_t> OfOwnFrame(std::vector<size_t> code) const {
    std::erase_if(code,
                  [&](size_t at) { return function_.positions[at].inlined_at != position_.inlined_at; });
    return code;
  }

  ProgramPoint PointAfter(const std::vector<size_t>& stretch) const {
    const Block& block = blocks_[function_.flow.BlockOf(stretch.back())];
    return {&function_, std::clamp(stretch.back() + 1, block.body, block.tail), position_};
  }

  // Code with no line may come first, such as the DebugValues of phis.
  ProgramPoint PointAtStart(size_t block) const {
    return {&function_,
            std::clamp(parts_[block].first_code.value_or(blocks_[block].tail), blocks_[block].body,
                       blocks_[block].tail),
            position_};
  }

  void Visit(size_t block) {
    const BlockPart& part = parts_[block];
    const bool passes_through =
        !part.first_code && (part.is_entered_in_line || blocks_[block].continue_target);
    const bool goes_on =
        (part.ends_in_line || passes_through) && (LeaveToMerge(block) || LeaveToSuccessor(block));
    if (part.is_entered_in_line && !part.starts_in_line() && !(passes_through && goes_on))
      points_.push_back(PointAtStart(block));
    for (const std::vector<size_t>& stretch : part.stretches) {
      if (!goes_on || &stretch != &part.stretches.back()) points_.push_back(PointAfter(stretch));
    }
  }

  // Succeeds if the line goes on in the next block that has any code.
  bool LeaveToSuccessor(size_t block) {
    std::optional<size_t> next = SoleSuccessor(block);
    for (size_t steps = 0; steps < blocks_.size() && next; ++steps) {
      if (parts_[*next].first_code) return parts_[*next].starts_in_line();
      next = IsLoopGuard(*next) ? blocks_[*next].merge : SoleSuccessor(*next);
    }
    return false;
  }

  std::optional<size_t> SoleSuccessor(size_t block) const {
    const std::vector<size_t>& successors = blocks_[block].successors;
    return successors.size() == 1 ? std::optional(successors.front()) : std::nullopt;
  }

  // WGSL's compilers follow a loop's header with a test that ends the loop after 2^64 rounds.
  bool IsLoopGuard(size_t block) const {
    const Block& guard = blocks_[block];
    if (guard.predecessors.size() != 1 || !guard.merge || !blocks_[guard.predecessors[0]].continue_target)
      return false;
    return std::ranges::is_permutation(guard.successors,
                                       std::array{*guard.merge, *blocks_[guard.predecessors[0]].merge});
  }

  // Succeeds if the block heads a branch or a loop that lies wholly on the line, as with `a && b` or `if (a)
  // b = c;`. The stop then goes to its merge block, and to each way out, such as a `return`.
  bool LeaveToMerge(size_t header) {
    if (!blocks_[header].merge) return false;
    const size_t merge = *blocks_[header].merge;
    const std::set<size_t> inside = ConstructOf(header);
    const auto is_outside = [&](size_t block) { return block != header && !inside.contains(block); };
    const auto leaves = [&](size_t block) { return block != merge && is_outside(block); };
    std::vector<size_t> exits;
    for (const size_t block : inside) {
      const std::vector<size_t>& successors = blocks_[block].successors;
      if (parts_[block].has_other_code || (successors.size() > 1 && std::ranges::any_of(successors, leaves)))
        return false;
      if (std::ranges::all_of(successors, leaves)) exits.push_back(block);
    }
    if (std::ranges::none_of(inside, [&](size_t block) { return parts_[block].ends_in_line; }) ||
        std::ranges::any_of(blocks_[header].successors, leaves) ||
        std::ranges::any_of(blocks_[merge].predecessors, is_outside))
      return false;
    for (const size_t block : inside) parts_[block].is_done = true;
    for (const size_t block : exits) points_.push_back({&function_, blocks_[block].tail, position_});
    parts_[merge].is_entered_in_line = true;
    return true;
  }

  // Returns the blocks between a header and its merge block.
  std::set<size_t> ConstructOf(size_t header) const {
    std::set<size_t> ends{header, *blocks_[header].merge};
    for (const Block& outer : std::span(blocks_).first(header)) {
      if (outer.merge) ends.insert(*outer.merge);
      if (outer.continue_target) ends.insert(*outer.continue_target);
    }
    std::set<size_t> inside;
    for (std::vector<size_t> pending = blocks_[header].successors; !pending.empty();) {
      const size_t block = pending.back();
      pending.pop_back();
      if (block > header && !ends.contains(block) && inside.insert(block).second)
        std::ranges::copy(blocks_[block].successors, std::back_inserter(pending));
    }
    return inside;
  }

  const MappedFunction& function_;
  const std::vector<Block>& blocks_;
  std::vector<BlockPart> parts_;  // By block.
  Position position_;
  std::vector<size_t> code_;
  std::vector<ProgramPoint> points_;
};

std::vector<LineCopy> CopiesOf(const SourceMap& map, const MappedFunction& function, const CodeLine& line) {
  const auto by_frame = [&](const std::vector<size_t>& instructions) {
    std::map<Id, std::vector<size_t>> own;
    for (const size_t at : instructions) {
      if (const std::optional<Position> frame = FrameIn(map, function.positions[at], line))
        own[frame->inlined_at].push_back(at);
    }
    return own;
  };
  std::map<Id, std::vector<size_t>> own = by_frame(function.code);
  own.merge(by_frame(function.bare_terminators));
  std::vector<LineCopy> copies;
  for (const auto& [frame, instructions] : own) copies.emplace_back(map, function, line, instructions);
  return copies;
}

// The lines of one file that have code in one function of the module.
using LinesByFunction = std::map<const MappedFunction*, std::set<uint32_t>>;

std::map<std::string_view, LinesByFunction> LinesOfFiles(const SourceMap& map, std::string_view file) {
  std::map<std::string_view, LinesByFunction> files;
  for (const MappedFunction& function : map.functions()) {
    for (const std::vector<size_t>& instructions : {function.code, function.bare_terminators}) {
      for (const size_t at : instructions) {
        for (const Position& frame : map.FramesOf(function.positions[at]))
          files[frame.file][&function].insert(frame.line);
      }
    }
  }
  std::erase_if(files, [&](const auto& entry) { return !PathsMatch(entry.first, file); });
  return files;
}

}  // namespace

std::vector<CodeLine> FindCodeLines(const SourceMap& map, std::string_view file, uint32_t line) {
  std::vector<CodeLine> found;
  for (const auto& [name, functions] : LinesOfFiles(map, file)) {
    const SourceOutline& outline = map.OutlineOf(name);
    const Interval statement = outline.StatementAt(line);
    std::optional<uint32_t> nearest;
    for (const auto& [function, lines] : functions) {
      const auto next = lines.lower_bound(static_cast<uint32_t>(statement.first));
      if (next == lines.end()) continue;
      // The line may be in a function that the module doesn't have.
      const bool is_in_function =
          outline.empty() ? next != lines.begin() : !outline.HasEndOfFunction({line, *next - 1});
      if (statement.Contains(*next) || is_in_function) nearest = std::min(nearest.value_or(*next), *next);
    }
    if (!nearest) continue;
    found.push_back(statement.Contains(*nearest) ? CodeLine{name, line, statement}
                                                 : CodeLine{name, *nearest, outline.StatementAt(*nearest)});
  }
  return found;
}

std::vector<Stop> StopsOnLeaving(const SourceMap& map, const MappedFunction& function, const CodeLine& line) {
  std::vector<Stop> stops;
  for (LineCopy& copy : CopiesOf(map, function, line)) copy.AddStopsOnLeaving(stops);
  return stops;
}

std::vector<Stop> StopsAfterEachStretch(const SourceMap& map, const MappedFunction& function,
                                        const CodeLine& line) {
  std::vector<Stop> stops;
  for (const LineCopy& copy : CopiesOf(map, function, line)) copy.AddStopsAfterEachStretch(stops);
  return stops;
}

}  // namespace shaderlog::spirv
