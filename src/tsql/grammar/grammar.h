#pragma once

#include <map>
#include <unordered_set>

#include "tsql/grammar/cursor.h"
#include "tsql/statements.h"

namespace tarn::tsql {

/// The value that a literal token spells, with the type that T-SQL gives it.
Value literal_value(const Token& token);

/// A type name with its parameters. Text and bytes without a length get `default_length`.
SqlType parse_type(Cursor& cursor, int default_length);

/// The operator of `+=` and its kin.
std::optional<scalar::Operation> compound_assignment(const Token& token);

/// A point in history as it is written: microseconds since 1970, UTC.
int64_t as_of_timestamp(const std::string& text);

syntax::ExpressionPtr text_literal(std::string text, int line);

/// A recursive-descent parser that never backtracks. Each rule starts at its first token.
class Grammar : public Cursor {
 public:
  using Cursor::Cursor;

  syntax::Batch batch(std::span<const syntax::Parameter> parameters);
  std::vector<syntax::Parameter> parameters();
  syntax::CreateView create_view();
  syntax::CreateRoutine create_routine();
  syntax::CreateExternalTable create_external_table();
  /// A text that is one value or condition.
  syntax::ExpressionPtr whole_expression();

  /// If it is set, a variable needs no declaration, and each use of one that has none is listed there.
  std::vector<std::string>* undeclared = nullptr;

 private:
  using ExpressionPtr = syntax::ExpressionPtr;
  using Expressions = std::vector<ExpressionPtr>;
  using Node = decltype(syntax::Expression::node);
  using StatementNode = decltype(syntax::Statement::node);

  /// Counts levels of the tree while it lives, so that nothing that walks the tree can run out of stack.
  class Nesting {
   public:
    explicit Nesting(Grammar& grammar) : grammar_(grammar), outer_(grammar.depth_) {}
    ~Nesting() { grammar_.depth_ = outer_; }
    void deepen();

   private:
    Grammar& grammar_;
    int outer_;
  };

  // expressions.cpp. Rules from `disjunction` to `primary` give a condition or a value, whichever is written.
  ExpressionPtr make(Node node, Expressions operands = {}) const;
  ExpressionPtr condition();
  ExpressionPtr value();
  ExpressionPtr need_condition(ExpressionPtr expression) const;
  ExpressionPtr need_value(ExpressionPtr expression) const;
  ExpressionPtr connected(engine::Form form, std::string_view word, ExpressionPtr (Grammar::*operand)());
  ExpressionPtr disjunction();
  ExpressionPtr conjunction();
  ExpressionPtr negation();
  ExpressionPtr predicate();
  ExpressionPtr comparison(engine::Comparison comparison, ExpressionPtr left);
  ExpressionPtr is_test(ExpressionPtr left);
  ExpressionPtr membership(ExpressionPtr left);
  ExpressionPtr sum();
  ExpressionPtr product();
  ExpressionPtr unary();
  ExpressionPtr postfix();
  ExpressionPtr primary();
  ExpressionPtr variable();
  ExpressionPtr case_expression();
  /// What follows the variable in an assignment.
  ExpressionPtr assigned_value(const ExpressionPtr& target);

  // calls.cpp
  /// Null unless a function with syntax of its own starts here.
  ExpressionPtr special_call();
  ExpressionPtr call(syntax::Name name);
  ExpressionPtr plain_call(std::string name, Expressions arguments) const;
  /// DEFAULT, which only a user's function takes, is a call of that name.
  ExpressionPtr argument();
  ExpressionPtr trim_arguments();
  syntax::WindowSpecification window_specification();
  engine::Frame frame();
  std::vector<syntax::OrderItem> order_items();

  // queries.cpp
  std::vector<syntax::CommonTable> common_tables();
  syntax::QueryPtr query();
  syntax::QueryPtr parenthesized_query();
  syntax::Query set_operation(bool intersect_only);
  syntax::Query query_term();
  syntax::Select select();
  syntax::Top top();
  syntax::SelectItem select_item();
  std::string optional_alias();
  bool at_contextual_clause() const;
  syntax::GroupBy group_by();
  std::vector<std::vector<size_t>> grouping_element(syntax::GroupBy& group_by);
  std::vector<size_t> grouping_columns(syntax::GroupBy& group_by);
  syntax::SelectStatement select_statement();
  void query_hints(syntax::SelectStatement& statement);
  void query_hint(syntax::SelectStatement& statement);

  // tables.cpp
  syntax::TableReferencePtr from_clause();
  syntax::TableReferencePtr joined_tables();
  std::optional<engine::Join::Kind> join_kind();
  syntax::TableReferencePtr table_primary();
  bool at_table_hint(size_t ahead) const;
  void table_hints();
  void table_hint();

  // shaping.cpp
  std::string string_literal();
  syntax::TableReferencePtr pivoted(syntax::TableReferencePtr input);
  syntax::OpenJson open_json();
  syntax::QueryPtr document(syntax::QueryPtr rows);
  /// At the arguments of the value() method.
  bool at_xml_value(size_t ahead) const;
  ExpressionPtr xml_value(ExpressionPtr xml);
  ExpressionPtr json_constructor();

  // odbc_escapes.cpp
  ExpressionPtr odbc_escape();
  ExpressionPtr odbc_function();

  // modifications.cpp
  bool at_modification() const;
  syntax::Modification modification();
  std::vector<syntax::Name> target_columns();
  /// Null for DEFAULT.
  ExpressionPtr value_or_default();
  std::vector<Expressions> inserted_rows();
  void insert_body(syntax::Modification& statement);
  syntax::RowAction set_list();
  void merge_body(syntax::Modification& statement);
  std::vector<syntax::OutputClause> output_clauses();

