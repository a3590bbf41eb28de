#include <algorithm>

#include "tsql/binding/binding.h"
#include "tsql/binding/rows_function_table.h"
#include "tsql/shaping_messages.h"

namespace tarn::tsql {
namespace {

using engine::ExpressionPtr;

/// The columns of the input that the operator does not use. They pass through it.
std::vector<Output> other_columns(const Scope& scope, const std::vector<ExpressionPtr>& used) {
  std::vector<Output> others;
  for (const ScopeTable& table : scope.tables) {
    for (const Output& output : table.columns) {
      const auto is_output = [&](const ExpressionPtr& column) {
        return engine::bare_column(*column) == output.column.id;
      };
      if (std::ranges::none_of(used, is_output)) others.push_back({output.name, output.readable()});
    }
  }
  return others;
}

void require_new_name(const std::string& name, std::span<const Output> others, std::string_view what) {
  if (std::ranges::count(others, name, &Output::name) > 0) throw Error(messages::pivot_name_conflict, name, what);
}

Value pivot_value(const std::string& written, const SqlType& type, const scalar::Settings& settings) {
  Value text = Value::of(SqlType::sysname(), written);
  if (type.is_text()) return text;
  try {
    return scalar::resolve_conversion(text.type, type, {scalar::Conversion::Kind::Explicit}, settings)
        ->evaluate({&text, 1});
  } catch (const Error&) {
    throw Error(messages::invalid_pivot_value, written, type.to_string());
  }
}

}  // namespace

// Each value becomes `aggregate(CASE WHEN key = value THEN column END)`, grouped by all other columns.
BoundQuery Binding::pivot(const syntax::Pivot& pivot, Scope& outer) {
  BoundTables input = tables(*pivot.input, outer);
  if (input.round) throw Error(messages::recursion_restriction, "PIVOT");
  Scope scope(&outer);
  scope.tables = std::move(input.tables);
  const syntax::Expression& written = *pivot.aggregate;
  const auto* call = std::get_if<syntax::FunctionCall>(&written.node);
  if (call == nullptr || call->over || written.operands.size() != 1 ||
      !std::holds_alternative<syntax::ColumnName>(written.operands[0]->node)) {
    throw Error(messages::incorrect_syntax, "PIVOT");
  }
  const RowsFunctionDeclaration* declared = find_rows_function(call->name.to_string());
  if (declared == nullptr || !declared->has(RowsFunctionDeclaration::aggregate)) {
    throw Error(messages::not_an_aggregate, call->name.to_string());
  }
  const Typed key = expression(*pivot.key, scope);
  BoundQuery result{.outputs =
                        other_columns(scope, {key.expression, expression(*written.operands[0], scope).expression})};

  std::vector<engine::Column> grouped = columns_of(result.outputs);
  std::vector<ExpressionPtr> keys;
  for (const engine::Column& column : grouped) {
    require_sortable(column.type);
    keys.push_back(engine::column_reference(column));
  }
  const auto make = [&](decltype(syntax::Expression::node) node, std::vector<syntax::ExpressionPtr> operands) {
    return std::make_shared<syntax::Expression>(syntax::Expression{std::move(node), std::move(operands), written.line});
  };
  scope.clause = Clause::Output;
  std::vector<ExpressionPtr> values = keys;
  for (const std::string& name : pivot.values) {
    require_new_name(name, std::span(result.outputs).first(keys.size()), "PIVOT");
    const auto value = make(syntax::Literal{pivot_value(name, key.type(), coercion.settings())}, {});
    const auto chosen = make(syntax::Case{true}, {pivot.key, value, written.operands[0], make(syntax::Literal{}, {})});
    values.push_back(expression(*make(*call, {chosen}), scope).expression);
    result.outputs.push_back({name, new_column(values.back()->type, true)});
  }
  for (const engine::RowsFunction& aggregate : scope.aggregates) grouped.push_back(aggregate.result);
  const engine::RelationPtr groups =
      engine::relation(engine::Aggregate{std::move(keys), {}, scope.aggregates}, {input.relation}, std::move(grouped));
  result.relation = engine::project(groups, std::move(values), columns_of(result.outputs));
  return result;
}

// Each row is repeated once for each listed column, by splitting a text of as many pieces.
BoundQuery Binding::unpivot(const syntax::Unpivot& unpivot, Scope& outer) {
  BoundTables input = tables(*unpivot.input, outer);
  if (input.round) throw Error(messages::recursion_restriction, "UNPIVOT");
  Scope scope(&outer);
  scope.tables = std::move(input.tables);
  const auto text = [](const std::string& value) { return engine::constant(Value::of(SqlType::sysname(), value)); };
  const engine::Column position = new_column({TypeId::BigInt}, false);

  std::vector<ExpressionPtr> listed, values, names;
  for (const syntax::Name& name : unpivot.columns) {
    const Output* found = scope.find_column(name, coercion.collation);
    if (found == nullptr) throw Error(messages::invalid_column, name.to_string());
    const ExpressionPtr column = engine::column_reference(found->readable());
    for (const ExpressionPtr& earlier : listed) {
      if (earlier->type != column->type) throw Error(messages::unpivot_type_conflict, found->name);
      if (engine::same(*earlier, *column)) throw Error(messages::unpivot_column_repeated, found->name);
    }
    listed.push_back(column);
    if (listed.size() < unpivot.columns.size()) {
      values.push_back(engine::compare(engine::Comparison::Equal, engine::column_reference(position),
                                       engine::constant(Value::of(position.type, listed.size()))));
      names.push_back(values.back());
    }
    values.push_back(column);
    names.push_back(text(found->name));
  }

  BoundQuery result{.outputs = other_columns(scope, listed)};
  require_new_name(unpivot.value_column, result.outputs, "UNPIVOT");
  require_new_name(unpivot.name_column, result.outputs, "UNPIVOT");
  std::vector<ExpressionPtr> row;
  for (const Output& output : result.outputs) row.push_back(engine::column_reference(output.column));
  const auto add = [&](const std::string& name, const std::vector<ExpressionPtr>& branches) {
    row.push_back(branches.size() == 1 ? branches[0]
                                       : engine::choice(engine::Form::Case, branches, branches.back()->type));
    return result.outputs.emplace_back(name, new_column(row.back()->type, true)).column;
  };
  const engine::Column value = add(unpivot.value_column, values);
  add(unpivot.name_column, names);

  const engine::RelationPtr positions =
      engine::relation(engine::Split{text(std::string(listed.size() - 1, ',')), text(",")}, {},
                       {new_column(SqlType::sysname(), false), position});
  const engine::RelationPtr repeated = engine::join({.lateral = true}, input.relation, positions);
  result.relation = engine::filter(engine::project(repeated, std::move(row), columns_of(result.outputs)),
                                   engine::is_not_null(engine::column_reference(value)));
  return result;
}

}  // namespace tarn::tsql
