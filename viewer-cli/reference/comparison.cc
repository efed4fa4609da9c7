#include "viewer-cli/reference/comparison.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "lib/expression/component.h"
#include "viewer-cli/render/analysis_results.h"

namespace shaderlog::cli {
namespace {

long double ExactValueOf(const Scalar& value) {
  if (value.type().kind == ScalarKind::kFloat) return value.AsFloat();
  if (value.type().kind == ScalarKind::kSigned) return value.AsSigned();
  return value.AsUnsigned();
}

// Rounds a finite number to a float of that width, and returns how many such floats it is from zero.
long double StepsFromZero(long double number, int bits) {
  const int fraction_bits = bits == 16 ? 10 : bits == 32 ? 23 : 52;
  const int least_exponent = bits == 16 ? -14 : bits == 32 ? -126 : -1022;
  const int exponent = std::max(std::ilogb(number), least_exponent);
  const long double steps = std::ldexp(static_cast<long double>(exponent - least_exponent), fraction_bits) +
                            std::rint(std::ldexp(std::abs(number), fraction_bits - exponent));
  return std::copysign(steps, number);
}

}  // namespace

void ReferenceComparison::Add(const Batch& batch, const Definitions& definitions) {
  CheckAgainst(batch, definitions);
  std::vector<std::vector<Component>> arguments;  // By table.
  arguments.reserve(batch.tables.size());
  for (const ValueTable& table : batch.tables)
    arguments.push_back(FindVector(question_.argument, definitions.site(table.site)));

  const RowIndex index(batch);
  std::array<uint32_t, kMaxRecordWords> buffer;
  for (const Section& section : batch.sections) {
    for (Row row = section.begin; row < section.end; ++row) {
      const std::vector<Component>& components = arguments[batch.table_of_row[row]];
      if (components.empty()) continue;
      EnterPass(section, components.size());
      const uint64_t item = EnterInvocation(batch.invocations[row]);
      const std::span<const uint32_t> words = index.ValuesOf(row, buffer);
      for (size_t i = 0; i < components.size(); ++i) {
        const Scalar value = components[i].In(words);
        if (!IsSame(value, array_.At(item * components.size() + i)))
          NoteWrong(definitions.site(index.TableOf(row).site), value, item, i);
      }
    }
  }
}

ReferenceResult ReferenceComparison::Finish() {
  if (pass_) EndPass();
  return std::move(result_);
}

void ReferenceComparison::EnterPass(const SectionHeader& header, size_t components) {
  if (pass_ && pass_->components != components)
    Fail("'{}' has {} at one site and {} at another; choose with --site", question_.argument,
         Counted(pass_->components, "component"), components);
  const bool is_same_dispatch = pass_ && pass_->header.origin.dispatch == header.origin.dispatch;
  if (is_same_dispatch && pass_->header.stage == header.stage && pass_->header.grid == header.grid) return;
  if (pass_) EndPass();
  if (!is_same_dispatch) {
    ++result_.dispatches;
    dispatch_differs_ = false;
  }
  pass_ = Pass{header, components, Placement(array_.shape(), components, header)};
}

void ReferenceComparison::EndPass() { NoteMissingBefore(pass_->placement.items()); }

uint64_t ReferenceComparison::EnterInvocation(uint64_t key) {
  Pass& pass = *pass_;
  const std::optional<uint64_t> item = pass.placement.ItemOf(key);
  if (!item) {
    Fail(
        "{} is outside the array, whose shape is {}; a filter such as --thread, --global or --pixel can "
        "leave it out",
        Describe({pass.header.origin.dispatch, pass.header.stage, pass.header.grid, key}),
        DescribeShape(array_.shape()));
  }
  if (pass.key == key) {
    result_.repeating += !std::exchange(pass.is_repeating, true);
    return *item;
  }
  NoteMissingBefore(*item);
  ++result_.invocations;
  pass.key = key;
  pass.next_item = *item + 1;
  pass.is_wrong = pass.is_repeating = false;
  return *item;
}

void ReferenceComparison::NoteMissingBefore(uint64_t item) {
  const uint64_t first = pass_->next_item;
  // A draw needn't cover every pixel, nor use every vertex.
  if (item <= first || !question_.counts_missing || !IsKeyedByThread(pass_->header.stage)) return;
  result_.missing += item - first;
  result_.invocations += item - first;
  NoteDifferingDispatch();
  if (!result_.first) result_.first = MismatchAt(pass_->placement.KeyOf(first), first, 0);
}

void ReferenceComparison::NoteWrong(const Site& site, const Scalar& value, uint64_t item, size_t component) {
  result_.wrong += !std::exchange(pass_->is_wrong, true);
  NoteDifferingDispatch();
  long double error = std::abs(ExactValueOf(value) - array_.At(item * pass_->components + component));
  if (std::isnan(error)) error = std::numeric_limits<long double>::infinity();
  if (result_.worst && error <= result_.worst->error) return;
  Mismatch& worst = result_.worst.emplace(MismatchAt(*pass_->key, item, component));
  worst.value = value;
  worst.place = PlaceOf(site);
  worst.error = error;
  if (!result_.first) result_.first = worst;
}

void ReferenceComparison::NoteDifferingDispatch() {
  result_.differing_dispatches += !std::exchange(dispatch_differs_, true);
}

Mismatch ReferenceComparison::MismatchAt(uint64_t key, uint64_t item, size_t component) const {
  const SectionHeader& header = pass_->header;
  Shape index = pass_->placement.IndexOf(item);
  if (pass_->components > 1) index.push_back(component);
  return {{header.origin.dispatch, header.stage, header.grid, key},
          std::move(index),
          array_.At(item * pass_->components + component)};
}

bool ReferenceComparison::IsSame(const Scalar& value, long double expected) const {
  const long double actual = ExactValueOf(value);
  if (actual == expected) return true;
  if (value.type().kind != ScalarKind::kFloat) return false;
  if (!std::isfinite(actual) || !std::isfinite(expected)) return std::isnan(actual) && std::isnan(expected);
  if (std::abs(actual - expected) <=
      question_.tolerance.absolute + question_.relative_tolerance * std::abs(expected))
    return true;
  const int bits = value.type().bits;
  return std::abs(StepsFromZero(actual, bits) - StepsFromZero(expected, bits)) <= question_.tolerance.ulps;
}

}  // namespace shaderlog::cli
