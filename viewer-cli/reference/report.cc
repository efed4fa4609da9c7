#include "viewer-cli/reference/report.h"

#include <bit>

#include "viewer-cli/render/analysis_results.h"

namespace shaderlog::cli {
namespace {

// Returns an element of the array in the type that prints it as NumPy would.
Scalar ElementAsScalar(long double element, size_t float_bits) {
  if (float_bits > 32) return ScalarOf(static_cast<double>(element));
  if (float_bits != 0)
    return ScalarOf({ScalarKind::kFloat, 32}, std::bit_cast<uint32_t>(static_cast<float>(element)));
  if (element < 0) return ScalarOf({ScalarKind::kSigned, 64}, static_cast<int64_t>(element));
  return ScalarOf({ScalarKind::kUnsigned, 64}, static_cast<uint64_t>(element));
}

RawJson MismatchAsJson(const ReferenceReport& report, const Mismatch& mismatch) {
  JsonObject object;
  AddInvocation(object, mismatch.invocation);
  object.Add("difference", mismatch.value ? "value" : "missing").Add("index", mismatch.index);
  object.Add("value", mismatch.value).Add("expected", ElementAsScalar(mismatch.expected, report.float_bits));
  if (mismatch.value) object.Add("error", ScalarOf(static_cast<double>(mismatch.error)));
  return object.Finish();
}

std::string MismatchAsText(const ReferenceReport& report, std::string_view title, const Mismatch& mismatch) {
  std::vector<std::string> index;
  for (const uint64_t number : mismatch.index) index.push_back(std::to_string(number));
  const std::string element = fmt::format("{}[{}] is {}", report.path, Join(index, ", "),
                                          TextOf(ElementAsScalar(mismatch.expected, report.float_bits)));
  const std::string detail =
      mismatch.value ? fmt::format("{}  {} is {}, and {}: off by {:.3g}", mismatch.place, report.argument,
                                   TextOf(*mismatch.value), element, static_cast<double>(mismatch.error))
                     : fmt::format("no record has {}, and {}", report.argument, element);
  return fmt::format("{} difference: {}\n  {}\n", title, Describe(mismatch.invocation), Printable(detail));
}

}  // namespace

RawJson ReferenceReport::AsJson() const {
  JsonObject differences;
  differences.Add("value", result.wrong).Add("missing", result.missing);
  JsonObject object;
  object.Add("run", run).Add("reference", path).Add("arg", argument).Add("same", !result.first);
  object.Add("dispatches", result.dispatches).Add("invocations", result.invocations);
  object.Add("differing_dispatches", result.differing_dispatches);
  object.Add("differing_invocations", result.wrong + result.missing).Add("differences", differences.Finish());
  if (result.first) object.Add("first", MismatchAsJson(*this, *result.first));
  if (result.worst) object.Add("worst", MismatchAsJson(*this, *result.worst));
  object.AddUnlessEmpty("unsure", caveats);
  return object.Finish();
}

std::string ReferenceReport::AsText() const {
  const std::string invocations = Counted(result.invocations, "invocation");
  const std::string dispatches = Counted(result.dispatches, "dispatch");
  if (!result.first) return fmt::format("no difference among {} in {}\n", invocations, dispatches);

  std::string text = MismatchAsText(*this, "first", *result.first);
  if (result.worst) text += MismatchAsText(*this, "worst", *result.worst);
  std::vector<std::string> kinds;
  if (result.wrong != 0) kinds.push_back(Grouped(result.wrong) + " with another value");
  if (result.missing != 0) kinds.push_back(Grouped(result.missing) + " with a missing record");
  const uint64_t differing = result.wrong + result.missing;
  return text + fmt::format("{} of {} {}, in {} of {}: {}\n", Grouped(differing), invocations,
                            differing == 1 ? "differs" : "differ", Grouped(result.differing_dispatches),
                            dispatches, Join(kinds, ", "));
}

}  // namespace shaderlog::cli
