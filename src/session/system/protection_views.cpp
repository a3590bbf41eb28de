#include <fmt/format.h>

#include "base/quoting.h"
#include "catalog/names.h"
#include "session/access/records.h"
#include "session/system/view_declaration.h"

// Permissions, masks and security policies.
namespace tarn::session {
namespace {

using catalog::Grant;

int position_of(const ViewContext& context, const ListedSecurable& object, const std::string& column) {
  if (column.empty()) return 0;
  const std::vector<catalog::Column> columns = columns_in(context.state, object);
  const auto found = std::ranges::find(columns, column, &catalog::Column::name);
  return found == columns.end() ? 0 : static_cast<int>(found - columns.begin()) + 1;
}

/// A user sees its own, and all on what it may see the definition of.
std::vector<Grant> grants_seen(const State& state, const Securable& securable) {
  std::vector<Grant> grants = record_of(state.catalog(), securable)->grants;
  const Rights* viewer = state.catalog().viewer;
  if (viewer == nullptr || grants.empty() || viewer->sees_definition(securable)) return grants;
  std::erase_if(grants, [&](const Grant& grant) { return !viewer->acts_as(securable, grant.grantee); });
  return grants;
}

void add_grants(const ViewContext& context, const ListedSecurable& listed, Rows& rows) {
  // In the order of SecurableClass. SQL Server has no class for a semantic model.
  constexpr auto classes = std::to_array<std::pair<int, std::string_view>>({{100, "SERVER"},
                                                                            {101, "SERVER_PRINCIPAL"},
                                                                            {200, "SEMANTIC_MODEL"},
                                                                            {0, "DATABASE"},
                                                                            {4, "DATABASE_PRINCIPAL"},
                                                                            {4, "DATABASE_PRINCIPAL"},
                                                                            {32, "DATABASE_SCOPED_CREDENTIAL"},
                                                                            {3, "SCHEMA"},
                                                                            {1, "OBJECT_OR_COLUMN"}});
  const Securable& securable = listed.securable;
  const auto& [number, description] = classes.at(static_cast<size_t>(securable.kind));
  for (const Grant& grant : grants_seen(context.state, securable)) {
    const catalog::PermissionDeclaration& declared = declaration_of(grant.permission);
    const std::string_view state = grant.state == Grant::State::Denied    ? "DENY"
                                   : grant.state == Grant::State::Granted ? "GRANT"
                                                                          : "GRANT_WITH_GRANT_OPTION";
    rows.push_back({number, description, listed.id, position_of(context, listed, grant.column), grant.grantee,
                    grant.grantor, declared.code, declared.name, std::string(1, static_cast<char>(grant.state)), state,
                    securable.name});
  }
}

Rows database_permissions(const ViewContext& context) {
  constexpr int dbo = catalog::principals::dbo;
  Rows rows{{0, "DATABASE", 0, 0, dbo, dbo, "CO  ", "CONNECT", "G", "GRANT", context.database.name}};
  for (const ListedSecurable& one : securables_in(context.state.catalog(), context.database))
    add_grants(context, one, rows);
  return rows;
}

Rows table_privileges(const ViewContext& context) {
  const catalog::Directory users(context.state.catalog(), records_of(context.database));
  const auto name_of = [&](int id) { return users.find(id).value_or(catalog::Principal()).name; };
  Rows rows;
  for (const Object& object : tables_and_views(context.state, context.database)) {
    for (const Grant& grant : grants_seen(context.state, object.securable(context.database))) {
      if (grant.state == Grant::State::Denied || !grant.column.empty()) continue;
      rows.push_back({name_of(grant.grantor), name_of(grant.grantee), context.database.name, object.schema.name,
                      object.name, declaration_of(grant.permission).name,
                      grant.state == Grant::State::Grantable ? "YES" : "NO"});
    }
  }
  return rows;
}

Rows server_permissions(const ViewContext& context) {
  Rows rows;
  add_grants(context, {Securable::server()}, rows);
  const catalog::Directory logins(context.state.catalog(), "");
  for (const catalog::Principal& login : logins.all())
    add_grants(context, {Securable::of(logins, login), login.id}, rows);
  const std::string_view prefix = Securable::model_prefix;
  for (const auto& [key, record] :
       records_with(context.state.catalog(), std::string(catalog::master_database), prefix)) {
    add_grants(context, {Securable::model(key.substr(prefix.size()))}, rows);
  }
  return rows;
}

Rows masked_columns(const ViewContext& context) {
  Rows rows;
  for (const catalog::TableEntry& entry : context.state.catalog().tables(context.database)) {
    const auto record = record_of(context.state.catalog(), Securable::of(context.database, entry));
    for (const auto& [column, function] : record->masks) {
      rows.push_back({entry.id, column, position_of(context, {.table = entry}, column), true, function});
    }
  }
  return rows;
}

Rows policies(const ViewContext& context) {
  Rows rows;
  for (const Object& object : policy_objects(context.state, context.database)) {
    const catalog::Policy policy =
        record_of(context.state.catalog(), object.securable(context.database))->policy.value();
    rows.push_back(object_row(context, object, {policy.enabled, false, policy.schema_bound}));
  }
  return rows;
}

Rows predicates(const ViewContext& context) {
  Rows rows;
  const std::vector<Object> targets = tables_and_views(context.state, context.database);
  for (const Object& policy : policy_objects(context.state, context.database)) {
    const std::string key = policy.securable(context.database).key;
    for (int number = 0; const Object& target : targets) {
      const auto record = record_of(context.state.catalog(), target.securable(context.database));
      const auto filter = std::ranges::find(record->filters, key, &catalog::RowFilter::policy);
      if (filter == record->filters.end()) continue;
      rows.push_back(
          {policy.id, ++number, target.id,
           fmt::format("({}.{}({}))", quote_name(filter->schema), quote_name(filter->function), filter->arguments), 0,
           "FILTER", null, null});
    }
  }
  return rows;
}

}  // namespace

std::vector<SystemView> protection_views() {
  const std::string permission_columns =
      "class tinyint, class_desc nvarchar(60), major_id int, minor_id int, grantee_principal_id int, "
      "grantor_principal_id int, type char(4), permission_name sysname, state char(1), state_desc nvarchar(60), "
      "securable_name nvarchar(4000)";
  return {
      {"sys", "database_permissions", database_permissions, permission_columns},
      {"sys", "server_permissions", server_permissions, permission_columns},
      {"INFORMATION_SCHEMA", "TABLE_PRIVILEGES", table_privileges,
       "GRANTOR sysname, GRANTEE sysname, TABLE_CATALOG sysname, TABLE_SCHEMA sysname, TABLE_NAME sysname, "
       "PRIVILEGE_TYPE varchar(30), IS_GRANTABLE varchar(3)"},
      {"sys", "masked_columns", masked_columns,
       "object_id int, name sysname, column_id int, is_masked bit, masking_function nvarchar(4000)"},
      {"sys", "security_policies", policies,
       object_columns_and("is_enabled bit, is_not_for_replication bit, is_schema_bound bit")},
      {"sys", "security_predicates", predicates,
       "object_id int, security_predicate_id int, target_object_id int, predicate_definition nvarchar(max), "
       "predicate_type int, predicate_type_desc nvarchar(60), operation int, operation_desc nvarchar(60)"},
  };
}

}  // namespace tarn::session
