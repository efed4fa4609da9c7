#include "viewer-cli/launch/loader_settings.h"

#include <array>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>

#include "lib/base/error.h"
#include "lib/base/text.h"
#include "lib/base/units.h"
#include "lib/config/agent_options.h"
#include "lib/config/paths.h"
#include "viewer-cli/common/installation.h"
#include "viewer-cli/common/output_file.h"
#include "viewer-cli/launch/selftest.h"

namespace shaderlog::cli {
namespace {

namespace fs = std::filesystem;
using nlohmann::json;
using LoaderVersion = std::array<uint64_t, 3>;

constexpr LoaderVersion kFirstWithSettings{1, 3, 251};
constexpr LoaderVersion kFirstToSearchConfigHome{1, 4, 324};
constexpr LoaderVersion kFirstToReadInstanceLayersSafely{1, 3, 302};
constexpr std::string_view kSettingsFile = "vulkan/loader_settings.d/vk_loader_settings.json";

// Returns the folders that a loader searches, in order. It never gets past the first entry of a list.
std::vector<std::string> SettingsFolders(const LoaderVersion& version) {
  const auto first_of = [](const char* variable, const std::string& fallback) {
    const std::string list = GetEnv(variable).value_or(fallback);
    return list.substr(0, list.find(':'));
  };
  const auto at_home = [](const char* folder) { return GetEnv("HOME") ? *GetEnv("HOME") + folder : ""; };
  if (version < kFirstWithSettings) return {};
  if (version < kFirstToSearchConfigHome)
    return {at_home("/.local/share"), GetEnv("XDG_DATA_HOME").value_or(""), "/etc"};
  return {first_of("XDG_CONFIG_HOME", ""),
          first_of("XDG_DATA_HOME", ""),
          GetEnv("XDG_CONFIG_HOME") ? "" : at_home("/.config"),
          GetEnv("XDG_DATA_HOME") ? "" : at_home("/.local/share"),
          first_of("XDG_CONFIG_DIRS", "/etc/xdg"),
          "/etc",
          first_of("XDG_DATA_DIRS", "/usr/local/share")};
}

// The first file that a loader finds.
class SettingsFile {
 public:
  explicit SettingsFile(const LoaderVersion& version) {
    for (const std::string& folder : SettingsFolders(version)) {
      std::error_code error;
      if (folder.empty() || !fs::exists(fs::path(folder) / kSettingsFile, error)) continue;
      path_ = fs::path(folder) / kSettingsFile;
      Read();
      break;
    }
  }
  SettingsFile(const SettingsFile&) = delete;  // The lists point into the contents.

  bool exists() const { return !path_.empty(); }

  std::optional<LoaderSettingsProblem> FindProblem() const {
    LoaderSettingsProblem problem;
    for (const json* layers : layer_lists_) Judge(*layers, problem);
    if (!problem.keeps_layer_out && !problem.puts_validation_above) return std::nullopt;
    problem.text = fmt::format(
        "the Vulkan loader's settings in {} {}", path_,
        problem.keeps_layer_out
            ? "keep shaderlog's layer out"
            : "put the validation layer above shaderlog's, where its printf takes the messages if it is on");
    problem.remedy = fmt::format(
        R"(move that file away, or start its "layers" with {{"control": "unordered_layer_location"}} and remove )"
        "any entry for {}",
        kLayerName);
    return problem;
  }

  // Returns whether that changed anything that matters.
  bool PutAgentFirst() {
    if (std::ranges::none_of(layer_lists_, [](const json* layers) { return NeedsChange(*layers); }))
      return false;
    for (json* layers : layer_lists_) {
      json changed = json::array({AgentEntry()});
      std::ranges::remove_copy_if(*layers, std::back_inserter(changed), IsAgent);
      *layers = std::move(changed);
    }
    return true;
  }

  std::string Text() const { return contents_.dump(2); }

 private:
  // The loader ignores a file that it can't parse.
  void Read() try {
    std::ifstream(path_) >> contents_;
    if (!contents_.contains("file_format_version")) return;
    if (!contents_.contains("settings_array")) return AddLayerList(contents_.at("settings"));
    for (json& settings : contents_["settings_array"]) AddLayerList(settings);
  } catch (const json::exception&) {
    layer_lists_.clear();
  } catch (const std::ios::failure&) {
    layer_lists_.clear();
  }

  void AddLayerList(json& settings) {
    if (settings.contains("layers") && settings["layers"].is_array())
      layer_lists_.push_back(&settings["layers"]);
  }

