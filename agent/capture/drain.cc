#include "agent/capture/drain.h"

#include "lib/filter/finding_caps.h"
#include "lib/packet/sorted_packets.h"

namespace shaderlog::agent {
namespace {

// Returns "dispatches 8..11 of submit 2" for each of the first few submits.
std::string DescribeInFlight(std::span<const Command> commands) {
  constexpr size_t kMaxListed = 8;
  std::vector<std::string> parts;
  while (!commands.empty() && parts.size() < kMaxListed) {
    const Origin& first = commands.front().origin;
    const size_t count =
        std::ranges::count(commands, first.submit, [](const Command& c) { return c.origin.submit; });
    parts.push_back(count == 1 ? fmt::format("dispatch {} of submit {}", *first.dispatch, *first.submit)
                               : fmt::format("dispatches {}..{} of submit {}", *first.dispatch,
                                             *first.dispatch + count - 1, *first.submit));
    commands = commands.subspan(count);
  }
  if (!commands.empty()) parts.push_back(fmt::format("{} more", Counted(commands.size(), "command")));
  return parts.empty() ? "nothing" : Join(parts, ", ");
}

}  // namespace

Drain::Drain(SubmitTracker& submit_tracker, CounterReporter& counters, ShaderRegistry& shaders, Link& link,
             CaptureFilter& capture_filter)
    : submit_tracker_(submit_tracker),
      counters_(counters),
      shaders_(shaders),
      link_(link),
      capture_filter_(capture_filter) {}

void Drain::Run() {
  try {
    while (submit_tracker_.AwaitWork()) ReadLogs(false);
    ReadLogs(true);
    if (submit_tracker_.device_lost()) LogDeviceLoss();
  } catch (const std::exception& error) {
    counters_.NoteUncountedLoss();
    link_.Notify({"capture", fmt::format("capture has stopped: {}", error.what())});
  }
  submit_tracker_.Close(Clock::now());
  for (const std::function<void()>& action : before_end_) action();
  submit_tracker_.ReportProgress();
  link_.Close(submit_tracker_.device_lost() ? RunState::kDeviceLost : RunState::kExited,
              counters_.Snapshot());
}

void Drain::ReadLogs(bool is_last) {
  for (const SubmitTracker::Reading& reading : submit_tracker_.BeginReading(is_last)) Read(reading);
  findings_.ForgetBefore(submit_tracker_.OldestInFlight());
  submit_tracker_.ReportProgress();
  link_.Flush();
}

void Drain::Read(const SubmitTracker::Reading& reading) {
  const Log& log = reading.log;
  std::optional<LogScan>& scan = scans_[reading.index];
  if (!scan || scan->epoch != log.epoch) scan.emplace(LogScan{log.epoch, {log.memory, log.epoch}});
  PacketScanner& scanner = scan->scanner;
  shaders_.Refresh(definitions_, definitions_version_);
  shapes_.Update(definitions_);

  const Gaps gaps = reading.is_settled ? Gaps::kSkip : Gaps::kWait;
  while (true) {
    scanner.Next(shapes_, gaps, reading.used, on_workers_, scanned_);
    if (scanned_.empty()) break;
    Deliver(log.memory, scanned_);
  }
  if (scanner.skipped_gaps()) counters_.NoteUncountedLoss();
  if (scanner.HasPassed(reading.used)) submit_tracker_.EndReading(reading);
}

void Drain::Deliver(const LogMemory& memory, std::span<const Packet> packets) {
  struct Part {
    std::vector<Packet> packets;
    std::vector<EncodedBatch> batches;
  };
  const SortedPackets sorted(memory, packets, submit_tracker_.submitted(), on_workers_);
  const std::shared_ptr<const FilterHistory> filters = capture_filter_.history();
  std::vector<Part> parts(sorted.parts());
  const auto decode = [&](size_t index) {
    Part& part = parts[index];
    part.packets = sorted.Part(index);
    part.batches = Decode(memory, part.packets, *filters);
  };
  const auto send = [&](size_t index) {
    Part part = std::move(parts[index]);
    for (EncodedBatch& encoded : part.batches) {
      if (encoded.message.empty()) {
        SendFindings(memory, std::move(encoded), *filters);
      } else {
        Send(memory, encoded, definitions_);
      }
    }
  };
  workers_->Run(parts.size(), decode, send);
}

std::vector<Drain::EncodedBatch> Drain::Decode(const LogMemory& memory, std::span<const Packet> packets,
                                               const FilterHistory& filters) const {
  std::vector<EncodedBatch> batches;
  DecodePackets(
      memory, packets, definitions_, submit_tracker_, [&](Batch decoded, std::span<const Packet> taken) {
        if (IsFromChecks(decoded, definitions_) || TracedFrame::Concerns(decoded, definitions_, filters))
          return batches.push_back({.batch = std::move(decoded), .packets = taken});
        Batch batch = filters.Apply(definitions_, std::move(decoded));
        if (batch.size() != 0) batches.push_back(Encode(std::move(batch), taken));
      });
  return batches;
}

Drain::EncodedBatch Drain::Encode(Batch batch, std::span<const Packet> packets) const {
  SortByInvocation(batch);  // Thread numbers that count up take no room in a message.
  EncodedBatch encoded{{}, batch.size(), EncodeBody(batch), packets};
  if (!observers_.empty()) encoded.batch = std::move(batch);
  return encoded;
}

void Drain::SendFindings(const LogMemory& memory, EncodedBatch encoded, const FilterHistory& filters) {
  std::vector<Batch> kept = findings_.Process(std::move(encoded.batch), filters);
  if (kept.empty()) MarkTaken(memory, encoded.packets, 0);  // Or the daemon would salvage them.
  for (Batch& batch : kept) {
    const std::span packets = &batch == &kept.back() ? encoded.packets : std::span<const Packet>();
    Send(memory, Encode(std::move(batch), packets), findings_.definitions());
  }
}

void Drain::Send(const LogMemory& memory, const EncodedBatch& encoded, const Definitions& definitions) {
  for (const BatchObserver& observer : observers_) observer(encoded.batch, definitions);
  const auto mark_taken = [&](uint64_t message) { MarkTaken(memory, encoded.packets, message); };
  if (!link_.SendRecords(encoded.message, mark_taken)) counters_.CountDropped(encoded.rows);
  link_.Flush();
}

void Drain::LogDeviceLoss() {
  const std::vector<Command> in_flight = submit_tracker_.CommandsInFlight();
  const SiteId site = shaders_.DefineHostMessage(
      Level::kFatal, "the device was lost with " + DescribeInFlight(in_flight) + " in flight");
  Origin origin{.time = Now()};
  if (!in_flight.empty()) {  // So that it is listed after their records.
    origin.submit = in_flight.back().origin.submit;
    origin.frame = in_flight.back().origin.frame;
  }
  BatchBuilder record;
  record.BeginSection({origin, Stage::kHost});
  record.Append(site, 0, std::array{kNoInvocation}, nullptr);
  if (!link_.SendRecords(EncodeBody(record.Take()), [](uint64_t) {})) counters_.CountDropped(1);
}

}  // namespace shaderlog::agent
