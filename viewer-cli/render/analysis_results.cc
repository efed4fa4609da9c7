#include "viewer-cli/render/analysis_results.h"

#include <bit>

namespace shaderlog::cli {

Scalar ScalarOf(ArgumentType type, uint64_t bits) {
  return {type, std::bit_cast<std::array<uint32_t, 2>>(bits), 0};
}

Scalar ScalarOf(double number) { return ScalarOf({ScalarKind::kFloat, 64}, std::bit_cast<uint64_t>(number)); }

std::string TextOf(const Scalar& value) {
  std::string text;
  value.AppendTo(text);
  return text;
}

std::string TextOf(const Point& point) { return fmt::format("{},{},{}", point[0], point[1], point[2]); }

std::string Describe(const Invocation& invocation, bool briefly) {
  const InvocationIds ids = invocation.ids();
  std::string text = "dispatch " + (invocation.dispatch ? std::to_string(*invocation.dispatch) : "?");
  if (ids.vertex) return text + fmt::format(", vertex {}, instance {}", *ids.vertex, *ids.instance);
  if (ids.pixel) return text + fmt::format(", pixel {},{}", (*ids.pixel)[0], (*ids.pixel)[1]);
  if (invocation.stage != Stage::kCompute) text += fmt::format(", {} stage", kStageNames[invocation.stage]);
  if (ids.primitive) text += fmt::format(", primitive {}", *ids.primitive);
  if (ids.invocation) text += fmt::format(", invocation {}", *ids.invocation);
  if (ids.thread) text += fmt::format(", thread {}", *ids.thread);
  if (briefly || !ids.global) return text;
  return text + " (global " + TextOf(*ids.global) +
         (ids.workgroup ? ", workgroup " + TextOf(*ids.workgroup) : "") + ")";
}

void AddInvocation(JsonFields& fields, const Invocation& invocation) {
  fields.Add("dispatch", invocation.dispatch).Add("stage", kStageNames[invocation.stage]);
  AddIds(fields, invocation.ids());
}

void AddSite(JsonFields& fields, const Site& site) {
  fields.Add("site", site.id)
      .AddUnlessEmpty("file", site.source.file)
      .AddUnlessEmpty("line", site.source.line);
}

}  // namespace shaderlog::cli
