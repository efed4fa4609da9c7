#include "tests/workloads/vkplay/options.h"

#include <algorithm>
#include <charconv>
#include <cstdio>
#include <cstdlib>
#include <string_view>
#include <type_traits>

#include "tests/workloads/vkplay/vk.h"

namespace vkplay {
namespace {

std::vector<std::string> Split(std::string_view text, char separator) {
  std::vector<std::string> parts(1);
  for (const char c : text) {
    if (c == separator) {
      parts.emplace_back();
    } else {
      parts.back() += c;
    }
  }
  return parts;
}

// Each Parse says whether `text` fits `shape`, the part of the usage text after the option's '='.

bool Parse(std::string_view /*text*/, std::string_view /*shape*/, bool& flag) { return flag = true; }

bool Parse(std::string_view text, std::string_view /*shape*/, std::string& value) {
  value = text;
  return true;
}

bool Parse(std::string_view text, std::string_view /*shape*/, std::vector<std::string>& list) {
  list = Split(text, ',');
  return true;
}

bool Parse(std::string_view text, std::string_view shape, uint32_t& number) {
  if (text == "all") {
    number = kAll;
    return shape.ends_with("all");
  }
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc() && end == text.end();
}

template <size_t Size>
bool Parse(std::string_view text, std::string_view shape, std::array<uint32_t, Size>& numbers) {
  const std::vector<std::string> parts = Split(text, ',');
  for (size_t i = 0; i < parts.size(); ++i) {
    if (i == Size || !Parse(parts[i], shape, numbers[i])) return false;
  }
  return true;
}

template <class Enum>
std::enable_if_t<std::is_enum_v<Enum>, bool> Parse(std::string_view text, std::string_view shape,
                                                   Enum& choice) {
  const std::vector<std::string> choices = Split(shape, '|');
  const auto found = std::find(choices.begin(), choices.end(), text);
  if (found == choices.end()) return false;
  choice = static_cast<Enum>(found - choices.begin());
  return true;
}

template <class Value>
bool Parse(std::string_view text, std::string_view shape, std::optional<Value>& value) {
  return Parse(text, shape, value.emplace());
}

template <auto Member>
bool Set(Options& options, std::string_view text, std::string_view shape) {
  return Parse(text, shape, options.*Member);
}

// An option, or a heading if it sets nothing.
struct Row {
  std::string_view usage;
  bool (*set)(Options& options, std::string_view text, std::string_view shape);
  const char* help;
};

constexpr Row kRows[] = {
    {"The work"},
    {"--entry=A[,B]...", Set<&Options::entries>, "entry point names, one for each stage (main)"},
    {"--groups=X[,Y,Z]", Set<&Options::groups>,
     "workgroups per dispatch or mesh draw, or rays per launch (1)"},
    {"--base=X[,Y,Z]", Set<&Options::base>, "the first workgroup, by vkCmdDispatchBase"},
    {"--draw=W,H", Set<&Options::draw>, "draw 3 vertices, or the meshes, into W x H"},
    {"--draw-instances=N", Set<&Options::draw_instances>, "instances per draw (1)"},
    {"--triangles=N", Set<&Options::triangles>, "triangles per direct draw (1)"},
    {"--views=N", Set<&Options::views>, "multiview"},
    {"--samples=N", Set<&Options::samples>, "samples per pixel, each shaded (1)"},
    {"--commands=N", Set<&Options::commands>, "dispatches, draws or launches per recording (1)"},
    {"--call=direct|indirect|count|indexed|indexed-indirect|indexed-count|multi|multi-indexed|generated|"
     "future",
     Set<&Options::call>, "the command to use; the multi ones draw twice; future is tests/fault_layer's"},
    {"--indirect", Set<&Options::indirect>, "the same as --call=indirect"},
    {"--by-address", Set<&Options::by_address>, "indirect commands take addresses in place of buffers"},
    {"--preprocess", Set<&Options::preprocess>, "preprocess generated commands in another command buffer"},
    {"--push-token", Set<&Options::push_token>, "generated commands push {command, 0..., 0xBEEF}"},
    {"--execution-set=A.spv[,B.spv]", Set<&Options::execution_set>,
     "bind these, and let generated commands switch to the real shaders"},
    {"--then=A.spv[,B.spv]", Set<&Options::then>, "one more command with these, binding and pushing nothing"},
    {"--no-barriers", Set<&Options::no_barriers>, "no barrier between dispatches"},

    {"What shaders see"},
    {"--words=N", Set<&Options::words>, "uints per buffer (65536)"},
    {"--more", Set<&Options::more>, "every feature but robustness, and bindings 2 to 7: see the README"},
    {"--robust", Set<&Options::robust>, "robust access to buffers and images"},
    {"--robust2", Set<&Options::robust2>, "the same, and all of VK_EXT_robustness2"},
    {"--ping-pong", Set<&Options::ping_pong>, "swap the two bindings each command"},
    {"--first-word=N", Set<&Options::first_word>, "what binding 1 starts with (0)"},
    {"--clear=host|fill|fill-after", Set<&Options::clear>,
     "zero binding 1 before each frame's work, or after it"},
    {"--device-local", Set<&Options::device_local>, "binding 1 is never mapped, and not in the checksum"},
    {"--push-address", Set<&Options::push_address>, "push the address of binding 1's buffer, at byte 8"},
    {"--dynamic-offset=N", Set<&Options::dynamic_offset>,
     "dynamic descriptors, with binding 1 starting at byte N"},
    {"--range=N", Set<&Options::range>, "in a set, binding 1 covers only N bytes"},
    {"--copy-descriptors", Set<&Options::copy_descriptors>, "fill each set by copying from another"},
    {"--update-after-bind", Set<&Options::update_after_bind>,
     "the two bindings are swapped until just before a submit"},
    {"--sets=N|all", Set<&Options::sets>, "descriptor sets in the layout (1)"},
    {"--push=N|all", Set<&Options::push>, "push constant bytes (16; 32 for rays); 0 for no range"},
    {"--split-push", Set<&Options::split_push>, "the fragment stage has a range of its own, from byte 8"},
    {"--descriptors=sets|template|push|push-template|buffer|heap", Set<&Options::descriptors>,
     "how the buffers are bound"},
    {"--heap-index-at=N", Set<&Options::heap_index_at>,
     "shaders find their descriptors by the 0 that is pushed at byte N"},
    {"--maintenance6", Set<&Options::maintenance6>, "bind and push with that extension's commands"},
    {"--maintenance8", Set<&Options::maintenance8>, "enable that feature, which defines signed remainders"},
    {"--inline-layout", Set<&Options::inline_layout>,
     "and give them the layout's description for its handle"},

    {"Making shaders"},
    {"--local-size=X[,Y,Z]", Set<&Options::local_size>, "specialization constants 0, 1 and 2"},
    {"--inline-modules", Set<&Options::inline_modules>,
     "SPIR-V in the pipeline's create info (maintenance5)"},
    {"--libraries", Set<&Options::libraries>, "link graphics or ray-tracing pipeline libraries"},
    {"--spares=N", Set<&Options::spares>, "make the pipeline N more times, and never bind those"},
    {"--destroy-layout", Set<&Options::destroy_layout>, "destroy a pipeline's layout once it exists"},
    {"--destroy-libraries", Set<&Options::destroy_libraries>,
     "the same with its libraries, which is invalid"},
    {"--deferred", Set<&Options::deferred>, "build ray-tracing pipelines by a deferred operation"},
    {"--objects=unlinked|linked", Set<&Options::objects>, "shader objects in place of pipelines"},
    {"--round-trip", Set<&Options::round_trip>, "make the shader objects again from their own binaries"},
    {"--cache=FILE", Set<&Options::cache>, "load and save a pipeline cache"},
    {"--identifiers=FILE", Set<&Options::identifiers>, "try the module identifiers in FILE, else save them"},
    {"--binaries=FILE", Set<&Options::binaries>, "the same with pipeline or shader object binaries"},

    {"Recording"},
    {"--resubmit", Set<&Options::resubmit>, "record once, submit every frame"},
    {"--one-time", Set<&Options::one_time>, "promise to submit each recording only once"},
    {"--secondary", Set<&Options::secondary>, "record into a secondary command buffer"},
    {"--secondary-twice", Set<&Options::secondary_twice>, "and execute it twice"},
    {"--simultaneous", Set<&Options::simultaneous>, "mark command buffers for simultaneous use"},
    {"--dynamic-rendering", Set<&Options::dynamic_rendering>, "no render pass object"},
    {"--suspend", Set<&Options::suspend>, "do the work twice, in two command buffers and one suspended pass"},
    {"--churn", Set<&Options::churn>, "new pipelines, modules, pools and command buffers every frame"},
    {"--churn-every=N", Set<&Options::churn_every>, "with --churn, only in every Nth frame (1)"},
    {"--reload", Set<&Options::reload>, "with --churn, read the shaders' files again each time"},

    {"Submitting"},
    {"--frames=N", Set<&Options::frames>, "submits, each waited for (1)"},
    {"--until-eof", Set<&Options::until_eof>, "stop sooner if standard input ends, and print 'played=N'"},
    {"--wait-for-input", Set<&Options::wait_for_input>,
     "read a byte, or the end of the input, after each frame"},
    {"--fps=N", Set<&Options::fps>, "pace the frames"},
    {"--in-flight=N", Set<&Options::in_flight>, "frames submitted before the oldest is waited for (1)"},
    {"--submit2", Set<&Options::submit2>, "vkQueueSubmit2"},
    {"--wait=fence|poll|timeline|timeline-poll|queue", Set<&Options::wait>,
     "how to wait; only the first two use fences"},
    {"--wait-before-signal", Set<&Options::wait_before_signal>,
     "hold each submit back until it is waited for"},
    {"--pending-twice", Set<&Options::pending_twice>, "submit one recording twice a frame, both held back"},
    {"--present", Set<&Options::present>, "submit the work twice a frame, then present to an X window"},

    {"The process"},
    {"--api=MINOR", Set<&Options::api>, "Vulkan 1.MINOR (3); 0 enables no features"},
    {"--const-features", Set<&Options::const_features>,
     "Features2 and Vulkan12Features, in read-only memory"},
    {"--newer-features", Set<&Options::newer_features>, "the same, behind a structure that no header has"},
    {"--enable=A[,B]...", Set<&Options::enable>,
     "enable and print those of these extensions that are offered"},
    {"--instances=N", Set<&Options::instances>, "instances (1)"},
    {"--devices=N", Set<&Options::devices>, "devices per instance (1)"},
    {"--queues=N", Set<&Options::queues>, "queues per device (1)"},
    {"--threads=N", Set<&Options::threads>,
     "threads per queue, each doing all the work on its own buffers (1)"},
    {"--cycles=N", Set<&Options::cycles>, "do everything N times, from creating the instance on (1)"},
    {"--fork", Set<&Options::fork>, "after the first submit, fork a child that calls exit(0)"},
    {"--no-last-wait", Set<&Options::no_last_wait>, "leave the last frame to vkDeviceWaitIdle, or to --die"},
    {"--die=kill|segv|exit|return|destroy", Set<&Options::die>,
     "after the last frame: SIGKILL, SIGSEGV, _exit, exit, or vkDestroyDevice and exit"},

    {"Debug utils"},
    {"--name=TEXT", Set<&Options::name>, "name of binding 1's buffer"},
    {"--source-name=TEXT", Set<&Options::source_name>, "name of binding 0's"},
    {"--name-at=N", Set<&Options::name_at>, "give those two just before frame N (0)"},
    {"--bystander=TEXT", Set<&Options::bystander>,
     "name of an unused buffer with an address, destroyed after each submit"},
    {"--pipeline-name=TEXT", Set<&Options::pipeline_name>, "name of the pipeline; modules get their file's"},
    {"--label=TEXT", Set<&Options::label>, "label around the commands"},
    {"--inner-label=TEXT", Set<&Options::inner_label>, "label around each odd-numbered command"},
    {"--queue-label=TEXT", Set<&Options::queue_label>, "label around each submit"},
    {"--messages", Set<&Options::messages>, "print messages"},
    {"--count", Set<&Options::count>, "count printf messages, print none"},
    {"--mark-waits", Set<&Options::mark_waits>, "print 'waited: frame=N' as each wait returns"},
};

[[noreturn]] void ExitWithUsage() {
  std::fputs(
      "usage: vkplay SHADER.spv... [--option[=value]]...\n"
      "Stages are read from the SPIR-V. Exits 2 for bad usage, 3 for a failed call, 77 for a missing "
      "feature.\n",
      stderr);
  constexpr int kColumn = 26;
  for (const Row& row : kRows) {
    if (!row.set) {
      std::fprintf(stderr, "\n%s:\n", row.usage.data());
    } else if (row.usage.size() < kColumn) {
      std::fprintf(stderr, "  %-*s%s\n", kColumn, row.usage.data(), row.help);
    } else {
      std::fprintf(stderr, "  %s\n  %*s%s\n", row.usage.data(), kColumn, "", row.help);
    }
  }
  std::exit(2);
}

void ParseOption(std::string_view argument, Options& options) {
  const size_t equals = argument.find('=');
  const bool has_value = equals != std::string_view::npos;
  const std::string_view key = has_value ? argument.substr(0, equals + 1) : argument;
  for (const Row& row : kRows) {
    if (has_value ? !row.usage.starts_with(key) : row.usage != key) continue;
    if (row.set(options, argument.substr(key.size()), row.usage.substr(key.size()))) return;
    Reject(std::string(argument) + " should be " + std::string(row.usage));
  }
  std::fprintf(stderr, "vkplay: unknown option %s\n", argument.data());
  ExitWithUsage();
}

}  // namespace

Options ParseOptions(std::span<char* const> arguments) {
  Options options;
  for (const std::string_view argument : arguments) {
    if (argument.starts_with("--")) {
      ParseOption(argument, options);
    } else {
      options.files.emplace_back(argument);
    }
  }
  if (options.files.empty()) ExitWithUsage();
  return options;
}

}  // namespace vkplay
