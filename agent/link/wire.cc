#include "agent/link/wire.h"

#include <protozero/pbf_reader.hpp>
#include <protozero/pbf_writer.hpp>

#include "lib/ipc/framing.h"
#include "lib/record/batch_codec.h"

// Field numbers are those of proto/shaderlog.proto, and a test holds each message against the generated code.
namespace shaderlog::agent {
namespace {

using Reader = protozero::pbf_reader;
using Writer = protozero::pbf_writer;

constexpr auto kNested = protozero::pbf_wire_type::length_delimited;
constexpr auto kVarint = protozero::pbf_wire_type::varint;

enum Body : uint32_t { kDefinitions = 2, kCommands, kRecords, kTally, kNotice, kGoodbye, kFilterChange };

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
      nested.add_bytes(1, term.name);
      nested.add_bytes(2, term.value);
    });
  }
}

void WriteIdentity(Writer& out, const RunIdentity& identity) {
  out.add_bytes(1, identity.uuid);
  out.add_bytes(2, identity.launch);
  out.add_uint32(3, identity.pid);
  out.add_bytes(4, identity.program);
  out.add_bytes(5, identity.device);
  out.add_bytes(6, identity.driver);
  out.add_uint64(7, identity.started);
  WriteFilter(out, 8, identity.filter);
  out.add_bytes(9, identity.host);
  out.add_bytes(10, identity.relay_to);
}

void WriteShader(Writer& out, const Shader& shader) {
  out.add_uint32(1, static_cast<uint32_t>(shader.id));
  out.add_fixed64(2, shader.hash);
  out.add_uint32(3, static_cast<uint32_t>(shader.stage));
  out.add_bytes(4, shader.entry);
  out.add_bytes(5, shader.name);
  out.add_bytes(6, shader.compiler);
  out.add_uint32(7, shader.sites);
  out.add_bytes(8, shader.problem);
  out.add_uint32(9, shader.skipped);
  out.add_bytes(10, shader.skipped_why);
}

void WriteBlock(Writer& out, const BasicBlock& block) {
  out.add_uint32(1, block.label);
  out.add_uint32(2, block.function);
  out.add_bytes(3, block.function_name);
  for (const std::string& line : block.lines) out.add_bytes(4, line);
  for (const BasicBlock::Exit& exit : block.exits) {
    Nest(out, 5, [&](Writer& nested) {
      nested.add_uint32(1, exit.to);
      nested.add_bytes(2, exit.when);
    });
  }
  out.add_packed_uint32(6, block.calls.begin(), block.calls.end());
}

void WriteStep(Writer& out, const Step& step) {
  out.add_uint32(1, step.id);
  out.add_bytes(2, step.op);
  out.add_bytes(3, step.instruction);
  out.add_bytes(4, step.type);
  out.add_bytes(5, step.code);
  if (step.block) Nest(out, 6, [&](Writer& block) { WriteBlock(block, *step.block); });
}

void WriteEvent(Writer& out, const SharedAccessEvent& event) {
  out.add_uint32(1, static_cast<uint32_t>(event.kind));
  out.add_uint32(2, event.variable);
  out.add_bytes(3, event.name);
  out.add_uint32(4, event.scalars);
  out.add_uint32(5, event.scalars_in_element);
}

void WriteSite(Writer& out, const Site& site) {
  out.add_uint32(1, static_cast<uint32_t>(site.id));
  out.add_uint32(2, static_cast<uint32_t>(site.shader));
  out.add_uint32(3, site.key);
  out.add_uint32(4, static_cast<uint32_t>(site.level));
  out.add_bytes(5, site.source.file);
  out.add_uint32(6, site.source.line);
  out.add_bool(7, site.extra_ids.view);
  out.add_bool(8, site.extra_ids.sample);
  out.add_bool(9, site.extra_ids.tess_coord);
  out.add_bytes(10, site.format.text());
  for (const PrintfFormat::Argument& argument : site.format.arguments()) {
    Nest(out, 11, [&](Writer& type) {
      type.add_uint32(1, static_cast<uint32_t>(argument.type.kind));
      type.add_uint32(2, argument.type.bits);
      type.add_uint32(3, argument.type.components);
    });
  }
  switch (site.kind()) {
    case SiteKind::kMessage:
      break;
    case SiteKind::kFinding:
      out.add_uint32(12, static_cast<uint32_t>(*site.check()));
      break;
    case SiteKind::kStep:
      Nest(out, 13, [&](Writer& step) { WriteStep(step, *site.step()); });
      break;
    case SiteKind::kSharedAccess:
      Nest(out, 14, [&](Writer& event) { WriteEvent(event, *site.event()); });
      break;
    case SiteKind::kInvocationHeader:
      Nest(out, 14, [](Writer& event) { event.add_uint32(1, SharedAccessEvent::kInvocationHeaderNumber); });
      break;
  }
}

