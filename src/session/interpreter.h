#pragma once

#include <functional>

#include "base/override.h"
#include "session/routines/stored.h"
#include "session/statement_context.h"
#include "tsql/binder.h"

namespace tarn::session {

/// An error found before its statement could start. It ends its own batch alone, and no TRY in that batch catches it.
struct CompileError : Error {
  explicit CompileError(const Error& error) : Error(error) {}
};

/// Runs a step of parsing or binding, whose errors are compile errors.
template <typename Step>
auto compile(const Step& step) {
  try {
    return step();
  } catch (const Error& error) {
    throw CompileError(error);
  }
}

/// Runs one batch, and holds its variables. A dynamic batch gets an interpreter of its own.
class Interpreter {
 public:
  Interpreter(State& state, ResultSink& sink)
      : state_(state), sink_(sink), frame_{.outer = state.frame}, own_frame_(state.frame, &frame_) {}

  /// Runs a client's request, and reports whatever ends it.
  void serve(const std::function<void()>& request);
  /// Whether a cancel cut that request short.
  bool was_cancelled() const { return was_cancelled_; }

  void run(const tsql::syntax::Batch& batch);

  /// Runs a program one level down, where changes of database and options do not outlast it. Output arguments get
  /// their parameters' last values. Returns the status, or nothing if it did not finish.
  std::optional<int> run_nested(const std::function<std::shared_ptr<const Program>()>& program,
                                std::span<Argument> arguments, const StoredRoutine* routine = nullptr);
  /// The same for a procedure of the catalog.
  std::optional<int> run_stored(const tsql::syntax::Name& name, std::span<Argument> arguments);
  /// For a state that is a function's. It may be called again, for the same function. Throws its errors.
  Value run_function(const StoredRoutine& function, std::span<const Value> arguments);

  /// Reports the columns that a program of one SELECT would give.
  void describe(const Program& program);

  /// Inserts the rows that INSERT BULK announced.
  void load(const BulkRows& next_rows);
  /// The values that a call's arguments give the parameters of a built-in procedure.
  Variables match(std::span<const tsql::syntax::Parameter> parameters, std::span<const Argument> arguments);

  enum class OnConflict : uint8_t { Retry, Fail };

  /// Runs a statement that changes the workspace, so that it is whole or absent, and commits it unless a transaction
  /// is open. Ends the statement for the client, with the count of rows if `work` gives one, and returns that count.
  int64_t change(const std::function<std::optional<int64_t>(StatementContext&)>& work,
                 StatementEnd::Kind kind = StatementEnd::Kind::Other, OnConflict on_conflict = OnConflict::Retry,
                 bool of_variable = false);
  /// Runs a statement that only reads.
  int64_t read(const std::function<int64_t(StatementContext&)>& work);

  /// Reports an error that ends only the running call, even under XACT_ABORT.
  void fail_harmlessly(Error error);

  State& state() { return state_; }
  ResultSink& sink() { return sink_; }
  const Frame& frame() const { return frame_; }

 private:
  enum class Flow : uint8_t { Next, Break, Continue, Return, Goto };

  /// Carries an error out of the statements that it ends.
  struct Unwind {
    enum class To : uint8_t { Handler, Caller, Client };

    To to;
    Error error;
    /// The batch whose own TRY blocks must let it pass.
    const Interpreter* uncatchable_in = nullptr;
  };

  /// An expression that is bound once, because it is evaluated many times.
  struct Formula {
    engine::ExpressionPtr expression;
    std::function<Value(engine::ColumnId)> variable;
  };

  /// Runs a statement or a request. After an error, it returns only if the batch goes on.
  template <typename Work>
  void attempt(int line, const Work& work) {
    try {
      work();
    } catch (...) {
      fail_with_current_exception(line);
    }
  }
  void fail_with_current_exception(int line);
  void fail(Error error, bool at_compile_time);
  bool inside_try() const { return open_tries_ > 0 || (caller_ != nullptr && caller_->inside_try()); }

