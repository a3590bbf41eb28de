#pragma once

#include <unordered_map>

#include "session/access/actor.h"
#include "session/routines/stored.h"
#include "session/strict/object_checks.h"
#include "tsql/environment.h"

namespace tarn::session {

/// A batch's variables, by lower-case name.
using Variables = std::unordered_map<std::string, Value>;

/// Gives the binder one statement's view of the session and the workspace.
class StatementEnvironment final : public tsql::Environment {
 public:
  StatementEnvironment(State& state, const Variables& variables, ResultSink& sink);

  Value variable(const std::string& name) override;
  std::optional<tsql::Source> find_source(const tsql::syntax::Name& name, std::optional<int64_t> as_of,
                                          const tsql::Origin& origin) override;
  tsql::FileRows open_files(const tsql::syntax::OpenRowset& files, const tsql::Origin& origin) override;
  std::optional<tsql::CallableFunction> find_function(const std::string& name) override;
  std::optional<tsql::UserFunction> find_user_function(const tsql::syntax::Name& name,
                                                       const tsql::Origin& origin) override;
  std::shared_ptr<const engine::RowSet> rows_in_memory(const catalog::Table& table) const override;
  const scalar::Settings& settings() const override { return state_.options.scalar; }
  Collation collation() const override { return state_.database.collation; }
  Collation collation_of(const catalog::TableEntry& table) const override;
  void matched(Named what, std::string_view written, std::string_view found, Collation collation) const override;
  void check_may_know(const tsql::syntax::Name& name, std::string_view permission, const tsql::Origin& origin) override;
  std::vector<size_t> followed_columns(const std::shared_ptr<const catalog::Table>& table) override;
  void withhold_values_in_errors() override { state_.access->handles_hidden_values = true; }
  bool inserts_identities(const catalog::Table& table) const override {
    return table.snapshot && table.entry.id == state_.identity_insert_table;
  }

  /// Fills in the database and the schema. A name that starts with `#` is in tempdb. Nothing if there is no such
  /// database.
  std::optional<catalog::ObjectName> try_qualify(const tsql::syntax::Name& name, const tsql::Origin& origin = {}) const;
  /// For a new object, which is in the user's default schema unless it names another. Throws error 2702 instead.
  catalog::ObjectName qualify(const tsql::syntax::Name& name) const;
  /// For an object that should exist.
  std::optional<catalog::ObjectName> locate(const tsql::syntax::Name& name) const;

  const Rights& rights() const;
  /// Whether the user may learn that an object exists. One that it may not is treated as missing.
  bool may_know(const catalog::Database& database, const Securable& securable, const tsql::Origin& origin = {}) const;
  /// The owner of the view or routine whose text is being bound, if that is in this database. Else zero.
  int chain_owner(const catalog::Database& database, const tsql::Origin& origin) const;

  /// Has queries of this table read these rows, as they would a table variable's, and not its files.
  void hold(std::shared_ptr<const catalog::Table> table, std::shared_ptr<const engine::RowSet> rows) {
    held_ = {std::move(table), std::move(rows)};
  }

  /// Throws unless the user may run it.
  std::optional<StoredRoutine> find_routine(const tsql::syntax::Name& name, const tsql::Origin& origin);

  /// Kept only under --fabric-strict.
  strict::Accesses accesses;
  /// Set while Tarn itself rewrites a table, which no permission, policy or mask may get in the way of.
  bool trusted = false;
  /// A view or function that is bound only for its columns, and so needs no permission itself.
  std::optional<Securable> described;
  /// A table's id and one of its columns, whose every use is then an error.
  std::optional<std::pair<int, std::string>> forbidden_column;
  /// The plan will be shown, which needs SHOWPLAN in each database that it reads.
  bool explains = false;

 private:
  /// Where a name may lead, best first: a view, procedure or function looks in its own schema before the default one.
  std::vector<catalog::ObjectName> candidates(const tsql::syntax::Name& name, const tsql::Origin& origin) const;
  std::optional<tsql::Source> find_in(const catalog::ObjectName& name, std::optional<int64_t> as_of,
                                      const tsql::Origin& origin);

  /// Whether no permission is needed, as along an ownership chain.
  bool is_let_through(const catalog::Database& database, const Securable& securable, const tsql::Origin& origin) const;
  bool may_know_schema(const catalog::Database& database, const std::string& schema, const tsql::Origin& origin) const;
  /// `table` is null for a view.
  std::shared_ptr<const tsql::Guard> guard_of(const catalog::Database& database, const Securable& securable,
                                              const catalog::Table* table, bool is_earlier,
                                              const tsql::Origin& origin) const;

  mutable std::shared_ptr<const Rights> rights_;
  State& state_;
  const Variables& variables_;
  ResultSink& sink_;
  std::pair<std::shared_ptr<const catalog::Table>, std::shared_ptr<const engine::RowSet>> held_;
  std::map<std::pair<int, std::optional<int64_t>>, std::shared_ptr<const catalog::Table>> tables_;
};

}  // namespace tarn::session
