#include "session/system/view_declaration.h"

#include <algorithm>

#include "session/messages.h"
#include "session/view_columns.h"

namespace tarn::session {
namespace {

/// Tells the client of a view or function that no longer binds, and goes on.
void visit_bound_columns(const ViewContext& context, const Object& owner,
                         const std::function<std::vector<ResultColumn>()>& bind,
                         const std::function<void(const ListedColumn&)>& visit) {
  context.state.connection.throw_if_cancelled();
  std::vector<ResultColumn> columns;
  try {
    columns = bind();
  } catch (const Error& error) {
    const bool tells_why = owner.definition(context.state, context.database).has_value();
    context.sink.message(Error(messages::view_not_listed, owner.name, tells_why ? error.what() : ""));
  }
  for (int id = 0; const ResultColumn& column : columns)
    visit({owner, nullptr, {column.name, column.type, column.nullable}, ++id, nullptr});
}

}  // namespace

using catalog::Constraint;

void for_each_table(const ViewContext& context, const std::function<void(const catalog::Table&)>& visit) {
  for (const catalog::TableEntry& entry : context.state.catalog().tables(context.database)) {
    context.state.connection.throw_if_cancelled();
    std::shared_ptr<const catalog::Table> table;
    try {
      table = context.state.catalog().open(entry, null);
    } catch (const Error& error) {
      context.sink.message(Error(messages::table_not_listed, error.what()));
      continue;
    }
    visit(*table);
  }
}

void for_each_constraint(const ViewContext& context, std::initializer_list<Constraint::Kind> kinds,
                         const std::function<void(const catalog::Table&, const Object&)>& visit) {
  for_each_table(context, [&](const catalog::Table& table) {
    for (const Constraint& constraint : table.constraints) {
      if (std::ranges::count(kinds, constraint.kind) > 0)
        visit(table, Object::of(context.state, table.entry, constraint));
    }
  });
}

void for_each_column(const ViewContext& context, const std::function<void(const ListedColumn&)>& visit) {
  for_each_table(context, [&](const catalog::Table& table) {
    const Object owner = Object::of(table.entry);
    int id = 0;
    for (const catalog::Column& column : table.columns)
      visit({owner, &table, column, ++id, default_of(table, column.name)});
  });
  for (const catalog::View& view : context.state.catalog().views(context.database))
    visit_bound_columns(context, Object::of(view), [&] { return view_columns(context.state, view); }, visit);
}

void for_each_function_column(const ViewContext& context, const std::function<void(const ListedColumn&)>& visit) {
  for (const catalog::Routine& routine : context.state.catalog().routines(context.database)) {
    if (routine.kind < catalog::RoutineKind::InlineFunction) continue;
    const StoredRoutine stored =
        find_stored(context.state, {context.database, routine.schema.name, routine.name}).value();
    visit_bound_columns(context, Object::of(routine), [&] { return function_columns(context.state, stored); }, visit);
  }
}

void for_each_reference(const ViewContext& context,
                        const std::function<void(const catalog::Table&, const Object&, const Reference&)>& visit) {
  std::map<int, catalog::TableEntry> entries;
  for (catalog::TableEntry& entry : context.state.catalog().tables(context.database))
    entries[entry.id] = std::move(entry);
  for_each_constraint(context, {Constraint::Kind::ForeignKey}, [&](const catalog::Table& table, const Object& object) {
    const Constraint& foreign = object.constraint.value();
    const auto entry = entries.find(foreign.referenced_table == 0 ? table.entry.id : foreign.referenced_table);
    if (entry == entries.end()) return;
    const std::shared_ptr<const catalog::Table> parent = context.state.catalog().open(entry->second, null);
    for (const auto& [id, key] : numbered_indexes(*parent)) {
      if (key->is_unique() && key->expression.empty() &&
          std::ranges::is_permutation(key->columns, foreign.referenced_columns))
        return visit(table, object, {parent, id, key});
    }
  });
}

Cell datetime_cell(std::optional<int64_t> time) {
  // Another writer's log may hold any number.
  constexpr int64_t last_second_of_9999 = 253'402'300'799'000'000;
  if (!time || *time < 0 || *time > last_second_of_9999) return null;
  const Value exact = Value::of({TypeId::DateTime2, 0, 6}, *time);
  return static_cast<int64_t>(scalar::convert(exact, SqlType::of(TypeId::DateTime)).integer());
}

std::vector<Cell> object_row(const ViewContext& context, const Object& object, std::initializer_list<Cell> more) {
  const int parent = object.constraint ? object.table.value().id : 0;
  const bool is_built_in = object.view && object.id < 0;
  catalog::Dates dates;
  context.state.connection.throw_if_cancelled();
  try {
    if (!is_built_in && !object.is_policy)
      dates = context.state.catalog().dates({context.database, object.schema.name, object.name});
  } catch (const Error&) {
    // A table that cannot be read is still listed.
    dates = {};
  }
  const int owner = is_built_in ? 0 : record_of(context.state.catalog(), object.securable(context.database))->owner;
  std::vector<Cell> row{object.name,
                        object.id,
                        Cell::only_if(owner != 0, owner),
                        object.schema.id,
                        parent,
                        object.type(),
                        object.type_description(),
                        datetime_cell(dates.created),
                        datetime_cell(dates.changed),
                        is_built_in};
  row.insert(row.end(), more);
  return row;
}

}  // namespace tarn::session
