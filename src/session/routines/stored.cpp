#include "session/routines/stored.h"

#include "session/access/impersonation.h"
#include "session/definition/declarations.h"
#include "session/interpreter.h"
#include "session/messages.h"
#include "session/writing/held_results.h"
#include "tsql/parser.h"

namespace tarn::session {
namespace {

/// Runs one call site's calls, one at a time.
class FunctionCalls {
 public:
  FunctionCalls(State& caller, StoredRoutine function) : caller_(caller), function_(std::move(function)) {}

  template <typename Result>
  auto call(std::span<const Value> arguments, const Result& result) {
    const std::scoped_lock lock(caller_.catalog_mutex);
    if (!interpreter_) {
      if (caller_.nest_level >= max_nest_level) throw Error(messages::nesting_limit, max_nest_level);
      state_.emplace(caller_, function_.database);
      state_->actor = actor_in(*state_, function_);
      interpreter_.emplace(*state_, unheard_);
    }
    return result(*interpreter_, interpreter_->run_function(function_, arguments));
  }

 private:
  State& caller_;
  StoredRoutine function_;
  HeldResults unheard_;
  std::optional<State> state_;
  std::optional<Interpreter> interpreter_;
};

}  // namespace

std::optional<StoredRoutine> find_stored(State& state, const catalog::ObjectName& name) {
  std::optional<catalog::Routine> entry = state.catalog().find_routine(name.database, name.schema, name.name);
  if (!entry) return std::nullopt;
  auto& [text, parsed] = (*state.parsed_routines)[entry->id];
  if (text != entry->definition) {
    parsed = tsql::parse_routine(entry->definition);
    text = entry->definition;
  }
  return StoredRoutine{std::move(*entry), name.database, parsed};
}

std::shared_ptr<TableVariable> declare_table(State& state, const tsql::syntax::TableVariableDeclaration& declaration) {
  const Override same_time(state.options.scalar.now, state.options.scalar.now);
  const Variables none;
  HeldResults unheard;
  StatementEnvironment environment(state, none, unheard);
  StatementContext context{state, state.catalog(), environment, unheard};
  catalog::Table table{{.name = declaration.name}};
  TableDraft draft(context, table);
  for (const catalog::ColumnDefinition& column : draft.add_columns(declaration.elements)) {
    table.columns.push_back(
        {column.name, column.type, column.nullable, std::nullopt, column.identity, column.computed});
  }
  for (const tsql::syntax::ConstraintDeclaration& constraint : declaration.elements.constraints) {
    catalog::Constraint& added = table.constraints.emplace_back(draft.add_constraint(constraint).value());
    if (added.name.empty()) added.name = declaration.name + "_" + std::to_string(table.constraints.size());
  }
  return std::make_shared<TableVariable>(table);
}

tsql::UserFunction callable(State& state, const StoredRoutine& function) {
  const catalog::Routine& entry = function.entry;
  tsql::UserFunction result{
      entry.id, entry.name, {entry.database, entry.schema.name}, function.database.collation, function.syntax};
  const auto calls = std::make_shared<FunctionCalls>(state, function);
  result.value = [calls](std::span<const Value> arguments) {
    return calls->call(arguments, [](const Interpreter&, Value value) { return value; });
  };
  if (entry.kind != catalog::RoutineKind::TableFunction) return result;

  const tsql::syntax::TableVariableDeclaration& returned = function.syntax->program.batch.tables.at(0);
  const std::shared_ptr<const catalog::Table> table = declare_table(state, returned)->table();
  for (const catalog::Column& column : table->columns)
    result.columns.push_back({column.name, column.type, column.nullable});
  result.rows = [calls, name = returned.name](std::span<const Value> arguments) {
    return calls->call(arguments, [&](const Interpreter& finished, const Value&) {
      const TableVariable& variable = *finished.frame().tables.at(name);
      return variable.rows_of(*variable.table());
    });
  };
  return result;
}

}  // namespace tarn::session
