#include "lib/debugger/frame.h"

#include <algorithm>
#include <charconv>

namespace shaderlog::debugger {
namespace {

using spirv::Variable;

std::optional<Memory::Address> AddressAt(const Replay& replay, const spirv::Location& location,
                                         Moment moment) {
  const std::optional<PlaceId> place = replay.PlaceOf(location.id, moment);
  if (!place) return std::nullopt;
  Memory::Address address = replay.memory().AddressOf(*place);
  std::ranges::copy(location.path, std::back_inserter(address.path));
  return address;
}

// Returns the statement's last instruction of its own before that moment. What follows may have no line, or
// be the start of a callee.
Moment LastCodeBefore(const Replay& replay, size_t statement, Moment end) {
  const Moment begin = replay.statements()[statement].begin;
  Moment last = end - 1;
  while (last > begin &&
         (!replay.InstructionAt(last).is_code || replay.events()[last].call != replay.CallOf(statement)))
    --last;
  return last;
}

}  // namespace

Frame Frame::At(const Replay& replay, Moment moment) {
  if (moment >= replay.end()) return After(replay, replay.statements().size() - 1);
  const size_t statement = replay.StatementAt(moment);
  if (replay.InstructionAt(moment).is_code || moment <= replay.statements()[statement].begin)
    return {replay, moment, moment, false};
  return {replay, moment, LastCodeBefore(replay, statement, moment), true};
}

Frame Frame::After(const Replay& replay, size_t statement) {
  const Moment last = LastCodeBefore(replay, statement, replay.EndOf(statement));
  const bool is_call = replay.events()[last].is_call;

  return {replay, is_call ? last + 1 : replay.EndOf(statement), last, !is_call};
}

std::optional<Frame> Frame::Caller() const {
  if (call() == 0) return std::nullopt;
  return Frame(*replay_, now_, replay_->calls()[call()].entered, false);
}

std::vector<Frame> Frame::Stack() const {
  std::vector<Frame> stack{*this};
  while (const std::optional<Frame> caller = stack.back().Caller()) stack.push_back(*caller);
  return stack;
}

std::string Frame::FunctionName() const {
  return replay_->code().FunctionName(instruction(), replay_->FrameIndexOf(event_));
}

const std::vector<Variable>& Frame::scope() const {
  return replay_->code().InScope(instruction(), replay_->FrameIndexOf(event_), is_after_);
}

spirv::ProgramPoint Frame::point() const {
  return replay_->code().PointAt(instruction(), replay_->FrameIndexOf(event_), is_after_);
}

std::vector<Value> Frame::Parameters() const {
  std::vector<Value> parameters;
  for (const Variable& variable : scope()) {
    if (variable.kind == Variable::Kind::kParameter) parameters.push_back(ValueOf(variable));
  }
  // Compilers define parameters in their order.
  const spirv::Module& module = replay_->code().module();
  std::ranges::sort(parameters, {}, [&](const Value& parameter) {
    const Id id = std::max(parameter.variable().id, parameter.variable().debug_id);
    return id == 0 ? nullptr : module.Definition(id).words().data();
  });
  return parameters;
}

std::vector<Value> Frame::Variables() const {
  std::vector<Value> values = Parameters();
  for (const Variable& variable : scope()) {
    if (variable.kind != Variable::Kind::kParameter) values.push_back(ValueOf(variable));
  }
  return values;
}

std::optional<Value> Frame::Find(std::string_view name) const {
  const std::vector<Variable>& variables = scope();
  if (const auto found = std::ranges::find(variables, name, &Variable::name); found != variables.end())
    return ValueOf(*found);
  if (name.starts_with('%')) return FindResult(name);
  const std::optional<Variable> dropped = replay_->code().variables().FindDropped(name, point());
  if (!dropped || replay_->code().map().OutlineOf(file()).Find(name, line())->statement.first == line())
    return std::nullopt;
  return ValueOf(*dropped);
}

// A result is its latest value, even where the shader itself could no longer use it.
std::optional<Value> Frame::FindResult(std::string_view name) const {
  Id id = 0;
  const ShaderCode& code = replay_->code();
  if (std::from_chars(name.begin() + 1, name.end(), id).ptr != name.end()) return std::nullopt;
  const std::optional<spirv::Instruction> definition = code.module().FindDefinition(id);
  if (!definition || !spirv::ValueOf(code.module(), *definition)) return std::nullopt;
  if (IsPointer(code.module(), id)) return ValueOf(code.variables().OfId(id, point()));
  if (!code.Find(id) || replay_->DefinitionOf(id, now_))
    return Value::OfId(*replay_, std::string(name), id, now_);
  return Value(*replay_, {.name = std::string(name), .type = &code.TypeOf(id)},
               [](const Path&) { return Source{Source::Kind::kUnset}; });
}

Value Frame::ValueOf(const Variable& variable) const {
  const Replay& replay = *replay_;
  const auto locate = [&replay, variable, where = point(), now = now_](const Path& path) -> Source {
    const std::optional<spirv::Location> location = replay.code().variables().Locate(variable, path, where);
    if (!location) return {Source::Kind::kOptimizedOut};
    if (!location->is_in_memory) return SourceOfId(replay, location->id, location->path, now);
    const std::optional<Memory::Address> address = AddressAt(replay, *location, now);
    return address ? SourceInMemory(replay, *address, now) : Source();
  };
  std::optional<Memory::Address> address;
  if (variable.type->kind >= spirv::DataType::kArray) {
    const std::optional<spirv::Location> whole = replay.code().variables().Locate(variable, {}, point());
    if (whole && whole->is_in_memory) address = AddressAt(replay, *whole, now_);
  }
  return {replay, variable, locate, std::move(address)};
}

}  // namespace shaderlog::debugger
