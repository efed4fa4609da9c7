// Any words are either refused, or rewritten to a well-formed module whose sites are within the limits.
#include "lib/base/bytes.h"
#include "lib/record/limits.h"
#include "lib/spirv/instrument.h"
#include "lib/spirv/outputs.h"
#include "lib/spirv/push_block.h"
#include "lib/spirv/written_values.h"
#include "tests/fuzz/fuzz.h"

namespace shaderlog {
namespace {

void Rewrite(const spirv::Module& module, spirv::EntryPoint entry, const spirv::Target& target,
             const Probes& probes = {}) {
  Throws([&] { spirv::ReadsPushTail(module, entry, target); });
  spirv::Instrumented result;
  if (Throws([&] { result = spirv::Instrument(module, entry, target, 0, probes); })) return;
  for (const Site& site : result.sites) {
    Require(site.words() <= kMaxRecordWords && site.format.text().size() <= kMaxTextBytes);
  }
  size_t at = spirv::Module::kHeaderWords;
  while (at < result.code.size()) at += std::max(result.code[at] >> spv::WordCountShift, 1U);
  Require(at == result.code.size());
}

void Reflect(const spirv::Module& module, spirv::EntryPoint entry) {
  spirv::Outputs outputs;
  Throws([&] { outputs = spirv::OutputsOf(module, entry); });
  for (const spirv::WrittenBuffer& buffer : outputs.buffers) {
    if (!buffer.element) continue;
    const ElementLayout& layout = buffer.element->layout;
    Require(layout.format.words() <= kMaxRecordWords && layout.format.text().size() <= kMaxTextBytes);
    Require(layout.Extent() != 0 && layout.Extent() <= layout.stride);
  }
  spirv::WrittenValues written;
  Throws([&] { written = spirv::WrittenValuesOf(module, entry); });
  for (const spirv::TypedBuffer& buffer : written.buffers) {
    for (const spirv::StridedScalars& part : buffer.parts) {
      // The GPU reads the scalars by address, so the last must lie in the range.
      constexpr uint32_t kSize = 4099;
      uint64_t index = part.CountWithin(kSize), end = part.offset + part.type.bits / 8;
      if (index-- == 0) continue;
      for (const auto& [count, stride] : part.axes) {
        end += index % count * stride;
        index /= count;
      }
      Require(index == 0 && end <= kSize);
    }
  }
}

}  // namespace

void Fuzz(std::string_view input) {
  const spirv::Words words = ByteReader(input).Array<uint32_t>(static_cast<uint32_t>(input.size() / 4));
  std::optional<spirv::Module> module;
  if (Throws([&] { module.emplace(words); })) return;
  for (const spirv::EntryPoint entry : spirv::EntryPoints(*module)) {
    Reflect(*module, entry);
    Rewrite(*module, entry, {});
    Rewrite(*module, entry, {.push_constant_bytes = 16, .subgroups = false, .multiview = true});
    Probes probes{.trace = true};
    probes.checks.Add("all,overflow");
    Rewrite(*module, entry, {.is_lavapipe = true, .confines_buffers = true}, probes);
  }
}

}  // namespace shaderlog
