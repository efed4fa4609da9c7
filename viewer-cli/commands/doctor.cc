#include <unistd.h>

#include <functional>
#include <map>
#include <set>

#include "lib/net/dial.h"
#include "viewer-cli/commands/commands.h"
#include "viewer-cli/common/connect.h"
#include "viewer-cli/common/installation.h"
#include "viewer-cli/launch/agent_environment.h"
#include "viewer-cli/launch/loader_settings.h"
#include "viewer-cli/launch/no_records.h"
#include "viewer-cli/launch/selftest.h"
#include "viewer-cli/render/output.h"
#include "viewer-cli/render/terminal.h"

namespace shaderlog::cli {
namespace {

// Each invocation of selftest.comp logs one such message.
constexpr std::string_view kSelftestMessage = R"(^probe \d+ half=\d+\.[05]$)";
constexpr uint64_t kSelftestRecords = 64;

constexpr std::string_view kLoaderRemedy = "install the Vulkan loader (libvulkan1 on Debian and Ubuntu)";
constexpr std::string_view kDriverRemedy =
    "install your GPU's Vulkan driver, or mesa-vulkan-drivers to run on the CPU; check that VK_DRIVER_FILES "
    "and "
    "VK_ICD_FILENAMES, if set, name files that exist";
constexpr std::string_view kLayerRemedy =
    "build or install all of shaderlog, and keep its bin, lib, libexec and share folders together; "
    "VK_LOADER_DEBUG=layer makes the loader say why it passes over a layer";
constexpr std::string_view kDaemonRemedy =
    "run shaderlogd in a terminal to see its messages, or choose other places with --socket and --data-dir";
constexpr std::string_view kStoreRemedy =
    "let the daemon write to that folder, or run 'shaderlog daemon stop' and choose another with --data-dir";
constexpr std::string_view kDeviceRemedy =
    "update the driver or use another device; capture needs Vulkan 1.1 and buffer device addresses";
constexpr std::string_view kServerRemedy =
    "check SHADERLOG_ADDRESS, that shaderlogd has --listen there, and the files that 'shaderlog credentials' "
    "made";

// The store is at fault, whichever check finds that out.
class StoreFault : public Error {
 public:
  using Error::Error;
};

// Tries this machine's tokens for writing and for reading. The server must accept each token for at least one
// use: a token from a variable is tried for both, and may allow only one.
std::string TryServer(const std::string& address) {
  std::map<std::string, std::string> refusals;  // By token.
  std::vector<std::string_view> uses;
  std::set<std::string> accepted;
  for (const Access access : {Access::kWrite, Access::kRead}) {
    std::optional<Route> route;
    try {
      route = FindRoute(address, access);
      Dial(*route, access);
      uses.push_back(kAccessNames[access]);
      accepted.insert(route->token);
    } catch (const NoToken&) {
      if (access == Access::kRead && uses.empty() && refusals.empty()) throw;
    } catch (const Error& error) {
      if (!route) throw;
      refusals.emplace(route->token, error.what());
    }
  }
  for (const auto& [token, refusal] : refusals) {
    if (!accepted.contains(token)) throw Error(refusal);
  }
  return fmt::format("{} admits this machine for {}", address, Join(uses, " and "));
}

// Runs the self-test's shader on a device, and checks what reached the store. Leaves no run behind.
std::string LogOnDevice(const Endpoints& endpoints, Client& client, size_t device) {
  const AgentOptions options{.socket = endpoints.socket(), .launch = NewLaunchId()};
  EnableAgent(options);
  std::string problem;
  try {
    RunSelftest({"log", std::to_string(device)});
  } catch (const Error& error) {
    problem = error.what();
  }
  const std::vector<Run> runs = client.Ask<Run>(SettleRequest{options.launch});
  if (runs.empty()) throw Error(problem.empty() ? "the layer never reported to the daemon" : problem);

  QueryRequest query{.filter = FilterForRuns(runs), .count_only = true};
  query.filter.push_back({"grep", std::string(kSelftestMessage)});
  const uint64_t records = client.AskOne<Count>(query).records;
  if (problem.empty() && records != kSelftestRecords) {
    problem = runs.front().records == 0
                  ? ExplainNoRecords(client, runs)
                  : fmt::format("{} of {} records arrived intact", records, kSelftestRecords);
  }
  client.Ask<Run>(DeleteRequest{FilterForRuns(runs)});
  for (const Notice& notice : runs.front().notices) {
    if (notice.kind == "store") throw StoreFault(notice.text);
  }
  if (!problem.empty()) throw Error(problem);
  return fmt::format("logged {} ({})", Counted(records, "record"), runs.front().identity.driver);
}

class DoctorCommand : public Subcommand {
 public:
  int Execute(const Endpoints& all_endpoints) override {
    const Endpoints endpoints = all_endpoints.Local();
    std::vector<std::string> devices;
    std::optional<Client> client;
    const bool has_devices =
        Check("loader", "", kLoaderRemedy, [] { return Join(RunSelftest({"loader"}), " "); }) &&
        Check("drivers", "", kDriverRemedy, [&] {
          devices = RunSelftest({"devices"});
          return Counted(devices.size(), "device");
        });
    const bool has_layer = has_devices && CheckLayer(endpoints);
    const bool has_daemon = Check("daemon", "", kDaemonRemedy, [&] {
      client = ConnectOrLaunch(endpoints);
      const auto status = client->AskOne<DaemonStatus>(StatusRequest{});
      if (!status.store_problem.empty()) throw StoreFault(status.store_problem);
      return fmt::format("pid {} at {}, storing in {}", status.pid, status.socket, status.data_dir);
    });
    for (size_t i = 0; has_layer && has_daemon && i < devices.size(); ++i) {
      Check("device", devices[i] + ": ", kDeviceRemedy,
            [&] { return LogOnDevice(endpoints, client.value(), i); });
    }
    if (const auto& address = all_endpoints.address())
      Check("server", "", kServerRemedy, [&] { return TryServer(*address); });
    return failed_ ? 1 : 0;
  }

