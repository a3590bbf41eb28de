#pragma once

#include <span>

#include "engine/expressions.h"
#include "scalar/conversion.h"
#include "tsql/deduction.h"

namespace tarn::tsql {

/// A bound expression, and whether it was written as a literal, which T-SQL's typing rules care about.
struct Typed {
  engine::ExpressionPtr expression;
  bool literal = false;

  const SqlType& type() const { return expression->type; }
  const Value* constant() const { return engine::constant_value(*expression); }
  scalar::Operand operand() const;
};

std::vector<scalar::Operand> operands_of(std::span<const Typed> values);

/// Throws for the types that cannot be sorted or grouped.
void require_sortable(const SqlType& type);

/// The value unchanged, once `check` has seen it and not thrown. Nulls are not checked.
engine::ExpressionPtr guarded(engine::ExpressionPtr value, std::string identity,
                              std::function<void(const Value&)> check);

/// T-SQL's implicit conversions.
class Coercion {
 public:
  Coercion(const scalar::Settings& settings, Collation of_database, Deduction* deduction = nullptr)
      : collation(of_database), settings_(settings), deduction_(deduction) {}

  /// Text that has no collation of its own gets the database's.
  SqlType collated(const SqlType& type) const;
  engine::ExpressionPtr collated(const engine::ExpressionPtr& value) const;
  /// `text COLLATE name`.
  Typed collate(const Typed& text, std::string_view name) const;

  /// Text keeps its collation, unless the type has one of its own.
  engine::ExpressionPtr convert(const Typed& value, const SqlType& type, const scalar::Conversion& how = {}) const;
  /// Calls a kernel on operands converted to its argument types.
  Typed call(const scalar::KernelPtr& kernel, std::span<const Typed> operands) const;
  Typed arithmetic(scalar::Operation operation, const Typed& left, const Typed& right) const;

  /// Both sides in forms that can be compared. A constant takes the other side's type if that loses nothing, so
  /// that a column stays bare and its statistics stay usable.
  std::pair<engine::ExpressionPtr, engine::ExpressionPtr> comparable(const Typed& left, const Typed& right) const;
  engine::ExpressionPtr compare(engine::Comparison comparison, const Typed& left, const Typed& right) const;

  /// Tells the deduction, if there is one, that two types meet.
  void deduce(const SqlType& left, const SqlType& right, Deduction::Fit fit) const;

  const scalar::Settings& settings() const { return settings_; }

  /// That of the database in which the text being bound is stored or run.
  Collation collation;

 private:
  std::optional<Value> narrowed(const Typed& constant, const SqlType& narrow, const SqlType& wide) const;

  const scalar::Settings& settings_;
  Deduction* deduction_;
};

}  // namespace tarn::tsql
