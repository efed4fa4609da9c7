#include "daemon/analysis/trace.h"

#include <algorithm>

#include "lib/expression/component.h"
#include "lib/record/output_summary.h"
#include "lib/record/tolerance.h"

namespace shaderlog::daemon {
namespace {

std::span<const uint32_t> ExtraIdsOf(const TraceStep& step) {
  return step.words.first(step.site->extra_ids.words());
}

bool HaveSameTypes(const Site& a, const Site& b) {
  return std::ranges::equal(a.format.arguments(), b.format.arguments(), {}, &PrintfFormat::Argument::type,
                            &PrintfFormat::Argument::type);
}

// Calls `differs(index)` for each component that differs. Stops and returns true as soon as a call returns
// true.
template <typename Differs>
bool FindDiffering(const TraceStep& a, const TraceStep& b, Tolerance tolerance, const Differs& differs) {
  const auto& arguments_a = a.site->format.arguments();
  const auto& arguments_b = b.site->format.arguments();
  const auto scalar = [](const TraceStep& step, const PrintfFormat::Argument& argument, uint32_t component) {
    return Scalar(argument.type, step.words.subspan(step.site->extra_ids.words() + argument.first_word),
                  component);
  };
  uint32_t index = 0;
  for (size_t i = 0; i < arguments_a.size(); ++i) {
    if (arguments_a[i].type.kind == ScalarKind::kOpaque) continue;
    for (uint32_t component = 0; component < arguments_a[i].type.components; ++component, ++index) {
      const bool is_same = i < arguments_b.size() &&
                           arguments_a[i].type.components == arguments_b[i].type.components &&
                           AreSameScalars(scalar(a, arguments_a[i], component),
                                          scalar(b, arguments_b[i], component), tolerance);
      if (!is_same && differs(index)) return true;
    }
  }
  return false;
}

bool AreSame(const TraceStep& a, const TraceStep& b, Tolerance tolerance) {
  if (a.printf != b.printf) return false;
  if (std::ranges::equal(a.words, b.words) && HaveSameTypes(*a.site, *b.site)) return true;
  return a.site->format.arguments().size() == b.site->format.arguments().size() &&
         std::ranges::equal(ExtraIdsOf(a), ExtraIdsOf(b)) &&
         !FindDiffering(a, b, tolerance, [](uint32_t) { return true; });
}

}  // namespace

TraceReader::TraceReader(RunScan& scan, std::vector<uint32_t> printf_of_site, CountingStart start)
    : definitions_(scan.definitions()),
      printf_of_site_(std::move(printf_of_site)),
      cursor_(scan, Merge::kDefaultBudget / 2, start),  // A diff has two readers.
      words_(kMaxSteps * kMaxRecordWords) {
  SkipOutputs();
}

void TraceReader::SkipOutputs() {
  while (!cursor_.done() && cursor_.order().stage == Stage::kHost &&
         IsOutputSite(definitions_.site(cursor_.index().TableOf(cursor_.row()).site)))
    cursor_.Advance();
}

std::span<TraceStep> TraceReader::Read(const InvocationOrder& invocation) {
  steps_.clear();
  for (uint32_t* next = words_.data(); steps_.size() < kMaxSteps && HasMoreOf(invocation);) {
    const ValueTable& table = cursor_.index().TableOf(cursor_.row());
    const uint32_t rank = cursor_.index().RankOf(cursor_.row());
    steps_.push_back({&definitions_.site(table.site),
                      printf_of_site_[static_cast<size_t>(table.site) - 1],
                      {next, table.columns.size()}});
    for (const auto& column : table.columns) *next++ = column[rank];
    cursor_.Advance();
    SkipOutputs();
  }
  return steps_;
}

std::vector<uint32_t> DifferingComponents(const TraceStep& a, const TraceStep& b, Tolerance tolerance) {
  std::vector<uint32_t> components;
  FindDiffering(a, b, tolerance, [&](uint32_t index) {
    components.push_back(index);
    return false;
  });
  return components;
}

size_t CommonSteps(std::span<const TraceStep> a, std::span<const TraceStep> b, Tolerance tolerance) {
  size_t count = 0;
  while (count < a.size() && count < b.size() && AreSame(a[count], b[count], tolerance)) ++count;
  return count;
}

void SeparateByExtraIds(std::span<TraceStep> steps) {
  if (steps.size() < 2) return;
  std::ranges::stable_sort(steps, std::ranges::lexicographical_compare, ExtraIdsOf);
}

bool HaveSameSteps(std::span<const TraceStep> a, std::span<const TraceStep> b, Stage stage,
                   Tolerance tolerance) {
  // A driver may run these stages again for the same input, as often as it likes.
  const bool may_repeat = stage <= Stage::kGeometry;
  const auto in_order = [&](std::span<const TraceStep> steps) {
    const auto is_before = [](const TraceStep& x, const TraceStep& y) {
      return x.printf != y.printf ? x.printf < y.printf
                                  : std::ranges::lexicographical_compare(x.words, y.words);
    };
    std::vector<TraceStep> sorted(steps.begin(), steps.end());
    std::ranges::sort(sorted, is_before);
    if (may_repeat)
      sorted.erase(std::unique(sorted.begin(), sorted.end(), std::not_fn(is_before)), sorted.end());
    return sorted;
  };
  const std::vector<TraceStep> sorted_a = in_order(a);
  const std::vector<TraceStep> sorted_b = in_order(b);
  return sorted_a.size() == sorted_b.size() && CommonSteps(sorted_a, sorted_b, tolerance) == sorted_a.size();
}

}  // namespace shaderlog::daemon
