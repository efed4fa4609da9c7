#include "lib/spirv/uninit/assignments.h"

#include <algorithm>
#include <bitset>
#include <deque>
#include <unordered_map>

#include "lib/spirv/control_flow.h"

namespace shaderlog::spirv::uninit {

// It first solves each function alone, callees before callers. It then credits each function with the private
// variables that all its callers have assigned.
class Assignments::Solver {
 public:
  Solver(const Editor& editor, const Memory& memory, Assignments& result)
      : editor_(editor), memory_(memory), result_(result) {}

  void Run() {
    NumberCells();
    for (const std::span<const Instruction> body : editor_.functions())
      functions_[body.front()[1]].body = body;
    for (const Id function : CalleesFirst()) Solve(functions_[function]);
    std::map<Id, Cells> at_entry{{editor_.entry().function(), Cells()}};
    for (const Id id : std::vector<Id>(order_.rbegin(), order_.rend())) {
      const Cells assigned = at_entry.try_emplace(id, ~Cells()).first->second & private_cells_;
      for (const auto& [callee, at_call] : functions_[id].calls)
        at_entry.try_emplace(callee, ~Cells()).first->second &= assigned | at_call;
      for (const auto& [reader, place] : functions_[id].early_reads) Record(reader, *place, assigned);
    }
  }

 private:
  // The cells of the private variables, and then those of one function. Any that don't fit are never
  // assigned.
  using Cells = std::bitset<8192>;

  struct Function {
    std::span<const Instruction> body;
    bool is_ordered = false;
    Cells at_return;
    std::map<Id, Cells> calls;  // What is assigned before all its calls of each function.
    std::vector<std::pair<Instruction, const Place*>> early_reads;
  };

  void NumberCells() {
    std::unordered_map<Id, size_t> used;  // By function.
    for (const uint32_t storage : {spv::StorageClassPrivate, spv::StorageClassFunction}) {
      for (const auto& [id, variable] : memory_.variables()) {
        if (variable.storage != storage || !variable.is_used) continue;
        size_t& next = used.try_emplace(variable.function, used[0]).first->second;
        if (next + variable.cells() > Cells().size()) continue;
        first_bits_[&variable] = next;
        next += variable.cells();
      }
    }
    private_cells_ = ~(~Cells() << used[0]);
  }

  const std::vector<Id>& CalleesFirst() {
    struct Visit {
      Id function = 0;
      size_t next = 0;
    };
    std::deque<Visit> path;
    const auto enter = [&](Id function) {
      if (!std::exchange(functions_[function].is_ordered, true)) path.push_back({function});
    };
    for (const std::span<const Instruction> root : editor_.functions()) {
      for (enter(root.front()[1]); !path.empty();) {
        const Instruction instruction = functions_[path.back().function].body[path.back().next++];
        if (instruction.op() == spv::OpFunctionCall) enter(instruction[2]);
        if (instruction.op() != spv::OpFunctionEnd) continue;
        order_.push_back(path.back().function);
        path.pop_back();
      }
    }
    return order_;
  }

  std::optional<size_t> BitOf(const Place& place, uint32_t cell) const {
    const auto found = first_bits_.find(place.variable);
    if (found == first_bits_.end() || cell >= place.cells) return std::nullopt;
    return found->second + place.first_cell + cell;
  }

  bool Has(const Cells& cells, const Place& place, uint32_t cell) const {
    const std::optional<size_t> bit = BitOf(place, cell);
    return bit && cells[*bit];
  }

