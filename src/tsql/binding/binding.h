#pragma once

#include <list>
#include <map>

#include "base/override.h"
#include "engine/relations.h"
#include "tsql/binder.h"
#include "tsql/binding/scope.h"
#include "tsql/messages.h"

namespace tarn::tsql {

class Protection;

/// The rows of the table that a statement changes, on their way up through its query.
struct Target {
  std::shared_ptr<const catalog::Table> table;
  /// In their declared types.
  std::vector<engine::Column> columns;
  engine::Column row_id;

  /// The columns, and then the row id.
  std::vector<engine::Column> all_columns() const;
  /// Takes a relation's last columns as its own.
  Target moved_to(const engine::Relation& relation) const;
};

struct BoundQuery {
  /// Its columns are the outputs, followed by the round or the target's columns if there are any.
  engine::RelationPtr relation;
  std::vector<Output> outputs;
  /// In the recursive part of a common table expression: the number of the round that made the row.
  std::optional<engine::Column> round;
  std::vector<RowAssignment> assignments;
  std::optional<Target> target;
  /// The tables of its FROM clause, if it is one SELECT.
  std::vector<ScopeTable> from;
};

struct BoundTables {
  engine::RelationPtr relation;
  std::vector<ScopeTable> tables;
  std::optional<engine::Column> round;
  std::optional<Target> target;
};

enum class Placement : uint8_t { Statement, Nested };

void check_argument_count(std::string_view function, size_t count, size_t min, size_t max);

/// Whether an expression depends on nothing but the settings and some variables, which are added to the list.
bool is_formula(const syntax::Expression& expression, Environment& environment, std::vector<std::string>& variables);

/// The binding of one statement.
class Binding {
 public:
  Binding(Environment& environment, std::optional<int64_t> as_of, int max_recursion)
      : Binding(environment, as_of, max_recursion, environment.settings()) {}
  Binding(Environment& environment, std::optional<int64_t> as_of, int max_recursion, const scalar::Settings& settings)
      : coercion(settings, environment.collation(), environment.deduction),
        environment_(environment),
        as_of_(as_of),
        max_recursion_(max_recursion) {}

  BoundQuery query(const syntax::Query& query, Scope& outer, Placement placement);
  Typed expression(const syntax::Expression& expression, Scope& scope);

  engine::Column new_column(const SqlType& type, bool nullable) {
    return {environment_.new_column_id(), type, nullable};
  }

  /// Makes a variable stand for an expression.
  void substitute(const std::string& variable, engine::ExpressionPtr value) {
    parameters_.values[variable] = std::move(value);
  }

  Environment& environment() const { return environment_; }
  void matched(Environment::Named what, std::string_view written, std::string_view found) const {
    if (written != found) environment_.matched(what, written, found, coercion.collation);
  }

  Coercion coercion;
  /// Null until the statement names something that has a guard.
  std::shared_ptr<Protection> protection;

  /// For a table's default, whose maker had the permissions that it needs.
  Typed trusted_expression(const syntax::Expression& stored, Scope& scope);

 private:
  friend class ModificationBinding;

  using VariableColumns = std::map<std::string, engine::Column>;

  /// A use of a column, and the depth of the scope that it belongs to.
  struct ColumnUse {
    engine::ColumnId column;
    int depth;
  };

  struct CommonTable {
    std::string name;
    const syntax::CommonTable* syntax = nullptr;
    std::vector<Output> outputs;
    /// Null until it is bound.
    std::shared_ptr<engine::Definition> definition;
    std::vector<ColumnUse> outer_uses;
    int readers = 0;
    /// While it is bound, the parts of its UNION ALL so far that do not refer to it.
    std::vector<BoundQuery>* anchors = nullptr;
    int recursion_id = 0;
    std::optional<Target> target;
  };

  /// The arguments of the function whose text is being bound, and the depth of the scope that calls it.
  struct Parameters {
    std::map<std::string, engine::ExpressionPtr> values;
    int depth = 0;
  };

  struct RowLimit {
    std::optional<Typed> offset, count;
    bool percent = false;
    bool with_ties = false;
  };

