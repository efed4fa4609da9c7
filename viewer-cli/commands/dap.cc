#include "viewer-cli/commands/commands.h"
#include "viewer-cli/dap/serve.h"

namespace shaderlog::cli {
namespace {

class DapCommand : public Subcommand {
 public:
  int Execute(const Endpoints& endpoints) override {
    dap::Serve(endpoints);
    return 0;
  }
};

}  // namespace

const SubcommandInfo kDapCommand{
    "dap", "Serve the debugger to an editor, by the Debug Adapter Protocol", "shaderlog dap",
    Make<DapCommand>,
    "Speaks the Debug Adapter Protocol on stdin and stdout. An editor starts it: VS Code through shaderlog's "
    "extension, or any other that has a client for the protocol.\n"
    "The request 'launch' records a program, and takes 'program', 'args', 'cwd', 'env' and 'check'. 'attach' "
    "opens a stored 'run', or a 'capture' file. Both take the filters by name, and run to the first "
    "breakpoint "
    "unless 'stopOnEntry' is set."};

}  // namespace shaderlog::cli
