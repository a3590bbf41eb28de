#include <chrono>
#include <thread>

#include "session/interpreter.h"
#include "session/messages.h"
#include "session/raised_error.h"
#include "session/remote_reading.h"
#include "session/selection.h"

// The statements that hold no others.
namespace tarn::session {

namespace syntax = tsql::syntax;

int64_t Interpreter::perform(const syntax::SelectStatement& select) {
  return overlapping_stores(select, state_, sink_, [&](ResultSink& sink, const std::function<void()>& confirm) {
    StatementEnvironment environment(state_, variables_, sink);
    const tsql::BoundSelect bound = compile([&] { return tsql::bind_select(select, environment); });
    if (bound.assignments.empty()) return send_rows(bound, state_, sink);
    confirm();
    return assign_rows(bound, state_, variables_);
  });
}

int64_t Interpreter::perform(const syntax::Assignment& assignment) {
  Value& variable = variables_.at(assignment.variable);
  variable = evaluate(*assignment.value, variable.type);
  return 1;
}

int64_t Interpreter::perform(const syntax::SetOptions& set) {
  const Value value = evaluate(*set.value);
  for (const std::string& option : set.options) state_.options.set(option, value);
  formulas_.clear();
  return 0;
}

int64_t Interpreter::perform(const syntax::Use& use) {
  std::optional<catalog::Database> database = find_open_database(state_, use.database);
  if (!database) throw CompileError(Error(messages::unknown_database, use.database));
  const catalog::Database before = std::exchange(state_.database, std::move(*database));
  formulas_.clear();
  if (caller_ != nullptr) return 0;
  sink_.database_changed(before.name, state_.database.name);
  sink_.collation_changed(state_.database.collation);
  sink_.message(Error(messages::database_changed, state_.database.name).at(line_));
  sink_.end_statement({});
  return 0;
}

int64_t Interpreter::perform(const syntax::Print& print) {
  const Value value = evaluate(*print.text);
  const SqlType type = value.type.is_unicode() ? SqlType::nvarchar(4000) : SqlType::varchar(8000);
  const std::string text = value.is_null()          ? ""
                           : value.type.is_binary() ? scalar::display(value).substr(0, type.length)
                                                    : scalar::convert(value, type).bytes();
  sink_.message(Error(messages::printed, text).at(line_));
  return 0;
}

int64_t Interpreter::perform(const syntax::Throw& statement) {
  if (statement.arguments.empty()) {
    Error again = *state_.caught;
    again.aborts = Aborts::Batch;
    throw Error(again);
  }
  throw thrown_error(evaluate_all(statement.arguments));
}

int64_t Interpreter::perform(const syntax::RaiseError& statement) {
  if (statement.with_log && !rights_of(state_).is_administrator()) throw Error(messages::log_denied);
  const Error error = raised_error(evaluate_all(statement.arguments), statement.with_log).at(line_);
  if (statement.with_log) sink_.message(Error(messages::not_logged));
  if (error.severity > 10) throw Error(error);
  sink_.message(error);
  return 0;
}

int64_t Interpreter::perform(const syntax::TransactionControl& control) {
  using Kind = syntax::TransactionControl::Kind;
  const Value written = control.name ? evaluate(*control.name, SqlType::nvarchar()) : Value();
  const std::string name = written.is_null() ? "" : written.bytes();
  Transaction& transaction = state_.transaction;
  switch (control.kind) {
    case Kind::Begin:
      // BEGIN TRANSACTION is itself a statement that opens an implicit one.
      if (state_.options.implicit_transactions && transaction.depth() == 0) transaction.begin("", sink_);
      transaction.begin(name, sink_);
      break;
    case Kind::Commit:
      if (transaction.depth() == 0) throw Error(messages::commit_without_transaction);
      commit();
      break;
    case Kind::Rollback: transaction.roll_back(name, sink_); break;
    case Kind::Save: transaction.save(name); break;
  }
  return 0;
}

int64_t Interpreter::perform(const syntax::WaitForDelay& wait) {
  using Clock = std::chrono::steady_clock;
  const Value written = evaluate(*wait.delay);
  Value delay;
  try {
    delay = scalar::convert(written, SqlType::of(TypeId::Time));
  } catch (const Error&) {
    throw Error(messages::invalid_delay, written.is_null() ? "NULL" : scalar::display(written));
  }
  const auto end =
      Clock::now() + std::chrono::microseconds(delay.is_null() ? 0 : static_cast<int64_t>(delay.integer()));
  while (Clock::now() < end) {
    state_.connection.throw_if_cancelled();
    std::this_thread::sleep_until(std::min(end, Clock::now() + std::chrono::milliseconds(10)));
  }
  return 0;
}

}  // namespace tarn::session
