#include <algorithm>

#include "base/overloaded.h"
#include "scalar/operators.h"
#include "tsql/binding/binding.h"

namespace tarn::tsql {
namespace {

using engine::Comparison;
using engine::ExpressionPtr;
using engine::Form;

std::vector<ExpressionPtr> untyped(std::span<const Typed> values) {
  std::vector<ExpressionPtr> result;
  result.reserve(values.size());
  for (const Typed& value : values) result.push_back(value.expression);
  return result;
}

}  // namespace

Typed Binding::expression(const syntax::Expression& expression, Scope& scope) {
  try {
    const Typed bound = node(expression, scope);
    return {coercion.collated(bound.expression), bound.literal};
  } catch (Error& error) {
    if (error.line == 0) error.line = expression.line;
    throw;
  }
}

std::vector<Typed> Binding::expressions(std::span<const syntax::ExpressionPtr> list, Scope& scope) {
  std::vector<Typed> bound;
  bound.reserve(list.size());
  for (const syntax::ExpressionPtr& item : list) bound.push_back(expression(*item, scope));
  return bound;
}

Typed Binding::node(const syntax::Expression& expression, Scope& scope) {
  const auto operands = [&] { return expressions(expression.operands, scope); };
  return std::visit(
      Overloaded{
          [&](const syntax::Literal& literal) { return Typed{engine::constant(literal.value), true}; },
          [&](const syntax::ColumnName& name) { return column(name.name, scope); },
          [&](const syntax::Variable& name) { return variable(name.name); },
          [&](const syntax::Arithmetic& arithmetic) {
            const std::vector<Typed> bound = operands();
            if (bound.size() == 2) return coercion.arithmetic(arithmetic.operation, bound[0], bound[1]);
            Typed result = coercion.call(scalar::resolve_unary(arithmetic.operation, bound[0].operand()), bound);
            result.literal = bound[0].literal && arithmetic.operation == scalar::Operation::Negate && result.constant();
            return result;
          },
          [&](Comparison comparison) {
            const std::vector<Typed> bound = operands();
            return Typed{coercion.compare(comparison, bound[0], bound[1])};
          },
          [&](Form form) {
            return form == Form::In ? in_list(operands()) : Typed{engine::condition(form, untyped(operands()))};
          },
          [&](const syntax::Between&) {
            const std::vector<Typed> bound = operands();
            return Typed{engine::condition(Form::And, {coercion.compare(Comparison::GreaterOrEqual, bound[0], bound[1]),
                                                       coercion.compare(Comparison::LessOrEqual, bound[0], bound[2])})};
          },
          [&](const syntax::Like&) {
            const std::vector<Typed> bound = operands();
            return coercion.call(scalar::resolve_like(operands_of(bound)), bound);
          },
          [&](const syntax::Case& written) { return case_expression(written.has_input, operands()); },
          [&](const syntax::Cast& written) { return cast(written, operands()); },
          [&](const syntax::Collate& written) { return coercion.collate(operands()[0], written.collation); },
          [&](const syntax::Subquery& written) { return subquery(written, expression, scope); },
          [&](const syntax::FunctionCall& call) { return function(call, expression, scope); },
      },
      expression.node);
}

Typed Binding::column(const syntax::Name& name, Scope& scope) {
  for (const Scope* level = &scope; level != nullptr; level = level->outer) {
    const Output* found = level->find_column(name, coercion.collation);
    if (level == &scope && scope.aliases != nullptr && name.parts.size() == 1) {
      const auto aliases = find_named(*scope.aliases, name.last(), coercion.collation);
      const auto is_not_found_column = [&](const Selected* alias) {
        return found == nullptr || engine::bare_column(*alias->value.expression) != found->column.id;
      };
      if (std::ranges::any_of(aliases, is_not_found_column)) {
        if (found != nullptr || aliases.size() > 1) throw Error(messages::ambiguous_column, name.last());
        return {aliases[0]->value.expression};
      }
    }
    if (found != nullptr) {
      const ScopeTable& table = level->table_of(*found);
      if (!table.has_keyword_name) matched(Environment::Named::Qualifier, name.from_end(1), table.name);
      if (!found->name.starts_with('$')) matched(Environment::Named::Column, name.last(), found->name);
      uses_.push_back({found->column.id, level->depth});
      return {engine::column_reference(found->readable())};
    }
  }
  throw Error(name.parts.size() == 1 ? messages::invalid_column : messages::unbound_identifier, name.to_string());
}

Typed Binding::variable(const std::string& name) {
  if (const auto found = parameters_.values.find(name); found != parameters_.values.end())
    return parameter(found->second);
  if (variable_columns_ != nullptr && variable_columns_->contains(name)) {
    return {engine::column_reference(variable_columns_->at(name))};
  }
  Value held = environment_.variable(name);
  held.type = held.type.collated(coercion.collation, Coercibility::Default);
  // Result metadata must not depend on the value that a parameter happens to have.
  auto value = std::make_shared<engine::Expression>(*engine::constant(std::move(held)));
  value->nullable = true;
  return {value};
}

// Each item is compared in a type of its own, so items that convert the value alike share one list.
Typed Binding::in_list(std::span<const Typed> operands) const {
  std::vector<std::vector<ExpressionPtr>> lists;
  for (const Typed& item : operands.subspan(1)) {
    auto [sought, candidate] = coercion.comparable(operands[0], item);
    auto list = std::ranges::find_if(lists, [&](const auto& other) { return engine::same(*other[0], *sought); });
    if (list == lists.end()) list = lists.insert(lists.end(), {sought});
    list->push_back(std::move(candidate));
  }
  std::vector<ExpressionPtr> tests;
  tests.reserve(lists.size());
  for (std::vector<ExpressionPtr>& list : lists) tests.push_back(engine::condition(Form::In, std::move(list)));
  return {tests.size() == 1 ? tests[0] : engine::condition(Form::Or, std::move(tests))};
}

Typed Binding::case_expression(bool has_input, std::vector<Typed> operands) const {
  if (has_input) {
    const Typed input = operands[0];
    operands.erase(operands.begin());
    for (size_t i = 0; i + 1 < operands.size(); i += 2) {
      operands[i] = {coercion.compare(Comparison::Equal, input, operands[i])};
    }
  }
  const auto is_result = [&](size_t i) { return i % 2 == 1 || i + 1 == operands.size(); };
  std::vector<scalar::Operand> results;
  for (size_t i = 0; i < operands.size(); ++i) {
    if (is_result(i)) results.push_back(operands[i].operand());
  }
  if (std::ranges::all_of(results, &scalar::Operand::is_null_literal)) throw Error(messages::case_of_nulls);
  const SqlType type = scalar::common_type(results);
  for (size_t i = 0; i < operands.size(); ++i) {
    if (is_result(i)) operands[i] = {coercion.convert(operands[i], type)};
  }
  return {engine::choice(Form::Case, untyped(operands), type)};
}

Typed Binding::cast(const syntax::Cast& cast, std::span<const Typed> operands) const {
  scalar::Conversion how{cast.kind};
  if (operands.size() == 2) {
    if (!operands[1].type().is_integer()) {
      throw Error(messages::invalid_argument_type, type_name(operands[1].type().id), 3, "CONVERT");
    }
    const Value* style = operands[1].constant();
    if (style == nullptr) {
      const SqlType from = operands[0].operand().is_null_literal() ? cast.type : operands[0].type();
      return coercion.call(scalar::resolve_styled_conversion(from, cast.type, cast.kind, coercion.settings()),
                           operands);
    }
    if (style->is_null()) return {engine::constant(Value::null(cast.type))};
    how.style = static_cast<int>(scalar::convert(*style, SqlType::of(TypeId::Int)).integer());
  }
  return {coercion.convert(operands[0], cast.type, how)};
}

std::vector<Binding::ColumnUse> Binding::uses_since(size_t position, const Scope& scope) const {
  std::vector<ColumnUse> found;
  std::ranges::copy_if(std::span(uses_).subspan(position), std::back_inserter(found),
                       [&](const ColumnUse& use) { return use.depth <= scope.depth; });
  return found;
}

Typed Binding::subquery(const syntax::Subquery& subquery, const syntax::Expression& expression, Scope& scope) {
  using Kind = engine::Subquery::Kind;
  if (scope.clause == Clause::GroupBy) throw Error(messages::aggregate_in_group_by);
  if (scope.clause == Clause::AggregateArgument) throw Error(messages::aggregate_of_aggregate);
  const Override at_statement_start(variable_columns_, nullptr);
  const std::vector<Typed> operands = expressions(expression.operands, scope);

  const size_t first_use = uses_.size();
  const BoundQuery bound = query(*subquery.query, scope, Placement::Nested);
  if (bound.round) throw Error(messages::unsupported, "a recursive reference in a subquery");
  if (subquery.kind != Kind::Exists && bound.outputs.size() != 1) throw Error(messages::subquery_has_many_columns);

  // `(SELECT x)` is x.
  const auto* list = std::get_if<engine::Project>(&bound.relation->node);
  if (subquery.kind == Kind::Scalar && list != nullptr &&
      std::holds_alternative<engine::OneRow>(bound.relation->inputs[0]->node)) {
    return {list->expressions[0]};
  }

  engine::Subquery node{subquery.kind, bound.relation, subquery.comparison};
  for (const ColumnUse& use : uses_since(first_use, scope)) node.outer_columns.push_back(use.column);
  engine::Expression result{.type =
                                subquery.kind == Kind::Scalar ? bound.outputs[0].column.type : SqlType{TypeId::Bit}};
  result.json = subquery.kind == Kind::Scalar && bound.outputs[0].column.json;
  if (subquery.kind == Kind::Any) {
    const Output& output = bound.outputs[0];
    auto [sought, candidate] =
        coercion.comparable(operands[0], output.literal.value_or(Typed{engine::column_reference(output.column)}));
    if (!engine::bare_column(*candidate)) {
      node.relation = engine::project(node.relation, {candidate}, {new_column(candidate->type, true)});
    }
    result.operands = {sought};
    result.height = sought->height;
  }
  result.height = engine::height_above(std::max(result.height, node.relation->height));
  result.node = std::move(node);
  return {std::make_shared<engine::Expression>(std::move(result))};
}

}  // namespace tarn::tsql
