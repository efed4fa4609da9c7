// Preloaded into a program, it makes that a user of the shared protobuf and spdlog, from its start to its
// end.
#include <google/protobuf/timestamp.pb.h>
#include <spdlog/spdlog.h>

namespace {

struct User {
  User() { Use("start"); }
  ~User() { Use("end"); }

  static void Use(const char* when) {
    google::protobuf::Timestamp message;
    message.set_seconds(7);
    spdlog::info("own libraries at the {}: {}", when, message.ShortDebugString());
  }
} user;  // NOLINT(bugprone-throwing-static-initialization): running before main is its purpose.

}  // namespace
