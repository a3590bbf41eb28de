#pragma once

#include "catalog/access/securable.h"
#include "session/state.h"
#include "tsql/syntax.h"

// Tables, views, routines and constraints as SQL Server sees them: objects with ids, whose names are unique in their
// schema.
namespace tarn::session {

struct Object {
  int id = 0;
  catalog::Schema schema;
  std::string name;
  /// The table that it is, or whose constraint it is.
  std::optional<catalog::TableEntry> table;
  std::optional<catalog::View> view;
  std::optional<catalog::Constraint> constraint;
  std::optional<catalog::Routine> routine;
  bool is_policy = false;

  static Object of(const catalog::TableEntry& table) { return {table.id, table.schema, table.name, table}; }
  static Object of(const catalog::View& view) { return {view.id, view.schema, view.name, std::nullopt, view}; }
  static Object of(const catalog::Routine& routine) {
    return {.id = routine.id, .schema = routine.schema, .name = routine.name, .routine = routine};
  }
  static Object of(const State& state, const catalog::TableEntry& table, const catalog::Constraint& constraint);

  bool is_table() const { return table && !constraint; }
  /// Such as `U ` and `USER_TABLE`.
  std::string_view type() const;
  std::string_view type_description() const;
  /// The statement of a view or routine, or the expression of a check or a default.
  /// Nothing if the catalog's viewer may not see it.
  std::optional<std::string> definition(const State& state, const catalog::Database& database) const;
  /// A constraint's is its table's.
  catalog::Securable securable(const catalog::Database& database) const;
};

std::vector<Object> tables_and_views(const State& state, const catalog::Database& database);

std::vector<Object> policy_objects(const State& state, const catalog::Database& database);

std::optional<Object> find_table_or_view(const State& state, const catalog::ObjectName& name);
/// In a lakehouse, a name that is no table's or view's costs a look at every table of its schema.
std::optional<Object> find_object(const State& state, const catalog::ObjectName& name);
std::optional<Object> find_object(const State& state, const catalog::Database& database, int id);
/// What a name in the text of a view or routine means now, if that is something in the same database.
std::optional<Object> object_named_by(const State& state, const catalog::Database& database, const catalog::View& user,
                                      const tsql::syntax::Name& name);

/// A table's keys and indexes, and then its statistics, in the order of their ids. The clustered index has id 1.
std::vector<std::pair<int, const catalog::Constraint*>> numbered_indexes(const catalog::Table& table);

/// Counted from 1. Zero if there is none.
int column_id(const catalog::Table& table, std::string_view name);
const catalog::Constraint* default_of(const catalog::Table& table, std::string_view column);
/// An expression as the system views show it: in one pair of parentheses. A number that has any gets two.
std::string parenthesized(std::string_view expression);

}  // namespace tarn::session
