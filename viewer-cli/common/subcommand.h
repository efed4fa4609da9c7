// The interface between main.cc and the subcommands. Only main.cc includes the argument parser, which is slow
// to compile.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "lib/client/endpoints.h"

namespace shaderlog::cli {

using client::Endpoints;

// An option or an operand.
struct Flag {
  std::string names;   // "-o,--output", or an upper-case word for an operand, in brackets if it is optional.
  std::string syntax;  // What its value looks like. Empty for a switch.
  std::string help;
  // Called for each occurrence. If it throws a UsageError, the flag's name is put before the message.
  std::function<void(const std::string& value)> set;
  std::string group = "Options";  // Its heading in --help. Empty hides it.
  // Whether the value is a list, which may then be typed with spaces after its commas.
  bool is_list = syntax.find(',') != std::string::npos;
};

struct Syntax {
  std::vector<Flag> flags;
  // Where to put another program's command line, for a command that ends with one.
  std::vector<std::string>* program = nullptr;
};

// One subcommand. main.cc calls Declare, passes the command line to the flags, and then calls Execute.
class Subcommand {
 public:
  virtual ~Subcommand() = default;

  // The flags that it returns write to this object.
  virtual Syntax Declare() { return {}; }
  // Returns the exit status.
  virtual int Execute(const Endpoints& endpoints) = 0;
};

enum class Paging : bool { kOff, kOn };

struct SubcommandInfo {
  std::string_view name;  // One word, or two for a member of a family.
  std::string_view summary;
  std::string_view examples;  // One to a line.
  std::unique_ptr<Subcommand> (*make)();
  std::string_view description;  // For its man page. A newline starts a paragraph.
  Paging paging = Paging::kOff;  // Never for a command that follows, or that runs a program.
};

template <typename T>
std::unique_ptr<Subcommand> Make() {
  return std::make_unique<T>();
}

}  // namespace shaderlog::cli
