#include <algorithm>

#include "tsql/binding/binding.h"

namespace tarn::tsql {
namespace {

using engine::ExpressionPtr;

constexpr size_t max_columns = 4096;

bool assigns(const syntax::SelectItem& item) { return !item.variable.empty(); }

std::string output_name(const syntax::SelectItem& item) {
  const auto* column = std::get_if<syntax::ColumnName>(&item.expression->node);
  return item.alias.empty() && column != nullptr ? column->name.last() : item.alias;
}

/// The column that a value is, if it is one of the only table in the FROM clause.
const Output* column_of_only_table(const Typed& value, const Scope& scope) {
  if (scope.tables.size() != 1) return nullptr;
  for (const Output& output : scope.tables[0].columns) {
    if (engine::bare_column(*value.expression) == output.column.id) return &output;
  }
  return nullptr;
}

bool is_computed(const syntax::Expression& written, const SqlType& type) {
  if (const auto* call = std::get_if<syntax::FunctionCall>(&written.node)) return call->name.last() != "isnull";
  if (std::holds_alternative<syntax::Arithmetic>(written.node)) return written.operands.size() == 2 && !type.is_text();
  return std::holds_alternative<syntax::Cast>(written.node);
}

/// What a part of a recursion does that needs more than one row of the round before at a time.
std::string_view recursion_obstacle(const syntax::Select& select, const syntax::Query& query, const Scope& scope) {
  if (select.distinct) return "DISTINCT";
  if (select.top || query.offset) return "TOP or OFFSET";
  return select.group_by || select.having || !scope.aggregates.empty() ? "grouping or aggregates" : "";
}

}  // namespace

std::vector<Selected> Binding::select_list(const syntax::Select& select, Scope& scope) {
  std::vector<Selected> selected;
  for (const syntax::SelectItem& item : select.items) {
    if (item.expression) {
      selected.push_back({output_name(item), expression(*item.expression, scope)});
      selected.back().computed = is_computed(*item.expression, selected.back().value.type());
    } else {
      const size_t before = selected.size();
      const bool qualified = !item.star_qualifier.parts.empty();
      // `t.*` may name a table of an enclosing query.
      for (const Scope* level = &scope; level != nullptr && selected.size() == before;
           level = qualified ? level->outer : nullptr) {
        for (const ScopeTable& table : level->tables) {
          if (!table.answers_to(item.star_qualifier.parts, coercion.collation)) continue;
          for (const Output& output : table.columns) {
            uses_.push_back({output.column.id, level->depth});
            selected.push_back({output.name, {engine::column_reference(output.readable())}});
          }
        }
      }
      if (selected.size() == before) {
        throw Error(qualified ? messages::unknown_prefix : messages::star_without_table,
                    item.star_qualifier.to_string())
            .at(item.line);
      }
    }
    if (selected.size() > max_columns) throw Error(messages::too_many_columns, max_columns).at(item.line);
  }
  return selected;
}

/// Where an ORDER BY item's value is in `selected`. It is added, after the `visible` ones, if it is not there.
size_t Binding::order_position(const syntax::OrderItem& item, size_t number, std::vector<Selected>& selected,
                               size_t visible, Scope& scope) {
  const syntax::Expression& written = *item.expression;
  if (const auto* literal = std::get_if<syntax::Literal>(&written.node)) {
    const Value& value = literal->value;
    if (value.is_null() || !value.type.is_integer()) throw Error(messages::constant_order_key, number).at(written.line);
    const auto position = static_cast<size_t>(value.integer());
    if (position == 0 || position > visible)
      throw Error(messages::order_position_out_of_range, position).at(written.line);
    return position - 1;
  }
  if (std::holds_alternative<syntax::Variable>(written.node)) {
    throw Error(messages::variable_order_key, number).at(written.line);
  }
  if (const auto* name = std::get_if<syntax::ColumnName>(&written.node); name && name->name.parts.size() == 1) {
    const auto matches = find_named(selected, name->name.last(), coercion.collation);
    for (const Selected* match : matches) {
      if (!engine::same(*match->value.expression, *matches[0]->value.expression)) {
        throw Error(messages::ambiguous_column, name->name.last()).at(written.line);
      }
    }
    if (!matches.empty()) {
      matched(Environment::Named::Column, name->name.last(), matches[0]->name);
      return matches[0] - selected.data();
    }
  }
  const Typed key = expression(written, scope);
  const auto found = std::ranges::find_if(
      selected, [&](const Selected& other) { return engine::same(*other.value.expression, *key.expression); });
  if (found != selected.end()) return found - selected.begin();
  selected.push_back({"", key});
  return selected.size() - 1;
}

// An assignment that reads an assigned variable, as in `@list = @list + name`, must be evaluated row after row. The
// query supplies only the columns and subqueries that it uses.
std::vector<RowAssignment> Binding::split_assignments(const syntax::Select& select, const VariableColumns& variables,
                                                      std::vector<Selected>& selected,
                                                      std::vector<engine::Column>& columns) {
  const auto is_variable = [&](const engine::Expression& part) {
    return std::ranges::any_of(variables,
                               [&](const auto& entry) { return engine::bare_column(part) == entry.second.id; });
  };
  const auto from_query = [&](const ExpressionPtr& part) -> ExpressionPtr {
    if (is_variable(*part) || (!engine::bare_column(*part) && !std::holds_alternative<engine::Subquery>(part->node))) {
      return nullptr;
    }
    if (select.distinct)
      throw Error(messages::unsupported, "DISTINCT in a SELECT that reads a variable that it assigns");
    selected.push_back({"", {part}});
    return engine::column_reference(columns.emplace_back(new_column(part->type, true)));
  };

  std::vector<RowAssignment> assignments;
  for (size_t i = 0; i < select.items.size(); ++i) {
    const engine::Column& target = variables.at(select.items[i].variable);
    Typed value = selected[i].value;
    if (engine::contains(*value.expression, is_variable)) {
      selected[i].value = {engine::constant(Value::null(value.type()))};
      value = {engine::replace(value.expression, from_query)};
    } else if (!value.literal) {
      value = {engine::column_reference(columns[i])};
    }
    assignments.push_back({select.items[i].variable, target.id, coercion.convert(value, target.type)});
  }
  return assignments;
}

BoundQuery Binding::select(const syntax::Select& select, const syntax::Query& query, Scope& outer,
                           Placement placement) {
  BoundTables from = select.from ? tables(*select.from, outer) : BoundTables{engine::one_row()};
  Scope scope(&outer);
  scope.tables = std::move(from.tables);
  scope.named_windows = &select.windows;
  const auto bind_if_written = [&](const syntax::ExpressionPtr& written) {
    return written ? expression(*written, scope).expression : nullptr;
  };

  const ExpressionPtr where = bind_if_written(select.where);
  const bool by_all = select.group_by && select.group_by->all;
  const bool keeps_empty_groups = by_all && where && !select.group_by->keys.empty();
  engine::RelationPtr relation = engine::filter(from.relation, keeps_empty_groups ? nullptr : where);
  std::vector<std::vector<size_t>> grouping_sets;
  if (select.group_by) grouping_sets = group_keys(*select.group_by, scope);
  scope.clause = Clause::Having;
  ExpressionPtr having = bind_if_written(select.having);

  VariableColumns variables;
  if (std::ranges::any_of(select.items, assigns)) {
    if (placement != Placement::Statement) throw Error(messages::incorrect_syntax, "=");
    if (!std::ranges::all_of(select.items, assigns)) throw Error(messages::assignment_with_retrieval);
    for (const syntax::SelectItem& item : select.items) {
      variables[item.variable] = new_column(environment_.variable(item.variable).type, true);
    }
  }
  scope.clause = Clause::Output;
  std::vector<Selected> selected;
  ExpressionPtr qualify;
  {
    const Override row_by_row(variable_columns_, &variables);
    selected = select_list(select, scope);
  }
  {
    const Override with_aliases(scope.aliases, &selected);
    qualify = bind_if_written(select.qualify);
  }
  if (by_all && select.group_by->keys.empty()) group_by_select_list(selected, scope);
  const size_t visible = selected.size();
  std::vector<size_t> order_positions;
  for (const syntax::OrderItem& item : query.order_by) {
    order_positions.push_back(order_position(item, order_positions.size() + 1, selected, visible, scope));
  }
  if (select.distinct && selected.size() > visible) throw Error(messages::order_not_in_distinct);
  if (qualify && scope.windows.empty()) throw Error(messages::qualify_without_window).at(select.qualify->line);

  const bool groups = (select.group_by && !by_all) || !scope.group_keys.empty() || having || !scope.aggregates.empty();
  if (groups) {
    for (size_t i = 0; i < selected.size(); ++i) {
      ExpressionPtr& value = selected[i].value.expression;
      value = regroup(value, scope, i < visible ? messages::ungrouped_in_select : messages::ungrouped_in_order);
    }
    having = regroup(having, scope, messages::ungrouped_in_having);
    qualify = regroup(qualify, scope, messages::ungrouped_in_select);
    regroup_windows(scope);
    // DuckDB would give an aggregate of an inline function's argument to the query that the argument comes from.
    for (engine::RowsFunction& aggregate : scope.aggregates) {
      if (parameters_.values.empty() || aggregate.arguments.empty() ||
          aggregate.kind == engine::RowsFunction::Kind::Grouping)
        continue;
      ExpressionPtr& argument = aggregate.arguments[0];
      relation = engine::extend(relation, argument, new_column(argument->type, true));
      argument = engine::column_reference(relation->columns.back());
    }
    if (keeps_empty_groups) relation = filter_aggregates(relation, where, scope);
    std::vector<engine::Column> columns = scope.group_columns;
    for (const engine::RowsFunction& aggregate : scope.aggregates) columns.push_back(aggregate.result);
    relation = engine::relation(engine::Aggregate{scope.group_keys, std::move(grouping_sets), scope.aggregates},
                                {relation}, std::move(columns));
    relation = engine::filter(relation, having);
  }
  relation = engine::filter(engine::window(relation, scope.windows), qualify);

  BoundQuery result;
  if (from.round) {
    if (const std::string_view obstacle = recursion_obstacle(select, query, scope); !obstacle.empty()) {
      throw Error(messages::recursion_restriction, obstacle);
    }
    if (!scope.windows.empty()) throw Error(messages::unsupported, "window functions in a recursive part");
    selected.push_back({"", {engine::column_reference(*from.round)}});
  }
  const std::vector<engine::Column> carried =
      from.target && !groups && !select.distinct ? from.target->all_columns() : std::vector<engine::Column>();
  for (const engine::Column& column : carried) selected.push_back({"", {engine::column_reference(column)}});
  std::vector<engine::Column> columns;
  columns.reserve(selected.size());
  for (const Selected& item : selected) {
    columns.push_back(new_column(item.value.type(), item.value.expression->nullable || item.computed));
    columns.back().json = item.value.expression->json;
  }
  if (!variables.empty()) result.assignments = split_assignments(select, variables, selected, columns);
  if (from.round) result.round = columns.back();

  std::vector<ExpressionPtr> values;
  for (size_t i = 0; i < selected.size(); ++i) {
    const Typed& value = selected[i].value;
    values.push_back(value.expression);
    if (select.distinct || std::ranges::count(order_positions, i) > 0) require_sortable(value.type());
    if (i >= visible) continue;
    Output& output =
        result.outputs.emplace_back(selected[i].name, columns[i], value.literal ? std::optional(value) : std::nullopt);
    if (const Output* source = column_of_only_table(value, scope)) {
      if (scope.tables[0].is_target) output.target_column = source->target_column;
      if (!groups) output.identity = source->identity;
    }
  }
  relation = engine::project(relation, std::move(values), columns);
  if (select.distinct) relation = engine::distinct(relation);

  std::vector<engine::SortKey> keys;
  for (size_t i = 0; i < order_positions.size(); ++i) {
    keys.push_back({engine::column_reference(columns[order_positions[i]]), query.order_by[i].descending});
  }
  // What only ORDER BY needs goes.
  if (variables.empty() && !from.round)
    columns.erase(columns.begin() + static_cast<ptrdiff_t>(visible), columns.end() - std::ssize(carried));
  result.relation = order(relation, std::move(keys), row_limit(query, select.top ? &*select.top : nullptr, outer),
                          std::move(columns));
  if (!carried.empty()) result.target = from.target->moved_to(*result.relation);
  result.from = std::move(scope.tables);
  return result;
}

}  // namespace tarn::tsql
