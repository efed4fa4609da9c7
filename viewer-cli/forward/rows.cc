#include "viewer-cli/forward/rows.h"

#include <cstring>

#include "lib/base/assert.h"
#include "lib/base/bytes.h"
#include "viewer-cli/forward/schema.h"
#include "viewer-cli/render/record_formatter.h"

namespace shaderlog::cli {
namespace {

constexpr uint64_t kMicrosecondsPerSecond = 1'000'000;

// A key can't be NULL, so every number that may be absent is signed.
template <typename Signed = int64_t>
Signed OrMinusOne(std::optional<uint64_t> number) {
  return number ? static_cast<Signed>(*number) : -1;
}

void WriteStrings(ByteWriter& out, std::span<const std::string> strings) {
  out.Varint(strings.size());
  for (const std::string& text : strings) out.String(text);
}

template <typename Coordinate>
void WritePoint(ByteWriter& out, const std::optional<Point>& point, size_t axes = 3) {
  out.Varint(point ? axes : 0);
  for (size_t axis = 0; point && axis < axes; ++axis) out.Fixed(static_cast<Coordinate>((*point)[axis]));
}

// The columns that both tables start with.
void WriteRunColumns(ByteWriter& out, const RunIdentity& identity, uint64_t store) {
  out.Fixed(RunUuid::Of(identity));
  out.String(identity.host);
  out.String(identity.device);
  out.Fixed(static_cast<uint32_t>(identity.started / kMicrosecondsPerSecond));
  out.Fixed(store);
}

// Returns a component's name, as --where spells it.
std::string ComponentName(const PrintfFormat::Argument& argument, size_t index, uint32_t component) {
  constexpr std::string_view kAxes = "xyzw";
  std::string name = argument.name.empty() ? fmt::format("arg{}", index) : argument.name;
  if (argument.type.components == 1) return name;
  return argument.type.components <= kAxes.size() ? fmt::format("{}.{}", name, kAxes[component])
                                                  : fmt::format("{}[{}]", name, component);
}

int64_t AsInteger(const Scalar& value) {
  if (value.type().kind == ScalarKind::kFloat) return 0;
  return value.type().kind == ScalarKind::kSigned ? value.AsSigned()
                                                  : static_cast<int64_t>(value.AsUnsigned());
}

double AsNumber(const Scalar& value) {
  if (value.type().kind == ScalarKind::kFloat) return value.AsFloat();
  return value.type().kind == ScalarKind::kSigned ? static_cast<double>(value.AsSigned())
                                                  : static_cast<double>(value.AsUnsigned());
}

// Writes an array with an element for each component of each argument.
template <auto Convert>
void WriteValues(ByteWriter& out, const Record& record, size_t components) {
  out.Varint(components);
  for (const PrintfFormat::Argument& argument : record.site.format.arguments()) {
    const std::span<const uint32_t> words = record.arguments().subspan(argument.first_word);
    for (uint32_t i = 0; i < argument.type.components; ++i)
      out.Fixed(Convert(Scalar(argument.type, words, i)));
  }
}

class RowBinaryFormatter : public RecordFormatter {
 public:
  // It appends each row's key to `keys`.
  RowBinaryFormatter(const RunIdentity& identity, std::vector<RecordKey>& keys)
      : identity_(identity), key_{RunUuid::Of(identity)}, keys_(keys) {}

  void BeginBatch(const BatchSource& source) override {
    ByteWriter out(run_columns_);
    WriteRunColumns(out, identity_, source.store);
    for (const ValueTable& table : source.batch.tables) {
      const Site& site = source.definitions.site(table.site);
      sites_.push_back(Describe(site, source.definitions.shader(site.shader)));
    }
  }

  void BeginSection(const Section& section) override {
    const Origin& origin = section.origin;
    key_.dispatch = OrMinusOne(origin.dispatch);
    opening_ = run_columns_;
    ByteWriter out(opening_);
    out.Fixed(origin.time);
    out.Fixed(OrMinusOne(origin.frame));
    out.Fixed(OrMinusOne(origin.submit));
    out.Fixed(key_.dispatch);
    out.String(origin.context->pipeline);
    WriteStrings(out, origin.context->labels);
  }

  void Append(std::string& bytes, const Record& record) override {
    const SiteColumns& site = sites_[record.table];
    ByteWriter out(bytes);
    out.Raw(opening_);
    out.Raw(site.bytes);
    WriteIds(out, record);
    out.Fixed(record.position);
    out.String(record.message());
    WriteValues<AsNumber>(out, record, site.components);
    WriteValues<AsInteger>(out, record, site.components);
    key_.position = record.position;
    keys_.push_back(key_);
  }

 private:
  struct SiteColumns {
    std::string bytes;
    size_t components = 0;
  };

