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

Drain::Drain(Ledger& ledger, ShaderRegistry& shaders, Link& link, const Steering& steering,
             BatchObserver observer)
    : ledger_(ledger), shaders_(shaders), link_(link), steering_(steering), observer_(std::move(observer)) {}

void Drain::Run(const std::function<void()>& before_end) {
  try {
    while (ledger_.AwaitWork()) ReadLogs(false);
    ReadLogs(true);
    if (ledger_.device_lost()) LogDeviceLoss();
  } catch (const std::exception& error) {
    ledger_.NoteUncountedLoss();
    link_.Notify({"capture", fmt::format("capture has stopped: {}", error.what())});
  }
  ledger_.Close(Clock::now());
  if (before_end) before_end();
  link_.Close(ledger_.device_lost() ? RunState::kDeviceLost : RunState::kExited, ledger_.Report());
}

void Drain::ReadLogs(bool is_last) {
  for (const Ledger::Reading& reading : ledger_.BeginReading(is_last)) Read(reading);
  reviewer_.ForgetFinishedWork();
  ledger_.Report();
  link_.Flush();
}

void Drain::Read(const Ledger::Reading& reading) {
  const Log& log = reading.log;
  std::optional<Progress>& progress = progress_[reading.index];
  if (!progress || progress->epoch != log.epoch)
    progress.emplace(Progress{log.epoch, {log.memory, log.epoch}});
  PacketScanner& scanner = progress->scanner;
  shaders_.Refresh(definitions_, definitions_version_);
  shapes_.Update(definitions_);

  const Gaps gaps = reading.is_settled ? Gaps::kSkip : Gaps::kWait;
  const Spread spread = [this](size_t parts, const Crew::Step& work) { crew_.Run(parts, work); };
  for (std::vector<Packet> packets; !(packets = scanner.Next(shapes_, gaps, reading.used, spread)).empty();)
    Deliver(log.memory, packets);
  if (scanner.skipped_gaps()) ledger_.NoteUncountedLoss();
  ledger_.EndReading(reading, scanner.HasPassed(reading.used));
}

void Drain::Deliver(const LogMemory& memory, std::vector<Packet>& packets) {
  SortPackets(memory, packets, ledger_.submitted());
  const std::vector<std::span<const Packet>> parts = CutIntoParts(packets);
  const std::shared_ptr<const FilterHistory> filters = steering_.history();
  std::vector<std::vector<Parcel>> packed(parts.size());
  crew_.Run(
      parts.size(), [&](size_t part) { packed[part] = Pack(memory, parts[part], *filters); },
      [&](size_t part) {
        for (Parcel& parcel : std::exchange(packed[part], {}))
          parcel.message.empty() ? Review(memory, std::move(parcel), *filters)
                                 : Send(memory, parcel, definitions_);
      });
}

std::vector<Drain::Parcel> Drain::Pack(const LogMemory& memory, std::span<const Packet> packets,
                                       const FilterHistory& filters) const {
  std::vector<Parcel> parcels;
  DecodePackets(memory, packets, definitions_, ledger_, [&](Batch decoded, std::span<const Packet> taken) {
    if (IsFromChecks(decoded, definitions_))
      return parcels.push_back({.batch = std::move(decoded), .packets = taken});
    Batch batch = filters.Apply(definitions_, std::move(decoded));
    if (batch.size() != 0) parcels.push_back(Wrap(std::move(batch), taken));
  });
  return parcels;
}

Drain::Parcel Drain::Wrap(Batch batch, std::span<const Packet> packets) const {
  SortByInvocation(batch);  // Thread numbers that count up take no room in a message.
  Parcel parcel{{}, batch.size(), EncodeBody(batch), packets};
  if (observer_) parcel.batch = std::move(batch);
  return parcel;
}

void Drain::Review(const LogMemory& memory, Parcel parcel, const FilterHistory& filters) {
  std::vector<Batch> kept = reviewer_.Review(std::move(parcel.batch), filters);
  if (kept.empty()) MarkTaken(memory, parcel.packets, 0);  // Or the daemon would salvage them.
  for (Batch& batch : kept) {
    const std::span packets = &batch == &kept.back() ? parcel.packets : std::span<const Packet>();
    Send(memory, Wrap(std::move(batch), packets), reviewer_.definitions());
  }
}

void Drain::Send(const LogMemory& memory, const Parcel& parcel, const Definitions& definitions) {
  if (observer_) observer_(parcel.batch, definitions);
  const auto mark_taken = [&](uint64_t message) { MarkTaken(memory, parcel.packets, message); };
  if (!link_.SendRecords(parcel.message, mark_taken)) ledger_.CountDropped(parcel.rows);
  link_.Flush();
}

void Drain::LogDeviceLoss() {
  const std::vector<Command> in_flight = ledger_.CommandsInFlight();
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
  if (!link_.SendRecords(EncodeBody(record.Take()), [](uint64_t) {})) ledger_.CountDropped(1);
}

}  // namespace shaderlog::agent
