#include "session/access/records.h"

#include "catalog/names.h"
#include "catalog/objects.h"
#include "dax/model_folders.h"
#include "session/access/messages.h"
#include "session/definition/lookup.h"
#include "session/files/access.h"
#include "session/view_columns.h"
#include "tsql/binding/scope.h"

namespace tarn::session {
namespace {

using catalog::Directory;
using catalog::SecurableClass;

ListedSecurable listed(const catalog::Database& database, const catalog::TableEntry& table) {
  return {Securable::of(database, table), table.id, table};
}
ListedSecurable listed(const catalog::Database& database, const catalog::View& view) {
  return {Securable::of(database, view), view.id, std::nullopt, view};
}
ListedSecurable listed(const catalog::Database& database, const catalog::Routine& routine) {
  return {.securable = Securable::of(database, routine), .id = routine.id, .routine = routine.kind};
}
ListedSecurable listed(const catalog::Database& database, const ListedPolicy& one) {
  return {Securable::of(database, one.policy), one.id};
}

std::optional<ListedSecurable> find_object_securable(const State& state, const tsql::syntax::Name& written) {
  const auto database = written.from_end(2).empty() ? state.database : find_open_database(state, written.from_end(2));
  if (!database) return std::nullopt;
  const catalog::ObjectName name =
      written.from_end(1).empty() ? in_default_schema(state, *database, written.last())
                                  : catalog::ObjectName{*database, std::string(written.from_end(1)), written.last()};
  catalog::Transaction& transaction = state.catalog();
  if (const auto table = transaction.find_table(*database, name.schema, name.name)) return listed(*database, *table);
  if (const auto view = transaction.find_view(*database, name.schema, name.name)) return listed(*database, *view);
  if (const auto routine = transaction.find_routine(*database, name.schema, name.name)) {
    return listed(*database, *routine);
  }
  const std::optional<ListedPolicy> policy = find_policy(transaction, name);
  return policy ? std::optional(listed(*database, *policy)) : std::nullopt;
}

std::optional<ListedSecurable> find_any(const State& state, const tsql::syntax::SecurableName& written) {
  if (written.kind == SecurableClass::Server) return ListedSecurable{Securable::server()};
  if (written.name.parts.empty()) return ListedSecurable{Securable::of(state.database)};
  catalog::Transaction& transaction = state.catalog();
  const std::string& name = written.name.last();
  switch (written.kind) {
    case SecurableClass::Object: return find_object_securable(state, written.name);
    case SecurableClass::Database:
      if (const auto database = transaction.find_database(name)) return ListedSecurable{Securable::of(*database)};
      break;
    case SecurableClass::Schema: {
      const std::vector<catalog::Schema> schemas = transaction.schemas(state.database);
      const auto found = tsql::find_named(schemas, name, state.database.collation);
      if (found.size() == 1) return ListedSecurable{Securable::of(state.database, *found[0]), found[0]->id};
      break;
    }
    case SecurableClass::Credential:
      if (const auto found = find_external_object(state, state.database, catalog::ExternalKind::Credential, name)) {
        return ListedSecurable{Securable::of(state.database, *found), found->id};
      }
      break;
    case SecurableClass::Model:
      if (const auto found = dax::find_model_folder(dax::model_folders(state.access->workspace), name)) {
        return ListedSecurable{Securable::model(found->first)};
      }
      break;
    default: {
      const Directory directory(transaction, written.kind == SecurableClass::Login ? "" : records_of(state.database));
      const std::optional<catalog::Principal> principal = directory.find(name);
      if (principal && Securable::of(directory, *principal).kind == written.kind) {
        return ListedSecurable{Securable::of(directory, *principal), principal->id};
      }
    }
  }
  return std::nullopt;
}

}  // namespace

void change_record(StatementContext& context, const Securable& securable,
                   const std::function<void(catalog::AccessRecord&)>& change) {
  if (securable.is_temporary()) return;
  const std::shared_ptr<const catalog::AccessRecord> before = record_of(context.transaction, securable);
  catalog::AccessRecord after = *before;
  change(after);
  if (after == *before) return;
  context.transaction.put_access_record(context.transaction.database_named(securable.database), securable.key,
                                        std::move(after));
}

std::vector<ListedSecurable> securables_in(catalog::Transaction& transaction, const catalog::Database& database) {
  std::vector<ListedSecurable> all{{Securable::of(database)}};
  const Directory directory(transaction, records_of(database));
  for (const catalog::Principal& one : directory.all()) all.push_back({Securable::of(directory, one), one.id});
  for (const catalog::Schema& one : transaction.schemas(database))
    all.push_back({Securable::of(database, one), one.id});
  for (const auto& one : transaction.external_objects(database, catalog::ExternalKind::Credential)) {
    all.push_back({Securable::of(database, one), one.id});
  }
  const auto add = [&](const auto& objects) {
    for (const auto& object : objects) all.push_back(listed(database, object));
  };
  add(transaction.tables(database));
  add(transaction.views(database));
  add(transaction.routines(database));
  add(policies_in(transaction, database));
  return all;
}

std::vector<ListedPolicy> policies_in(catalog::Transaction& transaction, const catalog::Database& database) {
  std::vector<ListedPolicy> policies;
  const Rights* viewer = transaction.viewer;
  for (const auto& object : transaction.access_records(records_of(database), Securable::policy_prefix)) {
    const catalog::Policy& policy = object->record->policy.value();
    if (viewer == nullptr || viewer->sees(Securable::of(database, policy)) ||
        viewer->has(Permission::AlterAnyPolicy, Securable::of(database))) {
      policies.push_back({object->id, policy});
    }
  }
  return policies;
}

std::optional<ListedPolicy> find_policy(catalog::Transaction& transaction, const catalog::ObjectName& name) {
  for (ListedPolicy& one : policies_in(transaction, name.database)) {
    if (similar_name(one.policy.schema, name.schema, name.database.collation) &&
        equals_ignoring_case(one.policy.name, name.name)) {
      return std::move(one);
    }
  }
  return std::nullopt;
}

std::optional<ListedSecurable> find_securable(const State& state, const tsql::syntax::SecurableName& name) {
  std::optional<ListedSecurable> found = find_any(state, name);
  if (!found || name.name.parts.empty()) return found;
  const Rights rights = rights_of(state);
  const Securable& securable = found->securable;
  const bool is_known = securable.kind == SecurableClass::Database
                            ? rights.can_connect({.name = securable.database})
                            : rights.has_any(securable) || rights.can_grant(Permission::ViewDefinition, securable);
  return is_known ? found : std::nullopt;
}

ListedSecurable require_securable(const State& state, const tsql::syntax::SecurableName& name) {
  // In the order of SecurableClass.
  constexpr std::array classes{"server", "login",      "semantic model", "database", "user",
                               "role",   "credential", "schema",         "object"};
  std::optional<ListedSecurable> found = find_securable(state, name);
  if (!found) throw Error(messages::access::not_found, classes.at(static_cast<size_t>(name.kind)), name.name.last());
  if (!found->securable.is_of_server() && found->securable.database != state.database.name) {
    throw Error(messages::access::other_database);
  }
  return std::move(*found);
}

std::vector<catalog::Column> columns_in(State& state, const ListedSecurable& object) {
  if (object.table) return state.catalog().open(*object.table, std::nullopt)->columns;
  std::vector<catalog::Column> columns;
  if (!object.view) return columns;
  for (const ResultColumn& column : view_columns(state, *object.view))
    columns.push_back({column.name, column.type, column.nullable});
  return columns;
}

std::string column_named(State& state, const ListedSecurable& object, const std::string& written) {
  const std::vector<catalog::Column> columns = columns_in(state, object);
  const auto found = tsql::find_named(columns, written, ignoring_case);
  return found.size() == 1 ? found[0]->name : "";
}

std::map<std::string, std::shared_ptr<const catalog::AccessRecord>> records_with(catalog::Transaction& transaction,
                                                                                 const std::string& database,
                                                                                 std::string_view prefix) {
  std::map<std::string, std::shared_ptr<const catalog::AccessRecord>> records;
  for (const auto& object : transaction.access_records(database, prefix)) {
    records[object->name.substr(catalog::record_prefix.size())] = object->record;
  }
  return records;
}

}  // namespace tarn::session
