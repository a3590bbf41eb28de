#include <array>

#include "session/system/types.h"
#include "session/system/view_declaration.h"

// INFORMATION_SCHEMA.
namespace tarn::session {
namespace {

using catalog::Table;
using Kind = catalog::Constraint::Kind;

/// A row that starts with an object's catalog, schema and name.
std::vector<Cell> named_row(const ViewContext& context, const Object& object, std::initializer_list<Cell> more) {
  std::vector<Cell> row{context.database.name, object.schema.name, object.name};
  row.insert(row.end(), more);
  return row;
}

Rows schemata(const ViewContext& context) {
  Rows rows;
  const Rights rights = rights_of(context.state);
  const catalog::Directory directory(context.state.catalog(), records_of(context.database));
  for (const catalog::Schema& schema : all_schemas(context.state.catalog(), context.database)) {
    const int owner = rights.owner_of(Securable::of(context.database, schema));
    rows.push_back({context.database.name, schema.name, directory.find(owner).value_or(catalog::Principal()).name, null,
                    null, "utf8"});
  }
  return rows;
}

Rows tables(const ViewContext& context) {
  Rows rows;
  for (const Object& object : tables_and_views(context.state, context.database)) {
    rows.push_back(named_row(context, object, {object.type() == "V " ? "VIEW" : "BASE TABLE"}));
  }
  return rows;
}

Rows views(const ViewContext& context) {
  Rows rows;
  for (const catalog::View& view : context.state.catalog().views(context.database)) {
    const Object object = Object::of(view);
    if (!view.is_external_table)
      rows.push_back(named_row(context, object, {object.definition(context.state, context.database), "NONE", "NO"}));
  }
  return rows;
}

Rows columns(const ViewContext& context) {
  Rows rows;
  for_each_column(context, [&](const ListedColumn& listed) {
    const SqlType& type = listed.type();
    const TypeMeasures measures = measure(type);
    const bool has_length = type.is_text() || type.is_binary() || type.id == TypeId::Xml;
    const bool counts = type.is_number() && type.id != TypeId::Bit;
    const std::optional<int> legacy = legacy_large_length(type.id);
    rows.push_back(
        named_row(context, listed.owner,
                  {listed.column.name,
                   listed.id,
                   listed.default_text(),
                   listed.column.nullable ? "YES" : "NO",
                   type_name(type.id),
                   Cell::only_if(has_length, legacy.value_or(type.length)),
                   Cell::only_if(has_length, legacy ? *legacy * (type.is_unicode() ? 2 : 1) : measures.length),
                   Cell::only_if(counts, measures.precision),
                   Cell::only_if(counts, type.is_float() ? 2 : 10),
                   Cell::only_if(counts && !type.is_float(), measures.scale),
                   Cell::only_if(type.is_temporal(), measures.scale),
                   null,
                   null,
                   Cell::only_if(type.is_text(), type.is_unicode() ? "UNICODE" : "utf8"),
                   null,
                   null,
                   listed.collation(),
                   null,
                   null,
                   null}));
  });
  return rows;
}

Rows table_constraints(const ViewContext& context) {
  // In the order of Constraint::Kind.
  constexpr std::array types{"PRIMARY KEY", "UNIQUE", "FOREIGN KEY", "CHECK"};
  Rows rows;
  for_each_constraint(
      context, {Kind::PrimaryKey, Kind::Unique, Kind::ForeignKey, Kind::Check},
      [&](const Table& table, const Object& object) {
        const char* type = types.at(static_cast<size_t>(object.constraint.value().kind));
        rows.push_back(named_row(context, object,
                                 {context.database.name, object.schema.name, table.entry.name, type, "NO", "NO"}));
      });
  return rows;
}

Rows key_column_usage(const ViewContext& context) {
  Rows rows;
  for_each_constraint(
      context, {Kind::PrimaryKey, Kind::Unique, Kind::ForeignKey}, [&](const Table& table, const Object& object) {
        int position = 0;
        for (const std::string& column : object.constraint.value().columns) {
          rows.push_back(named_row(context, object,
                                   {context.database.name, object.schema.name, table.entry.name, column, ++position}));
        }
      });
  return rows;
}

Rows constraint_column_usage(const ViewContext& context) {
  Rows rows;
  for_each_constraint(context, {Kind::PrimaryKey, Kind::Unique, Kind::ForeignKey, Kind::Check},
                      [&](const Table& table, const Object& object) {
                        for (const std::string& column : object.constraint.value().columns) {
                          rows.push_back(named_row(context, Object::of(table.entry),
                                                   {column, context.database.name, object.schema.name, object.name}));
                        }
                      });
  return rows;
}

Rows referential_constraints(const ViewContext& context) {
  Rows rows;
  for_each_reference(context, [&](const Table&, const Object& object, const Reference& reference) {
    rows.push_back(
        named_row(context, object,
                  {context.database.name, reference.table->entry.schema.name, reference.key->name, "SIMPLE",
                   name_of(object.constraint.value().on_update), name_of(object.constraint.value().on_delete)}));
  });
  return rows;
}

Rows check_constraints(const ViewContext& context) {
  Rows rows;
  for_each_constraint(context, {Kind::Check}, [&](const Table&, const Object& object) {
    rows.push_back(named_row(context, object, {object.definition(context.state, context.database)}));
  });
  return rows;
}

}  // namespace

std::vector<SystemView> standard_views() {
  constexpr std::string_view schema = "INFORMATION_SCHEMA";
  const std::string table = "TABLE_CATALOG sysname, TABLE_SCHEMA sysname, TABLE_NAME sysname, ";
  const std::string constraint = "CONSTRAINT_CATALOG sysname, CONSTRAINT_SCHEMA sysname, CONSTRAINT_NAME sysname";
  return {
      {schema, "SCHEMATA", schemata,
       "CATALOG_NAME sysname, SCHEMA_NAME sysname, SCHEMA_OWNER sysname, DEFAULT_CHARACTER_SET_CATALOG sysname, "
       "DEFAULT_CHARACTER_SET_SCHEMA sysname, DEFAULT_CHARACTER_SET_NAME sysname"},
      {schema, "TABLES", tables, table + "TABLE_TYPE varchar(10)"},
      {schema, "VIEWS", views,
       table + "VIEW_DEFINITION nvarchar(4000), CHECK_OPTION varchar(7), IS_UPDATABLE varchar(2)"},
      {schema, "COLUMNS", columns,
       table +
           "COLUMN_NAME sysname, ORDINAL_POSITION int, "
           "COLUMN_DEFAULT nvarchar(4000), IS_NULLABLE varchar(3), DATA_TYPE sysname, CHARACTER_MAXIMUM_LENGTH int, "
           "CHARACTER_OCTET_LENGTH int, NUMERIC_PRECISION tinyint, NUMERIC_PRECISION_RADIX smallint, NUMERIC_SCALE "
           "int, "
           "DATETIME_PRECISION smallint, CHARACTER_SET_CATALOG sysname, CHARACTER_SET_SCHEMA sysname, "
           "CHARACTER_SET_NAME sysname, COLLATION_CATALOG sysname, COLLATION_SCHEMA sysname, COLLATION_NAME sysname, "
           "DOMAIN_CATALOG sysname, DOMAIN_SCHEMA sysname, DOMAIN_NAME sysname"},
      {schema, "TABLE_CONSTRAINTS", table_constraints,
       constraint + ", " + table +
           "CONSTRAINT_TYPE varchar(11), IS_DEFERRABLE varchar(2), INITIALLY_DEFERRED varchar(2)"},
      {schema, "KEY_COLUMN_USAGE", key_column_usage,
       constraint + ", " + table + "COLUMN_NAME sysname, ORDINAL_POSITION int"},
      {schema, "CONSTRAINT_COLUMN_USAGE", constraint_column_usage, table + "COLUMN_NAME sysname, " + constraint},
      {schema, "REFERENTIAL_CONSTRAINTS", referential_constraints,
       constraint +
           ", UNIQUE_CONSTRAINT_CATALOG sysname, UNIQUE_CONSTRAINT_SCHEMA sysname, UNIQUE_CONSTRAINT_NAME sysname, "
           "MATCH_OPTION varchar(7), UPDATE_RULE varchar(11), DELETE_RULE varchar(11)"},
      {schema, "CHECK_CONSTRAINTS", check_constraints, constraint + ", CHECK_CLAUSE nvarchar(4000)"},
  };
}

}  // namespace tarn::session
