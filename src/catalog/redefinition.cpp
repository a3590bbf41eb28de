#include "catalog/redefinition.h"

#include <array>

#include "catalog/column_types.h"
#include "catalog/messages.h"
#include "catalog/names.h"
#include "delta/write/properties.h"
#include "delta/write/random_uuid.h"

namespace tarn::catalog {
namespace {

using Kind = Constraint::Kind;

bool lists(const std::vector<std::string>& names, const std::string& name) {
  return std::ranges::find(names, name) != names.end();
}

}  // namespace

bool has_key(const Table& parent, const std::vector<std::string>& columns) {
  return std::ranges::any_of(parent.constraints, [&](const Constraint& key) {
    return key.is_unique() && key.expression.empty() && std::ranges::is_permutation(key.columns, columns);
  });
}

Redefinition::Redefinition(const Table& table) : table_(table), definition_(*table.snapshot) {}

size_t Redefinition::position_of(const std::string& column) const {
  const auto found = std::ranges::find(table_.columns, column, &Column::name);
  if (found == table_.columns.end()) throw Error(messages::altered_column_absent, column, table_.entry.full_name());
  return found - table_.columns.begin();
}

void Redefinition::apply(const AddColumn& change) {
  const ColumnDefinition& column = change.column;
  const size_t position = table_.columns.size();
  check_name(column.name);
  definition_.add_column(column.name, stored_type(column.type), column.nullable);
  declare_type(definition_, position, column.type);
  if (column.identity) declare_identity(definition_, position, *column.identity);
  if (column.computed) declare_computation(definition_, position, *column.computed);
  table_.columns.push_back({column.name, column.type});
}

void Redefinition::apply(const DropColumn& change) {
  for (const Constraint& constraint : table_.constraints) {
    if (lists(constraint.columns, change.name) || lists(constraint.layout.included, change.name)) {
      throw Error(messages::column_is_needed, constraint.name, change.name);
    }
  }
  const size_t position = position_of(change.name);
  definition_.drop_column(position);
  table_.columns.erase(table_.columns.begin() + static_cast<ptrdiff_t>(position));
}

void Redefinition::apply(const RenameColumn& change) {
  const size_t position = position_of(change.from);
  check_name(change.to);
  definition_.rename_column(position, change.to);
  table_.columns[position].name = change.to;
  for (Constraint& constraint : table_.constraints) {
    std::ranges::replace(constraint.columns, change.from, change.to);
    std::ranges::replace(constraint.layout.included, change.from, change.to);
  }
  follow_rename(0, change);
}

void Redefinition::follow_rename(int referenced_table, const RenameColumn& change) {
  for (Constraint& key : table_.constraints) {
    if (key.referenced_table == referenced_table) std::ranges::replace(key.referenced_columns, change.from, change.to);
  }
}

void Redefinition::apply(const AlterColumn& change) {
  const size_t position = position_of(change.name);
  const SqlType& before = table_.columns[position].declared_type();
  removes_rows_ |= !alters_in_place(table_, position, change.type);
  if (change.type != before) change_type(position, change.type);
  definition_.set_nullable(position, change.nullable);
}

void Redefinition::change_type(size_t column, const SqlType& type) {
  const delta::DataType& stored = table_.snapshot->schema().fields.at(column).type;
  if (!stores(stored, type)) {
    if (removes_rows_) {
      definition_.replace_type(column, stored_type(type));
    } else if (delta::is_widening(stored, stored_type(type))) {
      definition_.widen_column(column, stored_type(type));
    } else {
      throw Error(messages::unsupported, "changing a column of the Delta type " + stored.to_string() + " in place");
    }
  }
  declare_type(definition_, column, type);
}

void Redefinition::apply(const AddConstraint& change) {
  Constraint added = change.constraint;
  if (added.name.empty()) added.name = invent_name(added.kind);
  check_name(added.name);
  if (added.name != change.replaces && std::ranges::count(table_.constraints, added.name, &Constraint::name) > 0) {
    throw Error(messages::object_name_taken, added.name);
  }
  if (added.referenced_table == table_.entry.id) added.referenced_table = 0;
  if (change.replaces.empty()) return table_.constraints.push_back(std::move(added));
  *find_constraint(change.replaces) = std::move(added);
}

std::string Redefinition::invent_name(Constraint::Kind kind) const {
  static constexpr auto prefixes = std::to_array<std::string_view>({"PK", "UQ", "FK", "CK", "DF", "IX", "IX", "ST"});
  constexpr size_t most_bytes_of_table = 64;
  std::string table = table_.entry.name.substr(0, most_bytes_of_table);
  while (!is_utf8(table)) table.pop_back();
  const std::string uuid = delta::random_uuid();
  return std::string(prefixes.at(static_cast<size_t>(kind))) + "__" + table + "__" +
         ascii_upper(uuid.substr(uuid.rfind('-') + 1));
}

void Redefinition::apply(const DropConstraint& change) { table_.constraints.erase(find_constraint(change.name)); }

std::vector<Constraint>::iterator Redefinition::find_constraint(const std::string& name) {
  const auto found = std::ranges::find(table_.constraints, name, &Constraint::name);
  if (found == table_.constraints.end()) throw Error(messages::constraint_is_absent, name, table_.entry.full_name());
  return found;
}

void Redefinition::detach_constraints() {
  std::erase_if(table_.constraints, [](const Constraint& constraint) { return constraint.kind == Kind::ForeignKey; });
  for (Constraint& constraint : table_.constraints) {
    if (!constraint.is_index()) constraint.name = invent_name(constraint.kind);
  }
}

void Redefinition::apply(const Reseed& change) {
  restart_identity(definition_, change.last ? change.last : change.first);
}

void Redefinition::apply(const SetProperties& change) {
  for (const auto& [name, value] : change.properties) {
    if (ascii_lower(name).starts_with(own_property_prefix) && !delta::is_known_property(name))
      throw Error(messages::reserved_property, name);
    definition_.set_property(name, value);
  }
}

delta::Changes Redefinition::finish() {
  declare_constraints(definition_, table_.constraints);
  delta::Changes changes = definition_.changes();
  if (removes_rows_) changes.removed = table_.snapshot->files();
  return changes;
}

}  // namespace tarn::catalog
