#include "session/statement_environment.h"

#include <array>

#include "base/clock.h"
#include "base/text.h"
#include "session/messages.h"
#include "session/monitoring/monitor.h"
#include "session/system/functions.h"
#include "session/system/object_names.h"
#include "session/system/table_functions.h"
#include "session/system/views.h"
#include "session/writing/cascades.h"

namespace tarn::session {

StatementEnvironment::StatementEnvironment(State& state, const Variables& variables, ResultSink& sink)
    : state_(state), variables_(variables), sink_(sink) {
  state_.options.scalar.now = microseconds_now();
}

Value StatementEnvironment::variable(const std::string& name) {
  return name.starts_with("@@") ? system_variable(name, state_) : variables_.at(name);
}

std::optional<tsql::CallableFunction> StatementEnvironment::find_function(const std::string& name) {
  return find_system_function(name, state_);
}

std::vector<size_t> StatementEnvironment::followed_columns(const std::shared_ptr<const catalog::Table>& table) {
  return Cascades(state_.catalog(), table).columns();
}

Collation StatementEnvironment::collation_of(const catalog::TableEntry& table) const {
  const bool is_temporary = table.name.starts_with('#') || table.name.starts_with('@');
  const auto database = is_temporary ? std::nullopt : state_.catalog().find_database(table.database);
  return database ? database->collation : collation();
}

void StatementEnvironment::matched(Named what, std::string_view written, std::string_view found,
                                   Collation collation) const {
  if (!state_.fabric_strict) return;
  constexpr std::array rules{strict::column_in_other_case, strict::object_in_other_case,
                             strict::qualifier_in_other_case};
  strict::check_spelling(rules.at(static_cast<size_t>(what)), written, found, collation);
}

std::optional<catalog::ObjectName> StatementEnvironment::try_qualify(const tsql::syntax::Name& name,
                                                                     const tsql::Origin& origin) const {
  if (!name.from_end(3).empty()) throw Error(messages::linked_server, name.from_end(3));
  if (name.last().starts_with("##")) throw Error(messages::unsupported, "global temporary tables");
  const bool temporary = name.last().starts_with('#');
  if (temporary && !origin.schema.empty()) throw Error(messages::temporary_in_view, name.last());
  const std::string_view written = temporary ? "tempdb" : name.from_end(2).empty() ? origin.database : name.from_end(2);
  const std::optional<catalog::Database> database =
      written.empty() ? state_.database : find_open_database(state_, written);
  if (!database) return std::nullopt;
  if (temporary) return temporary_name(state_, *database, name.last());
  const std::string_view schema = name.from_end(1).empty() ? default_schema : name.from_end(1);
  return catalog::ObjectName{*database, std::string(schema), name.last()};
}

catalog::ObjectName StatementEnvironment::qualify(const tsql::syntax::Name& name) const {
  std::optional<catalog::ObjectName> qualified = try_qualify(name);
  if (!qualified) throw Error(messages::no_such_database, name.from_end(2));
  if (name.from_end(1).empty()) qualified->schema = default_schema_of(state_, qualified->database);
  const auto& hiding = state_.frame->hiding_tables;
  if (const auto own = hiding.find(ascii_lower(name.last())); own != hiding.end()) qualified->name = own->second;
  return std::move(*qualified);
}

std::optional<catalog::ObjectName> StatementEnvironment::locate(const tsql::syntax::Name& name) const {
  const std::optional<catalog::ObjectName> qualified = try_qualify(name);
  return qualified && name.from_end(1).empty() ? in_default_schema(state_, qualified->database, qualified->name)
                                               : qualified;
}

std::vector<catalog::ObjectName> StatementEnvironment::candidates(const tsql::syntax::Name& name,
                                                                  const tsql::Origin& origin) const {
  const std::optional<catalog::ObjectName> qualified = try_qualify(name, origin);
  if (!qualified) return {};
  const std::optional<catalog::Routine>& routine = state_.frame->routine;
  const std::string& stored_in = origin.schema.empty() && routine ? routine->schema.name : origin.schema;
  if (stored_in.empty() ? !name.from_end(1).empty() : name.parts.size() > 1) return {*qualified};
  const std::string own = stored_in.empty() ? default_schema_of(state_, qualified->database) : stored_in;
  if (own == qualified->schema) return {*qualified};
  return {{qualified->database, own, qualified->name}, *qualified};
}

std::optional<tsql::Source> StatementEnvironment::find_source(const tsql::syntax::Name& name,
                                                              std::optional<int64_t> as_of,
                                                              const tsql::Origin& origin) {
  if (const auto variable = state_.frame->tables.find(name.last()); variable != state_.frame->tables.end()) {
    return tsql::Source{.name = name.last(), .rows = engine::Scan{variable->second->table()}};
  }
  for (const catalog::ObjectName& candidate : candidates(name, origin)) {
    std::optional<tsql::Source> source = find_in(candidate, as_of, origin);
    if (!source) continue;
    // The server has no collation of its own, so master's and tempdb's views take the current database's.
    using Kind = catalog::Database::Kind;
    const bool is_of_server = std::holds_alternative<engine::Rows>(source->rows) &&
                              (candidate.database.kind == Kind::System || candidate.database.kind == Kind::Temporary);
    source->collation = is_of_server ? collation() : candidate.database.collation;
    if (name.last().starts_with('#')) source->name = name.last();
    if (state_.fabric_strict) accesses.read(name, *source);
    return source;
  }
  return std::nullopt;
}

std::optional<StoredRoutine> StatementEnvironment::find_routine(const tsql::syntax::Name& name,
                                                                const tsql::Origin& origin) {
  for (const catalog::ObjectName& candidate : candidates(name, origin)) {
    std::optional<StoredRoutine> routine = find_stored(state_, candidate);
    if (!routine) continue;
    const Securable securable = Securable::of(candidate.database, routine->entry);
    if (!may_know(candidate.database, securable, origin)) continue;
    const bool gives_rows = routine->entry.kind >= catalog::RoutineKind::InlineFunction;
    if (!is_let_through(candidate.database, securable, origin)) {
      require(rights(), gives_rows ? Permission::Select : Permission::Execute, securable);
    }
    if (state_.fabric_strict) {
      strict::check_spelling(name, routine->entry.schema.name, routine->entry.name, candidate.database.collation);
    }
    return routine;
  }
  return std::nullopt;
}

std::optional<tsql::UserFunction> StatementEnvironment::find_user_function(const tsql::syntax::Name& name,
                                                                           const tsql::Origin& origin) {
  if (auto function = find_system_table_function(name, state_)) return function;
  const std::optional<StoredRoutine> found = find_routine(name, origin);
  if (!found || found->entry.kind == catalog::RoutineKind::Procedure) return std::nullopt;
  tsql::UserFunction function = callable(state_, *found);
  function.origin.owner = rights().owner_of(Securable::of(found->database, found->entry));
  return function;
}

std::shared_ptr<const engine::RowSet> StatementEnvironment::rows_in_memory(const catalog::Table& table) const {
  if (&table == held_.first.get()) return held_.second;
  const auto variable = state_.frame->tables.find(table.entry.name);
  return variable != state_.frame->tables.end() ? variable->second->rows_of(table) : nullptr;
}

std::optional<tsql::Source> StatementEnvironment::find_in(const catalog::ObjectName& name, std::optional<int64_t> as_of,
                                                          const tsql::Origin& origin) {
  if (auto view = read_system_view(name.schema, name.name, {state_, name.database, sink_})) return view;
  catalog::Transaction& catalog = state_.catalog();
  const std::optional<catalog::TableEntry> entry = catalog.find_table(name.database, name.schema, name.name);
  if (!entry) {
    const std::optional<catalog::View> view = catalog.find_view(name.database, name.schema, name.name);
    if (!view) return std::nullopt;
    const Securable securable = Securable::of(name.database, *view);
    if (!may_know(name.database, securable, origin)) return std::nullopt;
    tsql::Source source{view->database, view->schema.name, view->name, tsql::ViewText{view->id, view->definition}};
    source.guard = guard_of(name.database, securable, nullptr, false, origin);
    source.owner = rights().owner_of(securable);
    return source;
  }
  const Securable securable = Securable::of(name.database, *entry);
  if (!may_know(name.database, securable, origin)) return std::nullopt;
  if (state_.options.implicit_transactions && state_.transaction.depth() == 0) state_.transaction.begin("", sink_);
  // A snapshot's table has its source's id, and never changes.
  std::shared_ptr<const catalog::Table> of_snapshot;
  std::shared_ptr<const catalog::Table>& table = name.database.source ? of_snapshot : tables_[{entry->id, as_of}];
  if (!table) table = catalog.open(*entry, as_of);
  tsql::Source source{entry->database, entry->schema.name, entry->name, engine::Scan{table}};
  source.guard = guard_of(name.database, securable, table.get(), as_of || name.database.source, origin);
  return source;
}

}  // namespace tarn::session
