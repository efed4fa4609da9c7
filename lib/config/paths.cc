#include "lib/config/paths.h"

#include <pwd.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <cerrno>

#include "lib/base/error.h"
#include "lib/base/text.h"

namespace shaderlog {

std::optional<std::string> HomeFolder() {
  if (auto home = GetEnv("HOME")) return home;
  const passwd* user = getpwuid(geteuid());
  return user != nullptr ? std::optional<std::string>(user->pw_dir) : std::nullopt;
}

std::string DefaultDataDir() {
  if (auto path = GetEnv("SHADERLOG_DATA_DIR")) return *path;
  if (auto state = GetEnv("XDG_STATE_HOME")) return *state + "/shaderlog";
  if (auto home = HomeFolder()) return *home + "/.local/state/shaderlog";
  Fail<UsageError>("there is no home folder to keep records in; give --data-dir");
}

std::string ConfigPath(std::string_view name) {
  if (auto config = GetEnv("XDG_CONFIG_HOME")) return fmt::format("{}/shaderlog/{}", *config, name);
  if (auto home = HomeFolder()) return fmt::format("{}/.config/shaderlog/{}", *home, name);
  return fmt::format("/etc/shaderlog/{}", name);
}

std::string HostName() {
  utsname machine{};
  return uname(&machine) == 0 ? machine.nodename : "";
}

void MakePrivateFolder(const std::string& path) {
  for (size_t end = 0; end != std::string::npos;) {
    end = path.find('/', end + 1);
    const std::string folder = path.substr(0, end);
    if (mkdir(folder.c_str(), 0700) != 0 && errno != EEXIST) FailErrno("create the folder", folder);
  }
  struct stat link {};
  struct stat target {};
  if (lstat(path.c_str(), &link) != 0 || stat(path.c_str(), &target) != 0) FailErrno("examine", path);
  if (!S_ISDIR(target.st_mode)) Fail("{} isn't a folder", path);
  for (const uid_t owner : {link.st_uid, target.st_uid}) {
    if (owner != geteuid())
      Fail("refusing the folder {}: it belongs to uid {}, not {}", path, owner, geteuid());
  }
  if ((target.st_mode & (S_IWGRP | S_IWOTH)) != 0) {
    Fail("refusing the folder {}: other users can write to it; choose another, or 'chmod go-w' it", path);
  }
}

}  // namespace shaderlog
