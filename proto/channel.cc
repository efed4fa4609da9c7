#include "proto/channel.h"

#include <google/protobuf/message_lite.h>
#include <poll.h>

#include <array>

#include "lib/ipc/socket.h"

namespace shaderlog {

void Channel::Send(const Message& message, int attachment) {
  outgoing_.clear();
  AppendFrameHeader(outgoing_, message.ByteSizeLong());
  message.AppendToString(&outgoing_);
  for (std::string_view rest = outgoing_; !rest.empty();) {
    const std::optional<size_t> sent =
        cipher_ ? cipher_->SendSome(rest)
                : SendSome(socket_, rest, rest.size() == outgoing_.size() ? attachment : -1);
    if (!sent) throw Disconnected();
    rest.remove_prefix(*sent);
    pollfd writable{socket_.get(), POLLOUT};
    if (*sent == 0) poll(&writable, 1, -1);
  }
}

bool Channel::Receive(Message& message, Clock::time_point deadline, int wake) {
  while (true) {
    if (const std::optional<std::string_view> bytes = frames_.Next()) {
      if (message.ParseFromArray(bytes->data(), static_cast<int>(bytes->size()))) return true;
      Fail("a message isn't a valid {}", message.GetTypeName());
    }
    const std::optional<size_t> received =
        cipher_ ? cipher_->ReceiveSome(frames_.Space()) : ReceiveSome(socket_, frames_.Space(), attachment_);
    if (!received) throw Disconnected();
    frames_.Received(*received);
    if (*received != 0) continue;

    if (Clock::now() >= deadline) return false;
    std::array<pollfd, 2> waits{{{socket_.get(), POLLIN}, {wake, POLLIN}}};
    poll(waits.data(), waits.size(), PollTimeout(deadline));
    if (waits[0].revents == 0 && waits[1].revents != 0) return false;
  }
}

bool Channel::PeerHungUp() const {
  pollfd hangup{socket_.get(), POLLRDHUP};
  return poll(&hangup, 1, 0) > 0;
}

}  // namespace shaderlog