  static SiteColumns Describe(const Site& site, const Shader& shader) {
    std::vector<std::string> names, types;
    for (size_t index = 0; const PrintfFormat::Argument& argument : site.format.arguments()) {
      for (uint32_t component = 0; component < argument.type.components; ++component) {
        names.push_back(ComponentName(argument, index, component));
        types.push_back(ArgumentType{argument.type.kind, argument.type.bits}.Name());
      }
      ++index;
    }
    SiteColumns columns{.components = names.size()};
    ByteWriter out(columns.bytes);
    out.String(kStageNames[shader.stage]);
    out.String(shader.entry);
    out.String(shader.has_module() ? shader.HashText() : "");
    out.Fixed(site.level);
    out.Fixed(site.id);
    out.String(site.source.file);
    out.Fixed(site.source.line);
    out.String(site.check() ? kCheckNames[*site.check()] : "");
    out.String(site.step() ? site.step()->op : "");
    out.Fixed<uint32_t>(site.step() ? site.step()->id : 0);
    WriteStrings(out, names);
    WriteStrings(out, types);
    return columns;
  }

  static void WriteIds(ByteWriter& out, const Record& record) {
    const InvocationIds ids = record.ids();
    out.Fixed(OrMinusOne(ids.thread));
    WritePoint<uint64_t>(out, ids.global);
    WritePoint<uint32_t>(out, ids.workgroup);
    WritePoint<uint32_t>(out, ids.local);
    WritePoint<uint32_t>(out, ids.pixel, 2);
    out.Fixed(std::array{OrMinusOne(ids.instance), OrMinusOne(ids.primitive), OrMinusOne(ids.invocation)});
    out.Fixed(std::array{OrMinusOne<int32_t>(record.view()), OrMinusOne<int32_t>(record.sample())});
    const std::optional<std::array<Scalar, 3>> tess_coord = record.tess_coord();
    if (!tess_coord) return out.Varint(0);
    out.Varint(tess_coord->size());
    for (const Scalar& part : *tess_coord) out.Fixed(static_cast<float>(part.AsFloat()));
  }

  const RunIdentity& identity_;
  RecordKey key_;
  std::vector<RecordKey>& keys_;
  std::string run_columns_, opening_;
  std::vector<SiteColumns> sites_;  // By table.
};

}  // namespace

void RecordRows::Add(uint64_t store, const Run& run, const Definitions& definitions, const Records& records) {
  RowBinaryFormatter formatter(run.identity, keys_);
  AppendRecords(bytes_, formatter, {store, run.id, definitions, records.batch}, records.positions, [this] {
    ends_.push_back(bytes_.size());
    return true;
  });
}

void RecordRows::RemoveIf(const std::function<bool(const RecordKey&)>& is_unwanted) {
  size_t kept = 0, kept_bytes = 0;
  SHADERLOG_ASSERT(ends_.size() == keys_.size());
  for (size_t row = 0, end = 0; row < keys_.size(); ++row) {
    const size_t begin = end;
    end = ends_[row];
    if (is_unwanted(keys_[row])) continue;
    std::memmove(&bytes_[kept_bytes], &bytes_[begin], end - begin);
    kept_bytes += end - begin;
    keys_[kept] = keys_[row];
    ends_[kept] = kept_bytes;
    ++kept;
  }
  bytes_.resize(kept_bytes);
  keys_.resize(kept);
  ends_.resize(kept);
}

void RecordRows::Clear() {
  bytes_.clear();
  keys_.clear();
  ends_.clear();
}

void AppendRunRow(std::string& bytes, const Run& run, const Forwarding& forwarding) {
  const RunIdentity& identity = run.identity;
  std::vector<std::string> notices;
  for (const std::vector<Notice>& list : {run.notices, LossNotices(run)}) {
    for (const Notice& notice : list) notices.push_back(fmt::format("{}: {}", notice.kind, notice.text));
  }
  uint64_t repeats = 0;
  for (const auto& [site, count] : run.counters.repeats) repeats += count.count;
  ByteWriter out(bytes);
  WriteRunColumns(out, identity, forwarding.store);
  out.Fixed(run.id);
  out.String(identity.launch);
  out.Fixed(identity.pid);
  out.String(identity.program);
  out.String(identity.driver);
  out.String(kRunStateNames[run.state]);
  out.Fixed(run.complete());
  out.Fixed(std::array{run.counters.frames, run.counters.submits, run.counters.dispatches, run.records});
  out.Fixed(std::array{run.lost_on_gpu(), run.counters.lost_agent, run.lost_daemon, run.evicted});
  out.Fixed(repeats);
  WriteStrings(out, notices);
  out.String(DescribeCapture(run));
  out.String(forwarding.filter);
  out.Fixed(OrMinusOne(forwarding.records));
  out.Fixed(Now());
  out.Fixed(kSchemaVersion);
}

}  // namespace shaderlog::cli
