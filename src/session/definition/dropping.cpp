#include "session/access/messages.h"
#include "session/access/policies.h"
#include "session/definition/lookup.h"
#include "session/definition/messages.h"
#include "session/definition/schema_binding.h"
#include "session/definition/statements.h"
#include "tsql/binding/scope.h"

namespace tarn::session {
namespace {

namespace errors = messages::definition;
using tsql::syntax::Drop;
using tsql::syntax::Name;

void drop_database(StatementContext& context, const std::string& name, bool if_exists) {
  const std::optional<catalog::Database> database = context.transaction.find_database(name);
  if (!database && if_exists) return;
  if (!database) throw Error(errors::cannot_drop, "database", name);
  if (database->id == context.state.database.id && database->kind != catalog::Database::Kind::System) {
    throw Error(errors::database_in_use, name);
  }
  context.transaction.drop_database(*database);
}

void drop_schema(StatementContext& context, const std::string& name, bool if_exists) {
  const std::vector<catalog::Schema> schemas = context.transaction.schemas(context.state.database);
  const auto found = tsql::find_named(schemas, name, context.state.database.collation);
  if (found.size() != 1 && if_exists) return;
  if (found.size() != 1) throw Error(errors::no_schema_to_drop, name);
  const Securable schema = Securable::of(context.state.database, *found[0]);
  for (const auto& [id, policy] : policies_in(context.transaction, context.state.database)) {
    if (policy.schema == schema.name) throw Error(messages::access::used_by_policy, name, policy.name);
  }
  context.transaction.drop_schema(context.state.database, schema.name);
  forget_record(context, schema);
}

void drop_object(StatementContext& context, const Name& name, const Drop& statement) {
  const bool of_view = statement.kind == Drop::Kind::View;
  const std::string_view written = of_view ? "VIEW" : statement.kind == Drop::Kind::Table ? "TABLE" : "EXTERNAL TABLE";
  const NamedObject found = look_up(context, name);
  if (found.securable) {
    refuse_if_in_policy(context, *found.securable);
    refuse_if_bound(context, *found.securable);
    forget_record(context, *found.securable);
  }
  if (found.table) {
    if (statement.kind != Drop::Kind::Table) throw Error(errors::wrong_drop, written, name.to_string(), "TABLE");
    context.transaction.drop_table(*found.table);
  } else if (found.view) {
    if (of_view == found.view->is_external_table) {
      throw Error(errors::wrong_drop, written, name.to_string(), of_view ? "EXTERNAL TABLE" : "VIEW");
    }
    context.transaction.drop_view(*found.view);
  } else if (!statement.if_exists) {
    throw Error(errors::cannot_drop, of_view ? "view" : "table", name.to_string());
  }
}

}  // namespace

void define(StatementContext& context, const Drop& statement) {
  for (const Name& name : statement.names) {
    if (statement.kind == Drop::Kind::Database) {
      drop_database(context, name.last(), statement.if_exists);
    } else if (statement.kind == Drop::Kind::Schema) {
      drop_schema(context, name.last(), statement.if_exists);
    } else {
      drop_object(context, name, statement);
    }
  }
}

}  // namespace tarn::session
