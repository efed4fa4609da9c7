#include "lib/record/definitions.h"

#include "lib/record/limits.h"
#include "lib/record/shared_access_event.h"

namespace shaderlog {
namespace {

template <typename Id>
size_t IndexOf(Id id) {
  return static_cast<size_t>(id) - 1;
}

void CheckNextId(std::string_view what, size_t index, size_t known, size_t limit) {
  if (index != known) Fail("{} {} is out of turn: the next is {}", what, index + 1, known + 1);
  if (known == limit) Fail("the run has reached the limit of {} {}s", limit, what);
}

void CheckBlock(const BasicBlock& block) {
  if (std::max({block.lines.size(), block.exits.size(), block.calls.size()}) > BasicBlock::kMaxListed)
    Fail("a block lists more than {} lines, exits or calls", BasicBlock::kMaxListed);
}

// Throws unless the site has the arguments that its readers rely on.
void CheckShape(const Site& site) {
  if (site.words() > kMaxRecordWords) {
    Fail("a site has {} words of values, over the limit of {}", site.words(), kMaxRecordWords);
  }
  if (!site.step() || !site.step()->block) return;
  CheckBlock(*site.step()->block);
  if (site.format.words() != 1) Fail("a block's site has {} words of arguments", site.format.words());
}

std::vector<std::string_view> TextsOf(const Site& site) {
  std::vector<std::string_view> texts{site.source.file, site.format.text()};
  if (site.event()) texts.emplace_back(site.event()->name);
  if (!site.step()) return texts;
  const Step& step = *site.step();
  for (const std::string* text : {&step.op, &step.instruction, &step.type, &step.code})
    texts.emplace_back(*text);
  if (!step.block) return texts;
  texts.emplace_back(step.block->function_name);
  texts.insert(texts.end(), step.block->lines.begin(), step.block->lines.end());
  for (const BasicBlock::Exit& exit : step.block->exits) texts.emplace_back(exit.when);
  return texts;
}

}  // namespace

std::string Shader::HashText() const { return fmt::format("{:016x}", hash); }

std::optional<Check> Site::check() const {
  const Check* check = std::get_if<Check>(&detail);
  return check != nullptr ? std::optional(*check) : std::nullopt;
}

const Step* Site::step() const {
  const auto* step = std::get_if<std::shared_ptr<const Step>>(&detail);
  return step != nullptr ? step->get() : nullptr;
}

const SharedAccessEvent* Site::event() const {
  const auto* event = std::get_if<std::shared_ptr<const SharedAccessEvent>>(&detail);
  return event != nullptr ? event->get() : nullptr;
}

std::optional<uint32_t> Site::depth_word() const {
  return fragment.depth ? std::optional(words() - fragment.words()) : std::nullopt;
}

std::optional<uint32_t> Site::primitive_word() const {
  return fragment.primitive ? std::optional(words() - 1) : std::nullopt;
}

std::vector<ArgumentType> Site::ValueTypes() const {
  std::vector<ArgumentType> types;
  for (const PrintfFormat::Argument& argument : format.arguments()) types.push_back(argument.type);
  if (fragment.depth) types.push_back(FragmentFields::kDepthType);
  if (fragment.primitive) types.push_back(FragmentFields::kPrimitiveType);
  return types;
}

void Definitions::Add(const DefinitionList& list) {
  for (const Shader& shader : list.shaders) AddShader(shader);
  for (const Site& site : list.sites) AddSite(site);
}

void Definitions::AddShader(const Shader& shader) {
  const size_t index = IndexOf(shader.id);
  if (index >= shaders_.size()) {
    CheckNextId("shader", index, shaders_.size(), kMaxShaders);
    CountText({shader.entry, shader.name, shader.compiler, shader.problem, shader.skipped_why});
    shaders_.Set(index, shader);
    return;
  }
  Shader known = *shaders_[index];
  CountText({shader.name, shader.problem, shader.skipped_why});
  text_bytes_ -= known.name.size() + known.problem.size() + known.skipped_why.size();
  known.name = shader.name;
  known.problem = shader.problem;
  known.sites = shader.sites;
  known.skipped = shader.skipped;
  known.skipped_why = shader.skipped_why;
  shaders_.Set(index, std::move(known));
}

void Definitions::AddSite(const Site& site) {
  if (IndexOf(site.id) < sites_.size()) return;
  CheckNextId("site", IndexOf(site.id), sites_.size(), kMaxSites);
  shader(site.shader);
  CheckShape(site);
  CountText(TextsOf(site));
  sites_.Set(sites_.size(), site);
  for (const PrintfFormat::Argument& argument : site.format.arguments()) {
    shadowed_fields_.depth |= argument.name == "depth";
    shadowed_fields_.primitive |= argument.name == "primitive";
  }
}

void Definitions::CountText(std::span<const std::string_view> texts) {
  size_t total = text_bytes_;
  for (const std::string_view text : texts) {
    CheckText(text);
    total += text.size();
  }
  if (total > kMaxDefinitionBytes) {
    Fail("the run's formats and names are over the limit of {} bytes", kMaxDefinitionBytes);
  }
  text_bytes_ = total;
}

std::vector<DefinitionList> Definitions::Since(const Definitions& known) const {
  std::vector<DefinitionList> lists;
  size_t entries = 0;
  const auto with_room = [&]() -> DefinitionList& {
    if (entries % DefinitionList::kMaxEntries == 0) lists.emplace_back();
    ++entries;
    return lists.back();
  };
  shaders_.ForEachNotIn(known.shaders_, [&](const Shader& shader) { with_room().shaders.push_back(shader); });
  for (size_t i = known.sites_.size(); i < sites_.size(); ++i) with_room().sites.push_back(*sites_[i]);
  return lists;
}

bool Definitions::HasRoomFor(std::span<const Site> sites) const {
  size_t bytes = text_bytes_;
  for (const Site& site : sites) {
    for (const std::string_view text : TextsOf(site)) bytes += text.size();
  }
  return sites_.size() + sites.size() <= kMaxSites / 16 * 15 && bytes <= kMaxDefinitionBytes / 16 * 15;
}

const Shader& Definitions::shader(ShaderId id) const {
  if (IndexOf(id) >= shaders_.size()) Fail("shader {} was never defined", static_cast<uint32_t>(id));
  return *shaders_[IndexOf(id)];
}

const Site& Definitions::site(SiteId id) const {
  if (IndexOf(id) >= sites_.size()) Fail("site {} was never defined", static_cast<uint32_t>(id));
  return *sites_[IndexOf(id)];
}

std::string PlaceOf(const Site& site) {
  if (site.source.line != 0) return fmt::format("{}:{}", site.source.file, site.source.line);
  return site.source.file.empty() ? fmt::format("site {}", static_cast<uint32_t>(site.id)) : site.source.file;
}

}  // namespace shaderlog
