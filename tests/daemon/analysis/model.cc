#include "tests/daemon/analysis/model.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace shaderlog::daemon {
namespace {

using Integer = __int128;

std::optional<Number> Lookup(const Record& record, const std::string& name) {
  const uint64_t x = record.invocation % 12;
  const uint64_t y = record.invocation / 12 % 8;
  auto numbers = NumbersOf(record);
  numbers.insert(numbers.end(), {{"thread", Integer{record.invocation}},
                                 {"dispatch", Integer{*record.header.origin.dispatch}},
                                 {"global.z", Integer{record.invocation / 96}},
                                 {"workgroup.y", Integer{y / 2}},
                                 {"local.x", Integer{x % 4}}});
  const auto found = std::ranges::find(numbers, name, &std::pair<std::string, Number>::first);
  return found == numbers.end() ? std::nullopt : std::optional(found->second);
}

long double Exactly(const Number& number) {
  return std::visit([](auto value) { return static_cast<long double>(value); }, number);
}

template <typename T>
bool Holds(std::string_view relation, T a, T b) {
  if (relation == "==") return a == b;
  if (relation == "!=") return a != b;
  return relation == "<" ? a < b : relation == "<=" ? a <= b : relation == ">" ? a > b : a >= b;
}

std::optional<Number> Calculate(char sign, Integer a, Integer b) {
  if (sign == '/' || sign == '%')
    return b == 0 ? std::nullopt : std::optional<Number>(sign == '/' ? a / b : a % b);
  return sign == '+' ? a + b : sign == '-' ? a - b : sign == '&' ? a & b : sign == '|' ? a | b : a ^ b;
}

}  // namespace

DefinitionList TypedList() {
  using enum ScalarKind;
  const std::vector<ArgumentType> wide{{kUnsigned, 64}, {kSigned, 64}, {kFloat, 64}};
  const std::vector<ArgumentType> vector{{kFloat}, {kFloat, 32, 3}, {kSigned}};
  return {{},
          {{kWideSite,
            kComputeShader,
            106,
            Level::kInfo,
            {"flood.comp", 60},
            {},
            {"big=%lu delta=%ld depth=%lf", wide}},
           {kVectorSite,
            kComputeShader,
            107,
            Level::kInfo,
            {"flood.comp", 70},
            {},
            {"weight=%f color=%v3f delta=%d", vector}}}};
}

const Definitions& TypedDefinitions() {
  static const Definitions definitions = [] {
    Definitions all = SampleDefinitions();
    all.Add(TypedList());
    return all;
  }();
  return definitions;
}

std::vector<std::pair<std::string, Number>> NumbersOf(const Record& record) {
  const auto u32 = [&](size_t i) { return Integer{record.words[i]}; };
  const auto f32 = [&](size_t i) { return std::bit_cast<float>(record.words[i]); };
  const auto u64 = [&](size_t i) { return record.words[i] | uint64_t{record.words[i + 1]} << 32; };
  if (record.site == kFloodSite) return {{"arg0", u32(0)}, {"weight", f32(1)}, {"hash", u32(2)}};
  if (record.site == kWideSite) {
    return {{"big", Integer{u64(0)}},
            {"delta", Integer{static_cast<int64_t>(u64(2))}},
            {"depth", std::bit_cast<double>(u64(4))}};
  }
  if (record.site != kVectorSite) return {};
  return {{"weight", f32(0)},
          {"color.x", f32(1)},
          {"color.y", f32(2)},
          {"color.z", f32(3)},
          {"delta", Integer{static_cast<int32_t>(record.words[4])}}};
}

std::vector<uint32_t> RandomRecords::MakeWords(SiteId site) {
  const auto real = [&] {
    return Below(30) == 0 ? OneOf<double>({NAN, INFINITY, -INFINITY})
                          : OneOf({0.1, -0.1, 0.0, 0.3, 2.5, 16777216.0});
  };
  const auto f32 = [&] { return std::bit_cast<uint32_t>(static_cast<float>(real())); };
  const auto u64 = [&] { return OneOf<uint64_t>({0, 1ULL << 53, 1ULL << 63, ~2ULL}) + Below(3); };
  const auto u32 = [&] { return static_cast<uint32_t>(u64()); };
  if (site == kFloodSite) return {u32(), f32(), u32()};
  if (site == kVectorSite) return {f32(), f32(), f32(), f32(), u32()};
  if (site != kWideSite) return {};
  const auto words =
      std::bit_cast<std::array<uint32_t, 6>>(std::array{u64(), u64(), std::bit_cast<uint64_t>(real())});
  return {words.begin(), words.end()};
}

std::vector<Record> RandomRecords::MakeRun() {
  std::vector<Record> records;
  for (uint64_t dispatch = 0; dispatch < kDispatches; ++dispatch) {
    const SectionHeader header{SampleCommand(dispatch).origin, Stage::kCompute, kGrid};
    const uint64_t most = OneOf({2, 2, 5});
    for (uint64_t thread = 0; thread < kGrid.invocations(); ++thread) {
      for (uint64_t count = Below(most); count > 0; --count) {
        const SiteId site = OneOf({kFloodSite, kBareSite, kWideSite, kVectorSite});
        records.push_back({header, thread, site, MakeWords(site)});
      }
    }
  }
  return records;
}

struct RandomRecords::Term {
  std::string text;
  std::function<std::optional<Number>(const Record&)> value;

