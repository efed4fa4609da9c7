#include "viewer-cli/dap/serve.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <cerrno>

#include "viewer-cli/dap/adapter.h"

namespace shaderlog::cli::dap {
namespace {

// Returns the stream, and puts `replacement` in its place.
UniqueFd TakeStream(int stream, int replacement) {
  UniqueFd taken(fcntl(stream, F_DUPFD_CLOEXEC, 0));
  if (!taken || dup2(replacement, stream) < 0) FailErrno("take over a standard stream");
  return taken;
}

// Returns whether the input is readable.
bool WaitForWork(int input, const Adapter& adapter) {
  std::vector<pollfd> all{{input, POLLIN}};
  for (const int other : adapter.descriptors()) all.push_back({other, POLLIN});
  int timeout = -1;
  if (const std::optional<Clock::time_point> deadline = adapter.deadline()) {
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(*deadline - Clock::now());
    timeout = std::max(static_cast<int>(left.count()), 0);
  }
  if (poll(all.data(), all.size(), timeout) < 0 && errno != EINTR) FailErrno("wait for the editor");
  return all.front().revents != 0;
}

}  // namespace

void Serve(const client::Endpoints& endpoints) {
  const UniqueFd input = TakeStream(STDIN_FILENO, OpenFile("/dev/null", O_RDONLY).get());
  const UniqueFd output = TakeStream(STDOUT_FILENO, STDERR_FILENO);
  Editor editor(output.get());
  Adapter adapter(endpoints, editor);
  MessageReader reader;
  std::string chunk(64 * kKiB, '\0');
  while (true) {
    const bool has_input = WaitForWork(input.get(), adapter);
    adapter.FollowProgram();
    if (!has_input) continue;
    const ssize_t count = read(input.get(), chunk.data(), chunk.size());
    if (count < 0 && (errno == EINTR || errno == EAGAIN)) continue;
    if (count < 0 && errno != ECONNRESET) FailErrno("read from the editor");
    if (count <= 0) break;
    reader.Append(std::string_view(chunk).substr(0, count));
    while (const std::optional<MessageReader::Message> message = reader.Next()) {
      if (const std::optional<Request> request = Request::From(*message)) adapter.Handle(*request);
      if (adapter.is_disconnected()) return;
    }
  }
  if (!reader.is_within_message()) return;
  constexpr std::string_view kProblem = "the input ended within a message";
  editor.Refuse({}, kProblem);
  Fail("{}", kProblem);
}

}  // namespace shaderlog::cli::dap