  // routines.cpp
  enum class VariableKind : uint8_t { Table, Cursor };
  bool at_routine() const;
  StatementNode routine_statement();
  void routine_options(syntax::Routine& routine);
  syntax::Routine procedure_definition();
  syntax::Routine function_definition();
  void check_in_function(const syntax::Statement& statement, const Token& first) const;
  syntax::Return return_statement();
  /// What follows its name in a declaration.
  void table_variable(const std::string& declared);
  /// A table's name, or a table variable.
  syntax::Name table_name();
  bool at_variable(VariableKind kind) const;
  syntax::Label label();
  syntax::Goto goto_statement();
  /// The end of the text must follow.
  syntax::Batch finish_batch(syntax::Block body);

  // cursors.cpp
  syntax::DeclareCursor cursor_definition(std::string declared);
  syntax::CursorName cursor_name();
  StatementNode cursor_statement();

  // statements.cpp
  std::vector<syntax::Parameter> parameter_list();
  /// The statements of a TRY or a CATCH.
  syntax::Block guarded_block();
  syntax::Block statements_until_end();
  syntax::Statement statement();
  StatementNode statement_node();
  /// The statement that started at `first` and ends here.
  syntax::Statement located(StatementNode node, const Token& first);
  bool at_explain() const;
  std::string declare_name();
  StatementNode declare();
  StatementNode set();
  syntax::If if_statement();
  syntax::While while_statement();
  StatementNode begin();
  syntax::TransactionControl transaction(syntax::TransactionControl::Kind kind);
  syntax::Throw throw_statement();
  syntax::RaiseError raise_error();
  StatementNode execute();
  syntax::ExecuteProcedure procedure_call();
  bool at_argument() const;
  ExpressionPtr constant_or_variable();
  [[noreturn]] void unknown_statement() const;

  std::unordered_set<std::string> declared_;
  std::vector<syntax::VariableDeclaration> variables_;
  std::map<std::string, VariableKind> other_variables_;
  std::vector<syntax::TableVariableDeclaration> tables_;
  /// What the statements being parsed are the body of.
  std::optional<catalog::RoutineKind> routine_;

  struct PendingJump {
    std::string label;
    std::vector<int> guarded_blocks;
    int line;
  };

  /// The numbers, from 1, of the TRY and CATCH blocks that are open, and for each label the innermost one, or 0.
  std::vector<int> guarded_blocks_;
  int guarded_block_count_ = 0;
  std::map<std::string, int> labels_;
  std::vector<PendingJump> jumps_;
  /// Of the statement being parsed.
  std::string label_;
  int depth_ = 0;
  int loops_ = 0;
  int handlers_ = 0;

  // definitions.cpp
  bool at_definition() const;
  syntax::Definition definition();
  /// Nothing without COLLATE, or if it names the database's own.
  std::optional<Collation> optional_collation();
  syntax::CreateSchema create_schema();
  syntax::Drop drop();
  int64_t timestamp_literal();
  syntax::CheckIdentity check_identity();
  syntax::RestoreTable restore_table();
  /// A statement about a snapshot or a restore point.
  bool at_capture() const;
  syntax::Definition capture();
  /// The text from `first` up to here. Refuses what would not mean the same when another batch reads it.
  std::string stored_text(const Token& first, std::string_view owner, bool allows_queries) const;
  StatementNode select_or_select_into();
  void into_clause();

  // definitions_of_databases.cpp
  syntax::CreateDatabase create_database();
  syntax::Definition alter_database();

  // definitions_of_tables.cpp
  void optional_filegroup();
  syntax::Definition create_table();
  catalog::Properties table_options(catalog::TableLayout& layout);
  bool at_constraint() const;
  void table_element(syntax::TableElements& elements);
  syntax::ColumnDeclaration column_declaration(std::vector<syntax::ConstraintDeclaration>& constraints);
  /// `column` is the one that it is written on, if any.
  syntax::ConstraintDeclaration constraint(const std::string& column);
  syntax::Definition alter_table();

  // definitions_of_indexes.cpp
  /// Adds a list such as `(a, b DESC)` to a key.
  catalog::Constraint key_columns(catalog::Constraint key = {});
  catalog::Constraint index_columns(catalog::Constraint index);
  /// Says whether DROP_EXISTING is on.
  bool index_options();
  catalog::Constraint inline_index(const std::string& column);
  syntax::CreateIndex create_index();
  syntax::DropIndexes drop_indexes();
  syntax::RenewStructures update_statistics();
  syntax::RenewStructures alter_index();

  // upkeep.cpp
  bool at_upkeep() const;
  syntax::Definition upkeep();
  syntax::Optimize optimize();
  /// False unless PARTITIONED BY or CLUSTER BY starts here.
  bool layout_clause(catalog::TableLayout& layout);

  // files.cpp
  std::vector<syntax::FileColumn> file_columns();
  syntax::OpenRowset open_rowset();
  syntax::CopyInto copy_into();
  syntax::CopyInto bulk_insert();
  bool at_external_definition() const;
  syntax::Definition external_definition();

  // bulk_load.cpp
  syntax::InsertBulk insert_bulk();

  /// The one depth at which a SELECT may have INTO, and the table that it named.
  int into_depth_ = -1;
  std::optional<syntax::Name> into_;
};

}  // namespace tarn::tsql
