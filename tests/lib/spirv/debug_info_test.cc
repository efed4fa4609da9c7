#include "lib/spirv/debug/source_map.h"
#include "lib/spirv/debug/source_outline.h"
#include "lib/spirv/logpoints/printable.h"
#include "tests/lib/spirv/assembly.h"

namespace shaderlog::spirv {
namespace {

SourceText::Lines LinesOf(std::string_view text) {
  SourceText::Lines lines;
  for (const std::string_view line : Split(text, '\n')) lines.emplace(lines.size() + 1, Trim(line));
  return lines;
}

// Returns the line that declares the name, or 0.
uint64_t DeclarationOf(const SourceOutline& outline, std::string_view name, uint64_t line) {
  const SourceOutline::Declaration* declaration = outline.Find(name, line);
  return declaration == nullptr ? 0 : declaration->scope.first;
}

TEST(SourceOutline, ScopesFollowBracketsAndNotCommentsOrMacros) {
  const SourceText::Lines lines = LinesOf(R"(float x;
    #define OPEN { \
        int x;
    void f(int p) {  // }
      int a = g(1, p), b[2];  /* int x; {
      */ for (int x = 0; x < 2; x++)
        if (p > x) a += x;
        else { a = 0; }
      print("{", x);
      { vector<float, 2> a = 1; }
    }
    )");
  const SourceOutline outline(lines);
  EXPECT_EQ(DeclarationOf(outline, "x", 5), 1);
  EXPECT_EQ(DeclarationOf(outline, "x", 8), 6);
  EXPECT_EQ(DeclarationOf(outline, "x", 9), 1);
  EXPECT_EQ(DeclarationOf(outline, "b", 9), 5);
  EXPECT_EQ(DeclarationOf(outline, "a", 9), 5);
  EXPECT_EQ(DeclarationOf(outline, "a", 10), 10);
  EXPECT_EQ(DeclarationOf(outline, "p", 11), 4);
  EXPECT_EQ(DeclarationOf(outline, "p", 12), 0);
  EXPECT_EQ(outline.loops(), (std::vector<Interval>{{6, 8}}));
}

TEST(SourceOutline, FindsEachKindOfAssignment) {
  const SourceText::Lines lines = LinesOf(R"(void set(float a, out float b) {}
    void f() {
      vec2 v;
      v.yx *=
          2.0;
      ++v[0];
      set(v.x, other.v);
      set(1.0, v.y);
      bool same = v == v || v.x <= v.y;
      modf(1.5, v.x);
    })");
  const SourceOutline outline(lines);
  std::vector<std::string> found;
  for (const SourceOutline::Assignment& assignment : outline.Find("v", 3)->assignments)
    found.push_back(
        fmt::format("{}-{} {}", assignment.statement.first, assignment.statement.last, assignment.member));
  EXPECT_EQ(found, (std::vector<std::string>{"4-5 yx", "6-6 ", "8-8 y", "10-10 x"}));
}

TEST(SourceOutline, IsEmptyIfTheBracketsDontMatch) {
  const SourceText::Lines lines = LinesOf("void f() { int a; ) }");
  EXPECT_TRUE(SourceOutline(lines).empty());
}

// Returns each local's name, with its problem if it has one.
std::vector<std::string> LocalsAfter(const Words& code, std::string_view place) {
  const Module module(code);
  std::vector<std::string> locals;
  const std::optional<LineVariables> listed =
      ListVariablesAt(module, EntryPoints(module).front(), Logpoint::ParsePlace(place));
  for (const PrintableVariable& variable : listed.value().variables) {
    if (variable.kind == "local")
      locals.push_back(variable.problem.empty() ? variable.name : variable.name + "?");
  }
  return locals;
}

TEST(Variables, ALetIsItsStatementsLastResultOnlyWhereThatIsSure) {
  const Words code = Source{.annotations = R"(
      %file = OpString "lib.rs"
      %other = OpString "vector.rs"
      OpSource Unknown 0 %file "fn main() {
        let sure = one + one * one;
        let split = (one + one, one * one);
        let inlined = (one + one).sqrt();
        let mut changing = one + one;
        let folded = 1;
        sure + split.0;
      }")",
                            .body = R"(
      OpLine %file 2 0
      %a = OpFMul %float %f1 %f1
      %b = OpFAdd %float %f1 %a
      OpLine %file 3 0
      %c = OpFAdd %float %f1 %f1
      %d = OpFMul %float %f1 %f1
      OpLine %file 4 0
      %e = OpFAdd %float %f1 %f1
      OpLine %other 90 0
      %f = OpFNegate %float %e
      OpLine %file 5 0
      %g = OpFAdd %float %f1 %f1
      OpLine %file 7 0
      %h = OpFAdd %float %b %c)"}
                         .Code();
  EXPECT_EQ(LocalsAfter(code, "lib.rs:2"), std::vector<std::string>{"sure"});
  EXPECT_EQ(LocalsAfter(code, "lib.rs:7"),
            (std::vector<std::string>{"changing?", "folded?", "inlined?", "split?", "sure"}));
}

TEST(Variables, WithoutTheTextTwoOfOneNameAreToldApartOnlyByTheirUses) {
  const Words code = Source{.annotations = R"(%file = OpString "a.comp"
      OpName %outer "x"
      OpName %inner "x")",
                            .globals = "%pointer = OpTypePointer Function %uint",
                            .body = R"(
      %outer = OpVariable %pointer Function
      %inner = OpVariable %pointer Function
      OpLine %file 1 0
      OpStore %outer %u1
      OpLine %file 2 0
      OpStore %inner %u2
      OpLine %file 3 0
      %a = OpIAdd %uint %u1 %u1
      OpLine %file 4 0
      %b = OpLoad %uint %outer)"}
                         .Code();
  EXPECT_EQ(LocalsAfter(code, "a.comp:2"), std::vector<std::string>{"x"});
  EXPECT_EQ(LocalsAfter(code, "a.comp:3"), std::vector<std::string>{"x?"});
  EXPECT_EQ(LocalsAfter(code, "a.comp:4"), std::vector<std::string>{"x"});
}

