#include "session/system/types.h"
#include "session/system/view_declaration.h"
#include "tsql/parser.h"

namespace tarn::session {
namespace {

constexpr std::string_view column_columns =
    "object_id int, name sysname, column_id int, system_type_id tinyint, user_type_id int, max_length smallint, "
    "precision tinyint, scale tinyint, collation_name sysname, is_nullable bit, is_identity bit, is_computed bit, "
    "default_object_id int, is_rowguidcol bit, is_sparse bit, is_hidden bit, generated_always_type tinyint, "
    "encryption_type int, is_masked bit";

int default_id(const ViewContext& context, const ListedColumn& listed) {
  if (listed.default_constraint == nullptr) return 0;
  return Object::of(context.state, listed.table->entry, *listed.default_constraint).id;
}

std::vector<Cell> column_row(const ViewContext& context, const ListedColumn& listed) {
  const SystemType& type = system_type(listed.type().id);
  const TypeMeasures measures = measure(listed.type());
  const catalog::Column& column = listed.column;
  return {
      listed.owner.id,
      column.name,
      listed.id,
      type.system_id,
      type.user_id,
      measures.length,
      measures.precision,
      measures.scale,
      listed.collation(),
      column.nullable,
      column.identity.has_value(),
      column.computed.has_value(),
      default_id(context, listed),
      false,
      false,
      false,
      0,
      null,
      listed.table != nullptr &&
          record_of(context.state.catalog(), listed.owner.securable(context.database))->masks.contains(column.name)};
}

Rows columns(const ViewContext& context) {
  Rows rows;
  const auto add = [&](const ListedColumn& listed) { rows.push_back(column_row(context, listed)); };
  for_each_column(context, add);
  for_each_function_column(context, add);
  return rows;
}

Rows built_in_columns(const ViewContext& context) {
  Rows rows;
  for (const auto& [view, declaration] : system_objects(context)) {
    int id = 0;
    for (const auto& [name, type] : tsql::parse_columns(declaration)) {
      rows.push_back(column_row(context, {view, nullptr, {name, type}, ++id, nullptr}));
    }
  }
  return rows;
}

Rows identity_columns(const ViewContext& context) {
  Rows rows;
  for_each_table(context, [&](const catalog::Table& table) {
    for (const catalog::Column& column : table.columns) {
      if (!column.identity) continue;
      auto& row = rows.emplace_back(
          column_row(context, {Object::of(table.entry), &table, column, column_id(table, column.name), nullptr}));
      row.insert(row.end(), {column.identity->seed, column.identity->step,
                             Cell::only_if(viewer_reads_whole(context.state, context.database, table.entry),
                                           context.state.catalog().last_identity(table)),
                             false});
    }
  });
  return rows;
}

Rows computed_columns(const ViewContext& context) {
  Rows rows;
  for_each_table(context, [&](const catalog::Table& table) {
    const Object owner = Object::of(table.entry);
    const Rights* viewer = context.state.catalog().viewer;
    for (const catalog::Column& column : table.columns) {
      if (!column.computed) continue;
      const bool shows = viewer == nullptr || viewer->sees_definition(owner.securable(context.database));
      auto& row =
          rows.emplace_back(column_row(context, {owner, &table, column, column_id(table, column.name), nullptr}));
      row.insert(row.end(),
                 {Cell::only_if(shows, parenthesized(column.computed->expression)), true, column.computed->persisted});
    }
  });
  return rows;
}

Rows classic_columns(const ViewContext& context) {
  Rows rows;
  for_each_column(context, [&](const ListedColumn& listed) {
    const SystemType& type = system_type(listed.type().id);
    const TypeMeasures measures = measure(listed.type());
    rows.push_back({listed.column.name, listed.owner.id, type.system_id, type.user_id, measures.length,
                    measures.precision, measures.scale, listed.id, default_id(context, listed),
                    listed.column.computed.has_value(), listed.column.nullable, listed.collation()});
  });
  return rows;
}

}  // namespace

std::vector<SystemView> column_views() {
  return {
      {"sys", "columns", columns, std::string(column_columns)},
      {"sys", "system_columns", built_in_columns, std::string(column_columns)},
      {"sys", "all_columns", both<columns, built_in_columns>, std::string(column_columns)},
      {"sys", "identity_columns", identity_columns,
       std::string(column_columns) +
           ", seed_value bigint, increment_value bigint, last_value bigint, is_not_for_replication bit"},
      {"sys", "computed_columns", computed_columns,
       std::string(column_columns) + ", definition nvarchar(max), uses_database_collation bit, is_persisted bit"},
      {"sys", "syscolumns", classic_columns,
       "name sysname, id int, xtype tinyint, xusertype smallint, length smallint, xprec tinyint, xscale tinyint, "
       "colid int, cdefault int, iscomputed int, isnullable int, collation sysname"},
  };
}

}  // namespace tarn::session
