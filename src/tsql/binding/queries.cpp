#include <algorithm>

#include "scalar/collation_precedence.h"
#include "tsql/binding/binding.h"

// Set operators, ORDER BY and row limits.
namespace tarn::tsql {
namespace {

using engine::Comparison;
using engine::ExpressionPtr;
using engine::RelationPtr;
using SetKind = syntax::SetOperation::Kind;

const SqlType bigint_type{TypeId::BigInt};
const SqlType float_type{TypeId::Float};

Typed value_of(const Output& output) { return output.literal.value_or(Typed{engine::column_reference(output.column)}); }

/// Set operators other than UNION ALL compare the values of each column.
void require_collations(std::span<const BoundQuery> parts) {
  for (size_t i = 0; i < parts[0].outputs.size(); ++i) {
    std::vector<scalar::Operand> column;
    for (const BoundQuery& part : parts) {
      if (i < part.outputs.size()) column.push_back({part.outputs[i].column.type});
    }
    scalar::collation_for("a set operator", column);
  }
}

/// After a set operator, ORDER BY can only point at an output.
const Output& ordered_output(const syntax::Expression& written, const std::vector<Output>& outputs,
                             Collation collation) {
  if (const auto* name = std::get_if<syntax::ColumnName>(&written.node)) {
    const auto matches = find_named(outputs, name->name.last(), collation);
    if (matches.size() == 1) return *matches[0];
    throw Error(matches.empty() ? messages::invalid_column : messages::ambiguous_column, name->name.last())
        .at(written.line);
  }
  const auto* literal = std::get_if<syntax::Literal>(&written.node);
  if (literal == nullptr || literal->value.is_null() || !literal->value.type.is_integer()) {
    throw Error(messages::order_not_in_union).at(written.line);
  }
  const auto position = static_cast<size_t>(literal->value.integer());
  if (position == 0 || position > outputs.size()) {
    throw Error(messages::order_position_out_of_range, position).at(written.line);
  }
  return outputs[position - 1];
}

/// A bigint that is checked to be at least `least`.
Typed row_count(const Typed& count, const Coercion& coercion, int least, const Message& too_small) {
  if (count.constant() != nullptr && count.constant()->is_null()) throw Error(messages::invalid_top);
  if (!count.type().is_integer() && !(count.type().is_decimal() && count.type().scale == 0)) {
    throw Error(messages::non_integer_top);
  }
  return {guarded(coercion.convert(count, bigint_type), "row_count_from_" + std::to_string(least),
                  [least, too_small](const Value& value) {
                    if (value.integer() < least) throw Error(too_small);
                  })};
}

Typed percentage(const Typed& count, const Coercion& coercion) {
  if (count.constant() != nullptr && count.constant()->is_null()) throw Error(messages::invalid_top);
  return {guarded(coercion.convert(count, float_type), "percentage", [](const Value& value) {
    if (value.floating() < 0 || value.floating() > 100) throw Error(messages::invalid_percent);
  })};
}

/// The number, unless it takes a query to find it.
std::optional<int64_t> known_count(const Typed& count) {
  if (engine::reads_rows(*count.expression)) return std::nullopt;
  const Value value = engine::evaluate(*count.expression);
  if (value.is_null()) throw Error(messages::invalid_top);
  return static_cast<int64_t>(value.integer());
}

}  // namespace

std::vector<engine::Column> columns_of(std::span<const Output> outputs) {
  std::vector<engine::Column> columns;
  columns.reserve(outputs.size());
  for (const Output& output : outputs) columns.push_back(output.column);
  return columns;
}

BoundQuery Binding::query(const syntax::Query& query, Scope& outer, Placement placement) {
  if (const auto* written = std::get_if<syntax::Document>(&query.body)) return document(*written, outer, placement);
  for (auto table = query.with.begin(); table != query.with.end(); ++table) {
    const auto has_its_name = [&](const auto& other) { return same_name(other.name, table->name, coercion.collation); };
    if (std::any_of(query.with.begin(), table, has_its_name)) {
      throw Error(messages::duplicate_common_table, table->name).at(table->line);
    }
    define(*table, outer);
  }
  const auto* simple = std::get_if<syntax::Select>(&query.body);
  if (placement == Placement::Nested && !query.order_by.empty() && !query.offset && !(simple && simple->top)) {
    throw Error(messages::order_in_subquery).at(query.order_by[0].expression->line);
  }

  BoundQuery result;
  if (simple != nullptr) {
    result = select(*simple, query, outer, placement);
  } else {
    const auto* inner = std::get_if<syntax::QueryPtr>(&query.body);
    result = inner != nullptr ? this->query(**inner, outer, query.order_by.empty() ? placement : Placement::Nested)
                              : set_operation(std::get<syntax::SetOperation>(query.body), outer);
    std::vector<engine::SortKey> keys;
    for (const syntax::OrderItem& item : query.order_by) {
      const engine::Column& column = ordered_output(*item.expression, result.outputs, coercion.collation).column;
      require_sortable(column.type);
      keys.push_back({engine::column_reference(column), item.descending});
    }
    if (result.round && !keys.empty()) throw Error(messages::recursion_restriction, "TOP or OFFSET");
    result.relation =
        order(result.relation, std::move(keys), row_limit(query, nullptr, outer), result.relation->columns);
  }
  for (size_t i = 0; i < query.with.size(); ++i) common_tables_.pop_front();
  return result;
}

std::vector<Output> Binding::unify(std::vector<BoundQuery>& queries) {
  std::vector<Output> outputs;
  for (size_t i = 0; i < queries[0].outputs.size(); ++i) {
    std::vector<scalar::Operand> operands;
    bool nullable = false;
    for (const BoundQuery& part : queries) {
      if (part.outputs.size() != queries[0].outputs.size()) throw Error(messages::set_width_mismatch);
      operands.push_back(value_of(part.outputs[i]).operand());
      nullable |= part.outputs[i].column.nullable;
    }
    Output& output =
        outputs.emplace_back(queries[0].outputs[i].name, new_column(scalar::common_type(operands), nullable));
    output.column.json =
        std::ranges::any_of(operands, &scalar::Operand::json) &&
        std::ranges::all_of(operands, [](const auto& one) { return one.json || one.is_null_literal(); });
    if (std::ranges::all_of(operands, &scalar::Operand::is_null_literal))
      output.literal = queries[0].outputs[i].literal;
  }
  for (BoundQuery& part : queries) {
    if (part.round) throw Error(messages::recursion_restriction, "a nested set operator");
    const auto type = [](const Output& output) { return output.column.type; };
    if (std::ranges::equal(part.outputs, outputs, {}, type, type)) continue;
    std::vector<ExpressionPtr> converted;
    for (size_t i = 0; i < outputs.size(); ++i) {
      converted.push_back(coercion.convert(value_of(part.outputs[i]), outputs[i].column.type));
    }
    part.outputs = fresh_outputs(outputs);
    part.relation = engine::project(part.relation, std::move(converted), columns_of(part.outputs));
  }
  return outputs;
}

BoundQuery Binding::union_all(std::vector<BoundQuery> queries) {
  if (queries.size() == 1) return std::move(queries[0]);
  std::vector<Output> outputs = unify(queries);
  std::vector<RelationPtr> inputs;
  inputs.reserve(queries.size());
  for (const BoundQuery& part : queries) inputs.push_back(part.relation);
  return {engine::relation(engine::UnionAll{}, std::move(inputs), columns_of(outputs)), outputs};
}

BoundQuery Binding::set_operation(const syntax::SetOperation& operation, Scope& outer) {
  const size_t first_use = uses_.size();
  std::vector<BoundQuery> parts;
  parts.reserve(operation.operands.size());
  for (const syntax::QueryPtr& operand : operation.operands) parts.push_back(query(*operand, outer, Placement::Nested));
  if (operation.kind == SetKind::UnionAll) return union_all(std::move(parts));
  require_collations(parts);

  BoundQuery result;
  if (operation.kind == SetKind::Union) {
    result = union_all(std::move(parts));
  } else if (!uses_since(first_use, outer).empty()) {
    // DuckDB has no semi or anti join inside a correlated subquery.
    return compare_by_grouping(std::move(parts), operation.kind == SetKind::Except);
  } else {
    unify(parts);
    result = parts[0];
    for (const BoundQuery& other : std::span(parts).subspan(1)) {
      std::vector<ExpressionPtr> matches;
      for (size_t i = 0; i < result.outputs.size(); ++i) {
        matches.push_back(engine::compare(Comparison::Same, engine::column_reference(result.outputs[i].column),
                                          engine::column_reference(other.outputs[i].column)));
      }
      const auto kind = operation.kind == SetKind::Except ? engine::Join::Kind::Anti : engine::Join::Kind::Semi;
      result.relation =
          engine::join({kind, engine::condition(engine::Form::And, matches)}, result.relation, other.relation);
    }
  }
  for (const Output& output : result.outputs) require_sortable(output.column.type);
  result.relation = engine::distinct(result.relation);
  return result;
}

BoundQuery Binding::compare_by_grouping(std::vector<BoundQuery> parts, bool excepts) {
  const auto number = [](size_t value) { return engine::constant(Value::of(bigint_type, value)); };
  std::vector<Output> outputs = unify(parts);
  std::vector<RelationPtr> numbered;
  numbered.reserve(parts.size());
  for (const BoundQuery& part : parts)
    numbered.push_back(engine::extend(part.relation, number(numbered.size()), new_column(bigint_type, false)));
  std::vector<engine::Column> columns = columns_of(outputs);
  engine::Aggregate groups;
  for (const engine::Column& column : columns) {
    require_sortable(column.type);
    groups.keys.push_back(engine::column_reference(column));
  }
  columns.push_back(new_column(bigint_type, false));
  const RelationPtr all = engine::relation(engine::UnionAll{}, std::move(numbered), columns);

  // A row must be in the first part alone, or in every part.
  using Kind = engine::RowsFunction::Kind;
  const engine::Column found = new_column(bigint_type, true);
  groups.functions.push_back({.kind = excepts ? Kind::Max : Kind::Count,
                              .arguments = {engine::column_reference(columns.back())},
                              .distinct = !excepts,
                              .result = found});
  columns.back() = found;
  const RelationPtr rows = engine::filter(
      engine::relation(std::move(groups), {all}, std::move(columns)),
      engine::compare(Comparison::Equal, engine::column_reference(found), number(excepts ? 0 : parts.size())));
  std::vector<ExpressionPtr> values;
  values.reserve(outputs.size());
  for (const Output& output : outputs) values.push_back(engine::column_reference(output.column));
  outputs = fresh_outputs(outputs);
  return {engine::project(rows, std::move(values), columns_of(outputs)), outputs};
}

Binding::RowLimit Binding::row_limit(const syntax::Query& query, const syntax::Top* top, Scope& outer) {
  Scope scope(&outer);
  RowLimit limit;
  if (top != nullptr) {
    if (top->with_ties && query.order_by.empty()) throw Error(messages::ties_without_order);
    const Typed count = expression(*top->count, scope);
    limit = {
        .count = top->percent ? percentage(count, coercion) : row_count(count, coercion, 0, messages::negative_top),
        .percent = top->percent,
        .with_ties = top->with_ties};
  }
  if (query.offset)
    limit.offset = row_count(expression(*query.offset, scope), coercion, 0, messages::negative_row_offset);
  if (query.fetch) limit.count = row_count(expression(*query.fetch, scope), coercion, 1, messages::empty_fetch);
  return limit;
}

RelationPtr Binding::order(RelationPtr input, std::vector<engine::SortKey> keys, const RowLimit& limit,
                           std::vector<engine::Column> columns) {
  if (keys.empty() && !limit.count) return input;
  engine::Order node{std::move(keys)};
  const std::optional<int64_t> offset = limit.offset ? known_count(*limit.offset) : 0;
  if (limit.count && !limit.percent && !limit.with_ties) node.limit = known_count(*limit.count);
  if (offset && (node.limit || !limit.count)) {
    node.offset = *offset;
  } else {
    node.limit.reset();
    input = limit_by_position(std::move(input), node.keys, limit);
  }
  return engine::relation(std::move(node), {std::move(input)}, std::move(columns));
}

RelationPtr Binding::limit_by_position(RelationPtr input, const std::vector<engine::SortKey>& keys,
                                       const RowLimit& limit) {
  using Kind = engine::RowsFunction::Kind;
  using scalar::Operation;
  std::vector<engine::WindowFunction> windows;
  const auto over_all_rows = [&](Kind kind, std::vector<engine::SortKey> sorted) {
    windows.push_back(
        {.function = {.kind = kind, .result = new_column(bigint_type, false)}, .order = std::move(sorted)});
    return Typed{engine::column_reference(windows.back().function.result)};
  };
  const auto number = [](int value) { return Typed{engine::constant(Value::of(bigint_type, value))}; };

  // How many rows come before this one, or before its first peer, not counting those skipped.
  Typed before = over_all_rows(limit.with_ties ? Kind::Rank : Kind::RowNumber, keys);
  before = coercion.arithmetic(Operation::Subtract, before, number(1));
  before = coercion.arithmetic(Operation::Subtract, before, limit.offset.value_or(number(0)));
  std::vector<ExpressionPtr> tests{coercion.compare(Comparison::GreaterOrEqual, before, number(0))};
  if (limit.percent) {
    tests.push_back(
        coercion.compare(Comparison::Less, coercion.arithmetic(Operation::Multiply, before, number(100)),
                         coercion.arithmetic(Operation::Multiply, over_all_rows(Kind::Count, {}), *limit.count)));
  } else if (limit.count) {
    tests.push_back(coercion.compare(Comparison::Less, before, *limit.count));
  }
  return engine::filter(engine::window(std::move(input), std::move(windows)),
                        engine::condition(engine::Form::And, tests));
}

}  // namespace tarn::tsql
