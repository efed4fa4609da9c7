#include "agent/capture/drain.h"

#include "lib/filter/finding_caps.h"

namespace shaderlog::agent {
namespace {

// "submit 2: dispatches 8..11 (blur)" for each of the first few submits.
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

Drain::Drain(SubmitTracker& submit_tracker, ShaderRegistry& shaders, Link& link,
             const CaptureFilter& capture_filter, BatchObserver observer)
    : submit_tracker_(submit_tracker),
      shaders_(shaders),
      link_(link),
      capture_filter_(capture_filter),
      observer_(std::move(observer)) {}

void Drain::Run(const std::function<void()>& before_end) {
  try {
    while (submit_tracker_.AwaitWork()) ReadLogs(false);
    ReadLogs(true);
    if (submit_tracker_.device_lost()) LogDeviceLoss();
  } catch (const std::exception& error) {
    submit_tracker_.NoteUncountedLoss();
    link_.Notify({"capture", fmt::format("capture has stopped: {}", error.what())});
  }
  submit_tracker_.Close(Clock::now());
  if (before_end) before_end();
  link_.Close(submit_tracker_.device_lost() ? RunState::kDeviceLost : RunState::kExited,
              submit_tracker_.Report());
}

void Drain::ReadLogs(bool is_last) {
  for (const SubmitTracker::Reading& reading : submit_tracker_.BeginReading(is_last)) Read(reading);
  findings_.ForgetFinishedWork();
  submit_tracker_.Report();
  link_.Flush();
}

void Drain::Read(const SubmitTracker::Reading& reading) {
  const Log& log = reading.log;
  std::optional<Progress>& progress = progress_[reading.index];
  if (!progress || progress->epoch != log.epoch)
    progress.emplace(Progress{log.epoch, {log.memory, log.epoch}});
  PacketScanner& scanner = progress->scanner;
  shaders_.Refresh(definitions_, definitions_version_);
  shapes_.Update(definitions_);

  const Gaps gaps = reading.is_settled ? Gaps::kSkip : Gaps::kWait;
  const Spread spread = [this](size_t parts, const WorkerPool::Step& work) { workers_.Run(parts, work); };
  for (std::vector<Packet> packets; !(packets = scanner.Next(shapes_, gaps, reading.used, spread)).empty();)
    Deliver(log.memory, packets);
  if (scanner.skipped_gaps()) submit_tracker_.NoteUncountedLoss();
  submit_tracker_.EndReading(reading, scanner.HasPassed(reading.used));
}

void Drain::Deliver(const LogMemory& memory, std::vector<Packet>& packets) {
  SortPackets(memory, packets, submit_tracker_.submitted());
  const std::vector<std::span<const Packet>> parts = CutIntoParts(packets);
  const std::shared_ptr<const FilterHistory> filters = capture_filter_.history();
  std::vector<std::vector<EncodedBatch>> packed(parts.size());
  workers_.Run(
      parts.size(), [&](size_t part) { packed[part] = Pack(memory, parts[part], *filters); },
      [&](size_t part) {
        for (EncodedBatch& parcel : std::exchange(packed[part], {}))
          parcel.message.empty() ? Review(memory, std::move(parcel), *filters)
                                 : Send(memory, parcel, definitions_);
      });
}

std::vector<Drain::EncodedBatch> Drain::Pack(const LogMemory& memory, std::span<const Packet> packets,
                                             const FilterHistory& filters) const {
  std::vector<EncodedBatch> parcels;
  DecodePackets(memory, packets, definitions_, submit_tracker_,
                [&](Batch decoded, std::span<const Packet> taken) {
                  if (IsFromChecks(decoded, definitions_))
                    return parcels.push_back({.batch = std::move(decoded), .packets = taken});
                  Batch batch = filters.Apply(definitions_, std::move(decoded));
                  if (batch.size() != 0) parcels.push_back(Wrap(std::move(batch), taken));
                });
  return parcels;
}

Drain::EncodedBatch Drain::Wrap(Batch batch, std::span<const Packet> packets) const {
  SortByInvocation(batch);  // Thread numbers that count up take no room in a message.
  EncodedBatch parcel{{}, batch.size(), EncodeBody(batch), packets};
  if (observer_) parcel.batch = std::move(batch);
  return parcel;
}

void Drain::Review(const LogMemory& memory, EncodedBatch parcel, const FilterHistory& filters) {
  std::vector<Batch> kept = findings_.Review(std::move(parcel.batch), filters);
  if (kept.empty()) MarkTaken(memory, parcel.packets, 0);  // Or the daemon would salvage them.
  for (Batch& batch : kept) {
    const std::span packets = &batch == &kept.back() ? parcel.packets : std::span<const Packet>();
    Send(memory, Wrap(std::move(batch), packets), findings_.definitions());
  }
}

void Drain::Send(const LogMemory& memory, const EncodedBatch& parcel, const Definitions& definitions) {
  if (observer_) observer_(parcel.batch, definitions);
  const auto mark_taken = [&](uint64_t message) { MarkTaken(memory, parcel.packets, message); };
  if (!link_.SendRecords(parcel.message, mark_taken)) submit_tracker_.CountDropped(parcel.rows);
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
  if (!link_.SendRecords(EncodeBody(record.Take()), [](uint64_t) {})) submit_tracker_.CountDropped(1);
}

}  // namespace shaderlog::agent
