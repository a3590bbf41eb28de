#include <algorithm>
#include <random>
#include <thread>

#include "base/text.h"
#include "session/access/authorization.h"
#include "session/definition/lookup.h"
#include "session/interpreter.h"
#include "session/messages.h"
#include "session/writing/constraints.h"
#include "session/writing/held_results.h"
#include "session/writing/modification.h"

// How a statement that changes the workspace becomes whole or absent.
namespace tarn::session {
namespace {

namespace syntax = tsql::syntax;

constexpr int max_attempts = 1000;

/// A random pause that grows with the attempts keeps the losers of a race from meeting again.
void pause_after(int attempts) {
  std::random_device entropy;
  std::this_thread::sleep_for(std::chrono::microseconds(entropy() % (500 * std::min(attempts, 40))));
}

StatementEnd::Kind kind_of(const syntax::Modification& statement) {
  using Kind = StatementEnd::Kind;
  if (!statement.clauses.empty()) return Kind::Merge;
  if (statement.action.kind == syntax::RowAction::Kind::Insert) return Kind::Insert;
  return statement.action.kind == syntax::RowAction::Kind::Update ? Kind::Update : Kind::Delete;
}

}  // namespace

int64_t Interpreter::read(const std::function<int64_t(StatementContext&)>& work) {
  StatementEnvironment environment(state_, variables_, sink_);
  StatementContext context{state_, state_.catalog(), environment, sink_};
  return work(context);
}

void Interpreter::commit() {
  state_.transaction.commit(sink_, [&](std::span<const catalog::Race> races, std::span<const MergeKeys> merges) {
    read([&](StatementContext& context) {
      verify_races(context, races, merges);
      return 0;
    });
  });
}

int64_t Interpreter::change(const std::function<std::optional<int64_t>(StatementContext&)>& work,
                            StatementEnd::Kind kind, OnConflict on_conflict, bool of_variable) {
  Transaction& transaction = state_.transaction;
  if (transaction.doomed() && !of_variable) throw Error(messages::transaction_doomed);
  if (state_.options.implicit_transactions && transaction.depth() == 0 && !of_variable) transaction.begin("", sink_);
  const bool autocommit = transaction.depth() == 0;

  for (int attempts = 1;; ++attempts) {
    HeldResults held;
    std::optional<int64_t> count;
    const size_t before = autocommit ? 0 : state_.catalog().savepoint();
    const auto undo = [&] {
      for (; !state_.undo.empty(); state_.undo.pop_back()) state_.undo.back()();
      autocommit ? transaction.end_statement() : state_.catalog().roll_back_to(before);
    };
    try {
      StatementEnvironment environment(state_, variables_, sink_);
      StatementContext context{state_, state_.catalog(), environment, held};
      count = work(context);
      state_.connection.throw_if_cancelled();
      if (autocommit) commit();
    } catch (const Error& error) {
      undo();
      if (!autocommit || on_conflict == OnConflict::Fail || error.number != catalog::conflict_number ||
          attempts == max_attempts)
        throw;
      pause_after(attempts);
      continue;
    } catch (...) {
      undo();
      throw;
    }
    state_.undo.clear();
    if (state_.in_function) return count.value_or(0);
    held.send_to(sink_);
    const bool counted = count && !state_.options.no_count;
    sink_.end_statement(
        {count ? kind : StatementEnd::Kind::Other, counted ? std::optional<uint64_t>(*count) : std::nullopt});
    return count.value_or(0);
  }
}

int64_t Interpreter::perform(const syntax::Modification& statement) {
  if (statement.call) return insert_results(statement);
  return change([&](StatementContext& context) { return modify(statement, context); }, kind_of(statement),
                OnConflict::Retry, statement.names_variable());
}

int64_t Interpreter::perform(const syntax::SetIdentityInsert& set) {
  return read([&](StatementContext& context) {
    const catalog::ObjectName name = context.environment.qualify(set.table);
    const auto [entry, view, securable] = look_up(context, set.table);
    if (!entry) throw Error(messages::table_not_found, set.table.to_string());
    require_change(context, *securable);
    const auto table = context.transaction.open(*entry, std::nullopt);
    if (std::ranges::none_of(table->columns,
                             [](const catalog::Column& column) { return column.identity.has_value(); })) {
      throw Error(messages::table_without_identity, entry->name);
    }
    int& chosen = state_.identity_insert_table;
    const bool other_is_on = chosen != entry->id && std::ranges::count(context.transaction.tables(name.database),
                                                                       chosen, &catalog::TableEntry::id) > 0;
    if (set.on && other_is_on) throw Error(messages::identity_insert_taken, entry->name);
    if (set.on || chosen == entry->id) chosen = set.on ? entry->id : 0;
    return 0;
  });
}

std::vector<catalog::TableEntry> Interpreter::temporary_tables() const {
  return state_.catalog().tables(state_.catalog().database_named("tempdb"));
}

void Interpreter::hide_outer_temporary_table(StatementContext& context, const syntax::Name& name) {
  if (!outer_temporary_tables_ || !name.last().starts_with('#')) return;
  const std::optional<catalog::TableEntry> table = look_up(context, name).table;
  if (table && std::ranges::count(*outer_temporary_tables_, table->id, &catalog::TableEntry::id) > 0)
    frame_.hiding_tables[ascii_lower(name.last())] = name.last() + "_____" + std::to_string(++state_.hiding_tables);
}

void Interpreter::drop_own_temporary_tables() {
  if (!outer_temporary_tables_) return;
  state_.transaction.end_statement();
  for (const catalog::TableEntry& table : temporary_tables()) {
    if (std::ranges::count(*outer_temporary_tables_, table.id, &catalog::TableEntry::id) == 0)
      state_.catalog().drop_table(table);
  }
  if (state_.transaction.depth() == 0) commit();
}

}  // namespace tarn::session