void WriteCounters(Writer& out, const RunCounters& counters) {
  out.add_uint64(1, counters.dispatches);
  out.add_uint64(2, counters.submits);
  out.add_uint64(3, counters.frames);
  out.add_packed_uint64(4, counters.unfinished_submits.begin(), counters.unfinished_submits.end());
  out.add_uint64(5, counters.lost_gpu);
  out.add_uint64(6, counters.lost_agent);
  out.add_bool(7, counters.uncounted_loss);
  out.add_uint64(8, counters.buffer_bytes);
  out.add_uint64(9, counters.needed_bytes);
  out.add_uint64(10, counters.lost_entries);
  out.add_uint64(11, counters.lost_text_bytes);
  out.add_uint64(12, counters.overflowed_submits.first);
  out.add_uint64(13, counters.overflowed_submits.last + 1);
  for (const auto& repeats : counters.repeats) {
    Nest(out, 14, [&](Writer& nested) {
      nested.add_uint32(1, static_cast<uint32_t>(repeats.first));
      nested.add_uint64(2, repeats.second);
    });
  }
}

// Calls `read` at the field with that number and wire type, if the message has it.
template <typename Read>
void ReadField(Reader message, uint32_t field, protozero::pbf_wire_type type, Read read) {
  if (message.next(field, type)) read(message);
}

FilterChange ReadFilterChange(Reader message) {
  FilterChange change;
  ReadField(message, 1, protozero::pbf_wire_type::fixed64,
            [&](Reader& number) { change.request = number.get_fixed64(); });
  ReadField(message, 4, kVarint,
            [&](Reader& number) { change.mode = static_cast<FilterChange::Mode>(number.get_uint32()); });
  while (message.next(5, kNested)) {
    const Reader fields = message.get_message();
    FilterTerm& term = change.filter.emplace_back();
    ReadField(fields, 1, kNested, [&](Reader& text) { term.name = text.get_bytes(); });
    ReadField(fields, 2, kNested, [&](Reader& text) { term.value = text.get_bytes(); });
  }
  return change;
}

}  // namespace

std::string EncodeHello(const RunIdentity& identity, const std::optional<Route>& route) {
  std::string message;
  Writer hello(message);
  hello.add_uint32(1, kProtocolVersion);
  hello.add_bytes(2, SHADERLOG_VERSION);
  Nest(hello, 3, [&](Writer& run) { WriteIdentity(run, identity); });
  if (route) {
    Nest(hello, 4, [&](Writer& nested) {
      nested.add_bytes(1, route->address);
      nested.add_bytes(2, route->token);
      nested.add_bytes(3, route->trusted);
    });
  }
  std::string frame;
  AppendFrameHeader(frame, message.size());
  return frame + message;
}

std::string EncodeBody(const DefinitionList& definitions) {
  return MessageWith(kDefinitions, [&](Writer& list) {
    for (const Shader& shader : definitions.shaders)
      Nest(list, 1, [&](Writer& out) { WriteShader(out, shader); });
    for (const Site& site : definitions.sites) Nest(list, 2, [&](Writer& out) { WriteSite(out, site); });
  });
}

std::string EncodeBody(const Batch& batch) {
  std::string bytes;
  Writer message(bytes);
  Nest(message, kRecords, [&](Writer&) { EncodeBatch(batch, bytes); });  // In place, which saves a copy.
  return bytes;
}

std::string EncodeBody(const RunCounters& counters) {
  return MessageWith(kTally, [&](Writer& out) { WriteCounters(out, counters); });
}

std::string EncodeBody(const Notice& notice) {
  return MessageWith(kNotice, [&](Writer& out) {
    out.add_bytes(1, notice.kind);
    out.add_bytes(2, notice.text);
  });
}

std::string EncodeBody(const FilterChange& change) {
  return MessageWith(kFilterChange, [&](Writer& out) {
    out.add_fixed64(1, change.request);
    out.add_uint64(2, change.submit);
    out.add_uint64(3, change.time);
    out.add_uint32(4, static_cast<uint32_t>(change.mode));
    WriteFilter(out, 5, change.filter);
  });
}

std::string EncodeGoodbye(RunState state, const RunCounters& counters) {
  return MessageWith(kGoodbye, [&](Writer& goodbye) {
    goodbye.add_uint32(1, static_cast<uint32_t>(state));
    Nest(goodbye, 2, [&](Writer& out) { WriteCounters(out, counters); });
  });
}

std::string EncodeSomeCommands(std::span<const Command>& commands) {
  std::string bytes;
  EncodeCommands(commands, bytes);
  return MessageWithBytes(kCommands, bytes);
}

std::string NumberedHeader(uint64_t sequence, size_t body_bytes) {
  std::string header;
  AppendFrameHeader(header, kNumberedHeaderBytes - kFrameHeaderBytes + body_bytes);
  Writer(header).add_fixed64(1, sequence);
  return header;
}

DaemonReply DecodeReply(std::string_view message) {
  const Reader fields(message.data(), message.size());
  DaemonReply reply;
  const auto read_committed = [&](Reader& number) { reply.committed = number.get_uint64(); };
  ReadField(fields, 1, kNested, [&](Reader& error) {
    reply.error.emplace();
    ReadField(error.get_message(), 1, kNested, [&](Reader& text) { reply.error = text.get_bytes(); });
  });
  ReadField(fields, 2, kNested, [&](Reader& welcome) {
    reply.is_welcome = true;
    ReadField(welcome.get_message(), 3, kVarint, read_committed);
  });
  ReadField(fields, 3, kVarint, read_committed);
  ReadField(fields, 30, kNested,
            [&](Reader& steer) { reply.filter_change = ReadFilterChange(steer.get_message()); });
  return reply;
}

}  // namespace shaderlog::agent
