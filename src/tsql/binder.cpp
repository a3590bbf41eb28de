#include "tsql/binder.h"

#include <algorithm>

#include "tsql/binding/protection.h"
#include "tsql/collation_names.h"

namespace tarn::tsql {
namespace {

bool calls_char(const syntax::Expression& expression) {
  const auto* call = std::get_if<syntax::FunctionCall>(&expression.node);
  return (call != nullptr && call->name.last() == "char") ||
         std::ranges::any_of(expression.operands, [](const auto& operand) { return calls_char(*operand); });
}

}  // namespace

BoundSelect bind_select(const syntax::SelectStatement& statement, Environment& environment) {
  Binding binding(environment, statement.as_of, statement.max_recursion);
  Scope outermost;
  BoundQuery query = binding.query(*statement.query, outermost, Placement::Statement);
  if (binding.protection) {
    binding.protection->mask(query);
    binding.protection->finish(*query.relation);
  }
  BoundSelect result{query.relation, {}, std::move(query.assignments)};
  for (const Output& output : query.outputs) {
    if (output.column.type.coercibility == Coercibility::Conflict && result.assignments.empty()) {
      throw Error(messages::unresolved_collation, "Column " + std::to_string(result.columns.size() + 1));
    }
    result.columns.push_back({output.name, output.column.type, output.column.nullable, output.identity.has_value()});
    if (output.identity) result.identity = output.identity;
  }
  return result;
}

engine::ExpressionPtr bind_standalone(const syntax::Expression& expression, Environment& environment,
                                      const std::optional<SqlType>& type) {
  const syntax::SelectStatement defaults;
  Binding binding(environment, defaults.as_of, defaults.max_recursion);
  Scope outermost;
  Typed bound = binding.expression(expression, outermost);
  if (const auto& protection = binding.protection) {
    protection->finish(*bound.expression);
    bound.expression = protection->mask(bound.expression);
  }
  return type ? binding.coercion.convert(bound, *type) : bound.expression;
}

std::optional<BoundFormula> bind_formula(const syntax::Expression& expression, Environment& environment,
                                         const std::optional<SqlType>& type) {
  BoundFormula formula;
  if (!is_formula(expression, environment, formula.variables)) return std::nullopt;
  // In code page 1252 its type depends on its argument's value.
  if (!environment.collation().has(Collation::Utf8) && calls_char(expression)) return std::nullopt;
  Binding binding(environment, std::nullopt, 0);
  for (engine::ColumnId id = 0; const std::string& name : formula.variables) {
    binding.substitute(name, engine::column_reference({id++, environment.variable(name).type}));
  }
  try {
    Scope outermost;
    const Typed bound = binding.expression(expression, outermost);
    formula.expression = type ? binding.coercion.convert(bound, *type) : bound.expression;
  } catch (const Error&) {
    // Some arguments must be constants, which variables are to `bind_standalone`.
    return std::nullopt;
  }
  return formula;
}

Value placeholder(const SqlType& type) {
  return type.is_integer() || type.is_decimal() ? Value::of(type, 1) : Value::null(type);
}

std::vector<ResultColumn> function_columns(const syntax::Name& name, const syntax::Routine& function,
                                           Environment& environment) {
  syntax::TableFunction call{name};
  for (const syntax::Parameter& parameter : function.program.parameters) {
    call.arguments.push_back(std::make_shared<syntax::Expression>(syntax::Literal{placeholder(parameter.type)}));
  }
  const syntax::Select everything{.items = {{}}, .from = std::make_shared<syntax::TableReference>(std::move(call))};
  return bind_select({std::make_shared<syntax::Query>(syntax::Query{.body = everything})}, environment).columns;
}

}  // namespace tarn::tsql
