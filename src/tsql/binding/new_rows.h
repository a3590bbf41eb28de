#pragma once

#include "tsql/binding/binding.h"
#include "tsql/modification_binder.h"

namespace tarn::tsql {

/// The values that a statement gives the columns of a table.
class NewRows {
 public:
  /// One for each of the table's columns, in its stored type. Null where none has been given.
  using Row = std::vector<engine::ExpressionPtr>;

  NewRows(Binding& binding, const catalog::Table& table);

  std::optional<size_t> identity() const { return identity_; }
  /// The identity column, unless INSERT is to give it its values.
  std::optional<size_t> generated_identity() const { return explicit_identity_ ? std::nullopt : identity_; }

  /// The positions of the columns that an INSERT names. If it names none, all but the identity and computed ones.
  std::vector<size_t> inserted_columns(std::span<const syntax::Name> names) const;
  /// Throws unless an INSERT has one value for each of its columns.
  void check_width(size_t values, size_t columns, bool named, bool from_query) const;

  /// Converts implicitly, but refuses to cut anything other than trailing spaces.
  engine::ExpressionPtr stored(const Typed& value, size_t column) const;
  /// Gives the other columns their defaults, or null.
  Row with_defaults(Row row);
  /// What INSERT ... VALUES makes of one of its rows.
  Row inserted(const syntax::RowAction& action, size_t row, Scope& scope);
  /// What SET makes of a row whose columns are `old`, in their declared types.
  Row updated(const syntax::RowAction& action, const Target& target, const ScopeTable& names, Scope& scope);
  /// Gives the other columns the values that they have.
  Row with_old_values(Row row, const Target& target) const;
  Row nulls() const;

 private:
  engine::ExpressionPtr default_value(size_t column);
  engine::ExpressionPtr written(const syntax::ExpressionPtr& value, size_t column, Scope& scope, bool masks = true);

  Binding& binding_;
  const catalog::Table& table_;
  std::optional<size_t> identity_;
  bool explicit_identity_;
  Row defaults_;
};

}  // namespace tarn::tsql
