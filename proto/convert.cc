#include "proto/convert.h"

#include "lib/filter/suppressions.h"
#include "lib/record/limits.h"
#include "lib/record/shared_access_event.h"
#include "shaderlog.pb.h"

namespace shaderlog {
namespace {

std::string Text(const std::string& text) {
  CheckText(text);
  return text;
}

void CheckCount(std::string_view what, int count, size_t limit) {
  if (static_cast<size_t>(count) > limit) Fail("{} {} are over the limit of {}", count, what, limit);
}

uint8_t Saturated(uint32_t number) { return static_cast<uint8_t>(std::min(number, 255U)); }

ProbeChange ProbeChangeFromProto(const pb::ProbeChange& message) {
  ProbeChange change{.clears = message.clears(),
                     .keeps_filter = message.keeps_filter(),
                     .recreates_swapchain = message.recreates_swapchain(),
                     .problem = message.problem(),
                     .remarks = {message.remarks().begin(), message.remarks().end()}};
  change.probes.trace = message.trace();
  if (!message.checks().empty()) change.probes.checks.Add(message.checks());
  change.probes.logpoints = {message.logpoints().begin(), message.logpoints().end()};
  if (message.has_frame()) change.frame = message.frame();
  return change;
}

void ProbeChangeToProto(const ProbeChange& change, pb::ProbeChange* message) {
  message->set_trace(change.probes.trace);
  message->set_checks(change.probes.checks.Text());
  for (const std::string& logpoint : change.probes.logpoints) message->add_logpoints(logpoint);
  message->set_clears(change.clears);
  message->set_keeps_filter(change.keeps_filter);
  message->set_recreates_swapchain(change.recreates_swapchain);
  if (change.frame) message->set_frame(*change.frame);
  message->set_problem(change.problem);
  for (const std::string& remark : change.remarks) message->add_remarks(remark);
}

Shader ShaderFromProto(const pb::Shader& message) {
  return {ShaderId{message.id()}, message.hash(),    kStageNames.FromNumber(message.stage()),
          message.entry(),        message.name(),    message.compiler(),
          message.sites(),        message.problem(), message.skipped(),
          message.skipped_why()};
}

BasicBlock BlockFromProto(const pb::BasicBlock& message) {
  BasicBlock block{.label = message.label(),
                   .function = message.function(),
                   .function_name = message.function_name(),
                   .lines = {message.lines().begin(), message.lines().end()},
                   .calls = {message.calls().begin(), message.calls().end()}};
  for (const pb::BasicBlock::Exit& exit : message.exits()) block.exits.push_back({exit.to(), exit.when()});
  return block;
}

Step StepFromProto(const pb::Step& message) {
  Step step{message.id(), message.op(), message.instruction(), message.type(), message.code()};
  if (message.has_block()) step.block = BlockFromProto(message.block());
  return step;
}

SharedAccessEvent EventFromProto(const pb::Evidence& message) {
  return {SharedAccessEvent::kKindNames.FromNumber(message.kind()), message.variable(), message.name(),
          message.scalars(), message.scalars_in_element()};
}

std::optional<Interval> RangeFromProto(const google::protobuf::RepeatedField<uint64_t>& ends) {
  return ends.size() == 2 ? std::optional(Interval{ends[0], ends[1]}) : std::nullopt;
}

void RangeToProto(std::optional<Interval> range, google::protobuf::RepeatedField<uint64_t>* ends) {
  if (!range) return;
  ends->Add(range->first);
  ends->Add(range->last);
}

Site::Detail DetailFromProto(const pb::Site& message) {
  if (message.has_check()) return kCheckNames.FromNumber(message.check());
  if (message.has_later_check() && message.later_check() < kCheckNames.names.size())
    return kCheckNames.FromNumber(message.later_check());
  if (message.has_step()) return std::make_shared<const Step>(StepFromProto(message.step()));
  if (!message.has_evidence()) return Site::Message{};
  if (message.evidence().kind() == SharedAccessEvent::kInvocationHeaderNumber)
    return Site::InvocationHeader{};
  return std::make_shared<const SharedAccessEvent>(EventFromProto(message.evidence()));
}

Site SiteFromProto(const pb::Site& message) {
  CheckCount("arguments", message.arguments_size(), kMaxRecordWords);
  std::vector<ArgumentType> types;
  for (const pb::ArgumentType& argument : message.arguments()) {
    const ArgumentType& type =
        types.emplace_back(ArgumentType{kScalarKindNames.FromNumber(argument.kind()),
                                        Saturated(argument.bits()), Saturated(argument.components())});
    if (!type.IsValid()) Fail("no type has {} components of {} bits", argument.components(), argument.bits());
  }
  const FragmentFields fragment{message.has_depth(), message.has_primitive()};
  if (types.size() < fragment.words()) Fail("a site lacks the types of its fragment fields");
  types.resize(types.size() - fragment.words());
  return {SiteId{message.id()},
          ShaderId{message.shader()},
          message.key(),
          kLevelNames.FromNumber(message.level()),
          {message.file(), message.line()},
          {message.has_view(), message.has_sample(), message.has_tess_coord()},
          PrintfFormat(Text(message.format()), types),
          DetailFromProto(message),
          fragment};
}

void BlockToProto(const BasicBlock& block, pb::BasicBlock* message) {
  message->set_label(block.label);
  message->set_function(block.function);
  message->set_function_name(block.function_name);
  message->mutable_lines()->Assign(block.lines.begin(), block.lines.end());
  message->mutable_calls()->Assign(block.calls.begin(), block.calls.end());
  for (const BasicBlock::Exit& exit : block.exits) {
    pb::BasicBlock::Exit* added = message->add_exits();
    added->set_to(exit.to);
    added->set_when(exit.when);
  }
}

void StepToProto(const Step& step, pb::Step* message) {
  message->set_id(step.id);
  message->set_op(step.op);
  message->set_instruction(step.instruction);
  message->set_type(step.type);
  message->set_code(step.code);
  if (step.block) BlockToProto(*step.block, message->mutable_block());
}

void EventToProto(const SharedAccessEvent& event, pb::Evidence* message) {
  message->set_kind(static_cast<uint32_t>(event.kind));
  message->set_variable(event.variable);
  message->set_name(event.name);
  message->set_scalars(event.scalars);
  message->set_scalars_in_element(event.scalars_in_element);
}

void ShaderToProto(const Shader& shader, pb::Shader* message) {
  message->set_id(static_cast<uint32_t>(shader.id));
  message->set_hash(shader.hash);
  message->set_stage(static_cast<uint32_t>(shader.stage));
  message->set_entry(shader.entry);
  message->set_name(shader.name);
  message->set_compiler(shader.compiler);
  message->set_sites(shader.sites);
  message->set_problem(shader.problem);
  message->set_skipped(shader.skipped);
  message->set_skipped_why(shader.skipped_why);
}

void SiteToProto(const Site& site, pb::Site* message) {
  message->set_id(static_cast<uint32_t>(site.id));
  message->set_shader(static_cast<uint32_t>(site.shader));
  message->set_key(site.key);
  message->set_level(static_cast<uint32_t>(site.level));
  message->set_file(site.source.file);
  message->set_line(site.source.line);
  message->set_has_view(site.extra_ids.view);
  message->set_has_sample(site.extra_ids.sample);
  message->set_has_tess_coord(site.extra_ids.tess_coord);
  message->set_has_depth(site.fragment.depth);
  message->set_has_primitive(site.fragment.primitive);
  message->set_format(site.format.text());
  for (const ArgumentType value : site.ValueTypes()) {
    pb::ArgumentType* type = message->add_arguments();
    type->set_kind(static_cast<uint32_t>(value.kind));
    type->set_bits(value.bits);
    type->set_components(value.components);
  }
  switch (site.kind()) {
    case SiteKind::kMessage:
      break;
    case SiteKind::kFinding:
      if (*site.check() <= kLastOriginalCheck) {
        message->set_check(static_cast<uint32_t>(*site.check()));
      } else {
        message->set_later_check(static_cast<uint32_t>(*site.check()));
      }
      break;
    case SiteKind::kStep:
      StepToProto(*site.step(), message->mutable_step());
      break;
    case SiteKind::kSharedAccess:
      EventToProto(*site.event(), message->mutable_evidence());
      break;
    case SiteKind::kInvocationHeader:
      message->mutable_evidence()->set_kind(SharedAccessEvent::kInvocationHeaderNumber);
      break;
  }
}

}  // namespace

DefinitionList FromProto(const pb::Definitions& message) {
  DefinitionList list;
  for (const pb::Shader& shader : message.shaders()) list.shaders.push_back(ShaderFromProto(shader));
  for (const pb::Site& site : message.sites()) list.sites.push_back(SiteFromProto(site));
  return list;
}

void ToProto(const DefinitionList& definitions, pb::Definitions* message) {
  for (const Shader& shader : definitions.shaders) ShaderToProto(shader, message->add_shaders());
  for (const Site& site : definitions.sites) SiteToProto(site, message->add_sites());
}

Route FromProto(const pb::Route& message) { return {message.address(), message.token(), message.trusted()}; }

void ToProto(const Route& route, pb::Route* message) {
  message->set_address(route.address);
  message->set_token(route.token);
  message->set_trusted(route.trusted);
}

FilterTerm FromProto(const pb::FilterTerm& message) { return {message.name(), message.value()}; }

void ToProto(const FilterTerm& term, pb::FilterTerm* message) {
  message->set_name(term.name);
  message->set_value(term.value);
}

FilterChange FromProto(const pb::FilterChange& message) {
  if (message.mode() > static_cast<uint32_t>(FilterChange::Mode::kForgotten))
    Fail("a change of filter has the unknown mode {}", message.mode());
  FilterChange change{message.request(), message.submit(), message.time(),
                      static_cast<FilterChange::Mode>(message.mode()), EachFromProto(message.filter())};
  if (message.has_probes()) change.probes = ProbeChangeFromProto(message.probes());
  if (change.bytes() > FilterChange::kMaxBytes)
    Fail<UsageError>("a capture filter is over the limit of {} bytes", FilterChange::kMaxBytes);
  return change;
}

void ToProto(const FilterChange& change, pb::FilterChange* message) {
  message->set_request(change.request);
  message->set_submit(change.submit);
  message->set_time(change.time);
  message->set_mode(static_cast<uint32_t>(change.mode));
  EachToProto(change.filter, message->mutable_filter());
  if (change.probes) ProbeChangeToProto(*change.probes, message->mutable_probes());
}

Notice FromProto(const pb::Notice& message) { return {Text(message.kind()), Text(message.text())}; }

void ToProto(const Notice& notice, pb::Notice* message) {
  message->set_kind(notice.kind);
  message->set_text(notice.text);
}

RunIdentity FromProto(const pb::RunIdentity& message) {
  if (message.suppressions().size() > kMaxSuppressionBytes)
    Fail("a run has over {} bytes of suppressions", kMaxSuppressionBytes);
  return {Text(message.uuid()),
          Text(message.launch()),
          message.pid(),
          Text(message.program()),
          Text(message.device()),
          Text(message.driver()),
          message.started(),
          EachFromProto(message.filter()),
          Text(message.host()),
          Text(message.relay_to()),
          kModulePolicyNames.FromNumber(message.modules()),
          message.has_checks() ? std::optional(Text(message.checks())) : std::nullopt,
          message.max_findings() == 0 ? kDefaultMaxFindings : message.max_findings(),
          message.suppressions()};
}

void ToProto(const RunIdentity& identity, pb::RunIdentity* message) {
  message->set_uuid(identity.uuid);
  message->set_launch(identity.launch);
  message->set_pid(identity.pid);
  message->set_program(identity.program);
  message->set_device(identity.device);
  message->set_driver(identity.driver);
  message->set_started(identity.started);
  EachToProto(identity.filter, message->mutable_filter());
  message->set_host(identity.host);
  message->set_relay_to(identity.relay_to);
  message->set_modules(static_cast<uint32_t>(identity.modules));
  if (identity.checks) message->set_checks(*identity.checks);
  message->set_max_findings(identity.max_findings);
  message->set_suppressions(identity.suppressions);
}

RunCounters FromProto(const pb::Tally& message) {
  CheckCount("unfinished submits", message.unfinished_submits_size(), RunCounters::kMaxUnfinished);
  CheckCount("sites with repeats", message.repeats_size(), kMaxSites);
  CheckCount("suppressions", message.suppressed_size(), kMaxSuppressionBytes);
  std::map<SiteId, FindingCount> repeats;
  for (const pb::Repeats& counted : message.repeats())
    repeats[SiteId{counted.site()}] = {counted.count(), RangeFromProto(counted.dispatches()),
                                       RangeFromProto(counted.threads())};
  return {message.dispatches(),
          message.submits(),
          message.frames(),
          {message.unfinished_submits().begin(), message.unfinished_submits().end()},
          message.lost_gpu(),
          message.lost_agent(),
          message.uncounted_loss(),
          message.buffer_bytes(),
          message.needed_bytes(),
          message.lost_entries(),
          message.lost_text_bytes(),
          {message.overflowed_from(), message.overflowed_until() - 1},
          std::move(repeats),
          message.drained_submits(),
          {message.suppressed().begin(), message.suppressed().end()}};
}

void ToProto(const RunCounters& counters, pb::Tally* message) {
  message->set_dispatches(counters.dispatches);
  message->set_submits(counters.submits);
  message->set_frames(counters.frames);
  message->mutable_unfinished_submits()->Assign(counters.unfinished_submits.begin(),
                                                counters.unfinished_submits.end());
  message->set_lost_gpu(counters.lost_gpu);
  message->set_lost_agent(counters.lost_agent);
  message->set_uncounted_loss(counters.uncounted_loss);
  message->set_buffer_bytes(counters.buffer_bytes);
  message->set_needed_bytes(counters.needed_bytes);
  message->set_lost_entries(counters.lost_entries);
  message->set_lost_text_bytes(counters.lost_text_bytes);
  message->set_overflowed_from(counters.overflowed_submits.first);
  message->set_overflowed_until(counters.overflowed_submits.last + 1);
  message->set_drained_submits(counters.drained_submits);
  for (const auto& [site, count] : counters.repeats) {
    pb::Repeats* repeats = message->add_repeats();
    repeats->set_site(static_cast<uint32_t>(site));
    repeats->set_count(count.count);
    RangeToProto(count.dispatches, repeats->mutable_dispatches());
    RangeToProto(count.threads, repeats->mutable_threads());
  }
  message->mutable_suppressed()->Assign(counters.suppressed.begin(), counters.suppressed.end());
}

Run FromProto(const pb::Run& message) {
  return {RunId{message.id()},
          FromProto(message.identity()),
          kRunStateNames.FromNumber(message.state()),
          FromProto(message.tally()),
          message.has_final_tally(),
          message.records(),
          message.evicted(),
          message.lost_daemon(),
          EachFromProto(message.notices()),
          EachFromProto(message.filter_changes()),
          message.signal()};
}

void ToProto(const Run& run, pb::Run* message) {
  message->set_id(static_cast<uint64_t>(run.id));
  ToProto(run.identity, message->mutable_identity());
  message->set_state(static_cast<uint32_t>(run.state));
  ToProto(run.counters, message->mutable_tally());
  message->set_has_final_tally(run.has_final_counters);
  message->set_records(run.records);
  message->set_evicted(run.evicted);
  message->set_lost_daemon(run.lost_daemon);
  EachToProto(run.notices, message->mutable_notices());
  EachToProto(run.filter_changes, message->mutable_filter_changes());
  message->set_signal(run.signal);
}

}  // namespace shaderlog
