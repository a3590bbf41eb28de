#include "session/writing/constraints.h"

#include <algorithm>

#include "delta/snapshot.h"
#include "engine/expressions.h"
#include "engine/relations.h"
#include "session/definition/lookup.h"
#include "session/messages.h"
#include "session/writing/cascades.h"
#include "tsql/modification_binder.h"
#include "tsql/parser.h"

// Each constraint is a query for a row that breaks it, run on the table with the changes made.
namespace tarn::session {
namespace {

using catalog::Constraint;
using engine::Comparison;
using engine::ExpressionPtr;
using engine::RelationPtr;
using Names = std::vector<std::string>;

constexpr std::string_view defining = "ALTER TABLE";
constexpr std::string_view committing = "COMMIT";

ExpressionPtr is_null(const engine::Column& column) {
  return engine::condition(engine::Form::IsNull, {engine::column_reference(column)});
}

/// Some of a table's columns, perhaps only in the rows that an index's filter holds for.
RelationPtr columns_named(StatementContext& context, const TablePtr& table, const Names& names,
                          const std::string& filter = "") {
  const auto excluded = filter.empty() ? nullptr : tsql::parse_expression("NOT (" + filter + ")");
  const RelationPtr rows = tsql::bind_table(table, context.environment, excluded.get()).plan;
  std::vector<ExpressionPtr> values;
  std::vector<engine::Column> columns;
  for (const std::string& name : names) {
    const auto position = std::ranges::find(table->columns, name, &catalog::Column::name) - table->columns.begin();
    values.push_back(engine::column_reference(columns.emplace_back(rows->columns.at(position))));
  }
  return engine::project(rows, std::move(values), std::move(columns));
}

/// The left rows that have a partner on the right, or those that have none.
RelationPtr matched(engine::Join::Kind kind, Comparison comparison, const RelationPtr& left, const RelationPtr& right) {
  std::vector<ExpressionPtr> tests;
  for (size_t i = 0; i < left->columns.size(); ++i) {
    tests.push_back(engine::compare(comparison, engine::column_reference(left->columns[i]),
                                    engine::column_reference(right->columns[i])));
  }
  return engine::join({kind, engine::condition(engine::Form::And, std::move(tests))}, left, right);
}

/// The first columns of one row, as `(1, north)`, or nothing if there is no row.
std::optional<std::string> any_row(StatementContext& context, const RelationPtr& rows, size_t width) {
  const std::vector columns(rows->columns.begin(), rows->columns.begin() + static_cast<ptrdiff_t>(width));
  std::optional<std::string> text;
  context.state.connection.run(
      *engine::relation(engine::Order{.limit = 1}, {rows}, columns), [&](std::span<const ColumnView> found, size_t) {
        for (size_t i = 0; i < width; ++i) {
          const Value value = found[i].value(0, columns[i].type);
          text = (text ? *text + ", " : "(") + (value.is_null() ? "<NULL>" : scalar::display(value));
        }
        *text += ")";
        return false;
      });
  return text;
}

/// A key for a message, unless the user may not read all of its table.
std::string shown(StatementContext& context, const catalog::Table& table, const std::string& key) {
  const Rights& rights = context.environment.rights();
  if (rights.is_administrator() || !table.snapshot) return key;
  return rights.reads_whole(securable_of(context, table.entry)) ? key : "withheld";
}

/// Whether one row was added, and the bounds of the key's integer columns rule out its twin in every other file.
bool is_alone_by_statistics(const catalog::Table& table, const catalog::Table& added, const Names& key) {
  if (!table.snapshot || added.snapshot->rows() != 1) return false;
  std::vector<bool> ruled_out(table.snapshot->file_count());
  for (size_t column = 0; column < table.columns.size(); ++column) {
    if (!table.columns[column].type.is_integer() || std::ranges::count(key, table.columns[column].name) == 0) continue;
    const delta::ColumnStatistics& own = added.snapshot->statistics(column);
    const auto* value = std::get_if<Int128>(&own.min);
    if (value == nullptr || !own.may_have_value || own.min != own.max) continue;
    for (size_t file = 0; const delta::ColumnStatistics& bounds : table.snapshot->file_statistics(column)) {
      const auto *min = std::get_if<Int128>(&bounds.min), *max = std::get_if<Int128>(&bounds.max);
      if ((min != nullptr && *min > *value) || (max != nullptr && *max < *value)) ruled_out[file] = true;
      ++file;
    }
  }
  return std::ranges::count(ruled_out, false) == 1;
}

/// Nulls count as equal, as in SQL Server. Only keys that `added` holds are looked at.
std::optional<std::string> duplicate_key(StatementContext& context, const TablePtr& table, const TablePtr& added,
                                         const Constraint& unique) {
  const Names& key = unique.columns;
  if (is_alone_by_statistics(*table, *added, key)) return std::nullopt;
  RelationPtr rows = columns_named(context, table, key, unique.expression);
  if (!table->snapshot || added->snapshot->files().size() < table->snapshot->files().size()) {
    const Comparison equal =
        std::ranges::any_of(rows->columns, &engine::Column::nullable) ? Comparison::Same : Comparison::Equal;
    rows = matched(engine::Join::Kind::Semi, equal, rows, columns_named(context, added, key));
  }
  const engine::Column count{context.environment.new_column_id(), {TypeId::BigInt}};
  engine::Aggregate groups{.functions = {{.result = count}}};
  std::vector<engine::Column> columns = rows->columns;
  for (const engine::Column& column : columns) groups.keys.push_back(engine::column_reference(column));
  columns.push_back(count);
  const ExpressionPtr repeats =
      engine::compare(Comparison::Greater, engine::column_reference(count), engine::constant(Value::of(count.type, 1)));
  return any_row(context, engine::filter(engine::relation(std::move(groups), {rows}, columns), repeats), key.size());
}

/// A key with a null in it refers to nothing, and so is no orphan. Given `earlier` parents, only a row
/// that had one among them counts.
std::optional<std::string> orphan(StatementContext& context, const TablePtr& children, const TablePtr& parents,
                                  const Constraint& key, const TablePtr& earlier = nullptr) {
  RelationPtr rows = columns_named(context, children, key.columns);
  if (earlier)
    rows = matched(engine::Join::Kind::Semi, Comparison::Equal, rows,
                   columns_named(context, earlier, key.referenced_columns));
  for (const engine::Column& column : std::vector(rows->columns))
    rows = engine::filter(rows, engine::condition(engine::Form::Not, {is_null(column)}));
  return any_row(context,
                 matched(engine::Join::Kind::Anti, Comparison::Equal, rows,
                         columns_named(context, parents, key.referenced_columns)),
                 key.columns.size());
}

TablePtr referenced_table(StatementContext& context, const TablePtr& table, const Constraint& key) {
  if (key.referenced_table == 0 || key.referenced_table == table->entry.id) return table;
  const std::vector<catalog::TableEntry> tables =
      context.transaction.tables(context.transaction.database_named(table->entry.database));
  const auto found = std::ranges::find(tables, key.referenced_table, &catalog::TableEntry::id);
  if (found == tables.end()) throw Error(messages::referenced_table_missing, key.name);
  return context.transaction.open(*found, std::nullopt);
}

void verify_added(StatementContext& context, const TablePtr& table, const TablePtr& added, const Constraint& constraint,
                  std::string_view statement) {
  if (!constraint.enforced) return;
  const std::string name = table->entry.full_name();
  if (constraint.kind == Constraint::Kind::Check) {
    const tsql::syntax::ExpressionPtr condition = tsql::parse_expression(constraint.expression);
    // Its maker had the permissions that it needs.
    const Override trusted(context.environment.trusted, true);
    if (any_row(context, tsql::bind_table(added, context.environment, condition.get()).plan, 1)) {
      throw Error(messages::check_violated, statement, constraint.name, name);
    }
  } else if (constraint.kind == Constraint::Kind::ForeignKey) {
    const TablePtr parents = referenced_table(context, table, constraint);
    if (const auto key = orphan(context, added, parents, constraint)) {
      throw Error(messages::foreign_key_violated, statement, constraint.name, parents->entry.full_name(),
                  shown(context, *table, *key));
    }
  } else if (const auto key =
                 constraint.is_unique() ? duplicate_key(context, table, added, constraint) : std::nullopt) {
    if (statement == defining)
      throw Error(messages::duplicate_in_new_key, constraint.name, name, shown(context, *table, *key));
    if (constraint.is_index())
      throw Error(messages::duplicate_in_index, name, constraint.name, shown(context, *table, *key));
    throw Error(messages::duplicate_key, constraint.kind == Constraint::Kind::PrimaryKey ? "PRIMARY KEY" : "UNIQUE KEY",
                constraint.name, name, shown(context, *table, *key));
  }
}

void verify_references(StatementContext& context, const TablePtr& table, const TablePtr& before,
                       std::string_view statement) {
  for (const auto& [children, key] : keys_to(context.transaction, table)) {
    const auto value =
        key.enforced ? orphan(context, children, table, key, key.trusted ? nullptr : before) : std::nullopt;
    if (!value) continue;
    if (has_action(key) && statement == committing)
      throw Error(messages::cascade_conflict, children->entry.full_name());
    throw Error(messages::reference_violated, statement, key.name, children->entry.full_name(),
                shown(context, *children, shown(context, *table, *value)));
  }
}

/// Had the MERGE seen the others' rows, it would have matched one of them and not inserted.
void verify_merge(StatementContext& context, const catalog::Race& race, const MergeKeys& merge) {
  const TablePtr& table = race.ours.table;
  if (merge.table != table->entry.id || !race.ours.added || !race.added_by_others) return;
  Names key;
  for (const size_t column : merge.columns) {
    if (column < table->columns.size()) key.push_back(table->columns[column].name);
  }
  if (key.empty() ||
      any_row(context,
              matched(engine::Join::Kind::Semi, Comparison::Same, columns_named(context, race.ours.added, key),
                      columns_named(context, race.added_by_others, key)),
              1)) {
    throw Error(messages::merge_conflict, table->entry.full_name());
  }
}

}  // namespace

void verify_constraints(StatementContext& context, const catalog::TableChange& change, std::string_view statement,
                        const TablePtr& before) {
  for (const Constraint& constraint : change.table->constraints) {
    if (change.added) verify_added(context, change.table, change.added, constraint, statement);
  }
  if (change.removed_rows && change.table->snapshot) verify_references(context, change.table, before, statement);
}

void verify_constraint(StatementContext& context, const TablePtr& table, const Constraint& constraint) {
  verify_added(context, table, table, constraint, defining);
}

void verify_no_nulls(StatementContext& context, const TablePtr& table, size_t column) {
  const RelationPtr rows = columns_named(context, table, {table->columns[column].name});
  if (any_row(context, engine::filter(rows, is_null(rows->columns[0])), 1)) {
    throw Error(messages::null_not_allowed, table->columns[column].name, table->entry.full_name(), "ALTER TABLE");
  }
}

void verify_races(StatementContext& context, std::span<const catalog::Race> races, std::span<const MergeKeys> merges) {
  for (const catalog::Race& race : races) {
    for (const MergeKeys& merge : merges) verify_merge(context, race, merge);
    verify_constraints(context, race.ours, committing);
  }
}

}  // namespace tarn::session
