#include "lib/expression/evaluation.h"

#include <algorithm>
#include <cmath>

#include "lib/expression/binding.h"
#include "lib/expression/operand.h"
#include "lib/record/key_expander.h"

namespace shaderlog {
namespace {

// A stack machine that evaluates an expression. Each value on its stack is a column of up to 256 rows.
class Machine {
 public:
  // The definitions and the batch must outlive it.
  Machine(const Definitions& definitions, const Batch& batch, std::span<const Row> rows)
      : definitions_(definitions), batch_(batch), index_(batch), rows_by_table_(RowsByTable(batch, rows)) {}

  // Calls `take(rows, result)` until it has seen all the rows of the sites where the expression is defined.
  template <typename Take>
  void Run(const Expression& expression, const Take& take) {
    for (size_t table = 0; table < rows_by_table_.size(); ++table) {
      std::span<const Row> rest = rows_by_table_[table];
      if (rest.empty()) continue;
      const Site& site = definitions_.site(batch_.tables[table].site);
      const std::vector<BoundStep> bound = Bind(expression, definitions_, site);
      if (bound.back().type == ValueType::kUndefined) continue;
      for (; !rest.empty(); rest = rest.subspan(rows_.size())) {
        rows_ = rest.first(std::min(rest.size(), Operand::kCapacity));
        take(rows_, RunSteps(expression, bound));
      }
    }
  }

 private:
  const Operand& RunSteps(const Expression& expression, std::span<const BoundStep> bound) {
    size_t height = 0;
    for (size_t i = 0; i < bound.size(); ++i) {
      const Expression::Step& step = expression.steps[i];
      const int operands = OperandsOf(step.operation);
      height = height + 1 - operands;
      if (stack_.size() < height) stack_.emplace_back();
      Operand& top = stack_[height - 1];
      top.size = rows_.size();
      if (bound[i].type == ValueType::kUndefined) {
        Load(std::monostate(), top);
      } else if (operands == 0) {
        LoadLeaf(step, bound[i].source, top);
      } else if (operands == 1) {
        ApplyUnary(step.operation, top);
      } else {
        ApplyBinary(step.operation, bound[i].type, top, stack_[height]);
      }
      top.type = std::max(bound[i].type, ValueType::kInteger);
      top.is_literal = bound[i].is_literal;
    }
    return stack_.front();
  }

  void LoadLeaf(const Expression::Step& step, const Source& source, Operand& out) const {
    std::fill_n(out.known.begin(), out.size, 1);
    if (step.operation == Operation::kReal) {
      std::fill_n(out.reals.begin(), out.size, step.real);
    } else if (step.operation == Operation::kInteger) {
      Load(step.integer, out);
    } else {
      std::visit([&](const auto& place) { Load(place, out); }, source);
    }
  }

  static void Load(std::monostate, Operand& out) { std::fill_n(out.known.begin(), out.size, 0); }
  static void Load(uint64_t number, Operand& out) { std::fill_n(out.integers.begin(), out.size, number); }

  void Load(const Component& component, Operand& out) const {
    WithReader(index_.TableOf(rows_.front()), component, [&](const auto& read) {
      for (size_t i = 0; i < rows_.size(); ++i) {
        const auto value = read(index_.RankOf(rows_[i]));
        if constexpr (std::is_floating_point_v<decltype(value)>) {
          out.reals[i] = value;
        } else {
          out.integers[i] = value;
        }
      }
    });
  }

  // Loads a component that passes the test, or 0 if none does.
  void Load(const TestedVector& vector, Operand& out) const {
    std::fill_n(out.reals.begin(), out.size, 0);
    for (const Component& component : vector.components) {
      ForEachValue(component, [&](size_t i, double value) {
        if (vector.test == Operation::kIsNan ? std::isnan(value) : std::isinf(value)) out.reals[i] = value;
      });
    }
  }

  void Load(const DotProduct& product, Operand& out) const {
    std::fill_n(out.reals.begin(), out.size, 0);
    std::array<double, Operand::kCapacity> factors;
    for (const auto& [left, right] : product) {
      ForEachValue(left, [&](size_t i, double value) { factors[i] = value; });
      ForEachValue(right, [&](size_t i, double value) { out.reals[i] += factors[i] * value; });
    }
  }

  template <typename Use>
  void ForEachValue(const Component& component, const Use& use) const {
    WithReader(index_.TableOf(rows_.front()), component, [&](const auto& read) {
      for (size_t i = 0; i < rows_.size(); ++i) use(i, static_cast<double>(read(index_.RankOf(rows_[i]))));
    });
  }

  void Load(OriginField field, Operand& out) const {
    LoadField(out, [&](const Section& section, uint64_t) { return section.origin.*field; });
  }
  void Load(KeyField, Operand& out) const {
    LoadField(out, [](const Section&, uint64_t key) {
      return key != kNoInvocation ? std::optional(key) : std::nullopt;
    });
  }
  void Load(IdField field, Operand& out) const {
    KeyExpander keys;
    LoadField(out, [&](const Section& section, uint64_t key) { return field(keys.Expand(section, key)); });
  }

  template <typename Read>
  void LoadField(Operand& out, const Read& read) const {
    const Section* section = &index_.SectionOf(rows_.front());
    for (size_t i = 0; i < rows_.size(); ++i) {
      if (rows_[i] >= section->end) section = &index_.SectionOf(rows_[i]);
      const std::optional<uint64_t> number = read(*section, batch_.invocations[rows_[i]]);
      out.integers[i] = number.value_or(0);
      out.known[i] = number.has_value();
    }
  }

  const Definitions& definitions_;
  const Batch& batch_;
  const RowIndex index_;
  const std::vector<std::vector<Row>> rows_by_table_;
  std::span<const Row> rows_;  // The rows being evaluated, which are all in one table.
  std::vector<Operand> stack_;
};

}  // namespace

void KeepWhere(std::span<const Expression> conditions, const Definitions& definitions, const Batch& batch,
               std::vector<Row>& rows) {
  std::vector<Row> kept;
  Machine machine(definitions, batch, rows);
  for (const Expression& condition : conditions) {
    machine.Run(condition, [&](std::span<const Row> some, const Operand& result) {
      for (size_t i = 0; i < some.size(); ++i) {
        if (result.IsTrue(i) && result.known[i] != 0) kept.push_back(some[i]);
      }
    });
  }
  if (conditions.size() == 1 && batch.tables.size() == 1) return rows.swap(kept);
  // The kept rows are grouped by condition and by table, so their order must be restored.
  std::vector<uint8_t> is_kept(batch.size());
  for (const Row row : kept) is_kept[row] = 1;
  std::erase_if(rows, [&](Row row) { return is_kept[row] == 0; });
}

std::vector<std::optional<double>> Evaluate(const Expression& expression, const Definitions& definitions,
                                            const Batch& batch, std::span<const Row> rows) {
  std::vector<std::optional<double>> values(batch.size());
  Machine(definitions, batch, rows).Run(expression, [&](std::span<const Row> some, const Operand& result) {
    for (size_t i = 0; i < some.size(); ++i) {
      if (result.known[i] != 0) values[some[i]] = result.As<double>(i);
    }
  });
  return values;
}

}  // namespace shaderlog
