#include "viewer-cli/render/npy_layout.h"

#include <algorithm>

#include "lib/base/bytes.h"
#include "viewer-cli/render/json.h"

namespace shaderlog::cli {
namespace {

// Ids are signed, so that -1 can stand for none, and so that NumPy's arithmetic keeps them integers.
ArgumentType ElementTypeOf(const Source& source) {
  const auto* component = std::get_if<Component>(&source);
  if (component == nullptr) return {ScalarKind::kSigned, 64};
  const ArgumentType type = component->type;
  switch (type.kind) {
    case ScalarKind::kBool:
      return {ScalarKind::kBool, 8};
    case ScalarKind::kPointer:
      return {ScalarKind::kUnsigned, type.bits};
    case ScalarKind::kFloat:
      return {ScalarKind::kFloat, std::max<uint8_t>(type.bits, 32)};
    default:
      return type;
  }
}

// Returns a type that holds every value of both, if there is one.
std::optional<ArgumentType> CommonType(ArgumentType a, ArgumentType b) {
  if (a.kind == b.kind) return ArgumentType{a.kind, std::max(a.bits, b.bits)};
  if (a.kind > b.kind) std::swap(a, b);
  if (b.kind == ScalarKind::kBool) return a;
  // Now `a` is an integer, and `b` is a float or a signed integer.
  return a.bits < 64 ? std::optional(ArgumentType{b.kind, 64}) : std::nullopt;
}

template <typename Visit>
void ForEachSiteWithRecords(std::span<const client::RunContents> runs, const Visit& visit) {
  for (const client::RunContents& contents : runs) {
    for (const auto& site : contents.definitions.sites()) {
      if (contents.usage.RecordsOf(site->id) == 0) continue;
      visit(contents.definitions, *site, [&](std::string_view name) {
        return BindField(name, contents.run.id, contents.definitions, *site);
      });
    }
  }
}

std::vector<std::string> DefaultNames(std::span<const client::RunContents> runs) {
  std::vector<std::string> names{"dispatch"}, arguments;
  if (runs.size() > 1) names.insert(names.begin(), "run");
  const auto add = [](std::vector<std::string>& list, const std::string& name) {
    if (std::ranges::count(list, name) == 0) list.push_back(name);
  };
  size_t sites = 0;
  ForEachSiteWithRecords(runs, [&](const Definitions& definitions, const Site& site, const auto& bind) {
    ++sites;
    for (const char* id :
         {"thread", "instance", "pixel", "primitive", "invocation", "view", "sample", "tess_coord"}) {
      if (!bind(id).numbers.empty()) add(names, id);
    }
    for (const NamedComponent& field : FragmentFieldsOf(site))
      add(names, NameOfFragmentField(field.name, definitions));
    for (size_t i = 0; i < site.format.arguments().size(); ++i) {
      const PrintfFormat::Argument& argument = site.format.arguments()[i];
      if (argument.type.kind == ScalarKind::kOpaque) continue;
      // A field or an earlier argument may have its name.
      const std::string name = NameOfArgument(site, i);
      const BoundField field = bind(name);
      const auto* found = field.numbers.empty() ? nullptr : std::get_if<Component>(&field.numbers.front());
      const bool is_hidden = !found || found->word != site.extra_ids.words() + argument.first_word;
      add(arguments, is_hidden ? fmt::format("arg{}", i) : name);
    }
  });
  if (sites > 1) names.emplace_back("site");
  for (const std::string& name : arguments) add(names, name);
  return names;
}

// Returns what follows the name in the column's entry of a dtype's `descr`.
std::string DescrOf(const NpyColumn& column) {
  if (column.kind == NpyColumn::Kind::kTime) return "'<M8[us]'";
  if (column.kind == NpyColumn::Kind::kText) return fmt::format("'<U{}'", column.elements);
  const std::string type =
      fmt::format("'<{}{}'", kScalarKindNames[column.type.kind].front(), column.element_bytes());
  return column.elements == 1 ? type : fmt::format("{}, ({},)", type, column.elements);
}

}  // namespace

void NpyColumn::Admit(const BoundField& field) {
  if (field.text && kind == Kind::kEmpty) {
    kind = field.text->kind == TextField::Kind::kTime ? Kind::kTime : Kind::kText;
    if (kind == Kind::kText) type = {ScalarKind::kUnsigned, 32};
  }
  if (field.numbers.empty()) return;
  const ArgumentType own = ElementTypeOf(field.numbers.front());
  if (kind != Kind::kNumbers) *this = {name, Kind::kNumbers, own};
  const std::optional<ArgumentType> common = CommonType(type, own);
  if (!common) {
    Fail("'{}' is {} at one site and {} at another, and no NumPy type holds both; choose with --site", name,
         type.Name(), own.Name());
  }
  type = *common;
  elements = std::max(elements, field.numbers.size());
}

std::vector<NpyColumn> ChooseNpyColumns(std::span<const std::string> names,
                                        std::span<const client::RunContents> runs) {
  if (names.empty()) return ChooseNpyColumns(DefaultNames(runs), runs);
  std::vector<NpyColumn> columns;
  for (const std::string& name : names) columns.push_back({name});
  ForEachSiteWithRecords(runs, [&](const Definitions&, const Site&, const auto& bind) {
    for (NpyColumn& column : columns) column.Admit(bind(column.name));
  });
  for (NpyColumn& column : columns) {
    if (column.kind == NpyColumn::Kind::kEmpty) column.elements = std::max<size_t>(AxesOf(column.name), 1);
  }
  return columns;
}

std::string NpyHeader(std::span<const NpyColumn> columns, uint64_t rows) {
  constexpr size_t kAlignment = 64;
  constexpr size_t kMaxDictionaryBytes = 10'000;  // numpy.load refuses more by default.

  std::string dictionary = "{'descr': [";
  for (const NpyColumn& column : columns) {
    dictionary += '(';
    AppendJson(dictionary, column.name);  // It is a Python literal too.
    dictionary += fmt::format(", {}), ", DescrOf(column));
  }
  dictionary += fmt::format("], 'fortran_order': False, 'shape': ({},), }}", rows);

  std::string header("\x93NUMPY\x01\x00", 8);
  dictionary.append(kAlignment - 1 - (header.size() + sizeof(uint16_t) + dictionary.size()) % kAlignment,
                    ' ');
  dictionary += '\n';
  if (dictionary.size() > kMaxDictionaryBytes)
    Fail("{} are more than NumPy loads; choose fewer with --fields or --site",
         Counted(columns.size(), "column"));
  ByteWriter(header).Fixed(static_cast<uint16_t>(dictionary.size()));
  return header + dictionary;
}

}  // namespace shaderlog::cli
