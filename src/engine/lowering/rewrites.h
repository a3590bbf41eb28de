#pragma once

#include "engine/plan.h"

// Other plans for the same rows, which run sooner.
namespace tarn::engine {

/// A filter as the conditions that it keeps, which may be null, and the joins that do the work of the others.
struct SplitFilter {
  ExpressionPtr rest;
  /// Semi and anti joins, each with its second input.
  std::vector<std::pair<Join, RelationPtr>> joins;
};

/// Makes a join of each EXISTS and NOT EXISTS that only compares its own rows with those of the filter's input, and
/// for equality at least once. DuckDB would first gather the input's distinct values, and then join twice.
/// It has no such join on an input that uses `outer`, the columns of enclosing queries.
SplitFilter split_off_joins(const ExpressionPtr& condition, const Relation& input, std::span<const ColumnId> outer);

/// If all of an aggregate's functions take the distinct values of one expression: the same aggregate over a grouping
/// by its keys and that expression, whose column gets `new_id`. Otherwise null.
RelationPtr over_distinct_values(const Aggregate& aggregate, const Relation& relation, ColumnId new_id);

/// The input of a filter, or of an order, with a limit under each ROW_NUMBER in no order of which only the first
/// numbers are wanted. Scripts make a table of numbers that way, from a cross join of billions of rows.
RelationPtr with_few_numbers(const RelationPtr& input, const ExpressionPtr& condition);
RelationPtr with_few_numbers(const RelationPtr& input, const Order& order);

}  // namespace tarn::engine
