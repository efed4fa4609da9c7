#include "viewer-cli/render/footprints.h"

#include "lib/base/text.h"

namespace shaderlog::cli {
namespace {

template <typename Enum, size_t kCount>
std::vector<std::string_view> NamesOf(const std::vector<Enum>& values, const EnumNames<Enum, kCount>& names) {
  std::vector<std::string_view> found;
  for (const Enum value : values) found.push_back(names[value]);
  return found;
}

// "buffer 2 'sums', bytes 0..255"
std::string Summary(const BufferPart& part) {
  return fmt::format("buffer {}{}, bytes {}..{}", part.number,
                     part.name.empty() ? "" : " '" + part.name + "'", part.offset,
                     part.offset + part.size - 1);
}

// "compute-shader (shader-write)"
std::string Summary(const Scope& scope) {
  const std::string stages = scope.stages == 0 ? "none" : Join(scope.StageNames(), "|");
  return scope.accesses == 0 ? stages : fmt::format("{} ({})", stages, Join(scope.AccessNames(), "|"));
}

std::string Summary(const ListedBarrier& barrier) {
  const std::string_view kind = kBarrierKindNames[barrier.kind];
  if (barrier.kind == BarrierKind::kHostWait) return std::string(kind);
  if (barrier.kind == BarrierKind::kSetEvent)
    return fmt::format("{} after {}", kind, Summary(barrier.source));
  if (barrier.kind == BarrierKind::kSemaphore)
    return fmt::format("{} before {}", kind, Summary(barrier.target));
  return fmt::format("{} {} -> {}{}", kind, Summary(barrier.source), Summary(barrier.target),
                     barrier.buffer ? " on " + Summary(*barrier.buffer) : "");
}

void AddPart(JsonFields& fields, const BufferPart& part) {
  fields.Add("buffer", part.number)
      .AddUnlessEmpty("name", part.name)
      .Add("offset", part.offset)
      .Add("size", part.size);
}

RawJson JsonOf(const ListedBarrier& barrier) {
  JsonObject object;
  object.Add("type", kBarrierKindNames[barrier.kind])
      .AddUnlessEmpty("src_stages", barrier.source.StageNames())
      .AddUnlessEmpty("src_accesses", barrier.source.AccessNames())
      .AddUnlessEmpty("dst_stages", barrier.target.StageNames())
      .AddUnlessEmpty("dst_accesses", barrier.target.AccessNames());
  if (barrier.buffer) AddPart(object, *barrier.buffer);
  return object.Finish();
}

RawJson JsonOf(const UsedBuffer& buffer) {
  JsonObject object;
  AddPart(object, buffer.part);
  if (const auto& number = buffer.descriptor) {
    object.Add("set", number->set).Add("binding", number->binding).AddUnlessEmpty("element", number->element);
  } else {
    object.Add("indirect", true);
  }
  object.Add("access", NamesOf(buffer.uses, kBufferUseNames));
  return object.Finish();
}

template <typename Item>
std::vector<RawJson> JsonOf(const std::vector<Item>& items) {
  std::vector<RawJson> objects;
  for (const Item& item : items) objects.push_back(JsonOf(item));
  return objects;
}

}  // namespace

std::vector<std::string> BarrierLines(const Footprint& footprint) {
  std::vector<std::string> lines;
  for (const ListedBarrier& barrier : footprint.barriers) lines.push_back("-- " + Summary(barrier));
  return lines;
}

std::vector<std::string> BufferLines(const Footprint& footprint) {
  std::vector<std::string> lines;
  for (const auto& [part, descriptor, uses] : footprint.buffers) {
    lines.push_back(fmt::format("{}: {} {}", descriptor ? descriptor->Text() : "indirect arguments",
                                Join(NamesOf(uses, kBufferUseNames), "+"), Summary(part)));
  }
  for (const Unchecked what : footprint.unchecked)
    lines.push_back(fmt::format("unchecked: {}", Describe(what)));
  if (footprint.omitted != 0)
    lines.push_back(
        fmt::format("checked, but not listed: {} more barriers or accesses", Grouped(footprint.omitted)));
  return lines;
}

void AddFootprint(JsonFields& fields, const Footprint& footprint) {
  fields.Add("barriers", JsonOf(footprint.barriers))
      .Add("buffers", JsonOf(footprint.buffers))
      .AddUnlessEmpty("unchecked", NamesOf(footprint.unchecked, kUncheckedNames))
      .AddUnlessEmpty("omitted", footprint.omitted);
}

}  // namespace shaderlog::cli