  void Apply(Instruction instruction, Cells& assigned) {
    const auto write = [&](const Place* place, const auto& is_written) {
      for (uint32_t cell = 0; place != nullptr && place->is_exact && cell < place->cells; ++cell) {
        if (const std::optional<size_t> bit = BitOf(*place, cell); bit && is_written(cell))
          assigned.set(*bit);
      }
    };
    write(memory_.TransferOf(instruction).written, [](uint32_t) { return true; });
    if (instruction.op() != spv::OpFunctionCall) return;
    const Cells& by_callee = functions_[instruction[2]].at_return;
    assigned |= by_callee & private_cells_;
    for (const PointerArgument& pair : memory_.PointerArgumentsOf(instruction)) {
      if (pair.parameter == nullptr) continue;
      write(pair.argument, [&](uint32_t cell) { return Has(by_callee, *pair.parameter, cell); });
    }
  }

  void Solve(Function& function) {
    const ControlFlow flow(editor_.module(), function.body);
    const std::vector<ControlFlow::Block>& blocks = flow.blocks();
    const auto code_of = [&](size_t block) {
      return function.body.subspan(blocks[block].label, blocks[block].terminator + 1 - blocks[block].label);
    };
    std::vector<Cells> own(blocks.size()), at_end(blocks.size(), ~Cells());
    const auto at_start = [&](size_t block) {
      Cells assigned = block == 0 ? Cells() : ~Cells();
      for (const size_t predecessor : blocks[block].predecessors) assigned &= at_end[predecessor];
      return assigned;
    };
    for (size_t block = 0; block < blocks.size(); ++block) {
      for (const Instruction instruction : code_of(block)) Apply(instruction, own[block]);
    }
    for (bool has_changed = true; std::exchange(has_changed, false);) {
      for (size_t block = 0; block < blocks.size(); ++block) {
        const Cells assigned = at_start(block) | own[block];
        has_changed |= std::exchange(at_end[block], assigned) != assigned;
      }
    }
    Cells at_return = ~Cells();
    for (size_t block = 0; block < blocks.size(); ++block) {
      Cells assigned = at_start(block);
      for (const Instruction instruction : code_of(block)) {
        NoteReads(function, instruction, assigned);
        Apply(instruction, assigned);
        if (instruction.op() == spv::OpReturn || instruction.op() == spv::OpReturnValue)
          at_return &= assigned;
      }
    }
    function.at_return = at_return;
  }

  void NoteReads(Function& function, Instruction instruction, const Cells& assigned) {
    const auto note = [&](const Place* place) {
      if (place == nullptr) return;
      result_.unassigned_[{instruction.words().data(), place}].assign(place->cells, true);
      if (Record(instruction, *place, assigned)) function.early_reads.emplace_back(instruction, place);
    };
    note(memory_.TransferOf(instruction).read);
    if (instruction.op() != spv::OpFunctionCall) return;
    function.calls.try_emplace(instruction[2], ~Cells()).first->second &= assigned;
    for (const PointerArgument& pair : memory_.PointerArgumentsOf(instruction)) note(pair.argument);
  }

  // Strikes off the cells that are assigned. Returns whether any is left.
  bool Record(Instruction reader, const Place& place, const Cells& assigned) {
    const auto read = result_.unassigned_.find({reader.words().data(), &place});
    if (read == result_.unassigned_.end()) return false;
    for (uint32_t cell = 0; cell < place.cells; ++cell) {
      if (Has(assigned, place, cell)) read->second[cell] = false;
    }
    if (std::count(read->second.begin(), read->second.end(), true) != 0) return true;
    result_.unassigned_.erase(read);
    return false;
  }

  const Editor& editor_;
  const Memory& memory_;
  Assignments& result_;
  std::unordered_map<const Variable*, size_t> first_bits_;
  Cells private_cells_;
  std::map<Id, Function> functions_;
  std::vector<Id> order_;
};

Assignments::Assignments(const Editor& editor, const Memory& memory) { Solver(editor, memory, *this).Run(); }

bool Assignments::IsAssigned(Instruction reader, const Place& place, uint32_t cell) const {
  const auto read = unassigned_.find({reader.words().data(), &place});
  return read == unassigned_.end() || !read->second.at(cell - place.first_cell);
}

}  // namespace shaderlog::spirv::uninit
