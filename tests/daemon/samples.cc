#include "tests/daemon/samples.h"

#include <bit>
#include <numeric>

#include "lib/packet/packet.h"

namespace shaderlog::daemon {
namespace {

Site MakeSite(SiteId id, ShaderId shader, const char* file, const char* format,
              const std::vector<ArgumentType>& types, Level level = Level::kInfo) {
  const auto number = static_cast<uint32_t>(id);
  return {id, shader, 100 + number, level, {file, 10 * number}, {}, PrintfFormat(format, types)};
}

}  // namespace

void PrintTo(const Record& record, std::ostream* out) {
  const auto show = [](std::optional<uint64_t> number) { return number ? std::to_string(*number) : "-"; };
  *out << fmt::format("#{} submit {} dispatch {} {} {} site {}", record.position,
                      show(record.header.origin.submit), show(record.header.origin.dispatch),
                      kStageNames[record.header.stage], record.invocation,
                      static_cast<uint32_t>(record.site));
}

Batch ToBatch(std::span<const Record> records) {
  BatchBuilder builder;
  for (const Record& record : records) {
    builder.BeginSection(record.header);
    builder.Append(record.site, static_cast<uint32_t>(record.words.size()), {&record.invocation, 1},
                   record.words.data());
  }
  return builder.Take();
}

std::vector<Record> ToRecords(const Batch& batch, std::span<const uint64_t> positions) {
  if (positions.size() != batch.size()) Fail("{} positions for {} rows", positions.size(), batch.size());
  std::vector<Record> records;
  records.reserve(batch.size());
  std::vector<uint32_t> rows_taken(batch.tables.size());
  for (const Section& section : batch.sections) {
    for (Row row = section.begin; row < section.end; ++row) {
      const uint16_t table = batch.table_of_row[row];
      Record record{static_cast<const SectionHeader&>(section),
                    batch.invocations[row],
                    batch.tables[table].site,
                    {},
                    positions[row]};
      for (const auto& column : batch.tables[table].columns)
        record.words.push_back(column[rows_taken[table]]);
      ++rows_taken[table];
      records.push_back(std::move(record));
    }
  }
  return records;
}

DefinitionList SampleList() {
  const ArgumentType u32;
  const ArgumentType f32{ScalarKind::kFloat};
  return {{{kComputeShader, 0xC0DE, Stage::kCompute, "main", "flood"},
           {kVertexShader, 0xABCD, Stage::kVertex, "vs", "paint"},
           {kFragmentShader, 0xABCD, Stage::kFragment, "fs", "paint"}},
          {MakeSite(kFloodSite, kComputeShader, "flood.comp", "step %u weight=%f hash=%08x", {u32, f32, u32}),
           MakeSite(kErrorSite, kComputeShader, "flood.comp", "error: bad %u", {u32}, Level::kError),
           MakeSite(kBareSite, kComputeShader, "flood.comp", "here", {}),
           MakeSite(kVertexSite, kVertexShader, "paint.vert", "vertex %u", {u32}),
           MakeSite(kFragmentSite, kFragmentShader, "paint.frag", "warn: shade %u", {u32}, Level::kWarn)}};
}

const Definitions& SampleDefinitions() {
  static const Definitions definitions = [] {
    Definitions all;
    all.Add(SampleList());
    return all;
  }();
  return definitions;
}

Command SampleCommand(uint64_t dispatch) {
  constexpr Timestamp kStart = 1'700'000'000'000'000;
  static const auto context = std::make_shared<const Context>(Context{"", {kComputeShader}});
  return {{dispatch, dispatch, dispatch, kStart + dispatch, context}, {.size = {16384, 1, 1}}};
}

Batch Flood(uint64_t dispatch, uint32_t count, uint32_t first) {
  std::vector<uint64_t> threads(count);
  std::iota(threads.begin(), threads.end(), first);
  const auto step = static_cast<uint32_t>(dispatch);
  std::vector<uint32_t> columns(3 * count, step);
  for (uint32_t i = 0; i < count; ++i) {
    columns[count + i] = std::bit_cast<uint32_t>(static_cast<float>(first + i) * 0.25F);
    columns[2 * count + i] = Mix(Mix(Mix(0, step), first + i), 1);
  }
  const Command command = SampleCommand(dispatch);
  BatchBuilder builder;
  builder.BeginSection({command.origin, Stage::kCompute, {command.work.size, {64, 1, 1}}});
  builder.Append(kFloodSite, 3, threads, columns.data());
  return builder.Take();
}

std::vector<Record> FloodRecords(uint64_t dispatch, uint32_t count, uint32_t first, uint64_t first_position) {
  std::vector<uint64_t> positions(count);
  std::iota(positions.begin(), positions.end(), first_position);
  return ToRecords(Flood(dispatch, count, first), positions);
}

}  // namespace shaderlog::daemon
