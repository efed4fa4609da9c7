#include "viewer-cli/dap/configuration.h"

#include <algorithm>
#include <filesystem>

#include "lib/base/error.h"
#include "lib/base/spelling.h"
#include "lib/base/text.h"

namespace shaderlog::cli::dap {
namespace {

std::string WordOf(const std::string& name, const Json& value) {
  if (!value.is_string() && !value.is_number()) Fail("'{}' takes only strings and numbers", name);
  std::string word = value.is_string() ? value.get<std::string>() : value.dump();
  if (word.find('\0') != std::string::npos) Fail("'{}' can't hold a null character", name);
  return word;
}

// Takes one value, or a list of them.
std::vector<std::string> WordsOf(const std::string& name, const Json& values) {
  if (values.is_object()) Fail("'{}' takes only strings and numbers", name);
  std::vector<std::string> words;
  for (const Json& value : values) words.push_back(WordOf(name, value));
  return words;
}

// A list is like a repeated flag, except that [3, 4] is one pixel.
void AddTerms(std::vector<FilterTerm>& filter, const FilterKind& kind, const Json& values) {
  const std::string name(kind.name);
  const auto is_part = [](const Json& value) {
    return value.is_number() ||
           (value.is_string() && value.get<std::string>().find(',') == std::string::npos);
  };
  if (values.is_null() || values == Json::array()) return;
  if (kind.syntax.find(',') == std::string_view::npos) {
    for (const std::string& word : WordsOf(name, values)) filter.push_back({name, word});
  } else if (!values.is_array() || std::all_of(values.begin(), values.end(), is_part)) {
    filter.push_back({name, Join(WordsOf(name, values), ",")});
  } else {
    for (const Json& box : values) filter.push_back({name, Join(WordsOf(name, box), ",")});
  }
}

// Editors add arguments of their own, so only one that is close to ours is worth a warning.
std::vector<std::string> FindMisspellings(const Arguments& arguments) {
  constexpr size_t kMaxNameBytes = 32;
  std::vector<std::string> known{"program", "args",    "cwd",         "env",
                                 "check",   "capture", "stopOnEntry", "sourceFolders"};
  for (const FilterKind& kind : FilterKinds()) known.emplace_back(kind.name);
  std::vector<std::string> warnings;
  for (const auto& item : arguments.json().items()) {
    const std::string& name = item.key();
    if (name == "name" || name.size() > kMaxNameBytes || std::ranges::count(known, name) != 0) continue;
    if (const std::string hint = SpellingHint(name, known, ""); !hint.empty())
      warnings.push_back(fmt::format("'{}' is ignored; {}", name, hint));
  }
  return warnings;
}

void ReadProgram(const Arguments& arguments, Configuration& configuration) {
  if (arguments.Text("program").empty()) Fail("'program' is empty");
  if (arguments.Has("args") && !arguments.Get("args").is_array()) Fail("'args' must be a list");
  configuration.program = WordsOf("args", arguments.Get("args"));
  configuration.program.insert(configuration.program.begin(), WordOf("program", arguments.Get("program")));
  for (const std::string& list : WordsOf("check", arguments.Get("check"))) configuration.checks.Add(list);
  for (const auto& variable : arguments.Object("env").json().items()) {
    const std::string name = WordOf("env", variable.key());
    if (name.empty() || name.find('=') != std::string::npos) Fail("'env': '{}' can't name a variable", name);
    configuration.environment[name] =
        variable.value().is_null() ? std::nullopt : std::optional(WordOf("env", variable.value()));
  }
}

}  // namespace

Configuration Configuration::From(const Request& request) {
  namespace fs = std::filesystem;
  const Arguments arguments(request.arguments);
  const bool is_launch = request.command == "launch";
  for (const std::string name : {"run", "capture"}) {
    if (is_launch && arguments.Has(name)) Fail("'{}' is for attach, and this is a launch", name);
  }
  for (const std::string name : {"program", "check"}) {
    if (!is_launch && arguments.Has(name)) Fail("'{}' is for launch, and this is an attach", name);
  }
  if (arguments.Has("run") && arguments.Has("capture")) Fail("give 'run' or 'capture', but not both");

  Configuration configuration;
  const fs::path folder = fs::current_path() / arguments.Text("cwd", "");
  if (!fs::is_directory(folder)) Fail("'cwd': {} isn't a folder", folder.string());
  configuration.folder = folder;
  for (const std::string& other : WordsOf("sourceFolders", arguments.Get("sourceFolders")))
    configuration.source_folders.push_back(folder / other);
  configuration.source_folders.push_back(folder);
  if (is_launch) ReadProgram(arguments, configuration);
  if (arguments.Has("capture")) configuration.capture = folder / arguments.Text("capture");
  for (const FilterKind& kind : FilterKinds())
    AddTerms(configuration.filter, kind, arguments.Get(std::string(kind.name)));
  configuration.stops_on_entry = arguments.Flag("stopOnEntry");
  configuration.warnings = FindMisspellings(arguments);
  return configuration;
}

}  // namespace shaderlog::cli::dap
