#include "agent/link/wire.h"

#include <protozero/pbf_reader.hpp>
#include <protozero/pbf_writer.hpp>

#include "lib/ipc/framing.h"
#include "lib/record/batch_codec.h"
#include "lib/record/shared_access_event.h"

namespace shaderlog::agent {
namespace {

namespace fields {
#include "proto_fields.inc"  // From proto/shaderlog.proto, by cmake/proto_fields.cmake.
}  // namespace fields

using Reader = protozero::pbf_reader;
using Writer = protozero::pbf_writer;

constexpr auto kNested = protozero::pbf_wire_type::length_delimited;
constexpr auto kVarint = protozero::pbf_wire_type::varint;

// Adds a message as a field of another. `write` must write something.
template <typename Write>
void Nest(Writer& parent, uint32_t field, Write write) {
  Writer nested(parent, field);
  write(nested);
}

template <typename Write>
std::string MessageWith(uint32_t field, Write write) {
  std::string bytes;
  Writer message(bytes);
  Nest(message, field, write);
  return bytes;
}

std::string MessageWithBytes(uint32_t field, const std::string& value) {
  std::string bytes;
  Writer(bytes).add_bytes(field, value);
  return bytes;
}

void WriteFilter(Writer& out, uint32_t field, std::span<const FilterTerm> filter) {
  for (const FilterTerm& term : filter) {
    Nest(out, field, [&](Writer& nested) {
      nested.add_bytes(fields::FilterTerm::kName, term.name);
      nested.add_bytes(fields::FilterTerm::kValue, term.value);
    });
  }
}

void WriteIdentity(Writer& out, const RunIdentity& identity) {
  out.add_bytes(fields::RunIdentity::kUuid, identity.uuid);
  out.add_bytes(fields::RunIdentity::kLaunch, identity.launch);
  out.add_uint32(fields::RunIdentity::kPid, identity.pid);
  out.add_bytes(fields::RunIdentity::kProgram, identity.program);
  out.add_bytes(fields::RunIdentity::kDevice, identity.device);
  out.add_bytes(fields::RunIdentity::kDriver, identity.driver);
  out.add_uint64(fields::RunIdentity::kStarted, identity.started);
  WriteFilter(out, fields::RunIdentity::kFilter, identity.filter);
  out.add_bytes(fields::RunIdentity::kHost, identity.host);
  out.add_bytes(fields::RunIdentity::kRelayTo, identity.relay_to);
  out.add_uint32(fields::RunIdentity::kModules, static_cast<uint32_t>(identity.modules));
  if (identity.checks) out.add_bytes(fields::RunIdentity::kChecks, *identity.checks);
  out.add_uint64(fields::RunIdentity::kMaxFindings, identity.max_findings);
  out.add_bytes(fields::RunIdentity::kSuppressions, identity.suppressions);
}

void WriteShader(Writer& out, const Shader& shader) {
  out.add_uint32(fields::Shader::kId, static_cast<uint32_t>(shader.id));
  out.add_fixed64(fields::Shader::kHash, shader.hash);
  out.add_uint32(fields::Shader::kStage, static_cast<uint32_t>(shader.stage));
  out.add_bytes(fields::Shader::kEntry, shader.entry);
  out.add_bytes(fields::Shader::kName, shader.name);
  out.add_bytes(fields::Shader::kCompiler, shader.compiler);
  out.add_uint32(fields::Shader::kSites, shader.sites);
  out.add_bytes(fields::Shader::kProblem, shader.problem);
  out.add_uint32(fields::Shader::kSkipped, shader.skipped);
  out.add_bytes(fields::Shader::kSkippedWhy, shader.skipped_why);
}

void WriteBlock(Writer& out, const BasicBlock& block) {
  out.add_uint32(fields::BasicBlock::kLabel, block.label);
  out.add_uint32(fields::BasicBlock::kFunction, block.function);
  out.add_bytes(fields::BasicBlock::kFunctionName, block.function_name);
  for (const std::string& line : block.lines) out.add_bytes(fields::BasicBlock::kLines, line);
  for (const BasicBlock::Exit& exit : block.exits) {
    Nest(out, fields::BasicBlock::kExits, [&](Writer& nested) {
      nested.add_uint32(fields::BasicBlock::Exit::kTo, exit.to);
      nested.add_bytes(fields::BasicBlock::Exit::kWhen, exit.when);
    });
  }
  out.add_packed_uint32(fields::BasicBlock::kCalls, block.calls.begin(), block.calls.end());
}

void WriteStep(Writer& out, const Step& step) {
  out.add_uint32(fields::Step::kId, step.id);
  out.add_bytes(fields::Step::kOp, step.op);
  out.add_bytes(fields::Step::kInstruction, step.instruction);
  out.add_bytes(fields::Step::kType, step.type);
  out.add_bytes(fields::Step::kCode, step.code);
  if (step.block) Nest(out, fields::Step::kBlock, [&](Writer& block) { WriteBlock(block, *step.block); });
}

void WriteEvent(Writer& out, const SharedAccessEvent& event) {
  out.add_uint32(fields::Evidence::kKind, static_cast<uint32_t>(event.kind));
  out.add_uint32(fields::Evidence::kVariable, event.variable);
  out.add_bytes(fields::Evidence::kName, event.name);
  out.add_uint32(fields::Evidence::kScalars, event.scalars);
  out.add_uint32(fields::Evidence::kScalarsInElement, event.scalars_in_element);
}

void WriteSite(Writer& out, const Site& site) {
  out.add_uint32(fields::Site::kId, static_cast<uint32_t>(site.id));
  out.add_uint32(fields::Site::kShader, static_cast<uint32_t>(site.shader));
  out.add_uint32(fields::Site::kKey, site.key);
  out.add_uint32(fields::Site::kLevel, static_cast<uint32_t>(site.level));
  out.add_bytes(fields::Site::kFile, site.source.file);
  out.add_uint32(fields::Site::kLine, site.source.line);
  out.add_bool(fields::Site::kHasView, site.extra_ids.view);
  out.add_bool(fields::Site::kHasSample, site.extra_ids.sample);
  out.add_bool(fields::Site::kHasTessCoord, site.extra_ids.tess_coord);
  out.add_bool(fields::Site::kHasDepth, site.fragment.depth);
  out.add_bool(fields::Site::kHasPrimitive, site.fragment.primitive);
  out.add_bytes(fields::Site::kFormat, site.format.text());
  for (const ArgumentType value : site.ValueTypes()) {
    Nest(out, fields::Site::kArguments, [&](Writer& type) {
      type.add_uint32(fields::ArgumentType::kKind, static_cast<uint32_t>(value.kind));
      type.add_uint32(fields::ArgumentType::kBits, value.bits);
      type.add_uint32(fields::ArgumentType::kComponents, value.components);
    });
  }
  switch (site.kind()) {
    case SiteKind::kMessage:
      break;
    case SiteKind::kFinding:
      out.add_uint32(*site.check() <= kLastOriginalCheck ? fields::Site::kCheck : fields::Site::kLaterCheck,
                     static_cast<uint32_t>(*site.check()));
      break;
    case SiteKind::kStep:
      Nest(out, fields::Site::kStep, [&](Writer& step) { WriteStep(step, *site.step()); });
      break;
    case SiteKind::kSharedAccess:
      Nest(out, fields::Site::kEvidence, [&](Writer& event) { WriteEvent(event, *site.event()); });
      break;
    case SiteKind::kInvocationHeader:
      Nest(out, fields::Site::kEvidence, [](Writer& event) {
        event.add_uint32(fields::Evidence::kKind, SharedAccessEvent::kInvocationHeaderNumber);
      });
      break;
  }
}

template <typename Field>
void WriteRange(Writer& out, Field field, std::optional<Interval> range) {
  if (!range) return;
  const std::array ends{range->first, range->last};
  out.add_packed_uint64(field, ends.begin(), ends.end());
}

void WriteCounters(Writer& out, const RunCounters& counters) {
  out.add_uint64(fields::Tally::kDispatches, counters.dispatches);
  out.add_uint64(fields::Tally::kSubmits, counters.submits);
  out.add_uint64(fields::Tally::kFrames, counters.frames);
  out.add_packed_uint64(fields::Tally::kUnfinishedSubmits, counters.unfinished_submits.begin(),
                        counters.unfinished_submits.end());
  out.add_uint64(fields::Tally::kLostGpu, counters.lost_gpu);
  out.add_uint64(fields::Tally::kLostAgent, counters.lost_agent);
  out.add_bool(fields::Tally::kUncountedLoss, counters.uncounted_loss);
  out.add_uint64(fields::Tally::kBufferBytes, counters.buffer_bytes);
  out.add_uint64(fields::Tally::kNeededBytes, counters.needed_bytes);
  out.add_uint64(fields::Tally::kLostEntries, counters.lost_entries);
  out.add_uint64(fields::Tally::kLostTextBytes, counters.lost_text_bytes);
  out.add_uint64(fields::Tally::kOverflowedFrom, counters.overflowed_submits.first);
  out.add_uint64(fields::Tally::kOverflowedUntil, counters.overflowed_submits.last + 1);
  out.add_uint64(fields::Tally::kDrainedSubmits, counters.drained_submits);
  for (const auto& repeats : counters.repeats) {
    Nest(out, fields::Tally::kRepeats, [&](Writer& nested) {
      nested.add_uint32(fields::Repeats::kSite, static_cast<uint32_t>(repeats.first));
      nested.add_uint64(fields::Repeats::kCount, repeats.second.count);
      WriteRange(nested, fields::Repeats::kDispatches, repeats.second.dispatches);
      WriteRange(nested, fields::Repeats::kThreads, repeats.second.threads);
    });
  }
  out.add_packed_uint64(fields::Tally::kSuppressed, counters.suppressed.begin(), counters.suppressed.end());
}

void WriteProbeChange(Writer& out, const ProbeChange& change) {
  out.add_bool(fields::ProbeChange::kTrace, change.probes.trace);
  out.add_bytes(fields::ProbeChange::kChecks, change.probes.checks.Text());
  for (const std::string& text : change.probes.logpoints)
    out.add_bytes(fields::ProbeChange::kLogpoints, text);
  if (change.frame) out.add_uint64(fields::ProbeChange::kFrame, *change.frame);
  out.add_bytes(fields::ProbeChange::kProblem, change.problem);
  for (const std::string& remark : change.remarks) out.add_bytes(fields::ProbeChange::kRemarks, remark);
}

// Calls `read` at the field with that number and wire type, if the message has it.
template <typename Read>
void ReadField(Reader message, uint32_t field, protozero::pbf_wire_type type, Read read) {
  if (message.next(field, type)) read(message);
}

ProbeChange ReadProbeChange(Reader message) {
  ProbeChange change;
  const auto read_flag = [&](uint32_t field, bool& flag) {
    ReadField(message, field, kVarint, [&](Reader& number) { flag = number.get_bool(); });
  };
  read_flag(fields::ProbeChange::kTrace, change.probes.trace);
  read_flag(fields::ProbeChange::kClears, change.clears);
  read_flag(fields::ProbeChange::kKeepsFilter, change.keeps_filter);
  read_flag(fields::ProbeChange::kRecreatesSwapchain, change.recreates_swapchain);
  ReadField(message, fields::ProbeChange::kChecks, kNested, [&](Reader& text) {
    try {
      change.probes.checks.Add(text.get_bytes());
    } catch (const UsageError&) {
      change.problem = fmt::format("shaderlog {} has no such check", SHADERLOG_VERSION);
    }
  });
  while (message.next(fields::ProbeChange::kLogpoints, kNested))
    change.probes.logpoints.push_back(message.get_bytes());
  return change;
}

FilterChange ReadFilterChange(Reader message) {
  FilterChange change;
  ReadField(message, fields::FilterChange::kProbes, kNested,
            [&](Reader& probes) { change.probes = ReadProbeChange(probes.get_message()); });
  ReadField(message, fields::FilterChange::kRequest, protozero::pbf_wire_type::fixed64,
            [&](Reader& number) { change.request = number.get_fixed64(); });
  ReadField(message, fields::FilterChange::kMode, kVarint,
            [&](Reader& number) { change.mode = static_cast<FilterChange::Mode>(number.get_uint32()); });
  while (message.next(fields::FilterChange::kFilter, kNested)) {
    const Reader reader = message.get_message();
    FilterTerm& term = change.filter.emplace_back();
    ReadField(reader, fields::FilterTerm::kName, kNested,
              [&](Reader& text) { term.name = text.get_bytes(); });
    ReadField(reader, fields::FilterTerm::kValue, kNested,
              [&](Reader& text) { term.value = text.get_bytes(); });
  }
  return change;
}

}  // namespace

std::string EncodeHello(const RunIdentity& identity, const std::optional<Route>& route) {
  std::string message;
  Writer hello(message);
  hello.add_uint32(fields::Hello::kProtocol, kProtocolVersion);
  hello.add_bytes(fields::Hello::kSoftware, SHADERLOG_VERSION);
  Nest(hello, fields::Hello::kRun, [&](Writer& run) { WriteIdentity(run, identity); });
  hello.add_bool(fields::Hello::kCanDecline, true);
  hello.add_bool(fields::Hello::kReconnects, true);
  hello.add_bool(fields::Hello::kTakesProbes, true);
  if (route) {
    Nest(hello, fields::Hello::kRoute, [&](Writer& nested) {
      nested.add_bytes(fields::Route::kAddress, route->address);
      nested.add_bytes(fields::Route::kToken, route->token);
      nested.add_bytes(fields::Route::kTrusted, route->trusted);
    });
  }
  std::string frame;
  AppendFrameHeader(frame, message.size());
  return frame + message;
}

std::string EncodeBody(const DefinitionList& definitions) {
  return MessageWith(fields::AgentMessage::kDefinitions, [&](Writer& list) {
    for (const Shader& shader : definitions.shaders)
      Nest(list, fields::Definitions::kShaders, [&](Writer& out) { WriteShader(out, shader); });
    for (const Site& site : definitions.sites)
      Nest(list, fields::Definitions::kSites, [&](Writer& out) { WriteSite(out, site); });
  });
}

std::string EncodeBody(const Batch& batch) {
  std::string bytes;
  Writer message(bytes);
  Nest(message, fields::AgentMessage::kRecords,
       [&](Writer&) { EncodeBatch(batch, bytes); });  // In place, which saves a copy.
  return bytes;
}

std::string EncodeBody(const RunCounters& counters) {
  return MessageWith(fields::AgentMessage::kTally, [&](Writer& out) { WriteCounters(out, counters); });
}

std::string EncodeBody(const Notice& notice) {
  return MessageWith(fields::AgentMessage::kNotice, [&](Writer& out) {
    out.add_bytes(fields::Notice::kKind, notice.kind);
    out.add_bytes(fields::Notice::kText, notice.text);
  });
}

std::string EncodeBody(const FilterChange& change) {
  return MessageWith(fields::AgentMessage::kFilterChange, [&](Writer& out) {
    out.add_fixed64(fields::FilterChange::kRequest, change.request);
    out.add_uint64(fields::FilterChange::kSubmit, change.submit);
    out.add_uint64(fields::FilterChange::kTime, change.time);
    out.add_uint32(fields::FilterChange::kMode, static_cast<uint32_t>(change.mode));
    WriteFilter(out, fields::FilterChange::kFilter, change.filter);
    if (change.probes)
      Nest(out, fields::FilterChange::kProbes,
           [&](Writer& nested) { WriteProbeChange(nested, *change.probes); });
  });
}

std::string EncodeWorking(uint64_t request) {
  std::string bytes;
  Writer(bytes).add_fixed64(fields::AgentMessage::kWorking, request);
  return bytes;
}

std::string EncodeModule(uint64_t hash, std::string_view code) {
  return MessageWith(fields::AgentMessage::kDefinitions, [&](Writer& list) {
    Nest(list, fields::Definitions::kModules, [&](Writer& out) {
      out.add_fixed64(fields::Module::kHash, hash);
      out.add_bytes(fields::Module::kCode, code.data(), code.size());
    });
  });
}

std::string EncodeDeclined(uint64_t request, std::string_view reason) {
  return MessageWith(fields::AgentMessage::kDeclined, [&](Writer& out) {
    out.add_fixed64(fields::Declined::kRequest, request);
    out.add_bytes(fields::Declined::kReason, reason.data(), reason.size());
  });
}

std::string EncodeGoodbye(RunState state, const RunCounters& counters) {
  return MessageWith(fields::AgentMessage::kGoodbye, [&](Writer& goodbye) {
    goodbye.add_uint32(fields::Goodbye::kState, static_cast<uint32_t>(state));
    Nest(goodbye, fields::Goodbye::kTally, [&](Writer& out) { WriteCounters(out, counters); });
  });
}

std::string EncodeSomeCommands(std::span<const Command>& commands) {
  std::string bytes;
  EncodeCommands(commands, bytes);
  return MessageWithBytes(fields::AgentMessage::kCommands, bytes);
}

std::string NumberedHeader(uint64_t sequence, size_t body_bytes) {
  std::string header;
  AppendFrameHeader(header, kNumberedHeaderBytes - kFrameHeaderBytes + body_bytes);
  Writer(header).add_fixed64(fields::AgentMessage::kSequence, sequence);
  return header;
}

std::string EncodeRecordsInOutbox(uint64_t sequence, size_t offset, size_t size) {
  const std::string body = MessageWith(fields::AgentMessage::kRecordsInOutbox, [&](Writer& out) {
    out.add_uint32(fields::OutboxPlace::kOffset, static_cast<uint32_t>(offset));
    out.add_uint32(fields::OutboxPlace::kSize, static_cast<uint32_t>(size));
  });
  return NumberedHeader(sequence, body.size()) + body;
}

DaemonReply DecodeReply(std::string_view message) {
  const Reader reader(message.data(), message.size());
  DaemonReply reply;
  const auto read_committed = [&](Reader& number) { reply.committed = number.get_uint64(); };
  ReadField(reader, fields::Reply::kError, kNested, [&](Reader& error) {
    reply.error.emplace();
    ReadField(error.get_message(), fields::Error::kText, kNested,
              [&](Reader& text) { reply.error = text.get_bytes(); });
  });
  ReadField(reader, fields::Reply::kWelcome, kNested, [&](Reader& welcome) {
    reply.is_welcome = true;
    const Reader contents = welcome.get_message();
    ReadField(contents, fields::Welcome::kCommitted, kVarint, read_committed);
    ReadField(contents, fields::Welcome::kReadsOutbox, kVarint,
              [&](Reader& flag) { reply.reads_outbox = flag.get_bool(); });
  });
  ReadField(reader, fields::Reply::kCommitted, kVarint, read_committed);
  ReadField(reader, fields::Reply::kSteer, kNested,
            [&](Reader& change) { reply.filter_change = ReadFilterChange(change.get_message()); });
  ReadField(reader, fields::Reply::kRequest, protozero::pbf_wire_type::fixed64,
            [&](Reader& number) { reply.request = number.get_fixed64(); });
  return reply;
}

}  // namespace shaderlog::agent
