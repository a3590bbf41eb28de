#include "tsql/binding/new_rows.h"

#include <algorithm>

#include "tsql/binding/protection.h"
#include "tsql/parser.h"

namespace tarn::tsql {
namespace {

using engine::ExpressionPtr;

bool always_fits(const SqlType& from, const SqlType& to) {
  if (!(to.is_text() || to.is_binary()) || to.is_max()) return true;
  const bool same_units = to.is_binary() ? from.is_binary() : from.is_text() && (to.is_unicode() || !from.is_unicode());
  return same_units && !from.is_max() && from.length <= to.length;
}

void add_once(std::vector<size_t>& columns, size_t column, const std::string& name) {
  if (std::ranges::count(columns, column) > 0) throw Error(messages::column_assigned_twice, name);
  columns.push_back(column);
}

}  // namespace

NewRows::NewRows(Binding& binding, const catalog::Table& table)
    : binding_(binding),
      table_(table),
      explicit_identity_(binding.environment().inserts_identities(table)),
      defaults_(table.columns.size()) {
  for (size_t i = 0; i < table.columns.size(); ++i) {
    if (table.columns[i].identity) identity_ = i;
  }
}

std::vector<size_t> NewRows::inserted_columns(std::span<const syntax::Name> names) const {
  std::vector<size_t> columns;
  for (size_t i = 0; names.empty() && i < table_.columns.size(); ++i) {
    if (i != identity_ && !table_.columns[i].computed) columns.push_back(i);
  }
  for (const syntax::Name& name : names) {
    const auto found = find_named(table_.columns, name.last(), binding_.coercion.collation);
    if (found.size() != 1) throw Error(messages::invalid_column, name.last());
    binding_.matched(Environment::Named::Column, name.last(), found[0]->name);
    if (found[0]->computed) throw Error(messages::computed_assigned, found[0]->name);
    if (found[0]->identity && !explicit_identity_) throw Error(messages::explicit_identity, table_.entry.name);
    add_once(columns, found[0] - table_.columns.data(), name.last());
  }
  if (explicit_identity_ && identity_ && std::ranges::count(columns, *identity_) == 0) {
    throw Error(names.empty() ? messages::identity_needs_column_list : messages::identity_missing, table_.entry.name);
  }
  return columns;
}

void NewRows::check_width(size_t values, size_t columns, bool named, bool from_query) const {
  if (values == columns) return;
  if (!named && identity_ && values == columns + 1)
    throw Error(messages::identity_needs_column_list, table_.entry.name);
  if (!named) throw Error(messages::values_do_not_match_table, values, columns);
  if (from_query) throw Error(values < columns ? messages::too_few_selected : messages::too_many_selected);
  throw Error(values < columns ? messages::too_few_values : messages::too_many_values);
}

ExpressionPtr NewRows::stored(const Typed& value, size_t column) const {
  const catalog::Column& target = table_.columns[column];
  const SqlType& declared = target.declared_type();
  const Coercion& coercion = binding_.coercion;
  coercion.deduce(value.type(), declared, Deduction::Fit::Exact);
  Typed fitting = value;
  if (!always_fits(value.type(), declared)) {
    const SqlType unbounded = SqlType::of(declared.is_binary()    ? TypeId::VarBinary
                                          : declared.is_unicode() ? TypeId::NVarChar
                                                                  : TypeId::VarChar);
    const ExpressionPtr whole = coercion.convert(value, unbounded);
    fitting = {
        engine::call(scalar::length_check(whole->type, declared, table_.entry.full_name(), target.name), {whole})};
  }
  return coercion.convert({coercion.convert(fitting, declared)}, target.type);
}

ExpressionPtr NewRows::default_value(size_t column) {
  if (defaults_[column]) return defaults_[column];
  defaults_[column] = engine::constant(Value::null(table_.columns[column].type));
  for (const catalog::Constraint& constraint : table_.constraints) {
    if (constraint.kind != catalog::Constraint::Kind::Default || constraint.columns[0] != table_.columns[column].name)
      continue;
    Scope nothing;
    defaults_[column] = stored(binding_.trusted_expression(*parse_expression(constraint.expression), nothing), column);
  }
  return defaults_[column];
}

ExpressionPtr NewRows::written(const syntax::ExpressionPtr& value, size_t column, Scope& scope, bool masks) {
  if (!value) return default_value(column);
  Typed bound = binding_.expression(*value, scope);
  if (masks && binding_.protection) bound.expression = binding_.protection->mask(bound.expression);
  return stored(bound, column);
}

NewRows::Row NewRows::with_defaults(Row row) {
  for (size_t i = 0; i < row.size(); ++i) {
    if (!row[i]) row[i] = default_value(i);
  }
  return row;
}

NewRows::Row NewRows::inserted(const syntax::RowAction& action, size_t row, Scope& scope) {
  const std::vector<syntax::ExpressionPtr>& values = action.rows[row];
  if (values.size() != action.rows[0].size()) throw Error(messages::values_width_mismatch);
  const std::vector<size_t> columns = inserted_columns(action.columns);
  if (!values.empty()) check_width(values.size(), columns.size(), !action.columns.empty(), false);
  Row result(table_.columns.size());
  for (size_t i = 0; i < values.size(); ++i) result[columns[i]] = written(values[i], columns[i], scope);
  return with_defaults(std::move(result));
}

NewRows::Row NewRows::updated(const syntax::RowAction& action, const Target& target, const ScopeTable& names,
                              Scope& scope) {
  Row result(table_.columns.size());
  std::vector<size_t> assigned;
  for (size_t i = 0; i < action.columns.size(); ++i) {
    const syntax::Name& name = action.columns[i];
    const auto qualifier = std::span(name.parts).first(name.parts.size() - 1);
    const Collation collation = binding_.coercion.collation;
    if (!names.answers_to(qualifier, collation) && !similar_name(qualifier.back(), table_.entry.name, collation)) {
      throw Error(messages::unbound_identifier, name.to_string());
    }
    const auto found = find_named(names.columns, name.last(), collation);
    if (found.size() != 1) throw Error(messages::invalid_column, name.last());
    binding_.matched(Environment::Named::Column, name.last(), found[0]->name);
    if (!found[0]->target_column) throw Error(messages::derived_column_assigned, name.last());
    const size_t column = *found[0]->target_column;
    if (table_.columns[column].computed) throw Error(messages::computed_assigned, name.last());
    if (column == identity_) throw Error(messages::identity_updated, name.last());
    add_once(assigned, column, name.last());
    Protection* protection = binding_.protection.get();
    if (protection != nullptr) protection->require(catalog::Permission::Update, column);
    // `SET pay = pay + 1` keeps its real value, which the column's own mask goes on hiding.
    const auto own_mask = protection != nullptr ? protection->lineage.of(target.columns[column].id).mask : nullptr;
    result[column] = written(action.rows[0][i], column, scope, !own_mask);
    // A mask that shows a part would show whatever is moved there, and a masked value would overwrite the real one.
    if (own_mask && own_mask->shows_part && protection->lineage.follow(*result[column]).mask) {
      throw Error(messages::masked_into_partial, name.last());
    }
  }
  return with_old_values(std::move(result), target);
}

NewRows::Row NewRows::with_old_values(Row row, const Target& target) const {
  for (size_t i = 0; i < row.size(); ++i) {
    if (!row[i]) row[i] = stored({engine::column_reference(target.columns[i])}, i);
  }
  return row;
}

NewRows::Row NewRows::nulls() const {
  Row row;
  row.reserve(table_.columns.size());
  for (const catalog::Column& column : table_.columns) row.push_back(engine::constant(Value::null(column.type)));
  return row;
}

}  // namespace tarn::tsql
