// Any module that can be traced can be replayed, whatever path and values its trace claims.
#include <random>

#include "lib/base/bytes.h"
#include "lib/base/hash.h"
#include "lib/debugger/causes.h"
#include "lib/debugger/divergence.h"
#include "lib/debugger/effects.h"
#include "lib/debugger/session.h"
#include "lib/spirv/instrument.h"
#include "tests/fuzz/fuzz.h"

namespace shaderlog {
namespace {

Definitions DefinitionsOfTrace(const spirv::Module& module) {
  const spirv::EntryPoint entry = FindEntryPoint(module, {}, {});
  DefinitionList list{
      {{.id = ShaderId{1}, .hash = 1, .stage = entry.stage(), .entry = std::string(entry.name())}},
      Instrument(module, entry, {}, 0, {.trace = true}).sites};
  for (size_t index = 0; index < list.sites.size(); ++index) {
    list.sites[index].id = static_cast<SiteId>(index + 1);
    list.sites[index].shader = ShaderId{1};
  }
  Definitions definitions;
  definitions.Add(list);
  return definitions;
}

// Makes up a trace that takes a random branch at the end of each block.
class RandomWalk {
 public:
  RandomWalk(const debugger::ShaderCode& code, debugger::Trace& trace, uint64_t seed)
      : code_(code), trace_(trace), chance_(seed) {}

  void Call(spirv::Id function) {
    constexpr size_t kMaxSteps = 300;
    const size_t start = code_.Find(function).value_or(0);
    const auto& blocks = code_.instructions()[start].function->flow.blocks();
    spirv::Id previous = 0;
    for (const auto* block = blocks.data();
         trace_.steps.size() < kMaxSteps && code_.instructions()[start + block->label].site != nullptr;) {
      Add(start + block->label, previous);
      for (size_t at = 1; previous == 0 && at < block->label; ++at) Add(start + at);
      for (size_t at = block->label + 1; at <= block->terminator; ++at) {
        if (code_.instructions()[start + at].op() == spv::OpFunctionCall)
          Call(code_.instructions()[start + at].instruction[2]);
        Add(start + at);
      }
      if (block->successors.empty()) return;
      previous = code_.instructions()[start + block->label].instruction[0];
      block = &blocks[block->successors[chance_() % block->successors.size()]];
    }
  }

 private:
  void Add(size_t index, std::optional<uint32_t> word = {}) {
    constexpr std::array<uint32_t, 6> kWords{0, 1, 2, 0x3F800000, 0x7FC00000, ~0U};
    const Site* site = code_.instructions()[index].site;
    if (site == nullptr) return;
    trace_.steps.push_back(site->id);
    for (size_t left = site->format.words(); left != 0; --left)
      trace_.words.push_back(word.value_or(kWords[chance_() % kWords.size()]));
  }

  const debugger::ShaderCode& code_;
  debugger::Trace& trace_;
  std::mt19937_64 chance_;
};

void StepThrough(const debugger::Recording& recording) {
  using enum debugger::Direction;
  debugger::Session session(recording);
  for (size_t step = 0; step < 16 && session.moment() != session.replay().end(); ++step) {
    const debugger::Moment before = session.moment();
    session.Move(debugger::Motion::kStep, kForward);
    const debugger::Moment after = session.moment();
    Require(after > before);
    session.Move(debugger::Motion::kStep, kBackward);
    Require(session.moment() == before);
    session.GoTo(0, after);
    for (const debugger::Frame& frame : session.frame().Stack()) {
      for (const debugger::Value& value : frame.Variables()) {
        Require(!value.Text().empty());
        if (step % 4 == 3) Explain(recording, 0, value, after);
      }
    }
  }
  debugger::LineMatcher lines(session.replay().code(), session.replay().code());
  Require(!Compare(session.replay(), session.replay(), lines, {}).first);
}

}  // namespace

void Fuzz(std::string_view input) {
  const spirv::Words words = ByteReader(input).Array<uint32_t>(static_cast<uint32_t>(input.size() / 4));
  Throws([&] {
    debugger::Recording recording({}, DefinitionsOfTrace(spirv::Module(words)));
    recording.AddModule(ShaderId{1}, words);
    const debugger::ShaderCode& code = recording.shaders().begin()->second;
    debugger::Trace& trace = recording.AddTrace();
    trace.shader = ShaderId{1};
    RandomWalk(code, trace, Hash(input)).Call(code.variables().entry_function().id());
    StepThrough(recording);
  });
}

}  // namespace shaderlog
