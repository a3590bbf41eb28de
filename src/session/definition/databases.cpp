#include "catalog/captures.h"
#include "session/access/statements.h"
#include "session/definition/messages.h"
#include "session/definition/statements.h"
#include "session/messages.h"

namespace tarn::session {

namespace syntax = tsql::syntax;
namespace errors = messages::definition;

namespace {

/// Without a name, the current one.
catalog::Database database_to_alter(StatementContext& context, const std::string& written) {
  const std::string& name = written.empty() ? context.state.database.name : written;
  std::optional<catalog::Database> database = context.transaction.find_database(name);
  if (!database) throw Error(errors::no_database_to_alter, name);
  return std::move(*database);
}

}  // namespace

void define(StatementContext& context, const syntax::CreateDatabase& statement) {
  context.transaction.create_database(statement.name, statement.collation);
  const Rights& rights = context.environment.rights();
  if (rights.is_administrator()) return;
  change_record(context, Securable::of(catalog::Database{.name = statement.name}),
                [&](catalog::AccessRecord& record) { record.owner = rights.subject().login; });
}

void define(StatementContext& context, const syntax::SetRetention& statement) {
  context.transaction.set_retention(database_to_alter(context, statement.database),
                                    static_cast<int>(std::min<int64_t>(statement.days, INT32_MAX)));
}

void define(StatementContext& context, const syntax::SetDatabaseOptions& statement) {
  context.sink.message(
      Error(errors::idle_options, statement.options, database_to_alter(context, statement.database).name));
}

void define(StatementContext& context, const syntax::CreateSchema& statement) {
  const catalog::Database& database = context.state.database;
  context.transaction.create_schema(database, statement.name);
  const int owner = statement.owner.empty()
                        ? context.environment.rights().user_in(database)
                        : new_owner_named(context, {context.transaction, database.name}, statement.owner).id;
  change_record(
      context, Securable::of(database, catalog::Schema{.name = statement.name}),
      [&](catalog::AccessRecord& record) { record = {.owner = owner == catalog::principals::dbo ? 0 : owner}; });
}

void define(StatementContext& context, const syntax::SetSnapshot& statement) {
  catalog::Captures& captures = context.transaction.captures();
  if (statement.source.empty())
    return captures.move_snapshot(database_to_alter(context, statement.name), statement.as_of);
  const std::optional<catalog::Database> source = context.transaction.find_database(statement.source);
  if (!source) throw Error(messages::unknown_database, statement.source);
  captures.create_snapshot(statement.name, *source, statement.as_of);
}

void define(StatementContext& context, const syntax::ChangeRestorePoint& statement) {
  using enum syntax::ChangeRestorePoint::Action;
  catalog::Captures& captures = context.transaction.captures();
  const catalog::Database warehouse = database_to_alter(context, statement.database);
  switch (statement.action) {
    case Create: return captures.create_restore_point(warehouse, {statement.name, statement.description});
    case Drop:
    case DropIfExists: return captures.drop_restore_point(warehouse, statement.name, statement.action == DropIfExists);
    case Restore: return captures.restore(warehouse, statement.name);
    case AutomaticOn:
    case AutomaticOff: return captures.schedule_restore_points(warehouse, statement.action == AutomaticOn);
  }
}

}  // namespace tarn::session