  // expressions.cpp
  std::vector<Typed> expressions(std::span<const syntax::ExpressionPtr> list, Scope& scope);
  Typed node(const syntax::Expression& expression, Scope& scope);
  Typed column(const syntax::Name& name, Scope& scope);
  Typed variable(const std::string& name);
  Typed in_list(std::span<const Typed> operands) const;
  Typed case_expression(bool has_input, std::vector<Typed> operands) const;
  Typed cast(const syntax::Cast& cast, std::span<const Typed> operands) const;
  Typed subquery(const syntax::Subquery& subquery, const syntax::Expression& expression, Scope& scope);
  /// The uses, since a position in `uses_`, of columns from this scope or those around it.
  std::vector<ColumnUse> uses_since(size_t position, const Scope& scope) const;

  // functions.cpp
  /// The arguments of `CHECKSUM(*)`.
  std::vector<Typed> every_column(const Scope& scope);
  Typed function(const syntax::FunctionCall& call, const syntax::Expression& expression, Scope& scope);

  // rows_functions.cpp
  std::optional<Typed> rows_function(const syntax::FunctionCall& call, const syntax::Expression& expression,
                                     Scope& scope);
  std::vector<engine::SortKey> sort_keys(std::span<const syntax::OrderItem> items, Scope& scope);
  engine::WindowFunction window(const syntax::WindowSpecification& written, Scope& scope);

  // tables.cpp
  BoundTables tables(const syntax::TableReference& reference, Scope& outer);
  BoundTables join(const syntax::JoinedTables& joined, Scope& outer);
  /// Gives `kept` a copy of each outer query's column that a join's condition uses, and returns the condition over
  /// those.
  engine::ExpressionPtr over_own_columns(const engine::ExpressionPtr& condition, engine::RelationPtr& kept,
                                         const engine::Relation& other);
  BoundTables under_name(BoundQuery query, ScopeTable names, bool is_target) const;
  /// Rows of values that have one type in each column.
  engine::RelationPtr listed_rows(std::vector<std::vector<engine::ExpressionPtr>> rows);
  BoundQuery values(const syntax::ValuesTable& table, Scope& outer);
  BoundQuery table_function(const syntax::TableFunction& function, Scope& outer);
  void name_outputs(std::vector<Output>& outputs, const std::vector<std::string>& names, const std::string& table,
                    const Message& unnamed = messages::unnamed_column,
                    const Message& repeated = messages::duplicate_column) const;

  // pivots.cpp
  BoundQuery pivot(const syntax::Pivot& pivot, Scope& outer);
  BoundQuery unpivot(const syntax::Unpivot& unpivot, Scope& outer);

  // documents.cpp
  BoundQuery open_json(const syntax::OpenJson& written, Scope& outer);
  BoundQuery document(const syntax::Document& document, Scope& outer, Placement placement);

  // files.cpp
  BoundTables open_rowset(const syntax::OpenRowset& written, const syntax::TableReference& reference);
  BoundQuery delta_columns(const BoundQuery& table, std::span<const syntax::FileColumn> columns);
  /// Nothing unless it is `filename()` or `filepath()` of an OPENROWSET in scope.
  std::optional<Typed> file_function(const syntax::FunctionCall& call, const syntax::Expression& written, Scope& scope);

  // sources.cpp
  BoundTables named_table(const syntax::Name& name, const std::string& alias, bool is_target);
  BoundQuery scan(const std::shared_ptr<const catalog::Table>& table, bool is_target);
  /// Follows a target down through derived tables and common table expressions that read one table.
  void mark_target(const syntax::TableReference* reference, std::span<const syntax::CommonTable> with);
  BoundQuery view(const Source& source, const ViewText& text, bool is_target);
  /// The query of a view or an inline function, which sees none of the statement's names.
  BoundQuery stored_query(const syntax::Query& stored, const Origin& origin, Collation collation, Scope& barrier);

