// shaderlog: shows what shaders logged. docs/cli.md is the reference.

#include <fcntl.h>
#include <unistd.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>
#include <csignal>
#include <list>
#include <optional>
#include <set>

#include "lib/base/error.h"
#include "lib/base/heap.h"
#include "lib/base/spelling.h"
#include "lib/base/text.h"
#include "lib/manual/fit_help.h"
#include "lib/manual/manual_flag.h"
#include "viewer-cli/commands/commands.h"
#include "viewer-cli/common/exit_status.h"
#include "viewer-cli/common/flags.h"
#include "viewer-cli/render/output.h"
#include "viewer-cli/render/pager.h"

namespace shaderlog::cli {
namespace {

constexpr std::string_view kDescription =
    "shaderlog captures what Vulkan shaders print, stores it with the dispatch and the invocation that it "
    "came "
    "from, and searches it. 'shaderlog run' starts a program under capture. The other commands read the "
    "store, "
    "through a daemon that they start if none is running.\n"
    "Data goes to stdout, and notices go to stderr. On a terminal, long output goes through "
    "$SHADERLOG_PAGER, "
    "$PAGER or less. The exit status is 0 on success, 1 on failure and 2 for bad usage, unless a command's "
    "page says otherwise.";

class HelpFormatter : public CLI::Formatter {
 public:
  HelpFormatter() {
    column_width(manual::kHelpColumn);
    label("SUBCOMMAND", "COMMAND");
    label("Positionals", "Operands");
  }

  std::string make_option_opts(const CLI::Option* option) const override {
    return option->get_positional() || option->get_type_name().empty() ? "" : " " + option->get_type_name();
  }

  std::string make_usage(const CLI::App* app, std::string name) const override {
    const std::string usage = CLI::Formatter::make_usage(app, std::move(name));
    return fmt::format("{}{}\n", Trim(usage), app->get_prefix_command() ? " -- PROGRAM [ARG]..." : "");
  }
};

const CLI::Option* AddFlag(CLI::App& app, const Flag& flag) {
  const auto set = [flag](const std::string& value) {
    try {
      flag.set(value);
    } catch (const UsageError& error) {
      Fail<UsageError>("{}: {}", Split(flag.names, ',').back(), error.what());
    }
  };
  CLI::Option* option = nullptr;
  if (flag.syntax.empty()) {
    option = app.add_flag_callback(
        flag.names, [set] { set(""); }, flag.help);
  } else {
    const CLI::callback_t set_each = [set](const CLI::results_t& values) {
      std::ranges::for_each(values, set);
      return true;
    };
    option = app.add_option(std::string(Trim(flag.names, "[]")), set_each, flag.help)->type_name(flag.syntax);
    option->take_all()->required(option->get_positional() && !flag.names.starts_with('['));
  }
  return option->group(flag.group);
}

std::string ExamplesFooter(std::string_view examples) {
  return "Examples:\n  " + Join(Split(examples, '\n'), "\n  ");
}

// Parses the command line with CLI11, and runs the subcommand that it names.
class CommandLine {
 public:
  CommandLine() {
    root_.formatter(std::make_shared<HelpFormatter>());
    root_.set_help_flag("-h,--help", "Show this help");
    root_.set_version_flag("--version", "shaderlog " SHADERLOG_VERSION, "Show the version");
    root_.group("Commands")->require_subcommand(0, 1)->allow_extras();
    root_.footer(
        ExamplesFooter("shaderlog run -- ./app\nshaderlog query --thread 37\nshaderlog query --help"));
    AddEndpointFlags(root_);
    AddPagerFlag(root_, Paging::kOn);
    manual::AddManualFlag(root_, details_);
    for (const SubcommandInfo* info : kSubcommands) Add(*info);
  }