  static Term Named(const std::string& name) {
    return {name, [=](const Record& record) { return Lookup(record, name); }};
  }
};

RandomRecords::Term RandomRecords::MakeInteger(int depth) {
  if (depth == 0 || Below(2) == 0) {
    return Term::Named(
        OneOf({"hash", "big", "delta", "delta", "thread", "dispatch", "global.z", "workgroup.y", "local.x"}));
  }
  const Term left = MakeInteger(depth - 1);
  const uint64_t literal = OneOf<uint64_t>({0, 1, 3, (1ULL << 53) + 1, ~0ULL});
  const Term right = Below(3) == 0
                         ? Term::Named("local.x")
                         : Term{std::to_string(literal), [=](const Record&) { return Integer{literal}; }};
  const char sign = OneOf({'+', '-', '/', '%', '&', '|', '^'});
  return {fmt::format("({} {} {})", left.text, sign, right.text),
          [=](const Record& record) -> std::optional<Number> {
            const auto a = left.value(record);
            const auto b = right.value(record);
            return a && b ? Calculate(sign, std::get<Integer>(*a), std::get<Integer>(*b)) : std::nullopt;
          }};
}

RandomRecords::Term RandomRecords::MakeReal() {
  Term name = Term::Named(OneOf({"weight", "weight", "color.y", "depth"}));
  if (Below(2) == 0) return name;
  return {fmt::format("abs({} * 3 - 0.1)", name.text), [=](const Record& record) -> std::optional<Number> {
            const auto number = name.value(record);
            if (!number) return std::nullopt;
            // Through a double, so that no compiler fuses the two steps.
            if (const auto* single = std::get_if<float>(&*number))
              return std::abs(static_cast<float>(*single * 3.0) - 0.1F);
            const volatile double product = std::get<double>(*number) * 3;
            return std::abs(product - 0.1);
          }};
}

Condition RandomRecords::MakeCondition(int depth) {
  const std::string relation = OneOf({"==", "!=", "<", "<=", ">", ">="});
  const auto of_term = [](std::string text, const Term& term, const auto& test) {
    return Condition{std::move(text), [=](const Record& record) -> std::optional<bool> {
                       const auto number = term.value(record);
                       return number ? std::optional<bool>(test(*number, record)) : std::nullopt;
                     }};
  };
  const uint64_t choice = Below(depth == 0 ? 3 : 6);
  if (choice == 0) {
    const Term term = MakeInteger(2);
    const Integer limit = OneOf<Integer>({-1, 0, 2, 50, (Integer{1} << 53) + 1, Integer{~1ULL}});
    return of_term(fmt::format("{} {} {}", term.text, relation, limit), term,
                   [=](const Number& number, const Record&) {
                     return Holds(relation, std::get<Integer>(number), limit);
                   });
  }
  if (choice == 1) {
    const Term term = MakeReal();
    const double limit = OneOf({0.1, -0.1, 0.2, 0.3, 16777217.0});
    return of_term(
        fmt::format("{} {} {}", term.text, relation, limit), term, [=](const Number& number, const Record&) {
          const bool is_single = std::holds_alternative<float>(number);
          return Holds<long double>(relation, Exactly(number), is_single ? static_cast<float>(limit) : limit);
        });
  }
  if (choice == 2) {
    const Term term = MakeReal();
    const bool wants_nan = Below(2) == 0;
    return of_term(fmt::format("{}({})", wants_nan ? "isnan" : "isinf", term.text), term,
                   [=](const Number& number, const Record&) {
                     return wants_nan ? std::isnan(Exactly(number)) : std::isinf(Exactly(number));
                   });
  }
  const Condition left = MakeCondition(depth - 1);
  if (choice == 3) {
    return {"!(" + left.text + ")", [=](const Record& record) {
              const std::optional<bool> holds = left.holds(record);
              return holds ? std::optional(!*holds) : std::nullopt;
            }};
  }
  const Condition right = MakeCondition(depth - 1);
  const bool is_or = choice == 4;
  return {fmt::format("({} {} {})", left.text, is_or ? "||" : "&&", right.text),
          [=](const Record& record) -> std::optional<bool> {
            const std::optional<bool> a = left.holds(record);
            const std::optional<bool> b = right.holds(record);
            if (a == is_or || b == is_or) return is_or;
            return a && b ? std::optional(!is_or) : std::nullopt;
          }};
}

void RandomRecords::Send(TestAgent&& agent, std::vector<Record> records, const RunCounters& counters) {
  agent.Send(TypedList());
  for (uint64_t dispatch = 0; dispatch < kDispatches; ++dispatch)
    agent.Send(std::vector{SampleCommand(dispatch)});
  // Each record's turn comes some time after that of its thread's previous one.
  for (size_t i = 0; i < records.size(); ++i) {
    const bool goes_on = i != 0 && records[i - 1].invocation == records[i].invocation;
    records[i].position = (goes_on ? records[i - 1].position : 0) + Below(1000);
  }
  std::ranges::stable_sort(records, {}, [](const Record& record) {
    return std::pair(record.header.origin.dispatch, record.position);
  });
  for (std::span<const Record> rest = records; !rest.empty();) {
    const size_t count = std::min<size_t>(rest.size(), 1 + Below(OneOf({20, 300, 3000})));
    agent.Send(ToBatch(rest.first(count)));
    if (count % 2 == 0) agent.Sync();
    rest = rest.subspan(count);
  }
  agent.Finish(counters);
}

}  // namespace shaderlog::daemon
