#include "session/system/objects.h"

#include <algorithm>
#include <array>

#include "base/text.h"
#include "session/access/records.h"
#include "session/system/constraint_ids.h"
#include "tsql/grammar/cursor.h"
#include "tsql/secrets.h"
#include "types/folding.h"

namespace tarn::session {
namespace {

using catalog::Constraint;

std::pair<std::string_view, std::string_view> type_of(const Object& object) {
  // In the order of Constraint::Kind.
  constexpr auto constraints = std::to_array<std::pair<std::string_view, std::string_view>>({
      {"PK", "PRIMARY_KEY_CONSTRAINT"},
      {"UQ", "UNIQUE_CONSTRAINT"},
      {"F ", "FOREIGN_KEY_CONSTRAINT"},
      {"C ", "CHECK_CONSTRAINT"},
      {"D ", "DEFAULT_CONSTRAINT"},
  });
  if (object.constraint) return constraints.at(static_cast<size_t>(object.constraint->kind));
  if (object.is_policy) return {"SP", "SECURITY_POLICY"};
  if (object.routine) {
    switch (object.routine->kind) {
      case catalog::RoutineKind::Procedure: return {"P ", "SQL_STORED_PROCEDURE"};
      case catalog::RoutineKind::ScalarFunction: return {"FN", "SQL_SCALAR_FUNCTION"};
      case catalog::RoutineKind::InlineFunction: return {"IF", "SQL_INLINE_TABLE_VALUED_FUNCTION"};
      case catalog::RoutineKind::TableFunction: return {"TF", "SQL_TABLE_VALUED_FUNCTION"};
    }
  }
  if (object.table || object.view.value().is_external_table) return {"U ", "USER_TABLE"};
  return {"V ", "VIEW"};
}

/// None, if the table cannot be read: one damaged table must not fail the search for another's.
std::vector<Object> constraints_of(const State& state, const catalog::TableEntry& entry) {
  std::shared_ptr<const catalog::Table> table;
  try {
    table = state.catalog().open(entry, std::nullopt);
  } catch (const Error&) {
    return {};
  }
  std::vector<Object> objects;
  for (const Constraint& constraint : table->constraints) {
    if (!constraint.is_index()) objects.push_back(Object::of(state, entry, constraint));
  }
  return objects;
}

}  // namespace

Object Object::of(const State& state, const catalog::TableEntry& table, const Constraint& constraint) {
  return {state.constraint_ids.id_of(table.id, constraint.name),
          table.schema,
          constraint.name,
          table,
          std::nullopt,
          constraint};
}

std::string_view Object::type() const { return type_of(*this).first; }
std::string_view Object::type_description() const { return type_of(*this).second; }

Securable Object::securable(const catalog::Database& database) const {
  if (is_policy) return Securable::of(database, catalog::Policy{schema.name, name});
  return table ? Securable::of(database, *table) : Securable::of(database, routine ? *routine : view.value());
}

std::optional<std::string> Object::definition(const State& state, const catalog::Database& database) const {
  const Rights* viewer = state.catalog().viewer;
  if (viewer != nullptr && !viewer->sees_definition(securable(database))) return std::nullopt;
  if (view && !view->is_external_table) return tsql::without_secrets(view->definition);
  if (routine) return tsql::without_secrets(routine->definition);
  if (constraint && !constraint->expression.empty()) return parenthesized(constraint->expression);
  return std::nullopt;
}

std::vector<Object> tables_and_views(const State& state, const catalog::Database& database) {
  std::vector<Object> objects;
  for (const catalog::TableEntry& table : state.catalog().tables(database)) objects.push_back(Object::of(table));
  for (const catalog::View& view : state.catalog().views(database)) objects.push_back(Object::of(view));
  return objects;
}

std::vector<Object> policy_objects(const State& state, const catalog::Database& database) {
  std::vector<Object> objects;
  for (const auto& [id, policy] : policies_in(state.catalog(), database)) {
    const Override nobody(state.catalog().viewer, nullptr);
    for (const catalog::Schema& schema : state.catalog().schemas(database)) {
      if (schema.name == policy.schema)
        objects.push_back({.id = id, .schema = schema, .name = policy.name, .is_policy = true});
    }
  }
  return objects;
}

std::optional<Object> find_table_or_view(const State& state, const catalog::ObjectName& name) {
  if (const auto table = state.catalog().find_table(name.database, name.schema, name.name)) return Object::of(*table);
  if (const auto view = state.catalog().find_view(name.database, name.schema, name.name)) return Object::of(*view);
  return std::nullopt;
}

std::optional<Object> find_object(const State& state, const catalog::ObjectName& name) {
  if (auto found = find_table_or_view(state, name)) return found;
  if (const auto routine = state.catalog().find_routine(name.database, name.schema, name.name))
    return Object::of(*routine);
  if (const auto policy = find_policy(state.catalog(), name)) return find_object(state, name.database, policy->id);
  for (const catalog::TableEntry& table : state.catalog().constraint_holders(name)) {
    state.connection.throw_if_cancelled();
    for (Object& constraint : constraints_of(state, table)) {
      if (similar_name(constraint.name, name.name, name.database.collation)) return std::move(constraint);
    }
  }
  return std::nullopt;
}

std::optional<Object> find_object(const State& state, const catalog::Database& database, int id) {
  const std::optional<int> owner = state.constraint_ids.table_of(id);
  for (Object& object : tables_and_views(state, database)) {
    if (object.id == id) return std::move(object);
    if (object.id != owner || !object.table) continue;
    for (Object& constraint : constraints_of(state, *object.table)) {
      if (constraint.id == id) return std::move(constraint);
    }
  }
  for (const catalog::Routine& routine : state.catalog().routines(database)) {
    if (routine.id == id) return Object::of(routine);
  }
  for (Object& policy : policy_objects(state, database)) {
    if (policy.id == id) return std::move(policy);
  }
  return std::nullopt;
}

std::optional<Object> object_named_by(const State& state, const catalog::Database& database, const catalog::View& user,
                                      const tsql::syntax::Name& name) {
  if (!name.from_end(3).empty()) return std::nullopt;
  if (!name.from_end(2).empty()) {
    const std::optional<catalog::Database> named = state.catalog().find_database(name.from_end(2));
    if (!named || named->id != database.id) return std::nullopt;
  }
  const auto find_in = [&](std::string_view schema) {
    return find_object(state, {database, std::string(schema), name.last()});
  };
  if (!name.from_end(1).empty()) return find_in(name.from_end(1));
  std::optional<Object> own = name.parts.size() == 1 ? find_in(user.schema.name) : std::nullopt;
  return own ? own : find_in(default_schema);
}

std::vector<std::pair<int, const Constraint*>> numbered_indexes(const catalog::Table& table) {
  std::vector<std::pair<int, const Constraint*>> indexes;
  int last = 1;
  for (const bool statistics : {false, true}) {
    for (const Constraint& one : table.constraints) {
      if (!(one.is_unique() || one.is_index()) || (one.kind == Constraint::Kind::Statistics) != statistics) continue;
      indexes.insert(one.layout.clustered ? indexes.begin() : indexes.end(), {one.layout.clustered ? 1 : ++last, &one});
    }
  }
  return indexes;
}

int column_id(const catalog::Table& table, std::string_view name) {
  const auto found = std::ranges::find(table.columns, name, &catalog::Column::name);
  return found == table.columns.end() ? 0 : static_cast<int>(found - table.columns.begin()) + 1;
}

std::string parenthesized(std::string_view expression) {
  tsql::Cursor cursor(expression, true);
  const size_t count = tsql::tokenize(expression).size() - 1;
  size_t pairs = 0;
  while (cursor.at("(", pairs) && cursor.after_parentheses(pairs) == count - pairs) ++pairs;
  const std::string inner(cursor.peek(pairs).text.begin(), cursor.peek(count - pairs - 1).text.end());
  const size_t sign = cursor.at("-", pairs) ? 1 : 0;
  const bool is_number = count == 2 * pairs + sign + 1 && cursor.peek(pairs + sign).kind == tsql::Token::Kind::Number;
  return is_number && pairs > 0 ? "((" + inner + "))" : "(" + inner + ")";
}

const Constraint* default_of(const catalog::Table& table, std::string_view column) {
  const auto found = std::ranges::find_if(table.constraints, [&](const Constraint& one) {
    return one.kind == Constraint::Kind::Default && one.columns[0] == column;
  });
  return found == table.constraints.end() ? nullptr : &*found;
}

}  // namespace tarn::session