  int Execute(std::vector<std::string> words) {
    // What follows "--" is another program's, and the parser mustn't interpret it.
    const auto dashes = std::ranges::find(words, "--");
    std::vector<std::string> rest(dashes, words.end());
    words.erase(dashes, words.end());
    if (!words.empty() && words.front() == "help") {  // As in `git help log`.
      words.erase(words.begin());
      words.emplace_back("--help");
    }
    JoinLists(words);
    std::ranges::reverse(words);
    try {
      root_.parse(words);
    } catch (const CLI::Success& request) {
      if (Chosen() == nullptr) RefuseLeftovers(root_.remaining());
      return Answer(request);
    } catch (const CLI::ArgumentMismatch& error) {
      Fail<UsageError>("{} needs a value; see '{} --help'", Split(error.what(), ':').front(), Typed());
    } catch (const CLI::ParseError& error) {
      RefuseLeftovers(root_.remaining(true));
      Fail<UsageError>("{}; see '{} --help'", error.what(), Typed());
    }

    std::vector<std::string> unparsed = root_.remaining(true);
    const Entry* entry = Chosen();
    if (entry != nullptr && entry->syntax.program != nullptr && root_.remaining().empty() &&
        (unparsed.empty() || !unparsed.front().starts_with('-'))) {
      unparsed.insert(unparsed.end(), rest.begin() + (unparsed.empty() && !rest.empty() ? 1 : 0), rest.end());
      *entry->syntax.program = std::move(unparsed);
    } else {
      RefuseLeftovers(unparsed);
      RefuseLeftovers(rest);
    }
    if (entry == nullptr) Fail<UsageError>("a command is missing; '{} --help' lists them", Typed());
    std::optional<Pager> pager;
    if (entry->paging == Paging::kOn && !no_pager_) pager.emplace();
    return entry->command->Execute(Endpoints(endpoint_options_));
  }

 private:
  struct Entry {
    CLI::App* app;
    std::unique_ptr<Subcommand> command;
    Paging paging;
    Syntax syntax;
  };

  void AddEndpointFlags(CLI::App& app) {
    const auto path_into = [](std::optional<std::string>& path) {
      return [&path](const std::string& value) {
        if (value.empty()) Fail<UsageError>("the path is empty");
        path = value;
      };
    };
    AddFlag(app, {"--socket", "PATH", "The daemon's socket [$SHADERLOG_SOCKET]",
                  path_into(endpoint_options_.socket)});
    AddFlag(app, {"--data-dir", "DIR", "The store of a daemon that this starts [$SHADERLOG_DATA_DIR]",
                  path_into(endpoint_options_.data_dir)});
    AddFlag(app,
            {"--address", "HOST:PORT|local", "A server to read from, or to send runs to [$SHADERLOG_ADDRESS]",
             [this](const std::string& value) { endpoint_options_.address = value; }});
  }

  void Add(const SubcommandInfo& info) {
    std::vector<CLI::App*> path;
    for (const std::string_view word : Split(info.name, ' ')) {
      CLI::App* parent = path.empty() ? &root_ : path.back();
      path.push_back(parent->add_subcommand(std::string(word), std::string(info.summary)));
      path.back()->footer(ExamplesFooter(info.examples))->require_subcommand(0, 1);
      details_[path.back()] = info.description;
    }
    Entry& entry = entries_.emplace_back(Entry{path.back(), info.make(), info.paging});
    entry.syntax = entry.command->Declare();
    entry.app->prefix_command(entry.syntax.program != nullptr);
    for (const Flag& flag : entry.syntax.flags) {
      const CLI::Option* option = AddFlag(*entry.app, flag);
      if (flag.is_list) lists_.insert(option);
    }
    for (CLI::App* app : path) {
      AddEndpointFlags(*app);
      AddPagerFlag(*app, info.paging);
    }
  }

  // Every command takes it, for its --help if for nothing else.
  void AddPagerFlag(CLI::App& app, Paging paging) {
    Flag flag = Switch("--no-pager", "Don't send long output through a pager [$SHADERLOG_PAGER]", no_pager_);
    if (paging == Paging::kOff) flag.group.clear();
    AddFlag(app, flag);
  }

