#include "viewer-cli/dap/loading.h"

#include <fcntl.h>
#include <unistd.h>

#include "viewer-cli/common/connect.h"
#include "viewer-cli/common/input_file.h"
#include "viewer-cli/dap/memory_file.h"

namespace shaderlog::cli::dap {
namespace {

// Collects stderr for as long as it exists.
class CollectedNotices {
 public:
  CollectedNotices() : saved_(fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0)) { dup2(file_.fd(), STDERR_FILENO); }
  CollectedNotices(const CollectedNotices&) = delete;
  ~CollectedNotices() { dup2(saved_.get(), STDERR_FILENO); }

  std::string Text() const { return file_.Text(); }

 private:
  MemoryFile file_;
  UniqueFd saved_;
};

std::vector<Run> ImportRuns(const client::Endpoints& endpoints, const std::string& path) {
  endpoints.RequireLocal("import");
  Client client = ConnectOrLaunch(endpoints);
  const UniqueFd file = OpenForImport(path, client.AskOne<DaemonStatus>(StatusRequest{}).max_bytes);
  try {
    return client.Ask<Run>(ImportRequest{file.get()});
  } catch (const Error& error) {
    Fail("can't import {}: {}", path, error.what());
  }
}

// Of several runs, it opens the first that has such a trace.
Opened OpenCapture(const client::Endpoints& endpoints, const Configuration& configuration) {
  std::string problem = configuration.capture + " has no runs";
  for (const Run& run : ImportRuns(endpoints, configuration.capture)) {
    std::vector<FilterTerm> filter = configuration.filter;
    filter.push_back({"run", std::to_string(static_cast<uint64_t>(run.id))});
    try {
      return OpenRecording(endpoints, filter);
    } catch (const Error& error) {
      problem = error.what();
    }
  }
  Fail("{}", problem);
}

}  // namespace

Opened Load(const client::Endpoints& endpoints, const Configuration& configuration, Editor& editor) {
  const CollectedNotices notices;
  try {
    Opened opened = configuration.capture.empty() ? OpenRecording(endpoints, configuration.filter)
                                                  : OpenCapture(endpoints, configuration);
    editor.Print("console", notices.Text());
    return opened;
  } catch (const Error&) {
    editor.Print("console", notices.Text());
    throw;
  }
}

}  // namespace shaderlog::cli::dap
