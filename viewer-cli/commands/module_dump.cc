#include "viewer-cli/commands/module_dump.h"

#include <filesystem>
#include <utility>

#include "lib/client/modules.h"
#include "viewer-cli/common/output_file.h"
#include "viewer-cli/render/output.h"

namespace shaderlog::cli {

ModuleDump::ModuleDump(std::string folder) : folder_(std::move(folder)) {
  if (folder_.empty()) Fail<UsageError>("--dump: the folder's name is empty");
  std::error_code error;
  std::filesystem::create_directories(folder_, error);
  if (error) throw SystemError(error.value(), "create the folder " + folder_);
}

ModuleDump::Outcome ModuleDump::Write(client::Client& client, const Run& run, const Shader& shader) {
  std::string path = std::filesystem::path(folder_) / (shader.HashText() + ".spv");
  if (written_.contains(shader.hash)) return {.file = std::move(path)};
  StoredModule module = client::FetchModule(client, run, shader.hash);
  if (module.code.empty()) {
    missing_[module.problem].insert(shader.HashText());
    return {.problem = std::move(module.problem)};
  }
  OutputFile file(path);
  file.Write(AsBytes(module.code));
  file.Finish();
  written_.insert(shader.hash);
  return {.file = std::move(path)};
}

void ModuleDump::EndRun(const Run& run) {
  constexpr size_t kMaxListed = 8;
  const auto id = static_cast<uint64_t>(run.id);
  if (missing_.empty()) return;
  for (const auto& [problem, hashes] : std::exchange(missing_, {})) {
    std::vector<std::string> listed(hashes.begin(), hashes.end());
    listed.resize(std::min(hashes.size(), kMaxListed));
    const size_t unlisted = hashes.size() - listed.size();
    PrintNotice(fmt::format("run {}: no module for {}{}: {}", id, Join(listed, ", "),
                            unlisted == 0 ? "" : fmt::format(" and {} more", Grouped(unlisted)), problem));
  }
  for (const Notice& notice : run.notices) {
    if (notice.kind == "modules") PrintNotice(fmt::format("run {}: {}", id, notice.text));
  }
}

void ModuleDump::Finish() const {
  PrintNotice(fmt::format("wrote {} to {}", Counted(written_.size(), "module"), folder_));
}

}  // namespace shaderlog::cli
