#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <unordered_map>

#include "engine/lowering.h"

namespace tarn::engine {

/// What is certain about an expression's values. It lets native operators stand in for T-SQL's.
struct Facts {
  /// For integers and decimals: the stored integer's magnitude is at most this.
  double bound = 0;
  /// For decimals: held as DECIMAL(38, s) rather than DECIMAL(18, s). This need not follow the declared precision.
  bool wide = false;
  bool no_trailing_space = false;
  bool no_control_character = false;
  /// The name of a column that holds the same text without trailing spaces, if there is one in reach.
  std::string trimmed;

  /// What the type alone tells, for a value in the type's own stored form.
  static Facts of(const SqlType& type);
  /// Becomes true of the other's values too.
  void include(const Facts& other);
};

struct Sql {
  std::string text;
  Facts facts;
};

bool is_scaled(const SqlType& type);
std::string sql_type_name(const SqlType& type);
std::string cast(std::string_view text, std::string_view type);
/// An integer or decimal of scale `from`, as a decimal of a scale that is no smaller.
Sql rescaled(const Sql& number, int from, int to, bool wide);
/// Whether a decimal with this bound and scale can be held in 64 bits.
bool fits_narrow(double bound, int scale);
/// The same value in the form that other facts give it.
std::string in_form(const Sql& value, const SqlType& type, const Facts& form);

/// Lowers one plan.
class Lowerer {
 public:
  explicit Lowerer(Database& database) : database_(database) {}

  LoweredQuery query(const Relation& plan);

 private:
  /// The clauses of a SELECT that has no select list yet. Keeping them open keeps joins and filters in one block,
  /// where DuckDB can reorder them.
  struct Block {
    std::string from;
    bool is_join = false;
    std::string where;
    /// ORDER BY, LIMIT and OFFSET.
    std::string tail;

    std::string select(std::string_view list) const;
  };

  /// A table's column whose facts have not been asked for yet.
  struct TableColumn {
    const catalog::Table* table;
    size_t position;
  };

  /// For outer columns of long text: what gives their values inside a subquery that splits them.
  using StandIns = std::unordered_map<ColumnId, ExpressionPtr>;

  // expressions.cpp
  Sql expression(const Expression& expression);
  std::vector<Sql> expressions(std::span<const ExpressionPtr> list);
  Sql column(ColumnId id);
  Sql constant(const Value& value);
  Sql form(Form form, const Expression& expression);
  Sql subquery(const Subquery& subquery, const Expression& expression);
  void spend();

  // comparisons.cpp
  std::string equality_key(const Sql& value, const SqlType& type);
  /// The facts must hold for everything that the key is compared with.
  std::string ordering_key(const Sql& value, const SqlType& type, const Facts& all);
  /// A struct of `key` and `value` that orders as the value does, or null.
  std::string keyed(const Sql& value, const SqlType& type, const Facts& all);
  std::pair<std::string, std::string> keys(Comparison comparison, const Sql& left, const Sql& right,
                                           const SqlType& type);
  std::string comparison(Comparison comparison, const Expression& left, const Expression& right);
  std::string quantified(const Subquery& subquery, const Expression& sought);
  std::string sort_keys(std::span<const SortKey> keys);

  // kernels.cpp
  Sql call(const scalar::KernelPtr& kernel, const Expression& expression);
  std::string kernel_call(const scalar::KernelPtr& kernel, std::span<const Sql> arguments);

  // rows_functions.cpp
  /// `over` is the OVER clause, if any.
  Sql rows_function(const RowsFunction& function, std::string_view over);
  Block aggregate(const Aggregate& aggregate, const Relation& relation);
  Block window(const Window& window, const Relation& relation);

  // splits.cpp
  /// Whether a join only splits a text of each left row, and then filters the pieces and computes from them.
  static bool applies_split(const Join& join, const Relation& right);
  Block apply_split(const Block& left, const Relation& right, bool outer);
  /// Adds the pieces' columns to the input's.
  Block split(const Block& input, const Relation& pieces, bool keeps_every_row);

  // stand_ins.cpp
  /// Adds to the rows of `outer` a stand-in for each text that a subquery of `uses`, or `lateral`, splits. Returns what
  /// `stand_ins_` must be while those are lowered.
  StandIns add_stand_ins(Block& rows, const Relation& outer, std::span<const ExpressionPtr> uses,
                         const Relation* lateral = nullptr);
  ExpressionPtr through_stand_ins(const ExpressionPtr& text) const;

  // relations.cpp
  Block block(const Relation& relation);
  Block derived(std::string_view query);
  /// A block with no ORDER BY or LIMIT, so that clauses can be added.
  Block open_block(const Relation& relation);
  Block table_function(std::string_view call, const std::vector<std::string>& names);
  Block scan(const Scan& scan, const Relation& relation);
  Block join(const Join& join, const Relation& relation);
  Block filtered(const Relation& input, const ExpressionPtr& condition);
  Block project(const Block& input, std::span<const Sql> values, std::span<const Column> columns);
  Block reference(const Definition& definition, const Relation& relation);
  Block union_all(const Relation& relation);
  Block recursion(const Recursion& recursion, const Relation& relation);
  /// A SELECT of the relation's columns in their types' own stored forms.
  std::string stored_forms(const Relation& relation);
  /// Notes that nothing is known of these columns, and gives their names.
  std::vector<std::string> declare(std::span<const Column> columns);

  Database& database_;
  LoweredQuery result_;
  std::unordered_map<ColumnId, Facts> facts_;
  std::unordered_map<ColumnId, TableColumn> unread_facts_;
  std::unordered_map<std::string, size_t> kernel_numbers_;
  /// While an aggregate is lowered: the GROUP BY term of each key's column.
  std::unordered_map<ColumnId, std::string> group_terms_;
  std::unordered_map<const Definition*, std::string> shared_names_;
  std::vector<std::string> shared_queries_;
  StandIns stand_ins_;
  /// Those that the subqueries and lateral joins around the part being lowered make available to it.
  std::vector<ColumnId> outer_columns_;
  int next_alias_ = 0;
  /// For columns that a rewrite adds. No binder counts this far.
  ColumnId next_column_ = 1 << 30;
  size_t spent_ = 0;
};

inline std::string column_name(ColumnId id) { return fmt::format("c{}", id); }

}  // namespace tarn::engine
