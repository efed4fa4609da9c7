#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "lib/base/error.h"
#include "lib/base/file.h"
#include "lib/base/time.h"
#include "lib/ipc/framing.h"

namespace google::protobuf {
class MessageLite;
}

namespace shaderlog {

class Disconnected : public Error {
 public:
  Disconnected() : Error("the other end closed the connection") {}
};

// Encrypts a channel's bytes on their way to its socket. The methods behave like the functions of the same
// names in lib/ipc/socket.h, and any thread may call them.
class Cipher {
 public:
  virtual ~Cipher() = default;
  // After a result of 0, the next call must offer the same bytes.
  virtual std::optional<size_t> SendSome(std::string_view bytes) = 0;
  virtual std::optional<size_t> ReceiveSome(std::span<char> space) = 0;
};

// Sends and receives whole messages over a connected socket. One thread may send while another receives.
// Send and Receive throw Disconnected once the peer has gone or the socket has been shut down.
class Channel {
 public:
  using Message = google::protobuf::MessageLite;
  static constexpr Clock::time_point kNever = Clock::time_point::max();

  // No descriptor can be sent through a cipher.
  explicit Channel(UniqueFd socket, std::unique_ptr<Cipher> cipher = nullptr)
      : socket_(std::move(socket)), cipher_(std::move(cipher)) {}

  // Waits for as long as the peer takes.
  void Send(const Message& message, int attachment = -1);
  // Returns false at the deadline, or once the descriptor `wake` is readable, unless a message is already
  // there. Throws on a frame that is too long or doesn't parse.
  bool Receive(Message& message, Clock::time_point deadline = kNever, int wake = -1);

  // Sets the largest size of the messages that are received from now on.
  void Limit(size_t message_bytes) { frames_.Limit(message_bytes); }

  // The last descriptor that the peer sent along, if any.
  UniqueFd TakeAttachment() { return std::move(attachment_); }
  // Whether the peer has closed its end. There may still be messages to receive.
  bool PeerHungUp() const;
  const UniqueFd& socket() const { return socket_; }

 private:
  UniqueFd socket_;
  std::unique_ptr<Cipher> cipher_;
  FrameReader frames_;
  UniqueFd attachment_;
  std::string outgoing_;
};

}  // namespace shaderlog
