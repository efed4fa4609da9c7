#pragma once

#include <set>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "lib/spirv/uninit/assignments.h"

namespace shaderlog::spirv::uninit {

// The ways in which a scalar may be unset.
struct Taint {
  static constexpr Id kUnknown = ~Id{0};

  bool any() const { return origin != 0 || is_computed; }
  // Returns whether it has grown.
  bool Add(Taint other);

  // If it may be a mere copy of something unset: the variable that came from, or kUnknown.
  Id origin = 0;
  bool is_computed = false;  // It may have been computed from something unset.
};

// Decides which scalars may ever be unset, so that the rest need no shadow.
class Analysis {
 public:
  Analysis(const Editor& editor, const Components& components, const Memory& memory);

  // A function's id stands for the value that it returns.
  Taint Of(Component component) const;
  // It is empty if the value has no taint.
  std::vector<Taint> OfValue(Id value) const;
  bool IsTainted(Id value) const { return values_.contains(value); }
  // It may take a literal for a tainted value.
  bool HasTaintedOperand(Instruction instruction) const;
  // Returns the taint of each scalar that an instruction reads from a place. It is empty if there is none, or
  // if the read can't be followed.
  std::vector<Taint> OfRead(Instruction reader, const Place& place) const;
  bool IsRacy(Instruction reader) const { return racy_reads_.contains(reader.words().data()); }
  bool NeedsShadow(const Place* place) const {
    return place != nullptr && shadowed_.contains(place->variable);
  }
  // Says why something that may be unset isn't followed through an instruction, if that is so.
  std::string_view ObstacleAt(Instruction instruction) const;

 private:
  struct Cell {
    Taint initial;  // What a read gets where nothing has been assigned.
    Taint stored;
    bool is_filled = false;  // See FindFilledArrays. It needs no shadow unless something unset is stored.
  };

  void Visit(Id function, Instruction instruction);
  void VisitTransfer(Instruction instruction, const Transfer& transfer);
  void VisitCall(Instruction call);
  void VisitDependence(Instruction instruction);
  void Shadow(const Place& place) { has_changed_ |= shadowed_.insert(place.variable).second; }
  void AddToValue(Id value, std::span<const Taint> taints);
  void AddToPlace(const Place& place, std::span<const Taint> taints, Taint Cell::*part);
  Taint OfCells(Instruction reader, const Place& place, uint32_t first, uint32_t count) const;
  std::string_view ObstacleToRead(Instruction reader, const Place& place) const;

  const Module& module_;
  const Components& components_;
  const Memory& memory_;
  Assignments assignments_;
  std::set<const uint32_t*> racy_reads_;
  std::unordered_map<Id, std::vector<Taint>> values_;  // Only those that have any.
  std::unordered_map<const Variable*, std::vector<Cell>> cells_;
  std::set<const Variable*> shadowed_;
  bool has_changed_ = false;
};

}  // namespace shaderlog::spirv::uninit