  static bool Has(const json& layer, const char* key, std::string_view value) {
    return layer.contains(key) && layer[key] == value;
  }
  static bool IsAgent(const json& layer) { return Has(layer, "name", kLayerName); }
  static json AgentEntry() {
    return {{"control", "auto"}, {"name", kLayerName}, {"path", LayerFolder() + "/shaderlog.json"}};
  }

  static void Judge(const json& layers, LoaderSettingsProblem& problem) {
    auto place = std::ranges::find_if(layers, IsAgent);
    if (place == layers.end()) {
      place = std::ranges::find_if(
          layers, [](const json& layer) { return Has(layer, "control", "unordered_layer_location"); });
    }
    if (place == layers.end() || Has(*place, "control", "off")) {
      problem.keeps_layer_out = true;
      return;
    }
    problem.puts_validation_above |= std::any_of(layers.begin(), place, [](const json& layer) {
      return Has(layer, "name", "VK_LAYER_KHRONOS_validation") && !Has(layer, "control", "off");
    });
  }

  // An entry for the agent may also lead to another installation's.
  static bool NeedsChange(const json& layers) {
    LoaderSettingsProblem problem;
    Judge(layers, problem);
    return problem.keeps_layer_out || problem.puts_validation_above ||
           std::ranges::any_of(layers,
                               [](const json& layer) { return IsAgent(layer) && layer != AgentEntry(); });
  }

  std::string path_;
  json contents_;
  std::vector<json*> layer_lists_;  // One for all programs, or one for each group of them.
};

// Writes the copy, and returns the folder under which the loader finds it. It stays in the cache, since the
// program's children may outlive this process.
fs::path SaveSettings(const std::string& text) {
  const fs::path cache = GetEnv("XDG_CACHE_HOME").value_or(HomeFolder().value_or("") + "/.cache");
  const fs::path folder = fs::weakly_canonical(fs::absolute(cache)) / "shaderlog/loader-settings" /
                          fmt::format("{:016x}", std::hash<std::string>()(text));
  MakePrivateFolder((folder / kSettingsFile).parent_path());
  OutputFile file(folder / kSettingsFile);
  file.Write(text);
  file.Finish();
  return folder;
}

// No variable names the settings file. The loader looks in $XDG_CONFIG_HOME first, but the program keeps its
// own files there. The loader alone reads the variable as a list, so "FOLDER:/../../home/me/.config" serves
// both: as one path, it leads through an empty folder called "FOLDER:" to the user's own.
void PutAheadOfConfigHome(const fs::path& folder) {
  std::string value = folder.string() + ":";
  MakePrivateFolder(value);
  for (fs::path above = folder; above.has_relative_path(); above = above.parent_path()) value += "/..";
  value += fs::absolute(GetEnv("XDG_CONFIG_HOME").value_or(HomeFolder().value_or("") + "/.config"));
  setenv("XDG_CONFIG_HOME", value.c_str(), 1);
}

// Takes a loader that can't be asked for one that reads no settings.
LoaderVersion AskLoaderVersion() try {
  const std::string line = Join(RunSelftest({"loader"}), " ");  // As in "Vulkan 1.4.357".
  const std::vector<std::string_view> parts = Split(Split(line, ' ').back(), '.');
  return {ParseNumber(parts.at(0)), ParseNumber(parts.at(1)), ParseNumber(parts.at(2))};
} catch (const Error&) {
  return {};
}

}  // namespace

void OverrideLoaderSettings() try {
  SettingsFile file(kFirstToSearchConfigHome);
  if (file.PutAgentFirst()) PutAheadOfConfigHome(SaveSettings(file.Text()));
} catch (const std::exception&) {
  return;  // The environment is unchanged, so the file is still found to be in the way.
}

bool LoaderMisreadsInstanceLayers() {
  if (!SettingsFile(kFirstWithSettings).exists() && !SettingsFile(kFirstToSearchConfigHome).exists())
    return false;
  const LoaderVersion version = AskLoaderVersion();
  return version < kFirstToReadInstanceLayersSafely && SettingsFile(version).exists();
}

std::optional<LoaderSettingsProblem> FindLoaderSettingsProblem() {
  // Asking the loader takes a process, which is seldom needed.
  if (!SettingsFile(kFirstWithSettings).FindProblem() &&
      !SettingsFile(kFirstToSearchConfigHome).FindProblem())
    return std::nullopt;
  return SettingsFile(AskLoaderVersion()).FindProblem();
}

}  // namespace shaderlog::cli
