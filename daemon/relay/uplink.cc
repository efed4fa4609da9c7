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
  const RunId run = stored->run.id;
  if (!streams_.contains(run)) Open(stored->run);
  // Any answer may end the stream.
  for (int sent = 0; sent < kPartsInATurn && streams_.contains(run); ++sent) {
    pb::RelayMessage message;
    if (!CutPart(stored, streams_.at(run), *message.mutable_part()))
      return sent != 0 || !streams_.contains(run);
    Send(run, message);
    if (!message.part().offered_modules().empty()) AwaitAnswers();
  }
  return true;
}

void Uplink::Open(const Run& run) {
  pb::RelayMessage message;
  ToProto(run.identity, message.mutable_open());
  if (deliveries_.WithholdsModules(run.identity.relay_to))
    message.mutable_open()->set_modules(static_cast<uint32_t>(ModulePolicy::kWithhold));
  Send(run.id, message);
  AwaitAnswers();
}

void Uplink::AwaitAnswers() {
  while (!awaited_.empty()) Listen(Channel::kNever);
}

bool Uplink::CutPart(const RunPointer& stored, Stream& stream, pb::RelayPart& part) {
  part.set_run(stream.server_id);
  try {
    return stream.cutter.Next(stored, part, !deliveries_.WithholdsModules(stored->run.identity.relay_to));
  } catch (const Error& error) {
    Drop(stored->run.id);
    observer_.on_failure(stored->run.id, error.what());
    return false;
  }
}

void Uplink::Send(RunId run, const pb::RelayMessage& message) {
  awaited_.push_back({run, message.has_open()});
  SHADERLOG_ASSERT(awaited_.size() <= kMaxAwaited);
  try {
    channel_.Send(message);
  } catch (const Disconnected&) {
    while (Listen(Clock::now())) continue;  // The server may have said why.
    throw;
  }
  while (Listen(awaited_.size() >= kMaxAwaited ? Channel::kNever : Clock::now())) continue;
}

bool Uplink::Listen(Clock::time_point deadline, int wake) {
  pb::Reply reply;
  if (!channel_.Receive(reply, deadline, wake)) return false;
  if (awaited_.empty() && reply.has_error()) Fail("it refuses: {}", reply.error().text());
  if (awaited_.empty() || (!reply.has_receipt() && !reply.has_error()))
    Fail("it sent a reply that wasn't asked for");
  const auto [run, is_opening] = awaited_.front();
  awaited_.pop_front();
  // The parts that were under way when a run failed say nothing new about it.
  const bool is_current = is_opening || streams_.contains(run);
  if (reply.has_error()) {
    Drop(run);
    if (is_current) observer_.on_failure(run, "the server refuses it: " + reply.error().text());
    return true;
  }
  const pb::Receipt& receipt = reply.receipt();
  deliveries_.Set(run, {receipt.run(), receipt.mark().records(), receipt.is_whole()});
  if (is_opening && !receipt.is_whole()) {
    streams_.try_emplace(run, Stream{receipt.run(), {store_, MarkFromProto(receipt.mark())}});
  } else if (is_current) {
    if (const auto stream = streams_.find(run); stream != streams_.end())
      stream->second.cutter.Want(
          {receipt.wanted_modules().data(), static_cast<size_t>(receipt.wanted_modules_size())});
    observer_.on_progress(run);
  }
  return true;
}

}  // namespace shaderlog::daemon
