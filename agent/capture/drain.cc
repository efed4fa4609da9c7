#include "agent/capture/drain.h"

#include "record/selection.h"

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

Drain::Drain(Ledger& ledger, ShaderRegistry& shaders, Link& link, const Filter& filter,
             BatchObserver observer)
    : ledger_(ledger), shaders_(shaders), link_(link), filter_(filter), observer_(std::move(observer)) {}

void Drain::Run() {
  try {
    while (ledger_.AwaitWork()) ReadLogs(false);
    ReadLogs(true);
    if (ledger_.device_lost()) LogDeviceLoss();
  } catch (const std::exception& error) {
    ledger_.NoteUncountedLoss();
    link_.Notify({"capture", fmt::format("capture has stopped: {}", error.what())});
  }
  ledger_.Close(Clock::now());
  link_.Close(ledger_.device_lost() ? RunState::kDeviceLost : RunState::kExited, ledger_.Report());
}

void Drain::ReadLogs(bool is_last) {
  for (const Ledger::Reading& reading : ledger_.BeginReading(is_last)) Read(reading);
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
  for (std::vector<Packet> packets; !(packets = scanner.Next(shapes_, gaps, reading.used)).empty();) {
    DecodePackets(log.memory, packets, ledger_, [&](Batch batch, std::span<const Packet> taken) {
      Deliver(std::move(batch), [&](uint64_t message) { MarkTaken(log.memory, taken, message); });
    });
  }
  if (scanner.skipped_gaps()) ledger_.NoteUncountedLoss();
  ledger_.EndReading(reading, scanner.HasPassed(reading.used));
}

void Drain::Deliver(Batch batch, const std::function<void(uint64_t)>& mark_taken) {
  const std::vector<Row> rows = SelectRows(filter_, definitions_, batch);
  if (rows.empty()) return;
  if (rows.size() != batch.size()) {
    BatchBuilder selected;
    selected.AppendRows(RowIndex(batch), rows);
    batch = selected.Take();
  }
  if (observer_) observer_(batch, definitions_);
  if (!link_.SendRecords(batch, mark_taken)) ledger_.CountDropped(batch.size());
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
  if (!link_.SendRecords(record.Take(), [](uint64_t) {})) ledger_.CountDropped(1);
}

}  // namespace shaderlog::agent
