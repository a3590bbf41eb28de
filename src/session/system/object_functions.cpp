#include <algorithm>

#include "base/text.h"
#include "catalog/declarations.h"
#include "session/definition/schema_binding.h"
#include "session/system/function_declaration.h"
#include "session/system/object_names.h"
#include "session/system/objects.h"
#include "session/system/types.h"
#include "session/system/views.h"
#include "session/view_columns.h"
#include "tsql/parser.h"
#include "types/folding.h"

// Functions of the catalog.
namespace tarn::session {
namespace {

using Call = FunctionCall;
using Kind = catalog::Constraint::Kind;

/// The database whose id is this argument, or the current one if the argument is left out.
std::optional<catalog::Database> database_at(const Call& call, size_t position) {
  if (position >= call.arguments.size()) return call.state.database;
  for (catalog::Database& candidate : call.state.catalog().databases()) {
    if (candidate.id == call.number(position)) return std::move(candidate);
  }
  return null;
}

/// By its id in the current database, or a table or view by its name.
std::optional<Object> object_of(const State& state, const Value& given) {
  if (given.type.is_integer()) return find_object(state, state.database, static_cast<int>(given.integer()));
  const std::optional<catalog::ObjectName> name = object_name_in(state, given.bytes());
  return name ? find_table_or_view(state, *name) : null;
}

/// Takes the object's id, and perhaps its database's.
std::optional<Object> object_in_database(const Call& call) {
  const auto database = database_at(call, 1);
  return database ? find_object(call.state, *database, call.number(0)) : null;
}

std::shared_ptr<const catalog::Table> table_of(const Call& call) {
  const std::optional<Object> object = object_of(call.state, call.arguments[0]);
  return object && object->is_table() ? call.state.catalog().open(object->table.value(), null) : nullptr;
}

std::vector<catalog::Column> columns_of(const Call& call) {
  const std::optional<Object> object = object_of(call.state, call.arguments[0]);
  if (object && object->is_table()) return call.state.catalog().open(object->table.value(), null)->columns;
  if (!object || !object->view) return {};
  const auto described = call.view_columns->find(object->id);
  if (described == call.view_columns->end()) {
    throw Error(messages::unsupported, "COL_LENGTH of another database's view whose name varies from row to row");
  }
  std::vector<catalog::Column> columns;
  for (const ResultColumn& column : described->second) columns.push_back({column.name, column.type, column.nullable});
  return columns;
}

Cell database_id(const Call& call) {
  const auto database = call.arguments.empty() ? call.state.database : call.state.catalog().find_database(call.text(0));
  return database ? Cell(database->id) : null;
}

Cell database_name(const Call& call) {
  const auto database = database_at(call, 0);
  return database ? Cell(database->name) : null;
}

Cell schema_id(const Call& call) {
  const std::string name = call.arguments.empty() ? default_schema_of(call.state, call.state.database) : call.text(0);
  Cell id = null;
  for (const catalog::Schema& schema : all_schemas(call.state.catalog(), call.state.database)) {
    if (schema.name == name) return schema.id;
    if (similar_name(schema.name, name, call.state.database.collation)) id = schema.id;
  }
  return id;
}

Cell schema_name(const Call& call) {
  if (call.arguments.empty()) return default_schema_of(call.state, call.state.database);
  for (const catalog::Schema& schema : all_schemas(call.state.catalog(), call.state.database)) {
    if (schema.id == call.number(0)) return schema.name;
  }
  return null;
}

Cell object_id(const Call& call) {
  const std::optional<catalog::ObjectName> name = object_name_in(call.state, call.text(0));
  if (!name) return null;
  const std::string type = call.arguments.size() > 1 ? ascii_upper(trim_trailing_spaces(call.text(1))) : "";
  if (const auto view = system_view_id(name->schema, name->name))
    return Cell::only_if(type.empty() || type == "V", *view);
  const bool may_be_constraint = type != "U" && type != "V" && !name->name.starts_with('#');
  const std::optional<Object> object =
      may_be_constraint ? find_object(call.state, *name) : find_table_or_view(call.state, *name);
  return object && (type.empty() || type == trim_trailing_spaces(object->type())) ? Cell(object->id) : null;
}

Cell object_name(const Call& call) {
  const auto object = object_in_database(call);
  return object ? Cell(object->name) : null;
}

Cell object_schema_name(const Call& call) {
  const auto object = object_in_database(call);
  return object ? Cell(object->schema.name) : null;
}

Cell object_definition(const Call& call) {
  const auto object = object_in_database(call);
  return object ? Cell(object->definition(call.state, database_at(call, 1).value())) : null;
}

Cell table_property(const catalog::Table& table, std::string_view property) {
  const auto has = [&](Kind kind) {
    return std::ranges::count(table.constraints, kind, &catalog::Constraint::kind) > 0;
  };
  if (property == "tablehasprimarykey") return has(Kind::PrimaryKey);
  if (property == "tablehasuniquecnst") return has(Kind::Unique);
  if (property == "tablehasforeignkey") return has(Kind::ForeignKey);
  if (property == "tablehascheckcnst") return has(Kind::Check);
  if (property == "tablehasdefaultcnst") return has(Kind::Default);
  if (property == "tablehasindex")
    return has(Kind::PrimaryKey) || has(Kind::Unique) || has(Kind::UniqueIndex) || has(Kind::Index);
  if (property == "tablehasclustindex")
    return std::ranges::any_of(table.constraints, [](const auto& one) { return one.layout.clustered; });
  if (property == "tablehasidentity")
    return std::ranges::any_of(table.columns, [](const auto& one) { return one.identity.has_value(); });
  throw Error(messages::unsupported, "the object property " + std::string(property));
}

Cell object_property(const Call& call) {
  constexpr auto type_tests = std::to_array<std::pair<std::string_view, std::string_view>>({{"istable", "U "},
                                                                                            {"isusertable", "U "},
                                                                                            {"isview", "V "},
                                                                                            {"isprimarykey", "PK"},
                                                                                            {"isuniquecnst", "UQ"},
                                                                                            {"isforeignkey", "F "},
                                                                                            {"ischeckcnst", "C "},
                                                                                            {"isdefaultcnst", "D "},
                                                                                            {"isprocedure", "P "},
                                                                                            {"istrigger", "TR"},
                                                                                            {"isscalarfunction", "FN"},
                                                                                            {"isinlinefunction", "IF"},
                                                                                            {"istablefunction", "TF"},
                                                                                            {"issystemtable", "S "}});
  const std::optional<Object> object = object_of(call.state, call.arguments[0]);
  if (!object) return null;
  const std::string property = ascii_lower(call.text(1));
  for (const auto& [name, type] : type_tests) {
    if (property == name) return object->type() == type;
  }
  const auto& constraint = object->constraint;
  if (property == "isconstraint") return constraint.has_value();
  if (property == "isschemabound")
    return Cell::only_if(object->view || object->routine, object->view && is_schema_bound(*object->view));
  if (property == "ismsshipped") return false;
  if (property == "schemaid") return object->schema.id;
  if (property == "cnstisdisabled") return Cell::only_if(constraint.has_value(), constraint && !constraint->enforced);
  if (property == "cnstisnottrusted")
    return Cell::only_if(constraint.has_value(), constraint && !(constraint->enforced && constraint->trusted));
  if (property.starts_with("table") && !object->is_table()) return null;
  if (property == "tablehasforeignref") return !call.state.catalog().referencing(object->table.value()).empty();
  if (property.starts_with("table")) return table_property(*table_of(call), property);
  throw Error(messages::unsupported, "the object property " + property);
}

Cell column_name(const Call& call) {
  const std::vector<catalog::Column> columns = columns_of(call);
  const int position = call.number(1);
  return position >= 1 && position <= std::ssize(columns) ? Cell(columns[position - 1].name) : null;
}

Cell property_of_column(const Call& call, std::string_view property) {
  const std::vector<catalog::Column> columns = columns_of(call);
  const auto column = std::ranges::find_if(
      columns, [&](const auto& one) { return similar_name(one.name, call.text(1), call.state.database.collation); });
  if (column == columns.end()) return null;
  const SqlType& type = column->declared_type();
  const bool has_length = type.length != 0;
  const int length = legacy_large_length(type.id).value_or(type.length);
  if (property.empty()) return measure(type).length;
  if (property == "allowsnull") return column->nullable;
  if (property == "columnid") return column - columns.begin() + 1;
  if (property == "isidentity") return column->identity.has_value();
  if (property == "iscomputed") return column->computed.has_value();
  if (property == "precision") return has_length ? length : measure(type).precision;
  if (property == "scale") return Cell::only_if(!has_length && !type.is_float(), measure(type).scale);
  if (property == "charmaxlen") return Cell::only_if(has_length, length);
  for (const std::string_view never : {"isrowguidcol", "issparse", "iscolumnset", "ishidden", "generatedalwaystype"}) {
    if (property == never) return 0;
  }
  throw Error(messages::unsupported, "the column property " + std::string(property));
}

Cell column_length(const Call& call) { return property_of_column(call, ""); }
Cell column_property(const Call& call) {
  return call.text(2).empty() ? null : property_of_column(call, ascii_lower(call.text(2)));
}

enum class IdentityPart : uint8_t { Seed, Step, Current };

template <IdentityPart part>
Cell identity(const Call& call) {
  const auto table = table_of(call);
  if (!table) return null;
  for (const catalog::Column& column : table->columns) {
    if (!column.identity) continue;
    if (part == IdentityPart::Step) return column.identity->step;
    if (part == IdentityPart::Seed) return column.identity->seed;
    const catalog::Database database = call.state.catalog().database_named(table->entry.database);
    if (!viewer_reads_whole(call.state, database, table->entry)) return null;
    return call.state.catalog().last_identity(*table).value_or(catalog::first_identity(*table, *column.identity));
  }
  return null;
}

Cell type_id(const Call& call) {
  const auto found = std::ranges::find(system_types(), ascii_lower(call.text(0)), &SystemType::name);
  return found == system_types().end() ? null : Cell(found->user_id);
}

Cell type_name_of(const Call& call) {
  const auto found = std::ranges::find(system_types(), call.number(0), &SystemType::user_id);
  return found == system_types().end() ? null : Cell(found->name);
}

}  // namespace

ViewColumns describe_views(State& state, const std::optional<Value>& object) {
  ViewColumns described;
  // A view that is itself being described runs no function.
  if (state.options.format_only || (object && object->is_null())) return described;
  std::vector<catalog::View> views;
  if (!object) {
    views = state.catalog().views(state.database);
  } else if (const std::optional<Object> found = object_of(state, *object); found && found->view) {
    views.push_back(*found->view);
  }
  for (const catalog::View& view : views) {
    try {
      described[view.id] = view_columns(state, view);
    } catch (const Error&) {
      described[view.id] = {};
    }
  }
  return described;
}

std::vector<SystemFunction> object_functions() {
  return {
      {"col_length", smallint_type, column_length, 2, {text_type, text_type}, true},
      {"col_name", text_type, column_name, 2, {int_type, int_type}, true},
      {"columnproperty", int_type, column_property, 3, {int_type, text_type, text_type}, true},
      {"db_id", smallint_type, database_id, 0, {text_type}},
      {"db_name", name_type, database_name, 0, {int_type}},
      {"ident_current", identity_type, identity<IdentityPart::Current>, 1, {text_type}},
      {"ident_incr", identity_type, identity<IdentityPart::Step>, 1, {text_type}},
      {"ident_seed", identity_type, identity<IdentityPart::Seed>, 1, {text_type}},
      {"object_definition", SqlType::nvarchar(), object_definition, 1, {int_type}},
      {"object_id", int_type, object_id, 1, {text_type, text_type}},
      {"object_name", name_type, object_name, 1, {int_type, int_type}},
      {"object_schema_name", name_type, object_schema_name, 1, {int_type, int_type}},
      {"objectproperty", int_type, object_property, 2, {int_type, text_type}},
      {"schema_id", int_type, schema_id, 0, {text_type}},
      {"schema_name", name_type, schema_name, 0, {int_type}},
      {"type_id", int_type, type_id, 1, {text_type}},
      {"type_name", name_type, type_name_of, 1, {int_type}},
  };
}

}  // namespace tarn::session