  Flow execute(const tsql::syntax::Statement& statement);
  /// Under FMTONLY. False if the statement is still to be executed, which then changes nothing in the workspace.
  bool outline(const tsql::syntax::Statement& statement);
  /// Empty for a statement without a query.
  std::vector<std::string> plan_lines(const tsql::syntax::Statement& statement);
  Flow execute(const tsql::syntax::Block& block);
  Flow execute(const tsql::syntax::If& statement);
  Flow execute(const tsql::syntax::While& loop);
  Flow execute(const tsql::syntax::TryCatch& statement);
  static Flow execute(tsql::syntax::Jump jump);
  Flow execute(const tsql::syntax::Return& statement);
  Flow execute(const tsql::syntax::Label& label);
  Flow execute(const tsql::syntax::Goto& statement);

  // Statements that hold no others. Each returns its @@ROWCOUNT.
  int64_t perform(const tsql::syntax::SelectStatement& select);
  int64_t perform(const tsql::syntax::Assignment& assignment);
  int64_t perform(const tsql::syntax::SetOptions& set);
  int64_t perform(const tsql::syntax::Use& use);
  int64_t perform(const tsql::syntax::Print& print);
  int64_t perform(const tsql::syntax::Throw& statement);
  int64_t perform(const tsql::syntax::RaiseError& statement);
  int64_t perform(const tsql::syntax::ExecuteProcedure& call);
  int64_t perform(const tsql::syntax::ExecuteText& call);
  int64_t perform(const tsql::syntax::TransactionControl& control);
  int64_t perform(const tsql::syntax::WaitForDelay& wait);
  int64_t perform(const tsql::syntax::Definition& definition);
  int64_t perform(const tsql::syntax::Modification& statement);
  int64_t perform(const tsql::syntax::SetIdentityInsert& set);
  int64_t perform(const tsql::syntax::InsertBulk& statement);
  int64_t perform(const tsql::syntax::CopyInto& statement);
  int64_t perform(const tsql::syntax::DeclareCursor& declaration);
  int64_t perform(const tsql::syntax::CursorControl& control);
  int64_t perform(const tsql::syntax::FetchCursor& fetch);
  int64_t perform(const tsql::syntax::CreateRoutine& statement);
  int64_t perform(const tsql::syntax::DropRoutines& statement);
  int64_t perform(const tsql::syntax::AccessStatement& statement);
  int64_t perform(const tsql::syntax::Kill& kill);
  int64_t perform(const tsql::syntax::Explain& explain);
  int64_t insert_results(const tsql::syntax::Modification& statement);

  int procedure_status();
  /// Null if the expression must be bound each time.
  const Formula* formula(const tsql::syntax::Expression& expression, const std::optional<SqlType>& type);
  void commit();
  std::vector<catalog::TableEntry> temporary_tables() const;
  /// For a table that is about to be made: gives it a name of its own in tempdb, if a caller's has the one written.
  void hide_outer_temporary_table(StatementContext& context, const tsql::syntax::Name& name);
  /// A nested batch takes the temporary tables that it made with it.
  void drop_own_temporary_tables();

  Value evaluate(const tsql::syntax::Expression& expression, const std::optional<SqlType>& type = std::nullopt);
  std::vector<Value> evaluate_all(std::span<const tsql::syntax::ExpressionPtr> expressions);
  bool holds(const tsql::syntax::Expression& condition);
  /// Sets the parameters' variables, and returns the parameter that each argument went to.
  std::vector<const tsql::syntax::Parameter*> pass(std::span<const tsql::syntax::Parameter> parameters,
                                                   std::span<const Argument> arguments);
  /// Brackets a call for the sink.
  std::optional<int> as_procedure(const std::function<std::optional<int>()>& call);

  State& state_;
  ResultSink& sink_;
  const Interpreter* caller_ = nullptr;
  /// Of the batch that it runs.
  std::string_view text_;
  Variables variables_;
  Frame frame_;
  Override<Frame*> own_frame_;
  /// Set once statements may run more than once.
  bool repeating_ = false;
  std::unordered_map<const tsql::syntax::Expression*, Formula> formulas_;
  /// The label of a GOTO. Until it is reached, statements are only searched.
  const std::string* sought_label_ = nullptr;
  SqlType return_type_{TypeId::Int};
  std::optional<Value> returned_;
  /// What the last EXEC gave, if it ran a function.
  std::optional<Value> function_result_;
  int worst_severity_ = 0;
  bool was_cancelled_ = false;
  /// Those that existed before this nested batch first defined anything.
  std::optional<std::vector<catalog::TableEntry>> outer_temporary_tables_;
  int open_tries_ = 0;
  int line_ = 0;
};

}  // namespace tarn::session
