#include "lib/debugger/replayer.h"

#include <algorithm>

#include "lib/debugger/data_flow.h"
#include "lib/spirv/buffer_accesses.h"
#include "lib/spirv/editor.h"

namespace shaderlog::debugger {
namespace {

using Block = spirv::ControlFlow::Block;

constexpr size_t kMaxCallDepth = 1024;  // Only a malformed module recurses.

const Block& BlockOf(const CodeInstruction& code) {
  const spirv::ControlFlow& flow = code.function->flow;
  return flow.blocks()[flow.BlockOf(code.at)];
}

Memory::Sharing SharingOf(const ShaderCode& code, Id pointer) {
  using enum Memory::Sharing;
  const spirv::Instruction definition = code.module().Definition(pointer);
  switch (code.module().TypeOf(pointer)[1]) {
    case spv::StorageClassFunction:
    case spv::StorageClassPrivate:
      return kPrivate;
    case spv::StorageClassOutput:
      return code.shader().stage == Stage::kTessControl || code.shader().stage == Stage::kMesh ? kShared
                                                                                               : kPrivate;
    case spv::StorageClassInput:
    case spv::StorageClassUniformConstant:
    case spv::StorageClassPushConstant:
      return kReadOnly;
    case spv::StorageClassUniform:
      return definition.op() == spv::OpVariable && !IsStorageBuffer(code.module(), definition) ? kReadOnly
                                                                                               : kShared;
    case spv::StorageClassWorkgroup:
      return kWorkgroup;
    default:
      return kShared;
  }
}

Id IncomingValue(spirv::Instruction phi, Id previous_block) {
  for (size_t at = 2; at + 1 < phi.operand_count(); at += 2) {
    if (phi[at + 1] == previous_block) return phi[at];
  }
  return 0;
}

}  // namespace

Replayer::Replayer(Replay& replay) : replay_(replay), code_(replay.code_), trace_(replay.trace_) {}

void Replayer::Run() {
  replay_.calls_.emplace_back();
  replay_.rounds_.emplace_back();
  replay_.events_.reserve(trace_.steps.size() + trace_.steps.size() / 2);
  stack_.emplace_back();
  for (const spirv::Variable& global : code_.variables().globals()) {
    if (global.kind != spirv::Variable::Kind::kConstant) PointerOf(global.id);
  }
  bool goes_on = EnterFunction(code_.variables().entry_function().id(), {});
  // Older agents recorded no constants.
  for (CodeIndex constant = code_.first_constant(); goes_on && constant < code_.instructions().size();
       ++constant)
    goes_on = code_[constant].site == nullptr || AddEvent(constant);
  while (goes_on) {
    ++next_instruction_;
    goes_on = Execute(next_instruction_);
  }
  for (const Activation& open : stack_) replay_.calls_[open.call].end = now();
}

bool Replayer::Execute(CodeIndex index) {
  const CodeInstruction& code = code_[index];
  if (!code.has_effect) return true;
  // A call has its record once it has returned.
  const ShaderCode::StepSite* step = NextStep();
  if (code.site != nullptr && code.op() != spv::OpFunctionCall &&
      (step == nullptr || step->instruction != index))
    return false;
  if (code.is_code) {
    FollowInlining(index);
    FollowStatement(code.frames.front().statement);
  }
  if (code.is_printf) PlacePrintf(code);

  if (code.op() == spv::OpFunctionCall) {
    AddCallEvent(index);
    BeginCall(0);
    return stack_.size() < kMaxCallDepth && EnterFunction(code.instruction[2], code.instruction.From(3));
  }
  if (!AddEvent(index, code.op() == spv::OpPhi ? IncomingValue(code.instruction, previous_block_) : 0))
    return false;
  if (spirv::EndsInvocation(code.op())) {
    replay_.ending_ = Replay::Ending::kDiscarded;
    return false;
  }
  if (code.op() == spv::OpReturn || code.op() == spv::OpReturnValue) return Return(index);
  return code.at != BlockOf(code).terminator || Branch(index);
}

const ShaderCode::StepSite* Replayer::NextStep() const {
  return next_step_ < trace_.steps.size() ? code_.StepOf(trace_.steps[next_step_]) : nullptr;
}

bool Replayer::EnterFunction(Id function, std::span<const Id> arguments) {
  const std::optional<CodeIndex> start = code_.Find(function);
  const ShaderCode::StepSite* step = NextStep();
  if (!start || step == nullptr) return false;
  const auto label = static_cast<CodeIndex>(*start + code_[*start].function->flow.blocks().front().label);
  if (step->instruction != label || !EnterBlock(0)) return false;
  for (CodeIndex parameter = *start + 1; parameter < label && !arguments.empty(); ++parameter) {
    if (code_[parameter].op() != spv::OpFunctionParameter) continue;
    if (!AddEvent(parameter, arguments.front())) return false;
    arguments = arguments.subspan(1);
  }
  return true;
}

// The next step must be a label. Its record names the block before it, so a gap in the trace shows.
bool Replayer::EnterBlock(Id previous) {
  const ShaderCode::StepSite& step = *NextStep();
  if (step.words == 0 || trace_.words[replay_.words_used_] != previous) return false;
  previous_block_ = previous;
  block_ = code_[step.instruction].instruction[0];
  next_instruction_ = step.instruction;
  FollowLoops(step.instruction);
  return AddEvent(step.instruction);
}

bool Replayer::Branch(CodeIndex terminator) {
  const CodeInstruction& code = code_[terminator];
  const ShaderCode::StepSite* step = NextStep();
  const auto is_next = [&](size_t successor) {
    return step->instruction == terminator - code.at + code.function->flow.blocks()[successor].label;
  };
  return step != nullptr && std::ranges::any_of(BlockOf(code).successors, is_next) && EnterBlock(block_);
}

bool Replayer::Return(CodeIndex terminator) {
  while (replay_.calls_[stack_.back().call].inlined_at != 0) EndCall();
  if (stack_.size() == 1) {
    replay_.ending_ = Replay::Ending::kReturned;
    return false;
  }
  next_instruction_ = replay_.events_[replay_.calls_[stack_.back().call].entered].instruction;
  const CodeInstruction& call = code_[next_instruction_];
  const ShaderCode::StepSite* step = NextStep();
  if (call.site != nullptr && (step == nullptr || step->instruction != next_instruction_)) return false;
  round_ = stack_.back().outer_round;
  starts_round_ = false;
  EndCall();
  block_ = call.function->instructions[BlockOf(call).label][0];
  if (call.is_code) replay_.statements_.push_back({now(), true});
  const CodeInstruction& exit = code_[terminator];
  return AddEvent(next_instruction_, exit.op() == spv::OpReturnValue ? exit.instruction[0] : 0);
}

bool Replayer::AddEvent(CodeIndex index, Id passed_on) {
  const CodeInstruction& code = code_[index];
  Event event{index, static_cast<uint32_t>(replay_.words_used_), passed_on, stack_.back().call, round_};
  const ShaderCode::StepSite* step = code.site != nullptr ? NextStep() : nullptr;
  if (code.site != nullptr && (step == nullptr || step->instruction != index || step->continues ||
                               step->words != code.site->format.words()))
    return false;
  // This reads the values of indices, so it comes before the event's words are taken.
  if (code.is_pointer) event.link = pointers_[code.result] = ComputePointer(code, passed_on);
  while (step != nullptr) {
    replay_.words_used_ += step->words;
    ++next_step_;
    step = NextStep();
    if (step != nullptr && !step->continues) break;
  }
  replay_.executions_[index].push_back(now());
  replay_.events_.push_back(event);
  AddAccesses(code);
  return true;
}

void Replayer::AddCallEvent(CodeIndex index) {
  replay_.executions_[index].push_back(now());
  replay_.events_.push_back(
      {index, static_cast<uint32_t>(replay_.words_used_), 0, stack_.back().call, round_, true});
}

void Replayer::BeginCall(Id inlined_at) {
  replay_.calls_.push_back({stack_.back().call, static_cast<uint32_t>(stack_.size()), inlined_at, now() - 1});
  stack_.push_back({.call = static_cast<CallId>(replay_.calls_.size() - 1), .outer_round = round_});
}

void Replayer::EndCall() {
  replay_.calls_[stack_.back().call].end = now();
  stack_.pop_back();
}

// Leaves and enters inlined calls, until the stack is that of the instruction.
void Replayer::FollowInlining(CodeIndex index) {
  const std::vector<CodeFrame>& frames = code_[index].frames;
  const auto frame_of_top = [&] {
    const Id inlined_at = replay_.calls_[stack_.back().call].inlined_at;
    return std::ranges::find_if(
        frames, [&](const CodeFrame& frame) { return frame.position.inlined_at == inlined_at; });
  };
  const size_t depth = stack_.size();
  while (frame_of_top() == frames.end() && replay_.calls_[stack_.back().call].inlined_at != 0) EndCall();
  auto frame = std::min(frame_of_top(), frames.end() - 1);
  if (stack_.size() != depth && frame->statement == stack_.back().statement)
    replay_.statements_.push_back({now(), true});
  for (; frame != frames.begin(); --frame) {
    FollowStatement(frame->statement);
    AddCallEvent(index);
    BeginCall(frame[-1].position.inlined_at);
  }
}

// A loop that lies on one line starts that line again with each round.
void Replayer::FollowStatement(uint32_t statement) {
  Activation& top = stack_.back();
  std::vector<Statement>& statements = replay_.statements_;
  const CodeIndex header = starts_round_ ? replay_.rounds_[round_].header : 0;
  if (statement != top.statement || statements.empty() || (header != 0 && header == top.header)) {
    if (statements.empty() || statements.back().begin != now()) statements.emplace_back();
    statements.back() = {now()};
    top.statement = statement;
    top.header = 0;
  }
  if (std::exchange(starts_round_, false)) {
    statements.back().round = round_;
    top.header = header;
  }
}

void Replayer::FollowLoops(CodeIndex label) {
  std::vector<Round>& rounds = replay_.rounds_;
  const CodeInstruction& code = code_[label];
  const auto is_left = [&](const Round& round) {
    const CodeInstruction& header = code_[round.header];
    return header.function == code.function && BlockOf(header).merge == code.function->flow.BlockOf(code.at);
  };
  if (round_ != 0 && is_left(rounds[round_])) {
    // The last test of a loop's condition is no round.
    if (!replay_.statements_.empty() && replay_.statements_.back().round == round_)
      replay_.statements_.back().round = 0;
    round_ = rounds[round_].outer;
    starts_round_ = false;
  }
  if (!BlockOf(code).continue_target) return;
  const Round current = rounds[round_];
  rounds.push_back(round_ != 0 && current.header == label
                       ? Round{current.outer, label, current.number + 1, now()}
                       : Round{round_, label, 1, now()});
  round_ = static_cast<RoundId>(rounds.size() - 1);
  starts_round_ = true;
}

// Messages are in program order, but a filter may have dropped some, and logpoints come among them.
void Replayer::PlacePrintf(const CodeInstruction& code) {
  constexpr size_t kMaxPassedOver = 64;
  const spirv::Position& position = code.function->positions[code.at];
  const size_t end = std::min(trace_.messages.size(), next_message_ + kMaxPassedOver);
  for (size_t next = next_message_; next < end; ++next) {
    const Message& message = trace_.messages[next];
    // A panic names a line of its own.
    const bool is_here =
        message.site->source.line == position.line || (message.is_panic() && next == next_message_);
    if (message.site->check() || !is_here) continue;
    replay_.messages_.push_back({now(), &message});
    next_message_ = next + 1;
    return;
  }
}

PlaceId Replayer::PointerOf(Id id) {
  if (const auto known = pointers_.find(id); known != pointers_.end()) return known->second;
  return pointers_[id] = replay_.variables_[id] = NewRoot(id);
}

PlaceId Replayer::NewRoot(Id pointer, std::optional<PlaceId> holder) {
  return replay_.memory_.AddRoot({pointer, SharingOf(code_, pointer), holder});
}

PlaceId Replayer::ComputePointer(const CodeInstruction& code, Id passed_on) {
  const spirv::Instruction instruction = code.instruction;
  if (passed_on != 0) return PointerOf(passed_on);
  if (spirv::IsVariable(code.op())) return PointerOf(code.result);
  if (code.op() == spv::OpSelect && IndexOf(instruction[2]) != Memory::kUnknownIndex)
    return PointerOf(instruction[IndexOf(instruction[2]) != 0 ? 3 : 4]);
  if (code.op() == spv::OpLoad) {
    const PlaceId holder = PointerOf(instruction[2]);
    if (!stored_pointers_.contains(holder)) stored_pointers_[holder] = NewRoot(code.result, holder);
    return stored_pointers_[holder];
  }
  // An untyped chain may take the memory for another type, and its indices then mean something else.
  const std::optional<spirv::Chain> chain = ChainOf(instruction);
  if (!chain || chain->base_type != 0) return NewRoot(code.result);
  PlaceId place = PointerOf(chain->base);
  for (const Id index : chain->indices) place = replay_.memory_.PartOf(place, IndexOf(index));
  return place;
}

uint32_t Replayer::IndexOf(Id id) const {
  if (const std::optional<uint32_t> constant = code_.module().Constant(id)) return *constant;
  const std::optional<Scalar> index = Read(replay_, SourceOfId(replay_, id, {}, now())).scalar;
  return index ? static_cast<uint32_t>(std::min<uint64_t>(index->AsUnsigned(), Memory::kUnknownIndex))
               : Memory::kUnknownIndex;
}

// The instruction's event is the last.
void Replayer::AddAccesses(const CodeInstruction& code) {
  using Kind = Memory::Kind;
  const Moment moment = now() - 1;
  Event& event = replay_.events_.back();
  Memory& memory = replay_.memory_;
  if (spirv::IsVariable(code.op())) return memory.Add(Kind::kWrite, event.link, moment);
  if (code.op() == spv::OpControlBarrier) {
    replay_.barriers_.push_back(moment);
    if (code_.module().Constant(code.instruction[0]) != uint32_t{spv::ScopeSubgroup})
      replay_.workgroup_barriers_.push_back(moment);
  }
  // These only pass a pointer on, and the replay follows it.
  if (code.op() == spv::OpFunctionCall || code.op() == spv::OpReturnValue ||
      (code.is_pointer && code.op() != spv::OpLoad))
    return;
  for (const spirv::Access& access : code.accesses) {
    if (access.kind == spirv::Access::kLength) continue;
    const PlaceId place = PointerOf(access.pointer);
    if (code.op() == spv::OpStore && access.kind == spirv::Access::kEscape) {
      stored_pointers_[event.link] = place;
      continue;
    }
    event.link = place;
    if (code.op() == spv::OpCopyMemory && access.IsRead()) replay_.copy_sources_[moment] = place;
    const bool has_old_value = access.IsExact() && code.result != 0;
    if (has_old_value) memory.Add(Kind::kRead, place, moment);
    if (!access.IsRead() && memory.RootOf(place).sharing != Memory::Sharing::kReadOnly)
      memory.Add(Kind::kWrite, place, moment);
  }
}

}  // namespace shaderlog::debugger
