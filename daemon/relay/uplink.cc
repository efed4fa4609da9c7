#include "daemon/relay/uplink.h"

#include "daemon/relay/part.h"
#include "lib/base/assert.h"
#include "proto/convert.h"
#include "shaderlog.pb.h"

namespace shaderlog::daemon {
namespace {

constexpr int kPartsInATurn = 8;
// This many parts fill a long, fast link. While they are under way, a run's small commits gather into one
// part.
constexpr size_t kMaxAwaited = 16;

}  // namespace

bool Uplink::SendSome(const RunPointer& stored) {
  Stream* stream = StreamOf(stored->run);
  if (stream == nullptr) return true;
  for (int sent = 0; sent < kPartsInATurn; ++sent) {
    pb::RelayMessage message;
    if (!stream->cutter.Next(stored, *message.mutable_part())) return sent != 0;
    message.mutable_part()->set_run(stream->server_id);
    Send(stored->run.id, message);
  }
  return true;
}

Uplink::Stream* Uplink::StreamOf(const Run& run) {
  if (!streams_.contains(run.id)) {
    pb::RelayMessage message;
    ToProto(run.identity, message.mutable_open());
    Send(run.id, message);
    while (!awaited_.empty()) Listen(Channel::kNever);
  }
  const auto found = streams_.find(run.id);
  return found == streams_.end() ? nullptr : &found->second;
}

void Uplink::Send(RunId run, const pb::RelayMessage& message) {
  try {
    channel_.Send(message);
  } catch (const Disconnected&) {
    while (Listen(Clock::now())) continue;  // The server may have said why.
    throw;
  }
  awaited_.push_back(run);
  SHADERLOG_ASSERT(awaited_.size() <= kMaxAwaited);
  while (Listen(awaited_.size() >= kMaxAwaited ? Channel::kNever : Clock::now())) continue;
}

bool Uplink::Listen(Clock::time_point deadline, int wake) {
  pb::Reply reply;
  if (!channel_.Receive(reply, deadline, wake)) return false;
  if (reply.has_error()) Fail("it refuses: {}", reply.error().text());
  if (!reply.has_receipt() || awaited_.empty()) Fail("it sent a reply that wasn't asked for");
  const pb::Receipt& receipt = reply.receipt();
  const RunId run = awaited_.front();
  awaited_.pop_front();
  deliveries_.Set(run, {receipt.run(), receipt.mark().records(), receipt.is_whole()});
  // A run's first receipt is the one for its opening.
  if (!receipt.is_whole())
    streams_.try_emplace(run, Stream{receipt.run(), {store_, MarkFromProto(receipt.mark())}});
  on_receipt_();
  return true;
}

}  // namespace shaderlog::daemon
