#pragma once

#include "tsql/definitions.h"
#include "tsql/modifications.h"
#include "tsql/text_span.h"

// Statements as written. Variable and option names are in lower case.
namespace tarn::tsql::syntax {

struct Statement;

/// SET, or a DECLARE with a value. `+=` and its kin are spelled out.
struct Assignment {
  std::string variable;
  ExpressionPtr value;
};

struct SetOptions {
  std::vector<std::string> options;
  /// Words such as ON or READ COMMITTED are a lower-case text literal.
  ExpressionPtr value;
};

struct SetIdentityInsert {
  Name table;
  bool on = false;
};

/// Announces the rows that the client's next message brings.
struct InsertBulk {
  Name table;
  std::vector<std::string> columns;
  /// Otherwise a null stands for its column's default.
  bool keeps_nulls = false;
};

struct CopyInto {
  Name table;
  /// Its columns, if any are listed, have no types.
  OpenRowset files;
  /// One for each of those columns. Null without DEFAULT.
  std::vector<ExpressionPtr> defaults;
  /// It is written as BULK INSERT, which has other options and defaults.
  bool is_bulk_insert = false;
};

struct Use {
  std::string database;
};

struct Block {
  std::vector<Statement> statements;
};

/// IF and its ELSE IFs.
struct If {
  std::vector<ExpressionPtr> conditions;
  /// One for each condition, and then the ELSE if there is one.
  std::vector<Statement> branches;
};

struct While {
  ExpressionPtr condition;
  Block body;
};

enum class Jump : uint8_t { Break, Continue };

struct Return {
  /// May be null.
  ExpressionPtr value;
};

struct Label {
  std::string name;
};

struct Goto {
  std::string label;
};

struct TryCatch {
  Block body, handler;
};

struct Print {
  ExpressionPtr text;
};

/// Number, text and state, or nothing to throw the caught error again.
struct Throw {
  std::vector<ExpressionPtr> arguments;
};

/// Text, severity, state, and the values for the text's placeholders.
struct RaiseError {
  std::vector<ExpressionPtr> arguments;
  bool with_log = false;
};

struct ProcedureArgument {
  std::string name;
  /// Null for DEFAULT. A variable if it is an output.
  ExpressionPtr value;
  bool output = false;
};

struct ExecuteProcedure {
  Name procedure;
  std::vector<ProcedureArgument> arguments;
  std::string status_variable;
  /// If it is set, it holds the procedure's name.
  ExpressionPtr name_variable;
};

/// `EXEC (piece + piece)`.
struct ExecuteText {
  std::vector<ExpressionPtr> pieces;
};

struct TransactionControl {
  enum class Kind : uint8_t { Begin, Commit, Rollback, Save };

  Kind kind;
  /// May be null.
  ExpressionPtr name;
};

struct WaitForDelay {
  ExpressionPtr delay;
};

struct CursorName {
  /// That of a cursor variable starts with `@`.
  std::string name;
  bool global = false;
};

/// Also `SET @variable = CURSOR`.
struct DeclareCursor {
  CursorName cursor;
  bool local = false;
  bool scrolls = false;
  SelectStatement select;
};

struct CursorControl {
  enum class Kind : uint8_t { Open, Close, Deallocate };

  Kind kind;
  CursorName cursor;
};

struct FetchCursor {
  enum class Direction : uint8_t { Next, Prior, First, Last, Absolute, Relative };

  CursorName cursor;
  Direction direction = Direction::Next;
  ExpressionPtr distance;
  /// Without variables, the row goes to the client.
  std::vector<std::string> into;
};

struct Kill {
  int64_t session = 0;
};

struct Explain {
  std::shared_ptr<const Statement> statement;
};

struct AccessCommand;

/// One of those in access_commands.h.
struct AccessStatement {
  std::shared_ptr<const AccessCommand> command;
};

struct Routine;

struct CreateRoutine {
  CreateView::Mode mode = CreateView::Mode::Create;
  Name name;
  std::shared_ptr<const Routine> routine;
  /// The batch, always as a CREATE.
  std::string text;
};

struct DropRoutines {
  bool functions = false;
  bool if_exists = false;
  std::vector<Name> names;
};

struct Statement {
  std::variant<SelectStatement, Assignment, SetOptions, CopyInto, Use, Block, If, While, Jump, TryCatch, Print, Throw,
               RaiseError, ExecuteProcedure, ExecuteText, TransactionControl, WaitForDelay, Definition, Modification,
               SetIdentityInsert, Return, Label, Goto, DeclareCursor, CursorControl, FetchCursor, CreateRoutine,
               DropRoutines, InsertBulk, AccessStatement, Kill, Explain>
      node;
  int line = 0;
  TextSpan span;
  /// `OPTION (LABEL = ...)`.
  std::string label;
};

struct VariableDeclaration {
  std::string name;
  SqlType type;
};

struct Parameter {
  std::string name;
  SqlType type;
  ExpressionPtr default_value;
  bool output = false;
  /// The name in the case that it was declared in.
  std::string spelling;
};

struct TableVariableDeclaration {
  std::string name;
  TableElements elements;
};

struct Batch {
  /// A variable exists from the start of its batch, whether or not its DECLARE is reached.
  std::vector<VariableDeclaration> variables;
  Block body;
  std::vector<TableVariableDeclaration> tables;
  /// What the statements' spans are parts of.
  std::shared_ptr<const std::string> text;
};

/// A batch and the parameters that it takes.
struct Program {
  std::vector<Parameter> parameters;
  Batch batch;
};

/// A procedure or a function. A table function returns the first of its table variables.
struct Routine {
  catalog::RoutineKind kind = catalog::RoutineKind::Procedure;
  Program program;
  /// For a scalar function.
  SqlType result;
  /// For an inline function.
  QueryPtr query;
  bool null_on_null_input = false;
  bool schema_bound = false;
  /// `WITH EXECUTE AS`, and the user that it names.
  enum class RunsAs : uint8_t { Caller, Owner, Self, User };
  RunsAs runs_as = RunsAs::Caller;
  std::string user;
};

}  // namespace tarn::tsql::syntax
