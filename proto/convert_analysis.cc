#include "proto/convert_analysis.h"

#include <algorithm>

#include "lib/base/bytes.h"
#include "proto/convert.h"
#include "shaderlog.pb.h"

namespace shaderlog {
namespace {

template <typename Number>
std::array<Number, 3> ReadTriple(const google::protobuf::RepeatedField<Number>& numbers) {
  if (numbers.size() != 3) Fail("a result has {} numbers in place of 3", numbers.size());
  return {numbers[0], numbers[1], numbers[2]};
}

template <typename Numbers, typename Repeated>
void WriteNumbers(const Numbers& numbers, Repeated* message) {
  message->Add(numbers.begin(), numbers.end());
}

Invocation Read(const pb::Invocation& message) {
  return {message.has_dispatch() ? std::optional(message.dispatch()) : std::nullopt,
          kStageNames.FromNumber(message.stage()),
          {ReadTriple(message.groups()), ReadTriple(message.group_size())},
          message.key()};
}

void Write(const Invocation& invocation, pb::Invocation* message) {
  if (invocation.dispatch) message->set_dispatch(*invocation.dispatch);
  message->set_stage(static_cast<uint32_t>(invocation.stage));
  WriteNumbers(invocation.grid.groups, message->mutable_groups());
  WriteNumbers(invocation.grid.group_size, message->mutable_group_size());
  message->set_key(invocation.key);
}

void Write(const StatsQuestion& question, pb::Question* message) {
  message->mutable_stats()->set_by(static_cast<uint32_t>(question.by));
}

void Write(MissingQuestion, pb::Question* message) { message->mutable_missing(); }

void Write(FramesQuestion, pb::Question* message) { message->mutable_frames(); }

DiffQuestion Read(const pb::DiffQuestion& message) {
  return {{RunId{message.run_a()}, RunId{message.run_b()}},
          {message.tolerance(), message.ulps()},
          {message.frame_a(), message.frame_b()}};
}

void Write(const DiffQuestion& question, pb::Question* message) {
  pb::DiffQuestion& diff = *message->mutable_diff();
  diff.set_run_a(static_cast<uint64_t>(question.runs[0]));
  diff.set_run_b(static_cast<uint64_t>(question.runs[1]));
  diff.set_tolerance(question.tolerance.absolute);
  diff.set_ulps(question.tolerance.ulps);
  diff.set_frame_a(question.frames[0]);
  diff.set_frame_b(question.frames[1]);
}

PlotQuestion Read(const pb::PlotQuestion& message) {
  const auto side = [](uint32_t cells) { return std::clamp(cells, 1U, PlotQuestion::kMaxSide); };
  return {message.value(),
          kPoolingNames.FromNumber(message.pooling()),
          side(message.max_width()),
          side(message.max_height()),
          kDomainNames.FromNumber(message.over()),
          std::clamp(message.max_channels(), 1U, PlotQuestion::kMaxChannels),
          message.composes_draws(),
          message.skips_unfinished()};
}

void Write(const PlotQuestion& question, pb::Question* message) {
  pb::PlotQuestion& plot = *message->mutable_plot();
  plot.set_value(question.value);
  plot.set_pooling(static_cast<uint32_t>(question.pooling));
  plot.set_max_width(question.max_width);
  plot.set_max_height(question.max_height);
  plot.set_over(static_cast<uint32_t>(question.over));
  plot.set_max_channels(question.max_channels);
  plot.set_composes_draws(question.composes_draws);
  plot.set_skips_unfinished(question.skips_unfinished);
}

void Write(const Caveat& caveat, pb::Finding* message) { message->set_doubt(caveat.text); }

SiteSummary Read(const pb::SiteSummary& message) {
  SiteSummary summary{.site = SiteId{message.site()}, .records = message.records()};
  if (!message.group().empty()) summary.group = ReadTriple(message.group());
  for (const pb::ValueSummary& value : message.values()) {
    summary.values.push_back(
        {value.min(), value.max(), value.mean(), value.nans(), value.infinities(),
         value.has_first_nonfinite() ? std::optional(Read(value.first_nonfinite())) : std::nullopt});
  }
  return summary;
}

void Write(const SiteSummary& summary, pb::Finding* message) {
  pb::SiteSummary& site = *message->mutable_site_summary();
  if (summary.group) WriteNumbers(*summary.group, site.mutable_group());
  site.set_site(static_cast<uint32_t>(summary.site));
  site.set_records(summary.records);
  for (const ValueSummary& value : summary.values) {
    pb::ValueSummary& added = *site.add_values();
    added.set_min(value.min);
    added.set_max(value.max);
    added.set_mean(value.mean);
    added.set_nans(value.nans);
    added.set_infinities(value.infinities);
    if (value.first_nonfinite) Write(*value.first_nonfinite, added.mutable_first_nonfinite());
  }
}

FrameSummary Read(const pb::FrameSummary& message) {
  return {message.frame(),          message.time(),       message.first_submit(), message.submits(),
          message.first_dispatch(), message.dispatches(), message.records(),      message.finished()};
}

void Write(const FrameSummary& summary, pb::Finding* message) {
  pb::FrameSummary& frame = *message->mutable_frame_summary();
  frame.set_frame(summary.frame);
  frame.set_time(summary.time);
  frame.set_first_submit(summary.first_submit);
  frame.set_submits(summary.submits);
  frame.set_first_dispatch(summary.first_dispatch);
  frame.set_dispatches(summary.dispatches);
  frame.set_records(summary.records);
  frame.set_finished(summary.finished);
}

void Write(const Gap& gap, pb::Finding* message) {
  Write(gap.first, message->mutable_gap()->mutable_first());
  message->mutable_gap()->set_count(gap.count);
}

void Write(const Coverage& coverage, pb::Finding* message) {
  message->mutable_coverage()->set_dispatches(coverage.dispatches);
  message->mutable_coverage()->set_invocations(coverage.invocations);
}

Divergence Read(const pb::Divergence& message) {
  Divergence divergence{Read(message.invocation()), kDifferenceNames.FromNumber(message.difference()),
                        message.index(), message.context()};
  for (const size_t side : {0, 1}) {
    for (const pb::LoggedRecord& record : side == 0 ? message.records_a() : message.records_b()) {
      divergence.records[side].push_back(
          {SiteId{record.site()}, {record.words().begin(), record.words().end()}});
    }
  }
  divergence.components.assign(message.components().begin(), message.components().end());
  return divergence;
}

void Write(const Divergence& divergence, pb::Finding* message) {
  pb::Divergence& first = *message->mutable_divergence();
  Write(divergence.invocation, first.mutable_invocation());
  first.set_difference(static_cast<uint32_t>(divergence.difference));
  first.set_index(divergence.index);
  first.set_context(divergence.context);
  for (const size_t side : {0, 1}) {
    for (const LoggedRecord& record : divergence.records[side]) {
      pb::LoggedRecord& added = side == 0 ? *first.add_records_a() : *first.add_records_b();
      added.set_site(static_cast<uint32_t>(record.site));
      WriteNumbers(record.words, added.mutable_words());
    }
  }
  WriteNumbers(divergence.components, first.mutable_components());
}

Comparison Read(const pb::Comparison& message) {
  return {message.dispatches(), message.differing_dispatches(), message.invocations(),
          ReadTriple(message.differing_invocations())};
}

void Write(const Comparison& comparison, pb::Finding* message) {
  pb::Comparison& totals = *message->mutable_comparison();
  totals.set_dispatches(comparison.dispatches);
  totals.set_differing_dispatches(comparison.differing_dispatches);
  totals.set_invocations(comparison.invocations);
  WriteNumbers(comparison.differing_invocations, totals.mutable_differing_invocations());
}

HeatMap Read(const pb::HeatMap& message) {
  HeatMap map{Read(message.subject()), kPlaneNames.FromNumber(message.plane()),
              message.row_length(),    message.left(),
              message.top(),           message.cell_side(),
              message.width()};
  for (const char state : message.states()) {
    map.states.push_back(std::min(static_cast<CellState>(state), CellState::kNan));
  }
  map.values.assign(message.values().begin(), message.values().end());
  if (message.has_frame()) map.frame = message.frame();
  map.draws = message.draws();
  if (map.width == 0 || map.states.empty() || map.states.size() % map.width != 0 ||
      map.values.size() != map.states.size()) {
    Fail("a heat map isn't a rectangle");
  }
  return map;
}

void Write(const HeatMap& map, pb::Finding* message) {
  pb::HeatMap& cells = *message->mutable_heat_map();
  Write(map.subject, cells.mutable_subject());
  cells.set_plane(static_cast<uint32_t>(map.plane));
  cells.set_row_length(map.row_length);
  cells.set_left(map.left);
  cells.set_top(map.top);
  cells.set_cell_side(map.cell_side);
  cells.set_width(map.width);
  cells.mutable_states()->assign(AsBytes(map.states));
  WriteNumbers(map.values, cells.mutable_values());
  if (map.frame) cells.set_frame(*map.frame);
  cells.set_draws(map.draws);
}

TimeSeries Read(const pb::TimeSeries& message) {
  TimeSeries series{message.first(), message.last(), message.step()};
  for (const pb::TimeBucket& bucket : message.buckets()) {
    series.buckets.push_back(
        {bucket.records(), bucket.nans(), bucket.infinities(), bucket.min(), bucket.max(), bucket.mean()});
  }
  if (series.step == 0 || series.buckets.empty() || series.buckets.size() > PlotQuestion::kMaxSide ||
      series.last / series.step - series.first / series.step != series.buckets.size() - 1) {
    Fail("a time series has buckets that don't cover its range");
  }
  return series;
}

void Write(const TimeSeries& series, pb::Finding* message) {
  pb::TimeSeries& written = *message->mutable_time_series();
  written.set_first(series.first);
  written.set_last(series.last);
  written.set_step(series.step);
  for (const TimeBucket& bucket : series.buckets) {
    pb::TimeBucket& added = *written.add_buckets();
    added.set_records(bucket.records);
    added.set_nans(bucket.nans);
    added.set_infinities(bucket.infinities);
    added.set_min(bucket.min);
    added.set_max(bucket.max);
    added.set_mean(bucket.mean);
  }
}

}  // namespace

Question FromProto(const pb::Analysis& message) {
  std::vector<FilterTerm> filter = EachFromProto(message.filter());
  const pb::Question& question = message.question();
  switch (question.body_case()) {
    case pb::Question::kStats:
      return {std::move(filter), StatsQuestion{kGroupingNames.FromNumber(question.stats().by())}};
    case pb::Question::kMissing:
      return {std::move(filter), MissingQuestion{}};
    case pb::Question::kFrames:
      return {std::move(filter), FramesQuestion{}};
    case pb::Question::kDiff:
      return {std::move(filter), Read(question.diff())};
    case pb::Question::kPlot:
      return {std::move(filter), Read(question.plot())};
    default:
      Fail("shaderlog {} doesn't know that question", SHADERLOG_VERSION);
  }
}

void ToProto(const Question& question, pb::Analysis* message) {
  EachToProto(question.filter, message->mutable_filter());
  std::visit([&](const auto& body) { Write(body, message->mutable_question()); }, question.body);
}

AnalysisResult FromProto(const pb::Finding& message) {
  switch (message.body_case()) {
    case pb::Finding::kDoubt:
      return Caveat{message.doubt()};
    case pb::Finding::kSiteSummary:
      return Read(message.site_summary());
    case pb::Finding::kFrameSummary:
      return Read(message.frame_summary());
    case pb::Finding::kGap:
      return Gap{Read(message.gap().first()), message.gap().count()};
    case pb::Finding::kCoverage:
      return Coverage{message.coverage().dispatches(), message.coverage().invocations()};
    case pb::Finding::kDivergence:
      return Read(message.divergence());
    case pb::Finding::kComparison:
      return Read(message.comparison());
    case pb::Finding::kHeatMap:
      return Read(message.heat_map());
    case pb::Finding::kTimeSeries:
      return Read(message.time_series());
    default:
      Fail("shaderlog {} doesn't know that result", SHADERLOG_VERSION);
  }
}

void ToProto(const AnalysisResult& result, pb::Finding* message) {
  std::visit([&](const auto& body) { Write(body, message); }, result);
}

}  // namespace shaderlog
