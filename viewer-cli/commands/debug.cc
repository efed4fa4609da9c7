#include <fcntl.h>
#include <unistd.h>

#include "lib/base/byte_order_mark.h"
#include "lib/base/file.h"
#include "viewer-cli/commands/commands.h"
#include "viewer-cli/common/flags.h"
#include "viewer-cli/debugger/interpreter.h"
#include "viewer-cli/debugger/line_reader.h"
#include "viewer-cli/debugger/open.h"
#include "viewer-cli/debugger/record.h"

namespace shaderlog::cli {
namespace {

void ReadCommands(Interpreter& interpreter, Output& out) {
  const LineReader reader(
      [&](std::string_view start, std::string_view word) { return interpreter.Complete(start, word); });
  std::string last;
  for (size_t number = 1; !interpreter.has_quit(); ++number) {
    out.Flush();
    std::optional<std::string> line = reader.Read("(shaderlog) ");
    if (!line) break;
    if (reader.is_interactive() && Trim(*line).empty() && Interpreter::Repeats(last)) line = last;
    last = *line;
    try {
      interpreter.Execute(WithoutByteOrderMark(last));
    } catch (const OutputClosed&) {
      throw;
    } catch (const Error& error) {
      out.Flush();
      PrintNotice(reader.is_interactive() ? error.what() : fmt::format("line {}: {}", number, error.what()));
    }
  }
  out.Flush();
}

class DebugCommand : public Subcommand {
 public:
  Syntax Declare() override {
    return {WithFilters({{"--check", "bounds,nan,races,uninit,integers,uniformity,loops,overflow|all",
                          "With a program, also look for these bugs, and stop at each finding",
                          [this](const std::string& value) { checks_.Add(value); }},
                         Switch("--recreate-swapchain",
                                "Have a running program record its commands again, as in 'set'",
                                recreates_swapchain_)},
                        filter_),
            &program_};
  }

  int Execute(const Endpoints& endpoints) override {
    if (program_.empty() && !checks_.empty())
      Fail<UsageError>("--check needs a program, as in 'shaderlog debug --check all -- ./app'");
    if (!program_.empty()) {
      // A script's lines aren't for the program, and the program's output isn't the script's.
      const UniqueFd nothing(open("/dev/null", O_RDONLY | O_CLOEXEC));
      const SpawnOptions streams =
          isatty(STDIN_FILENO) != 0 ? SpawnOptions() : SpawnOptions{nothing.get(), STDERR_FILENO};
      filter_ = RecordProgram(endpoints, program_, filter_, checks_, streams);
    }
    const Opened opened = OpenRecording(endpoints, filter_, recreates_swapchain_);
    debugger::Session session(*opened.recording, opened.thread);
    session.GoTo(opened.thread, opened.moment);
    Output out(STDOUT_FILENO);
    Interpreter interpreter(session, out);
    interpreter.Introduce(opened.message);
    ReadCommands(interpreter, out);
    return 0;
  }

 private:
  std::vector<FilterTerm> filter_;
  Checks checks_;
  bool recreates_swapchain_ = false;
  std::vector<std::string> program_;
};

}  // namespace

const SubcommandInfo kDebugCommand{"debug",
                                   "Step through a traced invocation, forwards and backwards, as in gdb",
                                   "shaderlog debug --thread 7 -- ./app\n"
                                   "shaderlog debug --pixel 640,360\n"
                                   "shaderlog debug --site blur.comp:14\n"
                                   "printf 'break blur.comp:14\\ncontinue\\nwhy weight\\n' | shaderlog debug",
                                   Make<DebugCommand>,
                                   "Replays an invocation from its trace, with the values that the device "
                                   "computed. It reads gdb's commands from a "
                                   "terminal or a pipe, and ends with its input; 'help' lists them.\n"
                                   "It opens the first invocation that the filters select. --site and "
                                   "--where open at a finding, a printf or a "
                                   "statement. If the run has no such trace, it asks the running program for "
                                   "one, or prints the command that would "
                                   "record it. With a PROGRAM, it records first."};

}  // namespace shaderlog::cli