// Prints each variable that is in scope, and what the line itself calls for.
std::vector<std::string> LogpointsFor(const Module& module, EntryPoint entry, const std::string& place) {
  std::vector<std::string> names;
  for (const PrintableVariable& variable :
       ListVariablesAt(module, entry, Logpoint::ParsePlace(place)).value_or(LineVariables()).variables) {
    if (variable.problem.empty() && variable.name.find('@') == std::string::npos)
      names.push_back(variable.name);
  }
  return {place, place + " " + Join(names, ", ")};
}

TEST(Logpoints, EveryVariableOnEveryLineOfTheWorkloadsLeavesThemValid) {
  size_t places = 0;
  ForEachWorkload([&](const Module& module, EntryPoint entry) {
    const SourceMap map(module);
    std::set<std::string> lines;
    for (const MappedFunction* function : map.FunctionsOf(entry)) {
      for (const size_t at : function->code)
        lines.insert(fmt::format("{}:{}", function->positions[at].file, function->positions[at].line));
    }
    Probes probes;
    for (const std::string& line : lines)
      std::ranges::move(LogpointsFor(module, entry, line), std::back_inserter(probes.logpoints));
    const Instrumented result = Instrument(module, entry, {}, 0, probes);
    EXPECT_EQ(ValidationErrors(result.code), "");
    EXPECT_EQ(result.logpoints.size(), probes.logpoints.size());
    for (const LogpointReport& report : result.logpoints) {
      EXPECT_NE(report.places, 0) << report.Describe("it");
      places += report.places;
    }
  });
  EXPECT_GT(places, 500);
}

TEST(Logpoints, APathMayHaveSpacesColonsAndBackslashes) {
  const Logpoint logpoint = Logpoint::Parse(" C:\\My Shaders\\blur.hlsl:14 a[i + 1], min(b, c),if x<1\r\n");
  EXPECT_EQ(logpoint.where, "C:\\My Shaders\\blur.hlsl");
  EXPECT_EQ(logpoint.number, 14);
  ASSERT_EQ(logpoint.values.size(), 2);
  EXPECT_TRUE(logpoint.values[0].is_path() && !logpoint.values[1].is_path() && logpoint.condition);
  EXPECT_EQ(Logpoint::Parse("shaders::main_cs iffy").where, "shaders::main_cs");
  EXPECT_EQ(Logpoint::Parse("shaders::main_cs:%12").place, Logpoint::Place::kResult);
}

}  // namespace
}  // namespace shaderlog::spirv
