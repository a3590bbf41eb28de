#include <array>

#include "session/definition/schema_binding.h"
#include "session/system/view_declaration.h"

namespace tarn::session {
namespace {

using Kind = catalog::Constraint::Kind;

std::vector<Object> all_objects(const ViewContext& context) {
  std::vector<Object> objects = tables_and_views(context.state, context.database);
  for (const catalog::Routine& routine : context.state.catalog().routines(context.database))
    objects.push_back(Object::of(routine));
  std::ranges::move(policy_objects(context.state, context.database), std::back_inserter(objects));
  for_each_constraint(context, {Kind::PrimaryKey, Kind::Unique, Kind::ForeignKey, Kind::Check, Kind::Default},
                      [&](const catalog::Table&, const Object& constraint) { objects.push_back(constraint); });
  return objects;
}

Rows objects(const ViewContext& context) {
  Rows rows;
  for (const Object& object : all_objects(context)) rows.push_back(object_row(context, object));
  return rows;
}

Rows tables(const ViewContext& context) {
  Rows rows;
  for (const catalog::TableEntry& table : context.state.catalog().tables(context.database)) {
    rows.push_back(object_row(context, Object::of(table), {false, false, 0, "NON_TEMPORAL_TABLE"}));
  }
  for (const catalog::View& table : context.state.catalog().views(context.database)) {
    if (table.is_external_table)
      rows.push_back(object_row(context, Object::of(table), {true, false, 0, "NON_TEMPORAL_TABLE"}));
  }
  return rows;
}

Rows views(const ViewContext& context) {
  Rows rows;
  for (const catalog::View& view : context.state.catalog().views(context.database)) {
    if (!view.is_external_table) rows.push_back(object_row(context, Object::of(view), {false}));
  }
  return rows;
}

Rows built_in_objects(const ViewContext& context) {
  Rows rows;
  for (const auto& [object, columns] : system_objects(context)) rows.push_back(object_row(context, object));
  return rows;
}

Rows built_in_views(const ViewContext& context) {
  Rows rows = built_in_objects(context);
  for (std::vector<Cell>& row : rows) row.emplace_back(false);
  return rows;
}

Rows modules(const ViewContext& context) {
  Rows rows;
  for (const catalog::View& view : context.state.catalog().views(context.database)) {
    if (!view.is_external_table)
      rows.push_back(
          {view.id, Object::of(view).definition(context.state, context.database), true, true, is_schema_bound(view)});
  }
  for (const catalog::Routine& routine : context.state.catalog().routines(context.database))
    rows.push_back({routine.id, Object::of(routine).definition(context.state, context.database), true, true, false});
  return rows;
}

Rows classic_objects(const ViewContext& context) {
  // Old scripts tell the kinds apart by `sysstat & 0xf`. These are in the order of Constraint::Kind.
  constexpr std::array constraint_status{12, 12, 11, 10, 6};
  Rows rows;
  for (const Object& object : all_objects(context)) {
    const auto& constraint = object.constraint;
    const int status = constraint              ? constraint_status.at(static_cast<size_t>(constraint->kind))
                       : object.type() == "V " ? 2
                       : object.type() == "U " ? 3
                       : object.type() == "P " ? 4
                                               : 0;
    rows.push_back({object.name, object.id, object.type(), object.schema.id, constraint ? object.table.value().id : 0,
                    constraint && constraint->is_unique() ? "K " : object.type(), status, 0});
  }
  return rows;
}

}  // namespace

std::vector<SystemView> object_views() {
  return {
      {"sys", "objects", objects, std::string(object_columns)},
      {"sys", "tables", tables,
       object_columns_and(
           "is_external bit, is_memory_optimized bit, temporal_type tinyint, temporal_type_desc nvarchar(60)")},
      {"sys", "views", views, object_columns_and("with_check_option bit")},
      {"sys", "system_objects", built_in_objects, std::string(object_columns)},
      {"sys", "all_objects", both<objects, built_in_objects>, std::string(object_columns)},
      {"sys", "system_views", built_in_views, object_columns_and("with_check_option bit")},
      {"sys", "all_views", both<views, built_in_views>, object_columns_and("with_check_option bit")},
      {"sys", "sql_modules", modules,
       "object_id int, definition nvarchar(max), uses_ansi_nulls bit, uses_quoted_identifier bit, is_schema_bound bit"},
      {"sys", "sysobjects", classic_objects,
       "name sysname, id int, xtype char(2), uid int, parent_obj int, type char(2), sysstat smallint, category int"},
  };
}

}  // namespace tarn::session
