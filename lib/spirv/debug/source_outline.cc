#include "lib/spirv/debug/source_outline.h"

#include <algorithm>
#include <optional>
#include <set>

#include "lib/spirv/debug/source_tokens.h"

namespace shaderlog::spirv {
namespace {

bool IsOneOf(std::string_view text, std::initializer_list<std::string_view> choices) {
  return std::ranges::find(choices, text) != choices.end();
}

bool IsAssignment(std::string_view text) {
  return IsOneOf(text, {"=", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "<<=", ">>=", "++", "--"});
}

}  // namespace

// Fills in an outline, in one pass over the tokens. A position is the index of a token.
class SourceOutline::Parser {
 public:
  Parser(SourceOutline& outline, std::vector<Token> tokens) : outline_(outline), tokens_(std::move(tokens)) {}

  void Parse() {
    FindEndsOfBodies();
    FindStatements();
    for (size_t at = 0; at < tokens_.size(); ++at) {
      const Token& token = tokens_[at];
      if (token.text == "}" && token.parent == Token::kNone) outline_.function_ends_.push_back(token.line);
      if (IsOneOf(token.text, {"for", "while", "do", "loop"}))
        outline_.loops_.push_back({token.line, At(ends_of_bodies_[at]).line});
      if (token.text == ";") declaring_in_.reset();
      if (token.text == ",") ++commas_[token.parent];
      if (IsOneOf(token.text, {"out", "inout"})) out_parameters_.insert(ArgumentAt(at));
      if (!token.is_word() || At(at - 1).text == ".") continue;
      if (IsDeclared(at)) Declare(at);
      NoteAssignment(at);
    }
  }

 private:
  // A function's name, and a place among its arguments.
  using Argument = std::pair<std::string_view, size_t>;

  // The extent of a declaration, in positions.
  struct Extent {
    size_t parent = 0, last = 0;
  };

  // Returns an empty token for a position outside the text.
  const Token& At(size_t at) const {
    static constexpr Token kOutside;
    return at < tokens_.size() ? tokens_[at] : kOutside;
  }

  // For each position, finds where the statement that goes on from there ends, with the block that it
  // controls.
  void FindEndsOfBodies() {
    ends_of_bodies_.assign(tokens_.size() + 1, tokens_.size() - 1);
    for (size_t next = tokens_.size(); next != 0; --next) {
      const Token& token = tokens_[next - 1];
      const size_t last = token.opens() ? token.partner : next - 1;
      const bool ends = token.closes() || (IsOneOf(token.text, {";", "{"}) && At(last + 1).text != "else");
      ends_of_bodies_[next - 1] = ends ? last : ends_of_bodies_[last + 1];
    }
  }

  // The head of an `if` or a loop counts as a statement of its own.
  void FindStatements() {
    bool has_ended = true;
    bool is_label = false;
    for (const Token& token : tokens_) {
      if (has_ended) outline_.statements_.push_back({token.line, token.line});
      outline_.statements_.back().last = token.line;
      const bool ends_head = token.text == ")" && IsOneOf(At(token.partner - 1).text, {"if", "for", "while"});
      if (has_ended) is_label = IsOneOf(token.text, {"case", "default"});
      const bool ends_label = is_label && token.text == ":";
      has_ended = ends_head || ends_label || IsOneOf(token.text, {";", "{", "}", "else", "do"});
    }
  }

  // A name is declared if it follows a type or a keyword such as `let`, or goes on with a list of such names.
  bool IsDeclared(size_t at) const {
    const Token& before = At(at - 1);
    const std::string_view after = At(at + 1).text;
    if (!IsOneOf(after, {"=", ";", ",", ")", "[", ":"})) return false;
    if (before.text == "mut") return At(at - 2).text != "&";
    if (before.is_word())
      return !IsOneOf(before.text, {"return", "else", "do", "case", "in", "as", "if", "while"});
    if (before.text == ",") return declaring_in_ == tokens_[at].parent && after != ")";
    return IsOneOf(before.text, {">", "]"}) && after == "=";
  }

