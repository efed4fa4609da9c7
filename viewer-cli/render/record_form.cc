#include "viewer-cli/render/record_form.h"

namespace shaderlog::cli {

std::optional<uint64_t> Record::view() const {
  if (!site.extra_ids.view) return std::nullopt;
  return words[0];
}

std::optional<uint64_t> Record::sample() const {
  if (!site.extra_ids.sample) return std::nullopt;
  return words[site.extra_ids.view ? 1 : 0];
}

std::optional<std::array<Scalar, 3>> Record::tess_coord() const {
  if (!site.extra_ids.tess_coord) return std::nullopt;
  constexpr ArgumentType kType{ScalarKind::kFloat, 32, 3};
  const std::span<const uint32_t> floats = words.subspan(site.extra_ids.words() - kType.words());
  return std::array{Scalar(kType, floats, 0), Scalar(kType, floats, 1), Scalar(kType, floats, 2)};
}

}  // namespace shaderlog::cli