  // guards.cpp
  void apply_guard(const Source& source, BoundQuery& rows, bool is_target);
  /// Null if every row passes.
  engine::ExpressionPtr row_condition(const Source& source, const BoundQuery& rows);

  // user_functions.cpp
  Typed user_function(const syntax::FunctionCall& call, const syntax::Expression& written, Scope& scope);
  BoundQuery user_table_function(const syntax::TableFunction& written, Scope& scope);
  BoundQuery returned_table(const UserFunction& function, std::span<const Typed> arguments);
  std::vector<Typed> function_arguments(const UserFunction& function, std::span<const syntax::ExpressionPtr> written,
                                        Scope& scope);
  static Parameters as_parameters(const UserFunction& function, std::span<const Typed> arguments, int depth);
  Typed parameter(const engine::ExpressionPtr& value);

  // common_tables.cpp
  void define(const syntax::CommonTable& written, Scope& outer);
  BoundQuery union_or_recursion(CommonTable& table, const syntax::SetOperation& parts, Scope& outer);
  BoundQuery read(CommonTable& table);
  std::vector<Output> fresh_outputs(std::span<const Output> outputs);

  // select.cpp
  BoundQuery select(const syntax::Select& select, const syntax::Query& query, Scope& outer, Placement placement);
  std::vector<Selected> select_list(const syntax::Select& select, Scope& scope);
  std::vector<RowAssignment> split_assignments(const syntax::Select& select, const VariableColumns& variables,
                                               std::vector<Selected>& selected, std::vector<engine::Column>& columns);
  size_t order_position(const syntax::OrderItem& item, size_t number, std::vector<Selected>& selected, size_t visible,
                        Scope& scope);

  // grouping.cpp
  std::vector<std::vector<size_t>> group_keys(const syntax::GroupBy& group_by, Scope& scope);
  static engine::ExpressionPtr regroup(const engine::ExpressionPtr& expression, const Scope& scope,
                                       const Message& ungrouped);
  static void regroup_windows(Scope& scope);
  void group_by_select_list(std::span<const Selected> selected, Scope& scope);
  /// Adds a column to the rows, by which the aggregates skip those that fail the condition.
  engine::RelationPtr filter_aggregates(engine::RelationPtr rows, const engine::ExpressionPtr& condition, Scope& scope);
  size_t add_group_key(const engine::ExpressionPtr& key, bool may_be_left_out, Scope& scope);

  // queries.cpp
  BoundQuery set_operation(const syntax::SetOperation& operation, Scope& outer);
  /// Converts each query's columns to the types that they have in common, which the outputs returned have too.
  std::vector<Output> unify(std::vector<BoundQuery>& queries);
  BoundQuery union_all(std::vector<BoundQuery> queries);
  /// EXCEPT, or else INTERSECT.
  BoundQuery compare_by_grouping(std::vector<BoundQuery> parts, bool excepts);
  RowLimit row_limit(const syntax::Query& query, const syntax::Top* top, Scope& outer);
  engine::RelationPtr order(engine::RelationPtr input, std::vector<engine::SortKey> keys, const RowLimit& limit,
                            std::vector<engine::Column> columns);
  engine::RelationPtr limit_by_position(engine::RelationPtr input, const std::vector<engine::SortKey>& keys,
                                        const RowLimit& limit);

  Environment& environment_;
  std::optional<int64_t> as_of_;
  int max_recursion_;
  std::vector<ColumnUse> uses_;
  /// Innermost first.
  std::list<CommonTable> common_tables_;
  /// By database too, since a snapshot's views have the ids of its source's.
  std::map<std::pair<std::string, int>, CommonTable> views_;
  int view_depth_ = 0;
  int stored_queries_ = 0;
  Origin origin_;
  Parameters parameters_;
  /// The tables, from the statement's own target down, through which it reaches the rows that it changes.
  std::vector<const syntax::TableReference*> target_path_;
  /// The variables that the select list being bound assigns. They change from row to row.
  const VariableColumns* variable_columns_ = nullptr;
};

std::vector<engine::Column> columns_of(std::span<const Output> outputs);

}  // namespace tarn::tsql