  void Declare(size_t at) {
    const Token& token = tokens_[at];
    const bool is_global = token.parent == Token::kNone;
    const bool is_in_head = At(token.parent).text == "(";  // Of a function or a loop.
    const size_t closing = is_global ? tokens_.size() - 1 : At(token.parent).partner;
    const size_t last = is_in_head ? ends_of_bodies_[closing + 1] : closing;
    if (!is_in_head || At(token.parent - 1).text == "for") declaring_in_ = token.parent;

    // Only a `let` can shadow within one block. Any other repeat is the other side of an #if.
    const bool is_let = At(at - 1).text == "let";
    const std::optional<size_t> earlier = FindAt(at);
    if (earlier && extents_[*earlier].parent == token.parent && !is_let && At(at - 1).text != "mut") return;
    outline_.by_name_[token.text].push_back(extents_.size());
    in_scope_[token.text].push_back(extents_.size());
    extents_.push_back({token.parent, last});
    const size_t end = ends_of_bodies_[at];
    const bool is_reference = At(at + 1).text == "=" && At(at + 2).text == "&";
    outline_.declarations_.push_back({.name = token.text,
                                      .statement = outline_.StatementAt(token.line),
                                      .scope = {token.line, LastLineOfScope(last)},
                                      .is_global = is_global,
                                      .is_let = is_let && !is_reference && At(end).text == ";"});
  }

  // In `} else if (a) {`, the line's code is outside the block that ends there.
  uint32_t LastLineOfScope(size_t last) const {
    const uint32_t line = At(last).line;
    return At(last - 1).line != line && At(last + 1).line == line ? line - 1 : line;
  }

  // Returns the index of the declaration that the name at that position refers to.
  std::optional<size_t> FindAt(size_t at) {
    std::vector<size_t>& open = in_scope_[tokens_[at].text];
    while (!open.empty() && extents_[open.back()].last < at) open.pop_back();
    return open.empty() ? std::nullopt : std::optional(open.back());
  }

  Argument ArgumentAt(size_t at) { return {At(tokens_[at].parent - 1).text, commas_[tokens_[at].parent]}; }

  void NoteAssignment(size_t at) {
    const std::optional<size_t> declaration = FindAt(at);
    if (!declaration) return;
    size_t after = at + 1;
    while (IsOneOf(At(after).text, {".", "["})) after = At(after).opens() ? At(after).partner + 1 : after + 2;
    const std::string_view before = At(at - 1).text;
    const bool is_argument = IsOneOf(before, {"(", ","}) && IsOneOf(At(after).text, {")", ","});
    if (!IsAssignment(At(after).text) && !IsOneOf(before, {"++", "--"}) &&
        !(is_argument && out_parameters_.contains(ArgumentAt(at))))
      return;
    outline_.declarations_[*declaration].assignments.push_back(
        {outline_.StatementAt(tokens_[at].line), after != at + 1,
         At(at + 1).text == "." ? At(at + 2).text : ""});
  }

  SourceOutline& outline_;
  const std::vector<Token> tokens_;
  std::vector<size_t> ends_of_bodies_;
  std::vector<Extent> extents_;                               // By declaration.
  std::map<std::string_view, std::vector<size_t>> in_scope_;  // Declarations by name, innermost last.
  std::optional<size_t> declaring_in_;  // The parent of a declaration whose list may go on.
  std::map<size_t, size_t> commas_;     // How many each bracket has had so far.
  std::set<Argument> out_parameters_{
      {"modf", 1},       {"frexp", 1},        {"sincos", 1},       {"sincos", 2},       {"uaddCarry", 2},
      {"usubBorrow", 2}, {"umulExtended", 2}, {"umulExtended", 3}, {"imulExtended", 2}, {"imulExtended", 3}};
};

SourceOutline::SourceOutline(const std::map<uint32_t, std::string>& lines) {
  Parser(*this, Tokenize(lines)).Parse();
}

const SourceOutline::Declaration* SourceOutline::Find(std::string_view name, uint64_t line) const {
  const Declaration* innermost = nullptr;
  if (const auto named = by_name_.find(name); named != by_name_.end()) {
    for (const size_t index : named->second) {
      if (declarations_[index].scope.Contains(line)) innermost = &declarations_[index];
    }
  }
  return innermost;
}

Interval SourceOutline::StatementAt(uint64_t line) const {
  const auto first = std::ranges::lower_bound(statements_, line, {}, &Interval::last);
  const auto end = std::ranges::upper_bound(statements_, line, {}, &Interval::first);
  return first < end ? Interval{first->first, std::prev(end)->last} : Interval{line, line};
}

bool SourceOutline::HasEndOfFunction(Interval lines) const {
  const auto end = std::ranges::lower_bound(function_ends_, lines.first);
  return end != function_ends_.end() && *end <= lines.last;
}

}  // namespace shaderlog::spirv