  // Puts together each list that the shell split at its commas, as it does "--pixel 100, 100".
  void JoinLists(std::vector<std::string>& words) const {
    const CLI::App* app = &root_;
    for (auto word = words.begin(); word != words.end(); ++word) {
      if (!word->starts_with('-')) {
        if (app->get_prefix_command()) return;  // The rest is another program's.
        const auto named =
            app->get_subcommands([&](const CLI::App* command) { return command->get_name() == *word; });
        if (!named.empty()) app = named.front();
        continue;
      }
      const size_t equals = word->find('=');
      const CLI::Option* option = app->get_option_no_throw(word->substr(0, equals));
      if (option == nullptr || option->get_items_expected_max() == 0) continue;
      if (equals == std::string::npos && ++word == words.end()) return;
      if (!lists_.contains(option)) continue;
      for (auto next = word + 1;
           next != words.end() && !next->starts_with('-') && (word->ends_with(',') || next->starts_with(','));
           next = words.erase(next)) {
        *word += *next;
      }
    }
  }

  const Entry* Chosen() const {
    const auto found = std::ranges::find_if(entries_, [](const Entry& entry) { return entry.app->parsed(); });
    return found == entries_.end() ? nullptr : &*found;
  }

  // Returns "shaderlog", followed by the words of the subcommand that were given.
  std::string Typed() const {
    std::string typed = root_.get_name();
    for (const CLI::App* app = &root_; !app->get_subcommands().empty();) {
      app = app->get_subcommands().front();
      typed += " " + app->get_name();
    }
    return typed;
  }

  void RefuseLeftovers(const std::vector<std::string>& words) const {
    if (words.empty()) return;
    const std::string_view what = words.front().starts_with('-') ? "unknown option"
                                  : Chosen() == nullptr          ? "unknown command"
                                                                 : "unexpected argument";
    Fail<UsageError>("{} '{}'; {}", what, words.front(),
                     SpellingHint(Split(words.front(), '=').front(), KnownWords(),
                                  fmt::format("see '{} --help'", Typed())));
  }

  // The commands and long options that may follow those that were given.
  std::vector<std::string> KnownWords() const {
    const CLI::App* app = &root_;
    while (!app->get_subcommands().empty()) app = app->get_subcommands().front();
    std::vector<std::string> words;
    for (const CLI::App* command : app->get_subcommands({})) words.push_back(command->get_name());
    for (const CLI::Option* option : app->get_options()) {
      if (option->get_group().empty()) continue;  // It is hidden.
      for (const std::string& name : option->get_lnames()) words.push_back("--" + name);
    }
    return words;
  }

  // Prints the answer to --help or --version.
  int Answer(const CLI::Success& request) const {
    std::ostringstream text;
    root_.exit(request, text);
    Output out(STDOUT_FILENO);
    std::optional<Pager> pager;
    if (!no_pager_ && dynamic_cast<const CLI::CallForHelp*>(&request) != nullptr) pager.emplace();
    out.text() = manual::FitHelp(text.str(), out.width());
    out.Flush();
    return 0;
  }

  CLI::App root_{"shaderlog: capture, follow and search the printf output of Vulkan shaders", "shaderlog"};
  std::list<Entry> entries_;
  manual::Details details_{{&root_, kDescription}};
  std::set<const CLI::Option*> lists_;
  bool no_pager_ = false;
  client::EndpointOptions endpoint_options_;
};

// Makes write() fail on a closed pipe, rather than kill the process. It uses a handler, since programs that
// this one starts would inherit SIG_IGN.
void SurviveClosedPipes() {
  if (std::signal(SIGPIPE, [](int) {}) == SIG_IGN) std::signal(SIGPIPE, SIG_IGN);
}

// Keeps a socket from taking the descriptor of a closed standard stream, and so receiving our output.
// Programs that this one starts still find the stream closed.
void ReserveStandardStreams() {
  for (const int fd : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(fd, F_GETFD) < 0) open("/dev/null", O_RDONLY | O_CLOEXEC);
  }
}

}  // namespace
}  // namespace shaderlog::cli

int main(int argc, char** argv) {
  namespace cli = shaderlog::cli;
  shaderlog::KeepHeapForBatches();
  cli::SurviveClosedPipes();
  cli::ReserveStandardStreams();
  return cli::ExitStatusOf([&] { return cli::CommandLine().Execute({argv + 1, argv + argc}); });
}
