#include "engine/lowering/rewrites.h"

#include <algorithm>

#include "engine/expressions.h"
#include "engine/fast_paths.h"
#include "engine/relations.h"

namespace tarn::engine {
namespace {

bool has_form(const Expression& expression, Form form) {
  const Form* own = std::get_if<Form>(&expression.node);
  return own != nullptr && *own == form;
}

void add_conjuncts(const ExpressionPtr& condition, std::vector<ExpressionPtr>& conjuncts) {
  if (!has_form(*condition, Form::And)) return conjuncts.push_back(condition);
  for (const ExpressionPtr& operand : condition->operands) add_conjuncts(operand, conjuncts);
}

ExpressionPtr conjunction(std::vector<ExpressionPtr> conjuncts) {
  if (conjuncts.size() > 1) return condition(Form::And, std::move(conjuncts));
  return conjuncts.empty() ? nullptr : conjuncts[0];
}

/// Whether it uses a column that passes the test, in itself or in a subquery.
bool uses(const Expression& expression, const std::function<bool(ColumnId)>& test) {
  return contains(expression, [&](const Expression& part) {
    if (const auto* subquery = std::get_if<Subquery>(&part.node))
      return std::ranges::any_of(subquery->outer_columns, test);
    return bare_column(part) && test(*bare_column(part));
  });
}

bool uses(const Relation& relation, const std::function<bool(ColumnId)>& test) {
  if (const auto* reference = std::get_if<Reference>(&relation.node)) {
    return !reference->definition->shared && uses(*reference->definition->relation, test);
  }
  bool found = std::holds_alternative<PreviousRound>(relation.node);
  for_each_expression(relation.node, [&](const Expression& part) { found = found || uses(part, test); });
  return found || std::ranges::any_of(relation.inputs, [&](const RelationPtr& input) { return uses(*input, test); });
}

bool is_steady(const Expression& expression) {
  return !contains(expression, [](const Expression& part) {
    const auto* kernel = std::get_if<scalar::KernelPtr>(&part.node);
    return kernel != nullptr ? !(*kernel)->deterministic || (*kernel)->lazy
                             : std::holds_alternative<Subquery>(part.node);
  });
}

std::optional<std::pair<Join, RelationPtr>> as_join(const Expression& test, const Relation& input) {
  const bool negated = has_form(test, Form::Not);
  const auto* subquery = std::get_if<Subquery>(&(negated ? *test.operands[0] : test).node);
  if (subquery == nullptr || subquery->kind != Subquery::Kind::Exists) return std::nullopt;
  const auto is_outer = [&](ColumnId id) { return std::ranges::count(subquery->outer_columns, id) > 0; };
  const auto is_own = [&](ColumnId id) { return !is_outer(id); };
  const auto is_of_input = [&](ColumnId id) { return std::ranges::count(input.columns, id, &Column::id) > 0; };
  if (!std::ranges::all_of(subquery->outer_columns, is_of_input)) return std::nullopt;

  RelationPtr rows = subquery->relation;
  while (std::holds_alternative<Project>(rows->node)) rows = rows->inputs[0];
  std::vector<ExpressionPtr> own;
  for (; const auto* filter = std::get_if<Filter>(&rows->node); rows = rows->inputs[0])
    add_conjuncts(filter->condition, own);
  if (uses(*rows, is_outer)) return std::nullopt;

  std::vector<ExpressionPtr> correlated;
  bool has_equality = false;
  for (ExpressionPtr& conjunct : own) {
    if (!uses(*conjunct, is_outer)) continue;
    const auto* comparison = std::get_if<Comparison>(&conjunct->node);
    if (comparison == nullptr || !is_steady(*conjunct)) return std::nullopt;
    const auto is_split = [&](const Expression& outer, const Expression& inner) {
      return !uses(outer, is_own) && !uses(inner, is_outer) && uses(inner, is_own);
    };
    const Expression& left = *conjunct->operands[0];
    const Expression& right = *conjunct->operands[1];
    if (!is_split(left, right) && !is_split(right, left)) return std::nullopt;
    has_equality |= *comparison == Comparison::Equal;
    correlated.push_back(std::move(conjunct));
  }
  if (!has_equality) return std::nullopt;
  std::erase(own, nullptr);
  return std::pair(Join{negated ? Join::Kind::Anti : Join::Kind::Semi, conjunction(std::move(correlated))},
                   filter(rows, conjunction(std::move(own))));
}

/// Null unless the column is such a number.
RelationPtr numbered_up_to(const Relation& rows, ColumnId number, int64_t last) {
  const size_t position = std::ranges::find(rows.columns, number, &Column::id) - rows.columns.begin();
  if (position == rows.columns.size()) return nullptr;
  if (const auto* reference = std::get_if<Reference>(&rows.node)) {
    // Its readers must all see the same rows under the same numbers.
    if (reference->definition->shared) return nullptr;
    const Relation& defined = *reference->definition->relation;
    const RelationPtr fewer = numbered_up_to(defined, defined.columns[position].id, last);
    return fewer ? relation(Reference{std::make_shared<Definition>(fewer)}, {}, rows.columns) : nullptr;
  }
  RelationPtr input;
  if (const auto* project = std::get_if<Project>(&rows.node)) {
    const std::optional<ColumnId> source = bare_column(*project->expressions[position]);
    if (source) input = numbered_up_to(*rows.inputs[0], *source, last);
  } else if (const auto* window = std::get_if<Window>(&rows.node); window != nullptr && window->functions.size() == 1) {
    const WindowFunction& call = window->functions[0];
    const auto is_constant = [](const SortKey& key) { return constant_value(*key.expression) != nullptr; };
    if (call.function.kind == RowsFunction::Kind::RowNumber && call.function.result.id == number &&
        call.partition.empty() && std::ranges::all_of(call.order, is_constant)) {
      input = relation(Order{.limit = std::max<int64_t>(last, 0)}, rows.inputs, rows.inputs[0]->columns);
    }
  }
  return input ? relation(rows.node, {input}, rows.columns) : nullptr;
}

RelationPtr with_numbers_up_to(const RelationPtr& input, const Expression& number, Int128 last) {
  const std::optional<ColumnId> column = bare_column(number);
  if (!column || last > INT64_MAX || !is_on(FastPath::Rewrites)) return input;
  const RelationPtr fewer = numbered_up_to(*input, *column, static_cast<int64_t>(last));
  return fewer ? fewer : input;
}

}  // namespace

RelationPtr with_few_numbers(const RelationPtr& input, const ExpressionPtr& condition) {
  std::vector<ExpressionPtr> conjuncts;
  add_conjuncts(condition, conjuncts);
  RelationPtr rows = input;
  for (const ExpressionPtr& conjunct : conjuncts) {
    const auto* comparison = std::get_if<Comparison>(&conjunct->node);
    if (comparison == nullptr) continue;
    using enum Comparison;
    const bool is_turned = *comparison == Greater || *comparison == GreaterOrEqual;
    if (!is_turned && *comparison != Less && *comparison != LessOrEqual && *comparison != Equal) continue;
    const Value* bound = constant_value(*conjunct->operands[is_turned ? 0 : 1]);
    if (bound != nullptr && !bound->is_null() && bound->type.is_integer())
      rows = with_numbers_up_to(rows, *conjunct->operands[is_turned ? 1 : 0], bound->integer());
  }
  return rows;
}

RelationPtr with_few_numbers(const RelationPtr& input, const Order& order) {
  if (!order.limit || order.keys.empty() || order.keys[0].descending) return input;
  return with_numbers_up_to(input, *order.keys[0].expression, Int128{*order.limit} + order.offset);
}

SplitFilter split_off_joins(const ExpressionPtr& condition, const Relation& input, std::span<const ColumnId> outer) {
  if (!is_on(FastPath::Rewrites) || input.columns.empty() || !has_subquery(*condition)) return {condition};
  const auto is_outer = [&](ColumnId id) { return std::ranges::count(outer, id) > 0; };
  if (!outer.empty() && uses(input, is_outer)) return {condition};
  std::vector<ExpressionPtr> conjuncts;
  add_conjuncts(condition, conjuncts);
  SplitFilter split;
  std::erase_if(conjuncts, [&](const ExpressionPtr& conjunct) {
    auto join = as_join(*conjunct, input);
    if (join) split.joins.push_back(std::move(*join));
    return join.has_value();
  });
  split.rest = conjunction(std::move(conjuncts));
  return split;
}

RelationPtr over_distinct_values(const Aggregate& aggregate, const Relation& relation, ColumnId new_id) {
  const auto& functions = aggregate.functions;
  const auto takes_the_values = [&](const RowsFunction& function) {
    const bool adds_up = function.kind == RowsFunction::Kind::Count || function.kind == RowsFunction::Kind::Sum;
    return adds_up && function.distinct && same(*function.arguments[0], *functions[0].arguments[0]);
  };
  if (!is_on(FastPath::Rewrites) || functions.empty() || !aggregate.grouping_sets.empty() ||
      !std::ranges::all_of(functions, takes_the_values)) {
    return nullptr;
  }
  const ExpressionPtr& value = functions[0].arguments[0];
  if (!reads_rows(*value) || !is_steady(*value)) return nullptr;

  Aggregate inner{aggregate.keys};
  std::vector<Column> columns(relation.columns.begin(), relation.columns.begin() + std::ssize(aggregate.keys));
  Aggregate outer{.functions = functions};
  for (const Column& key : columns) outer.keys.push_back(column_reference(key));
  inner.keys.push_back(value);
  columns.push_back({new_id, value->type, value->nullable});
  for (RowsFunction& function : outer.functions) {
    function.distinct = false;
    function.arguments = {column_reference(columns.back())};
  }
  return engine::relation(std::move(outer), {engine::relation(std::move(inner), relation.inputs, std::move(columns))},
                          relation.columns);
}

}  // namespace tarn::engine
