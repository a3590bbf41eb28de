#pragma once

#include <map>
#include <mutex>

#include "engine/connection.h"
#include "session/frame.h"
#include "session/instance.h"
#include "session/options.h"
#include "session/table_variable.h"
#include "session/transaction.h"
#include "tsql/statements.h"

namespace tarn::files {
class Sandbox;
}

namespace tarn::session {

struct AccessState;
class Activity;
struct Actor;
class ConstraintIds;
struct AnalyzedTable;
struct ServerCursor;

using tsql::syntax::Program;

inline constexpr int max_nest_level = 32;

/// What lasts from one request of a session to the next.
struct State {
  State(catalog::Workspace& served, engine::Database& shared_engine, ConstraintIds& ids, Client for_client,
        int session_id)
      : engine(shared_engine),
        constraint_ids(ids),
        client(std::move(for_client)),
        id(session_id),
        connection(engine),
        transaction(served.visit(client.login)) {}

  /// For a function that one of the caller's statements calls.
  State(const State& caller, catalog::Database of_function)
      : engine(caller.engine),
        constraint_ids(caller.constraint_ids),
        client(caller.client),
        id(caller.id),
        activity(caller.activity),
        sandbox(caller.sandbox),
        access(caller.access),
        actor(caller.actor),
        cluster(caller.cluster),
        connection(&caller.connection),
        database(std::move(of_function)),
        options(caller.options),
        fabric_strict(caller.fabric_strict),
        transaction(caller.transaction.lend()),
        parsed_routines(caller.parsed_routines),
        in_function(true),
        nest_level(caller.nest_level + 1),
        caught(caller.caught) {
    options.row_limit = 0;
    options.implicit_transactions = false;
  }

  /// The workspace as the running statement sees it.
  catalog::Transaction& catalog() const {
    catalog::Transaction& current = transaction.catalog();
    current.pin_lakehouse_tables(options.repeatable_reads);
    return current;
  }

  engine::Database& engine;
  ConstraintIds& constraint_ids;
  const Client client;
  const int id;
  /// These are set before the first request.
  Activity* activity = nullptr;
  files::Sandbox* sandbox = nullptr;
  std::shared_ptr<AccessState> access;
  /// Whose rights count, which EXECUTE AS changes.
  std::shared_ptr<const Actor> actor;
  /// Null without one.
  cluster::Cluster* cluster = nullptr;
  engine::Connection connection;

  catalog::Database database;
  Options options;
  bool fabric_strict = false;
  Transaction transaction;
  /// Held to use the catalog while a plan runs, whose functions may use it from other threads.
  mutable std::mutex catalog_mutex;
  /// The table that has SET IDENTITY_INSERT on, or 0.
  int identity_insert_table = 0;
  /// What INSERT BULK said, if it was in the last request.
  std::optional<tsql::syntax::InsertBulk> announced_load;
  std::map<int, std::shared_ptr<const Program>> prepared;
  int last_handle = 0;
  std::map<int, std::shared_ptr<ServerCursor>> server_cursors;
  int last_cursor_handle = 0;
  /// How many `#` tables have hidden a caller's.
  int64_t hiding_tables = 0;
  /// What the Delta Analyzer read last, so that its functions share one pass over the footers.
  mutable std::shared_ptr<AnalyzedTable> analyzed;
  /// By id, each with the text that it was parsed from.
  using ParsedRoutines = std::map<int, std::pair<std::string, std::shared_ptr<const tsql::syntax::Routine>>>;
  std::shared_ptr<ParsedRoutines> parsed_routines = std::make_shared<ParsedRoutines>();

  /// Of the innermost interpreter.
  Frame* frame = nullptr;
  const bool in_function = false;
  /// Inside a procedure, whose text its caller need not be allowed to see.
  bool in_procedure = false;
  /// Inside INSERT ... EXEC.
  bool collects_results = false;
  /// For the running statement's changes to table variables.
  UndoLog undo;
  /// The global ones, `@@FETCH_STATUS` and `@@CURSOR_ROWS`.
  Cursors cursors;
  int fetch_status = 0;
  int64_t cursor_rows = 0;

  /// `@@ROWCOUNT`, `@@ERROR` and `@@NESTLEVEL`.
  int64_t row_count = 0;
  int last_error = 0;
  int nest_level = 0;
  /// `@@IDENTITY`, and `SCOPE_IDENTITY()`, which procedures and dynamic batches do not change for their callers.
  std::optional<int64_t> last_identity, scope_identity;
  /// The error of the innermost CATCH block that is running.
  std::optional<Error> caught;
};

}  // namespace tarn::session
