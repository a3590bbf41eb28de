#pragma once

#include "session/statement_context.h"
#include "tsql/access_commands.h"

// Finds securables, and changes their records.
namespace tarn::session {

/// Stores nothing if `change` leaves the record as it is.
void change_record(StatementContext& context, const Securable& securable,
                   const std::function<void(catalog::AccessRecord&)>& change);

struct ListedSecurable {
  Securable securable;
  /// As `sys.database_permissions` has it.
  int id = 0;
  std::optional<catalog::TableEntry> table;
  std::optional<catalog::View> view;
  std::optional<catalog::RoutineKind> routine;
};

/// A database and all that is in it.
std::vector<ListedSecurable> securables_in(catalog::Transaction& transaction, const catalog::Database& database);

struct ListedPolicy {
  int id = 0;
  catalog::Policy policy;
};

std::vector<ListedPolicy> policies_in(catalog::Transaction& transaction, const catalog::Database& database);
std::optional<ListedPolicy> find_policy(catalog::Transaction& transaction, const catalog::ObjectName& name);

/// Nothing if it does not exist, or the actor has no permission at all on it.
std::optional<ListedSecurable> find_securable(const State& state, const tsql::syntax::SecurableName& name);
/// Throws error 15151 instead, and 4610 for what is in another database.
ListedSecurable require_securable(const State& state, const tsql::syntax::SecurableName& name);

/// Those of a table or a view.
std::vector<catalog::Column> columns_in(State& state, const ListedSecurable& object);
/// One of those, spelled as the object spells it. Empty if there is none.
std::string column_named(State& state, const ListedSecurable& object, const std::string& written);

/// Every record of a database, or of the server, that starts with a prefix, under its key.
std::map<std::string, std::shared_ptr<const catalog::AccessRecord>> records_with(catalog::Transaction& transaction,
                                                                                 const std::string& database,
                                                                                 std::string_view prefix);

}  // namespace tarn::session