 private:
  bool CheckLayer(const Endpoints& endpoints) {
    OverrideLoaderSettings();
    if (const auto problem = FindLoaderSettingsProblem())
      return Check("layer", "", problem->remedy, [&]() -> std::string { throw Error(problem->text); });
    return Check("layer", "", kLayerRemedy, [&] {
      EnableAgent({.socket = endpoints.socket()});
      RunSelftest({"layer", std::string(kLayerName)});
      return fmt::format("{} from {}", kLayerName, LayerFolder());
    });
  }

  // Runs one check and prints its line. `test` returns what it found, or throws what is wrong.
  bool Check(std::string_view name, std::string_view subject, std::string_view remedy,
             const std::function<std::string()>& test) {
    std::string result;
    bool passed = false;
    try {
      result = test();
      passed = true;
    } catch (const StoreFault& fault) {
      result = fault.what();
      name = "store";
      subject = "";
      remedy = kStoreRemedy;
    } catch (const Error& error) {
      result = error.what();
    }
    std::string mark = passed ? "ok  " : "FAIL";
    if (out_.has_colour()) mark = fmt::format("{}{}{}", passed ? kGreen : kBoldRed, mark, kNormal);
    out_.text() += fmt::format("{}  {:7}  {}{}\n", mark, name, Printable(subject), Printable(result));
    if (!passed) out_.text() += fmt::format("      remedy   {}\n", remedy);
    out_.Flush();
    failed_ |= !passed;
    return passed;
  }

  Output out_{STDOUT_FILENO};
  bool failed_ = false;
};

}  // namespace

const SubcommandInfo kDoctorCommand{
    "doctor", "Check the loader, the layer, the daemon and each device by logging", "shaderlog doctor",
    Make<DoctorCommand>,
    "Checks the Vulkan loader, the drivers, the layer and the daemon. Then, on each device, it runs a "
    "built-in shader through the layer and finds its records in the store. Each failure comes with a "
    "remedy. It deletes its own runs afterwards."};

}  // namespace shaderlog::cli
