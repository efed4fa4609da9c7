#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace vkplay {

// Each enum is in the order in which the usage text lists its choices.
enum class Call {
  kDirect,
  kIndirect,
  kCount,
  kIndexed,
  kIndexedIndirect,
  kIndexedCount,
  kMulti,
  kMultiIndexed,
  kGenerated,
  kFuture,
};
enum class DescriptorStyle { kSets, kTemplate, kPush, kPushTemplate, kBuffer, kHeap };
enum class Linkage { kUnlinked, kLinked };
enum class Wait { kFence, kPoll, kTimeline, kTimelinePoll, kQueue };
enum class Clear { kHost, kFill, kFillAfter };
enum class Death { kKill, kSegv, kExit, kReturn, kDestroy };

// Stands for the device's limit.
constexpr uint32_t kAll = UINT32_MAX;

// The command line. The table in options.cc says what each member means.
struct Options {
  std::vector<std::string> files;

  // The work.
  std::vector<std::string> entries;
  std::array<uint32_t, 3> groups{1, 1, 1};
  std::optional<std::array<uint32_t, 3>> base;
  std::array<uint32_t, 2> draw{0, 1};
  uint32_t draw_instances = 1;
  uint32_t triangles = 1;
  uint32_t views = 0;
  uint32_t samples = 1;
  uint32_t commands = 1;
  Call call = Call::kDirect;
  bool indirect = false;
  bool by_address = false;
  bool preprocess = false;
  bool push_token = false;
  std::vector<std::string> execution_set;
  std::vector<std::string> then;
  bool no_barriers = false;

  // What shaders see.
  uint32_t words = 65536;
  bool more = false;
  bool robust = false;
  bool robust2 = false;
  bool ping_pong = false;
  uint32_t first_word = 0;
  std::optional<Clear> clear;
  bool device_local = false;
  bool push_address = false;
  uint32_t dynamic_offset = 0;
  uint32_t range = 0;
  bool copy_descriptors = false;
  bool update_after_bind = false;
  uint32_t sets = 1;
  uint32_t push = 16;
  bool split_push = false;
  DescriptorStyle descriptors = DescriptorStyle::kSets;
  std::optional<uint32_t> heap_index_at;
  bool maintenance6 = false;
  bool maintenance8 = false;
  bool inline_layout = false;

  // Making shaders.
  std::array<uint32_t, 3> local_size{0, 1, 1};
  bool inline_modules = false;
  bool libraries = false;
  uint32_t spares = 0;
  bool destroy_layout = false;
  bool destroy_libraries = false;
  bool deferred = false;
  std::optional<Linkage> objects;
  bool round_trip = false;
  std::string cache;
  std::string identifiers;
  std::string binaries;

  // Recording.
  bool resubmit = false;
  bool one_time = false;
  bool secondary = false;
  bool secondary_twice = false;
  bool simultaneous = false;
  bool dynamic_rendering = false;
  bool suspend = false;
  bool churn = false;
  uint32_t churn_every = 1;
  bool reload = false;

  // Submitting.
  uint32_t frames = 1;
  bool until_eof = false;
  bool wait_for_input = false;
  uint32_t fps = 0;
  uint32_t in_flight = 1;
  bool submit2 = false;
  Wait wait = Wait::kFence;
  bool wait_before_signal = false;
  bool pending_twice = false;
  bool present = false;

  // The process.
  uint32_t api = 3;
  bool const_features = false;
  bool newer_features = false;
  std::vector<std::string> enable;
  uint32_t instances = 1;
  uint32_t devices = 1;
  uint32_t queues = 1;
  uint32_t threads = 1;
  uint32_t cycles = 1;
  bool fork = false;
  bool no_last_wait = false;
  std::optional<Death> die;

  // Debug utils.
  std::string name;
  std::string source_name;
  std::string bystander;
  uint32_t name_at = 0;
  std::string pipeline_name;
  std::string label;
  std::string inner_label;
  std::string queue_label;
  bool messages = false;
  bool count = false;
  bool mark_waits = false;

  bool draws() const { return draw[0] != 0; }
  uint32_t view_mask() const { return (1U << views) - 1; }
};

// Parses the arguments after the program's name. Exits with status 2 if they make no sense one by one.
Options ParseOptions(std::span<char* const> arguments);

}  // namespace vkplay
