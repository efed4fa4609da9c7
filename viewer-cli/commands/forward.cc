#include <unistd.h>

#include "lib/client/runs.h"
#include "viewer-cli/commands/commands.h"
#include "viewer-cli/common/connect.h"
#include "viewer-cli/common/flags.h"
#include "viewer-cli/common/installation.h"
#include "viewer-cli/forward/options.h"

namespace shaderlog::cli {
namespace {

// Checks the command line, makes sure that a daemon is running, and then executes the program of
// forward/main.cc.
class ForwardCommand : public Subcommand {
 public:
  Syntax Declare() override {
    std::vector<Flag> flags = options_.Flags();
    for (Flag& flag : flags) {
      flag.set = [this, plain = flag](const std::string& value) {
        plain.set(value);
        given_.insert(given_.end(), {std::string(Split(plain.names, ',').back()), value});
      };
    }
    return {WithFilters(std::move(flags), options_.filter)};
  }

  int Execute(const Endpoints& endpoints) override {
    if (options_.url.empty()) Fail<UsageError>("--clickhouse must give the server's URL");
    const Filter filter = Filter::Parse(options_.filter);
    if (filter.last_dispatch || filter.last_frame) {
      Fail<UsageError>("--{} last can't be forwarded, since it moves as a run goes on",
                       filter.last_dispatch ? "dispatch" : "frame");
    }
    Client client = ConnectOrLaunch(endpoints);
    if (filter.last_run && !client::PinLastRun(client, options_.filter))
      Fail("--run last: there is no run yet");

    std::vector<std::string> words{
        InstalledPath("../libexec/shaderlog/forward"),
        endpoints.reads_server() ? endpoints.address().value() : endpoints.socket(),
        options_.cursor_file.empty() ? endpoints.data_dir() + "/forward" : ""};
    words.insert(words.end(), given_.begin(), given_.end());
    for (const FilterTerm& term : options_.filter) words.insert(words.end(), {"--" + term.name, term.value});
    std::vector<char*> arguments;
    for (std::string& word : words) arguments.push_back(word.data());
    arguments.push_back(nullptr);
    execv(arguments.front(), arguments.data());
    FailErrno("start", words.front());
  }

 private:
  ForwardOptions options_;
  std::vector<std::string> given_;  // Each flag that isn't a filter, and its value.
};

}  // namespace

const SubcommandInfo kForwardCommand{
    "forward", "Copy the records and runs that are new to ClickHouse",
    "shaderlog forward --clickhouse http://logs:8123\n"
    "shaderlog forward --clickhouse https://logs:8443 --level warn --follow",
    Make<ForwardCommand>,
    "Copies records and runs to a ClickHouse server, and creates its two tables if they are missing. A "
    "cursor file remembers what has been sent, so each call sends only what is new. A slow or dead server "
    "never holds up capture, since the records wait in the store."};

}  // namespace shaderlog::cli
